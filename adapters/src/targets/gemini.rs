//! Gemini CLI. It applies no deny rules from a project, so the hook does all the guarding.

use serde_json::json;

use crate::agent::{Own, Shape};
use crate::hooks::Hooks;
use crate::{Agent, Content, Context, Entry, Output, RenderError, ServerFile, rules, skills};

const INSTRUCTIONS: &str = "GEMINI.md";
const PERSONAL: &str = "GEMINI.local.md";
const SETTINGS: &str = ".gemini/settings.json";

pub(super) const GEMINI: Agent = Agent {
    id: "gemini",
    name: "Gemini CLI",
    description: "Gemini CLI: a block in GEMINI.md, skills and hooks",
    signs: &[".gemini", INSTRUCTIONS],
    loads: &[INSTRUCTIONS, PERSONAL],
    own: Own::Other,
    skills: &[".gemini/skills", skills::SHARED],
    servers: &[ServerFile {
        shape: Shape::Typed("type"),
        ..ServerFile::at(SETTINGS)
    }],
    more,
    ..Agent::PLAIN
};

fn more(context: &mut Context<'_>) -> Result<(), RenderError> {
    let mut path = INSTRUCTIONS;
    if context.project().personal {
        path = PERSONAL;
        let names =
            [INSTRUCTIONS, PERSONAL].map(|name| Entry::item(&["context", "fileName"], name));
        context.add(Output::new(SETTINGS, Content::Entries(names.into())));
    }
    if context.has_agents_md() {
        context.import(path, "@./AGENTS.md");
    } else {
        context.add(Output::new(path, Content::Block(context.summary()?)));
    }
    rules::nested(context, INSTRUCTIONS)?;
    if context.project().enforce {
        let mut hooks = Hooks::new(context, "gemini");
        // Gemini CLI counts in milliseconds.
        hooks
            .all()
            .into_iter()
            .for_each(|hook| hook.timeout *= 1000);
        let events = ["SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent"];
        let entries = hooks.grouped(
            events,
            |hook, otherwise| json!({ "type": "command", "command": hook.any_shell(otherwise) }),
        );
        context.add(Output::new(SETTINGS, Content::Entries(entries)));
    }
    Ok(())
}
