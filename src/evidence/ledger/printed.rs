//! What a run's checks printed about its failures. The ledger is committed, so this stays out of it,
//! and the checkout that made the run keeps it for the latest ones.

use loopgen_ir::paths;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::hash::sha256;
use crate::project;

const FOLDER: &str = "failures";
const MAX_KEPT: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Printed {
    /// The check's label.
    pub(crate) check: String,
    /// With none, the text is the end of the check's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<String>,
    pub(crate) text: String,
}

/// `entry` is what [`key`] says of the run's entry.
pub(super) fn keep(root: &Root, entry: &str, printed: &[Printed]) -> Result<()> {
    let folder = project::cache_folder(root, FOLDER)?;
    let file = root.resolve(&file(entry))?;
    let bytes = serde_json::to_vec(printed).unwrap_or_default();
    std::fs::write(&file, bytes).map_err(|error| Error::io("write", &file, &error))?;
    let names = root.list(&format!("{}/{FOLDER}", paths::LOCAL))?;
    for name in names.iter().rev().skip(MAX_KEPT) {
        let old = folder.join(name);
        std::fs::remove_file(&old).map_err(|error| Error::io("remove", &old, &error))?;
    }
    Ok(())
}

pub(super) fn recall(root: &Root, entry: &str) -> Option<Vec<Printed>> {
    serde_json::from_slice(&root.read(&file(entry)).ok()??).ok()
}

/// Sorts from old to new, and is a file's name whatever a ledger says.
pub(super) fn key(time: jiff::Timestamp, entry_id: &str) -> String {
    format!("{:015}-{}", time.as_millisecond(), &sha256(entry_id)[..12])
}

fn file(entry: &str) -> String {
    format!("{}/{FOLDER}/{entry}.json", paths::LOCAL)
}
