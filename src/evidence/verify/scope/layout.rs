//! A project's packages as they stand in a tree.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use loopgen_ir::{Check, Package};

use super::graph::{Graph, Group, Owners};
use crate::evidence::findings;
use crate::scan::{self, Workspace};

/// With these outside every package, the project has code of its own.
const CODE_FOLDERS: [&str; 5] = ["app/", "cmd/", "internal/", "lib/", "src/"];

pub(in crate::evidence::verify) struct Layout<'a> {
    pub(super) packages: &'a IndexMap<String, Package>,
    pub(super) graph: Graph,
    owners: Owners<'a>,
    /// The packages that have no file in the tree.
    pub(super) gone: Group,
    /// The packages that are needed by a part which the loop file does not list.
    pub(super) needed_unlisted: Group,
    /// Whether there are tests or sources that no package answers for. They may use any.
    pub(super) has_loose_code: bool,
}

impl<'a> Layout<'a> {
    /// Before the tree is looked at.
    pub(super) fn new(packages: &'a IndexMap<String, Package>) -> Self {
        Self {
            packages,
            graph: Graph::default(),
            owners: Owners::of(packages),
            gone: Group::new(),
            needed_unlisted: Group::new(),
            has_loose_code: false,
        }
    }

    /// What the manifests of each package need, and after them those of each part among `files` that
    /// the loop file does not list.
    pub(super) fn declared_needs(
        &self,
        workspace: &Workspace<'_>,
        files: &[String],
    ) -> Vec<Vec<usize>> {
        let mut folders: Vec<_> = self.packages.values().map(|it| &*it.path).collect();
        let parts = files.iter().filter_map(|file| scan::part_declared_by(file));
        let unlisted: BTreeSet<_> = parts
            .filter(|it| !folders.contains(it) && !it.starts_with("../"))
            .collect();
        folders.extend(unlisted);
        workspace.needs(&folders)
    }

    /// Takes in a tree's `files`, its [`declared`](Self::declared_needs) needs, and more `pairs` of a
    /// package and one that it uses.
    pub(super) fn fill(
        &mut self,
        files: &[String],
        declared: &[Vec<usize>],
        mut pairs: BTreeSet<(usize, usize)>,
    ) {
        let packages = self.packages;
        for (user, needs) in declared.iter().enumerate() {
            let listed = needs.iter().copied().filter(|need| *need < packages.len());
            if user < packages.len() {
                pairs.extend(listed.map(|need| (user, need)));
            } else {
                self.needed_unlisted.extend(listed);
            }
        }
        self.graph = Graph::new(packages, pairs.into_iter());

        let owning: Group = files.iter().filter_map(|file| self.owner(file)).collect();
        let is_there = |package: &Package| {
            package.is_root() || owning.iter().any(|at| package.holds(&packages[*at].path))
        };
        self.gone = (0..packages.len())
            .filter(|at| !is_there(&packages[*at]))
            .collect();
        let is_code = |file: &str| {
            findings::is_test(file) || CODE_FOLDERS.iter().any(|it| file.starts_with(it))
        };
        self.has_loose_code = !packages.values().any(Package::is_root)
            && files
                .iter()
                .any(|file| self.owner(file).is_none() && is_code(file));
    }

    /// The package that declares a check.
    pub(in crate::evidence::verify) fn place(&self, check: &Check) -> Option<usize> {
        self.packages.get_index_of(check.package.as_ref()?)
    }

    pub(in crate::evidence::verify) fn owner(&self, file: &str) -> Option<usize> {
        self.owners.find(file)
    }

    /// Whether a check depends on what belongs to `package`. The project's own checks depend on all,
    /// and every check on what belongs to none.
    pub(in crate::evidence::verify) fn depends_on(
        &self,
        check: &Check,
        package: Option<usize>,
    ) -> bool {
        match (self.place(check), package) {
            (Some(own), Some(other)) => self.graph.inputs(own).contains(&other),
            _ => true,
        }
    }

    /// Whether a file lies where a check takes its tests from.
    pub(in crate::evidence::verify) fn is_at_home(&self, check: &Check, file: &str) -> bool {
        let package = self.place(check).map(|index| &self.packages[index]);
        package.is_none_or(|it| it.is_root() || it.holds(file) || self.owner(file).is_none())
    }
}
