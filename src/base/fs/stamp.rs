//! Telling that files have changed without reading them.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// The coarsest step in which a file system keeps times.
const TICK: Duration = Duration::from_secs(2);
/// How long a [`Lookout`] is believed. A file that is edited in place shows in no folder's stamp.
const WATCH: Duration = Duration::from_secs(2);

/// Changes when a file does, or the list of a folder. A missing file has one too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    changed: Option<(i64, i64)>,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Self {
        let stamp = |found: Metadata| Self {
            length: found.len(),
            modified: found.modified().ok(),
            changed: change_time(&found),
        };
        path.metadata().map(stamp).unwrap_or_default()
    }

    /// Whether a further change could still get the same time.
    fn is_fresh(&self) -> bool {
        let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
        self.modified.is_some_and(|time| age(time) < TICK)
    }
}

/// Watches a few paths that change whenever loopgen changes any of many files, so that the many
/// need not be looked at each time. Post it before looking at them.
pub(crate) struct Lookout {
    signs: Vec<(PathBuf, Stamp)>,
    posted: Instant,
    is_sure: bool,
}

impl Lookout {
    pub(crate) fn post(signs: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamped = |path: PathBuf| {
            let stamp = Stamp::of(&path);
            (path, stamp)
        };
        let signs: Vec<_> = signs.into_iter().map(stamped).collect();
        Self {
            is_sure: !signs.iter().any(|(_, stamp)| stamp.is_fresh()),
            posted: Instant::now(),
            signs,
        }
    }

    /// Changes the stamp of `folder`, and leaves nothing in it. Where that cannot be done, a lookout
    /// is late and no more.
    pub(crate) fn alert(folder: &Path) {
        drop(tempfile::NamedTempFile::new_in(folder));
    }

    /// Whether what was found when it was posted still stands, where the signs may miss a change.
    pub(crate) fn is_quiet(&self) -> bool {
        self.posted.elapsed() < WATCH && self.saw_no_change()
    }

    /// The same where they miss none.
    pub(crate) fn saw_no_change(&self) -> bool {
        let is_same = |(path, stamp): &(PathBuf, Stamp)| Stamp::of(path) == *stamp;
        self.is_sure && self.signs.iter().all(is_same)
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
