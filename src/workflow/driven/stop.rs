//! When a driven run stops before its workflow would, and the one word for why any of them stopped.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use loopgen_ir::workflow::outcome;
use regex::Regex;

use super::history::History;
use super::{BASELINE, CHECK, REVIEW, VETO, WORK};
use crate::budget::{self, Limit};
use crate::ledger::Entry;
use crate::verify;
use crate::workflow::event::{Ending, Outcome};
use crate::workflow::state::{Output, Position, Run};

/// How many iterations in a row may bring the files to no new state.
const MAX_IDLE: usize = 2;
/// How many iterations in a row may end in the same failure.
const MAX_REPEATS: usize = 3;

/// What differs between two runs of one failing check: durations, times, addresses and temporary paths.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    verify::regex(
        r"[0-9.]+ ?(?:ms|s|sec|seconds)\b|duration_ms:? [0-9.]+|[0-9]+:[0-9]{2}:[0-9.]+|0x[0-9a-f]{6,}|/tmp/[^ \n]+",
    )
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Verified,
    Finish,
    MaxIterations,
    NoProgress,
    RepeatedFailure,
    /// A forbidden path had changed before the work began.
    ForbiddenPath,
    NoVerdict,
    Limit(Limit),
    Error,
    Interrupted,
}

impl Stop {
    /// Why a run that is over stopped.
    pub(super) fn of(history: &History) -> Self {
        let run = &history.run;
        let last = run.outputs.last();
        let has_failed = last.is_some_and(|last| ended_in(last, CHECK, outcome::FAIL) || ended_in(last, REVIEW, VETO));
        let rounds = run.rounds(WORK).unwrap_or_default();
        match (run.ending().map(|ending| ending.outcome), stall(run), history.cut_short_by) {
            _ if history.error.is_some() => Self::Error,
            (Some(Outcome::Done), ..) => Self::Verified,
            (Some(Outcome::Cancelled | Outcome::Stopped) | None, ..) => Self::Interrupted,
            (_, Some(stall), _) => stall,
            (_, _, Some(limit)) => Self::Limit(limit),
            _ if has_failed && rounds.used >= rounds.allowed => Self::MaxIterations,
            _ => run.spend.reached(&budget::limits(&run.budget())).next().map_or(Self::NoVerdict, Self::Limit),
        }
    }

    /// As the ledger has it.
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Finish => "finish",
            Self::MaxIterations => "max-iterations",
            Self::NoProgress => "no-progress",
            Self::RepeatedFailure => "repeated-failure",
            Self::ForbiddenPath => "forbidden-path",
            Self::NoVerdict => "no-verdict",
            Self::Limit(Limit::Minutes) => "timeout",
            Self::Limit(_) => "budget",
            Self::Error => "error",
            Self::Interrupted => "interrupted",
        }
    }

    pub(super) fn explain(self, run: &Run) -> String {
        match self {
            Self::Verified if run.latest(REVIEW).is_some() => "the checks passed, and the review approved".to_owned(),
            Self::Verified if is_untouched(run) => "the checks passed, but the model changed nothing".to_owned(),
            Self::Verified => "the checks passed".to_owned(),
            Self::Finish => "the model had nothing more to try".to_owned(),
            Self::MaxIterations => "that is the limit on iterations".to_owned(),
            Self::NoProgress => "the model made no new change".to_owned(),
            Self::RepeatedFailure => format!("the checks failed in the same way {MAX_REPEATS} times in a row"),
            Self::ForbiddenPath => "a forbidden path had changed before the work began".to_owned(),
            Self::NoVerdict => "the review was asked twice and gave no verdict".to_owned(),
            Self::Limit(Limit::Minutes) => {
                format!("the time limit of {} was reached", Limit::Minutes.of(&run.budget()))
            }
            Self::Limit(limit) => format!("the budget of {} was spent", limit.of(&run.budget())),
            Self::Error => "an error broke the run off".to_owned(),
            Self::Interrupted => "the run was interrupted".to_owned(),
        }
    }

    /// Whether the run only gave up on failures that were already found.
    pub(super) fn is_for_lack_of_success(self) -> bool {
        matches!(
            self,
            Self::Finish | Self::MaxIterations | Self::NoProgress | Self::RepeatedFailure | Self::ForbiddenPath
        )
    }
}

/// How a driven run ends here, if its next step would be wasted.
pub(in crate::workflow) fn early_ending(run: &Run) -> Option<Ending> {
    let (Some(_), Position::Before(step)) = (&run.setup.driven, &run.position) else { return None };
    let is_unchanged =
        |entry: &Entry| entry.changed_files.tracked.is_empty() && entry.changed_files.untracked.is_empty();
    if let Some(stop) = stall(run) {
        Some(Ending { outcome: Outcome::Failed, reason: stop.explain(run), by: None })
    } else if step == REVIEW && run.latest(CHECK)?.entry.as_deref().is_some_and(is_unchanged) {
        Some(Ending {
            outcome: Outcome::Done,
            reason: "the checks passed with no change to review".to_owned(),
            by: None,
        })
    } else {
        None
    }
}

/// What the review said against the tree that was last checked, if it vetoed it.
pub(super) fn veto(run: &Run) -> Option<&str> {
    let checked = run.latest(CHECK)?;
    // A tree has two ids if the checks leave files behind: the one that they tested, and the one after them.
    let is_about = |index: &usize| {
        run.outputs[..*index]
            .iter()
            .rfind(|output| output.step == CHECK)
            .is_some_and(|check| check.tree == checked.tree || run.outputs[*index].tree == checked.tree)
    };
    let mut vetoes = (0..run.outputs.len()).filter(|index| ended_in(&run.outputs[*index], REVIEW, VETO));
    vetoes.rfind(is_about).map(|index| run.outputs[index].text.as_str())
}

fn stall(run: &Run) -> Option<Stop> {
    let last = run.outputs.last()?;
    if last.step == BASELINE {
        return last.entry.as_ref().is_some_and(|entry| !entry.forbidden.ok).then_some(Stop::ForbiddenPath);
    } else if ended_in(last, CHECK, outcome::PASS) {
        // Asked often enough about the same change, a reviewer would approve it.
        return veto(run).map(|_| Stop::NoProgress);
    } else if !ended_in(last, CHECK, outcome::FAIL) {
        return None;
    }
    let repeats = run.versions(CHECK).rev().take_while(|check| signature(check) == signature(last)).count();
    if run.latest(WORK).is_some_and(|work| ended_in(work, WORK, outcome::FINISH)) {
        Some(Stop::Finish)
    } else if idle_iterations(run) >= MAX_IDLE {
        Some(Stop::NoProgress)
    } else {
        (repeats >= MAX_REPEATS).then_some(Stop::RepeatedFailure)
    }
}

/// What a failure says, in any order: two streams, or tests that run in parallel, interleave as they please.
fn signature(check: &Output) -> BTreeSet<String> {
    check.text.lines().map(|line| NOISE.replace_all(line, "").into_owned()).collect()
}

/// How many of the last iterations left the files as some step had already found them: unchanged, or changed back.
fn idle_iterations(run: &Run) -> usize {
    let starts = run.attempts.iter().enumerate().filter(|(_, attempt)| attempt.step == WORK);
    let is_idle =
        |((start, _), work): ((usize, _), &Output)| run.attempts[..=start].iter().any(|seen| seen.tree == work.tree);
    starts.zip(run.versions(WORK)).map(is_idle).fold(0, |streak, is_idle| if is_idle { streak + 1 } else { 0 })
}

fn is_untouched(run: &Run) -> bool {
    let began = run.attempts.iter().find(|attempt| attempt.step == WORK);
    began.zip(run.latest(WORK)).is_some_and(|(began, work)| began.tree == work.tree)
}

fn ended_in(output: &Output, step: &str, outcome: &str) -> bool {
    output.step == step && output.outcome.as_deref() == Some(outcome)
}
