//! A finding about a change, and a person's ruling on it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::kinds::WeakeningKind;
use crate::base::hash::sha256;
use crate::base::text::one_line;

/// In hex digits: too many for anyone to make a second finding that has the same id.
const ID_LENGTH: usize = 32;
const MAX_LISTED: usize = 200;

/// A change that makes the checks easier to pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Weakening {
    pub(crate) kind: WeakeningKind,
    pub(crate) file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
    /// Names what was found, and nothing else of the tree. An approval is bound to it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) id: String,
    /// A person's word on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ruling: Option<Ruling>,
    /// The lines that show it. They stay out of the ledger.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) detail: String,
    /// Whether it is cleared if the base's tests pass on the new code.
    #[serde(skip)]
    pub(crate) is_suspicion: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ruling {
    pub(crate) approved: bool,
    pub(crate) by: String,
    pub(crate) at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
}

impl Weakening {
    pub(crate) fn new(
        kind: WeakeningKind,
        file: &str,
        line: Option<usize>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            file: file.to_owned(),
            line,
            message: message.into(),
            ..Self::default()
        }
    }

    /// Binds it to `text`, which must change when what was found does, and with nothing else.
    pub(crate) fn about(self, text: &str) -> Self {
        let digest = sha256(json!([self.kind, self.file, text]).to_string());
        Self {
            id: digest[..ID_LENGTH].to_owned(),
            ..self
        }
    }

    pub(crate) fn showing(self, detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..self
        }
    }

    pub(crate) fn suspected(self) -> Self {
        Self {
            is_suspicion: true,
            ..self
        }
    }

    /// Its kind, as the ledger spells it.
    pub(crate) fn kind_word(&self) -> String {
        json!(self.kind).as_str().unwrap_or_default().to_owned()
    }

    pub(crate) fn is_approved(&self) -> bool {
        self.ruling.as_ref().is_some_and(|ruling| ruling.approved)
    }

    /// Where it is, and what.
    pub(crate) fn headline(&self) -> String {
        match (self.file.as_str(), self.line) {
            ("", _) => self.message.clone(),
            (file, None) => format!("{file}: {}", self.message),
            (file, Some(line)) => format!("{file}:{line}: {}", self.message),
        }
    }

    /// Its headline, with who has ruled on it.
    pub(crate) fn describe(&self) -> String {
        let Some(ruling) = &self.ruling else {
            return self.headline();
        };
        let word = if ruling.approved {
            "approved"
        } else {
            "rejected"
        };
        let why = ruling
            .message
            .as_ref()
            .map(|message| format!(": {}", one_line(message)));
        format!(
            "{} ({word} by {}{})",
            self.headline(),
            ruling.by,
            why.unwrap_or_default()
        )
    }

    /// Lets one finding stand for all that are too many to list, so that none goes unapproved.
    pub(crate) fn fold_excess(all: &mut Vec<Self>) {
        if all.len() <= MAX_LISTED {
            return;
        }
        let rest = all.split_off(MAX_LISTED - 1);
        let ids: String = rest.iter().map(|found| found.id.as_str()).collect();
        let lines: Vec<_> = rest.iter().map(Self::headline).collect();
        let message = format!("{} more findings", rest.len());
        let folded = Self::new(WeakeningKind::Many, "", None, message);
        all.push(folded.about(&ids).showing(lines.join("\n")));
    }
}
