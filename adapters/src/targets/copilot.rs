//! GitHub Copilot. It has no deny rules in a project, so the hook does all the guarding.

use loopgen_ir::json::document;
use serde_json::json;

use super::claude;
use crate::agent::Own;
use crate::hooks::{Hook, Hooks, guard_is_off};
use crate::{Agent, Content, Context, Output, RenderError, RuleFiles, ServerFile, Style, skills};

const INSTRUCTIONS: &str = ".github/copilot-instructions.md";

pub(super) const COPILOT: Agent = Agent {
    id: "copilot",
    name: "Copilot",
    description: "GitHub Copilot: skills, a read-only checker and hooks",
    signs: &[
        INSTRUCTIONS,
        ".github/instructions",
        ".github/agents",
        ".github/skills",
    ],
    loads: &["AGENTS.md", INSTRUCTIONS],
    own: Own::Block(INSTRUCTIONS),
    rules: Some(RuleFiles {
        folder: ".github/instructions",
        ending: ".instructions.md",
        style: Style::Copilot,
    }),
    skills: &[".github/skills", skills::SHARED, skills::CLAUDE],
    servers: &[
        claude::SERVERS,
        ServerFile {
            path: ".vscode/mcp.json",
            key: "servers",
            reference: Some("${env:"),
            ..claude::SERVERS
        },
    ],
    more,
    ..Agent::PLAIN
};

fn more(context: &mut Context<'_>) -> Result<(), RenderError> {
    if context.needs_checker() {
        context.file(
            ".github/agents/loopgen-checker.agent.md",
            "copilot-checker.md",
        )?;
    }
    if context.project().enforce {
        let Hooks {
            start,
            prompt,
            pre_tool,
            stop,
        } = Hooks::new(context, "copilot");
        let told = json!({ "additionalContext": guard_is_off() });
        let list = |hook: Hook, otherwise| {
            json!([{
                "type": "command",
                "bash": hook.shell(otherwise),
                "powershell": hook.powershell(otherwise),
                "timeoutSec": hook.timeout,
            }])
        };
        let hooks = json!({ "version": 1, "hooks": {
                "sessionStart": list(start, Some(&told)),
                "userPromptSubmitted": list(prompt, None),
                "preToolUse": list(pre_tool, None),
                "agentStop": list(stop, None),
            } });
        context.add(Output::new(
            ".github/hooks/loopgen.json",
            Content::File(document(&hooks)),
        ));
    }
    Ok(())
}
