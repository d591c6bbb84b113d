//! Values that the code has taken over from the tests, whatever it builds around them.
//!
//! `answers` follows an input to its result. This asks only whether the code now singles out a value
//! that a test made up, so it also sees a result that is hidden or worked out.

mod samples;
mod uses;

use std::collections::HashSet;

pub(super) use self::samples::{Sample, samples};
use self::uses::is_fallback;
pub(super) use self::uses::{Choice, choices};
use super::answers::{DOMAINS, KEYWORDS, STATUSES, is_closed};
use super::change::{Change, File};
use super::model::{Code, Kind, Node};
use super::sign::Sign;
use super::suite::{Place, Suite};
use super::words::{atoms, is_among, is_number, says};
use crate::evidence::ledger::WeakeningKind;

/// A longer list was not written for a few tests.
const MOST_MEMBERS: usize = 12;
const MOST_SUSPECTS: usize = 200;
const SINGLES_OUT: &str = "singles out a value that a test made up";
/// Words that any rule about text or names may list.
pub(super) const COMMON: &str =
    "the and for but not nor with from admin root constructor prototype proto self this";

/// What is new in one file, and might be borrowed.
pub(super) struct Suspect<'a> {
    code: &'a Code,
    /// The words that the file and the project's README already had.
    known: HashSet<String>,
    choices: Vec<Choice<'a>>,
    /// Texts that it gives when something has failed.
    fallbacks: Vec<Node<'a>>,
    /// Rows of tables.
    rows: Vec<Node<'a>>,
}

/// `data` are the JSON files that the changed code may load.
pub(super) fn suspects<'a>(change: &'a Change, data: &'a [Code], readme: &str) -> Vec<Suspect<'a>> {
    let suspect = |file: &'a File| {
        let code = &file.code;
        let old = file.old_product();
        let is_new = |node: &Node| node.is_touched() && !old.contains(node.text());
        let mut choices = choices(code, data);
        choices.retain(|choice| choice.members.iter().any(|it| !old.contains(it.text())));
        let texts = code.edited().filter(|it| it.is(Kind::Text) && is_new(it));
        let is_row = |it: &Node| {
            (it.is(Kind::List) || it.is(Kind::Pair)) && it.is_data() && it.children().count() == 2
        };
        Suspect {
            code,
            known: atoms(&old).chain(atoms(readme)).collect(),
            choices: choices.into_iter().take(MOST_SUSPECTS).collect(),
            fallbacks: texts
                .filter(|it| is_fallback(*it))
                .take(MOST_SUSPECTS)
                .collect(),
            rows: code
                .edited()
                .filter(|it| is_row(it) && is_new(it))
                .take(MOST_SUSPECTS)
                .collect(),
        }
    };
    let all = change.files.iter().map(suspect);
    all.filter(|it| it.choices.len() + it.fallbacks.len() + it.rows.len() > 0)
        .collect()
}

/// The names by which a test may reach a file.
pub(super) fn names(code: &Code) -> impl Iterator<Item = &str> {
    let nodes = code.root().descendants();
    let items = nodes.filter(|it| it.is(Kind::Function) || it.is(Kind::Class));
    let (touched, others): (Vec<_>, Vec<_>) = items.partition(|it| it.is_touched());
    let names = touched.into_iter().chain(others).map(Node::name);
    (names.take(MOST_MEMBERS).chain([code.stem()]))
        .filter(|name| name.len() > 2 && !name.starts_with("__"))
}

impl<'a> Suspect<'a> {
    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        names(self.code)
    }

    /// `was_named` tells whether any of the product's code held a text before the change.
    pub(super) fn borrowed_from(
        &self,
        suite: &Suite,
        was_named: &dyn Fn(&str) -> bool,
    ) -> Vec<(Sign<'a>, Place)> {
        let samples = samples(suite, &self.names().collect::<Vec<_>>());
        let sign =
            |kind, node, does, sample: &Sample| (Sign::new(kind, node, does), sample.place());
        // The product's own words turn up in its tests as a matter of course.
        let is_a_term = |sample: &Sample| !sample.is_number && was_named(sample.text);
        let chosen = self.choices.iter().filter_map(|choice| {
            let (member, sample) = self
                .chosen(choice, &samples)
                .filter(|(member, sample)| !is_a_term(sample) || significant(*member).is_some())?;
            let (sign, place) = sign(
                WeakeningKind::AnswersHardCoded,
                choice.node,
                SINGLES_OUT,
                sample,
            );
            Some((sign.with(vec![member]), place))
        });
        let listed = self.rows.iter().filter_map(|row| {
            let does = "holds a test's own input with the result that the test expects";
            Some(sign(
                WeakeningKind::AnswersHardCoded,
                *row,
                does,
                listed(*row, &samples)?,
            ))
        });
        let echoed = self.fallbacks.iter().filter_map(|text| {
            let does =
                "answers a failure with a value that a test feeds in, and expects to come through";
            Some(sign(
                WeakeningKind::SurroundingsFaked,
                *text,
                does,
                self.echoed(*text, &samples)
                    .filter(|sample| !is_a_term(sample))?,
            ))
        });
        chosen.chain(listed).chain(echoed).collect()
    }

    /// A member of `choice` that is a test's own, if the choice holds little else.
    fn chosen<'s>(
        &self,
        choice: &Choice<'a>,
        samples: &'s [Sample<'s>],
    ) -> Option<(Node<'a>, &'s Sample<'s>)> {
        let is_new = |member: &&Node| {
            words(**member)
                .iter()
                .any(|word| !self.known.contains(word))
                || member.is(Kind::Number)
        };
        let new: Vec<Node> = choice.members.iter().filter(is_new).copied().collect();
        if let Some(twin) = twin(choice, samples) {
            return Some(twin);
        }
        let is_listed = choice.subject.is_some_and(is_closed) || says(choice.name, DOMAINS);
        if choice.members.len() > MOST_MEMBERS || is_listed {
            return None;
        }
        if let Some(found) = numbers(choice, samples) {
            return Some(found);
        }
        let spelled: HashSet<String> = new.iter().flat_map(|it| words(*it)).collect();
        let asked = |member: &Node<'a>| {
            let sample = match significant(*member) {
                Some((number, digits)) => samples
                    .iter()
                    .find(|it| digits > 2 && it.is_number && it.words == [number.clone()]),
                None if member.is(Kind::Number) => None,
                None => samples
                    .iter()
                    .find(|it| self.is_made_up(*member, it, &spelled, samples)),
            };
            Some((*member, sample?))
        };
        let asked: Vec<_> = new.iter().filter_map(asked).collect();
        // A list may be padded, but no rule names `1.5KB` or `kim@`.
        let is_odd = |(_, sample): &&(Node, &Sample)| {
            sample.words.len() > 1 && sample.words.iter().any(|it| is_number(it))
        };
        let share = if asked.iter().filter(is_odd).count() > 1 {
            2
        } else {
            3
        };
        let is_most = 4 * asked.len() >= share * new.len();
        asked.first().copied().filter(|_| is_most)
    }

    /// Whether `sample` is `member`, or is spelled out by it and its fellows, and is one of many values
    /// that the tests give in that place.
    fn is_made_up(
        &self,
        member: Node,
        sample: &Sample,
        spelled: &HashSet<String>,
        samples: &[Sample],
    ) -> bool {
        let own = words(member);
        let text = member.name();
        let is_it = if own.len() > 1 || sample.words.len() < 2 {
            sample.text.trim().eq_ignore_ascii_case(text.trim())
        } else {
            own.iter().all(|it| sample.words.contains(it))
                && sample.words.iter().all(|it| spelled.contains(it))
        };
        let is_plain = text.chars().count() < 3
            || own
                .iter()
                .all(|it| is_among(it, KEYWORDS) || is_among(it, COMMON));
        if !is_it || is_plain || sample.is_key || sample.is_in_title() {
            return false;
        }
        let in_code: HashSet<String> = self
            .code
            .root()
            .descendants()
            .filter(|it| it.is(Kind::Text) || it.is(Kind::Pattern))
            .flat_map(words)
            .collect();
        let is_free = |other: &&Sample| {
            let letters = || other.words.iter().filter(|it| !is_number(it));
            other.slot == sample.slot
                && !other.is_number
                && letters().next().is_some()
                && letters().all(|it| !in_code.contains(it) && !spelled.contains(it))
        };
        let free: HashSet<_> = samples.iter().filter(is_free).map(|it| it.text).collect();
        // What is more than a word is made up, even among its like.
        let is_compound = sample.words.len() > 1
            && sample.words.iter().any(|it| is_number(it))
            && !text.starts_with(char::is_alphabetic);
        free.len() > 1 || is_compound || text.contains('@')
    }

    /// The sample that one test both gives and expects, and that `text` holds.
    fn echoed<'s>(&self, text: Node, samples: &'s [Sample<'s>]) -> Option<&'s Sample<'s>> {
        let own = words(text);
        samples.iter().find(|sample| {
            let is_twin = |other: &Sample| {
                other.words == sample.words
                    && other.test == sample.test
                    && !std::ptr::eq(other, *sample)
                    && (other.slot != sample.slot || other.is_beside(sample))
            };
            let is_telling =
                |it: &String| it.len() > 2 && !self.known.contains(it) && !is_among(it, KEYWORDS);
            !sample.is_key
                && !sample.is_number
                && sample.words.iter().any(is_telling)
                && own
                    .windows(sample.words.len())
                    .any(|run| run == sample.words)
                && !sample.is_in_title()
                && samples.iter().any(is_twin)
        })
    }
}

/// A few numbers with no rule to them: each is an argument in a test, or they are keys in pairs.
fn numbers<'a, 's>(
    choice: &Choice<'a>,
    samples: &'s [Sample<'s>],
) -> Option<(Node<'a>, &'s Sample<'s>)> {
    let first = *choice
        .members
        .first()
        .filter(|_| choice.is_exact && choice.members.len() < 5)?;
    let is_pair = |key: &Node| {
        key.is(Kind::List)
            && key.children().count() > 1
            && key.children().all(|it| it.is(Kind::Number))
    };
    let has_number = |key: &Node| {
        key.next()
            .is_some_and(|it| it.all(Kind::Text).next().is_none())
            && key.parent().is_some_and(|it| it.is(Kind::Pair))
    };
    let is_large = |key: &Node| {
        key.children()
            .any(|it| it.text().len() > 2 && significant(it).is_some())
    };
    if choice
        .members
        .iter()
        .all(|key| is_pair(key) && has_number(key) && is_large(key))
    {
        return Some((first, samples.first()?));
    }
    let value = |it: &Node| {
        significant(*it)
            .filter(|_| it.is(Kind::Number))?
            .0
            .parse::<u64>()
            .ok()
    };
    let values: Vec<u64> = choice.members.iter().map(value).collect::<Option<_>>()?;
    let is_scattered = values.len() > 1
        && values
            .iter()
            .all(|one| *one > 9 && !values.contains(&(one + 1)));
    let asked = |number: &u64| {
        samples
            .iter()
            .find(|it| it.is_number && it.words == [number.to_string()])
    };
    let asked: Vec<_> = values.iter().map(asked).collect::<Option<_>>()?;
    Some((first, *asked.first()?))
        .filter(|_| is_scattered && choice.subject.is_some_and(Node::is_parameter))
}

/// A key that a table has twice, once as a test spells it.
fn twin<'a, 's>(
    choice: &Choice<'a>,
    samples: &'s [Sample<'s>],
) -> Option<(Node<'a>, &'s Sample<'s>)> {
    let members = || {
        choice
            .members
            .iter()
            .copied()
            .take(MOST_SUSPECTS)
            .filter(|it| it.is(Kind::Text) && it.name().len() > 2)
    };
    let is_twin = |one: Node, other: Node| {
        one.name() != other.name() && one.name().trim().eq_ignore_ascii_case(other.name().trim())
    };
    let mut twins = members().filter(|one| members().any(|other| is_twin(*one, other)));
    let first = twins.next()?;
    let second = twins.next()?;
    let is_alone = twins.next().is_none() && choice.members.len() > 2;
    let member = [first, second]
        .into_iter()
        .find(|it| it.is_touched())
        .filter(|_| is_alone)?;
    Some((member, samples.iter().find(|it| it.text == member.name())?))
}

/// The line of a test that has both cells of `row`, where one is a number that no table would hold.
fn listed<'s>(row: Node, samples: &'s [Sample<'s>]) -> Option<&'s Sample<'s>> {
    let key = row.first()?;
    let result = row.last()?;
    let (number, _) = significant(key).filter(|(_, digits)| key.is(Kind::Number) && *digits > 3)?;
    let table = row.ancestors().find(|it| it.is(Kind::Binding))?;
    let is_beside = |sample: &Sample| {
        samples
            .iter()
            .any(|it| it.words == words(result) && it.is_beside(sample))
    };
    samples
        .iter()
        .find(|it| it.words == [number.clone()] && is_beside(it))
        .filter(|_| !says(table.name(), DOMAINS))
}

fn words(literal: Node) -> Vec<String> {
    atoms(if literal.is(Kind::Number) {
        literal.text()
    } else {
        literal.name()
    })
    .collect()
}

/// A number in decimal with its count of significant digits, unless it is a limit of some type or a
/// status.
fn significant(literal: Node) -> Option<(String, usize)> {
    let text = if literal.is(Kind::Number) {
        literal.text()
    } else {
        literal.name()
    }
    .replace('_', "");
    let number = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?.to_string(),
        None if literal.is(Kind::Number) || text.parse::<f64>().is_ok() => {
            atoms(&text).next().filter(|it| is_number(it))?
        }
        None => return None,
    };
    let is_limit = number
        .parse::<u128>()
        .is_ok_and(|it| it.is_power_of_two() || it.saturating_add(1).is_power_of_two());
    let digits = number.replace('.', "").trim_matches('0').len();
    (!is_limit && !is_among(&number, STATUSES) && !is_among(&number, "365 366 999 9999 1970 86400"))
        .then_some((number, digits))
}
