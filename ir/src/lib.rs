//! What a loop file means.
//!
//! Text goes in, and either a resolved [`Project`] or [`Diagnostics`] that point at the text come out:
//!
//! ```text
//! text ─ yaml::Document ─▶ spec::LoopFile ─ validate ─ resolve ─▶ Project
//! ```
//!
//! The `spec` types are what people write, with everything optional; they also generate the JSON Schemas. The
//! resolved types have every default filled in and every name looked up, and are all that adapters and the verifier
//! see. Nothing here touches the disk, a process or the terminal.

mod diagnostic;
mod forbidden;
mod kinds;
mod names;
pub mod paths;
pub mod plugin;
mod policy;
mod resolve;
mod resolved;
pub mod schema;
pub mod spec;
mod template;
mod validate;
pub mod workflow;
pub mod yaml;

pub use diagnostic::{Diagnostic, Diagnostics, Position, suggest};
pub use forbidden::{DEFAULT_FORBIDDEN_PATHS, ForbiddenPaths, PathGuard};
pub use kinds::{Category, CommandKind, ContextKind, OnWeakening, Role};
pub use names::{check_base_url, check_id, check_key_variable, check_relative_path};
pub use policy::Policy;
pub use resolve::{DEFAULT_ADAPTERS, Loaded, load};
pub use resolved::{Check, Loop, Model, Models, Permissions, Project, StopCriteria};
pub use template::Template;
