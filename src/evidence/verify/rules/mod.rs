//! Chooses the rules that judge a change. A change cannot edit them, so they come from where it
//! began.
//!
//! | Asked by | Module | The rules are |
//! |---|---|---|
//! | `run`, `begin`, driven mode | [`for_loop`] | a loop of the loop file, if the base agrees |
//! | workflows, goals | [`for_checks`] | the base's commands and defaults, under the policy |
//! | the merge gate | [`for_merge`] | the target's loops |

mod for_checks;
mod for_loop;
mod for_merge;
mod terms;

pub(crate) use for_checks::{RulesOrigin, loop_of_checks, loop_of_workflow, policy, project_at};
pub(crate) use for_loop::{Begun, Request};
pub(crate) use for_merge::Rulebook;
pub(crate) use terms::{Rules, Shortcuts, Terms};
