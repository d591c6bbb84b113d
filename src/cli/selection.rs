//! The flags that choose templates, adapters and models, and the plan that they lead to.

use loopgen_ir::{check_base_url, check_key_variable};

use crate::catalog::Adapters;
use crate::error::{Error, Result};
use crate::fs::Root;
use crate::plan::Plan;
use crate::project::seed::Seed;
use crate::project::selection::{Selection, Source};
use crate::scan;

#[derive(clap::Args)]
pub(super) struct SelectionArgs {
    /// Loops to add if they are missing, and to show; or `all`
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    templates: Option<Vec<String>>,
    /// Adapters to add if they are missing, and to show; or `all`
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    adapters: Option<Vec<String>>,
    #[command(flatten)]
    models: ModelArgs,
}

impl SelectionArgs {
    pub(super) fn parse(&self) -> Result<Selection> {
        let trimmed = |ids: &Vec<String>| ids.iter().map(|id| id.trim().to_owned()).collect();
        Ok(Selection {
            templates: self.templates.as_ref().map(trimmed),
            adapters: self.adapters.as_ref().map(trimmed),
            settings: self.models.settings()?,
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Local models")]
pub(super) struct ModelArgs {
    /// The model that Ollama should run
    #[arg(long, value_name = "NAME")]
    ollama_model: Option<String>,
    /// Ollama's address
    #[arg(long, value_name = "URL")]
    ollama_base_url: Option<String>,
    /// The model that the OpenAI-compatible server should run
    #[arg(long, value_name = "NAME")]
    openai_compatible_model: Option<String>,
    /// The OpenAI-compatible server's address
    #[arg(long, value_name = "URL")]
    openai_compatible_base_url: Option<String>,
    /// The environment variable that holds its key, never the key itself
    #[arg(long, value_name = "VARIABLE")]
    openai_compatible_api_key_env: Option<String>,
}

impl ModelArgs {
    /// The flags that were given, as server, key and value under `models` in the loop file.
    ///
    /// They are checked here, not by clap, which would repeat a refused value: it may be a key.
    pub(super) fn settings(&self) -> Result<Vec<(&'static str, &'static str, String)>> {
        type Check = fn(&str) -> Result<(), String>;
        let check_model: Check = |name| if name.trim().is_empty() { Err("name a model".into()) } else { Ok(()) };
        let flags: [(_, _, _, _, Check); 5] = [
            ("ollama", "model", "model", &self.ollama_model, check_model),
            ("ollama", "baseUrl", "base-url", &self.ollama_base_url, check_base_url),
            ("openai-compatible", "model", "model", &self.openai_compatible_model, check_model),
            ("openai-compatible", "baseUrl", "base-url", &self.openai_compatible_base_url, check_base_url),
            ("openai-compatible", "apiKeyEnv", "api-key-env", &self.openai_compatible_api_key_env, check_key_variable),
        ];
        let mut settings = Vec::new();
        for (server, key, flag, value, check) in flags {
            let Some(value) = value else { continue };
            check(value).map_err(|rule| Error::new(format!("the value of --{server}-{flag} is refused")).help(rule))?;
            settings.push((server, key, value.clone()));
        }
        Ok(settings)
    }
}

/// The plan for `selection`. If the project has no loop file yet, `adjust` may first change what goes into it.
pub(super) fn plan(
    root: &Root,
    mut selection: Selection,
    adjust: impl FnOnce(&Adapters, &mut Selection, &mut Seed) -> Result<()>,
) -> Result<Plan> {
    let adapters = Adapters::of(root)?;
    if let Some(source) = Source::existing(root, &adapters, &selection)? {
        return Plan::compile(root, &adapters, &source);
    }
    let scan = scan::scan(root)?;
    let mut seed = Seed::new(root, &scan);
    adjust(&adapters, &mut selection, &mut seed)?;
    Plan::compile(root, &adapters, &Source::first(root, &adapters, &selection, &scan, seed)?)
}
