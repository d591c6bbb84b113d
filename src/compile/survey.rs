//! The manifest and the files that it lists, which can be read while the loop file is parsed.

use std::collections::HashMap;

use super::manifest::Manifest;
use super::owned::Owned;
use crate::base::error::Result;
use crate::base::fs::{self, Root};

pub(super) struct Survey {
    pub(super) manifest: Manifest,
    pub(super) warnings: Vec<String>,
    /// The text of each whole file that holds just what loopgen wrote.
    pub(super) intact: HashMap<String, String>,
}

impl Survey {
    pub(super) fn of(root: &Root) -> Result<Self> {
        let mut warnings = Vec::new();
        let manifest = Manifest::read(root, &mut warnings)?;
        let intact = |(path, owned): (&String, &Owned)| {
            let Owned::File(digest) = owned else {
                return None;
            };
            let bytes = fs::read(&root.path().join(path), path).ok()??;
            let text = String::from_utf8(bytes).ok()?;
            digest.is_of(&text).then(|| (path.clone(), text))
        };
        Ok(Self {
            intact: manifest.owned.iter().filter_map(intact).collect(),
            manifest,
            warnings,
        })
    }
}
