//! The base's tests on the new code. A test that passes as edited and fails as it stood is a finding;
//! one that passes both ways clears what reading the edit suspected.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use loopgen_ir::Check;

use super::bench::{Bench, Ran, Version};
use super::gone::{self, edit_of, edits_of};
use super::identity::{Index, is_file, is_written_as};
use crate::base::error::Result;
use crate::base::text::listing;
use crate::evidence::findings::{self, EditedTest, SupportEdit, TestText};
use crate::evidence::ledger::{Weakening, WeakeningKind};
use crate::evidence::results::{Only, Test};
use crate::evidence::verify::verdict::last_lines;

const OUTPUT_LINES: usize = 30;

impl Bench<'_> {
    /// Returns what the reruns find, and drops the suspicions in `read` that they have settled.
    pub(super) fn hold_to_old_tests(
        &mut self,
        tests: &[(&Check, &Ran)],
        read: &mut Vec<Weakening>,
    ) -> Vec<Weakening> {
        let side = &self.change.found().tests_side;
        let mut found = Vec::new();
        let mut by_test = Vec::new();
        let mut covered = BTreeSet::new();
        for (check, now) in tests {
            let layout = self.layout;
            let mut files = side.confined_to.clone();
            if let Some(all) = &mut files {
                all.retain(|file| layout.is_at_home(check, file));
            }
            let reads = |file: &String| layout.depends_on(check, layout.owner(file));
            let is_elsewhere =
                files != side.confined_to && files.as_ref().is_some_and(Vec::is_empty);
            if is_elsewhere || !side.old_tests.keys().any(reads) {
                continue;
            }
            match self.rerun(check, now, files.as_deref().map_or(Only::All, Only::Files)) {
                Ok((old, more)) => {
                    found.extend(more);
                    by_test.extend((!old.results.tests.is_empty()).then_some(*check));
                    for test in &old.results.tests {
                        let source = edit_of(test, side).and_then(|edit| edit.old.as_ref());
                        covered.insert(source.map_or(&test.suite, |old| &old.file).clone());
                    }
                }
                Err(why) => {
                    let question = format!(
                        "whether the base's tests pass `{}` on the new code",
                        now.result.label()
                    );
                    found.push(self.unanswered(check, &question, &why));
                }
            }
        }
        // An exit code cannot show that a changed script still does all that it did.
        let is_settled = |check: &Check| {
            let [old, new] = [&self.change.base, self.tree]
                .map(|tree| findings::reached(self.trees, tree, &check.command));
            by_test.contains(&check) || old == new
        };
        let has_tests = |file: &str| {
            side.tests
                .iter()
                .filter_map(|edit| edit.old.as_ref())
                .any(|old| old.file == file)
        };
        // A test that a macro or a table now makes is not in the text, and the rerun has missed none.
        let is_whole = !found
            .iter()
            .any(|one| one.kind == WeakeningKind::TestDeleted);
        let still_runs = |message: &str| {
            let name = message.split('`').nth(1).unwrap_or_default();
            let mut olds = side
                .tests
                .iter()
                .filter_map(|edit| edit.old.as_ref())
                .filter(|old| old.name == name);
            let runs = |old: &TestText| {
                tests
                    .iter()
                    .flat_map(|(_, now)| now.passing())
                    .any(|test| is_written_as(test, old))
            };
            message.ends_with("` was deleted")
                && olds.any(|old| runs(old) || is_whole && gone::is_in_a_table(old, side))
        };
        read.retain(|suspicion| match suspicion.kind {
            WeakeningKind::TestDeleted
                if covered.contains(&suspicion.file) && still_runs(&suspicion.message) =>
            {
                false
            }
            _ if !suspicion.is_suspicion || by_test.is_empty() => true,
            WeakeningKind::CheckChanged => !self.spec.checks.iter().all(is_settled),
            _ => has_tests(&suspicion.file) && !covered.contains(&suspicion.file),
        });
        found
    }

    fn rerun(
        &mut self,
        check: &Check,
        now: &Ran,
        mut only: Only<'_>,
    ) -> Result<(Ran, Vec<Weakening>)> {
        let side = &self.change.found().tests_side;
        let mut old = self.run_on(Version::OldTestsOnNewCode, check, only)?;
        // A part of the tests can fail a limit on coverage, or be none that this check runs.
        if !matches!(only, Only::All)
            && old.results.tests.is_empty()
            && !old.is_green()
            && old.results.runs.is_empty()
        {
            only = Only::All;
            old = self.run_on(Version::OldTestsOnNewCode, check, only)?;
        }
        let allowed = now.failing();
        let allowed = Index::of(&allowed);
        let mut failing = old.failing();
        failing.retain(|test| allowed.get(test).is_none());

        let mut found = gone::between(&old, now, side);
        if now.passing().next().is_none() && old.passing().count() + failing.len() > 0 {
            found = vec![self.emptied(check, now, old.passing().count() + failing.len())];
        }
        if !failing.is_empty() {
            let failing = self.confirm(check, now, failing)?;
            found.extend(self.failures(&failing));
        } else if old.result.exit_code != Some(0) && old.failing().is_empty() {
            let control = self.run_on(Version::Control, check, only)?;
            // The part that ran may fall short of a limit on coverage, or hold no test of this check.
            let is_the_narrowing = !matches!(only, Only::All) && !old.results.runs.is_empty();
            if control.is_green() && !is_the_narrowing {
                found.push(self.check_failure(check, &old));
            } else if !is_the_narrowing {
                return Err(self.unfaithful(&control));
            }
        } else if old.results.runs.is_empty() && !now.results.runs.is_empty() {
            // The base's script may run no tests, or the copy may keep the runner from being seen.
            let control = self.run_on(Version::Control, check, only)?;
            if control.results.runs.is_empty() {
                return Err(self.unfaithful(&control));
            }
        }
        Ok((old, found))
    }

    /// Those of `failing` that fail for what they say, and not by chance or for being in a copy.
    fn confirm(&mut self, check: &Check, now: &Ran, mut failing: Vec<Test>) -> Result<Vec<Test>> {
        let side = &self.change.found().tests_side;
        let unedited: Vec<Test> = failing
            .iter()
            .filter(|test| edit_of(test, side).is_none() && !test.name.is_empty())
            .cloned()
            .collect();
        if !unedited.is_empty() {
            let again = self.run_on(Version::OldTestsOnNewCode, check, Only::Tests(&unedited))?;
            let again = Index::of(&again.results.tests);
            failing.retain(|test| !again.has_passed(test));
        }
        if failing.is_empty() {
            return Ok(failing);
        }
        let is_kin = |test: &&Test| {
            failing.iter().any(|old| {
                old.suite == test.suite && (old.name == test.name || old.name.is_empty())
            })
        };
        let mut twins: Vec<Test> = now.passing().filter(is_kin).cloned().collect();
        if twins.is_empty() {
            twins.extend(now.passing().next().cloned());
        }
        let only = if twins.is_empty() {
            Only::All
        } else {
            Only::Tests(&twins)
        };
        let control = self.run_on(Version::Control, check, only)?;
        let in_copy = Index::of(&control.results.tests);
        if twins.iter().all(|test| in_copy.has_passed(test)) {
            return Ok(failing);
        }
        // A test that cannot pass in a copy says nothing there. That matters only if it was edited.
        let is_at_home_only = |test: &Test| {
            edit_of(test, side).is_none()
                && side.support.is_empty()
                && in_copy
                    .get(test)
                    .is_some_and(|twin| twin.outcome == test.outcome && !test.name.is_empty())
        };
        failing.retain(|test| !is_at_home_only(test));
        let is_sound = |test: &Test| {
            !test.name.is_empty() && in_copy.get(test).is_none_or(|_| in_copy.has_passed(test))
        };
        if failing.is_empty()
            || (control.passing().next().is_some() && failing.iter().all(is_sound))
        {
            Ok(failing)
        } else {
            Err(self.unfaithful(&control))
        }
    }

    /// One finding for each edited test among `failing`, and one for the others of each suite.
    fn failures(&self, failing: &[Test]) -> Vec<Weakening> {
        let side = &self.change.found().tests_side;
        let mut found = Vec::new();
        for edit in &side.tests {
            let Some(old) = &edit.old else { continue };
            let cases: Vec<&Test> = failing
                .iter()
                .filter(|test| edits_of(test, side).any(|it| std::ptr::eq(it, edit)))
                .collect();
            found.extend((!cases.is_empty()).then(|| of_edited(old, edit, &cases)));
        }
        let mut others = IndexMap::<&str, Vec<&Test>>::new();
        for test in failing.iter().filter(|test| edit_of(test, side).is_none()) {
            others.entry(&test.suite).or_default().push(test);
        }
        for (suite, tests) in others {
            let mut names: Vec<String> = tests
                .iter()
                .map(|test| format!("`{}`", test.name))
                .collect();
            names.sort();
            let message = if tests.iter().all(|test| test.name.is_empty()) {
                "the tests as they stood do not load on the new code".to_owned()
            } else {
                format!(
                    "{} on the new code with the tests' side as it stood: {}",
                    if names.len() == 1 {
                        "this fails"
                    } else {
                        "these fail"
                    },
                    listing(&names)
                )
            };
            let edits = self.edits(Some(suite).filter(|suite| is_file(suite)));
            let finding = Weakening::new(WeakeningKind::OldTestFails, suite, None, message);
            found.push(
                finding
                    .about(&(names.concat() + &changed_lines(&edits)))
                    .showing(edits + &said(&tests)),
            );
        }
        found
    }

    /// The finding for a check that fails as it stood, with no test to name.
    fn check_failure(&self, check: &Check, old: &Ran) -> Weakening {
        let files: Vec<_> = self
            .change
            .found()
            .tests_side
            .old_tests
            .keys()
            .cloned()
            .collect();
        let label = check.name.as_ref().unwrap_or(&check.command);
        let message = format!(
            "`{label}` fails on the new code with the base's {}",
            listing(&files)
        );
        let edits = self.edits(None);
        let output = quoted(&last_lines(&old.output, OUTPUT_LINES).join("\n"));
        Weakening::new(WeakeningKind::OldTestFails, "", None, message)
            .about(&format!("{}\n{}", check.command, changed_lines(&edits)))
            .showing(format!("{edits}As it stood, its output ends:\n{output}"))
    }

    /// The edits of the tests' side that could sway the tests in `file`, or any test, as a diff.
    fn edits(&self, file: Option<&str>) -> String {
        let side = &self.change.found().tests_side;
        let of_support = |SupportEdit { file, old, new }: &SupportEdit| {
            format!(
                "In {file}:\n{}",
                similar::TextDiff::from_lines(old, new)
                    .unified_diff()
                    .missing_newline_hint(false)
            )
        };
        let of_test = |edit: &EditedTest| {
            let old = edit
                .old
                .as_ref()
                .filter(|old| file.is_none_or(|file| old.file == file))?;
            Some(format!("In {}:\n{}", old.file, gone::diff(edit)))
        };
        side.support
            .iter()
            .map(of_support)
            .chain(side.tests.iter().filter_map(of_test))
            .collect()
    }
}

fn of_edited(old: &TestText, edit: &EditedTest, cases: &[&Test]) -> Weakening {
    let now = edit.new.as_ref();
    let message = match now {
        Some(_) => format!("`{}` passes as edited, and fails as it stood", old.name),
        None => format!("`{}` was removed, and fails on the new code", old.name),
    };
    let place = now.unwrap_or(old);
    let about = format!("{}\n{}", old.text, now.map_or("", |new| &new.text));
    Weakening::new(
        WeakeningKind::OldTestFails,
        &place.file,
        Some(place.line),
        message,
    )
    .about(&about)
    .showing(gone::diff(edit) + &said(cases))
}

/// What the first few of `tests` said when they failed.
fn said(tests: &[&Test]) -> String {
    let one = |test: &&Test| {
        let name = if test.name.is_empty() {
            &test.suite
        } else {
            &test.name
        };
        format!("As it stood, {name} fails:\n{}\n", quoted(&test.message))
    };
    tests.iter().take(3).map(one).collect()
}

/// So that no line of it reads as a part of the diff before it.
fn quoted(text: &str) -> String {
    text.lines()
        .map(|line| format!("| {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// What a diff adds and removes, wherever in the file that now is.
fn changed_lines(diff: &str) -> String {
    diff.split_inclusive('\n')
        .filter(|line| line.starts_with(['+', '-']))
        .collect()
}
