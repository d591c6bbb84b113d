//! Where bundles are kept: a file for each signed entry, in a folder beside the ledger.
//!
//! A file is named for the entry's id and not its hash, so that an edited entry still meets the
//! bundle that exposes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use loopgen_ir::paths;

use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::evidence::ledger::Entry;

const FOLDER: &str = "attestations";
const ENDING: &str = ".sigstore.json";

/// Where an entry's bundle belongs in the project, unless its id could not be a file's name.
pub(crate) fn bundle_path(entry: &Entry) -> Option<String> {
    let id = &entry.entry_id;
    let is_name = (1..=128).contains(&id.len())
        && id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_name.then(|| format!("{}/{FOLDER}/{id}{ENDING}", paths::HOME))
}

/// The files that are there, by entry id. They are listed once, so that an entry without one costs
/// nothing.
#[derive(Default)]
pub(crate) struct Bundles(BTreeMap<String, Vec<PathBuf>>);

impl Bundles {
    pub(crate) fn folder(root: &Root) -> PathBuf {
        root.path().join(paths::HOME).join(FOLDER)
    }

    pub(crate) fn of_project(root: &Root) -> Result<Self> {
        Self::beside(&[root.path().join(paths::LEDGER)])
    }

    /// Those beside any of these ledgers, since one clone may hold a bundle that the others lack.
    pub(crate) fn beside(ledgers: &[impl AsRef<Path>]) -> Result<Self> {
        let mut bundles = Self::default();
        for folder in ledgers
            .iter()
            .map(|ledger| ledger.as_ref().with_file_name(FOLDER))
        {
            let files = match std::fs::read_dir(&folder) {
                Ok(files) => files,
                Err(error) if fs::is_absent(&error) => continue,
                Err(error) => return Err(Error::io("list", &folder, &error)),
            };
            for file in files.flatten() {
                if let Some(id) = file
                    .file_name()
                    .to_str()
                    .and_then(|name| name.strip_suffix(ENDING))
                {
                    bundles
                        .0
                        .entry(id.to_owned())
                        .or_default()
                        .push(file.path());
                }
            }
        }
        Ok(bundles)
    }

    /// Whether an entry makes out to be attested: it has a bundle, sound or not, or says so itself.
    pub(crate) fn is_claimed(&self, entry: &Entry) -> bool {
        !entry.provenance.is_local() || !self.of(entry).is_empty()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn of(&self, entry: &Entry) -> &[PathBuf] {
        self.0.get(&entry.entry_id).map_or(&[], Vec::as_slice)
    }
}
