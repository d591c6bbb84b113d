//! Finds out how the writers in a check's pipes ended, in any POSIX shell and without changing what
//! the check does.
//!
//! `a | b` runs as `( watch; ( a ) ) | b`, where the outer subshell notes a failure in a file as it
//! exits.

use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use crate::base::error::{Error, Result};
use crate::base::fs::{Root, read_text};
use crate::base::shell::{self, Writer};
use crate::base::text::{one_line, quote};
use crate::scan;

/// How programs that outlive `SIGPIPE` report it.
const BROKEN_PIPE: [&str; 3] = ["Broken pipe", "broken pipe", "EPIPE"];

pub(super) struct Pipes {
    text: String,
    writers: Vec<Writer>,
    /// Gains a line for each writer that fails: its index and its status. There is no file if there
    /// is no writer.
    notes: Option<TempPath>,
    said_broken_pipe: bool,
}

impl Pipes {
    pub(super) fn watch(text: String) -> Result<Self> {
        let writers = shell::writers(&text);
        let create = || {
            tempfile::Builder::new()
                .prefix("loopgen-")
                .tempfile()
                .map(NamedTempFile::into_temp_path)
        };
        let notes = (!writers.is_empty())
            .then(create)
            .transpose()
            .map_err(|error| Error::io("make a file in", std::env::temp_dir(), &error))?;
        Ok(Self {
            text,
            writers,
            notes,
            said_broken_pipe: false,
        })
    }

    /// What to run in place of the check. Its lines keep their numbers.
    pub(super) fn script(&self) -> String {
        let mut script = self.text.clone();
        let Some(notes) = &self.notes else {
            return script;
        };
        // No quotes, since a writer may stand in backquotes; and a space first, since it may follow
        // `$(`.
        let around = |(index, writer): (usize, &Writer)| {
            [
                (writer.span.start, format!(" ( loopgen_watch {index}; ( ")),
                (writer.span.end, " ) ) ".to_owned()),
            ]
        };
        let mut edits: Vec<_> = self.writers.iter().enumerate().flat_map(around).collect();
        edits.sort_unstable();
        edits
            .iter()
            .rev()
            .for_each(|(at, edit)| script.insert_str(*at, edit));
        let note = format!(
            r#"loopgen_note() {{ [ "$2" = 0 ] || echo "$1 $2" >>{}; }}"#,
            quote(notes)
        );
        format!(r#"{note}; loopgen_watch() {{ trap "loopgen_note $1 \$?" EXIT; }}; {script}"#)
    }

    pub(super) fn hear(&mut self, stderr: &[u8]) {
        let is_said = |words: &&str| memchr::memmem::find(stderr, words.as_bytes()).is_some();
        self.said_broken_pipe |= self.notes.is_some() && BROKEN_PIPE.iter().any(is_said);
    }

    /// The status of the first writer that failed, and a line that names it.
    pub(super) fn failure(&self, folder: &Path) -> Result<Option<(i32, String)>> {
        let Some(path) = &self.notes else {
            return Ok(None);
        };
        let notes = read_text(path, &path.to_string_lossy())?.unwrap_or_default();
        Ok(notes.lines().find_map(|line| {
            let (index, status) = line.split_once(' ')?;
            let writer = self.writers.get(index.parse::<usize>().ok()?)?;
            let status = status.parse().ok()?;
            let stage =
                one_line(self.text[writer.span.clone()].trim_end_matches([' ', '\n', '\\']));
            let was_cut_off = status == shell::CLOSED_PIPE || self.said_broken_pipe;
            let said = if writer.has_failed(status, self.said_broken_pipe) {
                format!(
                    "failed with exit {status} in a pipe. If it is meant to, write \
                     `{{ {stage} || true; }} | …`"
                )
            } else if was_cut_off && scan::runs_tests(&Root::open(folder).ok()?, &stage) {
                "was cut off by its pipe before the tests had ended. Use `tail` in place of `head`"
                    .to_owned()
            } else {
                return None;
            };
            Some((status, format!("loopgen: `{stage}` {said}\n")))
        }))
    }
}
