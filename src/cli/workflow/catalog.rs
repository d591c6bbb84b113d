//! `loopgen workflow list|show|suggest`: the workflows that there are.

use loopgen_ir::workflow::Workflow;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::cli::answer::Answer;
use crate::cli::console::{Console, table};
use crate::cli::paint::style;
use crate::project::catalog::{self, Item, Origin, WORKFLOWS};
use crate::work::workflow::Forecast;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// List the workflows: built in, the team's and the project's own
    List,
    /// Read a workflow back in plain words
    Show(ShowArgs),
    /// Pick the workflow that suits a task
    Suggest {
        /// The task, as you would give it to `workflow run`
        task: String,
    },
}

#[derive(clap::Args)]
pub(super) struct ShowArgs {
    /// The workflow's name
    name: String,
    /// Draw it as a Mermaid flowchart
    #[arg(long, conflicts_with = "yaml")]
    mermaid: bool,
    /// Print the file itself, with its prompts
    #[arg(long)]
    yaml: bool,
}

pub(super) fn run(command: &Command, root: &Root, console: &Console) -> Result<Answer> {
    match command {
        Command::List => list(console, root),
        Command::Show(args) => show(console, root, args),
        Command::Suggest { task } => suggest(console, root, task),
    }
}

/// A broken file is listed as such, and does not hide the others.
fn list(console: &Console, root: &Root) -> Result<Answer> {
    let items = WORKFLOWS.list(root)?;
    let all: Vec<_> = items
        .iter()
        .map(|item| (item, catalog::workflow(item)))
        .collect();
    let listed = all.iter().map(|(item, loaded)| match loaded {
        Ok(workflow) => {
            json!({ "name": item.id, "origin": item.origin, "description": workflow.description })
        }
        Err(error) => json!({ "name": item.id, "origin": item.origin, "error": error.cause() }),
    });
    console.report(&json!({ "workflows": listed.collect::<Vec<_>>() }), || {
        table(all.iter().map(|(item, loaded)| {
            let about = match loaded {
                Ok(workflow) => workflow.description.clone().unwrap_or_default(),
                Err(error) if item.document().is_err() => {
                    let line = format!("It does not load: {}.", error.cause());
                    style(line).red().to_string()
                }
                Err(_) => style(format!(
                    "It does not load: see `loopgen workflow show {}`.",
                    item.id
                ))
                .red()
                .to_string(),
            };
            let mark = Some(item.origin.mark())
                .filter(|mark| !mark.is_empty())
                .map(|mark| format!(" ({mark})"));
            [
                format!("{}{}", style(&item.id).bold(), mark.unwrap_or_default()),
                about,
            ]
        }))
    });
    Ok(all.iter().all(|(_, loaded)| loaded.is_ok()).into())
}

fn show(console: &Console, root: &Root, args: &ShowArgs) -> Result<Answer> {
    let item = WORKFLOWS.find(root, &args.name)?;
    let workflow = catalog::workflow(&item)?;
    let forecast = Forecast::of(root);
    let mut value = to_json(&item, &workflow);
    value["readback"]["budget"] = forecast.budget(&workflow).into();
    let obstacles = forecast.obstacles(&workflow);
    value["obstacles"] = obstacles.iter().map(Error::cause).collect();
    match args {
        ShowArgs { mermaid: true, .. } => console.report(&value, || workflow.mermaid()),
        ShowArgs { yaml: true, .. } => console.report_file(&value, &item.source()),
        _ => {
            console.report(&value, || readback(&workflow, &forecast));
            // A built-in is read before anything is set up, and nothing in it is the reader's mistake.
            for obstacle in obstacles.iter().filter(|_| item.origin != Origin::BuiltIn) {
                console.warn(format!("a run would not get far: {}", obstacle.cause()));
            }
        }
    }
    Ok(Answer::Yes)
}

fn to_json(item: &Item, workflow: &Workflow) -> Value {
    json!({
        "origin": item.origin,
        "workflow": workflow,
        "readback": workflow.readback(),
        "mermaid": workflow.mermaid(),
        "yaml": item.source(),
    })
}

pub(super) fn readback(workflow: &Workflow, forecast: &Forecast) -> String {
    let readback = workflow.readback();
    let rows = readback.steps.into_iter().flat_map(|step| {
        let names = [format!("  {}", style(step.name).bold())]
            .into_iter()
            .chain(std::iter::repeat(String::new()));
        names.zip(step.sentences).map(Into::into)
    });
    let about = workflow
        .description
        .as_ref()
        .map(|about| format!(": {about}"))
        .unwrap_or_default();
    format!(
        "{}{about}\n\n{}\n{}",
        style(&workflow.name).bold(),
        table::<2>(rows),
        forecast.budget(workflow)
    )
}

fn suggest(console: &Console, root: &Root, task: &str) -> Result<Answer> {
    if task.trim().is_empty() {
        return Err(Error::new("the task is empty").help("say what you want done"));
    }
    let mut all = Vec::new();
    for item in WORKFLOWS.list(root)? {
        match catalog::workflow(&item) {
            Ok(workflow) => all.push((item, workflow)),
            Err(error) => console.warn(format!("{} is left out: {}", item.file, error.cause())),
        }
    }
    let suggestions = catalog::suggest_workflows(task, &all);
    let Some((best, others)) = suggestions.split_first() else {
        return Err(Error::new("no workflow suits this task")
            .help("choose one from `loopgen workflow list`"));
    };
    let name = &best.workflow.name;
    let about = &best.workflow.description;
    let others: Vec<&str> = others
        .iter()
        .take(2)
        .map(|other| other.workflow.name.as_str())
        .collect();
    let value = json!({ "name": name, "description": about, "matched": best.matched, "alternatives": others });
    console.report(&value, || {
        let about = about
            .as_ref()
            .map(|about| format!(": {about}"))
            .unwrap_or_default();
        let why = if best.matched.is_empty() {
            "Nothing in the task points to another.".to_owned()
        } else {
            format!("Chosen for: {}.", best.matched.join(", "))
        };
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(" Also possible: {}.", others.join(", "))
        };
        format!("{}{about}\n{why}{others}", style(name).bold())
    });
    console.note(format!(
        "Start it with `loopgen workflow run {name} \"TASK\"`."
    ));
    Ok(Answer::Yes)
}
