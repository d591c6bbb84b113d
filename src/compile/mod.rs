//! Outputs against the disk: what would change, what stands in the way, and the write itself.
//!
//! A [`Plan`] holds the bytes of every file before and after. `preview`, `check`, `apply` and
//! `clean` all work from one, so what is shown is what is written.

mod change;
mod conflict;
pub(crate) mod diff;
mod drift;
mod entries;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod manifest;
mod marks;
mod meaning;
mod owned;
mod personal;
mod reconcile;
mod spare;
mod stale;
mod survey;
mod targets;
mod wanted;
mod weight;

use std::collections::{BTreeMap, HashMap};

pub(crate) use self::conflict::resolve_manifest;
pub(crate) use change::{Change, Conflict, write};
use loopgen_adapters::{Agent, Content};
use loopgen_ir::paths;
use manifest::Manifest;
use owned::Owned;
use survey::Survey;
use targets::Target;
use weight::After;
pub(crate) use weight::Weight;

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::project::catalog::Adapters;
use crate::project::import::{Import, Report};
use crate::project::revision::Revision;
use crate::project::seed::Seed;
use crate::project::selection::{Selection, Source};
use crate::project::update::Difference;
use crate::project::warnings;
use crate::scan;

/// Which of loopgen's hooks and deny rules the settings file `path` would lose, if `after` took the
/// place of `before`.
pub(crate) fn lost_guard(root: &Root, path: &str, before: &str, after: &str) -> Option<String> {
    let manifest = Manifest::read(root, &mut Vec::new()).ok();
    if let Some(Owned::Entries(owned)) = manifest
        .as_ref()
        .and_then(|manifest| manifest.owned.get(&root.confine(path).ok()?))
    {
        entries::lost_guard(path, owned, [before, after])
    } else {
        let hooks = |text: &str| text.matches("loopgen hook").count();
        (hooks(after) < hooks(before)).then(|| "one of loopgen's hooks".to_owned())
    }
}

pub(crate) struct Plan {
    root: Root,
    /// Every change but the manifest's, which follows from these. The loop file comes first.
    changes: Vec<Change>,
    manifest: Manifest,
    /// What loopgen will own once the plan is applied.
    owned: BTreeMap<String, Owned>,
    /// How many files are already as they should be.
    pub(crate) unchanged: usize,
    /// How many changes a selection has left for later.
    pub(crate) deferred: usize,
    pub(crate) warnings: Vec<String>,
    /// The selected loops that differ from their templates, whether or not it rewrites them.
    pub(crate) revisions: Vec<Revision>,
    /// The commands that differ from a fresh scan, if the selection asked for one.
    pub(crate) differences: Vec<Difference>,
    /// What was imported, if the selection asked for that.
    pub(crate) import: Option<Report>,
    /// The instructions that name what is gone. Only [`drift`](Self::drift) looks for them.
    pub(crate) stale: Vec<stale::Stale>,
    /// Whether git is to see none of it.
    pub(crate) is_personal: bool,
    agents: Vec<&'static Agent>,
    /// An import's changes to files, on which the outputs build.
    imported: Vec<Change>,
    /// The files that only tell a formatter of the outputs.
    for_formatters: Vec<String>,
}

impl Plan {
    /// The plan for `selection`. If the project has no loop file yet, `adjust` may first change
    /// what goes into it.
    pub(crate) fn select(
        root: &Root,
        mut selection: Selection,
        adjust: impl FnOnce(&Adapters, &mut Selection, &mut Seed) -> Result<()>,
    ) -> Result<Self> {
        let adapters = Adapters::of(root)?;
        if let Some(source) = Source::existing(root, &adapters, &selection)? {
            return Self::compile(root, &adapters, &source, Survey::of(root)?);
        }
        let scan = scan::scan(root)?;
        let mut seed = Seed::new(root, &scan);
        adjust(&adapters, &mut selection, &mut seed)?;
        Self::compile(
            root,
            &adapters,
            &Source::first(root, &adapters, &selection, &scan, seed)?,
            Survey::of(root)?,
        )
    }

    /// The changes that bring the project in line with `source`.
    fn compile(
        root: &Root,
        adapters: &Adapters,
        source: &Source,
        mut survey: Survey,
    ) -> Result<Self> {
        let project = &source.loaded.project;
        let mut compiled = wanted::outputs(root, adapters, source)?;
        let for_formatters = marks::add(root, project, &mut compiled.outputs);
        let intact = std::mem::take(&mut survey.intact);
        let targets = targets::gather(root, &survey.manifest.owned, compiled.outputs, source)?;
        let mut plan = Self {
            is_personal: project.personal,
            agents: adapters.agents(project),
            for_formatters,
            ..Self::empty(root, survey)
        };
        plan.revisions.clone_from(&source.revisions);
        plan.differences.clone_from(&source.differences);
        plan.warnings
            .extend(source.warnings.iter().cloned().chain(compiled.warnings));
        plan.warnings
            .extend(warnings(root, &project.loops).map(|warning| warning.to_string()));
        if source.before.as_ref() != Some(&source.after) {
            plan.changes.push(Change::new(
                &root.confine(paths::LOOP_FILE)?,
                source.before.clone(),
                Some(source.after.clone()),
            ));
        }
        let is_whole = source.only_loops.is_none() && source.only_adapters.is_none();
        if let Some(import) = &source.import {
            plan.take_over(import, &targets)?;
        }
        plan.reconcile(&targets, &intact, is_whole)?;
        // What an import takes out of a file goes last, so that a kill loses none of it.
        let is_output = |change: &Change| {
            targets.contains_key(&change.path) || plan.manifest.owned.contains_key(&change.path)
        };
        let emptied: Vec<_> = plan
            .imported
            .iter()
            .filter(|it| it.before.is_some() && !is_output(it))
            .cloned()
            .collect();
        plan.changes.extend(emptied);
        plan.warnings.extend(plan.hidden_instructions());
        Ok(plan)
    }

    /// Adds the files that an import makes, and owns the servers that it has carried over.
    fn take_over(&mut self, import: &Import, targets: &BTreeMap<String, Target>) -> Result<()> {
        for (path, text) in &import.files {
            let after = text.clone().map(String::into_bytes);
            self.imported
                .push(Change::new(path, self.root.read(path)?, after));
        }
        let is_new =
            |change: &&Change| change.before.is_none() && !targets.contains_key(&change.path);
        self.changes
            .extend(self.imported.iter().filter(is_new).cloned());
        for (path, entry) in &import.entries {
            let owned = self.manifest.owned.entry(path.clone());
            if let Owned::Entries(owned) =
                owned.or_insert_with(|| Owned::Entries(entries::Ownership::default()))
            {
                owned.entries.push(entry.clone());
            }
        }
        self.import = Some(import.report.clone());
        Ok(())
    }

    fn after(&self) -> After<'_> {
        After {
            root: &self.root,
            changes: &self.changes,
        }
    }

    /// How much each agent will load in every conversation.
    pub(crate) fn weights(&self) -> Vec<Weight> {
        self.agents
            .iter()
            .map(|agent| self.after().weight(agent))
            .collect()
    }

    /// A line for each agent that will read another file in the place of `AGENTS.md`.
    pub(crate) fn hidden_instructions(&self) -> Vec<String> {
        let line = |agent: &&Agent| {
            let file = self
                .after()
                .preferred(agent)
                .filter(|_| self.owned.contains_key("AGENTS.md"))?;
            Some(format!(
                "{} reads {file} instead of AGENTS.md: move its text into AGENTS.md, or into `rules`",
                agent.name
            ))
        };
        self.agents.iter().filter_map(line).collect()
    }

    /// The changes that remove everything loopgen owns.
    pub(crate) fn clean(root: &Root) -> Result<Self> {
        let mut survey = Survey::of(root)?;
        let intact = std::mem::take(&mut survey.intact);
        let mut plan = Self::empty(root, survey);
        plan.reconcile(&BTreeMap::new(), &intact, true)?;
        Ok(plan)
    }

    fn empty(
        root: &Root,
        Survey {
            manifest, warnings, ..
        }: Survey,
    ) -> Self {
        let owned = manifest.owned.clone();
        Self {
            root: root.clone(),
            changes: Vec::new(),
            manifest,
            owned,
            unchanged: 0,
            deferred: 0,
            warnings,
            revisions: Vec::new(),
            differences: Vec::new(),
            import: None,
            stale: Vec::new(),
            is_personal: false,
            agents: Vec::new(),
            imported: Vec::new(),
            for_formatters: Vec::new(),
        }
    }

    /// Works out each target, and each owned file that is no longer one. Those are removed only
    /// with `remove_stale`. The `intact` ones need not be read again.
    fn reconcile(
        &mut self,
        targets: &BTreeMap<String, Target>,
        intact: &HashMap<String, String>,
        remove_stale: bool,
    ) -> Result<()> {
        let stale = self
            .manifest
            .owned
            .keys()
            .filter(|path| !targets.contains_key(*path))
            .map(|path| (path, None));
        let wanted = targets.iter().map(|(path, target)| (path, Some(target)));
        let all: Vec<_> = wanted.chain(stale).collect();
        for (path, target) in all {
            let imported = self.imported.iter().find(|change| change.path == *path);
            let wanted = target.map(|it| &it.content);
            let owned = self.manifest.owned.get(path);
            if let (Some(target), Some(Content::File(text)), None) = (target, wanted, imported)
                && intact.get(path) == Some(text)
            {
                if target.selected {
                    self.warnings.extend(target.warnings(path, text));
                    self.unchanged += 1;
                }
                continue;
            }
            let outcome = reconcile::file(&self.root, path, wanted, owned, imported);
            if !target.map_or(remove_stale, |target| target.selected) {
                self.deferred += usize::from(
                    !outcome.is_ok_and(|outcome| outcome.change.before == outcome.change.after),
                );
                continue;
            }
            let reconcile::Reconciled {
                change,
                owned,
                warnings,
            } = outcome?;
            self.warnings.extend(warnings);
            if let Some((target, Ok(after))) =
                target.zip(change.after.as_deref().map(str::from_utf8))
            {
                self.warnings.extend(target.warnings(path, after));
            }
            match owned {
                Some(owned) => self.owned.insert(path.clone(), owned),
                None => self.owned.remove(path),
            };
            if change.before != change.after {
                self.changes.push(change);
            } else if target.is_some() {
                self.unchanged += 1;
            }
        }
        Ok(())
    }

    /// Every file that would change, the manifest last.
    pub(crate) fn changes(&self) -> Vec<Change> {
        self.changes
            .iter()
            .cloned()
            .chain(self.manifest.change_to(&self.owned))
            .collect()
    }

    /// The files that loopgen will own all or part of.
    pub(crate) fn owned_paths(&self) -> impl Iterator<Item = &str> {
        self.owned.keys().map(String::as_str)
    }

    /// The changes that a person may decline one by one. The others follow from those or are their
    /// source, and the parts of an import hang together.
    pub(crate) fn declinable(&self) -> Vec<Change> {
        let loop_file = self.root.confine(paths::LOOP_FILE).ok();
        self.changes
            .iter()
            .filter(|change| Some(&change.path) != loop_file.as_ref())
            .filter(|change| self.import.is_none() || change.conflict.is_some())
            .cloned()
            .collect()
    }

    /// Leaves a file as it is.
    pub(crate) fn decline(&mut self, path: &str) {
        self.changes.retain(|change| change.path != path);
        match self.manifest.owned.get(path) {
            Some(owned) => self.owned.insert(path.to_owned(), owned.clone()),
            None => self.owned.remove(path),
        };
    }

    /// Fails, naming the files, if applying the plan would overwrite something that the user wrote.
    pub(crate) fn refuse_conflicts(&self) -> Result<()> {
        let describe = |change: &Change| {
            Some(format!(
                "\n  {}: {}",
                change.path,
                change.conflict?.reason()
            ))
        };
        let conflicts: String = self.changes.iter().filter_map(describe).collect();
        if conflicts.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!(
            "nothing was written, because it would overwrite your changes:{conflicts}"
        ))
        .help(
            "move what you want to keep into the loop file or a file of your own, then pass \
             --force",
        ))
    }

    /// Writes every change, conflicts included, or none.
    pub(crate) fn apply(&self) -> Result<()> {
        let changes = self.changes();
        if !changes.is_empty() {
            spare::keep(
                &self.root,
                self.manifest.bytes.as_deref(),
                &self.owned,
                &changes,
            );
        }
        if self.is_personal {
            personal::hide(&self.root, self.owned_paths())?;
            write(&self.root, &changes)?;
            return personal::copy_loop_file(&self.root);
        }
        write(&self.root, &changes)?;
        personal::reveal(&self.root)
    }
}
