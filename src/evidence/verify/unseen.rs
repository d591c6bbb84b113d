//! Files that matter to a verdict and that git does not see. Ignoring a file must not be a way to
//! hide it.

use std::collections::BTreeSet;

use super::base::Base;
use super::forbidden::violation;
use super::watch::Look;
use crate::base::error::Result;
use crate::base::fs;
use crate::base::git::GitPath;
use crate::evidence::findings::steers_tests;
use crate::evidence::ledger::{Violation, Weakening, WeakeningKind};
use crate::evidence::trees::{Change, Snapshot, Trees};

/// How a file changed that is newer than the base, and is ignored only by this change's own rules.
pub(super) const HIDDEN: &str = "hidden";

/// Why git does not see a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cover {
    /// The base ignores it too, or it was there before the work began.
    Old,
    /// A list outside the tree, such as `.git/info/exclude`, which has no earlier version to
    /// compare with.
    Local,
    /// This change.
    New,
}

/// The forbidden files that git does not see, and so cannot compare with the base.
#[derive(Default)]
pub(super) struct Unseen {
    /// Those that this change hid.
    pub(super) violations: Vec<Violation>,
    pub(super) ignored: Vec<String>,
    /// Those that only this machine ignores.
    pub(super) excluded: Vec<String>,
}

pub(super) fn forbidden(
    trees: &Trees,
    look: &Look,
    base: &Base,
    [before, tree]: [&Snapshot; 2],
) -> Result<Unseen> {
    let mut paths: Vec<GitPath> = look
        .paths()
        .filter(|path| !tree.files.contains_key(path))
        .cloned()
        .collect();
    if !paths.is_empty() {
        let seen = trees.with_inner_files(&tree.files)?;
        paths.retain(|path| !seen.contains_key(path));
    }
    let mut unseen = Unseen::default();
    for (name, cover) in covers(trees, base, before, paths)? {
        match cover {
            Cover::Old => unseen.ignored.push(name),
            Cover::Local => unseen.excluded.push(name),
            Cover::New => unseen.violations.extend(
                look.pattern(&name)
                    .map(|pattern| violation(name, pattern, HIDDEN)),
            ),
        }
    }
    Ok(unseen)
}

/// Files that sway the checks and will reach no commit: newly ignored ones that a test runner
/// obeys, such as a `conftest.py`, and those that the change deletes in git but keeps on disk.
pub(super) fn weakening(
    trees: &Trees,
    base: &Base,
    before: &Snapshot,
    changes: &[Change],
    ignored: &[GitPath],
) -> Result<Vec<Weakening>> {
    let ignored: BTreeSet<GitPath> = ignored.iter().cloned().collect();
    let report = |name: &str, why: &str| {
        Weakening::new(
            WeakeningKind::FileHidden,
            name,
            None,
            format!("{why}, so the certified tree lacks it"),
        )
    };

    let is_obeyed = |path: &&GitPath| {
        path.below(&trees.folder)
            .is_some_and(|path| steers_tests(&path.lossy()))
    };
    let obeyed = covers(
        trees,
        base,
        before,
        ignored.iter().filter(is_obeyed).cloned().collect(),
    )?;
    let obeyed = obeyed
        .iter()
        .filter(|(_, cover)| *cover != Cover::Old)
        .map(|(name, _)| {
            report(
                name,
                "test runners obey this file, and it was hidden from git",
            )
        });

    let is_kept = |change: &&Change| {
        change.new.is_none()
            && std::iter::successors(Some(change.path.clone()), GitPath::parent)
                .any(|path| ignored.contains(&path))
            && trees.git.on_disk(&change.path).is_file()
    };
    let kept = changes.iter().filter(is_kept).map(|change| {
        report(
            &change.name,
            "the checks can read this file, but git no longer tracks it",
        )
    });
    Ok(obeyed.chain(kept).collect())
}

fn covers(
    trees: &Trees,
    base: &Base,
    before: &Snapshot,
    mut paths: Vec<GitPath>,
) -> Result<Vec<(String, Cover)>> {
    paths.sort();
    let Some(commit) = base.commit.as_ref().filter(|_| !paths.is_empty()) else {
        return Ok(paths
            .iter()
            .map(|path| (trees.name(path), Cover::Old))
            .collect());
    };
    let ignored = trees
        .scratch
        .ignored_in(&trees.with_inner_files(&before.files)?, &paths)?;
    let began = trees.git.commit_time(commit)?;
    let cover = |path: &GitPath| {
        let metadata = trees.git.on_disk(path).symlink_metadata().ok();
        // The margin covers a file system whose clock is coarser than git's.
        let is_older = metadata
            .as_ref()
            .and_then(fs::change_time)
            .is_some_and(|(seconds, _)| seconds + 1 < began);
        match ignored.get(path) {
            _ if is_older => Cover::Old,
            Some(list) if list.to_native().is_relative() => Cover::Old,
            Some(_) => Cover::Local,
            None => Cover::New,
        }
    };
    Ok(paths
        .iter()
        .map(|path| (trees.name(path), cover(path)))
        .collect())
}
