//! Finding goals, and locking one to change it.

use std::time::Duration;

use jiff::Timestamp;
use loopgen_ir::{check_id, suggest};

use super::event::{GoalEvent, GoalMode, GoalRecord};
use super::merge;
use super::state::Goal;
use crate::base::clock;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::git::{self, Git};
use crate::base::journal::{Reader, Writer};
use crate::base::process::FileLock;
use crate::base::text::quote;
use crate::project;
use crate::work::store::{Journaled, Locked, Slot, Store};
use crate::work::workflow::{self, Runs};

pub(crate) type Goals = Store<Goal>;
pub(crate) type GoalHandle = Slot<Goal>;
pub(super) type LockedGoal = Locked<Goal>;

impl Journaled for Goal {
    type Record = GoalRecord;
    type Gist = ();
    const FOLDER: &str = ".loopgen/local/goals";
    const SUFFIX: &str = ".jsonl";

    fn id_in(name: &str) -> Option<&str> {
        name.strip_suffix(Self::SUFFIX)
            .filter(|id| check_id(id).is_ok())
    }

    fn begin(id: &str, record: GoalRecord) -> Option<Self> {
        Self::started_by(id, record)
    }

    fn fold(id: &str, journal: &Reader<GoalRecord>) -> Result<Option<Self>> {
        merge::fold(id, journal)
    }

    fn advance(&mut self, record: GoalRecord) {
        self.apply(record);
    }

    fn started_at(&self) -> Timestamp {
        self.started_at
    }

    fn has_ended(&self) -> bool {
        self.mode == GoalMode::Closed
    }

    fn gist(&self) {}

    fn never_started(_id: &str) -> Error {
        no_goal()
    }

    fn explain(goals: &Goals, error: Error) -> Error {
        if error.kind() != ErrorKind::Denied {
            return error;
        }
        let wanted = goals.home.path().join(Self::FOLDER);
        let folder = quote(
            wanted
                .ancestors()
                .find(|folder| folder.exists())
                .unwrap_or(&wanted),
        );
        error.help(format!(
            "all worktrees share the goals in {folder}, so allow writes there: start Codex or \
             Claude Code with `--add-dir {folder}`, or outside a sandbox check the folder's \
             permissions"
        ))
    }
}

impl Goals {
    /// Text that changes whenever any goal does, and each minute, since leases run out by the clock
    /// alone.
    pub(crate) fn pulse(&self) -> Result<String> {
        let index = self.swept()?;
        let now = clock::now()?;
        let minute = index.journals.first().map(|_| clock::display(now));
        Ok(format!("{} {minute:?}", index.version))
    }

    pub(crate) fn find(&self, id: &str) -> Result<GoalHandle> {
        let handles = self.slots()?;
        handles
            .iter()
            .find(|handle| handle.id == id)
            .cloned()
            .ok_or_else(|| {
                Error::new(format!("there is no goal `{}`", id.escape_debug()))
                    .help(suggest(id, handles.iter().map(|handle| &handle.id)))
            })
    }

    /// The goal that is meant when none is named: the only one that is not closed, or else the last
    /// to close.
    pub(crate) fn current(&self) -> Result<GoalHandle> {
        let handles = self.slots()?;
        if let [only] = handles.as_slice() {
            return Ok(only.clone());
        }
        let mut open = Vec::new();
        let mut closed = Vec::new();
        for handle in handles {
            // Another copy's events come in any order, so the last says nothing.
            if handle.is_shared() {
                match handle.read()? {
                    Some(goal) if goal.mode == GoalMode::Closed => {
                        closed.push((goal.updated_at, handle));
                    }
                    Some(_) => open.push(handle),
                    None => {}
                }
                continue;
            }
            // Only charges follow a goal's closing, so old goals cost nothing however long they
            // are.
            let is_charge = |record: &GoalRecord| {
                matches!(
                    record.event,
                    GoalEvent::Spent { .. } | GoalEvent::Reported { .. }
                )
            };
            let journal = handle.journal().read()?;
            let last = journal
                .newest(u64::MAX, &[])?
                .find(|record| !record.as_ref().is_ok_and(is_charge))
                .transpose()?;
            drop(journal);
            match last {
                Some(GoalRecord {
                    at,
                    event:
                        GoalEvent::Switched {
                            mode: GoalMode::Closed,
                            ..
                        },
                    ..
                }) => closed.push((at, handle)),
                None if handle
                    .read()?
                    .is_none_or(|goal| goal.mode == GoalMode::Closed) => {}
                _ => open.push(handle),
            }
        }
        if let [first, _, ..] = open.as_slice() {
            let ids: Vec<&str> = open.iter().map(|handle| handle.id.as_str()).collect();
            return Err(
                Error::new(format!("{} goals are open: {}", ids.len(), ids.join(", ")))
                    .help(format!("name one, as in `--goal {}`", first.id)),
            );
        }
        open.pop()
            .or_else(|| Some(closed.into_iter().max_by_key(|(at, _)| *at)?.1))
            .ok_or_else(no_goal)
    }

    /// By goal, the todos that are still to be done with the workflow `name`.
    pub(crate) fn todos_with_workflow(&self, name: &str) -> Result<Vec<(String, Vec<String>)>> {
        let users = |(handle, goal): (GoalHandle, Goal)| {
            let open = goal.todos().filter(|todo| !todo.is_settled());
            let theirs = open.filter(|todo| todo.spec.workflow.as_deref() == Some(name));
            let ids: Vec<String> = theirs.map(|todo| todo.id().to_owned()).collect();
            (!ids.is_empty()).then_some((handle.id, ids))
        };
        Ok(self.unended()?.0.into_iter().filter_map(users).collect())
    }

    /// The place for the goal `id`, which need not exist.
    pub(super) fn handle(&self, id: &str) -> Result<GoalHandle> {
        check_id(id).map_err(|rule| {
            Error::new(format!("`{}` cannot be a goal's id", id.escape_debug())).help(rule)
        })?;
        self.slot(id)
    }

    /// Keeps a goal from being created where another is being renamed to.
    pub(super) fn lock_names(&self) -> Result<FileLock> {
        let path = self
            .home
            .resolve(&format!("{}/.names.lock", Goal::FOLDER))?;
        FileLock::take(&path, Duration::from_mins(1))
            .map_err(|error| Goal::explain(self, error))?
            .ok_or_else(|| {
                Error::new("another loopgen is holding the goals")
                    .help("try again when it has finished")
            })
    }

    pub(super) fn actor(&self) -> String {
        git::actor(&Git::at(self.here.path()))
    }

    /// The workflow run `id`, unless this machine does not have it.
    pub(super) fn run(&self, id: &str) -> Option<workflow::RunHandle> {
        Runs::open(&self.home).and_then(|runs| runs.find(id)).ok()
    }
}

impl GoalHandle {
    /// Locks the journal, which is created if need be.
    pub(super) fn create(&self) -> Result<(Writer<GoalRecord>, Option<Goal>)> {
        project::local_folder(&self.store.home, "goals")
            .map_err(|error| Goal::explain(&self.store, error))?;
        let names = self.store.lock_names()?;
        let writer = self.writer()?;
        drop(names);
        let goal = self.fold_if_started(&writer)?;
        Ok((writer, goal))
    }

    /// Whether copies of the goal are at work elsewhere.
    pub(crate) fn is_shared(&self) -> bool {
        self.journal_path.with_extension("shared").exists()
    }

    pub(super) fn mark_shared(&self) -> Result<()> {
        if self.is_shared() {
            return Ok(());
        }
        self.store
            .home
            .write(&format!("{}/{}.shared", Goal::FOLDER, self.id), b"")
    }

    /// Whether the run `id` is another copy's to carry on.
    pub(super) fn is_run_elsewhere(&self, id: &str) -> bool {
        self.is_shared() && self.store.run(id).is_none()
    }

    /// Locks the goal to change it, which a closed one does not allow.
    pub(super) fn lock_unless_closed(&self) -> Result<LockedGoal> {
        let locked = self.lock()?;
        if locked.state.mode == GoalMode::Closed {
            return Err(
                Error::new(format!("goal {} is closed", self.id)).help(format!(
                    "start another, or open it again with `loopgen goal resume {}`",
                    self.id
                )),
            );
        }
        Ok(locked)
    }
}

impl LockedGoal {
    pub(super) fn append(&mut self, event: GoalEvent) -> Result<()> {
        let todo = event
            .todo()
            .filter(|_| event.is_holders())
            .and_then(|id| self.state.todos.get(id));
        let holder = todo
            .and_then(|todo| todo.claim())
            .map(|claim| claim.owner().to_owned());
        self.append_for(holder, event)
    }

    /// Appends an event of the agent or run `holder`, which may have lost its todo.
    pub(super) fn append_for(&mut self, holder: Option<String>, event: GoalEvent) -> Result<()> {
        self.record(GoalRecord {
            holder,
            joins: self.state.loose_ends.clone(),
            ..GoalRecord::new(self.now, event)
        })
    }
}

fn no_goal() -> Error {
    Error::new("there is no goal").help("start one with `loopgen goal start \"objective\"`")
}
