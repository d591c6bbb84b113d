//! The working tree as `git add --all` would stage it, but with nothing taken on trust.
//!
//! It starts from a copy of the user's index, so that unchanged files need not be read. Whatever
//! tells git to look away (assume-unchanged, skip-worktree, an ignored submodule) is undone in the
//! copy.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use super::bulk::{divide, listed};
use super::scratch::split_listing;
use super::{Files, Git, GitPath, Mode, Object, Scratch, common_folder, fields};
use crate::base::error::{Error, Result};
use crate::base::fs::{is_absent, is_placeholder};
use crate::base::process::End;

/// What becomes of untracked files that are very large or very many.
#[derive(Clone, Copy)]
pub(crate) enum Bulk {
    Stored,
    /// They are read from there if they are asked for, and cannot be in a patch.
    LeftOnDisk,
}

#[derive(Default)]
pub(crate) struct Working {
    pub(crate) files: Files,
    /// Those that the user's index does not have.
    pub(crate) untracked: BTreeSet<GitPath>,
    /// Those that a sparse checkout keeps off the disk. They are listed as the index has them.
    pub(crate) absent: BTreeSet<GitPath>,
}

impl Git {
    /// The ignored files, as [`fields`]. A folder that is ignored whole stands for them, with a `/`.
    pub(crate) fn ignored(&self) -> Result<Vec<u8>> {
        self.bytes(&[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])
    }

    /// Those of `paths` that git ignores, whether or not they exist.
    pub(crate) fn ignored_among(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Vec<GitPath>> {
        // The leading `./` keeps a name that starts with `:` from being read as pathspec magic.
        let line = |path: &[u8]| [b"./", path, b"\0"].concat();
        let asked: Vec<u8> = paths.into_iter().flat_map(|it| line(it.as_ref())).collect();
        let answer = self
            .job(["check-ignore", "-z", "--stdin"])
            .input(asked)
            .run()?;
        if answer.end == End::Exited(1) {
            return Ok(Vec::new());
        }
        let answer = super::stdout("check-ignore", answer)?;
        let ignored = fields(&answer).filter_map(|path| path.strip_prefix(b"./"));
        Ok(ignored.map(GitPath::from).collect())
    }

    /// Whether `folder` is another worktree of this repository. Agents put theirs inside the first,
    /// yet are no part of it.
    pub(crate) fn is_other_worktree(&self, folder: &Path) -> bool {
        folder != self.folder()
            && common_folder(folder).is_some_and(|its| Some(its) == common_folder(self.folder()))
    }
}

impl Scratch {
    /// Reads the working tree. Paths that `leave_out` accepts are never opened.
    ///
    /// An inner repository is listed by its commit, or by the id of its own working tree if that
    /// differs, so that uncommitted work in it is never mistaken for a commit.
    pub(crate) fn working(
        &self,
        bulk: Bulk,
        leave_out: &dyn Fn(&GitPath) -> bool,
    ) -> Result<Working> {
        self.working_in(&self.git, bulk, leave_out)
    }

    fn working_in(
        &self,
        git: &Git,
        bulk: Bulk,
        leave_out: &dyn Fn(&GitPath) -> bool,
    ) -> Result<Working> {
        self.copy_index(git)?;
        let mut absent = self.distrust_index(git, leave_out)?;
        self.run(git, &["add", "--update"], Vec::new())?;

        let mut working = Working::default();
        let mut new_files = Vec::new();
        let mut repositories = Vec::new();
        let both = [
            "ls-files",
            "-z",
            "-t",
            "--stage",
            "--others",
            "--exclude-standard",
        ];
        for field in fields(&self.run(git, &both, Vec::new())?) {
            let Some(field) = field.strip_prefix(b"? ") else {
                let ([_, mode, id, _], path) = split_listing(field)?;
                working.files.insert(path, Object::new(mode, id));
                continue;
            };
            let path = GitPath::from(field.strip_suffix(b"/").unwrap_or(field));
            if leave_out(&path) || is_placeholder(&git.on_disk(&path)) {
                continue;
            }
            if field.ends_with(b"/") {
                if git.is_other_worktree(&git.on_disk(&path)) {
                    continue;
                }
                repositories.push(path.clone());
            } else {
                new_files.push(path.clone());
            }
            working.untracked.insert(path);
        }
        let (few, many) = match bulk {
            Bulk::Stored => (new_files, Vec::new()),
            Bulk::LeftOnDisk => divide(git, new_files),
        };
        if !few.is_empty() {
            self.update_index(
                git,
                &["--add", "--remove", "--replace", "--stdin"],
                listed(&few),
            )?;
            working.files = self.indexed(git)?;
        }
        let mut many = self.identify(git, &many, "bulk")?;
        self.leave_on_disk(git, &many, &working.files);
        working.files.append(&mut many);

        let submodules = working
            .files
            .iter()
            .filter(|(_, object)| object.mode == Mode::Repository);
        repositories.extend(submodules.map(|(path, _)| path.clone()));
        working.absent = absent.keys().cloned().collect();
        working.files.append(&mut absent);
        for path in repositories {
            self.add_nested(git, path, bulk, leave_out, &mut working)?;
        }
        Ok(working)
    }

    fn copy_index(&self, git: &Git) -> Result<()> {
        self.clear_index()?;
        let index = git.internal_path("index")?;
        let copy = || {
            let mut from = File::open(&index)?;
            let mut to = File::create(self.index())?;
            std::io::copy(&mut from, &mut to)?;
            // Git rereads a file that is as new as the index. A later date would hide an edit made
            // in that second.
            to.set_modified(from.metadata()?.modified()?)
        };
        match copy() {
            Err(error) if !is_absent(&error) => Err(Error::io("copy", &index, &error)),
            _ => Ok(()),
        }
    }

    /// Makes git read every flagged file again. Returns, and takes out, those that a sparse
    /// checkout left off the disk.
    fn distrust_index(&self, git: &Git, leave_out: &dyn Fn(&GitPath) -> bool) -> Result<Files> {
        let mut edits = Vec::new();
        let mut absent = Files::new();
        let mut sparse = None;
        for field in fields(&self.run(git, &["ls-files", "-z", "--stage", "-v"], Vec::new())?) {
            let ([flag, mode, id, _], path) = split_listing(field)?;
            let removal = || [format!("0 {id}\t").as_bytes(), path.as_bytes(), b"\0"].concat();
            if leave_out(&path) {
                edits.extend(removal());
            } else if matches!(flag, "h" | "s" | "S") {
                if sparse.is_none() {
                    sparse = Some(
                        git.ask(&["config", "--bool", "core.sparseCheckout"])?
                            .as_deref()
                            == Some("true"),
                    );
                }
                let object = Object::new(mode, id);
                let is_there = || git.on_disk(&path).symlink_metadata().is_ok();
                if flag != "h" && sparse == Some(true) && !is_there() {
                    edits.extend(removal());
                    absent.insert(path, object);
                } else {
                    // An entry that is entered anew has neither flags nor a cached date.
                    edits.extend(object.index_line(&path));
                }
            }
        }
        self.update_index(git, &["--index-info"], edits)?;
        Ok(absent)
    }

    fn add_nested(
        &self,
        outer: &Git,
        path: GitPath,
        bulk: Bulk,
        leave_out: &dyn Fn(&GitPath) -> bool,
        working: &mut Working,
    ) -> Result<()> {
        let Some(git) = self.nested(outer, &path)? else {
            // Checks could read such files, and git would never show them.
            if outer
                .on_disk(&path)
                .read_dir()
                .is_ok_and(|mut inside| inside.next().is_some())
            {
                return Err(Error::new(format!(
                    "the submodule {path} holds files but is not checked out"
                ))
                .help("move them away, then run `git submodule update --init`"));
            }
            return Ok(());
        };
        let leave_out = |inner: &GitPath| leave_out(&path.join(inner));
        let inner = self.working_in(&git, bulk, &leave_out)?;
        let is_clean = |head: &str| -> Result<bool> {
            Ok(self
                .files(head)?
                .iter()
                .filter(|(file, _)| !leave_out(file))
                .eq(&inner.files))
        };
        let id = match git.head()? {
            Some(head) if is_clean(&head)? => head,
            _ => self.store(&inner.files)?,
        };
        working
            .untracked
            .extend(inner.untracked.iter().map(|file| path.join(file)));
        working.files.insert(
            path,
            Object {
                mode: Mode::Repository,
                id,
            },
        );
        Ok(())
    }
}
