//! Which of a project's other checkouts have an open gate.
//!
//! Every workflow run leaves a worktree until it is cleaned, so there may be thousands. A process
//! then looks into them all only when one has opened a gate, and otherwise every few seconds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use loopgen_ir::paths;

use super::desk;
use crate::base::error::Result;
use crate::base::fs::{Lookout, Root, Stamp};
use crate::base::git;
use crate::base::memo::Memo;
use crate::project;

/// This many worktrees are cheap enough to look into every time.
const FEW: usize = 10;

static SURVEYS: Memo<Survey> = Memo::new();

struct Survey {
    /// The main checkout, and the worktrees that had a gate.
    checkouts: Vec<Root>,
    worktrees: usize,
    lookout: Lookout,
}

/// The checkouts besides `root` that may have one.
pub(super) fn checkouts(root: &Root) -> Result<Vec<Root>> {
    let survey = SURVEYS.renew(root.path(), |old| match old {
        Some(old) if old.worktrees > FEW && old.lookout.is_quiet() => Ok(old),
        _ => Survey::of(root),
    })?;
    Ok(survey.checkouts.clone())
}

/// Text that changes whenever a gate opens or closes in any checkout.
pub(crate) fn pulse(root: &Root) -> Result<String> {
    let survey = SURVEYS.renew(root.path(), |_| Survey::of(root))?;
    let all = survey.checkouts.iter().chain([root]);
    let stamps: Vec<_> = all
        .map(|it| Stamp::of(&it.path().join(desk::FILE)))
        .collect();
    Ok(format!("{stamps:?}"))
}

/// Has a survey that is remembered notice a gate that `root` has just opened. If nothing can be
/// made in the main checkout, it does so a moment later.
pub(super) fn announce(root: &Root) {
    if let Ok(home) = project::main_checkout(root) {
        Lookout::alert(&home.path().join(paths::LOCAL));
    }
}

impl Survey {
    fn of(root: &Root) -> Result<Arc<Self>> {
        let home = project::main_checkout(root)?;
        let lookout = Lookout::post([home.path().join(paths::LOCAL)]);
        let ours = git::tops(root.path()).next();
        let inside = ours.and_then(|top| root.path().strip_prefix(top).ok());
        let file = inside.unwrap_or(Path::new("")).join(desk::FILE);
        let tops = ours.map(git::linked_tops).unwrap_or_default();
        // A desk is emptied whenever it has no open gate.
        let is_in_use = |top: &&PathBuf| top.join(&file).metadata().is_ok_and(|it| it.len() > 0);
        let in_use = tops.iter().filter(is_in_use);
        let mut checkouts = vec![home.clone()];
        let real = in_use.filter_map(|top| dunce::canonicalize(top).ok());
        let others = real.filter_map(|top| project::counterpart(root, &top));
        checkouts.extend(others.filter(|other| *other != home));
        checkouts.retain(|other| other != root);
        Ok(Arc::new(Self {
            checkouts,
            worktrees: tops.len(),
            lookout,
        }))
    }
}
