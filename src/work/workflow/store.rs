//! Finding runs, and starting one.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use uuid::Uuid;

use super::event::{RunEvent, RunRecord, RunSetup};
use super::gist::Gist;
use super::state::Run;
use crate::base::error::{Error, Result};
use crate::base::process::{Cancellation, FileLock};
use crate::base::{clock, fs, hash};
use crate::project;
use crate::work::store::{self, HasRunner, Journaled, Loaded, Slot, Store};

pub(super) const POLL: Duration = Duration::from_millis(20);
const ID_CHARS: usize = 6;

pub(crate) type Runs = Store<Run>;
pub(crate) type RunHandle = Slot<Run>;
pub(crate) type StoredRun = Loaded<Run>;
pub(super) type LockedRun = store::Locked<Run>;

impl Journaled for Run {
    type Record = RunRecord;
    type Gist = Gist;
    const FOLDER: &str = ".loopgen/local/runs";
    const SUFFIX: &str = "/journal.jsonl";

    fn id_in(name: &str) -> Option<&str> {
        name.bytes()
            .all(|byte| byte.is_ascii_hexdigit())
            .then_some(name)
    }

    fn begin(_id: &str, record: RunRecord) -> Option<Self> {
        match record.event {
            RunEvent::Started { setup } => Some(Self::new(*setup, record.at)),
            _ => None,
        }
    }

    fn advance(&mut self, record: RunRecord) {
        self.apply(record);
    }

    fn started_at(&self) -> Timestamp {
        self.started_at
    }

    fn has_ended(&self) -> bool {
        self.ending().is_some()
    }

    fn gist(&self) -> Gist {
        Gist::of(self)
    }

    fn never_started(id: &str) -> Error {
        Error::new(format!("run {id} never started"))
            .help("start it again with `loopgen workflow run`")
    }
}

impl HasRunner for Run {}

impl Runs {
    /// The run whose id is, or starts with, `name`.
    pub(crate) fn find(&self, name: &str) -> Result<RunHandle> {
        if let Some(exact) = Run::id_in(name).and_then(|id| self.slot(id).ok())
            && name.len() == ID_CHARS
            && name == name.to_lowercase()
            && exact.journal_path.exists()
        {
            return Ok(exact);
        }
        let handles = self.slots()?;
        let mut found = handles
            .iter()
            .filter(|handle| !name.is_empty() && handle.id.starts_with(name));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only.clone()),
            (Some(one), Some(other)) => Err(Error::new(format!(
                "`{name}` could be run {} or {}",
                one.id, other.id
            ))
            .help("give the whole id")),
            (None, _) => {
                let known = handles.iter().map(|handle| &handle.id);
                let help =
                    store::near_match(name, known, "`loopgen workflow status` lists the runs");
                Err(Error::new(format!("there is no run `{}`", name.escape_debug())).help(help))
            }
        }
    }

    /// Like [`all`](Self::all), without the runs that are attempts at another's step.
    pub(crate) fn whole(&self) -> Result<(Vec<StoredRun>, Vec<Error>)> {
        let (mut runs, problems) = self.all()?;
        runs.retain(|(_, run)| run.setup.part.is_none());
        Ok((runs, problems))
    }

    /// The run that is meant when none is named: the only one that has not ended, or else the
    /// latest.
    pub(crate) fn current(&self) -> Result<RunHandle> {
        let (runs, mut problems) = self.whole()?;
        let open: Vec<&RunHandle> = runs
            .iter()
            .filter(|(_, run)| run.ending().is_none())
            .map(|(run, _)| run)
            .collect();
        match (open.as_slice(), runs.last()) {
            ([only], _) => Ok((*only).clone()),
            ([], Some((latest, _))) => Ok(latest.clone()),
            ([], None) => Err(problems.pop().unwrap_or_else(|| {
                Error::new("this project has no runs")
                    .help("start one with `loopgen workflow run NAME \"task\"`")
            })),
            (several, _) => {
                let ids: Vec<&str> = several.iter().map(|handle| handle.id.as_str()).collect();
                Err(Error::new(format!(
                    "{} runs have not ended: {}",
                    ids.len(),
                    ids.join(", ")
                ))
                .help("name one"))
            }
        }
    }

    /// Text that changes whenever any run does. It reads only journals that have changed, so it can be
    /// asked for every second.
    pub(crate) fn pulse(&self) -> Result<String> {
        let beat = |handle: &RunHandle| {
            let transcripts = handle.is_running().then(|| {
                handle
                    .path("transcripts")
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|file| file.path().metadata().map_or(0, |metadata| metadata.len()))
                    .sum::<u64>()
            });
            format!(" {transcripts:?}")
        };
        let index = self.swept()?;
        let beats = index.unended.iter().map(|known| beat(&known.slot));
        Ok(index.version.to_string() + &beats.collect::<String>())
    }

    /// Takes an id that no other run has. It names no run until [`RunHandle::start`].
    pub(crate) fn reserve(&self) -> Result<RunHandle> {
        let runs = project::local_folder(&self.home, "runs")?;
        loop {
            let id: String = Uuid::new_v4()
                .simple()
                .to_string()
                .chars()
                .take(ID_CHARS)
                .collect();
            match std::fs::create_dir(runs.join(&id)) {
                Ok(()) => return self.slot(&id),
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(Error::io("create", runs.join(&id), &error)),
            }
        }
    }

    /// Holds each run's worktree under the run's id.
    pub(super) fn worktrees_folder(&self) -> Result<PathBuf> {
        let project = hash::sha256(self.home.path().as_os_str().as_encoded_bytes());
        Ok(fs::user_data_folder()?.join("worktrees").join(format!(
            "{}-{}",
            self.home.name(),
            &project[..8]
        )))
    }

    /// Whether there is a journal for the run `id`, readable or not.
    pub(super) fn has(&self, id: &str) -> Result<bool> {
        Ok(self.slot(id)?.journal_path.exists())
    }

    /// Git can trip over a worktree that another git is half-way through adding, so those changes
    /// take turns.
    pub(super) fn lock_worktrees(&self, cancellation: &Cancellation) -> Result<FileLock> {
        let path = project::local_folder(&self.home, "runs")?.join(".worktrees.lock");
        FileLock::take_unless(cancellation, &path, Duration::from_mins(30))?.ok_or_else(|| {
            Error::new("another run has been making its worktree for half an hour")
                .help("cancel it")
        })
    }
}

impl RunHandle {
    pub(crate) fn start(&self, setup: RunSetup) -> Result<Run> {
        let at = clock::now()?;
        self.writer()?.append(&RunRecord {
            at,
            event: RunEvent::Started {
                setup: Box::new(setup.clone()),
            },
        })?;
        Ok(Run::new(setup, at))
    }

    pub(crate) fn records(&self) -> Result<Vec<RunRecord>> {
        self.journal().read()?.events()
    }

    pub(super) fn cancellation(&self, run: &Run) -> Cancellation {
        Cancellation::by_signal_or_file(&run.setup.key, self.stop_file())
    }
}

impl LockedRun {
    pub(super) fn append(&mut self, event: RunEvent) -> Result<RunRecord> {
        let record = RunRecord {
            at: clock::now()?,
            event,
        };
        self.record(record.clone())?;
        Ok(record)
    }
}
