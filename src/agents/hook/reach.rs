//! What a tool call says that it will do: the line that it runs, where that works, and what it
//! writes.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;

use super::call::Call;
use super::step::Step;
use super::windows;
use super::writes::{self, absolute, operands};
use crate::base::error::{Error, Result};
use crate::base::git;
use crate::base::shell::{self, Command, Redirect, Word};

const MAX_DEPTH: usize = 8;
const MAX_LINE_BYTES: usize = 1 << 20;
/// The longest path that Linux takes.
const MAX_PATH_BYTES: usize = 4096;
const MAX_PATH_PARTS: usize = 64;
const CHANGE_FOLDER: [&str; 4] = ["cd", "pushd", "set-location", "push-location"];
/// Looking at a colleague's worktree with these does not make its work the conversation's.
const READERS: &[&str] = &[
    "[", "cat", "cut", "diff", "echo", "grep", "head", "jq", "ls", "nl", "popd", "printf", "pwd",
    "rg", "sort", "stat", "tail", "test", "tree", "true", "uniq", "wc", "which",
];
/// With one of these words, loopgen writes the project's files.
const LOOPGEN_WRITERS: [&str; 4] = ["--update", "apply", "clean", "restore"];
const GIT_READERS: &[&str] = &[
    "blame",
    "branch",
    "diff",
    "fetch",
    "grep",
    "log",
    "ls-files",
    "rev-parse",
    "show",
    "status",
    "worktree",
];

#[derive(Default)]
pub(super) struct Reach {
    pub(super) line: Option<String>,
    /// The commands of that line, and of the scripts that it hands to a shell.
    pub(super) steps: Vec<Step>,
    /// Whether it could write what it does not name.
    pub(super) is_opaque: bool,
    /// The files and folders that it would write, move or remove.
    pub(super) written: Vec<PathBuf>,
    /// The folders that the line starts in or moves to.
    pub(super) folders: IndexSet<PathBuf>,
    /// Where commands run that could write anything, and whatever they mention that could be a
    /// path.
    pub(super) worked_in: IndexSet<PathBuf>,
    /// The folder of each `git worktree add`, if it is spelled out.
    pub(super) new_worktrees: Vec<Option<PathBuf>>,
}

impl Reach {
    pub(super) fn of(call: &Call) -> Result<Self> {
        let folder = call.working_folder();
        let mut reach = Self {
            line: call.shell_line(),
            written: call
                .written_paths()
                .iter()
                .map(|path| folder.join(windows::path(path)))
                .collect(),
            ..Self::default()
        };
        if let Some(line) = reach.line.clone() {
            if line.len() > MAX_LINE_BYTES {
                let message = format!("the command is longer than {} MiB", MAX_LINE_BYTES >> 20);
                return Err(Error::new(message).help("do the work in smaller steps"));
            }
            reach.folders.insert(folder.clone());
            reach.collect(&line, &folder, 0);
        }
        reach.is_opaque |= reach.line.is_none() && reach.written.is_empty() && !call.is_idle();
        reach.written = reach
            .written
            .drain(..)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect();
        // A worktree that is not there yet has no rules to read, and will have those of the
        // checkout that it is made from.
        let as_here = |path: &PathBuf| {
            let inside = reach
                .new_worktrees
                .iter()
                .flatten()
                .find_map(|made| path.strip_prefix(made).ok())?;
            Some(git::tops(&folder).next()?.join(inside))
        };
        let inside: Vec<PathBuf> = reach.written.iter().filter_map(as_here).collect();
        reach.written.extend(inside);
        Ok(reach)
    }

    /// The arguments of each call of loopgen in the line.
    pub(super) fn loopgen_calls(&self) -> Vec<Vec<String>> {
        let Some(line) = self.line.as_ref().filter(|line| line.contains("loopgen")) else {
            return Vec::new();
        };
        let arguments = |words: Vec<Word>| {
            let mut rest = words
                .into_iter()
                .map(|word| word.text)
                .skip_while(|word| shell::program_name(word) != "loopgen");
            rest.next().map(|_| rest.collect())
        };
        shell::commands(line)
            .into_iter()
            .filter_map(arguments)
            .collect()
    }

    pub(super) fn begun_loops(&self) -> Vec<String> {
        self.loopgen_calls()
            .into_iter()
            .filter(|words| words.first().is_some_and(|verb| verb == "begin"))
            .filter_map(|words| {
                words
                    .into_iter()
                    .skip(1)
                    .find(|word| loopgen_ir::check_id(word).is_ok())
            })
            .collect()
    }

    fn collect(&mut self, line: &str, start: &Path, depth: usize) {
        // Each `cd` so far, with the subshells that it holds in.
        let mut moves: Vec<(Vec<usize>, PathBuf)> = Vec::new();
        let mut commands = shell::split(line).into_iter().peekable();
        while let Some(command) = commands.next() {
            while moves
                .pop_if(|(subshells, _)| !command.subshells.starts_with(subshells))
                .is_some()
            {}
            let folder = moves.last().map_or(start, |(_, folder)| folder).to_owned();
            let words = shell::unwrap(&command.words);
            let program = words
                .first()
                .map(|word| shell::program_name(&word.text).to_lowercase())
                .unwrap_or_default();
            let arguments = words.get(1..).unwrap_or_default();

            self.written
                .extend(writes::of(&program, arguments, &command.redirects, &folder));
            self.steps.push(Step {
                program: program.clone(),
                skipped: command.words.len() - arguments.len(),
                command: command.clone(),
                folder: folder.clone(),
            });
            if CHANGE_FOLDER.contains(&program.as_str()) {
                let to = operands(arguments, &[])
                    .first()
                    .map(|to| without_dots(&absolute(&folder, to)));
                let Some(to) = to.filter(|to| {
                    to.as_os_str().len() <= MAX_PATH_BYTES && to.iter().count() <= MAX_PATH_PARTS
                }) else {
                    continue;
                };
                // Some agents keep their shell from call to call, and do not say where it is.
                self.worked_in
                    .extend(commands.peek().is_none().then(|| to.clone()));
                self.folders.insert(to.clone());
                moves.push((command.subshells, to));
            } else if let Some(script) = shell::inline_script(words).filter(|_| depth < MAX_DEPTH) {
                self.collect(&script, &folder, depth + 1);
            } else if program == "git" {
                self.git(&command, arguments, &folder);
            } else if program == "loopgen" {
                self.is_opaque |= arguments
                    .iter()
                    .any(|word| LOOPGEN_WRITERS.contains(&word.text.as_str()));
            } else if !only_reads(&program, arguments) {
                self.work(&command, &folder);
            }
        }
    }

    fn git(&mut self, command: &Command, arguments: &[Word], folder: &Path) {
        match operands(arguments, &["-C", "-c", "-b", "-B", "--reason"]).as_slice() {
            [verb, action, path, ..] if verb == "worktree" && action == "add" => {
                let from = arguments.windows(2).find(|pair| pair[0].text == "-C");
                let from = from.map_or(folder.to_owned(), |pair| absolute(folder, &pair[1].text));
                let is_spelled_out = !arguments
                    .iter()
                    .any(|word| word.dynamic && word.text == *path);
                self.is_opaque = true;
                self.new_worktrees
                    .push(is_spelled_out.then(|| without_dots(&absolute(&from, path))));
            }
            [verb, ..] if GIT_READERS.contains(&verb.as_str()) => {}
            _ => self.work(command, folder),
        }
    }

    fn work(&mut self, command: &Command, folder: &Path) {
        self.is_opaque = true;
        self.worked_in.insert(folder.to_owned());
        let words = || {
            command
                .assignments
                .iter()
                .chain(&command.words)
                .map(|word| word.text.as_str())
        };
        let inputs = command
            .redirects
            .iter()
            .filter_map(|redirect| match redirect {
                Redirect::Input(text) => Some(text.as_str()),
                Redirect::Read(_) | Redirect::Write(_) => None,
            });
        // A word may be a script, or a flag with its value.
        let parts = words()
            .chain(inputs)
            .flat_map(|text| text.split(|c: char| c.is_whitespace() || "'\"`(),=".contains(c)));
        let paths = words().chain(parts.filter(|part| part.contains('/')));
        self.worked_in
            .extend(paths.map(|path| absolute(folder, path)));
    }
}

fn only_reads(program: &str, arguments: &[Word]) -> bool {
    let mut texts = arguments.iter().map(|word| word.text.as_str());
    match program {
        "find" => !texts.any(|text| {
            ["-delete", "-exec", "-ok", "-fprint"]
                .iter()
                .any(|action| text.starts_with(action))
        }),
        "sed" => texts.next() == Some("-n") && !texts.any(|text| text.starts_with("-i")),
        _ => READERS.contains(&program),
    }
}

/// As `cd` takes it: `..` undoes the name before it.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
