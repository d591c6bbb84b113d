//! A file for each part of the app. Each function reads a [`Visit`](super::visit::Visit), calls the
//! library and renders.

mod activity;
mod branches;
pub(super) mod builder;
pub(super) mod changes;
pub(super) mod conversations;
pub(super) mod drafts;
pub(super) mod entries;
pub(super) mod evidence;
pub(super) mod folders;
pub(super) mod gates;
pub(super) mod goal_forms;
pub(super) mod goals;
pub(super) mod inbox;
mod meter;
pub(super) mod run_list;
pub(super) mod runs;
pub(super) mod tasks;
pub(super) mod wizard;
pub(super) mod workflow_file;
pub(super) mod workflows;
