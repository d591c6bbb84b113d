//! Files: text as people save it, paths confined to a project, and writes that happen wholly or not
//! at all.

mod root;
mod shelf;
mod stamp;
pub(crate) mod temporary;
mod text;
mod tools;
mod transaction;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

pub(crate) use root::{Confiner, Root};
pub(crate) use shelf::{create_folder, shelved};
pub(crate) use stamp::{Lookout, Stamp, change_time};
use tempfile::NamedTempFile;
pub(crate) use text::Text;
pub(crate) use tools::{TOOL_FOLDERS, TOOL_MARKERS};
pub(crate) use transaction::Transaction;

use crate::base::error::{Error, Result};

/// The largest file that is read whole.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The bytes of a regular file, or `None` if there is none. Errors call the file `name`.
pub(crate) fn read(path: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let metadata = match std::fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(Error::io("read", name, &error)),
    };
    // Opening a pipe or a device could block for ever.
    if !metadata.is_file() {
        let kind = if metadata.is_dir() {
            "a folder"
        } else {
            "a special file"
        };
        return Err(Error::new(format!("{name} is {kind}, not a regular file"))
            .help("move it out of the way"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let message = format!("{name} is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(
            Error::new(message).help("check that it is the file you meant, or make it smaller")
        );
    }
    let mut bytes = Vec::with_capacity(metadata.len().try_into().unwrap_or_default());
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(|error| Error::io("read", name, &error))?;
    Ok(Some(bytes))
}

/// The text of a file in UTF-8 or UTF-16, without its byte order mark, or `None` if there is no
/// such file.
pub(crate) fn read_text(path: &Path, name: &str) -> Result<Option<String>> {
    read(path, name)?
        .map(|bytes| Ok(Text::decode(&bytes, name)?.content))
        .transpose()
}

/// Replaces or creates a file, and its folders, so that a reader sees the old content or the new
/// and nothing between.
pub(crate) fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(folder_of(path))?;
        let staged = stage(path, bytes)?;
        staged.as_file().sync_all()?;
        staged
            .persist(path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    write().map_err(|error| Error::io("write", path, &error))
}

/// A file's [`change_time`] as a time, or else when it was last modified.
pub(crate) fn changed_at(path: &Path) -> Option<jiff::Timestamp> {
    let found = path.symlink_metadata().ok()?;
    match change_time(&found) {
        Some((seconds, nanoseconds)) => {
            jiff::Timestamp::new(seconds, nanoseconds.try_into().ok()?).ok()
        }
        None => jiff::Timestamp::UNIX_EPOCH
            .checked_add(
                found
                    .modified()
                    .ok()?
                    .duration_since(std::time::UNIX_EPOCH)
                    .ok()?,
            )
            .ok(),
    }
}

/// Moves a file or a folder, and makes the folders that lead to its new place.
pub(crate) fn move_to(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(folder_of(to))
        .and_then(|()| std::fs::rename(from, to))
        .map_err(|error| Error::io("move", from, &error))
}

/// Copies a file over whatever is at `to`. It keeps its permissions, since it may be a secret.
pub(crate) fn copy_over(from: &Path, to: &Path) -> Result<()> {
    let made = to.parent().map_or(Ok(()), std::fs::create_dir_all);
    let _ = std::fs::remove_file(to);
    made.and_then(|()| std::fs::copy(from, to).map(drop))
        .map_err(|error| Error::io("copy", from, &error))
}

/// Copies a file to a place that is free, and gives the copy this time.
pub(crate) fn copy_at(from: &Path, to: &Path, time: std::time::SystemTime) -> io::Result<()> {
    std::fs::copy(from, to)?;
    // Only Windows needs the right to write for this, which a read-only file does not give.
    File::options()
        .read(true)
        .write(cfg!(windows))
        .open(to)?
        .set_modified(time)
}

pub(crate) fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    if path.with_file_name("").join(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, path)
    } else {
        std::os::windows::fs::symlink_file(target, path)
    }
}

/// Makes `path` a link to `target`, with its folders, unless it is a link.
pub(crate) fn link(target: &Path, path: &Path) -> Result<()> {
    if path.is_symlink() {
        return Ok(());
    }
    std::fs::create_dir_all(folder_of(path))
        .and_then(|()| symlink(target, path))
        .map_err(|error| Error::io("write", path, &error))
}

/// Removes a folder and all in it, if it is there.
pub(crate) fn remove_folder(path: &Path) -> Result<()> {
    match std::fs::remove_dir_all(path) {
        Err(error) if !is_absent(&error) => Err(Error::io("remove", path, &error)),
        _ => Ok(()),
    }
}

/// loopgen's folder for this user: `$LOOPGEN_HOME`, or else `loopgen` in the platform's folder for
/// programs' data.
pub(crate) fn user_data_folder() -> Result<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let platform = if cfg!(windows) {
        "LOCALAPPDATA"
    } else {
        "XDG_DATA_HOME"
    };
    let home = || std::env::home_dir().filter(|home| home.is_absolute());
    let data = || variable(platform).or_else(|| Some(home()?.join(".local/share")));
    variable("LOOPGEN_HOME")
        .or_else(|| Some(data()?.join("loopgen")))
        .ok_or_else(|| {
            Error::new("this user has no home folder")
                .help("set LOOPGEN_HOME to the absolute path of a folder for loopgen")
        })
}

/// Writes `bytes` beside `path`, with the permissions that `path` has or that a new file would get.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let create = |name: &Path| File::create_new(name);
    let mut staged = tempfile::Builder::new()
        .prefix(".loopgen-")
        .make_in(folder_of(path), create)?;
    if let Ok(metadata) = std::fs::metadata(path) {
        staged.as_file().set_permissions(metadata.permissions())?;
    }
    staged.as_file_mut().write_all(bytes)?;
    Ok(staged)
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Whether `path` is no file at all, but the empty one that a sandbox mounts to keep a name from
/// being created.
#[cfg(unix)]
pub(crate) fn is_placeholder(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.symlink_metadata()
        .is_ok_and(|found| found.is_file() && found.len() == 0 && found.nlink() == 0)
}

#[cfg(not(unix))]
pub(crate) fn is_placeholder(_path: &Path) -> bool {
    false
}

/// Whether an error means only that nothing is at the path.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Puts `staged` in the place of `file` in one step. Unlike a rename, it does not make ext4 start to
/// write the file out, so it is for what may be lost.
pub(crate) fn replace_lazily(staged: &Path, file: &Path) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, staged, CWD, file, RenameFlags::EXCHANGE).is_ok() {
            return std::fs::remove_file(staged);
        }
    }
    std::fs::rename(staged, file)
}
