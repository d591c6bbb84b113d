//! The few lines that an agent is given as a conversation starts, and after it is compacted.

use indexmap::IndexSet;
use loopgen_ir::Project;

use crate::agents::active::Holding;
use crate::base::text::{count, one_line, short_line};

const MAX_COMMANDS: usize = 8;
const MAX_COMMAND_CHARS: usize = 200;

/// `more` are lines about what else is going on in the project.
pub(super) fn text(project: &Project, holding: &Holding, more: Vec<String>) -> String {
    let mut lines = vec!["loopgen guards this project.".to_owned()];
    let commands = project.commands.iter().take(MAX_COMMANDS);
    let commands: Vec<_> = commands
        .map(|(name, line)| {
            format!(
                "{name}: `{}`",
                short_line(&one_line(line), MAX_COMMAND_CHARS)
            )
        })
        .collect();
    lines.extend((!commands.is_empty()).then(|| format!("Commands: {}.", commands.join("; "))));
    if !project.packages.is_empty() {
        lines.push(format!(
            "Its {} have commands of their own; `loopgen run` runs the checks of those that your change affects.",
            count(project.packages.len(), "package")
        ));
    }
    for active in holding.held.iter().map(|held| &held.active) {
        let id = active.loop_id();
        let used = active.stops.len();
        let allowed = active.rules.spec.stop_criteria.max_iterations;
        let playbook = if project.minimal {
            format!("what `loopgen prompt {id}` prints")
        } else {
            loopgen_ir::paths::playbook(id)
        };
        lines.push(format!(
            "The loop {id} is active, with {used} of {allowed} attempts used: follow {playbook}, \
             and finish with `loopgen run {id}`."
        ));
    }
    if let Some(default) = project
        .default_loop
        .as_ref()
        .filter(|one| holding.held.is_empty() && !one.draft)
    {
        let checks: IndexSet<_> = default
            .checks
            .iter()
            .map(|check| {
                check
                    .name
                    .clone()
                    .unwrap_or_else(|| one_line(&check.command))
            })
            .collect();
        lines.push(format!(
            "If you change files, it runs {} when you finish, and the tests as they stood too. If the task cannot be done honestly, run `loopgen hand-back \"REASON\"`.",
            Vec::from_iter(checks).join(", ")
        ));
    }
    lines.extend(more);
    lines.join("\n")
}
