//! `loopgen workflow status`: all runs at a glance, or one in full.

use serde_json::json;

use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::text::{short, title};
use crate::cli::answer::Answer;
use crate::cli::console::{Console, table};
use crate::cli::gate_text::how_to_decide;
use crate::cli::paint::style;
use crate::work::budget::Limit;
use crate::work::workflow::event::RunOutcome;
use crate::work::workflow::state::Run;
use crate::work::workflow::{RunHandle, RunReport, RunStatus, Runs};

pub(super) fn list(runs: &Runs, console: &Console) -> Result<Answer> {
    let (all, problems) = runs.whole()?;
    let warnings = console.warn_of(&problems);
    let all: Vec<(Run, RunStatus)> = all
        .iter()
        .map(|(handle, _)| handle.look())
        .collect::<Result<_>>()?;
    let now = clock::now()?;
    let delay = |run: &Run| runs.slot(run.id()).ok()?.delay(run, now);
    let brief = |(run, status): &(Run, RunStatus)| {
        json!({
            "id": run.id(),
            "workflow": run.setup.workflow.name,
            "task": run.setup.task,
            "status": status,
            "step": run.current_step(),
            "gate": run.open_question().map(|question| &question.gate),
            "delay": delay(run),
            "branch": run.setup.branch.as_ref().map(|branch| &branch.name),
            "spend": run.spend,
            "startedAt": run.started_at,
        })
    };
    let row = |(run, status): &(Run, RunStatus)| {
        [
            run.id().into(),
            painted(*status),
            run.setup.workflow.name.clone(),
            match (run.current_step(), delay(run)) {
                (Some(step), Some(delay)) => format!("{step}, at {}", clock::display(delay.until)),
                (step, _) => step.unwrap_or("-").to_owned(),
            },
            run.spend.cost(),
            title(&run.setup.task),
        ]
    };
    console.report(
        &json!({ "runs": all.iter().map(brief).collect::<Vec<_>>(), "warnings": warnings }),
        || {
            if all.is_empty() {
                return "No runs yet. Start one with `loopgen workflow run NAME \"task\"`."
                    .to_owned();
            }
            let head = ["RUN", "STATUS", "WORKFLOW", "STEP", "COST", "TASK"]
                .map(|name| style(name).dim().to_string());
            table([head].into_iter().chain(all.iter().map(row)))
        },
    );
    Ok(Answer::Yes)
}

pub(super) fn show(handle: &RunHandle, console: &Console) -> Result<Answer> {
    let run = handle.load()?;
    let report = RunReport::of(handle)?;
    console.report(&report, || {
        let budget = [Limit::Usd, Limit::Turns, Limit::Minutes]
            .into_iter()
            .chain(report.budget.tokens.map(|_| Limit::Tokens));
        let mut rows = vec![
            ["  task".to_owned(), title(&report.task)],
            [
                "  started".to_owned(),
                format!(
                    "{} by {}",
                    clock::display(report.started_at),
                    report.started_by
                ),
            ],
            [
                "  budget".to_owned(),
                budget
                    .map(|limit| limit.of(&report.budget))
                    .collect::<Vec<_>>()
                    .join(", "),
            ],
        ];
        rows.extend(facts(&run, &report));
        let gate = report
            .gate
            .as_ref()
            .map(|gate| format!("{}\n{}", gate.question, how_to_decide(gate)));
        let next = gate
            .or(halt(&report).map(|error| error.to_string()))
            .or(advice(&report))
            .unwrap_or_default();
        let parts = [
            format!("{}\n{}", state(&report), table(rows)),
            history(&report),
            next,
        ];
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    });
    Ok(Answer::Yes)
}

/// How a run was left, and what to do now.
pub(super) fn closing(run: &Run, report: &RunReport) -> String {
    format!(
        "{}\n{}{}",
        state(report),
        table(facts(run, report)),
        advice(report).unwrap_or_default()
    )
}

/// What stopped a run that can be resumed.
pub(super) fn halt(report: &RunReport) -> Option<Error> {
    let halt = report.error.as_ref()?;
    let resume = format!("`loopgen workflow resume {}`", report.id);
    let help = halt
        .help
        .as_ref()
        .map_or(format!("put that right, then {resume}"), |help| {
            format!("{help}\n      then {resume}")
        });
    Some(Error::new(&halt.message).help(help))
}

fn state(report: &RunReport) -> String {
    let round = report
        .round
        .map(|rounds| format!(", round {} of {}", rounds.used, rounds.allowed))
        .unwrap_or_default();
    let step = report
        .step
        .as_ref()
        .map(|step| format!(" at `{step}`{round}"));
    let reason = report.reason.as_ref().map(|reason| format!(": {reason}"));
    format!(
        "Run {} ({}) {}{}",
        report.id,
        report.workflow,
        painted(report.status),
        reason.or(step).unwrap_or_default()
    )
}

fn facts(run: &Run, report: &RunReport) -> Vec<[String; 2]> {
    let verdict = |tree: &str| match run.why_unverified(tree) {
        None if report.weakening.is_empty() => "verified".to_owned(),
        None => "verified, but the checks were weakened".to_owned(),
        Some(why) => format!("not verified: {why}"),
    };
    let unheard = run.undelivered().count();
    let fate = if run.is_over() {
        "reached no agent"
    } else {
        "kept for an agent"
    };
    let facts = [
        (
            "part of",
            report.part_of.as_ref().map(|id| format!("run {id}")),
        ),
        ("waits", report.delay.as_ref().map(ToString::to_string)),
        (
            "paused",
            report.paused_by.as_ref().map(|by| format!("by {by}")),
        ),
        (
            "messages",
            (unheard > 0).then(|| format!("{unheard} {fate}")),
        ),
        ("spent", Some(report.spend.to_string())),
        ("branch", report.branch.clone()),
        ("pushed", report.pushed.clone()),
        (
            "worktree",
            report
                .worktree
                .as_ref()
                .map(|folder| folder.display().to_string()),
        ),
        (
            "tree",
            report
                .tree
                .as_ref()
                .map(|tree| format!("{}, {}", short(tree), verdict(tree))),
        ),
        (
            "pull request",
            report
                .pull_request
                .as_ref()
                .and_then(|shipment| shipment.url.clone()),
        ),
    ];
    let attempts = report.attempts.iter().map(|part| {
        let name = part
            .number
            .map_or_else(|| "pick".to_owned(), |number| format!("attempt {number}"));
        let state = (part.delay.as_ref())
            .map_or_else(|| part.status.to_string(), |delay| format!("waits {delay}"));
        let cost = part.spend.cost();
        [
            format!("  {name}"),
            format!("run {}, {}, cost {cost}, {state}", part.id, part.engine),
        ]
    });
    facts
        .into_iter()
        .filter_map(|(name, value)| Some([format!("  {name}"), value?]))
        .chain(attempts)
        .collect()
}

fn advice(report: &RunReport) -> Option<String> {
    match report.status {
        RunStatus::Interrupted | RunStatus::Paused => Some(format!(
            "Carry on with `loopgen workflow resume {}`.",
            report.id
        )),
        _ => report.pull_request.as_ref()?.advice.clone(),
    }
}

/// Results and decisions in the order in which they came.
fn history(report: &RunReport) -> String {
    let stale = |is_stale: bool| {
        if is_stale {
            style("stale").yellow().to_string()
        } else {
            String::new()
        }
    };
    let is_decision = |step: &str| {
        report
            .decisions
            .iter()
            .any(|made| made.item.is_own_gate() && made.item.step == step)
    };
    let results = report
        .results
        .iter()
        .filter(|result| !is_decision(&result.item.step))
        .map(|result| {
            let output = &result.item;
            let what = match (&output.edited_by, &output.verdict_by) {
                (Some(by), _) => format!("version {}, edited by {by}", output.version),
                // The decision that follows says whose verdict it is.
                (None, Some(_)) => "no verdict".to_owned(),
                (None, None) => output.outcome.clone().unwrap_or_else(|| "done".to_owned()),
            };
            (
                output.at,
                [format!("  {}", output.step), what, stale(result.stale)],
            )
        });
    let decisions = report.decisions.iter().filter_map(|made| {
        let decision = made.item.decision.as_ref()?;
        let what = format!("{} chose {}", decision.by, decision.choice);
        Some((
            decision.decided_at,
            [format!("  {}", made.item.step), what, stale(made.stale)],
        ))
    });
    let mut rows: Vec<_> = results.chain(decisions).collect();
    rows.sort_by_key(|(at, _)| *at);
    table(rows.into_iter().map(|(_, row)| row))
}

fn painted(status: RunStatus) -> String {
    let word = style(status);
    match status {
        RunStatus::Running => word.cyan(),
        RunStatus::Ended(RunOutcome::Done) => word.green(),
        RunStatus::Halted | RunStatus::Ended(RunOutcome::Failed) => word.red(),
        RunStatus::Waiting | RunStatus::Paused | RunStatus::Interrupted => word.yellow(),
        RunStatus::Ended(_) => word,
    }
    .to_string()
}
