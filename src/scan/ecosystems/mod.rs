//! One small detector for each ecosystem: is there a project in this folder, and which commands do
//! its toolchain and settings imply?

mod dotnet;
mod go;
mod jvm;
mod native;
pub(super) mod node;
mod php;
pub(super) mod python;
pub(super) mod ruby;
pub(super) mod rust;
mod toolchains;

use loopgen_ir::CommandKind;
use serde::Deserialize;

use super::paths;
use super::repo::Repo;

/// Languages that share a toolchain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Family {
    Node,
    Rust,
    Go,
    Python,
    Jvm,
    Ruby,
    Php,
    Native,
    Dotnet,
    Elixir,
    Swift,
    Dart,
    Zig,
}

type Detector = fn(&Repo, &str) -> Option<Project>;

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

/// Whether a file's name makes its folder worth showing to the detectors.
pub(super) fn is_manifest(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "package.json", "deno.json", "deno.jsonc", "Cargo.toml", "go.mod", "pyproject.toml", "setup.py",
        "requirements.txt", "Pipfile", "manage.py", "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle",
        "settings.gradle.kts", "build.sbt", "Gemfile", "composer.json", "CMakeLists.txt", "meson.build", "mix.exs",
        "Package.swift", "pubspec.yaml", "build.zig",
    ];
    NAMES.contains(&name) || [".sln", ".slnx", ".csproj", ".fsproj"].iter().any(|end| name.ends_with(end))
}

/// The projects in `dir`, of the families that are `wanted`.
pub(super) fn detect(repo: &Repo, dir: &str, wanted: impl Fn(Family) -> bool) -> Vec<Project> {
    DETECTORS.iter().filter(|(family, _)| wanted(*family)).filter_map(|(_, detector)| detector(repo, dir)).collect()
}

/// What goes before `program` so that it runs in `dir` from the project's own dependencies.
/// `None` if it cannot be had that way.
pub(super) fn launcher(repo: &Repo, dir: &str, family: Family, program: &str) -> Option<String> {
    match family {
        Family::Node if matches!(program, "node" | "bun" | "deno") => Some(String::new()),
        Family::Node => Some(node::Manager::of(repo, dir).exec().to_owned()),
        Family::Python => python::launcher(repo, dir, program),
        Family::Ruby => Some(ruby::launcher(repo, dir).to_owned()),
        Family::Php => php::launcher(repo, dir, program),
        Family::Jvm => None,
        _ => Some(String::new()),
    }
}

pub(super) struct Project {
    pub(super) dir: String,
    pub(super) family: Family,
    pub(super) manifest: String,
    pub(super) name: Option<String>,
    /// Its commands also cover the projects of its family in the folders below.
    pub(super) is_workspace: bool,
    pub(super) conventions: Vec<Convention>,
}

/// A command that nobody wrote down, because the toolchain or a tool's settings imply it.
pub(super) struct Convention {
    pub(super) kind: CommandKind,
    pub(super) command: String,
    pub(super) file: String,
    pub(super) line: usize,
    pub(super) reason: String,
    pub(super) strength: Strength,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Strength {
    /// The tool is there, but its arguments are a guess, or it is only a stand-in.
    Likely,
    Standard,
    /// Standard, and run in an environment that the project locks.
    Locked,
}

impl Project {
    fn new(family: Family, manifest: &str) -> Self {
        let (dir, manifest) = (paths::parent(manifest).to_owned(), manifest.to_owned());
        Self { dir, family, manifest, name: None, is_workspace: true, conventions: Vec::new() }
    }

    fn named(self, name: Option<&str>) -> Self {
        Self { name: name.map(str::to_owned), ..self }
    }

    /// Adds a standard command, with the manifest as its evidence.
    fn offer(&mut self, kind: CommandKind, command: impl Into<String>, reason: impl Into<String>) -> &mut Convention {
        let (command, reason, file) = (command.into(), reason.into(), self.manifest.clone());
        self.conventions.push_mut(Convention { kind, command, file, line: 1, reason, strength: Strength::Standard })
    }
}

impl Convention {
    fn at(&mut self, file: &str, line: usize) -> &mut Self {
        (self.file, self.line) = (file.to_owned(), line);
        self
    }

    fn likely(&mut self) -> &mut Self {
        self.strength = Strength::Likely;
        self
    }
}
