//! Whether this loopgen is the one for a project.
//!
//! Only the loop file in the working tree is asked. That of an earlier commit still judges a
//! change, also the change that moves the project to another version.

use std::path::PathBuf;

use loopgen_ir::yaml::Document;
use loopgen_ir::{Loaded, paths, release};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git;

/// Where npm and Python's tools put a project's own programs.
const OWN_PROGRAMS: [&str; 3] = ["node_modules/.bin", ".venv/bin", ".venv/Scripts"];

/// Refuses a project that requires another version.
pub(crate) fn check(root: &Root) -> Result<()> {
    // A file that cannot be read is reported by whatever needs it.
    let text = root.read_text(paths::LOOP_FILE).ok().flatten();
    check_text(&text.unwrap_or_default())
}

fn check_text(text: &str) -> Result<()> {
    Ok(release::check(&Document::new(paths::LOOP_FILE, text))?)
}

/// What `load` makes of `text`, the project's loop file, if this loopgen is one for it.
pub(super) fn load(
    root: &Root,
    text: &str,
    load: impl FnOnce() -> Result<Loaded>,
) -> Result<Loaded> {
    check_text(text)?;
    load().map_err(|error| match later_writer(root) {
        Some(version) => {
            let (message, help) = error.into_message_and_help();
            let otherwise = help.map(|help| format!(". Otherwise: {help}"));
            Error::new(message).help(format!(
                "this file was last applied with loopgen {version}, and this is {}: upgrade to \
                 that{}",
                release::THIS,
                otherwise.unwrap_or_default()
            ))
        }
        None => error,
    })
}

fn later_writer(root: &Root) -> Option<String> {
    let manifest: Value = serde_json::from_str(&root.read_text(paths::MANIFEST).ok()??).ok()?;
    let version = manifest["loopgen"].as_str()?;
    release::is_later(version).then(|| version.to_owned())
}

/// The loopgen that is installed in the project, if the project requires another than this one.
pub(crate) fn pinned_copy(root: &Root) -> Option<PathBuf> {
    check(root).err()?;
    let top = git::tops(root.path()).next();
    let folders = std::iter::once(root.path()).chain(top);
    let programs = folders.flat_map(|folder| OWN_PROGRAMS.map(|own| folder.join(own)));
    which::which_in("loopgen", std::env::join_paths(programs).ok(), root.path()).ok()
}
