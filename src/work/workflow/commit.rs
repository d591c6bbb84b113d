//! Putting the work in a run's worktree on its branch: all of it, in submodules too, and only when
//! it is whole.

use std::path::Path;

use loopgen_ir::Loop;

use super::event::RunBranch;
use super::workspace::{PATIENCE, Workspace};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::{self, Git, GitPath};
use crate::base::process::Job;
use crate::base::text::{listing, quote, short};
use crate::project;

impl Workspace<'_> {
    /// Commits all changes but those to forbidden paths, which stay on disk for the next check to
    /// find.
    ///
    /// The user's hooks do not run: one that reformats would commit a tree other than the one that
    /// a result is bound to.
    pub(super) fn commit(&self, rules: &Loop, message: &str) -> Result<()> {
        let Some(branch) = &self.setup.branch else {
            return Ok(());
        };
        let top = self.git().uncancellable();
        require_branch(&top, branch)?;
        refuse_stray_repository(&top, branch)?;
        if let Some(conflict) = conflict_in(&top, branch)? {
            let help = format!(
                "resolve that in {}, or abort the merge",
                branch.worktree.display()
            );
            return Err(Error::new(conflict).help(help));
        }
        // A submodule comes before the repository that names its commit.
        for (folder, git) in top.with_submodules()?.iter().rev() {
            self.commit_in(&git.without_hooks()?, folder, rules, message)?;
            if !folder.is_empty() {
                let main = project::main_checkout(&Root::open(top.folder())?)?;
                share(git, &main.path().join(folder.to_native()), branch)?;
            }
        }
        Ok(())
    }

    /// Says which files a merge has left in conflict, if any. A run in place commits nothing, and
    /// does not ask.
    pub(super) fn conflict(&self) -> Result<Option<String>> {
        let branch = self.setup.branch.as_ref();
        branch.map_or(Ok(None), |branch| conflict_in(self.git(), branch))
    }

    /// `git` is at `folder`, which is the top of the worktree or a submodule.
    fn commit_in(&self, git: &Git, folder: &GitPath, rules: &Loop, message: &str) -> Result<()> {
        git.bytes(&["add", "--all", "--sparse"])?;
        // `add` passes over a submodule that is set to be ignored.
        let submodules = git.submodules()?;
        if !submodules.is_empty() {
            let paths = joined(submodules.iter().map(|(path, _)| path));
            git::stdout(
                "update-index",
                git.job(["update-index", "-z", "--stdin"])
                    .input(paths)
                    .run()?,
            )?;
        }
        let staged = git.bytes(&[
            "diff",
            "--cached",
            "--name-only",
            "--no-renames",
            "--ignore-submodules=dirty",
            "-z",
        ])?;
        let is_forbidden = self.keeps_off_the_branch(rules);
        let (forbidden, allowed): (Vec<_>, Vec<_>) = git::fields(&staged)
            .map(GitPath::from)
            .partition(|path| is_forbidden(&folder.join(path)));
        if !forbidden.is_empty() {
            let reset = [
                "--literal-pathspecs",
                "reset",
                "--quiet",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            git::stdout(
                "reset",
                git.job(reset).input(joined(forbidden.iter())).run()?,
            )?;
        }
        if allowed.is_empty() {
            return Ok(());
        }
        let commit = with_identity(git)?
            .args(["commit", "--quiet", "--cleanup=whitespace", "--file=-"])
            .input(message);
        git::stdout("commit", commit.timeout(PATIENCE).run()?).map(drop)
    }
}

/// A call that may make a commit, also on a machine where git has no name for its author.
pub(super) fn with_identity(git: &Git) -> Result<Job> {
    let job = git.job(["-c", "maintenance.auto=false"]);
    if git.job(["var", "GIT_COMMITTER_IDENT"]).run()?.succeeded() {
        return Ok(job);
    }
    Ok(job.args([
        "-c",
        "user.name=loopgen",
        "-c",
        "user.email=loopgen@localhost",
    ]))
}

fn conflict_in(top: &Git, branch: &RunBranch) -> Result<Option<String>> {
    let mut names = Vec::new();
    for (folder, git) in top.with_submodules()? {
        names.extend(
            git.unresolved(folder.is_empty().then_some(&branch.start))?
                .iter()
                .map(|path| folder.join(path).to_string()),
        );
    }
    Ok((!names.is_empty())
        .then(|| format!("a merge conflict in {} is not resolved", listing(&names))))
}

/// Gives the user's copy of a submodule, at `theirs`, the run's commits on a branch of the run's
/// name.
///
/// Worktrees share their commits, but their submodules do not, so the run's branch could not be
/// checked out otherwise.
fn share(ours: &Git, theirs: &Path, branch: &RunBranch) -> Result<()> {
    let (Some(head), true) = (ours.head()?, git::is_top(theirs)) else {
        return Ok(());
    };
    let theirs = ours.in_folder(theirs).without_hooks()?;
    if !theirs.holds(head.as_bytes())? {
        let fetch = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--",
        ];
        // If this fails the commits stay where they are, and `clean` leaves them there.
        theirs
            .job(fetch)
            .args([ours.folder()])
            .args([format!("+HEAD:refs/heads/{}", branch.name)])
            .run()?;
    }
    Ok(())
}

/// Fails unless the worktree is on its branch. The advice keeps both what the branch has and what
/// is checked out.
pub(super) fn require_branch(
    git: &Git,
    RunBranch { name, worktree, .. }: &RunBranch,
) -> Result<()> {
    if git.branch()?.as_ref() == Some(name) {
        return Ok(());
    }
    let reference = format!("refs/heads/{name}");
    let there = format!("git -C {}", quote(worktree));
    let is_rebasing =
        git.internal_path("rebase-merge")?.exists() || git.internal_path("rebase-apply")?.exists();
    let commands = match (git.commit(&reference)?, git.head()?) {
        _ if is_rebasing => format!("`{there} rebase --continue`, or the same with `--abort`"),
        (None, _) => format!("`{there} checkout -b {name}`"),
        (Some(tip), Some(head)) if !git.is_ancestor(&head, &tip)? => {
            if git.is_ancestor(&tip, &head)? {
                format!("`{there} fetch . HEAD:{name} && {there} checkout {name}`")
            } else {
                format!(
                    "`{there} checkout {name} && {there} merge --no-edit {}`",
                    short(&head)
                )
            }
        }
        _ => format!("`{there} checkout {name}`"),
    };
    Err(
        Error::new(format!("the worktree has left its branch, {name}"))
            .help(format!("to go back, run {commands}")),
    )
}

fn refuse_stray_repository(git: &Git, branch: &RunBranch) -> Result<()> {
    let Some(path) = stray_repositories(git, branch)?.into_iter().next() else {
        return Ok(());
    };
    let folder = quote(branch.worktree.join(path.to_native()));
    let worktree = quote(&branch.worktree);
    let inner = quote(path.to_native());
    Err(Error::new(format!(
        "{path} is a git repository of its own, so its files cannot be committed"
    ))
    .help(format!(
        "to make them part of the work, delete {folder}/.git and run `git -C {worktree} rm \
         --cached --ignore-unmatch {inner}`; or move the folder away"
    )))
}

/// The repositories that were made inside the worktree and are not submodules. Git would commit
/// only their ids.
pub(super) fn stray_repositories(git: &Git, branch: &RunBranch) -> Result<Vec<GitPath>> {
    let others = git.bytes(&["ls-files", "-z", "--others", "--exclude-standard"])?;
    let mut found: Vec<GitPath> = git::fields(&others)
        .filter_map(|path| path.strip_suffix(b"/"))
        .map(GitPath::from)
        .collect();
    let raw = [
        "diff-index",
        "--cached",
        "--raw",
        "--no-renames",
        "--ignore-submodules=none",
        "-z",
    ];
    let staged = git.bytes(&[&raw[..], &[branch.start.as_str(), "--"]].concat())?;
    let mut fields = git::fields(&staged);
    while let (Some(modes), Some(path)) = (fields.next(), fields.next()) {
        let path = GitPath::from(path);
        let became_one =
            !modes.starts_with(b":160000") && modes.get(8..14) == Some(b"160000".as_slice());
        if became_one && git.folder().join(path.to_native()).exists() {
            found.push(path);
        }
    }
    if !found.is_empty() {
        let declared = git
            .ask(&[
                "config",
                "-z",
                "--file",
                ".gitmodules",
                "--get-regexp",
                r"\.path$",
            ])?
            .unwrap_or_default();
        found.retain(|path| !declared.contains(&format!("\n{}\0", path.lossy())));
    }
    Ok(found)
}

/// Paths as git's `-z` options read them.
fn joined<'a>(paths: impl Iterator<Item = &'a GitPath>) -> Vec<u8> {
    paths
        .flat_map(|path| [path.as_bytes(), b"\0"].concat())
        .collect()
}
