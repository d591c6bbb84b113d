//! A goal whose quota is spent for good, as a gate for a person.

use jiff::Timestamp;

use super::event::GoalMode;
use super::plan;
use super::quota::Quota;
use super::state::Goal;
use super::store::GoalHandle;
use crate::base::error::Result;
use crate::base::text::title;
use crate::evidence::gate::{Choice, Concern, Decision, Evidence, Gate, Waiting};

const RAISE: &str = "raise";
const PAUSE: &str = "pause";
const CLOSE: &str = "close";

impl Goal {
    /// The question to ask while there is work, and time alone will not pay for it.
    pub(super) fn quota_gate(&self, now: Timestamp) -> Option<Waiting> {
        if self.mode != GoalMode::Open || self.quota.per_seconds.is_some() {
            return None;
        }
        let used = Some(self.used(now)).filter(|used| self.quota.is_spent_by(used))?;
        let ready: Vec<String> = self
            .todos()
            .filter(|todo| self.is_ready(todo, now))
            .map(|todo| format!("{}: {}", todo.id(), title(&todo.spec.text)))
            .collect();
        if ready.is_empty() {
            return None;
        }
        let gate = Gate {
            // No todo's id has a colon.
            id: format!("{}/quota:{}", self.id, self.charges.len()),
            question: format!("The goal has used {}. Go on?", self.quota.against(&used)),
            choices: vec![
                Choice::new(RAISE, format!("allows {}", self.quota.renewed(&used))),
                Choice::new(PAUSE, "holds the goal until you resume it"),
                Choice::new(CLOSE, "ends the goal, and keeps its record"),
            ],
            opened_at: self.updated_at,
            tree: None,
        };
        Some(Waiting {
            evidence: vec![Evidence::note(
                "ready to be worked on".to_owned(),
                ready.join("\n"),
            )],
            ..self.asking(Concern::Quota, gate)
        })
    }
}

/// Does what was chosen at the goal's [`quota_gate`](Goal::quota_gate).
pub(super) fn carry_out(handle: &GoalHandle, goal: &Goal, decision: &Decision) -> Result<()> {
    let reason = decision.message.as_deref();
    match decision.choice.as_str() {
        RAISE => plan::set_quota(handle, goal.quota.renewed(&goal.used(decision.decided_at))),
        PAUSE => plan::set_mode(handle, GoalMode::Paused, reason, Quota::default()),
        _ => plan::set_mode(handle, GoalMode::Closed, reason, Quota::default()),
    }
}
