//! Runs one program to its end, its deadline or its cancellation, and keeps the last of its output.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use super::input::Input;
use super::output::Output;
use super::tree::Tree;
use super::{Cancellation, POLL, SignalGuard, Tail};
use crate::base::error::{Error, Result};

/// When something that has left the process group still holds the pipes, the last output is awaited
/// until this many polls in a row bring none, and for this many in all, which is far more than a
/// pipe and the queue can hold.
const QUIET_POLLS: usize = 25;
const LAST_POLLS: usize = 500;

/// A program to run.
pub(crate) struct Job {
    pub(super) command: Command,
    cancellation: Cancellation,
    input: Option<Vec<u8>>,
    timeout: Option<Duration>,
    keep: usize,
}

/// Why a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// By itself. Death by a signal counts as 128 plus its number, as in a shell.
    Exited(i32),
    TimedOut,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug)]
pub(crate) struct FinishedJob {
    pub(crate) end: End,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    pub(crate) duration: Duration,
}

impl FinishedJob {
    pub(crate) fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

impl Job {
    pub(crate) fn new(program: impl AsRef<OsStr>) -> Self {
        // By itself Windows finds only `NAME.exe`, and npm installs a program as `NAME.cmd`.
        let found = cfg!(windows).then(|| which::which(&program).ok()).flatten();
        Self {
            command: Command::new(found.as_deref().map_or(program.as_ref(), Path::as_os_str)),
            cancellation: Cancellation::BY_SIGNAL,
            input: None,
            timeout: None,
            keep: 1 << 20,
        }
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn dir(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// What the program reads on stdin. Otherwise it reads nothing.
    pub(crate) fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub(crate) fn envs(self, variables: &[(String, OsString)]) -> Self {
        variables
            .iter()
            .fold(self, |job, (name, value)| job.env(name, value))
    }

    /// Ends the job after this long, or as soon as loopgen is killed.
    pub(crate) fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    pub(crate) fn cancelled_by(mut self, cancellation: &Cancellation) -> Self {
        self.cancellation = cancellation.clone();
        self
    }

    /// How many of the last bytes of each stream to keep: 1 MiB unless set.
    pub(crate) fn keep(mut self, bytes: usize) -> Self {
        self.keep = bytes;
        self
    }

    pub(crate) fn run(self) -> Result<FinishedJob> {
        self.stream(|_, _| {})
    }

    /// Runs the job, showing `watch` all of its output as it arrives.
    pub(crate) fn stream(self, mut watch: impl FnMut(Stream, &[u8])) -> Result<FinishedJob> {
        self.attend(|output, input| {
            input.close();
            if let Some((stream, bytes)) = output {
                watch(stream, bytes);
            }
        })
    }

    /// Runs the job with its input held open. `talk` is given stdout as it arrives, and no bytes
    /// at the start and every few milliseconds while there are none.
    pub(crate) fn talk(self, mut talk: impl FnMut(&[u8], &mut Input)) -> Result<FinishedJob> {
        self.input([]).attend(|output, input| match output {
            Some((Stream::Stdout, bytes)) => talk(bytes, input),
            _ => talk(&[], input),
        })
    }

    fn attend(
        mut self,
        mut watch: impl FnMut(Option<(Stream, &[u8])>, &mut Input),
    ) -> Result<FinishedJob> {
        let _signals = SignalGuard::new();
        let started = Instant::now();
        let program = self.command.get_program().to_owned();
        let stdin = if self.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        self.command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .envs(self.cancellation.marker().map(|marker| (marker, "1")));
        let mut tree = Tree::spawn(self.command, self.timeout.is_some())
            .map_err(|error| cannot_run(&program, &error))?;

        let (stdin, stdout, stderr) = tree.take_pipes();
        let mut input = Input::new(stdin);
        input.write(self.input.unwrap_or_default());
        watch(None, &mut input);
        let mut chunks = Output::new(stdout, stderr);

        let mut stdout = Tail::new(self.keep);
        let mut stderr = Tail::new(self.keep);
        let mut take = |chunk: Option<(Stream, Vec<u8>)>, input: &mut Input| {
            let output = chunk.as_ref().map(|(stream, bytes)| (*stream, &bytes[..]));
            watch(output, input);
            match output {
                Some((Stream::Stdout, bytes)) => stdout.push(bytes),
                Some((Stream::Stderr, bytes)) => stderr.push(bytes),
                None => {}
            }
        };
        let mut nap = Duration::from_micros(50);
        let (end, has_exited) = loop {
            match chunks.next() {
                Ok(chunk) => take(Some(chunk), &mut input),
                Err(RecvTimeoutError::Timeout) => take(None, &mut input),
                // The pipes usually close a moment before the exit shows.
                Err(RecvTimeoutError::Disconnected) => {
                    std::thread::sleep(nap);
                    nap = POLL.min(nap * 2);
                }
            }
            if let Some(status) = tree
                .try_wait()
                .map_err(|error| cannot_run(&program, &error))?
            {
                break (End::Exited(exit_code(status)), true);
            } else if self.cancellation.is_requested() {
                break (End::Interrupted, false);
            } else if input.has_outstayed() {
                break (End::Exited(0), false);
            } else if self
                .timeout
                .is_some_and(|timeout| started.elapsed() >= timeout)
            {
                break (End::TimedOut, false);
            }
        };
        if has_exited {
            tree.end_leftovers();
        } else {
            // With a full pipe it could not finish.
            tree.end(|| match chunks.next() {
                Ok(chunk) => take(Some(chunk), &mut input),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(POLL),
            });
        }

        drain(|| chunks.next(), |chunk| take(Some(chunk), &mut input));
        Ok(FinishedJob {
            end,
            stdout: stdout.finish(),
            stderr: stderr.finish(),
            duration: started.elapsed(),
        })
    }
}

/// Polls are counted instead of time, so that a stalled machine or a slow `take` cannot cut a job's
/// output short.
fn drain<T>(mut next: impl FnMut() -> Result<T, RecvTimeoutError>, mut take: impl FnMut(T)) {
    let mut quiet = 0;
    for _ in 0..LAST_POLLS {
        match next() {
            Ok(chunk) => {
                quiet = 0;
                take(chunk);
            }
            Err(RecvTimeoutError::Timeout) if quiet < QUIET_POLLS => quiet += 1,
            Err(_) => return,
        }
    }
}

fn cannot_run(program: &OsStr, error: &io::Error) -> Error {
    let failure = Error::io("run", program, error);
    if error.kind() == io::ErrorKind::NotFound {
        failure.help("install it, or add it to PATH")
    } else {
        failure
    }
}

pub(super) fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn shell(line: &str) -> Job {
        Job::shell(line).unwrap()
    }

    #[test]
    fn output_is_bounded_and_keeps_the_end() {
        let line =
            "i=0; while [ $i -lt 5000 ]; do echo $i; i=$((i+1)); done; echo oops >&2; exit 3";
        let finished = shell(line).keep(10).run().unwrap();
        assert_eq!(finished.end, End::Exited(3));
        assert_eq!(
            (&finished.stdout[..], &finished.stderr[..]),
            (&b"4998\n4999\n"[..], &b"oops\n"[..])
        );
    }

    #[test]
    fn stdin_is_empty_unless_given() {
        let echo = || shell("read -r line; echo \"[$line]\"");
        assert_eq!(echo().run().unwrap().stdout, b"[]\n");
        assert_eq!(echo().input("hi\n").run().unwrap().stdout, b"[hi]\n");
    }

    #[test]
    fn a_program_is_answered_while_it_runs_and_ended_if_it_outstays() {
        let job = shell("echo ready; read -r line; echo \"[$line]\"; exec sleep 1000");
        let finished = job.talk(|heard, input| match heard {
            b"ready\n" => input.write(b"go\n".to_vec()),
            b"[go]\n" => input.dismiss(Duration::ZERO),
            _ => {}
        });
        let finished = finished.unwrap();
        assert!(finished.succeeded());
        assert_eq!(finished.stdout, b"ready\n[go]\n");
    }

    #[test]
    fn one_cancellation_ends_its_jobs_on_every_thread_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let cancellation = Cancellation::by_signal_or_file("threads", folder.path().join("stop"));
        let run = |line: &str, cancellation: &Cancellation| {
            shell(line)
                .dir(folder.path())
                .cancelled_by(cancellation)
                .run()
                .unwrap()
                .end
        };
        std::thread::scope(|threads| {
            let sleepers = [(); 2].map(|()| threads.spawn(|| run("sleep 1000", &cancellation)));
            assert_eq!(
                run(": > stop; sleep 0.1", &cancellation.unheeded()),
                End::Exited(0)
            );
            assert_eq!(run("sleep 0.1", &Cancellation::BY_SIGNAL), End::Exited(0));
            assert_eq!(
                sleepers.map(|sleeper| sleeper.join().unwrap()),
                [End::Interrupted; 2]
            );
        });
    }

    #[test]
    fn a_program_that_is_told_to_end_is_still_heard() {
        let cancellation = Cancellation::NEVER.part();
        let line = "trap 'printf %200000s x; echo last; exit' TERM; echo ready; while :; do sleep 0.05; done";
        let job = shell(line).cancelled_by(&cancellation);
        let finished = job.stream(|_, _| cancellation.request()).unwrap();
        assert_eq!(finished.end, End::Interrupted);
        assert!(finished.stdout.ends_with(b"xlast\n"));
    }

    #[test]
    fn a_background_process_does_not_hold_up_the_job() {
        assert!(shell("sleep 1000 & exit 0").run().unwrap().succeeded());
    }

    #[test]
    fn a_daemon_that_holds_the_pipes_neither_costs_output_nor_holds_up_the_job() {
        let (daemon, chunks) = std::sync::mpsc::channel();
        let mut taken = Vec::new();
        (0..100).for_each(|chunk| daemon.send(chunk).unwrap());
        drain(|| chunks.recv_timeout(POLL), |chunk| taken.push(chunk));
        assert_eq!(taken, (0..100).collect::<Vec<_>>());

        daemon.send(0).unwrap();
        drain(
            || chunks.recv_timeout(POLL),
            |chunk| daemon.send(chunk + 1).unwrap(),
        );
        assert_eq!(chunks.try_recv(), Ok(LAST_POLLS));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_timeout_ends_processes_that_left_the_group() {
        let job = shell("setsid sleep 1000 & echo $!; sleep 1000 & echo $!; wait");
        let finished = job.timeout(Duration::from_secs(1)).run().unwrap();
        assert_eq!(finished.end, End::TimedOut);
        let pids = String::from_utf8(finished.stdout).unwrap();
        assert_eq!(pids.lines().count(), 2);
        for pid in pids.lines() {
            let command_line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            assert!(command_line.is_empty(), "process {pid} is still running");
        }
    }
}
