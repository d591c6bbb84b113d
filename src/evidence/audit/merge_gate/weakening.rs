//! The findings that stand against a change. The gate reruns nothing: it reads the change itself, and
//! takes from the ledger what only a run can show, and who approved what.

use indexmap::IndexMap;
use loopgen_ir::Loop;

use super::evidence::Evidence;
use super::finding::Finding;
use super::newest::Run;
use super::requirements::Requirements;
use super::review::{Review, Target};
use crate::base::error::Result;
use crate::evidence::findings::TestsSide;
use crate::evidence::ledger::{Entry, Weakening, WeakeningKind};
use crate::evidence::verify::MAX_RECORDED;

/// Each finding once, with whether it needs an approval.
#[derive(Default)]
pub(super) struct Standing(IndexMap<String, (Weakening, bool)>);

impl Standing {
    pub(super) fn add(&mut self, all: impl IntoIterator<Item = Weakening>, needs_approval: bool) {
        for found in all {
            // An older entry's findings have no id.
            let twin = self.0.iter().find(|(_, (known, _))| {
                found.id.is_empty() && known.headline() == found.headline()
            });
            let key = twin.map_or_else(
                || format!("{} {}", found.id, found.file),
                |(key, _)| key.clone(),
            );
            let key = if twin.is_none() && found.id.is_empty() {
                found.headline()
            } else {
                key
            };
            self.0.entry(key).or_insert((found, false)).1 |= needs_approval;
        }
    }

    pub(super) fn conclude(self, evidence: &Evidence, wanted: &Requirements) -> Finding {
        let ruled = || {
            evidence
                .runs()
                .rev()
                .filter(|run| !run.merged)
                .flat_map(|run| &run.entry.weakening)
        };
        let mut lines = Vec::new();
        let mut open = Vec::new();
        let mut is_all_approved = true;
        for (mut found, needs_approval) in self.0.into_values() {
            let ruling = ruled()
                .filter(|ruled| ruled.id == found.id)
                .find_map(|ruled| ruled.ruling.clone());
            found.ruling = ruling.filter(|_| !found.id.is_empty());
            lines.push(found.describe());
            is_all_approved &= found.is_approved();
            if needs_approval && (wanted.no_approvals || !found.is_approved()) {
                open.push(found);
            }
        }
        let base = wanted
            .target
            .as_ref()
            .map(|target| format!(" --base {target}"))
            .unwrap_or_default();
        let fail = |help: String| Finding::failed("weakening", "checks were weakened", help);
        let only_lacks_a_rerun =
            |found: &Weakening| found.id.is_empty() && found.kind == WeakeningKind::NotRerun;
        if lines.is_empty() {
            Finding::ok("weakening", "no weakened check was found")
        } else if open.is_empty() && is_all_approved {
            Finding::ok("weakening", "a person approved each finding")
        } else if open.is_empty() {
            Finding::ok(
                "weakening",
                "checks were weakened, which is allowed but worth a look",
            )
        } else if open.iter().all(only_lacks_a_rerun) {
            Finding::failed(
                "weakening",
                "the change edits tests, and no run held it to the target's",
                format!("run `loopgen run{base}`, and commit the ledger"),
            )
        } else if wanted.no_approvals {
            fail("restore them and run the loop again; this gate takes no approvals".to_owned())
        } else {
            fail(format!(
                "restore them and run the loop again; or, if they are meant, a person runs \
                 `loopgen run{base}`, approves its gate and commits the ledger"
            ))
        }
        .with(lines)
    }
}

/// What was `read` in the change under `spec`, as the newest run of its checks on this tree bears on it.
pub(super) fn with_the_run(
    mut read: Vec<Weakening>,
    tests_side: &TestsSide,
    spec: &Loop,
    evidence: &Evidence,
    (review, target): (&Review, &Target),
) -> Result<Vec<Weakening>> {
    let has_run_its_checks = |run: &&Run| {
        let ran = &run.entry.verification.commands;
        let is_its_own = run.entry.loop_id == spec.id && !ran.is_empty();
        run.on_tree
            && run.entry.verification.passed
            && (is_its_own
                || spec
                    .checks
                    .iter()
                    .all(|check| run.entry.verification.accounts_for(check)))
    };
    let runs: Vec<&Entry> = evidence
        .runs()
        .rev()
        .filter(has_run_its_checks)
        .map(|run| &run.entry)
        .collect();
    for entry in &runs {
        if !tests_side.old_tests.is_empty() && !held_to(entry, tests_side, review, target)? {
            continue;
        }
        let is_recorded = |found: &Weakening| {
            entry
                .weakening
                .iter()
                .any(|recorded| recorded.id == found.id)
        };
        read.retain(|found| {
            !found.is_suspicion || !entry.verification.held_to_base || is_recorded(found)
        });
        read.extend(
            entry
                .weakening
                .iter()
                .filter(|found| !found.id.is_empty())
                .cloned(),
        );
        return Ok(read);
    }
    if !runs.is_empty() {
        let message = format!(
            "no run of `{}` on this tree had the tests of {} to go by",
            spec.id, target.name
        );
        read.push(Weakening::new(WeakeningKind::NotRerun, "", None, message));
    }
    Ok(read)
}

/// Whether the tests that `entry` took for the old ones are the target's.
fn held_to(
    entry: &Entry,
    tests_side: &TestsSide,
    review: &Review,
    target: &Target,
) -> Result<bool> {
    let trees = &review.trees;
    let Some(base) = entry
        .git
        .sha_before
        .as_ref()
        .filter(|_| entry.verification.held_to_base)
    else {
        return Ok(false);
    };
    let is_apart = |found: &Vec<String>| {
        found.len() >= MAX_RECORDED || found.iter().any(|it| tests_side.old_tests.contains_key(it))
    };
    if entry.git.found.as_ref().is_some_and(is_apart) {
        return Ok(false);
    } else if *base == target.merge_base {
        return Ok(true);
    } else if trees.git.commit(base)?.is_none() {
        return Ok(false);
    }
    let between = trees.changes(&target.fork, &trees.commit(base)?)?;
    Ok(between
        .iter()
        .all(|change| !tests_side.old_tests.contains_key(&change.name)))
}
