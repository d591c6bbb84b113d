//! Where an agent's answer takes its step.

use loopgen_ir::workflow::outcome;

use super::{Phase, Run};
use crate::base::spend::Spend;
use crate::work::workflow::event::AgentAnswer;

impl Run {
    /// The attempt that was picked stands for the step's turn.
    pub(super) fn adopt(&mut self, tree: String) {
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

    pub(super) fn take_answer(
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
}
