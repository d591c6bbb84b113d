//! Cursor.

use minijinja::context;

use super::agents_md;
use crate::{Adapter, Content, Context, Output, RenderError};

pub(super) struct Cursor;

impl Adapter for Cursor {
    fn id(&self) -> &'static str {
        "cursor"
    }

    fn description(&self) -> &'static str {
        "Cursor: a rule for each loop"
    }

    fn signs(&self) -> &[&str] {
        &[".cursor", ".cursorrules"]
    }

    fn render(&self, context: &mut Context<'_>) -> Result<(), RenderError> {
        // Cursor reads AGENTS.md, so it needs an always-on rule only where that is not generated.
        if !context.project().has_adapter(agents_md::ID) {
            let rule = context.render("cursor-project.mdc", context! { summary => context.summary()? })?;
            context.add(Output::new(".cursor/rules/loopgen.mdc", Content::File(rule)));
        }
        for this in context.loops() {
            context.loop_file(this, format!(".cursor/rules/loopgen-{}.mdc", this.id), "cursor-rule.mdc")?;
        }
        Ok(())
    }
}
