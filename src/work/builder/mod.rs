//! Changes a workflow file one [`Edit`] at a time, keeping its comments and layout.
//!
//! ```text
//! text ─ parse ─▶ data ─ edit ─▶ new data ─ YamlEditor ─▶ new text
//! ```
//!
//! The text need not be a sound workflow before or after: a person passes through broken states on
//! the way to a good one.

mod edit;
mod files;
#[cfg(test)]
mod tests;

pub(crate) use edit::{Edit, first_outcome};
pub(crate) use files::{
    Shelving, check_name, named, removal, renaming, saving, seen, seen_now, shared_keywords,
};
use loopgen_ir::workflow;
use loopgen_ir::yaml::{Document, to_block};
use serde_json::Value;

use crate::base::error::Result;
use crate::base::fs::Text;
use crate::project::yaml_editor::YamlEditor;

/// `text` with `edit` made. Where that cannot be done in place, as with anchors, the whole file is
/// written afresh.
pub(crate) fn revise(text: &str, edit: &Edit<'_>) -> Result<String> {
    let mut data: Value = Document::new("the workflow", text).parse()?;
    edit.apply(&mut data)?;
    let mut editor = YamlEditor {
        file: Text {
            content: text.to_owned(),
            encoding: None,
        },
        one_line_keys: &["next"],
    };
    Ok(editor
        .update(&data)
        .map_or_else(|| to_block(&data, 0), |()| editor.file.content))
}

/// `text` without the `unwanted` among its keywords.
pub(crate) fn without_keywords(text: &str, unwanted: &[String]) -> Result<String> {
    let Some(mut workflow) = workflow::sketch("", &Document::new("", text)) else {
        return Ok(text.to_owned());
    };
    let all = workflow.keywords.len();
    workflow.keywords.retain(|word| !unwanted.contains(word));
    let value = match workflow.keywords.len() {
        left if left == all => return Ok(text.to_owned()),
        0 => Value::Null,
        _ => workflow.keywords.into(),
    };
    let keys = vec!["keywords"];
    revise(text, &Edit::Set { keys, value })
}
