//! Node packages of this repository that are linked from another folder: by `npm link`, or by the
//! `node_modules` of a checkout that lies around this one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::checkout::{Checkout, NODE};
use super::variables::Environment;
use crate::base::error::Result;
use crate::base::{fs, git};

const DEPENDENCIES: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

struct Package<'a> {
    folder: &'a Path,
    manifest: Value,
}

/// Puts this checkout's own programs on PATH before those that are linked from another.
pub(super) fn redirect(environment: &mut Environment) -> Result<()> {
    let programs = environment.scratch.path().join("bin");
    for package in packages(&environment.checkout) {
        for (name, script) in package.programs() {
            let script = package.folder.join(script);
            let linked = environment
                .program(name)
                .and_then(|program| linked_source(&program));
            let owner = linked
                .as_deref()
                .and_then(|linked| linked.ancestors().find_map(Package::read));
            if owner.is_some_and(|owner| {
                owner.name() == package.name() && owner.folder != package.folder
            }) {
                fs::link(&script, &programs.join(name))?;
            }
        }
    }
    if programs.exists() {
        environment.prepend("PATH", &programs);
    }
    Ok(())
}

pub(super) fn strays(checkout: &Checkout) -> Vec<String> {
    let packages = packages(checkout);
    let own: BTreeMap<&str, &Path> = packages
        .iter()
        .filter_map(|package| Some((package.name()?, package.folder)))
        .collect();
    let mut installed = BTreeSet::new();
    for package in packages
        .iter()
        .filter(|package| package.folder.starts_with(checkout.project.path()))
    {
        // Workspaces can import each other without saying so.
        let is_root = package.folder == checkout.project.path();
        let needs = |name: &&&str| {
            is_root
                || DEPENDENCIES
                    .iter()
                    .any(|key| package.manifest[key].get(name).is_some())
        };
        for name in own.keys().filter(needs) {
            let folders = package.folder.ancestors();
            let mut places = folders.map(|folder| folder.join("node_modules").join(name));
            installed.extend(places.find(|it| it.exists()).map(|place| (*name, place)));
        }
    }
    let stray = |(name, place): (&str, PathBuf)| {
        let source = linked_source(&place).filter(|it| !is_within(it, checkout.top()))?;
        Some(format!(
            "Node loads `{name}` from {}, not from this checkout: install the dependencies here, \
             so that node_modules links to {}",
            source.display(),
            own[name].display()
        ))
    };
    let strays: BTreeSet<_> = installed.into_iter().filter_map(stray).collect();
    strays.into_iter().collect()
}

/// Where `path` leads, unless that is a copy from a registry.
fn linked_source(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path)
        .ok()
        .filter(|real| !real.iter().any(|part| part == "node_modules"))
}

/// Whether `path` belongs to the working tree at `top`, and not to a worktree inside it.
fn is_within(path: &Path, top: &Path) -> bool {
    let is_worktree = |folder: &Path| {
        git::is_top(folder) && git::common_folder(folder) == git::common_folder(top)
    };
    path.starts_with(top)
        && !path
            .ancestors()
            .take_while(|folder| *folder != top)
            .any(is_worktree)
}

fn packages(checkout: &Checkout) -> Vec<Package<'_>> {
    checkout
        .packages(&[NODE])
        .into_iter()
        .filter_map(Package::read)
        .collect()
}

impl<'a> Package<'a> {
    /// A manifest that does not load is for the checks to report.
    fn read(folder: &'a Path) -> Option<Self> {
        let text = fs::read_text(&folder.join(NODE), NODE).ok()??;
        Some(Self {
            folder,
            manifest: serde_json::from_str(&text).ok()?,
        })
    }

    fn name(&self) -> Option<&str> {
        self.manifest["name"]
            .as_str()
            .filter(|name| loopgen_ir::check_relative_path(name).is_ok())
    }

    /// Each program's name and script.
    fn programs(&self) -> Vec<(&str, &str)> {
        let programs: Vec<(&str, &Value)> = match &self.manifest["bin"] {
            Value::Object(named) => named
                .iter()
                .map(|(name, script)| (name.as_str(), script))
                .collect(),
            script => self.name().map(|name| (name, script)).into_iter().collect(),
        };
        programs
            .into_iter()
            .filter_map(|(name, script)| {
                Some((Path::new(name).file_name()?.to_str()?, script.as_str()?))
            })
            .collect()
    }
}
