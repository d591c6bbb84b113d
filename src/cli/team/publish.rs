//! `loopgen team publish`.

use std::path::{Path, PathBuf};

use loopgen_ir::suggest;
use serde_json::json;

use super::status;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::cli::answer::Answer;
use crate::cli::audit::plain;
use crate::cli::changes;
use crate::cli::console::Console;
use crate::cli::project_args::ProjectArgs;
use crate::cli::prompt::agrees;
use crate::compile::Change;
use crate::compile::diff::Diff;
use crate::evidence::gate;
use crate::project::catalog::{Item, Origin, Shelf, TEMPLATES, WORKFLOWS};
use crate::project::team::{Proposal, Team};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A workflow in .loopgen/workflows/ or a template in .loopgen/templates/
    #[arg(required_unless_present = "policy")]
    name: Option<String>,
    /// Which is meant, if a workflow and a template have that name
    #[arg(long, value_parser = [WORKFLOWS.noun, TEMPLATES.noun])]
    kind: Option<String>,
    /// Publish this file as the team's policy
    #[arg(long, value_name = "FILE", conflicts_with_all = ["name", "kind"])]
    policy: Option<PathBuf>,
    /// Push without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    gate::require_person("publish to a team")?;
    let team = Team::require()?;
    let proposal = if let Some(file) = &args.policy {
        propose_policy(&team, file)?
    } else {
        let (shelf, item) = find(
            &args.project.root()?,
            args.name.as_deref().unwrap_or_default(),
            args.kind.as_deref(),
        )?;
        // What is shared lacks the file's first line, so a mistake found only there would be shown
        // a line too high.
        shelf.shared.validate(&item.id, &item.document()?)?;
        team.propose(shelf.shared, &item.id, &item.file, &item.source())?
    };
    let Proposal {
        path,
        before,
        after,
        warnings,
        ..
    } = &proposal;
    let change = Change::new(
        path,
        before.clone().map(String::into_bytes),
        Some(after.clone().into_bytes()),
    );
    if proposal.changes_nothing() {
        let value = json!({ "path": path, "pushed": false, "diff": "", "warnings": warnings });
        console.report(&value, || {
            format!("The team already has this version of {path}.")
        });
        return Ok(Answer::Yes);
    }
    if !console.is_json() {
        changes::print_diff(console, &change);
    }
    console.warn_each(warnings);
    if let Some(policy) = &proposal.policy {
        console.note(format_args!(
            "Members' runs will have: {}.",
            plain(&status::limits(policy).join("; "))
        ));
    }
    if !agrees(
        args.yes,
        "publishing",
        &format!("Push it to {}?", team.address()),
        console,
    )? {
        console.print("Nothing was pushed.");
        return Ok(Answer::No);
    }
    team.publish(&proposal)?;
    let value = json!({ "path": path, "pushed": true, "diff": Diff::of(&change).patch(), "warnings": warnings });
    console.report(&value, || {
        format!(
            "Published {path}. Teammates' runs have it within the hour, or at once after `loopgen \
             team sync`."
        )
    });
    Ok(Answer::Yes)
}

fn propose_policy(team: &Team, file: &Path) -> Result<Proposal> {
    let name = file.display().to_string();
    let text = fs::read_text(file, &name)?;
    team.propose_policy(
        &name,
        &text.ok_or_else(|| Error::new(format!("there is no {name}")).help("check the path"))?,
    )
}

/// The project's own item called `name`.
fn find(root: &Root, name: &str, kind: Option<&str>) -> Result<(&'static Shelf, Item)> {
    let mut own = Vec::new();
    for shelf in [&WORKFLOWS, &TEMPLATES]
        .into_iter()
        .filter(|shelf| kind.is_none_or(|kind| kind == shelf.noun))
    {
        own.extend(
            shelf
                .list(root)?
                .into_iter()
                .filter(|item| item.origin == Origin::Project)
                .map(|item| (shelf, item)),
        );
    }
    match own
        .iter()
        .filter(|(_, item)| item.id == name)
        .collect::<Vec<_>>()[..]
    {
        [found] => Ok(found.clone()),
        [] => {
            let help = if own.is_empty() {
                format!(
                    "save it in {}/ or {}/ first",
                    WORKFLOWS.folder, TEMPLATES.folder
                )
            } else {
                suggest(name, own.iter().map(|(_, item)| &item.id))
            };
            let noun = kind.unwrap_or("workflow or template");
            Err(Error::new(format!(
                "this project has no {noun} `{}` of its own",
                name.escape_debug()
            ))
            .help(help))
        }
        _ => Err(
            Error::new(format!("`{name}` is both a workflow and a template"))
                .help("pass --kind workflow or --kind template"),
        ),
    }
}
