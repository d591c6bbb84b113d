//! One checkout's open gates: a fold of `.loopgen/local/reviews.jsonl`, emptied whenever none is open.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::journal::{Journal, Writer};
use crate::evidence::gate::Gate;
use crate::evidence::ledger::{Entry, Ledger};
use crate::project;

pub(super) const FILE: &str = ".loopgen/local/reviews.jsonl";

/// A gate, and the entry that it is about.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Open {
    pub(super) gate: Gate,
    pub(super) entry: Entry,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum DeskEvent {
    Opened { open: Box<Open> },
    Closed { gate: String },
}

pub(super) struct Desk<'a> {
    root: &'a Root,
    journal: Journal<DeskEvent>,
    exists: bool,
}

/// What an entry is a run of: its loop, and for a goal its todo.
pub(super) fn subject(entry: &Entry) -> String {
    let todo = entry
        .extra
        .get("goal")
        .and_then(|goal| goal["todo"].as_str());
    format!("{} {}", entry.loop_id, todo.unwrap_or_default())
}

fn apply(all: &mut Vec<Open>, event: DeskEvent) {
    match event {
        DeskEvent::Opened { open } => all.push(*open),
        DeskEvent::Closed { gate } => all.retain(|open| open.gate.id != gate),
    }
}

impl<'a> Desk<'a> {
    pub(super) fn of(root: &'a Root) -> Result<Self> {
        let path = root.resolve(FILE)?;
        Ok(Self {
            root,
            exists: path.exists(),
            journal: Journal::new(path, FILE),
        })
    }

    /// Those whose run is in the ledger as it now stands, and so not on another branch.
    pub(super) fn open(&self) -> Result<Vec<Open>> {
        let mut here = Vec::new();
        for open in self.journal.read()?.fold(Vec::new(), apply)? {
            let is_it = |entry: &Entry| entry.hash == open.entry.hash;
            if Ledger::open(self.root)?
                .find_recent(&open.entry.loop_id, is_it)?
                .is_some()
            {
                here.push(open);
            }
        }
        Ok(here)
    }

    /// Closes the gate that `entry` supersedes, and opens `new`.
    pub(super) fn replace(&self, entry: &Entry, new: Option<Open>) -> Result<()> {
        if !self.exists && new.is_none() {
            return Ok(());
        }
        project::make_local_folder(self.root)?;
        let mut writer = self.journal.lock()?;
        // A run opens its gate again, so a journal that cannot be read is no loss.
        let all = writer
            .fold(Vec::new(), apply)
            .or_else(|_| writer.clear().map(|()| Vec::new()))?;
        remove(&mut writer, &all, |open| {
            subject(&open.entry) == subject(entry)
        })?;
        new.into_iter().try_for_each(|open| {
            writer
                .append(&DeskEvent::Opened {
                    open: Box::new(open),
                })
                .map(drop)
        })
    }

    /// Has `settle` deal with a gate's entry and closes the gate, with nobody in between.
    pub(super) fn close<T>(&self, id: &str, settle: impl FnOnce(Entry) -> Result<T>) -> Result<T> {
        let mut writer = self.journal.lock()?;
        let all = writer.fold(Vec::new(), apply)?;
        let open = all.iter().find(|open| open.gate.id == id).ok_or_else(|| {
            Error::new(format!("gate {id} has just closed"))
                .help("`loopgen inbox` shows what waits now")
        })?;
        let settled = settle(open.entry.clone())?;
        remove(&mut writer, &all, |open| open.gate.id == id).map(|()| settled)
    }
}

fn remove(
    writer: &mut Writer<DeskEvent>,
    all: &[Open],
    is_over: impl Fn(&Open) -> bool,
) -> Result<()> {
    if all.iter().all(&is_over) {
        return writer.clear();
    }
    let mut over = all.iter().filter(|open| is_over(open));
    over.try_for_each(|open| {
        writer
            .append(&DeskEvent::Closed {
                gate: open.gate.id.clone(),
            })
            .map(drop)
    })
}
