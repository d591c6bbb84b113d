//! Whether this loopgen is the one for a project.
//!
//! Only the loop file in the working tree is asked, and only as work begins. So an earlier commit's
//! rules still judge the change that moves the pin, and an agent that edits it ends nothing.

use loopgen_ir::yaml::Document;
use loopgen_ir::{paths, release};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::fs::Root;

/// Refuses a project that requires another version.
pub(crate) fn check(root: &Root) -> Result<()> {
    // A file that cannot be read is reported by whatever needs it.
    let text = root.read_text(paths::LOOP_FILE).ok().flatten();
    let text = text.unwrap_or_default();
    Ok(release::check(&Document::new(paths::LOOP_FILE, &text))?)
}

/// The `error` of loading the project's loop file, with the later version that may know better.
pub(super) fn explain(root: &Root, error: Error) -> Error {
    let Some(version) = later_writer(root).filter(|_| check(root).is_ok()) else {
        return error;
    };
    let (message, help) = error.into_message_and_help();
    let otherwise = help.map(|help| format!(". Otherwise: {help}"));
    Error::new(message).help(format!(
        "this file was last applied with loopgen {version}, and this is {}: upgrade to that{}",
        release::THIS,
        otherwise.unwrap_or_default()
    ))
}

fn later_writer(root: &Root) -> Option<String> {
    let manifest: Value = serde_json::from_str(&root.read_text(paths::MANIFEST).ok()??).ok()?;
    let version = manifest["loopgen"].as_str()?;
    release::is_later(version).then(|| version.to_owned())
}
