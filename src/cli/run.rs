//! `loopgen run`: verify a loop on the working tree, and record the result.

use std::path::{Path, PathBuf};

use loopgen_ir::{check_id, paths};
use serde::Serialize;

use super::answer::Answer;
use super::attest::{Attestation, SignArgs};
use super::checks::Board;
use super::console::{Console, count};
use super::gate_text::{indented, painted_diff};
use super::paint::style;
use super::{driven, team};
use crate::agents::active::{self, WAY_OUT};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::process::SignalGuard;
use crate::base::text::short;
use crate::evidence::ledger::{Entry, Omission, RulesSource, RunResult, agent_of_this_shell};
use crate::evidence::trees::Trees;
use crate::evidence::verify::{
    self, CheckEvent, FailingTest, Keep, Request, Rules, Shortcuts, Terms, Verdict,
};
use crate::project;
use crate::work::workflow::event::Halt;

/// How much of a failed check's output is shown. The report has more.
const TAIL_LINES: usize = 30;
const WEAKENING_LINES: usize = 20;
/// How many findings come with the lines that show them. The gate and the report have all.
const FINDINGS_SHOWN: usize = 3;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The loop to run [default: the active one, the only one, or else `defaultLoop`]
    #[arg(value_name = "LOOP")]
    loop_id: Option<String>,
    /// The project [default: the nearest folder that holds .loopgen/]
    dir: Option<PathBuf>,
    /// Judge everything since the work left this branch or commit [default: where the loop began, a
    /// pull request's target, or where this branch began]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Run the checks in every package, whatever has changed, and reuse no earlier result
    #[arg(long)]
    all: bool,
    /// Run the checks, but record nothing; in driven mode, show the first proposal and write
    /// nothing
    #[arg(long)]
    dry_run: bool,
    /// Record the run, but write no report
    #[arg(long)]
    no_report: bool,
    /// Take the loop from this file instead of the project's own
    #[arg(long, value_name = "FILE")]
    loops_file: Option<PathBuf>,
    /// Use the working copy's loop even though it differs from the base's; the ledger says so
    #[arg(long)]
    trust_working_copy: bool,
    /// Show the checks' output as it arrives
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    signing: SignArgs,
    #[command(flatten)]
    driven: driven::Args,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    /// The end of what each of `verification.commands` printed.
    outputs: &'a [String],
    failing_tests: &'a [FailingTest],
    notes: &'a [String],
    /// Where a person can approve the findings.
    gate: Option<&'a str>,
    recorded: bool,
    report: Option<String>,
    failures_since_pass: Option<u32>,
    must_ask: bool,
    attestation: Option<&'a Attestation>,
    /// What broke a driven run off.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Halt>,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let is_driven = args.driven.is_asked()?;
    if is_driven && args.all {
        return Err(Error::new("driven mode does not take `--all`")
            .help("run `loopgen run --all` once it has passed"));
    }
    let (loop_id, root) = args.target()?;
    project::release::check(&root)?;
    if args.loops_file.is_none() {
        // A missing or broken loop file is the first thing to fix, in a repository or not.
        project::load(&root)?;
    }
    let trees = Trees::open(&root)?;
    if !args.dry_run {
        active::end_expired(&root)?;
    }
    let request = Request {
        loop_id,
        loops_file: args.loops_file.as_deref(),
        trust_working_copy: args.trust_working_copy,
    };
    let mut terms = Terms::choose(
        &trees,
        args.base.as_deref(),
        request,
        active::begun(&trees, loop_id)?,
    )?;
    let signing = args.signing.prepare()?;
    terms.shortcuts = match agent_of_this_shell() {
        _ if args.all => Shortcuts::None,
        _ if signing.is_some() => Shortcuts::Narrowing,
        Some(_) => Shortcuts::ForAgent,
        None => terms.shortcuts,
    };
    announce(&terms, is_driven, console);
    let rules = &terms.rules;

    let _signals = SignalGuard::new();
    let (verdict, story) = if is_driven {
        team::before_a_run(console)?;
        let order = args
            .driven
            .order(&trees, &terms, request.project(&trees)?)?;
        if args.dry_run {
            return driven::dry_run(order, args.verbose, console);
        }
        let (mut verdict, story) = driven::drive(&order, args.verbose, console)?;
        verify::record(&root, &rules.spec, &mut verdict, args.keep(&story.appendix))?;
        (verdict, Some(story))
    } else {
        let mut board = Board::new(console, args.verbose);
        let mut show = |event: CheckEvent<'_>| board.show(event);
        (
            verify::verify(&trees, &terms, args.keep(""), |_| {}, &mut show)?,
            None,
        )
    };
    let error = story.as_ref().and_then(|story| story.error.clone());
    let standing = verdict.standing;
    let attestation = signing
        .filter(|_| standing.is_some() && !verdict.entry.interrupted)
        .map(|signing| signing.sign(&root, &verdict.entry, console))
        .transpose();
    // In JSON there is one answer. A person gets the checks' result first, and the error after it.
    let attestation = if console.is_json() {
        Ok(attestation?)
    } else {
        attestation
    };
    let outcome = Outcome {
        entry: &verdict.entry,
        outputs: &verdict.outputs,
        failing_tests: &verdict.failing,
        notes: &verdict.notes,
        gate: verdict.gate.as_deref(),
        recorded: standing.is_some(),
        report: verdict.report.clone(),
        failures_since_pass: standing.map(|standing| standing.failures_since_pass),
        must_ask: standing.is_some_and(|standing| standing.must_ask),
        attestation: attestation.as_ref().ok().and_then(Option::as_ref),
        error: error.clone().map(Halt::from),
    };
    console.report(&outcome, || {
        let tails = if args.verbose {
            failing_tests(&verdict)
        } else {
            tails(&verdict)
        };
        let closing = story
            .as_ref()
            .map(|story| driven::closing(&verdict.entry, story));
        tails + &findings(&verdict) + &conclusion(&verdict, &outcome, closing, rules, &root)
    });
    match error {
        None => attestation.map(|_| verdict.entry.result().into()),
        Some(_) if console.is_json() => Ok(Answer::Halted),
        Some(error) => Err(error),
    }
}

fn announce(terms: &Terms, is_driven: bool, console: &Console) {
    let Terms { base, rules, .. } = &terms;
    let verb = if is_driven { "Driving" } else { "Verifying" };
    console.note(format_args!(
        "{verb} {} against {base}",
        style(&rules.spec.id).for_stderr().bold()
    ));
    match rules.source {
        RulesSource::New => {
            console.note("The loop is new since the base, so it is read from the working copy.");
        }
        RulesSource::WorkingCopy => {
            console.warn("the loop differs from the base's, and is taken on trust");
        }
        RulesSource::Base | RulesSource::Other(_) => {}
    }
}

impl Args {
    fn keep<'a>(&self, appendix: &'a str) -> Keep<'a> {
        match (self.dry_run, self.no_report) {
            (true, _) => Keep::Nothing,
            (_, true) => Keep::State,
            _ => Keep::Report(appendix),
        }
    }

    /// One word is a loop, unless it can only be a folder.
    fn target(&self) -> Result<(Option<&str>, Root)> {
        let (Some(word), None) = (self.loop_id.as_deref(), &self.dir) else {
            return Ok((self.loop_id.as_deref(), project::find(self.dir.as_deref())?));
        };
        let folder = Path::new(word);
        let here = project::find(None)?;
        let is_loop =
            || project::load(&here).is_ok_and(|loaded| loaded.project.find_loop(word).is_some());
        let is_path =
            word.contains(std::path::is_separator) || (check_id(word).is_err() && folder.is_dir());
        if is_path || (folder.join(paths::HOME).is_dir() && !is_loop()) {
            return Ok((None, project::find(Some(folder))?));
        }
        Ok((Some(word), here))
    }
}

fn failing_tests(verdict: &Verdict) -> String {
    match verdict.failing_tests().as_str() {
        "" => String::new(),
        tests => format!(
            "{}\n{}\n",
            style("Failing tests:").bold(),
            indented(tests, 2)
        ),
    }
}

/// Why each failed check failed: its failing tests, or else the end of its output.
pub(super) fn tails(verdict: &Verdict) -> String {
    let mut text = failing_tests(verdict);
    for (check, output) in verdict.unexplained() {
        text += &format!(
            "{}\n",
            style(format!("The output of `{}` ends:", check.label())).bold()
        );
        for line in verify::last_lines(output, TAIL_LINES) {
            text += &format!("{}\n", format!("  | {line}").trim_end());
        }
    }
    text
}

pub(super) fn findings(verdict: &Verdict) -> String {
    let weakening = &verdict.entry.weakening;
    let mut text = String::new();
    for (index, found) in weakening.iter().take(WEAKENING_LINES).enumerate() {
        text += &format!(
            "{} {}\n",
            style("weakened:").yellow().bold(),
            found.describe()
        );
        if index < FINDINGS_SHOWN
            && !verdict.passed()
            && !found.is_approved()
            && !found.detail.is_empty()
        {
            let start: Vec<_> = found.detail.lines().take(TAIL_LINES).collect();
            text += &(indented(&painted_diff(&start.join("\n")), 4) + "\n");
        }
    }
    if let Some(more @ 1..) = weakening.len().checked_sub(WEAKENING_LINES) {
        text += &format!("{} and {more} more\n", style("weakened:").yellow().bold());
    }
    let left_out = verdict.entry.verification.left_out.iter();
    for checks in left_out.filter(|it| it.why != Omission::Covered) {
        text += &format!("{} {checks}\n", style("left out:").dim());
    }
    for note in &verdict.notes {
        text += &format!("{} {note}\n", style("note:").cyan().bold());
    }
    text
}

pub(super) fn how_to_approve(verdict: &Verdict) -> String {
    let Some(gate) = &verdict.gate else {
        return String::new();
    };
    format!(
        "If this is meant, a person can read it with `loopgen inbox {gate}`, and accept it \
         with\n  loopgen decide {gate} approve\nor refuse it with `reject`. An agent cannot: it \
         undoes what was found, or stops and tells the person.\n"
    )
}

fn conclusion(
    verdict: &Verdict,
    outcome: &Outcome<'_>,
    closing: Option<String>,
    rules: &Rules,
    root: &Root,
) -> String {
    let entry = &verdict.entry;
    let mut text = if entry.passed {
        let tree = short(entry.git.tree.as_deref().unwrap_or_default());
        let checks = count(verdict.outputs.len(), "check");
        format!(
            "{} {}: {checks} passed on tree {tree}{}\n",
            style("PASS").green().bold(),
            entry.loop_id,
            entry.reservations()
        )
    } else if entry.waiting {
        let findings = count(entry.unapproved().count(), "finding");
        let word = style(verdict.word()).yellow().bold();
        format!(
            "{word} {}: the checks pass, and a person must rule on {findings}\n",
            entry.loop_id
        )
    } else {
        format!("{} {}\n", style(verdict.word()).red().bold(), entry.loop_id)
    };
    for failure in &entry.failures {
        text += &format!("  - {}\n", failure.message);
    }
    let limit = rules.spec.stop_criteria.max_iterations;
    match outcome.failures_since_pass {
        None => text += "This was a dry run: nothing was recorded.\n",
        Some(_) if entry.result() != RunResult::Failed || closing.is_some() => {}
        Some(failures) if outcome.must_ask => {
            let runs = count(failures, "failed run");
            let advice = style("Stop and ask a person.").bold();
            text += &format!(
                "{advice} That is {runs} since the last pass, and `maxIterations` is {limit}.\n{WAY_OUT}\n"
            );
        }
        Some(failures) => text += &format!("Failed attempt {failures} of {limit}.\n{WAY_OUT}\n"),
    }
    text += &how_to_approve(verdict);
    text.extend(closing);
    if entry.passed && outcome.recorded && active::is_begun_by_hand(root, &entry.loop_id) {
        text += "The loop stays active, and keeps its base, until `loopgen begin --end`.\n";
    }
    if let Some(report) = &outcome.report {
        let path = root.path().join(report);
        let here = std::env::current_dir().unwrap_or_default();
        let shown = path.strip_prefix(here).unwrap_or(&path).to_string_lossy();
        text += &format!(
            "Report: {}\n",
            shown.replace(std::path::MAIN_SEPARATOR, "/")
        );
    }
    text
}
