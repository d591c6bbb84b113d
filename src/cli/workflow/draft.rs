//! `loopgen workflow draft|drafts`: workflows that an agent writes.

use loopgen_ir::workflow::{self, EngineId, Workflow};
use loopgen_ir::yaml::Document;
use serde_json::{Value, json};

use super::catalog::readback;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::process::Cancellation;
use crate::base::spend::Spend;
use crate::base::text::short_line;
use crate::cli::answer::Answer;
use crate::cli::console::{Console, table};
use crate::cli::paint::style;
use crate::cli::{changes, prompt};
use crate::compile;
use crate::compile::diff::Diff;
use crate::project::catalog::Origin;
use crate::work::builder;
use crate::work::drafter::{Commission, Order, Progress};
use crate::work::drafts::{DraftHandle, DraftReport, Drafts, Outcome};
use crate::work::workflow::Forecast;

const DESCRIPTION_CHARS: usize = 50;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Have an agent write a workflow, and see it as a diff before it is saved
    Draft(DraftArgs),
    /// List the drafts that are being written or were not saved, with their cost
    Drafts {
        #[command(subcommand)]
        action: Option<Action>,
    },
}

#[derive(clap::Args)]
pub(super) struct DraftArgs {
    /// What the workflow should do, step by step
    description: String,
    /// The workflow to write, or to change if it exists [default: a new name]
    #[arg(long)]
    name: Option<String>,
    /// The agent that writes it: claude, codex or pi [default: the first that is installed]
    #[arg(long)]
    engine: Option<EngineId>,
    /// That agent's model
    #[arg(long)]
    model: Option<String>,
    /// Save it without asking
    #[arg(short, long)]
    yes: bool,
    /// Have it written in the background, and kept for `workflow drafts`
    #[arg(long, conflicts_with = "yes")]
    detach: bool,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Action {
    /// See a draft as a diff, and save it
    Save {
        /// The draft's id
        id: String,
        /// Save it without asking
        #[arg(short, long)]
        yes: bool,
    },
    /// Stop the agent that is writing a draft
    Cancel {
        /// The draft's id
        id: String,
    },
    /// Forget a draft, and stop its agent if need be
    Discard {
        /// The draft's id
        id: String,
    },
    /// Be the process that has a draft written
    #[command(hide = true)]
    Write { id: String },
}

pub(super) fn run(command: &Command, root: &Root, console: &Console) -> Result<Answer> {
    let drafts = Drafts::open(root)?;
    let action = match command {
        Command::Draft(args) => return draft(args, &drafts, console),
        Command::Drafts { action: None } => return list(&drafts, console),
        Command::Drafts {
            action: Some(action),
        } => action,
    };
    match action {
        Action::Save { id, yes } => return save_kept(&drafts.find(id)?, *yes, console),
        Action::Write { id } => drafts.find(id)?.write(root)?,
        Action::Cancel { id } => {
            let handle = drafts.find(id)?;
            handle.cancel()?;
            let report = handle.report()?;
            console.report(&report, || {
                format!("Draft {id} is {}; cost {}.", report.status, cost(&report))
            });
        }
        Action::Discard { id } => {
            drafts.find(id)?.discard()?;
            console.report(&json!({ "id": id }), || format!("Discarded draft {id}."));
        }
    }
    Ok(Answer::Yes)
}

fn draft(args: &DraftArgs, drafts: &Drafts, console: &Console) -> Result<Answer> {
    let root = &drafts.here;
    let order = Order {
        description: args.description.clone(),
        name: args.name.clone(),
        engine: args.engine,
        model: args.model.clone(),
        seen: builder::seen_now(root, args.name.as_deref())?,
    };
    if args.detach {
        let report = drafts.order(&order)?.report()?;
        console.report(&report, || {
            format!(
                "Draft {} is ordered. `loopgen workflow drafts` shows how it goes.",
                report.id
            )
        });
        return Ok(Answer::Yes);
    }
    // Before the agent is paid, not after.
    prompt::require_person(console, args.yes, "saving the workflow")?;
    let mut spend = Spend::default();
    let written = Commission::new(root, &order)?.write(&Cancellation::BY_SIGNAL, &mut |progress| {
        match progress {
            Progress::Note(text) => console.note(text),
            Progress::Spent(total) => spend = total,
        }
    });
    let paid = format!("{} tokens, cost {}", spend.tokens, spend.cost());
    let written = written.inspect_err(|_| {
        if spend.tokens > 0 {
            console.note(format!("It took {paid}."));
        }
    })?;
    console.note(format!("Drafted with {paid}.\n"));
    let outcome = Outcome::Ready {
        name: written.workflow.name.clone(),
        yaml: written.yaml.clone(),
    };
    let offer = Offer {
        workflow: &written.workflow,
        yaml: &written.yaml,
        kept: drafts.keep(&order, outcome, spend)?,
        cost: ("usage", json!(written.usage)),
    };
    offer.save(root, args.yes, console)
}

fn save_kept(handle: &DraftHandle, yes: bool, console: &Console) -> Result<Answer> {
    prompt::require_person(console, yes, "saving the workflow")?;
    let report = handle.report()?;
    let Some((name, yaml)) = report.name.as_ref().zip(report.yaml.as_ref()) else {
        let why = report.error.map(|error| format!(": {error}"));
        let why = why.unwrap_or_default();
        let message = format!(
            "draft {} has no workflow ({}{why})",
            report.id, report.status
        );
        return Err(Error::new(message).help("only one that is `ready` can be saved"));
    };
    let offer = Offer {
        workflow: &workflow::load(name, &Document::new("the draft", yaml))?,
        yaml,
        kept: handle.clone(),
        cost: ("spend", json!(report.spend)),
    };
    offer.save(&handle.store.here, yes, console)
}

/// A workflow that is written, and not yet saved.
struct Offer<'a> {
    workflow: &'a Workflow,
    yaml: &'a str,
    kept: DraftHandle,
    /// A key of the JSON, and its value.
    cost: (&'static str, Value),
}

impl Offer<'_> {
    fn save(self, root: &Root, yes: bool, console: &Console) -> Result<Answer> {
        let name = &self.workflow.name;
        let change = builder::saving(root, name, self.yaml)?;
        if !console.is_json() {
            changes::print_diff(console, &change);
            let readback = readback(self.workflow, &Forecast::of(root));
            console.print(format!("\n{readback}\n"));
        }
        let hidden = builder::named(root, name)?.filter(|item| item.origin != Origin::Project);
        if let Some(item) = hidden {
            let whose = item.origin.whose();
            console.warn(format!(
                "in this project it takes the place of {whose} workflow `{name}`"
            ));
        }
        let again = format!(
            "`loopgen workflow drafts save {}` offers it again",
            self.kept.id
        );
        let undoes_edits =
            change.before.is_some() && builder::seen(&change) != self.kept.report()?.seen;
        if undoes_edits {
            let message = format!(
                "{} has changed since the draft was ordered, and saving would undo that",
                change.path
            );
            if yes {
                return Err(Error::new(message).help(format!("{again}, and asks")));
            }
            console.warn(message);
        }
        if !yes && !prompt::confirm(&format!("Save it as {}?", change.path), !undoes_edits)? {
            console.print("Nothing was saved.");
            console.note(format!("{again}."));
            return Ok(Answer::No);
        }
        let mut value = json!({ "path": change.path, "diff": Diff::of(&change).patch(), "workflow": self.workflow });
        value[self.cost.0] = self.cost.1;
        let saved = format!(
            "Saved {}. Start it with `loopgen workflow run {name} \"TASK\"`.",
            change.path
        );
        compile::write(root, &[change])?;
        self.kept.discard()?;
        console.report(&value, || saved);
        Ok(Answer::Yes)
    }
}

fn list(drafts: &Drafts, console: &Console) -> Result<Answer> {
    let (reports, problems) = drafts.reports()?;
    let warnings = console.warn_of(&problems);
    console.report(&json!({ "drafts": reports, "warnings": warnings }), || {
        if reports.is_empty() {
            return "No draft is kept.".to_owned();
        }
        let head = ["DRAFT", "STATUS", "NAME", "COST", ""].map(|it| style(it).dim().to_string());
        let rows = reports.iter().map(|report| {
            [
                report.id.clone(),
                report.status.to_owned(),
                report.name.clone().unwrap_or_default(),
                cost(report),
                short_line(&report.description, DESCRIPTION_CHARS),
            ]
        });
        table([head].into_iter().chain(rows))
    });
    Ok(Answer::Yes)
}

fn cost(report: &DraftReport) -> String {
    (report.spend).map_or_else(|| "not yet known".to_owned(), |spend| spend.cost())
}
