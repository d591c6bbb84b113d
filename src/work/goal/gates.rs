//! A goal's questions for a person: its gate todos, and todos that `goal run` could not do.

use jiff::Timestamp;

use super::event::{APPROVE, GoalEvent, GoalMode, REJECT, RETRY};
use super::refill;
use super::state::{Goal, Stage, Todo};
use super::store::{GoalHandle, Goals};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::text::{listing, title};
use crate::evidence::gate::{
    self, Choice, Concern, Decision, Evidence, EvidenceKind, Gate, Waiting,
};

const DROP: &str = "drop";

/// What an agent should know of the open goals, a line for each.
pub(crate) fn news(root: &Root) -> Vec<String> {
    let (goals, _) = Goals::open(root)
        .and_then(|goals| goals.unended())
        .unwrap_or_default();
    let open = goals
        .iter()
        .rev()
        .filter(|(_, goal)| goal.mode == GoalMode::Open && !goal.todos().all(Todo::is_settled));
    let line = |(_, goal): &(GoalHandle, Goal)| {
        format!(
            "The goal {} is open: {}. `loopgen goal status` shows where it stands, and `loopgen prompt --goal` how to work on it.",
            goal.id,
            title(&goal.charter.objective)
        )
    };
    open.take(3).map(line).collect()
}

/// The gate `id`, which must still be open, with its evidence.
pub(crate) fn waiting(handle: &GoalHandle, id: &str) -> Result<Waiting> {
    let mut goal = handle.load()?;
    let mut needs = handle.needs(&mut goal, clock::now()?).into_iter();
    needs
        .find(|waiting| waiting.gate.id == id)
        .ok_or_else(|| goal.not_open(id))
}

pub(crate) fn decide(
    handle: &GoalHandle,
    id: &str,
    choice: &str,
    message: Option<&str>,
) -> Result<Decision> {
    let by = handle.store.actor();
    let mut goal = handle.load()?;
    let now = clock::now()?;
    handle.count_runs(&mut goal, now);
    if let Some(waiting) = goal.quota_gate(now).filter(|it| it.gate.id == id) {
        let decision = waiting.gate.decide(choice, message, &by)?;
        return refill::carry_out(handle, &goal, &decision).map(|()| decision);
    }
    let mut locked = handle.lock_unless_closed()?;
    let (todo, gate) = locked.state.open_gate(id)?;
    let todo = todo.id().to_owned();
    let decision = gate.decide(choice, message, &by)?;
    locked.append(GoalEvent::Decided {
        todo,
        decision: Box::new(decision.clone()),
    })?;
    Ok(decision)
}

impl GoalHandle {
    /// The goal's own open gates. What its runs have spent is counted into `goal` first.
    pub(crate) fn needs(&self, goal: &mut Goal, now: Timestamp) -> Vec<Waiting> {
        self.count_runs(goal, now);
        goal.open_gates()
            .map(|(todo, gate)| goal.present(todo, gate))
            .chain(goal.quota_gate(now))
            .collect()
    }
}

impl Goal {
    pub(super) fn open_gates(&self) -> impl Iterator<Item = (&Todo, Gate)> {
        self.todos()
            .filter(|_| self.mode != GoalMode::Closed)
            .filter_map(|todo| Some((todo, self.gate(todo)?)))
    }

    /// The question that `todo` asks now. A gate asks once all that comes before it is done.
    pub(super) fn gate(&self, todo: &Todo) -> Option<Gate> {
        let id = todo.id();
        let (question, choices) = match todo.stage {
            Stage::Stuck(_) => (
                format!("`loopgen goal run` could not finish `{id}`. What now?"),
                [
                    Choice::new(RETRY, "makes the todo ready again"),
                    Choice::new(DROP, "goes on without it"),
                ],
            ),
            Stage::Open if todo.spec.gate && self.blockers(todo).is_empty() => {
                let next: Vec<String> = self
                    .todos()
                    .filter(|next| {
                        !next.is_settled() && next.spec.after.iter().any(|one| one == id)
                    })
                    .map(|next| next.id().to_owned())
                    .collect();
                let [yes, no] = match listing(&next).as_str() {
                    "" => ["records a yes".to_owned(), "records a no".to_owned()],
                    next => [format!("frees {next}"), format!("keeps {next} blocked")],
                };
                (
                    todo.spec.text.clone(),
                    [Choice::new(APPROVE, yes), Choice::new(REJECT, no)],
                )
            }
            _ => return None,
        };
        let again = if todo.asked > 1 {
            format!(".{}", todo.asked)
        } else {
            String::new()
        };
        let opened_at = self
            .before(todo, Todo::is_skipped)
            .iter()
            .fold(todo.since, |last, one| last.max(one.since));
        Some(Gate {
            id: format!("{}/{id}{again}", self.id),
            question,
            choices: choices.into(),
            opened_at,
            tree: None,
        })
    }

    fn open_gate(&self, id: &str) -> Result<(&Todo, Gate)> {
        self.open_gates()
            .find(|(_, gate)| gate.id == id)
            .ok_or_else(|| self.not_open(id))
    }

    fn not_open(&self, id: &str) -> Error {
        self.decisions
            .iter()
            .find(|decision| decision.gate == id)
            .map_or_else(|| gate::unknown(id), Decision::already_made)
    }

    /// A gate's evidence is what was noted and shown for the todos that it comes after.
    fn present(&self, todo: &Todo, gate: Gate) -> Waiting {
        let mut evidence = Vec::new();
        let mut show = |kind, title, text| evidence.push(Evidence::new(kind, title, text));
        if let Stage::Stuck(why) = &todo.stage {
            show(
                EvidenceKind::Text,
                format!("{}: {}", todo.id(), title(&todo.spec.text)),
                why.clone(),
            );
        }
        for earlier in self
            .before(todo, Todo::is_skipped)
            .into_iter()
            .filter(|_| todo.spec.gate)
        {
            let id = earlier.id();
            let notes = self
                .notes
                .iter()
                .filter(|note| note.todo == id)
                .map(|note| format!("- {note}"));
            let account = earlier.account().map(|line| format!("- {line}"));
            let lines: Vec<String> = notes.chain(account).collect();
            if !lines.is_empty() {
                show(
                    EvidenceKind::Text,
                    format!("{id}: {}", title(&earlier.spec.text)),
                    lines.join("\n"),
                );
            }
            if let Some(proof) = earlier.completion().and_then(|done| done.proof.as_ref()) {
                show(
                    EvidenceKind::Checks,
                    format!("{id}: {}", proof.word()),
                    proof.to_string(),
                );
            }
        }
        Waiting {
            evidence,
            ..self.asking(Concern::Question, gate)
        }
    }
}
