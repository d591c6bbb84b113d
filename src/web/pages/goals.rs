//! Goals: their todos, who holds them, the quota and the evidence.

use std::time::Duration;

use indexmap::IndexSet;
use loopgen_ir::workflow::Checks;
use serde::Serialize;

use super::gates::{self, GateCard};
use super::meter::Meter;
use crate::base::clock::span;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::spend::dollars;
use crate::base::text::short_line;
use crate::project::{self, catalog::WORKFLOWS};
use crate::web::view::{self, Problem};
use crate::web::visit::{Reply, Visit};
use crate::work::goal::{self, GoalReport, Goals, Review, TodoReport};

const TOTAL: &str = "Total spend";

#[derive(Serialize)]
struct GoalsPage {
    rows: Vec<GoalRow>,
    problems: Vec<Problem>,
    /// What the last sync did, and what it could not do.
    synced: Vec<String>,
    unsynced: Vec<String>,
}

#[derive(Serialize)]
struct GoalRow {
    progress: (usize, usize),
    goal: GoalReport,
}

#[derive(Serialize)]
struct GoalPage<'a> {
    goal: &'a GoalReport,
    proofs: Vec<Option<ProofLine>>,
    meters: Vec<Meter>,
    period: Option<String>,
    gates: Vec<GateCard>,
    /// What a new todo can be checked by, and be done with.
    checks: Vec<String>,
    workflows: Vec<String>,
}

#[derive(Serialize)]
struct ProofLine {
    passed: bool,
    text: String,
    remarks: Vec<String>,
}

pub(in crate::web) fn list(visit: &Visit) -> Result<Reply> {
    let (all, problems) = Goals::open(visit.root())?.all()?;
    let rows = all.into_iter().rev().map(|(handle, goal)| {
        let goal = GoalReport::of(&handle, goal)?;
        Ok(GoalRow {
            progress: goal.progress(),
            goal,
        })
    });
    let page = GoalsPage {
        rows: rows.collect::<Result<_>>()?,
        problems: problems.iter().map(Problem::of).collect(),
        synced: visit.all("synced").map(str::to_owned).collect(),
        unsynced: visit.all("unsynced").map(str::to_owned).collect(),
    };
    view::page(visit, "goals.html", &page)
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let review = Review::of(&Goals::open(visit.root())?.find(visit.field("goal"))?)?;
    let report = &review.report;
    let proof = |todo: &TodoReport| {
        let proof = todo.proof()?;
        Some(ProofLine {
            passed: proof.passed,
            text: proof.to_string(),
            remarks: proof
                .failures
                .iter()
                .cloned()
                .chain(review.caveats(proof))
                .collect(),
        })
    };
    let page = GoalPage {
        goal: report,
        proofs: report.todos.iter().map(proof).collect(),
        meters: meters(report),
        period: report
            .quota
            .per_seconds
            .map(|seconds| span(Duration::from_secs(seconds))),
        gates: gates::cards(visit, report.gates.clone())?,
        checks: check_names(visit.root()),
        workflows: (WORKFLOWS.list(visit.root()).unwrap_or_default().into_iter())
            .map(|item| item.id)
            .collect(),
    };
    view::page(visit, "goal.html", &page)
}

/// Exchanges all goals with the usual remote. The outcome is in the address, so that it outlasts
/// the page's refreshing.
pub(in crate::web) fn sync(visit: &Visit) -> Result<Reply> {
    const MOST_LINES: usize = 10;
    let synced = goal::sync(&Goals::open(visit.root())?, None, None)?;
    let news = synced
        .goals
        .iter()
        .filter(|goal| goal.has_news())
        .map(|goal| match goal.clashes.len() {
            0 => goal.summary(),
            _ => format!(
                "{} Its notes say how its clashes were settled.",
                goal.summary()
            ),
        });
    let mut query = form_urlencoded::Serializer::new(String::new());
    for line in [synced.conclusion()]
        .into_iter()
        .chain(news.take(MOST_LINES))
    {
        query.append_pair("synced", &line);
    }
    for problem in synced.problems.iter().take(MOST_LINES) {
        query.append_pair(
            "unsynced",
            &short_line(&problem.to_string().replace("\nhelp:", ";"), 600),
        );
    }
    Ok(visit.redirect(&format!("goals?{}", query.finish())))
}

/// How far the goal is, what it has used of each limit, and all that it has ever cost.
fn meters(report: &GoalReport) -> Vec<Meter> {
    let GoalReport { used, quota, .. } = report;
    let (over, all) = report.progress();
    let has_period = quota.per_seconds.is_some();
    let mut meters = vec![
        Meter::count("Todos", over as u64, Some(all as u64)),
        Meter::count("Turns", used.turns.into(), quota.turns.map(u64::from)),
        Meter::count("Tokens", used.tokens, quota.tokens),
        Meter {
            label: if has_period { "Spend" } else { TOTAL },
            used: used.cost(),
            of: quota.usd.map(dollars),
            share: quota.usd.map(|usd| used.known_usd / usd),
        },
    ];
    meters.extend(has_period.then(|| Meter {
        label: TOTAL,
        used: report.spend.cost(),
        of: None,
        share: None,
    }));
    meters
}

/// The names that a todo can have as checks. A loop file that does not load has none.
fn check_names(root: &Root) -> Vec<String> {
    let Ok(Some(loaded)) = project::load_if_any(root) else {
        return Vec::new();
    };
    let checks = Checks::All.look_up(&loaded.project).unwrap_or_default();
    let names: IndexSet<String> = checks.into_iter().filter_map(|check| check.name).collect();
    names.into_iter().collect()
}
