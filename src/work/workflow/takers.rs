//! Who works on an agent step.

use loopgen_ir::workflow::{Access, Agent};

use super::state::Run;

/// The step as each of the engines that may work on it takes it, its own first.
pub(super) fn of(agent: &Agent) -> Vec<Agent> {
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
pub(super) fn title(agent: &Agent) -> String {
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
        title(&agent)
    };
    Some(format!(
        "{who}, round {} of {}",
        rounds.used, rounds.allowed
    ))
}
