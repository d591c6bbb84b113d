//! Single runs: the latest of them, or one by its id.

use std::cmp::Reverse;

use serde::Serialize;

use super::brief::{Brief, StepPlace};
use super::filter::Filter;
use super::integrity::{self, Integrity};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::evidence::attest::{Bundles, Tier, Verifier};
use crate::evidence::ledger::{Entry, Ledger, RunResult, Since};

/// A shorter start of an id would be met by chance.
const MIN_ID_CHARS: usize = 4;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Logged {
    #[serde(flatten)]
    pub(crate) entry: Entry,
    pub(crate) result: RunResult,
    pub(crate) signature: Tier,
    /// The workflow run that it is a step of, if it is the verdict of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) run: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) step: Option<StepPlace>,
}

/// The newest first.
pub(crate) fn log(
    root: &Root,
    filter: &Filter<'_>,
    since: Option<&Since>,
    limit: usize,
    verifier: Option<&Verifier>,
) -> Result<(Vec<Logged>, Integrity)> {
    let mut runs = Vec::new();
    let keep_newest = |runs: &mut Vec<(usize, Entry)>| {
        runs.sort_by_key(|(position, entry)| Reverse((entry.timestamp, *position)));
        runs.truncate(limit);
    };
    let mut positions = 0..;
    let integrity = integrity::survey(&Ledger::open(root)?.parts()?, Some(root), |_, entry| {
        if Since::covers(since, &entry) && filter.admits(&Brief::of(&entry)) {
            runs.extend(positions.next().map(|position| (position, entry)));
        }
        if runs.len() / 2 > limit {
            keep_newest(&mut runs);
        }
    })?;
    keep_newest(&mut runs);
    let bundles = Bundles::of_project(root)?;
    let logged = runs
        .into_iter()
        .map(|(_, it)| Logged::of(it, &bundles, verifier));
    Ok((logged.collect(), integrity))
}

/// The one run of those `found` whose hash or `entryId` starts with `id`.
pub(crate) fn the_one<T>(id: &str, mut found: impl Iterator<Item = T>) -> Result<T> {
    let help = "`loopgen audit log` lists the runs with their ids";
    if id.len() < MIN_ID_CHARS {
        let message = format!("an entry's id has at least {MIN_ID_CHARS} characters");
        return Err(Error::new(message).help(help));
    }
    let id = id.escape_debug();
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(only),
        (Some(_), Some(_)) => {
            Err(Error::new(format!("several entries start with `{id}`")).help("give more of it"))
        }
        (None, _) => Err(Error::new(format!("the ledger has no entry `{id}`")).help(help)),
    }
}

impl Logged {
    pub(crate) fn of(entry: Entry, bundles: &Bundles, verifier: Option<&Verifier>) -> Self {
        Self {
            result: entry.result(),
            signature: Tier::of(&entry, bundles, verifier),
            run: None,
            step: None,
            entry,
        }
    }

    /// With the place in a workflow run that `brief` has, if any.
    pub(crate) fn placed_as(self, brief: &Brief) -> Self {
        Self {
            run: brief.run.clone().filter(|_| brief.step.is_some()),
            step: brief.step.as_deref().cloned(),
            ..self
        }
    }
}
