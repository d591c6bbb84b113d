//! The resolved IR: a loop file with every default filled in and every name looked up.
//!
//! Its JSON form is what adapter templates see and what journals store, so fields are added, never
//! renamed. A new one needs a serde default that is null, false or empty: hashes of rules leave
//! those out.

use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::mcp::Server;
use crate::rules::Rule;
use crate::spec::Trigger;
use crate::text::texts;
use crate::workflow::EngineId;
use crate::{AcpAgent, Check, CommandKind, ForbiddenPaths, OnWeakening, Package, Policy, Price};

/// A whole loop file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    /// Absent if the file gives none: the folder's name would differ between clones.
    pub name: Option<String>,
    /// Shell lines by name.
    pub commands: IndexMap<String, String>,
    /// By name, each after those that it needs.
    #[serde(default)]
    pub packages: IndexMap<String, Package>,
    /// Whether checks that only read run side by side.
    #[serde(default)]
    pub parallel: bool,
    /// Globs of the reports that the checks write.
    #[serde(default)]
    pub test_reports: Vec<String>,
    /// The ids of the adapters to compile for.
    pub adapters: Vec<String>,
    /// Whether only the files that their agents load are written.
    #[serde(default)]
    pub minimal: bool,
    /// Whether the set-up is one person's, which git does not see.
    #[serde(default)]
    pub personal: bool,
    /// The conventions, in the order of the file.
    #[serde(default)]
    pub rules: Vec<Rule>,
    /// By name.
    #[serde(default)]
    pub mcp_servers: IndexMap<String, Server>,
    /// What it says of engines.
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
    /// In the order of the file.
    pub loops: Vec<Loop>,
    /// What holds a conversation that has begun no loop: one of `loops`, or the built-in one.
    #[serde(default)]
    pub default_loop: Option<Loop>,
}

impl Project {
    /// Adds the limits of another policy, such as a team's.
    pub fn tighten(&mut self, policy: &Policy) {
        self.policy = self.policy.tightened_by(policy);
        let banned = texts(&policy.banned_commands);
        self.permissions.ban(&banned);
        self.loops
            .iter_mut()
            .chain(&mut self.default_loop)
            .for_each(|one| one.permissions.ban(&banned));
    }

    /// Every name that a loop may give as a check.
    pub fn command_names(&self) -> IndexSet<&str> {
        let packages = self.packages.values().map(|package| &package.commands);
        let all = std::iter::once(&self.commands).chain(packages);
        all.flat_map(IndexMap::keys).map(String::as_str).collect()
    }

    /// The commands of this name: the project's own, and then those of its packages.
    pub fn checks(&self, name: &str) -> Vec<Check> {
        let own = self
            .commands
            .get(name)
            .map(|line| Check::new(Some(name), line));
        let of_packages = self.packages.iter().filter_map(|(id, package)| {
            let line = package.line(package.commands.get(name)?);
            Some(Check {
                package: Some(id.clone()),
                ..Check::new(Some(name), &line)
            })
        });
        own.into_iter().chain(of_packages).collect()
    }

    /// Every command that has a name, as it runs from the project's folder.
    pub fn named_checks(&self) -> Vec<Check> {
        let names = self.command_names().into_iter();
        names.flat_map(|name| self.checks(name)).collect()
    }

    /// One shell line that installs what the project and its packages need.
    pub fn install(&self) -> Option<String> {
        let checks = self.checks(CommandKind::Install.as_str());
        let part = |check: &Check| match &check.package {
            Some(_) => format!("({})", check.command),
            None => check.command.clone(),
        };
        let parts: Vec<_> = checks.iter().map(part).collect();
        (!parts.is_empty()).then(|| parts.join("\n"))
    }

    /// Every shell line that the file declares, each once.
    pub fn command_lines(&self) -> IndexSet<String> {
        let of_loops = self.loops.iter().flat_map(|spec| &spec.checks);
        let literal = of_loops.filter(|check| check.name.is_none()).cloned();
        let all = self.named_checks().into_iter().chain(literal);
        all.map(|check| check.command).collect()
    }

    /// The loop with this id.
    pub fn find_loop(&self, id: &str) -> Option<&Loop> {
        self.all_loops().find(|found| found.id == id)
    }

    /// The file's loops, and then the default one, which may be among them.
    pub fn all_loops(&self) -> impl Iterator<Item = &Loop> {
        self.loops.iter().chain(&self.default_loop)
    }

    /// Whether the project compiles for this adapter.
    pub fn has_adapter(&self, id: &str) -> bool {
        self.adapters.iter().any(|adapter| adapter == id)
    }
}

/// What a loop file says of engines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Models {
    /// An Ollama server.
    pub ollama: Model,
    /// A server with the OpenAI chat API.
    pub openai_compatible: Model,
    /// The agents that speak the Agent Client Protocol, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub acp_agents: IndexMap<String, AcpAgent>,
    /// By the model's name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub prices: IndexMap<String, Price>,
}

impl Models {
    /// Every engine that a step can name here, in the order in which `auto` tries them.
    pub fn engines(&self) -> Vec<EngineId> {
        let own = self.acp_agents.keys().flat_map(|key| EngineId::acp(key));
        EngineId::ALL.iter().copied().chain(own).collect()
    }

    /// The settings of an engine that is a model server.
    pub fn of(&self, engine: EngineId) -> Option<&Model> {
        match engine {
            EngineId::Ollama => Some(&self.ollama),
            EngineId::OpenAiCompatible => Some(&self.openai_compatible),
            EngineId::Claude | EngineId::Codex | EngineId::Pi | EngineId::Acp(_) => None,
        }
    }
}

/// A model and the server that runs it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    /// Its name, as the server knows it, if the file gives one.
    pub model: Option<String>,
    /// Without a trailing slash.
    pub base_url: String,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// In tokens, for the prompt and the reply together.
    pub context_size: u32,
}

/// One loop, complete in itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Loop {
    /// Lower-case words joined by hyphens, and safe as a file name.
    pub id: String,
    /// On one line.
    pub title: String,
    /// The kind of work.
    pub category: Option<String>,
    /// The roles that it is for.
    pub audience: Vec<String>,
    /// How demanding it is.
    pub difficulty: Option<String>,
    /// What the agent is to achieve.
    pub goal: String,
    /// What exists when it is done.
    pub expected_outcome: Option<String>,
    /// When it applies.
    pub trigger: Trigger,
    /// What to read first: paths, globs or plain words.
    pub context_sources: Vec<String>,
    /// The steps to take, in order.
    pub actions: Vec<String>,
    /// The named checks, each of the project and then of its packages, then the literal commands.
    pub checks: Vec<Check>,
    /// A draft compiles, and can never pass.
    pub draft: bool,
    /// What a reviewer must confirm that the checks cannot show.
    pub acceptance_criteria: Option<String>,
    /// Whether a separate, read-only checker reviews the change.
    pub maker_checker: bool,
    /// What happens when a change weakens the checks.
    pub on_weakening: OnWeakening,
    /// Whether a test that already fails at the base may go on failing.
    #[serde(default)]
    pub allows_existing_failures: bool,
    /// Whether a new or changed test must fail on the base's code.
    #[serde(default)]
    pub require_failing_test: bool,
    /// The project's.
    #[serde(default)]
    pub test_reports: Vec<String>,
    /// The project's.
    #[serde(default)]
    pub packages: IndexMap<String, Package>,
    /// The project's.
    #[serde(default)]
    pub parallel: bool,
    /// Its own limits, or else the project's.
    pub stop_criteria: StopCriteria,
    /// Where attempts are noted, relative to the project.
    pub state_file: String,
    /// The project's rules together with its own.
    pub permissions: Permissions,
    /// Those of the project's adapters that compile this loop.
    pub adapters: Vec<String>,
}

impl Loop {
    /// Whether this adapter compiles the loop.
    pub fn has_adapter(&self, id: &str) -> bool {
        self.adapters.iter().any(|adapter| adapter == id)
    }
}

/// When an agent must stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StopCriteria {
    /// How many failed attempts are allowed before it must ask a person.
    pub max_iterations: u32,
    /// How long the work may take.
    pub timeout_minutes: f64,
    /// Conditions that each complete "Stop and ask a person when ...".
    pub require_human_input_on: Vec<String>,
}

impl StopCriteria {
    /// `timeout_minutes` as a duration.
    pub fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout_minutes * 60.0).unwrap_or_default()
    }
}

/// What an agent may and may not do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Permissions {
    /// What must not change.
    pub forbidden_paths: ForbiddenPaths,
    /// What the file names as secret. [`Permissions::secrets`] adds the usual ones.
    #[serde(default)]
    pub secret_paths: ForbiddenPaths,
    /// Whether the project has a list of its own in their place.
    #[serde(default)]
    pub replaces_usual_secrets: bool,
    /// What must not run.
    pub banned_commands: Vec<String>,
    /// What it may run besides the declared commands.
    pub allowed_commands: Vec<String>,
    /// Whether it is told that it may use the network.
    pub allow_network: bool,
    /// Whether it is told that it may open a pull request.
    pub allow_pr_creation: bool,
}

impl Permissions {
    /// Whether `other` has the same deny lists.
    pub fn denies_as(&self, other: &Self) -> bool {
        self.forbidden_paths == other.forbidden_paths
            && self.secret_paths == other.secret_paths
            && self.replaces_usual_secrets == other.replaces_usual_secrets
            && self.banned_commands == other.banned_commands
    }

    /// Adds the deny lists of `other`.
    pub fn also_deny(&mut self, other: &Self) {
        self.secret_paths.extend(&other.secret_paths);
        self.replaces_usual_secrets &= other.replaces_usual_secrets;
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
