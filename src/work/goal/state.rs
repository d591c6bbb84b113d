//! A goal as its events leave it. Nothing here reads a file, the clock or the environment.

use std::collections::HashSet;
use std::mem::take;

use indexmap::IndexMap;
use jiff::Timestamp;
use loopgen_ir::goal as spec;
use serde::{Deserialize, Serialize};

use super::event::{Charter, GoalEvent, GoalMode, GoalRecord, NoteKind, Start};
use super::place::Place;
use super::proof::Proof;
use super::quota::{Charge, Quota, later};
use super::tab::Tab;
use crate::base::error::{Error, Result};
use crate::base::journal::Hash;
use crate::base::spend::Spend;
use crate::base::text::title;
use crate::evidence::gate::{Concern, Decision, Gate, Waiting};
use crate::work::store::near_match;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Goal {
    pub(crate) id: String,
    pub(crate) charter: Charter,
    pub(crate) quota: Quota,
    pub(crate) mode: GoalMode,
    /// Why it was paused or closed.
    pub(super) reason: Option<String>,
    pub(super) started_by: String,
    pub(super) started_at: Timestamp,
    pub(super) updated_at: Timestamp,
    /// In the order in which they are offered. Boxed, so that a long list is cheap to grow.
    pub(super) todos: IndexMap<String, Box<Todo>>,
    /// Oldest first.
    pub(super) notes: Vec<Note>,
    pub(super) decisions: Vec<Decision>,
    pub(super) charges: Vec<Charge>,
    /// The last events of other copies, until an event here joins them.
    pub(super) loose_ends: Vec<Hash>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Todo {
    pub(super) spec: spec::Todo,
    pub(super) stage: Stage,
    /// When it reached that stage.
    pub(super) since: Timestamp,
    /// The commit at its first claim. A hand-off keeps it, so that committed work is still judged.
    pub(super) base: Option<String>,
    /// How many questions it has put to a person.
    pub(super) asked: u32,
    /// The latest failure of its checks.
    pub(super) failure: Option<Box<Proof>>,
    /// Where the work was when it was last handed off, or finished.
    pub(super) place: Option<Box<Place>>,
    /// One for each claim, and for each agent that reported without one.
    pub(super) tabs: Vec<Tab>,
    /// The runs that lost it to another copy. What they go on to spend is still charged.
    pub(super) strays: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Stage {
    Open,
    /// The lease may have run out.
    Claimed(Box<Claim>),
    Stuck(String),
    Done(Box<Completion>),
    Approved,
    Rejected,
    Dropped,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) agent: String,
    pub(super) until: Timestamp,
    pub(super) run: Option<String>,
    /// The index of the turn that it was charged, which also tells it from any other claim.
    pub(super) turn: usize,
    pub(super) lease_seconds: u64,
    /// The checkout as the agent found it.
    pub(super) checkout: Option<Box<Place>>,
}

/// How a todo was finished.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Completion {
    pub(crate) agent: String,
    pub(crate) at: Timestamp,
    /// Whether loopgen saw checks pass. Otherwise there is only the agent's word.
    pub(crate) verified: bool,
    /// What the agent said, which nothing has checked.
    pub(crate) claimed: Option<String>,
    pub(crate) proof: Option<Box<Proof>>,
    pub(crate) run: Option<String>,
    pub(crate) branch: Option<String>,
    /// Whether the checkout was as the agent had found it.
    pub(crate) unchanged: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(crate) at: Timestamp,
    pub(crate) todo: String,
    pub(crate) by: String,
    pub(crate) kind: NoteKind,
    pub(crate) text: String,
    /// Where a hand-off left the work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) place: Option<Box<Place>>,
}

impl Goal {
    /// The goal that `record` sets up, if it is a start.
    pub(super) fn started_by(id: &str, GoalRecord { at, event, .. }: GoalRecord) -> Option<Self> {
        let GoalEvent::Started(start) = event else {
            return None;
        };
        let Start {
            charter,
            quota,
            todos,
            by,
        } = *start;
        let mut goal = Self {
            id: id.to_owned(),
            charter,
            quota,
            mode: GoalMode::Open,
            reason: None,
            started_by: by,
            started_at: at,
            updated_at: at,
            todos: IndexMap::new(),
            notes: Vec::new(),
            decisions: Vec::new(),
            charges: Vec::new(),
            loose_ends: Vec::new(),
        };
        for todo in todos {
            goal.add(todo, at);
        }
        Some(goal)
    }

    pub(super) fn add(&mut self, spec: spec::Todo, since: Timestamp) {
        let asked =
            self.todos.get(&spec.id).map_or(0, |earlier| earlier.asked) + u32::from(spec.gate);
        let (tabs, strays) = self
            .todos
            .get_mut(&spec.id)
            .map(|earlier| (take(&mut earlier.tabs), take(&mut earlier.strays)))
            .unwrap_or_default();
        let todo = Todo {
            spec,
            stage: Stage::Open,
            since,
            base: None,
            asked,
            failure: None,
            place: None,
            tabs,
            strays,
        };
        self.todos.insert(todo.spec.id.clone(), Box::new(todo));
    }

    pub(super) fn todos(&self) -> impl Iterator<Item = &Todo> {
        self.todos.values().map(Box::as_ref)
    }

    /// The todos that workflow runs hold, each with its run's id.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&Todo, &str)> {
        self.todos()
            .filter_map(|todo| Some((todo, todo.claim()?.run.as_deref()?)))
    }

    pub(super) fn todo(&self, id: &str) -> Result<&Todo> {
        self.todos.get(id).map(Box::as_ref).ok_or_else(|| {
            let help = near_match(id, self.todos.keys(), "`loopgen todo list` shows them");
            Error::new(format!(
                "goal {} has no todo `{}`",
                self.id,
                id.escape_debug()
            ))
            .help(help)
        })
    }

    /// The todos that `todo` comes after, and those before each one that `passes`.
    pub(super) fn before<'a>(
        &'a self,
        todo: &'a Todo,
        passes: impl Fn(&Todo) -> bool,
    ) -> Vec<&'a Todo> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut next = 0;
        let mut from = Some(todo);
        while let Some(todo) = from {
            let ids = todo.spec.after.iter().filter(|id| seen.insert(*id));
            found.extend(ids.filter_map(|id| self.todos.get(id)).map(Box::as_ref));
            from = found[next..]
                .iter()
                .inspect(|_| next += 1)
                .find(|todo| passes(todo))
                .copied();
        }
        found
    }

    /// What `todo` still waits for. Dropped work is skipped, but no gate is: dropping one approves
    /// nothing.
    pub(super) fn blockers<'a>(&'a self, todo: &'a Todo) -> Vec<&'a Todo> {
        let mut before = self.before(todo, Todo::is_skipped);
        before.retain(|todo| {
            !todo.is_skipped() && !matches!(todo.stage, Stage::Done(_) | Stage::Approved)
        });
        before
    }

    pub(super) fn is_ready(&self, todo: &Todo, now: Timestamp) -> bool {
        let is_free =
            matches!(todo.stage, Stage::Open | Stage::Claimed(_)) && todo.holder(now).is_none();
        is_free && !todo.spec.gate && self.blockers(todo).is_empty()
    }

    /// One of its gates, with no evidence yet.
    pub(super) fn asking(&self, kind: Concern, gate: Gate) -> Waiting {
        let asker = format!("goal {}", self.id);
        Waiting::new(kind, gate, asker, title(&self.charter.objective))
    }

    pub(super) fn used(&self, now: Timestamp) -> Spend {
        self.quota.used(&self.charges, now)
    }
}

impl Todo {
    pub(super) fn id(&self) -> &str {
        &self.spec.id
    }

    pub(super) fn claim(&self) -> Option<&Claim> {
        match &self.stage {
            Stage::Claimed(claim) => Some(claim),
            _ => None,
        }
    }

    /// The claim, while it lasts.
    pub(super) fn holder(&self, now: Timestamp) -> Option<&Claim> {
        self.claim()
            .filter(|claim| claim.run.is_some() || now < claim.until)
    }

    pub(super) fn completion(&self) -> Option<&Completion> {
        match &self.stage {
            Stage::Done(completion) => Some(completion),
            _ => None,
        }
    }

    /// Whether nothing more will happen to it.
    pub(super) fn is_settled(&self) -> bool {
        matches!(
            self.stage,
            Stage::Done(_) | Stage::Approved | Stage::Rejected | Stage::Dropped
        )
    }

    pub(super) fn is_skipped(&self) -> bool {
        matches!(self.stage, Stage::Dropped) && !self.spec.gate
    }

    /// What the agent or run `owner` has been charged since it last claimed this.
    pub(super) fn reported(&self, owner: &str) -> Spend {
        self.tabs
            .iter()
            .rfind(|tab| tab.owner == owner)
            .and_then(|tab| tab.reported)
            .unwrap_or_default()
    }

    /// Whether `total` is more than `agent` has reported.
    pub(super) fn lacks(&self, agent: &str, total: &Spend) -> bool {
        self.tabs
            .iter()
            .rfind(|tab| tab.owner == agent)
            .is_none_or(|tab| tab.lacks(total))
    }

    /// Returns the claim that this ends.
    pub(super) fn enter(&mut self, stage: Stage, at: Timestamp) -> Option<Box<Claim>> {
        self.since = at;
        match std::mem::replace(&mut self.stage, stage) {
            Stage::Claimed(claim) => Some(claim),
            _ => None,
        }
    }

    pub(super) fn claim_mut(&mut self) -> Option<&mut Claim> {
        match &mut self.stage {
            Stage::Claimed(claim) => Some(claim),
            _ => None,
        }
    }
}

impl Claim {
    /// The claim that opened `tab`, as it is when it ends `at` that time.
    pub(super) fn of(tab: &Tab, at: Timestamp) -> Self {
        Self {
            agent: tab.agent_of_run.as_ref().unwrap_or(&tab.owner).clone(),
            until: at,
            run: tab.agent_of_run.as_ref().map(|_| tab.owner.clone()),
            turn: tab.turn.unwrap_or_default(),
            lease_seconds: 0,
            checkout: None,
        }
    }

    pub(super) fn is_unchanged_at(&self, place: Option<&Place>) -> bool {
        self.checkout
            .as_deref()
            .zip(place)
            .is_some_and(|(found, left)| found.has_same_files(left))
    }

    pub(super) fn renew(&mut self, now: Timestamp) -> &Self {
        self.until = self.until.max(later(now, self.lease_seconds));
        self
    }

    /// Whose [`Tab`] its work goes on.
    pub(super) fn owner(&self) -> &str {
        self.run.as_ref().unwrap_or(&self.agent)
    }
}
