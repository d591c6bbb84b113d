//! Runs a check with results by test: in the checkout, or on another version of it in a copy.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use loopgen_ir::{Check, CommandKind, Loop};

use super::inspected::Inspected;
use super::launch::Launch;
pub(super) use super::launch::Ran;
use crate::base::error::{Error, Result};
use crate::base::mask::Mask;
use crate::evidence::copy::{Copy, Filling};
use crate::evidence::environment::Environment;
use crate::evidence::findings::{self, Content};
use crate::evidence::ledger::{Weakening, WeakeningKind};
use crate::evidence::results::{Collector, Only, Plan};
use crate::evidence::trees::{Snapshot, Trees};
use crate::evidence::verify::checks::CheckEvent;
use crate::evidence::verify::scope::Layout;
use crate::evidence::verify::verdict::last_lines;
use crate::scan::{self, Habit};

/// What the copy holds for a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    Base,
    OldTestsOnNewCode,
    NewTestsOnOldCode,
    /// The tree under test. It must fare in the copy as it did in the checkout.
    Control,
    /// The same, without the ignored files that the base is run without.
    ControlForBase,
}

pub(in crate::evidence::verify) struct Bench<'a> {
    pub(super) trees: &'a Trees,
    /// With only the checks that are to run.
    pub(super) spec: &'a Loop,
    pub(super) layout: &'a Layout<'a>,
    pub(super) tree: &'a Snapshot,
    pub(super) change: &'a Inspected<'a>,
    environment: &'a Environment,
    mask: &'a Mask,
    progress: &'a mut dyn FnMut(CheckEvent<'_>),
    /// All runs share the loop's time.
    began: Instant,
    /// The interpreter that ran the checkout's tests.
    pub(super) python: Option<PathBuf>,
    copy: Option<Copy>,
    /// Each check's memory is filed under these.
    pub(super) tree_hash: OnceCell<Option<String>>,
    pub(super) base_hash: OnceCell<Option<String>>,
}

/// Where a check runs, and on what.
#[derive(Clone)]
struct Place {
    folder: PathBuf,
    variables: Vec<(String, OsString)>,
}

impl<'a> Bench<'a> {
    pub(in crate::evidence::verify) fn new(
        trees: &'a Trees,
        (spec, layout): (&'a Loop, &'a Layout<'a>),
        tree: &'a Snapshot,
        change: &'a Inspected<'a>,
        environment: &'a Environment,
        mask: &'a Mask,
        progress: &'a mut dyn FnMut(CheckEvent<'_>),
    ) -> Self {
        Self {
            trees,
            spec,
            layout,
            tree,
            change,
            environment,
            mask,
            progress,
            began: Instant::now(),
            python: None,
            copy: None,
            tree_hash: OnceCell::new(),
            base_hash: OnceCell::new(),
        }
    }

    pub(in crate::evidence::verify) fn tell(&mut self, event: CheckEvent<'_>) {
        (self.progress)(event);
    }

    pub(super) fn runs_tests(&self, check: &Check) -> bool {
        check.name.as_deref() == Some(CommandKind::Test.as_str())
            || scan::runs_tests(&self.trees.root, &check.command)
    }

    /// A check's run in the checkout.
    pub(in crate::evidence::verify) fn launch(
        &self,
        check: &Check,
        only: Only<'_>,
    ) -> Result<Launch<'a>> {
        self.launch_in(check, self.here(), Some(only))
    }

    pub(super) fn run_bare(&mut self, check: &Check) -> Result<Ran> {
        self.tell(CheckEvent::Again("without loopgen's probes"));
        self.run(check, self.here(), None)
    }

    pub(super) fn run_again(&mut self, check: &Check, only: Only<'_>) -> Result<Ran> {
        self.tell(CheckEvent::Again(match only {
            Only::All => "all of it, to see whether it passes now",
            _ => "the failing tests, to see whether they are flaky",
        }));
        self.run(check, self.here(), Some(only))
    }

    /// Fails, with the reason, unless the run ended by itself and loaded nothing but the copy.
    pub(super) fn run_on(
        &mut self,
        version: Version,
        check: &Check,
        only: Only<'_>,
    ) -> Result<Ran> {
        self.tell(CheckEvent::Again(match version {
            Version::Base => "on the base",
            Version::OldTestsOnNewCode => "the base's tests on the new code",
            Version::NewTestsOnOldCode => "the new tests on the base's code",
            Version::Control | Version::ControlForBase => {
                "the same check in a scratch copy, to rule the copy out as the cause"
            }
        }));
        let top = self.trees.git.folder().to_string_lossy();
        let scripts = findings::reached(self.trees, self.tree, &check.command);
        let names_checkout = |word: &String| word.contains(&*top) && !check.command.contains(word);
        if scripts.iter().flatten().any(names_checkout) {
            return Err(Error::new(format!(
                "a script names {top}, and would run that and not the copy"
            )));
        }
        let mut copy = self
            .copy
            .take()
            .map_or_else(|| Copy::open(self.trees, self.time_left()), Ok)?;
        let ran = self.run_in(&mut copy, version, check, only);
        self.copy = Some(copy);
        let ran = ran?;
        if ran.result.interrupted {
            Err(Error::Interrupted)
        } else if ran.result.timed_out {
            Err(Error::new("the loop's time ran out"))
        } else if ran
            .results
            .tests
            .iter()
            .any(|test| test.suite.starts_with(&*top))
        {
            Err(Error::new(format!(
                "the runner took its tests from {top}, not from the copy"
            )))
        } else {
            Ok(ran)
        }
    }

    /// Why the copy cannot be believed, given the `control` run that showed so.
    pub(super) fn unfaithful(&self, control: &Ran) -> Error {
        let first = control.failing().first().map(|test| test.message.clone());
        let said = last_lines(first.as_ref().unwrap_or(&control.output), 1).concat();
        let lacks = self.copy.as_ref().and_then(Copy::lacks).unwrap_or_default();
        Error::new(format!(
            "the check fares otherwise in a copy of this checkout ({}){lacks}",
            said.trim()
        ))
    }

    /// A finding about a check as a whole. It holds for this base and these edits of the tests' side.
    pub(super) fn finding(&self, kind: WeakeningKind, check: &Check, message: String) -> Weakening {
        let side = &self.change.found().tests_side.old_tests;
        let edits = self
            .change
            .changes
            .iter()
            .filter(|change| side.contains_key(&change.name));
        let versions: Vec<_> = edits
            .map(|change| format!("{} {}", change.name, change.version()))
            .collect();
        let base = self.trees.hash(&self.change.base).unwrap_or_default();
        Weakening::new(kind, "", None, message).about(&format!(
            "{}\n{base}\n{}",
            check.command,
            versions.join("\n")
        ))
    }

    /// The finding for a `question` that a run in the copy could not answer.
    pub(super) fn unanswered(&self, check: &Check, question: &str, why: &Error) -> Weakening {
        let message = format!("cannot tell {question}: {}", why.cause());
        let found = self.finding(WeakeningKind::NotRerun, check, message);
        let about = format!("{} {question}", found.id);
        found.about(&about)
    }

    fn here(&self) -> Place {
        Place {
            folder: self.trees.root.path().to_owned(),
            variables: self.environment.variables(),
        }
    }

    fn run_in(
        &mut self,
        copy: &mut Copy,
        version: Version,
        check: &Check,
        only: Only<'_>,
    ) -> Result<Ran> {
        let Inspected { base, changes, .. } = self.change;
        let tests_side = &self.change.found().tests_side;
        let none = BTreeMap::<String, Content>::new();
        let (snapshot, overlay) = match version {
            Version::Base => (base, &none),
            Version::OldTestsOnNewCode => (self.tree, &tests_side.old_tests),
            Version::NewTestsOnOldCode => (base, &tests_side.new_tests),
            Version::Control | Version::ControlForBase => (self.tree, &none),
        };
        let has_new_code = matches!(version, Version::OldTestsOnNewCode | Version::Control);
        let [old, new] =
            [base, self.tree].map(|tree| findings::reached(self.trees, tree, &check.command));
        let only_data = version == Version::OldTestsOnNewCode && old != new;
        let filling = Filling {
            snapshot,
            overlay,
            sides: [base, self.tree],
            predates: if has_new_code && !only_data {
                &[]
            } else {
                changes
            },
            only_data,
        };
        let environment = copy.fill(
            self.trees,
            &filling,
            self.environment,
            self.python.as_deref(),
        )?;
        let place = Place {
            folder: copy.project(self.trees),
            variables: environment.variables(),
        };
        let top = self.trees.git.folder().to_string_lossy();
        let moved = |check: &Check| Check {
            command: check.command.replace(&*top, &copy.top().to_string_lossy()),
            ..check.clone()
        };
        let earlier = self
            .spec
            .checks
            .iter()
            .take_while(|earlier| *earlier != check)
            .filter(|earlier| self.layout.depends_on(check, self.layout.place(earlier)));
        for build in earlier.filter(|earlier| scan::builds(&self.trees.root, &earlier.command)) {
            let built = self.run(&moved(build), place.clone(), None)?;
            if !built.result.succeeded() {
                return Ok(built);
            }
        }
        let ran = self.run(&moved(check), place, Some(only))?;
        match environment
            .strays([check.command.as_str()].into_iter())?
            .pop()
        {
            Some(stray) => Err(Error::new(format!("in a copy of this checkout, {stray}"))),
            None => Ok(ran),
        }
    }

    fn run(&self, check: &Check, place: Place, only: Option<Only<'_>>) -> Result<Ran> {
        self.launch_in(check, place, only)?
            .run(&self.trees.git.cancellation, &mut |_| {})
    }

    /// With no tests wanted, the check runs as it would without loopgen.
    fn launch_in(&self, check: &Check, place: Place, only: Option<Only<'_>>) -> Result<Launch<'a>> {
        let reports = &self.spec.test_reports;
        // Another check may be writing its report meanwhile.
        let is_beside = self.spec.parallel
            && !reports.is_empty()
            && scan::habits(&self.trees.root, std::slice::from_ref(check)) == [Habit::Inspects];
        let collect = |only| {
            Collector::new(&Plan {
                folder: &place.folder,
                variables: &place.variables,
                commands: &findings::reached(self.trees, self.tree, &check.command),
                reports: if is_beside { &[] } else { reports },
                only,
            })
        };
        Ok(Launch {
            check: check.clone(),
            collector: only.map(collect).transpose()?,
            folder: place.folder,
            variables: place.variables,
            timeout: self.time_left(),
            mask: self.mask,
        })
    }

    fn time_left(&self) -> Duration {
        let limit = self.spec.stop_criteria.timeout();
        limit.saturating_sub(self.began.elapsed())
    }
}
