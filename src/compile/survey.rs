//! The manifest and the files that it lists, which can be read while the outputs are being rendered.

use std::collections::HashSet;

use super::manifest::Manifest;
use super::owned::Owned;
use crate::base::error::Result;
use crate::base::fs::{self, Root};

pub(super) struct Survey {
    pub(super) manifest: Manifest,
    pub(super) warnings: Vec<String>,
    /// The whole files that hold just what loopgen wrote.
    pub(super) intact: HashSet<String>,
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
            (digest.is_of(str::from_utf8(&bytes).ok()?)).then(|| path.clone())
        };
        Ok(Self {
            intact: manifest.owned.iter().filter_map(intact).collect(),
            manifest,
            warnings,
        })
    }
}
