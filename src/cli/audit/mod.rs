//! `loopgen audit`: the ledger as evidence and as a merge gate.

mod aggregate;
mod check;
mod commits;
mod export;
mod log;
mod period;
mod repair;
mod show;
mod summary;
mod trends;
mod verify;

pub(super) use export::{refuse_ledger, write};
pub(super) use period::Period;
pub(super) use show::plain;

use super::answer::Answer;
use super::console::Console;
use crate::base::error::Result;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Check that no entry was edited, moved or lost
    Verify(verify::Args),
    /// Show the pass rate by loop, actor and mode
    Summary(summary::Args),
    /// Show passes at first try, send-backs, findings by kind, failing tests and spend
    Trends(trends::Args),
    /// Decide whether the evidence lets a change merge
    Check(check::Args),
    /// List the latest runs
    Log(log::LogArgs),
    /// Show one run
    Show(log::ShowArgs),
    /// List the commits of a range, each with its pass, signature and approvals
    Commits(commits::Args),
    /// Put back entries that a revert took out, and resolve a conflict in the ledger or the manifest
    Repair(repair::Args),
    /// Combine many repositories' ledgers into a report and a dashboard
    Aggregate(aggregate::Args),
}

pub(super) fn run(args: Args, console: &Console) -> Result<Answer> {
    match args.command {
        Command::Verify(args) => verify::run(&args, console),
        Command::Summary(args) => summary::run(&args, console),
        Command::Trends(args) => trends::run(&args, console),
        Command::Check(args) => check::run(args, console),
        Command::Log(args) => log::log(&args, console),
        Command::Show(args) => log::show(&args, console),
        Command::Commits(args) => commits::run(&args, console),
        Command::Repair(args) => repair::run(&args, console),
        Command::Aggregate(args) => aggregate::run(&args, console),
    }
}
