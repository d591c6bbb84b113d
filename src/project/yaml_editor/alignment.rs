//! Which items of an old sequence become which of a new one.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The items that go, and those that take their place. Either may be none.
pub(super) struct Hunk {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

pub(super) enum Step {
    Change { old: usize, new: usize },
    Remove { old: usize },
    Insert { before: usize, new: Range<usize> },
}

pub(super) fn hunks<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    let mut passed = Hunk {
        old: 0..0,
        new: 0..0,
    };
    for operation in capture_diff_slices(Algorithm::Myers, old, new) {
        let old = passed.old.end..passed.old.end + operation.old_range().len();
        let new = passed.new.end..passed.new.end + operation.new_range().len();
        passed.old.end = old.end;
        passed.new.end = new.end;
        if operation.tag() != DiffTag::Equal {
            hunks.push(Hunk { old, new });
        }
    }
    hunks
}

/// The steps from `old` to `new`, from the end backwards, so that none moves an item that a later
/// one names.
pub(super) fn steps(old: &[String], new: &[String]) -> Vec<Step> {
    let mut steps = Vec::new();
    for Hunk { old, new } in hunks(old, new) {
        let pairs = old.clone().zip(new.clone());
        let paired = pairs.len();
        steps.extend(pairs.map(|(old, new)| Step::Change { old, new }));
        steps.extend(old.clone().skip(paired).map(|old| Step::Remove { old }));
        if new.len() > paired {
            steps.push(Step::Insert {
                before: old.end,
                new: new.start + paired..new.end,
            });
        }
    }
    steps.reverse();
    steps
}
