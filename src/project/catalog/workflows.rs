//! The workflows that a project can run, and which of them suits a task.

use std::cmp::Reverse;
use std::collections::HashSet;

use include_dir::include_dir;
use loopgen_ir::paths;
use loopgen_ir::workflow::{self, Workflow};

use super::{Item, Origin, Shelf};
use crate::base::error::Result;
use crate::project::team::Kind;

pub(crate) static WORKFLOWS: Shelf = Shelf {
    noun: "workflow",
    built_in: include_dir!("$CARGO_MANIFEST_DIR/templates/workflows"),
    folder: paths::WORKFLOWS,
    shared: Kind::Workflow,
};

/// For a task that gives no hint: it is the one that asks a person before it changes anything.
pub(crate) const FALLBACK_WORKFLOW: &str = "plan-build-review";

/// Parses an item of [`WORKFLOWS`].
pub(crate) fn workflow(item: &Item) -> Result<Workflow> {
    Ok(workflow::load(&item.id, &item.document()?)?)
}

/// A workflow that suits a task.
pub(crate) struct Suggestion<'a> {
    pub(crate) workflow: &'a Workflow,
    /// Its keywords that the task holds. None, if no workflow's do.
    pub(crate) matched: Vec<&'a str>,
}

/// The workflows whose name or keywords are in `task`, best first, or else the fallback. No model
/// is asked.
pub(crate) fn suggest_workflows<'a>(
    task: &str,
    all: &'a [(Item, Workflow)],
) -> Vec<Suggestion<'a>> {
    let task = stems(task);
    let mut ranked = Vec::new();
    for (item, workflow) in all {
        let phrases = workflow.keywords.iter().chain([&workflow.name]);
        let mut found: Vec<_> = phrases
            .map(|phrase| (stems(phrase), phrase.as_str()))
            .collect();
        let mut seen = HashSet::new();
        found.retain(|(stems, _)| weight(stems, &task) > 0 && seen.insert(stems.clone()));
        let score: usize = found.iter().map(|(stems, _)| weight(stems, &task)).sum();
        let matched = found.into_iter().map(|(_, phrase)| phrase).collect();
        ranked.push((
            (score, item.origin != Origin::BuiltIn),
            Suggestion { workflow, matched },
        ));
    }
    let has_hint = ranked.iter().any(|((score, _), _)| *score > 0);
    ranked.retain(|((score, _), one)| {
        if has_hint {
            *score > 0
        } else {
            one.workflow.name == FALLBACK_WORKFLOW
        }
    });
    ranked.sort_by_key(|(rank, _)| Reverse(*rank));
    ranked
        .into_iter()
        .map(|(_, suggestion)| suggestion)
        .collect()
}

/// A longer phrase says more, and so does the one that a task starts with, which is usually its
/// verb.
fn weight(phrase: &[String], task: &[String]) -> usize {
    match task
        .windows(phrase.len().max(1))
        .position(|words| words == phrase)
    {
        Some(0) => 2 * phrase.len().pow(2),
        Some(_) => phrase.len().pow(2),
        None => 0,
    }
}

/// The words of `text` without articles and common endings, so that "the tests are failing" holds
/// "test fail".
fn stems(text: &str) -> Vec<String> {
    let stem = |word: &str| {
        let endings = ["ies", "ing", "ed", "es", "s", "e", "y"];
        endings
            .iter()
            .filter_map(|ending| word.strip_suffix(ending))
            .find(|stem| stem.len() >= 3 && !(word.ends_with("ss") && stem.ends_with('s')))
            .unwrap_or(word)
            .to_owned()
    };
    let text = text.to_lowercase();
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !["", "a", "an", "the", "is", "are", "please"].contains(word))
        .map(stem)
        .collect()
}
