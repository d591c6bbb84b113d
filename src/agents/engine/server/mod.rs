//! Model servers as engines. A server only completes text, so loopgen carries out what it asks:
//!
//! ```text
//! context ─▶ chat ─▶ batch ─▶ guard ─▶ executor ─▶ results, into the next context
//! ```
//!
//! The server holds no conversation. Each request is built afresh, to fit the model's context, from
//! the step's message, the files as they are now and the results so far.

mod batch;
mod chat;
mod context;
mod executor;
mod files;
mod guard;
mod http;
mod turn;

use loopgen_ir::workflow::{Access, Agent, EngineId, Thinking};
use loopgen_ir::{Model, paths};

use self::chat::Chat;
use super::prices::Prices;
use super::{Conversation, Engine, TurnEvent, TurnReply, TurnRequest};
use crate::base::error::{Error, Result};
use crate::base::mask::Mask;

/// Ollama, or a server with OpenAI's chat API.
pub(super) struct ModelServer {
    id: EngineId,
    settings: Model,
    prices: Prices,
}

impl ModelServer {
    pub(super) fn new(id: EngineId, settings: &Model, prices: Prices) -> Self {
        // Checks inherit the variable, whose name need not look like a secret's.
        settings
            .api_key_env
            .iter()
            .for_each(|name| Mask::always_hide(name));
        Self {
            id,
            settings: settings.clone(),
            prices,
        }
    }

    fn model<'a>(&'a self, asked: Option<&'a str>) -> Result<&'a str> {
        asked.or(self.settings.model.as_deref()).ok_or_else(|| {
            Error::new(format!("no model is named for `{}`", self.id)).help(format!(
                "set `models.{}.model` in {}, or pass --model",
                self.id,
                paths::LOOP_FILE
            ))
        })
    }

    fn key(&self) -> Result<Option<String>> {
        let Some(name) = &self.settings.api_key_env else {
            return Ok(None);
        };
        let key = std::env::var_os(name)
            .unwrap_or_default()
            .to_string_lossy()
            .trim()
            .to_owned();
        if key.is_empty() {
            return Err(Error::new(format!(
                "{name} is not set, and should hold the key for `{}`",
                self.id
            ))
            .help("set it, or remove `apiKeyEnv` if the server needs no key"));
        } else if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(
                Error::new(format!("{name} holds characters that no key has"))
                    .help("set it to the key alone"),
            );
        }
        Ok(Some(key))
    }
}

impl Engine for ModelServer {
    fn id(&self) -> EngineId {
        self.id
    }

    fn admit(&self, agent: &Agent) -> Result<()> {
        if agent.access == Access::Full {
            return Err(Error::new(format!(
                "`{}` cannot have full access: it acts only through loopgen",
                self.id
            ))
            .help("give the step `access: workspace`, or choose another engine"));
        }
        match (self.id, agent.thinking) {
            (_, None)
            | (
                EngineId::Ollama,
                Some(Thinking::Off | Thinking::Low | Thinking::Medium | Thinking::High),
            ) => {}
            (EngineId::Ollama, Some(level)) => {
                return Err(
                    Error::new(format!("Ollama has no thinking level `{level}`"))
                        .help("use off, low, medium or high"),
                );
            }
            (id, _) => {
                return Err(Error::new(format!("`{id}` has no thinking levels"))
                    .help("remove `thinking`, and set the level on the server"));
            }
        }
        self.model(agent.model.as_deref()).and(self.key()).map(drop)
    }

    fn unsandboxed(&self, _access: Access) -> Option<&'static str> {
        None
    }

    fn turn(
        &self,
        request: &TurnRequest<'_>,
        watch: &mut dyn FnMut(TurnEvent),
    ) -> Result<TurnReply> {
        let model = self.model(request.model)?;
        let chat = Chat::new(self.id, &self.settings, model, self.key()?, request);
        // A server of one's own is most likely free, so no price is assumed for it.
        let may_charge =
            self.settings.api_key_env.is_some() && !http::is_local(&self.settings.base_url);
        let is_priced = may_charge || self.prices.find(model).is_some();
        let cost = |usage| {
            if is_priced {
                self.prices.estimate(usage, Some(model))
            } else {
                usage
            }
        };
        let reply = turn::take(chat, request, &cost, watch)?;
        if let Some(text) = self.prices.caveat(reply.usage, Some(model)) {
            watch(TurnEvent::Notice { text });
        }
        Ok(reply)
    }

    fn takeover(&self, _conversation: &Conversation) -> Option<String> {
        None
    }
}
