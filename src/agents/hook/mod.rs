//! What agents' hooks call. Before a tool runs, the [`guard`] may refuse it; when the agent wants
//! to finish, [`stop`] runs the verifier on what it has changed and may send it back.
//!
//! `loopgen begin` makes a loop active for one conversation, and the hook [`follow`]s that into
//! each checkout that it works in. Any other conversation is held to the [`default_loop`], by the
//! notes that [`turns`] keeps. A turn that only read starts no process.

mod briefing;
mod call;
mod decision;
mod default_loop;
mod denials;
mod discards;
mod edits;
mod follow;
mod guard;
mod own_commands;
mod payload;
mod places;
mod reach;
mod reads;
mod searches;
mod settings;
mod shortcuts;
mod stashes;
mod step;
mod stop;
mod turns;
mod windows;
mod writes;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub(crate) use call::{Call, HookEvent, Host};
pub(crate) use decision::Decision;

use self::denials::Denials;
use self::follow::follow;
use self::reach::Reach;
use crate::agents::active::{Holding, Loops, WAY_OUT};
use crate::agents::conversation::{Conversation, Place};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git;
use crate::evidence::gate::in_workflow;
use crate::project;

/// Agents wait 30 seconds for the guard, and then let the call through.
const GUARD_PATIENCE: Duration = Duration::from_secs(20);

/// Answers one call of `agent`'s hook. What cannot be checked is not let through, since agents pass
/// over an error. `news` gives the lines of a briefing about a project's goals and gates.
pub(crate) fn decide(
    call: Result<Call>,
    event: HookEvent,
    agent: &str,
    news: fn(&Root) -> Vec<String>,
) -> Decision {
    let may_send_back = call.as_ref().is_ok_and(Call::is_first_stop);
    let answer = || match (event, call?) {
        (HookEvent::PreTool, call) => before_tool(call, agent),
        (HookEvent::Start | HookEvent::Prompt, _) if in_workflow() => Ok(Decision::Allow),
        (HookEvent::Prompt, call) if !call.is_persons_prompt() => Ok(Decision::Allow),
        (HookEvent::Start | HookEvent::Prompt, call) => at_start(&call, event, agent, news),
        (HookEvent::Stop, call) if in_workflow() || call.was_cut_short() => Ok(Decision::Allow),
        (HookEvent::Stop, call) => stop::decide(&places::projects(&call, []), &call, agent),
    };
    let error = match catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(|_| Err(crashed())) {
        Ok(decision) => return decision,
        Err(error) => error,
    };
    match (event, &error) {
        (HookEvent::PreTool, _) => Decision::Block(format!(
            "loopgen blocked this, because it cannot check it: {error}"
        )),
        (HookEvent::Start | HookEvent::Prompt, _) | (HookEvent::Stop, Error::Interrupted) => {
            Decision::Allow
        }
        // No attempt can be counted, so sending it back again might never end.
        (HookEvent::Stop, _) if may_send_back => Decision::Block(format!(
            "loopgen cannot verify this work: {error}\nRun `loopgen run`, and tell the person \
             this and its result. {WAY_OUT}"
        )),
        (HookEvent::Stop, _) => {
            Decision::Notice(format!("loopgen: this work is unverified: {error}"))
        }
    }
}

fn at_start(
    call: &Call,
    event: HookEvent,
    agent: &str,
    news: fn(&Root) -> Vec<String>,
) -> Result<Decision> {
    let mut briefing = Vec::new();
    for root in places::projects(call, []) {
        if !Denials::of(&root)?.enforce {
            continue;
        }
        if is_in_git(&root) {
            // The first call that writes tries again, and the stop says what went wrong.
            let _ = turns::begin(&root, call, agent, event == HookEvent::Prompt);
        }
        if event == HookEvent::Start {
            if let Err(error) = project::release::check(&root) {
                let cause = error.cause();
                return Ok(Decision::Notice(format!(
                    "loopgen: no work is verified: {cause}"
                )));
            }
            let holding =
                Holding::find(std::slice::from_ref(&root), &call.conversation())?.in_time()?;
            briefing.push(briefing::text(
                &project::load_for(&root)?.project,
                &holding,
                news(&root),
            ));
        }
    }
    Ok(briefing
        .into_iter()
        .next()
        .map_or(Decision::Allow, Decision::Brief))
}

/// A call that the guard has nothing against.
struct Cleared {
    reach: Reach,
    holding: Holding,
    /// The projects in which its conversation's notes need bringing up to date.
    to_note: Vec<Root>,
    is_harmless: bool,
}

/// Judges a tool call by each project that the agent is working in.
fn before_tool(call: Call, agent: &str) -> Result<Decision> {
    let (judged, call) = within(GUARD_PATIENCE, move || Ok((clear_or_refuse(&call)?, call)))?;
    let blocked = |reason| Ok(Decision::Block(format!("loopgen blocked this: {reason}")));
    let cleared = match judged {
        Ok(cleared) => cleared,
        Err(reason) => return blocked(reason),
    };
    for root in &cleared.to_note {
        // Notes that cannot be kept, as in a read-only checkout, are no reason to stop the work.
        if let Ok(Some(reason)) = turns::note(root, &call, &cleared.reach, agent) {
            return blocked(reason);
        }
    }
    for mut held in cleared.holding.held {
        follow(&mut held, &cleared.reach)?;
    }
    Ok(if cleared.is_harmless {
        Decision::Approve
    } else {
        Decision::Allow
    })
}

/// The inner error is the reason for a refusal.
fn clear_or_refuse(call: &Call) -> Result<Result<Cleared, String>> {
    let reach = Reach::of(call)?;
    let targets = reach.written.iter().filter_map(|path| path.parent());
    let roots = places::projects(
        call,
        targets.chain(reach.folders.iter().map(PathBuf::as_path)),
    );
    let id = call.conversation();
    let holding = Holding::find(&roots, &id)?.in_time()?;
    let mut is_harmless = !in_workflow() && !roots.is_empty() && own_commands::is_harmless(&reach);
    let acts = reach.is_opaque || !reach.written.is_empty() || !reach.loopgen_calls().is_empty();
    let mut to_note = Vec::new();
    for root in &roots {
        let rules = Denials::of(root)?;
        let state = Conversation::peek(root, &id).unwrap_or_default();
        let place = state
            .places
            .iter()
            .find(|place| place.folder == root.path());
        let pinned = place.and_then(Place::pinned);
        let is_guarded = rules.enforce || pinned.is_some();
        // The checks are the person's own commands only as long as the loop file is.
        is_harmless &= is_guarded && !place.is_some_and(Place::may_have_edited_rules);
        if let Some(reason) = guard::refusal(root, rules, call, &reach, &holding, pinned) {
            return Ok(Err(reason));
        }
        if is_guarded && !in_workflow() && is_in_git(root) && (acts || !state.is_heard) {
            to_note.push(root.clone());
        }
    }
    // `begin` runs in the agent's shell, and cannot always tell which conversation that belongs to.
    for loop_id in reach.begun_loops().iter().filter(|_| !in_workflow()) {
        for root in &roots {
            // If this cannot be written, `begin` says so itself.
            let _ = Loops::around(root)
                .pop()
                .map(|loops| loops.announce(root, &id, loop_id));
        }
    }
    Ok(Ok(Cleared {
        reach,
        holding,
        to_note,
        is_harmless,
    }))
}

fn is_in_git(root: &Root) -> bool {
    git::tops(root.path()).next().is_some()
}

/// The result of `work`, unless it takes longer than `patience`.
fn within<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(move || drop(sender.send(work())))
        .map_err(|error| Error::io("start", "a thread", &error))?;
    receiver
        .recv_timeout(patience)
        .map_err(|error| match error {
            RecvTimeoutError::Timeout => Error::new(format!(
                "checking it took more than {} seconds",
                patience.as_secs()
            ))
            .help("try again, or do the work in smaller steps"),
            RecvTimeoutError::Disconnected => crashed(),
        })?
}

fn crashed() -> Error {
    Error::new("loopgen crashed").help("ask a person to report this bug")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_hangs_or_crashes_is_an_error() {
        let (_never, wait) = mpsc::channel::<()>();
        assert!(
            within(Duration::ZERO, move || Ok(wait.recv()))
                .unwrap_err()
                .cause()
                .contains("took more than")
        );
        let crash = || -> Result<()> { std::panic::resume_unwind(Box::new(())) };
        assert_eq!(
            within(Duration::MAX, crash).unwrap_err().cause(),
            "loopgen crashed"
        );
    }
}
