//! Claude Code.

use minijinja::context;

use super::agents_md;
use crate::{Adapter, Content, Context, Output, RenderError};

pub(super) struct Claude;

impl Adapter for Claude {
    fn id(&self) -> &'static str {
        "claude"
    }

    fn description(&self) -> &'static str {
        "Claude Code: skills, a read-only checker, prompts for `claude -p`"
    }

    fn signs(&self) -> &[&str] {
        &[".claude", "CLAUDE.md"]
    }

    fn render(&self, context: &mut Context<'_>) -> Result<(), RenderError> {
        // Claude Code reads AGENTS.md only where there is no CLAUDE.md or CLAUDE.local.md.
        agents_md::import(context, "CLAUDE.md", "@AGENTS.md");
        for this in context.loops() {
            context.skill(this, ".claude/skills")?;
            let path = format!(".claude/loops/{}.md", this.id);
            let usage = format!("claude -p --permission-mode acceptEdits --allowedTools Bash < {path}");
            let prompt = context.render_loop(this, "prompt.md", context! { usage })?;
            context.add(Output::new(path, Content::File(prompt)).for_loop(&this.id));
        }
        if context.needs_checker() {
            context.file(".claude/agents/loopgen-checker.md", "claude-checker.md")?;
        }
        Ok(())
    }
}
