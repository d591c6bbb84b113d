//! The flags that choose templates, adapters and models.

use crate::base::error::{Error, Result};
use crate::project::selection::{Replace, Selection, check_setting};

#[derive(clap::Args)]
pub(super) struct SelectionArgs {
    /// Loops to add if they are missing, to compare with their templates, and to show; or `all`
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    templates: Option<Vec<String>>,
    /// Rewrite those of these loops that differ from their templates, and lose your edits of them
    #[arg(long, requires = "templates")]
    replace_loops: bool,
    /// Adapters to add if they are missing, and to show; or `all`
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    adapters: Option<Vec<String>>,
    /// Write only the files that the agents load, from now on
    #[arg(long)]
    minimal: bool,
    /// Set up for yourself alone, from now on: git sees none of it, and no tracked file changes
    #[arg(long)]
    personal: bool,
    /// Pin the team's rules to their newest versions
    #[arg(long)]
    update_rules: bool,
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
            is_whole: false,
            commands: None,
            minimal: self.minimal,
            personal: self.personal,
            update_rules: self.update_rules,
            import: None,
            amendments: Vec::new(),
            replace: if self.replace_loops {
                Replace::All
            } else {
                Replace::None
            },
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
        let flags = [
            ("ollama", "model", "model", &self.ollama_model),
            ("ollama", "baseUrl", "base-url", &self.ollama_base_url),
            (
                "openai-compatible",
                "model",
                "model",
                &self.openai_compatible_model,
            ),
            (
                "openai-compatible",
                "baseUrl",
                "base-url",
                &self.openai_compatible_base_url,
            ),
            (
                "openai-compatible",
                "apiKeyEnv",
                "api-key-env",
                &self.openai_compatible_api_key_env,
            ),
        ];
        let mut settings = Vec::new();
        for (server, key, flag, value) in flags {
            let Some(value) = value else { continue };
            check_setting(key, value).map_err(|rule| {
                Error::new(format!("the value of --{server}-{flag} is refused")).help(rule)
            })?;
            settings.push((server, key, value.clone()));
        }
        Ok(settings)
    }
}
