//! What a process remembers so as not to work it out again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::base::error::Result;

/// A value for each of some places.
pub(crate) struct Memo<T: ?Sized>(Mutex<BTreeMap<PathBuf, Arc<Place<T>>>>);

type Place<T> = Mutex<Option<Arc<T>>>;

impl<T: ?Sized> Memo<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Has `renew` return the last value for `place` if that still holds, or else a new one. Callers
    /// for one place take turns, so that the work is done once.
    pub(crate) fn renew(
        &self,
        place: &Path,
        renew: impl FnOnce(Option<Arc<T>>) -> Result<Arc<T>>,
    ) -> Result<Arc<T>> {
        let mut all = locked(&self.0);
        let own = Arc::clone(all.entry(place.to_owned()).or_default());
        drop(all);
        let mut kept = locked(&own);
        let value = renew(kept.take())?;
        *kept = Some(Arc::clone(&value));
        Ok(value)
    }
}

/// Takes a lock on something that a panic cannot leave half changed.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
