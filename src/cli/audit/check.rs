//! `loopgen audit check`.

use std::path::PathBuf;

use super::period::Period;
use super::show::{listed, plain, verdict};
use crate::base::error::Result;
use crate::cli::answer::Answer;
use crate::cli::attest::TrustArgs;
use crate::cli::console::{Console, count};
use crate::cli::paint::style;
use crate::evidence::audit::{self, Finding, Requirements};
use crate::project;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The project's folder
    dir: Option<PathBuf>,
    /// Loops whose newest run on the tree under review must have passed, separated by commas
    #[arg(long, value_name = "LOOPS", value_delimiter = ',', value_parser = loop_id)]
    require: Vec<String>,
    /// The branch to merge into. Its rules judge everything that changed since the merge base
    #[arg(long, value_name = "TARGET")]
    base: Option<String>,
    /// Review this commit instead of the working tree
    #[arg(long, value_name = "REF")]
    commit: Option<String>,
    #[command(flatten)]
    period: Period,
    /// Fail if a run changed a forbidden path and that has not been undone
    #[arg(long)]
    require_no_violations: bool,
    /// Fail if checks were weakened, without approval, even where the loop only warns
    #[arg(long)]
    require_no_weakening: bool,
    /// Fail if the branch lacks commits of the target
    #[arg(long, requires = "base")]
    require_up_to_date: bool,
    /// Accept only a run that checked every package and reused nothing, as `run --all` does
    #[arg(long)]
    require_all: bool,
    /// Accept no approval: a finding fails the gate even if a person approved it
    #[arg(long)]
    no_approvals: bool,
    /// Fail if the hash chain is broken (always on)
    #[arg(long)]
    require_chain: bool,
    /// Accept a loop's newest run whichever tree it tested
    #[arg(long)]
    any_tree: bool,
    /// Let the change edit the loop file, and judge it by its own loops
    #[arg(long, requires = "base")]
    allow_rule_change: bool,
    /// Accept only runs that CI signed. With no --require, the target's loop that ran last is
    /// required
    #[arg(long, help_heading = "Attestation")]
    require_attested: bool,
    #[command(flatten)]
    trust: TrustArgs,
}

/// An empty id is refused, so that an unset variable in a pipeline cannot turn the requirement off.
fn loop_id(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned())
        .filter(|id| !id.is_empty())
        .ok_or("give the id of a loop")
}

pub(super) fn run(args: Args, console: &Console) -> Result<Answer> {
    let root = project::find(args.dir.as_deref())?;
    project::release::check(&root)?;
    let wanted = Requirements {
        loops: args.require,
        since: args.period.in_project(&root)?,
        no_violations: args.require_no_violations,
        no_weakening: args.require_no_weakening,
        no_approvals: args.no_approvals,
        target: args.base,
        commit: args.commit,
        up_to_date: args.require_up_to_date,
        all: args.require_all,
        any_tree: args.any_tree,
        allow_rule_change: args.allow_rule_change,
        attested: args.trust.verifier(args.require_attested)?,
    };
    let outcome = audit::check(&root, &wanted)?;
    console.report(&outcome, || {
        let conclusion = match outcome
            .findings
            .iter()
            .filter(|finding| !finding.ok)
            .count()
        {
            0 if wanted.loops.is_empty() && wanted.attested.is_none() => {
                "but no loop had to pass: name one with `--require`".to_owned()
            }
            0 => "every requirement is met".to_owned(),
            unmet => format!("{} not met", count(unmet, "requirement")),
        };
        let findings: String = outcome.findings.iter().map(describe).collect();
        format!("{findings}\n{} {conclusion}", verdict(outcome.passed))
    });
    Ok(outcome.passed.into())
}

fn describe(finding: &Finding) -> String {
    let mark = match (finding.ok, finding.details.is_empty()) {
        (true, true) => style("ok  ").green(),
        (true, false) => style("note").yellow(),
        (false, _) => style("fail").red(),
    };
    let details = listed(finding.details.iter().cloned())
        .into_iter()
        .map(|line| format!("        {line}\n"));
    let help = finding
        .help
        .iter()
        .map(|help| format!("      help: {}\n", plain(help)));
    format!(
        "{mark}  {}\n{}",
        plain(&finding.message),
        details.chain(help).collect::<String>()
    )
}
