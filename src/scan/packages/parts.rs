//! Which folders are parts: the members of a workspace at the root, projects in folders of their
//! own, and the root itself if it has source.

use std::collections::BTreeMap;

use loopgen_ir::{MAX_PACKAGES, check_package_path};

use super::members;
use crate::scan::ecosystems::{self, DetectedProject};
use crate::scan::family::Family;
use crate::scan::paths;
use crate::scan::projects::Projects;
use crate::scan::repo::Repo;

/// How many folders that no workspace names are looked into.
const MAX_FOLDERS: usize = 200;

pub(super) struct Part {
    pub(super) dir: String,
    /// Those in its folder, as `main`.
    pub(super) projects: Projects,
    /// Whether a workspace at the root installs it.
    pub(super) is_member: bool,
}

impl Part {
    pub(super) fn has(&self, family: Family) -> bool {
        self.projects.main.iter().any(|it| it.family == family)
    }
}

type Parts = BTreeMap<String, Part>;

/// By folder. `None` unless there are several, and a loop file can hold them.
pub(super) fn find(repo: &Repo, projects: &Projects) -> Option<Vec<Part>> {
    let mut parts = Parts::new();
    let roots: Vec<_> = projects.all().filter(|it| it.dir.is_empty()).collect();
    for member in members::of_workspaces(repo, &roots) {
        let is_member = member.family != Family::Go;
        add(&mut parts, member, is_member);
    }
    parts.retain(|dir, _| can_be_written(dir));
    for project in projects.main.iter().filter(|it| !it.dir.is_empty()) {
        if !can_be_written(&project.dir) {
            return None;
        }
        add(&mut parts, project.clone(), false);
    }
    add_smaller_projects(repo, &roots, &mut parts);
    let leading = projects.main.iter().filter(|it| it.dir.is_empty());
    let is_go = |it: &&DetectedProject| it.family == Family::Go;
    let leading = leading.chain(roots.iter().copied().filter(is_go));
    if let Some(root) = leading
        .into_iter()
        .find(|it| has_own_source(repo, it, &parts))
    {
        add(&mut parts, members::root_alone(repo, root), false);
    }
    if parts.len() > MAX_PACKAGES {
        repo.warn(format!(
            "the list of packages is longer than {MAX_PACKAGES}"
        ));
        return None;
    }
    (parts.len() > 1).then(|| parts.into_values().collect())
}

fn can_be_written(dir: &str) -> bool {
    check_package_path(dir).is_ok() && dir.trim() == dir
}

fn add(parts: &mut Parts, project: DetectedProject, is_member: bool) {
    let part = parts.entry(project.dir.clone()).or_insert_with(|| Part {
        dir: project.dir.clone(),
        projects: Projects::default(),
        is_member,
    });
    if !part.has(project.family) {
        part.projects.main.push(project);
    }
}

/// Adds the projects that weigh too little for the commands at the root, if they have tests or a
/// tenth of the source.
fn add_smaller_projects(repo: &Repo, roots: &[&DetectedProject], parts: &mut Parts) {
    let total = repo.inventory.total();
    let manifests = repo.inventory.manifests.iter();
    let mut folders: Vec<_> = manifests.map(|path| paths::parent(path)).collect();
    folders.retain(|dir| !dir.is_empty() && !parts.contains_key(*dir));
    folders.retain(|dir| !paths::is_aside(dir) && can_be_written(dir));
    folders.sort_by_key(|dir| (dir.matches('/').count(), *dir));
    folders.dedup();
    for dir in folders.into_iter().take(MAX_FOLDERS) {
        let above = paths::ancestors(dir).filter_map(|above| parts.get(above));
        let above: Vec<_> = above.flat_map(|part| &part.projects.main).collect();
        // No command of Go's reaches into another module.
        let is_covered = |family| {
            let is_whole = |root: &&DetectedProject| root.family == family && root.is_workspace;
            family != Family::Go
                && (roots.iter().any(is_whole) || above.iter().any(|it| it.family == family))
        };
        let gathers = |family| {
            let mut inner = parts.values().filter(|it| paths::is_within(&it.dir, dir));
            family != Family::Go && inner.any(|it| it.has(family))
        };
        let counts = |family| {
            let size = repo.inventory.count(family, dir, |_| true);
            size > 0 && (size * 10 >= total || has_tests(repo, dir))
        };
        let is_wanted = |family| !is_covered(family) && counts(family) && !gathers(family);
        for project in ecosystems::detect(repo, dir, is_wanted) {
            add(parts, project, false);
        }
    }
}

/// Whether files or a folder in `dir` are named as tests are.
pub(super) fn has_tests(repo: &Repo, dir: &str) -> bool {
    let folders = ["test", "tests", "__tests__", "spec", "src/__tests__"];
    repo.inventory.has_tests(dir) || repo.find(dir, &folders).is_some()
}

/// Whether the project at the root is more than the settings and scripts of those below.
fn has_own_source(repo: &Repo, root: &DetectedProject, parts: &Parts) -> bool {
    let count = |dir| {
        let is_own = |folder: &str| {
            let is_settings = folder.is_empty() && root.family == Family::Node;
            !is_settings && !paths::ancestors(folder).any(|above| parts.contains_key(above))
        };
        repo.inventory.count(root.family, dir, is_own)
    };
    let is_alone = || !parts.values().any(|part| part.has(root.family));
    match root.family {
        Family::Rust if repo.doc(&root.manifest)["package"].exists() => true,
        Family::Go => count("") > 0,
        _ if is_alone() => true,
        Family::Rust => false,
        Family::Jvm => count("src") > 0,
        _ => count("src") > 0 || count("") * 10 > repo.inventory.total(),
    }
}
