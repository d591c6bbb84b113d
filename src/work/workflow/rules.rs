//! What the rules that a run began with ask of it.

use indexmap::IndexSet;
use loopgen_ir::workflow::Checks;
use loopgen_ir::{Check, Loop};

use super::state::Run;
use crate::evidence::verify::rules::loop_of_workflow;

/// The run's rules as a loop, for all but its checks.
pub(super) fn loop_of(run: &Run) -> Loop {
    loop_with(run, Vec::new())
}

/// The loop that judges a run's tree by `checks`.
pub(super) fn loop_with(run: &Run, checks: Vec<Check>) -> Loop {
    let setup = &run.setup;
    let given = setup.loop_rules.as_deref();
    loop_of_workflow(&setup.rules, &run.policy, &setup.workflow, given, checks)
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

pub(super) fn install_command(run: &Run) -> Option<String> {
    run.setup.rules.install()
}
