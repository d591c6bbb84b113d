//! The first loop file: a scan, the chosen templates and the default rules, written out as text.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use loopgen_ir::yaml::{scalar, to_block};
use loopgen_ir::{ForbiddenPaths, spec};
use serde::Serialize;
use serde_json::{Value, json};

use super::package_entry::{self, PackageEntry};
use super::source_note;
use crate::base::fs::{Root, Text};
use crate::scan::Scan;

const HEADER: &str = "\
# yaml-language-server: $schema=loop.schema.json
# This file is yours to edit. Run `loopgen apply` afterwards: every generated file follows from it.
version: 1
";
/// These two stand above and below `commands:` while it is empty.
pub(super) const NO_COMMANDS: &str = "# TODO: the scan found no commands. Add yours, and name them in each \
                                      loop's `verification.checks`.\n";
pub(super) const SAMPLE_COMMAND: &str = "  # test: ./run-tests\n";
/// Stands above a loop that has no check.
pub(super) const DRAFT: &str = "# TODO: a draft, which cannot pass. Declare a command that proves it, and \
                                list it in `verification.checks`.";
const PARALLEL: &str = "# Checks that only read run side by side.\nparallel: true\n";
const BANNED_COMMANDS: [&str; 2] = ["git push --force", "git push -f"];
const FIXTURE_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "testdata",
    "test_data",
    "test-data",
    "fixtures",
    "__fixtures__",
    "__tests__",
    "spec",
];
const SOURCE_EXTENSIONS: &[&str] = &[
    "go", "py", "rs", "js", "ts", "rb", "java", "kt", "cs", "php", "ex", "c", "cpp",
];

/// Everything that goes into a first loop file.
pub(crate) struct Seed {
    pub(crate) project: String,
    pub(crate) commands: IndexMap<String, String>,
    /// Where each inferred command was found, as `file:line`.
    pub(crate) sources: IndexMap<String, String>,
    /// The inferred commands that a person has removed.
    left_out: Vec<String>,
    pub(crate) packages: Vec<PackageEntry>,
    pub(crate) adapters: Vec<String>,
    pub(crate) stop_criteria: spec::StopCriteria,
    pub(crate) forbidden_paths: Vec<String>,
    pub(crate) loops: Vec<spec::Loop>,
}

impl Seed {
    /// The scan's commands and the default rules, with no adapters or loops yet.
    pub(crate) fn new(root: &Root, scan: &Scan) -> Self {
        let inferred = || {
            scan.top_level()
                .map(|(name, found)| (name.to_owned(), found))
        };
        Self {
            project: scan.project.clone(),
            commands: inferred()
                .map(|(name, inferred)| (name, inferred.command.clone()))
                .collect(),
            sources: inferred()
                .map(|(name, inferred)| (name, format!("{}:{}", inferred.file, inferred.line)))
                .collect(),
            left_out: Vec::new(),
            packages: scan.packages().iter().map(PackageEntry::of).collect(),
            adapters: Vec::new(),
            stop_criteria: spec::StopCriteria {
                max_iterations: Some(3),
                timeout_minutes: Some(45.0),
                require_human_input_on: None,
            },
            forbidden_paths: forbidden_paths(root),
            loops: Vec::new(),
        }
    }

    /// Every name that a loop may give as a check.
    pub(crate) fn command_names(&self) -> IndexSet<&str> {
        let packages = self.packages.iter().map(|it| &it.package.commands);
        let all = std::iter::once(&self.commands).chain(packages);
        all.flat_map(IndexMap::keys).map(String::as_str).collect()
    }

    /// Replaces a command by a person's own, or with a blank one removes it.
    pub(crate) fn correct(&mut self, name: &str, command: &str) {
        let command = command.trim();
        if self
            .commands
            .get(name)
            .is_some_and(|inferred| inferred == command)
        {
            return;
        }
        let was_inferred = self.sources.shift_remove(name).is_some();
        if command.is_empty() {
            self.left_out.extend(was_inferred.then(|| name.to_owned()));
            self.commands.shift_remove(name);
        } else {
            self.commands.insert(name.to_owned(), command.to_owned());
        }
    }

    pub(crate) fn file(&self) -> Text {
        Text {
            content: self.render(),
            ..Text::default()
        }
    }

    /// The text of the loop file.
    pub(crate) fn render(&self) -> String {
        let permissions =
            json!({ "forbiddenPaths": self.forbidden_paths, "bannedCommands": BANNED_COMMANDS });
        let defaults =
            json!({ "stopCriteria": value(&self.stop_criteria), "permissions": permissions });
        let loops: Vec<String> = self.loops.iter().map(|spec| loop_text(spec, 2)).collect();
        let sections = [
            format!("{HEADER}project: {}\n", scalar(&self.project)),
            self.commands_text(),
            package_entry::section(&self.packages),
            PARALLEL.to_owned(),
            if self.adapters.is_empty() {
                "adapters: []\n".to_owned()
            } else {
                to_block(&json!({ "adapters": self.adapters }), 0)
            },
            format!(
                "# A loop may override these, except that the deny lists only add up.\n{}",
                to_block(&json!({ "defaults": defaults }), 0)
            ),
            if loops.is_empty() {
                String::new()
            } else {
                format!("loops:\n{}", loops.join("\n"))
            },
        ];
        sections
            .into_iter()
            .filter(|section| !section.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn commands_text(&self) -> String {
        let left_out = self
            .left_out
            .iter()
            .map(|name| format!("  {}\n", left_out(name)));
        let left_out = left_out.collect::<Vec<_>>().concat();
        if self.commands.is_empty() && !self.packages.is_empty() {
            let is_needed = !left_out.is_empty();
            return if is_needed {
                format!("commands:\n{left_out}")
            } else {
                left_out
            };
        } else if self.commands.is_empty() {
            return format!("{NO_COMMANDS}commands:\n{SAMPLE_COMMAND}{left_out}");
        }
        let line = |(name, command): (&String, &String)| {
            let source = self
                .sources
                .get(name)
                .map(|source| format!(" {}", source_note::write(source, command)));
            format!(
                "  {}: {}{}\n",
                scalar(name),
                scalar(command),
                source.unwrap_or_default()
            )
        };
        format!(
            "commands:\n{}{left_out}",
            self.commands.iter().map(line).collect::<String>()
        )
    }
}

/// An entry that is commented out is one that `scan --update` does not bring back.
pub(super) fn left_out(name: &str) -> String {
    format!("# {name}: left out")
}

/// A loop as an item of a block list whose dashes are indented by `indent`.
pub(super) fn loop_text(spec: &spec::Loop, indent: usize) -> String {
    let is_draft = spec.verification.checks.is_empty() && spec.verification.commands.is_empty();
    let todo = if is_draft {
        format!("{:indent$}{DRAFT}\n", "")
    } else {
        String::new()
    };
    todo + &to_block(&json!([value(spec)]), indent)
}

pub(super) fn value(part: &impl Serialize) -> Value {
    // The parts of a loop file are plain data with text keys, which always convert.
    serde_json::to_value(part).unwrap_or_default()
}

/// The default forbidden paths, narrowed so that the project's own source and test fixtures stay
/// editable.
fn forbidden_paths(root: &Root) -> Vec<String> {
    let defaults = ForbiddenPaths::usual();
    let mut patterns = defaults.lists().concat();
    let guard = defaults.guard();

    let mut exceptions = BTreeSet::new();
    let walk = ignore::WalkBuilder::new(root.path())
        .hidden(false)
        .git_global(false)
        .filter_entry(|entry| {
            ![".git", "node_modules"]
                .iter()
                .any(|skipped| entry.file_name() == *skipped)
        })
        .build();
    for entry in walk
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
    {
        let inside = entry.path().strip_prefix(root.path()).into_iter().flatten();
        let parts: Vec<_> = inside.map(|part| part.to_string_lossy()).collect();
        let Some(pattern) = guard.forbids(&parts.join("/")) else {
            continue;
        };
        let is_source = entry
            .path()
            .extension()
            .is_some_and(|found| SOURCE_EXTENSIONS.iter().any(|known| found == *known));
        if pattern.ends_with('/') {
            patterns.retain(|kept| !(is_source && kept == pattern));
        } else if let Some(last) = parts
            .iter()
            .position(|part| FIXTURE_FOLDERS.contains(&part.as_ref()))
        {
            // A `.env` beside the tests is as likely to be real as to be a fixture.
            let folder = parts[..=last].join("/");
            if !pattern.starts_with(".env")
                && !folder.contains(['*', '?', '[', '{', '\\'])
                && !folder.contains(char::is_control)
            {
                exceptions.insert(format!("!/{folder}/**/{pattern}"));
            }
        }
    }
    patterns.extend(exceptions);
    patterns
}
