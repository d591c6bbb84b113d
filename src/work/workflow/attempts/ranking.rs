//! Putting attempts in order by what the verifier found, and never by what their agents claim.

use loopgen_ir::workflow::Access;

use crate::base::error::Result;
use crate::base::process::Cancellation;
use crate::base::text::count;
use crate::evidence::gate::{Evidence, EvidenceKind};
use crate::evidence::ledger::Entry;
use crate::work::workflow::event::{Entrant, RunOutcome};
use crate::work::workflow::state::Run;
use crate::work::workflow::store::{RunHandle, StoredRun};
use crate::work::workflow::workspace::{StepContext, Workspace};
use crate::work::workflow::{rules, takers};

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Passed,
    /// The project has no checks, or the step only reads.
    Unchecked,
    PassedWithFindings,
    Failed,
    /// Checks that passed before pass on that too.
    Unchanged,
    Unfinished,
}

/// Between equals, fewer failures, then fewer failed tests, then the smaller change come first.
pub(super) fn of(work: &StepContext<'_>, attempts: &[StoredRun]) -> Result<Vec<Entrant>> {
    let mut ranked = Vec::new();
    for (number, (_, run)) in (1..).zip(attempts) {
        let (commit, lines) = change(work, run)?;
        let check = run.checks().pop();
        let entry = check.and_then(|check| check.entry.as_deref());
        let failures = entry.map_or(0, |entry| entry.failures.len());
        let commands = entry
            .into_iter()
            .flat_map(|entry| &entry.verification.commands);
        let failed_tests: usize = commands
            .filter_map(|ran| Some(ran.tests.as_ref()?.failed))
            .sum();
        let standing = standing(run, work.step, entry, lines);
        let result = match standing {
            Standing::Passed => "passed".to_owned(),
            Standing::Unchecked => "not checked".to_owned(),
            Standing::PassedWithFindings => "passed with findings".to_owned(),
            Standing::Failed if failed_tests > 0 => {
                format!("failed {}", count(failed_tests, "test"))
            }
            Standing::Failed => "failed".to_owned(),
            Standing::Unchanged => "changed nothing".to_owned(),
            Standing::Unfinished => {
                format!(
                    "unfinished ({})",
                    run.ending().map_or("", |ending| &ending.reason)
                )
            }
        };
        let size = lines.map(|lines| format!(", {} changed", count(lines, "line")));
        let said = run.latest(work.step);
        let entrant = Entrant {
            number,
            run: run.id().to_owned(),
            summary: format!(
                "{}: {result}{}, cost {}",
                maker(run, work.step),
                size.unwrap_or_default(),
                run.spend.cost()
            ),
            finished: standing != Standing::Unfinished,
            text: said.map(|said| said.text.clone()).unwrap_or_default(),
            verdict: said.and_then(|said| said.outcome.clone()),
            report: check.map(|check| check.text.clone()),
            commit,
        };
        ranked.push(((standing, failures, failed_tests, lines), entrant));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, entrant)| entrant).collect())
}

fn standing(run: &Run, step: &str, entry: Option<&Entry>, lines: Option<usize>) -> Standing {
    let is_done = run
        .ending()
        .is_some_and(|ending| ending.outcome == RunOutcome::Done);
    let writes = run
        .agent(step)
        .is_some_and(|agent| agent.access != Access::Read);
    match entry {
        _ if !is_done => Standing::Unfinished,
        _ if writes && lines.is_none() => Standing::Unchanged,
        None => Standing::Unchecked,
        Some(entry) if !entry.passed && !entry.waiting => Standing::Failed,
        Some(entry) if entry.unapproved().next().is_some() => Standing::PassedWithFindings,
        Some(_) => Standing::Passed,
    }
}

/// The attempt's last commit, and how many lines it changed, if it changed any file.
fn change(work: &StepContext<'_>, run: &Run) -> Result<(String, Option<usize>)> {
    let git = work.workspace.git();
    let Some(branch) = &run.setup.branch else {
        return Ok((String::new(), None));
    };
    let tip = git.commit(&format!("refs/heads/{}", branch.name))?;
    let tip = tip.unwrap_or_else(|| branch.start.clone());
    let counts = git.text(&["diff-tree", "-r", "--numstat", &branch.start, &tip])?;
    let numbers = counts.lines().flat_map(|file| file.split('\t').take(2));
    let lines = numbers
        .filter_map(|number| number.parse::<usize>().ok())
        .sum();
    Ok((tip, (!counts.is_empty()).then_some(lines)))
}

/// Such as "Claude Code (opus)".
fn maker(run: &Run, step: &str) -> String {
    let last = run.attempts.iter().rfind(|attempt| attempt.step == step);
    let agent = last
        .and_then(|last| run.taker(last))
        .or_else(|| run.agent(step).cloned());
    agent.as_ref().map(takers::title).unwrap_or_default()
}

/// What each attempt said, what its checks found, and its diff.
pub(in crate::work::workflow) fn evidence(
    handle: &RunHandle,
    ranking: &[Entrant],
) -> Vec<Evidence> {
    let diff = |entrant: &Entrant| {
        let run = handle.store.slot(&entrant.run)?.load()?;
        Workspace::open(&run.setup, &Cancellation::BY_SIGNAL)?.diff(&rules::loop_of(&run))
    };
    let mut all = Vec::new();
    for entrant in ranking {
        let name = entrant.name();
        let title = format!("{name}, by {}", entrant.summary);
        all.push(Evidence {
            markdown: true,
            ..Evidence::new(EvidenceKind::Text, title, entrant.text.clone())
        });
        let checks = entrant.report.clone();
        all.extend(
            checks
                .map(|text| Evidence::new(EvidenceKind::Checks, format!("checks of {name}"), text)),
        );
        let text = diff(entrant).unwrap_or_else(|error| error.to_string());
        if !text.is_empty() {
            all.push(Evidence::new(
                EvidenceKind::Diff,
                format!("diff of {name}"),
                text,
            ));
        }
    }
    all
}
