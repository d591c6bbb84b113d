//! Where a run's branch starts, and which commits that are not the run's would be published with it.

use loopgen_ir::workflow::{Action, Workflow};
use serde::Serialize;

use super::remote::Remote;
use super::workspace;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::Git;
use crate::base::text::{count, listing, short, short_line};
use crate::evidence::trees::Trees;

/// More commits than this are counted, and not named.
const MAX_NAMED: usize = 10;

#[derive(Clone, Copy, Default)]
pub(crate) struct Whence<'a> {
    /// Where the run's branch starts, in place of HEAD.
    pub(crate) from: Option<&'a str>,
    /// The branch that the work is for, if some of the work is already committed. Otherwise the
    /// start is the base.
    pub(crate) base: Option<&'a str>,
    /// Whether the branch starts with the checkout's uncommitted work, as part of the run's.
    pub(crate) with_working_copy: bool,
}

#[derive(Serialize)]
pub(super) struct Outset {
    /// As a person knows it.
    pub(super) name: String,
    pub(super) commit: String,
    /// The commit since which all counts as the run's work.
    pub(super) base: String,
    /// The branch that the work is meant for.
    pub(super) target: Option<String>,
}

/// What a pull request would publish besides the run's work, as far as the last fetch can tell.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Push {
    remote: String,
    /// The target as it is there, if it has been pushed.
    pushed_target: Option<PushedTarget>,
    /// Those that the remote has on no branch.
    unpushed: Commits,
    /// Those that it has, but not on the target.
    unmerged: usize,
}

#[derive(Serialize)]
struct PushedTarget {
    reference: String,
    name: String,
}

#[derive(Serialize)]
struct Commits {
    count: usize,
    newest: Vec<Commit>,
}

#[derive(Serialize)]
struct Commit {
    id: String,
    subject: String,
}

/// All of it, for someone who has yet to start the run.
#[derive(Serialize)]
pub(crate) struct Prospect {
    #[serde(flatten)]
    outset: Outset,
    tip: Commits,
    /// How many commits since the base count as the run's work.
    counted: usize,
    uncommitted: Option<String>,
    ships: bool,
    /// `None` if there is no remote.
    push: Option<Push>,
}

/// Whether `workflow` can push its branch.
pub(super) fn ships(workflow: &Workflow) -> bool {
    let mut steps = workflow.steps.values();
    steps.any(|step| matches!(step.action, Action::PullRequest(_)))
}

impl Prospect {
    pub(crate) fn of(root: &Root, workflow: &Workflow, whence: Whence<'_>) -> Result<Self> {
        let trees = Trees::open(root)?;
        let outset = Outset::at(&trees, whence, whence.from.unwrap_or("HEAD"))?;
        let uncommitted = workspace::uncommitted(&trees)?;
        Ok(Self {
            tip: Commits::of(&trees.git, &[&format!("{}^!", outset.commit)])?,
            counted: Commits::count(&trees.git, &[&outset.commit, "--not", &outset.base])?,
            uncommitted: (!uncommitted.is_empty()).then(|| listing(&uncommitted)),
            ships: ships(workflow),
            push: outset.push(&trees)?,
            outset,
        })
    }
}

impl Outset {
    /// For a branch that starts at `revision`.
    pub(super) fn at(trees: &Trees, whence: Whence<'_>, revision: &str) -> Result<Self> {
        let git = &trees.git;
        let commit = match whence.from {
            Some(_) => git.require_commit(revision).map_err(|it| it.at("from"))?,
            None => git.commit(revision)?.ok_or_else(|| {
                Error::new("this branch has no commit for a run to start from")
                    .help("commit the project first")
            })?,
        };
        let name = whence.from.map_or("HEAD", plain_name);
        if whence.with_working_copy && git.head()?.as_ref() != Some(&commit) {
            return Err(Error::new(format!(
                "your uncommitted work builds on HEAD, not on {name}"
            ))
            .help("start from HEAD, or without that work")
            .at("from"));
        }
        let base = match whence.base {
            Some(base) => git.merge_base(base, revision).map_err(|it| it.at("base"))?,
            None => commit.clone(),
        };
        let started_on = whence.from.map(|from| branch_of(git, from)).transpose()?;
        let target = match (whence.base, started_on.flatten()) {
            (None, Some(branch)) => Some(branch),
            (base, _) => branch_of(git, base.unwrap_or("HEAD"))?,
        };
        Ok(Self {
            name: name.to_owned(),
            commit,
            base,
            target,
        })
    }

    /// `None` if there is no remote to push to.
    pub(super) fn push(&self, trees: &Trees) -> Result<Option<Push>> {
        let git = &trees.git;
        let target = self.target.as_deref().unwrap_or("HEAD");
        let Some(remote) = Remote::for_target(git, &trees.root, target)? else {
            return Ok(None);
        };
        let everything = format!("--remotes={}", remote.name);
        let unpushed = Commits::of(git, &[&self.commit, "--not", &everything])?;
        let home = remote.upstream()?.map_or(remote.name.clone(), |it| it.name);
        let name = format!("{home}/{target}");
        let reference = format!("refs/remotes/{name}");
        let is_pushed = git.commit(&reference)?.is_some();
        let unmerged = if is_pushed {
            Commits::count(git, &[&self.commit, "--not", &reference])?
        } else {
            0
        };
        let is_known = is_pushed && self.target.is_some();
        Ok(Some(Push {
            remote: remote.name,
            pushed_target: is_known.then_some(PushedTarget { reference, name }),
            unmerged: unmerged.saturating_sub(unpushed.count),
            unpushed,
        }))
    }
}

impl Push {
    pub(super) fn warning(&self) -> Option<String> {
        let newest = self.unpushed.newest.first()?;
        let instead = self.pushed_target.as_ref().map(|target| &target.name);
        let instead = instead.map(|name| format!("; `--from {name}` starts a run without that"));
        Some(format!(
            "a pull request will also push {} that {} lacks, up to \"{}\"{}",
            count(self.unpushed.count, "commit"),
            self.remote,
            newest.subject,
            instead.unwrap_or_default()
        ))
    }
}

impl Commits {
    fn of(git: &Git, range: &[&str]) -> Result<Self> {
        let most = format!("--max-count={MAX_NAMED}");
        let log = ["log", "--no-show-signature", "--format=%H %s", &most];
        let commit = |line: &str| {
            let (id, subject) = line.split_once(' ').unwrap_or((line, ""));
            Commit {
                id: short(id).to_owned(),
                subject: short_line(subject, 100),
            }
        };
        let listed = git.text(&[&log[..], range, &["--"]].concat())?;
        Ok(Self {
            count: Self::count(git, range)?,
            newest: listed.lines().map(commit).collect(),
        })
    }

    fn count(git: &Git, range: &[&str]) -> Result<usize> {
        let number = git.text(&[&["rev-list", "--count"], range, &["--"]].concat())?;
        Ok(number.parse().unwrap_or_default())
    }
}

fn plain_name(revision: &str) -> &str {
    let local = revision.strip_prefix("refs/heads/");
    let name = local.or_else(|| revision.strip_prefix("refs/remotes/"));
    name.unwrap_or(revision)
}

/// The branch that `revision` names, here or on a remote.
fn branch_of(git: &Git, revision: &str) -> Result<Option<String>> {
    let full = git.text(&["rev-parse", "--symbolic-full-name", revision])?;
    let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    Ok(full
        .strip_prefix("refs/heads/")
        .or_else(remote)
        .map(str::to_owned))
}
