//! Where a project keeps the things that are never committed, such as journals.

use std::path::PathBuf;

use loopgen_ir::paths::LOCAL;

use crate::error::{Error, Result};
use crate::fs::Root;
use crate::git::{self, Git, GitPath};

/// The same project in the repository's main worktree, where runs and goals are kept so that all worktrees see them.
pub(crate) fn main_checkout(root: &Root) -> Result<Root> {
    // Only a linked worktree has a `.git` file that leads to a folder with a `commondir`. Asking git costs more.
    let Some(top) = root.path().ancestors().find(|folder| folder.join(".git").exists()) else {
        return Ok(root.clone());
    };
    let pointer = std::fs::read_to_string(top.join(".git")).unwrap_or_default();
    if !pointer.strip_prefix("gitdir: ").is_some_and(|own| top.join(own.trim_end()).join("commondir").exists()) {
        return Ok(root.clone());
    }
    let listing = Git::at(top).bytes(&["worktree", "list", "--porcelain", "-z"])?;
    let first = git::fields(&listing).next().and_then(|field| field.strip_prefix(b"worktree "));
    let mut main = first.map_or_else(|| top.to_owned(), |path| GitPath::from(path).to_native());
    // For a submodule, git lists the folder of its repository in place of its files.
    if let Some(files) = Git::at(&main).ask(&["config", "--local", "core.worktree"])? {
        main.push(files);
    }
    let project = main.join(root.path().strip_prefix(top).unwrap_or(root.path()));
    // A project that only this worktree's branch has is seen from nowhere else.
    if project.is_dir() { Root::open(&project) } else { Ok(root.clone()) }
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
