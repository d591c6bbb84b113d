//! JavaScript and TypeScript: npm, pnpm, Yarn, Bun and Deno, with their workspaces.

use loopgen_ir::CommandKind::{self, Build, Format, Install, Lint, Test, Typecheck};

use super::{Family, Project};
use crate::scan::doc::Node;
use crate::scan::repo::Repo;
use crate::scan::{ci, paths};
use crate::shell;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::scan) enum Manager {
    Pnpm,
    Yarn,
    Bun,
    Npm,
}

/// Each manager's name and the files that it leaves. npm is last: a stray lock file is most often its.
const MANAGERS: &[(Manager, &str, &[&str])] = &[
    (Manager::Pnpm, "pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
    (Manager::Yarn, "yarn", &["yarn.lock", ".yarnrc.yml"]),
    (Manager::Bun, "bun", &["bun.lock", "bun.lockb", "bunfig.toml"]),
    (Manager::Npm, "npm", &["package-lock.json", "npm-shrinkwrap.json"]),
];

impl Manager {
    /// The manager that `dir`, or the nearest folder above it, declares or has a lock file of. CI settles the rest.
    pub(in crate::scan) fn of(repo: &Repo, dir: &str) -> Self {
        let mut possible = Vec::new();
        for dir in paths::ancestors(dir) {
            let manifest = repo.doc_in(dir, "package.json");
            let declared =
                manifest["packageManager"].text().or(manifest["devEngines"]["packageManager"]["name"].text());
            if let Some(found) = MANAGERS.iter().find(|(_, name, _)| declared.is_some_and(|it| it.starts_with(name))) {
                return found.0;
            }
            possible = MANAGERS.iter().filter(|(.., files)| repo.find(dir, files).is_some()).collect();
            if !possible.is_empty() {
                break;
            }
        }
        let fallback = possible.first().map_or(Self::Npm, |manager| manager.0);
        if possible.len() == 1 {
            return fallback;
        } else if possible.is_empty() {
            possible = MANAGERS.iter().collect();
        }
        let texts: Vec<_> = ci::files(repo).iter().filter_map(|path| repo.text(path)).collect();
        let calls = |name: &str| {
            let lines = texts
                .iter()
                .flat_map(|text| text.lines())
                .filter(|line| !line.contains(" -g") && !line.contains("publish"));
            lines.filter(|line| line.split([' ', '"', '\'']).any(|word| word == name)).count()
        };
        let counted = possible.iter().map(|(manager, name, _)| (calls(name), *manager)).filter(|(calls, _)| *calls > 0);
        counted.max_by_key(|(calls, _)| *calls).map_or(fallback, |(_, manager)| manager)
    }

    pub(in crate::scan) fn run(self, script: &str) -> String {
        let script = shell::quote(script);
        match (self, script.as_ref()) {
            (Self::Npm, "test") => "npm test".to_owned(),
            (Self::Npm, _) => format!("npm run {script}"),
            (Self::Pnpm, _) => format!("pnpm run {script}"),
            (Self::Bun, _) => format!("bun run {script}"),
            // Yarn's own commands come before scripts of the same name.
            (Self::Yarn, "check" | "audit" | "pack" | "constraints") => format!("yarn run {script}"),
            (Self::Yarn, _) => format!("yarn {script}"),
        }
    }

    pub(super) fn exec(self) -> &'static str {
        match self {
            Self::Npm => "npx ",
            Self::Pnpm => "pnpm exec ",
            Self::Yarn => "yarn ",
            Self::Bun => "bunx ",
        }
    }
}

pub(super) fn detect(repo: &Repo, dir: &str) -> Option<Project> {
    let deno = repo.find(dir, &["deno.json", "deno.jsonc"]);
    let package = repo.find(dir, &["package.json"]).filter(|path| repo.doc(path).exists());
    let has_own_scripts = package.as_ref().is_some_and(|path| repo.doc(path)["scripts"]["test"].exists());
    if let Some(config) = deno.filter(|_| !has_own_scripts) {
        return Some(detect_deno(repo, &config));
    }
    let path = package?;
    let mut project = Project::new(Family::Node, &path).named(repo.doc(&path)["name"].text());
    let manager = Manager::of(repo, dir);
    let members = members(repo, dir, &[]);
    project.is_workspace = !members.is_empty();
    offer_install(repo, &mut project, manager);
    offer_member_scripts(repo, &mut project, manager, &members);
    offer_tools(repo, &mut project, manager);
    Some(project)
}

fn detect_deno(repo: &Repo, config: &str) -> Project {
    let mut project = Project::new(Family::Node, config).named(repo.doc(config)["name"].text());
    project.offer(Install, "deno install", "Deno's own command");
    project.offer(Lint, "deno lint", "Deno's own linter");
    project.offer(Format, "deno fmt --check", "Deno's own formatter");
    if has_tests(repo, &project.dir) {
        project.offer(Test, "deno test -A", "Deno's own test runner");
    }
    project
}

fn has_tests(repo: &Repo, dir: &str) -> bool {
    repo.inventory.test_globs.keys().any(|glob| matches!(paths::extension(glob), "js" | "jsx" | "ts" | "tsx" | "mjs"))
        || repo.find(dir, &["__tests__", "src/__tests__"]).is_some()
}

fn is_modern_yarn(repo: &Repo, dir: &str) -> bool {
    let manifest = repo.doc_in(dir, "package.json");
    repo.find(dir, &[".yarnrc.yml"]).is_some()
        || manifest["packageManager"].text().is_some_and(|it| !it.starts_with("yarn@1."))
}

fn offer_install(repo: &Repo, project: &mut Project, manager: Manager) {
    let (locks, name, frozen): (&[&str], _, _) = match manager {
        Manager::Npm => (&["package-lock.json", "npm-shrinkwrap.json"], "npm", "ci"),
        Manager::Pnpm => (&["pnpm-lock.yaml"], "pnpm", "install --frozen-lockfile"),
        Manager::Bun => (&["bun.lock", "bun.lockb"], "bun", "install --frozen-lockfile"),
        Manager::Yarn if is_modern_yarn(repo, &project.dir) => (&["yarn.lock"], "yarn", "install --immutable"),
        Manager::Yarn => (&["yarn.lock"], "yarn", "install --frozen-lockfile"),
    };
    let manifest = repo.doc(&project.manifest);
    if let Some(lock) = repo.find(&project.dir, locks) {
        project.offer(Install, format!("{name} {frozen}"), "installs what the lock file records").at(&lock, 1);
    } else if project.is_workspace || ["dependencies", "devDependencies"].iter().any(|key| manifest[key].exists()) {
        project.offer(Install, format!("{name} install"), "the package has dependencies and no lock file");
    }
}

/// For a workspace whose root has no script of a kind, runs the members' scripts.
fn offer_member_scripts(repo: &Repo, project: &mut Project, manager: Manager, members: &[String]) {
    const SCRIPTS: &[(CommandKind, &str)] = &[
        (Test, "test"),
        (Lint, "lint"),
        (Build, "build"),
        (Typecheck, "typecheck"),
        (Typecheck, "type-check"),
        (Typecheck, "check-types"),
        (Format, "format:check"),
    ];
    let (dir, root) = (project.dir.clone(), repo.doc(&project.manifest));
    for (kind, script) in SCRIPTS.iter().filter(|(_, script)| !root["scripts"][script].exists()) {
        let manifests = members.iter().map(|member| paths::join(member, "package.json"));
        let having: Vec<_> = manifests.filter(|path| repo.doc(path)["scripts"][script].exists()).collect();
        let Some(first) = having.iter().find(|path| !paths::is_aside(paths::parent(path))) else { continue };
        let (turbo, manifest) = (repo.doc_in(&dir, "turbo.json"), repo.doc(first));
        let only = manifest["name"].text().filter(|_| having.len() == 1).map(shell::quote);
        let command = match (manager, only) {
            _ if turbo["tasks"][script].exists() || turbo["pipeline"][script].exists() => {
                format!("{}turbo run {script}", manager.exec())
            }
            (Manager::Npm, _) => format!("npm run {script} --workspaces --if-present"),
            (Manager::Pnpm, _) => format!("pnpm -r run {script}"),
            (Manager::Bun, only) => format!("bun run --filter {} {script}", only.unwrap_or("'*'".into())),
            (Manager::Yarn, Some(name)) => format!("yarn workspace {name} {script}"),
            (Manager::Yarn, None) if is_modern_yarn(repo, &dir) => format!("yarn workspaces foreach -At run {script}"),
            // Yarn 1 stops at the first member that lacks the script.
            (Manager::Yarn, None) if having.len() == members.len() => format!("yarn workspaces run {script}"),
            (Manager::Yarn, None) => continue,
        };
        project
            .offer(*kind, command, format!("runs the workspace members' `{script}` scripts"))
            .at(first, manifest["scripts"][script].line);
    }
}

/// Tools that are installed and set up, though no script runs them.
fn offer_tools(repo: &Repo, project: &mut Project, manager: Manager) {
    let dir = project.dir.clone();
    let has = |package: &str| depends_on(repo, &dir, package);
    let manifest = repo.doc(&project.manifest);
    let is_old_eslint = manifest["devDependencies"]["eslint"]
        .text()
        .is_some_and(|range| range.trim_start_matches(['^', '~']).starts_with(['5', '6', '7', '8']));
    let eslint_configs: &[&str] = if is_old_eslint { &["eslint.config.*", ".eslintrc*"] } else { &["eslint.config.*"] };
    let tsconfig = repo.doc_in(&dir, "tsconfig.json");
    let is_plain_typescript = repo.inventory.languages().iter().take(2).any(|language| language == "TypeScript")
        && !project.is_workspace
        && !tsconfig["references"].exists()
        && !["vue", "svelte", "astro", "nuxt"].into_iter().any(has);
    let tools: [(_, _, &[&str], _, _); 7] = [
        (Lint, "eslint", eslint_configs, "eslint .", true),
        (Lint, "@biomejs/biome", &["biome.json*"], "biome lint .", true),
        (Format, "@biomejs/biome", &["biome.json*"], "biome format .", !has("prettier")),
        (Format, "prettier", &[".prettierignore"], "prettier --check .", true),
        (Typecheck, "typescript", &["tsconfig.json"], "tsc --noEmit", is_plain_typescript),
        (Test, "vitest", &["vitest.config.*", "vite.config.*"], "vitest run", has_tests(repo, &dir)),
        (Test, "jest", &["jest.config.*"], "jest", has_tests(repo, &dir)),
    ];
    for (kind, package, configs, command, _) in tools.into_iter().filter(|tool| tool.4 && has(tool.1)) {
        if let Some(config) = repo.matching(&dir, configs).first() {
            let reason = format!("{package} is a dependency and is set up");
            project.offer(kind, format!("{}{command}", manager.exec()), reason).at(config, 1).likely();
        }
    }
    if manager == Manager::Bun && has_tests(repo, &dir) && !has("vitest") && !has("jest") && !has("@playwright/test") {
        project.offer(Test, "bun test", "Bun's own test runner").likely();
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
    let lists = [&manifest["workspaces"], &manifest["workspaces"]["packages"], &pnpm["packages"], &lerna["packages"]];
    let patterns: Vec<_> = lists.into_iter().flat_map(Node::texts).collect();
    let fits =
        |pattern: &str, member: &str| paths::resolve(dir, pattern).is_some_and(|pattern| paths::glob(&pattern, member));
    let listed = repo
        .inventory
        .manifests
        .iter()
        .filter(|path| path.ends_with("/package.json"))
        .map(|path| paths::parent(path).to_owned());
    let guessed = patterns.iter().flat_map(|pattern| {
        let filled = hints.iter().map(|hint| pattern.replace('*', paths::file_name(hint)));
        filled.chain([(*pattern).to_owned()]).filter_map(|folder| paths::resolve(dir, &folder))
    });
    let guessed =
        guessed.filter(|folder| !folder.contains(['*', '!']) && repo.exists(&paths::join(folder, "package.json")));
    let mut members: Vec<_> = listed.chain(guessed).collect();
    members.retain(|member| {
        let is_excluded =
            patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(|pattern| fits(pattern, member));
        member != dir && !is_excluded && patterns.iter().any(|pattern| fits(pattern, member))
    });
    members.sort();
    members.dedup();
    members
}
