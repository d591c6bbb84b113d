//! Work that takes more than one conversation: workflows, driven mode and goals. Nothing here
//! prints or prompts.

pub(crate) mod budget;
pub(crate) mod builder;
pub(crate) mod drafter;
pub(crate) mod drafts;
pub(crate) mod goal;
pub(crate) mod history;
pub(crate) mod inbox;
pub(crate) mod index;
pub(crate) mod store;
pub(crate) mod workflow;
