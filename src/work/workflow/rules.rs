//! The rules that a run began with, and whether the policy lets the run go on.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use loopgen_ir::workflow::{Access, Action, Agent, Checks, Target, Workflow};
use loopgen_ir::{Check, Loop};

use super::state::{Run, RunPosition};
use crate::agents::engine;
use crate::base::error::{Error, Result};
use crate::base::shell;
use crate::evidence::verify::rules::loop_of_checks;

/// The run's rules as a loop, for all but its checks.
pub(super) fn loop_of(run: &Run) -> Loop {
    loop_with(run, Vec::new())
}

/// The loop that judges a run's tree by `checks`.
pub(super) fn loop_with(run: &Run, checks: Vec<Check>) -> Loop {
    let mut rules = run.setup.rules.clone();
    rules.tighten(&run.policy);
    if let Some(given) = &run.setup.loop_rules {
        let mut spec = given.spec.clone();
        spec.permissions
            .banned_commands
            .extend(rules.policy.banned_commands);
        spec.draft = checks.is_empty();
        spec.checks = checks;
        return spec;
    }
    let mut spec = loop_of_checks(
        &rules,
        &run.setup.workflow.name,
        "Pass the workflow's checks.",
        checks,
    );
    spec.on_weakening = run.setup.workflow.on_weakening;
    spec.allows_existing_failures = run.setup.workflow.allows_existing_failures;
    spec
}

/// What a check step runs. Fails with what is lacking, in words.
pub(super) fn commands_of(run: &Run, checks: &Checks) -> Result<Vec<Check>, String> {
    match &run.setup.loop_rules {
        Some(given) => Ok(given.spec.checks.clone()),
        None => checks.look_up(&run.setup.rules),
    }
}

/// The commands of all the run's check steps, each once.
pub(crate) fn checks_of(run: &Run) -> Vec<String> {
    let steps = run.setup.workflow.checks();
    let checks = steps.flat_map(|(_, checks)| commands_of(run, checks).unwrap_or_default());
    let commands: IndexSet<String> = checks.map(|check| check.command).collect();
    commands.into_iter().collect()
}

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
            Action::Agent(agent) => takers(agent).into_iter().try_for_each(|taker| {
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

/// The step as each of the engines that may work on it takes it, its own first.
pub(super) fn takers(agent: &Agent) -> Vec<Agent> {
    let mut all = vec![agent.clone()];
    let workers = agent.attempts.iter().chain(&agent.fallback);
    all.extend(workers.map(|candidate| agent.taken_by(candidate)));
    all.extend(agent.pick.iter().map(|picker| Agent {
        access: Access::Read,
        ..agent.taken_by(picker)
    }));
    all.dedup();
    all
}

/// Such as "Claude Code (opus)".
pub(super) fn taker_title(agent: &Agent) -> String {
    let engine = agent.engine.map_or("An agent", |engine| engine.title());
    (agent.model.as_ref()).map_or_else(|| engine.to_owned(), |model| format!("{engine} ({model})"))
}

/// Who takes the agent step that has just begun, as in "Codex, round 1 of 3".
pub(crate) fn worker(run: &Run) -> Option<String> {
    let attempt = run.attempts.last()?;
    let agent = run.taker(attempt)?;
    let rounds = run.rounds(&attempt.step)?;
    let who = if run.is_contested() {
        format!("{} attempts", agent.attempts.len())
    } else {
        taker_title(&agent)
    };
    Some(format!(
        "{who}, round {} of {}",
        rounds.used, rounds.allowed
    ))
}

pub(super) fn install_command(run: &Run) -> Option<String> {
    run.setup.rules.install()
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
