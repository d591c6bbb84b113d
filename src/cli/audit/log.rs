//! `loopgen audit log` and `loopgen audit show`.

use std::cmp::Reverse;
use std::path::PathBuf;

use serde_json::json;

use super::period::Period;
use super::show::{plain, warn_unless_intact};
use crate::base::clock;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::text::{listing, one_line, short, short_line};
use crate::cli::answer::Answer;
use crate::cli::attest::TrustArgs;
use crate::cli::console::{Console, table};
use crate::cli::paint::style;
use crate::evidence::audit::{self, Filter, Logged, Source};
use crate::evidence::ledger::{Entry, RunResult};
use crate::project;
use crate::work::history::History;

const GIST_CHARS: usize = 70;

#[derive(clap::Args)]
pub(super) struct LogArgs {
    /// The project's folder
    dir: Option<PathBuf>,
    /// List at most this many
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Only runs of this loop
    #[arg(long = "loop", value_name = "LOOP")]
    loop_id: Option<String>,
    /// Only runs that did not pass
    #[arg(long)]
    failed: bool,
    /// Only runs with this result: passed, failed, waiting, handed-back, could-not-run or interrupted
    #[arg(long, value_name = "RESULT")]
    result: Option<RunResult>,
    /// Only runs with a flaky test
    #[arg(long)]
    flaky: bool,
    /// Only runs in which a test with this in its name failed, was flaky or was new
    #[arg(long, value_name = "TEXT")]
    test: Option<String>,
    /// Only runs with a finding of this kind, such as skip-added
    #[arg(long, value_name = "KIND")]
    finding: Option<String>,
    /// Only runs of this person or agent
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Only runs within this conversation or workflow run
    #[arg(long, value_name = "ID")]
    within: Option<String>,
    /// Also the verdicts that only this machine has, such as those of a workflow's check steps
    #[arg(long)]
    local: bool,
    #[command(flatten)]
    period: Period,
    #[command(flatten)]
    trust: TrustArgs,
}

#[derive(clap::Args)]
pub(super) struct ShowArgs {
    /// The start of the entry's hash or id
    id: String,
    /// The project's folder
    dir: Option<PathBuf>,
    #[command(flatten)]
    trust: TrustArgs,
}

pub(super) fn log(args: &LogArgs, console: &Console) -> Result<Answer> {
    let root = project::find(args.dir.as_deref())?;
    let since = args.period.in_project(&root)?;
    let filter = Filter {
        loop_id: args.loop_id.as_deref(),
        result: args.result,
        failed_only: args.failed,
        flaky_only: args.flaky,
        by: args.by.as_deref(),
        test: args.test.as_deref(),
        finding: args.finding.as_deref(),
        within: args.within.as_deref(),
    };
    let verifier = args.trust.verifier_if_possible()?;
    let (mut runs, ledger) = audit::log(
        &root,
        &filter,
        since.as_ref(),
        args.limit,
        verifier.as_ref(),
    )?;
    if args.local {
        runs.extend(local_runs(&root, &filter, args)?);
        runs.sort_by_key(|run| Reverse(run.entry.timestamp));
        runs.truncate(args.limit);
    }
    warn_unless_intact(&ledger, console);
    console.report(&json!({ "runs": runs, "intact": ledger.intact }), || {
        if runs.is_empty() {
            return "No runs to list.".to_owned();
        }
        let head = ["ENTRY", "WHEN", "RESULT", "LOOP", "BY", ""];
        let rows = runs.iter().map(|run @ Logged { entry, .. }| {
            [
                short(id_of(entry)).to_owned(),
                clock::display(entry.timestamp),
                result(run),
                plain(&entry.loop_id),
                plain(&entry.actor.describe()),
                short_line(&one_line(&entry.gist()), GIST_CHARS),
            ]
        });
        table(
            [head.map(|it| style(it).dim().to_string())]
                .into_iter()
                .chain(rows),
        )
    });
    Ok(Answer::Yes)
}

fn local_runs(root: &Root, filter: &Filter<'_>, args: &LogArgs) -> Result<Vec<Logged>> {
    let history = History::of(root)?;
    let newest_first = history.since(args.period.start()?).iter().rev();
    let local = newest_first.filter(|run| matches!(run.source, Source::Local));
    let listed = local.filter(|run| filter.admits(run)).take(args.limit);
    listed.map(|run| history.logged(run, None)).collect()
}

/// A step's verdict is in no ledger, and so has no hash.
fn id_of(entry: &Entry) -> &str {
    match entry.hash.as_str() {
        "" => &entry.entry_id,
        hash => hash,
    }
}

pub(super) fn show(args: &ShowArgs, console: &Console) -> Result<Answer> {
    let root = project::find(args.dir.as_deref())?;
    let verifier = args.trust.verifier_if_possible()?;
    let history = History::of(&root)?;
    let run = history.logged(history.find(&args.id)?, verifier.as_ref())?;
    console.report(&run, || {
        let entry = &run.entry;
        let git = &entry.git;
        let files = [
            &entry.changed_files.tracked[..],
            &entry.changed_files.untracked,
        ]
        .concat();
        let base = git.sha_before.as_deref().map_or("none", short);
        let mut facts = vec![
            ("entry", id_of(entry).to_owned()),
            ("when", clock::display(entry.timestamp)),
            (
                "by",
                format!("{}, on {}", entry.actor.describe(), entry.actor.host),
            ),
            (
                "conversation",
                entry.actor.conversation.clone().unwrap_or_default(),
            ),
            (
                "run",
                run.run
                    .as_deref()
                    .or(entry.run())
                    .unwrap_or_default()
                    .to_owned(),
            ),
            ("step", run.step.iter().map(ToString::to_string).collect()),
            ("mode", entry.mode.as_str().to_owned()),
            ("signature", run.signature.word().to_owned()),
            ("tree", git.tree.as_deref().map_or("", short).to_owned()),
            ("base", format!("{} ({base})", git.base)),
            ("changed", listing(&files)),
        ];
        let checks = entry.verification.commands.iter();
        facts.extend(checks.map(|it| {
            (
                "check",
                format!("{} ({})", it.summary(&it.label()), it.duration()),
            )
        }));
        let tests = entry.verification.commands.iter().flat_map(|it| &it.named);
        facts.extend(tests.map(|test| {
            let place = test.place().map(|place| format!(" ({place})"));
            let place = place.unwrap_or_default();
            ("test", format!("{}: {}{place}", test.state, test.name))
        }));
        let left_out = entry.verification.left_out.iter();
        facts.extend(left_out.map(|it| ("left out", it.to_string())));
        facts.extend(
            entry
                .failures
                .iter()
                .map(|it| ("failure", it.message.clone())),
        );
        facts.extend(entry.weakening.iter().map(|it| ("finding", it.describe())));
        let rows = facts.into_iter().filter(|(_, value)| !value.is_empty());
        let rows = rows.map(|(name, value)| [style(name).dim().to_string(), plain(&value)]);
        let printed = entry.printed.iter().map(|said| {
            let about = plain(said.test.as_ref().unwrap_or(&said.check));
            let lines = said.text.lines().map(|line| format!("    {line}\n"));
            format!("\n{}\n{}", style(about).bold(), lines.collect::<String>())
        });
        format!(
            "{} {}\n{}{}",
            result(&run),
            plain(&entry.loop_id),
            table(rows),
            printed.collect::<String>()
        )
    });
    Ok(Answer::Yes)
}

fn result(run: &Logged) -> String {
    let word = style(run.result.word());
    match (run.entry.passed, run.entry.waiting) {
        (true, _) => word.green(),
        (_, true) => word.yellow(),
        _ => word.red(),
    }
    .to_string()
}
