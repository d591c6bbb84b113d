//! From a project to all of its outputs.

use std::collections::BTreeSet;

use loopgen_ir::{Project, paths};

use crate::{Adapter, Compiled, Context, RenderError, rules};

/// Everything that `project` compiles to: the playbooks, and the outputs of each of its
/// adapters. `taken` are the files that a personal set-up may not change.
///
/// Fails if the project names an adapter that is not `available`, or if one fails.
pub fn compile<'a>(
    project: &'a Project,
    available: &[&'a dyn Adapter],
    taken: BTreeSet<String>,
) -> Result<Compiled, RenderError> {
    let find = |id: &String| {
        let adapter = available.iter().copied().find(|adapter| adapter.id() == id);
        adapter.ok_or_else(|| RenderError::new(format!("unknown adapter `{id}`")))
    };
    let chosen: Vec<_> = project
        .adapters
        .iter()
        .map(find)
        .collect::<Result<_, _>>()?;
    let mut context = Context::new(project)?;
    context.agents = chosen.iter().copied().filter_map(Adapter::agent).collect();
    context.taken = taken;
    for this in &project.loops {
        if !project.minimal {
            context.loop_file(this, paths::playbook(&this.id), "playbook.md")?;
        }
        if this.draft {
            context.warn(format!(
                "the loop `{}` is a draft and can never pass: give it checks to run",
                this.id
            ));
        }
    }
    if !project.minimal && context.needs_checker() {
        context.file(".loopgen/checker.md", "checker.md")?;
    }
    rules::indexed(&mut context)?;
    for adapter in chosen {
        context.adapter = Some(adapter.id().to_owned());
        adapter.render(&mut context)?;
    }
    Ok(context.finish())
}
