//! Files that matter to a verdict and that git does not see. Ignoring a file must not be a way to hide it.

use super::base::Base;
use super::forbidden::violation;
use super::trees::{Snapshot, Trees};
use super::watch::{Look, changed_at};
use super::weakening;
use crate::error::Result;
use crate::git::{self, GitPath};
use crate::ledger::{Violation, Weakening};

/// How a file changed that is newer than the base, and is ignored only by this change's own rules.
pub(super) const HIDDEN: &str = "hidden";

/// Why git does not see a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cover {
    /// The base ignores it too, or it was there before the work began.
    Old,
    /// A list outside the tree, such as `.git/info/exclude`, which has no earlier version to compare with.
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

pub(super) fn forbidden(trees: &Trees, look: &Look, base: &Base, [before, tree]: [&Snapshot; 2]) -> Result<Unseen> {
    let mut paths: Vec<GitPath> = look.paths().filter(|path| !tree.files.contains_key(path)).cloned().collect();
    if !paths.is_empty() {
        let seen = trees.with_inner_files(&tree.files)?;
        paths.retain(|path| !seen.contains_key(path));
    }
    let mut unseen = Unseen::default();
    for (name, cover) in covers(trees, base, before, paths)? {
        match cover {
            Cover::Old => unseen.ignored.push(name),
            Cover::Local => unseen.excluded.push(name),
            Cover::New => unseen.violations.extend(look.pattern(&name).map(|pattern| violation(name, pattern, HIDDEN))),
        }
    }
    Ok(unseen)
}

/// Newly ignored files that a test runner obeys, such as a `conftest.py`. They sway the checks and reach no commit.
pub(super) fn test_settings(trees: &Trees, base: &Base, before: &Snapshot) -> Result<Vec<Weakening>> {
    let listed = trees.git.bytes(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    let is_obeyed =
        |path: &GitPath| path.below(&trees.folder).is_some_and(|path| weakening::steers_tests(&path.lossy()));
    let paths = git::fields(&listed).map(GitPath::from).filter(is_obeyed).collect();
    let hidden = covers(trees, base, before, paths)?.into_iter().filter(|(_, cover)| *cover != Cover::Old);
    let message = "test runners obey this file, and it was hidden from git, so the certified tree lacks it";
    Ok(hidden.map(|(name, _)| weakening::weakening("file-hidden", &name, None, message)).collect())
}

fn covers(trees: &Trees, base: &Base, before: &Snapshot, mut paths: Vec<GitPath>) -> Result<Vec<(String, Cover)>> {
    paths.sort();
    let Some(commit) = base.commit.as_ref().filter(|_| !paths.is_empty()) else {
        return Ok(paths.iter().map(|path| (trees.name(path), Cover::Old)).collect());
    };
    let ignored = trees.scratch.ignored_in(&trees.with_inner_files(&before.files)?, &paths)?;
    let began = trees.git.commit_time(commit)?;
    let cover = |path: &GitPath| {
        let metadata = trees.git.folder().join(path.to_native()).symlink_metadata().ok();
        // The margin covers a file system whose clock is coarser than git's.
        let is_older = metadata.as_ref().and_then(changed_at).is_some_and(|(seconds, _)| seconds + 1 < began);
        match ignored.get(path) {
            _ if is_older => Cover::Old,
            Some(list) if list.to_native().is_relative() => Cover::Old,
            Some(_) => Cover::Local,
            None => Cover::New,
        }
    };
    Ok(paths.iter().map(|path| (trees.name(path), cover(path))).collect())
}
