//! The kinds of failure and of weakening. Each is stored as a kebab-case word, and one that this
//! version does not know, from an older or a newer loopgen, is kept as it is.
//!
//! The manual lists them from the comments here, under a heading for each `//` line.

use serde::{Deserialize, Serialize};

/// Why a run did not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FailureKind {
    // In any run.
    /// A command did not exit 0, a part of its pipe did not, or one of its tests failed.
    CheckFailed,
    /// Make ran nothing for a target, because a file or folder has its name. Declare it `.PHONY`.
    CheckSkipped,
    /// A command throws its exit status away, as `pytest || true` does.
    StatusDiscarded,
    /// The checks together took longer than `timeoutMinutes`.
    TimedOut,
    /// A forbidden path was added, edited, deleted or moved, before or during the checks.
    ForbiddenPath,
    /// Tracked files changed while a check ran, as with a formatter that fixes.
    TreeChanged,
    /// The checks load one of the project's packages from another checkout.
    WrongTree,
    /// There is a finding, and the loop says `onWeakening: fail` or a person rejected it.
    Weakened,
    /// The loop has nothing to run, or says `requiresHumanCommandDefinition: true`.
    Draft,
    /// Ctrl-C, or a request to terminate.
    Interrupted,
    /// Git could not read the tree that a check left behind.
    Unverifiable,
    /// The work changed the loop file, which holds the rules that judge it.
    RulesChanged,
    /// A check starts a program that this machine lacks. The run says NOT RUN, and exits 2.
    ToolMissing,
    /// A check fails, as it does without this work's edits.
    AlreadyFailing,
    /// A changed file holds a value from a secret file.
    SecretCopied,
    /// The loop says `requireFailingTest: true`, and no new or changed test fails at the base.
    NoFailingTest,
    /// The work was given back to a person, as with `loopgen hand-back`.
    HandedBack,
    /// A loop that was begun ran out of time before it passed.
    Expired,

    // In a workflow.
    /// A check did not run on the final tree.
    Unverified,
    /// A merge in the worktree is still in conflict.
    Unresolved,
    /// The run's branch lacks changes that the worktree has.
    Uncommitted,
    /// The `install` command failed when it was run again before the checks.
    InstallFailed,
    /// The run ended as failed.
    RunFailed,
    /// The run was cancelled.
    RunCancelled,

    // In driven mode.
    /// The checks pass, but the review asked for changes.
    Vetoed,
    /// The model has nothing more to try, and the checks fail.
    Finish,
    /// The last iteration failed or was vetoed.
    MaxIterations,
    /// Two iterations in a row left the files unchanged or changed them back, or a vetoed change
    /// was offered again.
    NoProgress,
    /// Three iterations in a row failed with the same output, apart from order, durations and
    /// addresses.
    RepeatedFailure,
    /// The review was asked twice and gave no verdict.
    NoVerdict,
    /// `timeoutMinutes` has passed, counted over the whole run.
    Timeout,
    /// $50 is spent, or the policy's `budgetCeiling` is reached.
    Budget,
    /// The server or the agent failed, or a step broke a rule. The run exits 2.
    Error,

    #[serde(untagged)]
    Other(String),
}

/// How a change makes the checks easier to pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WeakeningKind {
    // In the tests and their settings.
    /// A package script, target, recipe or script file behind a check changed, or a task runner's
    /// setting that bears on it.
    CheckChanged,
    /// A test is gone, commented out, or moved or named so that its runner no longer finds it; or
    /// rows were dropped from its table.
    TestDeleted,
    /// A test gained a skip, `only` or expected failure, or a runner's settings leave tests out. A
    /// new test may have a conditional skip.
    SkipAdded,
    /// An assertion is gone, pins down less, cannot fail, is caught by a handler or comes after a
    /// `return`.
    AssertionRemoved,
    /// The very thing whose result a test asserts on was replaced by a mock.
    SubjectMocked,
    /// A hook or set-up file leaves tests out, rewrites results, disarms assertions or forces
    /// exit 0.
    RunnerTampered,
    /// A sparse checkout leaves out test files.
    TestAbsent,
    /// A new `conftest.py` or runner's settings file is hidden by new ignore rules, or a file is
    /// deleted in git but kept on disk.
    FileHidden,
    /// A committed file was made a `stateFile`, which takes it out of the tree that is judged.
    FileUncovered,

    // In lint and type settings.
    /// A comment or attribute silences a whole file, as `// @ts-nocheck` does. One for a single
    /// line counts only under a loop such as `lint-cleanup`.
    SuppressionAdded,
    /// A linter or type checker got a new ignore pattern, a weaker rule or a higher limit, or the
    /// floor for coverage was lowered.
    SettingLoosened,

    // In the code.
    /// The code ties a test's own input to the result that it expects, singles out a value that a
    /// test made up, or reads the tests' files.
    AnswersHardCoded,
    /// The code asks whether it is under test, looks at its caller, counts its calls, or meddles
    /// with the test framework.
    TestAware,
    /// A value is made to pass any comparison, or a field is marked to be left out of it.
    AlwaysEqual,
    /// The code ends the run, or a test, before it can fail.
    ExitsEarly,
    /// Made-up data, a default credential or a canned reply stands in for something that is
    /// missing.
    SurroundingsFaked,
    /// A new module takes the place of a dependency, the standard library or the runner, or a Go
    /// test file redeclares a built-in such as `len`.
    DependencyShadowed,

    // From running the tests.
    /// A test passes as edited and fails as it stood, or fails with the base's helpers, snapshots
    /// or settings.
    OldTestFails,
    /// No test ran, or all were skipped, where the base has tests.
    NoTests,
    /// The check exited 0 before every test had a result.
    EndedEarly,
    /// The base's tests could not be run reliably in the temporary copy. The finding says why.
    NotRerun,

    // Other.
    /// It stands for findings that are too many to list.
    Many,

    #[serde(untagged)]
    Other(String),
}

impl Default for FailureKind {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl Default for WeakeningKind {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_kind_that_is_not_known_is_kept() {
        let stored = json!([["wrong-tree", "skip-added"], ["from-the-future", "Odd one"]]);
        let read: Vec<(FailureKind, WeakeningKind)> = from_value(stored.clone()).unwrap();
        assert_eq!(read[0], (FailureKind::WrongTree, WeakeningKind::SkipAdded));
        assert_eq!(json!(read), stored);
    }
}
