//! What is under review: a tree, and the branch that it is to be merged into.

use std::collections::{BTreeMap, BTreeSet};

use super::Requirements;
use crate::error::Result;
use crate::fs::Root;
use crate::git::Git;
use crate::ledger::Entry;
use crate::verify::{Snapshot, Trees};

pub(super) struct Review {
    pub(super) trees: Trees,
    /// `None` for the working tree.
    pub(super) commit: Option<String>,
    pub(super) snapshot: Snapshot,
    /// The hash that evidence must be bound to.
    pub(super) tree: String,
    pub(super) target: Option<Target>,
}

pub(super) struct Target {
    pub(super) name: String,
    pub(super) merge_base: String,
    /// The files of the merge base.
    pub(super) fork: Snapshot,
}

impl Review {
    /// `None` if the ledger alone can answer all that is asked.
    pub(super) fn open(root: &Root, wanted: &Requirements) -> Result<Option<Self>> {
        let needed =
            wanted.target.is_some() || wanted.commit.is_some() || !(wanted.loops.is_empty() || wanted.any_tree);
        let useful = wanted.no_violations || wanted.no_weakening;
        if !(needed || useful && Git::find(root.path())?.is_some()) {
            return Ok(None);
        }
        let trees = Trees::open(root)?;
        let commit = wanted.commit.as_deref().map(|revision| trees.git.require_commit(revision)).transpose()?;
        let target = |name: &String| -> Result<Target> {
            let merge_base = trees.git.merge_base(name, commit.as_deref().unwrap_or("HEAD"))?;
            Ok(Target { name: name.clone(), fork: trees.commit(&merge_base)?, merge_base })
        };
        let target = wanted.target.as_ref().map(target).transpose()?;
        let snapshot = commit.as_deref().map_or_else(|| trees.working(), |commit| trees.commit(commit))?;
        Ok(Some(Self { tree: trees.hash(&snapshot)?, trees, commit, snapshot, target }))
    }

    /// The paths that differ from the tree that `entry` passed on, or none if this clone lacks that run's base.
    ///
    /// That tree may never have been committed, so both are described by how they differ from the base.
    pub(super) fn changed_since(&self, entry: &Entry) -> Result<Vec<String>> {
        let base = match &entry.git.sha_before {
            Some(commit) if self.trees.git.commit(commit)?.is_none() => return Ok(Vec::new()),
            Some(commit) => self.trees.commit(commit)?,
            None => Snapshot::default(),
        };
        let changes = self.trees.changes(&base, &self.snapshot)?;
        let now: BTreeMap<_, _> = changes.iter().map(|change| (change.name.clone(), change.version())).collect();
        let then = &entry.changed_files.versions;
        let differing = then.keys().chain(now.keys()).filter(|path| then.get(*path) != now.get(*path));
        Ok(differing.cloned().collect::<BTreeSet<_>>().into_iter().collect())
    }
}
