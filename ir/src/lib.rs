//! What a loop file means.
//!
//! Text goes in, and either a resolved [`Project`] or [`Diagnostics`] that point at the text come
//! out. A project has every default filled in and every name looked up, and is all that adapters
//! and the verifier see. Nothing here touches the disk, a process or the terminal.
//!
//! This crate is internal to loopgen, and may change in any release.

mod check;
mod diagnostic;
mod engines;
mod forbidden;
pub mod goal;
pub mod json;
mod kinds;
mod limits;
mod literal;
pub mod mcp;
mod names;
mod packages;
pub mod paths;
pub mod plugin;
mod policy;
mod problems;
pub mod release;
mod resolve;
mod resolved;
pub mod rules;
pub mod schema;
mod secrets;
pub mod spec;
mod template;
mod text;
mod threads;
mod validate;
pub mod workflow;
pub mod yaml;

pub use check::Check;
pub use diagnostic::{Diagnostic, Diagnostics, Position, suggest};
pub use engines::{AcpAgent, Price};
pub use forbidden::{ForbiddenPaths, PathGuard, check_pattern};
pub use kinds::{
    Category, CommandKind, ContextKind, ExistingFailures, Footprint, OnWeakening, Role,
};
pub use limits::{Limits, MAX_ITERATIONS, MAX_PACKAGES, MAX_TIMEOUT_MINUTES};
pub use literal::holds_secret;
pub use names::{
    check_base_url, check_id, check_key_variable, check_package_path, check_relative_path,
};
pub use packages::Package;
pub use policy::Policy;
pub use resolve::{DEFAULT_ADAPTERS, Loaded, load};
pub use resolved::{Loop, Model, Models, Permissions, Project, StopCriteria};
pub use template::Template;
pub use threads::beside;
