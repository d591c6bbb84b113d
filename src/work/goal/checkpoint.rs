//! What an agent's turn needs of a long goal, saved so that the turn does not pay for the whole
//! history.
//!
//! A checkpoint is a copy, never the record. It names the event that it was taken at, and is
//! ignored unless that event is near the journal's end. Whatever is wrong with it, the answer is to
//! fold the journal.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::brief::MOST_NOTES;
use super::event::{GoalEvent, GoalRecord};
use super::state::{Goal, Todo};
use super::store::{GoalHandle, LockedGoal};
use crate::base::error::Result;
use crate::base::journal::{self, Hash, Reader};
use crate::work::store::Journaled;

/// How much of a journal is quick to fold. A shorter one gets no checkpoint, and one further back
/// is taken anew.
const QUICK_BYTES: u64 = 64 << 10;
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Checkpoint<G> {
    /// Another version may fold the same events differently.
    version: String,
    /// The hash of the last event that it takes in.
    event: String,
    goal: G,
}

impl GoalHandle {
    /// The goal, perhaps without the history that no turn needs.
    pub(super) fn load_for_turn(&self) -> Result<Goal> {
        let reader = self.journal().read()?;
        self.restore(&reader).map_or_else(|| self.fold(&reader), Ok)
    }

    /// Locks the goal in whichever mode it is, for work on `todo` or else on any. The history may
    /// be left out.
    pub(super) fn lock_for_turn(&self, todo: Option<&str>) -> Result<LockedGoal> {
        let writer = self.writer()?;
        // To explain a todo that is over, or misspelt, takes the history.
        let is_current = |goal: &Goal| {
            todo.is_none_or(|id| goal.todos.get(id).is_some_and(|todo| !todo.is_settled()))
        };
        if let Some(goal) = self.restore(&writer).filter(is_current) {
            return LockedGoal::new(goal, writer);
        }
        let mut goal = self.fold(&writer)?;
        if is_current(&goal) {
            self.save(&mut goal, &writer);
        }
        LockedGoal::new(goal, writer)
    }

    fn checkpoint_name(&self) -> String {
        format!("{}/{}.checkpoint", Goal::FOLDER, self.id)
    }

    /// The trimmed goal as of the journal's last event, if the checkpoint leads there.
    fn restore(&self, journal: &Reader<GoalRecord>) -> Option<Goal> {
        let bytes = self.store.home.read(&self.checkpoint_name()).ok()??;
        let Checkpoint::<Goal> {
            version,
            event,
            mut goal,
        } = journal::parse(&bytes).ok()?;
        if version != VERSION || goal.id != self.id {
            return None;
        }
        let mut last = Hash::parse(event)?;
        for record in journal.since(last, QUICK_BYTES)? {
            // An event of another copy may belong before those that were folded.
            if record.prev_hash != Some(last)
                || !goal.loose_ends.iter().all(|end| record.joins.contains(end))
            {
                return None;
            }
            last = record.hash?;
            match &record.event {
                // A new todo may come after one that was trimmed, or bring one back.
                GoalEvent::Added(_) => return None,
                event
                    if event
                        .todo()
                        .is_some_and(|todo| !goal.todos.contains_key(todo)) =>
                {
                    return None;
                }
                _ => goal.apply(record),
            }
        }
        Some(goal)
    }

    /// Trims `goal`, which is the fold of the whole `journal`, and saves it, if the journal is
    /// long.
    fn save(&self, goal: &mut Goal, journal: &Reader<GoalRecord>) {
        let Some((event, _)) = journal.end().filter(|(_, length)| *length > QUICK_BYTES) else {
            return;
        };
        goal.trim();
        let checkpoint = Checkpoint {
            version: VERSION.to_owned(),
            event: event.to_string(),
            goal,
        };
        if let Ok(bytes) = serde_json::to_vec(&checkpoint) {
            // Without it the next turn is slower, and that is all.
            let _ = self.store.home.write(&self.checkpoint_name(), &bytes);
        }
    }
}

impl Goal {
    /// Forgets what no outlook, claim or brief can show. Every charge stays, since the quota's
    /// window moves over them.
    fn trim(&mut self) {
        // A walk can stop at an open todo, because that has a walk of its own.
        let passes = |earlier: &Todo| earlier.is_settled() && earlier.completion().is_none();
        let open = self.todos().filter(|todo| !todo.is_settled());
        let needed = open.flat_map(|todo| self.before(todo, passes).into_iter().chain([todo]));
        // With one todo left, a finished goal is not taken for one that has none.
        let kept: HashSet<String> = needed
            .chain(self.todos().last())
            .chain(self.rejected())
            .chain(self.todos().filter(|todo| !todo.strays.is_empty()))
            .map(|todo| todo.id().to_owned())
            .collect();
        self.todos.retain(|id, _| kept.contains(id));

        let mut later_of_kind = HashMap::new();
        self.notes.reverse();
        self.notes.retain(|note| {
            let later = later_of_kind.entry(note.kind).or_insert(0);
            *later += 1;
            *later <= MOST_NOTES || kept.contains(&note.todo)
        });
        self.notes.reverse();
        self.decisions.clear();
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::{Value, json};

    use super::*;
    use crate::work::goal::TodoReport;

    fn record(second: i64, event: &Value) -> GoalRecord {
        serde_json::from_value(json!({ "at": second * 1000, "event": event })).unwrap()
    }

    /// An event that a command could write about one of the oldest todos that are not over.
    fn any_event(goal: &Goal, chance: &mut fastrand::Rng) -> Option<Value> {
        let open: Vec<&Todo> = goal
            .todos()
            .filter(|todo| !todo.is_settled())
            .take(4)
            .collect();
        let todo = chance.choice(open)?;
        let id = todo.id();
        let text = chance.u8(..).to_string();
        let spend = json!({ "usd": 0.25, "knownUsd": 0.25, "turns": 1, "tokens": 7, "millis": 0 });
        Some(match chance.u8(..60) {
            0 => json!({ "dropped": { "todo": id, "by": "p", "reason": text } }),
            _ if todo.spec.gate => {
                let choice = chance.choice(["approve", "approve", "reject"]);
                let decision = json!({ "gate": id, "choice": choice, "by": "p", "decidedAt": Timestamp::UNIX_EPOCH });
                json!({ "decided": { "todo": id, "decision": decision } })
            }
            _ if todo.claim().is_none() => {
                json!({ "claimed": { "todo": id, "agent": "a", "leaseSeconds": 30 } })
            }
            1..4 => json!({ "done": { "todo": id, "evidence": text, "spend": spend } }),
            7 => json!({ "reported": { "todo": id, "agent": "a", "spend": spend } }),
            4..7 => json!({ "released": { "todo": id, "note": text } }),
            _ => json!({ "noted": { "todo": id, "kind": "finding", "text": text } }),
        })
    }

    /// All that a turn can be told.
    fn answers(goal: &Goal, now: Timestamp) -> Value {
        let about = |todo| {
            json!([
                goal.obstacle(todo, now),
                goal.brief(todo),
                TodoReport::of(goal, todo, now)
            ])
        };
        let todos: Vec<Value> = goal
            .todos()
            .filter(|todo| !todo.is_settled())
            .map(about)
            .collect();
        let gates: Vec<_> = goal.open_gates().map(|(_, gate)| gate).collect();
        json!([
            todos,
            gates,
            goal.used(now),
            goal.out_of_quota(now),
            goal.idle(now)
        ])
    }

    #[test]
    fn a_trimmed_goal_answers_as_the_whole_one_does() {
        for seed in 0..12 {
            let mut chance = fastrand::Rng::with_seed(seed);
            let mut todo = |n: usize| {
                let after: Vec<String> = (0..n)
                    .filter(|_| chance.usize(..n) == 0)
                    .map(|n| format!("t{n}"))
                    .collect();
                json!({ "id": format!("t{n}"), "text": "Do it", "after": after, "gate": chance.u8(..5) == 0 })
            };
            let start = json!({ "started": {
                "charter": { "objective": "Finish", "scope": [], "acceptance": [] },
                "quota": { "turns": 9, "perSeconds": 90 },
                "todos": (0..30).map(&mut todo).collect::<Vec<_>>(),
                "by": "p",
            }});
            let [mut whole, mut trimmed] =
                [(); 2].map(|()| Goal::begin("g", record(0, &start)).unwrap());
            let mut second = 0;
            while let Some(event) = any_event(&whole, &mut chance) {
                second += 1;
                whole.apply(record(second, &event));
                trimmed.apply(record(second, &event));
                if chance.u8(..10) == 0 || whole.todos().all(Todo::is_settled) {
                    trimmed.trim();
                    trimmed =
                        serde_json::from_str(&serde_json::to_string(&trimmed).unwrap()).unwrap();
                }
                if second % 7 == 0 || whole.todos().all(Todo::is_settled) {
                    let now = Timestamp::from_second(second).unwrap();
                    assert_eq!(
                        answers(&trimmed, now),
                        answers(&whole, now),
                        "seed {seed}, event {second}"
                    );
                }
            }
            let last = whole.todos().last();
            let needed: HashSet<_> = whole.rejected().chain(last).map(Todo::id).collect();
            assert_eq!(trimmed.todos.len(), needed.len());
            assert!(
                trimmed.notes.len() < whole.notes.len(),
                "seed {seed} is too short to show anything"
            );
        }
    }
}
