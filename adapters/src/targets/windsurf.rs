//! Windsurf, also known as Devin Desktop.

use minijinja::context;
use serde_json::json;

use super::claude;
use crate::agent::{Own, Shape};
use crate::hooks::{Hook, Hooks};
use crate::{
    Agent, Content, Context, Limit, Output, RenderError, RuleFiles, ServerFile, Style,
    instructions, skills,
};

const INSTRUCTIONS: &str = ".windsurfrules";
const RULES: RuleFiles = RuleFiles {
    folder: ".windsurf/rules",
    ending: ".md",
    style: Style::Windsurf,
};

pub(super) const WINDSURF: Agent = Agent {
    id: "windsurf",
    name: "Windsurf",
    description: "Windsurf: a block in .windsurfrules, a rule for each loop, and hooks",
    signs: &[".windsurf", INSTRUCTIONS],
    loads: &["AGENTS.md", INSTRUCTIONS],
    own: Own::Other,
    reads_nested: true,
    rules: Some(RULES),
    skills: &[".windsurf/skills", skills::SHARED],
    has_loop_rules: true,
    servers: &[ServerFile {
        shape: Shape::Typed("transport"),
        reference: Some("${env:"),
        ..ServerFile::at(".devin/mcp_config.json")
    }],
    more,
    ..Agent::PLAIN
};

fn summary(context: &mut Context<'_>) -> Result<(), RenderError> {
    let project = context.project();
    let would_hide = context
        .agents
        .iter()
        .any(|it| it.prefers.contains(&INSTRUCTIONS));
    let text = match context.has_agents_md() {
        // Windsurf passes over an AGENTS.md that git ignores.
        _ if project.personal => return instructions::always_on(context, RULES),
        true if project.minimal || would_hide => return Ok(()),
        true => context.bare_summary()?,
        false => context.summary()?,
    };
    context.add(Output::new(INSTRUCTIONS, Content::Block(text)).within(Limit::Windsurf));
    Ok(())
}

fn more(context: &mut Context<'_>) -> Result<(), RenderError> {
    summary(context)?;
    for this in skills::unshared(context) {
        let mut rule = context.render_loop(this, "windsurf-rule.md", context! { whole => true })?;
        let (size, limit, _) = Limit::Windsurf.measure(&rule);
        // What Windsurf would cut off is the end, where the checks are.
        if size > limit {
            rule = context.render_loop(this, "windsurf-rule.md", context! { whole => false })?;
        }
        let path = format!(".windsurf/rules/loopgen-{}.md", this.id);
        context.add(
            Output::new(path, Content::File(rule))
                .for_loop(&this.id)
                .within(Limit::Windsurf),
        );
    }
    if context.project().enforce {
        hooks(context);
    }
    Ok(())
}

fn hooks(context: &mut Context<'_>) {
    let hooks = Hooks::new(context, "windsurf");
    let events = [
        ("pre_user_prompt", &hooks.prompt),
        ("pre_read_code", &hooks.pre_tool),
        ("pre_write_code", &hooks.pre_tool),
        ("pre_run_command", &hooks.pre_tool),
        ("post_cascade_response", &hooks.stop),
    ];
    let entry = |(event, hook): (&str, &Hook)| {
        let value = json!({
            "command": hook.shell(None),
            "powershell": hook.powershell(None),
            "show_output": true,
        });
        hook.entry(event, value)
    };
    context.add(Output::new(
        ".windsurf/hooks.json",
        Content::Entries(events.map(entry).into()),
    ));
    // The agent that follows Cascade runs Claude Code's hooks, or the same in a file of its own.
    if !context.project().has_adapter("claude") {
        let mut entries = claude::hooks(context);
        for entry in &mut entries {
            entry.key.remove(0);
        }
        context.add(Output::new(
            ".devin/hooks.v1.json",
            Content::Entries(entries),
        ));
    }
}
