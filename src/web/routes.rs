//! Every address of the app, below `/TOKEN/PROJECT`.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, RawPathParams, RawQuery};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Extension, Router, middleware};

use super::pages::{
    builder, changes, conversations, drafts, entries, evidence, folders, gates, goal_forms, goals,
    inbox, run_list, runs, tasks, wizard, workflow_file, workflows,
};
use super::site::{App, Site};
use super::visit::{Reply, Visit};
use super::{guard, view};
use crate::base::error::{Error, Result};

const MAX_BODY_BYTES: usize = 2 << 20;
/// A task's attachments come with it, in base64.
const MAX_TASK_BYTES: usize = 24 << 20;

pub(super) fn router(app: Arc<App>) -> Router {
    let pages = Router::new()
        .route("/", read(|visit| Ok(visit.redirect("runs"))))
        .route("/assets/{file}", read(view::asset))
        .route("/pulse", read(view::pulse))
        .route("/setup", read(folders::choose))
        .route("/setup/open", work_out(folders::open))
        .route(
            "/setup/choices",
            read(wizard::choices).merge(work_out(wizard::choices)),
        )
        .route("/setup/plan", work_out(wizard::review))
        .route("/setup/apply", change(wizard::apply))
        .route("/setup/done", read(wizard::done))
        .route("/task", read(tasks::compose))
        .route("/task/outset", read(tasks::outset))
        .route("/task/suggest", work_out(tasks::suggest))
        .route(
            "/task/start",
            change(tasks::start).layer(DefaultBodyLimit::max(MAX_TASK_BYTES)),
        )
        .route("/runs", read(run_list::show))
        .route("/runs/{run}", read(runs::show))
        .route("/runs/{run}/changes", read(changes::show))
        .route("/runs/{run}/comment", change(changes::comment))
        .route("/runs/{run}/say", change(runs::say))
        .route("/runs/{run}/pause", change(runs::pause))
        .route("/runs/{run}/reopen", change(runs::reopen))
        .route("/runs/{run}/resume", change(runs::resume))
        .route("/runs/{run}/cancel", change(runs::cancel))
        .route("/runs/{run}/take-over", change(runs::take_over))
        .route("/conversations", read(conversations::list))
        .route("/conversations/{tree}", read(conversations::show))
        .route(
            "/conversations/{tree}/restore",
            change(conversations::restore),
        )
        .route("/inbox", read(inbox::show))
        .route("/gates/{gate}/decide", change(gates::decide))
        .route("/gates/{gate}/edit", change(gates::edit))
        .route("/gates/{gate}/merge", work_out(gates::merge))
        .route("/workflows", read(workflows::list))
        .route("/workflows/{workflow}", read(builder::open))
        .route("/workflows/{workflow}/file", read(workflow_file::show))
        .route(
            "/workflows/{workflow}/rename",
            change(workflow_file::rename),
        )
        .route(
            "/workflows/{workflow}/remove",
            change(workflow_file::remove),
        )
        .route("/builder/edit", work_out(builder::edit))
        .route("/builder/save", change(builder::save))
        .route("/builder/draft", change(drafts::order))
        .route("/drafts/{draft}", read(drafts::show))
        .route("/drafts/{draft}/cancel", change(drafts::cancel))
        .route("/drafts/{draft}/discard", change(drafts::discard))
        .route("/goals", read(goals::list))
        .route("/new-goal", read(goal_forms::compose))
        .route("/start-goal", change(goal_forms::start))
        .route("/sync-goals", change(goals::sync))
        .route("/goals/{goal}", read(goals::show))
        .route("/goals/{goal}/switch", change(goal_forms::switch))
        .route("/goals/{goal}/add", change(goal_forms::add_todo))
        .route("/goals/{goal}/drop", change(goal_forms::drop_todo))
        .route("/goals/{goal}/quota", change(goal_forms::set_quota))
        .route("/evidence", read(evidence::audit))
        .route("/evidence/runs", read(entries::list))
        .route("/evidence/runs/{entry}", read(entries::show))
        .route("/evidence/trends", read(evidence::trends))
        .route("/evidence/team", read(evidence::team))
        .fallback(read(view::not_found))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    // The guard rewrites the path, so it must be outside the router that reads it.
    Router::new()
        .fallback_service(pages)
        .layer(middleware::from_fn_with_state(app, guard::guard))
}

type Page = fn(&Visit) -> Result<Reply>;

fn read(page: Page) -> MethodRouter {
    answer(MethodFilter::GET, page)
}

/// Takes a form, and writes nothing.
fn work_out(page: Page) -> MethodRouter {
    answer(MethodFilter::POST, page)
}

/// Writes files or starts agents.
fn change(page: Page) -> MethodRouter {
    answer(MethodFilter::POST, move |visit| {
        if visit.site.is_demo() {
            return Err(Error::new("the demo is only for looking at")
                .help("open a project of your own under Set up"));
        }
        page(visit)
    })
}

/// The library blocks, so each page is worked out on a thread of its own.
fn answer(
    method: MethodFilter,
    page: impl Fn(&Visit) -> Result<Reply> + Copy + Send + Sync + 'static,
) -> MethodRouter {
    type Admitted = Extension<(Arc<App>, Arc<Site>)>;
    on(
        method,
        move |Extension((app, site)): Admitted,
              path: RawPathParams,
              RawQuery(query): RawQuery,
              body: Bytes| async move {
            let mut fields: Vec<_> = path
                .iter()
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect();
            let respond = move || {
                for encoded in [query.unwrap_or_default().as_bytes(), &body] {
                    fields.extend(form_urlencoded::parse(encoded).into_owned());
                }
                let visit = Visit { app, site, fields };
                page(&visit).unwrap_or_else(|error| {
                    view::problem(&visit, StatusCode::UNPROCESSABLE_ENTITY, &error)
                })
            };
            tokio::task::spawn_blocking(respond)
                .await
                .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
        },
    )
}
