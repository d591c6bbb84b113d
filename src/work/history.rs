//! Every verdict that this checkout knows of: the ledger's, and those of its workflow runs' check
//! steps, which reach no ledger until their branch is merged.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use jiff::Timestamp;
use serde::Serialize;

use super::index::Index;
use super::workflow::Runs;
use super::workflow::state::Run;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::memo::Memo;
use crate::base::memo::locked;
use crate::evidence::attest::{Bundles, Verifier};
use crate::evidence::audit::{self, Aggregate, Brief, Digest, Logged, OwnRun, Trends};
use crate::evidence::ledger::{Entry, Ledger};

/// How many periods' sums are kept. A period that ends now is another one whenever a run leaves it.
const MAX_PERIODS: usize = 16;

static HISTORIES: Memo<History> = Memo::new();

pub(crate) struct History {
    /// Oldest first.
    pub(crate) verdicts: Vec<Arc<Brief>>,
    root: Root,
    ledger: Arc<Digest>,
    runs: Arc<Index<Run>>,
    names: OnceLock<Names>,
    /// By how many verdicts and runs came before the period.
    sums: Mutex<HashMap<[usize; 2], Arc<Sums>>>,
}

/// What the verdicts can be filtered by.
#[derive(Default, Serialize)]
pub(crate) struct Names {
    loops: BTreeSet<String>,
    actors: BTreeSet<String>,
    findings: BTreeSet<String>,
}

pub(crate) struct Sums {
    /// Of the ledger alone, unless the project has never had one.
    pub(crate) report: Option<Aggregate>,
    pub(crate) trends: Trends,
}

impl History {
    pub(crate) fn of(root: &Root) -> Result<Arc<Self>> {
        let ledger = Digest::of(root)?;
        let runs = Runs::open(root)?.index()?;
        HISTORIES.renew(root.path(), |old| {
            let holds = |old: &Arc<Self>| {
                Arc::ptr_eq(&old.ledger, &ledger) && old.runs.version == runs.version
            };
            let old = old.filter(holds);
            Ok(old.unwrap_or_else(|| Arc::new(Self::join(root, ledger, runs))))
        })
    }

    fn join(root: &Root, ledger: Arc<Digest>, runs: Arc<Index<Run>>) -> Self {
        let whole = runs.journals.iter().filter(|known| !known.gist.is_part);
        let of_steps = whole.flat_map(|known| &known.gist.verdicts);
        let mut verdicts: Vec<_> = of_steps.chain(&ledger.runs).cloned().collect();
        verdicts.sort_by_key(|verdict| verdict.at);
        Self {
            root: root.clone(),
            names: OnceLock::new(),
            sums: Mutex::default(),
            verdicts,
            ledger,
            runs,
        }
    }

    pub(crate) fn since(&self, since: Option<Timestamp>) -> &[Arc<Brief>] {
        let before = (self.verdicts).partition_point(|verdict| Some(verdict.at) < since);
        &self.verdicts[before..]
    }

    /// The verdict whose hash or `entryId` is, or starts with, `id`.
    pub(crate) fn find(&self, id: &str) -> Result<&Brief> {
        let newest_first = || self.verdicts.iter().rev().map(|verdict| &**verdict);
        if let Some(exact) = newest_first().find(|verdict| verdict.id == id) {
            return Ok(exact);
        }
        let is_it = |it: &&Brief| it.id.starts_with(id) || it.entry_id.starts_with(id);
        audit::the_one(id, newest_first().filter(is_it))
    }

    /// The whole entry, with what its checks printed if this checkout has that.
    pub(crate) fn logged(&self, verdict: &Brief, verifier: Option<&Verifier>) -> Result<Logged> {
        let bundles = Bundles::of_project(&self.root)?;
        let mut run = Logged::of(self.entry(verdict)?, &bundles, verifier).placed_as(verdict);
        if verdict.step.is_none() {
            Ledger::open(&self.root)?.recall_printed(&mut run.entry);
        }
        Ok(run)
    }

    fn entry(&self, verdict: &Brief) -> Result<Entry> {
        let Some(id) = verdict.run.as_ref().filter(|_| verdict.step.is_some()) else {
            return verdict.entry(&self.root);
        };
        let outputs = Runs::open(&self.root)?.find(id)?.load()?.outputs;
        let mut entries = outputs.into_iter().filter_map(|output| output.entry);
        let found = entries.find(|entry| entry.entry_id == verdict.id);
        found.map(|entry| *entry).ok_or_else(|| {
            Error::new(format!("run {id} no longer has that verdict"))
                .help(format!("`loopgen workflow log {id}` shows what it has"))
        })
    }

    /// Whether this machine has the journal of the run `id`.
    pub(crate) fn has_run(&self, id: &str) -> bool {
        let mut newest_first = self.runs.journals.iter().rev();
        newest_first.any(|known| known.slot.id == id)
    }

    pub(crate) fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let note = |names: &mut BTreeSet<String>, name: &String| {
                if !name.is_empty() && !names.contains(name) {
                    names.insert(name.clone());
                }
            };
            let mut names = Names::default();
            for verdict in &self.verdicts {
                note(&mut names.loops, &verdict.loop_id);
                for actor in verdict.agent.iter().chain([&verdict.user]) {
                    note(&mut names.actors, actor);
                }
                for found in &verdict.findings {
                    note(&mut names.findings, &found.kind);
                }
            }
            names
        })
    }

    pub(crate) fn sums(&self, since: Option<Timestamp>) -> Arc<Sums> {
        let verdicts = self.since(since);
        let period = [
            self.verdicts.len() - verdicts.len(),
            (self.runs.journals).partition_point(|known| Some(known.started_at) < since),
        ];
        let mut kept = locked(&self.sums);
        if kept.len() > MAX_PERIODS {
            kept.clear();
        }
        let sums = kept.entry(period).or_insert_with(|| {
            Arc::new(Sums {
                report: Aggregate::of_project(&self.ledger, verdicts),
                trends: self.trends(since),
            })
        });
        Arc::clone(sums)
    }

    fn trends(&self, since: Option<Timestamp>) -> Trends {
        let whole = self.runs.journals.iter().filter(|it| !it.gist.is_part);
        let own = whole.map(|known| OwnRun {
            id: &known.slot.id,
            at: known.started_at,
            effort: known.gist.effort,
        });
        let verdicts = self.verdicts.iter().map(|verdict| &**verdict);
        Trends::of(verdicts, own, since.unwrap_or(Timestamp::MIN))
    }
}
