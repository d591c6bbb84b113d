//! A project's ledger as this process last read it, so that a page need not read it again.
//!
//! It is read again, and its chain checked again, when HEAD has moved or the stamp of any of its
//! files has changed. An entry is known by its hash, so only new ones are parsed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::brief::{Brief, Source};
use super::integrity::{self, Integrity};
use crate::base::error::{Error, Result};
use crate::base::fs::{Lookout, Root, Stamp};
use crate::base::git::{self, Git};
use crate::base::journal;
use crate::base::memo::Memo;
use crate::evidence::attest::{Bundles, Tier};
use crate::evidence::ledger::{Entry, Ledger};

/// The stamps of this many files are cheap enough to take every time.
const FEW: usize = 50;

static DIGESTS: Memo<Digest> = Memo::new();
static SURVEYS: Memo<Survey> = Memo::new();

pub(crate) struct Digest {
    /// Those of the ledger and those kept beside it, in the order of their files.
    pub(crate) runs: Vec<Arc<Brief>>,
    /// `None` if the project has never had a ledger.
    pub(super) integrity: Option<Integrity>,
    /// What its entries call the project.
    pub(super) project: String,
    stamps: u64,
    head: Option<String>,
    bundles: Vec<String>,
}

/// A look at the stamps of all the files.
struct Survey {
    stamps: u64,
    files: usize,
    lookout: Lookout,
}

/// Changes whenever any file of the ledger does. It reads none.
pub(crate) fn pulse(root: &Root) -> Result<u64> {
    let survey = SURVEYS.renew(root.path(), |_| Survey::of(root))?;
    Ok(survey.stamps)
}

impl Survey {
    fn of(root: &Root) -> Result<Arc<Self>> {
        let ledger = Ledger::open(root)?;
        let mut signs = ledger.signs()?;
        signs.push(Bundles::folder(root));
        let lookout = Lookout::post(signs.clone());
        let parts = ledger.parts()?;
        let mut stamps = DefaultHasher::new();
        for path in parts.names.iter().map(|name| parts.path(name)).chain(signs) {
            (Stamp::of(&path), path).hash(&mut stamps);
        }
        Ok(Arc::new(Self {
            stamps: stamps.finish(),
            files: parts.names.len(),
            lookout,
        }))
    }
}

impl Digest {
    /// Signatures are not verified.
    pub(crate) fn of(root: &Root) -> Result<Arc<Self>> {
        let survey = SURVEYS.renew(root.path(), |old| match old {
            Some(old) if old.files > FEW && old.lookout.is_quiet() => Ok(old),
            _ => Survey::of(root),
        })?;
        let head = git::tops(root.path()).next().and_then(|top| {
            // If git cannot say, reading the ledger reports why.
            Git::at(top).head().ok()?
        });
        DIGESTS.renew(root.path(), |old| match old {
            Some(old) if old.stamps == survey.stamps && old.head == head && old.is_final() => {
                Ok(old)
            }
            old => Self::read(root, old.as_deref(), survey.stamps, head).map(Arc::new),
        })
    }

    /// What kept git from vouching for it may have passed.
    fn is_final(&self) -> bool {
        !self
            .integrity
            .as_ref()
            .is_some_and(Integrity::is_uncompared)
    }

    fn read(root: &Root, old: Option<&Self>, stamps: u64, head: Option<String>) -> Result<Self> {
        let bundles = Bundles::of_project(root)?;
        let bundle_ids: Vec<String> = bundles.ids().map(str::to_owned).collect();
        let old = old.filter(|old| old.bundles == bundle_ids);
        let known = old.iter().flat_map(|old| &old.runs);
        let known: HashMap<&str, &Arc<Brief>> = known.map(|run| (&*run.id, run)).collect();
        let mut project = old.map(|old| old.project.clone()).unwrap_or_default();
        let mut runs = Vec::new();

        let ledger = Ledger::open(root)?;
        let parts = ledger.parts()?;
        let integrity = integrity::survey_lines(&parts, Some(root), |line, is_lost| {
            let file = (!is_lost).then(|| &parts.names[line.part]);
            let is_there = |run: &&&Arc<Brief>| matches!(&run.source, Source::Ledger(name) if Some(name) == file);
            if let Some(run) = known.get(&*line.link.hash.to_string()).filter(is_there) {
                runs.push(Arc::clone(run));
                return Ok(());
            }
            let entry: Entry = journal::parse(line.text)?;
            let source = match file {
                Some(name) => Source::Ledger(name.clone()),
                None => Source::Lost(Box::new(entry.clone())),
            };
            let tier = Tier::of(&entry, &bundles, None);
            runs.push(Arc::new(Brief::placed(&entry, source, tier)));
            project = entry.project;
            Ok(())
        })?;
        ledger.local_parts()?.walk(|line| {
            let entry = journal::parse(line.text).ok();
            runs.extend(entry.map(|entry| Arc::new(Brief::of(&entry))));
        })?;
        Ok(Self {
            integrity: (parts.exist() || integrity.has_lost_entries()).then_some(integrity),
            bundles: bundle_ids,
            runs,
            project,
            stamps,
            head,
        })
    }
}

impl Brief {
    /// The whole entry, for one that a [`Digest`] holds.
    pub(crate) fn entry(&self, root: &Root) -> Result<Entry> {
        let ledger = Ledger::open(root)?;
        let found = match &self.source {
            Source::Lost(entry) => Some(Entry::clone(entry)),
            Source::Ledger(name) => ledger.entry_in(Some(name), &self.id)?,
            Source::Local => ledger.entry_in(None, &self.id)?,
        };
        found.ok_or_else(|| {
            Error::new("the entry has just left the ledger")
                .help("`loopgen audit verify` says more")
        })
    }
}
