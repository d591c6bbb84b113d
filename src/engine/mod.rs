//! Engines: the programs that take an agent's turn.
//!
//! [`choose`] picks an [`Engine`] for a step and refuses, before anything is spent, what it could not honour. The
//! engine then takes a [`Request`], streams [`Event`]s while it works, and gives a [`Reply`].

mod turn;

use loopgen_ir::Policy;
use loopgen_ir::workflow::{Access, EngineId, Thinking};
pub(crate) use turn::{Conversation, Ending, Event, Reply, Request, Usage};

use crate::error::{Error, Result};

pub(crate) trait Engine {
    fn id(&self) -> EngineId;

    /// Fails unless the engine can work at exactly this level and access, here and as this user.
    fn admit(&self, thinking: Option<Thinking>, access: Access) -> Result<()>;

    /// If no sandbox holds the agent to `access`, a sentence that says so and what it could do.
    fn unsandboxed(&self, access: Access) -> Option<&'static str>;

    /// Takes one turn. An error means that nothing was started; whatever happens after that is in the reply.
    fn turn(&self, request: &Request<'_>, watch: &mut dyn FnMut(Event)) -> Result<Reply>;

    /// The shell line with which a person carries on a conversation, from the folder that it was held in.
    fn takeover(&self, conversation: &Conversation) -> Option<String>;
}

/// The engine for a step: `wanted`, or for `auto` the first installed one that is allowed and can honour the step.
pub(crate) fn choose(
    wanted: Option<EngineId>,
    thinking: Option<Thinking>,
    access: Access,
    policy: &Policy,
) -> Result<Box<dyn Engine>> {
    if !policy.allows_access(access) {
        return Err(Error::new("policy does not allow full access").help("give the step `access: workspace`"));
    }
    let allowed: Vec<EngineId> = EngineId::ALL.iter().copied().filter(|id| policy.allows_engine(*id)).collect();
    let names = allowed.iter().map(|id| id.as_str()).collect::<Vec<_>>().join(", ");
    let admit = |engine: Box<dyn Engine>| engine.admit(thinking, access).map(|()| engine);
    match wanted {
        _ if allowed.is_empty() => {
            Err(Error::new("policy allows no engine").help("add one to `allowedEngines` in the policy"))
        }
        Some(id) if !allowed.contains(&id) => {
            Err(Error::new(format!("policy does not allow the engine `{id}`")).help(format!("it allows: {names}")))
        }
        Some(id) => admit(open(id)?),
        None => {
            let installed = allowed.iter().filter_map(|id| open(*id).ok());
            // The first that fits, or else the first one's reason.
            installed.map(admit).reduce(|first, next| first.or_else(|why| next.or(Err(why)))).unwrap_or_else(|| {
                Err(Error::new("no agent is installed").help(format!("install one of these and sign in: {names}")))
            })
        }
    }
}

/// The engine `id`, if it is installed.
pub(crate) fn open(id: EngineId) -> Result<Box<dyn Engine>> {
    Err(Error::new(format!("{} is not installed", id.title())))
}
