//! The loop that takes a run as far as it can go without a person.
//!
//! A step's start is on the disk before it does anything, and its result before the next step
//! starts. So after a crash only the step that was under way is done again, and each kind of step
//! is written to bear that.

use std::time::Duration;

use loopgen_ir::workflow::{Access, Action};

use super::event::{Entrant, Halt, HaltCause, RunEnding, RunEvent, WhyAsked};
use super::ignored::Author;
use super::progress::{RunProgress, RunWatcher};
use super::state::{NextMove, Recorder, Run, StepTask};
use super::store::{POLL, RunHandle};
use super::workspace::{StepContext, Workspace};
use super::{
    admission, attempts, changes, check, commit, leftovers, notify, ports, prepare, pull_request,
    record, rules, team_report, trespass, turn,
};
use crate::base::error::{Error, Result};
use crate::base::mask::Mask;
use crate::base::process::{Cancellation, Detached, SignalGuard};
use crate::base::spend::Spend;
use crate::base::text::title;
use crate::base::{clock, fs};
use crate::evidence::gate;
use crate::evidence::verify::{self, Fingerprint};

/// How long a runner that has just opened a gate may take to let go of the run.
const HANDOVER: Duration = Duration::from_secs(3);

/// How often a runner that waits for an engine looks at the clock and the journal.
const NAP: Duration = Duration::from_millis(200);

/// Among the run's files. Only a runner that is killed leaves it behind.
pub(super) const AT_WORK: &str = "at-work";

/// Works on a run until it ends, waits for a person or halts. Leaves it alone if another process is
/// doing that.
pub(crate) fn drive(handle: &RunHandle, watch: RunWatcher<'_>) -> Result<Run> {
    gate::require_person("resume a run")?;
    fs::temporary::gather();
    let Some(lock) = handle.hold(HANDOVER)? else {
        return handle.load();
    };
    let before = handle.journal_length();
    let rested = drive_held(handle, watch);
    // Whoever is notified may decide at once.
    drop(lock);
    if handle.journal_length() != before
        && let Ok(run) = rested.clone().or_else(|_| handle.load())
        && run.settings.can_ask
    {
        notify::send(handle, &run, watch);
    }
    rested
}

/// Has a process in the background [`drive`] the run, and returns once it does.
pub(crate) fn detach(handle: &RunHandle) -> Result<()> {
    gate::require_person("resume a run")?;
    // Here a refusal can still be seen.
    enforce_policy(handle)?;
    let before = handle.records()?.len();
    let log = handle.path("runner.log");
    let runner = Detached::start(
        &["workflow", "resume", "--keep-paused", &handle.id],
        handle.store.home.path(),
        &log,
    )?;
    while !runner.has_exited() && !handle.is_running() {
        std::thread::sleep(POLL);
    }
    if handle.is_running()
        || handle.records()?.len() > before
        || handle.load()?.next() == NextMove::Rest
    {
        return Ok(());
    }
    Err(Error::new(format!(
        "run {} could not go on in the background",
        handle.id
    ))
    .help(format!("see {}", log.display())))
}

/// The caller holds the runner's lock.
pub(super) fn drive_held(handle: &RunHandle, watch: RunWatcher<'_>) -> Result<Run> {
    let _signals = SignalGuard::new();
    fs::temporary::sweep();
    let run = handle.load()?;
    if run.ending().is_some() {
        return Ok(run);
    }
    let mut runner = Runner {
        handle,
        cancellation: handle.cancellation(&run),
        watch,
    };
    let sign = handle.path(AT_WORK);
    if sign.exists() || run.under_way().is_some() {
        runner.recover(&run)?;
    }
    fs::write_atomic(&sign, b"")?;
    let rested = runner.go();
    // A worktree that is gone or broken has been reported by whatever needed it.
    let _ = Workspace::open(&run.setup, &Cancellation::NEVER)
        .and_then(|workspace| workspace.hand_to(Author::Person));
    std::fs::remove_file(&sign).map_err(|error| Error::io("remove", &sign, &error))?;
    if rested
        .as_ref()
        .is_ok_and(|run| run.ending().is_some() && run.settings.recorder == Recorder::Runner)
    {
        team_report::send(runner.watch);
    }
    rested
}

/// Brings the run's policy up to date, and fails if it forbids what lies ahead.
fn enforce_policy(handle: &RunHandle) -> Result<Run> {
    let run = handle.load()?;
    if run.is_over() || run.next() == NextMove::Rest {
        return Ok(run);
    }
    let policy = run
        .policy
        .tightened_by(&verify::rules::policy(&handle.store.home)?);
    let mut locked = handle.lock()?;
    if policy != locked.state.policy {
        locked.append(RunEvent::Tightened { policy })?;
    }
    let run = locked.unlock();
    admission::admit(&run).map(|()| run)
}

struct Runner<'a> {
    handle: &'a RunHandle,
    cancellation: Cancellation,
    watch: RunWatcher<'a>,
}

impl Runner<'_> {
    fn record(&mut self, event: RunEvent) -> Result<Run> {
        let mut locked = self.handle.lock()?;
        let record = locked.append(event)?;
        let run = locked.unlock();
        (self.watch)(RunProgress::Recorded(&run, &record.event));
        Ok(run)
    }

    fn go(&mut self) -> Result<Run> {
        let mut run = enforce_policy(self.handle)?;
        loop {
            let event = match run.next() {
                NextMove::Rest => return Ok(run),
                NextMove::Finish(ending) => {
                    let ended = self.finish(&run, ending)?;
                    if run.settings.recorder != Recorder::Nobody {
                        team_report::queue(
                            &self.handle.store.home,
                            self.handle,
                            &run,
                            ending.outcome,
                            self.watch,
                        );
                    }
                    ended
                }
                NextMove::GiveUp(ending) => RunEvent::Stopping { ending },
                NextMove::Prepare => {
                    prepare::run(self.handle, &run, &self.cancellation, self.watch)
                        .unwrap_or_else(halted)
                }
                NextMove::Adopt(entrant) => self.adopt(&run, entrant).unwrap_or_else(halted),
                NextMove::Clear => attempts::clear(self.handle, &run, drive_held, self.watch),
                NextMove::Ask(why) => self.ask(&run, why).unwrap_or_else(halted),
                NextMove::Work(..) if run.delay(clock::now()?).is_some() => {
                    run = self.wait_out(&run)?;
                    if self.cancellation.is_requested() && !run.is_over() {
                        return Ok(run);
                    }
                    continue;
                }
                NextMove::Work(step, task) => self.work(&run, step, task).unwrap_or_else(halted),
            };
            let halts = matches!(event, RunEvent::Halted { .. });
            run = self.record(event)?;
            if halts && !run.is_over() {
                return Ok(run);
            }
        }
    }

    /// Sleeps until an engine of the next step is expected back, or anything else happens, and
    /// returns the run as it is then. It goes by the time of day, which passes while a laptop sleeps.
    fn wait_out(&mut self, run: &Run) -> Result<Run> {
        if let Some(delay) = run.delay(clock::now()?) {
            (self.watch)(RunProgress::Waiting(delay));
        }
        loop {
            let length = self.handle.journal_length();
            let run = self.handle.load()?;
            while self.handle.journal_length() == length {
                let goes_on = matches!(run.next(), NextMove::Work(..));
                if !goes_on
                    || run.delay(clock::now()?).is_none()
                    || self.cancellation.is_requested()
                {
                    return Ok(run);
                }
                std::thread::sleep(NAP);
            }
        }
    }

    /// Clears up after a runner that was killed, whose processes would otherwise work on beside the
    /// new ones.
    fn recover(&mut self, run: &Run) -> Result<()> {
        self.cancellation.end_processes();
        let workspace = Workspace::open(&run.setup, &Cancellation::NEVER).ok();
        workspace.iter().try_for_each(Workspace::unlock_index)?;
        if let Some(mut ignored) = workspace.as_ref().and_then(Workspace::ignored) {
            ignored.recover()?;
        }
        let Some(attempt) = run.under_way() else {
            return Ok(());
        };
        let mut halt = Halt {
            message: "its runner was killed".to_owned(),
            help: None,
            cause: HaltCause::Interruption,
        };
        if let Some(workspace) = &workspace {
            if matches!(run.action(&attempt.step), Some(Action::Check(_))) {
                leftovers::set_aside(run, workspace, leftovers::FOUND_AFTER_KILL, self.watch)?;
            }
            halt = trespass::find(run, workspace, &attempt.step, &attempt.tree)?
                .map_or(halt, Halt::violation);
        }
        // Attempts count their own turns.
        let spend = if run.agent(&attempt.step).is_some() && !run.is_contested() {
            Spend::turn(None, 0)
        } else {
            Spend::default()
        };
        self.record(RunEvent::halted(halt, spend)).map(drop)
    }

    fn work(&mut self, run: &Run, step: &str, task: StepTask<'_>) -> Result<RunEvent> {
        let workspace = Workspace::open(&run.setup, &self.cancellation)?;
        workspace.equip(&self.handle.store.home)?;
        let tree = checkpoint_unless_in_conflict(run, &workspace)?;
        let may_write = matches!(task, StepTask::Turn(agent) if agent.access != Access::Read);
        let look = || Fingerprint::take(&workspace.trees, &rules::loop_of(run));
        let forbidden_files = (may_write && run.forbidden_files.is_none())
            .then(look)
            .transpose()?;
        let now = clock::now()?;
        let run = self.record(RunEvent::Began {
            fallback: matches!(task, StepTask::Turn(agent) if run.falls_back(agent, now)),
            step: step.to_owned(),
            tree: tree.clone(),
            forbidden_files,
        })?;
        let work = StepContext {
            handle: self.handle,
            run: &run,
            workspace: &workspace,
            step,
            tree: &tree,
        };
        match task {
            // It was cancelled since the journal was last read.
            _ if run.is_over() => Err(Error::Interrupted),
            StepTask::Turn(agent) => {
                let taker = run.under_way().and_then(|attempt| run.taker(attempt));
                workspace.hand_to(Author::Agent)?;
                turn::take(&work, taker.as_ref().unwrap_or(agent), self.watch)
            }
            StepTask::Attempts(agent) => attempts::run(&work, agent, drive_held, self.watch),
            StepTask::Check(checks) => check::run(&work, checks, self.watch),
            StepTask::Ship(state) => {
                checkpoint(&run, &workspace)?;
                let run = self.enter_in_ledger(&run, &workspace, None)?;
                pull_request::open(&StepContext { run: &run, ..work }, state, self.watch)
            }
        }
    }

    fn adopt(&self, run: &Run, entrant: &Entrant) -> Result<RunEvent> {
        let workspace = Workspace::open(&run.setup, &self.cancellation)?;
        checkpoint(run, &workspace)?;
        attempts::adopt(self.handle, &workspace, entrant)
    }

    fn ask(&self, run: &Run, why: WhyAsked) -> Result<RunEvent> {
        let tree =
            checkpoint_unless_in_conflict(run, &Workspace::open(&run.setup, &self.cancellation)?)?;
        Ok(RunEvent::Asked {
            gate: run.gate(why, tree, clock::now()?),
            why,
        })
    }

    fn finish(&mut self, run: &Run, ending: &RunEnding) -> Result<RunEvent> {
        // What a step started outside its process group would otherwise outlive the run.
        self.cancellation.end_processes();
        if let Some(branch) = &run.setup.branch {
            ports::release(&branch.worktree);
        }
        // The copy is only for reading later, so a run ends without it too.
        if !run.attempts.is_empty() && run.setup.part.is_none() {
            let _ = changes::keep(self.handle, run);
        }
        // With no step begun there is nothing to keep, and there may be no worktree.
        if run.attempts.is_empty() || run.settings.recorder == Recorder::Caller {
            return Ok(RunEvent::Ended);
        }
        let kept = Workspace::open(&run.setup, &Cancellation::NEVER).and_then(|workspace| {
            checkpoint(run, &workspace)?;
            if run.settings.recorder == Recorder::Runner {
                self.enter_in_ledger(run, &workspace, Some(ending))?;
            }
            Ok(())
        });
        match kept {
            Ok(()) => {}
            // Cancelling is the way out of a run that cannot go on, so nothing may prevent it.
            Err(error) if self.handle.stop_file().exists() => {
                (self.watch)(RunProgress::Warning(&format!(
                    "the end of the run is not committed: {}",
                    error.cause()
                )));
            }
            Err(error) => {
                self.record(halted(error.clone()))?;
                return Err(error);
            }
        }
        Ok(RunEvent::Ended)
    }

    fn enter_in_ledger(
        &mut self,
        run: &Run,
        workspace: &Workspace<'_>,
        ending: Option<&RunEnding>,
    ) -> Result<Run> {
        record::restore(run, workspace, self.watch)?;
        let hash = record::enter(run, workspace, ending)?;
        if run.ledger_entry.as_ref() == Some(&hash) {
            Ok(run.clone())
        } else {
            self.record(RunEvent::Recorded { hash })
        }
    }
}

fn halted(error: Error) -> RunEvent {
    RunEvent::halted(error, Spend::default())
}

/// A conflict stays as it is, for the next agent or a person to resolve.
fn checkpoint_unless_in_conflict(run: &Run, workspace: &Workspace<'_>) -> Result<String> {
    match &run.setup.branch {
        Some(branch) if workspace.conflict()?.is_some() => {
            commit::require_branch(workspace.git(), branch).and_then(|()| workspace.tree())
        }
        _ => checkpoint(run, workspace),
    }
}

/// Commits what has changed since the last step began, and returns the tree.
fn checkpoint(run: &Run, workspace: &Workspace<'_>) -> Result<String> {
    let tree = workspace.tree()?;
    let last = run.attempts.last();
    let finished = run
        .outputs
        .last()
        .filter(|output| last.is_some_and(|attempt| attempt.step == output.step));
    let (subject, origin) = match last {
        None => (
            "Keep what the install command changed".to_owned(),
            "From the set-up".to_owned(),
        ),
        Some(attempt)
            if run.agent(&attempt.step).is_some()
                && finished.is_some_and(|output| output.tree == tree) =>
        {
            let is_first = run
                .attempts
                .first()
                .is_some_and(|first| first.tree == attempt.tree);
            let task = title(&Mask::of(workspace.root()).apply(&run.setup.task));
            let subject = if is_first {
                task
            } else {
                format!("{}: {task}", attempt.step)
            };
            (
                subject,
                format!("Step `{}`, round {},", attempt.step, attempt.round),
            )
        }
        Some(attempt) => (
            "Keep changes that no finished step made".to_owned(),
            format!("Found after step `{}`", attempt.step),
        ),
    };
    workspace.commit(
        &rules::loop_of(run),
        &format!(
            "{subject}\n\n{origin} of {} run {}.\n",
            run.setup.workflow.name,
            run.id()
        ),
    )?;
    Ok(tree)
}
