//! One thing that needs a person, and who asks it.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::text::title;
use crate::evidence::gate::{Decision, Gate, Waiting};
use crate::evidence::ledger::Entry;
use crate::evidence::review::Review;
use crate::work::goal::{self, GoalHandle};
use crate::work::workflow::state::Run;
use crate::work::workflow::{self, DocumentEdit, RunHandle};

/// An open gate, without the evidence that takes git to gather.
pub(crate) struct Need {
    pub(crate) gate: Gate,
    /// What its asker is working on.
    pub(super) subject: String,
    asker: Asker,
}

enum Asker {
    Run(RunHandle, Box<Run>),
    Halt(RunHandle, Box<Waiting>),
    Goal(GoalHandle, Box<Waiting>),
    Review(Box<Review>),
}

/// Where more can be read about a gate: a run or a goal by its id, or a ledger entry by its hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Owner {
    Run(String),
    Goal(String),
    Entry(String),
}

/// What a person says at a gate.
#[derive(Clone, Copy)]
pub(crate) struct Response<'a> {
    pub(crate) choice: &'a str,
    pub(crate) message: Option<&'a str>,
}

/// A decision that is on the record.
pub(crate) struct Settled {
    pub(crate) decision: Decision,
    /// The ledger's entry for it, if it is a ruling on a loop's findings.
    pub(crate) entry: Option<Entry>,
    /// The run that is now to be driven on.
    pub(crate) goes_on: Option<RunHandle>,
}

impl Need {
    pub(super) fn of_run(handle: RunHandle, run: Run) -> Option<Self> {
        let subject = title(&run.setup.task);
        if let Some(question) = run.open_question() {
            return Some(Self {
                gate: question.gate.clone(),
                subject,
                asker: Asker::Run(handle, Box::new(run)),
            });
        }
        let waiting = workflow::halted(&handle, &run)?;
        Some(Self {
            gate: waiting.gate.clone(),
            subject,
            asker: Asker::Halt(handle, Box::new(waiting)),
        })
    }

    pub(super) fn of_goal(handle: GoalHandle, waiting: Waiting) -> Self {
        Self {
            gate: waiting.gate.clone(),
            subject: waiting.subject.clone(),
            asker: Asker::Goal(handle, Box::new(waiting)),
        }
    }

    pub(super) fn of_review(review: Review) -> Self {
        Self {
            gate: review.gate().clone(),
            subject: review.subject(),
            asker: Asker::Review(Box::new(review)),
        }
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        let is_run = |handle: &RunHandle| name.len() >= 4 && handle.id.starts_with(name);
        match &self.asker {
            Asker::Run(handle, run) => {
                is_run(handle) || run.open_question().is_some_and(|asked| asked.step == name)
            }
            Asker::Halt(handle, _) => is_run(handle),
            Asker::Goal(..) => self.gate.id.split(['/', '.']).nth(1) == Some(name),
            Asker::Review(_) => self.gate.id == name,
        }
    }

    /// The gate with its evidence.
    pub(crate) fn waiting(&self) -> Option<Waiting> {
        match &self.asker {
            Asker::Run(handle, run) => workflow::waiting(handle, run),
            Asker::Halt(_, waiting) | Asker::Goal(_, waiting) => Some((**waiting).clone()),
            Asker::Review(review) => Some(review.waiting()),
        }
    }

    /// The run whose document can be edited at this gate.
    pub(crate) fn editable(&self) -> Result<&RunHandle> {
        match &self.asker {
            Asker::Run(handle, run) => run.document().map(|_| handle),
            _ => Err(Error::new("this gate has no document to edit")
                .help("say what should change with --message")),
        }
    }

    pub(crate) fn owner(&self) -> Owner {
        match &self.asker {
            Asker::Run(handle, _) | Asker::Halt(handle, _) => Owner::Run(handle.id.clone()),
            Asker::Goal(handle, _) => Owner::Goal(handle.id.clone()),
            Asker::Review(review) => Owner::Entry(review.entry().hash.clone()),
        }
    }

    /// Records the decision with whoever asked.
    pub(super) fn settle(
        &self,
        Response { choice, message }: Response<'_>,
        edit: Option<DocumentEdit>,
    ) -> Result<Settled> {
        let id = &self.gate.id;
        let mut entry = None;
        let mut goes_on = None;
        let decision = match &self.asker {
            Asker::Run(handle, _) => {
                goes_on = Some(handle.clone());
                workflow::decide(handle, id, choice, message, edit)?
            }
            Asker::Halt(handle, _) => {
                goes_on = (choice == workflow::RESUME).then(|| handle.clone());
                workflow::decide_halt(handle, id, choice, message)?
            }
            Asker::Goal(handle, _) => goal::decide(handle, id, choice, message)?,
            Asker::Review(review) => {
                let (decision, ruling) = review.decide(choice, message)?;
                entry = ruling;
                decision
            }
        };
        Ok(Settled {
            decision,
            entry,
            goes_on,
        })
    }
}

impl Owner {
    pub(crate) fn of(waiting: &Waiting) -> Self {
        let id = &waiting.gate.id;
        match (&waiting.entry, id.split_once('/')) {
            (Some(hash), _) => Self::Entry(hash.clone()),
            (None, Some((goal, _))) => Self::Goal(goal.to_owned()),
            (None, None) => Self::Run(id.split('.').next().unwrap_or(id).to_owned()),
        }
    }
}
