//! How each event changes a run.

use jiff::Timestamp;
use loopgen_ir::workflow::outcome;

use super::{
    Enquiry, Leg, Phase, Push, Question, Rounds, Run, RunPosition, RunSettings, StepOutput,
    StepVisit,
};
use crate::base::spend::Spend;
use crate::evidence::ledger::Entry;
use crate::work::workflow::event::{
    Halt, HaltCause, RunEnding, RunEvent, RunOutcome, RunRecord, RunSetup,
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
