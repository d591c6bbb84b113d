//! A run as its events leave it. Nothing here reads a file, the clock or the environment.
//!
//! [`Run::apply`] folds one event in, and [`Run::next`] says what must happen then.

mod answers;
mod attempts;
mod checks;
mod contest;
mod decisions;
mod delays;
mod edges;
mod enquiry;
mod fold;
mod messages;
mod next;
mod question;
mod reopening;
mod settings;
mod shipping;
mod stall;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

pub(crate) use contest::Contest;
use indexmap::IndexSet;
use jiff::Timestamp;
use loopgen_ir::Policy;
use loopgen_ir::workflow::{Access, Action, Agent, Budget, EngineId, Step};
pub(crate) use messages::Message;
pub(crate) use next::{NextMove, StepTask};
use serde::Serialize;
pub(crate) use settings::{Recorder, RunSettings};
pub(crate) use stall::Stall;

use super::event::{Delay, Halt, RunEnding, RunSetup, Shipment, WhyAsked};
use crate::agents::engine::{self, Conversation};
use crate::base::spend::Spend;
use crate::evidence::gate::{Decision, Gate};
use crate::evidence::ledger::Entry;
use crate::evidence::verify::Fingerprint;
use crate::work::budget::Limit;

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) setup: RunSetup,
    pub(crate) settings: RunSettings,
    pub(crate) started_at: Timestamp,
    pub(crate) updated_at: Timestamp,
    pub(crate) position: RunPosition,
    pub(crate) policy: Policy,
    pub(crate) spend: Spend,
    pub(crate) leg: Leg,
    /// What every step has produced, oldest first.
    pub(crate) outputs: Vec<StepOutput>,
    /// Every gate, oldest first. Only the last can be open.
    pub(crate) questions: Vec<Question>,
    /// Every start of a step, oldest first.
    pub(crate) attempts: Vec<StepAttempt>,
    /// The edges taken so far, each as its step and outcome. No outcome is the step's `exhausted`
    /// edge.
    pub(crate) trail: Vec<(String, Option<String>)>,
    /// Why the work broke off, until it goes on.
    pub(crate) halt: Option<Halt>,
    pub(crate) shipment: Option<Shipment>,
    /// The hash of the run's latest ledger entry.
    pub(crate) ledger_entry: Option<String>,
    /// The latest conversation, and who holds it.
    pub(crate) conversation: Option<(EngineId, Conversation)>,
    /// The forbidden files before an agent could first change them, until a check has found them
    /// unchanged. So one that a person adds at a gate, such as the `.env` that the tests need, is
    /// not held against the agents.
    pub(crate) forbidden_files: Option<Fingerprint>,
    /// What people have said to its agents, oldest first.
    pub(crate) messages: Vec<Message>,
    /// Who asked that no further step begin.
    pub(crate) paused_by: Option<String>,
    /// The addresses of the pull request's comments that it has been given.
    pub(crate) comments: Vec<String>,
    /// The attempts at a step, for as long as they have worktrees.
    pub(crate) contest: Option<Contest>,
    /// Whether it ended because a step broke a rule.
    pub(crate) broke_a_rule: bool,
    /// How often work has begun or broken off, which tells one halt from the next.
    pub(crate) moves: usize,
    /// Whether a person has taken its present halt out of the inbox.
    pub(crate) is_dismissed: bool,
    push: Option<Push>,
    /// The step that follows the preparation of the worktree.
    first_step: String,
    /// The engines and models that could not work when they were last asked.
    outages: Vec<Outage>,
    /// Before the policy's ceiling.
    allowed: Budget,
    rounds: BTreeMap<String, Rounds>,
    /// The steps whose outputs the next one is handed.
    previous: Vec<String>,
    /// The step whose `exhausted` edge led here.
    detour_from: Option<String>,
    /// How many questions agents have already been told the answers to.
    told: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RunPosition {
    Preparing,
    /// The step is next, and has not used a round yet.
    Before(String),
    Inside(StepVisit),
    /// The work is over, and is still to be committed and recorded.
    Ending(RunEnding),
    Ended(RunEnding),
}

/// One round of a step. For an agent that is one conversation, which may take several turns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StepVisit {
    pub(crate) step: String,
    pub(crate) phase: Phase,
    /// Whether the run's latest conversation is this visit's.
    pub(crate) conversing: bool,
    /// Whether an earlier attempt at this phase broke off, and may have left work half done.
    pub(crate) broke_off: bool,
    /// Whether the conversation already holds this phase's message, so that it is only to go on.
    pub(crate) has_heard: bool,
    /// What a person has allowed the agent beyond its step's access.
    pub(crate) granted: Vec<String>,
    cut_short_by: Option<Limit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// The step's own work.
    Opening,
    /// An interactive step has spoken, and it is the person's turn.
    Listening,
    /// The person has said this.
    Replying(String),
    /// The step's attempts are ranked, and one is to be taken.
    Picking,
    /// The agent waits for answers.
    Enquiring(Enquiry),
    /// A person's message came too late for the turn, and gets one of its own.
    Steered,
    /// The agent gave no verdict, and is asked once more.
    Reminding,
    /// It gave none again.
    Undecided,
    /// The agent has given the work back, for this reason.
    HandedBack(String),
    /// A check has passed, with findings that need a ruling.
    UnderReview,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StepOutput {
    pub(crate) step: String,
    /// Counts this step's outputs from 1, edits included.
    pub(crate) version: usize,
    /// A verdict, a check's result or a gate's choice: a judgement, which holds only for `tree`.
    pub(crate) outcome: Option<String>,
    pub(crate) text: String,
    pub(crate) tree: String,
    pub(crate) at: Timestamp,
    pub(crate) edited_by: Option<String>,
    /// Who saw this version at a gate and let the work go on from it.
    pub(crate) locked_by: Option<String>,
    /// The person who gave the verdict, because the agent gave none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) verdict_by: Option<String>,
    /// What the verifier found, for a check.
    #[serde(skip)]
    pub(crate) entry: Option<Box<Entry>>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Question {
    #[serde(flatten)]
    pub(crate) gate: Gate,
    pub(crate) step: String,
    pub(crate) why: WhyAsked,
    pub(crate) decision: Option<Decision>,
    /// The outputs that hold the decision's message, each as its step and version.
    #[serde(skip)]
    pub(crate) written_into: Vec<(String, usize)>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StepAttempt {
    pub(crate) step: String,
    pub(crate) round: u32,
    /// The tree that it began with.
    pub(crate) tree: String,
    pub(crate) began_at: Timestamp,
    /// Whether the step's `fallback` took it.
    pub(crate) fallback: bool,
    /// `None` while it is under way, or if its runner was killed.
    pub(crate) spend: Option<Spend>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Rounds {
    pub(crate) used: u32,
    /// The step's own, and those that people have granted.
    pub(crate) allowed: u32,
}

/// An agent's questions, and how far they are answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Enquiry {
    questions: Vec<engine::Question>,
    /// What the agent is to be told of those that are answered.
    replies: Vec<String>,
}

/// An engine and model that could not work, so many `tries` in a row.
#[derive(Clone, Debug)]
struct Outage {
    engine: Option<EngineId>,
    model: Option<String>,
    delay: Delay,
    tries: u32,
}

/// The push of a pull-request step that has not finished.
#[derive(Clone, Debug)]
struct Push {
    remote: String,
    is_done: bool,
}

/// The part of a run since it was last started or reopened.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Leg {
    /// Counts from 0.
    pub(crate) number: usize,
    pub(crate) started_at: Timestamp,
    pub(crate) spend: Spend,
    /// How many came before it. A gate that was open when the run ended stays undecided for ever.
    pub(crate) earlier_questions: usize,
    pub(crate) earlier_attempts: usize,
}

impl Run {
    pub(crate) fn id(&self) -> &str {
        &self.setup.id
    }

    pub(crate) fn step(&self, name: &str) -> Option<&Step> {
        self.setup.workflow.steps.get(name)
    }

    pub(crate) fn action(&self, name: &str) -> Option<&Action> {
        self.step(name).map(|step| &step.action)
    }

    pub(crate) fn agent(&self, name: &str) -> Option<&Agent> {
        self.step(name)?.agent()
    }

    /// An agent step with the engine and the model that took this attempt at it.
    pub(crate) fn taker(&self, attempt: &StepAttempt) -> Option<Agent> {
        let agent = self.agent(&attempt.step)?;
        let fallback = agent.fallback.as_ref().filter(|_| attempt.fallback);
        Some(fallback.map_or_else(|| agent.clone(), |fallback| agent.taken_by(fallback)))
    }

    /// The name of the step that is under way or next.
    pub(crate) fn current_step(&self) -> Option<&str> {
        match &self.position {
            RunPosition::Before(step) | RunPosition::Inside(StepVisit { step, .. }) => Some(step),
            _ => None,
        }
    }

    pub(crate) fn visit(&self) -> Option<&StepVisit> {
        match &self.position {
            RunPosition::Inside(visit) => Some(visit),
            _ => None,
        }
    }

    /// How the run ended, once all of it is on the record.
    pub(crate) fn ending(&self) -> Option<&RunEnding> {
        match &self.position {
            RunPosition::Ended(ending) => Some(ending),
            _ => None,
        }
    }

    /// Whether no further step will run.
    pub(crate) fn is_over(&self) -> bool {
        matches!(
            self.position,
            RunPosition::Ending(_) | RunPosition::Ended(_)
        )
    }

    pub(crate) fn open_question(&self) -> Option<&Question> {
        self.questions
            .last()
            .filter(|question| question.decision.is_none() && !self.is_over())
            .filter(|_| self.questions.len() > self.leg.earlier_questions)
    }

    /// The attempt that has begun and has no result.
    pub(crate) fn under_way(&self) -> Option<&StepAttempt> {
        self.attempts
            .last()
            .filter(|attempt| attempt.spend.is_none())
    }

    pub(crate) fn budget(&self) -> Budget {
        self.policy.cap(self.allowed)
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.budget().time().saturating_sub(self.spend.time())
    }

    /// Only an agent step has rounds.
    pub(crate) fn rounds(&self, step: &str) -> Option<Rounds> {
        self.rounds.get(step).copied()
    }

    pub(crate) fn versions<'a, 'b>(
        &'a self,
        step: &'b str,
    ) -> impl DoubleEndedIterator<Item = &'a StepOutput> + use<'a, 'b> {
        self.outputs
            .iter()
            .filter(move |output| output.step == step)
    }

    pub(crate) fn latest(&self, step: &str) -> Option<&StepOutput> {
        self.versions(step).next_back()
    }

    /// What a step is given: the outputs that it reads, as far as they exist, then the previous
    /// step's.
    pub(crate) fn inputs(&self, step: &str) -> Vec<&StepOutput> {
        let reads = self.step(step).into_iter().flat_map(|step| &step.reads);
        let names: IndexSet<&String> = reads.chain(&self.previous).collect();
        names
            .into_iter()
            .filter_map(|name| self.latest(name))
            .collect()
    }

    /// The outputs that the open question is about.
    pub(crate) fn evidence(&self) -> Vec<&StepOutput> {
        match (self.open_question(), self.visit()) {
            (None, _) => Vec::new(),
            _ if self.enquiry().is_some() || self.contest.is_some() => Vec::new(),
            (Some(question), Some(visit)) if visit.phase != Phase::Opening => {
                self.latest(&question.step).into_iter().collect()
            }
            (Some(question), _) => self.inputs(&question.step),
        }
    }

    /// What a person may rewrite at the open question: the first document among its evidence.
    pub(crate) fn editable(&self) -> Option<&StepOutput> {
        self.evidence()
            .into_iter()
            .find(|output| self.is_document(&output.step))
    }

    /// Every decision, oldest first, and whether it came after an agent last spoke.
    pub(crate) fn decisions(&self) -> impl Iterator<Item = (&Question, &Decision, bool)> {
        let all = self.questions.iter().enumerate();
        all.filter_map(|(index, question)| {
            Some((question, question.decision.as_ref()?, index >= self.told))
        })
    }

    fn is_spent(&self, step: &str) -> bool {
        self.rounds(step)
            .is_some_and(|rounds| rounds.used >= rounds.allowed)
    }

    /// The budget if a person lets the run go on past `limit`: the same allowance again, as far as
    /// policy permits.
    fn renewed(&self, limit: Limit) -> Budget {
        let mut budget = self.allowed;
        limit.renew(&mut budget, &self.setup.workflow.budget, &self.spend);
        self.policy.cap(budget)
    }

    /// Whether an agent's output is itself the work, as a plan is, and not a note on changes that
    /// it made.
    fn is_document(&self, step: &str) -> bool {
        let instructs_an_agent = self
            .setup
            .workflow
            .steps
            .iter()
            .filter(|(name, reader)| *name != step && reader.agent().is_some())
            .flat_map(|(_, reader)| &reader.reads)
            .any(|read| read == step);
        let only_writes_text =
            |agent: &Agent| agent.access == Access::Read && agent.verdicts.is_empty();
        self.agent(step)
            .is_some_and(|agent| instructs_an_agent || only_writes_text(agent))
    }
}

impl StepOutput {
    /// Whether it judged a tree other than `tree`, the present one.
    pub(crate) fn is_stale(&self, tree: &str) -> bool {
        self.outcome.is_some() && self.tree != tree
    }
}
