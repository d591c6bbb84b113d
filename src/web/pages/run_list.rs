//! The list of runs: all that are under way, and those that have ended a page at a time.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::memo::Memo;
use crate::base::text::title;
use crate::project;
use crate::web::track::Track;
use crate::web::view::{self, Problem};
use crate::web::visit::{Reply, Visit};
use crate::work::index::Known;
use crate::work::workflow::state::Run;
use crate::work::workflow::{RunStatus, Runs};

/// How many ended runs a page lists.
const PAGE_ROWS: usize = 20;

/// The ended runs that each project last listed.
static DRAWN: Memo<Drawn> = Memo::new();

/// A row of an ended run follows from its journal alone, and a journal that changes is known anew.
struct Drawn {
    runs: Vec<Arc<Known<Run>>>,
    html: String,
}

#[derive(Serialize)]
struct RunsPage<'a> {
    open: Group<'a>,
    ended: Group<'a>,
    problems: Vec<Problem>,
    ready: bool,
    /// The id after which the next page starts, if there is one.
    older: Option<&'a str>,
    paged: bool,
}

#[derive(Serialize)]
struct Group<'a> {
    /// On all pages.
    count: usize,
    html: &'a str,
}

#[derive(Serialize)]
struct Rows<'a> {
    base: &'a str,
    runs: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    id: &'a str,
    title: String,
    workflow: &'a str,
    status: RunStatus,
    step: Option<&'a str>,
    cost: String,
    updated_at: Timestamp,
    track: Track,
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let index = Runs::open(visit.root())?.index()?;
    let whole = index.journals.iter().rev().filter(|it| !it.gist.is_part);
    let (ended, mut open): (Vec<_>, Vec<_>) = whole.partition(|known| known.has_ended);
    // By a run and not by a number, so that a page stays put while others end.
    let before = visit.given("before");
    let last_seen = before.and_then(|id| ended.iter().position(|known| known.slot.id == id));
    let rest = &ended[last_seen.map_or(0, |place| place + 1)..];
    let listed = &rest[..rest.len().min(PAGE_ROWS)];
    open.retain(|_| last_seen.is_none());
    let drawn = DRAWN.renew(visit.root().path(), |old| {
        let is_same = |old: &Arc<Drawn>| {
            let listed = listed.iter().map(|known| Arc::as_ptr(known));
            old.runs.iter().map(Arc::as_ptr).eq(listed)
        };
        match old.filter(is_same) {
            Some(old) => Ok(old),
            None => Ok(Arc::new(Drawn {
                html: draw(visit, listed)?,
                runs: listed.iter().copied().cloned().collect(),
            })),
        }
    })?;
    let page = RunsPage {
        open: Group {
            count: open.len(),
            html: &draw(visit, &open)?,
        },
        ended: Group {
            count: ended.len(),
            html: &drawn.html,
        },
        problems: index.problems.iter().map(Problem::of).collect(),
        ready: !ended.is_empty() || !matches!(project::load_if_any(visit.root()), Ok(None)),
        older: (listed.last().filter(|_| rest.len() > listed.len())).map(|last| &*last.slot.id),
        paged: last_seen.is_some(),
    };
    view::page(visit, "runs.html", &page)
}

fn draw(visit: &Visit, runs: &[&Arc<Known<Run>>]) -> Result<String> {
    if runs.is_empty() {
        return Ok(String::new());
    }
    let rows = Rows {
        base: &visit.site.base,
        runs: runs.iter().map(|known| row(known)).collect::<Result<_>>()?,
    };
    view::part("run-rows.html", &rows)
}

fn row(known: &Known<Run>) -> Result<Row<'_>> {
    let run = known.state()?;
    let status = RunStatus::of(&known.slot, run);
    Ok(Row {
        id: &known.slot.id,
        title: title(&run.setup.task),
        workflow: &run.setup.workflow.name,
        status,
        step: run.current_step(),
        cost: run.spend.cost(),
        updated_at: run.updated_at,
        track: Track::of_run(run, status),
    })
}
