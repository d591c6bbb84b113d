//! Engines: the programs that take an agent's turn.
//!
//! [`choose`] picks an [`Engine`] for a step and refuses, before anything is spent, what it could
//! not honour. The engine then takes a [`TurnRequest`], streams [`TurnEvent`]s while it works, and
//! gives a [`TurnReply`].

mod acp;
mod choose;
mod claude;
mod codex;
mod dialogue;
mod failure;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod guard;
mod headless;
mod json;
mod levels;
mod pi;
mod post;
mod prices;
mod server;
mod steering;
#[cfg(test)]
mod tests;
mod tracker;
mod turn;

pub(crate) use choose::{choose, installed, open};
pub(crate) use guard::codex_digest;
use loopgen_ir::workflow::{Access, Agent, EngineId};
pub(crate) use steering::{ALLOW, Mail, Mailbox, Question, Steering};
pub(crate) use turn::{
    Conversation, Supervision, TurnEnding, TurnEvent, TurnReply, TurnRequest, Usage,
};

use crate::base::error::Result;

pub(crate) trait Engine {
    fn id(&self) -> EngineId;

    /// Fails unless the engine can work at exactly the step's level and access, on its model and as
    /// this user.
    ///
    /// If the step names a level, this may start the engine to ask it. No model is called.
    fn admit(&self, agent: &Agent) -> Result<()>;

    /// If no sandbox holds the agent to `access`, a sentence that says so and what it could do.
    fn unsandboxed(&self, access: Access) -> Option<&'static str>;

    /// Whether it refuses a banned command itself. If not, the agent is only told, and its caller
    /// must watch it.
    fn enforces_bans(&self) -> bool {
        true
    }

    /// Whether the guard sees its reads. If not, its caller must take secret files away.
    fn guards_reads(&self) -> bool {
        true
    }

    /// Takes one turn. An error means that nothing was started; whatever happens after that is in
    /// the reply.
    fn turn(
        &self,
        request: &TurnRequest<'_>,
        watch: &mut dyn FnMut(TurnEvent),
    ) -> Result<TurnReply>;

    /// The shell line with which a person carries on a conversation, from the folder that it was
    /// held in.
    fn takeover(&self, conversation: &Conversation) -> Option<String>;
}
