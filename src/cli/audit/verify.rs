//! `loopgen audit verify`.

use std::path::PathBuf;

use super::{problems, verdict};
use crate::audit::{self, Integrity};
use crate::cli::Answer;
use crate::cli::console::{Console, count};
use crate::error::Result;
use crate::project;
use crate::verify::short;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The project's folder
    dir: Option<PathBuf>,
    /// Every entry that was committed where this branch left REF must still be there [default: HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let ledger = audit::verify(&project::find(args.dir.as_deref())?, args.base.as_deref())?;
    console.report(&ledger, || describe(&ledger));
    Ok(ledger.intact.into())
}

fn describe(ledger: &Integrity) -> String {
    if !ledger.intact {
        let found = count(ledger.problems.len(), "problem");
        return format!("{}\n{} {} has {found}", problems(ledger), verdict(false), ledger.path);
    }
    let entries = match ledger.entries {
        0 => return format!("There are no entries in {} yet. `loopgen run` records one.", ledger.path),
        1 => "1 entry".to_owned(),
        more => format!("{more} entries"),
    };
    let tail = match ledger.compared_with.first() {
        Some(commit) => format!("It holds every entry of the ledger in {}.", short(commit)),
        None => "There is no committed ledger to compare with, so entries cut from the end would not show.".into(),
    };
    let torn =
        ledger.set_aside.iter().map(|line| format!("\nLine {line} is torn, and a later entry has set it aside."));
    format!("{} {} is intact: {entries}\n{tail}{}", verdict(true), ledger.path, torn.collect::<String>())
}
