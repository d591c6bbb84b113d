//! An index of loopgen's own, which git fills in the place of the user's.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::scratch::split_listing;
use super::{Files, Git, GitPath, Object, Scratch, fields, line, stdout};
use crate::base::error::{Error, Result};
use crate::base::fs::is_absent;
use crate::base::process::Job;

/// Each use has its own, so several can be at work side by side.
pub(super) struct Index {
    scratch: Scratch,
    git: Git,
    pub(super) file: PathBuf,
}

impl Index {
    /// An empty one for the working tree of `git`.
    pub(super) fn new(scratch: &Scratch, git: &Git) -> Result<Self> {
        Ok(Self {
            scratch: scratch.clone(),
            git: scratch.settings(git)?.without_hooks(git),
            file: scratch.folder().join(uuid::Uuid::new_v4().to_string()),
        })
    }

    /// Makes it hold what the index in the file `other` does, if there is one.
    pub(super) fn copy_from(&self, other: &Path) -> Result<()> {
        let copy = || {
            let mut from = File::open(other)?;
            let mut to = File::create(&self.file)?;
            std::io::copy(&mut from, &mut to)?;
            // Git rereads a file that is as new as the index. A later date would hide an edit made
            // in that second.
            to.set_modified(from.metadata()?.modified()?)
        };
        match copy() {
            Err(error) if !is_absent(&error) => Err(Error::io("copy", other, &error)),
            _ => Ok(()),
        }
    }

    pub(super) fn job(&self, args: &[&str]) -> Job {
        let job = self.scratch.job(&self.git, args);
        job.env("GIT_INDEX_FILE", &self.file)
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        stdout(args.first().unwrap_or(&""), self.job(args).run()?)
    }

    /// Calls `git update-index`, unless there is no `input`.
    pub(super) fn update(&self, args: &[&str], input: Vec<u8>) -> Result<()> {
        if input.is_empty() {
            return Ok(());
        }
        let job = self.job(&["update-index", "-z"]).args(args);
        let finished = job.input(input).run()?;
        // Git exits 0 after this, which would leave a file out of the tree that is certified.
        if let Some((_, rest)) =
            String::from_utf8_lossy(&finished.stderr).split_once("Ignoring path ")
        {
            let path = rest.lines().next().unwrap_or_default().escape_debug();
            return Err(Error::new(format!("git cannot hold a file named {path}"))
                .help("rename or ignore it"));
        }
        stdout("update-index", finished).map(drop)
    }

    pub(super) fn files(&self) -> Result<Files> {
        let listing = self.run(&["ls-files", "-z", "--stage"])?;
        let file =
            |field| split_listing(field).map(|([mode, id, _], path)| (path, Object::new(mode, id)));
        fields(&listing).map(file).collect()
    }

    /// Writes a tree of the files that these [lines](Object::index_line) name, and returns its id.
    fn into_tree(self, lines: Vec<u8>) -> Result<String> {
        self.update(&["--index-info"], lines)?;
        Ok(line(&self.run(&["write-tree", "--missing-ok"])?))
    }

    /// The paths that `git ls-files` lists with these options.
    pub(super) fn list(&self, options: &[&str]) -> Result<Vec<GitPath>> {
        let listing = self.run(&[&["ls-files", "-z"], options].concat())?;
        Ok(fields(&listing).map(GitPath::from).collect())
    }
}

impl Scratch {
    /// Writes a tree of these files, for git to read, and returns its id.
    pub(crate) fn store<'a>(
        &self,
        files: impl IntoIterator<Item = (&'a GitPath, &'a Object)>,
    ) -> Result<String> {
        let lines = files
            .into_iter()
            .flat_map(|(path, object)| object.index_line(path));
        Index::new(self, &self.git)?.into_tree(lines.collect())
    }

    /// Git's one-line summary of some changes, each a path with what it held and holds.
    pub(crate) fn summary<'a>(
        &self,
        changes: impl Iterator<Item = (&'a GitPath, [Option<&'a Object>; 2])>,
    ) -> Result<String> {
        // Both sides are folders of one tree. That takes git two calls fewer.
        let sides = ["old", "new"].map(|side| GitPath::from(side.as_bytes()));
        let mut lines = Vec::new();
        let mut is_filled = [false; 2];
        for (path, objects) in changes {
            for (at, object) in objects.into_iter().enumerate() {
                is_filled[at] |= object.is_some();
                lines.extend(
                    object
                        .iter()
                        .flat_map(|it| it.index_line(&sides[at].join(path))),
                );
            }
        }
        let both = Index::new(self, &self.git)?.into_tree(lines)?;
        let side = |at: usize| {
            if is_filled[at] {
                Ok(format!("{both}:{}", sides[at]))
            } else {
                self.store([])
            }
        };
        let [old, new] = [&side(0)?, &side(1)?];
        let args = [
            "diff-tree",
            "-r",
            "-M",
            "--shortstat",
            "--no-ext-diff",
            "--no-textconv",
            old,
            new,
        ];
        Ok(line(&self.run(&self.git, &args, Vec::new())?)
            .trim()
            .to_owned())
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        // What is left goes with the scratch folder.
        let _ = std::fs::remove_file(&self.file);
    }
}
