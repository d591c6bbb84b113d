//! What is checked out. Every run and many hooks ask, so git is run only where its files cannot say.

use super::Git;
use super::worktrees::{common_folder, is_top, own_folder};
use crate::base::error::Result;

impl Git {
    /// The commit that is checked out, or `None` on a branch that has none yet.
    pub(crate) fn head(&self) -> Result<Option<String>> {
        match self.loose_head() {
            Some((_, id)) => Ok(Some(id)),
            None => self.ask(&["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]),
        }
    }

    /// The name of the branch that is checked out.
    pub(crate) fn branch(&self) -> Result<Option<String>> {
        let reference = match self.loose_head() {
            Some((reference, _)) => reference,
            None => self.ask(&["symbolic-ref", "--quiet", "HEAD"])?,
        };
        Ok(reference.and_then(|it| Some(it.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// Whether a revert has stopped halfway.
    pub(crate) fn is_reverting(&self) -> Result<bool> {
        match self.loose_head() {
            Some(_) => Ok(own_folder(&self.folder).join("REVERT_HEAD").exists()),
            None => Ok(self.commit("REVERT_HEAD")?.is_some()),
        }
    }

    /// The reference that HEAD stands for and its commit, unless those are packed or in a reftable.
    fn loose_head(&self) -> Option<(Option<String>, String)> {
        let top = Some(self.folder()).filter(|folder| is_top(folder))?;
        let file = own_folder(top).join("HEAD");
        let head = std::fs::read_to_string(&file)
            .ok()
            .filter(|_| !file.is_symlink())?;
        let reference = head.trim_end().strip_prefix("ref: ");
        let id = match reference {
            Some(name) => std::fs::read_to_string(common_folder(top)?.join(name)).ok()?,
            None => head.clone(),
        };
        let id = id.trim_end();
        is_id(id).then(|| (reference.map(str::to_owned), id.to_owned()))
    }
}

/// Whether `text` has the form of an object's full id.
pub(crate) fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64)
        && text
            .bytes()
            .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_say_what_git_does() {
        let scratch = tempfile::tempdir().unwrap();
        let git = Git::at(scratch.path());
        let step = |git: &Git, line: &str| {
            let who = "-c user.name=A -c user.email=a@example.com -c commit.gpgSign=false";
            let args: Vec<_> = who.split(' ').chain(line.split(' ')).collect();
            git.text(&args).unwrap();
        };
        let agrees = |git: &Git| {
            let head = git.commit("HEAD").unwrap();
            let branch = git.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"]);
            let reverted = git.commit("REVERT_HEAD").unwrap();
            assert_eq!(git.head().unwrap(), head);
            assert_eq!(git.branch().unwrap(), branch.unwrap());
            assert_eq!(git.is_reverting().unwrap(), reverted.is_some());
        };
        std::fs::write(scratch.path().join("file"), "").unwrap();
        for line in [
            "init -q -b main",
            "add file",
            "commit -m One",
            "pack-refs --all",
            "switch -c a/b",
            "revert --no-commit HEAD",
            "commit -m Two",
            "switch --detach main",
            "worktree add linked a/b",
            "init -q --bare bare",
        ] {
            step(&git, line);
            agrees(&git);
        }
        for folder in ["linked", "bare"] {
            agrees(&Git::at(&scratch.path().join(folder)));
        }
    }
}
