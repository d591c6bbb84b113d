//! `loopgen goal status` and `goal list`, and the table of todos.

use std::iter;

use serde_json::json;

use super::outlook::outlook_line;
use crate::base::clock;
use crate::base::error::Result;
use crate::base::spend::Spend;
use crate::base::text::{count, listing, title};
use crate::cli::answer::Answer;
use crate::cli::console::{Console, table};
use crate::cli::gate_text::how_to_decide;
use crate::cli::paint::style;
use crate::work::goal::{GoalHandle, GoalReport, Goals, Note, TodoReport, TodoStatus};

/// `goal review` has them all.
const LATEST_NOTES: usize = 5;

pub(super) fn show(handle: &GoalHandle, console: &Console) -> Result<Answer> {
    let report = GoalReport::of(handle, handle.load()?)?;
    console.report(&report, || describe(&report));
    Ok(Answer::Yes)
}

pub(super) fn list(goals: &Goals, console: &Console) -> Result<Answer> {
    let (all, problems) = goals.all()?;
    let reports = all
        .into_iter()
        .map(|(handle, goal)| GoalReport::of(&handle, goal))
        .collect::<Result<Vec<_>>>()?;
    let row = |report: &GoalReport| {
        let (over, all) = report.progress();
        [
            report.id.clone(),
            report.standing.to_string(),
            format!("{over} of {all}"),
            title(&report.charter.objective),
        ]
    };
    console.report(
        &json!({ "goals": reports, "warnings": console.warn_of(&problems) }),
        || match reports.as_slice() {
            [] => "There are no goals. `loopgen goal start \"objective\"` starts one.".to_owned(),
            reports => table(reports.iter().map(row)),
        },
    );
    Ok(Answer::Yes)
}

pub(super) fn todos(todos: &[TodoReport]) -> String {
    table(todos.iter().map(|todo| {
        let status = match todo.status {
            TodoStatus::Done | TodoStatus::Approved => style(todo.status).green(),
            TodoStatus::Ready | TodoStatus::Claimed => style(todo.status).cyan(),
            TodoStatus::Waiting | TodoStatus::Halted | TodoStatus::Rejected => {
                style(todo.status).yellow()
            }
            TodoStatus::Blocked | TodoStatus::Unfinished | TodoStatus::Dropped => {
                style(todo.status).dim()
            }
        };
        let detail = detail(todo).map(|detail| style(format!(" ({detail})")).dim().to_string());
        [
            todo.id.clone(),
            status.to_string(),
            title(&todo.text) + &detail.unwrap_or_default(),
        ]
    }))
}

/// What a todo's status leaves out: who has it, what it waits for, or how far its evidence goes.
pub(super) fn detail(todo: &TodoReport) -> Option<String> {
    let failed = if todo.failure.is_some() {
        ", checks failed"
    } else {
        ""
    };
    Some(match (&todo.evidence, &todo.holder, todo.lease_until) {
        (Some(done), ..) => format!(
            "{}, {}",
            done.agent,
            todo.proof().map_or("only claimed", |proof| proof.word())
        ),
        (_, Some(agent), Some(until)) => format!("{agent} until {}{failed}", clock::display(until)),
        (_, Some(_), None) => format!("run {}", todo.run.as_ref()?),
        _ if !todo.blocked_by.is_empty() => format!("after {}", listing(&todo.blocked_by)),
        _ => failed.strip_prefix(", ")?.to_owned(),
    })
}

/// Time is not charged to a goal, so it is left out.
pub(super) fn spend(spend: &Spend) -> String {
    format!(
        "{}, {} tokens reported, cost {}",
        count(spend.turns, "turn"),
        spend.tokens,
        spend.cost()
    )
}

fn describe(report: &GoalReport) -> String {
    let charter = &report.charter;
    let labelled = |label: &str, items: &[String]| -> Vec<[String; 2]> {
        let labels = iter::once(format!("  {label}")).chain(iter::repeat(String::new()));
        labels
            .zip(items)
            .map(|(label, item)| [label, item.clone()])
            .collect()
    };
    let facts = [
        labelled("scope", &charter.scope),
        labelled("accept", &charter.acceptance),
        labelled("quota", &[report.quota.against(&report.used)]),
        labelled("spent", &[spend(&report.spend)]),
    ];
    let name = style(format!("Goal {}", report.id)).bold();
    let mut parts = vec![
        format!("{name}: {}\n{}", charter.objective, table(facts.concat())),
        todos(&report.todos),
    ];

    let note = |note: &Note| {
        [
            format!("  {}", clock::display(note.at)),
            note.todo.clone(),
            title(&note.to_string()),
        ]
    };
    let latest = &report.notes[report.notes.len().saturating_sub(LATEST_NOTES)..];
    if !latest.is_empty() {
        parts.push(format!(
            "{}\n{}",
            style("Latest").bold(),
            table(latest.iter().map(note))
        ));
    }
    for gate in report.gates.iter().map(|waiting| &waiting.gate) {
        parts.push(format!(
            "{} {}\n{}",
            style("Needs you:").yellow().bold(),
            gate.question,
            how_to_decide(gate)
        ));
    }
    parts.push(outlook_line(&report.should_run));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
