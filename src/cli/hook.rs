//! `loopgen hook`: reads an agent's hook call on stdin, and answers in that agent's protocol.

use std::io::{self, IsTerminal, Read};

use clap::ValueEnum;
use serde_json::json;

use super::Answer;
use super::console::Console;
use crate::error::{Error, Result};
use crate::hook::{self, Call, Decision, Event};

#[derive(clap::Args)]
pub(super) struct Args {
    /// What is happening [default: the event that the input names]
    event: Option<Event>,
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
}

/// To most agents exit 2 is a refusal, so loopgen's own trouble exits 1, which they show and pass over.
pub(super) fn run(args: &Args) -> Answer {
    let console = Console::new(false);
    let (event, decision) = match decide(args) {
        Ok(decided) => decided,
        Err(error) => {
            console.error(&error);
            // Copilot refuses the tool call on any exit but 0.
            return matches!(args.agent, Agent::Copilot).into();
        }
    };
    console.print(match (decision, event, args.agent) {
        (Decision::Allow, ..) | (Decision::Notice(_), _, Agent::Cursor | Agent::Copilot) => return Answer::Yes,
        (Decision::Notice(notice), ..) => json!({ "systemMessage": notice }),
        (Decision::Block(reason), Event::Stop, Agent::Cursor) => json!({ "followup_message": reason }),
        (Decision::Block(reason), Event::Stop, _) => json!({ "decision": "block", "reason": reason }),
        (Decision::Block(reason), Event::PreTool, Agent::Cursor) => {
            json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
        }
        (Decision::Block(reason), Event::PreTool, Agent::Copilot) => {
            json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
        }
        (Decision::Block(reason), Event::PreTool, _) => {
            console.note(reason);
            return Answer::Halted;
        }
    });
    Answer::Yes
}

fn decide(args: &Args) -> Result<(Event, Decision)> {
    let mut input = Vec::new();
    if !io::stdin().is_terminal() {
        io::stdin().read_to_end(&mut input).map_err(|error| Error::io("read", "stdin", &error))?;
    }
    let call = Call::parse(&input)?;
    let Some(event) = args.event.or_else(|| call.event()) else { return Ok((Event::Stop, Decision::Allow)) };
    Ok((event, hook::decide(&call, event, &format!("{:?}", args.agent))?))
}
