//! The builder. Its whole state is the YAML in the page: each edit sends that, and gets the page
//! for the new text.

use indexmap::IndexSet;
use loopgen_ir::workflow::{self, Access, Budget, End, Readback, Step, Thinking, Workflow};
use loopgen_ir::yaml::Document;
use loopgen_ir::{Diagnostic, Diagnostics, Limits};
use serde::Serialize;
use serde_json::{Value, json};

use super::drafts;
use super::workflows::{self, EngineOption};
use crate::base::error::{Error, Result};
use crate::compile::{self, Change};
use crate::project;
use crate::project::catalog::{Item, Origin, WORKFLOWS};
use crate::web::diff::FileDiff;
use crate::web::track::Track;
use crate::web::view::{self, Problem};
use crate::web::visit::{Reply, Visit};
use crate::work::builder::seen;
use crate::work::builder::{self, Edit};
use crate::work::drafts::DraftReport;
use crate::work::workflow::Forecast;

/// What a new workflow starts as.
const BLANK: &str = "version: 1\nsteps:\n  work:\n    agent: auto\n  test:\n    check: all\n    \
                     next: { pass: done, fail: work }\n";

#[derive(Serialize)]
struct BuilderPage<'a> {
    name: &'a str,
    origin: Option<Origin>,
    yaml: &'a str,
    file: Option<Value>,
    track: Option<Track>,
    steps: Option<Vec<&'a String>>,
    step: Option<InspectedStep<'a>>,
    readback: Option<Readback>,
    mistakes: Vec<Diagnostic>,
    /// Why a run of it would not start.
    obstacles: Vec<Problem>,
    /// What a run gets where the file says nothing, and the most that the policy lets it say.
    usual: Budget,
    ceiling: Limits,
    commands: Option<IndexSet<&'a str>>,
    options: StepOptions,
    diff: FileDiff,
    changed: bool,
    lost: Vec<String>,
    /// The keywords that a copy leaves to the workflow that it is a copy of.
    left: Vec<String>,
    opened: Opened<'a>,
    /// Whether the workflow that was opened is a file of the project's own.
    own: bool,
    draft: Option<DraftReport>,
    seen: String,
    replaces: bool,
    saved: bool,
}

/// What the builder was opened on.
#[derive(Clone, Copy, Serialize)]
struct Opened<'a> {
    name: &'a str,
    /// What [`seen`] then was.
    seen: &'a str,
}

#[derive(Serialize)]
struct InspectedStep<'a> {
    name: &'a str,
    /// The outcome on whose edge a new step would go.
    onward: Option<String>,
    #[serde(flatten)]
    step: &'a Step,
}

#[derive(Serialize)]
struct StepOptions {
    engines: Vec<EngineOption>,
    thinking: &'static [Thinking],
    access: &'static [Access],
    ends: &'static [End],
}

pub(in crate::web) fn open(visit: &Visit) -> Result<Reply> {
    let name = visit.field("workflow");
    let draft = draft(visit).and_then(|draft| Some((draft.yaml?, draft.seen)));
    let (drafted, seen_then) = draft.unzip();
    let text = match drafted {
        Some(text) => text,
        // It comes from no file, so any that has its name would be replaced.
        None if visit.given("blank").is_some() => {
            return render(visit, name, BLANK, "", Opened { name: "", seen: "" });
        }
        None => {
            let item = WORKFLOWS.find(visit.root(), name)?;
            if item.document().is_err() {
                let name: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
                return Ok(visit.redirect(&format!("workflows/{}/file", name.replace('+', "%20"))));
            }
            item.editable()
        }
    }
    .replace("\r\n", "\n");
    let seen = &seen_then.map_or_else(|| builder::seen_now(visit.root(), Some(name)), Ok)?;
    render(
        visit,
        name,
        &text,
        visit.field("step"),
        Opened { name, seen },
    )
}

/// The draft that is being edited, unless it has been saved or discarded meanwhile.
fn draft(visit: &Visit) -> Option<DraftReport> {
    visit.given("draft")?;
    drafts::find(visit).and_then(|handle| handle.report()).ok()
}

pub(in crate::web) fn edit(visit: &Visit) -> Result<Reply> {
    let text = visit.text("yaml");
    let step = visit.field("step");
    let value = visit.field("value").trim();
    let (action, subject) = visit
        .field("edit")
        .split_once(':')
        .unwrap_or((visit.field("edit"), ""));
    let fresh = unused_name(&text, subject);
    let edit = match action {
        "set" => Some(Edit::Set {
            keys: vec!["steps", step, subject],
            value: setting(visit, subject)?,
        }),
        "file" => Some(Edit::Set {
            keys: subject.split('.').collect(),
            value: setting(visit, subject)?,
        }),
        "route" => Some(Edit::Route {
            step,
            outcome: subject,
            target: value,
        }),
        "outcome" => Some(Edit::Route {
            step,
            outcome: value,
            target: End::Stop.as_str(),
        }),
        "unroute" => Some(Edit::RemoveOutcome {
            step,
            outcome: subject,
        }),
        "add" => Some(Edit::Add {
            after: step,
            name: &fresh,
            kind: subject,
        }),
        "remove" => Some(Edit::Remove { step }),
        "rename" => Some(Edit::Rename { step, name: value }),
        _ => None,
    };
    let selected = match action {
        "add" => fresh.as_str(),
        "remove" => "",
        "rename" => value,
        "select" => subject,
        _ => step,
    };
    let text = edit.map_or_else(|| Ok(text.clone()), |edit| builder::revise(&text, &edit))?;
    render(
        visit,
        visit.field("name").trim(),
        &text,
        selected,
        Opened {
            name: visit.field("source"),
            seen: visit.field("opened"),
        },
    )
}

pub(in crate::web) fn save(visit: &Visit) -> Result<Reply> {
    let name = visit.field("name").trim();
    let (text, _) = as_saved(visit, name, &visit.text("yaml"), visit.field("source"))?;
    let change = builder::saving(visit.root(), name, &text)?;
    workflow::load(name, &Document::new(&change.path, &text))?;
    if seen(&change) != visit.field("seen") {
        return Err(Error::new(format!(
            "nothing was saved, because {} has changed since this diff",
            change.path
        ))
        .help("close this, and review again to see the new diff"));
    }
    let hidden = builder::named(visit.root(), name)?.filter(|it| it.origin != Origin::Project);
    if let Some(item) = hidden.filter(|_| visit.field("replace") != name) {
        let message = format!(
            "nothing was saved, because `{name}` is {} workflow",
            item.origin.whose()
        );
        return Err(
            Error::new(message).help("choose another name, or tick the box to take its place")
        );
    }
    compile::write(visit.root(), &[change])?;
    if let Ok(handle) = drafts::find(visit) {
        handle.discard()?;
    }
    Ok(visit.redirect(&format!("workflows/{name}?saved=1")))
}

/// What `text` is saved as under `name`, and the keywords that it then leaves to `source`.
fn as_saved(visit: &Visit, name: &str, text: &str, source: &str) -> Result<(String, Vec<String>)> {
    if name == source {
        return Ok((text.to_owned(), Vec::new()));
    }
    let left = builder::shared_keywords(visit.root(), source, text)?;
    Ok((builder::without_keywords(text, &left)?, left))
}

fn render(
    visit: &Visit,
    name: &str,
    text: &str,
    selected: &str,
    opened: Opened<'_>,
) -> Result<Reply> {
    let (saved_text, left) = as_saved(visit, name, text, opened.name)?;
    let change = builder::saving(visit.root(), name, &saved_text)?;
    let document = Document::new(&change.path, text);
    let file: Option<Value> = document.parse().ok();
    let sketch = workflow::sketch(name, &document);
    let loaded = workflow::load(name, &document);
    let project = project::load_if_any(visit.root()).ok().flatten();
    let forecast = match visit.field("edit") {
        "review" | "name" => Forecast::thorough(visit.root()),
        _ => Forecast::of(visit.root()),
    };
    let obstacles = loaded.iter().flat_map(|flow| forecast.obstacles(flow));

    // A built-in has no file yet, and what matters is how the copy differs from it.
    let shelf = WORKFLOWS.list(visit.root())?;
    let current = shelf.iter().find(|item| item.id == name);
    let old = current.map(Item::editable);
    let shown = Change {
        before: (change.before.clone()).or(old.clone().map(String::into_bytes)),
        ..change.clone()
    };
    let page = BuilderPage {
        name,
        origin: current.map(|item| item.origin),
        yaml: text,
        track: sketch.as_ref().map(Track::of),
        steps: sketch.as_ref().map(|sketch| sketch.steps.keys().collect()),
        step: (sketch.as_ref().zip(file.as_ref()))
            .and_then(|(sketch, file)| inspect(sketch, file, selected)),
        file,
        readback: loaded.as_ref().ok().map(|flow| Readback {
            budget: forecast.budget(flow),
            ..flow.readback()
        }),
        obstacles: obstacles.map(|error| Problem::of(&error)).collect(),
        mistakes: loaded.err().map(Diagnostics::into_vec).unwrap_or_default(),
        usual: forecast.policy().cap(Budget::default()),
        ceiling: forecast.policy().budget_ceiling,
        commands: project.as_ref().map(|it| it.project.command_names()),
        options: StepOptions {
            engines: workflows::engines(visit),
            thinking: Thinking::ALL,
            access: Access::ALL,
            ends: End::ALL,
        },
        diff: FileDiff::of(&shown),
        changed: shown.before != shown.after,
        lost: old
            .map(|old| project::yaml_editor::lost_comments(&old, &saved_text))
            .unwrap_or_default(),
        left,
        opened,
        own: (shelf.iter()).any(|item| item.id == opened.name && item.origin == Origin::Project),
        draft: draft(visit),
        seen: seen(&change),
        replaces: change.before.is_some() && seen(&change) != opened.seen,
        saved: visit.given("saved").is_some(),
    };
    view::page(visit, "builder.html", &page)
}

/// The step called `name`, or else the first.
fn inspect<'a>(sketch: &'a Workflow, file: &Value, name: &str) -> Option<InspectedStep<'a>> {
    let (name, step) = sketch.steps.get_key_value(name).or(sketch.steps.first())?;
    Some(InspectedStep {
        onward: builder::first_outcome(file, name),
        name,
        step,
    })
}

/// A control's value as the file should hold it under `key`. A blank one is null, which removes the
/// key.
fn setting(visit: &Visit, key: &str) -> Result<Value> {
    let names = |text: &str| {
        text.split([',', ' '])
            .filter(|name| !name.is_empty())
            .map(Value::from)
            .collect::<Vec<_>>()
    };
    let Some(text) = visit.given("value") else {
        // Without these keys the step would be of no kind, and so drop off the track.
        return Ok(match key {
            "check" => "all".into(),
            "gate" => "".into(),
            _ => Value::Null,
        });
    };
    Ok(match key {
        "reads" => names(text).into(),
        "keywords" => text
            .split(',')
            .map(str::trim)
            .filter(|word| !word.is_empty())
            .collect(),
        "check" if names(text).len() > 1 => names(text).into(),
        "interactive" => true.into(),
        "rounds" | "attempts" | "budget.turns" => visit.whole("value", u32::MAX)?.into(),
        "budget.usd" | "budget.minutes" => {
            // As text, a whole number has no point.
            let amount = visit.amount("value")?.unwrap_or_default().to_string();
            json!(amount.parse::<serde_json::Number>().ok())
        }
        "prompt" | "gate" | "description" if text.contains('\n') => {
            format!("{}\n", visit.text("value").trim()).into()
        }
        _ => text.into(),
    })
}

/// A name for a new step of `kind`.
fn unused_name(text: &str, kind: &str) -> String {
    let file = Document::new("", text).parse::<Value>().unwrap_or_default();
    let stem = if kind == "pullRequest" {
        "pull-request"
    } else {
        kind
    };
    [stem.to_owned()]
        .into_iter()
        .chain((2..1000).map(|number| format!("{stem}-{number}")))
        .find(|name| file["steps"].get(name).is_none())
        .unwrap_or_default()
}
