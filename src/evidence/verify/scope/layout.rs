//! A project's packages as they stand in a tree.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use loopgen_ir::{Check, Package};

use super::graph::{Graph, Group, Owners};
use super::mentions;
use crate::base::error::Result;
use crate::base::git::GitPath;
use crate::evidence::findings;
use crate::evidence::trees::{Snapshot, Trees};
use crate::scan;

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
    pub(super) fn of(
        trees: &Trees,
        tree: &Snapshot,
        packages: &'a IndexMap<String, Package>,
    ) -> Result<Self> {
        let mut layout = Self {
            packages,
            graph: Graph::default(),
            owners: Owners::of(packages),
            gone: Group::new(),
            needed_unlisted: Group::new(),
            has_loose_code: false,
        };
        if packages.is_empty() {
            return Ok(layout);
        }
        let files: Vec<_> = tree.files.keys().map(|path| trees.name(path)).collect();
        trees.read_ahead(tree.files.iter().filter(|(path, _)| is_manifest(path)))?;

        let mut folders: Vec<_> = packages.values().map(|it| &*it.path).collect();
        let parts = files.iter().filter_map(|file| scan::part_declared_by(file));
        let unlisted: BTreeSet<_> = parts
            .filter(|it| !folders.contains(it) && !it.starts_with("../"))
            .collect();
        folders.extend(unlisted);
        let mut pairs = mentions::find(trees, tree, &files, packages)?;
        for (user, needs) in scan::needs(&trees.root, &folders).into_iter().enumerate() {
            let listed = needs.into_iter().filter(|need| *need < packages.len());
            if user < packages.len() {
                pairs.extend(listed.map(|need| (user, need)));
            } else {
                layout.needed_unlisted.extend(listed);
            }
        }
        layout.graph = Graph::new(packages, pairs.into_iter());

        let owning: Group = files.iter().filter_map(|file| layout.owner(file)).collect();
        let is_there = |package: &Package| {
            package.is_root() || owning.iter().any(|at| package.holds(&packages[*at].path))
        };
        layout.gone = (0..packages.len())
            .filter(|at| !is_there(&packages[*at]))
            .collect();
        let is_code = |file: &str| {
            findings::is_test(file) || CODE_FOLDERS.iter().any(|it| file.starts_with(it))
        };
        layout.has_loose_code = !packages.values().any(Package::is_root)
            && files
                .iter()
                .any(|file| layout.owner(file).is_none() && is_code(file));
        Ok(layout)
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

/// Whether it is a `package.json`, which a workspace-wide command may reach.
pub(super) fn is_manifest(path: &GitPath) -> bool {
    path.parts().next_back() == Some(b"package.json")
}
