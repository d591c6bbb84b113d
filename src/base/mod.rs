//! Plumbing that knows nothing of loops: errors, text, files, processes, git and the journal.

pub(crate) mod clock;
pub(crate) mod error;
pub(crate) mod fs;
pub(crate) mod git;
pub(crate) mod hash;
pub(crate) mod journal;
pub(crate) mod mask;
pub(crate) mod memo;
pub(crate) mod page;
pub(crate) mod patch;
pub(crate) mod path;
pub(crate) mod process;
pub(crate) mod shell;
pub(crate) mod spend;
pub(crate) mod text;
