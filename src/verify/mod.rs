//! The one verifier.

mod base;
mod forbidden;
mod inspect;
mod rules;
mod trees;
mod weakening;

pub(crate) use base::{Base, short};
pub(crate) use inspect::{Findings, inspect};
pub(crate) use rules::{Request, Rules, add_deny_lists, loop_hash};
pub(crate) use trees::{Change, Snapshot, Trees};
