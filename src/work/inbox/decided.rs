//! What was decided lately, and what has come of it.
//!
//! A decision's record is with whoever asked. This journal only says which to show, so that no
//! finished run is read for nothing, and it is emptied once all of it is old.

use jiff::{SignedDuration, Timestamp};
use loopgen_ir::paths;
use serde::{Deserialize, Serialize};

use super::need::{Need, Owner, Settled};
use crate::base::clock;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::journal::{Journal, Reader};
use crate::base::text::short_line;
use crate::evidence::gate::Decision;
use crate::project;
use crate::work::workflow::event::RunOutcome;
use crate::work::workflow::{RunStatus, Runs};

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
const MOST_SHOWN: usize = 10;
const QUESTION_CHARS: usize = 200;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Decided {
    #[serde(flatten)]
    pub(crate) decision: Decision,
    pub(crate) owner: Owner,
    pub(crate) subject: String,
    pub(crate) question: String,
    pub(crate) opened_at: Timestamp,
    pub(crate) outcome: Outcome,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Outcome {
    /// A clause: what the choice does or, for a run's last decision, where the run stands now.
    pub(crate) text: String,
    #[serde(skip_deserializing)]
    pub(crate) status: Option<RunStatus>,
    /// The pull request's address.
    pub(crate) url: Option<String>,
    /// What is left for a person to do, if none could be opened.
    pub(crate) advice: Option<String>,
}

pub(super) fn note(root: &Root, need: &Need, settled: &Settled) -> Result<()> {
    let decision = settled.decision.clone();
    let text = match &settled.entry {
        None => need.gate.choice(&decision.choice)?.effect.clone(),
        Some(entry) if !entry.passed => {
            format!("`{}` fails until what was found is undone", entry.loop_id)
        }
        Some(entry) if entry.git.tree == decision.tree => {
            format!("`{}` passes{}", entry.loop_id, entry.reservations())
        }
        Some(_) => "the files have changed since, so the checks must run again".to_owned(),
    };
    let ruling = settled.entry.as_ref().map(|entry| entry.hash.clone());
    let home = project::main_checkout(root)?;
    project::make_local_folder(&home)?;
    let mut writer = journal(&home)?.lock()?;
    if recent(&writer, decision.decided_at)?.is_empty() {
        writer.clear()?;
    }
    let decided = Decided {
        decision,
        owner: ruling.map_or_else(|| need.owner(), Owner::Entry),
        subject: need.subject.clone(),
        question: short_line(&need.gate.question, QUESTION_CHARS),
        opened_at: need.gate.opened_at,
        outcome: Outcome {
            text,
            ..Outcome::default()
        },
    };
    writer.append(&decided).map(drop)
}

/// The last decisions of the last day, the newest first.
pub(crate) fn lately(root: &Root) -> Result<Vec<Decided>> {
    let runs = Runs::open(root)?;
    let mut all = recent(&journal(&runs.home)?.read()?, clock::now()?)?;
    let mut followed = Vec::new();
    for decided in &mut all {
        if let Owner::Run(id) = &decided.owner
            && !followed.contains(id)
        {
            followed.push(id.clone());
            if let Some(outcome) = standing(&runs, id) {
                decided.outcome = outcome;
            }
        }
    }
    Ok(all)
}

fn standing(runs: &Runs, id: &str) -> Option<Outcome> {
    let (run, status) = runs.find(id).ok()?.look().ok()?;
    let at = run.current_step().map(|step| format!(" at `{step}`"));
    let at = at.unwrap_or_default();
    let shipment = run.shipment.as_ref();
    let advice = shipment
        .and_then(|shipment| shipment.advice.clone())
        .filter(|_| status == RunStatus::Ended(RunOutcome::Done));
    let mut text = match (status, &run.halt) {
        (RunStatus::Ended(_), _) if advice.is_some() => {
            "the run is done, but opened no pull request".to_owned()
        }
        (RunStatus::Ended(RunOutcome::Done), _) => "the run is done".to_owned(),
        (RunStatus::Ended(RunOutcome::Failed), _) => {
            format!("the run failed: {}", run.ending()?.reason)
        }
        (RunStatus::Ended(outcome), _) => format!("the run was {outcome}"),
        (RunStatus::Halted, Some(halt)) => {
            let cause = short_line(&halt.message, QUESTION_CHARS);
            format!("the run halted{at}: {cause}")
        }
        (RunStatus::Running, _) => format!("the run is at work{at}"),
        (RunStatus::Waiting, _) => format!("the run waits for you{at}"),
        _ => format!("the run is {status}{at}"),
    };
    if let Some(pushed) = run.unfinished_push().filter(|_| run.is_over()) {
        text += &format!("; {pushed}");
    }
    Some(Outcome {
        text,
        status: Some(status),
        url: shipment.and_then(|shipment| shipment.url.clone()),
        advice,
    })
}

fn recent(journal: &Reader<Decided>, now: Timestamp) -> Result<Vec<Decided>> {
    let is_old = |decided: &Decided| now.duration_since(decided.decision.decided_at) > KEPT_FOR;
    journal
        .newest(u64::MAX, &[])?
        .take_while(|decided| !decided.as_ref().is_ok_and(is_old))
        .take(MOST_SHOWN)
        .collect()
}

fn journal(home: &Root) -> Result<Journal<Decided>> {
    Ok(Journal::new(home.resolve(&name())?, name()))
}

fn name() -> String {
    format!("{}/decided.jsonl", paths::LOCAL)
}
