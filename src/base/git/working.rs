//! The working tree as `git add --all` would stage it, but with nothing taken on trust.
//!
//! It starts from a copy of the user's index, so that unchanged files need not be read. Whatever
//! tells git to look away (assume-unchanged, skip-worktree, an ignored submodule) is undone in the
//! copy.

use std::collections::BTreeSet;
use std::path::Path;

use super::bulk::{divide, listed};
use super::index::Index;
use super::scratch::split_listing;
use super::{Files, Git, GitPath, Mode, Object, Scratch, common_folder, fields};
use crate::base::error::{Error, Result};
use crate::base::fs::{Stamp, is_placeholder};
use crate::base::process::{End, beside};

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
    /// Those that the user's index has, and the disk lacks.
    pub(crate) deleted: Vec<GitPath>,
    /// There is none of a sparse checkout, or of a tree with repositories in it.
    pub(crate) witness: Option<Witness>,
}

/// Tells whether the working tree is still as it was read, for far less than reading it again.
pub(crate) struct Witness {
    git: Git,
    /// That of the user's index.
    stamp: Stamp,
    stored: Index,
    bulk: Option<Index>,
    /// What git listed that `stored` does not hold, the bulk among it.
    others: Vec<GitPath>,
    /// If one of these comes back, git may ignore it.
    deleted: Vec<GitPath>,
}

impl Witness {
    /// `leave_out` is that of the reading.
    pub(crate) fn saw_no_change(&self, leave_out: &dyn Fn(&GitPath) -> bool) -> Result<bool> {
        let in_bulk = || self.bulk.as_ref().map(|bulk| bulk.list(&["--modified"]));
        let options = ["--modified", "--others", "--exclude-standard"];
        let (listed, edited) = beside(|| self.stored.list(&options), in_bulk);
        let listed = listed?;
        let is_back = |path| self.git.on_disk(path).symlink_metadata().is_ok();
        Ok(edited.transpose()?.is_none_or(|edited| edited.is_empty())
            && listed.iter().filter(|it| !leave_out(it)).eq(&self.others)
            && !self.deleted.iter().any(is_back)
            && Stamp::of(&self.git.internal_path("index")?) == self.stamp)
    }
}

impl Git {
    /// The ignored files. A folder that is ignored whole stands for them, and may be followed by some.
    pub(crate) fn ignored(&self) -> Result<Vec<GitPath>> {
        let asked = "ls-files -z --others --ignored --exclude-standard --directory";
        let listing = self.bytes(&asked.split(' ').collect::<Vec<_>>())?;
        let path = |field: &[u8]| GitPath::from(field.strip_suffix(b"/").unwrap_or(field));
        Ok(fields(&listing).map(path).collect())
    }

    /// The files that git neither tracks nor ignores.
    pub(crate) fn untracked(&self) -> Result<Vec<GitPath>> {
        let listing = self.bytes(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        Ok(fields(&listing).map(GitPath::from).collect())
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
        let users = git.internal_path("index")?;
        let stamp = Stamp::of(&users);
        let index = Index::new(self, git)?;
        index.copy_from(&users)?;
        let (tracked, mut absent) = distrust(&index, git, leave_out)?;
        index.run(&["add", "--update"])?;

        let mut others = Vec::new();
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
        for field in fields(&index.run(&both)?) {
            let Some(field) = field.strip_prefix(b"? ") else {
                let ([_, mode, id, _], path) = split_listing(field)?;
                working.files.insert(path, Object::new(mode, id));
                continue;
            };
            let path = GitPath::from(field.strip_suffix(b"/").unwrap_or(field));
            if leave_out(&path) {
                continue;
            }
            others.push(GitPath::from(field));
            if is_placeholder(&git.on_disk(&path)) {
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
        let is_deleted = |path: &GitPath| !working.files.contains_key(path);
        working.deleted = tracked.into_iter().filter(is_deleted).collect();
        let (few, many) = match bulk {
            Bulk::Stored => (new_files, Vec::new()),
            Bulk::LeftOnDisk => divide(git, new_files),
        };
        if !few.is_empty() {
            index.update(&["--add", "--remove", "--replace", "--stdin"], listed(&few))?;
            working.files = index.files()?;
            others.retain(|path| !working.files.contains_key(path));
        }
        let (mut many, bulk_index) = self.identify(git, &many, "bulk")?;
        self.leave_on_disk(git, &many, &working.files);
        working.files.append(&mut many);

        let submodules = working
            .files
            .iter()
            .filter(|(_, object)| object.mode == Mode::Repository);
        repositories.extend(submodules.map(|(path, _)| path.clone()));
        working.witness = (repositories.is_empty() && absent.is_empty()).then(|| Witness {
            git: git.clone(),
            stamp,
            stored: index,
            bulk: bulk_index,
            others,
            deleted: working.deleted.clone(),
        });
        working.absent = absent.keys().cloned().collect();
        working.files.append(&mut absent);
        for path in repositories {
            self.add_nested(git, path, bulk, leave_out, &mut working)?;
        }
        Ok(working)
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

/// Makes git read every flagged file again. Returns the paths that `index` held, and the files that
/// a sparse checkout left off the disk, which it takes out.
fn distrust(
    index: &Index,
    git: &Git,
    leave_out: &dyn Fn(&GitPath) -> bool,
) -> Result<(Vec<GitPath>, Files)> {
    let mut tracked = Vec::new();
    let mut edits = Vec::new();
    let mut absent = Files::new();
    let mut sparse = None;
    for field in fields(&index.run(&["ls-files", "-z", "--stage", "-v"])?) {
        let ([flag, mode, id, _], path) = split_listing(field)?;
        let removal = || [format!("0 {id}\t").as_bytes(), path.as_bytes(), b"\0"].concat();
        if leave_out(&path) {
            edits.extend(removal());
            continue;
        }
        if matches!(flag, "h" | "s" | "S") {
            if sparse.is_none() {
                let setting = git.ask(&["config", "--bool", "core.sparseCheckout"])?;
                sparse = Some(setting.as_deref() == Some("true"));
            }
            let object = Object::new(mode, id);
            let is_there = || git.on_disk(&path).symlink_metadata().is_ok();
            if flag != "h" && sparse == Some(true) && !is_there() {
                edits.extend(removal());
                absent.insert(path.clone(), object);
            } else {
                // An entry that is entered anew has neither flags nor a cached date.
                edits.extend(object.index_line(&path));
            }
        }
        tracked.push(path);
    }
    index.update(&["--index-info"], edits)?;
    Ok((tracked, absent))
}
