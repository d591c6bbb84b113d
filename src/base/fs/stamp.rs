//! Telling that files have changed without reading them.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// The coarsest step in which a file system keeps times.
const TICK: Duration = Duration::from_secs(2);
/// The same for one that keeps fractions of a second.
const FINE_TICK: Duration = Duration::from_millis(20);
/// How long a [`Lookout`] is believed. A file that is edited in place shows in no folder's stamp.
const WATCH: Duration = Duration::from_secs(2);

/// Changes when a file does, or the list of a folder. A missing file has one too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    changed: Option<(i64, i64)>,
    /// For a link, that of what it leads to.
    target: Option<Box<Self>>,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Self {
        let stamp = |found: Metadata, target| Self {
            length: found.len(),
            modified: found.modified().ok(),
            changed: change_time(&found),
            target,
        };
        let Ok(found) = path.symlink_metadata() else {
            return Self::default();
        };
        let target = found.is_symlink().then(|| path.metadata().ok()).flatten();
        stamp(found, target.map(|target| Box::new(stamp(target, None))))
    }

    /// Whether it is so much older than `moment` that any change since has made it another.
    fn predates(&self, moment: SystemTime) -> bool {
        let precise = self.changed.filter(|(_, nanoseconds)| *nanoseconds != 0);
        let precise = precise.and_then(|(seconds, nanoseconds)| {
            let time = Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
            SystemTime::UNIX_EPOCH.checked_add(time + FINE_TICK)
        });
        let settled = precise.or_else(|| self.modified?.checked_add(TICK));
        settled.is_none_or(|settled| settled < moment)
            && self.target.iter().all(|it| it.predates(moment))
    }

    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

/// Watches some paths, so that what was found in them, or in many files that change with them,
/// need not be looked at each time.
#[derive(Serialize, Deserialize)]
pub(crate) struct Lookout {
    /// `None` if one had changed too lately for a further change to show.
    signs: Option<Vec<(PathBuf, u64)>>,
    posted: SystemTime,
}

impl Lookout {
    /// For what is about to be looked at.
    pub(crate) fn post(signs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self::since(SystemTime::now(), signs)
    }

    /// For what was looked at after `posted`.
    pub(crate) fn since(posted: SystemTime, signs: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamped = |path: PathBuf| {
            let stamp = Stamp::of(&path);
            stamp.predates(posted).then(|| (path, stamp.digest()))
        };
        Self {
            signs: signs.into_iter().map(stamped).collect(),
            posted,
        }
    }

    /// Changes the stamp of `folder`, and leaves nothing in it. Where that cannot be done, a lookout
    /// is late and no more.
    pub(crate) fn alert(folder: &Path) {
        drop(tempfile::NamedTempFile::new_in(folder));
    }

    /// Whether it can tell of every change.
    pub(crate) fn is_sure(&self) -> bool {
        self.signs.is_some()
    }

    /// Whether what was found when it was posted still stands, where the signs may miss a change.
    pub(crate) fn is_quiet(&self) -> bool {
        self.posted.elapsed().is_ok_and(|time| time < WATCH) && self.saw_no_change()
    }

    /// The same where they miss none.
    pub(crate) fn saw_no_change(&self) -> bool {
        let is_same = |(path, digest): &(PathBuf, u64)| Stamp::of(path).digest() == *digest;
        (self.signs.as_ref()).is_some_and(|signs| signs.iter().all(is_same))
    }
}

/// When a file last changed in any way. Unlike its modification time, this cannot be set.
#[cfg(unix)]
#[expect(clippy::unnecessary_wraps, reason = "other systems do not keep it")]
pub(crate) fn change_time(metadata: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(not(unix))]
pub(crate) fn change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}
