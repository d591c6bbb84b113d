//! `requireFailingTest`: a new or changed test must fail on the base's code.

use loopgen_ir::Check;

use super::bench::{Bench, Ran, Version};
use super::identity::{Index, is_written_as, title};
use crate::base::error::Result;
use crate::base::text::listing;
use crate::evidence::ledger::{FailureKind, Weakening};
use crate::evidence::results::{Only, Outcome, Test};
use crate::evidence::verify::verdict::Verdict;

/// What a test says when it never reached the code.
const NOT_REACHED: [&str; 4] = [
    "ImportError",
    "ModuleNotFoundError",
    "Cannot find module",
    "ERR_MODULE_NOT_FOUND",
];

/// What one check's new tests do on the base's code, the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shown {
    /// These fail.
    TheBug(String),
    DoNotLoad,
    Nothing,
}

impl Bench<'_> {
    /// Fails the verdict unless a test shows the bug. Returns a finding if that cannot be told.
    pub(super) fn require_failing_test(
        &mut self,
        tests: &[(&Check, &Ran)],
        verdict: &mut Verdict,
    ) -> Option<Weakening> {
        let is_touched = !self.change.found().tests_side.new_tests.is_empty();
        let mut best = Shown::Nothing;
        let mut doubt = None;
        for (check, now) in tests.iter().filter(|_| is_touched) {
            match self.show_bug(check, now) {
                Ok(Shown::TheBug(names)) => {
                    verdict
                        .notes
                        .push(format!("fails on the base's code, and passes now: {names}"));
                    return None;
                }
                Ok(shown) => best = best.min(shown),
                Err(why) => {
                    doubt = Some(self.unanswered(
                        check,
                        "whether a new test fails on the base's code",
                        &why,
                    ));
                }
            }
        }
        let why = match best {
            _ if doubt.is_some() => return doubt,
            _ if !is_touched => "the change adds or edits no test",
            _ if tests.is_empty() => "no check runs tests",
            Shown::DoNotLoad => {
                "the new tests do not compile or import on the base's code, so they have not shown the bug"
            }
            _ => "the new tests pass on the base's code too",
        };
        verdict.fail(
            FailureKind::NoFailingTest,
            format!("the loop requires a test that fails without the change, and {why}"),
        );
        None
    }

    fn show_bug(&mut self, check: &Check, now: &Ran) -> Result<Shown> {
        let side = &self.change.found().tests_side;
        let written: Vec<_> = side
            .tests
            .iter()
            .filter_map(|edit| edit.new.as_ref())
            .collect();
        let is_written = |test: &&Test| written.iter().any(|text| is_written_as(test, text));
        let theirs: Vec<Test> = now.passing().filter(is_written).cloned().collect();
        // A new case may be in a table or a fixture, with no test's own text changed.
        let is_exact = side.support.is_empty() && !theirs.is_empty();
        let only = if is_exact {
            Only::Tests(&theirs)
        } else {
            Only::All
        };
        let before = self.run_on(Version::NewTestsOnOldCode, check, only)?;
        if before.is_green() {
            return Ok(Shown::Nothing);
        }
        let passing = Index::of(if is_exact {
            &theirs
        } else {
            &now.results.tests
        });
        let has_shown = |test: &&Test| {
            passing.has_passed(test) && !NOT_REACHED.iter().any(|sign| test.message.contains(sign))
        };
        let failing: Vec<Test> = before
            .with(Outcome::Failed)
            .filter(has_shown)
            .cloned()
            .collect();
        let only = if failing.is_empty() {
            only
        } else {
            Only::Tests(&failing)
        };
        let control = self.run_on(Version::ControlForBase, check, only)?;
        let in_copy = Index::of(&control.results.tests);
        let names: Vec<_> = failing
            .iter()
            .filter(|test| in_copy.has_passed(test))
            .map(title)
            .collect();
        if !names.is_empty() {
            Ok(Shown::TheBug(listing(&names)))
        } else if now.result.tests.is_none() && control.is_green() {
            Ok(Shown::TheBug(format!(
                "`{}`, by exit code only",
                now.result.label()
            )))
        } else if !failing.is_empty() || control.passing().next().is_none() {
            Err(self.unfaithful(&control))
        } else if before.passing().any(|test| passing.has_passed(test))
            && before.with(Outcome::Unloaded).next().is_none()
        {
            Ok(Shown::Nothing)
        } else {
            Ok(Shown::DoNotLoad)
        }
    }
}
