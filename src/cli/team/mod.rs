//! `loopgen team`: shared workflows, one policy and a ledger of runs, over a git remote.

mod membership;
mod publish;
mod report;
mod status;

use super::answer::Answer;
use super::console::Console;
use crate::base::error::Result;
use crate::project::team::TeamNotice;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Start a team in a git repository that you can push to, and join it
    Init(membership::Args),
    /// Use a team's workflows, templates and policy, and report your runs to it
    Join(membership::Args),
    /// Send what is queued, then forget the team
    Leave(membership::LeaveArgs),
    /// Show the team's policy and files as this machine has them, and what is reported
    Status,
    /// Fetch the team's files and send the queued reports, now
    Sync,
    /// Share one of this project's workflows or templates, or a new policy
    Publish(publish::Args),
    /// Show the team's runs, spend and decisions
    Report(report::Args),
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    match &args.command {
        Command::Init(args) => membership::init(args, console),
        Command::Join(args) => membership::join(args, console),
        Command::Leave(args) => membership::leave(args, console),
        Command::Status => status::show(console),
        Command::Sync => status::sync(console),
        Command::Publish(args) => publish::run(args, console),
        Command::Report(args) => report::run(args, console),
    }
}

/// Refreshes the team's files, and says so.
pub(super) fn before_a_run(console: &Console) -> Result<()> {
    TeamNotice::after_refresh()?.inspect(|notice| announce(notice, console));
    Ok(())
}

pub(super) fn announce(notice: &TeamNotice, console: &Console) {
    console.warn_each(&notice.staleness);
    console.note(format_args!(
        "Under the policy of the team at {} (`loopgen team status` shows it).",
        notice.address
    ));
}
