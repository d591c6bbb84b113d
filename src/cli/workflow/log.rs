//! `loopgen workflow log` and `versions`: what happened in a run, and how a step's output changed.

use std::time::Duration;

use loopgen_ir::suggest;
use serde_json::{Value, json};

use super::follow::headline;
use super::which::WhichRun;
use crate::agents::engine::TurnEvent;
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::text::short;
use crate::cli::answer::Answer;
use crate::cli::console::{Console, table};
use crate::cli::gate_text::{indented, painted_diff};
use crate::cli::paint::style;
use crate::work::workflow::event::{RunEvent, RunRecord};
use crate::work::workflow::state::{Run, StepOutput};
use crate::work::workflow::transcript::TranscriptLine::{Heard, Sent};
use crate::work::workflow::{RunHandle, Runs};

#[derive(clap::Args)]
pub(super) struct LogArgs {
    #[command(flatten)]
    which: WhichRun,
    /// Also show each conversation: what the agent was sent, said and did
    #[arg(long)]
    transcripts: bool,
    /// Keep printing until the run ends or waits
    #[arg(long, short)]
    follow: bool,
}

#[derive(clap::Args)]
pub(super) struct VersionsArgs {
    #[command(flatten)]
    which: WhichRun,
    /// The step whose output to look at [default: the first agent step]
    #[arg(long)]
    step: Option<String>,
    /// Print one version
    #[arg(long, value_name = "N", conflicts_with = "diff")]
    show: Option<usize>,
    /// Compare two versions [default: the last two]
    #[arg(long, value_names = ["OLD", "NEW"], num_args = 0..=2)]
    diff: Option<Vec<usize>>,
}

pub(super) fn log(args: &LogArgs, runs: &Runs, console: &Console) -> Result<Answer> {
    let handle = args.which.find(runs)?;
    let mut log = Log {
        handle: &handle,
        transcripts: args.transcripts,
        run: None,
        records: 0,
        lines: 0,
    };
    let mut events = Vec::new();
    loop {
        // Asked first, so that whatever the runner wrote before it left is still read.
        let is_running = handle.is_running();
        for record in handle.records()?.into_iter().skip(log.records) {
            log.catch_up_on_conversation(console)?;
            let text = log.take(&record);
            if console.is_json() {
                events.push(log.json(&record)?);
            } else if let Some(text) = text {
                console.print(format!(
                    "{} {text}",
                    style(record.at.strftime("%H:%M:%S")).dim()
                ));
            }
        }
        log.catch_up_on_conversation(console)?;
        if !(args.follow && is_running) {
            break;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    if console.is_json() {
        console.json(&json!({ "id": handle.id, "events": events }));
    }
    Ok(Answer::Yes)
}

/// How far a run's journal, and the transcript of its latest attempt, have been shown.
struct Log<'a> {
    handle: &'a RunHandle,
    transcripts: bool,
    run: Option<Run>,
    records: usize,
    lines: usize,
}

impl Log<'_> {
    fn take(&mut self, record: &RunRecord) -> Option<String> {
        Run::fold(&mut self.run, record.clone());
        self.records += 1;
        let run = self.run.as_ref()?;
        let with = |head: String, text: &str| {
            format!("{head}\n{}", indented(text, 11))
                .trim_end()
                .to_owned()
        };
        let head = headline(run, &record.event);
        Some(match &record.event {
            RunEvent::Started { setup } => {
                let when = clock::display(record.at);
                with(
                    format!(
                        "{} started run {} of {} on {when}",
                        setup.by, setup.id, setup.workflow.name
                    ),
                    &setup.task,
                )
            }
            RunEvent::Began { .. } => {
                self.lines = 0;
                head?
            }
            RunEvent::Answered { answer } if !self.transcripts => with(head?, &answer.text),
            RunEvent::Checked { entry, report, .. } => with(format!("  {}", entry.word()), report),
            RunEvent::Shipped { shipment, .. } => {
                with(head?, shipment.advice.as_deref().unwrap_or_default())
            }
            RunEvent::Halted { halt, .. } => {
                head.unwrap_or_else(|| with("  halted".to_owned(), &halt.message))
            }
            RunEvent::Prepared { .. } => "the worktree is ready".to_owned(),
            RunEvent::Asked { gate, .. } => format!("gate {}: {}", gate.id, gate.question),
            RunEvent::Edited { step, text, by } => with(format!("  {by} edited `{step}`"), text),
            RunEvent::Decided { decision } => with(
                format!("  {} chose `{}`", decision.by, decision.choice),
                decision.message.as_deref().unwrap_or_default(),
            ),
            RunEvent::Postponed { delay, .. } => with(format!("  put off {delay}"), &delay.message),
            RunEvent::Said {
                text,
                by,
                interrupts,
                ..
            } => {
                let verb = if *interrupts { "interrupted" } else { "said" };
                with(
                    format!("{by} {verb}, in message {}", run.messages.len()),
                    text,
                )
            }
            RunEvent::Delivered { number } => format!("  message {number} is delivered"),
            RunEvent::Pushing { remote, done: true } => format!("  pushed to {remote}"),
            RunEvent::Dismissed { by } => format!("{by} took the run out of the inbox"),
            RunEvent::Paused { by } => format!("{by} paused the run"),
            RunEvent::Resumed { by, .. } => format!("{by} resumed the run"),
            RunEvent::Reopened { by, step, text, .. } => {
                with(format!("{by} reopened the run at `{step}`"), text)
            }
            RunEvent::Forked { runs } => format!("  in the runs {}", runs.join(", ")),
            RunEvent::Compared {
                pick: Some(pick), ..
            } => with(head?, &pick.text),
            RunEvent::Tightened { .. } => "the policy became stricter".to_owned(),
            RunEvent::Recorded { hash } => format!("ledger entry {}", short(hash)),
            RunEvent::Ended => run
                .ending()
                .map(|ending| format!("{}: {}", ending.outcome, ending.reason))?,
            _ => head?,
        })
    }

    fn catch_up_on_conversation(&mut self, console: &Console) -> Result<()> {
        let Some(run) = self
            .run
            .as_ref()
            .filter(|_| self.transcripts && !console.is_json())
        else {
            return Ok(());
        };
        for line in self
            .handle
            .transcript(run.attempts.len())?
            .into_iter()
            .skip(self.lines)
        {
            self.lines += 1;
            let (label, text) = match line {
                Sent(text) => ("sent".to_owned(), text),
                Heard(TurnEvent::Started { conversation }) => {
                    (format!("conversation {conversation}"), String::new())
                }
                Heard(TurnEvent::Delivered { text, .. }) => ("told".to_owned(), text),
                Heard(TurnEvent::Message { text }) => ("said".to_owned(), text),
                Heard(TurnEvent::ToolCall { tool, input }) => (tool, input),
                Heard(TurnEvent::ToolResult { output, failed }) => {
                    (if failed { "failed" } else { "result" }.to_owned(), output)
                }
                Heard(TurnEvent::Blocked { why, .. }) => ("blocked".to_owned(), why),
                Heard(TurnEvent::Unusable { why }) => ("not used".to_owned(), why),
                Heard(TurnEvent::Notice { text }) => ("notice".to_owned(), text),
            };
            console.print(
                format!("{:11}{}\n{}", "", style(label).cyan(), indented(&text, 13)).trim_end(),
            );
        }
        Ok(())
    }

    fn json(&self, record: &RunRecord) -> Result<Value> {
        let mut value = json!(record);
        match (&record.event, &self.run) {
            (RunEvent::Started { setup }, _) => {
                value["setup"]["workflow"] = json!(setup.workflow);
                value["setup"]["rules"] = json!(setup.rules);
            }
            (RunEvent::Began { .. }, Some(run)) if self.transcripts => {
                value["transcript"] = json!(self.handle.transcript(run.attempts.len())?);
            }
            _ => {}
        }
        Ok(value)
    }
}

pub(super) fn versions(args: &VersionsArgs, runs: &Runs, console: &Console) -> Result<Answer> {
    let run = args.which.find(runs)?.load()?;
    let workflow = &run.setup.workflow;
    let step = args
        .step
        .as_deref()
        .or(workflow.agents().next().map(|(name, _)| name))
        .unwrap_or(workflow.start());
    if run.step(step).is_none() {
        let message = format!("{} has no step `{}`", workflow.name, step.escape_debug());
        return Err(Error::new(message).help(suggest(step, workflow.steps.keys())));
    }
    let all: Vec<&StepOutput> = run.versions(step).collect();
    let version = |number: usize| {
        all.iter()
            .find(|output| output.version == number)
            .ok_or_else(|| {
                Error::new(format!("`{step}` has no version {number}"))
                    .help(format!("it has {} so far", all.len()))
            })
    };
    if let Some(number) = args.show {
        let output = version(number)?;
        console.report(output, || output.text.clone());
    } else if let Some(numbers) = &args.diff {
        let new = version(numbers.get(1).copied().unwrap_or(all.len()))?;
        let old = version(numbers.first().copied().unwrap_or(new.version.max(2) - 1))?;
        let diff = old.compare(new);
        console.report(
            &json!({ "old": old.version, "new": new.version, "diff": diff }),
            || {
                if diff.is_empty() {
                    "They are the same.".to_owned()
                } else {
                    painted_diff(&diff)
                }
            },
        );
    } else {
        let row = |output: &&StepOutput| {
            let author = output
                .edited_by
                .as_ref()
                .map_or_else(|| format!("by `{step}`"), |by| format!("edited by {by}"));
            let lock = output
                .locked_by
                .as_ref()
                .map(|by| format!("locked by {by}"))
                .unwrap_or_default();
            [
                output.version.to_string(),
                clock::display(output.at),
                author,
                lock,
            ]
        };
        console.report(&json!({ "step": step, "versions": all }), || {
            if all.is_empty() {
                format!("`{step}` has no output yet.")
            } else {
                table(all.iter().map(row))
            }
        });
    }
    Ok(Answer::Yes)
}
