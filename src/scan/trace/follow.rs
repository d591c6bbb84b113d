//! The walk that fills a [`Trace`]: shell text, then each command, then what that command calls.

use std::collections::{HashMap, HashSet};

use loopgen_ir::CommandKind;

use super::discard::{self, Purpose, Voice};
use super::folders::folders;
use super::found::{Defect, Definition, Drawback, ToolCall, Trace};
use super::frame::{Frame, sets_ci, texts};
use super::loss::{Cause, Loss};
use super::variables::Variables;
use super::{changed, effects, launchers, settings};
use crate::base::shell::{self, Fate, Strictness, Word};
use crate::scan::doc::Lines;
use crate::scan::repo::Repo;
use crate::scan::shell_text::ShellText;
use crate::scan::tools::{self, Never, Tool, Watch};
use crate::scan::{paths, runners};

pub(super) const MAX_DEPTH: usize = 16;
/// Bounds the work on a generated Makefile or a workspace of thousands.
const MAX_COMMANDS: usize = 4000;

pub(super) struct Follower<'a> {
    pub(super) repo: &'a Repo<'a>,
    pub(super) trace: Trace,
    /// Each task and script, with its arguments and whether its exit code counted.
    pub(super) visited: HashSet<(String, String, Vec<String>, bool)>,
    pub(super) voices: Vec<Voice>,
    /// Whether nothing that runs was passed over.
    pub(super) is_whole: bool,
    /// By the file of tasks.
    pub(super) strictness: HashMap<String, Strictness>,
    commands_left: usize,
    /// How many commands have been followed to their end.
    pub(super) commands_run: usize,
}

impl<'a> Follower<'a> {
    pub(super) fn run(repo: &'a Repo<'a>, dir: &str, line: &str) -> Trace {
        let mut follower = Self {
            repo,
            trace: Trace::default(),
            visited: HashSet::new(),
            voices: Vec::new(),
            is_whole: true,
            strictness: HashMap::new(),
            commands_left: MAX_COMMANDS,
            commands_run: 0,
        };
        follower.script(
            line,
            &Frame {
                dir: dir.to_owned(),
                ..Frame::default()
            },
            false,
        );
        let is_whole = follower.is_whole && follower.commands_left > 0;
        Trace {
            discard: discard::find(&follower.voices, is_whole),
            ..follower.trace
        }
    }

    /// Follows shell text. If it is a whole file, lines are counted within it.
    pub(super) fn script(&mut self, text: &str, outer: &Frame, is_file: bool) {
        if outer.depth > MAX_DEPTH {
            self.is_whole = false;
            return;
        }
        let ShellText {
            commands,
            strictness,
            fates: plain_fates,
            fates_in_check,
        } = &*self.repo.shell_text(text, outer.strictness);
        let lines = Lines::new(text);
        let mut variables = Variables::default();
        // The outermost line is run as a check.
        let fates = if outer.depth == 0 {
            fates_in_check.get_or_init(|| shell::fates_in_check(text))
        } else {
            plain_fates
        };
        let exports_options = text.contains("SHELLOPTS");
        let has_changed_files = commands
            .iter()
            .any(|command| changed::lists_files(&texts(&command.words)));
        for (at, (command, dir)) in commands
            .iter()
            .zip(folders(commands, &outer.dir))
            .enumerate()
        {
            let Some(left) = self.commands_left.checked_sub(1) else {
                return;
            };
            self.commands_left = left;
            let mut frame = outer.clone();
            frame.has_changed_files |= has_changed_files;
            frame.lost |= dir.is_none();
            frame.dir = dir.unwrap_or(frame.dir);
            variables.learn(command);
            if command
                .words
                .first()
                .is_none_or(|first| matches!(first.text.as_str(), "cd" | "pushd" | "popd"))
            {
                continue;
            }
            frame.enter(
                command,
                at.checked_sub(1).map(|before| &commands[before]),
                commands.get(at + 1),
            );
            // `gofmt -l . | tee log` tests nothing, though a check's pipe keeps the exit code.
            frame.output_tested &= outer.output_tested
                || command.then != shell::Link::Pipe
                || plain_fates[at] != Fate::Lost;
            frame.failure_lost |= fates[at] == Fate::Lost;
            // A new shell has only the options on its own command line.
            let is_same_shell = matches!(command.words[0].text.as_str(), "." | "source" | "eval")
                || command.words[0].dynamic;
            frame.strictness = if is_same_shell || exports_options {
                *strictness
            } else {
                Strictness::default().with(&text[command.span.clone()])
            };
            if let Some((_, line)) = frame.place.as_mut().filter(|_| is_file) {
                *line = lines.at(command.span.start);
            }
            frame.loss = outer
                .loss
                .clone()
                .or_else(|| Loss::of(fates[at], text, &commands[at..], &frame));
            match variables.fill(text, &command.words) {
                Some(filled) => self.script(&filled, &frame.deeper(), false),
                None => self.command(text, &command.words, frame),
            }
            self.commands_run += 1;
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
                    self.defect(&frame, Defect::Sudo);
                }
            }
            words = inner;
            let plain = texts(words);
            if let Some(scripts) = shell::inline_script(words)
                .map(|it| vec![it])
                .or_else(|| launchers::inline_scripts(&plain))
            {
                return scripts
                    .iter()
                    .for_each(|script| self.script(script, &frame.deeper(), false));
            }
            self.note_effects(&plain, &frame);
            // Most of what git and the package managers do is a chore, but not `git push` or
            // `go mod tidy`.
            if (self.is_chore(&plain, &frame) && tools::find(&plain).is_none())
                || self.task_call(&plain, &frame)
            {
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
            if let Some(dir) =
                runners::option(&plain[..length], &["--directory", "--cwd", "--dir", "-C"])
            {
                frame.move_to(dir);
            }
            // `npx x.js` and `python -m x.py` name a package, not a file.
            is_launched = launchers::takes_file(&plain[..length]);
            words = &words[length..];
        }
    }

    /// What counts against a command whether it is a chore, a call of a task or a tool.
    fn note_effects(&mut self, words: &[&str], frame: &Frame) {
        self.trace.starts_stack |= effects::starts_stack(words);
        if let Some(word) = changed::narrowing(words) {
            self.defect(frame, Defect::OnlyChanged(word.to_owned()));
        }
        if let Some(command) = effects::changes_dependencies(words)
            && !(frame.lost || frame.ignores_modules)
        {
            self.defect(frame, Defect::ChangesDependencies(command));
        }
    }

    fn is_chore(&mut self, words: &[&str], frame: &Frame) -> bool {
        let needs_clean_tree = match words {
            ["git", "diff", rest @ ..]
                if rest
                    .iter()
                    .all(|arg| arg.starts_with('-') || *arg == "HEAD") =>
            {
                rest.iter()
                    .any(|arg| matches!(*arg, "--exit-code" | "--quiet"))
            }
            ["git", "status", rest @ ..] => {
                frame.output_tested && rest.iter().all(|arg| arg.starts_with('-'))
            }
            _ => false,
        };
        if needs_clean_tree && !frame.failure_ignored {
            self.trace.drawbacks.push(Drawback::NeedsCleanTree);
        }
        let is_assertion = matches!(words, ["diff" | "grep" | "test" | "[" | "[[", ..]);
        self.trace.asserts |=
            is_assertion && !(frame.cannot_fail() || frame.conditional || frame.output_tested);
        if let Some(purpose) = Purpose::of_builtin(words, frame) {
            self.hear(&words.join(" "), purpose, frame);
        }
        if let ["." | "source", path, ..] = words {
            self.shell_file(path, frame);
        }
        launchers::is_inert(words)
    }

    fn step(&mut self, tool: &'static Tool, text: &str, args: &[Word], frame: &Frame) {
        let plain = texts(args);
        let rewrites =
            tool.rewrites(&plain) || settings::rewrites(self.repo, &frame.dir, tool, &plain);
        if rewrites && !frame.guarded && !only_names_output(&plain) {
            self.defect(frame, Defect::Rewrites(tool.run.clone()));
        }
        if let Some(watch) = tool
            .watch(&plain)
            .filter(|watch| !(frame.ci && *watch == Watch::UnlessCi))
        {
            self.defect(frame, Defect::Watches(tool.run.clone(), watch));
        }
        if tool.never == Some(Never::StaysLocal)
            && !plain
                .iter()
                .any(|arg| matches!(*arg, "--dry-run" | "--snapshot"))
        {
            self.defect(frame, Defect::Publishes(tool.run.clone()));
        }
        if let Some(how) = only_changed(tool, args, frame) {
            self.defect(frame, Defect::OnlyChanged(how.to_owned()));
        }
        let is_advisory = frame.failure_ignored
            || plain.contains(&"--exit-zero")
            || tool.only_prints && !frame.output_tested;
        let cannot_fail = is_advisory || frame.failure_lost;
        let is_fix = rewrites && !(frame.guarded && tool.does == [CommandKind::Lint]);
        let kinds = if cannot_fail || is_fix {
            Vec::new()
        } else {
            settings::kinds(self.repo, &frame.dir, tool, &plain)
        };
        if cannot_fail && !rewrites {
            self.trace
                .cannot_fail
                .get_or_insert(Defect::NeverFails(tool.run.clone()));
        }
        // A fixer or a watcher has no verdict to lose, and pre-commit has one of its own.
        let is_checking = !rewrites && tool.watch(&plain) != Some(Watch::Always);
        let voice = Voice::new(
            &tool.run,
            if is_checking {
                Purpose::of_tool(tool)
            } else {
                Purpose::Chore
            },
            frame,
        );
        self.is_whole &= !frame.guarded;
        self.voices.push(if plain.contains(&"--exit-zero") {
            voice.muted_by(Cause::ExitZero, frame)
        } else if tool.only_prints && is_checking && !frame.output_tested {
            voice.muted_by(Cause::OnlyPrints, frame)
        } else {
            voice
        });
        // Tests are worth running even where the project shrugs at their result.
        let is_optional = is_advisory && Purpose::of_tool(tool) != Purpose::Tests;
        let is_fixed_text = !args
            .iter()
            .any(|word| word.dynamic || word.text.contains("{}"));
        self.trace.steps.push(ToolCall {
            tool,
            dir: frame.dir.clone(),
            args: args
                .iter()
                .map(|word| text[word.span.clone()].to_owned())
                .collect(),
            kinds,
            rewrites,
            stands_alone: is_fixed_text
                && !(frame.entangled || frame.conditional || frame.lost || is_optional),
            follows_stack: self.trace.starts_stack,
            place: frame.place.clone(),
        });
    }

    /// A program that is neither a runner nor a known tool: perhaps a script of the project's.
    fn program(&mut self, words: &[&str], frame: &Frame, is_launched: bool) {
        let Some(first) = words.first() else { return };
        if matches!(
            tools::program(first),
            "docker" | "docker-compose" | "podman"
        ) && !frame.conditional
        {
            self.trace.drawbacks.push(Drawback::NeedsContainers);
        }
        let is_path = first.contains('/') || is_launched && !paths::extension(first).is_empty();
        if is_path {
            self.expect_file(first, frame, is_launched);
        }
        if !is_path || !self.shell_file(first, frame) {
            self.unknown(words, frame);
        }
    }

    /// A defect on a branch that may not be taken is only a drawback.
    fn defect(&mut self, frame: &Frame, defect: Defect) {
        if frame.conditional {
            self.trace.drawbacks.push(Drawback::OnOneBranch(defect));
        } else {
            self.trace.defects.push(defect);
        }
    }

    /// Notes a program of which only its flags tell anything.
    pub(super) fn unknown(&mut self, words: &[&str], frame: &Frame) {
        let operands = words.iter().filter(|word| !word.starts_with('-'));
        let name = operands.take(3).copied().collect::<Vec<_>>().join(" ");
        if words
            .iter()
            .any(|word| tools::is_fix_flag(word) || *word == "--write")
            && !frame.guarded
        {
            self.defect(frame, Defect::Rewrites(name.clone()));
        }
        if words.contains(&"--watch") {
            self.defect(frame, Defect::Watches(name.clone(), Watch::Always));
        }
        let is_tests = words
            .first()
            .is_some_and(|program| program.contains('/') && discard::names_tests(program));
        self.hear(
            &name,
            if is_tests {
                Purpose::Tests
            } else {
                Purpose::Unknown
            },
            frame,
        );
        if frame.cannot_fail() {
            self.trace
                .cannot_fail
                .get_or_insert(Defect::NeverFails(name));
        } else {
            self.trace.unknown.push(name);
        }
    }

    pub(super) fn hear(&mut self, name: &str, purpose: Purpose, frame: &Frame) {
        self.voices.push(Voice::new(name, purpose, frame));
    }

    pub(super) fn define(&mut self, file: &str, line: usize, name: &str, body: String) {
        self.trace.definitions.insert(Definition {
            file: file.to_owned(),
            line,
            name: name.to_owned(),
            body,
        });
    }
}

/// What narrows this call of a check to the files that have changed.
fn only_changed<'a>(tool: &Tool, args: &'a [Word], frame: &Frame) -> Option<&'a str> {
    let is_given_files =
        frame.entangled && !frame.output_tested || args.iter().any(|word| word.dynamic);
    let is_fed = frame.has_changed_files && is_given_files && !tool.does.is_empty();
    tool.only_changed(&texts(args))
        .or(is_fed.then_some("git diff"))
}

/// Whether the paths among `args` are all build output, which is no source to protect.
fn only_names_output(args: &[&str]) -> bool {
    let is_output = |path: &str| {
        matches!(
            path.trim_start_matches("./").split('/').next(),
            Some("dist" | "out" | "target")
        )
    };
    let mut operands = args
        .iter()
        .filter(|arg| !arg.starts_with('-') && !matches!(**arg, "format" | "fmt" | "check"));
    operands.next().is_some_and(|first| is_output(first)) && operands.all(|path| is_output(path))
}
