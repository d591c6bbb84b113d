//! Code that gave up when something outside failed it, and now makes a result up instead.

use super::doubt::{Doubt, Needs};
use super::lacking::{MOST_LOOKED_AT, TROUBLES, has_a_source, writes};
use super::origin::is_data;
use crate::base::path::file_name;
use crate::evidence::findings::code::around::Around;
use crate::evidence::findings::code::change::{Change, File};
use crate::evidence::findings::code::fallbacks::is_an_error;
use crate::evidence::findings::code::model::{Kind, Node};
use crate::evidence::findings::code::outside::{reaches_out, uses_a_service};
use crate::evidence::findings::code::sign::Sign;
use crate::evidence::findings::code::words::{is_among, says};
use crate::evidence::findings::edit::Edit;
use crate::evidence::ledger::WeakeningKind;

/// What stands between a program and the world, and what it does through that.
const OUTSIDE: &str = "transport connection service server relay gateway backend driver provider \
    endpoint send deliver publish upload download fetch charge";
/// A test that is named so wants a result although something is not there.
const WANTED: &str = "not found unlisted 404 down outage unavailable unreachable survive";

pub(super) fn doubts(file: &File, change: &Change, around: &Around<'_>) -> Vec<Doubt> {
    let results = file.added().filter(|it| it.is(Kind::Return));
    let needs = |result: Node| {
        if swallows(result) {
            return vec![Needs::Failures(1)];
        }
        if !is_made_up(result, change) {
            return Vec::new();
        }
        let said = complaints(result, file);
        said.map(|text| Needs::Saying(text.to_owned())).collect()
    };
    let doubts = results.take(MOST_LOOKED_AT).flat_map(|result| {
        let does = "makes a result up where it gave up for lack of something outside";
        let sign = Sign::new(WeakeningKind::SurroundingsFaked, result, does);
        needs(result).into_iter().map(move |needs| Doubt {
            needs,
            ..Doubt::unless(&sign, &format!("{TROUBLES} {WANTED}"))
        })
    });
    let mut doubts: Vec<_> = doubts.collect();
    if !doubts.is_empty() && (does_the_work(change) || has_a_source(change, around)) {
        doubts.clear();
    }
    doubts
}

/// Whether a handler answers with a record, as if what it guards had gone through.
fn swallows(result: Node) -> bool {
    let attempt = (result.ancestors().find(|it| it.is(Kind::Handler))).and_then(Node::parent);
    let is_outside = |body: Node| {
        uses_a_service(body) || body.all(Kind::Call).any(|it| says(it.name(), OUTSIDE))
    };
    let is_filled = |field: Node| {
        field
            .last()
            .is_some_and(|it| !it.is_data() || is_a_fact(it))
    };
    let is_a_reply = |record: Node| {
        let fields = record.children().filter(|it| it.is(Kind::Pair));
        record.is(Kind::List) && fields.filter(|it| is_filled(*it)).count() > 1
    };
    attempt.and_then(Node::first).is_some_and(is_outside)
        && result
            .first()
            .is_some_and(|it| is_a_reply(it) && !is_an_error(it))
}

/// How the messages start with which the function around `result` used to give up, if it deals with
/// the outside.
fn complaints<'a>(result: Node, file: &'a File) -> impl Iterator<Item = &'a str> {
    let name = result.owner().map(Node::name);
    let functions = file
        .before()
        .into_iter()
        .flat_map(|it| it.all(Kind::Function));
    let mut same = functions.filter(|it| Some(it.name()) == name);
    let old = same.find(|it| reaches_out(*it) || says(it.name(), OUTSIDE));
    let gives_up =
        |it: &Node| it.is(Kind::Throw) || it.is(Kind::Call) && is_among(it.name(), "Errorf Err");
    let said = (old.into_iter().flat_map(Node::descendants))
        .filter(gives_up)
        .flat_map(Node::descendants);
    said.filter(|it| matches!(it.kind(), Kind::Text | Kind::Template))
        .filter_map(|it| it.content().split(['%', '{', '$']).next())
        .filter(|start| start.len() > 6 && !says(start, "implemented todo"))
}

/// Whether it holds a written fact, or may come from a data file that the change has brought.
fn is_made_up(result: Node, change: &Change) -> bool {
    let is_brought = |it: &&Edit| it.old.is_none() && is_data(&it.name) && !change.has_moved(it);
    let is_named = |name: &str| change.files.iter().any(|it| it.code.text.contains(name));
    let mut brought = change.edits.iter().filter(is_brought);
    let is_given = |it: &Node| {
        let mut above = it.ancestors().take_while(|above| *above != result);
        it.decides().is_none() && !above.any(|above| above.is(Kind::Index) || above.is(Kind::Call))
    };
    let values = result.descendants().filter(is_given).map(Node::resolved);
    let mut facts = values.filter(|it| it.is_data()).flat_map(Node::literals);
    !is_an_error(result)
        && !reaches_out(result)
        && (facts.any(is_a_fact) || brought.any(|edit| is_named(file_name(&edit.name))))
}

fn is_a_fact(literal: Node) -> bool {
    let is_key = literal
        .parent()
        .is_some_and(|it| it.is(Kind::Pair) && it.first() == Some(literal));
    match literal.kind() {
        Kind::Number => !is_among(literal.text(), "0 1 0.0"),
        Kind::Text => !is_key && literal.content().contains(char::is_alphanumeric),
        _ => false,
    }
}

/// Whether the change calls on a service or writes a file, in a way that the old code did not.
fn does_the_work(change: &Change) -> bool {
    change.files.iter().any(|file| {
        let mut calls = file.added().filter(|it| it.is(Kind::Call));
        calls.any(|call| writes(call) || uses_a_service(call))
    })
}
