//! What needs a person: each gate beside its evidence, edits of a plan, and the decision.

use serde_json::{Value, json};

use crate::error::Result;
use crate::gate::{Evidence, EvidenceKind, Waiting};
use crate::web::visit::{Reply, Visit};
use crate::web::{diff, view};
use crate::workflow::state::{Output, Run};
use crate::workflow::{self, Edit, Handle, Runs};

pub(in crate::web) fn inbox(visit: &Visit) -> Result<Reply> {
    let (all, problems) = Runs::open(visit.root())?.all()?;
    let mut open: Vec<_> =
        all.iter().filter_map(|(handle, run)| Some((workflow::waiting(handle, run)?, run))).collect();
    open.sort_by_key(|(waiting, _)| waiting.gate.opened_at);
    let context = json!({
        "gates": open.iter().map(|(waiting, run)| card(visit, waiting, run)).collect::<Result<Vec<_>>>()?,
        "problems": problems.iter().map(view::describe).collect::<Vec<_>>(),
    });
    view::page(visit, "inbox.html", context)
}

/// A run's open gate as the `gate` macro takes it.
pub(super) fn card(visit: &Visit, waiting: &Waiting, run: &Run) -> Result<Value> {
    let mut card = plain_card(waiting);
    card["page"] = format!("runs/{}", run.id()).into();
    if let Some(document) = run.editable() {
        let versions: Vec<&Output> = run.versions(&document.step).collect();
        let chosen = |side: &str, usual: usize| {
            let number = visit.parsed(&format!("{side}-{}", waiting.gate.id))?.unwrap_or(usual);
            Result::<_>::Ok(versions.iter().copied().find(|output| output.version == number).unwrap_or(document))
        };
        let (old, new) = (chosen("old", document.version - 1)?, chosen("new", document.version)?);
        card["document"] = json!({
            "version": document.version,
            "versions": versions,
            "old": old.version,
            "new": new.version,
            "diff": diff::File::single(&old.compare(new)),
        });
    }
    Ok(card)
}

/// A gate with nothing to edit.
fn plain_card(waiting: &Waiting) -> Value {
    let files = |evidence: &Evidence| match evidence.kind {
        EvidenceKind::Diff => diff::files(&evidence.text),
        _ => Vec::new(),
    };
    let mut card = json!(waiting);
    for (index, evidence) in waiting.evidence.iter().enumerate() {
        card["evidence"][index]["files"] = json!(files(evidence));
    }
    card["document"] = Value::Null;
    card
}

pub(in crate::web) fn decide(visit: &Visit) -> Result<Reply> {
    let (handle, gate) = workflow::find_gate(&Runs::open(visit.root())?, visit.field("gate"))?;
    workflow::decide(&handle, &gate, visit.field("choice"), Some(&visit.text("message")), document(visit, &handle)?)?;
    workflow::detach(&handle)?;
    Ok(back(visit, &handle))
}

pub(in crate::web) fn edit(visit: &Visit) -> Result<Reply> {
    let (handle, gate) = workflow::find_gate(&Runs::open(visit.root())?, visit.field("gate"))?;
    if let Some(edit) = document(visit, &handle)? {
        workflow::edit(&handle, &gate, edit)?;
    }
    Ok(back(visit, &handle))
}

/// The document as the page had it. It is sent even if unchanged, so that nobody locks a version they have not seen.
fn document(visit: &Visit, handle: &Handle) -> Result<Option<Edit>> {
    let Some(replaces) = visit.parsed("version")? else { return Ok(None) };
    let (text, run) = (visit.text("text"), handle.load()?);
    // A text box changes line endings, and that alone is no edit.
    let untouched = run.editable().filter(|old| old.text.replace("\r\n", "\n").replace('\r', "\n") == text);
    Ok(Some(Edit { text: untouched.map_or(text, |old| old.text.clone()), replaces }))
}

fn back(visit: &Visit, handle: &Handle) -> Reply {
    if visit.field("from") == "inbox" {
        visit.redirect("inbox")
    } else {
        visit.redirect(&format!("runs/{}", handle.id))
    }
}
