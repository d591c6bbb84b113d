//! Removes the worktrees and branches of runs that have ended, and never any work that exists nowhere else.

use std::time::Duration;

use serde::Serialize;

use super::event::{Branch, Outcome};
use super::leftovers::{self, FOUND_AFTER_KILL, LEFT_BY_CHECKS};
use super::state::Run;
use super::store::Handle;
use super::workspace::{self, Workspace};
use crate::error::Result;
use crate::git::{self, Git, GitPath};
use crate::verify::{Trees, listing};

/// Keeps loopgen's own records out of a diff.
const NOT_RECORDS: [&str; 3] = [
    ":(top,exclude,glob)**/.loopgen/audit.jsonl",
    ":(top,exclude,glob)**/.loopgen/.gitignore",
    ":(top,exclude,glob)**/.loopgen/.gitattributes",
];

/// What became of one run's worktree and branch. Its journal always stays.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cleaned {
    pub(crate) run: String,
    pub(crate) branch: String,
    pub(crate) removed_worktree: bool,
    pub(crate) removed_branch: bool,
    /// Why the rest stays.
    pub(crate) kept: Option<String>,
}

/// `None` if nothing was left of the run.
pub(crate) fn clean(handle: &Handle) -> Result<Option<Cleaned>> {
    crate::gate::require_person("clean up runs")?;
    let run = handle.load()?;
    let Some(branch) = &run.setup.branch else { return Ok(None) };
    let home = Trees::open(&handle.runs.home)?;
    let tip = home.git.commit(&format!("refs/heads/{}", branch.name))?;
    if tip.is_none() && !branch.worktree.exists() {
        return Ok(None);
    }
    let mut cleaned = Cleaned {
        run: handle.id.clone(),
        branch: branch.name.clone(),
        removed_worktree: false,
        removed_branch: false,
        kept: None,
    };
    let Some(_hold) = run.ending().and(handle.hold(Duration::ZERO)?) else {
        return Ok(Some(Cleaned { kept: Some("the run has not ended".to_owned()), ..cleaned }));
    };
    let unmerged = tip.as_deref().map_or(Ok(false), |tip| holds_unmerged_work(&home, branch, tip))?;

    let _worktrees = handle.runs.hold_worktrees()?;
    if branch.worktree.exists() {
        cleaned.kept = why_keep_worktree(handle, &run, branch, unmerged)?;
        if cleaned.kept.is_some() {
            return Ok(Some(cleaned));
        }
        handle.scope(&run).end_processes();
        // Git would otherwise refuse for the sake of ignored files, or of submodules.
        git::stdout(
            "worktree remove",
            home.git.job(["worktree", "remove", "--force"]).args([&branch.worktree]).run()?,
        )?;
        cleaned.removed_worktree = true;
    } else {
        // Git still counts the branch as checked out in a worktree that someone deleted, until it is told.
        home.git.job(["worktree", "remove", "--force"]).args([&branch.worktree]).run()?;
    }
    if unmerged {
        cleaned.kept = Some("the branch is not merged".to_owned());
    } else if tip.is_some() {
        cleaned.kept = home.git.bytes(&["branch", "--quiet", "-D", &branch.name]).err().map(|error| error.cause());
        cleaned.removed_branch = cleaned.kept.is_none();
    }
    Ok(Some(cleaned))
}

fn why_keep_worktree(handle: &Handle, run: &Run, branch: &Branch, unmerged: bool) -> Result<Option<String>> {
    if !handle.path(workspace::CHECKED_OUT).exists() {
        return Ok(None);
    }
    let workspace = Workspace::open(&run.setup)?;
    let mut uncommitted = workspace::uncommitted(&workspace.trees)?;
    if uncommitted.is_empty() {
        // Notes are no part of the tree that is checked, but they are work.
        let status = ["status", "--porcelain", "--untracked-files=all", "--no-renames", "-z", "--", ":/"];
        let status = workspace.git().bytes(&[&status[..], &NOT_RECORDS].concat())?;
        uncommitted.extend(git::fields(&status).filter_map(|line| Some(GitPath::from(line.get(3..)?).to_string())));
    }
    // A person may have written a file while a check ran. Once the work is merged, it has done without that file.
    let left = leftovers::find(&workspace, LEFT_BY_CHECKS)?.filter(|_| unmerged);
    let found = leftovers::find(&workspace, FOUND_AFTER_KILL)?.or(left);
    Ok(if !uncommitted.is_empty() {
        Some(format!("changes to {} are not committed", listing(&uncommitted)))
    } else if let Some(path) = workspace.stray_repositories(branch)?.first() {
        Some(format!("{path} is a git repository of its own, and is kept only there"))
    } else if let Some(found) = found {
        Some(format!("{} may hold files of yours: take what you need, and delete it", found.display()))
    } else if let Err(error) = workspace.require_branch(branch) {
        Some(error.cause())
    } else if unmerged && run.ending().is_some_and(|ending| ending.outcome == Outcome::Stopped) {
        Some("it was left for a person to work in, and the branch is not merged".to_owned())
    } else if unmerged && branch.worktree.join(".gitmodules").exists() {
        Some("the branch is not merged, and commits in its submodules are kept only there".to_owned())
    } else {
        None
    })
}

/// A branch is safe to drop if it adds only ledger entries to its start, or if the target or the checkout has all its work.
fn holds_unmerged_work(home: &Trees, branch: &Branch, tip: &str) -> Result<bool> {
    let git = &home.git;
    let mut places = vec!["HEAD".to_owned()];
    places.extend(branch.target.iter().flat_map(|name| [format!("refs/heads/{name}"), format!("{name}@{{upstream}}")]));
    for place in places {
        let Some(place) = git.commit(&place)? else { continue };
        if is_ancestor(git, tip, &place)? || adds_nothing(home, tip, &place)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_ancestor(git: &Git, commit: &str, of: &str) -> Result<bool> {
    Ok(git.ask(&["merge-base", "--is-ancestor", commit, of])?.is_some())
}

/// Whether every file that `tip` changes is the same in `place`, as after a squash or a rebase.
fn adds_nothing(home: &Trees, tip: &str, place: &str) -> Result<bool> {
    let Some(fork) = home.git.ask(&["merge-base", tip, place])? else { return Ok(false) };
    // Git's own diff, since the verifier's leaves out notes and state files.
    let changed = |from: &str| {
        let diff = ["diff-tree", "-r", "--name-only", "--ignore-submodules=none", "-z", from, tip, "--", ":/"];
        home.git.bytes(&[&diff[..], &NOT_RECORDS].concat())
    };
    let (own, differing) = (changed(&fork)?, changed(place)?);
    let differing: std::collections::HashSet<&[u8]> = git::fields(&differing).collect();
    Ok(git::fields(&own).all(|path| !differing.contains(path)))
}
