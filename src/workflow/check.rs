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

/// Among a worktree's local files: what checks wrote.
const LEFT_BY_CHECKS: &str = "left-by-checks";
/// What was new after a runner was killed in a check. A person may have written it since, so `clean` keeps it.
pub(super) const FOUND_AFTER_KILL: &str = "found-after-kill";

pub(super) fn install(run: &Run, workspace: &Workspace<'_>, command: &str, watch: Watch<'_>) -> Result<()> {
    let check = Check::new(Some("install"), command);
    let (folder, timeout) = (workspace.root().path(), run.setup.rules.stop_criteria.timeout());
    let (mask, allowed) = (Mask::from_environment(), run.budget().time());
    let (result, output) =
        verify::run_check(&check, folder, timeout.min(allowed), &mask, &mut |event| watch(Progress::Check(event)))?;
    if result.interrupted {
        return Err(Error::Interrupted);
    } else if result.succeeded() {
        return Ok(());
    } else if result.timed_out && allowed < timeout {
        let budget = Limit::Minutes.of(&run.budget());
        return Err(Error::new(format!("`{}` took the whole budget of {budget}", result.command))
            .help("if it needs longer, cancel the run and start it with more --minutes"));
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
    process::undisturbed(|| set_aside_leftovers(run, workspace, LEFT_BY_CHECKS, watch))?;
    let (verdict, spend) = (verdict?, Spend::default().taking(started.elapsed()));
    watch(Progress::Judged(&verdict));
    Ok(if verdict.entry.interrupted {
        Event::Halted { halt: Error::Interrupted.into(), spend, conversation: None }
    } else if let Some(error) = missing_program(&verdict).filter(|_| run.setup.branch.is_some()) {
        Event::Halted { halt: rules::in_step(step, error).into(), spend, conversation: None }
    } else if is_budget_shorter && verdict.checks().any(|(check, _)| check.timed_out) {
        Event::CutShort { limit: Limit::Minutes, spend, conversation: None }
    } else {
        let tree = verdict.entry.git.tree.clone().unwrap_or_else(|| tree.to_owned());
        Event::Checked { report: report(&verdict), entry: Box::new(verdict.entry), tree, spend }
    })
}

/// A check whose own program the shell could not find says nothing about the work, and no agent can put it right.
fn missing_program(verdict: &Verdict) -> Option<Error> {
    verdict.checks().filter(|(check, _)| check.exit_code == Some(127)).find_map(|(check, output)| {
        let commands = crate::shell::split(&check.command);
        let mut programs = commands.iter().filter_map(|command| Some(&command.words.first()?.text));
        // Shells word it differently, but all name the program between colons.
        let program = programs.find(|program| output.contains(&format!(": {program}: ")))?;
        let message = format!("`{}` cannot run, because `{program}` was not found", check.label());
        Some(Error::new(message).help("install it, or put it on PATH"))
    })
}

/// Moves the files that checks wrote, and git does not ignore, out of the tree, so that they are not taken for work.
///
/// All else was committed before the checks began, but for forbidden files, which must stay to be found.
pub(super) fn set_aside_leftovers(run: &Run, workspace: &Workspace<'_>, folder: &str, watch: Watch<'_>) -> Result<()> {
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
    let aside = project::local_folder(workspace.root(), &format!("{folder}/{}", run.attempts.len()))?;
    let names = verify::listing(&paths.iter().map(ToString::to_string).collect::<Vec<_>>());
    watch(Progress::Warning(&format!(
        "git does not ignore what appeared since the checks began ({names}); it is now in {}",
        aside.display()
    )));
    for path in paths {
        let (from, to) = (git.folder().join(path.to_native()), aside.join(path.to_native()));
        let moved = to.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::rename(&from, &to));
        moved.map_err(|error| Error::io("move", &from, &error))?;
    }
    Ok(())
}

/// Puts the ledger back if it has lost an entry that the branch began with, or that this run made.
pub(super) fn restore_ledger(run: &Run, workspace: &Workspace<'_>, watch: Watch<'_>) -> Result<()> {
    let Some(branch) = &run.setup.branch else { return Ok(()) };
    let (root, mut commit) = (workspace.root(), branch.start.clone());
    let (git, path) = (git::Git::at(root.path()), root.confine(loopgen_ir::paths::LEDGER)?);
    if let Some(hash) = &run.ledger_entry {
        let (mentions, range) = (format!("-S{hash}"), format!("{commit}..HEAD"));
        let commits = git.text(&["log", "--format=%H", "--no-show-signature", &mentions, &range, "--", &path])?;
        commit = commits.lines().next_back().map_or(commit, str::to_owned);
    }
    let Some(blob) = git.ask(&["rev-parse", "--quiet", "--verify", &format!("{commit}:./{path}")])? else {
        return Ok(());
    };
    let (whole, file) = (git.bytes(&["cat-file", "blob", &blob])?, root.resolve(&path)?);
    let now = match std::fs::read(&file) {
        Err(error) if !crate::fs::is_absent(&error) => return Err(Error::io("read", &file, &error)),
        read => read.unwrap_or_default(),
    };
    let kept: std::collections::HashSet<&[u8]> = now.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).collect();
    if whole.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).all(|line| line.is_empty() || kept.contains(line)) {
        return Ok(());
    }
    watch(Progress::Warning(&format!("entries of {path} were removed or edited during the run, and are put back")));
    root.write(&path, &whole)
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
    let joined = joined.map(|mut entry| {
        for label in run.not_run_on(&tree) {
            let message = format!("`{label}` did not run on this tree");
            entry.failures.push(Failure { kind: "unverified".to_owned(), message });
            (entry.passed, entry.verification.passed) = (false, false);
        }
        entry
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
