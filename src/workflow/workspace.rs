//! The files that a run works on: a worktree of its own, on a branch of its own.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use loopgen_ir::{Loop, PathGuard};

use super::event::{Branch, Setup};
use super::store::Handle;
use crate::error::{Error, Result};
use crate::fs::Root;
use crate::git::{self, Git, GitPath};
use crate::process;
use crate::text::quote;
use crate::verify::Trees;

/// For git calls that may wait on a network or on a passphrase that nobody can type.
pub(super) const PATIENCE: Duration = Duration::from_mins(5);

/// Among the run's files, marks that its worktree was checked out in full.
pub(super) const CHECKED_OUT: &str = "checked-out";

pub(super) struct Workspace<'a> {
    setup: &'a Setup,
    pub(super) trees: Trees,
}

/// Adds the run's worktree, unless an earlier attempt did. Returns what a person should know of it.
pub(super) fn create(handle: &Handle, branch: &Branch) -> Result<Option<String>> {
    let done = handle.path(CHECKED_OUT);
    if done.exists() {
        return Ok(None);
    }
    let home = Git::open(handle.runs.home.path())?;
    let hold = handle.runs.hold_worktrees()?;
    // No step has run, so whatever is there is only half of a checkout.
    if branch.worktree.exists() {
        std::fs::remove_dir_all(&branch.worktree).map_err(|error| Error::io("remove", &branch.worktree, &error))?;
    }
    home.job(["worktree", "remove", "--force", "--force"]).args([&branch.worktree]).run()?;
    let add = home.job(["worktree", "add", "--quiet", "--no-track", "-B", &branch.name]);
    git::stdout("worktree add", add.args([&branch.worktree]).args([&branch.start]).run()?)?;
    drop(hold);

    let mut warning = None;
    if branch.worktree.join(".gitmodules").exists() {
        let update = Git::at(&branch.worktree).job(["submodule", "update", "--init", "--recursive"]).timeout(PATIENCE);
        match git::stdout("submodule update", update.run()?) {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            updated => warning = updated.err().map(|error| format!("the worktree lacks submodules: {}", error.cause())),
        }
    }
    crate::fs::write_atomic(&done, b"")?;
    Ok(warning)
}

/// The files that differ from HEAD.
pub(super) fn uncommitted(trees: &Trees) -> Result<Vec<String>> {
    let changes = trees.changes(&trees.commit("HEAD")?, &trees.working()?)?;
    Ok(changes.into_iter().map(|change| change.name).collect())
}

impl<'a> Workspace<'a> {
    pub(super) fn open(setup: &'a Setup) -> Result<Self> {
        if let Some(Branch { name, worktree, .. }) =
            setup.branch.as_ref().filter(|own| !own.worktree.join(".git").exists())
        {
            let help = format!("bring it back with `git worktree add --force {} {name}`", quote(worktree));
            return Err(Error::new(format!("the worktree of run {} is gone", setup.id)).help(help));
        }
        let trees = Trees::open(&Root::open(&setup.folder)?).map_err(|error| match &setup.branch {
            Some(Branch { worktree, .. }) if matches!(Git::find(worktree), Ok(None)) => {
                let repair = format!("git worktree repair {}", quote(worktree));
                Error::new(format!("the worktree of run {} has lost its repository", setup.id))
                    .help(format!("if your checkout has moved, run `{repair}` in it"))
            }
            _ => error,
        })?;
        Ok(Self { setup, trees })
    }

    pub(super) fn root(&self) -> &Root {
        &self.trees.root
    }

    pub(super) fn git(&self) -> &Git {
        &self.trees.git
    }

    /// The id that results and decisions are bound to.
    pub(super) fn tree(&self) -> Result<String> {
        self.trees.hash(&self.trees.working()?)
    }

    /// Commits all changes but those to forbidden paths, which stay on disk for the next check to find.
    ///
    /// The user's hooks do not run: one that reformats would commit a tree other than the one that a result is bound to.
    pub(super) fn commit(&self, rules: &Loop, message: &str) -> Result<()> {
        let Some(branch) = &self.setup.branch else { return Ok(()) };
        process::undisturbed(|| {
            self.require_branch(branch)?;
            if let Some(path) = self.stray_repositories(branch)?.first() {
                let folder = quote(branch.worktree.join(path.to_native()));
                let (worktree, inner) = (quote(&branch.worktree), quote(path.to_native()));
                return Err(Error::new(format!(
                    "{path} is a git repository of its own, so its files cannot be committed"
                ))
                .help(format!(
                    "to make them part of the work, delete {folder}/.git and run \
                         `git -C {worktree} rm --cached --ignore-unmatch {inner}`; or move the folder away"
                )));
            }
            let git = self.git();
            git.bytes(&["add", "--all"])?;
            let staged =
                git.bytes(&["diff", "--cached", "--name-only", "--no-renames", "--ignore-submodules=dirty", "-z"])?;
            let forbidden = self.forbidden_among(rules, &staged)?;
            if !forbidden.is_empty() {
                let paths: Vec<u8> = forbidden.iter().flat_map(|path| [path.as_bytes(), b"\0"].concat()).collect();
                let reset =
                    ["--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"];
                git::stdout("reset", git.job(reset).input(paths).run()?)?;
            }
            if git::fields(&staged).count() == forbidden.len() {
                return Ok(());
            }
            let mut commit = git.job(["-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false"]);
            if !git.job(["var", "GIT_COMMITTER_IDENT"]).run()?.succeeded() {
                commit = commit.args(["-c", "user.name=loopgen", "-c", "user.email=loopgen@localhost"]);
            }
            let commit = commit.args(["commit", "--quiet", "--cleanup=whitespace", "--file=-"]).input(message);
            git::stdout("commit", commit.timeout(PATIENCE).run()?).map(drop)
        })
    }

    /// The repositories that were made inside the worktree and are not submodules. Git would commit only their ids.
    pub(super) fn stray_repositories(&self, branch: &Branch) -> Result<Vec<GitPath>> {
        let git = self.git();
        let others = git.bytes(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let mut found: Vec<GitPath> =
            git::fields(&others).filter_map(|path| path.strip_suffix(b"/")).map(GitPath::from).collect();
        let raw = ["diff-index", "--cached", "--raw", "--no-renames", "--ignore-submodules=none", "-z"];
        let staged = git.bytes(&[&raw[..], &[branch.start.as_str(), "--"]].concat())?;
        let mut fields = git::fields(&staged);
        while let (Some(modes), Some(path)) = (fields.next(), fields.next()) {
            let path = GitPath::from(path);
            let became_one = !modes.starts_with(b":160000") && modes.get(8..14) == Some(b"160000".as_slice());
            if became_one && git.folder().join(path.to_native()).exists() {
                found.push(path);
            }
        }
        if !found.is_empty() {
            let declared = git.ask(&["config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"])?;
            let declared = declared.unwrap_or_default();
            found.retain(|path| !declared.contains(&format!("\n{}\0", path.lossy())));
        }
        Ok(found)
    }

    /// The forbidden paths that any commit touches that `known` does not lead to, also if a later one undid it.
    pub(super) fn forbidden_in_history(&self, rules: &Loop, known: &str) -> Result<BTreeSet<GitPath>> {
        let log = ["log", "--format=", "--name-only", "--no-renames", "--no-show-signature", "--root", "-c", "-z"];
        self.forbidden_among(rules, &self.git().bytes(&[&log[..], &["HEAD", "--not", known, "--"]].concat())?)
    }

    /// The work since the base as a summary and a patch: empty if there is none. Forbidden files are left out.
    pub(super) fn diff(&self, rules: &Loop) -> Result<String> {
        let (base, now) = (self.trees.commit(&self.setup.base)?, self.trees.working()?);
        // A submodule that has moved is part of the work.
        let options = ["--stat=100", "--find-renames", "--ignore-submodules=none"];
        Ok(String::from_utf8_lossy(&self.trees.patch(&base, &now, rules, &options)?).into_owned())
    }

    /// Removes the lock that git leaves if it is killed. The caller has made sure that no git of this run is left.
    pub(super) fn unlock_index(&self) -> Result<()> {
        if self.setup.branch.is_some() {
            // Usually there is none.
            let _ = std::fs::remove_file(self.git().internal_path("index.lock")?);
        }
        Ok(())
    }

    pub(super) fn require_branch(&self, Branch { name, worktree, .. }: &Branch) -> Result<()> {
        if self.git().ask(&["symbolic-ref", "--quiet", "HEAD"])? == Some(format!("refs/heads/{name}")) {
            return Ok(());
        }
        let help = format!("to keep what is there, run `git -C {} checkout -B {name}`", quote(worktree));
        Err(Error::new(format!("the worktree has left its branch, {name}")).help(help))
    }

    /// Those of the paths in git's `-z` listing that are forbidden.
    pub(super) fn forbidden_among(&self, rules: &Loop, listing: &[u8]) -> Result<BTreeSet<GitPath>> {
        let guard: PathGuard = rules.permissions.forbidden_paths.guard().map_err(Error::new)?;
        let folder =
            GitPath::from_native(self.root().path().strip_prefix(self.git().folder()).unwrap_or(Path::new("")));
        let paths = git::fields(listing).filter(|field| !field.is_empty()).map(GitPath::from);
        // Seen from the project, a path beside it starts with `..`, so only patterns that hold at any depth match.
        Ok(paths
            .filter(|path| guard.forbids(&path.seen_from(&folder).lossy().replace("../", "_/")).is_some())
            .collect())
    }
}
