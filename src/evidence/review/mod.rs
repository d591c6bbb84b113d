//! What a run leaves for a person: findings to approve or reject, or work that was handed back.
//!
//! The gate is in a journal of the checkout where the run was, with the lines that show each finding.
//! The ruling goes into the ledger, where later runs and the merge gate find it.

mod desk;
mod elsewhere;

pub(crate) use elsewhere::pulse;

use self::desk::{Desk, Open};
use super::gate::{self, Choice, Concern, Decision, Evidence, EvidenceKind, Gate, Waiting};
use super::ledger::{Actor, Entry, Ledger, Mode, Ruling, Weakening};
use super::trees::Trees;
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::Git;
use crate::base::hash::sha256;
use crate::base::text::count;

pub(crate) const APPROVE: &str = "approve";
pub(crate) const REJECT: &str = "reject";
const DISMISS: &str = "dismiss";
const PREFIX: &str = "review-";
const ID_DIGITS: usize = 8;

/// An open gate, and the checkout that has it.
pub(crate) struct Review {
    root: Root,
    open: Open,
}

/// Opens the gate that a newly recorded entry calls for, in place of its loop's earlier one, and
/// returns its id.
pub(super) fn follow(root: &Root, entry: &Entry) -> Result<Option<String>> {
    // A workflow asks in its own journal.
    if entry.mode == Mode::Workflow || entry.interrupted {
        return Ok(None);
    }
    let open = gate_for(root, entry).map(|gate| Open {
        gate,
        entry: entry.clone(),
    });
    let id = open.as_ref().map(|open| open.gate.id.clone());
    Desk::of(root)?.replace(entry, open)?;
    if id.is_some() {
        elsewhere::announce(root);
    }
    Ok(id)
}

fn gate_for(root: &Root, entry: &Entry) -> Option<Gate> {
    let (question, choices, about) = if entry.hand_back().is_some() {
        let question = format!(
            "The work on `{}` was handed back, and has not passed.",
            entry.loop_id
        );
        (
            question,
            vec![Choice::new(DISMISS, "takes this out of the inbox")],
            entry.hash.clone(),
        )
    } else if entry.needs_only_approval() {
        let ids = entry.unapproved().map(|found| found.id.as_str()).collect();
        (question(entry), choices().into(), ids)
    } else {
        return None;
    };
    // The same findings keep their id from run to run, and an answer can decide no others.
    let digest = sha256(format!(
        "{} {} {about}",
        root.path().display(),
        desk::subject(entry)
    ));
    Some(Gate {
        id: format!("{PREFIX}{}", &digest[..ID_DIGITS]),
        question,
        choices,
        opened_at: entry.timestamp,
        tree: entry.git.tree.clone(),
    })
}

pub(crate) fn question(entry: &Entry) -> String {
    let findings = count(entry.unapproved().count(), "finding");
    format!("The checks pass, with {findings}. Is the change meant to do this?")
}

pub(crate) fn choices() -> [Choice; 2] {
    [
        Choice::new(APPROVE, "accepts these findings, and no others"),
        Choice::new(REJECT, "fails the work until they are undone"),
    ]
}

/// Each finding that is still to be approved, with the lines that show it.
pub(crate) fn evidence(entry: &Entry) -> impl Iterator<Item = Evidence> {
    entry.unapproved().map(|found: &Weakening| {
        Evidence::new(
            EvidenceKind::Finding,
            found.describe(),
            found.detail.clone(),
        )
    })
}

pub(crate) fn ruling(decision: &Decision) -> Ruling {
    Ruling {
        approved: decision.choice == APPROVE,
        by: decision.by.clone(),
        at: decision.decided_at,
        message: decision.message.clone(),
    }
}

/// Fails in an agent's shell.
pub(crate) fn require_person() -> Result<()> {
    gate::require_person("approve a finding")?;
    match crate::evidence::ledger::agent_of_this_shell() {
        None => Ok(()),
        Some((name, _)) => Err(Error::new(format!(
            "only a person can approve a finding, and {name} says that an agent started this"
        ))
        .help(
            "a person decides it in a terminal of their own, with `loopgen inbox` or `loopgen ui`",
        )),
    }
}

/// The lines that show a finding, as the edit and, if one is quoted, the old test's failure.
pub(crate) fn edit_and_failure(detail: &str) -> (&str, Option<String>) {
    let lines = detail.split_inclusive('\n');
    let before = lines.take_while(|line| !line.starts_with("As it stood, "));
    let (edit, failure) = detail.split_at(before.map(str::len).sum());
    let unquoted = failure
        .lines()
        .map(|line| line.strip_prefix("| ").unwrap_or(line));
    let failure = unquoted.collect::<Vec<_>>().join("\n");
    (edit, Some(failure).filter(|failure| !failure.is_empty()))
}

/// The open gates in every checkout of the project, and why any could not be read.
pub(crate) fn all(root: &Root) -> (Vec<Review>, Vec<Error>) {
    let mut reviews = Vec::new();
    let mut problems = Vec::new();
    let others = elsewhere::checkouts(root).unwrap_or_default();
    for root in std::iter::once(root.clone()).chain(others) {
        match Desk::of(&root).and_then(|desk| desk.open()) {
            Ok(open) => reviews.extend(open.into_iter().map(|open| Review {
                root: root.clone(),
                open,
            })),
            Err(error) => problems.push(error),
        }
    }
    (reviews, problems)
}

impl Review {
    pub(crate) fn id(&self) -> &str {
        &self.open.gate.id
    }

    pub(crate) fn gate(&self) -> &Gate {
        &self.open.gate
    }

    /// The run of a loop that it is about.
    pub(crate) fn entry(&self) -> &Entry {
        &self.open.entry
    }

    pub(crate) fn subject(&self) -> String {
        format!("the change in {}", self.root.path().display())
    }

    pub(crate) fn waiting(&self) -> Waiting {
        let Open { gate, entry } = &self.open;
        let reason = entry
            .hand_back()
            .map(|reason| Evidence::note("the reason".to_owned(), reason.to_owned()));
        let kind = match reason {
            Some(_) => Concern::HandBack,
            None => Concern::Findings,
        };
        let asker = format!("loop {}", entry.loop_id);
        Waiting {
            stale: reason.is_none() && self.present_tree() != gate.tree,
            evidence: reason.into_iter().chain(evidence(entry)).collect(),
            entry: Some(entry.hash.clone()),
            ..Waiting::new(kind, gate.clone(), asker, self.subject())
        }
    }

    /// Returns the decision, and the entry that records it if it is a ruling.
    pub(crate) fn decide(
        &self,
        choice: &str,
        message: Option<&str>,
    ) -> Result<(Decision, Option<Entry>)> {
        let actor = Actor::current(&Git::at(self.root.path()));
        let mut decision = self.open.gate.decide(choice, message, &actor.user)?;
        if choice == APPROVE {
            require_person()?;
        }
        decision.tree = self.present_tree();
        let settle = |mut entry: Entry| {
            if choice == DISMISS {
                return Ok(None);
            }
            entry.take_ruling(&ruling(&decision));
            entry
                .extra
                .insert("decides".to_owned(), entry.hash.clone().into());
            entry.entry_id = uuid::Uuid::new_v4().to_string();
            entry.timestamp = clock::now()?;
            entry.set_aside.clear();
            if !entry.passed {
                entry.changed_files.versions.clear();
            }
            Ledger::open(&self.root)?.append(&mut entry)?;
            Ok(Some(entry))
        };
        let entry = Desk::of(&self.root)?.close(self.id(), settle)?;
        Ok((decision, entry))
    }

    fn present_tree(&self) -> Option<String> {
        let trees = Trees::open(&self.root).ok()?;
        trees.hash(&trees.working_lightly().ok()?).ok()
    }
}
