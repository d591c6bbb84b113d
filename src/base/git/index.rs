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
            git: scratch.without_hooks(git)?,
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
    pub(super) fn into_tree(self, lines: Vec<u8>) -> Result<String> {
        self.update(&["--index-info"], lines)?;
        Ok(line(&self.run(&["write-tree", "--missing-ok"])?))
    }

    /// The paths that `git ls-files` lists with these options.
    pub(super) fn list(&self, options: &[&str]) -> Result<Vec<GitPath>> {
        let listing = self.run(&[&["ls-files", "-z"], options].concat())?;
        Ok(fields(&listing).map(GitPath::from).collect())
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        // What is left goes with the scratch folder.
        let _ = std::fs::remove_file(&self.file);
    }
}
