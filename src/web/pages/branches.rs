//! The branches that New task offers. Each run leaves one, and git is slow to list thousands, so they
//! are remembered until any has changed.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::fs::{Lookout, Root};
use crate::base::git::{self, Branch, Git};
use crate::base::memo::Memo;
use crate::work::workflow::Runs;

/// More branches than this are not offered.
const MAX_BRANCHES: usize = 1000;
/// The branches of earlier runs than this many are not offered.
const MAX_RUNS: usize = 20;

static OFFERS: Memo<Offer> = Memo::new();

pub(super) struct Offer {
    pub(super) checked_out: Option<String>,
    pub(super) branches: Vec<BranchOption>,
    lookout: Lookout,
}

#[derive(Serialize)]
pub(super) struct BranchOption {
    reference: String,
    label: String,
}

pub(super) fn offer(root: &Root) -> Result<Arc<Offer>> {
    OFFERS.renew(root.path(), |old| match old {
        Some(old) if old.lookout.saw_no_change() => Ok(old),
        _ => list(root).map(Arc::new),
    })
}

fn list(root: &Root) -> Result<Offer> {
    let lookout = Lookout::post(git::tops(root.path()).take(1).flat_map(git::branch_signs));
    let branches = Git::at(root.path()).branches()?;
    let index = Runs::open(root)?.index()?;
    let earlier = index.journals.iter().rev().skip(MAX_RUNS);
    let earlier: HashSet<&str> = earlier.map(|known| &*known.slot.id).collect();
    let is_offered = |branch: &&Branch| {
        let id = branch.name.rsplit(['-', '/']).next().unwrap_or_default();
        !(branch.name.starts_with("loopgen") && earlier.contains(id))
    };
    let offered = branches.all().into_iter().filter(is_offered);
    let options = offered.take(MAX_BRANCHES).map(|branch| BranchOption {
        reference: branch.reference.clone(),
        label: branch.label(),
    });
    Ok(Offer {
        checked_out: branches.checked_out().map(|branch| branch.name.clone()),
        branches: options.collect(),
        lookout,
    })
}
