//! `package.json` scripts, called through a package manager or a workspace tool.

use super::reading::{is_nowhere_above, is_script_name, operands, option, options, owned};
use super::runner::{Absent, Runner, TaskCall};
use crate::scan::family::{Family, Manager};
use crate::scan::managers::node;
use crate::scan::paths;
use crate::scan::repo::Repo;
use crate::scan::task::{self, Task, TaskFile};

pub(super) struct Npm;

const DIR_OPTIONS: &[&str] = &["--prefix", "-C", "--dir", "--cwd"];
const MEMBER_OPTIONS: &[&str] = &["--filter", "-F", "--workspace", "--scope", "--include"];
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "--prefix", "-C", "--dir", "--cwd", "--filter", "-F", "--workspace", "--scope", "--include", "--exclude",
    "--ignore", "--concurrency", "--workspace-concurrency", "--loglevel", "--reporter", "--max-parallel", "-j",
    "--jobs",
];

impl Runner for Npm {
    fn noun(&self) -> &'static str {
        "script"
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Node)
    }

    fn load(&self, repo: &Repo, dir: &str) -> Option<TaskFile> {
        let path = paths::join(dir, "package.json");
        let manifest = repo.doc(&path);
        let scripts = &manifest["scripts"];
        let tasks = scripts.entries().filter_map(|(name, script)| {
            let wireit = &manifest["wireit"][name];
            let (line, mut needs) = match script.text()? {
                "wireit" => (
                    wireit["command"].text().unwrap_or_default(),
                    owned(wireit["dependencies"].texts()),
                ),
                line => (line, Vec::new()),
            };
            needs.extend(
                ["pre", "post"]
                    .map(|when| format!("{when}{name}"))
                    .into_iter()
                    .filter(|hook| scripts[hook].exists()),
            );
            let hooked = ["pre", "post"]
                .iter()
                .find_map(|when| name.strip_prefix(when));
            let is_hidden = hooked.is_some_and(|main| {
                scripts[main].exists()
                    || [
                        "pare",
                        "pack",
                        "publish",
                        "publishOnly",
                        "install",
                        "version",
                        "commit",
                    ]
                    .contains(&main)
            });
            Some(Task {
                needs,
                takes_args: true,
                is_hidden,
                ..Task::new(name, &path, script.line, owned([line]))
            })
        });
        manifest.exists().then(|| TaskFile {
            is_complete: true,
            ..TaskFile::new(&path, tasks.collect())
        })
    }

    fn call(&self, program: &str, args: &[&str]) -> Option<TaskCall> {
        match program {
            "npm" | "pnpm" | "yarn" | "bun" | "vp" => manager_call(program, args),
            "node" => Some(TaskCall::of(
                option(args, &["--run"])?,
                forwarded(args),
                Absent::Fails,
            )),
            "npm-run-all" | "npm-run-all2" | "run-s" | "run-p" => {
                let names = operands(args, VALUED)
                    .into_iter()
                    .filter_map(|(_, task)| task.split(' ').next());
                Some(TaskCall::named(owned(names), Absent::Unknown))
            }
            "turbo" | "lerna" | "nx" => workspace_call(program, args),
            _ => None,
        }
    }

    fn command(&self, repo: &Repo, dir: &str, name: &str) -> String {
        Manager::of(repo, dir).run(name)
    }

    fn folders(&self, repo: &Repo, dir: &str, call: &TaskCall) -> Vec<String> {
        let Some(filters) = &call.members else {
            return vec![dir.to_owned()];
        };
        let all = node::members(repo, dir, filters);
        let fits = |member: &&String| {
            let manifest = repo.doc_in(member, "package.json");
            filters
                .iter()
                .map(|filter| filter.trim_matches(['{', '}']).trim_end_matches("..."))
                .any(|filter| {
                    paths::wildcard(filter, manifest["name"].text().unwrap_or_default())
                        || paths::resolve(dir, filter)
                            .is_some_and(|folder| paths::glob(&folder, member))
                })
        };
        let picked: Vec<_> = all.iter().filter(fits).cloned().collect();
        if picked.is_empty() { all } else { picked }
    }

    fn is_absent(&self, repo: &Repo, dir: &str, name: &str, call: &TaskCall) -> bool {
        let manifest = repo.doc_in(dir, "package.json");
        let may_be_program = || {
            node::depends_on(repo, dir, name)
                || repo.exists(&paths::join(dir, &format!("node_modules/.bin/{name}")))
        };
        // Yarn looks for a name with a colon in every workspace; `npm start` has a default.
        let is_local = name.contains(':')
            && paths::ancestors(dir)
                .all(|dir| !repo.doc_in(dir, "package.json")["workspaces"].exists());
        let is_open = match task::pattern(name) {
            Some(pattern) => pattern.is_err() || name.trim_end_matches("$/").contains('$'),
            None => name.contains(['*', '$']),
        };
        match call.absent {
            _ if call.members.is_some()
                || is_open
                || matches!(name, "start" | "env" | "restart") =>
            {
                false
            }
            _ if call.may_name_file
                && !repo.matching(dir, &[name, &format!("{name}.*")]).is_empty() =>
            {
                false
            }
            Absent::Fails => manifest.exists(),
            Absent::RunsProgram => (is_script_name(name) || is_local) && !may_be_program(),
            Absent::Unknown => false,
        }
    }

    fn is_file_gone(&self, repo: &Repo, dir: &str) -> bool {
        is_nowhere_above(
            repo,
            dir,
            &["package.json", "package.yaml", "package.json5"],
        )
    }
}

fn manager_call(manager: &str, args: &[&str]) -> Option<TaskCall> {
    // `-w` picks a workspace for npm, and the workspace root for pnpm.
    let short_option: &[&str] = if manager == "npm" { &["-w"] } else { &[] };
    let found = operands(args, &[VALUED, short_option].concat());
    let words: Vec<_> = found.iter().map(|(_, word)| *word).collect();
    let mut members = None;
    let (at, absent) = match (manager, words.as_slice()) {
        ("yarn", ["workspace", member, rest @ ..]) => {
            members = Some(owned([*member]));
            (
                2 + usize::from(rest.first() == Some(&"run")),
                Absent::Unknown,
            )
        }
        ("yarn", ["workspaces", ..]) => {
            members = Some(Vec::new());
            (
                words
                    .iter()
                    .position(|word| *word == "run")
                    .map_or(2, |run| run + 1),
                Absent::Unknown,
            )
        }
        ("npm" | "pnpm", ["run" | "run-script", ..]) => (1, Absent::Fails),
        (_, ["run", ..]) => (1, Absent::RunsProgram),
        ("npm", ["test" | "t" | "start", ..]) => (0, Absent::Fails),
        ("npm" | "vp", _)
        | ("bun", ["test" | "build", ..])
        | (_, ["exec" | "dlx" | "x" | "publish", ..]) => {
            return None;
        }
        _ => (0, Absent::RunsProgram),
    };
    let (place, name) = *found.get(at)?;
    // Only npm reads its own options after the script's name.
    let (own, rest) = if manager == "npm" {
        (args, forwarded(args))
    } else {
        (&args[..place], &args[place + 1..])
    };
    let mut call = TaskCall::of(if name == "t" { "test" } else { name }, rest, absent);
    let filters = options(own, &[MEMBER_OPTIONS, short_option].concat());
    let is_recursive = own
        .iter()
        .any(|arg| matches!(*arg, "-r" | "--recursive" | "--workspaces" | "-ws" | "--ws"));
    call.members =
        members.or_else(|| (is_recursive || !filters.is_empty()).then(|| owned(filters)));
    call.may_name_file = manager == "bun";
    call.dir = option(own, DIR_OPTIONS).map(str::to_owned);
    let moves_to_root = manager == "pnpm"
        && own
            .iter()
            .any(|arg| matches!(*arg, "-w" | "--workspace-root"));
    if args.contains(&"--if-present")
        || moves_to_root
        || call.members.is_some() && absent == Absent::Fails
    {
        call.absent = Absent::Unknown;
    }
    Some(call)
}

fn workspace_call(tool: &str, args: &[&str]) -> Option<TaskCall> {
    let words: Vec<_> = operands(args, VALUED)
        .into_iter()
        .map(|(_, word)| word)
        .collect();
    let names = match (tool, words.as_slice()) {
        ("nx", _) => owned(
            options(args, &["-t", "--target", "--targets"])
                .into_iter()
                .flat_map(|list| list.split(',')),
        ),
        ("turbo", ["watch", ..]) => return None,
        (_, ["run", names @ ..]) | ("turbo", names) => owned(names.iter().copied()),
        _ => return None,
    };
    Some(TaskCall {
        names,
        args: owned(forwarded(args).iter().copied()),
        members: Some(owned(options(args, MEMBER_OPTIONS))),
        absent: Absent::Unknown,
        ..TaskCall::default()
    })
}

fn forwarded<'a, 'b>(args: &'a [&'b str]) -> &'a [&'b str] {
    args.iter()
        .position(|arg| *arg == "--")
        .map_or(&[], |at| &args[at + 1..])
}
