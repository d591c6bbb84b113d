//! Finds a project and loads its loop file.

mod additions;
pub(crate) mod amend;
pub(crate) mod block;
pub(crate) mod catalog;
pub(crate) mod demo;
pub(crate) mod import;
mod local;
pub(crate) mod package_entry;
pub(crate) mod records;
pub(crate) mod release;
pub(crate) mod remote;
pub(crate) mod revision;
pub(crate) mod rule_file;
pub(crate) mod rules;
mod secrets;
pub(crate) mod seed;
pub(crate) mod selection;
pub(crate) mod settings;
mod source_note;
pub(crate) mod team;
pub(crate) mod update;
mod warnings;
pub(crate) mod yaml_editor;

use std::path::Path;
use std::sync::Mutex;

pub(crate) use local::{
    cache_folder, counterpart, local_folder, main_checkout, make_local_folder, make_repository,
    shelter, unmake_repository,
};
use loopgen_ir::yaml::Document;
use loopgen_ir::{Loaded, paths};
pub(crate) use secrets::Secrets;
pub(crate) use warnings::{discard, warnings};

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::{self, Git};
use crate::base::memo::locked;

/// The project at `folder`. With none: the nearest folder that holds `.loopgen/`, up to the git
/// root, or else here.
pub(crate) fn find(folder: Option<&Path>) -> Result<Root> {
    match folder {
        Some(folder) => Root::open(folder),
        None => find_from(Path::new(".")),
    }
}

/// Like [`find`], but with no `folder` and no `.loopgen/` it is the whole repository, as a run
/// needs.
pub(crate) fn find_for_runs(folder: Option<&Path>) -> Result<Root> {
    let root = find(folder)?;
    if folder.is_some() || root.path().join(paths::HOME).is_dir() {
        return Ok(root);
    }
    Git::find(root.path())?.map_or(Ok(root), |git| Root::open(git.folder()))
}

/// The nearest folder at or above `start` that holds `.loopgen/`, up to the git root, or else
/// `start`.
pub(crate) fn find_from(start: &Path) -> Result<Root> {
    let start = Root::open(start)?;
    for folder in start.path().ancestors() {
        if folder.join(paths::HOME).is_dir() {
            return Root::open(folder);
        }
        if git::is_top(folder) && !folder.ends_with(paths::LOCAL) && !folder.ends_with(paths::HOME)
        {
            break;
        }
    }
    Ok(start)
}

/// Loads the project's loop file, for a command that follows its rules and compiles nothing.
pub(crate) fn load(root: &Root) -> Result<Loaded> {
    load_if_any(root)?.ok_or_else(|| no_loop_file(root))
}

/// Like [`load`], but a worktree without a loop file, such as one of an older branch, goes by the
/// main checkout's.
pub(crate) fn load_for(root: &Root) -> Result<Loaded> {
    load_if_any(root)?.map_or_else(|| load(&main_checkout(root)?), Ok)
}

/// Like [`load`], for work that can do without a loop file.
pub(crate) fn load_if_any(root: &Root) -> Result<Option<Loaded>> {
    root.read_text(paths::LOOP_FILE)?
        .map(|text| parse(paths::LOOP_FILE, &text).map_err(|error| release::explain(root, error)))
        .transpose()
}

/// Loads the text of a loop file from anywhere, such as a commit. Messages call it `name`.
pub(crate) fn parse(name: &str, text: &str) -> Result<Loaded> {
    // A run reads the same text four times: on disk, in the base, and after the checks.
    static LAST: Mutex<Option<(String, Loaded)>> = Mutex::new(None);
    let last = || locked(&LAST);
    if let Some((_, loaded)) = last().as_ref().filter(|(known, _)| known == text) {
        return Ok(loaded.clone());
    }
    let loaded = loopgen_ir::load(&Document::new(name, text), None)?;
    // A warning names its file.
    if loaded.warnings.is_empty() {
        *last() = Some((text.to_owned(), loaded.clone()));
    }
    Ok(loaded)
}

pub(crate) fn no_loop_file(root: &Root) -> Error {
    Error::new(format!(
        "there is no {} in {}",
        paths::LOOP_FILE,
        root.path().display()
    ))
    .help("run `loopgen apply` to write one")
}
