//! What a failing test means: whether it is flaky, whether it is new, and whether it is allowed.

use std::sync::LazyLock;

use loopgen_ir::Check;
use regex::Regex;

use super::bench::{Bench, Ran, Version};
use super::identity::{Index, files_of, is_written_as, title};
use super::memory::{Fate, Mark, Memory};
use crate::base::error::{Error, Result};
use crate::base::text::{listing, regex};
use crate::evidence::findings;
use crate::evidence::results::{Ending, Only, Outcome, Test};
use crate::evidence::verify::verdict::{FailingTest, Verdict};
use crate::scan;

/// More failures than this are not chance.
const MAX_FLAKY: usize = 10;
/// With these, one part of a check can fail behind another's failure.
const SIDE_BY_SIDE: [&str; 9] = [
    "concurrently",
    "run-p",
    "npm-run-all",
    "turbo",
    "nx",
    "lerna",
    "tox",
    "nox",
    "parallel",
];

static PACKAGE_LISTS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:^|/)(?:package(?:-lock)?\.json|pnpm-lock\.yaml|(?:yarn|bun|uv|poetry|pdm|Pipfile|composer)\.lockb?|pyproject\.toml|setup\.(?:py|cfg)|(?:requirements|constraints)[^.]*\.(?:txt|in))$",
    )
});
static ABSENT: LazyLock<Regex> = LazyLock::new(|| {
    regex("Cannot find (?:module|package)|No module named|ENOENT|[Nn]o such file")
});

impl Bench<'_> {
    /// Tries the failing tests once more. If they pass, and then the whole check does, `ran` becomes
    /// that run, with those tests marked as flaky.
    pub(super) fn retry(&mut self, check: &Check, ran: &mut Ran) -> Result<()> {
        let mut doubtful = ran.failing();
        if self.spec.allows_existing_failures && !doubtful.is_empty() {
            let memory = self.memory_of_base(check);
            doubtful.retain(|test| memory.recall(test) != Some(&Fate::of(Some(test))));
        }
        if ran.result.exit_code == Some(0)
            || !(1..=MAX_FLAKY).contains(&doubtful.len())
            || doubtful
                .iter()
                .any(|test| test.outcome == Outcome::Unloaded)
        {
            return Ok(());
        }
        let mut again = self.run_again(check, Only::Tests(&doubtful))?;
        let alone = Index::of(&again.results.tests);
        let has_passed = |test: &Test| alone.has_passed(test);
        let is_hopeful = doubtful.iter().all(has_passed)
            || (self.spec.allows_existing_failures && doubtful.iter().any(has_passed));
        if !is_hopeful {
            return Ok(());
        }
        // A test that passes alone may be failed by another, every time.
        if again.results.tests.len() < ran.results.tests.len()
            || !again.is_green()
            || ran.was_stopped()
        {
            again = self.run_again(check, Only::All)?;
        }
        let failed_first = Index::of(&doubtful);
        let is_flaky =
            |test: &Test| test.outcome == Outcome::Passed && failed_first.get(test).is_some();
        let flaky: Vec<bool> = again.results.tests.iter().map(is_flaky).collect();
        for (test, _) in again
            .results
            .tests
            .iter_mut()
            .zip(flaky)
            .filter(|(_, is_flaky)| *is_flaky)
        {
            test.outcome = Outcome::Flaky;
        }
        // A test that is missing the second time has not passed.
        let second = Index::of(&again.results.tests);
        if doubtful.iter().all(|test| {
            second
                .get(test)
                .is_some_and(|test| test.outcome != Outcome::Skipped)
        }) {
            *ran = again;
        }
        Ok(())
    }

    /// Names the failing tests in the verdict, and lets them by if the loop allows that.
    pub(super) fn weigh_failures(&mut self, check: &Check, ran: &mut Ran, verdict: &mut Verdict) {
        let failing = ran.failing();
        if failing.is_empty() {
            return;
        }
        let label = ran.result.label();
        let unknown = vec![None; failing.len()];
        let are_new = if ran.result.exit_code.is_some() {
            self.are_new(check, &failing).unwrap_or_else(|why| {
                let note = format!(
                    "cannot tell which failures of `{label}` are new: {}",
                    why.cause()
                );
                verdict.notes.push(note);
                unknown
            })
        } else {
            unknown
        };
        let mut is_allowed = self.spec.allows_existing_failures
            && are_new.iter().all(|is_new| *is_new == Some(false));
        if is_allowed {
            let obstacle = self.obstacle(check, ran);
            is_allowed = obstacle.is_none();
            let names = listing(&failing.iter().map(title).collect::<Vec<_>>());
            verdict.notes.push(match obstacle {
                None => format!("already failing at the base, and allowed: {names}"),
                Some(why) => {
                    format!("the failures of `{label}` are not new, but cannot be allowed: {why}")
                }
            });
        }
        ran.result
            .tests
            .iter_mut()
            .for_each(|counts| counts.allowed = is_allowed);
        let describe = |(test, is_new): (Test, Option<bool>)| {
            let name = title(&test);
            let (file, line) = test.place.unzip();
            FailingTest {
                check: label.clone(),
                name,
                message: test.message,
                file,
                line,
                is_new,
                is_allowed,
            }
        };
        verdict
            .failing
            .extend(failing.into_iter().zip(are_new).map(describe));
    }

    /// Runs `tests` on the base, and remembers how each fared.
    pub(super) fn ask_base(
        &mut self,
        check: &Check,
        tests: &[Test],
        memory: &mut Memory,
    ) -> Result<Ran> {
        let files = files_of(tests).filter(|_| tests.iter().any(|it| it.outcome.is_failure()));
        let only = files.as_deref().map_or(Only::Tests(tests), Only::Files);
        let base = self.run_on(Version::Base, check, only)?;
        let index = Index::of(&base.results.tests);
        let unloaded = |test: &Test| {
            base.with(Outcome::Unloaded)
                .find(|suite| suite.suite == test.suite)
        };
        memory.keep(
            tests
                .iter()
                .map(|test| (test, Fate::of(index.get(test).or_else(|| unloaded(test))))),
        );
        Ok(base)
    }

    fn are_new(&mut self, check: &Check, failing: &[Test]) -> Result<Vec<Option<bool>>> {
        if self.change.changes.is_empty() {
            return Ok(vec![Some(false); failing.len()]);
        }
        let edits = self.change.found().tests_side.tests.iter();
        let added: Vec<_> = edits
            .filter(|edit| edit.old.is_none())
            .filter_map(|edit| edit.new.as_ref())
            .collect();
        let is_added = |test: &Test| added.iter().any(|text| is_written_as(test, text));
        let mut memory = self.memory_of_base(check);
        let is_open = |test: &&Test| match memory.recall(test) {
            _ if is_added(test) => false,
            Some(fate) if *fate == Fate::of(Some(test)) => false,
            // Only a label depends on it.
            Some(Fate::Passed) => self.spec.allows_existing_failures,
            _ => true,
        };
        let open: Vec<Test> = failing.iter().filter(is_open).cloned().collect();
        if let Some(file) = self.changed_packages().filter(|_| !open.is_empty()) {
            return Err(Error::new(format!(
                "{file} has changed, and the base would run with today's packages"
            )));
        }
        if !open.is_empty() {
            self.ask_base(check, &open, &mut memory)?;
        }
        // A test that failed otherwise at the base, or never ran there, may have had the copy to blame.
        let is_doubtful = |test: &&Test| {
            memory
                .recall(test)
                .is_some_and(|fate| *fate != Fate::Passed && *fate != Fate::of(Some(test)))
        };
        let doubtful: Vec<Test> = open.iter().filter(is_doubtful).cloned().collect();
        if !doubtful.is_empty() {
            let control = self.run_on(Version::ControlForBase, check, Only::Tests(&doubtful))?;
            let index = Index::of(&control.results.tests);
            if doubtful
                .iter()
                .any(|test| Fate::of(index.get(test)) != Fate::of(Some(test)))
            {
                return Err(self.unfaithful(&control));
            }
        }
        let is_new =
            |test: &Test| is_added(test) || !matches!(memory.recall(test), Some(Fate::Failed(_)));
        Ok(failing.iter().map(is_new).map(Some).collect())
    }

    /// A changed file that says which packages to install, where those lie outside the tree.
    pub(super) fn changed_packages(&self) -> Option<&str> {
        let changes = self.change.changes.iter();
        changes
            .map(|change| change.name.as_str())
            .find(|name| PACKAGE_LISTS.is_match(name))
    }

    /// Why the failing tests may not be all that is wrong with a check.
    fn obstacle(&self, check: &Check, ran: &Ran) -> Option<String> {
        let commands = findings::reached(self.trees, self.tree, &check.command);
        let is_side_by_side = commands
            .iter()
            .filter_map(|words| words.first())
            .any(|program| SIDE_BY_SIDE.contains(&program.as_str()));
        let runs = ran.results.runs.len();
        if ran.was_stopped() {
            Some("the runner stopped before it had run every test, or failed for a reason of its own".to_owned())
        } else if ran.passing().next().is_none() {
            Some("no test passed".to_owned())
        } else if self.memory_of_base(check).is(Mark::Green) {
            Some("the base has passed before, so something outside the tree has changed".to_owned())
        } else if self.change.excuses_old_failures
            && ran.failing().iter().any(|it| ABSENT.is_match(&it.message))
        {
            Some("they lack a file or a package, which may have been there before".to_owned())
        } else {
            let other =
                scan::hidden_by_tests(&self.trees.root, &check.command, runs, is_side_by_side)?;
            Some(format!(
                "they hide the result of `{other}`; make that a check of its own"
            ))
        }
    }
}

impl Ran {
    fn was_stopped(&self) -> bool {
        let mut runs = self.results.runs.iter();
        self.result.partial || runs.any(|run| run.ending != Ending::Complete)
    }
}
