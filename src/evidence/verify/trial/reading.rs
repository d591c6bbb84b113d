//! What a trial finds out while its checks run, since none of them waits for it.

use crate::base::error::Result;
use crate::evidence::ledger::Actor;
use crate::evidence::trees::{Snapshot, Trees};
use crate::evidence::verify::by_test::Inspected;

pub(super) struct Reading {
    pub(super) diffstat: Result<String>,
    pub(super) actor: Actor,
}

impl Reading {
    /// It has the `change` read too.
    pub(super) fn of(trees: &Trees, tree: &Snapshot, change: &Inspected<'_>) -> Self {
        // A run that is interrupted is recorded too.
        let actor = Actor::current(&trees.git.uncancellable());
        change.read();
        Self {
            diffstat: trees.summary(&change.base, tree, &change.changes),
            actor,
        }
    }
}
