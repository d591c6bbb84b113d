//! Needs you: every open gate, and what came of the last decisions.

use serde::Serialize;

use super::gates::{self, GateCard};
use crate::base::error::Result;
use crate::web::view::{self, Problem};
use crate::web::visit::{Reply, Visit};
use crate::work::inbox::{self, Decided, Need};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct InboxPage {
    /// The gates that were asked before the one that was just decided.
    before: Vec<GateCard>,
    /// That decision, which stands where its gate stood.
    latest: Option<DecidedLine>,
    after: Vec<GateCard>,
    decided: Vec<DecidedLine>,
    /// Whether any of the decisions has left something to be done by hand.
    has_advice: bool,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct DecidedLine {
    #[serde(flatten)]
    decided: Decided,
    page: String,
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let (needs, mut problems) = inbox::open(visit.root())?;
    let mut decided = inbox::lately(visit.root()).unwrap_or_else(|problem| {
        problems.push(problem);
        Vec::new()
    });
    let has_advice = decided.iter().any(|one| one.outcome.advice.is_some());
    let is_latest = |one: &Decided| one.decision.gate == visit.field("decided");
    let latest = decided.iter().position(is_latest);
    let latest = latest.map(|index| decided.remove(index));
    let asked_at = latest.as_ref().map(|latest| latest.opened_at);
    let (before, after) = (needs.iter().filter_map(Need::waiting))
        .partition(|waiting| Some(waiting.gate.opened_at) < asked_at);
    let page = InboxPage {
        before: gates::cards(visit, before)?,
        latest: latest.map(line),
        after: gates::cards(visit, after)?,
        decided: decided.into_iter().map(line).collect(),
        has_advice,
        problems: problems.iter().map(Problem::of).collect(),
    };
    view::page(visit, "inbox.html", &page)
}

fn line(decided: Decided) -> DecidedLine {
    DecidedLine {
        page: gates::page_of(&decided.owner),
        decided,
    }
}
