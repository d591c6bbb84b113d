//! Claude Code.

use loopgen_ir::Project;
use serde_json::json;

use crate::agent::{Own, Shape};
use crate::enforce::{self, Pattern};
use crate::hooks::Hooks;
use crate::{
    Agent, Content, Context, Entry, Output, RenderError, RuleFiles, ServerFile, Style,
    instructions, skills,
};

/// Codex and Windsurf name their events as Claude Code does.
pub(super) const EVENTS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"];
/// Copilot CLI reads it too.
pub(super) const SERVERS: ServerFile = ServerFile {
    shape: Shape::Typed("type"),
    ..ServerFile::at(".mcp.json")
};
const RULES: RuleFiles = RuleFiles {
    folder: ".claude/rules",
    ending: ".md",
    style: Style::Paths,
};

pub(super) const CLAUDE: Agent = Agent {
    id: "claude",
    name: "Claude Code",
    description: "Claude Code: skills, a read-only checker, prompts for `claude -p`, hooks and deny rules",
    signs: &[".claude", "CLAUDE.md"],
    loads: &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"],
    own: Own::Other,
    rules: Some(RULES),
    skills: &[skills::CLAUDE],
    servers: &[SERVERS],
    more,
    ..Agent::PLAIN
};

fn more(context: &mut Context<'_>) -> Result<(), RenderError> {
    let local = if context.project().personal {
        ".local"
    } else {
        ""
    };
    // Claude Code reads AGENTS.md only where there is no CLAUDE.md or CLAUDE.local.md.
    if context.has_agents_md() && shares_with_copilot(context.project()) {
        context.import(".claude/CLAUDE.md", "@../AGENTS.md");
    } else if context.has_agents_md() {
        context.import(&format!("CLAUDE{local}.md"), "@AGENTS.md");
    } else if context.project().personal && !context.is_taken("AGENTS.md") {
        context.add(Output::new(
            "CLAUDE.local.md",
            Content::Block(context.summary()?),
        ));
    } else if context.needs_own_summary() {
        instructions::always_on(context, RULES)?;
    }
    context.prompts(
        ".claude/loops",
        "claude -p --permission-mode acceptEdits --allowedTools Bash",
    )?;
    if context.needs_checker() {
        context.file(".claude/agents/loopgen-checker.md", "claude-checker.md")?;
    }
    if context.project().enforce {
        let entries = Content::Entries(settings(context));
        context.add(Output::new(
            format!(".claude/settings{local}.json"),
            entries,
        ));
    }
    Ok(())
}

/// Copilot reads AGENTS.md, and then again through an import in CLAUDE.md, but not through one in
/// `.claude/`. That matters once there are conventions in it.
fn shares_with_copilot(project: &Project) -> bool {
    project.has_adapter("copilot")
        && !project.personal
        && (project.minimal || !project.rules.is_empty())
}

fn settings(context: &Context<'_>) -> Vec<Entry> {
    let permissions = &context.project().permissions;
    // `Edit` covers every tool that writes, and `Read` those too.
    let secrets = permissions.secrets();
    let unread = enforce::plain_patterns(&secrets);
    let mut unwritten = enforce::plain_patterns(&permissions.forbidden_paths);
    unwritten.retain(|pattern| !unread.contains(pattern));
    let rule = |tool: &str, pattern: &Pattern<'_>| {
        let start = match (pattern.anchored, pattern.folder) {
            (true, _) => "/",
            (_, true) => "**/",
            _ => "",
        };
        let end = if pattern.folder { "/**" } else { "" };
        format!("{tool}({start}{}{end})", pattern.glob)
    };
    let paths = unread
        .iter()
        .map(|pattern| rule("Read", pattern))
        .chain(unwritten.iter().map(|pattern| rule("Edit", pattern)));
    let commands = enforce::plain_bans(permissions)
        .into_iter()
        .map(|words| format!("Bash({} *)", words.join(" ")));
    let mut entries: Vec<Entry> = paths
        .chain(commands)
        .map(|rule| Entry::item(&["permissions", "deny"], rule))
        .collect();
    entries.extend(hooks(context));
    entries
}

/// On Windows too, Claude Code runs these in a POSIX shell.
pub(super) fn hooks(context: &Context<'_>) -> Vec<Entry> {
    Hooks::new(context, "claude").grouped(
        EVENTS,
        |hook, otherwise| json!({ "type": "command", "command": hook.shell(otherwise) }),
    )
}
