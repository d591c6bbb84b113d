//! Writing a task, and starting a run on it.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use loopgen_ir::Limits;
use serde::Serialize;

use super::branches::{self, BranchOption};
use super::workflows::{self, EngineOption, WorkflowCard};
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::project::catalog::{self, WORKFLOWS};
use crate::web::view::{self, Problem};
use crate::web::visit::{Reply, Visit};
use crate::work::workflow::{self, Prospect, StartRequest, Whence, task};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TaskPage<'a> {
    workflows: Vec<WorkflowCard>,
    chosen: &'a str,
    engines: Vec<EngineOption>,
    checked_out: Option<&'a str>,
    branches: &'a [BranchOption],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OutsetPart {
    prospect: Option<Prospect>,
    problem: Option<Problem>,
    with_working_copy: bool,
}

#[derive(Serialize)]
struct SuggestionPart<'a> {
    name: &'a str,
    matched: &'a [&'a str],
}

pub(in crate::web) fn compose(visit: &Visit) -> Result<Reply> {
    // What is wrong with the repository is said with the outset.
    let offer = branches::offer(visit.root()).ok();
    let page = TaskPage {
        checked_out: offer.as_ref().and_then(|it| it.checked_out.as_deref()),
        branches: offer.as_ref().map_or(&[], |it| &it.branches),
        workflows: workflows::cards(visit)?,
        chosen: visit
            .given("workflow")
            .unwrap_or(catalog::FALLBACK_WORKFLOW),
        engines: workflows::engines(visit),
    };
    view::page(visit, "task.html", &page)
}

/// Where the run would start, and what it would push. A reason why it cannot start is an answer too.
pub(in crate::web) fn outset(visit: &Visit) -> Result<Reply> {
    let whence = whence(visit);
    let prospect = WORKFLOWS
        .find(visit.root(), visit.field("workflow"))
        .and_then(|item| catalog::workflow(&item))
        .and_then(|workflow| Prospect::of(visit.root(), &workflow, whence));
    let part = OutsetPart {
        problem: prospect.as_ref().err().map(Problem::of),
        prospect: prospect.ok(),
        with_working_copy: whence.with_working_copy,
    };
    view::page(visit, "outset.html", &part)
}

fn whence(visit: &Visit) -> Whence<'_> {
    Whence {
        from: visit.given("from"),
        base: visit.given("base"),
        with_working_copy: visit.given("fromWorkingCopy").is_some(),
    }
}

pub(in crate::web) fn suggest(visit: &Visit) -> Result<Reply> {
    let task = visit.given("task").ok_or_else(|| {
        Error::new("the task is empty")
            .help("say what you want done")
            .at("task")
    })?;
    let all: Vec<_> = WORKFLOWS
        .list(visit.root())?
        .into_iter()
        .filter_map(|item| {
            catalog::workflow(&item)
                .ok()
                .map(|workflow| (item, workflow))
        })
        .collect();
    let suggestions = catalog::suggest_workflows(task, &all);
    let best = suggestions
        .first()
        .ok_or_else(|| Error::new("no workflow suits this task").help("choose one yourself"))?;
    view::page(
        visit,
        "suggestion.html",
        &SuggestionPart {
            name: &best.workflow.name,
            matched: &best.matched,
        },
    )
}

pub(in crate::web) fn start(visit: &Visit) -> Result<Reply> {
    let uploads = tempfile::tempdir()
        .map_err(|error| Error::io("make a folder in", std::env::temp_dir(), &error))?;
    let attachments = unpack(visit, uploads.path())?;
    let typed = visit.text("task");
    let task = match visit.given("issue") {
        Some(issue) => {
            let issue = task::of_issue(visit.root(), issue).map_err(|error| error.at("issue"))?;
            format!("{issue}\n\n{typed}").trim_end().to_owned()
        }
        None => typed,
    };
    let request = StartRequest {
        task: &task,
        attachments: &attachments,
        engine: visit.parsed("engine")?,
        model: visit.given("model"),
        budget: Limits {
            usd: visit.amount("usd")?,
            minutes: visit.amount("minutes")?,
            turns: visit.whole("turns", u32::MAX)?,
            tokens: visit.whole("tokens", u32::MAX)?.map(u64::from),
        },
        whence: whence(visit),
        unattended: visit.given("unattended").is_some(),
    };
    let mut staleness = None;
    let started = workflow::start(visit.root(), visit.field("workflow"), &request, |notice| {
        staleness.clone_from(&notice.staleness);
    });
    // A run shows the warning on its page. A refusal has no page, and may be due to the stale
    // files.
    let explain = |message| {
        let warning = staleness.map(|warning| format!("\nWarning: {warning}"));
        without_folders(message, &attachments) + &warning.unwrap_or_default()
    };
    let started = started.map_err(|error| error.reword(explain))?;
    workflow::detach(&started.handle)?;
    Ok(visit.redirect(&format!("runs/{}", started.handle.id)))
}

/// Writes each upload into a folder of its own, since two may have one name.
fn unpack(visit: &Visit, folder: &Path) -> Result<Vec<PathBuf>> {
    let write = |(index, (name, content)): (usize, (&str, &str))| {
        let unreadable = || {
            Error::new(format!("the attachment `{name}` did not arrive whole"))
                .help("attach it again")
        };
        let path = folder
            .join(index.to_string())
            .join(Path::new(name).file_name().ok_or_else(unreadable)?);
        fs::write_atomic(
            &path,
            &BASE64_STANDARD.decode(content).map_err(|_| unreadable())?,
        )?;
        Ok(path)
    };
    visit
        .all("file.name")
        .zip(visit.all("file.content"))
        .enumerate()
        .map(write)
        .collect()
}

/// The person knows an attachment by its name, and not by where it was unpacked.
fn without_folders(message: String, attachments: &[PathBuf]) -> String {
    attachments.iter().fold(message, |message, path| {
        message.replace(
            &*path.to_string_lossy(),
            &path.file_name().unwrap_or_default().to_string_lossy(),
        )
    })
}
