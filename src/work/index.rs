//! What this process knows of a store's journals, so that one that has ended is folded once.
//!
//! The journals stay the only record. Each is known with its stamp, and is folded again when that
//! changes. In a large store even the stamps cost more than a page does, so those of ended journals
//! are looked at when the folder's changes, as it does when loopgen locks one to write, and otherwise every
//! few seconds.

use std::any::Any;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::store::{Journaled, Loaded, Slot, Store};
use crate::base::error::{Error, Result};
use crate::base::fs::{Lookout, Stamp};
use crate::base::memo::Memo;

/// The stamps of this many journals are cheap enough to take every time.
const FEW: usize = 50;

static INDEXES: Memo<dyn Any + Send + Sync> = Memo::new();

pub(crate) struct Index<S: Journaled> {
    /// Oldest first.
    pub(crate) journals: Vec<Arc<Known<S>>>,
    /// Why any others could not be read.
    pub(crate) problems: Vec<Error>,
    /// Changes whenever any journal does.
    pub(crate) version: u64,
    /// Those of the journals that have not ended.
    pub(crate) unended: Vec<Arc<Known<S>>>,
    /// The ids of the journals that have no start yet, or could not be read.
    unknown: Vec<String>,
    lookout: Lookout,
}

/// One journal, as it was last folded.
pub(crate) struct Known<S: Journaled> {
    pub(crate) slot: Slot<S>,
    pub(crate) started_at: Timestamp,
    pub(crate) has_ended: bool,
    pub(crate) gist: S::Gist,
    stamp: Stamp,
    state: OnceLock<S>,
}

impl<S: Journaled> Known<S> {
    fn read(slot: Slot<S>, stamp: Stamp) -> Result<Option<Self>> {
        Ok(slot.read()?.map(|state| Self {
            started_at: state.started_at(),
            has_ended: state.has_ended(),
            gist: state.gist(),
            state: OnceLock::new(),
            slot,
            stamp,
        }))
    }

    /// Its whole state, which is kept once it has been asked for.
    pub(crate) fn state(&self) -> Result<&S> {
        if let Some(state) = self.state.get() {
            return Ok(state);
        }
        let state = self.slot.load()?;
        Ok(self.state.get_or_init(|| state))
    }

    fn is_current(&self) -> bool {
        Stamp::of(&self.slot.journal_path) == self.stamp
    }
}

impl<S: Journaled> Store<S> {
    /// Like [`all`](Self::all), without those that have ended.
    pub(crate) fn unended(&self) -> Result<(Vec<Loaded<S>>, Vec<Error>)> {
        let index = self.index()?;
        let mut open = Vec::new();
        let mut problems = index.problems.clone();
        for known in &index.unended {
            match known.slot.read() {
                Ok(Some(state)) if !state.has_ended() => open.push((known.slot.clone(), state)),
                other => problems.extend(other.err()),
            }
        }
        Ok((open, problems))
    }

    pub(crate) fn index(&self) -> Result<Arc<Index<S>>> {
        self.renewed(|index| {
            index.journals.len() > FEW
                && index.lookout.is_quiet()
                && index.unended.iter().all(|known| known.is_current())
                && !index.unknown.iter().any(|id| self.has_started(id))
        })
    }

    /// The index, after a look at every journal's stamp.
    pub(crate) fn swept(&self) -> Result<Arc<Index<S>>> {
        self.renewed(|_| false)
    }

    fn has_started(&self, id: &str) -> bool {
        matches!(self.slot(id).and_then(|slot| slot.read()), Ok(Some(_)))
    }

    fn renewed(&self, holds: impl FnOnce(&Index<S>) -> bool) -> Result<Arc<Index<S>>> {
        // A slot knows the worktree that it is seen from.
        let place = self.here.path().join(S::FOLDER);
        let renewed = INDEXES.renew(&place, |old| {
            let old = old.and_then(|old| old.downcast::<Index<S>>().ok());
            let index: Arc<dyn Any + Send + Sync> = match old {
                Some(old) if holds(&old) => old,
                old => Arc::new(self.sweep(old.as_deref())?),
            };
            Ok(index)
        })?;
        renewed
            .downcast()
            .or_else(|_| self.sweep(None).map(Arc::new))
    }

    fn sweep(&self, old: Option<&Index<S>>) -> Result<Index<S>> {
        let lookout = Lookout::post([self.home.path().join(S::FOLDER)]);
        let remembered = old.iter().flat_map(|old| &old.journals);
        let remembered: HashMap<&str, _> = remembered
            .filter(|known| known.slot.store.home == self.home)
            .map(|known| (known.slot.id.as_str(), known))
            .collect();
        let mut journals = Vec::new();
        let mut problems = Vec::new();
        let mut unknown = Vec::new();
        let mut version = DefaultHasher::new();
        let names = self.home.list(S::FOLDER)?;
        for id in names.iter().filter_map(|name| S::id_in(name)) {
            if let Some(known) = remembered.get(id).filter(|known| known.is_current()) {
                (id, &known.stamp).hash(&mut version);
                journals.push(Arc::clone(known));
                continue;
            }
            let slot = self.slot(id)?;
            let stamp = Stamp::of(&slot.journal_path);
            (id, &stamp).hash(&mut version);
            match Known::read(slot, stamp) {
                Ok(Some(known)) => journals.push(Arc::new(known)),
                other => {
                    problems.extend(other.err());
                    unknown.push(id.to_owned());
                }
            }
        }
        journals.sort_by_key(|known| known.started_at);
        let unended = journals.iter().filter(|known| !known.has_ended);
        Ok(Index {
            unended: unended.cloned().collect(),
            version: version.finish(),
            journals,
            problems,
            unknown,
            lookout,
        })
    }
}
