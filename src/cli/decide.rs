//! `loopgen decide`: answer anything that the inbox holds.

use serde_json::json;

use super::answer::Answer;
use super::console::Console;
use super::gate_text::how_to_decide;
use super::goal::outlook_line;
use super::paint::style;
use super::project_args::ProjectArgs;
use super::workflow::{edit, follow, with_editor};
use crate::base::error::Result;
use crate::evidence::gate::{self, Decision};
use crate::evidence::ledger::Entry;
use crate::work::goal::Goals;
use crate::work::inbox::{self, Owner, Response, Settled};
use crate::work::workflow::{RunReport, Runs};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The gate's id, as `loopgen inbox` shows it; or its run's id, its step's name or its todo's
    /// id, if only one gate fits
    gate: String,
    /// One of the gate's choices. With --edit it may be left out, and the gate stays open
    #[arg(required_unless_present = "edit")]
    choice: Option<String>,
    /// What to tell the next agent, or your reply to an interactive step
    #[arg(
        long,
        short,
        value_name = "TEXT",
        requires = "choice",
        allow_hyphen_values = true
    )]
    message: Option<String>,
    /// First change the plan in $EDITOR, which makes a new version of it
    #[arg(long)]
    edit: bool,
    /// Carry the run on in the background
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    gate::require_person("decide a gate")?;
    let root = args.project.root()?;
    let need = inbox::find(&root, &args.gate)?;
    let gate = &need.gate;
    let Some(choice) = &args.choice else {
        let handle = need.editable()?;
        edit(handle, &gate.id, console)?;
        console.report(&RunReport::of(handle)?, || {
            format!("The gate is still open.\n{}", how_to_decide(gate))
        });
        return Ok(Answer::Waiting);
    };
    // A mistyped choice should show before the editing, not after it.
    gate.choice(choice)?;
    let response = Response {
        choice,
        message: args.message.as_deref(),
    };
    let decide = |edit| inbox::decide(&root, &need, response, edit);
    let Settled {
        decision,
        entry,
        goes_on,
    } = if args.edit {
        with_editor(need.editable()?, console, |edit| decide(Some(edit)))?
    } else {
        decide(None)?
    };
    let said = format!("Gate {}: {} chose `{choice}`.", gate.id, decision.by);
    if let Some(handle) = goes_on {
        console.note(said);
        if decision.tree.is_some() && decision.tree != gate.tree {
            console.warn(
                "the files had changed since the gate opened, so its evidence was about an \
                 earlier tree",
            );
        }
        return follow(&handle, args.detach, console);
    }
    match need.owner() {
        Owner::Run(id) => {
            let report = RunReport::of(&Runs::open(&root)?.find(&id)?)?;
            console.report(&report, || {
                let pushed = report.pushed.as_ref().map(|pushed| format!("; {pushed}"));
                let pushed = pushed.unwrap_or_default();
                format!("{said}\nRun {id} is {}{pushed}.", report.status)
            });
        }
        Owner::Goal(id) => {
            let outlook = Goals::open(&root)?.find(&id)?.should_run(None)?;
            console.report(
                &json!({ "goal": id, "decision": decision, "shouldRun": outlook }),
                || format!("{said}\n{}", outlook_line(&outlook)),
            );
        }
        Owner::Entry(_) => console.report(&json!({ "decision": decision, "entry": entry }), || {
            let next = entry.as_ref().map(|entry| after_ruling(&decision, entry));
            said + &next.unwrap_or_default()
        }),
    }
    Ok(Answer::Yes)
}

/// Where a ruling leaves its loop, on a line of its own.
fn after_ruling(decision: &Decision, entry: &Entry) -> String {
    if !entry.passed {
        format!(
            "\n`{}` fails until what was found is undone.",
            entry.loop_id
        )
    } else if entry.git.tree == decision.tree {
        format!(
            "\n{} {}{}. Commit the ledger with the work.",
            style("PASS").green().bold(),
            entry.loop_id,
            entry.reservations()
        )
    } else {
        "\nThe files have changed since, so run the checks again. The approval stands.".to_owned()
    }
}
