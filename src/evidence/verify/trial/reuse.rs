//! What a trial takes from the last one, and leaves for the next.

use loopgen_ir::Check;

use super::Trial;
use super::earlier::{Earlier, is_reusable};
use super::inputs::Inputs;
use super::lanes::Slot;
use super::schedule::Schedule;
use crate::base::git::GitPath;
use crate::evidence::copy::Times;
use crate::evidence::ledger::FailureKind;
use crate::evidence::verify::by_test::Ran;
use crate::evidence::verify::rules::Shortcuts;
use crate::evidence::verify::verdict::Verdict;

/// After any other failure, a check's own result may be about something else than the tree.
const OF_ONE_CHECK: [FailureKind; 4] = [
    FailureKind::AlreadyFailing,
    FailureKind::CheckFailed,
    FailureKind::TimedOut,
    FailureKind::ToolMissing,
];

pub(super) struct Reuse<'a> {
    earlier: Earlier<'a>,
    /// `None` if this run neither takes nor leaves anything.
    inputs: Option<Inputs<'a>>,
    shortcuts: Shortcuts,
}

impl<'a> Reuse<'a> {
    /// Without the times of the `ignored` files, it neither takes nor leaves anything.
    pub(super) fn of(trial: &Trial<'a>, ignored: Option<Times>) -> Self {
        let Trial {
            trees, shortcuts, ..
        } = *trial;
        let spec = &trial.rules.spec;
        let entry = &trial.verdict.entry;
        let base = entry.git.sha_before.clone().unwrap_or_default();
        let history = format!("{base} {:?}", entry.git.sha_after);
        let earlier = Earlier::new(trees, spec, base);
        trial
            .scope
            .covered()
            .for_each(|check| earlier.forget(check));
        Self {
            earlier,
            inputs: ignored
                .map(|it| Inputs::of(trees, trial.tree, &trial.scope.layout, it, &history)),
            shortcuts,
        }
    }

    /// What the last attempt tells about each check.
    pub(super) fn recall(&self, checks: &[Check], schedule: &Schedule) -> Vec<Slot> {
        let inputs = self
            .inputs
            .as_ref()
            .filter(|_| self.shortcuts >= Shortcuts::Usual);
        let pass = |check| self.earlier.pass(check, &inputs?.digest(check));
        let passes: Vec<_> = checks.iter().map(pass).collect();
        let spared = schedule.spared(&passes.iter().map(Option::is_some).collect::<Vec<_>>());
        let slot = |((check, pass), is_spared): ((&Check, Option<Ran>), bool)| {
            let mut slot = Slot::default();
            if is_spared {
                slot.ran = pass;
                return slot;
            }
            if inputs.is_some() && self.shortcuts == Shortcuts::ForAgent {
                slot.suspects = self.earlier.failures(check);
            }
            self.earlier.forget(check);
            slot
        };
        checks.iter().zip(passes).zip(spared).map(slot).collect()
    }

    /// Looks at what the checks have built, if any ran. Git's list of the ignored files is asked for
    /// anew, unless it is `listed`.
    pub(super) fn after_checks(
        mut self,
        done: &[(&Check, Ran)],
        listed: Option<&[GitPath]>,
    ) -> Self {
        if !are_all_reused(done) {
            self.inputs = self.inputs.and_then(|it| it.after_checks(listed));
        }
        self
    }

    /// If every check's pass can now be reused, returns the ignored files for which that holds.
    pub(super) fn remember(self, done: &[(&Check, Ran)], verdict: &Verdict) -> Option<Times> {
        let entry = &verdict.entry;
        let is_sound = (entry.failures.iter()).all(|it| OF_ONE_CHECK.contains(&it.kind))
            && entry.forbidden.violations.is_empty();
        let inputs = self.inputs.filter(|_| is_sound)?;
        if are_all_reused(done) {
            return Some(inputs.ignored);
        }
        self.earlier.prepare();
        for (check, ran) in done {
            if ran.is_green() {
                self.earlier.keep_pass(check, inputs.digest(check), ran);
            } else {
                self.earlier.keep_failures(check, ran, verdict);
            }
        }
        (done.iter().all(|(_, ran)| is_reusable(ran))).then_some(inputs.ignored)
    }
}

fn are_all_reused(done: &[(&Check, Ran)]) -> bool {
    done.iter().all(|(_, ran)| ran.result.reused.is_some())
}
