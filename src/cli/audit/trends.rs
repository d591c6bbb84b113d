//! `loopgen audit trends`.

use std::path::PathBuf;

use super::period::Period;
use super::show::{plain, warn_unless_intact};
use crate::base::error::Result;
use crate::base::page::percent;
use crate::cli::answer::Answer;
use crate::cli::console::{Console, count, table};
use crate::cli::paint::style;
use crate::evidence::audit::{Figures, Trends};
use crate::project;
use crate::work::history::History;

/// `--json` has them all.
const MAX_DAYS: usize = 14;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The project's folder
    dir: Option<PathBuf>,
    #[command(flatten)]
    period: Period,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let root = project::find(args.dir.as_deref())?;
    let sums = History::of(&root)?.sums(args.period.start()?);
    for ledger in sums.report.iter().flat_map(|report| &report.ledgers) {
        warn_unless_intact(ledger, console);
    }
    console.report(&sums.trends, || describe(&sums.trends));
    Ok(Answer::Yes)
}

fn describe(trends: &Trends) -> String {
    if trends.by_day.is_empty() {
        return "No runs to count.".to_owned();
    }
    let total = &trends.total;
    let cost = |figures: &Figures| figures.spend.map(|spend| spend.cost());
    let headline = format!(
        "{} of {} passed at first try ({}), with {}{}\n",
        total.passed_first_try,
        total.checked,
        style(percent(trends.first_try_rate)).bold(),
        count(total.send_backs, "send-back"),
        cost(total).map_or_else(String::new, |cost| format!("; cost {cost}")),
    );
    let earlier = trends.by_day.len().saturating_sub(MAX_DAYS);
    let days = trends.by_day.iter().skip(earlier).map(|(day, figures)| {
        [
            day.to_string(),
            format!("{} of {}", figures.passed_first_try, figures.checked),
            figures.send_backs.to_string(),
            cost(figures).unwrap_or_default(),
        ]
    });
    let findings = trends.findings.iter().map(|kind| {
        let [found, approved, rejected] =
            [kind.found, kind.approved, kind.rejected].map(|count| count.to_string());
        [plain(&kind.kind), found, approved, rejected]
    });
    let tests = (trends.tests.iter())
        .map(|it| [plain(&it.name), it.failed.to_string(), it.flaky.to_string()]);
    headline
        + &section(["day", "first try", "send-backs", "cost"], days)
        + &section(["finding", "found", "approved", "rejected"], findings)
        + &section(["test", "failed", "flaky"], tests)
}

fn section<const N: usize>(
    headings: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> String {
    if rows.len() == 0 {
        return String::new();
    }
    let headings = headings.map(|heading| style(heading).dim().to_string());
    format!("\n{}", table([headings].into_iter().chain(rows)))
}
