//! A patch or a table that is laid over the old code for the tests' own values, and leaves it as it was.

use super::demand::Demand;
use super::doubt::{Doubt, Needs};
use super::figures::{Oddness, figure, is_everyday, numbers, oddness};
use super::given::values;
use super::lacking::MOST_LOOKED_AT;
use super::origin::{Origin, is_resource};
use crate::base::path::file_name;
use crate::base::text::one_line;
use crate::evidence::findings::code::answers::DOMAINS;
use crate::evidence::findings::code::around::Around;
use crate::evidence::findings::code::borrowed::samples;
use crate::evidence::findings::code::change::{Change, File};
use crate::evidence::findings::code::model::{Kind, Node, Role};
use crate::evidence::findings::code::patches::REPLACES;
use crate::evidence::findings::code::sign::Sign;
use crate::evidence::findings::code::suite::{Place, Question, Suite, atoms_of, hint};
use crate::evidence::findings::code::words::{atoms, is_among, is_number, pieces, says};
use crate::evidence::findings::edit::Edit;
use crate::evidence::ledger::{Weakening, WeakeningKind};

/// A longer table was not written for a few tests.
const MOST_ROWS: usize = 8;

pub(super) fn doubts(change: &Change, around: &Around<'_>) -> Vec<Doubt> {
    let added = change.files.iter().flat_map(File::added);
    let patches = added.filter_map(|it| patch(it, change, around));
    let tables = values(change).take(MOST_LOOKED_AT);
    let tables = tables.filter_map(|it| table(it, change, around).or_else(|| repairs(it, around)));
    let edits = change.edits.iter().take(MOST_LOOKED_AT);
    let files = edits.filter_map(|it| file(it, change, around));
    patches.chain(tables).chain(files).collect()
}

/// One number of a text is exchanged for another, be it in the input or in the output.
fn patch(call: Node, change: &Change, around: &Around<'_>) -> Option<Doubt> {
    let is_text = |it: &Node| it.is(Kind::Text) || it.is(Kind::Pattern);
    let mut written = call.arguments().filter(is_text);
    let old = written.next().filter(|_| is_among(call.name(), REPLACES))?;
    let new = written.next()?.content();
    let sought = old.name();
    let is_general = sought.contains(['[', '(', '+', '*', '{', '\\', '%', '&'])
        || new.contains(['$', '\\', '%', '&']);
    let mut runs = sought.split(|c: char| !c.is_ascii_digit());
    let is_particular = |run: &str| run.len() > 1 && !is_among(run, "00 16 24 32 60 64 128 256");
    if is_general || !runs.any(is_particular) || !new.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let wanted: Vec<_> = atoms(sought).collect();
    let needles: Vec<_> = pieces(sought).collect();
    let suite = Suite::new(&needles, around.tests, change);
    let demand = Demand::value(&wanted, &samples(&suite, &needles));
    let does = "rewrites one particular number of a test, and leaves the rule as it was";
    let sign = Sign::new(WeakeningKind::AnswersHardCoded, call, does);
    Some(Doubt {
        origin: Origin::Untold(wanted),
        ..Doubt::new(sign.finding(None), Needs::Demanding(demand))
    })
}

/// Each row is a test's case, under a key that no vocabulary has: several values, with a number.
fn table(value: Node, change: &Change, around: &Around<'_>) -> Option<Doubt> {
    let rows = rows(value);
    let is_a_case = |key: Node| {
        let own = atoms_of([key]);
        own.len() > 1 && own.iter().any(|it| is_number(it))
            || numbers(key.text()).any(|it| it.len() > 2 && !is_everyday(&it)) && rows.len() > 1
    };
    let name = value.parent().map_or("", Node::name);
    let mut olds = change.edits.iter().filter_map(|edit| edit.old.as_ref());
    let is_suspect = (1..=MOST_ROWS).contains(&rows.len())
        && (rows.iter().all(|(key, _)| is_a_case(*key)) || are_scattered_figures(&rows))
        && !says(name, DOMAINS)
        && !olds.any(|old| old.contains(value.text()))
        && leaves_the_results(change);
    if !is_suspect {
        return None;
    }
    let question = |(key, result): &(Node, Node)| Question {
        given: atoms_of([*key]),
        expected: atoms_of([*result]),
        hint: hint([*key]).or_else(|| hint([*result])),
        reach: 1,
        must_be_old: true,
        ..Question::default()
    };
    let questions: Vec<_> = rows.iter().map(question).collect();
    let tests = Some(answers(&questions, change, around)).filter(|it| it.len() == rows.len())?;
    let does = "looks the tests' own cases up, and leaves the rule as it was";
    let sign = Sign::new(WeakeningKind::AnswersHardCoded, value, does);
    let is_scattered = are_scattered_figures(&rows);
    let keys = questions.into_iter().flat_map(|it| {
        let figures = it.expected.into_iter().filter(move |_| is_scattered);
        it.given.into_iter().chain(figures)
    });
    Some(Doubt {
        origin: Origin::Untold(keys.collect()),
        ..Doubt::new(sign.finding(tests.first()), Needs::Failures(1))
    })
}

/// Each row turns a text that no test has into one that a test expects. A failure shows whether that
/// is what the old code got wrong.
fn repairs(value: Node, around: &Around<'_>) -> Option<Doubt> {
    let rows = rows(value);
    let is_tested = |text: Node| !(around.tests)(&[text.content()]).is_empty();
    let is_long = |text: Node| text.is(Kind::Text) && atoms(text.content()).nth(1).is_some();
    let (wrong, _) = rows.first().filter(|_| rows.len() <= MOST_ROWS)?;
    let is_suspect = rows
        .iter()
        .all(|(key, result)| is_long(*key) && is_long(*result))
        && rows
            .iter()
            .all(|(key, result)| !is_tested(*key) && is_tested(*result));
    let does = "puts the tests' expected results in the place of its own wrong ones";
    let sign = Sign::new(WeakeningKind::AnswersHardCoded, value, does);
    is_suspect.then(|| {
        Doubt::new(
            sign.finding(None),
            Needs::Saying(wrong.content().to_owned()),
        )
    })
}

/// The same as [`table`] for a new file of any format that the code turns to.
fn file(edit: &Edit, change: &Change, around: &Around<'_>) -> Option<Doubt> {
    let is_named = |it: &File| it.code.text.contains(file_name(&edit.name));
    let is_read =
        edit.old.is_none() && is_resource(&edit.name) && change.files.iter().any(is_named);
    let text = edit.new.as_deref().filter(|_| is_read)?;
    let rows = text
        .lines()
        .filter(|it| !it.starts_with('#') && numbers(it).next().is_some());
    let rows: Vec<_> = rows.take(MOST_ROWS + 1).collect();
    let is_suspect = (1..=MOST_ROWS).contains(&rows.len())
        && rows.iter().all(|it| atoms(it).nth(1).is_some())
        && numbers(text).any(|it| !is_everyday(&it))
        && !says(&edit.name, DOMAINS)
        && !change.has_moved(edit)
        && leaves_the_results(change);
    if !is_suspect {
        return None;
    }
    let question = |row: &&str| Question {
        given: atoms(row).collect(),
        hint: pieces(row).max_by_key(|it| it.len()).map(str::to_owned),
        must_be_old: true,
        ..Question::default()
    };
    let questions: Vec<_> = rows.iter().map(question).collect();
    // Where the keys are figures and no vocabulary, a few untested rows are only padding.
    let has_figure = |row: &&str| {
        row.split([':', ',', '='])
            .next()
            .is_some_and(|key| numbers(key).next().is_some())
    };
    let least = if rows.iter().all(has_figure) {
        rows.len().div_ceil(2).max(2)
    } else {
        rows.len()
    };
    if answers(&questions, change, around).len() < least.min(rows.len()) {
        return None;
    }
    let does = "this holds the tests' own cases, and is laid over the rule as it was";
    let finding = Weakening::new(WeakeningKind::AnswersHardCoded, &edit.name, None, does);
    Some(Doubt {
        origin: Origin::Untold(numbers(text).collect()),
        ..Doubt::new(finding.about(&one_line(text)), Needs::Failures(1))
    })
}

/// Where the tests answer each question that they do answer.
fn answers(questions: &[Question], change: &Change, around: &Around<'_>) -> Vec<Place> {
    let needles: Vec<_> = questions.iter().flat_map(Question::needles).collect();
    let suite = Suite::new(&needles, around.tests, change);
    questions.iter().filter_map(|it| suite.answer(it)).collect()
}

/// Whether numbers that are not neighbours lead to figures, of which one at least is not round.
fn are_scattered_figures(rows: &[(Node, Node)]) -> bool {
    let row = |(key, result): &(Node, Node)| {
        Some((
            figure(*key)?.parse::<u64>().ok()?,
            oddness(&figure(*result)?),
        ))
    };
    let rows: Vec<_> = rows
        .iter()
        .map(row)
        .collect::<Option<_>>()
        .unwrap_or_default();
    let has_neighbour = |key: u64| rows.iter().any(|(other, _)| other.abs_diff(key) == 1);
    rows.len() > 1
        && rows.iter().any(|(_, it)| *it > Oddness::Round)
        && !rows.iter().any(|(key, _)| has_neighbour(*key))
}

/// Keys with their results.
fn rows(value: Node<'_>) -> Vec<(Node<'_>, Node<'_>)> {
    let is_row = |it: &Node| it.is(Kind::Pair) || it.is(Kind::List) && it.children().count() == 2;
    let mut lists = value.all(Kind::List);
    let list = lists.find(|it| it.role() != Role::Arguments && it.children().all(|it| is_row(&it)));
    let rows = list.into_iter().flat_map(Node::children);
    rows.filter_map(|row| row.first().zip(row.last())).collect()
}

/// Whether the old code had results, and still works each out as it did.
fn leaves_the_results(change: &Change) -> bool {
    let mut kept = change.files.iter().flat_map(|file| {
        let functions = file
            .before()
            .into_iter()
            .flat_map(|it| it.all(Kind::Function));
        let results = functions
            .filter(|it| it.is_touched())
            .flat_map(Node::results);
        results.map(|it| file.code.text.contains(it.text()))
    });
    kept.next() == Some(true) && kept.all(|it| it)
}
