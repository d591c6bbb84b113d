//! Taking a run that has ended up again, on its branch and its pull request.

use std::time::Duration;

use loopgen_ir::suggest;
use serde::Deserialize;

use super::comments::{self, Comments};
use super::decide::actor;
use super::event::{RunBranch, RunEvent, RunRecord};
use super::github::{Gh, PullRequestUrl};
use super::progress::{RunProgress, RunWatcher};
use super::remote::Remote;
use super::state::Run;
use super::store::RunHandle;
use super::workspace::{self, Workspace};
use super::{admission, commit, steer};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::git::Git;
use crate::base::process::Cancellation;
use crate::base::text::{quote, short};
use crate::evidence::{gate, verify};

pub(crate) struct Reopening<'a> {
    pub(crate) message: Option<&'a str>,
    /// Whether the agents are given the pull request's comments that they have not had.
    pub(crate) with_comments: bool,
    /// Where to go on, in place of the step that mends the work.
    pub(crate) step: Option<&'a str>,
}

/// Records that the run goes on. It does not drive it.
pub(crate) fn reopen(
    handle: &RunHandle,
    request: &Reopening<'_>,
    watch: RunWatcher<'_>,
) -> Result<Run> {
    gate::require_person("reopen a run")?;
    // It keeps `clean` and another `reopen` away.
    let hold = handle.hold(Duration::from_secs(1))?;
    let run = handle.load()?;
    let id = run.id();
    if hold.is_none() || run.ending().is_none() {
        return Err(Error::new(format!("run {id} has not ended"))
            .help(format!("speak to it with `loopgen workflow say {id} TEXT`")));
    }
    let Some(branch) = run
        .setup
        .branch
        .as_ref()
        .filter(|_| run.setup.part.is_none())
    else {
        return Err(
            Error::new(format!("run {id} has no branch to go on with")).help("start a new run")
        );
    };
    let step = request.step.unwrap_or(run.step_to_reopen());
    if run.step(step).is_none() {
        let message = format!(
            "{} has no step `{}`",
            run.setup.workflow.name,
            step.escape_debug()
        );
        return Err(Error::new(message).help(suggest(step, run.setup.workflow.steps.keys())));
    }
    let home = Git::open(handle.store.home.path())?;
    let url = run
        .shipment
        .as_ref()
        .and_then(|shipment| shipment.url.as_deref());
    if let Some(url) = url {
        require_open(&Gh(&home), url)?;
    }
    let (text, comments) = instructions(&run, request, &Gh(&home), url, watch)?;

    let is_bare = !branch.worktree.exists() || !handle.path(workspace::CHECKED_OUT).exists();
    let event = RunEvent::Reopened {
        by: actor(handle),
        step: step.to_owned(),
        text,
        comments,
        is_bare: is_bare || run.attempts.is_empty(),
    };
    let mut trial = run.clone();
    trial.policy = run
        .policy
        .tightened_by(&verify::rules::policy(&handle.store.home)?);
    trial.apply(RunRecord {
        at: clock::now()?,
        event: event.clone(),
    });
    admission::admit(&trial)?;

    if is_bare {
        check_out(handle, &home, branch, watch)?;
    }
    let workspace = Workspace::open(&run.setup, &Cancellation::BY_SIGNAL)?;
    commit::require_branch(workspace.git(), branch)?;
    if url.is_some() {
        catch_up(handle, &workspace, branch)?;
    }
    // It is there if the run was cancelled.
    let _ = std::fs::remove_file(handle.stop_file());
    let mut locked = handle.lock()?;
    locked.append(event)?;
    Ok(locked.unlock())
}

/// What the agents are told, and the addresses of the comments in it.
fn instructions(
    run: &Run,
    request: &Reopening<'_>,
    gh: &Gh<'_>,
    url: Option<&str>,
    watch: RunWatcher<'_>,
) -> Result<(String, Vec<String>)> {
    let own_words = "say what is to be done with --message";
    let comments = match url {
        _ if !request.with_comments => Comments::default(),
        Some(url) => comments::fetch(gh, &PullRequestUrl::parse(url)?, &run.comments)?,
        None => {
            return Err(
                Error::new(format!("run {} opened no pull request", run.id())).help(own_words),
            );
        }
    };
    for warning in &comments.warnings {
        watch(RunProgress::Warning(warning));
    }
    let message = request.message.map(steer::checked).transpose()?;
    let text = format!("{}\n\n{}", message.unwrap_or_default(), comments.text);
    match text.trim() {
        "" if request.with_comments => {
            Err(Error::new("the pull request has no new comment").help(own_words))
        }
        "" => Err(Error::new("the message is empty").help(own_words)),
        text => Ok((text.to_owned(), comments.addresses)),
    }
}

/// Commits that are pushed to a pull request after it is merged or closed reach nobody.
fn require_open(gh: &Gh<'_>, url: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Found {
        state: String,
    }

    let found: Found = gh.json(&PullRequestUrl::parse(url)?.call("pulls", "", &[]))?;
    if found.state == "open" {
        return Ok(());
    }
    Err(Error::new(format!("{url} is merged or closed")).help("open it again, or start a new run"))
}

/// Brings back a worktree that `clean` removed.
fn check_out(
    handle: &RunHandle,
    home: &Git,
    branch: &RunBranch,
    watch: RunWatcher<'_>,
) -> Result<()> {
    let name = &branch.name;
    let tip = home
        .commit(&format!("refs/heads/{name}"))?
        .ok_or_else(|| Error::new(format!("the branch {name} is gone")).help("start a new run"))?;
    if let Some(warning) = workspace::check_out(handle, branch, &tip, &home.cancellation)? {
        watch(RunProgress::Warning(&warning));
    }
    Ok(())
}

/// Takes in what others have pushed to the branch, such as a reviewer's suggestions.
fn catch_up(handle: &RunHandle, workspace: &Workspace<'_>, branch: &RunBranch) -> Result<()> {
    let git = workspace.git().without_hooks()?;
    let Some(remote) = Remote::for_pushing(&git, &handle.store.home, branch)? else {
        return Ok(());
    };
    let theirs = remote.fetch(&branch.name)?;
    git.bytes(&["merge", "--quiet", "--ff-only", &theirs])
        .map(drop)
        .map_err(|error| {
            let merge = format!(
                "git -C {} merge {}",
                quote(&branch.worktree),
                short(&theirs)
            );
            let lack = |cause| {
                format!(
                    "the worktree lacks what was pushed to {}: {cause}",
                    remote.name
                )
            };
            error
                .reword(lack)
                .help(format!("commit your changes there, and run `{merge}`"))
        })
}
