//! What the loop file says of engines besides model servers: agents that speak the Agent Client
//! Protocol, and the prices of models.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check_id;
use crate::names::TEXT_PATTERN;
use crate::problems::Problems;
use crate::yaml::Path;

pub(crate) const MAX_AGENTS: usize = 50;
pub(crate) const MAX_PRICES: usize = 500;
const MAX_PRICE: f64 = 100_000.0;

/// An agent that speaks the Agent Client Protocol on its standard input and output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcpAgent {
    /// The shell line that starts it, such as `gemini --acp`.
    #[schemars(pattern(TEXT_PATTERN))]
    pub command: String,
    /// What goes before a conversation's id to open it in a terminal, such as `gemini --resume`.
    #[schemars(pattern(TEXT_PATTERN))]
    pub takeover: Option<String>,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Price {
    /// For the tokens that the model reads.
    #[schemars(range(min = 0, max = MAX_PRICE))]
    pub input: f64,
    /// For those that it reads from its cache. Default: as `input`.
    #[schemars(range(min = 0, max = MAX_PRICE))]
    pub cached_input: Option<f64>,
    /// For those that it writes, thinking included.
    #[schemars(range(min = 0, max = MAX_PRICE))]
    pub output: f64,
}

impl Problems<'_> {
    pub(crate) fn acp_agents(&mut self, agents: &IndexMap<String, AcpAgent>) {
        let list = Path::root().key("acpAgents");
        if agents.len() > MAX_AGENTS {
            let message = format!("there are more than {MAX_AGENTS} agents");
            return self.error_at_key(&list, message, "keep those that workflows name");
        }
        for (name, agent) in agents {
            let path = list.key(name);
            if let Err(rule) = check_id(name) {
                let message = format!("`{}` cannot name an agent", name.escape_debug());
                self.error_at_key(&path, message, rule);
            }
            self.command(&path.key("command"), &agent.command);
            if let Some(takeover) = &agent.takeover {
                self.command(&path.key("takeover"), takeover);
            }
        }
    }

    pub(crate) fn prices(&mut self, prices: &IndexMap<String, Price>) {
        let list = Path::root().key("prices");
        if prices.len() > MAX_PRICES {
            let message = format!("there are more than {MAX_PRICES} prices");
            return self.error_at_key(&list, message, "keep those of the models that you use");
        }
        for (model, price) in prices {
            let path = list.key(model);
            if model.trim().is_empty() {
                self.error_at_key(&path, "the model's name is empty", "name a model");
            }
            let amounts = [
                ("input", Some(price.input)),
                ("cachedInput", price.cached_input),
                ("output", Some(price.output)),
            ];
            for (key, amount) in amounts {
                if amount.is_some_and(|usd| !(0.0..=MAX_PRICE).contains(&usd)) {
                    let help = format!("give the dollars for a million tokens, 0 to {MAX_PRICE}");
                    self.error(&path.key(key), format!("`{key}` is out of range"), help);
                }
            }
        }
    }
}
