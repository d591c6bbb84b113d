//! Which runs a list is of.

use super::brief::Brief;
use crate::evidence::ledger::RunResult;

/// A run must meet all that is given.
#[derive(Default)]
pub(crate) struct Filter<'a> {
    pub(crate) loop_id: Option<&'a str>,
    pub(crate) result: Option<RunResult>,
    /// Only those that did not pass.
    pub(crate) failed_only: bool,
    pub(crate) flaky_only: bool,
    /// A person or an agent.
    pub(crate) by: Option<&'a str>,
    /// A part of the name of a test that the run names, in any case.
    pub(crate) test: Option<&'a str>,
    /// A kind of finding.
    pub(crate) finding: Option<&'a str>,
    /// The start of the id of a conversation or of a workflow run.
    pub(crate) within: Option<&'a str>,
}

impl Filter<'_> {
    pub(crate) fn admits(&self, run: &Brief) -> bool {
        let is_by = |name: &str| run.user == name || run.agent.as_deref() == Some(name);
        let names = |part: &str| run.tests.iter().any(|test| test.is_called(part));
        let has_found = |kind: &str| run.findings.iter().any(|found| found.kind == kind);
        let is_within = |start: &str| {
            let mut ids = run.conversation.iter().chain(&run.run);
            ids.any(|id| id.starts_with(start))
        };
        self.loop_id.is_none_or(|id| run.loop_id == id)
            && self.result.is_none_or(|result| run.result == result)
            && !(self.failed_only && run.result == RunResult::Passed)
            && (!self.flaky_only || run.is_flaky())
            && self.by.is_none_or(is_by)
            && self.finding.is_none_or(has_found)
            && self.within.is_none_or(is_within)
            && self.test.is_none_or(names)
    }
}
