//! Forbidden files as they are on disk, whether or not git sees them.
//!
//! A git-ignored file such as `.env` is in no commit, so it can only be compared with an earlier
//! look at it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{DirEntry, FileType, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;
use std::path::Path;

use loopgen_ir::Loop;
use serde::{Deserialize, Serialize};

use super::forbidden::{Guard, violation};
use crate::base::error::{Error, Result};
use crate::base::fs::{TOOL_FOLDERS, TOOL_MARKERS};
use crate::base::git::GitPath;
use crate::base::text::short;
use crate::base::{fs, hash};
use crate::evidence::ledger::Violation;
use crate::evidence::trees::{Trees, verb};

/// A larger file is known by its size and dates alone.
const MAX_HASHED_BYTES: u64 = 4 << 20;

/// The forbidden files of a project at one moment. It holds digests, never contents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Fingerprint(BTreeMap<String, Seen>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Seen {
    pattern: String,
    /// Where it leads, if it is a link.
    link: Option<String>,
    /// Absent if the file is too large, or may not be read.
    digest: Option<String>,
    size_and_dates: String,
}

/// A [`Fingerprint`] that still knows each file's exact path.
pub(super) struct Look {
    pub(super) fingerprint: Fingerprint,
    paths: Vec<GitPath>,
    /// A digest of the names of all the files and folders that it came by.
    pub(super) names: u64,
}

impl Fingerprint {
    /// Notes the loop's forbidden files, for a later [`verify`](super::verify) to compare with.
    pub(crate) fn take(trees: &Trees, spec: &Loop) -> Result<Self> {
        Ok(Look::take(&Guard::new(trees, &spec.permissions))?.fingerprint)
    }

    /// Tells this moment from others by the files' dates. It goes into the ledger, so it owes
    /// nothing to contents.
    pub(super) fn id(&self) -> String {
        let dates: Vec<_> = self
            .0
            .iter()
            .map(|(name, seen)| (name, &seen.size_and_dates))
            .collect();
        short(&hash::sha256(format!("{dates:?}"))).to_owned()
    }

    /// What was added, edited or deleted since `earlier`.
    pub(crate) fn since(&self, earlier: &Self) -> Vec<Violation> {
        let changed = |name: &String| {
            let old = earlier.0.get(name);
            let new = self.0.get(name);
            let is_same = old.zip(new).is_some_and(|(old, new)| old.is_same(new));
            let pattern = &new.or(old).filter(|_| !is_same)?.pattern;
            Some(violation(
                name.clone(),
                pattern,
                verb(old.is_some(), new.is_some()),
            ))
        };
        earlier
            .0
            .keys()
            .chain(self.0.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter_map(changed)
            .collect()
    }
}

impl Seen {
    fn of(file: &Path, pattern: &str) -> Self {
        let regular = std::fs::metadata(file).ok().filter(Metadata::is_file);
        let content = regular
            .as_ref()
            .filter(|found| found.len() <= MAX_HASHED_BYTES)
            .and_then(|_| fs::read(file, "").ok());
        let describe = |found: &Metadata| {
            format!(
                "{} {:?} {:?}",
                found.len(),
                found.modified().ok(),
                fs::change_time(found)
            )
        };
        Self {
            pattern: pattern.to_owned(),
            link: file
                .read_link()
                .ok()
                .map(|target| GitPath::from_native(&target).to_string()),
            digest: content.flatten().map(hash::sha256),
            size_and_dates: regular.as_ref().map(describe).unwrap_or_default(),
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        let digests = self.digest.as_ref().zip(other.digest.as_ref());
        self.link == other.link
            && digests.map_or(self.size_and_dates == other.size_and_dates, |(a, b)| a == b)
    }
}

impl Look {
    pub(super) fn take(guard: &Guard<'_>) -> Result<Self> {
        let trees = guard.trees;
        let on_disk = |path: &GitPath| trees.git.on_disk(path);
        let mut look = Self {
            fingerprint: Fingerprint::default(),
            paths: Vec::new(),
            names: 0,
        };
        let mut folders = vec![(trees.folder.clone(), false)];
        while let Some((folder, through_link)) = folders.pop() {
            if trees.git.cancellation.is_requested() {
                return Err(Error::Interrupted);
            }
            let entries = entries(&on_disk(&folder))?;
            let name = String::from_utf8_lossy(folder.parts().next_back().unwrap_or_default())
                .into_owned();
            let is_marked = entries
                .iter()
                .any(|(name, _)| TOOL_MARKERS.contains(&name.lossy().as_ref()));
            let is_tools = is_marked || TOOL_FOLDERS.contains(&name.as_str());
            if is_tools && folder != trees.folder && !guard.mentions(&name) {
                continue;
            }
            if entries.iter().any(|(name, _)| name.as_bytes() == b".git")
                && trees.git.is_other_worktree(&on_disk(&folder))
            {
                continue;
            }
            for (name, kind) in entries {
                let path = folder.join(&name);
                if name.as_bytes() == b".git" || trees.is_record_on_disk(&path.join("_")) {
                    continue;
                }
                look.names ^= BuildHasherDefault::<DefaultHasher>::new().hash_one(&path);
                if kind.is_dir() {
                    let is_ledger = on_disk(&path).ends_with(loopgen_ir::paths::BRANCH_LEDGERS);
                    folders.extend((!is_ledger).then_some((path, through_link)));
                    continue;
                }
                let as_folder = || {
                    kind.is_symlink()
                        .then(|| guard.forbids_inside(&path))
                        .flatten()
                };
                let Some(pattern) = guard.forbids(&path).or_else(as_folder) else {
                    continue;
                };
                if trees.is_record_on_disk(&path) || fs::is_placeholder(&on_disk(&path)) {
                    continue;
                }
                look.fingerprint
                    .0
                    .insert(trees.name(&path), Seen::of(&on_disk(&path), pattern));
                if !through_link {
                    look.paths.push(path.clone());
                }
                // One link deep is enough for a folder of secrets kept elsewhere, and cannot go
                // round in a circle.
                if kind.is_symlink() && !through_link && on_disk(&path).is_dir() {
                    folders.push((path, true));
                }
            }
        }
        Ok(look)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &GitPath> {
        self.paths.iter()
    }

    pub(super) fn pattern(&self, name: &str) -> Option<&str> {
        self.fingerprint
            .0
            .get(name)
            .map(|seen| seen.pattern.as_str())
    }
}

fn entries(folder: &Path) -> Result<Vec<(GitPath, FileType)>> {
    let listing = match folder.read_dir() {
        Ok(listing) => listing,
        // Git passes over such a folder too. Files that were seen in it earlier count as deleted.
        Err(error) if fs::is_absent(&error) || error.kind() == ErrorKind::PermissionDenied => {
            return Ok(Vec::new());
        }
        Err(error) => return Err(Error::io("list", folder, &error)),
    };
    let entry = |entry: DirEntry| {
        Some((
            entry.file_name().as_encoded_bytes().into(),
            entry.file_type().ok()?,
        ))
    };
    Ok(listing.flatten().filter_map(entry).collect())
}

#[cfg(all(test, unix))]
mod tests {
    use loopgen_ir::paths;

    use super::*;
    use crate::base::fs::Root;
    use crate::base::git::Git;
    use crate::evidence::verify::{Base, Keep, Request, Rules, Terms, verify};

    #[test]
    fn a_fingerprint_that_was_stored_catches_what_changed_before_the_checks() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::open(folder.path()).unwrap();
        let write = |path: &str, content: &str| root.write(path, content.as_bytes()).unwrap();
        Git::at(root.path()).text(&["init", "-q"]).unwrap();
        write(
            paths::LOOP_FILE,
            "version: 1\nloops: [{id: a, goal: G, verification: {commands: [echo]}}]",
        );
        write(".gitignore", ".env\n*.pem\n");
        write(".env", "KEY=original");

        let trees = Trees::open(&root).unwrap();
        let base = Base::named("HEAD", None);
        let rules = Rules::find(&trees, &base, Request::default()).unwrap();
        let stored =
            serde_json::to_string(&Fingerprint::take(&trees, &rules.spec).unwrap()).unwrap();
        assert!(!stored.contains("original"));
        let terms = Terms {
            base,
            rules,
            earlier: serde_json::from_str(&stored).unwrap(),
            rulings: None,
            as_found: None,
            shortcuts: crate::evidence::verify::Shortcuts::Usual,
        };
        let feedback = || {
            verify(&trees, &terms, Keep::Nothing, |_| {}, &mut |_| {})
                .unwrap()
                .feedback()
        };

        write(".env", "KEY=tampered");
        assert_eq!(
            feedback(),
            "- .env is forbidden by `.env`, and was edited\n"
        );
        write(".env", "KEY=original");
        assert_eq!(feedback(), "");
        fs::write_atomic(&root.path().join(".git/info/exclude"), b"id_rsa\n").unwrap();
        write("id_rsa", "");
        assert_eq!(
            feedback(),
            "- id_rsa is forbidden by `id_rsa`, and was added\n"
        );
    }
}
