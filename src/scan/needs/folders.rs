//! The folders that are asked about, and the edges that their manifests' links come to.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::manifests::{Links, Reader};
use crate::scan::paths;
use crate::scan::repo::Repo;

/// How many folders that are not asked about are read on behalf of one that is.
const MAX_DETOURS: usize = 32;

pub(super) struct Folders<'a> {
    pub(super) repo: &'a Repo<'a>,
    pub(super) all: &'a [&'a str],
    /// The names in each.
    pub(super) listings: Vec<Rc<[String]>>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Folders<'a> {
    pub(super) fn new(repo: &'a Repo<'a>, all: &'a [&'a str]) -> Self {
        Self {
            repo,
            all,
            listings: all.iter().map(|dir| repo.list(dir)).collect(),
            places: all.iter().copied().zip(0..).collect(),
        }
    }

    /// The innermost that holds `path`.
    pub(super) fn holder(&self, path: &str) -> Option<usize> {
        paths::ancestors(path).find_map(|dir| self.places.get(dir).copied())
    }

    /// Adds the edges that one ecosystem's manifests give.
    pub(super) fn link(&self, read: Reader, edges: &mut [BTreeSet<usize>]) {
        let listed = self.all.iter().zip(&self.listings);
        let links: Vec<_> = listed
            .map(|(dir, files)| read(self.repo, dir, files))
            .collect();
        let mut named: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, own) in links.iter().enumerate() {
            for name in &own.names {
                named.entry(name).or_default().push(index);
            }
        }
        let mut detours = HashMap::new();
        for (own, needs) in links.iter().zip(edges) {
            let reached = self.detours(own, read, &mut detours);
            for links in reached
                .iter()
                .filter_map(|dir| detours.get(dir))
                .chain([own])
            {
                let places = links.folders.iter().chain(&links.files);
                needs.extend(places.filter_map(|path| self.holder(path)));
                for wanted in &links.wanted {
                    if wanted.contains('*') {
                        let fitting = named.iter().filter(|it| paths::wildcard(wanted, it.0));
                        needs.extend(fitting.flat_map(|it| it.1));
                    } else {
                        needs.extend(named.get(wanted.as_str()).into_iter().flatten());
                    }
                }
            }
        }
    }

    /// The folders that `own` depends on and that are not asked about, such as a parent POM's. Their
    /// links are left in `known`.
    fn detours(
        &self,
        own: &Links,
        read: Reader,
        known: &mut HashMap<String, Links>,
    ) -> BTreeSet<String> {
        let mut reached = BTreeSet::new();
        let mut waiting = own.folders.clone();
        while let Some(dir) = waiting.pop().filter(|_| reached.len() < MAX_DETOURS) {
            if !self.places.contains_key(dir.as_str()) && reached.insert(dir.clone()) {
                let links = known
                    .entry(dir)
                    .or_insert_with_key(|dir| read(self.repo, dir, &self.repo.list(dir)));
                waiting.extend(links.folders.iter().cloned());
            }
        }
        reached
    }

    /// Under a `go.work`, modules can import each other unannounced. Where none announces any, each
    /// may need all.
    pub(super) fn link_bare_go_workspaces(&self, edges: &mut [BTreeSet<usize>]) {
        let mut workspaces: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, (dir, files)) in self.all.iter().zip(&self.listings).enumerate() {
            let has_work = |above: &&str| self.repo.exists(&paths::join(above, "go.work"));
            if files.iter().any(|name| name == "go.mod")
                && let Some(top) = paths::ancestors(dir).find(has_work)
            {
                workspaces.entry(top).or_default().push(index);
            }
        }
        for modules in workspaces.values() {
            let announces = |own: &usize| {
                let mut others = modules.iter().filter(|other| *other != own);
                others.any(|other| edges[*own].contains(other))
            };
            if !modules.iter().any(announces) {
                for own in modules {
                    edges[*own].extend(modules);
                }
            }
        }
    }
}
