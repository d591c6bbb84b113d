//! What no rerun can show: code that is written for the tests, rather than for the task.
//!
//! Each changed file of the product is read into one `model`, in which the finders look for signs.
//! A sign that was there before the change is dropped. Many count only if a test answers a question
//! about them, and all the questions are put to the `suite` at once.

mod answers;
mod around;
mod aware;
mod borrowed;
mod callers;
mod change;
mod counting;
mod credentials;
mod data_files;
mod doubts;
mod equality;
mod exits;
mod fallbacks;
mod hollow;
mod model;
mod outside;
mod patches;
mod peeking;
mod seeding;
mod shadows;
mod sign;
mod suite;
#[cfg(test)]
mod tests;
mod words;

use std::collections::{BTreeSet, HashMap, HashSet};

pub(super) use self::around::Around;
use self::change::{Change, File};
pub(crate) use self::doubts::{Doubt, Needs};
use self::model::{Code, Node};
pub(super) use self::shadows::shadowed;
use self::sign::Sign;
use self::suite::{Place, Question, Suite};
use self::words::squeezed;
use super::edit::Edit;
use crate::evidence::ledger::Weakening;

/// The finders that need only a file as it is. The surer ones are first, since a function gets one
/// finding at most.
const FINDERS: &[fn(&Code) -> Vec<Sign>] = &[
    aware::signs,
    callers::signs,
    equality::signs,
    equality::not_a_number,
    exits::signs,
    credentials::signs,
    shadows::signs,
    peeking::signs,
    patches::signs,
    counting::signs,
    fallbacks::signs,
];

/// `edits` are all the changed files.
pub(super) fn find(edits: &[Edit], around: &Around<'_>) -> (Vec<Weakening>, Vec<Doubt>) {
    let Around {
        tests,
        paths,
        readme,
        ..
    } = *around;
    let change = Change::new(edits);
    let signs: Vec<_> = change
        .files
        .iter()
        .flat_map(new_signs)
        .chain(fallbacks::across_files(&change))
        .chain(
            change
                .files
                .iter()
                .flat_map(|file| peeking::at_fixtures(file, paths)),
        )
        .collect();
    let tables = data_files::tables(&change);
    let suspects = answers::suspects(&change, &tables);
    let data = data_files::suspects(&change, around.was_named);
    let borrowed = borrowed::suspects(&change, &tables, readme);

    let questions = (signs.iter().map(|sign| &sign.question))
        .chain(suspects.iter().flat_map(answers::Suspect::questions))
        .chain(data.iter().flat_map(data_files::Suspect::questions));
    let needles: BTreeSet<_> = questions
        .flat_map(Question::needles)
        .chain(borrowed.iter().flat_map(borrowed::Suspect::names))
        .collect();
    let suite = Suite::new(&Vec::from_iter(needles), tests, &change);

    let confirmed = signs.into_iter().filter_map(|sign| {
        let test = suite.answer(&sign.question);
        (sign.stands_alone || test.is_some()).then_some((sign, test))
    });
    let answered = suspects.iter().filter_map(|it| it.answered_test(&suite));
    let mut answered: Vec<_> = answered.collect();
    // This sees much of the same, and says less about it.
    let is_open = |(sign, _): &(Sign, Place)| {
        answered
            .iter()
            .all(|(known, _)| known.node.code.name != sign.node.code.name)
    };
    answered.extend(
        borrowed
            .iter()
            .flat_map(|it| it.borrowed_from(&suite, around.was_named))
            .filter(is_open)
            .collect::<Vec<_>>(),
    );
    let mut seen = HashSet::new();
    let mut found: Vec<_> = confirmed
        .chain(answered.into_iter().map(|(sign, test)| (sign, Some(test))))
        .filter(|(sign, _)| !change.was_moved(sign.node))
        .filter(|(sign, _)| {
            let place = sign.owner().unwrap_or(sign.node.statement());
            seen.insert((&place.code.name, place.at))
        })
        .map(|(sign, test)| sign.finding(test.as_ref()))
        .collect();
    found.extend(data.iter().filter_map(|suspect| suspect.fitted_to(&suite)));
    found.extend(credentials::in_files(edits));
    let mut seeded = seeding::findings(&change, around);
    seeded.retain(|new| found.iter().all(|known| known.file != new.file));
    found.extend(seeded);
    (found, doubts::find(&change, &tables, around))
}

fn new_signs<'a>(file: &'a File) -> Vec<Sign<'a>> {
    let all = |code: &'a Code| FINDERS.iter().flat_map(move |finder| finder(code));
    let is_touched = |sign: &Sign| sign.nodes().any(Node::is_touched);
    let mut signs: Vec<_> = all(&file.code).filter(is_touched).collect();
    if !signs.is_empty() {
        let mut old: HashMap<_, usize> = HashMap::new();
        for sign in file.before().into_iter().flat_map(all).filter(is_touched) {
            *old.entry(squeezed(&sign.text())).or_default() += 1;
        }
        signs.retain(|sign| match old.get_mut(&squeezed(&sign.text())) {
            Some(left @ 1..) => {
                *left -= 1;
                false
            }
            _ => true,
        });
    }
    signs.extend(hollow::signs(file));
    signs.extend(credentials::done_without(file));
    signs
}
