//! What a loop file means.
//!
//! Text goes in, and either a resolved [`Project`] or [`Diagnostics`] that point at the text come out. A project has
//! every default filled in and every name looked up, and is all that adapters and the verifier see. Nothing here
//! touches the disk, a process or the terminal.
//!
//! ```
//! use loopgen_ir::yaml::Document;
//!
//! let text = "version: 1\nloops: [{ id: fix-tests, goal: Make the tests pass. }]";
//! let project = loopgen_ir::load(&Document::new("loopgen.loop.yaml", text), None)?.project;
//! assert_eq!(project.loops[0].title, "Fix tests");
//! assert_eq!(project.permissions.forbidden_paths.guard()?.forbids("app/.env"), Some(".env"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What is documented here follows semantic versioning. Hidden items serve loopgen's own crates, which pin this
//! one's exact version, and may change in any release.

#![warn(missing_docs)]

mod diagnostic;
mod forbidden;
mod kinds;
mod names;
pub mod paths;
mod policy;
mod resolve;
mod resolved;
pub mod schema;
mod template;
mod validate;
pub mod yaml;

#[doc(hidden)]
pub mod goal;
#[doc(hidden)]
pub mod plugin;
#[doc(hidden)]
pub mod spec;
#[doc(hidden)]
pub mod workflow;

pub use diagnostic::{Diagnostic, Diagnostics, Position};
pub use forbidden::{ForbiddenPaths, PathGuard};
pub use kinds::OnWeakening;
pub use resolve::{Loaded, load};
pub use resolved::{Check, Loop, Model, Models, Permissions, Project, StopCriteria};
#[doc(inline)]
pub use spec::Trigger;

#[doc(hidden)]
pub use self::{
    diagnostic::suggest,
    kinds::{Category, CommandKind, ContextKind, Role},
    names::{check_base_url, check_id, check_key_variable, check_relative_path},
    policy::Policy,
    resolve::DEFAULT_ADAPTERS,
    template::Template,
};
