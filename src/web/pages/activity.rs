//! A run's journal as a list of what happened, with the conversation of the entry that is being
//! read.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::clock::span;
use crate::base::error::Result;
use crate::base::spend::Spend;
use crate::work::workflow::event::{Entrant, Pick, RunEvent, RunRecord};
use crate::work::workflow::state::Run;
use crate::work::workflow::transcript::TranscriptLine;
use crate::work::workflow::{self, RunHandle};

#[derive(Serialize)]
pub(super) struct Activity {
    entries: Vec<ActivityEntry>,
    shown: Option<usize>,
    pinned: bool,
    transcript: Vec<TranscriptLine>,
}

/// A start of a step, a gate or an edit, with what came of it.
#[derive(Serialize)]
struct ActivityEntry {
    step: String,
    at: Timestamp,
    /// Such as "Codex, round 1 of 2", or the gate's question.
    about: String,
    /// `None` while it is under way.
    result: Option<String>,
    tone: &'static str,
    cost: Option<String>,
    /// The number of the transcript that goes with it.
    #[serde(skip)]
    attempt: Option<usize>,
    /// What it produced, if no transcript says it.
    product: Option<Product>,
}

/// Only what is written as Markdown is read as that.
#[derive(Serialize)]
#[serde(tag = "kind", content = "text", rename_all = "camelCase")]
enum Product {
    Markdown(String),
    /// What a program printed.
    Output(String),
    Words(String),
    Link(String),
}

impl Activity {
    /// Shows entry number `at`, or else the latest of `step`, or else the latest work.
    pub(super) fn of(handle: &RunHandle, at: Option<usize>, step: Option<&str>) -> Result<Self> {
        let mut run = None;
        let mut entries = Vec::new();
        for record in handle.records()? {
            Run::fold(&mut run, record.clone());
            if let Some(run) = &run {
                take(&mut entries, run, record);
            }
        }
        let latest = || {
            entries
                .iter()
                .rposition(|entry| entry.attempt.is_some() || entry.product.is_some())
        };
        let of_step = || {
            entries
                .iter()
                .rposition(|entry| Some(entry.step.as_str()) == step)
        };
        let chosen = at.filter(|at| *at < entries.len()).or_else(of_step);
        let shown = chosen.or_else(latest);
        let attempt = shown.and_then(|index| entries[index].attempt);
        Ok(Self {
            entries,
            shown,
            pinned: chosen.is_some(),
            transcript: attempt
                .map(|attempt| handle.transcript(attempt))
                .transpose()?
                .unwrap_or_default(),
        })
    }
}

fn cost(spend: Spend, is_an_agents: bool) -> String {
    let time = span(spend.time());
    match spend.usd {
        _ if !is_an_agents => time,
        Some(_) => format!("{time} · {}", spend.cost()),
        None => format!("{time} · cost unknown"),
    }
}

/// `run` already has the record in it.
fn take(entries: &mut Vec<ActivityEntry>, run: &Run, RunRecord { at, event }: RunRecord) {
    let begin = |step: &str, about: String| ActivityEntry {
        step: step.to_owned(),
        at,
        about,
        result: None,
        tone: "",
        cost: None,
        attempt: None,
        product: None,
    };
    let result = match event {
        RunEvent::Began { step, .. } => {
            let agent = workflow::worker(run);
            return entries.push(ActivityEntry {
                attempt: agent.is_some().then_some(run.attempts.len()),
                ..begin(&step, agent.unwrap_or_default())
            });
        }
        RunEvent::Asked { gate, .. } => {
            return entries.push(begin(run.current_step().unwrap_or_default(), gate.question));
        }
        RunEvent::Edited { step, text, by } => {
            let version = run.versions(&step).count();
            let edit = ActivityEntry {
                result: Some("edited".into()),
                product: Some(Product::Markdown(text)),
                ..begin(&step, format!("{by}, version {version}"))
            };
            // The gate that it was made at is still open, and stays last.
            return entries.insert(entries.len().saturating_sub(1), edit);
        }
        other => result_of(run, other),
    };
    let Some((result, tone, product, spend)) = result else {
        return;
    };
    if let Some(entry) = entries.last_mut().filter(|entry| entry.result.is_none()) {
        entry.result = Some(result);
        entry.tone = tone;
        entry.product = product;
        entry.cost = spend.map(|spend| cost(spend, entry.attempt.is_some()));
    }
}

/// If the event closes an entry: its result in a word, its tone, its product and its cost.
fn result_of(
    run: &Run,
    event: RunEvent,
) -> Option<(String, &'static str, Option<Product>, Option<Spend>)> {
    Some(match event {
        RunEvent::Answered { answer } => (
            answer.verdict.unwrap_or_else(|| "answered".into()),
            "",
            None,
            Some(answer.spend),
        ),
        RunEvent::Checked {
            entry,
            report,
            spend,
            ..
        } => {
            let tone = match entry.word() {
                "pass" => "good",
                "waiting" => "warn",
                _ => "bad",
            };
            (
                entry.word().into(),
                tone,
                Some(Product::Output(report)),
                Some(spend),
            )
        }
        RunEvent::Shipped {
            shipment, spend, ..
        } => match shipment.url {
            Some(url) => (
                "opened".into(),
                "good",
                Some(Product::Link(url)),
                Some(spend),
            ),
            None => (
                "not opened".into(),
                "warn",
                shipment.advice.map(Product::Output),
                Some(spend),
            ),
        },
        RunEvent::CutShort { limit, spend, .. } => (
            "cut short".into(),
            "warn",
            Some(Product::Words(format!(
                "Stopped at the limit of {}.",
                limit.of(&run.budget())
            ))),
            Some(spend),
        ),
        RunEvent::Compared {
            ranking,
            pick,
            spend,
        } => {
            let text = comparison(&ranking, pick);
            (
                "compared".into(),
                "",
                Some(Product::Markdown(text)),
                Some(spend),
            )
        }
        RunEvent::Enquired { spend, .. } => ("asked".into(), "warn", None, Some(spend)),
        RunEvent::Postponed { delay, spend, .. } => {
            let text = format!("Put off {delay}.\n\n{}", delay.message);
            (
                "put off".into(),
                "warn",
                Some(Product::Words(text)),
                Some(spend),
            )
        }
        RunEvent::Halted { halt, spend, .. } => (
            "broke off".into(),
            "bad",
            Some(Product::Output(halt.message)),
            Some(spend),
        ),
        RunEvent::Decided { decision } => {
            let text = format!(
                "{} chose {}.\n\n{}",
                decision.by,
                decision.choice,
                decision.message.unwrap_or_default()
            );
            (
                decision.choice,
                "accent",
                Some(Product::Words(text.trim_end().to_owned())),
                None,
            )
        }
        _ => return None,
    })
}

/// The attempts at a step in the order of their ranking, and the reviewer's reasons.
fn comparison(ranking: &[Entrant], pick: Option<Pick>) -> String {
    let line = |one: &Entrant| {
        format!(
            "1. `{}`, run `{}`, by {}\n",
            one.name(),
            one.run,
            one.summary
        )
    };
    let picked = pick.map(|pick| {
        format!(
            "\nThe reviewer picked `attempt-{}`.\n\n{}",
            pick.number, pick.text
        )
    });
    ranking.iter().map(line).chain(picked).collect()
}
