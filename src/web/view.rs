//! Templates and static files, and what every page's frame needs.
//!
//! All are embedded. A debug build reads them from `$LOOPGEN_WEB_DIR` instead, if set, so that an
//! edit needs no build.

use std::path::Path;

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse};
use include_dir::{Dir, include_dir};
use loopgen_ir::paths;
use minijinja::Value;
use minijinja::value::Serde;
use serde::Serialize;

use super::markdown;
use super::visit::{Reply, Visit};
use crate::base::error::{Error, Result};
use crate::base::fs::Stamp;
use crate::base::{hash, page};
use crate::evidence::{audit, review};
use crate::project::{self, team};
use crate::work::drafts::Drafts;
use crate::work::goal::Goals;
use crate::work::inbox;
use crate::work::workflow::Runs;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/web/templates");
static ASSETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/web/assets");
/// What a template sees: `site`, beside the fields of its own page.
#[derive(Serialize)]
struct Framed<'a, P> {
    site: Frame,
    #[serde(flatten)]
    page: &'a P,
}

#[derive(Serialize)]
struct Frame {
    base: String,
    name: String,
    demo: bool,
    home: Option<String>,
    waiting: usize,
}

/// An error as the `problem` macro takes it.
#[derive(Serialize)]
pub(super) struct Problem {
    message: String,
    help: Option<String>,
    detail: Option<String>,
    field: Option<String>,
}

#[derive(Serialize)]
struct ProblemPage {
    problem: Problem,
}

/// Renders the template `name` with the fields of `page`.
pub(super) fn page(visit: &Visit, name: &str, page: &impl Serialize) -> Result<Reply> {
    let framed = Framed {
        site: frame(visit),
        page,
    };
    Ok(Html(page::screen(part(name, &framed)?)).into_response())
}

/// HTML to go into a page, which screens it.
pub(super) fn part(name: &str, context: &impl Serialize) -> Result<String> {
    let render = || {
        let mut environment = page::environment()?;
        // With the app's layout in its place, a dashboard appears inside the app.
        environment.remove_template("layout.html");
        environment.add_template("dashboard.html", audit::DASHBOARD)?;
        environment.add_template("team-dashboard.html", team::report::DASHBOARD)?;
        environment.set_loader(|name| Ok(source(&TEMPLATES, "templates", name)));
        environment.add_filter("markdown", |text: &str| {
            Value::from_safe_string(markdown::render(text))
        });
        environment.add_filter("ticks", |text: &str| {
            Value::from_safe_string(markdown::ticks(text))
        });
        environment.add_filter("query", |text: &str| {
            form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>()
        });
        // Only in a query does a plus stand for a space.
        environment.add_filter("segment", |text: &str| {
            let encoded: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
            encoded.replace('+', "%20")
        });
        environment.get_template(name)?.render(Serde(context))
    };
    render().map_err(|error| Error::new(format!("cannot render {name}: {error}")))
}

/// The page for an error. A form that gets it shows only its message, and keeps what was typed.
pub(super) fn problem(visit: &Visit, status: StatusCode, error: &Error) -> Reply {
    let shown = page(
        visit,
        "problem.html",
        &ProblemPage {
            problem: Problem::of(error),
        },
    );
    (
        status,
        shown.unwrap_or_else(|_| error.to_string().into_response()),
    )
        .into_response()
}

impl Problem {
    pub(super) fn of(error: &Error) -> Self {
        if let Error::Message { message, help, .. } = error {
            return Self {
                message: message.clone(),
                help: help.clone(),
                detail: None,
                field: error.field().map(str::to_owned),
            };
        }
        let detail = error
            .to_string()
            .split_once('\n')
            .map(|(_, rest)| rest.to_owned());
        Self {
            message: error.cause(),
            help: None,
            detail,
            field: None,
        }
    }
}

#[expect(clippy::unnecessary_wraps, reason = "every page has this signature")]
pub(super) fn not_found(visit: &Visit) -> Result<Reply> {
    Ok(problem(
        visit,
        StatusCode::NOT_FOUND,
        &Error::new("there is no such page").help("choose one from the menu"),
    ))
}

pub(super) fn asset(visit: &Visit) -> Result<Reply> {
    let name = visit.field("file");
    let text = if name == "page.css" {
        Some(page::STYLE.to_owned())
    } else {
        source(&ASSETS, "assets", name)
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => "image/svg+xml",
    };
    text.map_or_else(
        || not_found(visit),
        |text| Ok(([(header::CONTENT_TYPE, kind)], text).into_response()),
    )
}

/// What an open page asks for each second, to learn whether it is out of date.
#[expect(clippy::unnecessary_wraps, reason = "every page has this signature")]
pub(super) fn pulse(visit: &Visit) -> Result<Reply> {
    let runs = Runs::open(visit.root())
        .and_then(|runs| runs.pulse())
        .unwrap_or_default();
    let goals = Goals::open(visit.root())
        .and_then(|goals| goals.pulse())
        .unwrap_or_default();
    let drafts = Drafts::open(visit.root())
        .and_then(|drafts| drafts.pulse())
        .unwrap_or_default();
    let ledger = audit::pulse(visit.root()).unwrap_or_default();
    let reviews = review::pulse(visit.root()).unwrap_or_default();
    let decided = project::main_checkout(visit.root())
        .map(|home| Stamp::of(&home.path().join(paths::LOCAL).join("decided.jsonl")))
        .unwrap_or_default();
    let all = format!("{runs} {goals} {drafts} {ledger} {reviews} {decided:?}");
    Ok(hash::sha256(all).into_response())
}

fn frame(visit: &Visit) -> Frame {
    Frame {
        base: visit.site.base.clone(),
        name: visit.root().name(),
        demo: visit.site.is_demo(),
        home: visit.app.find(|_| true).map(|site| site.base.clone()),
        waiting: inbox::size(visit.root()),
    }
}

fn source(embedded: &Dir<'_>, folder: &str, name: &str) -> Option<String> {
    match std::env::var_os("LOOPGEN_WEB_DIR")
        .filter(|_| cfg!(debug_assertions) && !name.contains(['/', '\\']))
    {
        Some(sources) => std::fs::read_to_string(Path::new(&sources).join(folder).join(name)).ok(),
        None => embedded.get_file(name)?.contents_utf8().map(str::to_owned),
    }
}
