//! The project's own commands in a run: `install`, check steps, and the ledger entry that they lead to.

use std::time::Instant;

use loopgen_ir::Check;
use loopgen_ir::workflow::Checks;
use serde_json::json;

use super::event::{Ending, Event, Origin, Outcome};
use super::rules;
use super::runner::{Progress, Watch, Work};
use super::state::Run;
use super::workspace::Workspace;
use crate::budget::{Limit, Spend};
use crate::error::{Error, Result};
use crate::git::{self, GitPath};
use crate::ledger::{Entry, Failure, Ledger, Mode, RulesSource};
use crate::project::{self, records};
use crate::verify::{self, Base, Mask, Rules, Verdict};
use crate::{clock, process};

pub(super) fn install(run: &Run, workspace: &Workspace<'_>, command: &str, watch: Watch<'_>) -> Result<()> {
    let check = Check { name: Some("install".to_owned()), command: command.to_owned() };
    let (folder, timeout) = (workspace.root().path(), run.setup.rules.stop_criteria.timeout());
    let mask = Mask::from_environment();
    let (result, output) =
        verify::run_check(&check, folder, timeout, &mask, &mut |event| watch(Progress::Check(event)))?;
    if result.interrupted {
        return Err(Error::Interrupted);
    } else if result.succeeded() {
        return Ok(());
    }
    let lines =
        [format!("`{}` {}", result.command, result.outcome())].into_iter().chain(verify::last_lines(&output, 15));
    Err(Error::new(lines.collect::<Vec<_>>().join("\n  ")).help(format!("make it work in {}", folder.display())))
}

pub(super) fn run(work: &Work<'_>, checks: &Checks, watch: Watch<'_>) -> Result<Event> {
    let Work { run, workspace, step, tree, .. } = *work;
    let started = Instant::now();
    let checks = rules::commands_of(run, checks).map_err(|lack| Error::new(format!("`{step}` needs {lack}")))?;
    let mut rules = rules_of(run, checks)?;
    let minutes_left = run.budget().time().saturating_sub(run.spend.time()).as_secs_f64() / 60.0;
    let timeout = &mut rules.spec.stop_criteria.timeout_minutes;
    let is_budget_shorter = minutes_left < *timeout;
    *timeout = timeout.min(minutes_left);

    let (base, earlier) = (Base::at(&run.setup.base), run.forbidden_files.as_ref());
    let verdict = verify::judge(&workspace.trees, &rules, &base, earlier, &mut |event| watch(Progress::Check(event)));
    process::undisturbed(|| set_aside_leftovers(run, workspace, watch))?;
    let (verdict, spend) = (verdict?, Spend::default().taking(started.elapsed()));
    watch(Progress::Judged(&verdict));
    Ok(if verdict.entry.interrupted {
        Event::Halted { halt: Error::Interrupted.into(), spend, conversation: None }
    } else if is_budget_shorter && verdict.checks().any(|(check, _)| check.timed_out) {
        Event::CutShort { limit: Limit::Minutes, spend, conversation: None }
    } else {
        let tree = verdict.entry.git.tree.clone().unwrap_or_else(|| tree.to_owned());
        Event::Checked { report: report(&verdict), entry: Box::new(verdict.entry), tree, spend }
    })
}

/// Moves the files that checks wrote, and git does not ignore, out of the tree, so that they are not taken for work.
///
/// All else was committed before the checks began, but for forbidden files, which must stay to be found.
pub(super) fn set_aside_leftovers(run: &Run, workspace: &Workspace<'_>, watch: Watch<'_>) -> Result<()> {
    if run.setup.branch.is_none() {
        return Ok(());
    }
    let git = workspace.git();
    let listing = git.bytes(&["ls-files", "-z", "--others", "--exclude-standard"])?;
    let forbidden = workspace.forbidden_among(&rules::judge(run, Vec::new()), &listing)?;
    let paths: Vec<GitPath> =
        git::fields(&listing).map(GitPath::from).filter(|path| !forbidden.contains(path)).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let aside = project::local_folder(workspace.root(), &format!("left-by-checks/{}", run.attempts.len()))?;
    let names = verify::listing(&paths.iter().map(ToString::to_string).collect::<Vec<_>>());
    watch(Progress::Warning(&format!(
        "git does not ignore what the checks wrote ({names}); it is now in {}",
        aside.display()
    )));
    for path in paths {
        let (from, to) = (git.folder().join(path.to_native()), aside.join(path.to_native()));
        let moved = to.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::rename(&from, &to));
        moved.map_err(|error| Error::io("move", &from, &error))?;
    }
    Ok(())
}

/// Commits an entry about the present tree, unless the run's last one says the same, and returns its hash.
pub(super) fn enter_in_ledger(run: &Run, workspace: &Workspace<'_>, ending: Option<&Ending>) -> Result<String> {
    let mut entry = entry(run, workspace, ending)?;
    let ledger = Ledger::open(workspace.root())?;
    let is_ours = |entry: &Entry| entry.extra.get("workflow").is_some_and(|workflow| workflow["run"] == run.id());
    match ledger.find_recent(&entry.loop_id, is_ours)? {
        Some(last) if last.git.tree == entry.git.tree && last.passed == entry.passed => entry = last,
        _ => ledger.append(&mut entry)?,
    }
    records::ensure_git_files(workspace.root())?;
    if run.setup.branch.is_some() {
        // A pattern such as `*.jsonl` must not keep the evidence off the branch.
        let ledger = workspace.root().resolve(loopgen_ir::paths::LEDGER)?;
        git::stdout("add", workspace.git().job(["--literal-pathspecs", "add", "--force", "--"]).args([ledger]).run()?)?;
    }
    let message = format!("Record {} run {} in the ledger\n", run.setup.workflow.name, run.id());
    workspace.commit(&rules::judge(run, Vec::new()), &message)?;
    Ok(entry.hash)
}

/// What the check steps found on the present tree. How the run ended can turn a pass into a failure, and not back.
fn entry(run: &Run, workspace: &Workspace<'_>, ending: Option<&Ending>) -> Result<Entry> {
    let tree = workspace.tree()?;
    let on_this_tree = run.checks().into_iter().filter(|check| check.tree == tree);
    let joined = on_this_tree.filter_map(|check| check.entry.as_deref().cloned()).reduce(|mut first, mut next| {
        first.passed &= next.passed;
        first.verification.passed &= next.verification.passed;
        first.verification.commands.append(&mut next.verification.commands);
        first.failures.append(&mut next.failures);
        first
    });
    let mut entry = joined.map_or_else(|| unverified(run, workspace).map(|verdict| verdict.entry), Ok)?;
    if let Some(ending) = ending.filter(|ending| matches!(ending.outcome, Outcome::Failed | Outcome::Cancelled)) {
        let message = Mask::from_environment().apply(&ending.reason);
        entry.failures.push(Failure { kind: format!("run-{}", ending.outcome), message });
        (entry.passed, entry.interrupted) = (false, ending.outcome == Outcome::Cancelled);
    }
    let decisions = run.questions.iter().filter_map(|question| {
        let decision = question.decision.as_ref()?;
        Some(json!({ "step": question.step, "choice": decision.choice, "by": decision.by, "tree": decision.tree }))
    });
    let history = json!({ "run": run.id(), "spend": run.spend, "decisions": decisions.collect::<Vec<_>>() });
    entry.extra.insert("workflow".to_owned(), history);
    (entry.entry_id, entry.timestamp, entry.mode) = (uuid::Uuid::new_v4().to_string(), clock::now()?, Mode::Workflow);
    entry.iterations =
        u32::try_from(run.outputs.iter().filter(|output| output.entry.is_some()).count()).unwrap_or(u32::MAX);
    Ok(entry)
}

/// With nothing to run, the verifier still finds what changed, what is forbidden and what is weakened.
pub(super) fn unverified(run: &Run, workspace: &Workspace<'_>) -> Result<Verdict> {
    let (rules, base) = (rules_of(run, Vec::new())?, Base::at(&run.setup.base));
    let mut verdict = verify::judge(&workspace.trees, &rules, &base, run.forbidden_files.as_ref(), &mut |_| {})?;
    verdict.entry.failures.retain(|failure| failure.kind != "draft");
    verdict.fail("unverified", "no check ran on this tree");
    Ok(verdict)
}

fn rules_of(run: &Run, checks: Vec<Check>) -> Result<Rules> {
    if let Some(mut driven) = run.setup.driven.clone() {
        driven.spec = rules::judge(run, checks);
        return Ok(*driven);
    }
    let source = if run.setup.rules_origin == Origin::Base { RulesSource::Base } else { RulesSource::New };
    Rules::new(run.setup.rules.name.as_deref().unwrap_or_default(), rules::judge(run, checks), source)
}

/// A check step's output, for agents and people alike.
pub(super) fn report(verdict: &Verdict) -> String {
    let lines: Vec<String> =
        verdict.checks().map(|(check, _)| format!("`{}` {}", check.command, check.outcome())).collect();
    let mut rest = verdict.clone();
    rest.entry.failures.retain(|failure| failure.kind != "check-failed");
    format!("{}\n\n{}", lines.join("\n"), rest.feedback().trim_start()).trim_end().to_owned()
}
