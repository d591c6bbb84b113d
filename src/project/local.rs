//! Where a project keeps the things that are never committed, such as journals.

use std::path::{Path, PathBuf};

use loopgen_ir::paths::LOCAL;

use crate::error::{Error, Result};
use crate::fs::Root;
use crate::git::{self, Git, GitPath};

/// The same project in the repository's main worktree, where runs and goals are kept so that all worktrees see them.
pub(crate) fn main_checkout(root: &Root) -> Result<Root> {
    // Only a linked worktree has a `.git` file that leads to a folder with a `commondir`. Asking git costs more.
    let Some(top) = root.path().ancestors().find(|folder| git::is_top(folder)) else {
        return Ok(root.clone());
    };
    let pointer = std::fs::read_to_string(top.join(".git")).unwrap_or_default();
    let own = pointer.strip_prefix("gitdir: ").map(|own| top.join(own.trim_end()));
    let Some(common) =
        own.and_then(|own| Some(own.join(std::fs::read_to_string(own.join("commondir")).ok()?.trim_end())))
    else {
        return Ok(root.clone());
    };
    let main = usual_main_worktree(&common).map_or_else(|| ask_for_main_worktree(top), Ok)?;
    let project = main.join(root.path().strip_prefix(top).unwrap_or(root.path()));
    // A project that only this worktree's branch has is seen from nowhere else.
    if project.is_dir() { Root::open(&project) } else { Ok(root.clone()) }
}

/// The folder around the shared `.git`, unless its settings could put the files elsewhere.
fn usual_main_worktree(common: &Path) -> Option<PathBuf> {
    let common = dunce::canonicalize(common).ok().filter(|common| common.ends_with(".git"))?;
    let settings = std::fs::read_to_string(common.join("config")).ok()?.to_lowercase();
    let is_usual =
        !settings.lines().any(|line| line.split('=').next().is_some_and(|key| key.trim().ends_with("worktree")));
    common.parent().filter(|_| is_usual).map(Path::to_owned)
}

fn ask_for_main_worktree(top: &Path) -> Result<PathBuf> {
    let listing = Git::at(top).bytes(&["worktree", "list", "--porcelain", "-z"])?;
    let first = git::fields(&listing).next().and_then(|field| field.strip_prefix(b"worktree "));
    let mut main = first.map_or_else(|| top.to_owned(), |path| GitPath::from(path).to_native());
    // For a submodule, git lists the folder of its repository in place of its files.
    if let Some(files) = Git::at(&main).ask(&["config", "--local", "core.worktree"])? {
        main.push(files);
    }
    Ok(main)
}

/// The folder `name` among the project's local files, created if need be, and ignored by git whatever else is.
pub(crate) fn local_folder(root: &Root, name: &str) -> Result<PathBuf> {
    let ignore = format!("{LOCAL}/.gitignore");
    if !root.resolve(&ignore)?.exists() {
        root.write(&ignore, b"*\n")?;
    }
    let folder = root.resolve(&format!("{LOCAL}/{name}"))?;
    std::fs::create_dir_all(&folder).map_err(|error| Error::io("create", &folder, &error))?;
    Ok(folder)
}
