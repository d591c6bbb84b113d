//! Codex.

use minijinja::context;

use crate::{Adapter, Content, Context, Output, RenderError};

pub(super) struct Codex;

impl Adapter for Codex {
    fn id(&self) -> &'static str {
        "codex"
    }

    fn description(&self) -> &'static str {
        "Codex: skills, a checker, prompts for `codex exec`"
    }

    fn signs(&self) -> &[&str] {
        &[".codex"]
    }

    fn render(&self, context: &mut Context<'_>) -> Result<(), RenderError> {
        for this in context.loops() {
            context.skill(this, ".codex/skills")?;
            let path = format!(".codex/automations/{}.md", this.id);
            let prompt =
                context.render_loop(this, "prompt.md", context! { usage => format!("codex exec - < {path}") })?;
            context.add(Output::new(path, Content::File(prompt)).for_loop(&this.id));
        }
        if context.needs_checker() {
            context.file(".codex/agents/loopgen-checker.toml", "codex-checker.toml")?;
        }
        Ok(())
    }
}
