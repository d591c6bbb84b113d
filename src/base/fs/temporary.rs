//! One folder for all the temporary files of a process that works for long, so that another can
//! remove them if it is killed.
//!
//! A lock on a file beside the folder shows that its process lives.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Mutex;

use tempfile::{NamedTempFile, TempDir};

use crate::base::memo::locked;

const PREFIX: &str = "loopgen-runner-";

/// The folder comes first, so that it goes before its lock does.
static OWN: Mutex<Option<(TempDir, NamedTempFile)>> = Mutex::new(None);

/// Puts all later temporary files in one folder. If that cannot be made, they go where they would
/// have, and whoever needs one says why it fails.
pub(crate) fn gather() {
    let mut own = locked(&OWN);
    if own.is_none() {
        *own = make().filter(|(folder, _)| tempfile::env::override_temp_dir(folder.path()).is_ok());
    }
}

fn make() -> Option<(TempDir, NamedTempFile)> {
    let mut builder = tempfile::Builder::new();
    let lock = builder.prefix(PREFIX).suffix(".lock").tempfile().ok()?;
    lock.as_file().lock().ok()?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let name = lock.path().file_stem()?;
    Some((builder.prefix(name).rand_bytes(0).tempdir().ok()?, lock))
}

/// Removes this process's folder. It must need no further temporary file.
pub(crate) fn release() {
    locked(&OWN).take();
}

/// Removes the folders of processes that were killed.
pub(crate) fn sweep() {
    let is_lock = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(PREFIX) && path.extension().is_some_and(|end| end == "lock")
    };
    for entry in std::env::temp_dir()
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let path = entry.path();
        if is_lock(&path)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::open(&path).is_ok_and(|lock| lock.try_lock().is_ok())
            && std::fs::remove_dir_all(path.with_extension(""))
                .map_or_else(|error| error.kind() == ErrorKind::NotFound, |()| true)
        {
            // Another process may have swept first.
            let _ = std::fs::remove_file(&path);
        }
    }
}
