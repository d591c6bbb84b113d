//! The names of engines: those that are built in, and `acp:NAME` for an agent of the loop file.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::{LazyLock, Mutex, PoisonError};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::names::ID_PATTERN;
use crate::{check_id, suggest};

const ACP: &str = "acp:";

/// A program that can take an agent's turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EngineId {
    Claude,
    Codex,
    Pi,
    /// A model on an Ollama server.
    Ollama,
    /// A model on a server with the OpenAI chat API, such as LM Studio or llama.cpp.
    OpenAiCompatible,
    /// An agent that speaks the Agent Client Protocol.
    Acp(AcpName),
}

/// `acp:` and a key of the loop file's `acpAgents`. It is interned, so that an id can be copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AcpName(&'static str);

impl AcpName {
    /// Its key in the loop file.
    pub fn key(self) -> &'static str {
        &self.0[ACP.len()..]
    }
}

impl EngineId {
    /// The built-in ones, in the order in which `auto` tries them.
    pub const ALL: &[Self] = &[
        Self::Claude,
        Self::Codex,
        Self::Pi,
        Self::Ollama,
        Self::OpenAiCompatible,
    ];

    /// The agent that has this key in `acpAgents`. Fails with the rule that the key breaks.
    pub fn acp(key: &str) -> Result<Self, String> {
        static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        check_id(key)?;
        let name = format!("{ACP}{key}");
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let known = names.get(name.as_str()).copied();
        let name = known.unwrap_or_else(|| name.leak());
        names.insert(name);
        Ok(Self::Acp(AcpName(name)))
    }

    /// The name as users write it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Ollama => "ollama",
            Self::OpenAiCompatible => "openai-compatible",
            Self::Acp(name) => name.0,
        }
    }

    /// The name that its makers use.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Pi => "pi",
            Self::Ollama => "Ollama",
            Self::OpenAiCompatible => "OpenAI-compatible server",
            Self::Acp(name) => name.key(),
        }
    }

    /// The name on npm of a built-in agent CLI.
    pub fn package(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("@anthropic-ai/claude-code"),
            Self::Codex => Some("@openai/codex"),
            Self::Pi => Some("@earendil-works/pi-coding-agent"),
            Self::Ollama | Self::OpenAiCompatible | Self::Acp(_) => None,
        }
    }

    /// The schema of an engine's name, or of one of `others`.
    pub(super) fn schema_with(others: &[&str]) -> Schema {
        let built_in = Self::ALL.iter().map(|engine| engine.as_str());
        let names: Vec<&str> = built_in.chain(others.iter().copied()).collect();
        let pattern = ID_PATTERN.replacen('^', &format!("^{ACP}"), 1);
        json_schema!({ "anyOf": [{ "enum": names }, { "type": "string", "pattern": pattern }] })
    }

    /// The engine that `text` names. Fails with a hint at the nearest name, `others` included.
    pub(super) fn parse_among(text: &str, others: &[&'static str]) -> Result<Self, String> {
        if let Some(key) = text.strip_prefix(ACP) {
            return Self::acp(key);
        }
        let found = Self::ALL.iter().find(|engine| engine.as_str() == text);
        let names = Self::names().chain(others.iter().copied());
        found.copied().ok_or_else(|| suggest(text, names))
    }

    /// What an error offers.
    fn names() -> impl Iterator<Item = &'static str> {
        let built_in = Self::ALL.iter().map(|engine| engine.as_str());
        built_in.chain(["acp:NAME"])
    }
}

impl fmt::Display for EngineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for EngineId {
    /// A hint that names the nearest engine.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse_among(text, &[])
    }
}

impl Serialize for EngineId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for EngineId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = EngineId;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an engine's name")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<EngineId, E> {
                static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| EngineId::names().collect());
                text.parse().map_err(|_| E::unknown_variant(text, &NAMES))
            }
        }

        deserializer.deserialize_str(Visitor)
    }
}

impl JsonSchema for EngineId {
    fn schema_name() -> Cow<'static, str> {
        "EngineId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut schema = Self::schema_with(&[]);
        let description =
            "A built-in engine, or `acp:NAME` for one of the loop file's `acpAgents`.";
        schema.insert("description".to_owned(), description.into());
        schema
    }
}
