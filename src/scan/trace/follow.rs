//! The walk that fills a [`Trace`]: shell text, then each command, then what that command calls.

use std::collections::{HashMap, HashSet};

use super::{Fault, Step, Trace, folders, launchers, settings};
use crate::scan::doc::Lines;
use crate::scan::repo::Repo;
use crate::scan::runners::{self, Absent, Call, Runner, Task};
use crate::scan::tools::{self, Never, Tool, Watch};
use crate::scan::{Definition, paths};
use crate::shell::{self, Command, Link, Word};

const MAX_DEPTH: usize = 16;
/// Bounds the work on a generated Makefile or a workspace of thousands.
const MAX_COMMANDS: usize = 4000;

pub(super) struct Follower<'a> {
    repo: &'a Repo<'a>,
    trace: Trace,
    visited: HashSet<(String, String, Vec<String>)>,
    commands_left: usize,
    /// How many commands have been followed to their end.
    commands_run: usize,
}

/// Where a command stands.
#[derive(Clone, Default)]
struct Frame {
    dir: String,
    /// The folder was computed, so `dir` is a guess.
    lost: bool,
    place: Option<(String, usize)>,
    depth: usize,
    conditional: bool,
    failure_ignored: bool,
    /// Something else runs if it fails.
    has_fallback: bool,
    /// Under pre-commit, which fails if a file changes: a pass has rewritten nothing.
    guarded: bool,
    /// Its files come from a pipe or a hook, or its output goes to one.
    entangled: bool,
    output_tested: bool,
    ci: bool,
}

impl<'a> Follower<'a> {
    pub(super) fn run(repo: &'a Repo<'a>, dir: &str, line: &str) -> Trace {
        let mut follower = Self {
            repo,
            trace: Trace::default(),
            visited: HashSet::new(),
            commands_left: MAX_COMMANDS,
            commands_run: 0,
        };
        follower.script(line, &Frame { dir: dir.to_owned(), ..Frame::default() }, false);
        follower.trace
    }

    /// Follows shell text. If it is a whole file, lines are counted within it.
    fn script(&mut self, text: &str, outer: &Frame, is_file: bool) {
        if outer.depth > MAX_DEPTH {
            return;
        }
        let commands = shell::split(text);
        let lines = Lines::new(text);
        let mut variables: HashMap<&str, &str> = HashMap::new();
        for (at, (command, dir)) in commands.iter().zip(folders(&commands, &outer.dir)).enumerate() {
            let Some(left) = self.commands_left.checked_sub(1) else { return };
            self.commands_left = left;
            let mut frame = outer.clone();
            frame.lost |= dir.is_none();
            frame.dir = dir.unwrap_or(frame.dir);
            let words = texts(&command.words);
            match words.as_slice() {
                [] => variables.extend(command.assignments.iter().filter_map(|word| word.text.split_once('='))),
                ["cd" | "pushd" | "popd", ..] => {}
                [program, ..] => {
                    frame.enter(command, at.checked_sub(1).map(|before| &commands[before]), commands.get(at + 1));
                    if let Some((_, line)) = frame.place.as_mut().filter(|_| is_file) {
                        *line = lines.at(command.span.start);
                    }
                    match variables.get(program.trim_matches(['$', '{', '}'])).filter(|_| program.starts_with('$')) {
                        Some(value) => {
                            let rest = &text[command.words[0].span.end..command.span.end];
                            self.script(&format!("{value}{rest}"), &frame.deeper(), false);
                        }
                        None => self.command(text, &command.words, frame),
                    }
                    self.commands_run += 1;
                }
            }
        }
    }

    fn command(&mut self, text: &str, mut words: &[Word], mut frame: Frame) {
        let mut is_launched = false;
        loop {
            let inner = shell::unwrap(words);
            for wrapper in &words[..words.len() - inner.len()] {
                frame.entangled |= wrapper.text == "xargs";
                frame.ci |= sets_ci(wrapper);
                if wrapper.text == "sudo" {
                    self.fault(&frame, Fault::Sudo);
                }
            }
            words = inner;
            let plain = texts(words);
            if let Some(scripts) =
                shell::inline_script(words).map(|it| vec![it]).or_else(|| launchers::inline_scripts(&plain))
            {
                return scripts.iter().for_each(|script| self.script(script, &frame.deeper(), false));
            }
            if self.is_chore(&plain, &frame) || self.task_call(&plain, &frame) {
                return;
            }
            if let Some(tool) = tools::find(&plain) {
                self.expect_file(plain[0], &frame, false);
                return self.step(tool, text, &words[1..], &frame);
            }
            let Some(length) = launchers::length(&plain) else {
                return self.program(&plain, &frame, is_launched);
            };
            frame.ci |= words[..length].iter().any(sets_ci);
            if let Some(dir) = runners::option(&plain[..length], &["--directory", "--cwd", "--dir", "-C"]) {
                frame.move_to(dir);
            }
            // `npx x.js` and `python -m x.py` name a package, not a file.
            is_launched = launchers::takes_file(&plain[..length]);
            words = &words[length..];
        }
    }

    fn is_chore(&mut self, words: &[&str], frame: &Frame) -> bool {
        let needs_clean_tree = match words {
            ["git", "diff", rest @ ..] => {
                !rest.is_empty()
                    && rest.iter().all(|arg| arg.starts_with('-') || *arg == "HEAD")
                    && rest.iter().any(|arg| matches!(*arg, "--exit-code" | "--quiet"))
            }
            _ => false,
        };
        if needs_clean_tree && !frame.failure_ignored {
            self.trace.doubts.push("fails on any uncommitted change".into());
        }
        if let ["." | "source", path, ..] = words {
            self.shell_file(path, frame);
        }
        launchers::is_inert(words)
    }

    /// Follows `words` if they call a task runner, and says whether they did.
    fn task_call(&mut self, words: &[&str], frame: &Frame) -> bool {
        let Some((runner, call)) = runners::recognise(words) else { return false };
        let mut frame = frame.clone();
        if let Some(dir) = &call.dir {
            frame.move_to(dir);
        }
        let mut is_found = false;
        for dir in runner.folders(self.repo, &frame.dir, &call) {
            let Some(file) = self.repo.tasks(runner, &dir) else { continue };
            let inner = Frame { dir, guarded: frame.guarded || runner.guards(), ..frame.clone() };
            for (at, name) in if call.names.is_empty() { &file.default } else { &call.names }.iter().enumerate() {
                let tasks: Vec<_> = file.named(name).collect();
                is_found |= !tasks.is_empty();
                let is_sure = file.is_complete && !frame.lost && (at == 0 || !call.later_names_may_be_args);
                if tasks.is_empty() && is_sure && runner.is_absent(self.repo, &inner.dir, name, &call) {
                    self.absent(&frame, format!("{} has no {} `{name}`", file.path, runner.noun()), true);
                    is_found = true;
                }
                for task in tasks {
                    self.task(runner, task, &call.args, &inner);
                }
            }
        }
        is_found || self.unresolved(runner, &call, words, &frame)
    }

    fn unresolved(&mut self, runner: &dyn Runner, call: &Call, words: &[&str], frame: &Frame) -> bool {
        if call.absent == Absent::RunsProgram {
            return false;
        }
        if call.absent == Absent::Fails && !frame.lost && self.repo.tasks(runner, &frame.dir).is_none() {
            let folder = if frame.dir.is_empty() { "the project" } else { &frame.dir };
            let sentence = format!("{folder} has no file that defines a {}", runner.noun());
            // An earlier command may have made the file; within a task that is the likely reading.
            if frame.depth == 0 {
                let is_certain = self.is_first() && runner.is_file_gone(self.repo, &frame.dir);
                self.absent(frame, sentence, is_certain);
            }
        }
        self.unknown(words, frame);
        true
    }

    fn task(&mut self, runner: &dyn Runner, task: &Task, args: &[String], outer: &Frame) {
        let key = (format!("{}:{}", task.file, task.line), task.name.clone(), args.to_vec());
        if outer.depth > MAX_DEPTH || !self.visited.insert(key) {
            return;
        }
        self.define(&task.file, task.line, &task.name, task.body());
        let mut frame = outer.deeper();
        frame.place = Some((task.file.clone(), task.line));
        if let Some(file) = self.repo.tasks(runner, &outer.dir) {
            for needed in task.needs.iter().flat_map(|name| file.named(name)) {
                self.task(runner, needed, &[], &frame);
            }
        }
        if let Some(dir) = &task.dir {
            frame.move_to(dir);
        }
        frame.entangled |= task.is_given_files;
        for (at, line) in task.lines.iter().enumerate() {
            let forwarded = args.iter().filter(|_| task.takes_args && at + 1 == task.lines.len());
            let line = forwarded.fold(line.trim_end().to_owned(), |line, arg| format!("{line} {}", shell::quote(arg)));
            self.script(&line, &frame, false);
        }
    }

    fn step(&mut self, tool: &'static Tool, text: &str, args: &[Word], frame: &Frame) {
        let plain = texts(args);
        let rewrites = tool.rewrites(&plain) || settings::rewrites(self.repo, &frame.dir, tool, &plain);
        if rewrites && !frame.guarded {
            self.fault(frame, Fault::Rewrites(tool.run.clone()));
        }
        if let Some(watch) = tool.watch(&plain).filter(|watch| !(frame.ci && *watch == Watch::UnlessCi)) {
            self.fault(frame, Fault::Watches(tool.run.clone(), watch));
        }
        if tool.never == Some(Never::StaysLocal) && !plain.iter().any(|arg| matches!(*arg, "--dry-run" | "--snapshot"))
        {
            self.fault(frame, Fault::Publishes(tool.run.clone()));
        }
        let is_toothless =
            frame.failure_ignored || plain.contains(&"--exit-zero") || tool.only_prints && !frame.output_tested;
        let is_fix = rewrites && !(frame.guarded && tool.does == [loopgen_ir::CommandKind::Lint]);
        let kinds =
            if is_toothless || is_fix { Vec::new() } else { settings::kinds(self.repo, &frame.dir, tool, &plain) };
        if is_toothless && !rewrites {
            self.trace.toothless.get_or_insert(Fault::NeverFails(tool.run.clone()));
        }
        let is_fixed_text = !args.iter().any(|word| word.dynamic || word.text.contains("{}"));
        self.trace.steps.push(Step {
            tool,
            dir: frame.dir.clone(),
            args: args.iter().map(|word| text[word.span.clone()].to_owned()).collect(),
            kinds,
            rewrites,
            stands_alone: is_fixed_text && !(frame.entangled || frame.conditional || frame.lost || is_toothless),
            place: frame.place.clone(),
        });
    }

    /// A program that is neither a runner nor a known tool: perhaps a script of the project's.
    fn program(&mut self, words: &[&str], frame: &Frame, is_launched: bool) {
        let Some(first) = words.first() else { return };
        if matches!(tools::program(first), "docker" | "docker-compose" | "podman") && !frame.conditional {
            self.trace.doubts.push("needs a container engine".into());
        }
        let is_path = first.contains('/') || is_launched && !paths::extension(first).is_empty();
        if is_path {
            self.expect_file(first, frame, is_launched);
        }
        if !is_path || !self.shell_file(first, frame) {
            self.unknown(words, frame);
        }
    }

    /// Follows `path` if it is a shell script, and says whether it is.
    fn shell_file(&mut self, path: &str, frame: &Frame) -> bool {
        let Some(path) = paths::resolve(&frame.dir, path) else { return false };
        let Some(text) = self.repo.script(&path) else { return false };
        let shebang = text.lines().next().filter(|line| line.starts_with("#!"));
        let names_shell =
            |line: &str| line.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "zsh" | "dash"));
        if !shebang.map_or(matches!(paths::extension(&path), "sh" | "bash"), names_shell) {
            return false;
        }
        if self.visited.insert((path.clone(), String::new(), Vec::new())) {
            self.define(&path, 1, &path, text.to_string());
            self.script(&text, &Frame { place: Some((path, 1)), ..frame.deeper() }, true);
        }
        true
    }

    /// Notes a script that should be in the project and is not. Built and installed files may be.
    fn expect_file(&mut self, word: &str, frame: &Frame, is_launched: bool) {
        const MADE_LATER: &[&str] = &["node_modules", "vendor", "venv", "env", "build", "dist", "out", "lib", "target"];
        let Some(path) = paths::resolve(&frame.dir, word).filter(|_| is_launched || word.contains('/')) else { return };
        let folder = paths::file_name(paths::parent(&path));
        let is_script =
            matches!(paths::extension(&path), "sh" | "bash" | "py" | "rb" | "js" | "mjs" | "cjs" | "ts" | "php")
                || matches!(paths::file_name(&path), "gradlew" | "mvnw")
                || matches!(folder, "script" | "scripts" | "ci" | ".ci") && !is_launched;
        let is_made_later = path.split('/').any(|part| MADE_LATER.contains(&part.trim_start_matches(['.', '_'])));
        let is_package = word.contains(['@', '*']) || word.starts_with("github.com/");
        if is_script
            && !is_made_later
            && !is_package
            && !frame.lost
            && frame.depth == 0
            && self.is_first()
            && !self.repo.exists(&path)
        {
            self.absent(frame, format!("{path} does not exist"), true);
        }
    }

    /// Whether nothing has run yet that could have made a file.
    fn is_first(&self) -> bool {
        self.commands_run == 0
    }

    fn absent(&mut self, frame: &Frame, sentence: String, is_certain: bool) {
        if frame.conditional || frame.failure_ignored || frame.has_fallback {
            return;
        }
        if is_certain && frame.place.is_none() && self.trace.unknown.is_empty() {
            self.trace.missing.get_or_insert_with(|| sentence.clone());
        }
        self.trace.faults.push(Fault::Absent(sentence));
    }

    /// A fault on a branch that may not be taken is only a doubt.
    fn fault(&mut self, frame: &Frame, fault: Fault) {
        if frame.conditional {
            self.trace.doubts.push(format!("on one branch, {fault}"));
        } else {
            self.trace.faults.push(fault);
        }
    }

    /// Notes a program of which only its flags tell anything.
    fn unknown(&mut self, words: &[&str], frame: &Frame) {
        let operands = words.iter().filter(|word| !word.starts_with('-'));
        let name = operands.take(3).copied().collect::<Vec<_>>().join(" ");
        if words.iter().any(|word| matches!(*word, "--fix" | "--write")) && !frame.guarded {
            self.fault(frame, Fault::Rewrites(name.clone()));
        }
        if words.contains(&"--watch") {
            self.fault(frame, Fault::Watches(name.clone(), Watch::Always));
        }
        self.trace.unknown.push(name);
    }

    fn define(&mut self, file: &str, line: usize, name: &str, body: String) {
        let definition = Definition { file: file.to_owned(), line, name: name.to_owned(), body };
        if !self.trace.definitions.contains(&definition) {
            self.trace.definitions.push(definition);
        }
    }
}

impl Frame {
    fn deeper(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    fn move_to(&mut self, dir: &str) {
        match paths::resolve(&self.dir, dir) {
            Some(dir) => self.dir = dir,
            None => self.lost = true,
        }
    }

    fn enter(&mut self, command: &Command, before: Option<&Command>, after: Option<&Command>) {
        let follows = |link| before.is_some_and(|before| before.then == link);
        let is_shrug = |next: &Command| matches!(texts(&next.words).as_slice(), ["true" | ":"] | ["exit", "0"]);
        self.conditional |= command.conditional || follows(Link::Or);
        self.has_fallback = command.then == Link::Or;
        self.failure_ignored |= command.then == Link::Or && after.is_some_and(is_shrug);
        self.output_tested |= command.substituted || command.then == Link::Pipe || !command.redirects.is_empty();
        self.entangled |= command.substituted || follows(Link::Pipe);
        self.ci |= command.assignments.iter().any(sets_ci);
    }
}

fn sets_ci(word: &Word) -> bool {
    matches!(word.text.as_str(), "CI=true" | "CI=1")
}

fn texts(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}
