//! The merge gate: does the evidence let this change in?
//!
//! It fails closed, and takes no entry's word for what changed. A run's base is its caller's
//! choice, and may lie after some of the work, so with a target the gate compares the trees itself.

mod evidence;
mod faults;
mod finding;
mod newest;
mod pass;
mod requirements;
mod review;
mod signature;
mod weakening;

use indexmap::{IndexMap, IndexSet};
use loopgen_ir::OnWeakening;
use serde::Serialize;

use self::evidence::Evidence;
pub(crate) use self::finding::Finding;
use self::pass::Question;
pub(crate) use self::requirements::Requirements;
use self::review::Review;
use self::weakening::Standing;
use super::Integrity;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::text::count;
use crate::evidence::ledger::{Since, Violation};
use crate::evidence::verify::inspect;
use crate::evidence::verify::rules::Rulebook;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Verdict {
    pub(crate) passed: bool,
    /// The tree under review, less loopgen's records.
    pub(crate) tree: Option<String>,
    pub(crate) commit: Option<String>,
    pub(crate) merge_base: Option<String>,
    pub(crate) findings: Vec<Finding>,
}

pub(crate) fn check(root: &Root, wanted: &Requirements) -> Result<Verdict> {
    let review = Review::open(root, wanted, wanted.commit.as_deref())?;
    let (verdict, has_run) = check_requirements(root, wanted, review.as_ref())?;
    // Nobody but CI can have run anything on a forge's merge.
    let unrun = review.filter(|_| !verdict.passed && !has_run);
    let Some(branch) = unrun.map_or(Ok(None), |it| it.merged_branch())? else {
        return Ok(verdict);
    };
    let review = Review::open(root, wanted, Some(&branch))?;
    let (verdict, _) = check_requirements(root, wanted, review.as_ref())?;
    Ok(verdict)
}

/// Also says whether anything has run on the tree under review.
fn check_requirements(
    root: &Root,
    wanted: &Requirements,
    review: Option<&Review>,
) -> Result<(Verdict, bool)> {
    if let Some((review, verifier)) = review
        .filter(|_| wanted.target.is_some())
        .zip(wanted.attested.as_ref())
    {
        super::attested::refuse_editable_root(&review.trees.git, verifier)?;
    }
    let evidence = Evidence::read(root, review, wanted)?;
    let rules = match review.filter(|review| review.target.is_some() || !wanted.any_tree) {
        None => Rulebook::default(),
        Some(review) => Rulebook::read(
            &review.trees,
            (&review.name, &review.snapshot),
            review
                .target
                .as_ref()
                .map(|target| (target.name.as_str(), &target.fork)),
            wanted.allow_rule_change,
        )?,
    };

    let mut findings: Vec<_> = evidence.ledgers.iter().map(chain).collect();
    findings.extend(nothing_recorded(&evidence, wanted));
    let mut violations = Vec::new();
    let mut standing = Standing::default();
    if let Some((review, target)) =
        review.and_then(|review| Some((review, review.target.as_ref()?)))
    {
        findings.push(rule_changes(rules.changes()?, &target.name, wanted));
        let has_run = |id: &str| {
            evidence
                .runs()
                .any(|run| !run.merged && run.entry.loop_id == id)
        };
        for spec in rules.binding_loops(&wanted.loops, has_run)? {
            let found = inspect(&review.trees, &spec, &target.fork, &review.snapshot)?;
            violations.extend(found.violations.iter().map(Violation::describe));
            let all = weakening::with_the_run(
                found.weakening,
                &found.tests_side,
                &spec,
                &evidence,
                (review, target),
            )?;
            standing.add(
                all,
                wanted.no_weakening || spec.on_weakening != OnWeakening::Warn,
            );
        }
    }
    if wanted.no_violations {
        violations.extend(faults::violations(&evidence, review, wanted)?);
    }
    if wanted.no_weakening {
        standing.add(faults::weakening(&evidence, review, wanted)?, true);
    }
    if wanted.no_approvals {
        let on_tree = evidence
            .runs()
            .filter(|run| run.on_tree || wanted.any_tree && !run.merged);
        let approved = on_tree
            .flat_map(|run| &run.entry.weakening)
            .filter(|found| found.is_approved());
        standing.add(approved.cloned(), true);
    }
    if wanted.no_violations || wanted.target.is_some() {
        findings.push(
            forbidden(distinct(violations), wanted)
                .with(review.and_then(Review::nothing_to_compare)),
        );
    }
    if wanted.no_weakening || wanted.no_approvals || wanted.target.is_some() {
        findings.push(standing.conclude(&evidence, wanted));
    }
    for id in required(wanted, &evidence, &rules) {
        let question = Question {
            id,
            wanted,
            evidence: &evidence,
            review,
        };
        let finding = question.answer(&rules)?;
        let satisfied = evidence
            .runs()
            .find(|run| finding.entry.as_ref() == Some(&run.entry.hash));
        findings.push(finding);
        if let Some((run, verifier)) = satisfied.zip(wanted.attested.as_ref()) {
            findings.push(signature::check(root, review, verifier, &run.entry)?);
        }
    }
    findings.extend(review.and_then(left_out));
    findings.extend(review.and_then(|review| behind(review, wanted)));
    let verdict = Verdict {
        passed: findings.iter().all(|finding| finding.ok),
        tree: review.map(|review| review.tree.clone()),
        commit: review.and_then(|review| review.commit.clone()),
        merge_base: review.and_then(|review| Some(review.target.as_ref()?.merge_base.clone())),
        findings,
    };
    Ok((verdict, evidence.runs().any(|run| run.on_tree)))
}

fn left_out(review: &Review) -> Option<Finding> {
    let message = "HEAD was judged, as CI would, without the files that git does not track";
    let loose = &review.loose;
    loose
        .is_left_out
        .then(|| Finding::ok("committed", message).with(loose.paths.clone()))
}

fn behind(review: &Review, wanted: &Requirements) -> Option<Finding> {
    let target = review.target.as_ref()?;
    let name = &target.name;
    let message = format!(
        "the branch is {} behind {name}",
        count(target.ahead, "commit")
    );
    match (target.ahead, wanted.up_to_date) {
        (0, false) => None,
        (0, true) => Some(Finding::ok(
            "behind",
            format!("the branch is up to date with {name}"),
        )),
        (_, false) => Some(
            Finding::ok("behind", message).with(["no run has tested the two together".to_owned()]),
        ),
        (_, true) => Some(Finding::failed(
            "behind",
            message,
            format!("merge or rebase onto {name}, run `loopgen run`, and commit the ledger"),
        )),
    }
}

/// The loops that were named. With none, a change must still not pick its own judge, or hide a
/// failure behind it.
fn required<'a>(
    wanted: &'a Requirements,
    evidence: &'a Evidence,
    rules: &'a Rulebook,
) -> IndexSet<&'a str> {
    if !wanted.loops.is_empty() || wanted.attested.is_none() && wanted.target.is_none() {
        return wanted.loops.iter().map(String::as_str).collect();
    }
    let newest: IndexMap<&str, bool> = evidence
        .runs()
        // A conversation also ends without a pass over what it only found there.
        .filter(|run| run.on_tree && run.entry.git.found.is_none())
        .map(|run| (&*run.entry.loop_id, run.entry.passed))
        .collect();
    let failed = rules.ids().filter(|id| newest.get(id) == Some(&false));
    let ran = || evidence.runs().rev().map(|run| &*run.entry.loop_id);
    let established = ran()
        .find(|id| rules.established().any(|own| own == *id))
        .or(rules.established().next());
    established
        .or(ran().next())
        .filter(|_| wanted.attested.is_some())
        .into_iter()
        .chain(failed)
        .collect()
}

fn chain(ledger: &Integrity) -> Finding {
    match ledger.problems.first() {
        None => Finding::ok("chain", format!("{} is intact", ledger.name())),
        Some(first) => {
            Finding::failed("chain", format!("{} is broken", ledger.name()), &first.help).with(
                ledger
                    .problems
                    .iter()
                    .map(|problem| format!("{}: {}", problem.place, problem.message)),
            )
        }
    }
}

fn rule_changes(changes: Vec<String>, target: &str, wanted: &Requirements) -> Finding {
    match (changes.is_empty(), wanted.allow_rule_change) {
        (true, _) => Finding::ok("rules", format!("no rule of {target} was changed")),
        (_, true) => Finding::ok(
            "rules",
            format!("the rules of {target} were changed, with permission"),
        ),
        _ => Finding::failed(
            "rules",
            format!("the rules of {target} were changed"),
            "undo that, or have a maintainer who agrees pass `--allow-rule-change`",
        ),
    }
    .with(changes)
}

fn nothing_recorded(evidence: &Evidence, wanted: &Requirements) -> Option<Finding> {
    let is_recent = |run: &newest::Run| Since::covers(wanted.since.as_ref(), &run.entry);
    let message = match &wanted.since {
        _ if evidence.runs().any(is_recent) => return None,
        Some(since) if evidence.runs().next().is_some() => {
            format!("no run is on record since {since}")
        }
        _ => "no run is on record".to_owned(),
    };
    Some(Finding::failed(
        "entries",
        message,
        "run `loopgen run`, and commit the ledger with the work",
    ))
}

fn forbidden(violations: Vec<String>, wanted: &Requirements) -> Finding {
    if violations.is_empty() {
        let compared = wanted.target.is_some();
        return Finding::ok(
            "forbidden",
            if compared {
                "no forbidden path changed"
            } else {
                "no recorded violation stands"
            },
        );
    }
    Finding::failed(
        "forbidden",
        "forbidden paths changed",
        "undo these changes and run the loop again",
    )
    .with(violations)
}

fn distinct(lines: Vec<String>) -> Vec<String> {
    lines
        .into_iter()
        .collect::<IndexSet<_>>()
        .into_iter()
        .collect()
}
