//! Keeping the user's git hooks out of a call. One that reformats would change a tree after it was
//! checked.

use super::{Git, fields};
use crate::base::error::Result;

impl Git {
    /// A handle whose calls run no hook: neither those in a folder, nor those that git 2.54 takes
    /// from its settings.
    pub(crate) fn without_hooks(&self) -> Result<Self> {
        Ok(self.with_hooks_off(&self.hook_switches()?))
    }

    /// For each hook in the settings, the key that enables it.
    pub(super) fn hook_switches(&self) -> Result<Vec<String>> {
        let asked = ["config", "-z", "--name-only", "--get-regexp"];
        let keys = self.job(asked).args([r"^hook\..*\.event$"]).run()?.stdout;
        let switch = |key| {
            let key = String::from_utf8_lossy(key);
            Some(format!("{}enabled", key.strip_suffix("event")?))
        };
        Ok(fields(&keys).filter_map(switch).collect())
    }

    pub(super) fn with_hooks_off(&self, switches: &[String]) -> Self {
        let mut git = self.clone();
        git.settings
            .push(("core.hooksPath".to_owned(), "/dev/null"));
        git.settings
            .extend(switches.iter().map(|key| (key.clone(), "false")));
        git
    }
}
