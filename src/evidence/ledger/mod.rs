//! The ledger: a journal with one [`Entry`] for each time that a loop was verified. It is committed
//! with the work, in [`Parts`] that every reader takes as one.

mod answering;
mod committed;
mod driven;
mod entry;
mod kinds;
mod left_out;
mod named;
mod outcome;
mod parts;
mod printed;
mod provenance;
mod recent;
mod restore;
mod since;
mod strictness;
mod weakening;
mod writing;

use std::path::PathBuf;

pub(crate) use committed::Committed;
pub(crate) use entry::*;
pub(crate) use kinds::{FailureKind, WeakeningKind};
pub(crate) use left_out::{LeftOut, Omission};
use loopgen_ir::paths;
pub(crate) use named::{NamedTest, TestState};
pub(crate) use outcome::RunResult;
pub(crate) use parts::{Line, Parts, is_part};
pub(crate) use printed::Printed;
pub(crate) use provenance::{Actor, Ci, agent_of_this_shell, named_conversations};
pub(crate) use since::Since;
pub(crate) use strictness::Strictness;
pub(crate) use weakening::{Ruling, Weakening};

pub(crate) use self::driven::{Attempt, Blocked, Driven, Model};
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::git::Git;
use crate::base::journal::Appended;

/// Where the exact bytes of torn lines are kept. The entry that set them aside has their text.
pub(crate) const TORN_LINES: &str = ".loopgen/local/audit.torn";
/// What this checkout remembers of the ledger. It is written after each entry on a branch.
const NOTES: &str = ".loopgen/local/ledger/notes.json";

pub(crate) struct Ledger {
    root: Root,
    first: PathBuf,
}

impl Ledger {
    /// The project's ledger, which need not exist yet.
    pub(crate) fn open(root: &Root) -> Result<Self> {
        Ok(Self {
            root: root.clone(),
            first: root.resolve(paths::LEDGER)?,
        })
    }

    pub(crate) fn parts(&self) -> Result<Parts> {
        self.parts_unlisted()?.listed()
    }

    /// What was interrupted is recorded too.
    fn git(&self) -> Git {
        Git::at(self.root.path()).uncancellable()
    }

    /// For work on files whose names are known.
    fn parts_unlisted(&self) -> Result<Parts> {
        let folder = self.root.resolve(paths::BRANCH_LEDGERS)?;
        Ok(Parts::new(self.first.clone(), folder, paths::LEDGER))
    }

    /// Appends `entry` durably, and fills in its `provenance.subject`, `prev_hash`, `hash` and
    /// `set_aside`.
    pub(crate) fn append(&self, entry: &mut Entry) -> Result<()> {
        self.seal(entry, |stored| self.pen()?.append(stored))
    }

    /// The same beside the ledger, out of git's sight, for a verdict that would be the only thing
    /// to commit.
    pub(crate) fn append_locally(&self, entry: &mut Entry) -> Result<()> {
        let journal = self.local_parts()?.journal(parts::FIRST);
        self.seal(entry, |stored| journal.lock()?.append(stored))
    }

    /// The entries that were [appended locally](Self::append_locally).
    pub(crate) fn local_parts(&self) -> Result<Parts> {
        let name = format!("{}/{}", paths::LOCAL, parts::FIRST);
        Ok(Parts::new(self.root.resolve(&name)?, PathBuf::new(), &name))
    }

    /// One of these changes whenever loopgen adds an entry, and whenever git adds, replaces or
    /// removes a file.
    pub(crate) fn signs(&self) -> Result<Vec<PathBuf>> {
        Ok(vec![
            self.first.clone(),
            self.root.resolve(paths::BRANCH_LEDGERS)?,
            self.root.resolve(NOTES)?,
            self.local_parts()?.path(parts::FIRST),
        ])
    }

    /// The entry with `hash` in the file `name`, or with no name among the local ones.
    pub(crate) fn entry_in(&self, name: Option<&str>, hash: &str) -> Result<Option<Entry>> {
        let reader = match name {
            Some(name) => self.parts_unlisted()?.read(name)?,
            None => self.local_parts()?.read(parts::FIRST)?,
        };
        let mut holders = reader.newest(u64::MAX, &[hash])?;
        holders
            .find(|entry| entry.as_ref().map_or(true, |entry| entry.hash == hash))
            .transpose()
    }

    /// Gives an entry back what its checks printed, if this checkout still has that.
    pub(crate) fn recall_printed(&self, entry: &mut Entry) {
        let key = printed::key(entry.timestamp, &entry.entry_id);
        entry.printed = printed::recall(&self.root, &key).unwrap_or_default();
    }

    fn seal(
        &self,
        entry: &mut Entry,
        append: impl FnOnce(&Entry) -> Result<Appended>,
    ) -> Result<()> {
        entry.provenance.subject = Some(provenance::Subject::of(entry)?);
        let mut stored = entry.clone();
        stored
            .weakening
            .iter_mut()
            .for_each(|found| found.detail.clear());
        stored.printed.clear();
        if !entry.printed.is_empty() {
            // Only the ledger is evidence, so the run is recorded whether or not this is.
            let key = printed::key(entry.timestamp, &entry.entry_id);
            drop(printed::keep(&self.root, &key, &entry.printed));
        }
        let appended = append(&stored)?;
        entry.hash = appended.link.hash.to_string();
        entry.prev_hash = appended.link.parent.map(|parent| parent.to_string());
        entry.set_aside = appended.set_aside;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(ledger: &Ledger, loop_id: &str, change: impl FnOnce(&mut Entry)) -> Entry {
        let mut entry = Entry::new("shop", loop_id, Mode::Referee, Actor::default()).unwrap();
        change(&mut entry);
        ledger.append(&mut entry).unwrap();
        entry
    }

    #[test]
    fn failures_are_counted_for_each_loop_since_its_last_pass() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::open(&Root::open(folder.path()).unwrap()).unwrap();
        assert_eq!(
            ledger.failures_since_pass("a", &Actor::default()).unwrap(),
            0
        );
        for (loop_id, passed) in [
            ("a", false),
            ("a", true),
            ("a", false),
            ("shop", true),
            ("a", false),
        ] {
            record(&ledger, loop_id, |entry| entry.passed = passed);
        }
        record(&ledger, "a", |entry| entry.interrupted = true);
        assert_eq!(
            ["a", "shop"].map(|id| ledger.failures_since_pass(id, &Actor::default()).unwrap()),
            [2, 0]
        );
    }

    #[test]
    fn an_entry_reads_back_whole_with_keys_and_modes_from_the_future() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::open(&Root::open(folder.path()).unwrap()).unwrap();
        let written = record(&ledger, "a", |entry| {
            entry.mode = Mode::Other("swarm".into());
            entry.extra.insert("weather".into(), "fine".into());
        });
        assert_eq!(ledger.find_recent("a", |_| true).unwrap(), Some(written));
    }
}
