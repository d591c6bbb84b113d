//! `loopgen inbox`: all that needs a person, with what it takes to decide it, and what came of the
//! last decisions.

use serde_json::json;

use super::answer::Answer;
use super::console::Console;
use super::gate_text::{indented, with_choices};
use super::paint::style;
use super::project_args::ProjectArgs;
use crate::base::error::Result;
use crate::evidence::gate::Waiting;
use crate::work::inbox::{self, Decided, Need};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Show only this gate, with its whole diff
    gate: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let root = args.project.root()?;
    let mut decided = Vec::new();
    let (needs, mut problems) = match &args.gate {
        Some(name) => (vec![inbox::find(&root, name)?], Vec::new()),
        None => inbox::open(&root)?,
    };
    if args.gate.is_none() {
        match inbox::lately(&root) {
            Ok(lately) => decided = lately,
            Err(problem) => problems.push(problem),
        }
    }
    let open: Vec<Waiting> = needs.iter().filter_map(Need::waiting).collect();
    let warnings = console.warn_of(&problems);
    let value = json!({ "gates": open, "decided": decided, "warnings": warnings });
    console.report(&value, || {
        let entry = |waiting: &Waiting| with_choices(waiting, args.gate.is_some());
        let has_advice = decided.iter().any(|one| one.outcome.advice.is_some());
        let gates = match open.as_slice() {
            [] if has_advice => "Nothing is left to decide.\n".to_owned(),
            [] => "Nothing waits for you.\n".to_owned(),
            open => open.iter().map(entry).collect::<Vec<_>>().join("\n"),
        };
        if decided.is_empty() {
            return gates;
        }
        let lines: Vec<String> = decided.iter().map(line).collect();
        format!(
            "{gates}\n{}\n{}",
            style("Decided lately").bold(),
            lines.join("\n")
        )
    });
    Ok(Answer::Yes)
}

fn line(decided: &Decided) -> String {
    let Decided {
        decision, outcome, ..
    } = decided;
    let head = format!(
        "  {} ({}): {} chose `{}`; {}",
        decision.gate, decided.subject, decision.by, decision.choice, outcome.text
    );
    let more = outcome.url.iter().chain(&outcome.advice);
    more.fold(head, |text, more| format!("{text}\n{}", indented(more, 4)))
}
