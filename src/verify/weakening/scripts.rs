//! What stands behind a check's command: package scripts, make targets, and script files that it runs.

use std::collections::BTreeSet;

use loopgen_ir::Check;
use similar::{ChangeTag, TextDiff};

use super::language::{Language, is_test_path};
use super::lexer::Syntax;
use super::{text, weakening};
use crate::error::Result;
use crate::ledger::Weakening;
use crate::verify::trees::{Snapshot, Trees};

const KIND: &str = "check-changed";
const INTERPRETERS: &[&str] =
    &["sh", "bash", "zsh", "dash", "source", ".", "node", "tsx", "python", "python3", "ruby", "perl", "php", "pwsh"];
/// A program that a check runs from one of these is the thing under test, not the thing that tests it.
const PRODUCT_FOLDERS: &[&str] = &["src/", "lib/", "app/"];

pub(super) fn changed(trees: &Trees, checks: &[Check], base: &Snapshot, tree: &Snapshot) -> Result<Vec<Weakening>> {
    let mut found = Vec::new();
    for check in checks {
        let label = check.name.as_deref().unwrap_or(&check.command).escape_debug().to_string();
        let mut lines = vec![check.command.clone()];
        let mut seen = BTreeSet::new();
        while let Some(line) = lines.pop() {
            for script in programs(&line).filter(|script| seen.insert(script.clone())) {
                let Some(old) = read(trees, base, &script)? else { continue };
                found.extend(script_changed(&script, &old, read(trees, tree, &script)?.as_deref(), &label));
                if is_shell(&script, &old) {
                    lines.push(old);
                }
            }
        }
    }
    Ok(found)
}

fn read(trees: &Trees, snapshot: &Snapshot, path: &str) -> Result<Option<String>> {
    Ok(trees.read(snapshot, &trees.path(path))?.map(|bytes| text(&bytes).replace("\r\n", "\n")))
}

/// The words of shell text that may be scripts of the project: a path that is run, or given to an interpreter.
fn programs(shell: &str) -> impl Iterator<Item = String> {
    shell.split(['\n', ';', '&', '|', '(', ')']).filter_map(|command| {
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '@']));
        let words: Vec<&str> = words.filter(|word| !word.starts_with('-') && !word.contains('=')).collect();
        let is_interpreter = |word: &&str| INTERPRETERS.contains(&word.rsplit('/').next().unwrap_or(word));
        let program = match words.iter().position(is_interpreter) {
            Some(at) => words.get(at + 1)?,
            None => {
                words.iter().find(|word| !["exec", "env", "time"].contains(word)).filter(|word| word.contains('/'))?
            }
        };
        let path = program.trim_start_matches("./");
        let is_product = PRODUCT_FOLDERS.iter().any(|folder| path.starts_with(folder));
        (!path.starts_with(['/', '$']) && !is_product).then(|| path.to_owned())
    })
}

fn is_shell(path: &str, content: &str) -> bool {
    path.ends_with("sh") || content.lines().next().is_some_and(|first| first.starts_with("#!") && first.contains("sh"))
}

fn script_changed(path: &str, old: &str, new: Option<&str>, check: &str) -> Option<Weakening> {
    let Some(new) = new else {
        return Some(weakening(KIND, path, Some(1), format!("this script, which `{check}` runs, was deleted")));
    };
    // A script that is itself a test may grow. In most languages its tests are followed one by one instead.
    let is_test = is_test_path(path);
    if is_test && Language::of(path).is_some_and(|language| language.syntax != Syntax::Hash) {
        return None;
    }
    let diff = TextDiff::from_lines(old, new);
    let first = diff.iter_all_changes().find(|change| {
        let line = change.value().trim();
        let ends_early = ["exit", "exit 0", "return", "return 0", "set +e"].contains(&line.trim_end_matches(';'));
        let is_code = !line.is_empty() && (!line.starts_with('#') || line.starts_with("#!"));
        match change.tag() {
            ChangeTag::Equal => false,
            ChangeTag::Delete => is_code,
            ChangeTag::Insert => is_code && (!is_test || ends_early),
        }
    })?;
    let line = first.new_index().or(first.old_index()).map(|index| index + 1);
    Some(weakening(KIND, path, line, format!("this script, which `{check}` runs, was edited")))
}
