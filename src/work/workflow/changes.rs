//! What a run has changed, while it works and after it has ended, and comments on those lines.

use super::rules::loop_of;
use super::state::Run;
use super::steer;
use super::store::RunHandle;
use super::workspace::{DIFF_OPTIONS, Workspace};
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::patch::{DiffLine, FileDiff, LineKind};
use crate::base::process::Cancellation;
use crate::base::text::{excerpt, short_line};
use crate::evidence::trees::Trees;

/// Among the run's files, its changes as they were when it ended.
const KEPT: &str = "changes.patch";
const MAX_KEPT_BYTES: usize = 8 << 20;
/// Of the line that a comment quotes.
const MAX_QUOTED_CHARS: usize = 500;

/// The run's work as a summary and a patch, which is empty if there is none.
///
/// It is read from the worktree, or else the copy that was kept at the end, or else the branch.
pub(crate) fn changes(handle: &RunHandle, run: &Run) -> Result<String> {
    let kept = || {
        let text = fs::read_text(&handle.path(KEPT), KEPT)?;
        text.ok_or_else(|| {
            Error::new(format!(
                "the changes of run {} are no longer here",
                run.id()
            ))
            .help("look for them in the history of the branch that they went into")
        })
    };
    let rules = loop_of(run);
    if run.attempts.is_empty() {
        return Ok(String::new());
    }
    let Some(branch) = &run.setup.branch else {
        // The checkout has moved on without the run.
        if run.ending().is_some() {
            return kept();
        }
        return Workspace::open(&run.setup, &Cancellation::BY_SIGNAL)?.diff(&rules);
    };
    if let Ok(workspace) = Workspace::open(&run.setup, &Cancellation::BY_SIGNAL) {
        let live = workspace.diff(&rules);
        // An ended run's worktree may be removed, or made again, while it is being read.
        if live.is_ok() || run.ending().is_none() {
            return live;
        }
    }
    if handle.path(KEPT).exists() {
        return kept();
    }
    let home = Trees::open(&handle.store.home)?;
    let Some(tip) = home.git.commit(&format!("refs/heads/{}", branch.name))? else {
        return kept();
    };
    let base = home.commit(&run.setup.base)?;
    let patch = home.patch(&base, &home.commit(&tip)?, &rules, &DIFF_OPTIONS)?;
    Ok(String::from_utf8_lossy(&patch).into_owned())
}

/// Keeps the changes of a run that is ending, for when its worktree and branch are gone.
pub(super) fn keep(handle: &RunHandle, run: &Run) -> Result<()> {
    let patch = Workspace::open(&run.setup, &Cancellation::NEVER)?.diff(&loop_of(run))?;
    fs::write_atomic(
        &handle.path(KEPT),
        excerpt(&patch, MAX_KEPT_BYTES).as_bytes(),
    )
}

/// The message that gives an agent a person's comment on a line of `file`.
pub(crate) fn comment_on(file: &FileDiff, line: &DiffLine, text: &str) -> Result<String> {
    Ok(quotation(file, line) + steer::checked(text)?)
}

/// The person's own words, if `message` is a comment on this line as it is now.
pub(crate) fn comment_in<'a>(
    file: &FileDiff,
    line: &DiffLine,
    message: &'a str,
) -> Option<&'a str> {
    message.strip_prefix(&quotation(file, line))
}

/// Whether `message` is a comment on any line that `file` has or had.
pub(crate) fn is_comment_on(file: &FileDiff, message: &str) -> bool {
    message.starts_with(&opening(file))
}

fn quotation(file: &FileDiff, line: &DiffLine) -> String {
    let number = line.number().unwrap_or_default();
    let place = match line.kind {
        LineKind::Removed => format!("the removed line {number}"),
        _ => format!("line {number}"),
    };
    let code = short_line(&line.text, MAX_QUOTED_CHARS);
    format!("{}{place}:\n> {code}\n\n", opening(file))
}

fn opening(file: &FileDiff) -> String {
    format!("In {}, on ", file.path)
}
