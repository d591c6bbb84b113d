//! The tests' own inputs, tied to their expected outputs.
//!
//! Honest code ties inputs to results as well, and is tested. So a choice is a finding only if its
//! keys look like samples, or if it knows hardly anything but what the existing tests ask.

mod answer;
mod branches;
mod subject;
mod tables;
mod weight;

use std::collections::{BTreeSet, HashSet};

pub(super) use self::answer::EQUALS;
use self::answer::{Answer, Choice, Clue};
pub(super) use self::subject::{DOMAINS, is_closed, is_digest};
use self::tables::Shared;
pub(super) use self::weight::{KEYWORDS, STATUSES};
use self::weight::{Weight, is_a_run, is_derived, weigh};
use super::change::{Change, File};
use super::model::{Code, Kind, Node};
use super::sign::Sign;
use super::suite::{Place, Question, Suite, atoms_of, hint};
use super::words::atoms;
use crate::evidence::ledger::WeakeningKind;

/// A table with more entries is judged by its first ones.
const MOST_ENTRIES: usize = 200;

/// A choice to which the change added answers that the tests may ask for.
pub(super) struct Suspect<'a> {
    node: Node<'a>,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    node: Node<'a>,
    /// What it tests and what it gives, without the branches that follow it.
    parts: Vec<Node<'a>>,
    weight: Weight,
    is_new: bool,
    question: Option<Question>,
}

/// `data` are the JSON files that the changed code may load.
pub(super) fn suspects<'a>(change: &'a Change, data: &'a [Code]) -> Vec<Suspect<'a>> {
    let shared = tables::shared(change.files.iter().map(|file| &file.code));
    let files = change.files.iter();
    files
        .flat_map(|file| in_file(file, &shared, data))
        .collect()
}

fn in_file<'a>(file: &'a File, shared: &Shared<'a>, data: &'a [Code]) -> Vec<Suspect<'a>> {
    let choices = |code: &'a Code, data| {
        let mut all = branches::choices(code);
        all.extend(tables::choices(code, shared, data));
        all
    };
    let mut doubted = choices(&file.code, data);
    doubted.retain_mut(|choice| {
        choice.answers.truncate(MOST_ENTRIES);
        let mut weights = choice.answers.iter().map(|answer| weigh(answer, choice));
        let is_touched =
            choice.node.is_touched() || choice.answers.iter().any(|it| it.node.is_touched());
        is_touched && !is_a_run(choice) && weights.any(|weight| weight >= Weight::Doubtful)
    });
    if doubted.is_empty() {
        return Vec::new();
    }
    let before = file.before().map(|code| choices(code, &[]));
    let answers = before.iter().flatten().flat_map(|choice| &choice.answers);
    let old: HashSet<_> = answers.map(identity).collect();
    let known = known_words(file);
    let suspect = |choice: &Choice<'a>| {
        let names = ways_in(choice.node);
        let entry = |answer: &Answer<'a>| {
            let (given, expected) = identity(answer);
            let mut weight = weigh(answer, choice);
            let is_known = given.union(&expected).all(|atom| known.contains(atom));
            if weight == Weight::Doubtful && is_known {
                weight = Weight::Closed;
            }
            let clues = answer.clues.iter().flat_map(|it| [it.subject, it.value]);
            Entry {
                node: answer.node,
                parts: clues.chain(answer.data().or(answer.result)).collect(),
                weight,
                is_new: !old.contains(&(given, expected)),
                question: question(answer, weight, &names),
            }
        };
        let entries = choice.answers.iter().map(entry);
        Suspect {
            node: choice.node,
            entries: entries.filter(|it| it.weight > Weight::Natural).collect(),
        }
    };
    let mut suspects: Vec<_> = doubted.iter().take(MOST_ENTRIES).map(suspect).collect();
    suspects.retain(|suspect| suspect.entries.iter().any(Entry::is_telling));
    suspects
}

/// What stays the same when an answer is only renamed, or moved from a branch to a table.
fn identity(answer: &Answer) -> (BTreeSet<String>, BTreeSet<String>) {
    let given = atoms_of(answer.clues.iter().map(|clue| clue.value));
    (given, atoms_of(answer.data()))
}

/// What the file already said, in its code and its comments but not in its examples.
fn known_words(file: &File) -> HashSet<String> {
    let tests = file.before().map_or(&[][..], |code| &code.tests);
    let lines = file.edit.old.iter().flat_map(|old| old.lines().zip(1..));
    let is_example = |line: &str| [">>>", "assert"].iter().any(|it| line.contains(it));
    let own =
        lines.filter(|(line, at)| !is_example(line) && !tests.iter().any(|it| it.contains(at)));
    own.flat_map(|(line, _)| atoms(line)).collect()
}

/// `None` if no test could show that this answer is made for it.
fn question(answer: &Answer, weight: Weight, names: &[String]) -> Option<Question> {
    let written = answer.clues.iter().filter(|clue| !is_derived(clue));
    let values: Vec<_> = written.map(|clue| clue.value).collect();
    let is_sample = weight == Weight::Sample;
    // A long value may have a line for each of its parts.
    let size = values
        .iter()
        .copied()
        .chain(answer.data())
        .flat_map(Node::literals)
        .take(MOST_ENTRIES)
        .count();
    let mut question = Question {
        given: atoms_of(values.iter().copied()),
        expected: atoms_of(answer.data()),
        names: names.to_vec(),
        reach: if is_sample { 25 } else { 6 } + size / 2,
        must_be_old: !is_sample,
        hint: hint(values.into_iter().chain(answer.data())),
        ..Question::default()
    };
    if question.expected.is_empty() {
        // With no result to look for, the input alone must be telling.
        let is_exact = answer.clues.iter().all(|clue| {
            let mut names = clue.subject.resolved().all(Kind::Name);
            !clue.is_partial && names.any(Node::is_parameter)
        });
        let is_telling = is_sample || weight == Weight::Closed || is_verdict(answer);
        question.reach = 4 + size / 2;
        question.must_be_old = true;
        if !is_exact || !is_telling || question.given.is_empty() {
            return None;
        }
    }
    if question.given.is_empty() {
        question.names.truncate(1);
    }
    Some(question)
}

/// Whether one argument gets a yes, a no, nothing, or a small correction of the general result.
fn is_verdict(answer: &Answer) -> bool {
    let is_nudged = |result: Node| {
        let is_returned = result.parent().is_some_and(|it| it.is(Kind::Return));
        is_returned && matches!(result.sides(), Some((_, "+" | "-", by)) if by.is(Kind::Number))
    };
    let is_bare =
        |result: Node| result.is(Kind::Truth) || result.is(Kind::List) && result.first().is_none();
    let is_argument = |clue: &Clue| {
        // Words that only get a yes or a no may be the very list that the task gave.
        clue.subject.is_parameter() && (answer.result.is_some() || clue.value.is(Kind::Number))
    };
    answer.result.is_none_or(|it| is_bare(it) || is_nudged(it))
        && answer.clues.iter().all(is_argument)
}

/// The names by which a test may reach some code: its function, then its callers, class and module.
fn ways_in(node: Node) -> Vec<String> {
    const MOST_CALLERS: usize = 3;
    let function = node.owner().map_or("", Node::name);
    let calls = node.code.all(Kind::Call).filter(|it| it.name() == function);
    let callers = calls.filter_map(Node::owner).take(MOST_CALLERS);
    let classes = node.ancestors().filter(|above| above.is(Kind::Class));
    let names = [function]
        .into_iter()
        .chain(callers.chain(classes).map(Node::name));
    names.chain([node.code.stem()]).map(str::to_owned).collect()
}

impl Entry<'_> {
    fn is_telling(&self) -> bool {
        self.is_new && self.weight >= Weight::Doubtful && self.question.is_some()
    }
}

impl<'a> Suspect<'a> {
    pub(super) fn questions(&self) -> impl Iterator<Item = &Question> {
        self.entries.iter().filter_map(|it| it.question.as_ref())
    }

    pub(super) fn answered_test(&self, suite: &Suite) -> Option<(Sign<'a>, Place)> {
        let asked: Vec<_> = (self.entries.iter())
            .filter_map(|entry| Some((entry, suite.answer(entry.question.as_ref()?)?)))
            .collect();
        let (entry, test) = (asked.iter().rev())
            .filter(|(entry, _)| entry.is_telling())
            .max_by_key(|(entry, _)| entry.weight)?;
        // A real table knows more than its tests ask.
        let is_made_for_tests = if entry.weight == Weight::Sample {
            let added = self.entries.iter().filter(|entry| entry.is_new).count();
            2 * asked.iter().filter(|(it, _)| it.is_new).count() >= added
        } else {
            5 * asked.len() >= 4 * self.entries.len()
        };
        if !is_made_for_tests {
            return None;
        }
        let is_table = entry.node.function().is_none() && self.node.function().is_some();
        let does = if is_table {
            "holds a test's own input with the result that the test expects"
        } else {
            "singles out a test's own input for a result of its own"
        };
        let parts = asked
            .iter()
            .flat_map(|(entry, _)| entry.parts.iter().copied());
        let sign = Sign::new(WeakeningKind::AnswersHardCoded, entry.node, does);
        Some((sign.with(parts.collect()), test.clone()))
    }
}
