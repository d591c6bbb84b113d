//! How a run turned out, and how its findings bear on that.

use super::entry::{Entry, Failure};
use super::kinds::FailureKind;
use super::weakening::{Ruling, Weakening};
use crate::base::text::count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RunResult {
    Passed,
    /// Only this is a failed attempt.
    Failed,
    Waiting,
    HandedBack,
    /// This machine lacks a program that a check needs.
    CouldNotRun,
    Interrupted,
}

impl std::str::FromStr for RunResult {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|result| result.name() == name);
        known.ok_or_else(|| format!("give one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}

impl RunResult {
    pub(crate) const ALL: [Self; 6] = [
        Self::Passed,
        Self::Failed,
        Self::Waiting,
        Self::HandedBack,
        Self::CouldNotRun,
        Self::Interrupted,
    ];

    /// As JSON has it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Waiting => "waiting",
            Self::HandedBack => "handed-back",
            Self::CouldNotRun => "could-not-run",
            Self::Interrupted => "interrupted",
        }
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Passed => "PASS",
            Self::Failed => "FAIL",
            Self::Waiting => "WAITING",
            Self::HandedBack => "HANDED BACK",
            Self::CouldNotRun => "NOT RUN",
            Self::Interrupted => "INTERRUPTED",
        }
    }
}

impl Entry {
    /// What passed, or the first reason why not.
    pub(crate) fn gist(&self) -> String {
        match (self.failures.first(), self.unapproved().next()) {
            _ if self.passed => self.what_passed() + &self.reservations(),
            (Some(failure), _) => failure.message.clone(),
            (None, Some(found)) => found.headline(),
            (None, None) => "a check failed".to_owned(),
        }
    }

    pub(crate) fn result(&self) -> RunResult {
        let is_lack = |failure: &Failure| failure.kind == FailureKind::ToolMissing;
        if self.passed {
            RunResult::Passed
        } else if self.interrupted {
            RunResult::Interrupted
        } else if self.waiting {
            RunResult::Waiting
        } else if self.hand_back().is_some() {
            RunResult::HandedBack
        } else if !self.failures.is_empty() && self.failures.iter().all(is_lack) {
            RunResult::CouldNotRun
        } else {
            RunResult::Failed
        }
    }

    /// As a workflow's check step has it.
    pub(crate) fn word(&self) -> &'static str {
        match self.result() {
            RunResult::Passed => "pass",
            RunResult::Waiting => "waiting",
            _ => "fail",
        }
    }

    /// Adds a reason not to pass, such as a reviewer's veto.
    pub(crate) fn fail(&mut self, kind: FailureKind, message: impl Into<String>) {
        self.passed = false;
        self.waiting = false;
        self.failures.push(Failure {
            kind,
            message: message.into(),
        });
    }

    /// Why the work was handed back, if it was.
    pub(crate) fn hand_back(&self) -> Option<&str> {
        let mut failures = self.failures.iter();
        let found = failures.find(|failure| failure.kind == FailureKind::HandedBack)?;
        Some(&found.message)
    }

    /// What passed, in a few words.
    pub(crate) fn what_passed(&self) -> String {
        let commands = &self.verification.commands;
        let counts = commands.iter().filter_map(|check| check.tests.as_ref());
        match counts.map(|tests| tests.passed).sum::<usize>() {
            0 => format!("{} passed", count(commands.len(), "check")),
            tests => format!("{} passed", count(tests, "test")),
        }
    }

    /// What must be said beside a pass, as the end of a sentence.
    pub(crate) fn reservations(&self) -> String {
        let findings = match (self.weakening.len(), self.unapproved().next()) {
            (0, _) => String::new(),
            (_, Some(_)) => ", but the checks were weakened".to_owned(),
            (approved, None) => format!(", with {}", count(approved, "approved finding")),
        };
        self.reservations_on_tests() + &findings
    }

    pub(crate) fn reservations_on_tests(&self) -> String {
        let counts = || {
            self.verification
                .commands
                .iter()
                .filter_map(|check| check.tests.as_ref())
        };
        let failing: usize = counts().map(|tests| tests.failed).sum();
        let flaky: usize = counts().map(|tests| tests.flaky).sum();
        let all = [
            (failing > 0).then(|| {
                format!(
                    ", with {} still failing as at the base",
                    count(failing, "test")
                )
            }),
            (flaky > 0).then(|| format!(", with {}", count(flaky, "flaky test"))),
        ];
        all.into_iter().flatten().collect()
    }

    pub(crate) fn unapproved(&self) -> impl Iterator<Item = &Weakening> {
        self.weakening.iter().filter(|found| !found.is_approved())
    }

    /// Whether it would pass if a person approved its findings.
    pub(crate) fn needs_only_approval(&self) -> bool {
        let is_finding = |failure: &Failure| failure.kind == FailureKind::Weakened;
        !self.passed
            && self.verification.passed
            && self.failures.iter().all(is_finding)
            && self.unapproved().next().is_some()
    }

    /// Settles an entry that [needs only approval](Self::needs_only_approval).
    pub(crate) fn take_ruling(&mut self, ruling: &Ruling) {
        for found in self
            .weakening
            .iter_mut()
            .filter(|found| !found.is_approved())
        {
            found.ruling = Some(ruling.clone());
        }
        self.failures.clear();
        self.waiting = false;
        self.passed = ruling.approved;
        self.fail_if_rejected();
    }

    pub(crate) fn fail_if_rejected(&mut self) {
        let rejection = self.unapproved().find_map(|found| found.ruling.as_ref());
        if let Some(Ruling { by, .. }) = rejection {
            let message =
                format!("{by} rejected what was found: undo it, and do the work another way");
            self.fail(FailureKind::Weakened, message);
        }
    }
}
