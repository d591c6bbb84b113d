//! A repository's branches, and which of them last.

use std::sync::Arc;

use super::{Git, branch_signs, is_top};
use crate::base::error::Result;
use crate::base::fs::Lookout;
use crate::base::memo::Memo;

/// Long-lived by their names, besides whichever a remote has as its default.
const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];
/// Where there is one of these, other remotes are forks or places to deploy to.
const MAIN_REMOTES: [&str; 2] = ["origin", "upstream"];

static LISTED: Memo<(Lookout, Arc<Branches>)> = Memo::new();

/// A branch, here or on a remote.
pub(crate) struct Branch {
    /// The whole name, from `refs/`.
    pub(crate) reference: String,
    pub(crate) remote: Option<String>,
    pub(crate) name: String,
    pub(crate) commit: String,
    /// The reference that it tracks or, for a remote's `HEAD`, stands for.
    follows: String,
    is_checked_out: bool,
}

pub(crate) struct Branches(Vec<Branch>);

impl Git {
    pub(crate) fn branches(&self) -> Result<Arc<Branches>> {
        let list = || {
            let format = "--format=%(refname) %(objectname) %(upstream)%(symref) %(HEAD)";
            let listing = self.text(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
            let all = listing.lines().filter_map(Branch::listed);
            Ok(Arc::new(Branches(all.collect())))
        };
        if !is_top(&self.folder) {
            return list();
        }
        let known = LISTED.renew(&self.folder, |old| match old {
            Some(old) if old.0.is_quiet() => Ok(old),
            _ => Ok(Arc::new((
                Lookout::post(branch_signs(&self.folder)),
                list()?,
            ))),
        })?;
        Ok(Arc::clone(&known.1))
    }

    /// The newest commit of `others` that `head` has, or will have once a merge is committed.
    pub(crate) fn fork_point(&self, head: &str, others: &[&str]) -> Result<Option<String>> {
        if others.is_empty() {
            return Ok(None);
        }
        let from = |commit: &str| self.ask(&[&["merge-base", commit], others].concat());
        let own = from(head)?;
        let merged = self.being_merged()?.map(|commit| from(&commit));
        Ok(match (own, merged.transpose()?.flatten()) {
            (Some(own), Some(merged)) if self.is_ancestor(&own, &merged)? => Some(merged),
            (own, _) => own,
        })
    }
}

impl Branches {
    /// The long-lived ones first. A remote's `HEAD` is no branch.
    pub(crate) fn all(&self) -> Vec<&Branch> {
        let trunks = self.trunks();
        let is_other = |branch: &&Branch| {
            branch.name != "HEAD" && trunks.iter().all(|it| it.reference != branch.reference)
        };
        let others = self.0.iter().filter(is_other);
        trunks.iter().copied().chain(others).collect()
    }

    pub(crate) fn checked_out(&self) -> Option<&Branch> {
        self.0.iter().find(|branch| branch.is_checked_out)
    }

    pub(crate) fn upstream(&self, own: &Branch) -> Option<&Branch> {
        self.0.iter().find(|other| other.reference == own.follows)
    }

    pub(crate) fn has_remote(&self) -> bool {
        self.0.iter().any(|branch| branch.remote.is_some())
    }

    /// Whether work is merged into the branch of this name, or into none. Where none is long-lived,
    /// that is so only of a repository's one branch.
    pub(crate) fn is_default(&self, name: Option<&str>) -> bool {
        match self.trunks().first() {
            Some(trunk) => Some(trunk.name.as_str()) == name,
            None => (self.0.iter()).all(|branch| Some(branch.name.as_str()) == name),
        }
    }

    /// The long-lived ones, the default first.
    pub(crate) fn trunks(&self) -> Vec<&Branch> {
        let is_main = |branch: &Branch| {
            let remote = branch.remote.as_deref();
            remote.is_some_and(|remote| MAIN_REMOTES.contains(&remote))
        };
        let has_main = self.0.iter().any(is_main);
        let trusted = || {
            (self.0.iter()).filter(|branch| branch.remote.is_none() || !has_main || is_main(branch))
        };
        let is_default = |branch: &&Branch| {
            trusted().any(|head| head.name == "HEAD" && head.follows == branch.reference)
        };
        let heads = trusted().any(|head| head.name == "HEAD");
        let defaults = trusted()
            .filter(|branch| heads && branch.remote.is_some())
            .filter(is_default);
        let names: Vec<&str> = defaults
            .map(|branch| branch.name.as_str())
            .chain(TRUNKS)
            .collect();
        let mut trunks: Vec<_> = trusted()
            .filter(|branch| names.contains(&branch.name.as_str()))
            .collect();
        trunks.sort_by_key(|trunk| names.iter().position(|name| *name == trunk.name));
        trunks
    }

    /// Those of the long-lived ones that are not checked out here.
    pub(crate) fn trunk_references(&self) -> Vec<&str> {
        let others = self.trunks().into_iter().filter(|it| !it.is_checked_out);
        others.map(|trunk| trunk.reference.as_str()).collect()
    }
}

impl Branch {
    fn listed(line: &str) -> Option<Self> {
        let mut fields = line.split(' ');
        let reference = fields.next()?;
        let commit = fields.next()?;
        let follows = fields.next()?;
        let (remote, name) = match reference.strip_prefix("refs/remotes/") {
            Some(rest) => rest
                .split_once('/')
                .map(|(remote, name)| (Some(remote.to_owned()), name))?,
            None => (None, reference.strip_prefix("refs/heads/")?),
        };
        Some(Self {
            reference: reference.to_owned(),
            remote,
            name: name.to_owned(),
            commit: commit.to_owned(),
            follows: follows.to_owned(),
            is_checked_out: fields.next() == Some("*"),
        })
    }

    pub(crate) fn label(&self) -> String {
        self.remote.as_ref().map_or_else(
            || self.name.clone(),
            |remote| format!("{remote}/{}", self.name),
        )
    }
}
