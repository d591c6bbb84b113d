//! Cursor.

use minijinja::context;
use serde_json::json;

use super::{agents_md, skills};
use crate::enforce::{self, Hooks};
use crate::{Adapter, Content, Context, Entry, Output, RenderError};

pub(super) struct Cursor;

impl Adapter for Cursor {
    fn id(&self) -> &'static str {
        "cursor"
    }

    fn description(&self) -> &'static str {
        "Cursor: a rule for each loop, hooks and deny rules"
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
        for this in skills::unshared(context) {
            context.loop_file(this, format!(".cursor/rules/loopgen-{}.mdc", this.id), "cursor-rule.mdc")?;
        }
        if context.project().enforce {
            hooks(context);
            deny_rules(context);
        }
        Ok(())
    }
}

fn hooks(context: &mut Context<'_>) {
    let hooks = Hooks::new(context, "cursor");
    let limit = context.project().loops.iter().map(|this| this.stop_criteria.max_iterations).max().unwrap_or(1);
    let entries = vec![
        Entry::default(&["version"], 1),
        hooks
            .pre_tool
            .entry("preToolUse", json!({ "command": hooks.pre_tool.shell(), "timeout": hooks.pre_tool.timeout })),
        hooks.stop.entry(
            "stop",
            json!({ "command": hooks.stop.shell(), "timeout": hooks.stop.timeout, "loop_limit": limit }),
        ),
    ];
    context.add(Output::new(".cursor/hooks.json", Content::Entries(entries)));
}

fn deny_rules(context: &mut Context<'_>) {
    let permissions = &context.project().permissions;
    let paths = enforce::plain_patterns(permissions).into_iter().map(|pattern| {
        format!(
            "Write({}{}{})",
            if pattern.anchored { "" } else { "**/" },
            pattern.glob,
            if pattern.folder { "/**" } else { "" }
        )
    });
    let commands = enforce::plain_bans(permissions).into_iter().filter_map(|words| match words.split_first()? {
        (program, []) => Some(format!("Shell({program})")),
        (program, arguments) => Some(format!("Shell({program}:{} *)", arguments.join(" "))),
    });
    let mut entries: Vec<Entry> =
        paths.chain(commands).map(|rule| Entry::item(&["permissions", "deny"], rule)).collect();
    if !entries.is_empty() {
        // The CLI requires both lists.
        entries.insert(0, Entry::default(&["permissions", "allow"], json!([])));
        context.add(Output::new(".cursor/cli.json", Content::Entries(entries)));
    }
}
