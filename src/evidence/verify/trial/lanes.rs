//! Runs a trial's checks, each on a thread of its own, and hands each to the trial as it ends.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use loopgen_ir::Check;
use regex::Regex;

use super::Trial;
use super::earlier::fails_again;
use super::schedule::Schedule;
use crate::base::error::{Error, Result};
use crate::base::process::Cancellation;
use crate::base::text::regex;
use crate::evidence::findings::idle_targets;
use crate::evidence::ledger::FailureKind;
use crate::evidence::results::{Only, Test};
use crate::evidence::verify::by_test::{Bench, Ran, files_of};
use crate::evidence::verify::checks::CheckEvent;
use crate::evidence::verify::rules::Shortcuts;

/// After a failure that an agent waits for, the others have this long to add theirs.
const GRACE: Duration = Duration::from_secs(1);
/// How many pieces of output may wait to be shown.
const BACKLOG: usize = 64;

static COLLISION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i-u)EADDRINUSE|(?:address|port \d+ is) already in use|database is locked|database [\w\x22.-]+ (?:already exists|is being accessed)|Text file busy|ETXTBSY|parallel golangci-lint",
    )
});

/// What is known of a check, by its place in the loop.
#[derive(Default)]
pub(super) struct Slot {
    /// Its result, which it may have from the start.
    pub(super) ran: Option<Ran>,
    /// The tests to try first, until they have been.
    pub(super) suspects: Vec<Test>,
    /// The targets that looked up to date before it ran.
    idle: BTreeSet<String>,
}

enum News {
    Output(String),
    Ended(usize, Box<Result<Ran>>),
}

pub(super) struct Lanes<'a, 'b> {
    pub(super) checks: &'a [Check],
    pub(super) bench: &'b mut Bench<'a>,
    pub(super) schedule: Schedule,
    pub(super) slots: &'b mut [Slot],
    /// Stops the checks, and not the trial.
    pub(super) cancellation: Cancellation,
}

impl<'a> Lanes<'a, '_> {
    pub(super) fn run(mut self, trial: &mut Trial<'_>) -> Result<()> {
        thread::scope(|threads| {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.drive(trial, threads)));
            // The scope waits for every check that still runs.
            self.cancellation.request();
            outcome.unwrap_or_else(|crash| resume_unwind(crash))
        })
    }

    fn drive<'s>(&mut self, trial: &mut Trial<'_>, threads: &'s thread::Scope<'s, '_>) -> Result<()>
    where
        'a: 's,
    {
        let (sender, inbox) = mpsc::sync_channel(BACKLOG);
        let mut last_call: Option<Instant> = None;
        loop {
            while last_call.is_none()
                && let Some(next) = self
                    .schedule
                    .start(|at| !self.slots[at].suspects.is_empty())
            {
                if let Some(reused) = &self.slots[next].ran {
                    self.bench.tell(CheckEvent::Finished(&reused.result));
                    self.schedule.finish(next);
                    continue;
                }
                let check = &self.checks[next];
                self.slots[next].idle = idle_targets(trial.trees, trial.tree, &check.command)?;
                self.bench.tell(CheckEvent::Started {
                    command: &trial.mask.apply(&check.command),
                    has_company: self.schedule.is_parallel(),
                });
                self.spawn(next, threads, &sender)?;
            }
            if self.schedule.running() == 0 {
                return Ok(());
            }
            let patience = match last_call {
                Some(end) if !self.cancellation.is_requested() => {
                    end.saturating_duration_since(Instant::now())
                }
                _ => Duration::MAX,
            };
            match inbox.recv_timeout(patience) {
                Ok(News::Output(text)) => self.bench.tell(CheckEvent::Output(&text)),
                Ok(News::Ended(at, ran)) => {
                    let mut ran = (*ran)?;
                    let suspects = std::mem::take(&mut self.slots[at].suspects);
                    ran.result.partial = !suspects.is_empty() && fails_again(&suspects, &ran);
                    if !suspects.is_empty() && !ran.result.partial && ran.result.exit_code.is_some()
                    {
                        self.spawn(at, threads, &sender)?;
                    } else if let Some(grace) = self.settle(trial, at, ran)? {
                        let end = Instant::now() + grace;
                        last_call = Some(last_call.map_or(end, |earlier| earlier.min(end)));
                    }
                }
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                    self.cancellation.request();
                }
            }
        }
    }

    fn spawn<'s>(
        &mut self,
        at: usize,
        threads: &'s thread::Scope<'s, '_>,
        sender: &SyncSender<News>,
    ) -> Result<()>
    where
        'a: 's,
    {
        let suspects = &self.slots[at].suspects;
        let files = files_of(suspects);
        let only = match &files {
            _ if suspects.is_empty() => Only::All,
            Some(files) => Only::Files(files),
            None => Only::Tests(suspects),
        };
        let mut launch = self.bench.launch(&self.checks[at], only)?;
        let is_shown = !self.schedule.is_parallel();
        let cancellation = self.cancellation.clone();
        let sender = sender.clone();
        // A message is lost only once the trial has ended in an error.
        let work = move || {
            let mut hear = |text: &str| {
                if is_shown {
                    let _ = sender.send(News::Output(text.to_owned()));
                }
            };
            let ran = catch_unwind(AssertUnwindSafe(|| launch.run(&cancellation, &mut hear)));
            let ran =
                ran.unwrap_or_else(|_| Err(Error::new("loopgen crashed while it ran a check")));
            let _ = sender.send(News::Ended(at, Box::new(ran)));
        };
        let started = thread::Builder::new().spawn_scoped(threads, work);
        started
            .map(drop)
            .map_err(|error| Error::io("start", "a thread", &error))
    }

    /// Returns how long the others may go on, if no more are to start.
    fn settle(&mut self, trial: &mut Trial<'_>, at: usize, ran: Ran) -> Result<Option<Duration>> {
        let check = &self.checks[at];
        let label = ran.result.label();
        if ran.result.interrupted && !trial.trees.git.cancellation.is_requested() {
            self.bench.tell(CheckEvent::Dropped(&ran.result, "stopped"));
            self.schedule.finish(at);
            trial.can_go_on(&ran);
            return Ok(Some(Duration::ZERO));
        }
        if matches!(ran.result.exit_code, Some(1..))
            && COLLISION.is_match(&ran.output)
            && self.schedule.isolate(at)
        {
            self.bench
                .tell(CheckEvent::Dropped(&ran.result, "to run again by itself"));
            let note = format!(
                "`{label}` found a port, a file or a database taken, so it ran again by itself"
            );
            trial.verdict.notes.push(note);
            return Ok((!trial.can_go_on(&ran)).then_some(Duration::ZERO));
        }
        let ran = self.bench.weigh_first_run(check, ran, &mut trial.verdict)?;
        self.bench.tell(CheckEvent::Finished(&ran.result));
        if self.schedule.is_parallel() {
            self.bench.tell(CheckEvent::Output(&ran.output));
        }
        trial.take_result(
            self.bench,
            check,
            &ran,
            std::mem::take(&mut self.slots[at].idle),
        );
        let can_go_on = trial.can_go_on(&ran);
        self.slots[at].ran = Some(ran);
        self.schedule.finish(at);

        let mut failures = trial.verdict.entry.failures.iter();
        let is_hurried = trial.shortcuts == Shortcuts::ForAgent
            && self.schedule.is_parallel()
            && failures.any(|failure| failure.kind == FailureKind::CheckFailed);
        Ok(if can_go_on {
            is_hurried.then_some(GRACE)
        } else {
            Some(Duration::ZERO)
        })
    }
}
