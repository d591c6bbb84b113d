//! Runs one check: no input, a deadline, and the end of its output kept with secrets masked.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use loopgen_ir::Check;

use super::pipes::Pipes;
use crate::base::error::Result;
use crate::base::git;
use crate::base::mask::Mask;
use crate::base::process::{Cancellation, End, Job, Stream, Tail};
use crate::base::shell::{self, Link};
use crate::evidence::ledger::CommandResult;

/// How much of the end of a check's output is kept.
const KEPT_BYTES: usize = 64 << 10;

/// Progress. All of its text is masked.
#[derive(Clone, Copy)]
pub(crate) enum CheckEvent<'a> {
    Started {
        command: &'a str,
        /// Whether others may run beside it. Its output then comes in one piece, as it ends.
        has_company: bool,
    },
    /// Whole lines from either stream, unless a line is very long.
    Output(&'a str),
    /// The check runs again, in a way that these words describe.
    Again(&'a str),
    Finished(&'a CommandResult),
    /// This run of it does not count, for the reason in these words.
    Dropped(&'a CommandResult, &'a str),
}

/// Returns how the check ended, and the end of what it printed on both streams.
pub(crate) fn run(
    check: &Check,
    folder: &Path,
    variables: &[(String, OsString)],
    timeout: Duration,
    cancellation: &Cancellation,
    mask: &Mask,
    progress: &mut dyn FnMut(CheckEvent<'_>),
) -> Result<(CommandResult, String)> {
    let command = mask.apply(&check.command);
    progress(CheckEvent::Started {
        command: &command,
        has_company: false,
    });

    let mut tail = Tail::new(KEPT_BYTES);
    let mut emit = |bytes: &[u8]| {
        let text = mask.apply(&plain(&String::from_utf8_lossy(bytes)));
        tail.push(text.as_bytes());
        progress(CheckEvent::Output(&text));
    };
    // The streams are joined a line at a time, so that neither can split a secret that the other is
    // printing.
    let mut pending = [Vec::new(), Vec::new()];
    let mut pipes = Pipes::watch(strict(&check.command))?;
    let job = git::without_redirection(Job::shell(&pipes.script())?)
        // With it, the `cd` to a package could lead to another checkout.
        .without_env("CDPATH")
        .dir(folder)
        .timeout(timeout)
        .keep(0);
    let mut finished = job
        .envs(variables)
        .cancelled_by(cancellation)
        .stream(|stream, bytes| {
            let pending = &mut pending[usize::from(stream == Stream::Stderr)];
            pending.extend_from_slice(bytes);
            if stream == Stream::Stderr {
                pipes.hear(pending);
            }
            if let Some(last) = bytes.iter().rev().position(|byte| *byte == b'\n') {
                emit(pending.drain(..pending.len() - last).as_slice());
            } else if pending.len() > KEPT_BYTES {
                let text = String::from_utf8_lossy(pending).into_owned();
                let (ready, held) = text.split_at(mask.safe_cut(&text));
                // What is held back must not grow without bound, even if the whole line looks like one
                // secret.
                let (ready, held) = if ready.is_empty() {
                    (held, ready)
                } else {
                    (ready, held)
                };
                emit(ready.as_bytes());
                *pending = held.into();
            }
        })?;
    pending
        .iter()
        .filter(|rest| !rest.is_empty())
        .for_each(|rest| emit(&[rest, &b"\n"[..]].concat()));
    if finished.succeeded()
        && let Some((status, said)) = pipes.failure(folder)?
    {
        emit(said.as_bytes());
        finished.end = End::Exited(status);
    }

    let result = CommandResult {
        name: check.name.clone(),
        package: check.package.clone(),
        command,
        exit_code: match finished.end {
            End::Exited(code) => Some(code),
            End::TimedOut | End::Interrupted => None,
        },
        timed_out: finished.end == End::TimedOut,
        interrupted: finished.end == End::Interrupted,
        duration_ms: u64::try_from(finished.duration.as_millis()).unwrap_or(u64::MAX),
        ..CommandResult::default()
    };
    progress(CheckEvent::Finished(&result));
    let cut = if tail.overflowed() {
        "[earlier output was dropped]\n"
    } else {
        ""
    };
    Ok((
        result,
        format!("{cut}{}", String::from_utf8_lossy(&tail.finish())),
    ))
}

/// A command of several lines, made to end at the first that fails. A shell would report only the
/// last.
fn strict(command: &str) -> String {
    if !command.trim().contains('\n') {
        return command.to_owned();
    }
    // `set -e` passes over the lines `a && b` and `! a`, so these get an exit of their own.
    let mut commands = shell::split(command);
    commands.retain(|one| !one.substituted && !command.contains("set +e"));
    let mut script = command.to_owned();
    for list in commands
        .split_inclusive(|one| matches!(one.then, Link::Sequence | Link::Background))
        .rev()
    {
        let (Some(first), Some(last)) = (list.first(), list.last()) else {
            continue;
        };
        let before = command[..first.span.start]
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .trim();
        let after = command[last.span.end..]
            .lines()
            .next()
            .unwrap_or_default()
            .trim();
        let is_guard = first
            .words
            .first()
            .is_some_and(|word| ["[", "[[", "test"].contains(&word.text.as_str()));
        let is_chain =
            before.is_empty() && !is_guard && list.iter().any(|one| one.then == Link::And);
        if (is_chain || before == "!")
            && !first.conditional
            && (after.is_empty() || after.starts_with('#'))
        {
            script.insert_str(last.span.end, " || exit");
        }
    }
    format!("set -e; {script}")
}

/// Without colours or cursor moves, which could overwrite the verdict in a terminal or hide a
/// secret from the mask.
fn plain(text: &str) -> String {
    let text = if text.contains('\x1b') {
        console::strip_ansi_codes(text)
    } else {
        text.into()
    };
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.retain(|c| !c.is_control() || c == '\n' || c == '\t');
    text
}
