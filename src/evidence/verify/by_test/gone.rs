//! Tests that the base ran, and that are gone or skipped now.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::bench::Ran;
use super::identity::{Index, fit, is_file, is_written_as};
use crate::base::text::{listing, one_line, regex};
use crate::evidence::findings::{EditedTest, TestText, TestsSide};
use crate::evidence::ledger::{Weakening, WeakeningKind};
use crate::evidence::results::{Outcome, Test};

/// The edit of the source that `test` had at the base.
pub(super) fn edit_of<'a>(test: &Test, side: &'a TestsSide) -> Option<&'a EditedTest> {
    edits_of(test, side).next()
}

/// Each edit that may be that one. Tests in several files can have one name.
pub(super) fn edits_of<'a>(
    test: &Test,
    side: &'a TestsSide,
) -> impl Iterator<Item = &'a EditedTest> + use<'a> {
    let with_fit = |edit: &'a EditedTest| {
        let old = edit.old.as_ref().filter(|old| is_written_as(test, old))?;
        Some((fit(test, &old.file), edit))
    };
    let all: Vec<_> = side.tests.iter().filter_map(with_fit).collect();
    let best = all.iter().filter_map(|(fit, _)| *fit).max();
    let best = all.into_iter().filter(move |(fit, _)| *fit == best);
    best.map(|(_, edit)| edit)
}

/// Whether all the values of a test that is gone are still in the tests that the change wrote.
pub(super) fn is_in_a_table(test: &TestText, side: &TestsSide) -> bool {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#""[^"\n]*"|'[^'\n]*'|[0-9]+(?:\.[0-9]+)?"#));
    let values = |text: &str| -> HashSet<String> {
        VALUE
            .find_iter(text)
            .map(|value| value.as_str().trim_matches(['"', '\'']).to_owned())
            .collect()
    };
    let written: HashSet<_> = side.texts.iter().flat_map(|text| values(text)).collect();
    let mut own = values(&test.text);
    own.remove(&test.name);
    !own.is_empty() && own.is_subset(&written)
}

/// Compares the tests that pass as they stood, in `old`, with those that ran `now`.
pub(super) fn between(old: &Ran, now: &Ran, side: &TestsSide) -> Vec<Weakening> {
    let present = Index::of(&now.results.tests);
    let earlier = Index::of(&old.results.tests);
    let arrived: Vec<&Test> = now
        .passing()
        .filter(|test| earlier.get(test).is_none())
        .collect();
    let mut room = HashMap::<&str, usize>::new();
    for test in &arrived {
        *room.entry(&test.suite).or_default() += 1;
    }
    // A file has moved to where one of its tests has turned up by the same name.
    let by_name: HashMap<_, _> = arrived.iter().map(|it| (&*it.name, &*it.suite)).collect();
    let mut moved = HashMap::new();
    for test in old.passing().filter(|test| present.get(test).is_none()) {
        if let Some(suite) = by_name.get(&*test.name) {
            moved.insert(&*test.suite, *suite);
            room.entry(suite)
                .and_modify(|room| *room = room.saturating_sub(1));
        }
    }
    let is_skipped = |test: &&Test| {
        present
            .get(test)
            .is_some_and(|test| test.outcome == Outcome::Skipped)
    };
    let is_no_fewer = arrived.len()
        >= old
            .passing()
            .filter(|test| present.get(test).is_none())
            .count();
    let mut lives_on = |test: &Test| match edit_of(test, side) {
        Some(EditedTest { new: Some(new), .. })
            if now.passing().any(|test| is_written_as(test, new)) =>
        {
            true
        }
        Some(EditedTest {
            new: None,
            old: text,
        }) => is_no_fewer && text.as_ref().is_some_and(|text| is_in_a_table(text, side)),
        _ if by_name.contains_key(&*test.name) => true,
        // A name that is computed, or that holds its suite's, changes with no edit of the test.
        _ => room
            .get_mut(moved.get(&*test.suite).copied().unwrap_or(&test.suite))
            .filter(|room| **room > 0)
            .map(|room| *room -= 1)
            .is_some(),
    };
    let gone: Vec<&Test> = old
        .passing()
        .filter(|test| present.get(test).is_none() && !lives_on(test))
        .collect();
    let skipped = old
        .passing()
        .filter(is_skipped)
        .filter_map(|test| present.get(test));
    let mut found = findings(&WeakeningKind::TestDeleted, gone.into_iter(), side);
    found.extend(findings(&WeakeningKind::SkipAdded, skipped, side));
    found
}

/// One finding for each file or suite that has some of `tests`.
pub(super) fn findings<'a>(
    kind: &WeakeningKind,
    tests: impl Iterator<Item = &'a Test>,
    side: &TestsSide,
) -> Vec<Weakening> {
    let mut groups = IndexMap::<&str, Vec<(&Test, Option<&EditedTest>)>>::new();
    for test in tests {
        let edit = edit_of(test, side);
        let file = edit
            .and_then(|edit| edit.old.as_ref())
            .map(|old| old.file.as_str());
        groups
            .entry(file.unwrap_or(&test.suite))
            .or_default()
            .push((test, edit));
    }
    let finding = |(place, tests): (&str, Vec<(&Test, Option<&EditedTest>)>)| {
        let mut names: Vec<String> = tests
            .iter()
            .map(|(test, _)| format!("`{}`", test.name))
            .collect();
        names.sort();
        let verb = if names.len() == 1 { "is" } else { "are" };
        let how = if *kind == WeakeningKind::SkipAdded {
            "skipped now"
        } else {
            "no longer run"
        };
        let message = format!("{} ran at the base, and {verb} {how}", listing(&names));
        let mut shown: Vec<String> = tests.iter().map(|(test, edit)| show(test, *edit)).collect();
        shown.dedup();
        Weakening::new(kind.clone(), place, None, message)
            .about(&names.join("\n"))
            .showing(shown.join("\n"))
    };
    groups.into_iter().map(finding).collect()
}

fn show(test: &Test, edit: Option<&EditedTest>) -> String {
    match edit {
        Some(edit) => diff(edit),
        None if test.message.is_empty() => test.name.clone(),
        None => format!("{}: {}", test.name, one_line(&test.message)),
    }
}

/// The edit of a test, with all of its lines.
pub(super) fn diff(edit: &EditedTest) -> String {
    let [old, new] = [&edit.old, &edit.new].map(|side| {
        side.as_ref()
            .map(|side| format!("{}\n", side.text.trim_end()))
            .unwrap_or_default()
    });
    let lines = similar::TextDiff::from_lines(&old, &new);
    let [first_old, first_new] =
        [&edit.old, &edit.new].map(|side| side.as_ref().map_or(0, |side| side.line));
    let body: String = lines
        .iter_all_changes()
        .map(|line| [&line.tag().to_string(), line.value()].concat())
        .collect();
    format!(
        "@@ -{first_old},{} +{first_new},{} @@\n{body}",
        old.lines().count(),
        new.lines().count()
    )
}

/// Whether a run has only shown again what reading the change found, about the same tests.
pub(super) fn repeats(run: &Weakening, read: &Weakening) -> bool {
    let mut names = run.message.split('`').skip(1).step_by(2);
    let own_name = |name: &str| {
        let test = name.split(['[', '/']).next().unwrap_or(name);
        let own = test.rsplit([':', '>']).next().unwrap_or(test).trim();
        read.message.contains(&format!("`{own}`"))
    };
    matches!(
        run.kind,
        WeakeningKind::SkipAdded | WeakeningKind::TestDeleted
    ) && run.kind == read.kind
        && (run.file == read.file || !is_file(&run.file))
        && names.all(own_name)
}
