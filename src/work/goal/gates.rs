//! A goal's questions for a person: its gate todos, and todos that `goal run` could not do.

use super::event::{APPROVE, GoalEvent, GoalMode, REJECT, RETRY};
use super::state::{Goal, Stage, Todo};
use super::store::{GoalHandle, Goals};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::text::{count, listing, title};
use crate::evidence::gate::{Choice, Decision, Evidence, EvidenceKind, Gate, Waiting};
use crate::evidence::review::{self, Review};
use crate::work::workflow::{self, Runs};

const DROP: &str = "drop";

/// Whose journal a gate is in.
pub(crate) enum Asker {
    Run(workflow::RunHandle),
    Goal(GoalHandle),
    Review(Box<Review>),
}

/// Every open gate of the project's runs, goals and loops, longest wait first, and why any could not be
/// read.
pub(crate) fn inbox(root: &Root) -> Result<(Vec<Waiting>, Vec<Error>)> {
    let (mut open, mut problems) = workflow::inbox(&Runs::open(root)?)?;
    let (goals, unread) = Goals::open(root)?.all()?;
    open.extend(goals.iter().flat_map(|(_, goal)| goal.waiting()));
    let (reviews, damaged) = review::all(root);
    open.extend(reviews.iter().map(Review::waiting));
    problems.extend(damaged);
    open.sort_by_key(|waiting| waiting.gate.opened_at);
    problems.extend(unread);
    Ok((open, problems))
}

/// How many gates are open. Journals that cannot be read have none.
pub(crate) fn open_gates(root: &Root) -> usize {
    let (runs, _) = Runs::open(root)
        .and_then(|runs| runs.unended())
        .unwrap_or_default();
    let (goals, _) = Goals::open(root)
        .and_then(|goals| goals.unended())
        .unwrap_or_default();
    let of_runs = runs
        .iter()
        .filter(|(_, run)| run.open_question().is_some())
        .count();
    let of_goals: usize = goals.iter().map(|(_, goal)| goal.waiting().len()).sum();
    of_runs + of_goals + review::all(root).0.len()
}

/// What an agent should know of the open goals and gates, a line for each.
pub(crate) fn news(root: &Root) -> Vec<String> {
    let (goals, _) = Goals::open(root)
        .and_then(|goals| goals.all())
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
    let waiting = Some(open_gates(root)).filter(|gates| *gates > 0);
    let waiting = waiting.map(|gates| {
        format!(
            "Waiting for a person, in `loopgen inbox`: {}. You cannot decide a gate.",
            count(gates, "gate")
        )
    });
    open.take(3).map(line).chain(waiting).collect()
}

/// The asker and the id of the gate that `name` means. A goal's gate is `goal/todo`, or the todo
/// alone.
pub(crate) fn find_gate(root: &Root, name: &str) -> Result<(Asker, String)> {
    if review::is_gate_id(name)
        && let Some(review) = review::all(root)
            .0
            .into_iter()
            .find(|review| review.id() == name)
    {
        return Ok((Asker::Review(Box::new(review)), name.to_owned()));
    }
    let goals = Goals::open(root)?;
    if let Some((goal, _)) = name.split_once('/') {
        return Ok((Asker::Goal(goals.find(goal)?), name.to_owned()));
    }
    let of_goal = |(handle, goal): (GoalHandle, Goal)| {
        Some((
            Asker::Goal(handle),
            goal.open_gates().find(|(todo, _)| todo.id() == name)?.1.id,
        ))
    };
    let mut found: Vec<_> = goals.all()?.0.into_iter().filter_map(of_goal).collect();
    match workflow::find_gate(&Runs::open(root)?, name) {
        Ok((handle, id)) => found.push((Asker::Run(handle), id)),
        Err(error) if found.is_empty() => return Err(error),
        Err(_) => {}
    }
    if found.len() == 1 {
        return Ok(found.remove(0));
    }
    Err(workflow::ambiguous_gate(
        name,
        found.iter().map(|(_, id)| id),
    ))
}

/// The gate `id`, which must still be open, with its evidence.
pub(crate) fn waiting(handle: &GoalHandle, id: &str) -> Result<Waiting> {
    let goal = handle.load()?;
    let (todo, gate) = goal.open_gate(id)?;
    Ok(goal.present(todo, gate))
}

pub(crate) fn decide(
    handle: &GoalHandle,
    id: &str,
    choice: &str,
    message: Option<&str>,
) -> Result<Decision> {
    let by = handle.store.actor();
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

impl Goal {
    pub(crate) fn waiting(&self) -> Vec<Waiting> {
        self.open_gates()
            .map(|(todo, gate)| self.present(todo, gate))
            .collect()
    }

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
            .ok_or_else(|| {
                self.decisions
                    .iter()
                    .find(|decision| decision.gate == id)
                    .map_or_else(|| workflow::unknown_gate(id), Decision::already_made)
            })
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
            gate,
            asker: format!("goal {}", self.id),
            subject: title(&self.charter.objective),
            stale: false,
            evidence,
        }
    }
}
