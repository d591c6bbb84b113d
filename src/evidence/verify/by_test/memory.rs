//! How tests fared on a tree, kept so that the base need not be asked twice.
//!
//! The machine may have changed since, so what is remembered never counts against a change.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use loopgen_ir::Check;
use serde::{Deserialize, Serialize};

use super::bench::Bench;
use super::identity::{gist, title};
use crate::base::hash::sha256;
use crate::evidence::copy;
use crate::evidence::results::{Outcome, Test};
use crate::evidence::trees::Snapshot;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Fate {
    Passed,
    /// With a hash of what it said.
    Failed(String),
    Skipped,
    Absent,
}

impl Fate {
    pub(super) fn of(test: Option<&Test>) -> Self {
        match test.map(|test| (test.outcome, test)) {
            None => Self::Absent,
            Some((Outcome::Passed | Outcome::Flaky, _)) => Self::Passed,
            Some((Outcome::Skipped, _)) => Self::Skipped,
            Some((Outcome::Failed | Outcome::Unloaded, test)) => Self::Failed(sha256(gist(test))),
        }
    }
}

/// What is known of a check as a whole.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mark {
    /// It gives no results by test.
    Silent,
    Green,
}

/// For one check on one tree. If it cannot be read or written, it is empty.
pub(super) struct Memory {
    file: Option<PathBuf>,
    fates: BTreeMap<String, Fate>,
}

impl Bench<'_> {
    pub(super) fn memory_of_tree(&self, check: &Check) -> Memory {
        self.memory(self.tree, &self.tree_hash, check)
    }

    pub(super) fn memory_of_base(&self, check: &Check) -> Memory {
        self.memory(&self.change.base, &self.base_hash, check)
    }

    fn memory(&self, tree: &Snapshot, hash: &OnceCell<Option<String>>, check: &Check) -> Memory {
        let trees = self.trees;
        let file = || {
            let hash = hash.get_or_init(|| trees.hash(tree).ok()).as_ref()?;
            let key = sha256(format!("{hash} {} {}", trees.folder(), check.command));
            Some(copy::notes_folder(trees).ok()?.join(key))
        };
        let file = file();
        let read = || serde_json::from_slice(&std::fs::read(file.as_ref()?).ok()?).ok();
        Memory {
            fates: read().unwrap_or_default(),
            file,
        }
    }
}

impl Memory {
    pub(super) fn recall(&self, test: &Test) -> Option<&Fate> {
        self.fates.get(&sha256(title(test)))
    }

    pub(super) fn keep<'a>(&mut self, fates: impl Iterator<Item = (&'a Test, Fate)>) {
        self.fates
            .extend(fates.map(|(test, fate)| (sha256(title(test)), fate)));
        self.save();
    }

    pub(super) fn is(&self, mark: Mark) -> bool {
        self.fates.contains_key(&format!("{mark:?}"))
    }

    pub(super) fn mark(&mut self, mark: Mark) {
        if self
            .fates
            .insert(format!("{mark:?}"), Fate::Absent)
            .is_none()
        {
            self.save();
        }
    }

    fn save(&self) {
        if let (Some(file), Ok(bytes)) = (&self.file, serde_json::to_vec(&self.fates)) {
            let _ = std::fs::write(file, bytes);
        }
    }
}
