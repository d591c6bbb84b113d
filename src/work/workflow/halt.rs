//! A run that has stopped short, by an error or an interruption, as a gate for a person.

use std::time::{Duration, Instant};

use super::decide::actor;
use super::event::{Halt, RunEvent};
use super::report::RunStatus;
use super::state::Run;
use super::store::{POLL, RunHandle};
use super::{runner, steer, stop};
use crate::base::error::Result;
use crate::base::text::title;
use crate::evidence::gate::{self, Choice, Concern, Decision, Evidence, Gate, Waiting};

pub(crate) const RESUME: &str = "resume";
const CANCEL: &str = "cancel";
const DISMISS: &str = "dismiss";

/// Comes between the run's id and a number in such a gate's id.
const MARK: &str = ".h";

/// How long a run may be without a runner after a start or a decision, while one is launched.
const LAUNCH: Duration = Duration::from_secs(2);

pub(crate) fn is_halt_gate(id: &str) -> bool {
    id.contains(MARK)
}

/// The gate of a run that has halted or was interrupted, unless a person has dismissed it.
pub(crate) fn halted(handle: &RunHandle, run: &Run) -> Option<Waiting> {
    let is_stopped = |status| matches!(status, RunStatus::Halted | RunStatus::Interrupted);
    // The run that an attempt belongs to speaks for it.
    if run.setup.part.is_some() || !is_stopped(RunStatus::of(handle, run)) {
        return None;
    }
    await_runner(handle, run);
    let (run, status) = handle.look().ok()?;
    if !is_stopped(status) || run.is_dismissed {
        return None;
    }
    let (question, cause) = account(&run, status);
    let resume = Choice::new(RESUME, "go on from its last finished step");
    let ways_out = [
        Choice::new(CANCEL, "end the run, and keep its work"),
        Choice::new(DISMISS, "leave the run as it is, out of the inbox"),
    ];
    let gate = Gate {
        id: format!("{}{MARK}{}", run.id(), run.moves),
        question,
        choices: (run.settings.can_wait.then_some(resume).into_iter())
            .chain(ways_out)
            .collect(),
        opened_at: run.updated_at,
        tree: None,
    };
    Some(Waiting {
        evidence: vec![Evidence::note("the cause".to_owned(), cause)],
        ..Waiting::new(
            Concern::Halt,
            gate,
            run.setup.workflow.name.clone(),
            title(&run.setup.task),
        )
    })
}

/// What has happened to the run, and its cause.
fn account(run: &Run, status: RunStatus) -> (String, String) {
    let at = run.current_step().map(|step| format!(" at `{step}`"));
    let at = at.unwrap_or_default();
    if let (RunStatus::Halted, Some(Halt { message, help, .. })) = (status, &run.halt) {
        let help = help.as_ref().map(|help| format!("\nhelp: {help}"));
        let cause = format!("{message}{}", help.unwrap_or_default());
        return (format!("The run halted{at}."), cause);
    }
    let pushed = run.unfinished_push().map(|it| format!(", and {it}"));
    let cause = format!(
        "Its runner was stopped or killed. What its finished steps did is kept{}.",
        pushed.unwrap_or_default()
    );
    (format!("The run was interrupted{at}."), cause)
}

/// Gives a runner that is being launched the time to take the run up.
fn await_runner(handle: &RunHandle, run: &Run) {
    if run.halt.is_some() || handle.path(runner::AT_WORK).exists() {
        return;
    }
    let written = handle.journal_path.metadata().and_then(|it| it.modified());
    let age = written.ok().and_then(|time| time.elapsed().ok());
    let deadline = Instant::now() + LAUNCH.saturating_sub(age.unwrap_or(LAUNCH));
    let length = handle.journal_length();
    while Instant::now() < deadline && !handle.is_running() && handle.journal_length() == length {
        std::thread::sleep(POLL);
    }
}

/// Does what was chosen at the gate `id`. The run keeps the message, and if it is resumed, is not driven.
pub(crate) fn decide_halt(
    handle: &RunHandle,
    id: &str,
    choice: &str,
    message: Option<&str>,
) -> Result<Decision> {
    let waiting = halted(handle, &handle.load()?)
        .filter(|waiting| waiting.gate.id == id)
        .ok_or_else(|| gate::unknown(id))?;
    let decision = waiting.gate.decide(choice, message, &actor(handle))?;
    if let Some(message) = &decision.message {
        steer::say(handle, message, false)?;
    }
    match choice {
        RESUME => drop(steer::release(handle, false)?),
        CANCEL => drop(stop::cancel(handle, &mut |_| {})?),
        _ => {
            let by = decision.by.clone();
            handle.lock()?.append(RunEvent::Dismissed { by })?;
        }
    }
    Ok(decision)
}
