//! Starting a loop, finding it again, and giving it up.

use super::journal::{LoopEvent, Loops};
use super::work::{Active, Checkout, Expected};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::evidence::gate::in_workflow;
use crate::evidence::ledger::named_conversations;
use crate::evidence::trees::Trees;
use crate::evidence::verify::rules::Begun;
use crate::evidence::verify::{Base, Request, Rules};
use crate::project;

pub(crate) enum Start {
    Began(Active),
    /// The loop was already active, and keeps its base, its clock and its count of attempts.
    Continued(Active),
    /// This is a step of a workflow, whose runner does the verifying.
    InWorkflow,
}

/// Notes where the work on a loop begins, and binds the calling conversation to it.
pub(crate) fn begin(
    root: &Root,
    loop_id: &str,
    base: Option<&str>,
    trust_working_copy: bool,
) -> Result<Start> {
    if in_workflow() {
        return Ok(Start::InWorkflow);
    }
    project::release::check(root)?;
    let enforced = project::load(root)?.project.enforce;
    let now = clock::now()?;
    let journals = Loops::around(root);
    let states = journals
        .iter()
        .map(Loops::read)
        .collect::<Result<Vec<_>>>()?;
    // An agent that was started from another's shell inherits that one's variables, so the hook's
    // word comes first.
    let announcers: Vec<&str> = states
        .iter()
        .flat_map(|state| state.announcers(root, loop_id, now))
        .collect();
    let named = named_conversations();
    let agreed = announcers
        .iter()
        .find(|announcer| named.iter().any(|named| named == *announcer));
    let conversation = agreed
        .or(announcers.first())
        .map(ToString::to_string)
        .or_else(|| named.first().cloned());

    let is_here = |one: &Active| one.checkout_at(root).is_some();
    let is_earlier = |one: &&Active| {
        one.loop_id() == loop_id
            && if conversation.is_some() {
                one.conversation == conversation
            } else {
                is_here(one)
            }
    };
    let trees = Trees::open(root)?;
    let earlier: Vec<&Active> = states
        .iter()
        .flat_map(|state| &state.active)
        .filter(is_earlier)
        .collect();
    // Only work that has passed as it now stands may be left behind a new base.
    if let Some(earlier) = earlier.iter().rfind(|one| now < one.expires())
        && !has_passed(earlier)?
    {
        require_same_base(earlier, &trees, base)?;
        return Ok(Start::Continued((*earlier).clone()));
    }

    let base = Base::find(&trees.git, base)?;
    let rules = Rules::find(
        &trees,
        &base,
        Request {
            loop_id: Some(loop_id),
            trust_working_copy,
            ..Request::default()
        },
    )?;
    let active = Active {
        id: uuid::Uuid::new_v4().simple().to_string(),
        began: now,
        conversation: conversation.clone(),
        home: Checkout::note(&trees, &rules, &base)?,
        others: Vec::new(),
        expected: Expected::default(),
        rules,
        enforced,
        stops: Vec::new(),
        told: Vec::new(),
    };
    let is_replaced = |one: &Active| {
        one.conversation == conversation && earlier.iter().any(|old| old.id == one.id)
    };
    let write = |loops: &Loops| {
        let mut locked = loops.lock()?;
        loops.end(&mut locked, is_replaced)?;
        locked.add(LoopEvent::Began(Box::new(Active {
            home: loops.stored(&active.home),
            ..active.clone()
        })))
    };
    // A sandbox may let the agent write only in its own worktree.
    if journals.last().is_none_or(|shared| write(shared).is_err()) {
        write(&Loops::of(root)?)?;
    }
    for (loops, _) in journals
        .iter()
        .zip(&states)
        .filter(|(_, state)| state.active.iter().any(is_replaced))
    {
        loops.end(&mut loops.lock()?, is_replaced)?;
    }
    Ok(Start::Began(active))
}

fn has_passed(active: &Active) -> Result<bool> {
    let runs = active
        .work()
        .iter()
        .map(|work| active.current_run(work))
        .collect::<Result<Vec<_>>>()?;
    Ok(runs
        .iter()
        .all(|run| run.as_ref().is_some_and(|entry| entry.passed)))
}

/// Gives up a loop, or every loop, of any conversation that works in `root`. Returns the ids of
/// those that were active.
pub(crate) fn end(root: &Root, loop_id: Option<&str>) -> Result<Vec<String>> {
    let is_meant = |one: &Active| {
        loop_id.is_none_or(|id| one.loop_id() == id)
            && (one.checkout_at(root).is_some() || !one.home.folder.is_dir())
    };
    let mut ended = Vec::new();
    for loops in Loops::around(root) {
        match loops.read() {
            Ok(state) if state.active.iter().any(is_meant) => {
                ended.extend(loops.end(&mut loops.lock()?, is_meant)?);
            }
            Ok(_) => {}
            Err(_) => loops.reset()?,
        }
    }
    Ok(ended.iter().map(|one| one.loop_id().to_owned()).collect())
}

/// The loop that a `run` in this checkout belongs to, if one was begun.
pub(crate) fn begun(trees: &Trees, loop_id: Option<&str>) -> Result<Option<Begun>> {
    let found = find_active(&trees.root, loop_id)?;
    found
        .map(|(active, here)| active.terms(&here, trees))
        .transpose()
}

/// Whether the loop is active with no conversation, whose hooks would end it.
pub(crate) fn is_begun_by_hand(root: &Root, loop_id: &str) -> bool {
    matches!(find_active(root, Some(loop_id)), Ok(Some((active, _))) if active.conversation.is_none())
}

/// The active loop that a `run` from here belongs to: the calling conversation's if that is known,
/// else the latest.
fn find_active(root: &Root, loop_id: Option<&str>) -> Result<Option<(Active, Checkout)>> {
    let now = clock::now()?;
    let named = named_conversations();
    let mut active = Vec::new();
    for loops in Loops::around(root) {
        active.extend(loops.read()?.active);
    }
    active.retain(|one| now < one.expires() && loop_id.is_none_or(|id| one.loop_id() == id));
    active.sort_by_key(|one| {
        let is_callers = one
            .conversation
            .as_ref()
            .is_some_and(|conversation| named.contains(conversation));
        (is_callers, one.home.folder == root.path(), one.began)
    });
    Ok(active
        .into_iter()
        .rev()
        .find_map(|one| one.checkout_at(root).cloned().map(|here| (one, here))))
}

/// Ends the loops whose time has run out, so that each is on the record before what follows it.
pub(crate) fn end_expired(root: &Root) -> Result<()> {
    let now = clock::now()?;
    for loops in Loops::around(root) {
        if loops.read()?.active.iter().any(|one| now >= one.expires()) {
            loops.end(&mut loops.lock()?, |_| false)?;
        }
    }
    Ok(())
}

/// An active loop keeps its base, so that work cannot be left behind a later one.
fn require_same_base(active: &Active, trees: &Trees, asked: Option<&str>) -> Result<()> {
    let (Some(name), Some(here)) = (asked, active.checkout_at(&trees.root)) else {
        return Ok(());
    };
    let wanted = Base::find(&trees.git, asked)?.commit;
    if wanted == here.base.commit || wanted == active.terms(here, trees)?.terms.base.commit {
        return Ok(());
    }
    let id = active.loop_id();
    let base = &here.base;
    let message = format!("the loop `{id}` is already active from {base}, and keeps that base");
    Err(Error::new(message).help(format!(
        "`loopgen run {id} --base {name}` judges from there; a person can start afresh after \
         `loopgen begin --end`"
    )))
}
