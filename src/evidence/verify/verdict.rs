//! What judging found, and the words in which people and agents are told.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::unseen::HIDDEN;
use crate::base::clock::{self, span};
use crate::base::text::{count, one_line};
use crate::evidence::ledger::{
    CommandResult, Entry, FailureKind, NamedTest, Printed, TestCounts, TestState, Violation,
};

/// How many lines of a failed check's output go into [`Verdict::feedback`].
const FEEDBACK_LINES: usize = 60;
const NAMED_TESTS: usize = 30;
const EXPLAINED_TESTS: usize = 8;
const MAX_LINE_BYTES: usize = 500;

/// All of its text is masked.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict {
    /// What the ledger will hold. Until it is recorded, a caller may set its mode and add its own
    /// history.
    pub(crate) entry: Entry,
    /// The end of what each of the entry's commands printed. It stays out of the ledger, which is
    /// committed.
    pub(crate) outputs: Vec<String>,
    pub(crate) failing: Vec<FailingTest>,
    /// What a reader should know that is no reason to fail.
    pub(crate) notes: Vec<String>,
    /// Whether the tree has shown that git does not track the loop's state file.
    pub(super) has_local_state: bool,
    /// Known once it is recorded as a run of a loop.
    pub(crate) standing: Option<Standing>,
    /// The path of its report, if one was written.
    pub(crate) report: Option<String>,
    /// Where a person can approve its findings, once it is recorded.
    pub(crate) gate: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FailingTest {
    /// The label of the check that ran it.
    pub(crate) check: String,
    pub(crate) name: String,
    pub(crate) message: String,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<usize>,
    /// `None` if the base could not tell.
    pub(crate) is_new: Option<bool>,
    /// Whether `existingFailures: allow` let it by.
    pub(crate) is_allowed: bool,
}

/// Where a loop stands against its limit, this run included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub(crate) failures_since_pass: u32,
    /// Whether those have reached `maxIterations`. A later run may still pass.
    pub(crate) must_ask: bool,
}

impl From<Entry> for Verdict {
    fn from(entry: Entry) -> Self {
        Self {
            entry,
            ..Self::default()
        }
    }
}

impl Verdict {
    pub(crate) fn passed(&self) -> bool {
        self.entry.passed
    }

    /// Adds a reason not to pass. Nothing turns a failure back into a pass.
    pub(crate) fn fail(&mut self, kind: FailureKind, message: impl Into<String>) {
        self.entry.fail(kind, message);
    }

    pub(crate) fn word(&self) -> &'static str {
        self.entry.result().word()
    }

    /// Each check that ran, with the end of its output.
    pub(crate) fn checks(&self) -> impl Iterator<Item = (&CommandResult, &str)> {
        self.entry
            .verification
            .commands
            .iter()
            .zip(self.outputs.iter().map(String::as_str))
    }

    /// The failed checks that no failing test explains, with the end of their output.
    pub(crate) fn unexplained(&self) -> impl Iterator<Item = (&CommandResult, &str)> {
        self.checks().filter(|(check, output)| {
            let is_named =
                |test: &FailingTest| test.check == check.label() && !test.message.is_empty();
            !check.succeeded() && !output.trim().is_empty() && !self.failing.iter().any(is_named)
        })
    }

    /// The message of each failing test that the entry names, and the output that none explains.
    pub(super) fn printed(&self) -> Vec<Printed> {
        let is_named = |said: &Printed| {
            let own = self
                .checks()
                .filter(|(check, _)| check.label() == said.check);
            own.flat_map(|(check, _)| &check.named)
                .any(|test| Some(&test.name) == said.test.as_ref())
        };
        let of_tests = self.failing.iter().map(|test| Printed {
            check: test.check.clone(),
            test: Some(NamedTest::name_for(&test.name)),
            text: test.message.clone(),
        });
        let of_checks = self.unexplained().map(|(check, output)| Printed {
            check: check.label(),
            test: None,
            text: last_lines(output, FEEDBACK_LINES).join("\n"),
        });
        of_tests.filter(is_named).chain(of_checks).collect()
    }

    /// The failing tests, the new failures first. Each of the first few has its message.
    pub(crate) fn failing_tests(&self) -> String {
        let mut failing: Vec<_> = self
            .failing
            .iter()
            .filter(|test| !test.is_allowed)
            .collect();
        failing.sort_by_key(|test| test.is_new != Some(true));
        let mut text = String::new();
        for (index, test) in failing.iter().take(NAMED_TESTS).enumerate() {
            text += &format!("{test}\n");
            for line in test.message.lines().filter(|_| index < EXPLAINED_TESTS) {
                text += format!("    {line}").trim_end();
                text.push('\n');
            }
        }
        if let Some(more @ 1..) = failing.len().checked_sub(NAMED_TESTS) {
            text += &format!("and {more} more\n");
        }
        text
    }

    /// Why it did not pass, in enough detail for an agent to act on.
    pub(crate) fn feedback(&self) -> String {
        let mut text = String::new();
        for failure in &self.entry.failures {
            text += &format!("- {}\n", failure.message);
        }
        for found in &self.entry.weakening {
            text += &format!("- weakened: {}\n", found.describe());
        }
        match self.failing_tests().as_str() {
            "" => {}
            tests => text += &format!("\nFailing tests:\n{tests}"),
        }
        for (check, output) in self.unexplained() {
            let end = last_lines(output, FEEDBACK_LINES).join("\n");
            text += &format!("\nThe output of `{}` ends:\n{end}\n", check.command);
        }
        text
    }
}

impl FailingTest {
    /// As the ledger has it.
    pub(super) fn named(&self) -> NamedTest {
        let state = match self.is_new {
            Some(true) => TestState::NewFailure,
            Some(false) => TestState::AlreadyFailing,
            None => TestState::Failure,
        };
        NamedTest::new(&self.name, state, self.file.clone().zip(self.line))
    }
}

impl fmt::Display for FailingTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let age = match self.is_new {
            Some(true) => "a new failure",
            Some(false) => "already fails at the base",
            None => "not known to be new",
        };
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{} ({file}:{line}; {age})", self.name),
            _ => write!(f, "{} ({age})", self.name),
        }
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.failed > 0 && !self.allowed {
            write!(
                f,
                "{} failed, {} passed",
                count(self.failed, "test"),
                self.passed
            )?;
        } else {
            write!(f, "{} passed", count(self.passed, "test"))?;
        }
        let allowed = if self.allowed { self.failed } else { 0 };
        let rest = [
            (self.new, "new"),
            (self.flaky, "flaky"),
            (self.skipped, "skipped"),
            (allowed, "failing as at the base"),
        ];
        rest.iter()
            .filter(|(number, _)| *number > 0)
            .try_for_each(|(number, what)| write!(f, ", {number} {what}"))
    }
}

impl CommandResult {
    pub(crate) fn succeeded(&self) -> bool {
        match &self.tests {
            Some(tests) if tests.failed > 0 => tests.allowed,
            _ => self.exit_code == Some(0),
        }
    }

    /// Its name, after its package's if it has one, or else its command on one line.
    pub(crate) fn label(&self) -> String {
        match (&self.package, &self.name) {
            (Some(package), Some(name)) => format!("{package}:{name}"),
            (None, Some(name)) => name.clone(),
            (_, None) => one_line(&self.command),
        }
    }

    pub(crate) fn outcome(&self) -> String {
        match self.exit_code {
            Some(_) if self.succeeded() => "passed".to_owned(),
            Some(_) if self.missing.is_some() => "cannot run here".to_owned(),
            Some(0) => "failed, though it exited 0".to_owned(),
            Some(code) => format!("failed with exit {code}"),
            None if self.timed_out => "timed out".to_owned(),
            None => "was interrupted".to_owned(),
        }
    }

    /// How it went, as a clause about `subject`.
    pub(crate) fn summary(&self, subject: &str) -> String {
        let clause = match &self.tests {
            None => format!("{subject} {}", self.outcome()),
            Some(tests) if self.succeeded() => format!("{subject}: {tests}"),
            Some(tests) => format!("{subject} {}: {tests}", self.outcome()),
        };
        let more = match self.reused {
            Some(time) => format!(", reused from {}", clock::display(time)),
            None if self.partial => "; only what failed last time ran".to_owned(),
            None => String::new(),
        };
        clause.trim_start_matches([':', ' ']).to_owned() + &more
    }

    pub(crate) fn duration(&self) -> String {
        match self.duration_ms / 1000 {
            seconds @ 0..60 => format!("{seconds}.{}s", self.duration_ms % 1000 / 100),
            seconds => span(Duration::from_secs(seconds)),
        }
    }
}

impl Violation {
    pub(crate) fn describe(&self) -> String {
        let Self { file, pattern, .. } = self;
        match self.change.as_deref().unwrap_or("changed") {
            HIDDEN => format!(
                "{file} is forbidden by `{pattern}`, and only this change hides it from git: \
                 remove it or, if it is your own, commit the ignore rule on the base first"
            ),
            change => format!("{file} is forbidden by `{pattern}`, and was {change}"),
        }
    }
}

/// The end of some output, with long lines cut short.
pub(crate) fn last_lines(output: &str, count: usize) -> Vec<String> {
    let lines: Vec<&str> = output.trim_end().lines().collect();
    let cut = |line: &&str| match line.split_at(line.floor_char_boundary(MAX_LINE_BYTES)) {
        (whole, "") => whole.to_owned(),
        (start, _) => format!("{start}…"),
    };
    lines[lines.len().saturating_sub(count)..]
        .iter()
        .map(cut)
        .collect()
}
