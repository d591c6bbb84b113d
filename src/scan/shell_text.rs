//! A script as it is parsed, wherever it runs.

use std::cell::OnceCell;

use crate::base::shell::{self, Command, Fate, Strictness};

pub(super) struct ShellText {
    pub(super) commands: Vec<Command>,
    /// With the options that it turns on itself.
    pub(super) strictness: Strictness,
    /// One for each command, as a plain shell runs them.
    pub(super) fates: Vec<Fate>,
    /// The same, as the verifier runs them. Few are checks.
    pub(super) fates_in_check: OnceCell<Vec<Fate>>,
}

impl ShellText {
    /// `outer` has the options of the shell that it is given to.
    pub(super) fn read(text: &str, outer: Strictness) -> Self {
        let strictness = outer.with(text);
        Self {
            commands: shell::split(text),
            strictness,
            fates: shell::fates(text, strictness),
            fates_in_check: OnceCell::new(),
        }
    }
}
