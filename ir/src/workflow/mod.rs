//! What a workflow file means: a state machine with one active step, and no expression language.
//!
//! ```text
//! text ─ yaml::Document ─▶ spec::WorkflowFile ─ resolve ─▶ Workflow ─ graph::check
//! ```
//!
//! A [`Workflow`] that loads cannot run for ever: every cycle passes through a gate or uses up an agent's rounds.

mod graph;
mod kinds;
mod mermaid;
mod readback;
mod resolve;
mod resolved;
pub mod spec;

pub use kinds::{Access, End, EngineId, PullRequest, Thinking};
pub use readback::{Readback, StepReadback};
pub use resolved::{Action, Agent, Budget, Checks, Step, Target, Workflow, outcome};

use crate::Diagnostics;
use crate::validate::Findings;
use crate::yaml::Document;

/// The value of `agent` that leaves the choice of engine to the run.
pub const AUTO: &str = "auto";

/// Parses, validates and resolves a workflow file. `name` is the file's name without its extension.
pub fn load(name: &str, document: &Document<'_>) -> Result<Workflow, Diagnostics> {
    let file: spec::WorkflowFile = document.parse_versioned(1)?;
    let mut findings = Findings::new(document);
    let workflow = resolve::workflow(name, &file, &mut findings);
    // One mistyped target would also show as unreachable steps, so the shape is judged only once the edges are sound.
    findings.finish()?;
    Diagnostics::check(graph::check(&workflow, document))?;
    Ok(workflow)
}

/// As much of a workflow as parses, to draw it while it is being edited.
///
/// None of what [`load`] promises holds: it may have no steps, or edges that lead nowhere. It must never be run.
pub fn sketch(name: &str, document: &Document<'_>) -> Option<Workflow> {
    Some(resolve::workflow(name, &document.parse().ok()?, &mut Findings::new(document)))
}
