//! What an adapter asks for: a path, and what loopgen should own there.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The result of compiling a project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compiled {
    pub outputs: Vec<Output>,
    pub warnings: Vec<String>,
}

/// Something that should be in the project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Output {
    /// Relative to the project, with `/`.
    pub path: String,
    pub content: Content,
    /// The adapter that asked for it, unless it is always written.
    pub adapter: Option<String>,
    /// The loop that it describes, unless it is shared.
    pub loop_id: Option<String>,
    /// How much of the whole file its reader takes in.
    pub limit: Option<Limit>,
}

impl Output {
    pub fn new(path: impl Into<String>, content: Content) -> Self {
        Self { path: path.into(), content, adapter: None, loop_id: None, limit: None }
    }

    pub fn for_loop(self, id: &str) -> Self {
        Self { loop_id: Some(id.to_owned()), ..self }
    }

    pub fn within(self, limit: Limit) -> Self {
        Self { limit: Some(limit), ..self }
    }
}

/// How much of a file is loopgen's. Text uses LF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// The whole file.
    File(String),
    /// The first content of a file that is then left alone.
    Once(String),
    /// A marked block in a text file that is otherwise the user's.
    Block(String),
    /// A marked block whose one line imports `target`. It is left out if the file is `target`, or imports it already.
    Import { target: String, line: String },
    /// Entries in a JSON or TOML file that is otherwise the user's.
    Entries(Vec<Entry>),
}

/// One value in a settings file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The keys that lead to it from the top of the file.
    pub key: Vec<String>,
    pub placement: Placement,
    pub value: Value,
    /// Text that only loopgen puts in an item, by which an edited or older form of this one is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<String>,
}

/// How an [`Entry`] relates to its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Placement {
    /// One item of the list at the key.
    Item,
    /// The value at the key, unless the user has given one.
    Default,
}

impl Entry {
    pub fn item(key: &[&str], value: impl Into<Value>) -> Self {
        Self {
            key: key.iter().map(ToString::to_string).collect(),
            placement: Placement::Item,
            value: value.into(),
            mark: None,
        }
    }

    pub fn default(key: &[&str], value: impl Into<Value>) -> Self {
        Self { placement: Placement::Default, ..Self::item(key, value) }
    }
}

/// The size past which an agent cuts a file off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Limit {
    /// Codex's budget for `AGENTS.md`, in bytes.
    Codex,
    /// Windsurf's limit for a rule file, in characters.
    Windsurf,
}

impl Limit {
    /// The size of `text`, the limit, and the unit of both.
    pub fn measure(self, text: &str) -> (usize, usize, &'static str) {
        match self {
            Self::Codex => (text.len(), 32_768, "bytes"),
            Self::Windsurf => (text.chars().count(), 12_000, "characters"),
        }
    }

    /// What to do about a file that is too long.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Codex => "shorten it, or raise `project_doc_max_bytes` in .codex/config.toml",
            Self::Windsurf => "move part of it to another rule file",
        }
    }

    /// If `text` is too long, a warning about the file `path`.
    pub fn warning(self, path: &str, text: &str) -> Option<String> {
        let ((size, limit, unit), advice) = (self.measure(text), self.advice());
        (size > limit)
            .then(|| format!("{path} comes to {size} {unit}, and {self:?} reads only the first {limit}: {advice}"))
    }
}
