//! The resolved IR: a loop file with every default filled in and every name looked up.
//!
//! Its JSON form is what adapter templates see and what journals store, so fields are added, never renamed.

use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::spec::Trigger;
use crate::workflow::EngineId;
use crate::{ForbiddenPaths, OnWeakening, Policy};

/// A whole loop file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Project {
    /// Absent if the file gives none: the folder's name would differ between clones.
    pub name: Option<String>,
    pub commands: IndexMap<String, String>,
    pub adapters: Vec<String>,
    pub models: Models,
    /// The limits of work that belongs to no one loop.
    pub stop_criteria: StopCriteria,
    /// The rules that hold whichever loop is running.
    pub permissions: Permissions,
    /// Whether adapters also generate deny rules and hooks.
    #[serde(default)]
    pub enforce: bool,
    /// Whether the Codex adapter also generates a permission profile.
    #[serde(default)]
    pub codex_profile: bool,
    /// Its banned commands are also in `permissions`, here and in every loop.
    #[serde(default)]
    pub policy: Policy,
    pub loops: Vec<Loop>,
}

impl Project {
    /// Adds the limits of another policy, such as a team's.
    pub fn tighten(&mut self, policy: &Policy) {
        self.policy = self.policy.tightened_by(policy);
        let banned = crate::resolve::texts(&policy.banned_commands);
        self.permissions.ban(&banned);
        self.loops.iter_mut().for_each(|one| one.permissions.ban(&banned));
    }

    /// Every shell line that the file declares, each once.
    pub fn command_lines(&self) -> Vec<&str> {
        let checks = self.loops.iter().flat_map(|spec| &spec.checks).map(|check| &check.command);
        self.commands
            .values()
            .chain(checks)
            .map(String::as_str)
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn find_loop(&self, id: &str) -> Option<&Loop> {
        self.loops.iter().find(|found| found.id == id)
    }

    pub fn has_adapter(&self, id: &str) -> bool {
        self.adapters.iter().any(|adapter| adapter == id)
    }
}

/// The local model servers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Models {
    pub ollama: Model,
    pub openai_compatible: Model,
}

impl Models {
    /// The settings of an engine that is a model server.
    pub fn of(&self, engine: EngineId) -> Option<&Model> {
        match engine {
            EngineId::Ollama => Some(&self.ollama),
            EngineId::OpenAiCompatible => Some(&self.openai_compatible),
            EngineId::Claude | EngineId::Codex | EngineId::Pi => None,
        }
    }
}

/// A model and the server that runs it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Model {
    pub model: Option<String>,
    /// Without a trailing slash.
    pub base_url: String,
    pub api_key_env: Option<String>,
    /// In tokens, for the prompt and the reply together.
    pub context_size: u32,
}

/// One loop, complete in itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Loop {
    pub id: String,
    /// On one line.
    pub title: String,
    pub category: Option<String>,
    pub audience: Vec<String>,
    pub difficulty: Option<String>,
    pub goal: String,
    pub expected_outcome: Option<String>,
    pub trigger: Trigger,
    pub context_sources: Vec<String>,
    pub actions: Vec<String>,
    /// The named checks, then the literal commands.
    pub checks: Vec<Check>,
    /// A draft compiles, and can never pass.
    pub draft: bool,
    pub acceptance_criteria: Option<String>,
    pub maker_checker: bool,
    pub on_weakening: OnWeakening,
    pub stop_criteria: StopCriteria,
    pub state_file: String,
    pub permissions: Permissions,
    /// Those of the project's adapters that compile this loop.
    pub adapters: Vec<String>,
}

impl Loop {
    pub fn has_adapter(&self, id: &str) -> bool {
        self.adapters.iter().any(|adapter| adapter == id)
    }
}

/// A shell line that must exit 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// Its key in `commands`, unless the loop gave it literally.
    pub name: Option<String>,
    pub command: String,
}

/// When an agent must stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StopCriteria {
    pub max_iterations: u32,
    pub timeout_minutes: f64,
    pub require_human_input_on: Vec<String>,
}

impl StopCriteria {
    pub fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout_minutes * 60.0).unwrap_or_default()
    }
}

/// What an agent may and may not do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Permissions {
    pub forbidden_paths: ForbiddenPaths,
    pub banned_commands: Vec<String>,
    pub allowed_commands: Vec<String>,
    pub allow_network: bool,
    pub allow_pr_creation: bool,
}

impl Permissions {
    /// Adds the two deny lists of `other`.
    pub fn also_deny(&mut self, other: &Self) {
        self.forbidden_paths.extend(&other.forbidden_paths);
        self.ban(&other.banned_commands);
    }

    pub(crate) fn ban(&mut self, commands: &[String]) {
        for command in commands {
            if !self.banned_commands.contains(command) {
                self.banned_commands.push(command.clone());
            }
        }
    }
}
