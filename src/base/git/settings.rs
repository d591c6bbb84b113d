//! The two things that every run needs of git's settings, read in one call: which hooks to keep out,
//! and who is at work.

use super::{Git, fields};
use crate::base::error::Result;
use crate::base::text::one_line;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// For each hook that git 2.54 takes from its settings, the key that enables it.
    switches: Vec<String>,
    user: Option<String>,
}

impl Settings {
    pub(super) fn of(git: &Git) -> Result<Self> {
        let keys = r"^(hook\..*\.event|user\.name)$";
        let listing = git.job(["config", "-z", "--get-regexp", keys]).run()?;
        let mut settings = Self::default();
        for field in fields(&listing.stdout).map(String::from_utf8_lossy) {
            let (key, value) = field.split_once('\n').unwrap_or((&field, ""));
            match key.strip_suffix("event") {
                Some(hook) => settings.switches.push(format!("{hook}enabled")),
                None => settings.user = Some(value.to_owned()),
            }
        }
        Ok(settings)
    }

    /// A handle whose calls run neither these hooks, nor those in a folder.
    pub(super) fn without_hooks(&self, git: &Git) -> Git {
        let mut git = git.clone();
        git.settings
            .push(("core.hooksPath".to_owned(), "/dev/null"));
        git.settings
            .extend(self.switches.iter().map(|key| (key.clone(), "false")));
        git
    }

    /// The account that started a CI job, else git's `user.name`, else the login name, as one line of
    /// plain text. It is what the machine says, not a proof of identity.
    pub(crate) fn actor(&self) -> String {
        let variable = |name| std::env::var(name).ok();
        let names = [
            variable("GITHUB_ACTOR"),
            variable("GITLAB_USER_LOGIN"),
            self.user.clone(),
            variable("USER"),
            variable("USERNAME"),
        ];
        let mut names = names.into_iter().flatten().map(|name| one_line(&name));
        let first = names.find(|name| !name.is_empty());
        first.unwrap_or_else(|| "unknown".to_owned())
    }
}

impl Git {
    /// A handle whose calls run no hook. One that reformats would change a tree after it was checked.
    pub(crate) fn without_hooks(&self) -> Result<Self> {
        Ok(Settings::of(self)?.without_hooks(self))
    }
}

/// [`Settings::actor`], also where git cannot be run.
pub(crate) fn actor(git: &Git) -> String {
    Settings::of(git).unwrap_or_default().actor()
}
