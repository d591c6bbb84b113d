//! Questions about commits.

use super::{Git, line, stdout};
use crate::base::error::{Error, Result};
use crate::base::process::End;

impl Git {
    /// The full id of the commit that `revision` names, or `None` if there is none.
    pub(crate) fn commit(&self, revision: &str) -> Result<Option<String>> {
        if revision.is_empty() || revision.starts_with(['-', '^']) {
            return Ok(None);
        }
        let name = format!("{revision}^{{commit}}");
        let found = self
            .job([
                "-c",
                "core.warnAmbiguousRefs=true",
                "rev-parse",
                "--verify",
                &name,
            ])
            .run()?;
        // Git prefers a tag to a branch, so a tag named `main` would quietly move the base.
        if String::from_utf8_lossy(&found.stderr).contains("is ambiguous") {
            let help = format!(
                "write it in full, such as `refs/heads/{revision}`, or give a full commit id"
            );
            return Err(Error::new(format!(
                "`{revision}` names more than one thing in this repository"
            ))
            .help(help));
        }
        if matches!(found.end, End::Exited(1..)) {
            return Ok(None);
        }
        Ok(Some(line(&stdout("rev-parse", found)?)))
    }

    /// Like [`commit`](Self::commit), for a revision that must exist.
    pub(crate) fn require_commit(&self, revision: &str) -> Result<String> {
        self.commit(revision)?.ok_or_else(|| {
            Error::new(format!(
                "there is no commit `{}` in this repository",
                revision.escape_debug()
            ))
            .help(self.missing_history("check the name, or fetch it"))
        })
    }

    /// The commit at which `revision` left `target`.
    pub(crate) fn merge_base(&self, target: &str, revision: &str) -> Result<String> {
        let theirs = self.require_commit(target)?;
        let ours = self.require_commit(revision)?;
        self.ask(&["merge-base", &theirs, &ours])?.ok_or_else(|| {
            Error::new(format!(
                "`{target}` and `{revision}` have no commit in common"
            ))
            .help(self.missing_history("name the branch that this work started from"))
        })
    }

    /// When a commit was made, in seconds since 1970.
    pub(crate) fn commit_time(&self, id: &str) -> Result<i64> {
        let listed = self.text(&["rev-list", "--timestamp", "--max-count=1", id, "--"])?;
        listed
            .split(' ')
            .next()
            .and_then(|seconds| seconds.parse().ok())
            .ok_or_else(|| Error::new(format!("the commit {id} has no date")))
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.text(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    /// What to do about a commit that cannot be found.
    pub(crate) fn missing_history(&self, otherwise: &'static str) -> &'static str {
        if self.is_shallow() {
            "this clone is shallow: fetch the base with its history (`git fetch --unshallow`; \
             `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"
        } else {
            otherwise
        }
    }
}
