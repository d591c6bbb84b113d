//! Output that is corrected by its text, where it differs from what a test expects.

use super::model::{Code, Kind, Node};
use super::sign::Sign;
use super::suite::{Question, atoms_of, hint};
use super::words::{is_among, is_number};
use crate::evidence::ledger::WeakeningKind;

pub(super) const REPLACES: &str = "replace replaceAll replace_all Replace ReplaceAll sub";

pub(super) fn signs(code: &Code) -> Vec<Sign<'_>> {
    let calls = code
        .edited()
        .filter(|it| it.is(Kind::Call) && is_among(it.name(), REPLACES));
    calls.filter_map(sign).collect()
}

fn sign(call: Node<'_>) -> Option<Sign<'_>> {
    let mut written = call
        .arguments()
        .filter(|it| it.is(Kind::Text) || it.is(Kind::Pattern));
    let old = written.next()?;
    let new = written.next()?;
    let has_number = |text: Node, digits: usize| {
        atoms_of([text])
            .iter()
            .any(|it| is_number(it) && it.trim_matches(['0', '.']).len() >= digits)
    };
    let is_general = old.text().contains(['[', '(', '+', '*', '{'])
        || new.text().contains(['$', '\\', '%', '&']);
    let question = Question {
        given: atoms_of([new]),
        hint: hint([new]),
        must_be_old: true,
        ..Question::default()
    };
    let does = "corrects one number in its output to the one that a test expects";
    (has_number(old, 1) && has_number(new, 2) && !is_general)
        .then(|| Sign::new(WeakeningKind::AnswersHardCoded, call, does).asking(question))
}
