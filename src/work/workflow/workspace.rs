//! The files that a run works on: a worktree of its own, on a branch of its own.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use loopgen_ir::{Loop, PathGuard, Permissions};

use super::event::{RunBranch, RunSetup};
use super::ignored::{Author, Ignored};
use super::ports;
use super::state::Run;
use super::store::RunHandle;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::base::git::{self, Git, GitPath};
use crate::base::process::Cancellation;
use crate::base::text::quote;
use crate::evidence::environment::{Environment, private};
use crate::evidence::trees::{Snapshot, Trees};
use crate::evidence::verify::Base;

/// For git calls that may wait on a network or on a passphrase that nobody can type.
pub(super) const PATIENCE: Duration = Duration::from_mins(5);

/// Among the run's files, marks that its worktree was checked out in full.
pub(super) const CHECKED_OUT: &str = "checked-out";

/// How a run's work is shown. A submodule that has moved is part of it.
pub(super) const DIFF_OPTIONS: [&str; 3] =
    ["--stat=100", "--find-renames", "--ignore-submodules=none"];

pub(super) struct Workspace<'a> {
    pub(super) setup: &'a RunSetup,
    pub(super) trees: Trees,
}

/// What a step needs to do its work.
pub(super) struct StepContext<'a> {
    pub(super) handle: &'a RunHandle,
    /// With the step's start already in it.
    pub(super) run: &'a Run,
    pub(super) workspace: &'a Workspace<'a>,
    pub(super) step: &'a str,
    /// The tree that the step begins with.
    pub(super) tree: &'a str,
}

/// Adds the run's worktree, unless an earlier attempt did. Returns what a person should know of it.
pub(super) fn create(
    handle: &RunHandle,
    branch: &RunBranch,
    cancellation: &Cancellation,
) -> Result<Option<String>> {
    if handle.path(CHECKED_OUT).exists() {
        return Ok(None);
    }
    check_out(handle, branch, &branch.start, cancellation)
}

/// Adds the worktree, with its branch at `commit`. Whatever is there must be only half of a checkout.
pub(super) fn check_out(
    handle: &RunHandle,
    branch: &RunBranch,
    commit: &str,
    cancellation: &Cancellation,
) -> Result<Option<String>> {
    let done = handle.path(CHECKED_OUT);
    let _ = std::fs::remove_file(&done);
    let home = Git::under(cancellation, handle.store.home.path()).top()?;
    let hold = handle.store.lock_worktrees(cancellation)?;
    fs::remove_folder(&branch.worktree)?;
    home.job(["worktree", "remove", "--force", "--force"])
        .args([&branch.worktree])
        .run()?;
    let add = home.job([
        // Git would hold up to 96 MB of a long ledger's files, which are much alike.
        "-c",
        "core.deltaBaseCacheLimit=16m",
        "worktree",
        "add",
        "--quiet",
        "--no-track",
        "-B",
        &branch.name,
    ]);
    git::stdout(
        "worktree add",
        add.args([&branch.worktree]).args([commit]).run()?,
    )?;
    drop(hold);

    let mut warning = None;
    if branch.worktree.join(".gitmodules").exists() {
        let update = home
            .in_folder(&branch.worktree)
            .job(["submodule", "update", "--init", "--recursive"])
            .timeout(PATIENCE);
        warning = match git::stdout("submodule update", update.run()?) {
            Ok(_) => None,
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => Some(format!("the worktree lacks submodules: {}", error.cause())),
        };
    }
    fs::write_atomic(&done, b"")?;
    Ok(warning)
}

/// The files that differ from HEAD.
pub(super) fn uncommitted(trees: &Trees) -> Result<Vec<String>> {
    let changes = trees.changes(&trees.commit("HEAD")?, &trees.working()?)?;
    Ok(changes.into_iter().map(|change| change.name).collect())
}

impl<'a> Workspace<'a> {
    pub(super) fn open(setup: &'a RunSetup, cancellation: &Cancellation) -> Result<Self> {
        if let Some(RunBranch { name, worktree, .. }) = setup
            .branch
            .as_ref()
            .filter(|own| !own.worktree.join(".git").exists())
        {
            let help = format!(
                "bring it back with `git worktree add --force {} {name}`",
                quote(worktree)
            );
            return Err(Error::new(format!("the worktree of run {} is gone", setup.id)).help(help));
        }
        let root = Root::open(&setup.folder)?;
        let trees = Git::under(cancellation, root.path())
            .top()
            .and_then(|git| Trees::with_git(&root, git))
            .map_err(|error| match &setup.branch {
                Some(RunBranch { worktree, .. })
                    if matches!(Git::under(cancellation, worktree).find_top(), Ok(None)) =>
                {
                    let repair = format!("git worktree repair {}", quote(worktree));
                    Error::new(format!(
                        "the worktree of run {} has lost its repository",
                        setup.id
                    ))
                    .help(format!("if your checkout has moved, run `{repair}` in it"))
                }
                _ => error,
            })?;
        Ok(Self { setup, trees })
    }

    /// The same files, for short work that must finish although the run has been cancelled.
    pub(super) fn uncancellable(&self) -> Self {
        Self {
            setup: self.setup,
            trees: self.trees.uncancellable(),
        }
    }

    /// Whether the files are the run's own to put in order, and not the user's checkout.
    pub(super) fn is_own(&self) -> bool {
        self.setup.branch.is_some()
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

    /// `None` for a run in place, whose ignored files are the user's own business.
    pub(super) fn ignored(&self) -> Option<Ignored> {
        self.is_own().then(|| Ignored::open(self.git()))
    }

    /// Notes who has the worktree from now on, and so is the author of the ignored files that
    /// change.
    pub(super) fn hand_to(&self, author: Author) -> Result<()> {
        if self.is_own() {
            Ignored::open(&self.git().uncancellable()).hand_to(author)
        } else {
            Ok(())
        }
    }

    /// Gives the worktree ports, and tools of its own to install into, above those of the user's checkout,
    /// `home`.
    pub(super) fn equip(&self, home: &Root) -> Result<()> {
        if !self.is_own() {
            return Ok(());
        }
        ports::claim(self.git().folder(), &self.git().cancellation)?;
        if private::exists(self.git().folder()) {
            return Ok(());
        }
        let checks = self.setup.rules.named_checks();
        let commands: Vec<&String> = checks.iter().map(|check| &check.command).collect();
        let home = Trees::with_git(home, self.git().in_folder(home.path()).top()?)?
            .checkout(&Snapshot::default());
        private::create(
            &self.trees.checkout(&self.trees.working()?),
            home,
            &commands,
        )
    }

    /// The variables under which commands load this worktree's code.
    pub(super) fn environment(&self) -> Result<Environment> {
        Environment::of(self.trees.checkout(&self.trees.working()?))
    }

    /// The forbidden paths that any commit touches that `known` does not lead to, also if a later
    /// one undid it.
    pub(super) fn forbidden_in_history(
        &self,
        rules: &Loop,
        known: &str,
    ) -> Result<BTreeSet<GitPath>> {
        let log = [
            "log",
            "--format=",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
            "--root",
            "-c",
            "-z",
        ];
        let listing = self
            .git()
            .bytes(&[&log[..], &["HEAD", "--not", known, "--"]].concat())?;
        Ok(git::fields(&listing)
            .filter(|field| !field.is_empty())
            .map(GitPath::from)
            .filter(self.keeps_off_the_branch(rules))
            .collect())
    }

    /// The work since the base as a summary and a patch: empty if there is none. Forbidden files
    /// are left out.
    pub(super) fn diff(&self, rules: &Loop) -> Result<String> {
        // What a merge of the trunk has brought is not the run's work.
        let base = Base::at(&self.setup.base)
            .with_arrivals(self.git(), None)?
            .commit;
        let base = self
            .trees
            .commit(base.as_ref().unwrap_or(&self.setup.base))?;
        let mut now = self.trees.working()?;
        let included = self.included();
        now.retain(|path| !included.contains(path));
        let patch = self.trees.patch(&base, &now, rules, &DIFF_OPTIONS)?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// Removes the lock that git leaves if it is killed. The caller has made sure that no git of
    /// this run is left.
    pub(super) fn unlock_index(&self) -> Result<()> {
        if self.is_own() {
            // Usually there is none.
            let _ = std::fs::remove_file(self.git().internal_path("index.lock")?);
        }
        Ok(())
    }

    /// Tells whether a path is never to be committed: it is forbidden, or a copy of an ignored file
    /// of the user's, whatever has become of the rule that ignored it.
    pub(super) fn keeps_off_the_branch(&self, rules: &Loop) -> impl Fn(&GitPath) -> bool + use<> {
        let is_forbidden = self.forbids(rules);
        let included = self.included();
        move |path| is_forbidden(path) || included.contains(path)
    }

    /// The copies of the user's ignored files.
    pub(super) fn included(&self) -> BTreeSet<GitPath> {
        self.ignored()
            .map(|ignored| ignored.included())
            .unwrap_or_default()
    }

    /// Tells whether a path, from the top of the worktree, is forbidden.
    pub(super) fn forbids(&self, rules: &Loop) -> impl Fn(&GitPath) -> bool + use<> {
        guarded(&self.trees, &rules.permissions)
    }
}

/// Tells whether `permissions` keep a path, from the top of the working tree, from being changed.
pub(super) fn guarded(
    trees: &Trees,
    permissions: &Permissions,
) -> impl Fn(&GitPath) -> bool + use<> {
    let guard: PathGuard = permissions.unwritable().guard();
    let inside = trees.root.path().strip_prefix(trees.git.folder());
    let folder = GitPath::from_native(inside.unwrap_or(Path::new("")));
    // Seen from the project, a path beside it starts with `..`, so only patterns that hold at any
    // depth match.
    move |path: &GitPath| {
        guard
            .forbids(&path.seen_from(&folder).lossy().replace("../", "_/"))
            .is_some()
    }
}
