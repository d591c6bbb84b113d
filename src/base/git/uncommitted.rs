//! A working tree as a commit and what differs from it, for the price of one `git status`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::bulk::{MAX_BYTES, divide};
use super::{Git, GitPath, Mode, Object, Scratch, fields, is_top};
use crate::base::error::Result;
use crate::base::fs::is_placeholder;
use crate::base::hash::sha256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Uncommitted {
    pub(crate) head: Option<String>,
    pub(crate) files: BTreeMap<GitPath, Versions>,
}

/// One path. `None` is no file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Versions {
    pub(crate) committed: Option<Object>,
    pub(crate) on_disk: Option<Object>,
    /// For an inner repository, a digest of what is uncommitted there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    inner: Option<String>,
}

impl Versions {
    pub(crate) fn clean(object: Option<Object>) -> Self {
        Self {
            committed: object.clone(),
            on_disk: object,
            inner: None,
        }
    }

    pub(crate) fn is_clean(&self) -> bool {
        self.committed == self.on_disk && self.inner.is_none()
    }

    pub(crate) fn has_same_content(&self, other: &Self) -> bool {
        (&self.on_disk, &self.inner) == (&other.on_disk, &other.inner)
    }
}

impl Uncommitted {
    /// The contents go into the folder `objects`, except for bulk and what `is_secret`.
    pub(crate) fn take(
        git: &Git,
        objects: &Path,
        leave_out: &dyn Fn(&GitPath) -> bool,
        is_secret: &dyn Fn(&Path) -> bool,
    ) -> Result<Self> {
        let mut this = Self::listed(git)?;
        this.files.retain(|path, _| !leave_out(path));
        let mut tracked = Vec::new();
        let mut untracked = Vec::new();
        let mut unsaved = Vec::new();
        for (path, versions) in &mut this.files {
            let file = git.on_disk(path);
            match file.symlink_metadata() {
                Ok(found) if found.is_dir() => {
                    versions.on_disk = None;
                    if is_top(&file) && !git.is_other_worktree(&file) {
                        let inner =
                            Self::take(&git.in_folder(&file), objects, &|_| false, &|_| true)?;
                        versions.inner = (!inner.files.is_empty()).then(|| inner.digest());
                        versions.on_disk = inner.head.map(|id| Object {
                            mode: Mode::Repository,
                            id,
                        });
                    }
                }
                Ok(found) if (found.is_file() || found.is_symlink()) && !is_placeholder(&file) => {
                    let list = match versions.committed {
                        _ if found.len() > MAX_BYTES || is_secret(&file) => &mut unsaved,
                        Some(_) => &mut tracked,
                        None => &mut untracked,
                    };
                    list.push(path.clone());
                }
                _ => versions.on_disk = None,
            }
        }
        let (few, bulk) = divide(git, untracked);
        tracked.extend(few);
        unsaved.extend(bulk);
        if !tracked.is_empty() || !unsaved.is_empty() {
            let scratch = Scratch::new(git)?;
            let mut found = scratch.store_in(objects, &tracked)?;
            found.append(&mut scratch.identify(git, &unsaved, "unsaved")?.0);
            for (path, object) in found {
                let versions = this.files.entry(path).or_default();
                // Where the disk keeps no modes, only the index knows a file's.
                let mode = versions
                    .on_disk
                    .as_ref()
                    .map_or(object.mode, |listed| listed.mode);
                versions.on_disk = Some(Object { mode, ..object });
            }
        }
        this.files.retain(|_, versions| !versions.is_clean());
        Ok(this)
    }

    pub(crate) fn digest(&self) -> String {
        sha256(serde_json::to_vec(self).unwrap_or_default())
    }

    /// The paths whose content is another by `later`, each as it was here.
    pub(crate) fn changed_by(
        &self,
        git: &Git,
        later: &Self,
    ) -> Result<BTreeMap<GitPath, Versions>> {
        let between = git.differences(self.head.as_deref(), later.head.as_deref())?;
        let paths = self
            .files
            .keys()
            .chain(later.files.keys())
            .chain(between.keys());
        let change = |path: &GitPath| {
            let [then, now] = [self, later].map(|tree| tree.files.get(path));
            let unmoved = then.or(now).and_then(|versions| versions.committed.clone());
            let [old, new] = between
                .get(path)
                .cloned()
                .unwrap_or([unmoved.clone(), unmoved]);
            let then = then.cloned().unwrap_or(Versions::clean(old));
            let is_same = then.has_same_content(now.unwrap_or(&Versions::clean(new)));
            (!is_same).then(|| (path.clone(), then))
        };
        Ok(paths.filter_map(change).collect())
    }

    /// What `git status` says. Of a file on the disk, that is at most its mode.
    fn listed(git: &Git) -> Result<Self> {
        let status = git.bytes(&[
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=none",
        ])?;
        let mut this = Self::default();
        for field in fields(&status) {
            let length = match field.first() {
                Some(b'#') => 3,
                Some(b'1') => 9,
                Some(b'u') => 11,
                _ => 2,
            };
            let mut parts: Vec<_> = field.splitn(length, |byte| *byte == b' ').collect();
            let last = parts.pop().unwrap_or_default();
            let words: Vec<_> = parts
                .iter()
                .map(|word| str::from_utf8(word).unwrap_or_default())
                .collect();
            let path = GitPath::from(last.strip_suffix(b"/").unwrap_or(last));
            match words[..] {
                ["#", "branch.oid"] if last != b"(initial)" => this.head = Some(path.to_string()),
                ["1", _, _, mode, _, now, id, _] | ["u", _, _, _, mode, _, now, _, id, _] => {
                    let versions = Versions {
                        committed: Object::listed(mode, id),
                        on_disk: Object::listed(now, ""),
                        inner: None,
                    };
                    this.files.insert(path, versions);
                }
                ["?"] => drop(this.files.entry(path).or_default()),
                _ => {}
            }
        }
        Ok(this)
    }
}
