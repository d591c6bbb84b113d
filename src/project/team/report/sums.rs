//! Runs added up: in all, and by day, workflow, person and gate.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use crate::base::clock;
use crate::base::page::{self, Timeline};
use crate::base::spend::Spend;
use crate::project::team::record::{ReportedOutcome, ReportedRun};

const MAX_NAME_BYTES: usize = 200;
/// A larger cost is a mistake, and enough of them would add up to infinity.
const MAX_USD: f64 = 1e9;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Figures {
    #[serde(flatten)]
    pub(crate) total: Tally,
    /// Oldest first, in UTC.
    pub(crate) by_day: Vec<Row<Date>>,
    /// The dearest first.
    pub(crate) by_workflow: Vec<Row>,
    /// The busiest first.
    pub(crate) by_person: Vec<Row>,
    pub(crate) decisions: Waits,
    /// The one that held runs up longest first.
    pub(crate) by_gate: Vec<GateSums>,
}

#[derive(Serialize)]
pub(crate) struct Row<Name = String> {
    pub(crate) name: Name,
    #[serde(flatten)]
    pub(crate) tally: Tally,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tally {
    pub(crate) runs: u64,
    pub(crate) done: u64,
    pub(crate) failed: u64,
    pub(crate) stopped: u64,
    pub(crate) cancelled: u64,
    /// From 0 to 1.
    pub(crate) done_rate: Option<f64>,
    pub(crate) spend: Spend,
    /// Runs with a turn whose engine gave no cost.
    pub(crate) unpriced: u64,
}

#[derive(Serialize)]
pub(crate) struct GateSums {
    pub(crate) workflow: String,
    pub(crate) step: String,
    pub(crate) choices: BTreeMap<String, u64>,
    #[serde(flatten)]
    pub(crate) waits: Waits,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Waits {
    pub(crate) asked: u64,
    pub(crate) median_seconds: u64,
    pub(crate) longest_seconds: u64,
    pub(crate) total_seconds: u64,
}

#[derive(Default)]
pub(super) struct Sums {
    since: Option<Timestamp>,
    seen: HashSet<u128>,
    total: Tally,
    by_day: BTreeMap<Date, Tally>,
    by_workflow: BTreeMap<String, Tally>,
    by_person: BTreeMap<String, Tally>,
    /// By workflow and step.
    by_gate: BTreeMap<(String, String), Asked>,
}

#[derive(Default)]
struct Asked {
    choices: BTreeMap<String, u64>,
    seconds: Vec<u32>,
}

impl Sums {
    pub(super) fn since(since: Option<Timestamp>) -> Self {
        Self {
            since,
            ..Self::default()
        }
    }

    /// Counts a run, once however often it is met. `None` if the record makes no sense.
    pub(super) fn add(&mut self, record: ReportedRun) -> Option<()> {
        let id = u128::from_str_radix(&record.id, 16).ok()?;
        let ReportedRun { outcome, spend, .. } = record;
        if !spend
            .usd
            .iter()
            .chain([&spend.known_usd])
            .all(|usd| (0.0..MAX_USD).contains(usd))
        {
            return None;
        }
        if self.since.is_some_and(|since| record.ended_at < since) || !self.seen.insert(id) {
            return Some(());
        }
        let workflow = name(record.workflow);
        for decision in record.decisions {
            let asked = self
                .by_gate
                .entry((workflow.clone(), name(decision.step)))
                .or_default();
            *asked
                .choices
                .entry(decision.choice.map_or_else(|| "no answer".into(), name))
                .or_default() += 1;
            asked.seconds.push(decision.waited_seconds);
        }
        self.total.add(outcome, spend);
        self.by_day
            .entry(clock::day(record.ended_at))
            .or_default()
            .add(outcome, spend);
        self.by_workflow
            .entry(workflow)
            .or_default()
            .add(outcome, spend);
        self.by_person
            .entry(name(record.by))
            .or_default()
            .add(outcome, spend);
        Some(())
    }

    pub(super) fn finish(self) -> Figures {
        let decisions = Waits::of(
            self.by_gate
                .values()
                .flat_map(|asked| &asked.seconds)
                .copied()
                .collect(),
        );
        let gate = |((workflow, step), Asked { choices, seconds })| GateSums {
            workflow,
            step,
            choices,
            waits: Waits::of(seconds),
        };
        let mut by_gate: Vec<GateSums> = self.by_gate.into_iter().map(gate).collect();
        let mut by_workflow = rows(self.by_workflow);
        let mut by_person = rows(self.by_person);
        by_gate.sort_by_key(|gate| Reverse(gate.waits.total_seconds));
        by_workflow.sort_by(|one, other| {
            other
                .tally
                .spend
                .known_usd
                .total_cmp(&one.tally.spend.known_usd)
        });
        by_person.sort_by_key(|row| Reverse(row.tally.runs));
        Figures {
            total: self.total,
            by_day: rows(self.by_day),
            by_workflow,
            by_person,
            decisions,
            by_gate,
        }
    }
}

impl Figures {
    pub(super) fn timeline(&self) -> Timeline {
        Timeline::new(
            &self
                .by_day
                .iter()
                .map(|day| (day.name, day.tally.outcomes()))
                .collect(),
        )
    }
}

impl Tally {
    /// Done, failed, stopped and cancelled.
    pub(crate) fn outcomes(&self) -> [u64; 4] {
        [self.done, self.failed, self.stopped, self.cancelled]
    }

    fn add(&mut self, outcome: ReportedOutcome, spend: Spend) {
        self.runs += 1;
        *match outcome {
            ReportedOutcome::Done => &mut self.done,
            ReportedOutcome::Failed => &mut self.failed,
            ReportedOutcome::Stopped => &mut self.stopped,
            ReportedOutcome::Cancelled => &mut self.cancelled,
        } += 1;
        self.done_rate = page::share(self.done, self.runs);
        self.spend += spend;
        self.unpriced += u64::from(spend.usd.is_none());
    }
}

impl Waits {
    fn of(mut seconds: Vec<u32>) -> Self {
        seconds.sort_unstable();
        let at = |index: usize| seconds.get(index).copied().map_or(0, u64::from);
        let last = seconds.len().saturating_sub(1);
        Self {
            asked: seconds.len() as u64,
            median_seconds: at(last / 2).midpoint(at(seconds.len() / 2)),
            longest_seconds: at(last),
            total_seconds: seconds.iter().copied().map(u64::from).sum(),
        }
    }
}

fn rows<Name>(tallies: BTreeMap<Name, Tally>) -> Vec<Row<Name>> {
    tallies
        .into_iter()
        .map(|(name, tally)| Row { name, tally })
        .collect()
}

/// Anyone with access may have written a name, so it is cut to a length that is safe to keep and to
/// show.
fn name(text: String) -> String {
    if text.len() <= MAX_NAME_BYTES {
        text
    } else {
        text[..text.floor_char_boundary(MAX_NAME_BYTES)].to_owned()
    }
}
