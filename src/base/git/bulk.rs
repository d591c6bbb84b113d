//! Untracked files that are too many or too large to copy at every look.
//!
//! They are hashed and not stored, in an index that is kept, so git reads each only when it changes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::index::Index;
use super::{Files, Git, GitPath, Scratch, stdout};
use crate::base::error::Result;
use crate::base::fs;

const MAX_FILES: usize = 1000;
pub(super) const MAX_BYTES: u64 = 16 << 20;
/// Among too many files, a folder with more than these is taken for a tool's output.
const CROWD: usize = 200;

/// Those that are worth storing, the smallest first, and then the bulk.
pub(super) fn divide(git: &Git, paths: Vec<GitPath>) -> (Vec<GitPath>, Vec<GitPath>) {
    let folders = |path: &GitPath| {
        std::iter::successors(path.parent(), GitPath::parent).filter(|folder| !folder.is_empty())
    };
    let mut sizes: HashMap<GitPath, usize> = HashMap::new();
    if paths.len() > MAX_FILES {
        for folder in paths.iter().flat_map(folders) {
            *sizes.entry(folder).or_default() += 1;
        }
    }
    let is_crowded = |path: &GitPath| {
        folders(path).any(|folder| sizes.get(&folder).is_some_and(|size| *size > CROWD))
    };
    let (mut bulk, rest): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_crowded);
    let size = |path: &GitPath| {
        git.on_disk(path)
            .symlink_metadata()
            .map_or(0, |found| found.len())
    };
    let by_size: BTreeSet<_> = rest.into_iter().map(|path| (size(&path), path)).collect();
    let mut few = Vec::new();
    let mut total = 0;
    for (size, path) in by_size {
        total += size;
        if total <= MAX_BYTES && few.len() < MAX_FILES {
            few.push(path);
        } else {
            bulk.push(path);
        }
    }
    bulk.sort();
    (few, bulk)
}

impl Scratch {
    /// What git would call these files, and the index that holds them.
    pub(super) fn identify(
        &self,
        git: &Git,
        paths: &[GitPath],
        purpose: &str,
    ) -> Result<(Files, Option<Index>)> {
        if paths.is_empty() {
            return Ok(Default::default());
        }
        // Without it, all is read again.
        let kept = fs::shelved(purpose, git.folder()).ok();
        let filled = |start: Option<&Path>| -> Result<Index> {
            let index = Index::new(self, git)?;
            start.map_or(Ok(()), |start| index.copy_from(start))?;
            let add = ["--add", "--remove", "--replace", "--info-only", "--stdin"];
            index.update(&add, listed(paths)).map(|()| index)
        };
        let index = filled(kept.as_deref()).or_else(|_| filled(None))?;
        let mut files = index.files()?;
        let wanted: HashSet<_> = paths.iter().collect();
        let stale: Vec<_> = files
            .extract_if(.., |path, _| !wanted.contains(path))
            .map(|(path, _)| path)
            .collect();
        index.update(&["--force-remove", "--stdin"], listed(&stale))?;
        if let Some(kept) = kept {
            let staged = kept.with_extension(std::process::id().to_string());
            let keep = || {
                fs::copy_at(&index.file, &staged, index.file.metadata()?.modified()?)?;
                fs::replace_lazily(&staged, &kept)
            };
            let _ = keep();
        }
        Ok((files, Some(index)))
    }

    /// Hashes `paths` into `folder`, where they outlast this.
    pub(super) fn store_in(&self, folder: &Path, paths: &[GitPath]) -> Result<Files> {
        if paths.is_empty() {
            return Ok(Files::new());
        }
        let index = Index::new(self, &self.git)?;
        fs::create_folder(folder)?;
        let add = "update-index -z --add --remove --replace --stdin";
        let job = index.job(&add.split(' ').collect::<Vec<_>>());
        let job = job.env("GIT_OBJECT_DIRECTORY", folder);
        stdout("update-index", job.input(listed(paths)).run()?)?;
        index.files()
    }
}

/// Paths as `-z --stdin` takes them.
pub(crate) fn listed(paths: &[GitPath]) -> Vec<u8> {
    paths
        .iter()
        .flat_map(|path| [path.as_bytes(), b"\0"].concat())
        .collect()
}
