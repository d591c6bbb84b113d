//! The wizard's last step: the plan that the form leads to, and the write.
//!
//! The review carries a fingerprint of each change that it shows. Apply works the plan out again
//! from the same form, and writes it only if it is the same plan.

use std::collections::BTreeSet;

use loopgen_ir::paths;
use serde::Serialize;

use super::form::{self, Form};
use crate::base::error::{Error, Result};
use crate::base::hash;
use crate::base::text::listing;
use crate::compile::{Change, Conflict, Plan};
use crate::project;
use crate::project::import::{Answers, Keep, Report};
use crate::project::selection::Selection;
use crate::project::update::Wanted;
use crate::web::diff::FileDiff;
use crate::web::view;
use crate::web::visit::{Reply, Visit};

#[derive(Serialize)]
struct ReviewPart<'a> {
    files: Vec<ReviewedFile>,
    writes: usize,
    unchanged: usize,
    warnings: &'a [String],
    imported: Option<&'a Report>,
    weights: Vec<String>,
}

#[derive(Serialize)]
struct ReviewedFile {
    diff: FileDiff,
    action: &'static str,
    conflict: Option<&'static str>,
    fingerprint: Option<String>,
}

#[derive(Serialize)]
struct OvertakenPart {}

pub(in crate::web) fn review(visit: &Visit) -> Result<Reply> {
    if is_overtaken(visit)? {
        return view::page(visit, "overtaken.html", &OvertakenPart {});
    }
    let (plan, kept) = plan(visit)?;
    let changes = plan.changes();
    let mut shown: Vec<(&Change, bool)> = changes
        .iter()
        .map(|change| (change, true))
        .chain(kept.iter().map(|change| (change, false)))
        .collect();
    shown.sort_by_key(|(change, _)| (change.conflict.is_none(), place_in_tree(&change.path)));
    let files = shown.into_iter().map(|(change, is_written)| ReviewedFile {
        diff: FileDiff::of(change),
        action: change.action(),
        conflict: change.conflict.map(Conflict::reason),
        fingerprint: is_written.then(|| fingerprint(change)),
    });
    let part = ReviewPart {
        files: files.collect(),
        writes: changes.len(),
        unchanged: plan.unchanged,
        warnings: &plan.warnings,
        imported: plan.import.as_ref(),
        weights: plan.weights().iter().map(ToString::to_string).collect(),
    };
    view::page(visit, "review.html", &part)
}

pub(in crate::web) fn apply(visit: &Visit) -> Result<Reply> {
    if is_overtaken(visit)? {
        return Err(Error::new(format!(
            "nothing was written, because {} has changed since this page was opened",
            paths::LOOP_FILE
        ))
        .help("refresh the diff, which keeps your changes, and apply again"));
    }
    let (plan, _) = plan(visit)?;
    let now: BTreeSet<String> = plan.changes().iter().map(fingerprint).collect();
    let shown: BTreeSet<String> = visit.all("shown").map(str::to_owned).collect();
    let mut differing: Vec<String> = now
        .symmetric_difference(&shown)
        .map(|print| print.split_once(' ').map_or("", |(_, path)| path))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(str::to_owned)
        .collect();
    if differing.len() > 1 {
        differing.retain(|path| path != paths::MANIFEST);
    }
    if !differing.is_empty() {
        return Err(Error::new(format!(
            "nothing was written, because the files have changed since this diff: {}",
            listing(&differing)
        ))
        .help("refresh the diff, read it, and apply again"));
    }
    plan.apply()?;
    Ok(visit.redirect(&format!("setup/done?files={}", now.len())))
}

/// Whether the loop file is no longer the one that the form shows.
fn is_overtaken(visit: &Visit) -> Result<bool> {
    let now = form::version(visit.root())?;
    Ok(visit.given("seen").is_some_and(|seen| seen != now))
}

/// The plan for the form, and the conflicts that it leaves out because nobody said to overwrite
/// them.
fn plan(visit: &Visit) -> Result<(Plan, Vec<Change>)> {
    let ids = |name| visit.all(name).map(str::to_owned).collect::<Vec<_>>();
    let mut amendments = Vec::new();
    if let Some(loaded) = project::load_if_any(visit.root())? {
        let form = Form::of(&loaded);
        amendments = form.amendments(visit)?;
        if visit.given("seen").is_some() {
            amendments.extend(form.amendments_of_ticks(visit));
        }
    }
    let selection = Selection {
        templates: Some(ids("template")),
        adapters: Some(ids("adapter")),
        amendments,
        is_whole: true,
        commands: visit.given("update").map(|_| Wanted {
            replace: ids("update"),
            ..Wanted::default()
        }),
        minimal: visit.given("minimal").is_some(),
        personal: visit.given("personal").is_some(),
        import: visit.given("import").map(|_| answers(visit)),
        ..Selection::default()
    };
    let mut plan = Plan::select(visit.root(), selection, |_, selection, seed| {
        let first = project::parse(paths::LOOP_FILE, &seed.render())?;
        selection.amendments = Form::of(&first).amendments(visit)?;
        Ok(())
    })?;

    let mut kept = plan.declinable();
    kept.retain(|change| {
        change.conflict.is_some() && visit.all("overwrite").all(|path| path != change.path)
    });
    for change in &kept {
        plan.decline(&change.path);
    }
    Ok((plan, kept))
}

/// Each answer is the id of a difference and what to keep of it.
fn answers(visit: &Visit) -> Answers {
    let answer = |value: &str| {
        let (id, word) = value.split_once(' ')?;
        let (_, keep) = Keep::ALL.into_iter().find(|(name, _)| *name == word)?;
        Some((id.to_owned(), keep))
    };
    visit.all("keep").filter_map(answer).collect()
}

/// Sorts a folder's files before its folders, and loopgen's own folder, with the loop file at its
/// head, first of all.
fn place_in_tree(path: &str) -> (bool, Vec<&str>, bool, &str) {
    let mut parts: Vec<&str> = path.split('/').collect();
    let name = parts.pop().unwrap_or_default();
    (
        parts.first() != Some(&paths::HOME),
        parts,
        path != paths::LOOP_FILE,
        name,
    )
}

/// Stands for a change's bytes before and after, and ends in its path.
fn fingerprint(change: &Change) -> String {
    let sides = [&change.before, &change.after].map(|side| side.as_ref().map(hash::sha256));
    format!("{} {}", hash::sha256(format!("{sides:?}")), change.path)
}
