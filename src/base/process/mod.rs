//! The one way to run a program: no terminal input, bounded output, an optional deadline, and no
//! process left behind.

mod attended;
mod cancellation;
mod detach;
mod file_lock;
mod input;
mod interrupt;
mod job;
mod marked;
mod output;
mod shell;
mod tail;
mod tree;
#[cfg(unix)]
mod watchdog;

use std::path::PathBuf;
use std::time::Duration;

pub(crate) use attended::{browse, edit};
pub(crate) use cancellation::Cancellation;
pub(crate) use detach::Detached;
pub(crate) use file_lock::FileLock;
pub(crate) use interrupt::{SignalGuard, interrupted};
pub(crate) use job::{End, FinishedJob, Job, Stream};
pub(crate) use loopgen_ir::beside;
pub(crate) use tail::Tail;
pub(crate) use tree::end_job;

/// The hidden command that calls [`end_job`], for a job whose loopgen was killed.
pub(crate) const END_JOB_COMMAND: &str = "end-job";

/// How often a quiet job is checked for an exit, its deadline and its cancellation.
const POLL: Duration = Duration::from_millis(10);

/// The program that running `name` would start, if there is one on PATH.
pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

/// An environment variable, unless it is empty, as those that a pipeline leaves unset often are.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(|value| value.to_string_lossy().into_owned())
}

/// What `work` makes of each of `items`, of which it takes two at a time.
pub(crate) fn map_in_halves<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let (early, late) = items.split_at(items.len() / 2);
    let each = |half: &[T]| half.iter().map(&work).collect::<Vec<_>>();
    let (mut early, late) = beside(|| each(early), || each(late));
    early.extend(late);
    early
}
