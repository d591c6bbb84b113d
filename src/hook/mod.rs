//! What agents' hooks call. Before a tool runs, the [`guard`] may refuse it; when the agent wants to finish an active
//! loop, [`stop`] runs the verifier and may send it back.
//!
//! `loopgen begin` makes a loop [`active`] for one conversation. With none active, a stop costs one failed `open`.

mod active;
mod begin;
mod call;
mod guard;
mod stop;
mod writes;

use std::path::PathBuf;

pub(crate) use begin::{Start, begin, end, is_begun_by_hand, terms};
pub(crate) use call::{Call, Event};
use loopgen_ir::paths;

use crate::error::Result;
use crate::fs::Root;
use crate::{gate, process, project};

/// Where agents name the folder that they were started in.
const PROJECT_VARIABLES: [&str; 3] = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR"];

/// What the agent is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Allow,
    /// Allow, and show this to the person.
    Notice(String),
    /// Refuse the call, or the stop, and give the agent this reason.
    Block(String),
}

/// Judges one call of `agent`'s hook by each project that the agent is working in.
pub(crate) fn decide(call: &Call, event: Event, agent: &str) -> Result<Decision> {
    let mut decision = Decision::Allow;
    let written = if event == Event::PreTool { writes::of(call) } else { Vec::new() };
    for root in projects(call, &written) {
        let found = match event {
            Event::PreTool => guard::judge(&root, call, &written)?,
            Event::Stop if in_workflow() || call.was_cut_short() => Decision::Allow,
            Event::Stop => stop::judge(&root, call, agent)?,
        };
        match found {
            Decision::Allow => {}
            Decision::Notice(_) => decision = found,
            Decision::Block(_) => return Ok(found),
        }
    }
    Ok(decision)
}

/// The projects around the agent's current folder, the one that it started in, and the files that it is about to write.
fn projects(call: &Call, written: &[PathBuf]) -> Vec<Root> {
    let named = PROJECT_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from);
    let mut roots: Vec<Root> = Vec::new();
    let targets = written.iter().filter_map(|path| path.ancestors().skip(1).find(|folder| folder.is_dir()));
    let folders = call.folders().into_iter().chain(named).chain([PathBuf::from(".")]).chain(targets.map(PathBuf::from));
    for folder in folders.collect::<indexmap::IndexSet<_>>() {
        let root = project::find_from(&folder).ok().filter(|root| root.path().join(paths::HOME).is_dir());
        roots.extend(root.filter(|root| !roots.contains(root)));
    }
    roots
}

fn in_workflow() -> bool {
    process::variable(gate::RUN_VARIABLE).is_some()
}
