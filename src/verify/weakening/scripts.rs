//! What stands behind a check's command: package scripts, make targets, and the script files that those run.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use loopgen_ir::Check;
use similar::{ChangeTag, TextDiff};

use super::language::{Language, is_test_path};
use super::lexer::Syntax;
use super::{text, weakening};
use crate::error::Result;
use crate::ledger::Weakening;
use crate::scan::{self, Definition};
use crate::shell;
use crate::verify::trees::{Change, Snapshot, Trees};

const KIND: &str = "check-changed";
const INTERPRETERS: &[&str] = &["sh", "bash", "node", "tsx", "bun", "python", "python3", "ruby", "perl", "php", "pwsh"];
/// A program that a check runs from one of these is the thing under test, not the thing that tests it.
const PRODUCT_FOLDERS: &[&str] = &["src/", "lib/", "app/"];
/// Words by which one command runs a script in every package of a workspace.
const FAN_OUT: &[&str] =
    &["turbo", "nx", "lerna", "workspaces", "--workspaces", "-ws", "--recursive", "-r", "--filter"];

pub(super) fn changed(
    trees: &Trees,
    checks: &[Check],
    [base, tree]: [&Snapshot; 2],
    changes: &[Change],
) -> Result<Vec<Weakening>> {
    let [old, new] = [base, tree].map(|snapshot| Side { trees, snapshot, texts: RefCell::default() });
    let edited = changes.iter().filter(|change| change.old.is_some() && change.new.is_some());
    let packages: Vec<&str> = edited.filter_map(|change| change.name.strip_suffix("/package.json")).collect();
    let mut found = Vec::new();
    for check in checks {
        let label = check.name.as_deref().unwrap_or(&check.command).split_whitespace().collect::<Vec<_>>().join(" ");
        let mut before = old.definitions(&check.command);
        let mut after = new.definitions(&check.command);
        for line in in_each_package(&commands(check, &before), &packages) {
            before.extend(old.definitions(&line));
            after.extend(new.definitions(&line));
        }
        found.extend(tasks_changed(&before, &after, &label));

        let files = before.iter().filter(|found| is_file(found)).map(|found| found.file.clone());
        let files: BTreeSet<_> =
            files.chain(commands(check, &before).iter().filter_map(|words| program(words))).collect();
        for file in files.iter().filter(|file| !PRODUCT_FOLDERS.iter().any(|folder| file.starts_with(folder))) {
            found.extend(old.read(file).and_then(|text| file_changed(file, &text, new.read(file).as_deref(), &label)));
        }
    }
    // A file that could not be read would otherwise pass for one that is absent on both sides.
    [old, new]
        .into_iter()
        .flat_map(|side| side.texts.into_inner().into_values())
        .try_for_each(|read| read.map(drop))?;
    Ok(found)
}

/// The project's files in one snapshot, each read once.
struct Side<'a> {
    trees: &'a Trees,
    snapshot: &'a Snapshot,
    texts: RefCell<HashMap<String, Result<Option<String>>>>,
}

impl Side<'_> {
    fn definitions(&self, command: &str) -> Vec<Definition> {
        scan::definitions(|path| self.read(path), command)
    }

    fn read(&self, path: &str) -> Option<String> {
        let read = || {
            let bytes = self.trees.read(self.snapshot, &self.trees.path(path))?;
            Ok(bytes.map(|bytes| text(&bytes).replace("\r\n", "\n")))
        };
        self.texts.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone().ok().flatten()
    }
}

fn is_file(definition: &Definition) -> bool {
    definition.name == definition.file
}

/// The words of every command in a check and in what it reaches.
fn commands(check: &Check, reached: &[Definition]) -> Vec<Vec<String>> {
    let texts = std::iter::once(&check.command).chain(reached.iter().map(|found| &found.body));
    let words = |command: shell::Command| shell::unwrap(&command.words).iter().map(|word| word.text.clone()).collect();
    texts.flat_map(|text| shell::split(text)).map(words).collect()
}

/// Lines that run, in each of `packages`, whatever script a workspace-wide command may name.
fn in_each_package(commands: &[Vec<String>], packages: &[&str]) -> Vec<String> {
    let wide = commands.iter().filter(|words| words.iter().any(|word| FAN_OUT.contains(&word.as_str())));
    let names: BTreeSet<_> = wide.flat_map(|words| &words[1..]).filter(|word| !word.starts_with('-')).collect();
    let line = |package, name| format!("cd {} && npm run {}", shell::quote(package), shell::quote(name));
    packages.iter().flat_map(|package| names.iter().map(move |name| line(package, name))).collect()
}

/// The path that a command runs, or gives to an interpreter.
fn program(words: &[String]) -> Option<String> {
    let mut operands = words.iter().filter(|word| !word.starts_with('-'));
    let is_interpreted = operands.any(|word| INTERPRETERS.contains(&shell::program_name(word)));
    let path = if is_interpreted { operands.next() } else { words.first().filter(|word| word.contains('/')) }?;
    (!path.starts_with('/')).then(|| path.trim_start_matches("./").to_owned())
}

fn tasks_changed(before: &[Definition], after: &[Definition], check: &str) -> Vec<Weakening> {
    // A target may have several rules. Their order and indentation mean nothing.
    type Bodies<'a> = BTreeSet<Vec<&'a str>>;
    fn by_name(all: &[Definition]) -> BTreeMap<(&str, &str), (usize, Bodies<'_>)> {
        let mut tasks = BTreeMap::<_, (_, BTreeSet<_>)>::new();
        for task in all.iter().filter(|found| !is_file(found)) {
            let known = tasks.entry((task.file.as_str(), task.name.as_str())).or_insert((task.line, BTreeSet::new()));
            known.1.insert(task.body.lines().map(str::trim).collect());
        }
        tasks
    }
    let (before, after) = (by_name(before), by_name(after));
    let report = |&(file, name): &(&str, &str), line: usize, what: &str| {
        weakening(
            KIND,
            file,
            Some(line),
            format!("`{}`, which the check `{check}` runs, was {what}", name.escape_debug()),
        )
    };
    let edited = after.iter().filter(|(key, (_, bodies))| before.get(key).is_some_and(|(_, old)| old != bodies));
    let edited: Vec<_> = edited.map(|(key, (line, _))| report(key, *line, "edited")).collect();
    if !edited.is_empty() {
        // Whatever else is reached, or no longer reached, follows from these.
        return edited;
    }
    let gone = before.iter().filter(|(key, _)| !after.contains_key(key));
    let fresh = after.iter().filter(|(key, _)| !before.contains_key(key));
    let gone = gone.map(|(key, (line, _))| report(key, *line, "removed or overridden"));
    gone.chain(fresh.map(|(key, (line, _))| report(key, *line, "added"))).collect()
}

fn file_changed(path: &str, old: &str, new: Option<&str>, check: &str) -> Option<Weakening> {
    let report =
        |line, what| weakening(KIND, path, line, format!("this script, which the check `{check}` runs, was {what}"));
    let Some(new) = new else { return Some(report(Some(1), "deleted")) };
    // A script that is itself a test may grow. In most languages its tests are followed one by one instead.
    let is_test = is_test_path(path);
    if is_test && Language::of(path).is_some_and(|language| language.syntax != Syntax::Hash) {
        return None;
    }
    let diff = TextDiff::from_lines(old, new);
    let first = diff.iter_all_changes().find(|change| {
        let line = change.value().trim();
        let is_code = !line.is_empty() && (!line.starts_with('#') || line.starts_with("#!"));
        let is_way_out = ["exit", "return"].contains(&line)
            || ["exit 0", "return 0", "set +e", "exec "].iter().any(|way| line.contains(way));
        match change.tag() {
            ChangeTag::Equal => false,
            ChangeTag::Delete => is_code,
            ChangeTag::Insert => is_code && (!is_test || is_way_out),
        }
    })?;
    Some(report(first.new_index().or(first.old_index()).map(|index| index + 1), "edited"))
}
