//! Which projects a repository really holds, as against its tooling, examples and fixtures.
//!
//! A manifest alone proves little, so projects are weighed by the source files below them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::ecosystems::{self, DetectedProject};
use super::family::Family;
use super::paths;
use super::repo::Repo;

const MAX_DEPTH: usize = 3;
const MAX_FOLDERS: usize = 200;
const MAX_PROJECTS: usize = 12;

#[derive(Default)]
pub(super) struct Projects {
    /// Those that every command should cover, the root's first.
    pub(super) main: Vec<DetectedProject>,
    /// Other ecosystems at the root with source of their own. They fill in a kind that `main`
    /// lacks.
    pub(super) second: Vec<DetectedProject>,
    /// Other ecosystems at the root that have next to no source.
    pub(super) tooling: Vec<DetectedProject>,
}

impl Projects {
    pub(super) fn all(&self) -> impl Iterator<Item = &DetectedProject> {
        self.main.iter().chain(&self.second).chain(&self.tooling)
    }
}

pub(super) fn find(repo: &Repo) -> Projects {
    let mut folders: Vec<_> = repo
        .inventory
        .manifests
        .iter()
        .map(|path| paths::parent(path))
        .filter(|dir| !dir.is_empty() && depth(dir) <= MAX_DEPTH && !paths::is_aside(dir))
        .collect();
    folders.sort_by_key(|dir| (depth(dir), *dir));
    folders.dedup();
    folders.truncate(MAX_FOLDERS);

    let size = |project: &DetectedProject| sources(repo, project.family, &project.dir, &[]);
    let roots = ecosystems::detect(repo, "", |_| true);
    let mut below: Vec<DetectedProject> = Vec::new();
    for dir in &folders {
        let is_owned = |family| {
            roots.iter().chain(&below).any(|above| {
                above.family == family
                    && paths::is_within(dir, &above.dir)
                    && owns_folders(repo, above, &folders)
            })
        };
        let found = ecosystems::detect(repo, dir, |family| {
            !is_owned(family) && sources(repo, family, dir, &[]) > 0
        });
        below.extend(found);
    }
    // A folder that only gathers projects of its own family is none itself.
    let gathers = |above: &DetectedProject, below: &[DetectedProject]| {
        below.iter().any(|it| {
            it.family == above.family
                && it.dir != above.dir
                && paths::is_within(&it.dir, &above.dir)
        })
    };
    let gatherers: Vec<_> = below
        .iter()
        .map(|project| gathers(project, &below))
        .collect();
    let mut below: Vec<_> = below
        .into_iter()
        .zip(gatherers)
        .filter(|(_, gathers)| !gathers)
        .map(|(project, _)| project)
        .collect();
    let (mut tooling, mut roots) = roots
        .into_iter()
        .partition::<Vec<_>, _>(|root| gathers(root, &below));

    // package.json is the commonest second manifest, and the scripts of a web page outnumber its
    // server's files.
    roots.sort_by_key(|root| {
        Reverse(if root.family == Family::Node {
            size(root)
        } else {
            size(root) * 3
        })
    });
    below.sort_by_key(|project| Reverse(size(project)));
    let total = repo.inventory.total();
    let largest = roots.iter().chain(&below).map(size).max().unwrap_or(0);
    let lives_at_root =
        |root: &DetectedProject| sources(repo, root.family, "", &folders) * 10 >= total;
    if roots.first().is_some_and(lives_at_root)
        || below.iter().map(size).sum::<u32>() * 2 < total && roots.is_empty()
    {
        below.retain(|project| size(project) * 10 >= total * 3);
    } else {
        below.retain(|project| {
            size(project) * 5 >= largest || repo.inventory.has_tests(&project.dir)
        });
    }
    below.truncate(MAX_PROJECTS);
    below.sort_by(|a, b| a.dir.cmp(&b.dir));

    let mut roots = roots.into_iter().peekable();
    let first =
        roots.next_if(|root| below.is_empty() || size(root) * 5 >= largest || lives_at_root(root));
    let (second, rest) =
        roots.partition::<Vec<_>, _>(|root| size(root) * 10 >= total && size(root) > 0);
    tooling.extend(rest);
    Projects {
        main: first.into_iter().chain(below).collect(),
        second,
        tooling,
    }
}

/// Whether the manifests of its family below `project` are parts of it.
fn owns_folders(repo: &Repo, project: &DetectedProject, folders: &[&str]) -> bool {
    let count = |except| sources(repo, project.family, &project.dir, except);
    project.is_workspace || count(folders) * 5 >= count(&[])
}

/// The source files below `dir`, but for those in a deeper folder of `except`.
fn sources(repo: &Repo, family: Family, dir: &str, except: &[&str]) -> u32 {
    let except: BTreeSet<_> = except.iter().copied().collect();
    let is_taken = |folder: &str| {
        let mut deeper = paths::ancestors(folder).take_while(|above| above.len() > dir.len());
        !except.is_empty() && deeper.any(|above| except.contains(above))
    };
    repo.inventory
        .count(family, dir, |folder| !is_taken(folder))
}

fn depth(dir: &str) -> usize {
    dir.split('/').count()
}
