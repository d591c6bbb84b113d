//! npm, pnpm, Yarn and Bun: which one a folder uses, and the members of its workspace.

use crate::base::shell;
use crate::scan::doc::Node;
use crate::scan::family::Manager;
use crate::scan::repo::Repo;
use crate::scan::{ci, paths};

/// Each manager's name and the files that it leaves. npm is last: a stray lock file is most often
/// its.
const MANAGERS: &[(Manager, &str, &[&str])] = &[
    (
        Manager::Pnpm,
        "pnpm",
        &["pnpm-lock.yaml", "pnpm-workspace.yaml"],
    ),
    (Manager::Yarn, "yarn", &["yarn.lock", ".yarnrc.yml"]),
    (
        Manager::Bun,
        "bun",
        &["bun.lock", "bun.lockb", "bunfig.toml"],
    ),
    (
        Manager::Npm,
        "npm",
        &["package-lock.json", "npm-shrinkwrap.json"],
    ),
];

impl Manager {
    /// The manager that `dir`, or the nearest folder above it, declares or has a lock file of. CI
    /// settles the rest.
    pub(in crate::scan) fn of(repo: &Repo, dir: &str) -> Self {
        repo.manager(dir, || Self::find(repo, dir))
    }

    fn find(repo: &Repo, dir: &str) -> Self {
        let manifest = repo.doc_in(dir, "package.json");
        let declared = manifest["packageManager"]
            .text()
            .or(manifest["devEngines"]["packageManager"]["name"].text());
        if let Some(found) = MANAGERS
            .iter()
            .find(|(_, name, _)| declared.is_some_and(|it| it.starts_with(name)))
        {
            return found.0;
        }
        let mut possible: Vec<_> = MANAGERS
            .iter()
            .filter(|(.., files)| repo.find(dir, files).is_some())
            .collect();
        if possible.is_empty() && !dir.is_empty() {
            return Self::of(repo, paths::parent(dir));
        }
        let fallback = possible.first().map_or(Self::Npm, |manager| manager.0);
        if possible.len() == 1 {
            return fallback;
        } else if possible.is_empty() {
            possible = MANAGERS.iter().collect();
        }
        let texts: Vec<_> = ci::files(repo)
            .iter()
            .filter_map(|path| repo.text(path))
            .collect();
        let calls = |name: &str| {
            texts
                .iter()
                .flat_map(|text| text.lines())
                .filter(|line| !line.contains(" -g") && !line.contains("publish"))
                .filter(|line| line.split([' ', '"', '\'']).any(|word| word == name))
                .count()
        };
        possible
            .iter()
            .map(|(manager, name, _)| (calls(name), *manager))
            .filter(|(calls, _)| *calls > 0)
            .max_by_key(|(calls, _)| *calls)
            .map_or(fallback, |(_, manager)| manager)
    }

    pub(in crate::scan) fn run(self, script: &str) -> String {
        let script = shell::quote(script);
        match (self, script.as_ref()) {
            (Self::Npm, "test") => "npm test".to_owned(),
            (Self::Npm, _) => format!("npm run {script}"),
            (Self::Pnpm, _) => format!("pnpm run {script}"),
            (Self::Bun, _) => format!("bun run {script}"),
            // Yarn's own commands come before scripts of the same name.
            (Self::Yarn, "check" | "audit" | "pack" | "constraints") => {
                format!("yarn run {script}")
            }
            (Self::Yarn, _) => format!("yarn {script}"),
        }
    }

    pub(in crate::scan) fn exec(self) -> &'static str {
        match self {
            Self::Npm => "npx ",
            Self::Pnpm => "pnpm exec ",
            Self::Yarn => "yarn ",
            Self::Bun => "bunx ",
        }
    }
}

pub(in crate::scan) fn depends_on(repo: &Repo, dir: &str, package: &str) -> bool {
    let manifest = repo.doc_in(dir, "package.json");
    manifest["dependencies"][package].exists() || manifest["devDependencies"][package].exists()
}

/// The folders of the workspace at `dir`. Where folders cannot be listed, those that are named in
/// full, or that a pattern gives with one of the `hints` for its `*`.
pub(in crate::scan) fn members(repo: &Repo, dir: &str, hints: &[String]) -> Vec<String> {
    let [manifest, pnpm, lerna] =
        ["package.json", "pnpm-workspace.yaml", "lerna.json"].map(|name| repo.doc_in(dir, name));
    let lists = [
        &manifest["workspaces"],
        &manifest["workspaces"]["packages"],
        &pnpm["packages"],
        &lerna["packages"],
    ];
    let patterns: Vec<_> = lists.into_iter().flat_map(Node::texts).collect();
    if patterns.is_empty() {
        return Vec::new();
    }
    let fits = |pattern: &str, member: &str| {
        paths::resolve(dir, pattern).is_some_and(|pattern| paths::glob(&pattern, member))
    };
    let listed = repo
        .inventory
        .manifests
        .iter()
        .filter(|path| path.ends_with("/package.json"))
        .map(|path| paths::parent(path).to_owned());
    let guessed = patterns.iter().flat_map(|pattern| {
        hints
            .iter()
            .map(|hint| pattern.replace('*', paths::file_name(hint)))
            .chain([(*pattern).to_owned()])
            .filter_map(|folder| paths::resolve(dir, &folder))
    });
    let guessed = guessed.filter(|folder| {
        !folder.contains(['*', '!']) && repo.exists(&paths::join(folder, "package.json"))
    });
    let mut members: Vec<_> = listed.chain(guessed).collect();
    members.retain(|member| {
        let is_excluded = patterns
            .iter()
            .filter_map(|pattern| pattern.strip_prefix('!'))
            .any(|pattern| fits(pattern, member));
        member != dir && !is_excluded && patterns.iter().any(|pattern| fits(pattern, member))
    });
    members.sort();
    members.dedup();
    members
}
