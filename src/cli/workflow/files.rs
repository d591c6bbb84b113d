//! `loopgen workflow rename|remove`: the project's own workflow files.

use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::cli::answer::Answer;
use crate::cli::console::Console;
use crate::cli::{changes, prompt};
use crate::compile;
use crate::compile::diff::Diff;
use crate::work::builder;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Give one of the project's own workflows another name
    Rename(RenameArgs),
    /// Delete one of the project's own workflows, or reset one that replaces a built-in
    Remove(RemoveArgs),
}

#[derive(clap::Args)]
pub(super) struct RenameArgs {
    /// The workflow's name
    name: String,
    /// Its new name
    new: String,
    /// Let it take the place of a built-in or a team's workflow that has the new name
    #[arg(long)]
    replace: bool,
}

#[derive(clap::Args)]
pub(super) struct RemoveArgs {
    /// The workflow's name
    name: String,
    /// Delete its file without asking
    #[arg(short, long)]
    yes: bool,
}

pub(super) fn run(command: &Command, root: &Root, console: &Console) -> Result<Answer> {
    match command {
        Command::Rename(args) => rename(args, root, console),
        Command::Remove(args) => remove(args, root, console),
    }
}

fn rename(args: &RenameArgs, root: &Root, console: &Console) -> Result<Answer> {
    let RenameArgs { name, new, .. } = args;
    let shelving = builder::renaming(root, name, new)?;
    if let Some(origin) = shelving.hides.filter(|_| !args.replace) {
        return Err(
            Error::new(format!("`{new}` is {} workflow", origin.whose()))
                .help("choose another name, or pass --replace to take its place in this project"),
        );
    }
    compile::write(root, &shelving.changes)?;
    console.warn_each(&shelving.warnings);
    let paths: Vec<_> = shelving.changes.iter().map(|it| &it.path).collect();
    let value = json!({
        "name": new,
        "from": paths.first(),
        "path": paths.last(),
        "restores": shelving.restores,
        "replaces": shelving.hides,
        "warnings": shelving.warnings,
    });
    console.report(&value, || {
        format!("Renamed `{name}` to `{new}`.{}", shelving.afterwards(name))
    });
    Ok(Answer::Yes)
}

fn remove(args: &RemoveArgs, root: &Root, console: &Console) -> Result<Answer> {
    let shelving = builder::removal(root, &args.name)?;
    let change = &shelving.changes[0];
    prompt::require_person(console, args.yes, "deleting the workflow's file")?;
    if !console.is_json() {
        changes::print_diff(console, change);
    }
    console.warn_each(&shelving.warnings);
    let question = format!("Delete {}?", change.path);
    if !prompt::agrees(args.yes, "deleting it", &question, console)? {
        console.print("Nothing was deleted.");
        return Ok(Answer::No);
    }
    compile::write(root, &shelving.changes)?;
    let value = json!({
        "path": change.path,
        "diff": Diff::of(change).patch(),
        "restores": shelving.restores,
        "warnings": shelving.warnings,
    });
    console.report(&value, || {
        format!(
            "Deleted {}.{}",
            change.path,
            shelving.afterwards(&args.name)
        )
    });
    Ok(Answer::Yes)
}
