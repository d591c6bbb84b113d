//! Codex.

use loopgen_ir::Permissions;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Map, Value, json};

use super::claude;
use crate::agent::{Own, Shape};
use crate::enforce;
use crate::hooks::Hooks;
use crate::{Agent, Content, Context, Entry, Output, RenderError, ServerFile, skills};

const CONFIG: &str = ".codex/config.toml";

pub(super) const CODEX: Agent = Agent {
    id: "codex",
    name: "Codex",
    description: "Codex: skills, a checker, prompts for `codex exec`, hooks and command rules",
    signs: &[".codex"],
    loads: &["AGENTS.md", CONFIG],
    prefers: &["AGENTS.override.md"],
    own: Own::Other,
    skills: &[".codex/skills", skills::SHARED],
    servers: &[ServerFile {
        key: "mcp_servers",
        shape: Shape::Codex,
        ..ServerFile::at(CONFIG)
    }],
    more,
    ..Agent::PLAIN
};

fn more(context: &mut Context<'_>) -> Result<(), RenderError> {
    // AGENTS.override.md would take the place of the repository's own AGENTS.md.
    if context.needs_own_summary() {
        let entry = Entry::default(&["developer_instructions"], context.summary()?);
        context.add(Output::new(CONFIG, Content::Entries(vec![entry])));
    }
    context.prompts(".codex/automations", "codex exec -")?;
    if context.needs_checker() {
        context.file(".codex/agents/loopgen-checker.toml", "codex-checker.toml")?;
    }
    if context.project().enforce {
        controls(context)?;
    }
    Ok(())
}

fn controls(context: &mut Context<'_>) -> Result<(), RenderError> {
    let project = context.project();
    let hooks = Hooks::new(context, "codex").grouped(claude::EVENTS, |hook, otherwise| {
        json!({
            "type": "command",
            "command": hook.shell(otherwise),
            "commandWindows": hook.bare(),
        })
    });
    context.add(Output::new(".codex/hooks.json", Content::Entries(hooks)));
    let bans = enforce::plain_bans(&project.permissions);
    if !bans.is_empty() {
        let rules = context.render("codex.rules", context! { bans => Serde(bans) })?;
        context.add(Output::new(
            ".codex/rules/loopgen.rules",
            Content::File(rules),
        ));
    }
    // A project's profile overrides each user's own profile or sandbox mode, even a stricter one,
    // so it is opt-in.
    if project.codex_profile {
        context.add(Output::new(
            CONFIG,
            Content::Entries(profile(&project.permissions).into()),
        ));
    }
    Ok(())
}

/// `read`, not `deny`, so that a test can still load `.env`. Codex allows that only for exact
/// paths.
fn profile(permissions: &Permissions) -> [Entry; 2] {
    let paths: Map<String, Value> = enforce::plain_patterns(&permissions.forbidden_paths)
        .into_iter()
        .filter(|pattern| !pattern.glob.contains(['*', '?']))
        .map(|pattern| (pattern.glob.to_owned(), "read".into()))
        .collect();
    let profile = json!({ "extends": ":workspace", "filesystem": { ":workspace_roots": paths } });
    [
        Entry::default(&["default_permissions"], "loopgen"),
        Entry::default(&["permissions", "loopgen"], profile),
    ]
}
