//! The working trees of a repository. Hooks ask about these too, so git is run only where the files
//! cannot say.

use std::path::{Path, PathBuf};

use super::{Git, GitPath, fields, printed_path, stdout};
use crate::base::error::{Error, Result};
use crate::base::process::variable;

/// Whether `folder` is the top of a working tree, without running git. Codex's sandbox leaves empty
/// `.git` folders where it may write, and git passes over those.
pub(crate) fn is_top(folder: &Path) -> bool {
    let marker = folder.join(".git");
    marker.is_file() || marker.join("HEAD").symlink_metadata().is_ok()
}

/// Whether `folder` is the top of a working tree that its repository's settings say nothing about.
fn is_plain_top(folder: &Path) -> bool {
    let settings = std::fs::read_to_string(folder.join(".git/config")).unwrap_or_default();
    let settings = settings.to_ascii_lowercase();
    let is_bare = |line: &str| line.contains("bare") && line.trim() != "bare = false";
    let is_plain = !settings.contains("worktree") && !settings.lines().any(is_bare);
    !settings.is_empty() && is_plain && is_top(folder)
}

/// The working trees around `folder`, innermost first.
pub(crate) fn tops(folder: &Path) -> impl Iterator<Item = &Path> {
    folder.ancestors().filter(|folder| is_top(folder))
}

/// The repository's folder for one working tree alone, given its top.
pub(super) fn own_folder(top: &Path) -> PathBuf {
    let marker = top.join(".git");
    let pointer = std::fs::read_to_string(&marker).unwrap_or_default();
    pointer
        .strip_prefix("gitdir: ")
        .map_or(marker, |own| top.join(own.trim_end()))
}

/// The folder that all worktrees of a repository share, given the top of one.
pub(crate) fn common_folder(top: &Path) -> Option<PathBuf> {
    let own = own_folder(top);
    let common = std::fs::read_to_string(own.join("commondir")).unwrap_or_default();
    dunce::canonicalize(own.join(common.trim_end())).ok()
}

/// Where the repository of the working tree `top` has its linked working trees, which may be gone.
pub(crate) fn linked_tops(top: &Path) -> Vec<PathBuf> {
    let entries = common_folder(top).and_then(|common| common.join("worktrees").read_dir().ok());
    let top_of = |entry: std::fs::DirEntry| {
        let pointer = std::fs::read(entry.path().join("gitdir")).ok()?;
        let marker = entry.path().join(printed_path(&pointer));
        marker.parent().map(Path::to_owned)
    };
    let entries = entries.into_iter().flatten().flatten();
    entries.filter_map(top_of).collect()
}

/// One of these changes whenever a branch of the working tree `top` does, or what it has checked out.
/// Git puts each new file of a reference in place by renaming it, which shows in its folder.
pub(crate) fn branch_signs(top: &Path) -> Vec<PathBuf> {
    let own = own_folder(top);
    let common = common_folder(top).unwrap_or_else(|| own.clone());
    let mut signs = vec![own.join("HEAD"), own.join("reftable")];
    signs.extend(["config", "packed-refs", "reftable"].map(|name| common.join(name)));
    let mut folders = vec![common.join("refs/heads"), common.join("refs/remotes")];
    while let Some(folder) = folders.pop() {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
        signs.push(folder);
    }
    signs
}

impl Git {
    /// Like [`top`](Self::top), but `None` outside a repository.
    pub(crate) fn find_top(&self) -> Result<Option<Self>> {
        let mut top = self.folder.clone();
        if !is_plain_top(&top) {
            let found = self.job(["rev-parse", "--show-toplevel"]).run()?;
            if !found.succeeded()
                && String::from_utf8_lossy(&found.stderr).contains("not a git repository")
            {
                return Ok(None);
            }
            top = printed_path(&stdout("rev-parse", found)?);
        }
        let top = dunce::canonicalize(&top).map_err(|error| Error::io("open", &top, &error))?;
        Ok(Some(self.in_folder(&top)))
    }

    /// Where the repository keeps `name`, such as `index` or `objects`.
    pub(crate) fn internal_path(&self, name: &str) -> Result<PathBuf> {
        // Every run asks for these, and only variables that are never passed on could move them.
        let known = match name {
            _ if !is_top(&self.folder) => None,
            "index" | "logs/HEAD" | "MERGE_HEAD" => Some(own_folder(&self.folder)),
            "config" | "info/attributes" | "info/exclude" | "objects" => {
                common_folder(&self.folder)
            }
            _ => None,
        };
        if let Some(folder) = known {
            return Ok(folder.join(name));
        }
        Ok(self.folder.join(printed_path(&self.bytes(&[
            "rev-parse",
            "--git-path",
            name,
        ])?)))
    }

    /// The index, and the usual files of git's settings.
    pub(crate) fn settings_signs(&self) -> Result<Vec<PathBuf>> {
        let own = ["config", "index", "info/attributes", "info/exclude"];
        let own = own.map(|name| self.internal_path(name));
        let home = std::env::home_dir().unwrap_or_default();
        let config =
            variable("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
        let mut users = vec![
            home.join(".gitconfig"),
            config.join("git/config"),
            config.join("git/attributes"),
            config.join("git/ignore"),
        ];
        users.extend(variable("GIT_CONFIG_GLOBAL").map(PathBuf::from));
        own.into_iter().chain(users.into_iter().map(Ok)).collect()
    }

    pub(crate) fn is_ancestor(&self, commit: &str, of: &str) -> Result<bool> {
        Ok(self
            .ask(&["merge-base", "--is-ancestor", commit, of])?
            .is_some())
    }

    /// The top of each working tree, the main one first.
    pub(crate) fn worktrees(&self) -> Result<Vec<PathBuf>> {
        if common_folder(self.folder()).is_some_and(|common| !common.join("worktrees").exists()) {
            return Ok(vec![self.folder().to_owned()]);
        }
        let listing = self.bytes(&["worktree", "list", "--porcelain", "-z"])?;
        let paths = fields(&listing).filter_map(|field| field.strip_prefix(b"worktree "));
        Ok(paths.map(|path| GitPath::from(path).to_native()).collect())
    }
}
