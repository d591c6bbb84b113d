//! A manifest that two branches both changed.

use loopgen_ir::paths;

use super::owned::Owned;
use super::{manifest, reconcile};
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::git::Git;

/// Makes it list what either side does, and stages it. Says whether it was in conflict.
pub(crate) fn resolve_manifest(root: &Root) -> Result<bool> {
    let text = root.read_text(paths::MANIFEST)?.unwrap_or_default();
    if !text.lines().any(|line| line.starts_with("<<<<<<<")) {
        return Ok(false);
    }
    let git = Git::at(root.path());
    let is_unmerged = !git.unmerged(&[paths::MANIFEST])?.is_empty();
    let side = |stage: u8, marker| {
        let bytes = if is_unmerged {
            git.bytes(&[
                "cat-file",
                "blob",
                &format!(":{stage}:./{}", paths::MANIFEST),
            ])?
        } else {
            one_side(&text, marker).into_bytes()
        };
        manifest::parse(&bytes, &mut Vec::new())
    };
    let mut owned = side(2, "<<<<<<<")?;
    for (path, theirs) in side(3, "=======")? {
        let fits = |record: &Owned| {
            let real = root.confine(&path);
            let outcome =
                real.and_then(|real| reconcile::file(root, &real, None, Some(record), None));
            outcome.is_ok_and(|outcome| outcome.change.conflict.is_none())
        };
        match (owned.get_mut(&path), theirs) {
            (Some(Owned::Entries(ours)), Owned::Entries(theirs)) => ours.absorb(theirs),
            (Some(ours), _) if fits(ours) => {}
            (_, theirs) => _ = owned.insert(path, theirs),
        }
    }
    root.write(
        paths::MANIFEST,
        &manifest::render(&owned).unwrap_or_default(),
    )?;
    if is_unmerged {
        git.text(&["add", "--", paths::MANIFEST])?;
    }
    Ok(true)
}

/// The text, with of each conflict only the part that follows `marker`.
fn one_side(text: &str, marker: &str) -> String {
    let mut is_kept = true;
    let keep = |line: &&str| match line.get(..marker.len()) {
        Some(start @ ("<<<<<<<" | "|||||||" | "=======" | ">>>>>>>")) => {
            is_kept = start == marker || start == ">>>>>>>";
            false
        }
        _ => is_kept,
    };
    text.split_inclusive('\n').filter(keep).collect()
}
