//! A child and everything that it starts.
//!
//! The tree is a process group on Unix and a job object on Windows. A process can leave its group,
//! so each also inherits a marker variable by which it can still be found.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap};
use uuid::Uuid;

use super::marked;
#[cfg(unix)]
use super::watchdog::Watchdog;

pub(super) struct Tree {
    child: Box<dyn ChildWrapper>,
    marker: String,
    #[cfg(unix)]
    _watchdog: Option<Watchdog>,
}

impl Tree {
    /// A tree that is `watched` ends even if loopgen is killed.
    pub(super) fn spawn(mut command: Command, watched: bool) -> io::Result<Self> {
        let job = Uuid::new_v4();
        let marker = marker(job);
        command.env(&marker, "1");
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        {
            let mut watchdog = watched.then(|| Watchdog::start(job)).transpose()?;
            let child = command
                .wrap(process_wrap::std::ProcessGroup::leader())
                .spawn()?;
            if let Some(watchdog) = &mut watchdog {
                watchdog.watch(child.id());
            }
            Ok(Self {
                child,
                marker,
                _watchdog: watchdog,
            })
        }
        #[cfg(windows)]
        {
            if watched {
                command.wrap(process_wrap::std::KillOnDrop);
            }
            Ok(Self {
                child: command.wrap(process_wrap::std::JobObject).spawn()?,
                marker,
            })
        }
    }

    pub(super) fn take_pipes(
        &mut self,
    ) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (
            self.child.stdin().take(),
            self.child.stdout().take(),
            self.child.stderr().take(),
        )
    }

    /// The exit of the first process alone.
    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.inner_mut().try_wait()
    }

    /// Ends what the child left running in its group. Daemons that detached on purpose, such as
    /// build servers, stay.
    pub(super) fn end_leftovers(&mut self) {
        // This fails when the group is already empty.
        let _ = self.child.start_kill();
    }

    /// Ends every process, after giving the group a moment to remove its lock files. It passes that
    /// in calls of `wait`.
    #[cfg_attr(not(unix), expect(unused, reason = "only a signal gives that moment"))]
    pub(super) fn end(&mut self, mut wait: impl FnMut()) {
        #[cfg(unix)]
        if self.child.signal(signal_hook::consts::SIGTERM).is_ok() {
            let asked = std::time::Instant::now();
            while asked.elapsed().as_secs() < 1 && matches!(self.try_wait(), Ok(None)) {
                wait();
            }
        }
        self.end_leftovers();
        marked::kill(&self.marker);
        let _ = self.child.inner_mut().wait();
    }
}

/// Ends what is left of a job whose loopgen was killed.
pub(crate) fn end_job(job: Uuid) {
    marked::terminate(&marker(job));
}

fn marker(job: Uuid) -> String {
    format!("{}{}", marked::PREFIX, job.simple())
}
