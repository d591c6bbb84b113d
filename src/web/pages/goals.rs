//! Goals: their todos, who holds them, the quota and the evidence.

use std::time::Duration;

use serde_json::{Value, json};

use super::gates;
use crate::budget::{dollars, span};
use crate::error::{Error, Result};
use crate::goal::{self, Goals, Mode, Quota, Report, Review, TodoReport};
use crate::page::share;
use crate::web::view;
use crate::web::visit::{Reply, Visit};

pub(in crate::web) fn list(visit: &Visit) -> Result<Reply> {
    let (all, problems) = Goals::open(visit.root())?.all()?;
    let mut rows = Vec::new();
    for (handle, goal) in all.into_iter().rev() {
        let report = Report::of(&handle, goal)?;
        rows.push(json!({ "progress": report.progress(), "goal": report }));
    }
    let problems: Vec<Value> = problems.iter().map(view::describe).collect();
    view::page(visit, "goals.html", json!({ "rows": rows, "problems": problems }))
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let review = Review::of(&Goals::open(visit.root())?.find(visit.field("goal"))?)?;
    let report = &review.report;
    let proof = |todo: &TodoReport| {
        let proof = todo.proof()?;
        let remarks: Vec<String> = proof.failures.iter().cloned().chain(review.caveats(proof)).collect();
        Some(json!({ "passed": proof.passed, "text": proof.to_string(), "remarks": remarks }))
    };
    let context = json!({
        "goal": report,
        "proofs": report.todos.iter().map(proof).collect::<Vec<_>>(),
        "meters": meters(report),
        "period": report.quota.per_seconds.map(|seconds| span(Duration::from_secs(seconds))),
        "gates": report.gates.iter().map(|waiting| gates::card(visit, waiting)).collect::<Result<Vec<_>>>()?,
    });
    view::page(visit, "goal.html", context)
}

/// Pauses, resumes or closes a goal.
pub(in crate::web) fn switch(visit: &Visit) -> Result<Reply> {
    let handle = Goals::open(visit.root())?.find(visit.field("goal"))?;
    let mode: Mode = serde_json::from_value(visit.field("mode").into())
        .map_err(|_| Error::new("a goal can be open, paused or closed").help("use the buttons on its page"))?;
    goal::set_mode(&handle, mode, None, Quota::default())?;
    Ok(visit.redirect(&format!("goals/{}", handle.id)))
}

/// How far the goal is, then what it has used of each limit.
fn meters(report: &Report) -> Value {
    let (used, quota, (over, all)) = (report.used, report.quota, report.progress());
    let turns = share(used.turns.into(), quota.turns.unwrap_or(0).into());
    let spend = quota.usd.map(|usd| used.known_usd / usd);
    json!([
        { "label": "Todos", "used": over, "of": all, "share": share(over as u64, all as u64) },
        { "label": "Turns", "used": used.turns, "of": quota.turns, "share": turns },
        { "label": "Spend", "used": used.cost(), "of": quota.usd.map(dollars), "share": spend },
        { "label": "Tokens", "used": used.tokens, "of": quota.tokens, "share": share(used.tokens, quota.tokens.unwrap_or(0)) },
    ])
}
