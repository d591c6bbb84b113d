//! A run as people see it: its state, held against whether a runner lives and what the tree is now.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use loopgen_ir::workflow::{Action, Budget};
use serde::Serialize;

use super::event::{Delay, Halt, HaltCause, RunOutcome, Shipment, WhyAsked};
use super::state::{Message, Question, Rounds, Run, StepOutput};
use super::store::RunHandle;
use super::workspace::Workspace;
use super::{attempts, rules, takers};
use crate::base::clock;
use crate::base::error::Result;
use crate::base::git::Git;
use crate::base::process::Cancellation;
use crate::base::spend::Spend;
use crate::base::text::title;
use crate::evidence::gate::{Concern, Evidence, EvidenceKind, Gate, Waiting};
use crate::evidence::ledger::Weakening;
use crate::evidence::review;
use crate::evidence::trees::Trees;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum RunStatus {
    Running,
    Waiting,
    /// By a person, between two steps.
    Paused,
    /// By Ctrl-C or a kill. It can be resumed.
    Interrupted,
    /// By an error. It can be resumed.
    Halted,
    #[serde(untagged)]
    Ended(RunOutcome),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunReport {
    pub(crate) id: String,
    pub(crate) workflow: String,
    pub(crate) task: String,
    pub(crate) status: RunStatus,
    /// Why it ended.
    pub(crate) reason: Option<String>,
    /// Why it halted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<Halt>,
    pub(crate) step: Option<String>,
    pub(crate) round: Option<Rounds>,
    pub(crate) gate: Option<Gate>,
    /// What its next step waits for, if that is an engine.
    pub(crate) delay: Option<Delay>,
    pub(crate) paused_by: Option<String>,
    pub(crate) messages: Vec<Message>,
    /// The runs that take its step side by side.
    pub(crate) attempts: Vec<PartReport>,
    /// The run whose step this one is an attempt at.
    pub(crate) part_of: Option<String>,
    pub(crate) branch: Option<String>,
    /// `None` once it has been removed.
    pub(crate) worktree: Option<PathBuf>,
    pub(crate) base: String,
    /// The tree as it is now, if it can be read.
    pub(crate) tree: Option<String>,
    pub(crate) verified: bool,
    /// How that tree weakens the checks that ran on it.
    pub(crate) weakening: Vec<Weakening>,
    pub(crate) spend: Spend,
    pub(crate) budget: Budget,
    pub(crate) results: Vec<Bound<StepOutput>>,
    pub(crate) decisions: Vec<Bound<Question>>,
    pub(crate) pull_request: Option<Shipment>,
    /// What the pull-request step had published when it broke off.
    pub(crate) pushed: Option<String>,
    pub(crate) ledger_entry: Option<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) started_by: String,
    pub(crate) started_at: Timestamp,
    pub(crate) updated_at: Timestamp,
}

#[derive(Serialize)]
pub(crate) struct PartReport {
    pub(crate) id: String,
    /// `None` for the reviewer who picks.
    pub(crate) number: Option<usize>,
    pub(crate) engine: String,
    pub(crate) status: RunStatus,
    pub(crate) delay: Option<Delay>,
    pub(crate) spend: Spend,
}

impl PartReport {
    fn of(handle: &RunHandle) -> Result<Self> {
        let (run, status) = handle.look()?;
        let agent = run.setup.workflow.agents().next();
        Ok(Self {
            id: handle.id.clone(),
            number: run.setup.part.as_ref().and_then(|part| part.number),
            engine: agent
                .map(|(_, agent)| takers::title(agent))
                .unwrap_or_default(),
            status,
            delay: handle.delay(&run, clock::now()?),
            spend: run.spend,
        })
    }
}

/// A judgement, and whether the tree that it was about has moved.
#[derive(Serialize)]
pub(crate) struct Bound<T> {
    #[serde(flatten)]
    pub(crate) item: T,
    pub(crate) stale: bool,
}

impl RunStatus {
    pub(crate) fn of(handle: &RunHandle, run: &Run) -> Self {
        match (run.ending(), &run.halt) {
            (Some(ending), _) => Self::Ended(ending.outcome),
            _ if run.open_question().is_some() => Self::Waiting,
            _ if handle.is_running() => Self::Running,
            (
                _,
                Some(Halt {
                    cause: HaltCause::Error,
                    ..
                }),
            ) => Self::Halted,
            _ if run.is_held() => Self::Paused,
            _ => Self::Interrupted,
        }
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => f.pad("running"),
            Self::Waiting => f.pad("waiting"),
            Self::Paused => f.pad("paused"),
            Self::Interrupted => f.pad("interrupted"),
            Self::Halted => f.pad("halted"),
            Self::Ended(outcome) => outcome.fmt(f),
        }
    }
}

impl RunHandle {
    /// What the run waits for at `now`, or else the first of its attempts that waits.
    pub(crate) fn delay(&self, run: &Run, now: Timestamp) -> Option<Delay> {
        let of_part = |id: &String| self.store.slot(id).ok()?.load().ok()?.delay(now).cloned();
        let parts = run.contest.iter().flat_map(|contest| &contest.runs);
        (run.delay(now).cloned())
            .or_else(|| parts.filter_map(of_part).min_by_key(|delay| delay.until))
    }

    /// The run with its status. A runner that lets go after the journal was read must not look as
    /// if it was killed.
    pub(crate) fn look(&self) -> Result<(Run, RunStatus)> {
        let mut run = self.load()?;
        if RunStatus::of(self, &run) == RunStatus::Interrupted {
            run = self.load()?;
        }
        let status = RunStatus::of(self, &run);
        Ok((run, status))
    }
}

impl RunReport {
    pub(crate) fn of(handle: &RunHandle) -> Result<Self> {
        Self::under(&Cancellation::BY_SIGNAL, handle)
    }

    pub(crate) fn under(cancellation: &Cancellation, handle: &RunHandle) -> Result<Self> {
        let (run, status) = handle.look()?;
        let setup = &run.setup;
        let tree = present_tree(handle, &run, cancellation);
        // What cannot be compared with the tree is not known to hold for it.
        let now = tree.as_deref().unwrap_or_default();
        let results = run.outputs.iter().map(|output| Bound {
            stale: output.is_stale(now),
            item: output.clone(),
        });
        let decisions = run.questions.iter().filter_map(|question| {
            Some(Bound {
                stale: question.decision.as_ref()?.tree.as_deref() != Some(now),
                item: question.clone(),
            })
        });
        Ok(Self {
            id: setup.id.clone(),
            workflow: setup.workflow.name.clone(),
            task: setup.task.clone(),
            status,
            reason: run.ending().map(|ending| ending.reason.clone()),
            error: run.halt.clone().filter(|_| status == RunStatus::Halted),
            step: run.current_step().map(str::to_owned),
            round: run.visit().and_then(|visit| run.rounds(&visit.step)),
            gate: run.open_question().map(|question| question.gate.clone()),
            delay: handle.delay(&run, clock::now()?),
            paused_by: run.paused_by.clone().filter(|_| !run.is_over()),
            messages: run.messages.clone(),
            attempts: (run.contest.iter().flat_map(|contest| &contest.runs))
                .map(|id| PartReport::of(&handle.store.slot(id)?))
                .collect::<Result<_>>()?,
            part_of: setup.part.as_ref().map(|part| part.of.clone()),
            branch: setup.branch.as_ref().map(|branch| branch.name.clone()),
            worktree: setup
                .branch
                .as_ref()
                .map(|branch| branch.worktree.clone())
                .filter(|folder| folder.exists()),
            base: setup.base.clone(),
            verified: run.verifies(now),
            weakening: run.weakening_on(now),
            spend: run.spend,
            budget: run.budget(),
            results: results.collect(),
            decisions: decisions.collect(),
            pull_request: run.shipment.clone(),
            pushed: run
                .unfinished_push()
                .filter(|_| status != RunStatus::Running),
            ledger_entry: run.ledger_entry.clone(),
            warnings: setup.warnings.clone(),
            started_by: setup.by.clone(),
            started_at: run.started_at,
            updated_at: run.updated_at,
            tree,
        })
    }
}

/// The tree of the worktree, or of the branch once that is gone, or the last one seen once both
/// are.
fn present_tree(handle: &RunHandle, run: &Run, cancellation: &Cancellation) -> Option<String> {
    if let Ok(workspace) = Workspace::open(&run.setup, cancellation) {
        return workspace.tree().ok();
    }
    let root = &handle.store.home;
    let home = Trees::with_git(root, Git::under(cancellation, root.path()).top().ok()?).ok()?;
    match home.commit(&format!("refs/heads/{}", run.setup.branch.as_ref()?.name)) {
        Ok(snapshot) => home.hash(&snapshot).ok(),
        Err(_) => run.outputs.last().map(|output| output.tree.clone()),
    }
}

/// The run's open gate, with what it is about, the latest checks and the diff.
pub(crate) fn waiting(handle: &RunHandle, run: &Run) -> Option<Waiting> {
    let Question { gate, why, .. } = run.open_question()?;
    let tree = present_tree(handle, run, &Cancellation::BY_SIGNAL).unwrap_or_default();
    let kind = match why {
        WhyAsked::Findings => Concern::Findings,
        WhyAsked::HandBack => Concern::HandBack,
        _ => Concern::Question,
    };
    let asker = run.setup.workflow.name.clone();
    let mut waiting = Waiting::new(kind, gate.clone(), asker, title(&run.setup.task));
    waiting.stale = gate.tree.as_ref() != Some(&tree);
    if let Some(why) = run.why_not_to_ship(&tree) {
        let mut names = gate.choices.iter().map(|choice| &choice.name);
        waiting.suggested = names.find(|name| !run.ships(name)).cloned();
        waiting.caution = Some(why);
    }
    let card = |evidence| Waiting {
        evidence,
        ..waiting
    };
    if !run.ranking().is_empty() {
        return Some(card(attempts::evidence(handle, run.ranking())));
    }
    let mut outputs = run.evidence();
    let checks = run
        .checks()
        .into_iter()
        .filter(|check| outputs.iter().all(|shown| shown.step != check.step));
    outputs.extend(checks.collect::<Vec<_>>());
    let describe = |output: &StepOutput| Evidence {
        kind: match run.action(&output.step) {
            Some(Action::Check(_)) => EvidenceKind::Checks,
            _ => EvidenceKind::Text,
        },
        title: output.heading(&tree),
        text: output.text.clone(),
        stale: output.is_stale(&tree),
        editable: run
            .editable()
            .is_some_and(|document| document.step == output.step),
        markdown: run.agent(&output.step).is_some(),
    };
    let findings = run.under_review().into_iter().flat_map(review::evidence);
    let mut evidence: Vec<Evidence> = findings.chain(outputs.into_iter().map(describe)).collect();

    let diff = Workspace::open(&run.setup, &Cancellation::BY_SIGNAL)
        .and_then(|workspace| workspace.diff(&rules::loop_of(run)));
    let text = diff.unwrap_or_else(|error| error.to_string());
    if !text.is_empty() {
        evidence.push(Evidence::new(EvidenceKind::Diff, "diff".to_owned(), text));
    }
    Some(card(evidence))
}

impl Question {
    /// Whether the workflow itself has this gate, as a step.
    pub(crate) fn is_own_gate(&self) -> bool {
        self.why == WhyAsked::Gate
    }
}

impl StepOutput {
    /// The unified diff from this version to `new`: empty if they are the same.
    pub(crate) fn compare(&self, new: &Self) -> String {
        let [(old, old_name), (new, new_name)] = [self, new].map(|side| {
            (
                format!("{}\n", side.text.trim_end()),
                format!("{}, version {}", side.step, side.version),
            )
        });
        similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&old_name, &new_name)
            .to_string()
    }

    /// Such as "plan (version 2, edited by Ada, locked by Ada)" or "review: approve", given the
    /// present `tree`.
    pub(crate) fn heading(&self, tree: &str) -> String {
        let is_document = self.outcome.is_none() || self.edited_by.is_some();
        let remarks = [
            (self.verdict_by.as_ref()).map(|by| format!("{by}'s verdict; the agent gave none")),
            (is_document && self.version > 1).then(|| format!("version {}", self.version)),
            self.edited_by.as_ref().map(|by| format!("edited by {by}")),
            self.locked_by
                .as_ref()
                .filter(|_| is_document)
                .map(|by| format!("locked by {by}")),
            self.entry
                .iter()
                .any(|entry| entry.unapproved().next().is_some())
                .then(|| "the checks were weakened".to_owned()),
            self.is_stale(tree)
                .then(|| "stale: the files have changed since".to_owned()),
        ];
        let remarks: Vec<String> = remarks.into_iter().flatten().collect();
        let outcome = self
            .outcome
            .as_ref()
            .map(|outcome| format!(": {outcome}"))
            .unwrap_or_default();
        let remarks = if remarks.is_empty() {
            String::new()
        } else {
            format!(" ({})", remarks.join(", "))
        };
        format!("{}{outcome}{remarks}", self.step)
    }
}
