//! A scratch project with its own home, a cleared environment, and a PATH that holds only git and
//! basic tools.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use tempfile::TempDir;

use super::system;

pub(crate) struct Sandbox {
    /// The project.
    pub(crate) root: PathBuf,
    /// The folder around the project, which also holds `home` and `bin`.
    pub(crate) outside: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    /// An empty project folder named `shop`.
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let outside = dunce::canonicalize(folder.path()).unwrap();
        for name in ["shop", "home", "bin", "tmp"] {
            std::fs::create_dir(outside.join(name)).unwrap();
        }
        system::add_tools(&outside.join("bin"));
        let config =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        std::fs::write(outside.join("home/.gitconfig"), config).unwrap();
        Self {
            root: outside.join("shop"),
            outside,
            _folder: folder,
        }
    }

    /// A project with these files.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        for (path, content) in files {
            sandbox.write(path, content);
        }
        sandbox
    }

    /// A git repository with these files committed on `main`.
    pub(crate) fn repository(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::with(files);
        sandbox.git(&["init", "-q"]);
        sandbox.commit("Start");
        sandbox
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path))
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// The lines of all the ledger's files.
    pub(crate) fn ledger(&self) -> String {
        let others = self
            .root
            .join(".loopgen/audit")
            .read_dir()
            .into_iter()
            .flatten();
        let mut files: Vec<_> = others.map(|file| file.unwrap().path()).collect();
        files.sort();
        files.insert(0, self.root.join(".loopgen/audit.jsonl"));
        files.iter().flat_map(std::fs::read_to_string).collect()
    }

    /// Replaces the first `old` in a file, which must be there.
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// Everything in the project but `.git`: a file's bytes, a link's target, and nothing for a
    /// folder.
    pub(crate) fn tree(&self) -> BTreeMap<String, Vec<u8>> {
        let walk = ignore::WalkBuilder::new(&self.root)
            .standard_filters(false)
            .filter_entry(|e| e.file_name() != ".git")
            .build();
        let content = |path: &Path| match path.read_link() {
            Ok(target) => format!("-> {}", target.display()).into_bytes(),
            Err(_) => std::fs::read(path).unwrap_or_default(),
        };
        let paths = walk.skip(1).map(|entry| entry.unwrap().into_path());
        paths
            .map(|path| {
                (
                    path.strip_prefix(&self.root)
                        .unwrap()
                        .display()
                        .to_string()
                        .replace(std::path::MAIN_SEPARATOR, "/"),
                    content(&path),
                )
            })
            .collect()
    }

    /// The files that hold `text`, each as often as it does.
    pub(crate) fn holders(&self, text: &str) -> Vec<String> {
        let files = self.tree().into_iter();
        let each = files.flat_map(|(path, bytes)| {
            vec![path; String::from_utf8_lossy(&bytes).matches(text).count()]
        });
        each.collect()
    }

    pub(crate) fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Puts a shell script on the sandbox's PATH.
    pub(crate) fn install(&self, name: &str, script: &str) {
        let path = self.outside.join("bin").join(name);
        // It may be a link to the machine's own program.
        let _ = std::fs::remove_file(&path);
        std::fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        system::make_runnable(&path);
    }

    /// Puts loopgen itself on the sandbox's PATH.
    pub(crate) fn install_loopgen(&self) {
        system::add_program(
            env!("CARGO_BIN_EXE_loopgen").as_ref(),
            &self.outside.join("bin"),
        );
    }

    /// `program`, set up to run in the project and to see nothing of the real environment.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let path = system::path(&self.outside.join("bin"));
        let mut command =
            Command::new(which::which_in(program.as_ref(), Some(&path), &self.root).unwrap());
        command
            .current_dir(&self.root)
            .env_clear()
            .stdin(Stdio::null());
        command
            .env("PATH", path)
            .envs(system::variables(&self.outside));
        command.envs([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("USER", "test"),
            ("TZ", "UTC"),
        ]);
        command
    }

    /// loopgen with these arguments, ready for more settings and then [`finish`](Self::finish).
    pub(crate) fn loopgen(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_loopgen"));
        command.args(args);
        command
    }

    pub(crate) fn finish(&self, command: &mut Command) -> Ran {
        self.transcript(&command.output().unwrap())
    }

    pub(crate) fn transcript(&self, output: &Output) -> Ran {
        let text = |bytes| system::without_folder(&String::from_utf8_lossy(bytes), &self.outside);
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.finish(&mut self.loopgen(args))
    }

    /// Starts a command with `input` on its stdin.
    pub(crate) fn start(command: &mut Command, input: &str) -> Child {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command may exit without reading.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child
    }

    /// Runs a command with `input` on its stdin.
    pub(crate) fn feed(&self, command: &mut Command, input: &str) -> Ran {
        self.transcript(&Self::start(command, input).wait_with_output().unwrap())
    }

    /// Runs loopgen in a pseudo-terminal.
    #[cfg(unix)]
    pub(crate) fn terminal(&self, args: &[&str]) -> rexpect::session::PtySession {
        let mut command = self.loopgen(args);
        command
            .stdin(Stdio::inherit())
            .envs([("TERM", "xterm"), ("NO_COLOR", "1")]);
        let options = rexpect::reader::Options::new()
            .timeout_ms(Some(20_000))
            .strip_ansi_escape_codes(true);
        rexpect::spawn_with_options(command, options).unwrap()
    }

    /// Runs git, which must succeed, and returns what it printed.
    pub(crate) fn git(&self, args: &[&str]) -> String {
        self.finish(self.command("git").args(args))
            .exits(0)
            .stdout
            .trim_end()
            .to_owned()
    }

    /// Commits everything.
    pub(crate) fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }
}

/// What a command did. It displays as a transcript, for snapshots.
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub(crate) fn on_stdout(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "expected {text:?} on stdout:\n{self}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn on_stderr(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "expected {text:?} on stderr:\n{self}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{self}"))
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "exit {}", self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                write!(f, "--- {name}\n{text}")?;
            }
        }
        Ok(())
    }
}
