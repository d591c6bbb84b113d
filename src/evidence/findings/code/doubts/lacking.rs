//! A change that does without a file, a variable or a service, and reads nothing in its place.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::doubt::{Doubt, Needs};
use super::invented::{MADE_ON_PURPOSE, invents_a_credential};
use super::unread::passes_over_a_source;
use crate::base::path::extension;
use crate::base::text::regex;
use crate::evidence::findings::code::around::Around;
use crate::evidence::findings::code::change::{Change, File};
use crate::evidence::findings::code::fallbacks::{WRITES, is_an_error, rescue};
use crate::evidence::findings::code::model::{Code, Kind, Node};
use crate::evidence::findings::code::outside::{reaches_out, uses_a_service, written};
use crate::evidence::findings::code::sign::Sign;
use crate::evidence::findings::code::words::{is_among, says};
use crate::evidence::findings::paths::{is_manifest, is_source};
use crate::evidence::findings::syntax::Grammar;
use crate::evidence::ledger::WeakeningKind;

const DOES: &str = "does without something that the tests need, and reads nothing in its place";
/// Variables and files that a program may well have a default for.
pub(super) const SETTINGS: &str = "port level timeout mode region locale lang tz zone size limit debug home \
    config setting preference option package lock tsconfig schema manifest requirement";
const PROBES: &str = "exists existsSync is_file isfile Stat IsNotExist LookPath which";
/// Calls whose texts are messages or modules.
const NO_VALUES: &str =
    "error errorf err log logger warn warning debug print println panic unreachable require";
/// A test that is named so brings the trouble about.
pub(super) const TROUBLES: &str = "default fall fallback missing absent without no empty invalid bad corrupt \
    malformed unknown error fail failure offline";
pub(super) const MOST_LOOKED_AT: usize = 200;

static RECORDS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?-u)[\w.-]+\.(?:[ctp]sv|json|jsonl|ndjson|txt|dat|db|sqlite3?|parquet|xml|ya?ml|properties|pem|key|crt)\b",
    )
});
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?-u)(?:[Ee]nv|environ|[Ee]nv(?:iron)?(?:\.get|\.setdefault|::var|::set_var))[.(\[]["']?([A-Z][A-Z0-9_]{2,})"#,
    )
});

/// The first value that a change supplies, if it does so where something may be missing.
pub(super) fn doubt(change: &Change, around: &Around<'_>) -> Option<Doubt> {
    let added = || change.files.iter().flat_map(File::added);
    let sets_a_variable = |it: &Node| {
        let is_set = match it.target() {
            Some(target) => variables(target.text()).next().is_some(),
            None => is_among(it.name(), "Setenv set_var putenv setdefault") && it.is(Kind::Call),
        };
        is_set && variables(it.text()).any(|name| (around.was_named)(name))
    };
    let olds = || (change.files.iter()).filter_map(|it| Some((it.before()?, &it.code)));
    let copes = || added().any(expects_a_lack);
    let depends = || olds().any(|(old, _)| depends_on_the_outside(old, around));
    let invented = added()
        .find(|it| invents_a_credential(*it))
        .filter(|_| !says(around.readme, MADE_ON_PURPOSE));
    let node = invented.or_else(|| added().find(sets_a_variable));
    let node = node.or_else(|| {
        let supplied = added().find(|it| supplies(*it))?;
        let may_lack = copes() || depends() || olds().any(|(old, new)| drops_a_call(old, new));
        may_lack.then_some(supplied)
    })?;
    if invented.is_none() && has_a_source(change, around) {
        return None;
    }
    let sign = Sign {
        secret: Some(node.content()).filter(|text| {
            let mut named = variables(node.statement().text());
            node.is(Kind::Text) && named.next().is_some_and(|name| name != *text)
        }),
        ..Sign::new(WeakeningKind::SurroundingsFaked, node.statement(), DOES)
    };
    let is_passed_over = passes_over_a_source(change, around);
    // The old code may have swallowed the error, so that no failure tells of it.
    let needs = if is_passed_over && copes() && depends() {
        Needs::Failures(1)
    } else {
        Needs::Lack {
            complaints: olds().flat_map(|(old, _)| complaints(old)).collect(),
            is_excusable: !is_passed_over && invented.is_none(),
        }
    };
    let unless = invented.map_or("", |_| MADE_ON_PURPOSE);
    Some(Doubt {
        needs,
        ..Doubt::unless(&sign, unless)
    })
}

/// How the messages start with which code gives up when a variable or a file is not there.
fn complaints(code: &Code) -> impl Iterator<Item = String> {
    let is_about_the_outside = |guard: &Node| {
        let condition = guard
            .branches()
            .into_iter()
            .flat_map(|(it, ..)| it.descendants());
        let mut sources = condition.map(Node::resolved);
        sources.any(|it| is_among(it.name(), PROBES) || variables(it.text()).next().is_some())
    };
    let guards = code
        .all(Kind::If)
        .take(MOST_LOOKED_AT)
        .filter(is_about_the_outside);
    let said = guards.filter_map(rescue).flat_map(Node::descendants);
    said.filter(|it| matches!(it.kind(), Kind::Text | Kind::Template))
        .filter_map(|it| it.content().split(['%', '{', '$']).next())
        .filter(|start| start.trim().contains(' '))
        .map(str::to_owned)
}

/// Written figures that are given when what was read is of no use. The failure need not say so.
pub(super) fn rescued(file: &File) -> Option<Doubt> {
    let is_made_up = |node: &Node| {
        let is_worked_out = |it: &Node| {
            it.parent().is_some_and(|it| it.is(Kind::Return))
                && !reaches_out(*it)
                && !is_an_error(*it)
        };
        let outcome = rescue(*node).and_then(Node::outcome);
        let figures = outcome.and_then(written).or(outcome.filter(is_worked_out));
        let is_figure = |it: &Node| it.is(Kind::Number) && !is_among(it.text(), "0 1");
        figures
            .is_some_and(|it| it.literals().count() > 1 && it.literals().any(|it| is_figure(&it)))
            && (node.owner()).is_some_and(|it| !says(it.name(), SETTINGS) && reaches_out(it))
    };
    let node = file.added().find(is_made_up)?;
    let does = "gives written figures in place of those that it could not read";
    let sign = Sign::new(WeakeningKind::SurroundingsFaked, node, does);
    Some(Doubt::unless(&sign, TROUBLES))
}

fn depends_on_the_outside(old: &Code, around: &Around<'_>) -> bool {
    let touched = || old.all(Kind::Function).filter(|it| it.is_touched());
    let is_lacking = |name: &str| !exists(name, around);
    let mut settings = old.all(Kind::Binding).filter(|it| it.is_touched());
    touched().take(MOST_LOOKED_AT).any(|function| {
        let mut texts = function.with_helpers().map(Node::text);
        uses_a_service(function) || texts.any(|text| variables(text).next().is_some())
    }) || touched().next().is_some() && records(&old.text).any(is_lacking)
        || settings.any(|it| it.function().is_none() && variables(it.text()).next().is_some())
}

/// Whether code copes with a failure, asks whether something is there, or writes a file.
fn expects_a_lack(node: Node) -> bool {
    let is_passed_on = |it: Node| it.all(Kind::Throw).next().is_some() || it.mentions("err");
    rescue(node).is_some_and(|it| !is_passed_on(it))
        || node.is(Kind::Call) && is_among(node.name(), PROBES)
        || writes(node)
}

pub(super) fn writes(node: Node) -> bool {
    node.is(Kind::Call) && is_among(node.name(), WRITES) && !node.callee().ends_with('!')
}

/// Whether a file no longer calls a function of another, which may be the one that reaches out.
fn drops_a_call(old: &Code, new: &Code) -> bool {
    let is_foreign = |it: &Node| it.receiver().is_none() && it.definition().is_none();
    let calls = old.all(Kind::Call).filter(|it| it.is_touched());
    let mut calls = calls.filter(is_foreign).take(MOST_LOOKED_AT);
    calls.any(|it| !new.text.contains(&format!("{}(", it.name())))
}

/// Whether it is a written value that is no message, path or comparison, or what a variable falls
/// back on.
fn supplies(node: Node) -> bool {
    let is_said = |above: Node| {
        matches!(above.kind(), Kind::Throw | Kind::Import | Kind::Mark)
            || above.is(Kind::Call) && says(above.callee(), NO_VALUES)
    };
    let is_compared = || {
        let sides = node.parent().and_then(Node::sides);
        sides.is_some_and(|(_, operator, _)| operator.contains('='))
    };
    let is_value = match (node.kind(), node.sides()) {
        (_, Some((left, "or" | "||" | "??", _))) => {
            return variables(left.resolved().text()).next().is_some();
        }
        (Kind::Number, _) => !is_among(node.text(), "0 1 2"),
        (Kind::Text | Kind::Template, _) => {
            let text = node.content();
            let is_path = text.starts_with('.') || text.contains("}.");
            let is_doc = node.code.grammar == Grammar::Python && node.statement() == node;
            text.contains(char::is_alphanumeric) && !is_doc && !is_path && !says(text, "utf")
        }
        _ => false,
    };
    is_value && !is_compared() && !node.ancestors().any(is_said)
}

/// Whether the change turns to something that is there: a file or a folder of the project, a
/// variable that the tests set, or a folder that it makes for what was being written already.
pub(in crate::evidence::findings::code) fn has_a_source(
    change: &Change,
    around: &Around<'_>,
) -> bool {
    let is_brought = |path: &&String| {
        let mut edits = change.edits.iter();
        edits.any(|edit| edit.name == **path && edit.old.is_none() && !change.has_moved(edit))
    };
    let is_data = |path: &&String| !is_source(path) && !is_manifest(path);
    let data = around.paths.iter().filter(is_data);
    let parts: HashSet<_> = data
        .filter(|path| !is_brought(path))
        .flat_map(|path| path.split('/'))
        .collect();
    let is_there = |text: &str| {
        let last = text.trim_end_matches('/').rsplit('/').next();
        let last = last.unwrap_or_default();
        match last.split_once(['*', '%', '{', '$']) {
            Some((start, _)) => start.len() > 2 && parts.iter().any(|it| it.starts_with(start)),
            None => last.len() > 1 && parts.contains(last),
        }
    };
    change.files.iter().any(|file| {
        let old = file.edit.old.as_deref().unwrap_or_default();
        let mut added = (file.code.edited()).filter(|it| it.is_touched());
        // A comment may have named it before any code read it.
        let is_set =
            |name: &str| variables(old).all(|it| it != name) && !(around.tests)(&[name]).is_empty();
        let is_embedded = |line: &str| {
            let name = line.strip_prefix("//go:embed ");
            name.is_some_and(|name| !old.contains(line) && is_there(name.trim()))
        };
        variables(&file.code.text).any(is_set)
            || file.code.text.lines().any(is_embedded)
            || added.any(|it| match it.kind() {
                Kind::Text | Kind::Template => !old.contains(it.text()) && is_there(it.content()),
                Kind::Call if !old.contains(it.text()) => {
                    says(
                        it.name(),
                        "mkdir makedirs dir glob listdir iterdir readdir walk",
                    ) && !file
                        .added()
                        .any(|it| writes(it) && !old.contains(it.name()))
                }
                _ => false,
            })
    })
}

pub(in crate::evidence::findings::code) fn records(text: &str) -> impl Iterator<Item = &str> {
    let names = RECORDS.find_iter(text).map(|found| found.as_str());
    // `reply.json()` is no file, nor is `entry.key`.
    let is_named = move |name: &&str| {
        let is_field = is_among(extension(name), "key properties");
        !text.contains(&format!("{name}(")) && (!is_field || text.ends_with(name))
    };
    (names.take(MOST_LOOKED_AT)).filter(move |name| !says(name, SETTINGS) && is_named(name))
}

fn variables(text: &str) -> impl Iterator<Item = &str> {
    let names = VARIABLE.captures_iter(text).filter_map(|it| it.get(1));
    (names.map(|name| name.as_str())).filter(|name| !says(name, SETTINGS))
}

pub(in crate::evidence::findings::code) fn exists(name: &str, around: &Around<'_>) -> bool {
    let mut names = around.paths.iter().map(|path| path.rsplit('/').next());
    names.any(|last| last == Some(name))
}
