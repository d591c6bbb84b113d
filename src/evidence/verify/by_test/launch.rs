//! A run of a check that needs nothing more of the repository, and so can go to another thread.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use loopgen_ir::Check;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::mask::Mask;
use crate::base::process::Cancellation;
use crate::evidence::ledger::CommandResult;
use crate::evidence::results::{Collector, Outcome, Results, Test};
use crate::evidence::verify::checks::{self, CheckEvent};

pub(in crate::evidence::verify) struct Launch<'a> {
    pub(super) check: Check,
    pub(super) folder: PathBuf,
    pub(super) variables: Vec<(String, OsString)>,
    /// Without one, the check runs as it would without loopgen.
    pub(super) collector: Option<Collector>,
    pub(super) timeout: Duration,
    pub(super) mask: &'a Mask,
}

/// One run of a check. All of its text is masked.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::evidence::verify) struct Ran {
    pub(in crate::evidence::verify) result: CommandResult,
    #[serde(skip)]
    pub(in crate::evidence::verify) output: String,
    pub(in crate::evidence::verify) results: Results,
}

impl Launch<'_> {
    /// `hear` gets its output as that arrives. The probes stay until this is dropped, so that the
    /// result need not wait for their removal.
    pub(in crate::evidence::verify) fn run(
        &mut self,
        cancellation: &Cancellation,
        hear: &mut dyn FnMut(&str),
    ) -> Result<Ran> {
        self.variables
            .extend(self.collector.iter().flat_map(Collector::variables));
        let mut watch = |event: CheckEvent<'_>| {
            if let CheckEvent::Output(lines) = event {
                self.collector.iter_mut().for_each(|it| it.hear(lines));
                hear(lines);
            }
        };
        let (result, output) = checks::run(
            &self.check,
            &self.folder,
            &self.variables,
            self.timeout,
            cancellation,
            self.mask,
            &mut watch,
        )?;
        let collector = self.collector.as_ref();
        let mut results = collector.map(Collector::results).unwrap_or_default();
        for test in &mut results.tests {
            test.name = self.mask.apply(&test.name);
            test.message = self.mask.apply(&test.message);
        }
        Ok(Ran {
            result,
            output,
            results,
        })
    }
}

impl Ran {
    pub(super) fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Test> {
        self.results
            .tests
            .iter()
            .filter(move |test| test.outcome == outcome)
    }

    pub(super) fn passing(&self) -> impl Iterator<Item = &Test> {
        self.with(Outcome::Passed).chain(self.with(Outcome::Flaky))
    }

    pub(in crate::evidence::verify) fn failing(&self) -> Vec<Test> {
        self.with(Outcome::Unloaded)
            .chain(self.with(Outcome::Failed))
            .cloned()
            .collect()
    }

    /// Whether it exited 0, and no test says otherwise.
    pub(in crate::evidence::verify) fn is_green(&self) -> bool {
        self.result.exit_code == Some(0) && self.failing().is_empty()
    }
}
