//! All that needs a person, whoever asks, and the one way to decide it.
//!
//! Each need is a gate with choices, also where its asker keeps none: a run that has halted, and a
//! goal that is out of quota.

mod decided;
mod need;

pub(crate) use decided::{Decided, lately};
pub(crate) use need::{Need, Owner, Response, Settled};

use super::goal::{self, Goals};
use super::workflow::{self, DocumentEdit, Runs};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::text::count;
use crate::evidence::{gate, review};

/// All that needs a person, the longest wait first, and why anything could not be read.
pub(crate) fn open(root: &Root) -> Result<(Vec<Need>, Vec<Error>)> {
    let (runs, mut problems) = Runs::open(root)?.unended()?;
    let (goals, unread) = Goals::open(root)?.unended()?;
    let (reviews, damaged) = review::all(root);
    let now = clock::now()?;
    let mut needs: Vec<Need> = runs
        .into_iter()
        .filter_map(|(handle, run)| Need::of_run(handle, run))
        .collect();
    for (handle, mut goal) in goals {
        let own = handle.needs(&mut goal, now).into_iter();
        needs.extend(own.map(|waiting| Need::of_goal(handle.clone(), waiting)));
    }
    needs.extend(reviews.into_iter().map(Need::of_review));
    needs.sort_by_key(|need| need.gate.opened_at);
    problems.extend(damaged.into_iter().chain(unread));
    Ok((needs, problems))
}

/// How many things need a person. What cannot be read is not counted.
pub(crate) fn size(root: &Root) -> usize {
    open(root).map_or(0, |(needs, _)| needs.len())
}

/// What an agent should know of the open goals and gates, a line for each.
pub(crate) fn news(root: &Root) -> Vec<String> {
    let waiting = Some(size(root)).filter(|gates| *gates > 0).map(|gates| {
        format!(
            "Waiting for a person, in `loopgen inbox`: {}. You cannot decide a gate.",
            count(gates, "gate")
        )
    });
    goal::news(root).into_iter().chain(waiting).collect()
}

/// The open gate that `name` means: by its id, or by its run, its step or its todo if only one fits.
pub(crate) fn find(root: &Root, name: &str) -> Result<Need> {
    if let Some((goal, _)) = name.split_once('/') {
        let handle = Goals::open(root)?.find(goal)?;
        let waiting = goal::waiting(&handle, name)?;
        return Ok(Need::of_goal(handle, waiting));
    } else if let Some((run, number)) = name.split_once('.') {
        let handle = Runs::open(root)?.find(run)?;
        let id = format!("{}.{number}", handle.id);
        let run = handle.load()?;
        if !workflow::is_halt_gate(&id) {
            run.question(&id)?;
        }
        return Need::of_run(handle, run)
            .filter(|need| need.gate.id == id)
            .ok_or_else(|| gate::unknown(&id));
    }
    let (mut needs, _) = open(root)?;
    needs.retain(|need| need.is_called(name));
    if needs.len() > 1 {
        let ids: Vec<&str> = needs.iter().map(|need| need.gate.id.as_str()).collect();
        let message = format!("`{name}` could be any of the gates {}", ids.join(", "));
        return Err(Error::new(message).help("give its id"));
    }
    needs.pop().ok_or_else(|| gate::unknown(name))
}

/// Records a decision, with an `edit` of the gate's document, and leaves a line about it. It drives no
/// run on.
pub(crate) fn decide(
    root: &Root,
    need: &Need,
    response: Response<'_>,
    edit: Option<DocumentEdit>,
) -> Result<Settled> {
    let settled = need.settle(response, edit)?;
    // The decision stands without its line, and must not look as if it had failed.
    let _ = decided::note(root, need, &settled);
    Ok(settled)
}
