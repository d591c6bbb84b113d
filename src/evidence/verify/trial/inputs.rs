//! A digest of all that a check may read, as far as it can be seen.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use loopgen_ir::Check;
use sha2::{Digest, Sha256};

use crate::base::fs;
use crate::base::git::GitPath;
use crate::base::hash::sha256;
use crate::evidence::copy::{self, Times};
use crate::evidence::trees::{Snapshot, Trees};
use crate::evidence::verify::scope::Layout;

/// Shells change these by themselves.
const PASSING_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// By package, and under `None` what belongs to none.
type Digests = BTreeMap<Option<usize>, Sha256>;

pub(super) struct Inputs<'a> {
    trees: &'a Trees,
    layout: &'a Layout<'a>,
    /// Of what no check is meant to write, as it was before any ran.
    given: Digests,
    /// Of the ignored folders.
    made: Digests,
    /// What of the two is ignored.
    pub(super) ignored: Times,
}

impl<'a> Inputs<'a> {
    /// The files of `tree`, the `ignored` ones, and the surroundings. `history` names the commits
    /// that a check could ask git about.
    pub(super) fn of(
        trees: &'a Trees,
        tree: &Snapshot,
        layout: &'a Layout<'a>,
        ignored: Times,
        history: &str,
    ) -> Self {
        let mut inputs = Self {
            trees,
            layout,
            given: Digests::new(),
            made: Digests::new(),
            ignored,
        };
        inputs.given = inputs.of_times(&inputs.ignored.alone);
        inputs.made = inputs.of_times(&inputs.ignored.in_folders);
        for (path, object) in tree
            .files
            .iter()
            .filter(|(path, _)| !tree.state_files.contains(path))
        {
            let name = trees.name(path);
            let is_absent = tree.absent.contains(path);
            let digest = inputs.given.entry(layout.owner(&name)).or_default();
            digest.update(format!(
                "{name}\0{:?} {} {is_absent}\0",
                object.mode, object.id
            ));
        }
        let shared = inputs.given.entry(None).or_default();
        shared.update(format!("{history} {}", surroundings()));
        inputs
    }

    /// What the checks themselves have built is no reason to run them again.
    pub(super) fn after_checks(mut self, listed: Option<&[GitPath]>) -> Option<Self> {
        let ignored = match listed {
            Some(listed) => listed.to_vec(),
            None => self.trees.git.ignored().ok()?,
        };
        self.ignored.in_folders = copy::ignored_times(self.trees, &ignored)?.in_folders;
        self.made = self.of_times(&self.ignored.in_folders);
        Some(self)
    }

    pub(super) fn digest(&self, check: &Check) -> String {
        let all = self.given.iter().chain(&self.made);
        let read = all.filter(|(package, _)| self.layout.depends_on(check, **package));
        let digests: Vec<_> = read
            .map(|(_, digest)| digest.clone().finalize().to_vec())
            .collect();
        sha256(digests.concat())
    }

    fn of_times(&self, files: &[(PathBuf, SystemTime)]) -> Digests {
        let mut digests = Digests::new();
        for (path, time) in files {
            let name =
                GitPath::from_native(path.strip_prefix(self.trees.root.path()).unwrap_or(path));
            let digest = digests.entry(self.layout.owner(&name.lossy())).or_default();
            digest.update(format!("{name}\0{time:?}\0"));
        }
        digests
    }
}

/// This loopgen, the variables, and when a program or a Python package was last installed.
pub(super) fn surroundings() -> String {
    let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
    variables.retain(|name, _| !PASSING_VARIABLES.iter().any(|passing| name == passing));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let beside = |programs: PathBuf| {
        let libraries = programs.with_file_name("lib").read_dir();
        let is_python =
            |entry: &std::fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"python");
        let versions = libraries.into_iter().flatten().flatten().filter(is_python);
        versions
            .map(|entry| entry.path().join("site-packages"))
            .chain([programs])
    };
    let folders = std::env::split_paths(&path).flat_map(beside);
    let times: Vec<_> = folders.map(|folder| fs::changed_at(&folder)).collect();
    format!("{} {variables:?} {times:?}", env!("CARGO_PKG_VERSION"))
}
