//! The candidates so far, and those from a project's own tasks, scripts and hooks.

use std::collections::HashMap;
use std::rc::Rc;

use loopgen_ir::CommandKind;

use super::candidate::{Candidate, FoundIn};
use crate::base::shell;
use crate::scan::ecosystems::DetectedProject;
use crate::scan::family::Manager;
use crate::scan::names::{self, Fit};
use crate::scan::paths;
use crate::scan::repo::Repo;
use crate::scan::runners::{PreCommit, RUNNERS, Runner};
use crate::scan::task::Task;
use crate::scan::tools::Watch;
use crate::scan::trace::{self, Defect, Trace};

/// Bounds the work on a generated file with thousands of tasks.
pub(super) const MAX_TASKS: usize = 400;

pub(super) struct Gatherer<'a> {
    pub(super) repo: &'a Repo<'a>,
    pub(super) all: Vec<Candidate>,
    /// By folder and command. A task, CI and a guide often name the same.
    traces: HashMap<(String, String), Rc<Trace>>,
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(repo: &'a Repo<'a>, all: Vec<Candidate>) -> Self {
        Self {
            repo,
            all,
            traces: HashMap::new(),
        }
    }

    pub(super) fn add(
        &mut self,
        command: &str,
        dir: &str,
        (file, line): (&str, usize),
        origin: FoundIn,
    ) -> &mut Candidate {
        let trace = self.traces.entry((dir.to_owned(), command.to_owned()));
        let trace = trace.or_insert_with(|| Rc::new(trace::trace(self.repo, dir, command)));
        self.all.push_mut(Candidate {
            command: command.to_owned(),
            dir: dir.to_owned(),
            file: file.to_owned(),
            line,
            origin,
            name: String::new(),
            family: None,
            veto: None,
            is_aside: false,
            needs_stack: None,
            trace: Rc::clone(trace),
        })
    }

    /// What is written down in `folders`, and the conventions of `projects`.
    pub(super) fn projects(&mut self, folders: &[&str], projects: &[&DetectedProject]) {
        for dir in folders {
            for runner in RUNNERS {
                self.tasks(*runner, dir);
            }
            self.scripts(dir);
            self.hooks(dir);
        }
        for project in projects {
            for convention in &project.conventions {
                let origin = FoundIn::Convention {
                    kind: convention.kind,
                    strength: convention.strength,
                    reason: convention.reason.clone(),
                };
                let place = (convention.file.as_str(), convention.line);
                let candidate = self.add(&convention.command, &project.dir, place, origin);
                candidate.family = Some(project.family);
            }
        }
    }

    fn tasks(&mut self, runner: &dyn Runner, dir: &str) {
        let Some(file) = runner.tasks(self.repo, dir) else {
            return;
        };
        let mut tasks: Vec<_> = file
            .tasks
            .iter()
            .filter(|task| !task.is_hidden && shell::quote(&task.name) == task.name)
            .collect();
        if tasks.len() > MAX_TASKS {
            tasks.retain(|task| {
                CommandKind::ALL
                    .iter()
                    .any(|kind| names::fit(&task.name, *kind) >= Fit::Close)
            });
        }
        for task in tasks.into_iter().take(MAX_TASKS) {
            let mut command = runner.command(self.repo, dir, &task.name);
            if let Some(whole) = self.widened(task, dir) {
                let origin = FoundIn::Widened(command.clone());
                let candidate = self.add(&whole, dir, (&task.file, task.line), origin);
                candidate.name.clone_from(&task.name);
                candidate.family = runner.family();
            }
            let mut origin = FoundIn::Task(runner.noun());
            // The second round, if there is one, adds the form that does not watch.
            for _ in 0..2 {
                let candidate = self.add(&command, dir, (&task.file, task.line), origin);
                candidate.name.clone_from(&task.name);
                candidate.family = runner.family();
                command = match candidate.trace.defects.first() {
                    Some(Defect::Watches(_, Watch::UnlessCi)) => format!("CI=true {command}"),
                    Some(Defect::Watches(_, Watch::UnlessGiven(flag)))
                        if command.starts_with("npm ") =>
                    {
                        format!("{command} -- {flag}")
                    }
                    Some(Defect::Watches(_, Watch::UnlessGiven(flag))) => {
                        format!("{command} {flag}")
                    }
                    _ => break,
                };
                origin = FoundIn::TaskOnce(runner.noun());
            }
        }
    }

    /// The call for every package, if all that `task` does is to make it for those that changed.
    fn widened(&self, task: &Task, dir: &str) -> Option<String> {
        let [line] = task.lines.as_slice() else {
            return None;
        };
        let words: Vec<_> = line.split_whitespace().collect();
        let whole = trace::widened(words.strip_prefix(&["npx"]).unwrap_or(&words))?;
        let is_alone = task.needs.is_empty() && task.dir.is_none() && shell::split(line).len() == 1;
        is_alone.then(|| format!("{}{}", Manager::of(self.repo, dir).exec(), whole.join(" ")))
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
            for path in self
                .repo
                .matching(paths::join(dir, folder).trim_end_matches('/'), &names)
            {
                let relative = path[dir.len()..].trim_start_matches('/');
                let call = if folder.is_empty() {
                    format!("./{relative}")
                } else {
                    relative.to_owned()
                };
                let Some(text) = self.repo.script(&path) else {
                    continue;
                };
                let Some(shebang) = text.lines().next().and_then(|line| line.strip_prefix("#!"))
                else {
                    continue;
                };
                let interpreter = shebang
                    .split_whitespace()
                    .map(shell::program_name)
                    .find(|word| *word != "env" && !word.starts_with('-'));
                let words = interpreter
                    .filter(|_| !self.repo.is_executable(&path))
                    .into_iter()
                    .chain([call.as_str()]);
                let command = words.map(shell::quote).collect::<Vec<_>>().join(" ");
                paths::stem(&path)
                    .clone_into(&mut self.add(&command, dir, (&path, 1), FoundIn::Script).name);
            }
        }
    }

    fn hooks(&mut self, dir: &str) {
        let Some(hooks) = PreCommit.tasks(self.repo, dir) else {
            return;
        };
        self.add(
            &PreCommit.command(self.repo, dir, ""),
            dir,
            (&hooks.path, 1),
            FoundIn::Hooks,
        );
        for hook in hooks
            .tasks
            .iter()
            .take(MAX_TASKS)
            .filter(|hook| names::fit(&hook.name, CommandKind::Typecheck) >= Fit::Partial)
        {
            let command = PreCommit.command(self.repo, dir, &hook.name);
            self.add(&command, dir, (&hook.file, hook.line), FoundIn::Hooks)
                .name
                .clone_from(&hook.name);
        }
    }
}
