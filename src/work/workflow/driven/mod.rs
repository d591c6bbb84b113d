//! Driven mode: a loop as a small workflow, which the one runner takes through in the user's own
//! checkout.
//!
//! ```text
//! baseline ─▶ work ─▶ check ─ pass ─▶ review ─ approve ─▶ done
//!              ▲───── fail ─┘ ◀── changes-requested ─┘
//! ```
//!
//! The loop's own rules judge each check, and a run that is going nowhere ends early. What is
//! recorded is the verifier's last verdict, with the [`history`] that led to it.

mod dry_run;
mod history;
mod plan;
mod stop;
mod undo;

use std::path::Path;

pub(crate) use dry_run::dry_run;
use loopgen_ir::paths;
pub(crate) use plan::DrivenOrder;

use self::history::History;
use self::plan::WORK;
use self::stop::StopReason;
use self::undo::Before;
use super::event::{RunOutcome, RunSetup};
use super::progress::RunWatcher;
use super::store::{RunHandle, Runs};
use super::workspace::Workspace;
use super::{check, team_report};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::mask::Mask;
use crate::base::process::Cancellation;
use crate::evidence::ledger::{self, FailureKind, Mode};
use crate::evidence::verify::Verdict;

/// What there is to tell of a run besides its verdict.
pub(crate) struct Story {
    /// The history for the report, in Markdown.
    pub(crate) appendix: String,
    /// Why it stopped, as a clause.
    pub(crate) stopped_because: String,
    /// What broke the run off, if something did.
    pub(crate) error: Option<Error>,
}

/// Works on the loop until it stops. The verdict is for the caller to record, behind a
/// `SignalGuard` that it already holds.
pub(crate) fn drive(order: &DrivenOrder<'_>, watch: RunWatcher<'_>) -> Result<(Verdict, Story)> {
    let trees = order.trees;
    let setup = plan::setup(order, watch)?;
    let before = Before::take(trees, &order.terms.rules.spec)?;
    let runs = Runs::open(&trees.root)?;
    require_no_other(&runs, trees.root.path())?;
    let loop_file = trees.root.read(paths::LOOP_FILE)?;
    let handle = runs.reserve()?;
    before.keep_uncommitted(&handle, watch)?;
    let history = History::of_new_run(&handle, setup, watch)?;

    let undo = before.keep_edits(&handle);
    let stop = StopReason::of(&history);
    let mut verdict = last_verdict(&history, stop)?;
    if trees.root.read(paths::LOOP_FILE).ok() != Some(loop_file) {
        verdict.fail(
            FailureKind::RulesChanged,
            "the work changed the loop file, which holds the rules that judge it",
        );
    }
    let lost = |error: Error| {
        verdict.notes.push(format!(
            "there is no patch to undo the edits: {}",
            error.cause()
        ));
    };
    let record = ledger::Driven {
        stop_reason: stop.word(),
        model: model(order),
        attempts: history.attempts(),
        run: Some(handle.id.clone()),
        undo: undo.map_err(lost).unwrap_or_default(),
    };
    let stopped_because = stop.explain(&history.run);
    let appendix = Mask::of(&trees.root).apply(&history.markdown(&record, &stopped_because));
    let entry = &mut verdict.entry;
    entry.mode = Mode::Driven;
    entry.timestamp = clock::now()?;
    entry.interrupted = stop == StopReason::Interrupted;
    entry.iterations = history.run.rounds(WORK).unwrap_or_default().used;
    entry.driven = Some(record);
    entry.git.base.clone_from(&order.terms.base.name);

    let outcome = match history.run.ending().map(|ending| ending.outcome) {
        _ if verdict.passed() => RunOutcome::Done,
        _ if verdict.entry.waiting || stop == StopReason::HandedBack => RunOutcome::Stopped,
        None | Some(RunOutcome::Done) => RunOutcome::Failed,
        Some(outcome) => outcome,
    };
    team_report::queue(&runs.home, &handle, &history.run, outcome, watch);
    team_report::send(watch);
    Ok((
        verdict,
        Story {
            appendix,
            stopped_because,
            error: history.error,
        },
    ))
}

/// Two runs in one checkout would each judge, and offer to undo, the other's edits.
fn require_no_other(runs: &Runs, folder: &Path) -> Result<()> {
    let is_here = |setup: &RunSetup| setup.branch.is_none() && setup.folder == folder;
    match runs
        .all()?
        .0
        .iter()
        .find(|(handle, run)| is_here(&run.setup) && handle.is_running())
    {
        None => Ok(()),
        Some((RunHandle { id, .. }, _)) => Err(Error::new(format!(
            "run {id} is already at work in this checkout"
        ))
        .help(format!(
            "wait for it, or end it with `loopgen workflow cancel {id}`"
        ))),
    }
}

/// What the verifier says of the tree as the run leaves it. How the run stopped can turn a pass
/// into a failure only.
fn last_verdict(history: &History, stop: StopReason) -> Result<Verdict> {
    let run = &history.run;
    let workspace = Workspace::open(&run.setup, &Cancellation::NEVER)?;
    let mut verdict = match history.verdict_on(&workspace.tree()?) {
        Some(verdict) => verdict.clone(),
        None => check::unverified(run, &workspace)?,
    };
    if let Some(findings) = run.veto().filter(|_| verdict.entry.failures.is_empty()) {
        verdict.fail(
            FailureKind::Vetoed,
            format!("the review asked for changes: {}", history::gist(findings)),
        );
    }
    let Some(kind) = stop.failure() else {
        return Ok(verdict);
    };
    match &history.error {
        Some(error) => verdict.fail(kind, Mask::of(workspace.root()).apply(&error.cause())),
        None if verdict.entry.interrupted => {}
        // Failed checks and a veto speak for themselves.
        None if matches!(stop, StopReason::Stalled(_) | StopReason::MaxIterations)
            && !verdict.entry.failures.is_empty() => {}
        None => verdict.fail(
            kind,
            history
                .hand_back
                .clone()
                .unwrap_or_else(|| stop.explain(run)),
        ),
    }
    Ok(verdict)
}

fn model(order: &DrivenOrder<'_>) -> ledger::Model {
    let server = order.project.models.of(order.engine);
    ledger::Model {
        adapter: order.engine.to_string(),
        name: order
            .model
            .or(server.and_then(|server| server.model.as_deref()))
            .unwrap_or("default")
            .to_owned(),
        base_url: server.map(|server| server.base_url.clone()),
    }
}
