//! May the work go on? The one answer that `should-run`, `claim` and `goal run` share.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::brief::clip;
use super::event::GoalMode;
use super::state::{Goal, Stage, Todo};
use super::store::GoalHandle;
use crate::base::clock;
use crate::base::error::Result;
use crate::base::text::listing;
use crate::work::workflow::RunStatus;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Outlook {
    pub(crate) state: Signal,
    /// The reason, on one line.
    pub(crate) message: String,
    /// When the answer changes by time alone.
    pub(crate) retry_at: Option<Timestamp>,
    /// The todo to work on.
    pub(crate) next: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Signal {
    Go,
    /// Every todo is done or dropped.
    Finished,
    Closed,
    Paused,
    OutOfQuota,
    NothingFree,
    /// For a person.
    Waiting,
    /// The todo is not this agent's.
    Refused,
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Go => "go",
            Self::Finished => "finished",
            Self::Closed => "closed",
            Self::Paused => "paused",
            Self::OutOfQuota => "out of quota",
            Self::NothingFree => "nothing free",
            Self::Waiting => "waiting",
            Self::Refused => "refused",
        })
    }
}

impl Outlook {
    pub(super) fn new(state: Signal, message: impl Into<String>) -> Self {
        Self {
            state,
            message: message.into(),
            retry_at: None,
            next: None,
        }
    }

    pub(super) fn until(self, time: Timestamp) -> Self {
        // Times show to the minute, and whoever comes back at the time shown must not be early.
        let minute =
            Timestamp::from_second((time.as_millisecond() + 59_999).div_euclid(60_000) * 60)
                .unwrap_or(time);
        Self {
            message: format!("{}; try again at {}", self.message, clock::display(minute)),
            retry_at: Some(time),
            ..self
        }
    }

    fn go(todo: &Todo, message: String) -> Self {
        Self {
            next: Some(todo.id().to_owned()),
            ..Self::new(Signal::Go, message)
        }
    }
}

impl GoalHandle {
    /// Whether there is work for `agent`, or for anyone. Changes nothing.
    pub(crate) fn should_run(&self, agent: Option<&str>) -> Result<Outlook> {
        let mut goal = self.load_for_turn()?;
        let now = clock::now()?;
        self.count_runs(&mut goal, now);
        Ok(self.outlook(&goal, agent, now))
    }

    pub(super) fn outlook(&self, goal: &Goal, agent: Option<&str>, now: Timestamp) -> Outlook {
        if let Some(halt) = goal.halt() {
            return halt;
        }
        if let Some((agent, todo)) =
            agent.and_then(|agent| Some((agent, goal.held_by(agent, now)?)))
        {
            return Outlook::go(todo, format!("{agent} holds `{}`", todo.id()));
        }
        let ready = goal.todos().find(|todo| goal.is_ready(todo, now));
        let spent = ready.and_then(|_| goal.out_of_quota(now));
        if let Some(todo) = ready.filter(|_| spent.is_none()) {
            return Outlook::go(todo, format!("`{}` is ready", todo.id()));
        }
        let mut gates: Vec<String> = goal.open_gates().map(|(_, gate)| gate.id).collect();
        for (todo, id) in goal.runs() {
            match self.store.run(id).and_then(|run| run.look().ok()) {
                Some((run, RunStatus::Waiting)) => {
                    gates.extend(run.open_question().map(|asked| asked.gate.id.clone()));
                }
                Some((_, RunStatus::Running | RunStatus::Paused)) => {}
                None if self.is_run_elsewhere(id) => {}
                other => {
                    let how = other.map(|(_, status)| format!("{status}, and "));
                    let how = how.unwrap_or_default();
                    let name = todo.id();
                    let message =
                        format!("run {id} of `{name}` is {how}left for `loopgen goal run`");
                    return Outlook::go(todo, message);
                }
            }
        }
        spent.unwrap_or_else(|| {
            if gates.is_empty() {
                goal.idle(now)
            } else {
                waiting_for(&gates)
            }
        })
    }
}

impl Goal {
    /// Why a person has stopped all work.
    pub(super) fn halt(&self) -> Option<Outlook> {
        let reason = self
            .reason
            .as_ref()
            .map(|reason| format!(" ({})", clip(reason, 200)))
            .unwrap_or_default();
        let id = &self.id;
        match self.mode {
            GoalMode::Open => None,
            GoalMode::Closed => Some(Outlook::new(
                Signal::Closed,
                format!("goal {id} is closed{reason}"),
            )),
            GoalMode::Paused => Some(Outlook::new(
                Signal::Paused,
                format!("goal {id} is paused{reason} until `loopgen goal resume`"),
            )),
        }
    }

    pub(super) fn out_of_quota(&self, now: Timestamp) -> Option<Outlook> {
        let used = Some(self.used(now)).filter(|used| self.quota.is_spent_by(used))?;
        let message = format!("used {}", self.quota.against(&used));
        Some(match self.quota.refills_at(&self.charges) {
            Some(time) => Outlook::new(Signal::OutOfQuota, message).until(time),
            None => Outlook::new(
                Signal::OutOfQuota,
                message + "; a person can raise it with `loopgen goal resume`",
            ),
        })
    }

    pub(super) fn held_by(&self, agent: &str, now: Timestamp) -> Option<&Todo> {
        self.todos().find(|todo| {
            todo.holder(now)
                .is_some_and(|claim| claim.agent == agent && claim.run.is_none())
        })
    }

    /// Why nobody can claim `todo` now, quota aside.
    pub(super) fn obstacle(&self, todo: &Todo, now: Timestamp) -> Option<Outlook> {
        let id = todo.id();
        let refuse = |why: String| Outlook::new(Signal::Refused, format!("`{id}` {why}"));
        if let Some(claim) = todo.holder(now) {
            return Some(match &claim.run {
                Some(run) => refuse(format!("is held by run {run}")),
                None => refuse(format!("is held by {}", claim.agent)).until(claim.until),
            });
        }
        match &todo.stage {
            Stage::Done(completion) => {
                return Some(refuse(format!("was finished by {}", completion.agent)));
            }
            Stage::Approved | Stage::Rejected => {
                return Some(refuse("is a gate, and is decided".to_owned()));
            }
            Stage::Dropped => return Some(refuse("was dropped".to_owned())),
            Stage::Open | Stage::Claimed(_) | Stage::Stuck(_) => {}
        }
        let gates: Vec<String> = self
            .before(todo, |todo| todo.is_skipped() || !todo.is_settled())
            .into_iter()
            .chain([todo])
            .filter_map(|todo| Some(self.gate(todo)?.id))
            .collect();
        let blockers: Vec<String> = self
            .blockers(todo)
            .iter()
            .map(|todo| format!("`{}`", todo.id()))
            .collect();
        if !gates.is_empty() {
            return Some(waiting_for(&gates));
        }
        (!blockers.is_empty()).then(|| refuse(format!("comes after {}", listing(&blockers))))
    }

    /// The gates that a person has said no to.
    pub(super) fn rejected(&self) -> impl Iterator<Item = &Todo> {
        self.todos()
            .filter(|todo| matches!(todo.stage, Stage::Rejected))
    }

    /// Why there is nothing to do, when nothing is ready and no gate is open.
    pub(super) fn idle(&self, now: Timestamp) -> Outlook {
        let nothing = |message: String| Outlook::new(Signal::NothingFree, message);
        let held: Vec<_> = self
            .todos()
            .filter_map(|todo| Some((todo, todo.holder(now)?)))
            .collect();
        if !held.is_empty() {
            let names: Vec<String> = held
                .iter()
                .map(|(todo, claim)| format!("{} holds `{}`", claim.agent, todo.id()))
                .collect();
            let leases = held
                .iter()
                .filter(|(_, claim)| claim.run.is_none())
                .map(|(_, claim)| claim.until);
            return leases
                .min()
                .into_iter()
                .fold(nothing(listing(&names)), Outlook::until);
        }
        let left = || self.todos().filter(|todo| !todo.is_settled());
        if let Some((todo, gate)) = left().find_map(|todo| {
            Some((
                todo.id(),
                self.blockers(todo)
                    .into_iter()
                    .find(|gate| gate.is_settled())?
                    .id(),
            ))
        }) {
            return nothing(format!(
                "`{todo}` comes after `{gate}`, which was not approved; drop it, or add the gate \
                 again"
            ));
        }
        match left().count() {
            _ if self.todos.is_empty() => nothing(format!(
                "goal {} has no todos; `loopgen todo add` makes one",
                self.id
            )),
            0 => {
                let mut message = format!("no todo of goal {} is left", self.id);
                let rejected = self.rejected().map(|gate| format!("`{}`", gate.id()));
                let rejected: Vec<_> = rejected.collect();
                if !rejected.is_empty() {
                    message += &format!(", but a person rejected {}", listing(&rejected));
                }
                Outlook::new(Signal::Finished, message)
            }
            _ => nothing("the todos that are left wait for each other".to_owned()),
        }
    }
}

pub(super) fn waiting_for(gates: &[String]) -> Outlook {
    Outlook::new(
        Signal::Waiting,
        format!(
            "a person must decide {}; see `loopgen inbox`",
            listing(gates)
        ),
    )
}
