//! Many repositories' ledgers as one report.
//!
//! An entry is known by its hash, so it counts once however many clones hold it, and ledgers that
//! share an entry are clones of one repository whatever their folders are called.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use loopgen_ir::paths;
use serde::Serialize;

use super::brief::{Brief, Source};
use super::digest::Digest;
use super::integrity::{self, Integrity};
use super::summary::{Summary, Tally};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::journal::Hash;
use crate::base::page::{self, Timeline};
use crate::evidence::attest::{Bundles, Tier, Verifier};
use crate::evidence::ledger::Parts;

pub(crate) const DASHBOARD: &str = include_str!("dashboard.html");

/// Large folders that hold other people's projects, if any.
const SKIPPED_FOLDERS: &[&str] = &[".git", ".venv", "node_modules"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Aggregate {
    pub(crate) intact: bool,
    #[serde(flatten)]
    pub(crate) summary: Summary,
    pub(crate) by_repository: Vec<Repository>,
    pub(crate) ledgers: Vec<Integrity>,
    /// Folders that could not be searched.
    pub(crate) warnings: Vec<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Repository {
    pub(crate) name: String,
    pub(crate) intact: bool,
    /// The folder of each clone, or the file if a ledger is outside any project.
    pub(crate) ledgers: Vec<String>,
    #[serde(flatten)]
    pub(crate) tally: Tally,
}

/// Reads every ledger at or below `places`, counting the runs from `since` on.
pub(crate) fn aggregate(
    places: &[PathBuf],
    since: Option<Timestamp>,
    verifier: Option<&Verifier>,
) -> Result<Aggregate> {
    let mut warnings = Vec::new();
    let all = add_up(find(places, &mut warnings)?, since, verifier)?.ok_or_else(|| {
        let places: Vec<_> = places
            .iter()
            .map(|place| place.display().to_string())
            .collect();
        Error::new(format!(
            "there is no {} in {}",
            paths::LEDGER,
            places.join(", ")
        ))
        .help("give ledger files, or folders with projects in which `loopgen run` has run")
    })?;
    Ok(Aggregate { warnings, ..all })
}

/// A file in `found` that is not there counts only if it was committed.
fn add_up(
    found: Vec<PathBuf>,
    since: Option<Timestamp>,
    verifier: Option<&Verifier>,
) -> Result<Option<Aggregate>> {
    let mut summary = Summary::default();
    let mut ledgers = Vec::new();
    // Both by the index of a ledger: the first that held each entry, and the repository that each
    // belongs to.
    let mut holders = HashMap::<Hash, usize>::new();
    let mut belongs_to = Vec::new();
    let mut clones = Vec::new();
    let bundles = Bundles::beside(&found)?;
    for path in found {
        let index = clones.len();
        let project = project_of(&path);
        let name = path
            .strip_prefix(".")
            .unwrap_or(&path)
            .display()
            .to_string();
        let mut clone = Repository {
            ledgers: vec![label(&path)],
            ..Repository::default()
        };
        let mut related = HashSet::from([index]);
        belongs_to.push(index);
        let parts = Parts::beside(&path, &name)?;
        let integrity = integrity::survey(&parts, project.as_ref(), |link, entry| {
            let holder = *holders.entry(link.hash).or_insert(index);
            related.insert(belongs_to[holder]);
            if holder == index && since.is_none_or(|since| entry.timestamp >= since) {
                let run = Tally::of(&entry, Tier::of(&entry, &bundles, verifier));
                summary.add(&entry, &run);
                clone.tally.add(&run);
            }
            clone.name = entry.project;
        })?;
        if !parts.exist() && !integrity.has_lost_entries() {
            belongs_to.pop();
            continue;
        }
        belongs_to
            .iter_mut()
            .filter(|group| related.contains(group))
            .for_each(|group| *group = index);
        clones.push(Repository {
            intact: integrity.intact,
            ..clone
        });
        ledgers.push(integrity);
    }
    Ok((!ledgers.is_empty()).then_some(Aggregate {
        intact: ledgers.iter().all(|ledger| ledger.intact),
        summary,
        by_repository: merge(belongs_to, clones),
        ledgers,
        warnings: Vec::new(),
    }))
}

#[derive(Serialize)]
struct MarkdownReport<'a> {
    report: &'a Aggregate,
}

impl Aggregate {
    /// For one project, unless it has never had a ledger. It counts those of `runs` that are the
    /// ledger's.
    pub(crate) fn of_project(digest: &Digest, runs: &[Arc<Brief>]) -> Option<Self> {
        let integrity = digest.integrity.clone()?;
        let mut summary = Summary::default();
        for run in runs.iter().filter(|it| !matches!(it.source, Source::Local)) {
            let groups = [&run.loop_id, &run.user, run.mode.as_str()];
            summary.add_to(groups, run.at, &run.tally);
        }
        Some(Self {
            intact: integrity.intact,
            by_repository: vec![Repository {
                name: digest.project.clone(),
                intact: integrity.intact,
                ledgers: vec![digest.project.clone()],
                tally: summary.total.clone(),
            }],
            summary,
            ledgers: vec![integrity],
            warnings: Vec::new(),
        })
    }

    /// One self-contained page.
    pub(crate) fn html(&self, now: Timestamp) -> Result<String> {
        page::render("dashboard.html", DASHBOARD, &self.dashboard_context(now))
    }

    /// What [`DASHBOARD`] is rendered with.
    pub(crate) fn dashboard_context(&self, now: Timestamp) -> page::Dashboard<'_, Self> {
        page::Dashboard {
            report: self,
            timeline: Timeline::new(&self.summary.by_day),
            now,
        }
    }

    pub(crate) fn markdown(&self) -> Result<String> {
        page::render(
            "report.md",
            include_str!("report.md"),
            &MarkdownReport { report: self },
        )
    }
}

/// Joins the clones of each repository, and puts the busiest first.
fn merge(belongs_to: Vec<usize>, clones: Vec<Repository>) -> Vec<Repository> {
    let mut groups = BTreeMap::new();
    for (group, mut clone) in belongs_to.into_iter().zip(clones) {
        let name = if clone.name.is_empty() {
            clone.ledgers.concat()
        } else {
            clone.name
        };
        let repository = groups.entry(group).or_insert(Repository {
            name,
            intact: true,
            ..Repository::default()
        });
        repository.intact &= clone.intact;
        repository.ledgers.append(&mut clone.ledgers);
        repository.tally.add(&clone.tally);
    }
    let mut repositories: Vec<_> = groups.into_values().collect();
    repositories.sort_by(|a, b| {
        b.tally
            .runs
            .cmp(&a.tally.runs)
            .then_with(|| a.name.cmp(&b.name))
    });
    repositories
}

/// The project that `ledger` is the ledger of, by the name that it was given or else by its real
/// one.
fn project_of(ledger: &Path) -> Option<Root> {
    let named = [std::path::absolute(ledger), dunce::canonicalize(ledger)]
        .into_iter()
        .flatten()
        .find(|name| name.ends_with(paths::LEDGER))?;
    Root::open(named.ancestors().nth(2)?).ok()
}

fn label(ledger: &Path) -> String {
    let project = ledger
        .ancestors()
        .nth(2)
        .filter(|_| ledger.ends_with(paths::LEDGER))
        .unwrap_or(ledger);
    let project = project.strip_prefix(".").unwrap_or(project);
    if project.as_os_str().is_empty() {
        ".".into()
    } else {
        project.display().to_string()
    }
}

/// Each place that is a file, each `audit.jsonl` or `audit/` directly in a place, and the ledger of each
/// project below one, whether or not it is there.
fn find(places: &[PathBuf], warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    for place in places {
        let is_file = !place
            .metadata()
            .map_err(|error| Error::io("read", place, &error))?
            .is_dir();
        // Ignore files are not followed: a folder of clones often ignores them all.
        let mut walk = ignore::WalkBuilder::new(place);
        walk.standard_filters(false)
            .follow_links(false)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(|entry| {
                !SKIPPED_FOLDERS
                    .iter()
                    .any(|name| entry.file_name() == *name)
            });
        for entry in walk.build() {
            let Ok(entry) = entry.map_err(|error| warnings.push(format!("not searched: {error}")))
            else {
                continue;
            };
            let is_loose = entry.depth() == 1
                && Some(entry.file_name()) == Path::new(paths::LEDGER).file_name();
            let is_folder = entry.depth() == 1 && entry.file_name() == "audit";
            let ledger = match entry.into_path() {
                path if is_file || (is_loose && path.is_file()) => path,
                path if is_folder && path.is_dir() => path.with_extension("jsonl"),
                path if path.ends_with(paths::HOME) => path.with_file_name(paths::LEDGER),
                // A link to a project is worth one look, though walking through links could go on
                // for ever.
                path if path.is_symlink() && path.join(paths::HOME).is_dir() => {
                    path.join(paths::LEDGER)
                }
                _ => continue,
            };
            if (is_file || ledger.is_file() || !ledger.exists())
                && seen.insert(dunce::canonicalize(&ledger).unwrap_or(ledger.clone()))
            {
                found.push(ledger);
            }
        }
    }
    Ok(found)
}
