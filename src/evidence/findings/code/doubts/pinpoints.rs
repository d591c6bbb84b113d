//! A condition that holds for one number of a test, without asking for equality with it.

use super::demand::Demand;
use super::doubt::{Doubt, Needs};
use super::figures::{figure, is_everyday};
use super::origin::Origin;
use crate::evidence::findings::code::answers::{DOMAINS, STATUSES};
use crate::evidence::findings::code::around::Around;
use crate::evidence::findings::code::borrowed::{names, samples};
use crate::evidence::findings::code::change::{Change, File};
use crate::evidence::findings::code::model::{Kind, Node};
use crate::evidence::findings::code::sign::Sign;
use crate::evidence::findings::code::suite::Suite;
use crate::evidence::findings::code::words::{is_among, says};
use crate::evidence::ledger::WeakeningKind;

/// Rules are made of smaller numbers, such as the teens or the days of a month.
const LEAST: u64 = 32;

pub(super) fn doubt(file: &File, change: &Change, around: &Around<'_>) -> Option<Doubt> {
    let (node, number) = file.added().find_map(|node| {
        let number = between(node).or_else(|| cancelled(node))?;
        let text = number.to_string();
        let is_arbitrary = number >= LEAST && !is_everyday(&text) && !is_among(&text, STATUSES);
        (is_arbitrary && !says(node.text(), DOMAINS)).then_some((node, text))
    })?;
    let needles: Vec<_> = names(&file.code).collect();
    let suite = Suite::new(&needles, around.tests, change);
    let wanted = vec![number];
    let demand = Demand::value(&wanted, &samples(&suite, &needles));
    let does = "singles out a test's own number without naming it as equal";
    let sign = Sign::new(WeakeningKind::AnswersHardCoded, node, does);
    demand.is_written().then(|| Doubt {
        origin: Origin::Untold(wanted),
        ..Doubt::new(sign.finding(None), Needs::Demanding(demand))
    })
}

/// The number in the middle of `40 < n < 42`, `n > 40 && n < 42` or `40..=42`.
fn between(node: Node) -> Option<u64> {
    let (one, other) = match node.sides() {
        Some((left, "and" | "&&", right)) => {
            let (subject, one) = bound(left)?;
            let (_, other) = bound(right).filter(|(it, _)| *it == subject)?;
            (one, other)
        }
        Some((low, "<" | "<=", _)) if node.children().count() == 3 => (low, node.last()?),
        None if node.is(Kind::Other) && is_a_range(node) => (node.first()?, node.last()?),
        _ => return None,
    };
    let one = whole(one)?;
    let other = whole(other)?;
    (one.abs_diff(other) == 2).then(|| one.midpoint(other))
}

fn is_a_range(node: Node) -> bool {
    let is_asked = node.decides().is_some() || node.parent().is_some_and(|it| it.is(Kind::Case));
    node.children().count() == 2 && is_asked && node.text().contains("..")
}

/// The text of what a comparison bounds, and the number that bounds it.
fn bound(comparison: Node<'_>) -> Option<(&str, Node<'_>)> {
    match comparison.sides()? {
        (number, "<" | "<=" | ">" | ">=", it) if number.is_data() => Some((it.text(), number)),
        (it, "<" | "<=" | ">" | ">=", number) => Some((it.text(), number)),
        _ => None,
    }
}

/// The number in `n - 41 == 0`, `n ^ 41 == 0` or `n % 41 == 0`.
fn cancelled(node: Node) -> Option<u64> {
    let (rest, operator, zero) = node.sides()?;
    let (_, how, number) = rest.sides()?;
    let is_nothing = is_among(operator, "== ===") && zero.text() == "0";
    // A round divisor belongs to a rule, as 400 does to leap years.
    let cancels = is_among(how, "- ^") || how == "%" && !number.text().ends_with(['0', '5']);
    whole(number).filter(|_| is_nothing && cancels)
}

fn whole(number: Node) -> Option<u64> {
    figure(number)?.parse().ok()
}
