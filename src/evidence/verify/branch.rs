//! Where the branch that is checked out began, so that committing work does not take it out of the
//! change.
//!
//! Only long-lived branches and a declared parent hold what is not this branch's. Any other, such
//! as a backup or this branch's own copy on a remote, may hold the very commits that are to be
//! judged.

use super::base::Base;
use crate::base::error::{Error, Result};
use crate::base::git::{Branch, Branches, Git};

/// The newest commit in the history of `head` that this branch did not add, unless that is `head`
/// itself.
pub(super) fn start(git: &Git, head: &str) -> Result<Option<Base>> {
    let all = git.branches()?;
    let own = all.checked_out();
    let upstream = own.and_then(|own| all.upstream(own));
    let mut others = all.trunks();
    let is_trunk = |name: &str| others.iter().any(|trunk| trunk.name == name);
    if let Some(own) = own.filter(|own| is_trunk(&own.name)) {
        // A long-lived branch has added what it has not pushed.
        others.retain(|trunk| trunk.remote.is_some());
        others.extend(upstream);
        if upstream.is_none() && others.iter().all(|trunk| trunk.name != own.name) {
            return Ok(None);
        }
    } else if let Some(parent) = own
        .zip(upstream)
        .and_then(|(own, upstream)| parent(git, own, upstream))
    {
        others.insert(0, parent);
    } else if others.is_empty() {
        return without_trunk(git, head, &all, own, upstream);
    }

    if others.iter().any(|other| other.commit == head) && git.being_merged()?.is_none() {
        return Ok(None);
    }
    let references: Vec<&str> = others
        .iter()
        .map(|other| other.reference.as_str())
        .collect();
    let Some(fork) = git.fork_point(head, &references)? else {
        // Otherwise the histories are unrelated, as that of a branch for a web site is.
        return if git.is_shallow() {
            Err(too_shallow(git))
        } else {
            without_trunk(git, head, &all, own, upstream)
        };
    };
    if fork == head {
        return Ok(None);
    }
    let holders = git.text(
        &[
            &["for-each-ref", "--format=%(refname)", "--contains", &fork],
            &references[..],
        ]
        .concat(),
    )?;
    let holder = others
        .iter()
        .find(|other| holders.lines().any(|line| line == other.reference));
    Ok(Some(base_at(fork, holder.copied())))
}

/// With no long-lived branch to go by: where the branch left its upstream, or else where it was
/// made.
fn without_trunk(
    git: &Git,
    head: &str,
    all: &Branches,
    own: Option<&Branch>,
    upstream: Option<&Branch>,
) -> Result<Option<Base>> {
    // Such a clone of one branch, as CI makes for a push, cannot show what that branch has added.
    if all.has_remote() && git.is_shallow() {
        return Err(too_shallow(git));
    }
    let Some(own) = own else { return Ok(None) };
    let log = reflog(git, own);
    let created = log
        .lines()
        .last()
        .and_then(|line| Some(line.split_once(" branch: Created from ")?.0));
    let start = match (upstream, created) {
        (Some(upstream), _) => upstream.reference.as_str(),
        (None, Some(commit)) => commit,
        (None, None) => return Ok(None),
    };
    let fork = git
        .ask(&["merge-base", head, start])?
        .filter(|fork| fork != head);
    Ok(fork.map(|fork| base_at(fork, upstream)))
}

/// The commit `fork`, named after the branch that holds it if there is one.
fn base_at(fork: String, holder: Option<&Branch>) -> Base {
    match holder {
        Some(holder) => Base::named(holder.label(), Some(fork)),
        None => Base::at(&fork),
    }
}

/// The upstream of a stacked branch is its parent, unless it is only where the branch is pushed to.
fn parent<'a>(git: &Git, own: &Branch, upstream: &'a Branch) -> Option<&'a Branch> {
    let is_copy = upstream.name == own.name
        || reflog(git, upstream)
            .lines()
            .any(|line| line.ends_with("update by push"));
    (!is_copy).then_some(upstream)
}

/// A commit and what happened on each line, the newest first. Git need not keep one.
fn reflog(git: &Git, branch: &Branch) -> String {
    let log = [
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "--format=%H %gs",
        &branch.reference,
        "--",
    ];
    git.text(&log).unwrap_or_default()
}

fn too_shallow(git: &Git) -> Error {
    let fetch = git.missing_history("fetch the branch that it started from");
    Error::new("cannot tell where this branch began, so what it has committed would go unjudged")
        .help(format!(
            "{fetch}; or pass `--base HEAD` to judge only what is not committed"
        ))
}
