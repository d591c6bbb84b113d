//! What following a command has found.

use std::fmt;

use indexmap::IndexSet;
use loopgen_ir::CommandKind;

use super::discard::Discard;
use crate::scan::paths;
use crate::scan::tools::{Tool, Watch};

#[derive(Default)]
pub(in crate::scan) struct Trace {
    pub(in crate::scan) steps: Vec<ToolCall>,
    /// Programs that the table does not know, each as its first words.
    pub(in crate::scan) unknown: Vec<String>,
    /// Every task and script on the way, the outermost first.
    pub(in crate::scan) definitions: IndexSet<Definition>,
    /// Why it cannot serve as a check.
    pub(in crate::scan) defects: Vec<Defect>,
    /// Set if a tool's verdict is thrown away; a defect only where no other tool gives one.
    pub(in crate::scan) cannot_fail: Option<Defect>,
    /// Whether the shell's own means, such as `diff` or `[`, can fail it.
    pub(in crate::scan) asserts: bool,
    /// Whether it starts services, such as with `docker compose up`.
    pub(in crate::scan) starts_stack: bool,
    /// Why it would serve badly.
    pub(in crate::scan) drawbacks: Vec<Drawback>,
    /// Set only where it is certain that the line itself names something that is gone.
    pub(in crate::scan) missing: Option<String>,
    /// Set only where it is certain that a pass would say nothing of what the line is there to
    /// check.
    pub(in crate::scan) discard: Option<Discard>,
}

/// One call of a known tool.
#[derive(Clone)]
pub(in crate::scan) struct ToolCall {
    pub(in crate::scan) tool: &'static Tool,
    pub(in crate::scan) dir: String,
    /// The arguments as written, quotes included.
    pub(in crate::scan) args: Vec<String>,
    /// What this call checks. Empty if it fixes, or if its failure is ignored.
    pub(in crate::scan) kinds: Vec<CommandKind>,
    pub(in crate::scan) rewrites: bool,
    /// Whether the tool with these arguments is a whole command.
    pub(in crate::scan) stands_alone: bool,
    /// Whether the traced line has started services before it.
    pub(in crate::scan) follows_stack: bool,
    /// The file and line that hold it, unless that is the traced line itself.
    pub(in crate::scan) place: Option<(String, usize)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(in crate::scan) enum Defect {
    Rewrites(String),
    Watches(String, Watch),
    Publishes(String),
    NeverFails(String),
    OnlyChanged(String),
    ChangesDependencies(String),
    Sudo,
    Absent(String),
}

impl fmt::Display for Defect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rewrites(tool) => write!(out, "rewrites files with `{tool}`"),
            Self::Watches(tool, _) => write!(out, "never ends: `{tool}` waits for changes"),
            Self::Publishes(tool) => write!(out, "publishes or uploads with `{tool}`"),
            Self::NeverFails(tool) => write!(out, "passes whatever `{tool}` finds"),
            Self::OnlyChanged(how) => write!(out, "looks only at what has changed, by `{how}`"),
            Self::ChangesDependencies(command) => {
                write!(out, "changes the project's dependencies with `{command}`")
            }
            Self::Sudo => write!(out, "needs sudo"),
            Self::Absent(sentence) => write!(out, "cannot run: {sentence}"),
        }
    }
}

pub(in crate::scan) enum Drawback {
    NeedsCleanTree,
    NeedsContainers,
    OnOneBranch(Defect),
}

impl fmt::Display for Drawback {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NeedsCleanTree => write!(out, "fails on any uncommitted change"),
            Self::NeedsContainers => write!(out, "needs a container engine"),
            Self::OnOneBranch(defect) => write!(out, "on one branch it {defect}"),
        }
    }
}

impl Trace {
    pub(in crate::scan) fn steps_for(&self, kind: CommandKind) -> impl Iterator<Item = &ToolCall> {
        self.steps
            .iter()
            .filter(move |step| step.kinds.contains(&kind))
    }
}

impl ToolCall {
    pub(in crate::scan) fn args(&self) -> Vec<&str> {
        self.args.iter().map(String::as_str).collect()
    }

    /// Whether it tests the running product from outside, by its tool or by its folder.
    pub(in crate::scan) fn is_end_to_end(&self) -> bool {
        self.kinds.contains(&CommandKind::Test)
            && (self.tool.end_to_end || paths::is_end_to_end(&self.dir))
    }
}

/// A script, target or recipe that a command runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Definition {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) name: String,
    /// Its shell lines with the runner's variables filled in, after comments that name what it
    /// needs and where it runs. So it changes when a variable or prerequisite does.
    pub(crate) body: String,
}
