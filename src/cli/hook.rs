//! `loopgen hook`: reads an agent's hook call on stdin, and answers in that agent's protocol.

use std::io::{self, IsTerminal};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::answer::Answer;
use super::console::Console;
use crate::agents::hook::{self, Call, Decision, HookEvent, Host};
use crate::base::{process, shell};
use crate::work::inbox;

#[derive(clap::Args)]
pub(super) struct Args {
    /// What is happening [default: the event that the input names]
    event: Option<HookEvent>,
    /// Whose protocol to answer in
    #[arg(long, default_value = "claude")]
    agent: Agent,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Agent {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    Windsurf,
    Opencode,
}

impl Args {
    /// This process's arguments, if they are spelled as the generated settings spell them. Those call
    /// before every tool, and should not wait for a parser of all commands to be set up.
    pub(super) fn as_generated() -> Option<Self> {
        let words = std::env::args_os()
            .skip(1)
            .map(|word| word.into_string().ok());
        match &words.collect::<Option<Vec<_>>>()?[..] {
            [hook, event, flag, agent] if hook == "hook" && flag == "--agent" => Some(Self {
                event: Some(HookEvent::from_str(event, false).ok()?),
                agent: Agent::from_str(agent, false).ok()?,
            }),
            _ => None,
        }
    }
}

pub(super) fn run(args: &Args) -> Answer {
    let console = Console::new(false);
    let call = if io::stdin().is_terminal() {
        Call::read(io::empty())
    } else {
        Call::read(io::stdin())
    };
    let Some(event) = args
        .event
        .or_else(|| call.as_ref().map_or(Some(HookEvent::PreTool), Call::event))
    else {
        return Answer::Yes;
    };
    let protocol = match (args.agent, call.as_ref().ok().and_then(Call::host)) {
        (Agent::Claude, Some(Host::Cursor)) => Agent::Cursor,
        (Agent::Claude, Some(Host::Copilot)) => Agent::Copilot,
        (agent, _) => agent,
    };
    let name = format!("{:?}", args.agent).to_lowercase();
    let decision = with_full_path(hook::decide(call, event, &name, inbox::news));
    let answer = match (protocol, decision, event) {
        (Agent::Cursor, decision, _) => Some(cursor(decision, event)),
        (Agent::Copilot, decision, _) => copilot(decision, event),
        (Agent::Opencode, Decision::Block(reason), _) => Some(json!({ "refusal": reason })),
        (Agent::Opencode, Decision::Brief(text), _) => Some(json!({ "briefing": text })),
        (Agent::Opencode, Decision::Notice(text) | Decision::NotDone(text), _) => {
            Some(json!({ "notice": text }))
        }
        (Agent::Claude, Decision::Approve, _) => Some(
            json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": "allow" } }),
        ),
        (_, Decision::Allow | Decision::Approve, _) => None,
        (_, Decision::Brief(text), _) => Some(
            json!({ "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": text } }),
        ),
        (_, Decision::Notice(notice) | Decision::NotDone(notice), _) => {
            Some(json!({ "systemMessage": notice }))
        }
        (_, Decision::Block(reason), HookEvent::Stop) => {
            Some(json!({ "decision": "block", "reason": reason }))
        }
        // On Windows these two call through PowerShell, which does not pass an exit code on.
        (Agent::Codex, Decision::Block(reason), _) => Some(json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        } })),
        (Agent::Gemini, Decision::Block(reason), _) => {
            Some(json!({ "decision": "deny", "reason": reason }))
        }
        (_, Decision::Block(reason), _) => {
            console.note(reason);
            return Answer::Halted;
        }
    };
    if let Some(answer) = answer {
        console.print(answer);
    }
    Answer::Yes
}

/// Where the hook's line had to look for loopgen, the agent's shell will not find it by name either.
fn with_full_path(decision: Decision) -> Decision {
    let this = process::variable("LOOPGEN_OFF_PATH").and_then(|_| std::env::current_exe().ok());
    let spell = |text: String| match &this {
        Some(this) => text.replace(
            "`loopgen ",
            &format!("`{} ", shell::quote(&this.to_string_lossy())),
        ),
        None => text,
    };
    match decision {
        Decision::Block(reason) => Decision::Block(spell(reason)),
        Decision::Brief(text) => Decision::Brief(spell(text)),
        other => other,
    }
}

/// Some versions of Cursor take silence for a broken hook, and refuse the call.
fn cursor(decision: Decision, event: HookEvent) -> Value {
    match (decision, event) {
        (Decision::Block(reason), HookEvent::PreTool) => {
            json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
        }
        (_, HookEvent::PreTool) => json!({ "permission": "allow" }),
        (_, HookEvent::Prompt) => json!({ "continue": true }),
        (Decision::Brief(text), _) => json!({ "additional_context": text }),
        (Decision::Notice(notice), HookEvent::Start) => {
            json!({ "additional_context": format!("Tell the person, once: {notice}") })
        }
        (Decision::Block(reason), _) => json!({ "followup_message": reason }),
        (Decision::NotDone(notice), _) => json!({ "followup_message": to_pass_on(&notice) }),
        (Decision::Allow | Decision::Approve | Decision::Notice(_), _) => json!({}),
    }
}

/// Copilot's CLI and cloud agent read a decision at the top, and VS Code only inside
/// `hookSpecificOutput`.
fn copilot(decision: Decision, event: HookEvent) -> Option<Value> {
    let twice = |name: &str, mut answer: Value| {
        answer["hookSpecificOutput"] = answer.clone();
        answer["hookSpecificOutput"]["hookEventName"] = name.into();
        answer
    };
    Some(match (decision, event) {
        (Decision::Allow, _) => return None,
        (Decision::Approve, _) => twice("PreToolUse", json!({ "permissionDecision": "allow" })),
        (Decision::Brief(text), _) => twice("SessionStart", json!({ "additionalContext": text })),
        (Decision::Notice(notice), _) => json!({ "systemMessage": notice }),
        (Decision::NotDone(notice), _) => twice(
            "Stop",
            json!({ "decision": "block", "reason": to_pass_on(&notice) }),
        ),
        (Decision::Block(reason), HookEvent::Stop) => {
            twice("Stop", json!({ "decision": "block", "reason": reason }))
        }
        (Decision::Block(reason), _) => twice(
            "PreToolUse",
            json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
        ),
    })
}

/// Where a hook cannot speak to the person, the agent gets one more turn to. The loop has ended, so
/// that is the last.
fn to_pass_on(notice: &str) -> String {
    format!("{notice}\n\nChange nothing more. Tell the person exactly this, and then finish.")
}
