//! Infers a project's commands, languages and context files, without running any of its code.

use std::collections::BTreeMap;

use loopgen_ir::{CommandKind, ContextKind};

/// What a scan found.
pub(crate) struct Scan {
    pub(crate) project: String,
    pub(crate) commands: BTreeMap<CommandKind, Inferred>,
    pub(crate) context: BTreeMap<ContextKind, Vec<String>>,
    pub(crate) warnings: Vec<String>,
}

/// A command, and where the evidence for it stands.
pub(crate) struct Inferred {
    pub(crate) command: String,
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) reason: String,
}

/// A script, target or recipe that a command runs.
pub(crate) struct Definition {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) name: String,
    pub(crate) body: String,
}
