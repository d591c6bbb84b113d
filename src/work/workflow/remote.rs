//! The remote that a run's branch goes to, as its worktree must address it.

use std::path::{Path, PathBuf};

use super::event::RunBranch;
use super::workspace::PATIENCE;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::{self, Git};
use crate::base::process::{End, Job};

pub(super) struct Remote {
    pub(super) name: String,
    /// As they are configured, the one to push to last.
    addresses: Vec<String>,
    git: Git,
    /// The user's checkout, which a relative address starts from.
    checkout: PathBuf,
}

impl Remote {
    /// The one that git itself would push the target branch to, else `origin`, else the only one.
    pub(super) fn for_pushing(git: &Git, home: &Root, branch: &RunBranch) -> Result<Option<Self>> {
        Self::for_target(git, home, branch.target.as_deref().unwrap_or(&branch.name))
    }

    /// The same for work that is meant for the branch `target`, before it has a branch.
    pub(super) fn for_target(git: &Git, home: &Root, target: &str) -> Result<Option<Self>> {
        let listing = git.text(&["remote"])?;
        let remotes: Vec<&str> = listing.lines().collect();
        let mut wanted = Vec::new();
        for key in [
            &format!("branch.{target}.pushRemote"),
            "remote.pushDefault",
            &format!("branch.{target}.remote"),
        ] {
            wanted.extend(git.ask(&["config", "--get", key])?);
        }
        wanted.push("origin".to_owned());
        let only = remotes.first().filter(|_| remotes.len() == 1).copied();
        let checkout = git::tops(home.path()).next().unwrap_or(home.path());
        (wanted.iter().map(String::as_str))
            .find(|name| remotes.contains(name))
            .or(only)
            .map(|name| Self::named(name, git, checkout))
            .transpose()
    }

    fn named(name: &str, git: &Git, checkout: &Path) -> Result<Self> {
        let mut addresses = Vec::new();
        for key in ["url", "pushurl"] {
            let all = git.ask(&["config", "--get-all", &format!("remote.{name}.{key}")])?;
            addresses.extend(all.unwrap_or_default().lines().map(str::to_owned));
        }
        Ok(Self {
            name: name.to_owned(),
            addresses,
            git: git.clone(),
            checkout: checkout.to_owned(),
        })
    }

    /// Whose repository it is, on a forge.
    pub(super) fn owner(&self) -> Option<&str> {
        self.addresses
            .iter()
            .rev()
            .find_map(|address| owner(address))
    }

    /// The remote that `gh` opens pull requests in, if this one is a fork of it.
    pub(super) fn upstream(&self) -> Result<Option<Self>> {
        let chosen = [
            "config",
            "--name-only",
            "--get-regexp",
            r"^remote\..*\.gh-resolved$",
        ];
        let chosen = self.git.ask(&chosen)?.unwrap_or_default();
        let chosen = chosen
            .lines()
            .filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".gh-resolved"));
        for name in chosen.chain(["upstream", "github", "origin"]) {
            let other = Self::named(name, &self.git, &self.checkout)?;
            if let Some(theirs) = other.addresses.first().and_then(|address| owner(address)) {
                let is_fork = (self.owner()).is_some_and(|ours| !ours.eq_ignore_ascii_case(theirs));
                return Ok(is_fork.then_some(other));
            }
        }
        Ok(None)
    }

    /// Whatever git's settings say, nothing but this branch is published.
    pub(super) fn push(&self, branch: &str) -> Result<()> {
        let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
        self.call(
            &[
                "push",
                "--quiet",
                "--no-follow-tags",
                "--recurse-submodules=no",
            ],
            &refspec,
        )
    }

    /// Brings the remote's commits on `branch` here, and returns the last.
    pub(super) fn fetch(&self, branch: &str) -> Result<String> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        self.call(&fetch, &format!("refs/heads/{branch}"))?;
        self.git.text(&["rev-parse", "--verify", "FETCH_HEAD"])
    }

    pub(super) fn has(&self, branch: &str) -> Result<bool> {
        let listing = self.job(
            &["ls-remote", "--exit-code"],
            &format!("refs/heads/{branch}"),
        );
        Ok(listing.run()?.succeeded())
    }

    /// Git's words run over several lines, and are all part of the cause.
    fn call(&self, arguments: &[&str], reference: &str) -> Result<()> {
        let finished = self.job(arguments, reference).run()?;
        let said = String::from_utf8_lossy(&finished.stderr);
        let lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
        let cause = match finished.end {
            End::Exited(0) => return Ok(()),
            End::Interrupted => return Err(Error::Interrupted),
            End::TimedOut => "it timed out".to_owned(),
            End::Exited(code) if said.trim().is_empty() => format!("exit {code}"),
            End::Exited(_) => lines.take(20).collect::<Vec<_>>().join("\n  "),
        };
        let verb = arguments.first().unwrap_or(&"");
        let cause = cause.trim_start_matches("fatal: ");
        Err(
            Error::new(format!("`git {verb}` failed: {cause}")).help(format!(
                "make `git {verb} {}` work for the run's branch",
                self.name
            )),
        )
    }

    fn job(&self, arguments: &[&str], reference: &str) -> Job {
        let mut job = self.git.job([""; 0]);
        for (number, address) in self.addresses.iter().enumerate() {
            let folder = self.checkout.join(address);
            if Path::new(address).is_relative() && !address.contains(':') && folder.exists() {
                let variable = format!("LOOPGEN_REMOTE_{number}");
                let setting = format!("--config-env=url.{}.insteadOf={variable}", folder.display());
                job = job.args([setting]).env(&variable, address);
            }
        }
        job.args(arguments)
            .args(["--", &self.name, reference])
            .timeout(PATIENCE)
    }
}

/// `acme`, in `https://github.com/acme/shop` and `git@github.com:acme/shop.git`.
fn owner(address: &str) -> Option<&str> {
    let path = match address.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?.1,
        None => {
            address
                .split_once(':')
                .filter(|(host, _)| !host.contains('/'))?
                .1
        }
    };
    let (owner, name) = path.trim_matches('/').split_once('/')?;
    (!name.contains('/')).then_some(owner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_on_a_forge_has_an_owner() {
        for address in [
            "https://github.com/acme/shop",
            "https://user:token@github.com/acme/shop.git/",
            "git@github.com:acme/shop.git",
            "ssh://git@ssh.github.com:443/acme/shop.git",
        ] {
            assert_eq!(owner(address), Some("acme"), "{address}");
        }
        for address in [
            "../acme/shop.git",
            "/srv/a:b/shop",
            "file:///acme/shop",
            "host:shop",
        ] {
            assert_eq!(owner(address), None, "{address}");
        }
    }
}
