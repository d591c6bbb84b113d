//! `loopgen workflow diff` and `comment`: what a run has changed, and a word on one of its lines.

use serde_json::json;

use super::follow::{follow, show_progress};
use super::which::WhichRun;
use crate::base::error::{Error, Result};
use crate::base::patch::{self, DiffLine, FileDiff, LineKind};
use crate::cli::answer::Answer;
use crate::cli::console::Console;
use crate::cli::gate_text::painted_diff;
use crate::work::workflow::{self, Reopening, RunReport, Runs};

#[derive(clap::Args)]
pub(super) struct DiffArgs {
    #[command(flatten)]
    which: WhichRun,
    /// Show only this file, by its path from the top of the repository
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct CommentArgs {
    #[command(flatten)]
    which: WhichRun,
    /// The line, in a file as `loopgen workflow diff` names it
    #[arg(long, value_name = "PATH:LINE", value_parser = place)]
    on: (String, usize),
    /// What to tell the agent about it
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: String,
    /// It is a line that the run removed, by its number in the old file
    #[arg(long)]
    removed: bool,
    /// Take a run that has ended up again, with this comment
    #[arg(long)]
    reopen: bool,
    /// Have the reopened run work in the background
    #[arg(long, requires = "reopen")]
    detach: bool,
}

pub(super) fn diff(args: &DiffArgs, runs: &Runs, console: &Console) -> Result<Answer> {
    let handle = args.which.find(runs)?;
    let mut text = workflow::changes(&handle, &handle.load()?)?;
    if let Some(wanted) = &args.file {
        find(&patch::files(&text), wanted)?;
        let sections = patch::sections(&text).into_iter();
        text = (sections.filter(|(path, _)| path == wanted))
            .map(|(_, section)| section)
            .collect();
    }
    let count =
        |file: FileDiff| json!({ "path": file.path, "added": file.added, "removed": file.removed });
    let files: Vec<_> = patch::files(&text).into_iter().map(count).collect();
    let value = json!({ "id": handle.id, "files": files, "diff": text });
    console.report(&value, || match text.as_str() {
        "" => format!("Run {} has changed nothing.", handle.id),
        text => painted_diff(text),
    });
    Ok(Answer::Yes)
}

pub(super) fn comment(args: &CommentArgs, runs: &Runs, console: &Console) -> Result<Answer> {
    let handle = args.which.find(runs)?;
    let run = handle.load()?;
    let (path, number) = &args.on;
    let files = patch::files(&workflow::changes(&handle, &run)?);
    let file = find(&files, path)?;
    let is_meant = |line: &&DiffLine| {
        line.number() == Some(*number) && (line.kind == LineKind::Removed) == args.removed
    };
    let line = file.lines.iter().find(is_meant).ok_or_else(|| {
        Error::new(format!("the diff of {path} has no such line {number}"))
            .help("name one that `loopgen workflow diff` shows, with --removed if it was")
    })?;
    let message = workflow::comment_on(file, line, &args.message)?;
    if args.reopen {
        let request = Reopening {
            message: Some(&message),
            with_comments: false,
            step: None,
        };
        workflow::reopen(&handle, &request, &mut |progress| {
            show_progress(console, &progress);
        })?;
        console.note(format!("Run {} is reopened.", handle.id));
        return follow(&handle, args.detach, console);
    } else if run.is_over() {
        return Err(Error::new(format!("run {} has ended", handle.id))
            .help("add --reopen to take it up again with this comment"));
    }
    workflow::say(&handle, &message, false)?;
    console.report(&RunReport::of(&handle)?, || {
        format!(
            "Sent to run {}, for the agent that is at work, or else the next.",
            handle.id
        )
    });
    Ok(Answer::Yes)
}

fn find<'a>(files: &'a [FileDiff], path: &str) -> Result<&'a FileDiff> {
    files.iter().find(|file| file.path == path).ok_or_else(|| {
        Error::new(format!("the run has not changed `{path}`"))
            .help("`loopgen workflow diff` lists the files that it has")
    })
}

fn place(text: &str) -> Result<(String, usize), String> {
    text.rsplit_once(':')
        .and_then(|(path, line)| Some((path.to_owned(), line.parse().ok()?)))
        .ok_or_else(|| "write it like src/price.js:12".to_owned())
}
