//! What is remembered of every run: its checks' verdicts, and how much effort it took.

use std::sync::Arc;

use loopgen_ir::workflow::{Access, Target, Workflow, outcome};

use super::state::{Run, StepOutput};
use super::takers;
use crate::evidence::audit::{Brief, Effort, StepPlace};
use crate::evidence::ledger::{Entry, RunResult};

pub(crate) struct Gist {
    /// Whether it is an attempt at another run's step.
    pub(crate) is_part: bool,
    pub(crate) effort: Effort,
    /// Oldest first.
    pub(crate) verdicts: Vec<Arc<Brief>>,
}

impl Gist {
    pub(super) fn of(run: &Run) -> Self {
        let brief = |(output, entry)| Arc::new(brief(run, output, entry));
        Self {
            is_part: run.setup.part.is_some(),
            effort: effort(run),
            verdicts: verdicts(run).map(brief).collect(),
        }
    }
}

pub(super) fn effort(run: &Run) -> Effort {
    let workflow = &run.setup.workflow;
    let mut first_try = None;
    let mut send_backs = 0;
    for (output, entry) in verdicts(run) {
        let result = match entry.result() {
            RunResult::Passed => outcome::PASS,
            RunResult::Failed => outcome::FAIL,
            _ => continue,
        };
        if result != wanted(workflow, &output.step) {
            let next = leads_to(workflow, &output.step, result).and_then(Target::step);
            send_backs += u64::from(next.is_some_and(|next| run.agent(next).is_some()));
            first_try = Some(false);
        } else if entry.passed {
            first_try.get_or_insert(true);
        }
    }
    Effort {
        first_try,
        send_backs,
        spend: Some(run.spend),
    }
}

fn verdicts(run: &Run) -> impl Iterator<Item = (&StepOutput, &Entry)> {
    let outputs = run.outputs.iter();
    outputs.filter_map(|output| Some((output, output.entry.as_deref()?)))
}

fn brief(run: &Run, output: &StepOutput, entry: &Entry) -> Brief {
    let earlier = run.attempts.iter().filter(|it| it.began_at <= output.at);
    let mut takers = earlier.filter_map(|attempt| Some((attempt, run.taker(attempt)?)));
    let author = takers.rfind(|(_, agent)| agent.access != Access::Read);
    let mut brief = Brief::of(entry);
    brief.id.clone_from(&entry.entry_id);
    brief.agent = (author.as_ref())
        .and_then(|(_, agent)| agent.engine)
        .map(|engine| engine.to_string());
    brief.conversation = None;
    brief.run = Some(run.id().to_owned());
    brief.step = Some(Box::new(StepPlace {
        name: output.step.clone(),
        after: author.as_ref().map(|(attempt, _)| attempt.step.clone()),
        by: author
            .map(|(attempt, agent)| format!("{}, round {}", takers::title(&agent), attempt.round)),
        wants_failure: wanted(&run.setup.workflow, &output.step) == outcome::FAIL,
    }));
    brief
}

/// The result with which a check step lets the run go on. It is a failure where that leads ahead
/// and a pass leads back, as when a test must first show a bug.
fn wanted(workflow: &Workflow, step: &str) -> &'static str {
    let here = workflow.steps.get_index_of(step);
    let place = |result| {
        let target = leads_to(workflow, step, result)?.step()?;
        workflow.steps.get_index_of(target)
    };
    let passes_back = place(outcome::PASS).is_some_and(|place| Some(place) < here);
    if passes_back && place(outcome::FAIL) > here {
        outcome::FAIL
    } else {
        outcome::PASS
    }
}

fn leads_to<'a>(workflow: &'a Workflow, step: &str, result: &str) -> Option<&'a Target> {
    workflow.steps.get(step)?.next.get(result)
}
