//! Removes the worktrees and branches of runs that have ended, and never any work that exists
//! nowhere else.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::event::{RunBranch, RunOutcome};
use super::ignored::{self, Ignored};
use super::leftovers::{self, FOUND_AFTER_KILL, LEFT_BY_CHECKS};
use super::store::{RunHandle, Runs};
use super::workspace::{self, Workspace};
use super::{commit, ports};
use crate::base::error::Result;
use crate::base::fs::{self, Root};
use crate::base::git::{self, Git, GitPath};
use crate::base::text::listing;
use crate::evidence::environment::private;
use crate::evidence::gate;
use crate::evidence::trees::Trees;

/// Keeps loopgen's own records out of a diff.
const NOT_RECORDS: [&str; 4] = [
    ":(top,exclude,glob)**/.loopgen/audit/*.jsonl",
    ":(top,exclude,glob)**/.loopgen/audit.jsonl",
    ":(top,exclude,glob)**/.loopgen/.gitignore",
    ":(top,exclude,glob)**/.loopgen/.gitattributes",
];

/// What became of one run's worktree and branch. Its journal always stays.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cleaned {
    pub(crate) run: String,
    pub(crate) branch: String,
    pub(crate) removed_worktree: bool,
    pub(crate) removed_branch: bool,
    /// Why the rest stays.
    pub(crate) kept: Option<String>,
    /// Where the worktree's files went that are in no commit, and that no command would write
    /// again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) saved: Option<PathBuf>,
}

/// The worktree of a run whose journal is gone.
pub(crate) struct Orphan {
    pub(crate) id: String,
    pub(crate) worktree: PathBuf,
}

/// What a run left.
struct Remains<'a> {
    runs: &'a Runs,
    home: Trees,
    branch: &'a RunBranch,
    /// The project in the worktree, unless that was never checked out in full, or is gone.
    trees: Option<Trees>,
    is_left_to_a_person: bool,
}

/// `None` if nothing was left of the run.
pub(crate) fn clean(handle: &RunHandle) -> Result<Option<Cleaned>> {
    gate::require_person("clean up runs")?;
    let run = handle.load()?;
    let Some(branch) = &run.setup.branch else {
        return Ok(None);
    };
    let home = Trees::open(&handle.store.home)?;
    if tip(&home.git, branch)?.is_none() && !branch.worktree.exists() {
        return Ok(None);
    }
    let cleaned = Cleaned {
        run: handle.id.clone(),
        branch: branch.name.clone(),
        ..Cleaned::default()
    };
    let whole = run
        .setup
        .part
        .as_ref()
        .and_then(|part| handle.store.slot(&part.of).ok()?.load().ok());
    if whole
        .and_then(|whole| whole.contest)
        .is_some_and(|contest| contest.runs.contains(&handle.id))
    {
        return Ok(None);
    }
    let Some(_lock) = run.ending().and(handle.hold(Duration::ZERO)?) else {
        return Ok(Some(Cleaned {
            kept: Some("the run has not ended".to_owned()),
            ..cleaned
        }));
    };
    let is_whole = branch.worktree.exists() && handle.path(workspace::CHECKED_OUT).exists();
    let trees = is_whole
        .then(|| Workspace::open(&run.setup, &home.git.cancellation))
        .transpose()?
        .map(|workspace| workspace.trees);
    let remains = Remains {
        runs: &handle.store,
        home,
        branch,
        trees,
        is_left_to_a_person: run
            .ending()
            .is_some_and(|ending| ending.outcome == RunOutcome::Stopped),
    };
    remains
        .remove(cleaned, || handle.cancellation(&run).end_processes())
        .map(Some)
}

pub(crate) fn orphans(runs: &Runs) -> Result<Vec<Orphan>> {
    let mut orphans = Vec::new();
    for entry in runs
        .worktrees_folder()?
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let id = entry.file_name().to_string_lossy().into_owned();
        if id.bytes().all(|byte| byte.is_ascii_hexdigit()) && !runs.has(&id)? {
            orphans.push(Orphan {
                id,
                worktree: entry.path(),
            });
        }
    }
    orphans.sort_by(|one, other| one.id.cmp(&other.id));
    Ok(orphans)
}

impl Orphan {
    /// Treats it as the worktree of a run that has ended.
    pub(crate) fn clean(&self, runs: &Runs) -> Result<Cleaned> {
        gate::require_person("clean up runs")?;
        let home = Trees::open(&runs.home)?;
        let ours = git::common_folder(&self.worktree);
        let mut cleaned = Cleaned {
            run: self.id.clone(),
            ..Cleaned::default()
        };
        if ours.is_some() && ours == git::common_folder(home.git.folder()) {
            cleaned.branch = Git::at(&self.worktree).text(&["branch", "--show-current"])?;
        }
        if !cleaned.branch.ends_with(&self.id) {
            let why = format!(
                "{} has lost its journal and its branch: take what you need, and delete it",
                self.worktree.display()
            );
            return Ok(Cleaned {
                kept: Some(why),
                ..cleaned
            });
        }
        let trees = Some(Trees::open(&Root::open(
            &self.worktree.join(home.folder()),
        )?)?);
        let branch = RunBranch {
            name: cleaned.branch.clone(),
            start: "HEAD".to_owned(),
            target: None,
            worktree: self.worktree.clone(),
            checkout: None,
        };
        Remains {
            runs,
            home,
            branch: &branch,
            trees,
            is_left_to_a_person: false,
        }
        .remove(cleaned, || {})
    }
}

impl Remains<'_> {
    fn remove(&self, mut cleaned: Cleaned, end_processes: impl FnOnce()) -> Result<Cleaned> {
        let git = &self.home.git;
        let RunBranch { name, worktree, .. } = self.branch;
        let tip = tip(git, self.branch)?;
        let unmerged = match &tip {
            Some(tip) => holds_unmerged_work(&self.home, self.branch, tip)?,
            None => false,
        };

        let _worktrees = self.runs.lock_worktrees(&git.cancellation)?;
        cleaned.kept = self
            .trees
            .as_ref()
            .map_or(Ok(None), |trees| self.why_keep(trees, unmerged))?;
        cleaned.kept = cleaned.kept.or(self.lone_submodule()?);
        if cleaned.kept.is_some() {
            return Ok(cleaned);
        }
        end_processes();
        cleaned.saved = match &self.trees {
            Some(trees) => save(trees)?,
            None => None,
        };
        cleaned.removed_worktree = worktree.exists();
        // Git would otherwise refuse for the sake of ignored files, or of submodules. And it still
        // counts the branch as checked out in a worktree that someone deleted, until it is told.
        let removal = git
            .job(["worktree", "remove", "--force"])
            .args([worktree])
            .run()?;
        if cleaned.removed_worktree {
            git::stdout("worktree remove", removal)?;
        }
        private::remove(worktree)?;
        ports::remove(worktree);
        fs::remove_folder(&ignored::folder(worktree))?;

        if unmerged {
            cleaned.kept = Some("the branch is not merged".to_owned());
        } else if tip.is_some() {
            cleaned.kept = git
                .bytes(&["branch", "--quiet", "-D", name])
                .err()
                .map(|error| error.cause());
            cleaned.removed_branch = cleaned.kept.is_none();
        }
        Ok(cleaned)
    }

    fn why_keep(&self, trees: &Trees, unmerged: bool) -> Result<Option<String>> {
        let mut uncommitted = workspace::uncommitted(trees)?;
        if uncommitted.is_empty() {
            // Notes are no part of the tree that is checked, but they are work.
            let status = [
                "status",
                "--porcelain",
                "--untracked-files=all",
                "--no-renames",
                "-z",
                "--",
                ":/",
            ];
            let status = trees.git.bytes(&[&status[..], &NOT_RECORDS].concat())?;
            uncommitted.extend(
                git::fields(&status)
                    .filter_map(|line| Some(GitPath::from(line.get(3..)?).to_string())),
            );
        }
        let imported = private::imported_from(
            &self.branch.worktree,
            self.home.checkout(&self.home.working()?),
        )?;
        Ok(if !uncommitted.is_empty() {
            Some(format!(
                "changes to {} are not committed",
                listing(&uncommitted)
            ))
        } else if let Some(path) = commit::stray_repositories(&trees.git, self.branch)?.first() {
            Some(format!(
                "{path} is a git repository of its own, and is kept only there"
            ))
        } else if let Some(found) = leftovers::find(&trees.root, FOUND_AFTER_KILL)? {
            Some(format!(
                "{} may hold files of yours: take what you need, and delete it",
                found.display()
            ))
        } else if let Err(error) = commit::require_branch(&trees.git, self.branch) {
            Some(error.cause())
        } else if unmerged && self.is_left_to_a_person {
            Some("it was left for a person to work in, and the branch is not merged".to_owned())
        } else if !imported.is_empty() {
            Some(format!(
                "your Python imports {} from it: run `pip install -e .` in your checkout",
                listing(&imported)
            ))
        } else {
            None
        })
    }

    /// Names a submodule with commits that would go with the worktree: no remote has them, nor has
    /// the user's checkout.
    fn lone_submodule(&self) -> Result<Option<String>> {
        let worktree = &self.branch.worktree;
        let own = git::common_folder(self.home.git.folder()).zip(worktree.file_name());
        let modules = own
            .map(|(common, id)| common.join("worktrees").join(id).join("modules"))
            .unwrap_or_default();
        let mut repositories = git::repositories_in(&modules);
        if let Some(trees) = &self.trees {
            // One that was cloned before it was added keeps its repository among its files.
            let embedded = trees
                .git
                .with_submodules()?
                .into_iter()
                .map(|(_, git)| git.folder().join(".git"));
            repositories.extend(embedded.filter(|repository| repository.is_dir()));
        }
        let theirs = self.home.git.with_submodules()?;
        for repository in repositories {
            let commits = git::unpushed(&repository)?;
            if !commits.is_empty()
                && !theirs
                    .iter()
                    .any(|(_, git)| git.holds(&commits).unwrap_or(false))
            {
                return Ok(Some(format!(
                    "commits of a submodule exist only in {}: push them",
                    repository.display()
                )));
            }
        }
        Ok(None)
    }
}

/// Moves what only the worktree has to a folder beside it, and returns that if there was any.
fn save(trees: &Trees) -> Result<Option<PathBuf>> {
    Ignored::open(&trees.git).save()?;
    let folder = ignored::saved_folder(trees.git.folder());
    // A person may have written a file while a check ran.
    if let Some(left) = leftovers::find(&trees.root, LEFT_BY_CHECKS)? {
        fs::move_to(&left, &folder.join(LEFT_BY_CHECKS))?;
    }
    Ok(folder.exists().then_some(folder))
}

fn tip(git: &Git, branch: &RunBranch) -> Result<Option<String>> {
    git.commit(&format!("refs/heads/{}", branch.name))
}

/// A branch is safe to drop if it adds only ledger entries to its start, or if another branch has
/// all its work: the target, or the one that is checked out. A detached HEAD holds nothing, since
/// the next checkout lets go of it.
fn holds_unmerged_work(home: &Trees, branch: &RunBranch, tip: &str) -> Result<bool> {
    let git = &home.git;
    let mut places = Vec::from_iter(git.branch()?.map(|name| format!("refs/heads/{name}")));
    places.extend(
        branch
            .target
            .iter()
            .flat_map(|name| [format!("refs/heads/{name}"), format!("{name}@{{upstream}}")]),
    );
    for place in places
        .iter()
        .filter(|place| **place != format!("refs/heads/{}", branch.name))
    {
        let Some(place) = git.commit(place)? else {
            continue;
        };
        if git.is_ancestor(tip, &place)? || adds_nothing(home, tip, &place)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether every file that `tip` changes is the same in `place`, as after a squash or a rebase.
fn adds_nothing(home: &Trees, tip: &str, place: &str) -> Result<bool> {
    let Some(fork) = home.git.ask(&["merge-base", tip, place])? else {
        return Ok(false);
    };
    // Git's own diff, since the verifier's leaves out notes and state files.
    let changed = |from: &str| {
        let diff = [
            "diff-tree",
            "-r",
            "--name-only",
            "--ignore-submodules=none",
            "-z",
            from,
            tip,
            "--",
            ":/",
        ];
        home.git.bytes(&[&diff[..], &NOT_RECORDS].concat())
    };
    let own = changed(&fork)?;
    let differing = changed(place)?;
    let differing: HashSet<&[u8]> = git::fields(&differing).collect();
    Ok(git::fields(&own).all(|path| !differing.contains(path)))
}
