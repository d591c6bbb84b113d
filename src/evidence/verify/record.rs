//! Puts a verdict on the record: an entry in the ledger, a line in the loop's state file, and a
//! report.

use std::fs::File;
use std::io::{Read, Write};

use loopgen_ir::Loop;

use super::report::write_report;
use super::verdict::{Standing, Verdict};
use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::base::git::Git;
use crate::base::text::{one_line, short};
use crate::base::{clock, shell};
use crate::evidence::ledger::{Ledger, RunResult};
use crate::evidence::review;
use crate::project::records;

/// How much of a verdict is written down. Each keeps all that the one before it does.
#[derive(Clone, Copy)]
pub(crate) enum Keep<'a> {
    Nothing,
    /// An entry in the ledger.
    Entry,
    /// A line in the loop's state file.
    State,
    /// A report, which ends in this Markdown.
    Report(&'a str),
}

/// Puts a verdict on the record, where its entry gains a hash. Only the ledger is evidence, so
/// other trouble is a note.
///
/// [`verify`](super::verify) does this itself. Call it only for a verdict that sums up earlier
/// ones, as a run's does.
pub(crate) fn record(
    root: &Root,
    spec: &Loop,
    verdict: &mut Verdict,
    keep: Keep<'_>,
) -> Result<()> {
    if matches!(keep, Keep::Nothing) {
        return Ok(());
    }
    let ledger = Ledger::open(root)?;
    match ledger.restore_recent() {
        Ok(restored) => {
            (verdict.notes).extend(restored.iter().map(|it| format!("{it}; commit that too")));
        }
        Err(error) => verdict.notes.push(error.cause()),
    }
    ledger.append(&mut verdict.entry)?;
    if !verdict.entry.set_aside.is_empty() {
        let note = "a torn line in the ledger, left by a crash, was set aside; this run's entry \
                    has its text";
        verdict.notes.push(note.to_owned());
    }
    verdict.notes.extend(
        records::ensure_git_files(root)
            .err()
            .map(|error| error.cause()),
    );
    match review::follow(root, &verdict.entry) {
        Ok(gate) => verdict.gate = gate,
        Err(error) => verdict.notes.push(error.cause()),
    }
    if matches!(keep, Keep::Entry) {
        return Ok(());
    }
    verdict.notes.extend(
        append_state(root, spec, verdict)
            .err()
            .map(|error| error.cause()),
    );
    let failures_since_pass = if verdict.passed() {
        0
    } else {
        ledger.failures_since_pass(&spec.id, &verdict.entry.actor)?
    };
    verdict.standing = Some(Standing {
        failures_since_pass,
        must_ask: verdict.entry.result() == RunResult::Failed
            && failures_since_pass >= spec.stop_criteria.max_iterations,
    });
    if let Keep::Report(appendix) = keep {
        verdict.report = write_report(root, spec, verdict, appendix)
            .map_err(|error| verdict.notes.push(error.cause()))
            .ok();
    }
    Ok(())
}

fn append_state(root: &Root, spec: &Loop, verdict: &Verdict) -> Result<()> {
    let name = spec.state_file.as_str();
    let real = root.confine(name)?;
    let guard = spec.permissions.unwritable().guard();
    let path = root.resolve(name)?;
    let refuse = |why: &str| {
        Err(Error::new(format!(
            "the state file {name} {why}, so nothing was added to it"
        )))
    };
    if path.exists() && !path.is_file() {
        return refuse("is not a regular file");
    } else if real != name && !records::is_record(&real) {
        // The line would land in the tree that was just certified.
        return refuse(&format!("leads through a link to {real}"));
    } else if guard.forbids(&real).is_some() && !records::is_record(&real) {
        return refuse("is a forbidden path");
    } else if !(verdict.has_local_state && real == name) && is_tracked(root, &real)? {
        // Two branches that both added a line would conflict.
        return Err(Error::new(format!(
            "git tracks the state file, so nothing was added to it; `git rm --cached {}` makes it a local note",
            shell::quote(&real)
        )));
    }
    records::keep_state_local(root, &real)?;
    // Appending under a lock, rather than replacing the file, loses no line that another run or an
    // agent is adding.
    let append = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)?;
        file.lock()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let mut text = Text::decode_lossily(&bytes);
        let opening = match text.content.as_str() {
            "" => records::new_state_file(spec) + "\n",
            // A list is set off from the paragraph before it.
            content if content.replace('\r', "") == records::new_state_file(spec) => {
                "\n".to_owned()
            }
            content if content.ends_with('\n') => String::new(),
            _ => "\n".to_owned(),
        };
        let before = text.encode().len();
        text.content += &text.in_own_endings(&(opening + &state_line(verdict)));
        file.write_all(&text.encode()[before..])
    };
    append().map_err(|error| Error::io("write", name, &error))
}

fn is_tracked(root: &Root, file: &str) -> Result<bool> {
    let git = Git::at(root.path()).uncancellable();
    Ok(!git
        .text(&["--literal-pathspecs", "ls-files", "--", file])?
        .is_empty())
}

fn state_line(verdict: &Verdict) -> String {
    let entry = &verdict.entry;
    let what = match entry.failures.as_slice() {
        [] if entry.waiting => "a person must approve or reject what was found".to_owned(),
        [] => verdict
            .checks()
            .map(|(check, _)| format!("`{}`", check.label()))
            .collect::<Vec<_>>()
            .join(", "),
        [only] => only.message.clone(),
        [first, rest @ ..] => format!("{} (and {} more)", first.message, rest.len()),
    };
    format!(
        "- {} {}: {} [entry {}]\n",
        clock::display(entry.timestamp),
        verdict.word(),
        one_line(&what),
        short(&entry.hash)
    )
}
