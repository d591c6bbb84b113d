//! Changes a workflow file one [`Edit`] at a time, keeping its comments and layout.
//!
//! ```text
//! text ─ parse ─▶ data ─ edit ─▶ new data ─ splice ─▶ new text
//! ```
//!
//! The text need not be a sound workflow before or after: a person passes through broken states on the way to a good one.

mod edit;
mod splice;
#[cfg(test)]
mod tests;

pub(crate) use edit::Edit;
use loopgen_ir::yaml::Document;
use loopgen_ir::{check_id, paths};
use serde_json::Value;
pub(crate) use splice::lost_comments;

use crate::catalog::{Origin, WORKFLOWS};
use crate::error::{Error, Result};
use crate::fs::{Root, Text};
use crate::plan::Change;

/// `text` with `edit` made.
pub(crate) fn revise(text: &str, edit: &Edit<'_>) -> Result<String> {
    let old: Value = Document::new("the workflow", text).parse()?;
    let mut new = old.clone();
    edit.apply(&mut new)?;
    Ok(splice::splice(text, &old, &new))
}

/// The change that saves `text` as the project's workflow `name`, in the encoding and line endings that its file has.
pub(crate) fn saving(root: &Root, name: &str, text: &str) -> Result<Change> {
    check_id(name).map_err(|rule| Error::new(format!("`{name}` cannot name a workflow")).help(rule))?;
    let own = WORKFLOWS.list(root)?.into_iter().find(|item| item.id == name && item.origin == Origin::Project);
    let path = root.confine(&own.map_or_else(|| format!("{}/{name}.yaml", paths::WORKFLOWS), |item| item.file))?;
    let before = root.read(&path)?;
    let old = Text::decode(before.as_deref().unwrap_or_default(), &path)?;
    let new = Text { content: old.in_own_endings(text), encoding: old.encoding };
    Ok(Change::new(&path, before, Some(new.encode())))
}
