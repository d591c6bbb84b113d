//! What a running program prints, read from both of its streams as it arrives.

use std::io::{self, Read};
use std::process::{ChildStderr, ChildStdout};
use std::sync::mpsc::RecvTimeoutError;

use super::{POLL, Stream};

const CHUNK_BYTES: usize = 64 << 10;

pub(super) type Chunk = (Stream, Vec<u8>);

/// A run makes many short calls, each of which would take a fifth longer with a thread to a stream.
#[cfg(unix)]
pub(super) struct Output {
    open: Vec<(Stream, io::PipeReader)>,
    buffer: Vec<u8>,
}

#[cfg(unix)]
impl Output {
    pub(super) fn new(stdout: Option<ChildStdout>, stderr: Option<ChildStderr>) -> Self {
        use std::os::fd::OwnedFd;

        let stdout = stdout.map(|pipe| (Stream::Stdout, OwnedFd::from(pipe).into()));
        let stderr = stderr.map(|pipe| (Stream::Stderr, OwnedFd::from(pipe).into()));
        Self {
            open: stdout.into_iter().chain(stderr).collect(),
            buffer: vec![0; CHUNK_BYTES],
        }
    }

    /// The next piece, if one comes within a [`POLL`].
    pub(super) fn next(&mut self) -> Result<Chunk, RecvTimeoutError> {
        use rustix::event::{PollFd, PollFlags, poll};

        while !self.open.is_empty() {
            let pipes = self.open.iter();
            let mut polled: Vec<_> = pipes.map(|it| PollFd::new(&it.1, PollFlags::IN)).collect();
            // A signal ends the wait early, with nothing ready.
            let _ = poll(&mut polled, POLL.try_into().ok().as_ref());
            let ready = polled.iter().position(|it| !it.revents().is_empty());
            let (stream, mut pipe) = self.open.remove(ready.ok_or(RecvTimeoutError::Timeout)?);
            if let Some(bytes) = read(&mut pipe, &mut self.buffer) {
                // It goes last, so that a busy stream cannot keep the other waiting.
                self.open.push((stream, pipe));
                return Ok((stream, bytes));
            }
        }
        Err(RecvTimeoutError::Disconnected)
    }
}

/// Windows cannot wait for one of two pipes.
#[cfg(not(unix))]
pub(super) struct Output(std::sync::mpsc::Receiver<Chunk>);

#[cfg(not(unix))]
impl Output {
    pub(super) fn new(stdout: Option<ChildStdout>, stderr: Option<ChildStderr>) -> Self {
        let (sender, chunks) = std::sync::mpsc::sync_channel(64);
        let forward = |stream, mut pipe: Box<dyn Read + Send>| {
            let sender = sender.clone();
            std::thread::spawn(move || {
                let mut buffer = vec![0; CHUNK_BYTES];
                std::iter::from_fn(|| read(&mut pipe, &mut buffer))
                    .try_for_each(|bytes| sender.send((stream, bytes)))
            });
        };
        if let Some(pipe) = stdout {
            forward(Stream::Stdout, Box::new(pipe));
        }
        if let Some(pipe) = stderr {
            forward(Stream::Stderr, Box::new(pipe));
        }
        Self(chunks)
    }

    /// The next piece, if one comes within a [`POLL`].
    pub(super) fn next(&mut self) -> Result<Chunk, RecvTimeoutError> {
        self.0.recv_timeout(POLL)
    }
}

/// `None` at the end.
fn read(pipe: &mut impl Read, buffer: &mut [u8]) -> Option<Vec<u8>> {
    loop {
        match pipe.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(count @ 1..) => return Some(buffer[..count].to_vec()),
            _ => return None,
        }
    }
}
