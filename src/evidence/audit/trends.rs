//! How the work is going: what passes at first try, what is sent back, what is found and what it
//! costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::brief::{Brief, Effort};
use crate::base::spend::Spend;
use crate::base::{clock, page};
use crate::evidence::ledger::{RunResult, TestState};

const MAX_TESTS: usize = 10;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Trends {
    #[serde(flatten)]
    pub(crate) total: Figures,
    /// From 0 to 1.
    pub(crate) first_try_rate: Option<f64>,
    pub(crate) by_day: BTreeMap<Date, Figures>,
    /// The commonest first.
    pub(crate) findings: Vec<KindCount>,
    /// Those that most often failed or were flaky.
    pub(crate) tests: Vec<TestCount>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Figures {
    /// Pieces of work that have been checked.
    pub(crate) checked: u64,
    pub(crate) passed_first_try: u64,
    pub(crate) send_backs: u64,
    /// Of the agents that loopgen ran. `None` if it ran none.
    pub(crate) spend: Option<Spend>,
}

/// A finding counts once, however many runs found it.
#[derive(Default, Serialize)]
pub(crate) struct KindCount {
    pub(crate) kind: String,
    pub(crate) found: u64,
    pub(crate) approved: u64,
    pub(crate) rejected: u64,
}

/// In how many runs.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TestCount {
    pub(crate) name: String,
    pub(crate) failed: u64,
    pub(crate) flaky: u64,
    pub(crate) last_seen: Timestamp,
}

/// A workflow run or a driven run whose journal is at hand, which says more than its entries do.
pub(crate) struct OwnRun<'a> {
    pub(crate) id: &'a str,
    pub(crate) at: Timestamp,
    pub(crate) effort: Effort,
}

impl Trends {
    /// `runs` are all that there are, oldest first: what came before `since` says whether a try is
    /// the first.
    pub(crate) fn of<'a>(
        runs: impl Iterator<Item = &'a Brief> + Clone,
        own: impl Iterator<Item = OwnRun<'a>>,
        since: Timestamp,
    ) -> Self {
        let mut trends = Self::default();
        for (at, effort) in efforts(runs.clone(), own) {
            if at >= since {
                trends.total.add(effort);
                trends.by_day.entry(clock::day(at)).or_default().add(effort);
            }
        }
        let runs = runs.filter(move |run| run.at >= since);
        Self {
            first_try_rate: page::share(trends.total.passed_first_try, trends.total.checked),
            findings: findings(runs.clone()),
            tests: tests(runs),
            ..trends
        }
    }
}

impl Figures {
    fn add(&mut self, effort: Effort) {
        self.checked += u64::from(effort.first_try.is_some());
        self.passed_first_try += u64::from(effort.first_try == Some(true));
        self.send_backs = self.send_backs.saturating_add(effort.send_backs);
        if let Some(spend) = effort.spend {
            *self.spend.get_or_insert_default() += spend;
        }
    }
}

/// Where somebody's runs of a loop stand.
enum Streak<'a> {
    Failing,
    Passed { tree: Option<&'a str> },
}

fn efforts<'a>(
    runs: impl Iterator<Item = &'a Brief>,
    own: impl Iterator<Item = OwnRun<'a>>,
) -> Vec<(Timestamp, Effort)> {
    let mut all = Vec::new();
    // Each entry of a run has its totals so far, so the last one counts.
    let mut by_run = IndexMap::new();
    let mut streaks = HashMap::new();
    for run in runs.filter(|run| run.step.is_none()) {
        match (run.effort.as_deref(), &run.run) {
            (Some(effort), Some(id)) => drop(by_run.insert(id.as_str(), (run.at, *effort))),
            (Some(effort), None) => all.push((run.at, *effort)),
            (None, _) => {
                let streak = streaks.entry((&run.loop_id, &run.user, &run.conversation));
                all.push((run.at, one_try(run, streak.or_insert(None))));
            }
        }
    }
    by_run.extend(own.map(|run| (run.id, (run.at, run.effort))));
    all.extend(by_run.into_values());
    all
}

/// A piece of work is somebody's runs of a loop up to a pass or a hand-back.
fn one_try<'a>(run: &'a Brief, streak: &mut Option<Streak<'a>>) -> Effort {
    let tree = run.tree.as_deref();
    let is_first = match streak {
        None => true,
        Some(Streak::Failing) => false,
        // Checking the same files again is no new work.
        Some(Streak::Passed { tree: passed }) => tree.is_none() || *passed != tree,
    };
    *streak = match run.result {
        RunResult::Passed => Some(Streak::Passed { tree }),
        RunResult::Failed => Some(Streak::Failing),
        RunResult::HandedBack => None,
        _ => return Effort::default(),
    };
    Effort {
        first_try: is_first.then_some(run.result == RunResult::Passed),
        send_backs: u64::from(run.result == RunResult::Failed && run.agent.is_some()),
        spend: None,
    }
}

fn findings<'a>(runs: impl Iterator<Item = &'a Brief>) -> Vec<KindCount> {
    let mut rulings = HashMap::new();
    for found in runs.flat_map(|run| &run.findings) {
        let ruling = rulings.entry((&found.kind, &found.id)).or_insert(None);
        *ruling = found.is_approved.or(*ruling);
    }
    let mut kinds = BTreeMap::<_, KindCount>::new();
    for ((kind, _), is_approved) in rulings {
        let count = kinds.entry(kind).or_default();
        count.kind.clone_from(kind);
        count.found += 1;
        count.approved += u64::from(is_approved == Some(true));
        count.rejected += u64::from(is_approved == Some(false));
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by_key(|count| Reverse(count.found));
    kinds
}

fn tests<'a>(runs: impl Iterator<Item = &'a Brief>) -> Vec<TestCount> {
    let mut tests = BTreeMap::<_, TestCount>::new();
    for run in runs.filter(|run| !run.step.as_ref().is_some_and(|step| step.wants_failure)) {
        for test in &run.tests {
            let is_flaky = test.state == TestState::Flaky;
            if is_flaky || test.state.is_failure() {
                let count = tests.entry(&test.name).or_default();
                count.name.clone_from(&test.name);
                count.failed += u64::from(!is_flaky);
                count.flaky += u64::from(is_flaky);
                count.last_seen = run.at;
            }
        }
    }
    let mut tests: Vec<_> = tests.into_values().collect();
    tests.sort_by_key(|count| Reverse((count.failed + count.flaky, count.last_seen)));
    tests.truncate(MAX_TESTS);
    tests
}
