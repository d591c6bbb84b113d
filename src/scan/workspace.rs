//! A project of several parts, as a run asks about it. Each manifest is read once.

use super::needs;
use super::repo::Repo;
use super::walk::Inventory;
use crate::base::fs::Root;

pub(crate) struct Workspace<'a>(pub(super) Repo<'a>);

impl<'a> Workspace<'a> {
    /// `manifests` are the paths of its parts' `package.json` files. It does not walk the tree.
    pub(crate) fn new(root: &'a Root, manifests: Vec<String>) -> Self {
        let mut inventory = Inventory::default();
        inventory.manifests = manifests;
        Self(Repo::on_disk(root, inventory))
    }

    /// For each of `folders`, the indexes of the others that its manifests depend on. The project's
    /// own folder is `.`.
    pub(crate) fn needs(&self, folders: &[&str]) -> Vec<Vec<usize>> {
        let folders = folders.iter().map(|dir| if *dir == "." { "" } else { dir });
        needs::between(&self.0, &folders.collect::<Vec<_>>())
    }
}
