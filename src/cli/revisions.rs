//! Loops that differ from their templates: showing how, and asking whether to rewrite them.

use loopgen_ir::paths;
use serde_json::{Value, json};

use super::console::Console;
use super::{changes, prompt};
use crate::base::error::Result;
use crate::compile::Change;
use crate::compile::diff::Diff;
use crate::project::revision::Revision;

/// Shows each that is yet to be made, and returns the ids of those that the person wants.
pub(super) fn offer(console: &Console, revisions: &[Revision]) -> Result<Vec<String>> {
    let mut wanted = Vec::new();
    for revision in revisions.iter().filter(|revision| !revision.is_made) {
        show(console, revision);
        if !revision.is_editable {
            advise(console, revision);
            continue;
        }
        prompt::discard_typing();
        let question = format!(
            "Rewrite `{}` like this? The lines marked - are lost.",
            revision.id
        );
        if prompt::confirm(&question, false)? {
            wanted.push(revision.id.clone());
        }
    }
    Ok(wanted)
}

/// Shows each, where nobody is asked.
pub(super) fn report(console: &Console, revisions: &[Revision]) {
    for revision in revisions.iter().filter(|_| !console.is_json()) {
        show(console, revision);
        if !revision.is_made {
            advise(console, revision);
        }
    }
}

/// Names each that is not made, beside a patch that must hold nothing else.
pub(super) fn mention(console: &Console, revisions: &[Revision]) {
    for Revision { id, .. } in revisions.iter().filter(|revision| !revision.is_made) {
        console.note(format!(
            "The loop `{id}` differs from its template. Add --replace-loops to see how."
        ));
    }
}

/// A `plan` for `--json`, with its revisions.
pub(super) fn added_to(mut plan: Value, revisions: &[Revision]) -> Value {
    let one = |revision: &Revision| {
        json!({
            "loop": revision.id,
            "diff": Diff::of(&change(revision)).patch(),
            "lostComments": revision.lost_comments,
            "replaced": revision.is_made,
        })
    };
    plan["templateDifferences"] = revisions.iter().map(one).collect();
    plan
}

fn show(console: &Console, revision: &Revision) {
    console.print(format!(
        "The loop `{}` (-) differs from its template (+):",
        revision.id
    ));
    changes::print_diff(console, &change(revision));
    for comment in &revision.lost_comments {
        console.print(format!("Rewriting it loses your comment: {comment}"));
    }
}

fn advise(console: &Console, revision: &Revision) {
    let advice = if revision.is_editable {
        "To take the template's version, run this in a terminal without --yes, or add \
         --replace-loops."
    } else {
        "The file's layout or its YAML anchors leave that edit to you."
    };
    console.print(format!("`{}` stays as it is. {advice}", revision.id));
}

fn change(revision: &Revision) -> Change {
    Change::new(
        paths::LOOP_FILE,
        Some(revision.before.encode()),
        Some(revision.after.encode()),
    )
}
