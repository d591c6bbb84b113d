//! The variables of a checkout's commands, as far as they differ from this process's own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::TempDir;

use super::checkout::Checkout;
use crate::base::error::{Error, Result};
use crate::base::process::Job;

pub(crate) struct Environment {
    pub(super) checkout: Checkout,
    variables: BTreeMap<String, OsString>,
    /// For scripts and links that are needed only as long as this is.
    pub(super) scratch: TempDir,
    /// Whether a Python package was installed from elsewhere, and could not be redirected.
    pub(super) has_foreign_python: bool,
    /// Where cargo builds under these variables, if it has been asked.
    pub(super) cargo: Option<CargoFolders>,
    /// What was redirected that a person would not expect.
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct CargoFolders {
    pub(super) target_directory: PathBuf,
    /// Where all but the final programs go. Before 1.91 Cargo kept those in the target folder.
    pub(super) build_directory: Option<PathBuf>,
}

impl Environment {
    /// Those that differ from this process's own. They are good for as long as this lives.
    pub(crate) fn variables(&self) -> Vec<(String, OsString)> {
        self.variables.clone().into_iter().collect()
    }

    pub(super) fn inherited(checkout: Checkout) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("loopgen-")
            .tempdir()
            .map_err(|error| Error::io("make a folder in", std::env::temp_dir(), &error))?;
        Ok(Self {
            checkout,
            variables: BTreeMap::new(),
            scratch,
            has_foreign_python: false,
            cargo: None,
            notes: Vec::new(),
        })
    }

    /// Turns each path into another worktree of this repository into the same path here, if there
    /// is one.
    pub(super) fn repoint_variables(&mut self, worktrees: &[PathBuf]) {
        if worktrees.len() < 2 {
            return;
        }
        let top = self.checkout.top().to_owned();
        let twin = |path: &Path| {
            let real = dunce::canonicalize(path)
                .ok()
                .filter(|_| path.is_absolute())?;
            let owner = worktrees
                .iter()
                .filter(|worktree| real.starts_with(worktree))
                .max()?;
            let twin = top
                .iter()
                .chain(real.strip_prefix(owner).ok()?)
                .collect::<PathBuf>();
            (*owner != top && twin.exists()).then_some(twin)
        };
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        let all: BTreeMap<_, _> = inherited.chain(self.variables()).collect();
        // Some people keep their home folder in git.
        for (name, value) in all.into_iter().filter(|(name, _)| name != "HOME") {
            let paths = std::env::split_paths(&value).map(|path| twin(&path).unwrap_or(path));
            if let Some(repointed) = std::env::join_paths(paths)
                .ok()
                .filter(|repointed| *repointed != value)
            {
                self.set(&name, repointed);
            }
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<OsString> {
        self.variables
            .get(name)
            .cloned()
            .or_else(|| std::env::var_os(name))
            .filter(|value| !value.is_empty())
    }

    pub(super) fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.variables
            .insert(name.to_owned(), value.as_ref().to_owned());
    }

    /// Puts `folder` first in the search path `name`.
    pub(super) fn prepend(&mut self, name: &str, folder: &Path) {
        let mut list = folder.as_os_str().to_owned();
        if let Some(rest) = self.get(name) {
            list.push(if cfg!(windows) { ";" } else { ":" });
            list.push(rest);
        }
        self.set(name, list);
    }

    /// The program that a command in the project would start by this name.
    pub(super) fn program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.get("PATH"), self.checkout.project.path()).ok()
    }

    pub(super) fn job(&self, program: &Path) -> Job {
        Job::new(program)
            .envs(&self.variables())
            .dir(self.checkout.project.path())
            .cancelled_by(&self.checkout.git.cancellation)
    }
}
