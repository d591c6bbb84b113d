//! Where work is: a branch, a commit, and whether there was more.

use std::fmt;

use loopgen_ir::paths;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::git::{self, Git, GitPath, Uncommitted};
use crate::base::text::{short, short_line};
use crate::project::records;

/// A checkout at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// `None` with a detached HEAD.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) branch: Option<String>,
    pub(crate) commit: String,
    /// A digest of the changes that the commit lacks, if there were any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) uncommitted: Option<String>,
}

impl Place {
    /// The checkout now, with its branch.
    pub(super) fn of(root: &Root) -> Option<Box<Self>> {
        let mut place = Self::of_files(root)?;
        place.branch = Git::at(root.path()).branch().ok()?;
        Some(place)
    }

    /// The same without its branch. `None` where git cannot say: a goal needs no repository.
    pub(super) fn of_files(root: &Root) -> Option<Box<Self>> {
        let git = Git::at(git::tops(root.path()).next()?);
        let is_record = |path: &GitPath| {
            let path = path.lossy();
            path.rfind(paths::HOME)
                .is_some_and(|home| records::is_outside_tree(&path[home..]))
        };
        // Taken for secrets, the files are hashed and none is stored.
        let found = Uncommitted::take(&git, &std::env::temp_dir(), &is_record, &|_| true).ok()?;
        Some(Box::new(Self {
            branch: None,
            uncommitted: (!found.files.is_empty()).then(|| found.digest()),
            commit: found.head?,
        }))
    }

    pub(super) fn has_same_files(&self, other: &Self) -> bool {
        (&self.commit, &self.uncommitted) == (&other.commit, &other.uncommitted)
    }

    /// Whether the repository has the commit. Its id may come from anyone who shares the goal.
    pub(super) fn is_fetched(&self, git: &Git) -> Result<bool> {
        Ok(git::is_id(&self.commit) && git.commit(&self.commit)?.is_some())
    }

    /// Whether HEAD holds the commit.
    pub(super) fn is_merged(&self, git: &Git) -> Result<bool> {
        Ok(self.is_fetched(git)? && git.is_ancestor(&self.commit, "HEAD")?)
    }
}

/// Such as "on the branch fix at 8bca0994e3".
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(branch) = &self.branch {
            write!(f, "on the branch {} ", short_line(branch, 200))?;
        }
        write!(f, "at {}", short_line(short(&self.commit), 10))?;
        if self.uncommitted.is_some() {
            f.write_str(", with changes that were not committed")?;
        }
        Ok(())
    }
}
