//! What a trial finds before any check runs.

use std::collections::BTreeSet;

use loopgen_ir::paths;

use super::{MAX_RECORDED, Trial};
use crate::base::error::Result;
use crate::base::git::GitPath;
use crate::base::text::listing;
use crate::evidence::ledger::{self, ChangedFiles, FailureKind, GitState, Violation};
use crate::evidence::trees::{Change, Snapshot, Trees};
use crate::evidence::verify::base::Base;
use crate::evidence::verify::by_test::Inspected;
use crate::evidence::verify::leaks::Values;
use crate::evidence::verify::rules::Terms;
use crate::evidence::verify::unseen;
use crate::evidence::verify::watch::Fingerprint;
use crate::project::{self, discard, warnings};

impl<'a> Trial<'a> {
    pub(super) fn inspect(
        &mut self,
        terms: &Terms,
        before: Snapshot,
        (changes, violations): (Vec<Change>, Vec<Violation>),
        ignored_files: &[GitPath],
    ) -> Result<Inspected<'a>> {
        let Terms {
            base,
            as_found,
            earlier,
            ..
        } = terms;
        let Self {
            trees, rules, tree, ..
        } = *self;
        let head = trees.git.head()?;
        let clean = match &head {
            _ if head == base.commit && as_found.is_none() && base.arrived.is_empty() => {
                changes.is_empty()
            }
            Some(head) => trees.changes(&trees.commit(head)?, tree)?.is_empty(),
            None => false,
        };
        let mut files = ChangedFiles::default();
        for change in &changes {
            let list = if tree.untracked.contains(&change.path) {
                &mut files.untracked
            } else {
                &mut files.tracked
            };
            list.push(change.name.clone());
        }
        files.versions = changes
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
            tree: Some(trees.hash(tree)?),
            folder: trees.folder(),
            found: match as_found {
                Some(_) => Some(apart_from_commit(trees, base, &before)?),
                None => None,
            },
        };
        entry.changed_files = files;
        entry.forbidden.violations = violations;
        entry.weakening = unseen::weakening(trees, base, &before, &changes, ignored_files)?;
        let state = trees.path(&rules.spec.state_file);
        self.verdict.has_local_state =
            trees.is_record_on_disk(&state) && !tree.records.contains(&state);
        if !tree.absent.is_empty() {
            let note = "this is a sparse checkout: the result holds for the files on disk, not \
                        for a whole commit";
            self.verdict.notes.push(note.to_owned());
        }
        self.note_warnings()?;
        self.inspect_ignored(base, &before, earlier.as_ref())?;
        Ok(Inspected::new(
            trees,
            &rules.spec,
            (before, tree),
            changes,
            as_found.is_some(),
        ))
    }

    pub(super) fn refuse_leaks(&mut self, secrets: &Values, change: &Inspected<'_>) -> Result<()> {
        for leak in secrets.copied(self.trees, &change.base, &change.changes)? {
            self.verdict.fail(FailureKind::SecretCopied, leak);
        }
        Ok(())
    }

    pub(super) fn refuse_draft(&mut self) {
        if self.rules.spec.draft {
            let message = format!(
                "the loop is a draft, which can never pass: give it checks to run in {}",
                paths::LOOP_FILE
            );
            self.verdict.fail(FailureKind::Draft, message);
        }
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
