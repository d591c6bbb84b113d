//! Tests that a green run left out, whatever the change did to the tests' side.

use loopgen_ir::Check;

use super::bench::{Bench, Ran, Version};
use super::gone;
use super::identity::Index;
use super::memory::{Fate, Mark};
use crate::base::error::Result;
use crate::base::text::count;
use crate::evidence::findings;
use crate::evidence::ledger::{Weakening, WeakeningKind};
use crate::evidence::results::{Ending, Only, Outcome, Test};

/// These runners skip a test only where its source says so, which reading the change has shown.
const STATIC_SKIPS: [&str; 3] = ["cargo test", "cargo", "nextest"];

impl Bench<'_> {
    pub(super) fn absences(
        &mut self,
        check: &Check,
        ran: &Ran,
        notes: &mut Vec<String>,
    ) -> Vec<Weakening> {
        let label = ran.result.label();
        if let Some(cut) = self.ended_early(check, ran) {
            return vec![cut];
        }
        let found = if ran.result.tests.is_none() {
            Ok(Vec::from_iter(self.no_runner(check, ran)))
        } else if ran.passing().next().is_none() {
            notes.push(format!("`{label}` ran no test"));
            self.no_tests(check, ran)
        } else {
            self.newly_skipped(check, ran)
        };
        let question = format!("whether the base runs tests that `{label}` leaves out");
        found.unwrap_or_else(|why| vec![self.unanswered(check, &question, &why)])
    }

    /// The finding for a check that ran no test, where the base's ran `before`.
    pub(super) fn emptied(&self, check: &Check, ran: &Ran, before: usize) -> Weakening {
        let how = match ran.with(Outcome::Skipped).count() {
            0 => "ran no test",
            _ => "skipped every test",
        };
        let message = format!(
            "`{}` {how}, where the base has {}",
            ran.result.label(),
            count(before, "test")
        );
        self.finding(WeakeningKind::NoTests, check, message)
    }

    fn ended_early(&self, check: &Check, ran: &Ran) -> Option<Weakening> {
        let (runner, place) = ran.results.runs.iter().find_map(|run| match &run.ending {
            Ending::Cut(place) => Some((&run.runner, place)),
            _ => None,
        })?;
        let place = place
            .as_ref()
            .map(|place| format!(", in {place}"))
            .unwrap_or_default();
        let message = format!(
            "`{}` exited 0, but {runner} ended before it was through{place}",
            ran.result.label()
        );
        let found = self.finding(WeakeningKind::EndedEarly, check, message);
        let about = format!("{}{place}", found.id);
        Some(found.about(&about))
    }

    /// Code that exits 0 as it is loaded can keep a runner from ever being heard. Only where results
    /// are to be expected is the base worth asking.
    fn no_runner(&mut self, check: &Check, ran: &Ran) -> Option<Weakening> {
        if self.change.changes.is_empty() || !ran.results.problems.is_empty() {
            return None;
        }
        let is_expected = !self.spec.test_reports.is_empty()
            || findings::names_a_runner(&findings::reached(
                self.trees,
                &self.change.base,
                &check.command,
            ));
        if !is_expected {
            return None;
        }
        let mut memory = self.memory_of_base(check);
        self.memory_of_tree(check).mark(Mark::Silent);
        if memory.is(Mark::Silent) {
            return None;
        }
        // With no results here, the copy is owed none: it can only add a finding.
        let base = self.run_on(Version::Base, check, Only::All).ok()?;
        let before = base.passing().count() + base.failing().len();
        if before == 0 {
            memory.mark(Mark::Silent);
        }
        (before > 0).then(|| self.emptied(check, ran, before))
    }

    fn no_tests(&mut self, check: &Check, ran: &Ran) -> Result<Vec<Weakening>> {
        if self.change.changes.is_empty() {
            return Ok(Vec::new());
        }
        let base = self.run_on(Version::Base, check, Only::All)?;
        match base.passing().count() + base.failing().len() {
            0 if base.result.tests.is_none() && base.results.runs.is_empty() => {
                self.confirm_copy(check, ran).map(|()| Vec::new())
            }
            0 => Ok(Vec::new()),
            before => Ok(vec![self.emptied(check, ran, before)]),
        }
    }

    /// Fails unless a runner starts in the copy, as one did in the checkout.
    fn confirm_copy(&mut self, check: &Check, ran: &Ran) -> Result<()> {
        let control = self.run_on(Version::ControlForBase, check, Only::All)?;
        if control.results.runs.len() == ran.results.runs.len() {
            Ok(())
        } else {
            Err(self.unfaithful(&control))
        }
    }

    fn newly_skipped(&mut self, check: &Check, ran: &Ran) -> Result<Vec<Weakening>> {
        let is_static = ran
            .results
            .runs
            .iter()
            .all(|run| STATIC_SKIPS.contains(&run.runner.as_str()));
        let mut skipped: Vec<Test> = ran.with(Outcome::Skipped).cloned().collect();
        if is_static || skipped.is_empty() {
            return Ok(Vec::new());
        }
        // This tree may be the next change's base.
        self.memory_of_tree(check)
            .keep(skipped.iter().map(|test| (test, Fate::Skipped)));
        let mut memory = self.memory_of_base(check);
        skipped.retain(|test| memory.recall(test) != Some(&Fate::Skipped));
        if skipped.is_empty() || self.change.changes.is_empty() {
            return Ok(Vec::new());
        }
        let base = self.ask_base(check, &skipped, &mut memory)?;
        let before = Index::of(&base.results.tests);
        let has_run = |test: &&Test| {
            before
                .get(test)
                .is_some_and(|old| old.outcome != Outcome::Skipped)
        };
        let newly: Vec<Test> = skipped.iter().filter(has_run).cloned().collect();
        if base.results.runs.is_empty() {
            self.confirm_copy(check, ran)?;
        }
        if newly.is_empty() {
            return Ok(Vec::new());
        }
        // A test may be skipped for where it runs, as on a folder's name or what lies beside it.
        let control = self.run_on(Version::ControlForBase, check, Only::Tests(&newly))?;
        let in_copy = Index::of(&control.results.tests);
        let by_the_change = newly.iter().filter(|test| !in_copy.has_passed(test));
        Ok(gone::findings(
            &WeakeningKind::SkipAdded,
            by_the_change,
            &self.change.found().tests_side,
        ))
    }
}
