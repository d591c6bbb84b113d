//! What a trial finds before any check runs.

use std::collections::BTreeSet;

use loopgen_ir::paths;

use super::{MAX_RECORDED, Trial};
use crate::base::error::Result;
use crate::base::process::beside;
use crate::base::text::listing;
use crate::evidence::ledger::{self, ChangedFiles, FailureKind, GitState};
use crate::evidence::trees::{Snapshot, Trees};
use crate::evidence::verify::base::Base;
use crate::evidence::verify::by_test::Inspected;
use crate::evidence::verify::found::AsFound;
use crate::evidence::verify::inspect::{changes, inspect};
use crate::evidence::verify::unseen;
use crate::evidence::verify::watch::Fingerprint;
use crate::project::{self, discard, warnings};

impl Trial<'_> {
    pub(super) fn inspect(
        &mut self,
        base: &Base,
        before: Snapshot,
        as_found: Option<&AsFound>,
        earlier: Option<&Fingerprint>,
    ) -> Result<Inspected> {
        let trees = self.trees;
        let rules = self.rules;
        let tree = self.tree;
        let from_git = || -> Result<_> {
            let changes = changes(trees, &before, tree)?;
            let hidden = unseen::weakening(trees, base, &before, &changes)?;
            Ok((
                trees.hash(tree)?,
                trees.summary(&before, tree, &changes)?,
                hidden,
            ))
        };
        let (found, from_git) = beside(|| inspect(trees, &rules.spec, &before, tree), from_git);
        let found = found?;
        let (hash, diffstat, hidden) = from_git?;
        let head = trees.git.head()?;
        let clean = match &head {
            _ if head == base.commit && as_found.is_none() && base.arrived.is_empty() => {
                found.changes.is_empty()
            }
            Some(head) => trees.changes(&trees.commit(head)?, tree)?.is_empty(),
            None => false,
        };
        let mut changed = ChangedFiles {
            diffstat,
            ..ChangedFiles::default()
        };
        for change in &found.changes {
            let list = if tree.untracked.contains(&change.path) {
                &mut changed.untracked
            } else {
                &mut changed.tracked
            };
            list.push(change.name.clone());
        }
        changed.versions = found
            .changes
            .iter()
            .take(MAX_RECORDED)
            .map(|change| (self.mask.apply(&change.name), change.version()))
            .collect();

        let entry = &mut self.verdict.entry;
        entry.rules = Some(ledger::Rules {
            hash: rules.hash.clone(),
            source: rules.source.clone(),
            strictness: Some(ledger::Strictness::of(&rules.spec)?),
        });
        entry.git = GitState {
            base: base.name.clone(),
            sha_before: base.commit.clone(),
            sha_after: head,
            clean,
            tree: Some(hash),
            folder: trees.folder(),
            found: match as_found {
                Some(_) => Some(apart_from_commit(trees, base, &before)?),
                None => None,
            },
        };
        entry.changed_files = changed;
        entry.forbidden.violations = found.violations;
        entry.weakening = found.weakening;
        entry.weakening.extend(hidden);
        let state = trees.path(&rules.spec.state_file);
        self.verdict.has_local_state =
            trees.is_record_on_disk(&state) && !tree.records.contains(&state);
        if !tree.absent.is_empty() {
            let note = "this is a sparse checkout: the result holds for the files on disk, not \
                        for a whole commit";
            self.verdict.notes.push(note.to_owned());
        }
        self.note_warnings()?;
        self.inspect_ignored(base, &before, earlier)?;
        Ok(Inspected {
            base: before,
            changes: found.changes,
            tests_side: found.tests_side,
            doubts: found.doubts,
            excuses_old_failures: as_found.is_some(),
        })
    }

    fn note_warnings(&mut self) -> Result<()> {
        let root = &self.trees.root;
        let spec = &self.rules.spec;
        let discards: Vec<_> = spec
            .checks
            .iter()
            .filter_map(|check| discard(root, &check.command))
            .collect();
        for discard in &discards {
            self.verdict
                .fail(FailureKind::StatusDiscarded, discard.to_string());
        }
        let notes = &mut self.verdict.notes;
        let others = warnings(root, std::slice::from_ref(spec))
            .filter(|warning| !discards.contains(warning));
        notes.extend(others.map(|warning| warning.to_string()));
        if self.rules.source == ledger::RulesSource::New
            && root.path().join(paths::LOOP_FILE).exists()
            && !self
                .tree
                .has(&self.trees.path(&root.confine(paths::LOOP_FILE)?))
            && !project::load(root).is_ok_and(|loaded| loaded.project.personal)
        {
            notes.push(
                "git ignores the loop file, so an edit of the rules would not show; commit it"
                    .to_owned(),
            );
        }
        Ok(())
    }

    fn inspect_ignored(
        &mut self,
        base: &Base,
        before: &Snapshot,
        earlier: Option<&Fingerprint>,
    ) -> Result<()> {
        let forbidden = &mut self.verdict.entry.forbidden;
        forbidden.watch = Some(earlier.unwrap_or(&self.look.fingerprint).id());
        forbidden.trusted = self.rules.trusts_ignores && earlier.is_none();
        if let Some(earlier) = earlier {
            let mut changed = self.look.fingerprint.since(earlier);
            // What the base has is compared with the base, so that putting such a file back is no
            // violation.
            if !changed.is_empty() {
                let committed: BTreeSet<String> = before
                    .files
                    .keys()
                    .map(|path| self.trees.name(path))
                    .collect();
                changed.retain(|violation| {
                    !committed.contains(&violation.file)
                        && !base.has_received(self.trees, &violation.file)
                });
            }
            self.add_unseen(changed);
            return Ok(());
        }
        let mut unseen = unseen::forbidden(self.trees, &self.look, base, [before, self.tree])?;
        if self.rules.trusts_ignores && !unseen.violations.is_empty() {
            self.verdict
                .entry
                .rules
                .iter_mut()
                .for_each(|rules| rules.source = ledger::RulesSource::WorkingCopy);
            unseen
                .ignored
                .extend(unseen.violations.drain(..).map(|hidden| hidden.file));
        }
        if !unseen.violations.is_empty() {
            // The watch began with the hidden file in place, so the same watch would not show it
            // gone.
            self.verdict.entry.forbidden.watch = None;
        }
        self.add_unseen(unseen.violations);
        for (names, how) in [
            (unseen.ignored, "git-ignored"),
            (unseen.excluded, "ignored only by this machine's git"),
        ] {
            if !names.is_empty() {
                let note = format!(
                    "forbidden but {how}, so watched only while the checks ran: {}",
                    listing(&names)
                );
                self.verdict.notes.push(note);
            }
        }
        Ok(())
    }
}

/// The paths in which the files as a conversation found them differ from its base's commit.
fn apart_from_commit(trees: &Trees, base: &Base, found: &Snapshot) -> Result<Vec<String>> {
    let changes = trees.changes(&base.snapshot(trees)?, found)?;
    let names = changes.into_iter().map(|change| change.name);
    Ok(names.take(MAX_RECORDED).collect())
}
