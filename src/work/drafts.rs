//! Workflows that an agent is writing, or has written and nobody has saved. They are paid for, so
//! each has a journal, and is written by a process of its own that outlives whoever ordered it.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::drafter::{Commission, Order, Progress};
use super::store::{HasRunner, Journaled, Slot, Store};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::base::mask::Mask;
use crate::base::process::{Cancellation, Detached, SignalGuard};
use crate::base::spend::Spend;
use crate::evidence::gate;
use crate::project;

const ID_CHARS: usize = 8;
const POLL: Duration = Duration::from_millis(20);
/// How long an agent gets to stop.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) type Drafts = Store<Draft>;
pub(crate) type DraftHandle = Slot<Draft>;

#[derive(Serialize, Deserialize)]
pub(crate) struct DraftRecord {
    at: Timestamp,
    #[serde(flatten)]
    event: DraftEvent,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum DraftEvent {
    /// `key` marks its agent's processes.
    Ordered {
        order: Order,
        key: String,
    },
    Noted {
        text: String,
    },
    /// All that it has cost so far.
    Spent {
        spend: Spend,
    },
    Ended {
        outcome: Outcome,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "camelCase")]
pub(crate) enum Outcome {
    Ready { name: String, yaml: String },
    Failed { error: String, help: Option<String> },
    Cancelled,
}

pub(crate) struct Draft {
    order: Order,
    key: String,
    ordered_at: Timestamp,
    note: Option<String>,
    spend: Spend,
    pub(crate) outcome: Option<Outcome>,
}

/// A draft as it is shown.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DraftReport {
    pub(crate) id: String,
    /// `writing`, `ready`, `failed`, `cancelled`, or `interrupted` if its process was killed.
    pub(crate) status: &'static str,
    pub(crate) description: String,
    pub(crate) name: Option<String>,
    pub(crate) ordered_at: Timestamp,
    /// What its agent is doing.
    pub(crate) note: Option<String>,
    /// `None` until the first answer has been paid for.
    pub(crate) spend: Option<Spend>,
    pub(crate) yaml: Option<String>,
    pub(crate) error: Option<String>,
    pub(crate) help: Option<String>,
    /// See [`Order::seen`].
    #[serde(skip)]
    pub(crate) seen: String,
}

impl Journaled for Draft {
    type Record = DraftRecord;
    type Gist = ();
    const FOLDER: &str = ".loopgen/local/drafts";
    const SUFFIX: &str = "/journal.jsonl";

    fn id_in(name: &str) -> Option<&str> {
        let is_id = name.len() == ID_CHARS && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then_some(name)
    }

    fn begin(_id: &str, record: DraftRecord) -> Option<Self> {
        let DraftEvent::Ordered { order, key } = record.event else {
            return None;
        };
        Some(Self {
            order,
            key,
            ordered_at: record.at,
            note: None,
            spend: Spend::default(),
            outcome: None,
        })
    }

    fn advance(&mut self, record: DraftRecord) {
        match record.event {
            DraftEvent::Ordered { .. } => {}
            DraftEvent::Noted { text } => self.note = Some(text),
            DraftEvent::Spent { spend } => self.spend = spend,
            DraftEvent::Ended { outcome } => self.outcome = Some(outcome),
        }
    }

    fn started_at(&self) -> Timestamp {
        self.ordered_at
    }

    fn has_ended(&self) -> bool {
        self.outcome.is_some()
    }

    fn gist(&self) {}

    fn never_started(id: &str) -> Error {
        Error::new(format!(
            "there is no draft `{}`: it may have been saved or discarded",
            id.escape_debug()
        ))
        .help("`loopgen workflow drafts` lists those that are kept")
    }
}

impl HasRunner for Draft {}

impl Drafts {
    /// Has an agent write `order` in the background. What would refuse it does so here.
    pub(crate) fn order(&self, order: &Order) -> Result<DraftHandle> {
        Commission::new(&self.here, order)?;
        let handle = self.create(order)?;
        let log = handle.path("runner.log");
        let args = ["workflow", "drafts", "write", &handle.id];
        let writer = Detached::start(&args, self.here.path(), &log)?;
        while !writer.has_exited() && !handle.is_running() {
            std::thread::sleep(POLL);
        }
        if handle.is_running() || handle.load()?.outcome.is_some() {
            return Ok(handle);
        }
        Err(Error::new("the draft could not start in the background")
            .help(format!("see {}", log.display())))
    }

    /// Keeps a workflow that was written for `order` in the foreground.
    pub(crate) fn keep(
        &self,
        order: &Order,
        outcome: Outcome,
        spend: Spend,
    ) -> Result<DraftHandle> {
        let handle = self.create(order)?;
        handle.append(DraftEvent::Spent { spend })?;
        handle.append(DraftEvent::Ended { outcome })?;
        Ok(handle)
    }

    pub(crate) fn find(&self, id: &str) -> Result<DraftHandle> {
        let handle = Draft::id_in(id).map(|id| self.slot(id)).transpose()?;
        handle
            .filter(|handle| handle.journal_path.exists())
            .ok_or_else(|| Draft::never_started(id))
    }

    /// The newest first, and why any others could not be read.
    pub(crate) fn reports(&self) -> Result<(Vec<DraftReport>, Vec<Error>)> {
        let (all, problems) = self.all()?;
        let handles = all.iter().rev().map(|(handle, _)| handle);
        let reports = handles.filter_map(|handle| handle.report().ok());
        Ok((reports.collect(), problems))
    }

    /// Text that changes whenever any draft does.
    pub(crate) fn pulse(&self) -> Result<String> {
        let index = self.swept()?;
        let running = index.unended.iter().filter(|known| known.slot.is_running());
        Ok(format!("{} {}", index.version, running.count()))
    }

    fn create(&self, order: &Order) -> Result<DraftHandle> {
        project::local_folder(&self.home, "drafts")?;
        let key = Uuid::new_v4().simple().to_string();
        let handle = self.slot(&key[..ID_CHARS])?;
        let order = order.clone();
        handle.append(DraftEvent::Ordered { order, key })?;
        Ok(handle)
    }
}

impl DraftHandle {
    /// Has the agent write it, unless it has been tried.
    pub(crate) fn write(&self, root: &Root) -> Result<()> {
        let _signals = SignalGuard::new();
        let Some(_runner) = self.hold(Duration::from_secs(1))? else {
            return Ok(());
        };
        let draft = self.load()?;
        if draft.outcome.is_some() {
            return Ok(());
        }
        let mask = Mask::of(root);
        let mut recorded = Ok(());
        let mut watch = |progress: Progress<'_>| {
            let event = match progress {
                Progress::Note(text) => DraftEvent::Noted {
                    text: mask.apply(text),
                },
                Progress::Spent(spend) => DraftEvent::Spent { spend },
            };
            recorded = recorded.clone().and(self.append(event));
        };
        let written = Commission::new(root, &draft.order)
            .and_then(|commission| commission.write(&self.cancellation(&draft), &mut watch));
        let outcome = match written {
            Ok(written) => Outcome::Ready {
                name: written.workflow.name,
                yaml: written.yaml,
            },
            Err(Error::Interrupted) => Outcome::Cancelled,
            Err(error) => {
                let (error, help) = error.into_message_and_help();
                Outcome::Failed {
                    error: mask.apply(&error),
                    help: help.map(|help| mask.apply(&help)),
                }
            }
        };
        self.append(DraftEvent::Ended { outcome }).and(recorded)
    }

    /// Stops its agent. One that has just finished keeps what it wrote.
    pub(crate) fn cancel(&self) -> Result<()> {
        gate::require_person("cancel a draft")?;
        fs::write_atomic(&self.stop_file(), b"")?;
        let _runner = self.hold(PATIENCE)?.ok_or_else(|| {
            Error::new(format!(
                "the agent of draft {} has not stopped yet",
                self.id
            ))
            .help("try again in a moment")
        })?;
        let draft = self.load()?;
        if draft.outcome.is_some() {
            return Ok(());
        }
        // Its writer was killed, and the agent may have outlived that.
        self.cancellation(&draft).end_processes();
        let spend = draft.spend_at_least();
        self.append(DraftEvent::Spent { spend })?;
        self.append(DraftEvent::Ended {
            outcome: Outcome::Cancelled,
        })
    }

    /// Forgets it, after stopping its agent if need be.
    pub(crate) fn discard(&self) -> Result<()> {
        gate::require_person("discard a draft")?;
        if self.load().is_ok_and(|draft| draft.outcome.is_none()) {
            self.cancel()?;
        }
        fs::remove_folder(self.journal_path.parent().unwrap_or(&self.journal_path))
    }

    pub(crate) fn report(&self) -> Result<DraftReport> {
        // A writer lets go only after its last event, so this comes first.
        let is_running = self.is_running();
        let draft = self.load()?;
        let mut report = DraftReport {
            id: self.id.clone(),
            status: "writing",
            ordered_at: draft.ordered_at,
            spend: Some(draft.spend).filter(|spend| *spend != Spend::default()),
            description: draft.order.description.clone(),
            name: draft.order.name.clone(),
            seen: draft.order.seen.clone(),
            note: None,
            yaml: None,
            error: None,
            help: None,
        };
        match draft.outcome {
            None if is_running => report.note = draft.note,
            None => {
                report.status = "interrupted";
                report.spend = Some(draft.spend_at_least());
            }
            Some(Outcome::Cancelled) => report.status = "cancelled",
            Some(Outcome::Ready { name, yaml }) => {
                report.status = "ready";
                report.name = Some(name);
                report.yaml = Some(yaml);
            }
            Some(Outcome::Failed { error, help }) => {
                report.status = "failed";
                report.error = Some(error);
                report.help = help;
            }
        }
        Ok(report)
    }

    fn cancellation(&self, draft: &Draft) -> Cancellation {
        Cancellation::by_signal_or_file(&draft.key, self.stop_file())
    }

    fn append(&self, event: DraftEvent) -> Result<()> {
        let at = clock::now()?;
        self.writer()?.append(&DraftRecord { at, event }).map(drop)
    }
}

impl Draft {
    /// Nobody heard what the turn cost that was under way when its writer was killed.
    fn spend_at_least(&self) -> Spend {
        Spend {
            usd: None,
            ..self.spend
        }
    }
}
