//! The change under trial. Its text is read while the first checks run.

use std::sync::{LazyLock, OnceLock};

use loopgen_ir::Loop;

use crate::base::error::Result;
use crate::evidence::findings::{self, Found};
use crate::evidence::trees::{Change, Snapshot, Trees};

pub(in crate::evidence::verify) struct Inspected<'a> {
    trees: &'a Trees,
    spec: &'a Loop,
    tree: &'a Snapshot,
    pub(in crate::evidence::verify) base: Snapshot,
    pub(in crate::evidence::verify) changes: Vec<Change>,
    /// Whether a check that fails as it does at the base is told from one that the change broke.
    pub(super) excuses_old_failures: bool,
    found: OnceLock<Result<Found>>,
}

impl<'a> Inspected<'a> {
    pub(in crate::evidence::verify) fn new(
        trees: &'a Trees,
        spec: &'a Loop,
        (base, tree): (Snapshot, &'a Snapshot),
        changes: Vec<Change>,
        excuses_old_failures: bool,
    ) -> Self {
        let this = Self {
            trees,
            spec,
            tree,
            base,
            changes,
            excuses_old_failures,
            found: OnceLock::new(),
        };
        // Bulk is read from the disk, where a check could change it.
        let mut objects = this.changes.iter().flat_map(|change| &change.new);
        if objects.any(|object| trees.scratch.is_left_on_disk(object)) {
            this.read();
        }
        this
    }

    /// What its text shows. The first to ask does the reading, and others wait for that.
    pub(in crate::evidence::verify) fn read(&self) -> &Result<Found> {
        let Self { trees, spec, .. } = *self;
        self.found.get_or_init(|| {
            if !spec.packages.is_empty() {
                trees.read_ahead(self.tree.manifests())?;
            }
            findings::find(trees, spec, &self.base, self.tree, &self.changes)
        })
    }

    /// The same, or nothing if it could not be read. The trial then ends in that error.
    pub(super) fn found(&self) -> &Found {
        static NOTHING: LazyLock<Found> = LazyLock::new(Found::default);
        self.read().as_ref().unwrap_or_else(|_| &NOTHING)
    }
}
