//! Driving the runs that are parts of another, at the same time.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::agents::engine::TurnEvent;
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::spend::Spend;
use crate::work::workflow::event::{Delay, RunEvent};
use crate::work::workflow::progress::{RunProgress, RunWatcher};
use crate::work::workflow::state::Run;
use crate::work::workflow::store::{RunHandle, StoredRun};
use crate::work::workflow::workspace::StepContext;

/// Takes a run, whose runner's lock the caller holds, as far as it goes.
pub(in crate::work::workflow) type Drive = fn(&RunHandle, RunWatcher<'_>) -> Result<Run>;

/// How often messages and a request to stop are passed on.
const RELAY: Duration = Duration::from_millis(50);

pub(super) fn load(handle: &RunHandle, ids: &[String]) -> Result<Vec<StoredRun>> {
    let one = |id: &String| {
        let part = handle.store.slot(id)?;
        part.load().map(|run| (part, run))
    };
    ids.iter().map(one).collect()
}

/// All that they cost. The attempts worked at the same time, so they took as long as the slowest.
pub(super) fn spend(parts: &[StoredRun]) -> Spend {
    let mut total = Spend::default();
    let mut slowest = 0;
    for (_, run) in parts {
        if number(run).is_some() {
            slowest = run.spend.millis.max(slowest);
            total += Spend {
                millis: 0,
                ..run.spend
            };
        } else {
            total += run.spend;
        }
    }
    total.millis += slowest;
    total
}

fn number(run: &Run) -> Option<usize> {
    run.setup.part.as_ref()?.number
}

pub(super) fn label(run: &Run) -> String {
    number(run).map_or_else(|| "pick".to_owned(), |number| format!("attempt {number}"))
}

/// What a part's thread has to report.
enum News {
    Recorded(Box<(Run, RunEvent)>),
    Agent(TurnEvent),
    Waiting(Delay),
    Warning(String),
}

impl News {
    fn of(progress: &RunProgress<'_>) -> Option<Self> {
        Some(match *progress {
            RunProgress::Recorded(run, event) => {
                Self::Recorded(Box::new((run.clone(), event.clone())))
            }
            RunProgress::Agent(event) => Self::Agent(event.clone()),
            RunProgress::Waiting(delay) => Self::Waiting(delay.clone()),
            RunProgress::Warning(warning) => Self::Warning(warning.to_owned()),
            _ => return None,
        })
    }

    fn progress(&self) -> RunProgress<'_> {
        match self {
            Self::Recorded(both) => RunProgress::Recorded(&both.0, &both.1),
            Self::Agent(event) => RunProgress::Agent(event),
            Self::Waiting(delay) => RunProgress::Waiting(delay),
            Self::Warning(warning) => RunProgress::Warning(warning),
        }
    }
}

/// Drives each of the runs `ids` on a thread of its own, and returns them as they come to rest.
pub(super) fn side_by_side(
    work: &StepContext<'_>,
    ids: &[String],
    drive: Drive,
    watch: RunWatcher<'_>,
) -> Result<Vec<StoredRun>> {
    let StepContext {
        handle, workspace, ..
    } = *work;
    let parts = load(handle, ids)?;
    relay(handle, ids)?;
    let (sender, news) = mpsc::channel();
    std::thread::scope(|scope| {
        let start = |(part, run): &StoredRun| {
            let part = part.clone();
            let label = label(run);
            let sender = sender.clone();
            scope.spawn(move || {
                let busy = || {
                    Error::new(format!("another process is working on run {}", part.id))
                        .help("wait for it")
                };
                let _hold = part.hold(Duration::from_secs(10))?.ok_or_else(busy)?;
                let mut tell = |progress: RunProgress<'_>| {
                    if let Some(news) = News::of(&progress) {
                        // Whoever listens outlives this thread.
                        let _ = sender.send((label.clone(), news));
                    }
                };
                drive(&part, &mut tell).map(drop)
            })
        };
        let threads: Vec<_> = parts.iter().map(start).collect();
        drop(sender);
        let mut relayed = Ok(());
        let mut seen = Vec::new();
        loop {
            match news.recv_timeout(RELAY) {
                Ok((label, news)) => watch(RunProgress::Part(&label, &news.progress())),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let journals = parts.iter().map(|(part, _)| part).chain([handle]);
            let lengths: Vec<u64> = journals.map(RunHandle::journal_length).collect();
            if lengths != seen {
                seen = lengths;
                relayed = relayed.and(relay(handle, ids));
            }
            // Ctrl-C reaches every thread by itself.
            if workspace.git().cancellation.is_requested() && handle.stop_file().exists() {
                for (part, _) in parts.iter().filter(|(part, _)| !part.stop_file().exists()) {
                    relayed = relayed.and(fs::write_atomic(&part.stop_file(), b""));
                }
            }
        }
        let joined = threads
            .into_iter()
            .map(|thread| (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.fold(relayed, Result::and)
    })?;
    relay(handle, ids)?;
    load(handle, ids)
}

/// Gives each part the messages that it lacks, and notes which of them have reached an agent.
fn relay(handle: &RunHandle, ids: &[String]) -> Result<()> {
    let messages = handle.load()?.messages;
    for id in ids.iter().filter(|_| !messages.is_empty()) {
        let mut part = handle.store.slot(id)?.lock()?;
        let relayed = part
            .state
            .messages
            .iter()
            .filter(|message| message.is_relayed);
        let delivered: Vec<bool> = relayed
            .map(|message| message.delivered_to.is_some())
            .collect();
        if !part.state.is_over() {
            for message in messages.iter().skip(delivered.len()) {
                part.append(RunEvent::Said {
                    text: message.text.clone(),
                    by: message.by.clone(),
                    interrupts: message.interrupts,
                    relayed: true,
                })?;
            }
        }
        // What only the reviewer has heard is still news to whoever does the work.
        if number(&part.unlock()).is_none() {
            continue;
        }
        for (number, _) in (1..)
            .zip(delivered)
            .filter(|(_, is_delivered)| *is_delivered)
        {
            let mut own = handle.lock()?;
            if own
                .state
                .undelivered()
                .any(|(waiting, _)| waiting == number)
            {
                own.append(RunEvent::Delivered { number })?;
            }
        }
    }
    Ok(())
}
