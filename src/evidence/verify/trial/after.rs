//! Sums a trial up in a verdict that is fit to show and to record.

use loopgen_ir::OnWeakening;

use super::{MAX_RECORDED, Trial};
use crate::base::text::{excerpt, listing};
use crate::evidence::ledger::{self, Entry, FailureKind, Weakening};
use crate::evidence::verify::verdict::Verdict;

/// How many forbidden paths get a reason of their own.
const MAX_EXPLAINED: usize = 20;
/// How much is kept of the lines that show a finding.
const DETAIL_BYTES: usize = 16 << 10;

impl Trial<'_> {
    /// `rulings` are the findings that people have ruled on, the newest first.
    pub(super) fn conclude(self, rulings: &[Weakening]) -> Verdict {
        let Self {
            mut verdict,
            rules,
            mask,
            mut left_behind,
            ..
        } = self;
        let violations = verdict.entry.forbidden.violations.clone();
        for violation in violations.iter().take(MAX_EXPLAINED) {
            verdict.fail(FailureKind::ForbiddenPath, violation.describe());
        }
        if let Some(more @ 1..) = violations.len().checked_sub(MAX_EXPLAINED) {
            verdict.fail(
                FailureKind::ForbiddenPath,
                format!("and so on for {more} more"),
            );
        }
        for violation in &violations {
            left_behind.remove(&violation.file);
        }
        if !left_behind.is_empty() {
            let names = listing(&left_behind.into_iter().collect::<Vec<_>>());
            let advice = "the result is for the tree as it was before, so have git ignore them or \
                          it is stale";
            verdict.notes.push(format!(
                "the checks wrote untracked files ({names}); {advice}"
            ));
        }

        verdict.failing.truncate(MAX_RECORDED);
        verdict.entry.printed = verdict.printed();
        let Verdict { entry, notes, .. } = &mut verdict;
        let ran = &entry.verification.commands;
        entry.verification.passed = !ran.is_empty()
            && ran.len() == rules.spec.checks.len()
            && ran.iter().all(ledger::CommandResult::succeeded);
        entry.forbidden.ok = violations.is_empty();
        entry.passed = entry.verification.passed && entry.forbidden.ok && entry.failures.is_empty();
        weigh(entry, rules.spec.on_weakening, rulings);

        if entry.passed && !entry.changed_files.untracked.is_empty() {
            notes.push(format!(
                "untracked files were tested too ({}); the pass holds for a commit that has them all",
                listing(&entry.changed_files.untracked)
            ));
        }
        if !entry.passed && !entry.needs_only_approval() {
            entry.changed_files.versions.clear();
        }
        entry.forbidden.violations.truncate(MAX_RECORDED);
        let lists = [
            &mut entry.changed_files.tracked,
            &mut entry.changed_files.untracked,
            &mut entry.verification.changed_by_checks,
            &mut entry.forbidden.unseen,
            notes,
        ]
        .map(|list| {
            list.truncate(MAX_RECORDED);
            list
        });
        (lists.into_iter().flatten())
            .chain(
                entry
                    .forbidden
                    .violations
                    .iter_mut()
                    .map(|violation| &mut violation.file),
            )
            .chain(
                entry
                    .weakening
                    .iter_mut()
                    .flat_map(|found| [&mut found.file, &mut found.message, &mut found.detail]),
            )
            .chain(
                entry
                    .failures
                    .iter_mut()
                    .map(|failure| &mut failure.message),
            )
            .for_each(|text| *text = mask.apply(text));
        verdict
    }
}

/// Lets the findings bear on the result, as far as no person has approved them.
fn weigh(entry: &mut Entry, on_weakening: OnWeakening, rulings: &[Weakening]) {
    for found in &mut entry.weakening {
        if found.id.is_empty() {
            *found = found.clone().about(&found.message);
        }
        let ruled = rulings.iter().find(|ruled| ruled.id == found.id);
        found.ruling = ruled.and_then(|ruled| ruled.ruling.clone());
        found.detail = excerpt(&found.detail, DETAIL_BYTES).into_owned();
    }
    if entry.unapproved().next().is_none() {
        return;
    }
    match on_weakening {
        OnWeakening::Warn => {}
        OnWeakening::Review => {
            entry.waiting = std::mem::take(&mut entry.passed);
            entry.fail_if_rejected();
        }
        OnWeakening::Fail => entry.fail(
            FailureKind::Weakened,
            "the change weakens its checks, and the loop says `onWeakening: fail`",
        ),
    }
}
