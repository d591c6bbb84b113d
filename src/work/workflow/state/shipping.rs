//! What of a run has left this machine, and which choices would send more.

use loopgen_ir::workflow::{Action, End, Target};

use super::{Push, Run};
use crate::base::text::count;
use crate::work::workflow::event::WhyAsked;

impl Run {
    /// What a pull-request step had published when it broke off, as a clause.
    pub(crate) fn unfinished_push(&self) -> Option<String> {
        let Push { remote, is_done } = self.push.as_ref()?;
        let branch = &self.setup.branch.as_ref()?.name;
        let has_request = (self.shipment.as_ref()).is_some_and(|shipment| shipment.url.is_some());
        Some(match (is_done, has_request) {
            (false, _) => format!("the push of {branch} was cut short, so it may be on {remote}"),
            (true, true) => format!("the branch {branch} was pushed to {remote}"),
            (true, false) => format!(
                "the branch {branch} was pushed to {remote}, and a pull request may have been opened"
            ),
        })
    }

    /// What speaks against finishing or publishing `tree`, in sentences, if the open gate offers that.
    pub(crate) fn why_not_to_ship(&self, tree: &str) -> Option<String> {
        let choices = &self.open_question()?.gate.choices;
        choices.iter().find(|choice| self.ships(&choice.name))?;
        let unverified = (self.why_unverified(tree))
            .filter(|_| !self.checks().is_empty())
            .map(|why| format!("This work is not verified: {why}."));
        let unheard = Some(self.undelivered().count())
            .filter(|messages| *messages > 0)
            .map(|messages| format!("{} would reach no agent.", count(messages, "message")));
        let sentences: Vec<String> = unverified.into_iter().chain(unheard).collect();
        Some(sentences.join(" ")).filter(|text| !text.is_empty())
    }

    /// Whether this choice at the open gate leads straight to a pull request, or to the run's
    /// success.
    pub(crate) fn ships(&self, choice: &str) -> bool {
        let target = self
            .open_question()
            .filter(|question| matches!(question.why, WhyAsked::Gate | WhyAsked::Verdict))
            .and_then(|question| self.step(&question.step)?.next.get(choice));
        match target {
            Some(Target::Step(step)) => matches!(self.action(step), Some(Action::PullRequest(_))),
            other => other == Some(&Target::End(End::Done)),
        }
    }
}
