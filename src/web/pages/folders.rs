//! The wizard's first step: the demo, or a folder of this machine.

use std::path::{Path, PathBuf};

use loopgen_ir::paths;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git;
use crate::web::view;
use crate::web::visit::{Reply, Visit};

const MAX_FOLDERS: usize = 500;

#[derive(Serialize)]
struct FoldersPage {
    folder: Folder,
    parent: Option<Folder>,
    inside: Vec<Folder>,
    more: usize,
    /// Whether the project whose page this is has a loop file.
    configured: bool,
}

#[derive(Serialize)]
struct Folder {
    name: String,
    path: String,
    git: bool,
    ready: bool,
}

/// A browser's own chooser never reveals a path, so the folders are listed here.
pub(in crate::web) fn choose(visit: &Visit) -> Result<Reply> {
    let folder = named_folder(visit)?;
    let entries = std::fs::read_dir(folder.path())
        .map_err(|error| Error::io("list", folder.path(), &error))?;
    let mut inside: Vec<PathBuf> = entries
        .flatten()
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    inside.sort_by_cached_key(|path| path.to_string_lossy().to_lowercase());
    let page = FoldersPage {
        folder: describe(folder.path()),
        parent: folder.path().parent().map(describe),
        inside: inside
            .iter()
            .take(MAX_FOLDERS)
            .map(|path| describe(path))
            .collect(),
        configured: visit.root().path().join(paths::LOOP_FILE).exists(),
        more: inside.len().saturating_sub(MAX_FOLDERS),
    };
    view::page(visit, "folders.html", &page)
}

pub(in crate::web) fn open(visit: &Visit) -> Result<Reply> {
    let site = match visit.given("demo") {
        Some(_) => visit.app.open_demo()?,
        None => visit.app.open(named_folder(visit)?),
    };
    Ok(site.redirect("setup/choices"))
}

/// A pasted path may be in quotes, start with `~`, or be relative to the project.
fn named_folder(visit: &Visit) -> Result<Root> {
    let own = visit
        .app
        .find(|_| visit.site.is_demo())
        .map_or_else(|| visit.root().clone(), |site| site.root.clone());
    let Some(typed) = visit.given("path") else {
        return Ok(own);
    };
    let locate = |path: &str| {
        let path = Path::new(path);
        let below_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
        below_home.map_or_else(|| own.path().join(path), |(rest, home)| home.join(rest))
    };
    let between = |quote: char| typed.strip_prefix(quote)?.strip_suffix(quote);
    let unquoted = between('"').or_else(|| between('\'')).unwrap_or(typed);
    // Quotes and spaces may well be part of a name.
    let literal = [visit.field("path"), typed]
        .into_iter()
        .map(locate)
        .find(|path| path.is_dir());
    Root::open(&literal.unwrap_or_else(|| locate(unquoted))).map_err(|error| error.at("path"))
}

fn describe(folder: &Path) -> Folder {
    Folder {
        name: folder
            .file_name()
            .unwrap_or(folder.as_os_str())
            .display()
            .to_string(),
        path: folder.display().to_string(),
        git: git::is_top(folder),
        ready: folder.join(paths::LOOP_FILE).exists(),
    }
}
