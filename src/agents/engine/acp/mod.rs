//! Any agent that speaks the Agent Client Protocol, started by a command of the loop file.
//!
//! The messages are the types of the protocol's own schema crate. They travel over the same
//! [`Dialogue`] as every other CLI's, so the deadline, the watchdog and cancelling hold alike.

mod calls;
mod permission;
mod session;
mod settings;

use loopgen_ir::workflow::{Access, AcpName, Agent, EngineId};
use loopgen_ir::{AcpAgent, Models, paths, suggest};
pub(super) use session::Session;

use super::dialogue::Dialogue;
use super::prices::Prices;
use super::{Conversation, Engine, TurnEvent, TurnReply, TurnRequest};
use crate::base::error::{Error, Result};
use crate::base::process::{self, Job};
use crate::base::shell;

pub(super) struct AcpEngine {
    id: EngineId,
    agent: AcpAgent,
    prices: Prices,
}

impl AcpEngine {
    /// Fails if the loop file has no such agent, or its program is not installed.
    pub(super) fn new(name: AcpName, models: &Models) -> Result<Self> {
        let key = name.key();
        let agent = models.acp_agents.get(key).ok_or_else(|| {
            let help = if models.acp_agents.is_empty() {
                format!("add `acpAgents: {{ {key}: {{ command: ... }} }}` and commit it")
            } else {
                suggest(key, models.acp_agents.keys())
            };
            let file = paths::LOOP_FILE;
            Error::new(format!("there is no `{key}` under `acpAgents` in {file}")).help(help)
        })?;
        if let Some(program) = program(&agent.command)
            && process::find_program(&program).is_none()
        {
            let message = format!("{key} is not installed: there is no `{program}` on PATH");
            let help = format!("install it and sign in, or correct `acpAgents.{key}.command`");
            return Err(Error::new(message).help(help));
        }
        Ok(Self {
            id: EngineId::Acp(name),
            agent: agent.clone(),
            prices: Prices::of(models),
        })
    }
}

/// The program that `line` looks for on PATH, if that is plain without running it.
fn program(line: &str) -> Option<String> {
    let [command] = <[_; 1]>::try_from(shell::split(line)).ok()?;
    let word = shell::unwrap(&command.words).first()?;
    let is_plain = !word.dynamic && !word.text.contains(['/', '\\']) && !line.contains("PATH=");
    is_plain.then(|| word.text.clone())
}

impl Engine for AcpEngine {
    fn id(&self) -> EngineId {
        self.id
    }

    fn guards_reads(&self) -> bool {
        false
    }

    /// It tells its models and levels only in a session, so they are checked before the prompt.
    fn admit(&self, _agent: &Agent) -> Result<()> {
        Ok(())
    }

    fn unsandboxed(&self, access: Access) -> Option<&'static str> {
        Some(match access {
            Access::Full => "an `acp:` agent has full access: it can do whatever you can",
            Access::Read | Access::Workspace => {
                "an `acp:` agent has no sandbox: it is held to its access only where it asks first"
            }
        })
    }

    fn enforces_bans(&self) -> bool {
        false
    }

    fn turn(
        &self,
        request: &TurnRequest<'_>,
        watch: &mut dyn FnMut(TurnEvent),
    ) -> Result<TurnReply> {
        let line = &self.agent.command;
        if let Some(ban) = shell::broken_ban(line, request.banned_commands) {
            return Err(
                Error::new(format!("`{line}` runs `{ban}`, which is banned"))
                    .help("change the command, or take it out of `bannedCommands`"),
            );
        }
        let session = Box::<Session>::default();
        Dialogue::open(self.id, session, request, &self.prices, watch).hold(Job::shell(line)?)
    }

    fn takeover(&self, conversation: &Conversation) -> Option<String> {
        let start = self.agent.takeover.as_deref()?;
        Some(format!("{} {}", start.trim(), conversation.id))
    }
}
