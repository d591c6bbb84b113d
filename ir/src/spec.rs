//! The loop file as people write it. The doc comments here are the descriptions that editors show.

use std::borrow::Cow;
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::limits::{MAX_ITERATIONS, MAX_PACKAGES, MAX_TIMEOUT_MINUTES};
use crate::names::{
    COMMAND_NAME_PATTERN, ID_PATTERN, MAX_ID_LENGTH, PACKAGE_NAME_PATTERN, TEXT_PATTERN,
    VARIABLE_PATTERN,
};
use crate::text::or_empty;
use crate::{
    AcpAgent, ExistingFailures, Footprint, OnWeakening, Policy, Price, engines, mcp, paths, rules,
};

/// The id of the default loop of a file that names none. It is built in, unless the file has one.
pub const CHANGE_LOOP: &str = "change";
/// As `defaultLoop`, it leaves conversations unjudged.
pub(crate) const NO_LOOP: &str = "none";
/// The least `contextSize`.
pub const MIN_CONTEXT_SIZE: u32 = 2048;
/// The greatest `contextSize`.
pub const MAX_CONTEXT_SIZE: u32 = 4_000_000;

/// How coding agents may work in this repository. `loopgen apply` compiles it into the files that they load.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(title = "loopgen loop file")]
pub struct LoopFile {
    /// The format of this file: 1, or "0.1" for a file of the TypeScript loopgen.
    pub version: Version,
    /// The loopgen that commands, hooks and CI must use here, in quotes: "1.2.3" alone, any "1.2", or a range such as ">=1.2, <2".
    pub required_version: Option<String>,
    /// The project's name, as instructions and the ledger show it. Default: its folder's name.
    pub project: Option<String>,
    /// The program that first wrote this file. A note for readers.
    pub generated_by: Option<String>,
    /// When this file was first written. A note for readers.
    pub generated_at: Option<String>,
    /// Shell commands by name, run in the folder that holds `.loopgen/`. Loops use them by name.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(schema_with = "commands_schema")]
    pub commands: IndexMap<String, String>,
    /// The parts with commands of their own. A check runs in those that a change touches, and in those that need them.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(extend("propertyNames" = { "pattern": PACKAGE_NAME_PATTERN }, "maxProperties" = MAX_PACKAGES))]
    pub packages: IndexMap<String, Package>,
    /// Whether checks that only read run side by side. Default: false.
    pub parallel: Option<bool>,
    /// Globs of the JUnit XML or TAP reports that the checks write, for a runner that loopgen does not know.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(inner(pattern(TEXT_PATTERN)))]
    pub test_reports: Vec<String>,
    /// The agents to compile for; `loopgen adapters` lists them. Default: agents-md, codex and claude.
    pub adapters: Option<Vec<String>>,
    /// How much `loopgen apply` writes. Default: full.
    pub footprint: Option<Footprint>,
    /// Whether this set-up is one person's: git sees none of it, and no tracked file changes. Default: false.
    pub personal: Option<bool>,
    /// The project's conventions: each a line of text, or a map with `paths`, `file` or `team`.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(length(max = rules::MAX_RULES))]
    pub rules: Vec<rules::Written>,
    /// The MCP servers that agents may use here, by name.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(extend("propertyNames" = { "pattern": mcp::NAME_PATTERN }, "maxProperties" = mcp::MAX_SERVERS))]
    pub mcp_servers: IndexMap<String, mcp::Server>,
    /// Local model servers.
    #[serde(default, deserialize_with = "or_empty")]
    pub models: Models,
    /// Agents that speak the Agent Client Protocol, by name. A workflow's step takes one as `agent: acp:NAME`.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(extend("propertyNames" = { "pattern": ID_PATTERN }, "maxProperties" = engines::MAX_AGENTS))]
    pub acp_agents: IndexMap<String, AcpAgent>,
    /// What models cost, by name, for engines that report only tokens. These come before the built-in prices.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(extend("maxProperties" = engines::MAX_PRICES))]
    pub prices: IndexMap<String, Price>,
    /// Settings for every loop. A loop may override them, except that the deny lists only add up.
    #[serde(default, deserialize_with = "or_empty")]
    pub defaults: Defaults,
    /// The loop that holds any conversation that changes files and begins no loop, or `none`. The built-in `change`
    /// runs `lint`, `typecheck` and `test`. Default: `change`.
    #[schemars(pattern(ID_PATTERN), length(max = MAX_ID_LENGTH))]
    pub default_loop: Option<String>,
    /// Whether the rules also compile to each agent's own deny rules and hooks. Default: true.
    pub enforce: Option<bool>,
    /// Whether Codex's sandbox also makes forbidden paths read-only, through a permission profile. The profile takes
    /// the place of each user's own sandbox settings in this project. Default: false.
    pub codex_profile: Option<bool>,
    /// What no workflow may exceed.
    #[serde(default, deserialize_with = "or_empty")]
    pub policy: Policy,
    /// The recurring tasks that agents may take on.
    #[serde(default, deserialize_with = "or_empty")]
    pub loops: Vec<Loop>,
}

impl LoopFile {
    /// Every name that a loop may give as a check.
    pub fn command_names(&self) -> IndexSet<&str> {
        let packages = self.packages.values().map(|package| &package.commands);
        let all = std::iter::once(&self.commands).chain(packages);
        all.flat_map(IndexMap::keys).map(String::as_str).collect()
    }
}

/// A part of the project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Package {
    /// Its folder, from the one that holds `.loopgen/`.
    #[schemars(pattern(TEXT_PATTERN))]
    pub path: String,
    /// Shell commands by name, run in its folder.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(schema_with = "commands_schema")]
    pub commands: IndexMap<String, String>,
    /// The packages whose code it uses. Those that its manifest names count too.
    #[serde(default, deserialize_with = "or_empty")]
    pub needs: Vec<String>,
}

/// Local model servers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Models {
    /// An Ollama server, by default at `http://localhost:11434`.
    #[serde(default, deserialize_with = "or_empty")]
    pub ollama: Model,
    /// A server with the OpenAI chat API, such as LM Studio or llama.cpp; by default at `http://localhost:1234/v1`.
    #[serde(default, deserialize_with = "or_empty")]
    pub openai_compatible: Model,
}

/// A model and the server that runs it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Model {
    /// The model's name, as the server knows it.
    #[schemars(pattern(TEXT_PATTERN))]
    pub model: Option<String>,
    /// The server's http or https address.
    #[schemars(pattern(r"^https?://[^\s/@?#]+(/[^\s?#]*)?$"))]
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the API key. Never the key itself.
    #[schemars(pattern(VARIABLE_PATTERN))]
    pub api_key_env: Option<String>,
    /// How many tokens the model takes in one request, its reply included. Default: 8192.
    #[schemars(range(min = MIN_CONTEXT_SIZE, max = MAX_CONTEXT_SIZE))]
    pub context_size: Option<u32>,
}

/// Settings for every loop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Defaults {
    /// When an agent must stop.
    #[serde(default, deserialize_with = "or_empty")]
    pub stop_criteria: StopCriteria,
    /// What an agent may and may not do.
    #[serde(default, deserialize_with = "or_empty")]
    pub permissions: Permissions,
}

/// A recurring task, with the checks that prove it done and the limits that end it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Loop {
    /// The name used in `loopgen run <id>` and in file names: lower-case words joined by hyphens.
    #[schemars(pattern(ID_PATTERN), length(max = MAX_ID_LENGTH))]
    pub id: String,
    /// A heading for people. Default: the id, in words.
    pub title: Option<String>,
    /// The kind of work, such as maintenance. Shown in the playbook.
    pub category: Option<String>,
    /// The roles that the loop is for, such as developer. Shown in the playbook.
    #[serde(default, deserialize_with = "or_empty")]
    pub audience: Vec<String>,
    /// How demanding the loop is. Shown in the playbook.
    pub difficulty: Option<String>,
    /// What the agent is to achieve.
    #[schemars(pattern(TEXT_PATTERN))]
    pub goal: String,
    /// What exists when the loop is done.
    pub expected_outcome: Option<String>,
    /// When the loop applies.
    #[serde(default, deserialize_with = "or_empty")]
    pub trigger: Trigger,
    /// What the agent should read first: paths, globs or plain words.
    #[serde(default, deserialize_with = "or_empty")]
    pub context_sources: Vec<String>,
    /// The steps to take, in order.
    #[serde(default, deserialize_with = "or_empty")]
    pub actions: Vec<String>,
    /// How the result is proved. A loop with nothing to run is a draft, and can never pass.
    #[serde(default, deserialize_with = "or_empty")]
    pub verification: Verification,
    /// When the agent must stop. Each key overrides the one in `defaults`.
    #[serde(default, deserialize_with = "or_empty")]
    pub stop_criteria: StopCriteria,
    /// A `.md`, `.txt` or `.log` file for notes between attempts. Default: `.loopgen/state/<id>.md`.
    pub state_file: Option<String>,
    /// What the agent may and may not do. The deny lists add to those in `defaults`; other keys override.
    #[serde(default, deserialize_with = "or_empty")]
    pub permissions: Permissions,
    /// Compile this loop for only these of the file's adapters. Default: all of them.
    pub adapters: Option<Vec<String>>,
}

impl Loop {
    /// Its state file, given or not.
    pub(crate) fn state_path(&self) -> String {
        match &self.state_file {
            Some(path) => path.strip_prefix("./").unwrap_or(path).to_owned(),
            None => paths::default_state_file(&self.id),
        }
    }
}

/// When a loop applies. It becomes instructions; loopgen schedules nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Trigger {
    /// The event, such as `test_failure`, or `manual`.
    #[serde(rename = "type")]
    pub event: Option<String>,
    /// Completes "Use when ...". Agents choose a skill by it.
    pub when: Option<String>,
    /// How often the loop is meant to run, such as `weekly`.
    pub cadence: Option<String>,
    /// Where the event shows.
    #[serde(default, deserialize_with = "or_empty")]
    pub sources: Vec<String>,
}

/// How a loop's result is proved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Verification {
    /// Names from the top-level `commands` or those of packages, run in this order.
    #[serde(default, deserialize_with = "or_empty")]
    pub checks: Vec<String>,
    /// Literal shell lines, run after the checks.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(inner(pattern(TEXT_PATTERN)))]
    pub commands: Vec<String>,
    /// What a reviewer must confirm that the commands cannot show.
    pub acceptance_criteria: Option<String>,
    /// Whether a separate, read-only checker reviews the change. Default: true.
    pub maker_checker: Option<bool>,
    /// What happens when a change edits what its tests expect, drops a test, or fits the code to one. Default: review.
    pub on_weakening: Option<OnWeakening>,
    /// What happens when a test fails that already fails at the base. Default: fail.
    pub existing_failures: Option<ExistingFailures>,
    /// Whether a new or changed test must fail on the base's code, and pass now. Default: false.
    pub require_failing_test: Option<bool>,
    /// True makes the loop a draft, whatever its commands return, until a person has defined real ones.
    pub requires_human_command_definition: Option<bool>,
}

/// When an agent must stop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StopCriteria {
    /// How many failed attempts are allowed before the agent must ask a person. Default: 3.
    #[schemars(range(min = 1, max = MAX_ITERATIONS))]
    pub max_iterations: Option<u32>,
    /// How long the loop may take, in minutes. Default: 45.
    #[schemars(range(max = MAX_TIMEOUT_MINUTES), extend("exclusiveMinimum" = 0))]
    pub timeout_minutes: Option<f64>,
    /// Conditions that each complete "Stop and ask a person when ...".
    pub require_human_input_on: Option<Vec<String>>,
}

/// What an agent may and may not do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Permissions {
    /// Paths that must not change, in gitignore syntax, without regard to case. Default: the usual secrets.
    #[schemars(inner(pattern(TEXT_PATTERN)))]
    pub forbidden_paths: Option<Vec<String>>,
    /// Files that an agent may neither read nor write, in the same syntax. Default: `.env` files, keys, tokens,
    /// cloud credentials and Terraform's state.
    #[schemars(inner(pattern(TEXT_PATTERN)))]
    pub secret_paths: Option<Vec<String>>,
    /// Commands that must not run, such as `git push --force`.
    #[serde(default, deserialize_with = "or_empty")]
    #[schemars(inner(pattern(TEXT_PATTERN)))]
    pub banned_commands: Vec<String>,
    /// Commands that the agent may run besides the declared ones.
    #[schemars(inner(pattern(TEXT_PATTERN)))]
    pub allowed_commands: Option<Vec<String>>,
    /// Whether the agent is told that it may use the network. Default: false.
    pub allow_network: Option<bool>,
    /// Whether the agent is told that it may open a pull request. Default: false.
    pub allow_pr_creation: Option<bool>,
}

fn commands_schema(_: &mut SchemaGenerator) -> Schema {
    let command = |description: &str| json_schema!({ "description": description, "type": "string", "pattern": TEXT_PATTERN });
    json_schema!({
        "type": "object",
        "properties": {
            "install": command("Installs the project's dependencies."),
            "test": command("Runs the tests once."),
            "lint": command("Runs the linters without fixing anything."),
            "build": command("Builds the project."),
            "typecheck": command("Checks types."),
            "format": command("Checks formatting without changing a file."),
        },
        "propertyNames": { "pattern": COMMAND_NAME_PATTERN },
        "additionalProperties": command("A shell command."),
    })
}

/// The format of a loop file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Version {
    /// `"0.1"`, written by the TypeScript loopgen.
    TypeScript,
    /// `1`.
    #[default]
    One,
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::TypeScript => serializer.serialize_str("0.1"),
            Self::One => serializer.serialize_u8(1),
        }
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Version;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("1")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Version, E> {
                match text {
                    "1" => Ok(Version::One),
                    "0.1" => Ok(Version::TypeScript),
                    _ => Err(E::invalid_value(de::Unexpected::Str(text), &self)),
                }
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Version, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Version, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl JsonSchema for Version {
    fn schema_name() -> Cow<'static, str> {
        "Version".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": [1, "1", "0.1", 0.1] })
    }
}
