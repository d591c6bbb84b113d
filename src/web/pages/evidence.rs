//! The dashboards and the trends, inside the app.

use jiff::Timestamp;
use loopgen_ir::Project;
use serde::Serialize;

use crate::base::clock;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::git::Git;
use crate::base::page::{Dashboard, Timeline};
use crate::base::spend::Spend;
use crate::evidence::audit::{Figures, KindCount, TestCount};
use crate::project;
use crate::project::team::Team;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::history::History;

#[derive(Serialize)]
struct EvidencePage<'a, R> {
    source: &'a str,
    since: &'a str,
    #[serde(flatten)]
    dashboard: Dashboard<'a, R>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TrendsPage<'a> {
    source: &'static str,
    since: &'a str,
    total: &'a Figures,
    first_try_rate: Option<f64>,
    findings: &'a [KindCount],
    tests: &'a [TestCount],
    tries: Timeline,
    send_backs: Timeline,
    cents: Timeline,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NoEvidencePage {
    source: &'static str,
    first_run: Option<FirstRun>,
    /// Whether there are verdicts outside the ledger.
    has_others: bool,
}

/// What it takes to record a project's first run.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case", tag = "needs")]
pub(super) enum FirstRun {
    Commit,
    SetUp,
    Command { line: String, folder: String },
}

impl FirstRun {
    pub(super) fn of(root: &Root) -> Self {
        let loaded = project::load_if_any(root).ok().flatten();
        let Some(line) = loaded.and_then(|loaded| run_line(&loaded.project)) else {
            return Self::SetUp;
        };
        match Git::at(root.path()).head() {
            Ok(Some(_)) => Self::Command {
                line,
                folder: root.name(),
            },
            _ => Self::Commit,
        }
    }
}

/// A loop that has no checks cannot run.
fn run_line(project: &Project) -> Option<String> {
    let id = &project.all_loops().find(|spec| !spec.draft)?.id;
    Some(format!("loopgen run {id}"))
}

pub(in crate::web) fn audit(visit: &Visit) -> Result<Reply> {
    let history = History::of(visit.root())?;
    match &history.sums(since(visit)?).report {
        Some(report) => dashboard(visit, "audit", report.dashboard_context(clock::now()?)),
        None => no_evidence(visit, "audit", !history.verdicts.is_empty()),
    }
}

pub(in crate::web) fn trends(visit: &Visit) -> Result<Reply> {
    let history = History::of(visit.root())?;
    let sums = history.sums(since(visit)?);
    let trends = &sums.trends;
    if history.verdicts.is_empty() && trends.by_day.is_empty() && visit.given("since").is_none() {
        return no_evidence(visit, "trends", false);
    }
    let days = || trends.by_day.iter().map(|(day, figures)| (*day, figures));
    let tries = |it: &Figures| [it.passed_first_try, it.checked - it.passed_first_try];
    let page = TrendsPage {
        source: "trends",
        since: visit.field("since"),
        total: &trends.total,
        first_try_rate: trends.first_try_rate,
        findings: &trends.findings,
        tests: &trends.tests,
        tries: Timeline::new(&days().map(|(day, it)| (day, tries(it))).collect()),
        send_backs: Timeline::new(&days().map(|(day, it)| (day, [it.send_backs])).collect()),
        cents: Timeline::new(&days().map(|(day, it)| (day, [cents(it.spend)])).collect()),
    };
    view::page(visit, "trends.html", &page)
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "it is clamped to what fits"
)]
fn cents(spend: Option<Spend>) -> u64 {
    let usd = spend.map_or(0.0, |spend| spend.known_usd);
    (usd * 100.0).round().clamp(0.0, u32::MAX.into()) as u64
}

pub(in crate::web) fn team(visit: &Visit) -> Result<Reply> {
    let Some(team) = Team::current()? else {
        return no_evidence(visit, "team", false);
    };
    let report = team.report(since(visit)?)?;
    dashboard(visit, "team", report.dashboard_context(clock::now()?))
}

fn dashboard(
    visit: &Visit,
    source: &str,
    dashboard: Dashboard<'_, impl Serialize>,
) -> Result<Reply> {
    view::page(
        visit,
        "evidence.html",
        &EvidencePage {
            source,
            since: visit.field("since"),
            dashboard,
        },
    )
}

fn no_evidence(visit: &Visit, source: &'static str, has_others: bool) -> Result<Reply> {
    let page = NoEvidencePage {
        source,
        first_run: (source != "team").then(|| FirstRun::of(visit.root())),
        has_others,
    };
    view::page(visit, "no-evidence.html", &page)
}

pub(super) fn since(visit: &Visit) -> Result<Option<Timestamp>> {
    visit
        .given("since")
        .map(|since| clock::parse_since(since, clock::now()?))
        .transpose()
}
