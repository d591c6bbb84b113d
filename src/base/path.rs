//! The parts of a path that is written with forward slashes, as those in git and in loop files are.

/// Empty at the top.
pub(crate) fn parent(path: &str) -> &str {
    last_slash(path).map_or("", |at| &path[..at])
}

pub(crate) fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |at| &path[at + 1..])
}

/// What follows the last dot of the file's name. Empty if that has none.
pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, end)| end)
}

/// A scan asks this of every file, and a search for a character takes several times as long.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}
