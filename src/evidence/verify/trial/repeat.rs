//! A run with nothing to do. Where every check's pass would be reused, and no file has been touched
//! since, the last verdict stands, and the change need not be read again.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::earlier::{self, is_recent, is_wanted};
use super::inputs::surroundings;
use crate::base::error::Result;
use crate::base::fs::Lookout;
use crate::base::git::{GitPath, Mode};
use crate::base::hash::sha256;
use crate::base::process::beside;
use crate::evidence::copy::{self, Times};
use crate::evidence::ledger::Entry;
use crate::evidence::trees::{Snapshot, Trees};
use crate::evidence::verify::forbidden::Guard;
use crate::evidence::verify::rules::{Shortcuts, Terms};
use crate::evidence::verify::verdict::Verdict;
use crate::evidence::verify::watch::{Fingerprint, Look};

#[derive(Serialize, Deserialize)]
struct Pass {
    /// A digest of the terms and the surroundings.
    terms: String,
    /// On the files and folders of the tree, and on those that tell git what to make of them.
    lookout: Lookout,
    /// A digest of which files are untracked, and how the ignored and the forbidden ones stand.
    others: String,
    entry: Entry,
    notes: Vec<String>,
    has_local_state: bool,
}

/// The pass that a checkout's last run gave. What cannot be read or written only costs time.
pub(super) struct LastPass<'a> {
    trees: &'a Trees,
    file: Option<PathBuf>,
    /// `None` if this run neither takes nor leaves one.
    terms: Option<String>,
    began: SystemTime,
}

impl<'a> LastPass<'a> {
    pub(super) fn new(trees: &'a Trees, terms: &Terms) -> Result<Self> {
        let Terms {
            base,
            rules,
            earlier,
            shortcuts,
            ..
        } = terms;
        // A conversation does not judge one tree twice to begin with.
        let is_allowed = *shortcuts >= Shortcuts::Usual
            && terms.as_found.is_none()
            && is_wanted(&rules.spec, *shortcuts);
        let digest = || -> Result<_> {
            let head = trees.git.head()?;
            let around = surroundings();
            Ok(sha256(format!(
                "{:?}",
                (base, rules, earlier, shortcuts, head, around)
            )))
        };
        Ok(Self {
            trees,
            file: earlier::file(trees, "verdict"),
            began: SystemTime::now(),
            terms: is_allowed.then(digest).transpose()?,
        })
    }

    /// It as a new verdict, if it still stands. Otherwise it is forgotten, since the checks that
    /// now run may contradict it.
    pub(super) fn recall(&self, guard: &Guard<'_>) -> Option<Verdict> {
        let verdict = self.standing(guard);
        if let (None, Some(file)) = (&verdict, &self.file) {
            let _ = std::fs::remove_file(file);
        }
        verdict
    }

    /// `tree` and `forbidden` are as the run found them, and `ignored` as its checks' passes have them.
    pub(super) fn keep(
        &self,
        verdict: &Verdict,
        tree: &Snapshot,
        forbidden: &Fingerprint,
        ignored: &Times,
    ) -> Option<()> {
        let git = &self.trees.git;
        let terms = self.terms.clone()?;
        // A ruling may be taken back, and the files of an inner repository are not watched.
        if !verdict.passed()
            || !verdict.entry.weakening.is_empty()
            || tree.files.values().any(|it| it.mode == Mode::Repository)
        {
            return None;
        }
        let files = tree.files.keys().chain(&tree.deleted);
        let files = files.filter(|path| !tree.state_files.contains(*path));
        // Moving or deleting a file shows only in a folder above it.
        let ways =
            files.flat_map(|path| std::iter::successors(Some(path.clone()), GitPath::parent));
        let paths: BTreeSet<_> = ways.collect();
        let signs = paths
            .iter()
            .map(|path| git.on_disk(path))
            .chain(git.settings_signs().ok()?);
        let pass = Pass {
            terms,
            lookout: Some(Lookout::since(self.began, signs)).filter(Lookout::is_sure)?,
            others: digest(tree.untracked.iter(), forbidden, ignored),
            entry: verdict.entry.clone(),
            notes: verdict.notes.clone(),
            has_local_state: verdict.has_local_state,
        };
        std::fs::write(self.file.as_ref()?, serde_json::to_vec(&pass).ok()?).ok()
    }

    fn standing(&self, guard: &Guard<'_>) -> Option<Verdict> {
        let trees = self.trees;
        let terms = self.terms.as_ref()?;
        let Pass {
            terms: then,
            lookout,
            others,
            mut entry,
            notes,
            has_local_state,
        } = serde_json::from_slice(&std::fs::read(self.file.as_ref()?).ok()?).ok()?;
        let results = &mut entry.verification.commands;
        let mut times = results
            .iter_mut()
            .map(|it| *it.reused.get_or_insert(entry.timestamp));
        if then != *terms || !times.all(is_recent) || !lookout.saw_no_change() {
            return None;
        }
        let outputs = vec![String::new(); results.len()];
        let ((untracked, look), ignored) = beside(
            || (trees.git.untracked(), Look::take(guard)),
            || copy::ignored_times(trees, &trees.git.ignored().ok()?),
        );
        let untracked = untracked.ok()?;
        let untracked = untracked.iter().filter(|it| !trees.is_record_on_disk(it));
        if digest(untracked, &look.ok()?.fingerprint, &ignored?) != others {
            return None;
        }
        let new = Entry::new(
            &entry.project,
            &entry.loop_id,
            entry.mode.clone(),
            entry.actor.clone(),
        )
        .ok()?;
        let entry = Entry {
            entry_id: new.entry_id,
            timestamp: new.timestamp,
            ..entry
        };
        Some(Verdict {
            outputs,
            notes,
            has_local_state,
            ..entry.into()
        })
    }
}

fn digest<'a>(
    untracked: impl Iterator<Item = &'a GitPath>,
    forbidden: &Fingerprint,
    ignored: &Times,
) -> String {
    let untracked: Vec<_> = untracked.collect();
    sha256(format!("{untracked:?} {forbidden:?} {ignored:?}"))
}
