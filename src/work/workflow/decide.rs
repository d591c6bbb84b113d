//! A person's part in a run: deciding its gates, and editing what they are shown there.

use super::admission;
use super::event::{RunEvent, RunRecord, WhyAsked};
use super::state::{Question, Run, StepOutput};
use super::store::{LockedRun, RunHandle};
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::base::git::{self, Git};
use crate::base::process::Cancellation;
use crate::evidence::gate::{self, Decision};
use crate::evidence::{review, verify};

/// A person's new text for the document at a gate.
pub(crate) struct DocumentEdit {
    pub(crate) text: String,
    /// The version that they started from.
    pub(crate) replaces: usize,
}

impl DocumentEdit {
    /// This edit on top of the versions that came after its own, and whether they changed any of the
    /// same lines. Those are kept both ways, between marks.
    pub(crate) fn merged(&self, run: &Run) -> Result<(Self, bool)> {
        let latest = run.document()?;
        let mut versions = run.versions(&latest.step);
        let start = versions.find(|output| output.version == self.replaces);
        let [start, ours, theirs] = [&start.unwrap_or(latest).text, &self.text, &latest.text]
            .map(|text| format!("{}\n", text.replace("\r\n", "\n").trim_end()));
        let mut merge = similar::TextMerge::from_lines(&start, &ours, &theirs);
        merge.labels("before", "yours", &format!("version {}", latest.version));
        let edit = Self {
            text: merge.to_string().trim_end().to_owned(),
            replaces: latest.version,
        };
        Ok((edit, merge.is_conflicted()))
    }
}

/// Records a decision, and with it an edit. It does not drive the run on.
pub(crate) fn decide(
    handle: &RunHandle,
    gate: &str,
    choice: &str,
    message: Option<&str>,
    edit: Option<DocumentEdit>,
) -> Result<Decision> {
    gate::require_person("decide a gate")?;
    let run = handle.load()?;
    let question = run.question(gate)?;
    if question.why == WhyAsked::Findings && choice == review::APPROVE {
        review::require_person()?;
    }
    let mut decision = question.gate.decide(choice, message, &actor(handle))?;
    // A policy that cannot be read, or a worktree that is gone, must not keep a person from ending
    // the run.
    let policy = verify::rules::policy(&handle.store.home);
    let tree = Workspace::open(&run.setup, &Cancellation::BY_SIGNAL)
        .and_then(|workspace| workspace.tree());
    decision.tree = tree.clone().ok();

    let mut locked = handle.lock()?;
    let why = locked.state.question(gate)?.why;
    let tightened = policy
        .as_ref()
        .map(|policy| locked.state.policy.tightened_by(policy));
    let mut events = Vec::from_iter(
        tightened
            .ok()
            .filter(|policy| *policy != locked.state.policy)
            .map(|policy| RunEvent::Tightened { policy }),
    );
    events.extend(
        edit.map(|edit| edited(&locked, edit, &decision.by))
            .transpose()?
            .flatten(),
    );

    // The decision is tried on a copy, so that one that the policy forbids is never on the record.
    let mut trial = locked.state.clone();
    for event in &events {
        trial.apply(RunRecord {
            at: decision.decided_at,
            event: event.clone(),
        });
    }
    let is_capped = matches!(why, WhyAsked::Budget(limit) if !trial.can_raise(limit));
    events.push(RunEvent::Decided {
        decision: decision.clone(),
    });
    trial.apply(RunRecord {
        at: decision.decided_at,
        event: RunEvent::Decided {
            decision: decision.clone(),
        },
    });
    if !trial.is_over() {
        policy?;
        tree?;
        admission::admit(&trial)?;
        if is_capped {
            return Err(
                Error::new("the policy's budget ceiling allows this run no more")
                    .help("choose `stop`"),
            );
        }
    }
    events
        .into_iter()
        .try_for_each(|event| locked.append(event).map(drop))?;
    Ok(decision)
}

/// Records a new version of the document at an open gate, and leaves the gate open.
pub(crate) fn edit(handle: &RunHandle, gate: &str, edit: DocumentEdit) -> Result<Run> {
    gate::require_person("edit what a gate shows")?;
    let by = actor(handle);
    let mut locked = handle.lock()?;
    locked.state.question(gate)?;
    if let Some(event) = edited(&locked, edit, &by)? {
        locked.append(event)?;
    }
    Ok(locked.unlock())
}

/// The event for an edit, unless it changes nothing.
fn edited(
    locked: &LockedRun,
    DocumentEdit { text, replaces }: DocumentEdit,
    by: &str,
) -> Result<Option<RunEvent>> {
    let document = locked.state.document()?;
    if document.version != replaces {
        let message = format!(
            "`{}` is now at version {}, and this edit is of version {replaces}",
            document.step, document.version
        );
        return Err(
            Error::new(message).help("bring your text into line with that, and save it again")
        );
    }
    if text.trim().is_empty() {
        return Err(
            Error::new(format!("the edit leaves `{}` empty", document.step))
                .help("write what should be done"),
        );
    }
    let is_new = text.trim_end() != document.text.trim_end();
    Ok(is_new.then(|| RunEvent::Edited {
        step: document.step.clone(),
        text: text.trim_end().to_owned(),
        by: by.to_owned(),
    }))
}

pub(super) fn actor(handle: &RunHandle) -> String {
    git::actor(&Git::at(handle.store.home.path()))
}

impl Run {
    /// The question with this gate id, which must still be open.
    pub(crate) fn question(&self, gate: &str) -> Result<&Question> {
        let inbox = "`loopgen inbox` shows what waits";
        match self
            .questions
            .iter()
            .find(|question| question.gate.id == gate)
        {
            None => {
                Err(Error::new(format!("there is no gate `{}`", gate.escape_debug())).help(inbox))
            }
            Some(Question {
                decision: Some(decision),
                ..
            }) => Err(decision.already_made()),
            Some(_) if self.is_over() => {
                Err(Error::new(format!("run {} has ended", self.id())).help(inbox))
            }
            Some(_) => {
                (self.open_question().filter(|open| open.gate.id == gate)).ok_or_else(|| {
                    Error::new(format!("gate {gate} lapsed when its run ended")).help(inbox)
                })
            }
        }
    }

    /// Like [`editable`](Self::editable), for a person who has asked to edit.
    pub(crate) fn document(&self) -> Result<&StepOutput> {
        self.editable().ok_or_else(|| {
            Error::new("this gate shows no plan or other document to edit")
                .help("say what should change with --message")
        })
    }
}
