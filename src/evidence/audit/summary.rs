//! Counts of what a ledger's runs did, in all and by loop, actor and mode.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Serialize, Serializer};

use super::integrity::{self, Integrity};
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::{clock, page};
use crate::evidence::attest::{Bundles, Tier, Verifier};
use crate::evidence::ledger::{Entry, Ledger, RunResult, Since};

/// Summarises the project's runs from `since` on. Edited lines are left out, and lost ones come
/// from git.
pub(crate) fn summarize(
    root: &Root,
    since: Option<&Since>,
    verifier: Option<&Verifier>,
) -> Result<(Summary, Integrity)> {
    let mut summary = Summary::default();
    let bundles = Bundles::of_project(root)?;
    let parts = Ledger::open(root)?.parts()?;
    let integrity = integrity::survey(&parts, Some(root), |_, entry| {
        if Since::covers(since, &entry) {
            summary.add(
                &entry,
                &Tally::of(&entry, Tier::of(&entry, &bundles, verifier)),
            );
        }
    })?;
    Ok((summary, integrity))
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    #[serde(flatten)]
    pub(crate) total: Tally,
    pub(crate) by_loop: Groups,
    pub(crate) by_actor: Groups,
    pub(crate) by_mode: Groups,
    /// Passes and failures.
    #[serde(skip)]
    pub(super) by_day: BTreeMap<Date, [u64; 2]>,
}

impl Summary {
    pub(super) fn add(&mut self, entry: &Entry, run: &Tally) {
        let groups = [&entry.loop_id, &entry.actor.user, entry.mode.as_str()];
        self.add_to(groups, entry.timestamp, run);
    }

    pub(super) fn add_to(&mut self, [loop_id, user, mode]: [&str; 3], at: Timestamp, run: &Tally) {
        self.total.add(run);
        self.by_loop.add(loop_id, run);
        self.by_actor.add(user, run);
        self.by_mode.add(mode, run);
        let [passed, failed] = self.by_day.entry(clock::day(at)).or_default();
        *passed += run.passed;
        *failed += run.failed;
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tally {
    pub(crate) runs: u64,
    pub(crate) passed: u64,
    pub(crate) failed: u64,
    /// From 0 to 1, of those two. A run that waits, was handed back or lacked a program is neither.
    pub(crate) pass_rate: Option<f64>,
    /// Forbidden files that changed.
    pub(crate) violations: u64,
    /// Runs that found their checks weakened.
    pub(crate) weakened: u64,
    pub(crate) blocked_actions: u64,
    /// Runs whose signature verified.
    pub(crate) attested: u64,
    /// Runs that make out to be attested, but were not or could not be verified.
    pub(crate) claimed: u64,
    pub(crate) first_run: Option<Timestamp>,
    pub(crate) last_run: Option<Timestamp>,
}

impl Tally {
    pub(super) fn of(entry: &Entry, tier: Tier) -> Self {
        let attempts = entry.driven.iter().flat_map(|driven| &driven.attempts);
        let has_failed = matches!(entry.result(), RunResult::Failed | RunResult::Interrupted);
        Self {
            runs: 1,
            passed: entry.passed.into(),
            failed: has_failed.into(),
            pass_rate: (entry.passed || has_failed).then_some(entry.passed.into()),
            violations: entry.forbidden.violations.len() as u64,
            weakened: (!entry.weakening.is_empty()).into(),
            blocked_actions: attempts.map(|attempt| attempt.blocked.len() as u64).sum(),
            attested: (tier == Tier::Attested).into(),
            claimed: (tier == Tier::Claimed).into(),
            first_run: Some(entry.timestamp),
            last_run: Some(entry.timestamp),
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.runs += other.runs;
        self.passed += other.passed;
        self.failed += other.failed;
        self.pass_rate = page::share(self.passed, self.passed + self.failed);
        self.violations += other.violations;
        self.weakened += other.weakened;
        self.blocked_actions += other.blocked_actions;
        self.attested += other.attested;
        self.claimed += other.claimed;
        self.first_run = self.first_run.into_iter().chain(other.first_run).min();
        self.last_run = self.last_run.max(other.last_run);
    }
}

/// A tally for each name. In JSON it is a list of [`rows`](Self::rows).
#[derive(Debug, Default)]
pub(crate) struct Groups(BTreeMap<String, Tally>);

#[derive(Serialize)]
pub(crate) struct Row<'a> {
    pub(crate) name: &'a str,
    #[serde(flatten)]
    pub(crate) tally: &'a Tally,
}

impl Groups {
    fn add(&mut self, name: &str, run: &Tally) {
        self.0
            .entry(if name.is_empty() { "unknown" } else { name }.to_owned())
            .or_default()
            .add(run);
    }

    /// The busiest first.
    pub(crate) fn rows(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<_> = self
            .0
            .iter()
            .map(|(name, tally)| Row { name, tally })
            .collect();
        rows.sort_by_key(|row| Reverse(row.tally.runs));
        rows
    }
}

impl Serialize for Groups {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.rows().serialize(serializer)
    }
}
