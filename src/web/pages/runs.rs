//! One run on its track, and the ways to resume or end it.

use serde::Serialize;

use super::activity::Activity;
use super::gates::{self, GateCard};
use super::meter::Meter;
use crate::base::clock::span;
use crate::base::error::Result;
use crate::base::text::{quote, title};
use crate::evidence::verify::rules::RulesOrigin;
use crate::web::track::Track;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::budget::Limit;
use crate::work::workflow::state::Run;
use crate::work::workflow::{self, Reopening, RunHandle, RunReport, RunStatus, Runs};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RunPage<'a> {
    run: RunReport,
    status: RunStatus,
    open: bool,
    title: String,
    attachments: Vec<&'a str>,
    /// The commands of its check steps.
    checks: Vec<String>,
    rules_origin: RulesOrigin,
    track: Track,
    meters: [Meter; 4],
    gate: Option<GateCard>,
    activity: Activity,
    by_hand: Option<String>,
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let handle = find(visit)?;
    let report = RunReport::of(&handle)?;
    let (run, status) = handle.look()?;
    let is_left = report.worktree.is_some() && run.ending().is_some();
    let by_hand = is_left.then(|| {
        let folder = format!("cd {}", quote(&run.setup.folder));
        [folder]
            .into_iter()
            .chain(workflow::conversation_line(&handle, &run))
            .collect::<Vec<_>>()
            .join("\n")
    });
    let page = RunPage {
        run: report,
        status,
        open: run.ending().is_none(),
        title: title(&run.setup.task),
        attachments: run
            .setup
            .attachments
            .iter()
            .map(|file| file.name.as_str())
            .collect(),
        checks: workflow::checks_of(&run),
        rules_origin: run.setup.rules_origin,
        track: Track::of_run(&run, status),
        meters: meters(&run),
        gate: workflow::waiting(&handle, &run)
            .map(|waiting| gates::card(visit, waiting))
            .transpose()?,
        activity: Activity::of(&handle, visit.parsed("at")?, visit.given("step"))?,
        by_hand,
    };
    view::page(visit, "run.html", &page)
}

pub(in crate::web) fn resume(visit: &Visit) -> Result<Reply> {
    act(visit, |handle| {
        workflow::release(handle, visit.given("now").is_some())?;
        workflow::detach(handle)
    })
}

pub(in crate::web) fn say(visit: &Visit) -> Result<Reply> {
    let interrupts = visit.given("interrupt").is_some();
    act(visit, |handle| {
        workflow::say(handle, &visit.text("message"), interrupts).map(drop)
    })
}

pub(in crate::web) fn reopen(visit: &Visit) -> Result<Reply> {
    let message = visit.text("message");
    let request = Reopening {
        message: visit.given("message").map(|_| message.as_str()),
        with_comments: visit.given("comments").is_some(),
        step: None,
    };
    act(visit, |handle| {
        workflow::reopen(handle, &request, &mut |_| {})?;
        workflow::detach(handle)
    })
}

pub(in crate::web) fn pause(visit: &Visit) -> Result<Reply> {
    act(visit, |handle| workflow::pause(handle).map(drop))
}

pub(in crate::web) fn cancel(visit: &Visit) -> Result<Reply> {
    act(visit, |handle| {
        workflow::cancel(handle, &mut |_| {}).map(drop)
    })
}

pub(in crate::web) fn take_over(visit: &Visit) -> Result<Reply> {
    act(visit, |handle| {
        workflow::take_over(handle, &mut |_| {}).map(drop)
    })
}

fn act(visit: &Visit, action: impl FnOnce(&RunHandle) -> Result<()>) -> Result<Reply> {
    let handle = find(visit)?;
    action(&handle)?;
    Ok(visit.redirect(&format!("runs/{}", handle.id)))
}

fn find(visit: &Visit) -> Result<RunHandle> {
    Runs::open(visit.root())?.find(visit.field("run"))
}

/// What has been spent of each limit.
fn meters(run: &Run) -> [Meter; 4] {
    let spend = run.spend;
    let budget = run.budget();
    let meter = |label, used, limit: Limit, share| Meter {
        label,
        used,
        of: Some(limit.of(&budget)),
        share: Some(share),
    };
    [
        meter(
            "Spend",
            spend.cost(),
            Limit::Usd,
            spend.known_usd / budget.usd,
        ),
        meter(
            "Work",
            span(spend.time()),
            Limit::Minutes,
            spend.time().div_duration_f64(budget.time()),
        ),
        Meter::count("Turns", spend.turns.into(), Some(budget.turns.into())),
        Meter::count("Tokens", spend.tokens, budget.tokens),
    ]
}
