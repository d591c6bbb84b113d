//! What a run's journal holds. The JSON form is stored, so fields and events are added, never
//! renamed.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use loopgen_ir::workflow::Workflow;
use loopgen_ir::{Policy, Project};
use serde::{Deserialize, Serialize};

use crate::agents::engine::{self, Conversation};
use crate::base::clock;
use crate::base::error::Error;
use crate::base::spend::Spend;
use crate::evidence::gate::{Decision, Gate};
use crate::evidence::ledger::Entry;
use crate::evidence::verify::rules::RulesOrigin;
use crate::evidence::verify::{Fingerprint, Rules};
use crate::work::budget::Limit;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunRecord {
    pub(crate) at: Timestamp,
    #[serde(flatten)]
    pub(crate) event: RunEvent,
}

/// Each is one append, so each is a place that a run can be resumed from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub(crate) enum RunEvent {
    Started {
        setup: Box<RunSetup>,
    },
    /// The worktree exists and `install` has run.
    Prepared {
        spend: Spend,
    },
    /// Work on a step begins. Until its result or a halt follows, the step's processes may be
    /// running.
    Began {
        step: String,
        tree: String,
        forbidden_files: Option<Fingerprint>,
        /// Whether the step's `fallback` takes it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        fallback: bool,
    },
    Answered {
        answer: AgentAnswer,
    },
    /// An agent broke off its turn to put these to a person.
    Enquired {
        questions: Vec<engine::Question>,
        spend: Spend,
        conversation: Option<Conversation>,
    },
    /// An engine cannot work for now. The step goes on later, or with its fallback.
    Postponed {
        delay: Delay,
        spend: Spend,
        conversation: Option<Conversation>,
    },
    /// These runs take the step side by side, or one more is to pick among them.
    Forked {
        runs: Vec<String>,
    },
    /// They have all come to an end. The best is first.
    Compared {
        ranking: Vec<Entrant>,
        /// The reviewer's, if there is one and it made one.
        pick: Option<Pick>,
        spend: Spend,
    },
    /// The attempt that was picked is on the run's branch.
    Adopted {
        tree: String,
        /// The numbers of the messages that it never got, whichever other attempt did.
        unheard: Vec<usize>,
    },
    /// The attempts' worktrees are gone. `spend` is what they cost, if they were never compared.
    Cleared {
        spend: Spend,
    },
    /// A person has a message for the agent that is at work, or else for the next.
    Said {
        text: String,
        by: String,
        interrupts: bool,
        /// Whether it was said to the run that this one is a part of.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        relayed: bool,
    },
    /// The message with this number, counted from 1, is in the conversation that is under way.
    Delivered {
        number: usize,
    },
    /// No further step is to begin.
    Paused {
        by: String,
    },
    /// Steps may begin again: `now`, or once their engines are expected to be back.
    Resumed {
        by: String,
        now: bool,
    },
    Checked {
        entry: Box<Entry>,
        report: String,
        tree: String,
        spend: Spend,
    },
    /// The branch is about to be pushed or, if `done`, has been.
    Pushing {
        remote: String,
        done: bool,
    },
    Shipped {
        shipment: Shipment,
        tree: String,
        spend: Spend,
    },
    /// An agent was stopped at a limit in the middle of its turn.
    CutShort {
        limit: Limit,
        spend: Spend,
        conversation: Option<Conversation>,
    },
    /// The work broke off. Unless that is fatal, resuming tries the step again.
    Halted {
        halt: Halt,
        spend: Spend,
        conversation: Option<Conversation>,
    },
    /// A person knows that the work has broken off, and leaves it at that for now.
    Dismissed {
        by: String,
    },
    Asked {
        gate: Gate,
        why: WhyAsked,
    },
    /// A person wrote a new version of a step's output.
    Edited {
        step: String,
        text: String,
        by: String,
    },
    Decided {
        decision: Decision,
    },
    /// The policy has become stricter since the start.
    Tightened {
        policy: Policy,
    },
    /// The ledger entry with this hash is committed.
    Recorded {
        /// The journal keeps the key `hash` for the event's own.
        #[serde(rename = "entry")]
        hash: String,
    },
    /// The run is to end here, wherever the workflow would lead.
    Stopping {
        ending: RunEnding,
    },
    Ended,
    /// An ended run goes on at `step`, with a new allowance of rounds and budget.
    Reopened {
        by: String,
        step: String,
        /// What the agents are to do now.
        text: String,
        /// The addresses of the pull request's comments that are in that.
        comments: Vec<String>,
        /// Whether the worktree has been checked out anew, and lacks what `install` makes.
        is_bare: bool,
    },
}

/// All that is fixed at the start, so that no later edit of a file changes what a run means.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunSetup {
    pub(crate) id: String,
    /// Marks the run's processes. Unlike the id, it is unique across projects.
    pub(crate) key: String,
    pub(crate) by: String,
    pub(crate) task: String,
    pub(crate) attachments: Vec<Attachment>,
    /// With an engine chosen for every agent step.
    #[serde(with = "in_order")]
    pub(crate) workflow: Workflow,
    #[serde(with = "in_order")]
    pub(crate) rules: Project,
    pub(crate) rules_origin: RulesOrigin,
    /// The loop that judges every check step, if the workflow was made from one.
    #[serde(rename = "driven", default, skip_serializing_if = "Option::is_none")]
    pub(crate) loop_rules: Option<Box<Rules>>,
    /// How the forbidden files stood, if the work began before the run did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) forbidden_files: Option<Fingerprint>,
    /// What the person who started it was to know, such as that an engine has no sandbox.
    pub(crate) warnings: Vec<String>,
    /// The commit that changes are compared with.
    pub(crate) base: String,
    /// The project's folder, where the steps work.
    pub(crate) folder: PathBuf,
    /// `None` runs in place, in the user's own checkout. Such a run commits nothing.
    pub(crate) branch: Option<RunBranch>,
    /// Whether agents settle their own questions, and are refused what their steps do not allow.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unattended: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) part: Option<Part>,
}

/// What makes a run one of the attempts at another run's step, or the reviewer who picks among them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    /// The other run.
    pub(crate) of: String,
    /// Of the attempt, counted from 1. The reviewer has none.
    pub(crate) number: Option<usize>,
    /// What the other run has to tell its agent, in Markdown.
    pub(crate) brief: String,
}

/// One of the attempts at a step, as it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entrant {
    pub(crate) number: usize,
    pub(crate) run: String,
    /// Who made it, and how it fared: "Codex: passed, 12 lines changed, $0.40".
    pub(crate) summary: String,
    /// Whether its agent finished.
    pub(crate) finished: bool,
    pub(crate) text: String,
    pub(crate) verdict: Option<String>,
    /// What its checks reported.
    pub(crate) report: Option<String>,
    pub(crate) commit: String,
}

impl Entrant {
    /// As a choice at a gate, and as a reviewer's verdict.
    pub(crate) fn name(&self) -> String {
        format!("attempt-{}", self.number)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pick {
    pub(crate) number: usize,
    /// The reviewer's reasons.
    pub(crate) text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunBranch {
    pub(crate) name: String,
    /// The commit that it starts at.
    pub(crate) start: String,
    /// The branch that the work is meant for.
    pub(crate) target: Option<String>,
    pub(crate) worktree: PathBuf,
    /// The top of the checkout that the run was started in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) checkout: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attachment {
    /// The name of its copy among the run's files.
    pub(crate) name: String,
    /// Absent if it is binary or long. Agents then get its path.
    pub(crate) text: Option<String>,
}

/// A turn that an agent finished.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AgentAnswer {
    pub(crate) text: String,
    /// One of the step's verdicts, if the agent gave one.
    pub(crate) verdict: Option<String>,
    /// Why it gave the work back to a person, if it did.
    #[serde(default, rename = "handBack", skip_serializing_if = "Option::is_none")]
    pub(crate) hand_back: Option<String>,
    pub(crate) tree: String,
    pub(crate) spend: Spend,
    pub(crate) conversation: Option<Conversation>,
}

/// Until when an engine is left alone, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Delay {
    pub(crate) until: Timestamp,
    /// A clause, such as "Codex is at its usage limit".
    pub(crate) reason: String,
    /// The engine's own words.
    pub(crate) message: String,
}

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "until {}, because {}",
            clock::display(self.until),
            self.reason
        )
    }
}

/// How far the pull-request step got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Shipment {
    pub(crate) url: Option<String>,
    /// What is left for a person to do, if no pull request could be opened.
    pub(crate) advice: Option<String>,
    pub(crate) verified: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Halt {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) cause: HaltCause,
}

impl RunEvent {
    /// A halt that leaves no conversation to carry on.
    pub(super) fn halted(halt: impl Into<Halt>, spend: Spend) -> Self {
        Self::Halted {
            halt: halt.into(),
            spend,
            conversation: None,
        }
    }
}

impl Halt {
    pub(super) fn violation(message: String) -> Self {
        Self {
            message,
            help: None,
            cause: HaltCause::Violation,
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Message { message, help, .. } => Self {
                message,
                help,
                cause: HaltCause::Error,
            },
            Error::Invalid(_) => Self {
                message: error.to_string(),
                help: None,
                cause: HaltCause::Error,
            },
            Error::Interrupted => Self {
                message: error.to_string(),
                help: None,
                cause: HaltCause::Interruption,
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum HaltCause {
    /// Something could not be done, such as signing in or pushing.
    Error,
    /// Ctrl-C, or the runner was killed.
    Interruption,
    /// A step broke a rule. This ends the run.
    Violation,
}

/// Why a person is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum WhyAsked {
    /// The workflow has a gate here.
    Gate,
    /// An interactive step has spoken.
    Reply,
    /// An agent twice gave no verdict.
    Verdict,
    /// An agent step has used its rounds.
    Rounds,
    Budget(Limit),
    /// A check passed, with findings that need a ruling.
    Findings,
    /// An agent gave the work back.
    HandBack,
    /// An agent has a question.
    Question,
    /// An agent wants to do more than its step allows.
    Permission,
    /// A step's attempts are ranked.
    Pick,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RunEnding {
    pub(crate) outcome: RunOutcome,
    pub(crate) reason: String,
    /// The person whose choice it was.
    pub(crate) by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RunOutcome {
    Done,
    Failed,
    /// Left as it is, for a person.
    Stopped,
    Cancelled,
}

impl fmt::Display for RunOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
            Self::Cancelled => "cancelled",
        })
    }
}

/// The journal sorts keys, and the order of steps and of choices has meaning, so these values are
/// stored as text.
mod in_order {
    use serde::de::DeserializeOwned;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    pub(super) fn serialize<S: Serializer>(
        value: &impl Serialize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(value).map_err(ser::Error::custom)?)
    }

    pub(super) fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
