//! JavaScript and TypeScript: npm, pnpm, Yarn, Bun and Deno, with their workspaces.

use loopgen_ir::CommandKind::{self, Build, Format, Install, Lint, Test, Typecheck};

use super::detected::DetectedProject;
use crate::base::shell;
use crate::scan::family::{Family, Manager};
use crate::scan::managers::node::{depends_on, members};
use crate::scan::paths;
use crate::scan::repo::Repo;

pub(super) fn detect(repo: &Repo, dir: &str) -> Option<DetectedProject> {
    let deno = repo.find(dir, &["deno.json", "deno.jsonc"]);
    let package = repo
        .find(dir, &["package.json"])
        .filter(|path| repo.doc(path).exists());
    let has_own_scripts = package
        .as_ref()
        .is_some_and(|path| repo.doc(path)["scripts"]["test"].exists());
    if let Some(config) = deno.filter(|_| !has_own_scripts) {
        return Some(detect_deno(repo, &config));
    }
    let path = package?;
    let mut project =
        DetectedProject::new(Family::Node, &path).named(repo.doc(&path)["name"].text());
    let manager = Manager::of(repo, dir);
    let members = members(repo, dir, &[]);
    project.is_workspace = !members.is_empty();
    offer_install(repo, &mut project, manager);
    offer_member_scripts(repo, &mut project, manager, &members);
    offer_everyday_tests(repo, &mut project, manager, &members);
    offer_tools(repo, &mut project, manager);
    Some(project)
}

fn detect_deno(repo: &Repo, config: &str) -> DetectedProject {
    let mut project =
        DetectedProject::new(Family::Node, config).named(repo.doc(config)["name"].text());
    project.offer(Install, "deno install", "Deno's own command");
    project.offer(Lint, "deno lint", "Deno's own linter");
    project.offer(Format, "deno fmt --check", "Deno's own formatter");
    if has_tests(repo, &project.dir) {
        project.offer(Test, "deno test -A", "Deno's own test runner");
    }
    project
}

fn has_tests(repo: &Repo, dir: &str) -> bool {
    repo.inventory
        .test_globs
        .keys()
        .any(|glob| matches!(paths::extension(glob), "js" | "jsx" | "ts" | "tsx" | "mjs"))
        || repo.find(dir, &["__tests__", "src/__tests__"]).is_some()
}

fn is_modern_yarn(repo: &Repo, dir: &str) -> bool {
    let manifest = repo.doc_in(dir, "package.json");
    repo.find(dir, &[".yarnrc.yml"]).is_some()
        || manifest["packageManager"]
            .text()
            .is_some_and(|it| !it.starts_with("yarn@1."))
}

fn offer_install(repo: &Repo, project: &mut DetectedProject, manager: Manager) {
    let (locks, name, frozen): (&[&str], _, _) = match manager {
        Manager::Npm => (&["package-lock.json", "npm-shrinkwrap.json"], "npm", "ci"),
        Manager::Pnpm => (&["pnpm-lock.yaml"], "pnpm", "install --frozen-lockfile"),
        Manager::Bun => (
            &["bun.lock", "bun.lockb"],
            "bun",
            "install --frozen-lockfile",
        ),
        Manager::Yarn if is_modern_yarn(repo, &project.dir) => {
            (&["yarn.lock"], "yarn", "install --immutable")
        }
        Manager::Yarn => (&["yarn.lock"], "yarn", "install --frozen-lockfile"),
    };
    let manifest = repo.doc(&project.manifest);
    if let Some(lock) = repo.find(&project.dir, locks) {
        project
            .offer(
                Install,
                format!("{name} {frozen}"),
                "installs what the lock file records",
            )
            .at(&lock, 1);
    } else if project.is_workspace
        || ["dependencies", "devDependencies"]
            .iter()
            .any(|key| manifest[key].exists())
    {
        project.offer(
            Install,
            format!("{name} install"),
            "the package has dependencies and no lock file",
        );
    }
}

/// For a workspace whose root has no script of a kind, runs the members' scripts.
fn offer_member_scripts(
    repo: &Repo,
    project: &mut DetectedProject,
    manager: Manager,
    members: &[String],
) {
    const SCRIPTS: &[(CommandKind, &str)] = &[
        (Test, "test"),
        (Lint, "lint"),
        (Build, "build"),
        (Typecheck, "typecheck"),
        (Typecheck, "type-check"),
        (Typecheck, "check-types"),
        (Format, "format:check"),
    ];
    let dir = project.dir.clone();
    let root = repo.doc(&project.manifest);
    for (kind, script) in SCRIPTS
        .iter()
        .filter(|(_, script)| !root["scripts"][script].exists())
    {
        let having: Vec<_> = members
            .iter()
            .map(|member| paths::join(member, "package.json"))
            .filter(|path| repo.doc(path)["scripts"][script].exists())
            .collect();
        let Some(first) = having
            .iter()
            .find(|path| !paths::is_aside(paths::parent(path)))
        else {
            continue;
        };
        let turbo = repo.doc_in(&dir, "turbo.json");
        let manifest = repo.doc(first);
        let only = manifest["name"]
            .text()
            .filter(|_| having.len() == 1)
            .map(shell::quote);
        let command = match (manager, only) {
            _ if turbo["tasks"][script].exists() || turbo["pipeline"][script].exists() => {
                format!("{}turbo run {script}", manager.exec())
            }
            (Manager::Npm, _) => format!("npm run {script} --workspaces --if-present"),
            (Manager::Pnpm, _) => format!("pnpm -r run {script}"),
            (Manager::Bun, only) => {
                format!("bun run --filter {} {script}", only.unwrap_or("'*'".into()))
            }
            (Manager::Yarn, Some(name)) => format!("yarn workspace {name} {script}"),
            (Manager::Yarn, None) if is_modern_yarn(repo, &dir) => {
                format!("yarn workspaces foreach -At run {script}")
            }
            // Yarn 1 stops at the first member that lacks the script.
            (Manager::Yarn, None) if having.len() == members.len() => {
                format!("yarn workspaces run {script}")
            }
            (Manager::Yarn, None) => continue,
        };
        project
            .offer(
                *kind,
                command,
                format!("runs the workspace members' `{script}` scripts"),
            )
            .at(first, manifest["scripts"][script].line);
    }
}

/// The members' tests without those of an end-to-end member, for when that one needs a stack.
fn offer_everyday_tests(
    repo: &Repo,
    project: &mut DetectedProject,
    manager: Manager,
    members: &[String],
) {
    let manifest = |member: &str| repo.doc_in(member, "package.json");
    let (suites, mut others): (Vec<_>, Vec<_>) = members
        .iter()
        .filter(|member| manifest(member)["scripts"]["test"].exists())
        .partition(|member| paths::is_end_to_end(member));
    others.retain(|member| !paths::is_aside(member));
    let name = |member: &&String| Some(shell::quote(manifest(member)["name"].text()?).into_owned());
    let names: Option<Vec<_>> = others.iter().map(name).collect();
    let (Some(names), Some(first), false) = (names, others.first(), suites.is_empty()) else {
        return;
    };
    let each = |option: &str| format!("{option} {}", names.join(&format!(" {option} ")));
    let command = match manager {
        Manager::Npm => format!("npm run test {}", each("--workspace")),
        Manager::Pnpm => format!("pnpm {} run test", each("--filter")),
        Manager::Bun => format!("bun run {} test", each("--filter")),
        Manager::Yarn => format!(
            "yarn workspace {} test",
            names.join(" test && yarn workspace ")
        ),
    };
    project
        .offer(
            Test,
            command,
            "runs the members' tests, but for those from end to end",
        )
        .at(
            &paths::join(first, "package.json"),
            manifest(first)["scripts"]["test"].line,
        )
        .likely();
}

/// Tools that are installed and set up, though no script runs them.
fn offer_tools(repo: &Repo, project: &mut DetectedProject, manager: Manager) {
    let dir = project.dir.clone();
    let has = |package: &str| depends_on(repo, &dir, package);
    let manifest = repo.doc(&project.manifest);
    let is_old_eslint = manifest["devDependencies"]["eslint"]
        .text()
        .is_some_and(|range| {
            range
                .trim_start_matches(['^', '~'])
                .starts_with(['5', '6', '7', '8'])
        });
    let eslint_configs: &[&str] = if is_old_eslint {
        &["eslint.config.*", ".eslintrc*"]
    } else {
        &["eslint.config.*"]
    };
    let is_mostly_typescript = || {
        let languages = repo.inventory.languages();
        languages.iter().take(2).any(|it| it == "TypeScript")
    };
    let is_plain_typescript = has("typescript")
        && !project.is_workspace
        && !repo.doc_in(&dir, "tsconfig.json")["references"].exists()
        && !["vue", "svelte", "astro", "nuxt"].into_iter().any(has)
        && is_mostly_typescript();
    let tools: [(_, _, &[&str], _, _); 7] = [
        (Lint, "eslint", eslint_configs, "eslint .", true),
        (
            Lint,
            "@biomejs/biome",
            &["biome.json*"],
            "biome lint .",
            true,
        ),
        (
            Format,
            "@biomejs/biome",
            &["biome.json*"],
            "biome format .",
            !has("prettier"),
        ),
        (
            Format,
            "prettier",
            &[".prettierignore"],
            "prettier --check .",
            true,
        ),
        (
            Typecheck,
            "typescript",
            &["tsconfig.json"],
            "tsc --noEmit",
            is_plain_typescript,
        ),
        (
            Test,
            "vitest",
            &["vitest.config.*", "vite.config.*"],
            "vitest run",
            has_tests(repo, &dir),
        ),
        (
            Test,
            "jest",
            &["jest.config.*"],
            "jest",
            has_tests(repo, &dir),
        ),
    ];
    for (kind, package, configs, command, _) in
        tools.into_iter().filter(|tool| tool.4 && has(tool.1))
    {
        if let Some(config) = repo.matching(&dir, configs).first() {
            project
                .offer(
                    kind,
                    format!("{}{command}", manager.exec()),
                    format!("{package} is a dependency and is set up"),
                )
                .at(config, 1)
                .likely();
        }
    }
    if manager == Manager::Bun
        && has_tests(repo, &dir)
        && !has("vitest")
        && !has("jest")
        && !has("@playwright/test")
    {
        project
            .offer(Test, "bun test", "Bun's own test runner")
            .likely();
    }
}
