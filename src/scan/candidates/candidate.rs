//! A command that might be a check, and where it came from.

use std::rc::Rc;

use loopgen_ir::CommandKind;

use crate::scan::ecosystems::Strength;
use crate::scan::family::Family;
use crate::scan::trace::Trace;

pub(in crate::scan) struct Candidate {
    /// As it is run in `dir`.
    pub(in crate::scan) command: String,
    pub(in crate::scan) dir: String,
    pub(in crate::scan) file: String,
    pub(in crate::scan) line: usize,
    pub(in crate::scan) origin: FoundIn,
    /// What the project calls it. Empty for a tool that is run directly.
    pub(in crate::scan) name: String,
    /// The ecosystem of its runner, or of the project that implies it.
    pub(in crate::scan) family: Option<Family>,
    /// Why it is ruled out, whatever it runs.
    pub(in crate::scan) veto: Option<String>,
    /// It stands in a CI job that is no everyday check, so it speaks for nothing else either.
    pub(in crate::scan) is_aside: bool,
    /// What shows that it runs an end-to-end suite against services that must be up.
    pub(in crate::scan) needs_stack: Option<String>,
    pub(in crate::scan) trace: Rc<Trace>,
}

pub(in crate::scan) enum FoundIn {
    /// A runner's task, with the runner's noun for it.
    Task(&'static str),
    /// A task that would watch, called so that it runs once.
    TaskOnce(&'static str),
    /// A shell script in a folder of scripts.
    Script,
    /// pre-commit, with one hook or all.
    Hooks,
    Ci {
        is_variant: bool,
    },
    Guide,
    Convention {
        kind: CommandKind,
        strength: Strength,
        reason: String,
    },
    /// One tool, lifted out of the named command.
    Part(String),
    /// The checking form of a tool that the named command runs to fix or to watch.
    Derived(String),
    /// For every package, what the named command runs for those that have changed.
    Widened(String),
}
