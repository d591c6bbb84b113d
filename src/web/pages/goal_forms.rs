//! Laying a goal's work out: starting it, its todos and its quota.

use loopgen_ir::check_id;
use loopgen_ir::goal::{MAX_TOKENS, Todo};

use crate::base::error::{Error, Result};
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::goal::{self, GoalDraft, GoalHandle, GoalMode, Goals, Quota};

#[derive(serde::Serialize)]
struct NewGoalPage {}

pub(in crate::web) fn compose(visit: &Visit) -> Result<Reply> {
    view::page(visit, "new-goal.html", &NewGoalPage {})
}

pub(in crate::web) fn start(visit: &Visit) -> Result<Reply> {
    let lines = |name| -> Vec<String> {
        let all = visit.field(name).lines().map(str::trim);
        all.filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let mut draft = GoalDraft::default();
    draft.id = visit.checked("id", |id| check_id(id).map(|()| id.to_owned()))?;
    draft.charter.objective = visit.text("objective");
    draft.charter.scope = lines("scope");
    draft.charter.acceptance = lines("acceptance");
    draft.quota = quota(visit)?;
    for todo in lines("todos") {
        draft.add(&todo).map_err(|error| error.at("todos"))?;
    }
    let (handle, _) = goal::start(&Goals::open(visit.root())?, draft)?;
    Ok(visit.redirect(&format!("goals/{}", handle.id)))
}

/// Pauses, resumes or closes a goal.
pub(in crate::web) fn switch(visit: &Visit) -> Result<Reply> {
    let mode: GoalMode = serde_json::from_value(visit.field("mode").into()).map_err(|_| {
        Error::new("a goal can be open, paused or closed").help("use the buttons on its page")
    })?;
    act(visit, |handle| {
        goal::set_mode(handle, mode, None, Quota::default())
    })
}

pub(in crate::web) fn add_todo(visit: &Visit) -> Result<Reply> {
    let mut todo = Todo {
        id: String::new(),
        text: visit.text("text"),
        after: visit.all("after").map(str::to_owned).collect(),
        checks: visit.all("checks").map(str::to_owned).collect(),
        workflow: visit.given("workflow").map(str::to_owned),
        gate: visit.given("gate").is_some(),
    };
    // The form hides these for a gate, and still sends them.
    if todo.gate {
        todo.checks.clear();
        todo.workflow = None;
    }
    act(visit, |handle| match goal::add(handle, todo)? {
        (_, true) => Ok(()),
        (id, false) => Err(Error::new(format!("the todo `{id}` says this already"))
            .help("word it another way, if it is other work")
            .at("text")),
    })
}

pub(in crate::web) fn drop_todo(visit: &Visit) -> Result<Reply> {
    act(visit, |handle| {
        goal::drop_todo(handle, visit.field("todo"), None)
    })
}

pub(in crate::web) fn set_quota(visit: &Visit) -> Result<Reply> {
    act(visit, |handle| goal::set_quota(handle, quota(visit)?))
}

fn act(visit: &Visit, action: impl FnOnce(&GoalHandle) -> Result<()>) -> Result<Reply> {
    let handle = Goals::open(visit.root())?.find(visit.field("goal"))?;
    action(&handle)?;
    Ok(visit.redirect(&format!("goals/{}", handle.id)))
}

/// The limits that the form gives.
fn quota(visit: &Visit) -> Result<Quota> {
    let tokens = |text: &str| {
        // A browser takes 1e6 for a whole number, and sends it as it was typed.
        let plain = text.parse::<f64>().ok().map(|number| number.to_string());
        plain
            .and_then(|plain| plain.parse().ok())
            .filter(|tokens| (1..=MAX_TOKENS).contains(tokens))
            .ok_or("give a whole number, 1 or more")
    };
    let period = visit.given("per").map(goal::parse_period).transpose();
    Ok(Quota {
        turns: visit.whole("turns", u32::MAX)?,
        tokens: visit.checked("tokens", tokens)?,
        usd: visit.amount("usd")?,
        per_seconds: period.map_err(|error| error.at("per"))?,
    })
}
