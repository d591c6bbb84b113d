//! An attempt at a step: its start, and what it cost.

use super::{Phase, Run, RunPosition, StepAttempt, StepVisit};
use crate::agents::engine::Conversation;
use crate::base::spend::Spend;

impl Run {
    pub(super) fn begin(&mut self, step: String, tree: String, fallback: bool) {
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
    pub(super) fn charge(&mut self, spend: Spend, conversation: Option<Conversation>) {
        if self.under_way().is_some() {
            self.note_outage(None);
        }
        self.close_attempt(spend, conversation);
    }

    pub(super) fn close_attempt(&mut self, spend: Spend, conversation: Option<Conversation>) {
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
            self.change_visit(|visit| {
                visit.conversing = true;
                visit.has_heard = true;
            });
        }
    }
}
