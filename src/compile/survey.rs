//! The manifest and the files that it lists, which can be read while the outputs are being rendered.

use std::collections::HashMap;

use super::manifest::Manifest;
use crate::base::error::Result;
use crate::base::fs::Root;

pub(super) struct Survey {
    pub(super) manifest: Manifest,
    pub(super) warnings: Vec<String>,
    /// Those that could be read, by real path.
    pub(super) contents: HashMap<String, Vec<u8>>,
}

impl Survey {
    pub(super) fn of(root: &Root) -> Result<Self> {
        let mut warnings = Vec::new();
        let manifest = Manifest::read(root, &mut warnings)?;
        let read = |path: &String| {
            let bytes = crate::base::fs::read(&root.path().join(path), path).ok()??;
            Some((path.clone(), bytes))
        };
        Ok(Self {
            contents: manifest.owned.keys().filter_map(read).collect(),
            manifest,
            warnings,
        })
    }
}
