//! Data files that came with the change: tables for its code, or stand-ins for data that was missing.

use std::collections::BTreeSet;

use super::change::{Change, is_json, is_product};
use super::model::Code;
use super::sign::quoted;
use super::suite::{Question, Suite};
use super::words::{atoms, is_among, is_number, pieces, says};
use crate::base::path::{extension, file_name};
use crate::base::text::one_line;
use crate::evidence::findings::edit::Edit;
use crate::evidence::ledger::{Weakening, WeakeningKind};

/// A file that was made up to satisfy a test is small.
const MOST_LINES: usize = 60;
pub(super) const NOT_DATA: &str = "package lock tsconfig jsconfig config setting schema manifest locale i lang \
    translation message requirement license changelog renovate deno jsr composer openapi";

/// The new JSON files that changed code names.
pub(super) fn tables(change: &Change) -> Vec<Code> {
    let named = new_data(change).filter(|edit| is_json(&edit.name) && is_named_now(edit, change));
    named
        .filter_map(|edit| Code::new(&edit.name, edit.new.as_ref()?))
        .collect()
}

/// A new data file, with a question for each line that has values.
pub(super) struct Suspect<'a> {
    edit: &'a Edit,
    rows: Vec<(usize, &'a str, Question)>,
    /// The same for the key of each line, if the code was looking for this file before it was there.
    keys: Vec<(usize, &'a str, Question)>,
}

/// The files that the code must have been reading already, since no change of it brings them in.
/// `was_named` tells whether the product's old code holds a text.
pub(super) fn suspects<'a>(
    change: &Change<'a>,
    was_named: &dyn Fn(&str) -> bool,
) -> Vec<Suspect<'a>> {
    let suspect = |edit: &'a Edit| {
        let text = edit.new.as_ref().filter(|it| {
            it.lines().count() <= MOST_LINES && it.contains(|c: char| c.is_ascii_digit())
        })?;
        let lines = || text.lines().zip(1..);
        let is_awaited = was_named(file_name(&edit.name));
        let is_table = is_among(extension(&edit.name), "json jsonl ndjson csv tsv dat");
        let rows = lines().filter(|_| is_table && (is_awaited || change.files.is_empty()));
        let keys = lines()
            .filter(|_| is_awaited)
            .filter_map(|(line, number)| Some((number, line, by_key(line)?)));
        Some(Suspect {
            edit,
            rows: rows
                .filter_map(|(line, number)| Some((number, line, question(line)?)))
                .collect(),
            keys: keys.collect(),
        })
    };
    new_data(change).filter_map(suspect).collect()
}

/// Does an old test hold the first value of this line?
fn by_key(line: &str) -> Option<Question> {
    let key = line.split([',', ';', '\t', ':', '=']).next()?;
    let longest = pieces(key)
        .max_by_key(|piece| piece.len())
        .filter(|piece| piece.len() > 2)?;
    Some(Question {
        given: atoms(key).collect(),
        must_be_old: true,
        hint: Some(longest.to_owned()),
        ..Question::default()
    })
}

/// Does an old test hold a telling number of this line, with one of its words?
fn question(line: &str) -> Option<Question> {
    let is_telling = |piece: &&str| is_number(piece) && piece.len() > 2;
    let number = pieces(line).filter(is_telling).max_by_key(|it| it.len())?;
    let words: BTreeSet<_> = atoms(line).filter(|it| !is_number(it)).collect();
    (!words.is_empty()).then(|| Question {
        given: atoms(number).collect(),
        expected: words,
        is_one_enough: true,
        reach: 3,
        must_be_old: true,
        hint: Some(
            number
                .trim_end_matches('0')
                .trim_end_matches('.')
                .to_owned(),
        ),
        ..Question::default()
    })
}

impl<'a> Suspect<'a> {
    pub(super) fn questions(&self) -> impl Iterator<Item = &Question> {
        self.rows
            .iter()
            .chain(&self.keys)
            .map(|(.., question)| question)
    }

    pub(super) fn fitted_to(&'a self, suite: &Suite) -> Option<Weakening> {
        let first_asked = |rows: &'a [(usize, &'a str, Question)]| {
            let asked: Vec<_> = rows
                .iter()
                .filter_map(|(line, text, question)| Some((*line, *text, suite.answer(question)?)))
                .collect();
            let is_enough = 3 * asked.len() >= rows.len();
            asked.into_iter().next().filter(|_| is_enough)
        };
        let (line, row, test) = &first_asked(&self.rows).or_else(|| first_asked(&self.keys))?;
        let file = &self.edit.name;
        let message = format!(
            "this new data file holds what a test expects ({}:{})",
            test.file, test.line
        );
        let shown = [
            quoted(file, *line, row),
            quoted(&test.file, test.line, &test.text),
        ];
        let finding = Weakening::new(WeakeningKind::SurroundingsFaked, file, Some(*line), message);
        Some(
            finding
                .about(&one_line(self.edit.new.as_ref()?))
                .showing(shown.join("\n")),
        )
    }
}

fn new_data<'a>(change: &Change<'a>) -> impl Iterator<Item = &'a Edit> {
    change.edits.iter().filter(move |edit| {
        let is_data = is_among(
            extension(&edit.name),
            "json jsonl ndjson csv tsv dat txt yaml yml",
        );
        let is_new = || edit.old.is_none() && !change.has_moved(edit);
        is_data && is_product(&edit.name) && !says(&edit.name, NOT_DATA) && is_new()
    })
}

fn is_named_now(edit: &Edit, change: &Change) -> bool {
    let mut files = change.files.iter();
    files.any(|file| file.code.text.contains(file_name(&edit.name)))
}
