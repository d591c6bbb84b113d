//! One small detector for each ecosystem: is there a project in this folder, and which commands do
//! its toolchain and settings imply?

mod detected;
mod dotnet;
mod go;
mod jvm;
mod native;
mod node;
mod php;
pub(super) mod python;
mod ruby;
mod rust;
mod toolchains;

pub(super) use detected::{DetectedProject, Strength};

use super::family::{Family, Manager};
use super::managers;
use super::repo::Repo;

type Detector = fn(&Repo, &str) -> Option<DetectedProject>;

/// Of two projects with as many source files, the earlier leads.
const DETECTORS: &[(Family, Detector)] = &[
    (Family::Rust, rust::detect),
    (Family::Go, go::detect),
    (Family::Python, python::detect),
    (Family::Jvm, jvm::detect),
    (Family::Ruby, ruby::detect),
    (Family::Php, php::detect),
    (Family::Dotnet, dotnet::detect),
    (Family::Elixir, toolchains::elixir),
    (Family::Swift, toolchains::swift),
    (Family::Dart, toolchains::dart),
    (Family::Zig, toolchains::zig),
    (Family::Native, native::detect),
    (Family::Node, node::detect),
];

/// The projects in `dir`, of the families that are `wanted`.
pub(super) fn detect(
    repo: &Repo,
    dir: &str,
    wanted: impl Fn(Family) -> bool,
) -> Vec<DetectedProject> {
    DETECTORS
        .iter()
        .filter(|(family, _)| wanted(*family))
        .filter_map(|(_, detector)| detector(repo, dir))
        .collect()
}

/// What goes before `program` so that it runs in `dir` from the project's own dependencies.
/// `None` if it cannot be had that way.
pub(super) fn launcher(repo: &Repo, dir: &str, family: Family, program: &str) -> Option<String> {
    match family {
        Family::Node if matches!(program, "node" | "bun" | "deno") => Some(String::new()),
        Family::Node => Some(Manager::of(repo, dir).exec().to_owned()),
        Family::Python => managers::python::launcher(repo, dir, program),
        Family::Ruby => Some(managers::bundler(repo, dir).to_owned()),
        Family::Php => php::launcher(repo, dir, program),
        Family::Jvm => None,
        _ => Some(String::new()),
    }
}
