//! Whether the policy lets a run go on.

use std::collections::BTreeSet;

use loopgen_ir::workflow::{Action, Agent, Target, Workflow};

use super::rules::{commands_of, install_command, loop_of};
use super::state::{Run, RunPosition};
use super::takers;
use crate::agents::engine;
use crate::base::error::{Error, Result};
use crate::base::shell;

/// Fails unless every step that `run` can still reach is one that its policy allows.
pub(super) fn admit(run: &Run) -> Result<()> {
    let workflow = &run.setup.workflow;
    let is_preparing = run.position == RunPosition::Preparing;
    let Some(from) = run
        .current_step()
        .or(is_preparing.then(|| workflow.start()))
    else {
        return Ok(());
    };
    let banned = loop_of(run).permissions.banned_commands;
    let allow = |command: &str| match shell::broken_ban(command, &banned) {
        None => Ok(()),
        Some(ban) => Err(
            Error::new(format!("`{command}` runs `{ban}`, which is banned"))
                .help("change the command, or take it out of `bannedCommands`"),
        ),
    };
    if let Some(install) = install_command(run).filter(|_| is_preparing) {
        allow(&install)?;
    }
    for name in reachable(workflow, from) {
        let admitted = match &workflow.steps[name].action {
            // The level was confirmed at the start, and confirming it starts the engine.
            Action::Agent(agent) => takers::of(agent).into_iter().try_for_each(|taker| {
                let taker = Agent {
                    thinking: None,
                    ..taker
                };
                engine::choose(&taker, &run.policy, &run.setup.rules.models).map(drop)
            }),
            Action::Check(checks) => commands_of(run, checks)
                .into_iter()
                .flatten()
                .try_for_each(|one| allow(&one.command)),
            Action::Gate(_) | Action::PullRequest(_) => Ok(()),
        };
        admitted.map_err(|error| in_step(name, error))?;
    }
    Ok(())
}

pub(super) fn in_step(step: &str, error: Error) -> Error {
    error.reword(|message| format!("step `{step}`: {message}"))
}

fn reachable<'a>(workflow: &'a Workflow, from: &'a str) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    let mut ahead = vec![from];
    while let Some(name) = ahead.pop() {
        if let Some(step) = workflow.steps.get(name).filter(|_| found.insert(name)) {
            ahead.extend(step.targets().filter_map(Target::step));
        }
    }
    found
}
