//! How each check fared the last time, so that the next attempt need not start from nothing.
//!
//! It is kept among the project's local files, which the guard protects. What cannot be read or
//! written only costs time.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use loopgen_ir::{Check, Loop, paths};
use serde::{Deserialize, Serialize};

use crate::base::hash::sha256;
use crate::base::{clock, fs, process};
use crate::evidence::attest;
use crate::evidence::ledger::Ci;
use crate::evidence::results::{Outcome, Test};
use crate::evidence::trees::Trees;
use crate::evidence::verify::by_test::{Ran, gist, is_file, title};
use crate::evidence::verify::rules::Shortcuts;
use crate::evidence::verify::verdict::Verdict;
use crate::project;

const FOLDER: &str = "checks";
/// The clock and the services that a check talks to are inputs too, which no digest shows.
const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(1);
/// A quicker suite is not worth starting twice.
const SLOW_MS: u64 = 2000;
/// These cannot be told which tests to run.
const ALWAYS_WHOLE: [&str; 3] = ["Gradle", "Maven", "test reports"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Last {
    Passed {
        at: Timestamp,
        inputs: String,
        ran: Box<Ran>,
    },
    /// These tests stood in the way of a pass, when the whole check ran against this base.
    Failed { base: String, tests: Vec<Test> },
}

pub(super) struct Earlier<'a> {
    trees: &'a Trees,
    spec: &'a Loop,
    /// The base's commit.
    base: String,
    folder: Option<PathBuf>,
}

impl<'a> Earlier<'a> {
    pub(super) fn new(trees: &'a Trees, spec: &'a Loop, base: String) -> Self {
        Self {
            trees,
            spec,
            base,
            folder: folder(trees),
        }
    }

    /// The check's last result, if that was a pass on these very `inputs`.
    pub(super) fn pass(&self, check: &Check, inputs: &str) -> Option<Ran> {
        let Last::Passed {
            at,
            inputs: then,
            mut ran,
        } = self.read(check)?
        else {
            return None;
        };
        ran.result.reused = Some(at);
        (is_recent(at) && then == inputs).then_some(*ran)
    }

    /// The tests that are worth trying before the rest.
    pub(super) fn failures(&self, check: &Check) -> Vec<Test> {
        match self.read(check) {
            Some(Last::Failed { base, tests }) if base == self.base => tests,
            _ => Vec::new(),
        }
    }

    /// Called before any run of the check, so that none leaves a pass that it has contradicted.
    pub(super) fn forget(&self, check: &Check) {
        if let Some(file) = self.file(check) {
            let _ = std::fs::remove_file(file);
        }
    }

    /// Makes room, and clears out what has expired.
    pub(super) fn prepare(&self) {
        let home = project::main_checkout(&self.trees.root);
        let folder = home.and_then(|home| project::cache_folder(&home, FOLDER));
        let files = folder
            .iter()
            .flat_map(|it| it.read_dir())
            .flatten()
            .flatten();
        for file in files.map(|entry| entry.path()) {
            if fs::changed_at(&file).is_some_and(|time| time + SHELF_LIFE < Timestamp::now()) {
                let _ = std::fs::remove_file(file);
            }
        }
    }

    pub(super) fn keep_pass(&self, check: &Check, inputs: String, ran: &Ran) {
        if is_reusable(ran)
            && let Some(at) = ran.result.reused.or(clock::now().ok())
        {
            let ran = Box::new(ran.clone());
            self.write(check, &Last::Passed { at, inputs, ran });
        }
    }

    pub(super) fn keep_failures(&self, check: &Check, ran: &Ran, verdict: &Verdict) {
        let label = ran.result.label();
        let is_excusable = self.spec.allows_existing_failures;
        let counts = |test: &Test| {
            let mut named = verdict.failing.iter();
            test.outcome == Outcome::Failed
                && named.any(|it| {
                    it.check == label
                        && it.name == title(test)
                        && (it.is_new == Some(true) || !is_excusable)
                })
        };
        let tests: Vec<_> = ran.failing().into_iter().filter(counts).collect();
        let can_narrow = (ran.results.runs.iter()).all(|run| !ALWAYS_WHOLE.contains(&&*run.runner));
        let is_tried = |test: &&Test| {
            tests
                .iter()
                .any(|it| it.suite == test.suite && (is_file(&it.suite) || it == *test))
        };
        let is_small_part =
            ran.results.tests.iter().filter(is_tried).count() * 2 <= ran.results.tests.len();
        // A test may fail only for running without the rest, so the attempt after a partial one is whole.
        let is_worth_it = !ran.result.partial && ran.result.duration_ms >= SLOW_MS && is_small_part;
        if !tests.is_empty() && can_narrow && is_worth_it {
            let base = self.base.clone();
            self.write(check, &Last::Failed { base, tests });
        }
    }

    fn file(&self, check: &Check) -> Option<PathBuf> {
        let place = self.trees.root.path().display();
        let name = sha256(format!("{place} {check:?} {:?}", self.spec.test_reports));
        Some(self.folder.as_ref()?.join(name))
    }

    fn read(&self, check: &Check) -> Option<Last> {
        serde_json::from_slice(&std::fs::read(self.file(check)?).ok()?).ok()
    }

    fn write(&self, check: &Check, last: &Last) {
        if let (Some(file), Ok(bytes)) = (self.file(check), serde_json::to_vec(last)) {
            let _ = std::fs::write(file, bytes);
        }
    }
}

/// Whether a run leaves its passes for the next. None does in CI.
pub(super) fn is_wanted(spec: &Loop, shortcuts: Shortcuts) -> bool {
    let is_ci = Ci::detect().is_some()
        || attest::has_identity()
        || process::variable("CI").is_some_and(|value| !["0", "false"].contains(&&*value));
    !is_ci && (shortcuts == Shortcuts::ForAgent || !spec.packages.is_empty())
}

/// A place for one more note about the checkout, by a `name` that is no check's.
pub(super) fn file(trees: &Trees, name: &str) -> Option<PathBuf> {
    let place = trees.root.path().display();
    Some(folder(trees)?.join(sha256(format!("{place} {name}"))))
}

fn folder(trees: &Trees) -> Option<PathBuf> {
    let home = project::main_checkout(&trees.root).ok()?;
    home.resolve(&format!("{}/{FOLDER}", paths::LOCAL)).ok()
}

/// Whether a pass of that time may still be reused.
pub(super) fn is_recent(at: Timestamp) -> bool {
    clock::now().is_ok_and(|now| now.duration_since(at).abs() < SHELF_LIFE)
}

pub(super) fn is_reusable(ran: &Ran) -> bool {
    let mut tests = ran.results.tests.iter();
    ran.is_green() && tests.all(|it| it.outcome != Outcome::Flaky)
}

/// Whether tests fail just as they did `before`. One that fails otherwise may do so only for running
/// without the rest.
pub(super) fn fails_again(before: &[Test], ran: &Ran) -> bool {
    let is_same =
        |now: &Test| (before.iter()).any(|old| title(old) == title(now) && gist(old) == gist(now));
    let failing = ran.failing();
    matches!(ran.result.exit_code, Some(1..)) && !failing.is_empty() && failing.iter().all(is_same)
}
