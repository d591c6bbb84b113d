//! Gathers every command that might be a check, from every source, each with its trace.

mod candidate;
mod checkout;
mod gatherer;
mod lines;
mod parts;
mod stack;

use std::collections::HashSet;

pub(super) use candidate::{Candidate, FoundIn};
use gatherer::Gatherer;

use super::ecosystems::DetectedProject;
use super::repo::Repo;
use super::{ci, guides};

/// The candidates for `projects`, and for the root even if it holds none.
pub(super) fn gather<'a>(
    repo: &Repo,
    projects: impl Iterator<Item = &'a DetectedProject>,
) -> Vec<Candidate> {
    let mut gatherer = Gatherer::new(repo, Vec::new());
    let projects: Vec<_> = projects.collect();
    let folders = folders(projects.iter().copied());
    gatherer.projects(&folders, &projects);
    let mut seen = HashSet::new();
    let ci_scripts = ci::scripts(repo);
    for script in ci_scripts
        .iter()
        .filter(|it| seen.insert((it.text.clone(), it.dir.clone(), it.aside.is_some())))
    {
        gatherer.lines(script, || FoundIn::Ci {
            is_variant: script.is_variant,
        });
    }
    for script in guides::scripts(repo) {
        gatherer.lines(&script, || FoundIn::Guide);
    }
    gatherer.parts(&folders, |_| true);
    gatherer.mark_stacks(&ci_scripts);
    gatherer.all
}

/// `all`, which was gathered for `known`, with the candidates of `parts` added, and with their
/// conventions alone.
pub(super) fn widen<'a>(
    repo: &Repo,
    mut all: Vec<Candidate>,
    known: impl Iterator<Item = &'a DetectedProject>,
    parts: impl Iterator<Item = &'a DetectedProject>,
) -> Vec<Candidate> {
    all.retain(|it| !matches!(it.origin, FoundIn::Convention { .. }));
    let mut gatherer = Gatherer::new(repo, all);
    let known = folders(known);
    let parts: Vec<_> = parts.collect();
    let mut new = folders(parts.iter().copied());
    new.retain(|dir| !known.contains(dir));
    gatherer.projects(&new, &parts);
    // A sound task of one tool is better than that tool by itself, and there may be thousands.
    gatherer.parts(&new, |whole| {
        let trace = &whole.trace;
        let is_sound = trace.defects.is_empty() && trace.discard.is_none();
        !whole.dir.is_empty() && (!is_sound || trace.steps.len() > 1)
    });
    gatherer.mark_stacks(&ci::scripts(repo));
    gatherer.all
}

/// The root and those of `projects`, sorted.
fn folders<'a>(projects: impl Iterator<Item = &'a DetectedProject>) -> Vec<&'a str> {
    let mut folders: Vec<_> = projects.map(|it| it.dir.as_str()).chain([""]).collect();
    folders.sort_unstable();
    folders.dedup();
    folders
}
