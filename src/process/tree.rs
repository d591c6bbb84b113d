//! A child and everything that it starts.
//!
//! The tree is a process group on Unix and a job object on Windows. A process can leave its group, so on Linux each
//! also inherits a marker variable by which it can still be found.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap};

pub(super) struct Tree {
    child: Box<dyn ChildWrapper>,
    marker: String,
}

impl Tree {
    pub(super) fn spawn(mut command: Command) -> io::Result<Self> {
        // The id is in the name, so that the markers of nested jobs add up.
        let marker = format!("LOOPGEN_JOB_{}", uuid::Uuid::new_v4().simple());
        command.env(&marker, "1");
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        Ok(Self { child: command.spawn()?, marker })
    }

    pub(super) fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.child.stdin().take(), self.child.stdout().take(), self.child.stderr().take())
    }

    /// The exit of the first process alone.
    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.inner_mut().try_wait()
    }

    /// Ends what the child left running in its group. Daemons that detached on purpose, such as build servers, stay.
    pub(super) fn end_leftovers(&mut self) {
        // This fails when the group is already empty.
        let _ = self.child.start_kill();
    }

    /// Ends every process, after giving the group a moment to remove its lock files.
    pub(super) fn end(&mut self) {
        #[cfg(unix)]
        if self.child.signal(signal_hook::consts::SIGTERM).is_ok() {
            for _ in 0..100 {
                if !matches!(self.try_wait(), Ok(None)) {
                    break;
                }
                std::thread::sleep(super::POLL);
            }
        }
        self.end_leftovers();
        end_marked(&self.marker);
        let _ = self.child.inner_mut().wait();
    }
}

/// Kills every process whose environment holds the variable `marker`.
#[cfg(target_os = "linux")]
fn end_marked(marker: &str) {
    use rustix::process::{Pid, Signal, kill_process};

    let prefix = format!("{marker}=");
    let carrier = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let environment = std::fs::read(entry.path().join("environ")).ok()?;
        environment.split(|byte| *byte == 0).any(|variable| variable.starts_with(prefix.as_bytes())).then_some(pid)
    };
    // A process may fork while the list is being read, so look again until none is left.
    for _ in 0..100 {
        let pids = std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(carrier);
        if pids.filter(|pid| kill_process(*pid, Signal::KILL).is_ok()).count() == 0 {
            return;
        }
        std::thread::sleep(super::POLL);
    }
}

#[cfg(not(target_os = "linux"))]
fn end_marked(_marker: &str) {}
