//! What a run has changed, file by file, and comments on its lines.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::patch::{self, DiffLine, FileDiff};
use crate::base::text::{short, title};
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::workflow::state::{Message, Run};
use crate::work::workflow::{self, Reopening, RunStatus, Runs};

/// Of one file's diff. A browser is slow to lay out more.
const MOST_LINES: usize = 5000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ChangesPage<'a> {
    id: &'a str,
    title: String,
    status: RunStatus,
    open: bool,
    can_reopen: bool,
    files: Vec<FileRow<'a>>,
    /// The file that was asked for, if it no longer differs.
    gone: Option<&'a str>,
    shown: Option<ShownFile<'a>>,
}

#[derive(Serialize)]
struct FileRow<'a> {
    path: &'a str,
    added: usize,
    removed: usize,
    comments: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownFile<'a> {
    index: usize,
    lines: Vec<ShownLine<'a>>,
    left_out: usize,
    /// The comments whose lines have changed or moved, each with the line as it was.
    outdated: Vec<Comment<'a>>,
}

#[derive(Serialize)]
struct ShownLine<'a> {
    #[serde(flatten)]
    line: &'a DiffLine,
    key: Option<String>,
    comments: Vec<Comment<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Comment<'a> {
    text: &'a str,
    by: &'a str,
    at: Timestamp,
    delivered_to: Option<&'a str>,
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let handle = Runs::open(visit.root())?.find(visit.field("run"))?;
    let (run, status) = handle.look()?;
    let files = patch::files(&workflow::changes(&handle, &run)?);
    let wanted = visit.all("file").next();
    let found = files.iter().position(|file| Some(&*file.path) == wanted);
    let index = found.unwrap_or(0);
    let page = ChangesPage {
        id: &handle.id,
        title: title(&run.setup.task),
        status,
        open: !run.is_over(),
        can_reopen: run.setup.branch.is_some() && run.setup.part.is_none(),
        files: files.iter().map(|file| row(&run, file)).collect(),
        gone: wanted.filter(|_| found.is_none()),
        shown: files.get(index).map(|file| shown(&run, file, index)),
    };
    view::page(visit, "changes.html", &page)
}

/// Sends a comment to the run's agent, and reopens the run for it if that is asked for.
pub(in crate::web) fn comment(visit: &Visit) -> Result<Reply> {
    let handle = Runs::open(visit.root())?.find(visit.field("run"))?;
    let files = patch::files(&workflow::changes(&handle, &handle.load()?)?);
    let wanted = visit.given("line").ok_or_else(|| {
        Error::new("no line is chosen").help("choose one by its number, and send the comment again")
    })?;
    let (file, line) = (files.iter().filter(|file| file.path == visit.field("file")))
        .flat_map(|file| file.lines.iter().map(move |line| (file, line)))
        .find(|(file, line)| key(file, line).as_deref() == Some(wanted))
        .ok_or_else(|| {
            Error::new("that line has changed since you chose it")
                .help("choose it again, and send the comment if it still holds")
        })?;
    let message = workflow::comment_on(file, line, &visit.text("message"))?;
    if visit.given("reopen").is_some() {
        let request = Reopening {
            message: Some(&message),
            with_comments: false,
            step: None,
        };
        workflow::reopen(&handle, &request, &mut |_| {})?;
        workflow::detach(&handle)?;
    } else {
        workflow::say(&handle, &message, false)?;
    }
    let path: String = form_urlencoded::byte_serialize(file.path.as_bytes()).collect();
    Ok(visit.redirect(&format!("runs/{}/changes?file={path}", handle.id)))
}

fn row<'a>(run: &Run, file: &'a FileDiff) -> FileRow<'a> {
    FileRow {
        path: &file.path,
        added: file.added,
        removed: file.removed,
        comments: comments_on(run, file).len(),
    }
}

fn shown<'a>(run: &'a Run, file: &'a FileDiff, index: usize) -> ShownFile<'a> {
    let mut unplaced = comments_on(run, file);
    let mut lines = Vec::new();
    for line in file.lines.iter().take(MOST_LINES) {
        let mut comments = Vec::new();
        unplaced.retain(|message| {
            let words = workflow::comment_in(file, line, &message.text);
            comments.extend(words.map(|words| Comment::of(message, words)));
            words.is_none()
        });
        lines.push(ShownLine {
            line,
            key: key(file, line),
            comments,
        });
    }
    ShownFile {
        index,
        lines,
        left_out: file.lines.len().saturating_sub(MOST_LINES),
        outdated: (unplaced.into_iter())
            .map(|message| Comment::of(message, &message.text))
            .collect(),
    }
}

fn comments_on<'a>(run: &'a Run, file: &FileDiff) -> Vec<&'a Message> {
    let is_on_it = |message: &&Message| workflow::is_comment_on(file, &message.text);
    run.messages.iter().filter(is_on_it).collect()
}

/// Names a line by its text too, so that a comment never lands on another that took its place.
fn key(file: &FileDiff, line: &DiffLine) -> Option<String> {
    let digest = sha256(format!("{}\n{:?}\n{}", file.path, line.kind, line.text));
    Some(format!("{}-{}", line.number()?, short(&digest)))
}

impl<'a> Comment<'a> {
    fn of(message: &'a Message, text: &'a str) -> Self {
        Self {
            text,
            by: &message.by,
            at: message.at,
            delivered_to: message.delivered_to.as_deref(),
        }
    }
}
