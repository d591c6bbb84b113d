//! Follows one run of one check, from before it starts until its results are read.

use std::ffi::OsString;

use super::project::Project;
use super::runners::{self, Console};
use super::tally::Tally;
use super::types::{Plan, Results};
use super::way_in::WayIn;
use crate::base::error::Result;

pub(crate) struct Collector {
    way_in: WayIn,
    project: Project,
    reports: Vec<String>,
    console: Console,
}

impl Collector {
    pub(crate) fn new(plan: &Plan<'_>) -> Result<Self> {
        let way_in = WayIn::new(plan)?;
        Ok(Self {
            project: Project::new(plan.folder, way_in.made),
            way_in,
            reports: plan.reports.to_vec(),
            console: Console::new(plan),
        })
    }

    /// To set after the plan's own.
    pub(crate) fn variables(&self) -> Vec<(String, OsString)> {
        self.way_in.variables.clone()
    }

    /// Takes whole lines of either stream, without colours, as they arrive.
    pub(crate) fn hear(&mut self, lines: &str) {
        for line in lines.lines() {
            self.way_in.hear(line);
            self.console.hear(line);
        }
    }

    pub(crate) fn results(&self) -> Results {
        let mut tally = Tally::new(&self.project);
        tally.results.problems.extend(self.way_in.problem.clone());
        runners::read(&self.way_in.folder, &self.console, &mut tally);
        runners::reports::read(&self.reports, &mut tally);
        tally.results
    }
}
