//! The wizard: one form of choices, the plan that it leads to, and the write.
//!
//! The form shows a loop file: the project's, or the one that a scan would give it. What is sent back
//! different from what was shown becomes an amendment of that file, and all else is left alone.

mod choices;
mod done;
mod field;
mod form;
mod review;

pub(in crate::web) use choices::choices;
pub(in crate::web) use done::done;
pub(in crate::web) use review::{apply, review};
