//! The tests that an entry names: those that did not simply pass as before.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text::short_line;

/// For each check and state. The check's counts say how many there were.
const MAX_NAMED: usize = 20;
const MAX_NAME_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NamedTest {
    pub(crate) name: String,
    pub(crate) state: TestState,
    /// Where it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<usize>,
}

/// The gravest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TestState {
    NewFailure,
    /// The base could not tell whether the failure is new.
    Failure,
    AlreadyFailing,
    /// It failed, and then passed on the same files.
    Flaky,
    /// The change added it, and it passes.
    Added,
    #[serde(untagged)]
    Other(String),
}

impl NamedTest {
    pub(crate) fn new(name: &str, state: TestState, place: Option<(String, usize)>) -> Self {
        let (file, line) = place.unzip();
        Self {
            name: Self::name_for(name),
            state,
            file,
            line,
        }
    }

    pub(crate) fn name_for(title: &str) -> String {
        short_line(title, MAX_NAME_CHARS)
    }

    /// The first few of each state, the gravest first.
    pub(crate) fn select(mut all: Vec<Self>) -> Vec<Self> {
        all.sort_by(|one, other| one.state.cmp(&other.state));
        let groups = all.chunk_by(|one, other| one.state == other.state);
        let first = groups.flat_map(|group| group.iter().take(MAX_NAMED));
        first.cloned().collect()
    }

    /// Whether `part` is in its name, in any case.
    pub(crate) fn is_called(&self, part: &str) -> bool {
        self.name.to_lowercase().contains(&part.to_lowercase())
    }

    pub(crate) fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some((self.line).map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }
}

impl TestState {
    pub(crate) fn is_failure(&self) -> bool {
        *self <= Self::AlreadyFailing
    }
}

impl fmt::Display for TestState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NewFailure => "new failure",
            Self::Failure => "failed",
            Self::AlreadyFailing => "already broken",
            Self::Flaky => "flaky",
            Self::Added => "new test",
            Self::Other(word) => word,
        })
    }
}
