//! A run in as little as lists, filters and trends need, so that all of a long ledger fits in memory.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::summary::Tally;
use crate::base::spend::Spend;
use crate::base::text::short_line;
use crate::evidence::attest::Tier;
use crate::evidence::ledger::{Entry, Mode, NamedTest, RunResult, TestState};

const GIST_CHARS: usize = 200;

pub(crate) struct Brief {
    /// The entry's hash, or its `entryId` if it is in no ledger.
    pub(crate) id: String,
    pub(crate) entry_id: String,
    pub(crate) at: Timestamp,
    pub(crate) result: RunResult,
    pub(crate) gist: String,
    pub(crate) loop_id: String,
    pub(crate) mode: Mode,
    pub(crate) user: String,
    pub(crate) agent: Option<String>,
    pub(crate) conversation: Option<String>,
    pub(crate) tree: Option<String>,
    /// The workflow run or the driven run that it is of.
    pub(crate) run: Option<String>,
    /// If it is the verdict of one of that run's steps.
    pub(crate) step: Option<Box<StepPlace>>,
    pub(crate) tests: Vec<NamedTest>,
    pub(crate) findings: Vec<BriefFinding>,
    /// If it sums up several tries.
    pub(crate) effort: Option<Box<Effort>>,
    pub(crate) source: Source,
    pub(super) tally: Tally,
}

/// Where the whole entry is.
pub(crate) enum Source {
    /// In the ledger's file of this name.
    Ledger(String),
    /// It was committed and is gone from the ledger, so it is kept here.
    Lost(Box<Entry>),
    /// Among this checkout's local files.
    Local,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StepPlace {
    pub(crate) name: String,
    /// The agent's step whose work it judged.
    pub(crate) after: Option<String>,
    /// Who took that, as in "Codex, round 2".
    pub(crate) by: Option<String>,
    /// Whether the workflow goes on only if it fails.
    pub(crate) wants_failure: bool,
}

impl fmt::Display for StepPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.after.as_ref().zip(self.by.as_ref()) {
            Some((after, by)) => write!(f, "{}, after {after} ({by})", self.name),
            None => f.write_str(&self.name),
        }
    }
}

pub(crate) struct BriefFinding {
    pub(crate) id: String,
    pub(crate) kind: String,
    pub(crate) is_approved: Option<bool>,
}

/// What a piece of work took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effort {
    /// Whether it passed the first time that it was checked. `None` if that is not known.
    pub(crate) first_try: Option<bool>,
    /// How often a check sent an agent back.
    pub(crate) send_backs: u64,
    pub(crate) spend: Option<Spend>,
}

impl Brief {
    pub(crate) fn of(entry: &Entry) -> Self {
        Self::placed(entry, Source::Local, Tier::Local)
    }

    pub(super) fn placed(entry: &Entry, source: Source, tier: Tier) -> Self {
        let checks = entry.verification.commands.iter();
        let findings = entry.weakening.iter().map(|found| BriefFinding {
            id: match found.id.as_str() {
                "" => found.headline(),
                id => id.to_owned(),
            },
            kind: found.kind_word(),
            is_approved: found.ruling.as_ref().map(|ruling| ruling.approved),
        });
        Self {
            id: entry.hash.clone(),
            entry_id: entry.entry_id.clone(),
            at: entry.timestamp,
            result: entry.result(),
            gist: short_line(&entry.gist(), GIST_CHARS),
            loop_id: entry.loop_id.clone(),
            mode: entry.mode.clone(),
            user: entry.actor.user.clone(),
            agent: entry.actor.agent.clone(),
            conversation: entry.actor.conversation.clone(),
            tree: entry.git.tree.clone(),
            run: entry.run().map(str::to_owned),
            step: None,
            tests: checks.flat_map(|check| check.named.clone()).collect(),
            findings: findings.collect(),
            effort: effort(entry).map(Box::new),
            source,
            tally: Tally::of(entry, tier),
        }
    }

    /// The person, and the agent that worked for them.
    pub(crate) fn by(&self) -> String {
        let with = self.agent.iter().map(|agent| format!(" with {agent}"));
        self.user.clone() + &with.collect::<String>()
    }

    pub(crate) fn is_flaky(&self) -> bool {
        self.tests.iter().any(|test| test.state == TestState::Flaky)
    }
}

fn effort(entry: &Entry) -> Option<Effort> {
    let after = |tries: u64| Effort {
        first_try: match entry.result() {
            RunResult::Passed => Some(tries <= 1),
            RunResult::Failed | RunResult::HandedBack => Some(false),
            _ => (tries > 1).then_some(false),
        },
        send_backs: tries.saturating_sub(1),
        spend: None,
    };
    if let Some(history) = entry.extra.get("workflow") {
        return Some(Effort {
            first_try: history["firstTry"].as_bool(),
            send_backs: history["sendBacks"].as_u64().unwrap_or(0),
            spend: serde_json::from_value(history["spend"].clone()).ok(),
        });
    }
    // A ruling repeats the entry that it decides, whose send-backs are counted.
    let is_ruling = entry.extra.contains_key("decides");
    match &entry.driven {
        Some(driven) => Some(after(driven.attempts.len() as u64)),
        None if entry.mode != Mode::Conversation => None,
        None if is_ruling && entry.iterations > 1 => Some(Effort::default()),
        None => Some(after(entry.iterations.into())),
    }
}
