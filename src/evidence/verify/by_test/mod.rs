//! Judges a check by its tests, and asks the base what the results alone cannot tell.
//!
//! | Question | Runs |
//! |---|---|
//! | is a failure flaky? | the failing tests, here |
//! | is it new? was a skipped test skipped before? were there tests at all? what did the change mend? | the base |
//! | do the tests as they stood pass too? | the base's tests on the new code |
//! | does a new test show the bug? | the new tests on the base's code |
//! | can the copy be believed? | the tree under test |
//!
//! All but the first run in a copy of the checkout, and each only when it is asked.

mod absent;
mod bench;
mod doubts;
mod failures;
mod gone;
mod identity;
mod inspected;
mod launch;
mod memory;
mod new_tests;
mod old_failure;
mod old_tests;

pub(super) use self::bench::Bench;
pub(super) use self::identity::{files_of, gist, is_file, title};
pub(super) use self::inspected::Inspected;
pub(super) use self::launch::Ran;
use loopgen_ir::Check;

use self::identity::is_written_as;
use super::missing;
use super::verdict::{FailingTest, Verdict};
use crate::base::error::Result;
use crate::base::text::listing;
use crate::evidence::findings;
use crate::evidence::ledger::{NamedTest, TestCounts, TestState, Weakening};
use crate::evidence::results::{Outcome, Test};

impl Bench<'_> {
    /// Weighs the failing tests of a check's first run in the checkout.
    pub(super) fn weigh_first_run(
        &mut self,
        check: &Check,
        mut ran: Ran,
        verdict: &mut Verdict,
    ) -> Result<Ran> {
        self.python = self.python.take().or_else(|| ran.results.python.clone());
        let label = ran.result.label();
        let problems = ran.results.problems.join("; ");
        if !problems.is_empty() {
            verdict.notes.push(format!(
                "loopgen had trouble with the results of `{label}`: {problems}"
            ));
        }
        let has_failed = matches!(ran.result.exit_code, Some(1..));
        if has_failed && !problems.is_empty() && ran.failing().is_empty() {
            // The failure may be of our own making.
            ran = self.run_bare(check)?;
        }
        if ran.result.exit_code.is_some() && !ran.result.partial {
            self.retry(check, &mut ran)?;
        }
        ran.result.tests = (!ran.results.runs.is_empty()).then(|| self.count(&ran));
        self.weigh_failures(check, &mut ran, verdict);
        ran.result.named = self.name_tests(&ran, verdict);
        if has_failed && ran.results.tests.is_empty() {
            ran.result.missing = self.missing_program(check, &ran);
        }
        let flaky: Vec<_> = ran.with(Outcome::Flaky).map(identity::title).collect();
        if !flaky.is_empty() {
            let names = listing(&flaky);
            verdict.notes.push(format!(
                "flaky, since it failed and then passed on the same files: {names}"
            ));
        }
        if ran.result.succeeded() && ran.result.tests.is_none() && self.runs_tests(check) {
            verdict.notes.push(format!(
                "`{label}` was judged by exit code only; for results by test, name its report in `testReports`"
            ));
        }
        Ok(ran)
    }

    /// Adds what the base shows about a tree whose checks have all passed, as `done` has them.
    pub(super) fn hold_to_base(&mut self, done: &[(&Check, Ran)], verdict: &mut Verdict) {
        let spec = self.spec;
        let passed = done.iter().filter(|(_, ran)| ran.result.succeeded());
        let is_test =
            |(check, ran): &(&Check, &Ran)| ran.result.tests.is_some() || self.runs_tests(check);
        let tests: Vec<_> = passed
            .map(|(check, ran)| (*check, ran))
            .filter(is_test)
            .collect();

        let mut found = self.hold_to_old_tests(&tests, &mut verdict.entry.weakening);
        verdict.entry.verification.held_to_base =
            !self.change.found().tests_side.old_tests.is_empty();
        for (check, ran) in &tests {
            found.extend(self.absences(check, ran, &mut verdict.notes));
            found.extend(self.settle_doubts(check, ran, &verdict.entry.weakening));
        }
        if spec.require_failing_test {
            found.extend(self.require_failing_test(&tests, verdict));
        }
        let known = &mut verdict.entry.weakening;
        let mut ids = std::collections::BTreeSet::new();
        found.retain(|new| {
            !known.iter().any(|old| gone::repeats(new, old)) && ids.insert(new.id.clone())
        });
        Weakening::fold_excess(&mut found);
        known.extend(found);
    }

    /// The passing tests that the change added.
    fn added<'a>(&self, ran: &'a Ran) -> Vec<&'a Test> {
        let edits = self.change.found().tests_side.tests.iter();
        let added: Vec<_> = edits
            .filter(|edit| edit.old.is_none())
            .filter_map(|edit| edit.new.as_ref())
            .collect();
        ran.passing()
            .filter(|test| added.iter().any(|text| is_written_as(test, text)))
            .collect()
    }

    fn name_tests(&self, ran: &Ran, verdict: &Verdict) -> Vec<NamedTest> {
        let label = ran.result.label();
        let failing = verdict.failing.iter().filter(|test| test.check == label);
        let named = |test: &Test, state| NamedTest::new(&title(test), state, None);
        let mut all: Vec<_> = failing.map(FailingTest::named).collect();
        all.extend((ran.with(Outcome::Flaky)).map(|test| named(test, TestState::Flaky)));
        all.extend((self.added(ran).into_iter()).map(|test| named(test, TestState::Added)));
        NamedTest::select(all)
    }

    fn count(&self, ran: &Ran) -> TestCounts {
        TestCounts {
            passed: ran.passing().count(),
            failed: ran.failing().len(),
            skipped: ran.with(Outcome::Skipped).count(),
            new: self.added(ran).len(),
            flaky: ran.with(Outcome::Flaky).count(),
            allowed: false,
        }
    }

    fn missing_program(&self, check: &Check, ran: &Ran) -> Option<String> {
        let base = &self.change.base;
        let is_project_file = |name: &str| {
            let name = name.trim_start_matches("./");
            let names = [
                name.to_owned(),
                format!("{name}.py"),
                format!("{name}/__main__.py"),
            ];
            names.iter().any(|name| base.has(&self.trees.path(name)))
        };
        missing::program(
            &findings::reached(self.trees, base, &check.command),
            &ran.output,
            is_project_file,
        )
    }
}
