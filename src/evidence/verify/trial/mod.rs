//! Judges the working tree: inspects the change, runs the checks, and looks again after each one.

mod after;
mod around;
mod before;
mod during;
mod earlier;
mod inputs;
mod lanes;
mod repeat;
mod reuse;
mod schedule;

use std::collections::BTreeSet;

use loopgen_ir::spec::CHANGE_LOOP;

use self::around::Around;
use self::repeat::LastPass;
use super::checks::CheckEvent;
use super::forbidden::Guard;
use super::inspect::guarded_changes;
use super::record::{Keep, record};
use super::rules::{Rules, Shortcuts, Terms};
use super::scope::Scope;
use super::verdict::Verdict;
use super::watch::Look;
use crate::base::error::Result;
use crate::base::git::GitPath;
use crate::base::mask::Mask;
use crate::base::process::{SignalGuard, beside};
use crate::evidence::copy::{self, Times};
use crate::evidence::environment::Environment;
use crate::evidence::ledger::{Actor, Entry, FailureKind, Ledger, Mode, RulesSource, Violation};
use crate::evidence::trees::{Snapshot, Trees};

/// The longest list that an entry holds, so that one sweeping change cannot bloat the ledger.
pub(crate) const MAX_RECORDED: usize = 500;

/// Judges the working tree by `terms`, lets the caller `amend` the verdict, and records what `keep`
/// asks for.
///
/// Ctrl-C during the checks gives a verdict that says so, which is recorded like any other.
pub(crate) fn verify(
    trees: &Trees,
    terms: &Terms,
    keep: Keep<'_>,
    amend: impl FnOnce(&mut Verdict),
    progress: &mut dyn FnMut(CheckEvent<'_>),
) -> Result<Verdict> {
    let _signals = SignalGuard::new();
    let spec = &terms.rules.spec;
    let guard = Guard::new(trees, &spec.permissions);
    let last = LastPass::new(trees, terms)?;
    let mut verdict = match last.recall(&guard) {
        Some(verdict) => {
            let results = verdict.entry.verification.commands.iter();
            results.map(CheckEvent::Finished).for_each(progress);
            verdict
        }
        None => try_tree(trees, terms, guard, &last, progress)?,
    };
    amend(&mut verdict);
    record(&trees.root, spec, &mut verdict, keep)?;
    Ok(verdict)
}

fn try_tree(
    trees: &Trees,
    terms: &Terms,
    guard: Guard<'_>,
    last: &LastPass<'_>,
    progress: &mut dyn FnMut(CheckEvent<'_>),
) -> Result<Verdict> {
    let Terms {
        rules, shortcuts, ..
    } = terms;
    let spec = &rules.spec;
    let (tree, (base, around)) = beside(
        || working(trees, rules),
        || (terms.base.snapshot(trees), Around::take(&guard, spec)),
    );
    let Around {
        look,
        secrets,
        mask,
        ignored_files,
    } = around?;
    let tree = tree?;
    let before = starting_point(trees, terms, &tree, base?)?;
    let (changes, violations) = guarded_changes(&guard, spec, &before, &tree)?;

    let narrowing =
        (*shortcuts > Shortcuts::None && !spec.packages.is_empty()).then(|| changes.clone());
    let has_checks = !spec.draft && !spec.checks.is_empty();
    let (scope, (environment, ignored_times)) = beside(
        || Scope::of(trees, spec, &tree, narrowing.as_deref()),
        || {
            let environment = has_checks.then(|| Environment::of(trees.checkout(&tree)));
            let is_wanted = has_checks && earlier::is_wanted(spec, *shortcuts);
            let times = is_wanted.then(|| copy::ignored_times(trees, &ignored_files));
            (environment, times.flatten())
        },
    );
    let scope = scope?;
    let mut narrowed = rules.clone();
    narrowed.spec.checks.clone_from(&scope.checks);
    let mode = terms
        .as_found
        .as_ref()
        .map_or(Mode::Referee, |_| Mode::Conversation);
    let actor = Actor::named(trees.scratch.settings(&trees.git)?.actor());
    let forbidden = look.fingerprint.clone();
    let mut trial = Trial {
        scope: &scope,
        shortcuts: *shortcuts,
        look,
        tree: &tree,
        verdict: Entry::new(&rules.project, &spec.id, mode, actor)?.into(),
        mask: &mask,
        left_behind: BTreeSet::new(),
        ignored_files: Some(&ignored_files),
        ignored_times,
        trees,
        rules: &narrowed,
        guard,
    };
    let change = trial.inspect(terms, before, (changes, violations), &ignored_files)?;
    trial.refuse_leaks(&secrets, &change)?;
    trial.refuse_draft();
    match environment {
        Some(environment) => trial.run_checks(&change, &environment?, progress)?,
        None => trial.take_reading(&change, trees.summary(&change.base, &tree, &change.changes))?,
    }
    let rulings = match &terms.rulings {
        _ if trial.verdict.entry.weakening.is_empty() => Vec::new(),
        Some(given) => given.clone(),
        None => Ledger::open(&trees.root)?.rulings()?,
    };
    let ignored_times = trial.ignored_times.take();
    let verdict = trial.conclude(&rulings);
    if let Some(times) = ignored_times {
        last.keep(&verdict, &tree, &forbidden, &times);
    }
    Ok(verdict)
}

/// Records that the work ends without a pass, and why. What it changed is inspected, and no check
/// runs.
pub(crate) fn hand_back(trees: &Trees, mut terms: Terms, reason: &str) -> Result<Verdict> {
    terms.rules.spec.checks.clear();
    terms.rules.spec.draft = false;
    let reason = Mask::of(&trees.root).apply(reason);
    let amend = |verdict: &mut Verdict| {
        verdict.fail(FailureKind::HandedBack, reason);
        verdict.entry.failures.rotate_right(1);
    };
    // The built-in loop has no notes to add to.
    let has_notes = terms.rules.spec.id != CHANGE_LOOP
        || trees
            .root
            .path()
            .join(&terms.rules.spec.state_file)
            .exists();
    let keep = if has_notes { Keep::State } else { Keep::Entry };
    verify(trees, &terms, keep, amend, &mut |_| {})
}

struct Trial<'a> {
    trees: &'a Trees,
    /// With only the checks that are to run.
    rules: &'a Rules,
    scope: &'a Scope<'a>,
    shortcuts: Shortcuts,
    guard: Guard<'a>,
    mask: &'a Mask,
    /// The tree under test, and its forbidden files, before any check ran.
    tree: &'a Snapshot,
    look: Look,
    /// Untracked files that the checks wrote.
    left_behind: BTreeSet<String>,
    /// As git listed them, until a check adds or removes any file.
    ignored_files: Option<&'a [GitPath]>,
    /// Their times, for as long as every check's pass may be reused with them.
    ignored_times: Option<Times>,
    verdict: Verdict,
}

impl Trial<'_> {
    fn add_violations(&mut self, more: Vec<Violation>) {
        let known = &mut self.verdict.entry.forbidden.violations;
        let mut files: BTreeSet<String> = known
            .iter()
            .map(|violation| violation.file.clone())
            .collect();
        known.extend(
            more.into_iter()
                .filter(|violation| files.insert(violation.file.clone())),
        );
    }

    /// Adds what was found on disk, after all that git shows.
    fn add_unseen(&mut self, more: Vec<Violation>) {
        let known = self.verdict.entry.forbidden.violations.len();
        self.add_violations(more);
        let forbidden = &mut self.verdict.entry.forbidden;
        forbidden.unseen.extend(
            forbidden.violations[known..]
                .iter()
                .map(|violation| violation.file.clone()),
        );
    }
}

/// The tree that judging by `rules` would now be about.
pub(crate) fn working_hash(trees: &Trees, rules: &Rules) -> Result<String> {
    trees.hash(&working(trees, rules)?)
}

/// The rules may come from a file other than the project's own, which then does not name their
/// state file.
fn working(trees: &Trees, rules: &Rules) -> Result<Snapshot> {
    let mut snapshot = trees.working_lightly()?;
    snapshot.state_files.extend(trees.state_file(&rules.spec));
    Ok(snapshot)
}

/// The files that the change is told from.
fn starting_point(
    trees: &Trees,
    terms: &Terms,
    tree: &Snapshot,
    base: Snapshot,
) -> Result<Snapshot> {
    let mut before = match &terms.as_found {
        Some(found) => found.snapshot(trees, tree)?,
        None => base,
    };
    if terms.rules.source != RulesSource::New {
        before
            .state_files
            .extend(trees.state_file(&terms.rules.spec));
    }
    Ok(before)
}
