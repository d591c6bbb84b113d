//! Runs a trial's checks, and looks at the tree again after each one.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::Duration;

use loopgen_ir::Check;

use super::lanes::Lanes;
use super::reuse::Reuse;
use super::schedule::Schedule;
use super::{Trial, working};
use crate::base::error::{Error, Result};
use crate::base::git;
use crate::base::process::beside;
use crate::base::text::listing;
use crate::evidence::environment::Environment;
use crate::evidence::findings::{idle_targets, reported_idle};
use crate::evidence::ledger::{CommandResult, FailureKind};
use crate::evidence::verify::by_test::{Bench, Inspected, Ran};
use crate::evidence::verify::checks::CheckEvent;
use crate::evidence::verify::missing;
use crate::evidence::verify::watch::Look;

/// The reading of the change waits this long for the checks, whose start it would slow down.
const HEAD_START: Duration = Duration::from_millis(15);

impl Trial<'_> {
    pub(super) fn run_checks(
        &mut self,
        change: &Inspected<'_>,
        environment: &Environment,
        progress: &mut dyn FnMut(CheckEvent<'_>),
    ) -> Result<()> {
        let Self {
            trees, tree, scope, ..
        } = *self;
        let spec = &self.rules.spec;
        let schedule = Schedule::new(&trees.root, spec, &scope.layout);
        let ignored_times = self.ignored_times.take();
        let reuse = Reuse::of(self, ignored_times);
        let mut slots = reuse.recall(&spec.checks, &schedule);
        let mut bench = Bench::new(
            trees,
            (spec, &scope.layout),
            tree,
            change,
            environment,
            self.mask,
            progress,
        );
        let lanes = Lanes {
            checks: &spec.checks,
            bench: &mut bench,
            schedule,
            slots: &mut slots,
            cancellation: trees.git.cancellation.part(),
        };
        let (running, ended) = mpsc::channel::<()>();
        let run = || {
            let _running = running;
            lanes.run(self)
        };
        let (ran, diffstat) = beside(run, move || {
            _ = ended.recv_timeout(HEAD_START);
            change.read();
            trees.summary(&change.base, tree, &change.changes)
        });
        ran?;
        self.take_reading(change, diffstat)?;

        let mut done = Vec::new();
        let mut stopped = Vec::new();
        for (check, slot) in spec.checks.iter().zip(slots) {
            match slot.ran {
                Some(ran) => done.push((check, ran)),
                None => stopped.push(check),
            }
        }
        let ignored_files = self.ignored_files;
        let is_whole = !self.verdict.entry.interrupted;
        let commands = spec.checks.iter().map(|check| check.command.as_str());
        let (reuse, strays) = beside(
            || reuse.after_checks(&done, ignored_files),
            || is_whole.then(|| environment.strays(commands)),
        );
        for stray in strays.transpose()?.into_iter().flatten() {
            self.verdict.fail(FailureKind::WrongTree, stray);
        }
        self.ignored_times = reuse.remember(&done, &self.verdict);
        let mut failures = self.verdict.entry.failures.iter();
        if failures.all(|failure| failure.kind == FailureKind::AlreadyFailing) {
            bench.hold_to_base(&done, &mut self.verdict);
            self.heed_interruption();
        }
        let verification = &mut self.verdict.entry.verification;
        verification.affected = scope.affected_names();
        verification.left_out = scope.left_out(&stopped);
        for (
            check,
            Ran {
                mut result, output, ..
            },
        ) in done
        {
            scope.restore(check, &mut result);
            verification.commands.push(result);
            self.verdict.outputs.push(output);
        }
        self.verdict
            .notes
            .extend(scope.notes.iter().chain(&environment.notes).cloned());
        Ok(())
    }

    /// Adds to the verdict what the change's text shows.
    pub(super) fn take_reading(
        &mut self,
        change: &Inspected<'_>,
        diffstat: Result<String>,
    ) -> Result<()> {
        let entry = &mut self.verdict.entry;
        match (change.read(), diffstat) {
            (Ok(found), Ok(diffstat)) => {
                entry.weakening.splice(..0, found.weakening.iter().cloned());
                entry.changed_files.diffstat = diffstat;
            }
            (Err(Error::Interrupted), _) | (_, Err(Error::Interrupted)) => self.interrupt(),
            (Err(error), _) => return Err(error.clone()),
            (_, Err(error)) => return Err(error),
        }
        Ok(())
    }

    /// Adds to the verdict what a check's result means. `idle` are the targets that looked up to date
    /// before it ran.
    pub(super) fn take_result(
        &mut self,
        bench: &mut Bench<'_>,
        check: &Check,
        ran: &Ran,
        idle: BTreeSet<String>,
    ) {
        let label = ran.result.label();
        if ran.result.succeeded() {
            self.refuse_skipped(check, &label, idle, &ran.output);
        } else if let Some(package) = check.package.as_ref().filter(|_| self.scope.is_gone(check)) {
            let message = format!(
                "`{label}` cannot run, because the package `{package}` is not where the loop file says: a person runs `loopgen scan --update`, and commits that file with the move"
            );
            self.verdict.fail(FailureKind::CheckFailed, message);
        } else if !ran.result.partial && bench.fails_as_at_base(check, ran, &self.verdict) {
            let message = format!("`{label}` fails, as it does without this work's edits");
            self.verdict.fail(FailureKind::AlreadyFailing, message);
        } else {
            self.explain_failure(&ran.result);
        }
    }

    fn explain_failure(&mut self, result: &CommandResult) {
        let label = result.label();
        if result.timed_out {
            let minutes = self.rules.spec.stop_criteria.timeout_minutes;
            let message = format!("`{label}` timed out (`timeoutMinutes` is {minutes})");
            self.verdict.fail(FailureKind::TimedOut, message);
        } else if let Some(program) = &result.missing {
            let advice = missing::advice(&self.trees.root, program);
            let message =
                format!("`{label}` cannot run, because `{program}` was not found: {advice}");
            self.verdict.fail(FailureKind::ToolMissing, message);
        } else if !result.interrupted {
            self.verdict.fail(
                FailureKind::CheckFailed,
                result.summary(&format!("`{label}`")),
            );
        }
    }

    pub(super) fn can_go_on(&mut self, Ran { result, .. }: &Ran) -> bool {
        let label = result.label();
        let looked = self.look_again(&label);
        if self.heed_interruption() {
            return false;
        }
        match looked {
            Ok(()) => return result.exit_code.is_some(),
            Err(Error::Interrupted) => self.interrupt(),
            Err(error) => self.verdict.fail(
                FailureKind::Unverifiable,
                format!("cannot tell what `{label}` changed: {}", error.cause()),
            ),
        }
        false
    }

    fn heed_interruption(&mut self) -> bool {
        let is_requested = self.trees.git.cancellation.is_requested();
        if is_requested {
            self.interrupt();
        }
        is_requested
    }

    fn interrupt(&mut self) {
        if !std::mem::replace(&mut self.verdict.entry.interrupted, true) {
            self.verdict
                .fail(FailureKind::Interrupted, "the run was interrupted");
        }
    }

    fn refuse_skipped(
        &mut self,
        check: &Check,
        label: &str,
        mut idle: BTreeSet<String>,
        output: &str,
    ) {
        // Make runs a target after all if it first had to rebuild what that needs.
        if !idle.is_empty()
            && let Ok(still) = idle_targets(self.trees, self.tree, &check.command)
        {
            idle.retain(|target| still.contains(target));
        }
        idle.extend(reported_idle(self.trees.root.path(), output));
        for target in idle {
            self.verdict.fail(
                FailureKind::CheckSkipped,
                format!(
                    "`{label}` did not run the target `{target}`, because a file or folder has \
                     that name: add `.PHONY: {target}` to the makefile"
                ),
            );
        }
    }

    /// Looking after every check names the one that wrote, and catches a change that the next would
    /// put back.
    fn look_again(&mut self, label: &str) -> Result<()> {
        let Self {
            trees, tree, rules, ..
        } = *self;
        let in_git = || {
            if trees.is_still(tree)? {
                return Ok(Vec::new());
            }
            trees.changes(tree, &working(trees, rules)?)
        };
        let (look, changes) = beside(|| Look::take(&self.guard), in_git);
        let look = look?;
        self.ignored_files = self.ignored_files.filter(|_| look.names == self.look.names);
        let mut on_disk = look.fingerprint.since(&self.look.fingerprint);
        let mut changes = changes?;
        let mut violations = self.guard.violations(self.tree, &changes)?;
        for violation in violations.iter_mut().chain(&mut on_disk) {
            violation.change = violation
                .change
                .take()
                .map(|change| format!("{change} during the checks"));
        }
        self.add_violations(violations);
        self.add_unseen(on_disk);

        // An inner repository's own files say more than its id does.
        changes.retain(|change| change.opaque || !change.involves(git::Mode::Repository));
        let known = &mut self.verdict.entry.verification.changed_by_checks;
        let already = known.iter().cloned().collect::<BTreeSet<_>>();
        let mut edited = Vec::new();
        for change in changes {
            if change.old.is_none() || self.tree.untracked.contains(&change.path) {
                self.left_behind.insert(change.name);
            } else if !already.contains(&change.name) {
                edited.push(change.name);
            }
        }
        if !edited.is_empty() {
            known.extend(edited.iter().cloned());
            let why = "so this is not the tree that was tested: review them and run again";
            let message = format!(
                "tracked files changed while `{label}` ran ({}), {why}",
                listing(&edited)
            );
            self.verdict.fail(FailureKind::TreeChanged, message);
        }
        Ok(())
    }
}
