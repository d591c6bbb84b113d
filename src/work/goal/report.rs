//! A goal as people see it: its state at one moment and, for a review, its evidence held against
//! the ledger.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::event::{Charter, GoalMode};
use super::outlook::{Outlook, Signal};
use super::place::Place;
use super::proof::Proof;
use super::quota::{self, Quota};
use super::state::{Completion, Goal, Note, Stage, Todo};
use super::store::GoalHandle;
use crate::base::clock;
use crate::base::error::Result;
use crate::base::journal;
use crate::base::spend::Spend;
use crate::evidence::gate::Waiting;
use crate::evidence::ledger::{Entry, Ledger};
use crate::evidence::trees::Trees;
use crate::work::workflow::{self, RunStatus};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GoalReport {
    pub(crate) id: String,
    #[serde(flatten)]
    pub(crate) charter: Charter,
    pub(crate) status: GoalMode,
    pub(crate) should_run: Outlook,
    pub(crate) standing: Standing,
    pub(crate) quota: Quota,
    /// What counts against the quota now.
    pub(crate) used: Spend,
    /// All that was ever spent.
    pub(crate) spend: Spend,
    pub(crate) todos: Vec<TodoReport>,
    /// Findings, decisions and hand-offs, oldest first.
    pub(crate) notes: Vec<Note>,
    /// The goal's open gates, and those of its runs. A closed goal has none.
    pub(crate) gates: Vec<Waiting>,
    pub(crate) started_by: String,
    pub(crate) started_at: Timestamp,
    pub(crate) updated_at: Timestamp,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TodoReport {
    pub(crate) id: String,
    pub(crate) text: String,
    pub(crate) status: TodoStatus,
    pub(crate) gate: bool,
    pub(crate) after: Vec<String>,
    pub(crate) blocked_by: Vec<String>,
    pub(crate) checks: Vec<String>,
    pub(crate) workflow: Option<String>,
    pub(crate) holder: Option<String>,
    /// `None` while a run holds it, which it does for as long as it takes.
    pub(crate) lease_until: Option<Timestamp>,
    /// Whose lease ran out, if nobody has claimed it since.
    pub(crate) lapsed_holder: Option<String>,
    pub(crate) run: Option<String>,
    /// Known in the report of a whole goal, if the run is on this machine.
    pub(crate) run_status: Option<RunStatus>,
    pub(crate) evidence: Option<Completion>,
    /// Where the work was when it was last handed off, or finished.
    pub(crate) place: Option<Box<Place>>,
    /// The latest failure of its checks, until they pass.
    pub(crate) failure: Option<Box<Proof>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TodoStatus {
    Ready,
    Blocked,
    Claimed,
    /// For a person.
    Waiting,
    /// Its run has halted, or was interrupted.
    Halted,
    /// Its goal was closed first.
    Unfinished,
    Done,
    Approved,
    Rejected,
    Dropped,
}

/// A goal in a word, for a person. An agent is only told whether to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    /// No todo is left, but a gate was rejected.
    Rejected,
    #[serde(untagged)]
    Signal(Signal),
}

/// A report with what it takes git and the ledger to know.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Review {
    #[serde(flatten)]
    pub(crate) report: GoalReport,
    /// This worktree's tree now. A proof about another says nothing of the files as they are.
    pub(crate) tree: Option<String>,
    /// The entries that the proofs name, by hash, as far as this worktree's ledger has them
    /// unedited.
    pub(crate) ledger_entries: BTreeMap<String, Entry>,
}

impl GoalReport {
    pub(crate) fn of(handle: &GoalHandle, mut goal: Goal) -> Result<Self> {
        let now = clock::now()?;
        let mut gates = handle.needs(&mut goal, now);
        let mut todos: Vec<TodoReport> = goal
            .todos()
            .map(|todo| TodoReport::of(&goal, todo, now))
            .collect();
        for todo in &mut todos {
            let held_by = todo.run.as_ref().and_then(|id| handle.store.run(id));
            let Some((held_by, (run, status))) =
                held_by.and_then(|it| Some((it.clone(), it.look().ok()?)))
            else {
                continue;
            };
            todo.run_status = Some(status);
            if goal.mode == GoalMode::Closed {
                continue;
            }
            if matches!(status, RunStatus::Halted | RunStatus::Interrupted) {
                todo.status = TodoStatus::Halted;
            }
            let gate = workflow::waiting(&held_by, &run);
            gates.extend(gate.or_else(|| workflow::halted(&held_by, &run)));
        }
        let should_run = handle.outlook(&goal, None, now);
        let standing = match should_run.state {
            Signal::Finished if goal.rejected().next().is_some() => Standing::Rejected,
            Signal::Go if !gates.is_empty() => Standing::Signal(Signal::Waiting),
            signal => Standing::Signal(signal),
        };
        Ok(Self {
            should_run,
            standing,
            used: goal.used(now),
            spend: quota::total(&goal.charges),
            todos,
            gates,
            id: goal.id,
            charter: goal.charter,
            status: goal.mode,
            quota: goal.quota,
            notes: goal.notes,
            started_by: goal.started_by,
            started_at: goal.started_at,
            updated_at: goal.updated_at,
        })
    }

    /// How many todos are behind it, and how many there are, less those that were dropped.
    pub(crate) fn progress(&self) -> (usize, usize) {
        let count = |wanted: &[TodoStatus]| {
            self.todos
                .iter()
                .filter(|todo| wanted.contains(&todo.status))
                .count()
        };
        let over = count(&[TodoStatus::Done, TodoStatus::Approved, TodoStatus::Rejected]);
        (over, self.todos.len() - count(&[TodoStatus::Dropped]))
    }
}

impl Review {
    pub(crate) fn of(handle: &GoalHandle) -> Result<Self> {
        let report = GoalReport::of(handle, handle.load()?)?;
        let here = &handle.store.here;
        let mut wanted: BTreeSet<&str> = report
            .todos
            .iter()
            .filter_map(|todo| Some(&*todo.proof()?.entry))
            .collect();
        let mut tree = None;
        let mut ledger_entries = BTreeMap::new();
        if !wanted.is_empty() {
            tree = Trees::open(here)
                .and_then(|trees| trees.hash(&trees.working()?))
                .ok();
            Ledger::open(here)?.parts()?.walk(|line| {
                let hash = line.link.hash.to_string();
                if wanted.remove(hash.as_str()) {
                    ledger_entries.extend(journal::parse(line.text).ok().map(|it| (hash, it)));
                }
            })?;
        }
        Ok(Self {
            report,
            tree,
            ledger_entries,
        })
    }

    /// Why `proof` may not hold for this worktree as it is.
    pub(crate) fn caveats(&self, proof: &Proof) -> impl Iterator<Item = String> {
        let caveats = [
            (
                self.tree.as_ref() != Some(&proof.tree),
                "the files here are not that tree",
            ),
            (
                !self.ledger_entries.contains_key(&proof.entry),
                "the ledger here lacks that entry",
            ),
        ];
        caveats
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, caveat)| caveat.to_owned())
    }
}

impl GoalHandle {
    pub(crate) fn todo(&self, id: &str) -> Result<TodoReport> {
        let goal = self.load()?;
        Ok(TodoReport::of(&goal, goal.todo(id)?, clock::now()?))
    }
}

impl TodoReport {
    pub(super) fn of(goal: &Goal, todo: &Todo, now: Timestamp) -> Self {
        let spec = todo.spec.clone();
        let holder = todo.holder(now);
        let blockers = if todo.is_settled() {
            Vec::new()
        } else {
            goal.blockers(todo)
        };
        let status = match todo.stage {
            Stage::Done(_) => TodoStatus::Done,
            Stage::Approved => TodoStatus::Approved,
            Stage::Rejected => TodoStatus::Rejected,
            Stage::Dropped => TodoStatus::Dropped,
            _ if goal.mode == GoalMode::Closed => TodoStatus::Unfinished,
            Stage::Stuck(_) => TodoStatus::Waiting,
            _ if holder.is_some() => TodoStatus::Claimed,
            _ if !blockers.is_empty() => TodoStatus::Blocked,
            _ if spec.gate => TodoStatus::Waiting,
            _ => TodoStatus::Ready,
        };
        Self {
            id: spec.id,
            text: spec.text,
            status,
            gate: spec.gate,
            after: spec.after,
            blocked_by: blockers.iter().map(|todo| todo.id().to_owned()).collect(),
            checks: spec.checks,
            workflow: spec.workflow,
            holder: holder.map(|claim| claim.agent.clone()),
            lease_until: holder
                .filter(|claim| claim.run.is_none())
                .map(|claim| claim.until),
            lapsed_holder: (todo.claim().filter(|_| holder.is_none()))
                .map(|claim| claim.agent.clone()),
            run_status: None,
            run: holder.and_then(|claim| claim.run.clone()),
            evidence: todo.completion().cloned(),
            place: todo.place.clone(),
            failure: todo.failure.clone(),
        }
    }

    /// The latest word of the verifier on this todo.
    pub(crate) fn proof(&self) -> Option<&Proof> {
        self.evidence
            .as_ref()
            .and_then(|done| done.proof.as_deref())
            .or(self.failure.as_deref())
    }
}

impl fmt::Display for TodoStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected => f.pad("rejected"),
            Self::Signal(signal) => signal.fmt(f),
        }
    }
}

impl fmt::Display for GoalMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
