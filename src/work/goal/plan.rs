//! Laying the work out: starting a goal, adding and dropping todos, pausing and closing.

use std::collections::BTreeSet;
use std::path::Path;

use loopgen_ir::check_id;
use loopgen_ir::goal::{self as spec, GoalFile};
use loopgen_ir::yaml::{self, Document};

use super::event::{Charter, GoalEvent, GoalMode, GoalRecord, Start};
use super::proof;
use super::quota::{Quota, parse_period};
use super::state::{Goal, Stage, Todo};
use super::store::{GoalHandle, Goals};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::evidence::gate;
use crate::project::catalog;

/// A goal that is yet to start.
#[derive(Default)]
pub(crate) struct GoalDraft {
    pub(crate) id: Option<String>,
    pub(crate) charter: Charter,
    pub(crate) quota: Quota,
    todos: Vec<spec::Todo>,
}

impl GoalDraft {
    /// Adds a todo that is only a text.
    pub(crate) fn add(&mut self, text: &str) -> Result<()> {
        self.todos.push(spec::Todo {
            id: format!("t{}", self.todos.len() + 1),
            text: checked("the todo", text)?,
            ..spec::Todo::default()
        });
        Ok(())
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let missing =
            || Error::new(format!("there is no goal file at {name}")).help("check the path");
        let text = fs::read_text(path, &name)?.ok_or_else(missing)?;
        let document = Document::new(&name, &text);
        let GoalFile {
            id,
            objective,
            scope,
            acceptance,
            quota,
            todos,
            ..
        } = GoalFile::load(&document)?;
        let spec::Quota {
            turns,
            tokens,
            usd,
            per,
        } = quota.unwrap_or_default();
        let per_seconds = per
            .as_deref()
            .map(parse_period)
            .transpose()
            .map_err(|error| {
                let place = yaml::Path::root().key("quota").key("per");
                document
                    .at(&place, error.cause())
                    .help("give a number and a unit, such as 24h or 7d")
            })?;
        Ok(Self {
            id,
            charter: Charter {
                objective,
                scope,
                acceptance,
            },
            quota: Quota {
                turns,
                tokens,
                usd,
                per_seconds,
            },
            todos,
        })
    }
}

/// Starts a goal, and says whether it is new: starting the same goal twice is one goal.
pub(crate) fn start(
    goals: &Goals,
    GoalDraft {
        id,
        mut charter,
        quota,
        todos,
    }: GoalDraft,
) -> Result<(GoalHandle, bool)> {
    gate::require_person("start a goal")?;
    charter.objective =
        checked("the objective", &charter.objective).map_err(|error| error.at("objective"))?;
    for (what, items) in [
        ("a part of the scope", &mut charter.scope),
        ("a criterion", &mut charter.acceptance),
    ] {
        *items = items
            .iter()
            .filter_map(|item| optional(what, Some(item)).transpose())
            .collect::<Result<_>>()?;
    }
    let quota = Quota::default().changed_by(quota)?;
    require_references(&goals.here, &todos)?;
    let name = id.clone().unwrap_or_else(|| slug(&charter.objective));
    let by = goals.actor();
    let mut number = 1;
    loop {
        let handle = goals.handle(&if number == 1 {
            name.clone()
        } else {
            format!("{name}-{number}")
        })?;
        let (mut writer, existing) = handle.create()?;
        let Some(goal) = existing else {
            let event = GoalEvent::Started(Box::new(Start {
                charter,
                quota,
                todos,
                by,
            }));
            writer.append(&GoalRecord::new(clock::now()?, event))?;
            return Ok((handle, true));
        };
        let is_same = goal.mode != GoalMode::Closed && goal.charter == charter;
        let has = |todo: &spec::Todo| {
            goal.todos
                .get(&todo.id)
                .is_some_and(|own| own.spec == *todo)
        };
        if is_same && goal.quota == quota && todos.iter().all(has) {
            return Ok((handle, false));
        } else if is_same {
            return Err(Error::new(format!(
                "goal {} has started already, with another quota or other todos",
                goal.id
            ))
            .help(
                "change it with `goal resume` and `todo add`, or start a second one with another \
                 --id",
            ));
        } else if id.is_some() {
            return Err(Error::new(format!("there is already a goal `{name}`"))
                .help("choose another id")
                .at("id"));
        }
        number += 1;
    }
}

/// Adds `todo`, with an id of its own if it has none. Returns the id, and whether anything changed.
pub(crate) fn add(handle: &GoalHandle, mut todo: spec::Todo) -> Result<(String, bool)> {
    todo.text = checked("the todo", &todo.text).map_err(|error| error.at("text"))?;
    let mut locked = handle.lock_unless_closed()?;
    let goal = &locked.state;
    if todo.id.is_empty() {
        let twin = goal
            .todos()
            .filter(|other| other.spec.text.trim() == todo.text)
            .max_by_key(|other| difference(&other.spec, &todo).is_none());
        todo.id = twin.map_or_else(|| goal.free_id(), |twin| twin.id().to_owned());
    }
    let others = goal
        .todos()
        .map(|other| (other.id(), &other.spec))
        .collect();
    todo.check(&others)
        .map_err(|flaw| Error::new(flaw.message).help(flaw.help).at(flaw.key))?;
    let id = todo.id.clone();
    match goal.todos.get(&id).map(Box::as_ref) {
        // Otherwise what waits for an approval could be freed by finishing a todo of the same name.
        Some(Todo { spec, .. }) if spec.gate && !todo.gate => {
            return Err(Error::new(format!("`{id}` is a gate"))
                .help("add it with --gate, or choose another --id"));
        }
        None
        | Some(Todo {
            stage: Stage::Dropped | Stage::Rejected,
            ..
        }) => {}
        Some(existing) => {
            let Some(what) = difference(&existing.spec, &todo) else {
                return Ok((id, false));
            };
            return Err(
                Error::new(format!("there is already a todo `{id}`, with {what}")).help(format!(
                    "choose another --id, or `loopgen todo drop {id}` and add it again"
                )),
            );
        }
    }
    require_references(&handle.store.here, std::slice::from_ref(&todo))?;
    locked.append(GoalEvent::Added(todo))?;
    Ok((id, true))
}

/// Gives a todo up, even if an agent holds it.
pub(crate) fn drop_todo(handle: &GoalHandle, id: &str, reason: Option<&str>) -> Result<()> {
    gate::require_person("drop a todo")?;
    let reason = optional("the reason", reason)?;
    let by = handle.store.actor();
    // What a todo's run has spent must not go with it.
    handle.charge_runs()?;
    let mut locked = handle.lock_unless_closed()?;
    let todo = locked.state.todo(id)?;
    let has_ended = |run: &str| {
        let run = handle.store.run(run).and_then(|run| run.load().ok());
        run.is_some_and(|run| run.ending().is_some())
    };
    if let Some(run) = todo.claim().and_then(|claim| claim.run.as_ref())
        && !handle.is_run_elsewhere(run)
        && !has_ended(run)
    {
        return Err(
            Error::new(format!("`{id}` is held by run {run}")).help(format!(
                "end that first, with `loopgen workflow cancel {run}`"
            )),
        );
    }
    match todo.stage {
        Stage::Dropped => Ok(()),
        _ if todo.is_settled() => Err(Error::new(format!(
            "`{id}` is over, and stays on the record"
        ))
        .help("add a todo for whatever must be undone")),
        _ => locked.append(GoalEvent::Dropped {
            todo: id.to_owned(),
            by,
            reason,
        }),
    }
}

/// Pauses, resumes or closes a goal, and sets the limits in `changes`.
pub(crate) fn set_mode(
    handle: &GoalHandle,
    mode: GoalMode,
    reason: Option<&str>,
    changes: Quota,
) -> Result<()> {
    gate::require_person("pause, resume or close a goal")?;
    let reason = optional("the reason", reason)?;
    let by = handle.store.actor();
    let mut locked = if mode == GoalMode::Paused {
        handle.lock_unless_closed()?
    } else {
        handle.lock()?
    };
    let quota =
        Some(locked.state.quota.changed_by(changes)?).filter(|quota| *quota != locked.state.quota);
    if mode == locked.state.mode && quota.is_none() && reason.is_none() {
        return Ok(());
    }
    locked.append(GoalEvent::Switched {
        mode,
        by,
        reason,
        quota,
    })
}

/// Sets the limits in `changes`, and leaves the goal open or paused as it is.
pub(crate) fn set_quota(handle: &GoalHandle, changes: Quota) -> Result<()> {
    gate::require_person("change a goal's quota")?;
    let by = handle.store.actor();
    let mut locked = handle.lock_unless_closed()?;
    let quota = locked.state.quota.changed_by(changes)?;
    if quota == locked.state.quota {
        return Ok(());
    }
    locked.append(GoalEvent::Switched {
        mode: locked.state.mode,
        by,
        reason: locked.state.reason.clone(),
        quota: Some(quota),
    })
}

/// `text` without the space around it, unless it is blank or too long. Errors call it `what`.
pub(super) fn checked(what: &str, text: &str) -> Result<String> {
    spec::check_text(what, text).map_err(|(message, help)| Error::new(message).help(help))?;
    Ok(text.trim().to_owned())
}

/// Like [`checked`], but blank text is no text.
pub(super) fn optional(what: &str, text: Option<&str>) -> Result<Option<String>> {
    text.filter(|text| !text.trim().is_empty())
        .map(|text| checked(what, text))
        .transpose()
}

impl Goal {
    fn free_id(&self) -> String {
        let numbers = self.todos.len() + 1..=2 * self.todos.len() + 1;
        numbers
            .map(|number| format!("t{number}"))
            .find(|id| !self.todos.contains_key(id))
            .unwrap_or_default()
    }
}

fn require_references(root: &Root, todos: &[spec::Todo]) -> Result<()> {
    for name in todos
        .iter()
        .filter_map(|todo| todo.workflow.as_ref())
        .collect::<BTreeSet<_>>()
    {
        catalog::workflow(&catalog::WORKFLOWS.find(root, name)?)?;
    }
    proof::require_checks(root, todos)
}

fn difference(old: &spec::Todo, new: &spec::Todo) -> Option<&'static str> {
    let set = |names: &[String]| names.iter().cloned().collect::<BTreeSet<_>>();
    let differences = [
        (old.text.trim() != new.text, "another text"),
        (old.gate != new.gate, "no --gate"),
        (set(&old.after) != set(&new.after), "another --after"),
        (set(&old.checks) != set(&new.checks), "another --check"),
        (old.workflow != new.workflow, "another --workflow"),
    ];
    differences
        .into_iter()
        .find_map(|(differs, what)| differs.then_some(what))
}

fn slug(objective: &str) -> String {
    const FILLERS: [&str; 9] = ["a", "an", "the", "of", "to", "in", "on", "for", "and"];
    let text = objective.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| {
        word.is_ascii() && (1..=15).contains(&word.len()) && !FILLERS.contains(word)
    });
    let slug = words.take(3).collect::<Vec<_>>().join("-");
    if check_id(&slug).is_ok() {
        slug
    } else {
        "goal".to_owned()
    }
}
