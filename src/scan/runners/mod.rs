//! Task runners: anything that gives a name to shell lines. Each one can read its file, recognise a
//! call to itself, and spell one.

mod cargo;
mod composer;
mod deno;
mod just;
mod make;
mod make_variables;
mod mise;
mod nox;
mod npm;
mod pre_commit;
mod pyproject;
mod rake;
mod taskfile;
mod tox;

pub(super) use make::Make;
pub(super) use pre_commit::PreCommit;

use super::ecosystems::Family;
use super::repo::Repo;
use super::{paths, tools};

/// Of two tasks that rank the same, that of the earlier runner wins.
pub(super) const RUNNERS: &[&dyn Runner] = &[
    &npm::Npm,
    &deno::Deno,
    &composer::Composer,
    &Make,
    &just::Just,
    &taskfile::Taskfile,
    &mise::Mise,
    &cargo::Aliases,
    &rake::Rake,
    &pyproject::Hatch,
    &pyproject::Pdm,
    &pyproject::Poe,
    &tox::Tox,
    &nox::Nox,
    &PreCommit,
];

/// Stands for text that is known only when a task runs.
const COMPUTED: &str = "${computed}";

pub(super) trait Runner: Sync {
    /// What it calls a task. No two runners use the same noun.
    fn noun(&self) -> &'static str;

    /// The ecosystem that it serves, if only one.
    fn family(&self) -> Option<Family> {
        None
    }

    fn load(&self, repo: &Repo, dir: &str) -> Option<TaskFile>;

    /// What `program` with `args` asks of this runner, if it is this runner.
    fn call(&self, program: &str, args: &[&str]) -> Option<Call>;

    /// The command that runs the task `name` from `dir`.
    fn command(&self, repo: &Repo, dir: &str, name: &str) -> String;

    /// The folders whose tasks a call made in `dir` runs.
    fn folders(&self, _repo: &Repo, dir: &str, _call: &Call) -> Vec<String> {
        vec![dir.to_owned()]
    }

    /// Whether it fails when a task changes a file.
    fn guards(&self) -> bool {
        false
    }

    /// Whether its shell runs with `-e`.
    fn stops_at_a_failure(&self) -> bool {
        false
    }

    /// Whether the call surely fails, given that the file has no task `name`.
    fn is_absent(&self, _repo: &Repo, _dir: &str, _name: &str, call: &Call) -> bool {
        call.absent == Absent::Fails
    }

    /// Whether a call in `dir` surely finds no file of tasks.
    fn is_file_gone(&self, _repo: &Repo, _dir: &str) -> bool {
        false
    }
}

pub(super) fn recognise(words: &[&str]) -> Option<(&'static dyn Runner, Call)> {
    let (first, args) = words.split_first()?;
    RUNNERS.iter().find_map(|runner| Some((*runner, runner.call(tools::program(first), args)?)))
}

#[derive(Default)]
pub(super) struct TaskFile {
    pub(super) path: String,
    pub(super) tasks: Vec<Task>,
    /// What runs when a call names nothing.
    pub(super) default: Vec<String>,
    /// No task can come from anywhere that was not read.
    pub(super) is_complete: bool,
}

#[derive(Default, Clone)]
pub(super) struct Task {
    pub(super) name: String,
    /// Other names, with `*` as a wildcard.
    pub(super) aliases: Vec<String>,
    pub(super) file: String,
    pub(super) line: usize,
    pub(super) needs: Vec<String>,
    /// Shell text with the runner's variables filled in. Each entry gets a shell of its own.
    pub(super) lines: Vec<String>,
    /// Where it runs, from the folder of the call.
    pub(super) dir: Option<String>,
    /// A call's extra arguments go to its last line.
    pub(super) takes_args: bool,
    /// The runner adds file names to its line.
    pub(super) is_given_files: bool,
    /// Not for a person to call bare: private, a lifecycle hook, or in need of arguments.
    pub(super) is_hidden: bool,
}

#[derive(Default)]
pub(super) struct Call {
    pub(super) names: Vec<String>,
    /// A task that takes arguments takes all the names after its own.
    pub(super) later_names_may_be_args: bool,
    pub(super) args: Vec<String>,
    /// The folder that an option moves to.
    pub(super) dir: Option<String>,
    /// Set if it runs in workspace members: those that fit one of these, or all.
    pub(super) members: Option<Vec<String>>,
    pub(super) absent: Absent,
    /// A name that is no task may be a source file, with or without its extension.
    pub(super) may_name_file: bool,
}

/// What a call does when the task is not there.
#[derive(Default, Clone, Copy, PartialEq)]
pub(super) enum Absent {
    #[default]
    Fails,
    /// It passes, or the task may be somewhere that the scanner does not look.
    Unknown,
    /// It runs a program or a subcommand of that name.
    RunsProgram,
}

impl TaskFile {
    fn new(path: &str, tasks: Vec<Task>) -> Self {
        Self { path: path.to_owned(), tasks, ..Self::default() }
    }

    /// The tasks that `name` picks; it may hold wildcards.
    pub(super) fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Task> {
        let is_exact = self.tasks.iter().any(|task| task.name == name);
        self.tasks.iter().filter(move |task| {
            paths::wildcard(name, &task.name)
                || !is_exact && task.aliases.iter().any(|alias| paths::wildcard(alias, name))
        })
    }
}

impl Task {
    fn new(name: &str, file: &str, line: usize, lines: Vec<String>) -> Self {
        Self { name: name.to_owned(), file: file.to_owned(), line, lines, ..Self::default() }
    }

    /// All that decides what it does, so that any edit to that changes this text.
    pub(super) fn body(&self) -> String {
        let needs = (!self.needs.is_empty()).then(|| format!("# needs {}", self.needs.join(" ")));
        let dir = self.dir.as_ref().map(|dir| format!("# in {dir}"));
        needs.into_iter().chain(dir).chain(self.lines.iter().cloned()).collect::<Vec<_>>().join("\n")
    }
}

impl Call {
    fn of(name: &str, args: &[&str], absent: Absent) -> Self {
        let args = args.strip_prefix(&["--"]).unwrap_or(args);
        Self { names: owned([name]), args: owned(args.iter().copied()), absent, ..Self::default() }
    }
}

/// The values of the options `names`, written `-n value` or `-n=value`, before any `--`.
fn options<'a>(args: &[&'a str], names: &[&str]) -> Vec<&'a str> {
    let own = args.iter().take_while(|arg| **arg != "--").enumerate();
    own.filter_map(|(at, arg)| match arg.split_once('=') {
        Some((name, value)) if names.contains(&name) => Some(value),
        _ => args.get(at + 1).copied().filter(|_| names.contains(arg)),
    })
    .collect()
}

pub(super) fn option<'a>(args: &[&'a str], names: &[&str]) -> Option<&'a str> {
    options(args, names).first().copied()
}

/// The arguments before any `--` that are neither options nor values of the `valued` ones, with their places.
fn operands<'a>(args: &[&'a str], valued: &[&str]) -> Vec<(usize, &'a str)> {
    let is_value = |at: usize| at > 0 && valued.contains(&args[at - 1]);
    let own = args.iter().copied().take_while(|arg| *arg != "--").enumerate();
    own.filter(|(at, arg)| !arg.starts_with('-') && !is_value(*at)).collect()
}

/// The operands that name tasks, without `NAME=value` settings.
fn task_names(args: &[&str], valued: &[&str]) -> Vec<String> {
    owned(operands(args, valued).into_iter().map(|(_, name)| name).filter(|name| !name.contains('=')))
}

fn owned<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

/// `text` with each `open … close` replaced by what `value` gives for its inside.
pub(super) fn fill(text: &str, open: &str, close: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(open)
        && let Some((inside, after)) = after.split_once(close)
    {
        filled.push_str(before);
        // A cap keeps variables that name each other from doubling without end.
        let known = value(inside.trim()).filter(|value| filled.len() + value.len() < 1 << 16);
        filled.push_str(&known.unwrap_or_else(|| COMPUTED.to_owned()));
        rest = after;
    }
    filled + rest
}

/// Whether none of `names` is in `dir` or any folder above it, inside the project or not.
fn is_nowhere_above(repo: &Repo, dir: &str, names: &[&str]) -> bool {
    let holds = |folder: &std::path::Path| names.iter().any(|name| folder.join(name).symlink_metadata().is_ok());
    repo.root().is_some_and(|root| !root.join(dir).ancestors().any(holds))
}

/// Whether `name` is surely meant as a script, and not as a program that some package provides.
fn is_script_name(name: &str) -> bool {
    matches!(name, "test" | "lint" | "build" | "typecheck" | "type-check" | "format")
}

/// The quoted strings in a line of Python or Ruby.
fn string_literals(code: &str) -> Vec<&str> {
    let mut literals = Vec::new();
    let mut rest = code;
    while let Some(at) = rest.find(['"', '\''])
        && let Some((literal, after)) = rest[at + 1..].split_once(&rest[at..=at])
    {
        literals.push(literal);
        rest = after;
    }
    literals
}
