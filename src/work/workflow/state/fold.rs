//! How each event changes a run.

use jiff::Timestamp;
use loopgen_ir::workflow::outcome;

use super::{
    Enquiry, Leg, Phase, Push, Question, Rounds, Run, RunPosition, RunSettings, StepAttempt,
    StepOutput, StepVisit,
};
use crate::agents::engine::Conversation;
use crate::base::spend::Spend;
use crate::evidence::ledger::Entry;
use crate::work::workflow::event::{
    AgentAnswer, Halt, HaltCause, RunEnding, RunEvent, RunOutcome, RunRecord, RunSetup,
};

impl Run {
    /// The run that a journal's records describe, or `None` if it has not started.
    pub(crate) fn fold(run: &mut Option<Self>, record: RunRecord) {
        match (run.as_mut(), record) {
            (Some(run), record) => run.apply(record),
            (
                None,
                RunRecord {
                    at,
                    event: RunEvent::Started { setup },
                },
            ) => *run = Some(Self::new(*setup, at)),
            (None, _) => {}
        }
    }

    pub(crate) fn new(setup: RunSetup, at: Timestamp) -> Self {
        let rounds = setup.workflow.agents().map(|(name, agent)| {
            (
                name.to_owned(),
                Rounds {
                    used: 0,
                    allowed: agent.rounds,
                },
            )
        });
        Self {
            settings: RunSettings::of(&setup),
            started_at: at,
            updated_at: at,
            position: RunPosition::Preparing,
            policy: setup.rules.policy.clone(),
            spend: Spend::default(),
            outputs: Vec::new(),
            questions: Vec::new(),
            attempts: Vec::new(),
            trail: Vec::new(),
            halt: None,
            shipment: None,
            ledger_entry: None,
            conversation: None,
            forbidden_files: setup.forbidden_files.clone(),
            messages: Vec::new(),
            paused_by: None,
            comments: Vec::new(),
            contest: None,
            broke_a_rule: false,
            moves: 0,
            is_dismissed: false,
            push: None,
            first_step: setup.workflow.start().to_owned(),
            outages: Vec::new(),
            allowed: setup.workflow.budget,
            rounds: rounds.collect(),
            previous: Vec::new(),
            detour_from: None,
            told: 0,
            leg: Leg {
                started_at: at,
                ..Leg::default()
            },
            setup,
        }
    }

    #[expect(clippy::too_many_lines, reason = "one arm for each event")]
    pub(crate) fn apply(&mut self, RunRecord { at, event }: RunRecord) {
        self.updated_at = at;
        if matches!(
            event,
            RunEvent::Prepared { .. }
                | RunEvent::Began { .. }
                | RunEvent::Halted { .. }
                | RunEvent::Decided { .. }
                | RunEvent::Reopened { .. }
        ) {
            self.moves += 1;
            self.is_dismissed = false;
        }
        match event {
            RunEvent::Started { .. } => {}
            RunEvent::Dismissed { .. } => self.is_dismissed = true,
            RunEvent::Pushing { remote, done } => {
                let is_done = done || self.push.as_ref().is_some_and(|push| push.is_done);
                self.push = Some(Push { remote, is_done });
            }
            RunEvent::Prepared { spend } => {
                self.charge(spend, None);
                self.halt = None;
                if !self.is_over() {
                    self.position = RunPosition::Before(self.first_step.clone());
                }
            }
            RunEvent::Began {
                step,
                tree,
                forbidden_files,
                fallback,
            } => {
                self.forbidden_files = self.forbidden_files.take().or(forbidden_files);
                self.begin(step, tree, fallback);
            }
            RunEvent::Answered { answer } => self.take_answer(answer),
            RunEvent::Enquired {
                questions,
                spend,
                conversation,
            } => {
                self.charge(spend, conversation);
                self.told = self.questions.len();
                self.enter_phase(Phase::Enquiring(Enquiry::new(questions)));
            }
            RunEvent::Postponed {
                delay,
                spend,
                conversation,
            } => {
                self.close_attempt(spend, conversation);
                self.note_outage(Some(delay));
                self.change_visit(|visit| visit.broke_off = true);
            }
            RunEvent::Said {
                text,
                by,
                interrupts,
                relayed,
            } => self.post(text, by, interrupts, relayed),
            RunEvent::Forked { runs } => self.contest.get_or_insert_default().runs.extend(runs),
            RunEvent::Compared {
                ranking,
                pick,
                spend,
            } => {
                self.land_messages(true);
                self.charge(spend, None);
                self.told = self.questions.len();
                let contest = self.contest.get_or_insert_default();
                contest.ranking = ranking;
                contest.pick = pick.map(|pick| pick.number);
                self.enter_phase(Phase::Picking);
            }
            RunEvent::Adopted { tree, unheard } => {
                self.recall_messages(&unheard);
                self.adopt(tree);
            }
            RunEvent::Cleared { spend } => {
                self.close_attempt(spend, None);
                self.contest = None;
            }
            RunEvent::Delivered { number } => self.deliver(number),
            RunEvent::Paused { by } => self.paused_by = Some(by),
            RunEvent::Resumed { now, .. } => {
                self.paused_by = None;
                self.outages.retain(|_| !now);
            }
            RunEvent::Checked {
                entry,
                report,
                tree,
                spend,
            } => {
                self.charge(spend, None);
                self.take_check(entry, report, tree);
            }
            RunEvent::Shipped {
                shipment,
                tree,
                spend,
            } => {
                self.charge(spend, None);
                self.produce(
                    None,
                    shipment
                        .url
                        .clone()
                        .or(shipment.advice.clone())
                        .unwrap_or_default(),
                    tree,
                );
                self.shipment = Some(shipment);
                self.push = None;
                self.leave(outcome::DONE, None);
            }
            RunEvent::CutShort {
                limit,
                spend,
                conversation,
            } => {
                self.charge(spend, conversation);
                self.change_visit(|visit| {
                    visit.broke_off = true;
                    visit.cut_short_by = Some(limit);
                });
            }
            RunEvent::Halted {
                halt,
                spend,
                conversation,
            } => {
                self.land_messages(false);
                let is_in_doubt = self.under_way().is_some() && self.undelivered().next().is_some();
                self.charge(spend, conversation);
                self.change_visit(|visit| {
                    visit.conversing &= !is_in_doubt;
                    // An engine that fails may not have taken the message in.
                    visit.has_heard &= halt.cause == HaltCause::Interruption;
                });
                // A push that git reported as failed has published nothing.
                self.push
                    .take_if(|push| !push.is_done && halt.cause == HaltCause::Error);
                self.take_halt(halt);
            }
            RunEvent::Asked { gate, why } => {
                self.questions.push(Question {
                    gate,
                    step: self.current_step().unwrap_or_default().to_owned(),
                    why,
                    decision: None,
                    written_into: Vec::new(),
                });
                self.halt = None;
            }
            RunEvent::Edited { step, text, by } => {
                if let Some(old) = self.latest(&step) {
                    self.outputs.push(StepOutput {
                        version: old.version + 1,
                        text,
                        at,
                        edited_by: Some(by),
                        locked_by: None,
                        ..old.clone()
                    });
                }
            }
            RunEvent::Decided { decision } => self.take_decision(decision),
            RunEvent::Tightened { policy } => self.policy = policy,
            RunEvent::Recorded { hash } => self.ledger_entry = Some(hash),
            RunEvent::Stopping { ending } => self.end(ending),
            RunEvent::Reopened {
                by,
                step,
                text,
                mut comments,
                is_bare,
            } => {
                self.post(text, by, false, false);
                self.comments.append(&mut comments);
                self.reopen(step, is_bare);
            }
            RunEvent::Ended => {
                if let RunPosition::Ending(ending) = &self.position {
                    self.position = RunPosition::Ended(ending.clone());
                    self.halt = None;
                }
            }
        }
    }

    fn begin(&mut self, step: String, tree: String, fallback: bool) {
        self.halt = None;
        if self.agent(&step).is_some() {
            self.dispatch_messages(&step);
        }
        // A conversation belongs to its engine.
        let is_same = self
            .attempts
            .last()
            .is_some_and(|last| last.fallback == fallback);
        self.change_visit(|visit| visit.conversing &= is_same);
        if let RunPosition::Before(_) = self.position {
            self.rounds
                .entry(step.clone())
                .and_modify(|rounds| rounds.used += 1);
            self.position = RunPosition::Inside(StepVisit {
                step: step.clone(),
                phase: Phase::Opening,
                conversing: false,
                broke_off: false,
                has_heard: false,
                granted: Vec::new(),
                cut_short_by: None,
            });
        }
        self.attempts.push(StepAttempt {
            round: self.rounds(&step).map_or(0, |rounds| rounds.used),
            step,
            tree,
            began_at: self.updated_at,
            fallback,
            spend: None,
        });
    }

    /// Closes the attempt that is under way, whose engine was there to take it.
    fn charge(&mut self, spend: Spend, conversation: Option<Conversation>) {
        if self.under_way().is_some() {
            self.note_outage(None);
        }
        self.close_attempt(spend, conversation);
    }

    fn close_attempt(&mut self, spend: Spend, conversation: Option<Conversation>) {
        self.land_messages(conversation.is_some());
        self.spend += spend;
        self.leg.spend += spend;
        let Some(attempt) = self
            .attempts
            .last_mut()
            .filter(|attempt| attempt.spend.is_none())
        else {
            return;
        };
        attempt.spend = Some(spend);
        let engine = self
            .attempts
            .last()
            .and_then(|last| self.taker(last)?.engine);
        if let Some(held) = engine.zip(conversation) {
            self.conversation = Some(held);
            self.change_visit(|visit| (visit.conversing, visit.has_heard) = (true, true));
        }
    }

    fn take_check(&mut self, entry: Box<Entry>, report: String, tree: String) {
        self.forbidden_files.take_if(|_| entry.forbidden.ok);
        let edge = |result| self.step(self.current_step()?)?.next.get(result);
        // Otherwise the findings stay with the tree, which is not verified until a person approves them.
        let must_ask =
            entry.waiting && self.settings.can_wait && edge(outcome::PASS) != edge(outcome::FAIL);
        let result = if entry.passed || entry.waiting {
            outcome::PASS
        } else {
            outcome::FAIL
        };
        if let Some(output) = self.produce(Some(entry.word()), report, tree) {
            output.entry = Some(entry);
        }
        if must_ask {
            self.enter_phase(Phase::UnderReview);
        } else {
            self.leave(result, None);
        }
    }

    /// The attempt that was picked stands for the step's turn.
    fn adopt(&mut self, tree: String) {
        let Some(contest) = &mut self.contest else {
            return;
        };
        contest.is_adopted = true;
        self.halt = None;
        let told = self.told;
        if let Some(entrant) = contest.picked().cloned() {
            self.take_answer(AgentAnswer {
                text: entrant.text,
                verdict: entrant.verdict,
                hand_back: None,
                tree,
                spend: Spend::default(),
                conversation: None,
            });
        }
        self.told = told;
    }

    fn take_answer(
        &mut self,
        AgentAnswer {
            text,
            verdict,
            hand_back,
            tree,
            spend,
            conversation,
        }: AgentAnswer,
    ) {
        self.land_messages(true);
        self.charge(spend, conversation);
        self.told = self.questions.len();
        let Some(visit) = self.visit().cloned() else {
            return;
        };
        if visit.phase == Phase::Reminding {
            // The bare verdict adds to the answer that lacked it, and must not take its place.
            if let Some(output) = self.latest_mut(&visit.step) {
                output.text = format!("{}\n\n{text}", output.text);
                output.outcome = verdict;
                output.tree = tree;
            }
            return self.settle_unless_steered(Phase::Undecided);
        }
        self.produce(verdict.as_deref(), text, tree);
        if let Some(reason) = hand_back {
            self.enter_phase(Phase::HandedBack(reason));
        } else if self
            .agent(&visit.step)
            .is_some_and(|agent| agent.interactive)
        {
            self.enter_phase(Phase::Listening);
        } else {
            self.settle_unless_steered(Phase::Reminding);
        }
    }

    /// A message that came while the agent was at work is for that agent.
    fn settle_unless_steered(&mut self, otherwise: Phase) {
        if self.undelivered().next().is_some() {
            self.enter_phase(Phase::Steered);
        } else {
            self.settle(otherwise);
        }
    }

    /// Leaves an agent step by its verdict, or goes to `otherwise` if it owes one.
    pub(super) fn settle(&mut self, otherwise: Phase) {
        let Some(step) = self.current_step() else {
            return;
        };
        match self.latest(step).and_then(|output| output.outcome.clone()) {
            Some(verdict) => self.leave(&verdict, None),
            None if self
                .agent(step)
                .is_some_and(|agent| agent.verdicts.is_empty()) =>
            {
                self.leave(outcome::DONE, None);
            }
            None => self.enter_phase(otherwise),
        }
    }

    fn take_halt(&mut self, halt: Halt) {
        self.broke_a_rule = halt.cause == HaltCause::Violation;
        if self.broke_a_rule || !self.settings.can_wait {
            let outcome = match halt.cause {
                HaltCause::Interruption => RunOutcome::Cancelled,
                HaltCause::Error | HaltCause::Violation => RunOutcome::Failed,
            };
            return self.end(RunEnding {
                outcome,
                reason: halt.message,
                by: None,
            });
        }
        // A conversation is given up if nothing has come of it yet, or if carrying it on has now
        // failed twice.
        self.change_visit(|visit| {
            visit.conversing &= visit.phase != Phase::Opening
                && !(visit.broke_off && halt.cause == HaltCause::Error);
            visit.broke_off = true;
        });
        self.halt = Some(halt);
    }

    pub(super) fn produce(
        &mut self,
        outcome: Option<&str>,
        text: String,
        tree: String,
    ) -> Option<&mut StepOutput> {
        let step = self.current_step()?.to_owned();
        Some(self.outputs.push_mut(StepOutput {
            version: self.versions(&step).count() + 1,
            step,
            outcome: outcome.map(str::to_owned),
            text,
            tree,
            at: self.updated_at,
            edited_by: None,
            locked_by: None,
            verdict_by: None,
            entry: None,
        }))
    }

    pub(super) fn enter_phase(&mut self, phase: Phase) {
        self.change_visit(|visit| {
            visit.phase = phase;
            visit.has_heard = false;
            visit.broke_off = false;
        });
    }

    pub(super) fn change_visit(&mut self, change: impl FnOnce(&mut StepVisit)) {
        if let RunPosition::Inside(visit) = &mut self.position {
            change(visit);
        }
    }

    pub(super) fn latest_mut(&mut self, step: &str) -> Option<&mut StepOutput> {
        self.outputs.iter_mut().rfind(|output| output.step == step)
    }
}
