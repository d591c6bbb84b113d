//! What can be told about a change without running anything. The merge gate asks all at once, and a
//! run reads the text while its checks run.

use loopgen_ir::Loop;

use super::forbidden::Guard;
use crate::base::error::Result;
use crate::evidence::findings::{self, TestsSide};
use crate::evidence::ledger::{Violation, Weakening};
use crate::evidence::trees::{Change, Snapshot, Trees};

pub(crate) struct Findings {
    pub(crate) violations: Vec<Violation>,
    pub(crate) weakening: Vec<Weakening>,
    pub(crate) tests_side: TestsSide,
}

/// Holds the way from `base` to `tree` against a loop's forbidden paths and checks.
pub(crate) fn inspect(
    trees: &Trees,
    rules: &Loop,
    base: &Snapshot,
    tree: &Snapshot,
) -> Result<Findings> {
    let guard = Guard::new(trees, &rules.permissions);
    let (changes, violations) = guarded_changes(&guard, rules, base, tree)?;
    let found = findings::find(trees, rules, base, tree, &changes)?;
    Ok(Findings {
        violations,
        weakening: found.weakening,
        tests_side: found.tests_side,
    })
}

/// The [`changes`], and the forbidden paths among all that differs.
pub(super) fn guarded_changes(
    guard: &Guard<'_>,
    rules: &Loop,
    base: &Snapshot,
    tree: &Snapshot,
) -> Result<(Vec<Change>, Vec<Violation>)> {
    let trees = guard.trees;
    let mut changes = trees.changes(base, tree)?;
    let mut violations = guard.violations(base, &changes)?;
    violations.extend(guard.among_records(base, tree, &trees.path(&rules.state_file)));
    changes.retain(|change| is_work(change, tree));
    Ok((changes, violations))
}

/// What the work has changed on the way from `base` to `tree`.
pub(crate) fn changes(trees: &Trees, base: &Snapshot, tree: &Snapshot) -> Result<Vec<Change>> {
    let mut changes = trees.changes(base, tree)?;
    changes.retain(|change| is_work(change, tree));
    Ok(changes)
}

fn is_work(change: &Change, tree: &Snapshot) -> bool {
    change.old.is_some() || !tree.state_files.contains(&change.path)
}
