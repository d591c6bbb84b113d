//! A question that waits for a person, the evidence that goes with it, and their decision.
//!
//! Whoever asks keeps the gate and the decision in its own journal, and calls [`Gate::decide`]
//! under that journal's lock, so that a gate is decided once.

use jiff::Timestamp;
use loopgen_ir::suggest;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::{clock, process};

/// Holds the run's id in the environment of every agent step.
pub(crate) const RUN_VARIABLE: &str = "LOOPGEN_RUN";

/// Whether this process belongs to a step of a workflow.
pub(crate) fn in_workflow() -> bool {
    process::variable(RUN_VARIABLE).is_some()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gate {
    /// New each time that the question is asked, so that a late answer cannot decide a later gate.
    pub(crate) id: String,
    pub(crate) question: String,
    pub(crate) choices: Vec<Choice>,
    pub(crate) opened_at: Timestamp,
    /// The tree that the question is about, if it is about one.
    pub(crate) tree: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Choice {
    pub(crate) name: String,
    /// What it leads to, in a few words.
    pub(crate) effect: String,
    pub(crate) needs_message: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Decision {
    pub(crate) gate: String,
    pub(crate) choice: String,
    pub(crate) message: Option<String>,
    pub(crate) by: String,
    pub(crate) decided_at: Timestamp,
    /// The tree at the moment of the decision.
    pub(crate) tree: Option<String>,
}

/// An open gate as the inbox shows it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Waiting {
    #[serde(flatten)]
    pub(crate) gate: Gate,
    pub(crate) kind: Concern,
    /// What asks, such as a workflow.
    pub(crate) asker: String,
    /// What it is working on.
    pub(crate) subject: String,
    /// Whether the tree has moved since the question was asked.
    pub(crate) stale: bool,
    pub(crate) evidence: Vec<Evidence>,
    /// The choice to put forward, if the evidence allows one.
    pub(crate) suggested: Option<String>,
    /// What speaks against the choice that would otherwise be put forward, as a sentence.
    pub(crate) caution: Option<String>,
    /// The hash of the ledger entry that it is about, if a loop asks.
    pub(crate) entry: Option<String>,
}

/// Why a person is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Concern {
    /// A question of a workflow, an agent or a goal.
    Question,
    Findings,
    HandBack,
    /// A run has halted, or was interrupted.
    Halt,
    /// A goal has spent its quota.
    Quota,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evidence {
    pub(crate) kind: EvidenceKind,
    pub(crate) title: String,
    pub(crate) text: String,
    /// Whether it judged a tree that has since moved.
    pub(crate) stale: bool,
    /// Whether a person may change it before they decide.
    pub(crate) editable: bool,
    /// Whether it is an agent's prose. All else is shown as it was written.
    pub(crate) markdown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum EvidenceKind {
    /// What an agent or a person wrote.
    Text,
    Checks,
    Diff,
    /// The lines that show a finding: plain text, with pieces of a diff in it.
    Finding,
}

impl Waiting {
    /// A gate with no evidence yet. Its first choice is put forward, unless that would wave findings
    /// through.
    pub(crate) fn new(kind: Concern, gate: Gate, asker: String, subject: String) -> Self {
        let first = gate.choices.first().filter(|_| kind != Concern::Findings);
        Self {
            suggested: first.map(|choice| choice.name.clone()),
            gate,
            kind,
            asker,
            subject,
            stale: false,
            evidence: Vec::new(),
            caution: None,
            entry: None,
        }
    }
}

impl Evidence {
    /// Text that is to be shown as it was written.
    pub(crate) fn note(title: String, text: String) -> Self {
        Self::new(EvidenceKind::Text, title, text)
    }

    pub(crate) fn new(kind: EvidenceKind, title: String, text: String) -> Self {
        Self {
            kind,
            title,
            text,
            stale: false,
            editable: false,
            markdown: false,
        }
    }
}

impl Choice {
    pub(crate) fn new(name: &str, effect: impl Into<String>) -> Self {
        Self {
            name: name.to_owned(),
            effect: effect.into(),
            needs_message: false,
        }
    }

    pub(crate) fn with_message(self) -> Self {
        Self {
            needs_message: true,
            ..self
        }
    }
}

impl Gate {
    /// The decision to record, if this gate offers `choice` and a person is making it.
    pub(crate) fn decide(&self, choice: &str, message: Option<&str>, by: &str) -> Result<Decision> {
        require_person("decide a gate")?;
        let message = message.filter(|message| !message.trim().is_empty());
        if self.choice(choice)?.needs_message && message.is_none() {
            return Err(
                Error::new(format!("`{choice}` needs a message")).help("give it with --message")
            );
        }
        Ok(Decision {
            gate: self.id.clone(),
            choice: choice.to_owned(),
            message: message.map(str::to_owned),
            by: by.to_owned(),
            decided_at: clock::now()?,
            tree: None,
        })
    }

    pub(crate) fn choice(&self, name: &str) -> Result<&Choice> {
        self.choices
            .iter()
            .find(|choice| choice.name == name)
            .ok_or_else(|| {
                Error::new(format!(
                    "gate {} has no choice `{}`",
                    self.id,
                    name.escape_debug()
                ))
                .help(suggest(
                    name,
                    self.choices.iter().map(|choice| &choice.name),
                ))
            })
    }
}

impl Decision {
    /// What to tell whoever comes second.
    pub(crate) fn already_made(&self) -> Error {
        Error::new(format!(
            "gate {} is already decided: {} chose `{}`",
            self.gate, self.by, self.choice
        ))
        .help("`loopgen inbox` shows what waits now")
    }
}

pub(crate) fn unknown(name: &str) -> Error {
    Error::new(format!("no gate `{}` is waiting", name.escape_debug()))
        .help("`loopgen inbox` shows what is")
}

/// Fails inside an agent step, so that an agent cannot `act` in the place of the person who
/// oversees it.
pub(crate) fn require_person(act: &str) -> Result<()> {
    match std::env::var_os(RUN_VARIABLE).filter(|run| !run.is_empty()) {
        None => Ok(()),
        Some(run) => Err(Error::new(format!(
            "only a person can {act}, and this is an agent step of run {}",
            run.display()
        ))
        .help("end your turn and say what you need; the run asks a person when it must")),
    }
}
