//! Changes that make the checks easier to pass, as far as reading them can tell.
//!
//! This module takes the texts from git. `checks` follows each command to its scripts, `code` reads
//! the product, and `reading` the tests and the settings. Nothing is run: what only the base's
//! tests can settle is marked as suspected, and [`TestsSide`] says how to run them.

mod checks;
mod code;
mod diff;
mod document;
mod edit;
mod losses;
mod mixed;
mod outline;
mod output;
mod paths;
mod project;
mod reading;
mod renames;
mod settings;
mod sides;
mod suppressions;
mod syntax;
#[cfg(test)]
mod tests;
mod tests_side;

use std::cell::OnceCell;

use loopgen_ir::Loop;

pub(super) use self::checks::{idle_targets, names_a_runner, reported_idle};
pub(crate) use self::code::{Doubt, Needs};
use self::edit::{Edit, Source};
pub(super) use self::paths::steers_tests;
use self::paths::{Layout, is_source, is_test_path};
use self::project::{Linting, Project};
pub(crate) use self::reading::Found;
pub(crate) use self::tests_side::{Content, EditedTest, SupportEdit, TestText, TestsSide};
use crate::base::error::Result;
use crate::base::fs::Text;
use crate::base::git::{Mode, Object};
use crate::evidence::ledger::{Weakening, WeakeningKind};
use crate::evidence::trees::{Change, Snapshot, Trees};

/// A longer file is taken for one that is not text.
const MAX_TEXT_BYTES: usize = 4 << 20;

/// The words of every command that `command` reaches in a tree, through its scripts and tasks.
pub(super) fn reached(trees: &Trees, tree: &Snapshot, command: &str) -> Vec<Vec<String>> {
    checks::Side::new(trees, tree).reach(command).commands
}

/// Whether a path is that of a test, or of code that serves tests.
pub(super) fn is_test(path: &str) -> bool {
    is_source(path) && is_test_path(path)
}

pub(super) fn find(
    trees: &Trees,
    spec: &Loop,
    base: &Snapshot,
    tree: &Snapshot,
    changes: &[Change],
) -> Result<Found> {
    let mut found = match changes {
        [] => Found::default(),
        _ => in_changes(trees, spec, [base, tree], changes)?,
    };
    let all = &mut found.weakening;
    all.extend(uncovered(trees, base, tree));
    all.extend(absent(trees, tree));
    all.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
    all.dedup();
    Weakening::fold_excess(all);
    Ok(found)
}

fn in_changes(
    trees: &Trees,
    spec: &Loop,
    [base, tree]: [&Snapshot; 2],
    changes: &[Change],
) -> Result<Found> {
    let (behind, commands) = checks::changed(trees, &spec.checks, [base, tree], changes)?;
    let paths: Vec<_> = tree.files.keys().map(|path| trees.name(path)).collect();
    let layout = Layout::of(paths.iter().chain(changes.iter().map(|it| &it.name)));
    let (work, output) = output::divide(trees, changes, &layout);
    let mut edits = read(trees, &work)?;
    edits.extend(read(trees, &output::named(output, &edits))?);
    let sources = OnceCell::new();
    let tests = |pieces: &[&str]| {
        let all = sources.get_or_init(|| tests_now(trees, tree, &layout));
        holding(all.as_deref().unwrap_or_default(), pieces)
    };
    let purpose = [spec.trigger.event.as_deref().unwrap_or_default(), &spec.id];
    let project = Project {
        paths: &paths,
        layout: &layout,
        linting: Linting::of(&purpose, &commands),
        commands: &commands,
        behind_checks: behind.iter().map(|one| one.file.clone()).collect(),
        tests: &tests,
    };
    let mut found = reading::read(&edits, &project);
    found.weakening.extend(behind);
    let product = OnceCell::new();
    let was_named = |name: &str| {
        let all = product
            .get_or_init(|| product_code(trees, base, &layout))
            .iter()
            .flatten();
        all.into_iter()
            .any(|bytes| memchr::memmem::find(bytes, name.as_bytes()).is_some())
    };
    let readme = checks::Side::new(trees, base)
        .read("README.md")
        .unwrap_or_default();
    let around = code::Around {
        tests: &tests,
        was_named: &was_named,
        paths: &paths,
        readme: &readme,
    };
    let (in_code, doubts) = code::find(&edits, &around);
    found.weakening.extend(in_code);
    found.doubts = doubts;
    product.into_inner().transpose()?;
    let now = checks::Side::new(trees, tree);
    found
        .weakening
        .extend(code::shadowed(&edits, &|name| now.read(name)));
    now.finish()?;
    sources.into_inner().transpose()?;
    Ok(found)
}

fn read(trees: &Trees, changes: &[&Change]) -> Result<Vec<Edit>> {
    let contents = trees.contents(changes.iter().copied())?;
    let side = |object: &Object| {
        let bytes = contents.get(&object.id)?;
        Some(text(bytes).unwrap_or_else(|| format!("(not text: {})", object.id)))
    };
    let edit = |change: &&Change| Edit {
        name: change.name.clone(),
        old: change.old.as_ref().and_then(side),
        new: change.new.as_ref().and_then(side),
    };
    let files = changes.iter().map(edit);
    Ok(files.filter(|edit| edit.old != edit.new).collect())
}

/// `None` for what is too long, or has both a zero and a byte that is no character.
fn text(bytes: &[u8]) -> Option<String> {
    let text = (bytes.len() <= MAX_TEXT_BYTES).then(|| Text::decode_lossily(bytes).content)?;
    let is_binary = text.contains('\0') && text.contains(char::REPLACEMENT_CHARACTER);
    (!is_binary).then_some(text)
}

/// Every text file that is on the tests' side or has tests in it.
fn tests_now(trees: &Trees, tree: &Snapshot, layout: &Layout) -> Result<Vec<Source>> {
    let files: Vec<_> = (tree.files.iter())
        .filter(|(_, object)| matches!(object.mode, Mode::File | Mode::Executable))
        .map(|(path, object)| (trees.name(path), object.id.as_str()))
        .filter(|(name, _)| layout.may_be_for_tests(name) || mixed::may_have_tests(name))
        .collect();
    let contents = trees.scratch.read(files.iter().map(|(_, id)| *id))?;
    let source = |(name, id): (String, &str)| {
        let text = text(contents.get(id)?)?;
        let counts = layout.is_for_tests(&name, &text) || mixed::has_tests(&name, &text);
        counts.then_some(Source { name, text })
    };
    Ok(files.into_iter().filter_map(source).collect())
}

fn product_code(trees: &Trees, tree: &Snapshot, layout: &Layout) -> Result<Vec<Vec<u8>>> {
    let is_code = |name: String| is_source(&name) && !layout.may_be_for_tests(&name);
    let files = tree
        .files
        .iter()
        .filter(|(path, object)| object.mode != Mode::Repository && is_code(trees.name(path)));
    Ok(trees
        .scratch
        .read(files.map(|(_, object)| object.id.as_str()))?
        .into_values()
        .collect())
}

fn holding(sources: &[Source], pieces: &[&str]) -> Vec<Source> {
    let search = aho_corasick::AhoCorasick::new(pieces).ok();
    let holds = |source: &&Source| search.as_ref().is_none_or(|it| it.is_match(&source.text));
    sources.iter().filter(holds).cloned().collect()
}

fn uncovered(trees: &Trees, base: &Snapshot, tree: &Snapshot) -> Vec<Weakening> {
    let message = "this file was made a state file, so evidence no longer covers it";
    let fresh = tree.state_files.difference(&base.state_files);
    fresh
        .filter(|path| base.has(path))
        .map(|path| {
            Weakening::new(
                WeakeningKind::FileUncovered,
                &trees.name(path),
                None,
                message,
            )
        })
        .map(|finding| finding.about(""))
        .collect()
}

fn absent(trees: &Trees, tree: &Snapshot) -> Option<Weakening> {
    let names = tree.absent.iter().map(|path| trees.name(path));
    let tests: Vec<_> = names.filter(|name| is_test(name)).collect();
    let (first, others) = tests.split_first()?;
    let message = match others.len() {
        0 => "the sparse checkout leaves out this test file".to_owned(),
        more => format!("the sparse checkout leaves out this test file and {more} more"),
    };
    let list = tests.join("\n");
    let finding = Weakening::new(WeakeningKind::TestAbsent, first, None, message);
    Some(finding.about(&list).showing(diff::short_diff(&list, "")))
}
