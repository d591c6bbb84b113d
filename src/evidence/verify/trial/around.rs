//! What lies around the tree as a trial begins: the files that git does not show, or must not.

use loopgen_ir::Loop;

use crate::base::error::Result;
use crate::base::git::GitPath;
use crate::base::mask::Mask;
use crate::evidence::verify::forbidden::Guard;
use crate::evidence::verify::leaks::Values;
use crate::evidence::verify::watch::Look;

pub(super) struct Around {
    /// At the forbidden files.
    pub(super) look: Look,
    pub(super) secrets: Values,
    pub(super) mask: Mask,
    pub(super) ignored_files: Vec<GitPath>,
}

impl Around {
    pub(super) fn take(guard: &Guard<'_>, spec: &Loop) -> Result<Self> {
        let (secrets, mask) = Values::read(guard.trees, &spec.permissions);
        Ok(Self {
            look: Look::take(guard)?,
            secrets,
            mask,
            ignored_files: guard.trees.git.ignored()?,
        })
    }
}
