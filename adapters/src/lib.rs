//! Renders a resolved project into the files that coding agents load.
//!
//! IR in, [`Output`]s out: an [`Adapter`] says what its agent should find, and never looks at the
//! disk. Working out what that changes, and writing it, is the caller's job. The same project
//! always gives the same outputs.
//!
//! This crate is internal to loopgen, and may change in any release.

mod adapter;
mod agent;
mod compile;
mod context;
mod enforce;
mod filters;
mod groups;
mod hooks;
mod instructions;
mod limit;
mod mcp;
mod output;
mod packages;
mod plugin;
mod prompt;
mod rules;
mod settings;
mod skills;
mod targets;

pub use adapter::Adapter;
pub use agent::{Agent, RuleFiles, ServerFile, Style};
pub use compile::compile;
pub use context::{Context, RenderError};
pub use filters::fence_of;
pub use groups::slug;
pub use limit::Limit;
pub use output::{Compiled, Content, Entry, Output, Placement};
pub use plugin::Plugin;
pub use prompt::{Prompt, prompt};
pub use settings::{
    GUARD_FILES, SETTINGS_FILES, SETTINGS_WITH_GUARDS, SettingsProblem, needed_entries,
    settings_problem,
};
pub use targets::{BUILT_IN, agents};
