//! The project's own commands in a run: `install` and check steps.

use std::time::Instant;

use loopgen_ir::workflow::Checks;
use loopgen_ir::{Check, Loop, OnWeakening};

use super::event::RunEvent;
use super::ignored::Reinstall;
use super::leftovers::{self, LEFT_BY_CHECKS};
use super::progress::{RunProgress, RunWatcher};
use super::state::Run;
use super::workspace::{self, StepContext, Workspace};
use super::{admission, rules};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::mask::Mask;
use crate::base::shell;
use crate::base::spend::Spend;
use crate::base::text::listing;
use crate::evidence::ledger::FailureKind;
use crate::evidence::verify::{self, Base, Keep, Rules, Terms, Verdict};
use crate::work::budget::Limit;

pub(super) fn install(
    run: &Run,
    workspace: &Workspace<'_>,
    command: &str,
    watch: RunWatcher<'_>,
) -> Result<()> {
    let check = Check::new(Some("install"), command);
    let folder = workspace.root().path();
    let timeout = run.setup.rules.stop_criteria.timeout();
    let mask = Mask::of(workspace.root());
    let allowed = run.time_left();
    let environment = workspace.environment()?;
    let (result, output) = verify::run_check(
        &check,
        folder,
        &environment.variables(),
        timeout.min(allowed),
        &workspace.git().cancellation,
        &mask,
        &mut |event| watch(RunProgress::Check(event)),
    )?;
    if result.interrupted {
        return Err(Error::Interrupted);
    } else if result.succeeded() {
        return Ok(());
    } else if result.timed_out && allowed < timeout {
        let budget = Limit::Minutes.of(&run.budget());
        return Err(Error::new(format!(
            "`{}` took the whole budget of {budget}",
            result.command
        ))
        .help("if it needs longer, cancel the run and start it with more --minutes"));
    }
    let lines = [format!("`{}` {}", result.command, result.outcome())]
        .into_iter()
        .chain(verify::last_lines(&output, 15));
    Err(Error::new(lines.collect::<Vec<_>>().join("\n  "))
        .help(format!("make it work in {}", folder.display())))
}

pub(super) fn run(
    work: &StepContext<'_>,
    checks: &Checks,
    watch: RunWatcher<'_>,
) -> Result<RunEvent> {
    let StepContext {
        run,
        workspace,
        step,
        tree,
        ..
    } = *work;
    let started = Instant::now();
    let checks = rules::commands_of(run, checks)
        .map_err(|lack| Error::new(format!("`{step}` needs {lack}")))?;
    let mut rules = rules_of(run, checks)?;
    rules.spec.require_failing_test |= run.step(step).is_some_and(|step| step.require_failing_test);
    let minutes_left = run.time_left().as_secs_f64() / 60.0;
    let timeout = &mut rules.spec.stop_criteria.timeout_minutes;
    let is_budget_shorter = minutes_left < *timeout;
    *timeout = timeout.min(minutes_left);

    let (mut verdict, mut hidden) = on_the_branch(work, &rules, Reinstall::Needed, watch)?;
    let is_doubtful = workspace
        .ignored()
        .is_some_and(|ignored| ignored.reinstall() == Reinstall::MayHelp);
    let has_failed = verdict.entry.failures.iter().any(|failure| {
        matches!(
            failure.kind,
            FailureKind::CheckFailed | FailureKind::ToolMissing
        )
    });
    if is_doubtful && has_failed && rules::install_command(run).is_some() {
        (verdict, hidden) = on_the_branch(work, &rules, Reinstall::MayHelp, watch)?;
    }
    let spend = Spend::default().taking(started.elapsed());
    watch(RunProgress::Judged(&verdict));
    Ok(if verdict.entry.interrupted {
        RunEvent::halted(Error::Interrupted, spend)
    } else if let Some(error) =
        missing_program(run, workspace.root(), &verdict).filter(|_| run.settings.can_wait)
    {
        RunEvent::halted(admission::in_step(step, error), spend)
    } else if is_budget_shorter && verdict.checks().any(|(check, _)| check.timed_out) {
        RunEvent::CutShort {
            limit: Limit::Minutes,
            spend,
            conversation: None,
        }
    } else {
        let tree = verdict
            .entry
            .git
            .tree
            .clone()
            .unwrap_or_else(|| tree.to_owned());
        let hidden = (!verdict.entry.failures.is_empty() && !hidden.is_empty()).then(|| {
            format!(
                "\n\nThe checks ran without {}, which git ignores and the branch therefore lacks. \
                 What they need must be committed, or made by a check or by the `install` command.",
                listing(&hidden)
            )
        });
        let report = report(&verdict)
            + &hidden
                .or_else(|| stricter_loop(run, &verdict))
                .unwrap_or_default();
        RunEvent::Checked {
            report,
            entry: Box::new(verdict.entry),
            tree,
            spend,
        }
    })
}

/// Judges the worktree as a fresh checkout of its branch would be after `install`, which runs again
/// if there is as much `reason` to. Also returns the ignored files that the checks did without.
fn on_the_branch(
    work: &StepContext<'_>,
    rules: &Rules,
    reason: Reinstall,
    watch: RunWatcher<'_>,
) -> Result<(Verdict, Vec<String>)> {
    let StepContext { run, workspace, .. } = *work;
    let refuse = |kind: FailureKind, message: String| {
        let mut verdict = unverified(run, workspace)?;
        verdict
            .entry
            .failures
            .retain(|failure| failure.kind != FailureKind::Unverified);
        verdict.fail(kind, message);
        Ok((verdict, Vec::new()))
    };
    if let Some(conflict) = workspace.conflict()? {
        return refuse(FailureKind::Unresolved, conflict);
    }
    let mut hidden = Vec::new();
    let mut lacking = Vec::new();
    if let Some(mut ignored) = workspace.ignored() {
        // A forbidden file must stay to be found.
        hidden = ignored
            .hide(
                rules::install_command(run).is_some(),
                workspace.forbids(&rules.spec),
            )?
            .iter()
            .map(ToString::to_string)
            .collect();
        let command = rules::install_command(run).filter(|_| ignored.reinstall() >= reason);
        if let Some(command) = &command {
            workspace.equip(&work.handle.store.home)?;
            match install(run, workspace, command, watch) {
                Err(Error::Message { message, .. }) => {
                    return refuse(FailureKind::InstallFailed, message);
                }
                other => other?,
            }
            workspace.commit(&rules.spec, "Keep what the install command changed\n")?;
        }
        ignored.begin_checks(command.is_some())?;
        lacking = workspace::uncommitted(&workspace.trees)?;
    }

    let verdict = verify::verify(
        &workspace.trees,
        &terms(run, rules.clone()),
        Keep::Nothing,
        |_| {},
        &mut |event| watch(RunProgress::Check(event)),
    );
    leftovers::set_aside(run, workspace, LEFT_BY_CHECKS, watch)?;
    let mut verdict = verdict?;
    if verdict.entry.failures.is_empty() && !lacking.is_empty() {
        let included = workspace.included();
        let is_copy = |name: &String| included.iter().any(|path| path.to_string().ends_with(name));
        let why = if lacking.iter().any(is_copy) {
            "a copy of an ignored file is never committed, so .gitignore must go on ignoring it"
        } else {
            "git is told to overlook them, as by `update-index --assume-unchanged`"
        };
        verdict.fail(
            FailureKind::Uncommitted,
            format!(
                "the branch lacks the changes to {}: {why}",
                listing(&lacking)
            ),
        );
    }
    Ok((verdict, hidden))
}

/// A check that lacks a program says nothing about the work, and no agent can put it right.
fn missing_program(run: &Run, root: &Root, verdict: &Verdict) -> Option<Error> {
    // What a script lacks may be the very bug, so only the first attempt at a check stops for it.
    let is_first = run.checks().is_empty() && run.visit().is_some_and(|visit| !visit.broke_off);
    verdict.checks().find_map(|(check, output)| {
        let label = check.label();
        let words = shell::split(&check.command)
            .into_iter()
            .flat_map(|command| command.words);
        if let Some(program) = words
            .map(|word| word.text)
            .find(|word| check.missing.as_ref() == Some(word))
        {
            let message = format!("`{label}` cannot run, because `{program}` was not found");
            return Some(Error::new(message).help(verify::how_to_install(root, &program)));
        }
        let said = output
            .lines()
            .rfind(|line| line.contains("not found"))
            .filter(|_| check.exit_code == Some(127));
        let said = said.or(check.missing.as_deref()).filter(|_| is_first)?;
        let help = format!(
            "install it for {}; if that is the bug to fix, change nothing",
            run.setup.folder.display()
        );
        Some(Error::new(format!("`{label}` lacks a program: {}", said.trim())).help(help))
    })
}

/// A workflow is judged by its own `onWeakening`, but must not pass in silence what a loop with its
/// checks would fail.
fn stricter_loop(run: &Run, verdict: &Verdict) -> Option<String> {
    let is_tolerated = run.setup.loop_rules.is_none()
        && verdict.passed()
        && verdict.entry.unapproved().next().is_some();
    let has_run = |own: &Check| {
        verdict
            .checks()
            .any(|(check, _)| check.command == own.command)
    };
    let is_stricter =
        |spec: &&Loop| spec.on_weakening != OnWeakening::Warn && spec.checks.iter().any(has_run);
    let spec = run
        .setup
        .rules
        .loops
        .iter()
        .find(is_stricter)
        .filter(|_| is_tolerated)?;
    Some(format!(
        "\n\nThe loop `{}` says `onWeakening: {}`, and would not pass this change.",
        spec.id, spec.on_weakening
    ))
}

/// With nothing to run, the verifier still finds what changed, what is forbidden and what is
/// weakened.
pub(super) fn unverified(run: &Run, workspace: &Workspace<'_>) -> Result<Verdict> {
    let terms = terms(run, rules_of(run, Vec::new())?);
    let mut verdict = verify::verify(&workspace.trees, &terms, Keep::Nothing, |_| {}, &mut |_| {})?;
    verdict
        .entry
        .failures
        .retain(|failure| failure.kind != FailureKind::Draft);
    verdict.fail(FailureKind::Unverified, "no check ran on this tree");
    Ok(verdict)
}

fn terms(run: &Run, rules: Rules) -> Terms {
    Terms {
        base: Base::at(&run.setup.base),
        rules,
        earlier: run.forbidden_files.clone(),
        // Its agents can write the ledger on its branch.
        rulings: run.settings.can_wait.then(|| run.rulings()),
        as_found: None,
        shortcuts: verify::Shortcuts::ForAgent,
    }
}

fn rules_of(run: &Run, checks: Vec<Check>) -> Result<Rules> {
    if let Some(mut given) = run.setup.loop_rules.clone() {
        given.spec = rules::loop_with(run, checks);
        return Ok(*given);
    }
    Rules::unlisted(
        &run.setup.rules,
        run.setup.rules_origin,
        rules::loop_with(run, checks),
    )
}

/// A check step's output, for agents and people alike.
pub(super) fn report(verdict: &Verdict) -> String {
    let lines: Vec<String> = verdict
        .checks()
        .map(|(check, _)| check.summary(&format!("`{}`", check.command)))
        .collect();
    let mut rest = verdict.clone();
    rest.entry
        .failures
        .retain(|failure| failure.kind != FailureKind::CheckFailed);
    format!("{}\n\n{}", lines.join("\n"), rest.feedback().trim_start())
        .trim()
        .to_owned()
}
