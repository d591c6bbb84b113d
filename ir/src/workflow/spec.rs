//! A workflow file as people write it. The doc comments here are the descriptions that editors
//! show.

use std::fmt;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::{AUTO, Access, End, EngineId, PullRequest, Thinking};
use crate::limits::{Limits, MAX_ITERATIONS};
use crate::names::{COMMAND_NAME_PATTERN, ID_PATTERN, MAX_ID_LENGTH, TEXT_PATTERN};
use crate::{ExistingFailures, OnWeakening};

pub(super) const MAX_STEPS: usize = 100;
pub(super) const MAX_ATTEMPTS: usize = 8;

/// Steps that take a task to its end: agents work, checks judge, and a person holds the gates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(title = "loopgen workflow")]
pub(crate) struct WorkflowFile {
    /// The format of this file: 1.
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
    /// What the workflow is for, in a sentence. `loopgen workflow list` shows it.
    pub description: Option<String>,
    /// Words and phrases of a task that this workflow suits. `loopgen workflow suggest` looks for them, without a
    /// model. Longer phrases, and those that start the task, count for more.
    #[serde(default)]
    pub keywords: Vec<String>,
    /// What a run may spend before it asks a person. Default: 50 dollars, 120 minutes and 30 turns.
    #[serde(default)]
    pub budget: Limits,
    /// What a check step does when the work edits what its tests expect, drops a test, or fits the code to one. Default: review.
    pub on_weakening: Option<OnWeakening>,
    /// What a check step does when a test fails that already failed where the run began. Default: fail.
    pub existing_failures: Option<ExistingFailures>,
    /// The steps by name: lower-case words joined by hyphens, other than `done`, `fail` and `stop`. The first one starts.
    #[schemars(schema_with = "steps_schema")]
    pub steps: IndexMap<String, Step>,
}

/// One step. It has exactly one of `agent`, `check`, `gate` and `pullRequest`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("oneOf" = [
    { "required": ["agent"] }, { "required": ["check"] }, { "required": ["gate"] }, { "required": ["pullRequest"] },
]))]
#[schemars(extend("dependencies" = {
    "model": ["agent"], "thinking": ["agent"], "access": ["agent"], "prompt": ["agent"],
    "interactive": ["agent"], "verbatim": ["agent"], "rounds": ["agent"], "exhausted": ["agent"],
    "fallback": ["agent"], "attempts": ["agent"], "pick": ["attempts"], "requireFailingTest": ["check"],
}))]
pub(crate) struct Step {
    /// Has this engine work on the task. `auto` takes the first installed one that policy allows.
    #[serde(default)]
    #[schemars(schema_with = "agent_schema")]
    pub agent: Option<String>,
    /// Runs commands of the loop file by name, or `all`: whichever of format, lint, typecheck, build and test exist.
    pub check: Option<Names>,
    /// Waits for a person to answer this question. The keys of `next` are the choices.
    #[schemars(pattern(TEXT_PATTERN))]
    pub gate: Option<String>,
    /// Pushes the run's branch and opens a pull request.
    pub pull_request: Option<PullRequest>,
    /// The agent's model, as its engine names it, such as `opus`, or `provider/model` for pi. Default: the engine's own.
    #[schemars(pattern(TEXT_PATTERN))]
    pub model: Option<String>,
    /// How hard the agent's model thinks. Default: as the engine is set up.
    pub thinking: Option<Thinking>,
    /// What the agent may touch. Default: workspace.
    pub access: Option<Access>,
    /// What the agent is to do. It gets the task first, then this, then the outputs that it reads.
    pub prompt: Option<String>,
    /// Whether the run waits for a person's reply after each of the agent's turns. Default: false.
    pub interactive: Option<bool>,
    /// Whether the run fails if the agent deletes or commits a file, or writes one that the outputs it reads do not name and
    /// show whole in a fenced block. Indentation is not compared. Default: false.
    pub verbatim: Option<bool>,
    /// How often the agent may run this step. Default: 3.
    #[schemars(range(min = 1, max = MAX_ITERATIONS))]
    pub rounds: Option<u32>,
    /// Where the run goes once the rounds are used up: a step, `done`, `fail` or `stop`. Default: it asks a person.
    pub exhausted: Option<String>,
    /// The engine that takes the step while its own is at a usage limit or overloaded. Default: the run waits.
    pub fallback: Option<Candidate>,
    /// How many agents take the step side by side, each in a worktree of its own, or a list of them. Default: 1.
    pub attempts: Option<Attempts>,
    /// The engine that reads the attempts and picks one. Default: a person picks.
    pub pick: Option<Candidate>,
    /// For a check: whether a new or changed test must fail on the code that the run began with. Default: false.
    pub require_failing_test: Option<bool>,
    /// The steps whose latest outputs this one is given or shows.
    #[serde(default)]
    pub reads: Vec<String>,
    /// A step, `done`, `fail` or `stop`, or a map from outcomes to those. Default: the step below.
    pub next: Option<Next>,
}

/// An engine that may take a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Candidate {
    /// By its name alone.
    Engine(EngineId),
    /// An engine with a model or a thinking level of its own.
    Settings(CandidateSettings),
}

/// An engine and its settings. The step's own model and level hold only on the step's own engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CandidateSettings {
    /// The engine. Another one does not inherit the step's `model` or `thinking`. Default: the step's own.
    pub agent: Option<EngineId>,
    /// The model, as that engine names it.
    #[schemars(pattern(TEXT_PATTERN))]
    pub model: Option<String>,
    /// How hard the model thinks.
    pub thinking: Option<Thinking>,
}

/// Who takes a step side by side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Attempts {
    /// This many of the step's own agent.
    Count(#[schemars(range(min = 1, max = MAX_ATTEMPTS))] u64),
    /// One of each.
    Each(#[schemars(length(min = 2, max = MAX_ATTEMPTS))] Vec<Candidate>),
}

/// The commands of a check step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Names {
    /// One command's name, or `all`.
    One(#[schemars(pattern(COMMAND_NAME_PATTERN))] String),
    /// Commands' names, run in this order.
    Several(#[schemars(length(min = 1), inner(pattern(COMMAND_NAME_PATTERN)))] Vec<String>),
}

/// Where a step leads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Next {
    /// A step, `done`, `fail` or `stop`.
    To(String),
    /// By outcome: an agent's verdicts, a gate's choices, or a check's `pass` and `fail`.
    ByOutcome(
        #[schemars(extend("minProperties" = 1, "propertyNames" = { "pattern": ID_PATTERN }))]
        IndexMap<String, String>,
    ),
}

// Written out, because an untagged enum would lose the position and the cause of a mistake inside
// it.

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Names;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("`all`, a command's name or a list of names")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Names, E> {
                Ok(Names::One(name.to_owned()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, names: A) -> Result<Names, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(names)).map(Names::Several)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl<'de> Deserialize<'de> for Next {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Next;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a step's name or a map from outcome to step")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Next, E> {
                Ok(Next::To(name.to_owned()))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, edges: A) -> Result<Next, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(edges)).map(Next::ByOutcome)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl<'de> Deserialize<'de> for Candidate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Candidate;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an engine's name, or a map with `agent`, `model` or `thinking`")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Candidate, E> {
                Deserialize::deserialize(StrDeserializer::new(name)).map(Candidate::Engine)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, keys: A) -> Result<Candidate, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(keys)).map(Candidate::Settings)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl<'de> Deserialize<'de> for Attempts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Attempts;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number or a list of engines")
            }

            fn visit_u64<E: de::Error>(self, count: u64) -> Result<Attempts, E> {
                Ok(Attempts::Count(count))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, each: A) -> Result<Attempts, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(each)).map(Attempts::Each)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

fn agent_schema(_: &mut SchemaGenerator) -> Schema {
    EngineId::schema_with(&[AUTO])
}

fn steps_schema(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "minProperties": 1,
        "maxProperties": MAX_STEPS,
        "propertyNames": { "pattern": ID_PATTERN, "maxLength": MAX_ID_LENGTH, "not": { "enum": End::ALL } },
        "additionalProperties": generator.subschema_for::<Step>(),
    })
}
