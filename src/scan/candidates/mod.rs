//! Gathers every command that might be a check, from every source, each with its trace.

mod lines;
mod parts;

use std::collections::HashSet;

use loopgen_ir::CommandKind;

use super::ecosystems::{Family, Project, Strength};
use super::names::{self, Fit};
use super::repo::Repo;
use super::runners::{PreCommit, RUNNERS, Runner};
use super::tools::Watch;
use super::trace::{self, Fault, Trace};
use super::{ci, paths};
use crate::shell;

/// Bounds the work on a generated file with thousands of tasks.
const MAX_TASKS: usize = 400;

pub(super) struct Candidate {
    /// As it is run in `dir`.
    pub(super) command: String,
    pub(super) dir: String,
    pub(super) file: String,
    pub(super) line: usize,
    pub(super) origin: Origin,
    /// What the project calls it. Empty for a tool that is run directly.
    pub(super) name: String,
    /// The ecosystem of its runner, or of the project that implies it.
    pub(super) family: Option<Family>,
    /// Why it is ruled out, whatever it runs.
    pub(super) veto: Option<String>,
    /// It stands in a CI job that is no everyday check, so it speaks for nothing else either.
    pub(super) is_aside: bool,
    pub(super) trace: Trace,
}

pub(super) enum Origin {
    /// A runner's task, with the runner's noun for it.
    Task(&'static str),
    /// A task that would watch, called so that it runs once.
    TaskOnce(&'static str),
    /// A shell script in a folder of scripts.
    Script,
    /// pre-commit, with one hook or all.
    Hooks,
    Ci {
        is_variant: bool,
    },
    Guide,
    Convention {
        kind: CommandKind,
        strength: Strength,
        reason: String,
    },
    /// One tool, lifted out of the named command.
    Part(String),
    /// The checking form of a tool that the named command runs to fix or to watch.
    Derived(String),
}

/// The candidates for `projects`, and for the root even if it holds none.
pub(super) fn gather<'a>(repo: &Repo, projects: impl Iterator<Item = &'a Project>) -> Vec<Candidate> {
    let mut gatherer = Gatherer { repo, all: Vec::new() };
    let projects: Vec<_> = projects.collect();
    let mut folders: Vec<_> = projects.iter().map(|project| project.dir.as_str()).chain([""]).collect();
    folders.sort_unstable();
    folders.dedup();
    for dir in &folders {
        for runner in RUNNERS {
            gatherer.tasks(*runner, dir);
        }
        gatherer.scripts(dir);
        gatherer.hooks(dir);
    }
    for project in projects {
        for convention in &project.conventions {
            let origin = Origin::Convention {
                kind: convention.kind,
                strength: convention.strength,
                reason: convention.reason.clone(),
            };
            gatherer.add(&convention.command, &project.dir, (&convention.file, convention.line), origin).family =
                Some(project.family);
        }
    }
    let mut seen = HashSet::new();
    for script in
        ci::scripts(repo).iter().filter(|it| seen.insert((it.text.clone(), it.dir.clone(), it.aside.is_some())))
    {
        gatherer.lines(script, || Origin::Ci { is_variant: script.is_variant });
    }
    for script in super::guides::scripts(repo) {
        gatherer.lines(&script, || Origin::Guide);
    }
    gatherer.parts(&folders);
    gatherer.all
}

struct Gatherer<'a> {
    repo: &'a Repo<'a>,
    all: Vec<Candidate>,
}

impl Gatherer<'_> {
    fn add(&mut self, command: &str, dir: &str, (file, line): (&str, usize), origin: Origin) -> &mut Candidate {
        let trace = trace::trace(self.repo, dir, command);
        let (command, dir, file) = (command.to_owned(), dir.to_owned(), file.to_owned());
        self.all.push_mut(Candidate {
            command,
            dir,
            file,
            line,
            origin,
            name: String::new(),
            family: None,
            veto: None,
            is_aside: false,
            trace,
        })
    }

    fn tasks(&mut self, runner: &dyn Runner, dir: &str) {
        let Some(file) = self.repo.tasks(runner, dir) else { return };
        let mut tasks: Vec<_> =
            file.tasks.iter().filter(|task| !task.is_hidden && shell::quote(&task.name) == task.name).collect();
        if tasks.len() > MAX_TASKS {
            tasks.retain(|task| CommandKind::ALL.iter().any(|kind| names::fit(&task.name, *kind) >= Fit::Close));
        }
        for task in tasks.into_iter().take(MAX_TASKS) {
            let mut command = runner.command(self.repo, dir, &task.name);
            let mut origin = Origin::Task(runner.noun());
            // The second round, if there is one, adds the form that does not watch.
            for _ in 0..2 {
                let candidate = self.add(&command, dir, (&task.file, task.line), origin);
                (candidate.name, candidate.family) = (task.name.clone(), runner.family());
                command = match candidate.trace.faults.first() {
                    Some(Fault::Watches(_, Watch::UnlessCi)) => format!("CI=true {command}"),
                    Some(Fault::Watches(_, Watch::UnlessGiven(flag))) if command.starts_with("npm ") => {
                        format!("{command} -- {flag}")
                    }
                    Some(Fault::Watches(_, Watch::UnlessGiven(flag))) => format!("{command} {flag}"),
                    _ => break,
                };
                origin = Origin::TaskOnce(runner.noun());
            }
        }
    }

    fn scripts(&mut self, dir: &str) {
        for folder in ["", "script", "scripts", "bin", "ci", ".ci", "hack"] {
            let names = [
                "test",
                "test.sh",
                "run*tests.sh",
                "lint",
                "lint.sh",
                "check",
                "check.sh",
                "build",
                "build.sh",
                "typecheck*",
            ];
            for path in self.repo.matching(paths::join(dir, folder).trim_end_matches('/'), &names) {
                let relative = path[dir.len()..].trim_start_matches('/');
                let call = if folder.is_empty() { format!("./{relative}") } else { relative.to_owned() };
                let Some(text) = self.repo.script(&path) else { continue };
                let Some(shebang) = text.lines().next().and_then(|line| line.strip_prefix("#!")) else { continue };
                let interpreter = shebang
                    .split_whitespace()
                    .map(shell::program_name)
                    .find(|word| *word != "env" && !word.starts_with('-'));
                let words = interpreter.filter(|_| !self.repo.is_executable(&path)).into_iter().chain([call.as_str()]);
                let command = words.map(shell::quote).collect::<Vec<_>>().join(" ");
                paths::stem(&path).clone_into(&mut self.add(&command, dir, (&path, 1), Origin::Script).name);
            }
        }
    }

    fn hooks(&mut self, dir: &str) {
        let Some(hooks) = self.repo.tasks(&PreCommit, dir) else { return };
        self.add(&PreCommit.command(self.repo, dir, ""), dir, (&hooks.path, 1), Origin::Hooks);
        for hook in hooks
            .tasks
            .iter()
            .take(MAX_TASKS)
            .filter(|hook| names::fit(&hook.name, CommandKind::Typecheck) >= Fit::Partial)
        {
            let command = PreCommit.command(self.repo, dir, &hook.name);
            self.add(&command, dir, (&hook.file, hook.line), Origin::Hooks).name.clone_from(&hook.name);
        }
    }
}
