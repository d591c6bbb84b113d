//! A gate beside its evidence, edits of a plan, and the decision.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::patch::{self, FileDiff};
use crate::evidence::gate::{Evidence, EvidenceKind, Waiting};
use crate::evidence::review;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::goal::Goals;
use crate::work::inbox::{self, Owner, Response};
use crate::work::workflow::state::{Run, StepOutput};
use crate::work::workflow::{self, DocumentEdit, RunHandle, Runs};

/// An open gate as the `gate` macro takes it.
#[derive(Serialize)]
pub(super) struct GateCard {
    /// Without its evidence, which is in `exhibits`.
    #[serde(flatten)]
    waiting: Waiting,
    exhibits: Vec<Exhibit>,
    page: String,
    document: Option<GateDocument>,
}

#[derive(Serialize)]
struct Exhibit {
    #[serde(flatten)]
    evidence: Evidence,
    files: Option<Vec<FileDiff>>,
    finding: Option<Finding>,
}

#[derive(Serialize)]
struct Finding {
    edit: FileDiff,
    /// What the test said as it stood before the edit.
    failure: Option<String>,
}

#[derive(Serialize)]
struct GateDocument {
    version: usize,
    text: String,
    versions: Vec<StepOutput>,
    old: usize,
    new: usize,
    diff: FileDiff,
}

/// An edit that has been brought up to the latest version, and not saved.
#[derive(Serialize)]
struct MergedPage<'a> {
    version: usize,
    latest: &'a str,
    text: String,
    clashes: bool,
}

pub(super) fn cards(visit: &Visit, open: Vec<Waiting>) -> Result<Vec<GateCard>> {
    open.into_iter()
        .map(|waiting| card(visit, waiting))
        .collect()
}

pub(super) fn card(visit: &Visit, mut waiting: Waiting) -> Result<GateCard> {
    let owner = Owner::of(&waiting);
    let evidence = std::mem::take(&mut waiting.evidence);
    let document = match &owner {
        Owner::Run(id) if evidence.iter().any(|evidence| evidence.editable) => {
            let run = Runs::open(visit.root())?.slot(id)?.load()?;
            versions(visit, &waiting.gate.id, &run)?
        }
        _ => None,
    };
    Ok(GateCard {
        waiting,
        exhibits: evidence.into_iter().map(exhibit).collect(),
        page: page_of(&owner),
        document,
    })
}

fn exhibit(evidence: Evidence) -> Exhibit {
    let finding = || {
        let (edit, failure) = review::edit_and_failure(&evidence.text);
        Finding {
            edit: FileDiff::pieces(edit),
            failure,
        }
    };
    Exhibit {
        files: (evidence.kind == EvidenceKind::Diff).then(|| patch::files(&evidence.text)),
        finding: (evidence.kind == EvidenceKind::Finding).then(finding),
        evidence,
    }
}

/// The document that can be edited at the run's gate, if any, with a comparison of two of its
/// versions.
fn versions(visit: &Visit, gate: &str, run: &Run) -> Result<Option<GateDocument>> {
    let Some(document) = run.editable() else {
        return Ok(None);
    };
    let all: Vec<&StepOutput> = run.versions(&document.step).collect();
    let chosen = |side: &str, usual: usize| {
        let number = visit.parsed(&format!("{side}-{gate}"))?.unwrap_or(usual);
        Result::<_>::Ok(
            all.iter()
                .copied()
                .find(|output| output.version == number)
                .unwrap_or(document),
        )
    };
    let old = chosen("old", document.version - 1)?;
    let new = chosen("new", document.version)?;
    Ok(Some(GateDocument {
        version: document.version,
        text: document.text.clone(),
        versions: all.iter().copied().cloned().collect(),
        old: old.version,
        new: new.version,
        diff: FileDiff::single(&old.compare(new)),
    }))
}

pub(in crate::web) fn decide(visit: &Visit) -> Result<Reply> {
    let need = inbox::find(visit.root(), visit.field("gate"))?;
    let response = Response {
        choice: visit.field("choice"),
        message: Some(&visit.text("message")),
    };
    let edit = match need.editable() {
        Ok(handle) => document(visit, handle)?,
        Err(_) => None,
    };
    let settled = inbox::decide(visit.root(), &need, response, edit)?;
    if let Some(handle) = &settled.goes_on {
        workflow::detach(handle)?;
    }
    let id: String = form_urlencoded::byte_serialize(need.gate.id.as_bytes()).collect();
    back(visit, &need.owner(), &format!("inbox?decided={id}"))
}

pub(in crate::web) fn edit(visit: &Visit) -> Result<Reply> {
    let need = inbox::find(visit.root(), visit.field("gate"))?;
    let handle = need.editable()?;
    if let Some(edit) = document(visit, handle)? {
        workflow::edit(handle, &need.gate.id, edit)?;
    }
    back(visit, &need.owner(), "inbox")
}

/// Brings an edit up to the version that someone else has saved: with their changes in it, or as it
/// is.
pub(in crate::web) fn merge(visit: &Visit) -> Result<Reply> {
    let need = inbox::find(visit.root(), visit.field("gate"))?;
    let handle = need.editable()?;
    let edit = document(visit, handle)?.ok_or_else(|| {
        Error::new("the edit does not say which version it is of").help("reload the page")
    })?;
    let run = handle.load()?;
    let (edit, clashes) = match visit.field("keep") {
        "mine" => (edit, false),
        _ => edit.merged(&run)?,
    };
    let latest = run.document()?;
    let page = MergedPage {
        version: latest.version,
        latest: &latest.text,
        text: edit.text,
        clashes,
    };
    view::page(visit, "merged.html", &page)
}

/// The document as the page had it. It is sent even if unchanged, so that nobody locks a version
/// they have not seen.
fn document(visit: &Visit, handle: &RunHandle) -> Result<Option<DocumentEdit>> {
    let Some(replaces) = visit.parsed("version")? else {
        return Ok(None);
    };
    let text = visit.text("text");
    let run = handle.load()?;
    // A text box changes line endings, and that alone is no edit.
    let untouched = run
        .editable()
        .filter(|old| old.text.replace("\r\n", "\n").replace('\r', "\n") == text);
    Ok(Some(DocumentEdit {
        text: untouched.map_or(text, |old| old.text.clone()),
        replaces,
    }))
}

/// Returns to the page that the gate was on.
fn back(visit: &Visit, owner: &Owner, inbox: &str) -> Result<Reply> {
    let from = visit.field("from");
    let page = match from.strip_prefix("goals/") {
        Some(id) => page_of(&Owner::Goal(Goals::open(visit.root())?.find(id)?.id)),
        None if from == "inbox" => inbox.to_owned(),
        None => page_of(owner),
    };
    Ok(visit.redirect(&page))
}

pub(super) fn page_of(owner: &Owner) -> String {
    match owner {
        Owner::Run(id) => format!("runs/{id}"),
        Owner::Goal(id) => format!("goals/{id}"),
        Owner::Entry(hash) => format!("evidence/runs/{hash}"),
    }
}
