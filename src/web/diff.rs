//! A change to a file, as numbered lines for a page.

pub(super) use crate::base::patch::FileDiff;
use crate::compile::Change;
use crate::compile::diff::Diff;

impl FileDiff {
    pub(super) fn of(change: &Change) -> Self {
        Self {
            path: change.path.clone(),
            ..Self::single(&Diff::of(change).patch())
        }
    }
}
