//! Where runs, goals and drafts are kept: a journal for each, in the main worktree, so that every worktree
//! sees the same ones.
//!
//! A journal's lock is held for moments, to read the state and append to it with nobody in between.

use std::fs::{File, TryLockError};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use loopgen_ir::suggest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::{Lookout, Root};
use crate::base::journal::{Journal, Reader, Writer};
use crate::base::process::FileLock;
use crate::project;

/// A state that is the fold of a journal.
pub(crate) trait Journaled: Sized + Send + Sync + 'static {
    type Record: Serialize + DeserializeOwned;
    /// What the store's index remembers of each.
    type Gist: Send + Sync;
    /// Holds all of this kind, in the project.
    const FOLDER: &str;
    /// What follows an id in the path of its journal.
    const SUFFIX: &str;

    /// The id that `name`, an entry of the folder, stands for.
    fn id_in(name: &str) -> Option<&str>;

    /// The state that a journal's first record sets up.
    fn begin(id: &str, record: Self::Record) -> Option<Self>;

    fn advance(&mut self, record: Self::Record);

    /// The state that the whole `journal` leads to, or `None` if it has no start.
    fn fold(id: &str, journal: &Reader<Self::Record>) -> Result<Option<Self>> {
        journal.fold(None, |state: &mut Option<Self>, record| match state {
            Some(state) => state.advance(record),
            None => *state = Self::begin(id, record),
        })
    }

    fn started_at(&self) -> Timestamp;

    /// Whether nothing more is expected of it, though it may be taken up again.
    fn has_ended(&self) -> bool;

    fn gist(&self) -> Self::Gist;

    /// The error for a journal that has no start.
    fn never_started(id: &str) -> Error;

    /// Adds what to do about a failure to write.
    fn explain(_store: &Store<Self>, error: Error) -> Error {
        error
    }
}

/// A state that one process at a time works on, whose journal has a folder to itself.
///
/// That process holds a lock. The system drops it when the process dies, so it tells a live one
/// from a killed one without a pid, a heartbeat or a daemon.
pub(crate) trait HasRunner: Journaled {}

/// The runs or the goals of one project, as one of its worktrees sees them.
pub(crate) struct Store<S> {
    /// The project in this worktree.
    pub(crate) here: Root,
    /// The project in the main worktree.
    pub(crate) home: Root,
    states: PhantomData<fn() -> S>,
}

/// The place of one run or goal, which need not exist.
pub(crate) struct Slot<S> {
    pub(crate) id: String,
    pub(crate) store: Store<S>,
    pub(crate) journal_path: PathBuf,
}

pub(crate) type Loaded<S> = (Slot<S>, S);

/// A state that nobody else can read or change for as long as this lives.
pub(crate) struct Locked<S: Journaled> {
    pub(crate) state: S,
    /// Read once the lock was won, so that a wait for it cannot stretch a lease.
    pub(crate) now: Timestamp,
    writer: Writer<S::Record>,
}

impl<S: Journaled> Store<S> {
    /// Creates nothing in a project that has no local files.
    pub(crate) fn open(root: &Root) -> Result<Self> {
        let home = project::main_checkout(root)?;
        project::shelter(&home);
        Ok(Self {
            here: root.clone(),
            home,
            states: PhantomData,
        })
    }

    /// Every one, oldest first, and why any others could not be read.
    pub(crate) fn all(&self) -> Result<(Vec<Loaded<S>>, Vec<Error>)> {
        let mut all = Vec::new();
        let mut problems = Vec::new();
        for slot in self.slots()? {
            match slot.read() {
                Ok(state) => all.extend(state.map(|state| (slot, state))),
                Err(problem) => problems.push(problem),
            }
        }
        all.sort_by_key(|(_, state)| state.started_at());
        Ok((all, problems))
    }

    pub(crate) fn slots(&self) -> Result<Vec<Slot<S>>> {
        self.home
            .list(S::FOLDER)?
            .iter()
            .filter_map(|name| S::id_in(name))
            .map(|id| self.slot(id))
            .collect()
    }

    pub(crate) fn slot(&self, id: &str) -> Result<Slot<S>> {
        Ok(Slot {
            id: id.to_owned(),
            store: self.clone(),
            journal_path: self.home.resolve(&journal_name::<S>(id))?,
        })
    }
}

impl<S: Journaled> Slot<S> {
    pub(crate) fn load(&self) -> Result<S> {
        self.fold(&self.journal().read()?)
    }

    /// `None` if it has no start, as when a kill cut that short.
    pub(crate) fn read(&self) -> Result<Option<S>> {
        self.fold_if_started(&self.journal().read()?)
    }

    pub(crate) fn lock(&self) -> Result<Locked<S>> {
        let writer = self.writer()?;
        Locked::new(self.fold(&writer)?, writer)
    }

    /// Locks the journal, which is created if need be.
    pub(crate) fn writer(&self) -> Result<Writer<S::Record>> {
        let writer = self.journal().lock();
        let writer = writer.map_err(|error| S::explain(&self.store, error))?;
        // An index watches the folder for all the journals that have ended, and this one may have.
        Lookout::alert(&self.store.home.path().join(S::FOLDER));
        Ok(writer)
    }

    pub(crate) fn fold(&self, journal: &Reader<S::Record>) -> Result<S> {
        self.fold_if_started(journal)?
            .ok_or_else(|| S::never_started(&self.id))
    }

    pub(crate) fn fold_if_started(&self, journal: &Reader<S::Record>) -> Result<Option<S>> {
        S::fold(&self.id, journal)
    }

    pub(crate) fn journal(&self) -> Journal<S::Record> {
        Journal::new(self.journal_path.clone(), self.journal_name())
    }

    /// What errors call the journal.
    pub(crate) fn journal_name(&self) -> String {
        journal_name::<S>(&self.id)
    }

    /// It changes whenever the state does, and takes no reading.
    pub(crate) fn journal_length(&self) -> u64 {
        self.journal_path
            .metadata()
            .map_or(0, |metadata| metadata.len())
    }
}

impl<S: HasRunner> Slot<S> {
    /// Whether a process is working on it at this moment.
    pub(crate) fn is_running(&self) -> bool {
        let lock = File::open(self.path("runner.lock"));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// One of its files.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.journal_path.with_file_name(name)
    }

    /// Becomes its one runner, unless another still is after `patience`.
    pub(super) fn hold(&self, patience: Duration) -> Result<Option<FileLock>> {
        FileLock::take(&self.path("runner.lock"), patience)
    }

    /// Creating it interrupts the runner.
    pub(super) fn stop_file(&self) -> PathBuf {
        self.path("stop")
    }
}

impl<S: Journaled> Locked<S> {
    /// `state` must be what the journal of `writer` leads to.
    pub(crate) fn new(state: S, writer: Writer<S::Record>) -> Result<Self> {
        Ok(Self {
            state,
            now: clock::now()?,
            writer,
        })
    }

    pub(crate) fn record(&mut self, record: S::Record) -> Result<()> {
        self.writer.append(&record)?;
        self.state.advance(record);
        Ok(())
    }

    pub(crate) fn unlock(self) -> S {
        self.state
    }
}

// Deriving these would require the state to be `Clone` too.
impl<S> Clone for Store<S> {
    fn clone(&self) -> Self {
        Self {
            here: self.here.clone(),
            home: self.home.clone(),
            states: PhantomData,
        }
    }
}

impl<S> Clone for Slot<S> {
    fn clone(&self) -> Self {
        Self {
            id: self.id.clone(),
            store: self.store.clone(),
            journal_path: self.journal_path.clone(),
        }
    }
}

/// Asks whether one of `known` was meant by `name`, or says `otherwise` if none is near.
pub(super) fn near_match(
    name: &str,
    known: impl Iterator<Item = impl AsRef<str>>,
    otherwise: &str,
) -> String {
    Some(suggest(name, known))
        .filter(|hint| hint.ends_with('?'))
        .unwrap_or_else(|| otherwise.to_owned())
}

fn journal_name<S: Journaled>(id: &str) -> String {
    format!("{}/{id}{}", S::FOLDER, S::SUFFIX)
}
