//! The workflows that a project has, and the drafts of others.

use loopgen_ir::Models;
use loopgen_ir::workflow::EngineId;
use serde::Serialize;

use crate::agents::engine;
use crate::base::error::{Error, Result};
use crate::base::spend::dollars;
use crate::project;
use crate::project::catalog::{self, Item, Origin, WORKFLOWS};
use crate::web::track::Track;
use crate::web::view::{self, Problem};
use crate::web::visit::{Reply, Visit};
use crate::work::drafter;
use crate::work::drafts::{DraftReport, Drafts};
use crate::work::workflow::Forecast;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WorkflowsPage<'a> {
    workflows: Vec<WorkflowCard>,
    engines: Vec<EngineOption>,
    drafts: Vec<DraftReport>,
    draft_limit: String,
    problems: Vec<Problem>,
    /// The workflow that has just been given this name, or has just lost its file.
    renamed: Option<&'a str>,
    removed: Option<&'a str>,
}

#[derive(Serialize)]
pub(super) struct WorkflowCard {
    name: String,
    origin: &'static str,
    /// Whose workflow of this name it takes the place of.
    replaces: Option<Origin>,
    description: Option<String>,
    budget: Option<String>,
    track: Option<Track>,
    mistake: Option<String>,
    /// Whether the builder can open it, as it can any mistake in the text.
    opens: bool,
    /// The first reason why a run of it would not start, if it is not a built-in.
    obstacle: Option<String>,
}

#[derive(Serialize)]
pub(super) struct EngineOption {
    id: EngineId,
    title: &'static str,
    installed: bool,
}

pub(in crate::web) fn list(visit: &Visit) -> Result<Reply> {
    let forecast = Forecast::of(visit.root());
    let (drafts, problems) = Drafts::open(visit.root())?.reports()?;
    let page = WorkflowsPage {
        workflows: cards_in(visit, &forecast)?,
        engines: engines(visit),
        drafts,
        draft_limit: dollars(drafter::limit(forecast.policy())).replace(".00", ""),
        problems: problems.iter().map(Problem::of).collect(),
        renamed: visit.given("renamed"),
        removed: visit.given("removed"),
    };
    view::page(visit, "workflows.html", &page)
}

/// Every workflow, the project's own first. A broken one is listed with its mistake.
pub(super) fn cards(visit: &Visit) -> Result<Vec<WorkflowCard>> {
    cards_in(visit, &Forecast::of(visit.root()))
}

fn cards_in(visit: &Visit, forecast: &Forecast) -> Result<Vec<WorkflowCard>> {
    let card = |item: &Item| {
        let loaded = catalog::workflow(item);
        let workflow = loaded.as_ref().ok();
        let own = workflow.filter(|_| item.origin != Origin::BuiltIn);
        WorkflowCard {
            name: item.id.clone(),
            origin: item.origin.mark(),
            replaces: item.hidden.as_ref().map(|hidden| hidden.origin),
            description: workflow.and_then(|workflow| workflow.description.clone()),
            budget: workflow.map(|workflow| forecast.budget(workflow)),
            track: workflow.map(Track::of),
            mistake: loaded.as_ref().err().map(Error::cause),
            opens: item.document().is_ok(),
            obstacle: own.and_then(|own| forecast.obstacles(own).first().map(Error::cause)),
        }
    };
    let mut items = WORKFLOWS.list(visit.root())?;
    items.sort_by_key(|item| item.origin.mark().is_empty());
    Ok(items.iter().map(card).collect())
}

/// A model server counts as installed, since only asking it could tell.
pub(super) fn engines(visit: &Visit) -> Vec<EngineOption> {
    // A loop file that does not load is reported by whatever needs its rules.
    let loaded = project::load_if_any(visit.root()).ok().flatten();
    let models = loaded.map_or_else(Models::default, |loaded| loaded.project.models);
    let option = |id: EngineId| EngineOption {
        id,
        title: id.title(),
        installed: engine::open(id, &models).is_ok(),
    };
    models.engines().into_iter().map(option).collect()
}
