//! The verdicts of the ledger and of workflow runs, one by one.

use jiff::Timestamp;
use serde::Serialize;

use super::evidence::{self, FirstRun};
use crate::agents::conversation;
use crate::base::error::Result;
use crate::base::text::short;
use crate::evidence::audit::{Brief, Filter, Logged, Source, StepPlace};
use crate::evidence::ledger::{CommandResult, Entry, NamedTest, RunResult, TestState};
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::history::{History, Names};

const PAGE_ROWS: usize = 20;
/// How many failing tests a row names.
const ROW_TESTS: usize = 2;
/// The fields that narrow the list.
const FILTERS: [&str; 7] = ["result", "loop", "by", "finding", "test", "within", "since"];
/// Stand for results in that field.
const NOT_PASSED: &str = "not-passed";
const FLAKY: &str = "flaky";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EntriesPage<'a> {
    source: &'static str,
    runs: Vec<Row<'a>>,
    chosen: indexmap::IndexMap<&'static str, &'a str>,
    /// The filters that are given, as a query.
    query: String,
    names: &'a Names,
    /// The id before which the next page starts, if there is one.
    older: Option<&'a str>,
    is_first_page: bool,
    /// If there is no run at all.
    first_run: Option<FirstRun>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    id: &'a str,
    short: &'a str,
    result: RunResult,
    wanted: bool,
    gist: &'a str,
    /// The tests that failed, or those that were searched for.
    tests: Vec<String>,
    more_tests: usize,
    about: String,
    at: Timestamp,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EntryPage<'a> {
    run: &'a Logged,
    id: &'a str,
    in_ledger: bool,
    by: String,
    conversation: Option<&'a str>,
    /// The tree that the conversation found, if it is still saved.
    saved_tree: Option<String>,
    workflow_run: Option<&'a str>,
    has_run: bool,
    step: Option<&'a StepPlace>,
    checks: Vec<CheckPart<'a>>,
    /// Whether a check failed, and what it printed is not here.
    lacks_output: bool,
    left_out: Vec<String>,
    failures: Vec<&'a str>,
    findings: Vec<FindingPart>,
    files: Vec<&'a String>,
}

#[derive(Serialize)]
struct CheckPart<'a> {
    label: String,
    command: &'a str,
    passed: bool,
    summary: String,
    duration: String,
    tests: Vec<TestPart<'a>>,
    /// How many more failed, were flaky or are new than the entry names.
    unnamed: usize,
    output: Option<&'a str>,
}

#[derive(Serialize)]
struct TestPart<'a> {
    name: &'a str,
    state: &'a TestState,
    word: String,
    place: Option<String>,
    message: Option<&'a str>,
}

#[derive(Serialize)]
struct FindingPart {
    kind: String,
    text: String,
}

pub(in crate::web) fn list(visit: &Visit) -> Result<Reply> {
    let history = History::of(visit.root())?;
    let filter = filter(visit)?;
    let mut verdicts = history.since(evidence::since(visit)?);
    // By a run and not by a number, so that a page stays put while new runs arrive.
    let before = visit.given("before");
    if let Some(end) = before.and_then(|id| verdicts.iter().rposition(|run| run.id == id)) {
        verdicts = &verdicts[..end];
    }
    let mut found = verdicts.iter().rev().filter(|run| filter.admits(run));
    let listed = found.by_ref().take(PAGE_ROWS);
    let runs: Vec<_> = listed.map(|run| row(run, &filter)).collect();
    let chosen = FILTERS.map(|name| (name, visit.field(name).trim()));
    let given = chosen.iter().filter(|(_, value)| !value.is_empty());
    let page = EntriesPage {
        source: "runs",
        older: found.next().and(runs.last()).map(|last| last.id),
        query: form_urlencoded::Serializer::new(String::new())
            .extend_pairs(given)
            .finish(),
        chosen: chosen.into(),
        names: history.names(),
        is_first_page: before.is_none(),
        first_run: (history.verdicts.is_empty()).then(|| FirstRun::of(visit.root())),
        runs,
    };
    view::page(visit, "entries.html", &page)
}

fn filter(visit: &Visit) -> Result<Filter<'_>> {
    let result = visit.given("result");
    Ok(Filter {
        loop_id: visit.given("loop"),
        result: match result {
            Some(NOT_PASSED | FLAKY) => None,
            _ => visit.parsed("result")?,
        },
        failed_only: result == Some(NOT_PASSED),
        flaky_only: result == Some(FLAKY),
        by: visit.given("by"),
        test: visit.given("test"),
        finding: visit.given("finding"),
        within: visit.given("within"),
    })
}

fn row<'a>(run: &'a Brief, filter: &Filter<'_>) -> Row<'a> {
    let is_shown = |test: &&NamedTest| match filter.test {
        Some(part) => test.is_called(part),
        None => test.state != TestState::Added,
    };
    let tests = run.tests.iter().filter(is_shown);
    let place = match (&run.step, &run.run, &run.conversation) {
        (Some(step), Some(id), _) => Some(format!("run {id}, step {step}")),
        (_, Some(id), _) => Some(format!("run {id}")),
        (.., Some(id)) => Some(format!("conversation {}", short(id))),
        _ => None,
    };
    let about = [run.loop_id.clone(), run.by()].into_iter().chain(place);
    Row {
        id: &run.id,
        short: short(&run.id),
        result: run.result,
        wanted: run.step.as_ref().is_some_and(|step| step.wants_failure),
        gist: &run.gist,
        more_tests: tests.clone().count().saturating_sub(ROW_TESTS),
        tests: (tests.take(ROW_TESTS))
            .map(|test| format!("{} ({})", test.name, test.state))
            .collect(),
        about: about.collect::<Vec<_>>().join(" · "),
        at: run.at,
    }
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let history = History::of(visit.root())?;
    let brief = history.find(visit.field("entry"))?;
    let run = history.logged(brief, None)?;
    let entry = &run.entry;
    let commands = &entry.verification.commands;
    let files = &entry.changed_files;
    let saved_tree = brief.conversation.as_ref().and_then(|id| {
        let trees = conversation::saved_trees(visit.root()).ok()?;
        Some(trees.into_iter().rfind(|tree| tree.conversation == *id)?.id)
    });
    let findings = entry.weakening.iter().map(|found| FindingPart {
        kind: found.kind_word(),
        text: found.describe(),
    });
    let page = EntryPage {
        run: &run,
        id: short(&brief.id),
        in_ledger: !matches!(brief.source, Source::Local),
        by: brief.by(),
        conversation: brief.conversation.as_deref(),
        saved_tree,
        workflow_run: brief.run.as_deref(),
        has_run: brief.run.as_ref().is_some_and(|id| history.has_run(id)),
        step: brief.step.as_deref(),
        checks: commands.iter().map(|ran| check(entry, ran)).collect(),
        lacks_output: entry.printed.is_empty() && !commands.iter().all(CommandResult::succeeded),
        left_out: (entry.verification.left_out.iter())
            .map(ToString::to_string)
            .collect(),
        failures: entry.failures.iter().map(|it| &*it.message).collect(),
        findings: findings.collect(),
        files: files.tracked.iter().chain(&files.untracked).collect(),
    };
    view::page(visit, "entry.html", &page)
}

fn check<'a>(entry: &'a Entry, ran: &'a CommandResult) -> CheckPart<'a> {
    let label = ran.label();
    let printed = |test: Option<&String>| {
        let mut own = entry.printed.iter().filter(|said| said.check == label);
        let said = own.find(|said| said.test.as_ref() == test)?;
        Some(said.text.as_str()).filter(|text| !text.is_empty())
    };
    let tests = ran.named.iter().map(|test| TestPart {
        name: &test.name,
        state: &test.state,
        word: test.state.to_string(),
        place: test.place(),
        message: printed(Some(&test.name)),
    });
    let notable = (ran.tests.as_ref()).map_or(0, |all| all.failed + all.flaky + all.new);
    CheckPart {
        command: &ran.command,
        passed: ran.succeeded(),
        summary: ran.summary(""),
        duration: ran.duration(),
        tests: tests.collect(),
        unnamed: notable.saturating_sub(ran.named.len()),
        output: printed(None),
        label,
    }
}
