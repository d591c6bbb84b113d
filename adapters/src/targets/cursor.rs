//! Cursor. Deny rules in a project's `.cursor/cli.json` may replace each user's own, so the hook
//! does all the guarding.

use serde_json::{Value, json};

use crate::agent::Own;
use crate::hooks::{Hook, Hooks, guard_is_off};
use crate::{
    Agent, Content, Context, Entry, Output, RenderError, RuleFiles, ServerFile, Style, skills,
};

pub(super) const CURSOR: Agent = Agent {
    id: "cursor",
    name: "Cursor",
    description: "Cursor: a rule for each loop, and hooks",
    signs: &[".cursor", ".cursorrules"],
    loads: &["AGENTS.md", ".cursorrules"],
    own: Own::Rule,
    reads_nested: true,
    rules: Some(RuleFiles {
        folder: ".cursor/rules",
        ending: ".mdc",
        style: Style::Cursor,
    }),
    skills: &[".cursor/skills", skills::SHARED, skills::CLAUDE],
    has_loop_rules: true,
    servers: &[ServerFile {
        reference: Some("${env:"),
        ..ServerFile::at(".cursor/mcp.json")
    }],
    more,
    ..Agent::PLAIN
};

fn more(context: &mut Context<'_>) -> Result<(), RenderError> {
    for this in skills::unshared(context) {
        let path = format!(".cursor/rules/loopgen-{}.mdc", this.id);
        context.loop_file(this, path, "cursor-rule.mdc")?;
    }
    if context.project().enforce {
        hooks(context);
    }
    Ok(())
}

fn hooks(context: &mut Context<'_>) {
    let hooks = Hooks::new(context, "cursor");
    let loops = context.project().all_loops();
    let limit = loops
        .map(|this| this.stop_criteria.max_iterations)
        .max()
        .unwrap_or(1);
    let entry = |hook: &Hook, event: &str, otherwise: Value| {
        hook.entry(
            event,
            json!({ "command": hook.any_shell(Some(&otherwise)), "timeout": hook.timeout }),
        )
    };
    let mut stop = entry(&hooks.stop, "stop", json!({}));
    stop.value["loop_limit"] = limit.into();
    let entries = vec![
        Entry::default(&["version"], 1),
        entry(
            &hooks.start,
            "sessionStart",
            json!({ "additional_context": guard_is_off() }),
        ),
        entry(
            &hooks.prompt,
            "beforeSubmitPrompt",
            json!({ "continue": true }),
        ),
        entry(
            &hooks.pre_tool,
            "preToolUse",
            json!({ "permission": "allow" }),
        ),
        stop,
    ];
    context.add(Output::new(".cursor/hooks.json", Content::Entries(entries)));
}
