//! Having an agent draft a workflow, and watching, cancelling or discarding the draft.

use loopgen_ir::workflow::{self, Readback};
use loopgen_ir::yaml::Document;
use serde::Serialize;

use crate::base::error::Result;
use crate::web::track::Track;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::drafter::Order;
use crate::work::drafts::{DraftHandle, DraftReport, Drafts};

#[derive(Serialize)]
struct DraftPage {
    /// `None` once it has been saved or discarded.
    draft: Option<DraftReport>,
    track: Option<Track>,
    readback: Option<Readback>,
}

pub(in crate::web) fn order(visit: &Visit) -> Result<Reply> {
    let order = Order {
        description: visit.text("description"),
        name: visit.given("name").map(str::to_owned),
        seen: crate::work::builder::seen_now(visit.root(), visit.given("name"))?,
        engine: visit.parsed("engine")?,
        model: visit.given("model").map(str::to_owned),
    };
    let handle = Drafts::open(visit.root())?.order(&order)?;
    Ok(visit.redirect(&format!("drafts/{}", handle.id)))
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let draft = find(visit).ok().map(|it| it.report()).transpose()?;
    let workflow = draft.as_ref().and_then(|draft| {
        let document = Document::new("the draft", draft.yaml.as_ref()?);
        workflow::load(draft.name.as_ref()?, &document).ok()
    });
    let page = DraftPage {
        draft,
        track: workflow.as_ref().map(Track::of),
        readback: workflow.map(|workflow| workflow.readback()),
    };
    view::page(visit, "draft.html", &page)
}

pub(in crate::web) fn cancel(visit: &Visit) -> Result<Reply> {
    let handle = find(visit)?;
    handle.cancel()?;
    Ok(visit.redirect(&format!("drafts/{}", handle.id)))
}

pub(in crate::web) fn discard(visit: &Visit) -> Result<Reply> {
    find(visit)?.discard()?;
    Ok(visit.redirect("workflows"))
}

/// The one that the field `draft` names.
pub(super) fn find(visit: &Visit) -> Result<DraftHandle> {
    Drafts::open(visit.root())?.find(visit.field("draft"))
}
