//! A command of the whole project, and what its own lines say.

use crate::base::shell;
use crate::scan::repo::Repo;
use crate::scan::trace::{self, Trace};
use crate::scan::workspace::Workspace;

/// With one of these words a command may pass over a package that it seems to reach.
const SELECTIVE: [&str; 12] = [
    "--affected",
    "--exclude",
    "--filter",
    "--ignore",
    "--projects",
    "--scope",
    "--since",
    "-F",
    "-p",
    "-pl",
    "-x",
    "affected",
];
/// Options that only lead to the packages, and change nothing about their commands.
const FAN_OUT: [&str; 17] = [
    "--all",
    "--cwd",
    "--dir",
    "--directory",
    "--if-present",
    "--no-bail",
    "--parallel",
    "--prefix",
    "--recursive",
    "--stream",
    "--workspace",
    "--workspaces",
    "--ws",
    "-A",
    "-C",
    "-r",
    "-ws",
];

pub(crate) struct Whole<'a> {
    pub(super) repo: &'a Repo<'a>,
    pub(super) command: &'a str,
    pub(super) trace: Trace,
    /// Its commands, and those of the scripts on its way that are no package's.
    own: Vec<shell::Command>,
}

impl<'a> Whole<'a> {
    pub(crate) fn of(Workspace(repo): &'a Workspace<'a>, command: &'a str) -> Self {
        let mut whole = Self {
            trace: trace::trace(repo, "", command),
            repo,
            command,
            own: Vec::new(),
        };
        let texts = std::iter::once(command).chain(whole.own_scripts());
        whole.own = texts
            .flat_map(shell::split)
            .map(without_idle_words)
            .collect();
        whole
    }

    pub(super) fn own_scripts(&self) -> impl Iterator<Item = &str> {
        let all = self.trace.definitions.iter();
        all.filter(|it| !it.file.contains('/') || it.file == it.name)
            .map(|it| it.body.as_str())
    }

    pub(super) fn says(&self, is_it: impl Fn(&str) -> bool) -> bool {
        let mut words = self.own.iter().flat_map(|command| &command.words);
        words.any(|word| is_it(&word.text))
    }

    pub(super) fn is_selective(&self) -> bool {
        let is_cargo = self.says(|word| word == "cargo");
        // What follows `--` may name tests, except that Cargo hands it to Clippy.
        let selects = |word: &str| {
            SELECTIVE.contains(&word.split('=').next().unwrap_or(word)) || word == "--" && !is_cargo
        };
        self.says(selects) || self.own.iter().any(|command| command.conditional)
    }

    /// Whether what it starts gets variables that it would not have by itself.
    pub(super) fn sets_variables(&self) -> bool {
        let sets = |word: &str| {
            ["source", "dotenv", "--env-file"].contains(&word)
                || word.contains('=') && !word.starts_with('-')
        };
        self.says(sets)
            || self.own.iter().any(|command| {
                !command.assignments.is_empty()
                    || command.words.first().is_some_and(|it| it.text == ".")
            })
    }

    /// Whether it has an option that the packages' own commands would run without.
    pub(super) fn has_options(&self) -> bool {
        self.says(|word| word.starts_with('-') && !FAN_OUT.contains(&word))
    }
}

/// Less `CI=true`, which only keeps a runner from watching, and the filter that matches every package.
fn without_idle_words(mut command: shell::Command) -> shell::Command {
    command.assignments.retain(|word| word.text != "CI=true");
    let is_for_all = |pair: &[shell::Word]| pair[0].text == "--filter" && pair[1].text == "*";
    if let Some(at) = command.words.windows(2).position(is_for_all) {
        command.words.drain(at..at + 2);
    }
    command
}
