//! What the ledger records about one run.
//!
//! The format only grows: what older entries lack reads as its default, and unknown keys are kept.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::driven::Driven;
use super::kinds::FailureKind;
use super::left_out::LeftOut;
use super::named::NamedTest;
use super::printed::Printed;
use super::provenance::{Actor, Ci, Provenance, Subject};
use super::strictness::Strictness;
use super::weakening::Weakening;
use crate::base::clock;
use crate::base::error::Result;
use crate::base::journal::{self, SetAside};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[expect(
    clippy::struct_field_names,
    reason = "the fields are named as the format names them"
)]
pub(crate) struct Entry {
    pub(crate) schema_version: String,
    pub(crate) entry_id: String,
    pub(crate) timestamp: Timestamp,
    pub(crate) project: String,
    pub(crate) loop_id: String,
    /// The rules that judged the run.
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    pub(crate) rules: Option<Rules>,
    pub(crate) mode: Mode,
    pub(crate) actor: Actor,
    pub(crate) git: GitState,
    pub(crate) changed_files: ChangedFiles,
    pub(crate) forbidden: Forbidden,
    pub(crate) verification: Verification,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) weakening: Vec<Weakening>,
    pub(crate) iterations: u32,
    pub(crate) passed: bool,
    /// Whether all that keeps it from passing is findings that no person has ruled on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) waiting: bool,
    /// Every reason why the run did not pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) failures: Vec<Failure>,
    /// What the checks said of their failures. It stays out of the ledger.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) printed: Vec<Printed>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) interrupted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) driven: Option<Driven>,
    pub(crate) provenance: Provenance,
    /// Torn lines that were found when this entry was appended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) set_aside: Vec<SetAside>,
    pub(crate) prev_hash: Option<String>,
    /// Empty until the entry is appended.
    pub(crate) hash: String,
    #[serde(flatten)]
    pub(crate) extra: Map<String, Value>,
}

impl Entry {
    /// A run that has not passed, with a new id, the time, and the CI job that it is part of.
    pub(crate) fn new(project: &str, loop_id: &str, mode: Mode, actor: Actor) -> Result<Self> {
        Ok(Self {
            schema_version: "1".into(),
            entry_id: uuid::Uuid::new_v4().to_string(),
            timestamp: clock::now()?,
            project: project.into(),
            loop_id: loop_id.into(),
            mode,
            actor,
            iterations: 1,
            provenance: Provenance {
                ci: Ci::detect(),
                ..Provenance::default()
            },
            ..Self::default()
        })
    }

    /// The id of the workflow run or the driven run that it sums up.
    pub(crate) fn run(&self) -> Option<&str> {
        let of_workflow = self.extra.get("workflow").and_then(|it| it["run"].as_str());
        of_workflow.or_else(|| self.driven.as_ref()?.run.as_deref())
    }
}

impl Subject {
    pub(super) fn of(entry: &Entry) -> Result<Self> {
        let results: Vec<_> = entry
            .verification
            .commands
            .iter()
            .map(|ran| (&ran.command, ran.exit_code))
            .collect();
        Ok(Self {
            commit_sha: entry.git.sha_after.clone(),
            tree_clean: entry.git.clean,
            loop_spec_hash: entry.rules.as_ref().map(|rules| rules.hash.clone()),
            verification_digest: journal::digest(&results)?.to_string(),
        })
    }
}

/// Who did the work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Mode {
    /// Someone else; loopgen only judged it.
    #[default]
    Referee,
    /// A model that loopgen drove.
    Driven,
    /// The steps of a workflow.
    Workflow,
    /// A conversation that began no loop. It is judged against the files as it found them.
    Conversation,
    #[serde(untagged)]
    Other(String),
}

impl Mode {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Referee => "referee",
            Self::Driven => "driven",
            Self::Workflow => "workflow",
            Self::Conversation => "conversation",
            Self::Other(name) => name,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Rules {
    /// The hash of the resolved loop.
    pub(crate) hash: String,
    pub(crate) source: RulesSource,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) strictness: Option<Strictness>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RulesSource {
    /// The loop as it was committed: in the base, or in HEAD if no base was named.
    Base,
    /// The working copy's, because the base has no such loop.
    New,
    /// The working copy's, which differs from the base's and was trusted on request.
    WorkingCopy,
    #[serde(untagged)]
    Other(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct GitState {
    /// The base as it was named, such as `HEAD` or `main`.
    pub(crate) base: String,
    /// The base commit, which changes were compared with.
    pub(crate) sha_before: Option<String>,
    /// The commit that was checked out.
    pub(crate) sha_after: Option<String>,
    pub(crate) clean: bool,
    /// The tree that was tested, less loopgen's records. An entry without one is evidence about no
    /// particular tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tree: Option<String>,
    /// Where the checks ran, from the top of the repository. Projects that share a repository share
    /// its tree.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) folder: String,
    /// For a conversation, the paths in which the files that it found differed from the base commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) found: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChangedFiles {
    pub(crate) tracked: Vec<String>,
    pub(crate) untracked: Vec<String>,
    pub(crate) diffstat: String,
    /// For a pass, what each changed path held, so that the gate can name those that have changed
    /// again.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) versions: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Forbidden {
    pub(crate) ok: bool,
    pub(crate) violations: Vec<Violation>,
    /// The files among the violations that git does not see, so that no tree can show them undone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) unseen: Vec<String>,
    /// Runs that share this compared such files with the same earlier state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) watch: Option<String>,
    /// Whether such files were accepted as they stood, on request.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) trusted: bool,
}

/// A forbidden path that changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Violation {
    pub(crate) file: String,
    pub(crate) pattern: String,
    /// How it changed, such as `added` or `deleted`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) change: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Verification {
    /// Whether every command passed. The run may have failed for another reason.
    pub(crate) passed: bool,
    pub(crate) commands: Vec<CommandResult>,
    /// The packages that the change affects, if the run was for those only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) affected: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) left_out: Vec<LeftOut>,
    /// Files that the commands themselves changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) changed_by_checks: Vec<String>,
    /// Whether the change touched the tests' side, and was held to the base's tests too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) held_to_base: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct CommandResult {
    /// Its name under `commands`, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) package: Option<String>,
    pub(crate) command: String,
    /// What ran in the command's place, to have turbo or nx leave out what is not affected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) narrowed: Option<String>,
    /// When it ran, if this result is that of an earlier run on the same inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reused: Option<Timestamp>,
    /// Whether only the tests that had failed before ran, since they failed again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) partial: bool,
    /// `None` if it did not exit by itself.
    pub(crate) exit_code: Option<i32>,
    pub(crate) timed_out: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) interrupted: bool,
    pub(crate) duration_ms: u64,
    /// `None` if it was judged by its exit code only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tests: Option<TestCounts>,
    /// The first few of its tests that failed, were flaky or are new.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) named: Vec<NamedTest>,
    /// The program that this machine lacks, if that is why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) missing: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct TestCounts {
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    pub(crate) skipped: usize,
    /// How many of those that passed the change added.
    pub(crate) new: usize,
    /// How many passed only when they were tried again.
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) flaky: usize,
    /// Whether all that failed already fail at the base, and the loop allows that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) allowed: bool,
}

#[expect(
    clippy::trivially_copy_pass_by_ref,
    reason = "serde passes a reference"
)]
fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// One reason why a run did not pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    pub(crate) kind: FailureKind,
    pub(crate) message: String,
}
