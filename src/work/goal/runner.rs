//! `goal run`: takes each ready todo through its workflow, and settles the todo by how the run
//! ends.
//!
//! A claim names its run, so the next call carries on whatever a gate, an error or a kill left
//! unfinished.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;

use super::branches::{Footing, footing};
use super::brief::clip;
use super::event::{GoalEvent, GoalMode};
use super::outlook::{Outlook, Signal, waiting_for};
use super::place::Place;
use super::proof::{self, Proof};
use super::state::{Goal, Todo};
use super::store::GoalHandle;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git::Git;
use crate::base::process::{self, FileLock, SignalGuard};
use crate::base::spend::Spend;
use crate::base::text::listing;
use crate::evidence::gate;
use crate::evidence::ledger::Ledger;
use crate::evidence::trees::Trees;
use crate::evidence::verify::{self, Base};
use crate::project::catalog;
use crate::work::store::Journaled;
use crate::work::workflow::event::RunOutcome;
use crate::work::workflow::state::Run;
use crate::work::workflow::{self, RunStatus, StartRequest, Whence};

const AGENT: &str = "goal-run";
/// How much of a run's last message becomes the todo's claimed evidence.
const EVIDENCE_BYTES: usize = 1000;

pub(crate) enum GoalProgress<'a> {
    /// The run of this todo starts or goes on.
    Working {
        todo: &'a str,
        run: &'a Run,
    },
    Run(workflow::RunProgress<'a>),
    Done {
        todo: &'a str,
    },
    Stuck {
        todo: &'a str,
        why: &'a str,
    },
}

type Watch<'a> = &'a mut dyn FnMut(GoalProgress<'_>);

/// Works until only gates, the quota or other agents' todos are left. `fallback` is for todos with
/// no workflow.
pub(crate) fn run(
    handle: &GoalHandle,
    fallback: Option<&str>,
    watch: Watch<'_>,
) -> Result<Outlook> {
    gate::require_person("run a goal")?;
    if let Some(name) = fallback {
        catalog::WORKFLOWS.find(&handle.store.here, name)?;
    }
    // One at a time, so that a slow tick of a schedule and the next cannot both spend what is left.
    let alone = FileLock::take(&handle.journal_path.with_extension("lock"), Duration::ZERO);
    let Some(_alone) = alone.map_err(|error| Goal::explain(&handle.store, error))? else {
        return Ok(Outlook::new(
            Signal::NothingFree,
            format!("another `goal run` is at work on goal {}", handle.id),
        ));
    };
    let _signals = SignalGuard::new();
    let mut visited = HashSet::new();
    loop {
        if process::interrupted() {
            return Err(Error::Interrupted);
        }
        handle.charge_runs()?;
        let goal = handle.load()?;
        if let Some((todo, run)) = goal.runs().find(|(_, run)| {
            goal.halt().is_none()
                && !handle.is_run_elsewhere(run)
                && visited.insert(run.to_string())
        }) {
            carry_on(handle, todo, run, watch)?;
        } else if let Some(outlook) = begin(handle, fallback, watch)? {
            return Ok(outlook);
        }
    }
}

/// Claims the next todo for a new run, or returns why there is none.
///
/// The run is recorded first, under the goal's lock: one that cannot start costs no turn, and one
/// that a kill leaves unclaimed has spent nothing.
fn begin(handle: &GoalHandle, fallback: Option<&str>, watch: Watch<'_>) -> Result<Option<Outlook>> {
    let mut locked = handle.lock()?;
    let goal = &locked.state;
    let now = locked.now;
    let root = &handle.store.here;
    let ready = || goal.todos().filter(|todo| goal.is_ready(todo, now));
    let next = ready().find_map(|todo| Some((todo, todo.spec.workflow.as_deref().or(fallback)?)));
    let Some((todo, name)) =
        next.filter(|_| goal.halt().or_else(|| goal.out_of_quota(now)).is_none())
    else {
        return Ok(Some(rest(goal, handle.outlook(goal, None, now))));
    };
    let used = match committed(handle, goal, now) {
        Ok(used) => used,
        Err(outlook) => return Ok(Some(outlook)),
    };
    let id = todo.id().to_owned();
    let from = match footing(handle, goal, todo)? {
        Footing::Commit(commit) => commit,
        Footing::Lacking(why) => {
            locked.append(GoalEvent::Stuck {
                todo: id.clone(),
                why: why.clone(),
            })?;
            watch(GoalProgress::Stuck {
                todo: &id,
                why: &why,
            });
            return Ok(None);
        }
    };
    let mut workflow = catalog::workflow(&catalog::WORKFLOWS.find(root, name)?)?;
    let budget = &mut workflow.budget;
    budget.usd = goal
        .quota
        .usd
        .map_or(budget.usd, |usd| budget.usd.min(usd - used.known_usd));
    budget.tokens = goal
        .quota
        .tokens
        .map(|tokens| tokens - used.tokens)
        .into_iter()
        .chain(budget.tokens)
        .min();
    let task = goal.task(todo);
    // The rules are those of the person's branch, whatever earlier runs have done to them.
    let request = StartRequest {
        task: &task,
        whence: Whence {
            base: Some("HEAD"),
            ..Whence::default()
        },
        ..StartRequest::default()
    };
    let run = workflow::start_at(root, workflow, &request, &from, None)?
        .handle
        .id;
    locked.append(GoalEvent::Claimed {
        todo: id,
        agent: AGENT.to_owned(),
        lease_seconds: 0,
        base: None,
        run: Some(run),
        checkout: None,
    })?;
    Ok(None)
}

/// What the goal has used, with all that its runs may still spend, unless that leaves nothing for
/// another.
///
/// A run keeps its budget while it waits at a gate, so the same dollars must not be given to the
/// next as well.
fn committed(handle: &GoalHandle, goal: &Goal, now: Timestamp) -> Result<Spend, Outlook> {
    let mut total = goal.used(now);
    let mut ids = Vec::new();
    let mut gates = Vec::new();
    for (todo, id) in goal.runs() {
        let Some(run) = handle.store.run(id).and_then(|run| run.load().ok()) else {
            continue;
        };
        let budget = run.budget();
        let charged = todo.reported(id);
        total += Spend {
            known_usd: (budget.usd - charged.known_usd).max(0.0),
            tokens: budget.tokens.unwrap_or(0).saturating_sub(charged.tokens),
            ..Spend::default()
        };
        ids.push(id.to_owned());
        gates.extend(run.open_question().map(|asked| asked.gate.id.clone()));
    }
    if !goal.quota.is_spent_by(&total) {
        return Ok(total);
    }
    let why = format!("the rest of the quota is kept for run {}", listing(&ids));
    if gates.is_empty() {
        return Err(Outlook::new(Signal::NothingFree, why));
    }
    Err(Outlook::new(
        Signal::Waiting,
        format!("{why}, and {}", waiting_for(&gates).message),
    ))
}

/// Drives the todo's run as far as it goes, charges what it has spent, and settles the todo if it
/// has ended.
fn carry_on(handle: &GoalHandle, todo: &Todo, run_id: &str, watch: Watch<'_>) -> Result<()> {
    let id = todo.id();
    let stuck = |why| GoalEvent::Stuck {
        todo: id.to_owned(),
        why,
    };
    let Some(run_handle) = handle.store.run(run_id) else {
        let why = format!("Its run, {run_id}, is not on this machine.");
        return settle(handle, run_id, stuck(why), watch);
    };
    let (run, status) = run_handle.look()?;
    let mut driven = Ok(());
    if matches!(status, RunStatus::Interrupted | RunStatus::Halted) {
        watch(GoalProgress::Working {
            todo: id,
            run: &run,
        });
        driven = workflow::drive(&run_handle, &mut |progress| {
            watch(GoalProgress::Run(progress));
        })
        .map(drop);
    }
    let (run, status) = run_handle.look()?;
    handle.charge_runs()?;
    driven?;
    match (run.ending(), &run.halt) {
        (Some(ending), _) if ending.outcome == RunOutcome::Done => {
            let event = conclude(handle, todo, &run_handle, &run, watch)?;
            settle(handle, run_id, event, watch)
        }
        (Some(ending), _) => {
            let why = format!(
                "Run {run_id} ended as {}: {}.{}",
                ending.outcome,
                ending.reason,
                whereabouts(&run)
            );
            settle(handle, run_id, stuck(why), watch)
        }
        (None, Some(halt)) if status == RunStatus::Halted => {
            let advice = halt
                .help
                .as_ref()
                .map(|help| format!("{help}; "))
                .unwrap_or_default();
            Err(
                Error::new(format!("run {run_id} of `{id}` halted: {}", halt.message)).help(
                    format!(
                        "{advice}`loopgen goal run` carries it on, and `loopgen workflow cancel \
                         {run_id}` ends it"
                    ),
                ),
            )
        }
        (None, _) if status == RunStatus::Interrupted => Err(Error::Interrupted),
        (None, _) => Ok(()),
    }
}

/// A run that ends well finishes its todo only if the todo's own checks pass on the run's tree.
fn conclude(
    handle: &GoalHandle,
    todo: &Todo,
    run_handle: &workflow::RunHandle,
    run: &Run,
    watch: Watch<'_>,
) -> Result<GoalEvent> {
    let setup = &run.setup;
    let report = workflow::RunReport::of(run_handle)?;
    let stuck = |why: String| GoalEvent::Stuck {
        todo: todo.id().to_owned(),
        why: why + &whereabouts(run),
    };
    let verdicts: Vec<_> = run
        .checks()
        .into_iter()
        .filter(|check| Some(&check.tree) == report.tree.as_ref())
        .filter_map(|check| check.entry.as_deref())
        .collect();
    let mut proof = run
        .ledger_entry
        .as_ref()
        .filter(|_| report.verified)
        .map(|hash| Proof::of(&verdicts, hash));

    let passed: Vec<_> = proof
        .iter()
        .flat_map(|proof| &proof.checks)
        .map(|check| &check.name)
        .collect();
    let wanted = proof::look_up(&todo.spec, &setup.rules, setup.rules_origin);
    if !wanted.is_ok_and(|checks| checks.iter().all(|check| passed.contains(&&check.name))) {
        let judged = Root::open(&setup.folder)
            .and_then(|root| Trees::open(&root))
            .and_then(|trees| {
                let progress = &mut |event: verify::CheckEvent<'_>| {
                    watch(GoalProgress::Run(workflow::RunProgress::Check(event)));
                };
                proof::verify_todo(
                    &handle.id,
                    &todo.spec,
                    AGENT,
                    (&trees, &Base::at(&setup.base)),
                    Some([run.rulings(), Ledger::open(&trees.root)?.rulings()?].concat()),
                    progress,
                )
            })
            .and_then(|verdict| workflow::commit_ledger(run).map(|()| verdict));
        match judged {
            Ok(verdict) if verdict.passed() => {
                proof = Some(Proof::of(&[&verdict.entry], &verdict.entry.hash));
            }
            Ok(verdict) => {
                let feedback = verdict.feedback();
                return Ok(stuck(format!(
                    "Run {} ended, but the todo's checks failed:\n{feedback}",
                    setup.id
                )));
            }
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => {
                return Ok(stuck(format!(
                    "The todo's checks could not run: {}.",
                    error.cause()
                )));
            }
        }
    }
    let said = run
        .outputs
        .iter()
        .rfind(|output| run.agent(&output.step).is_some());
    let git = Git::at(handle.store.here.path());
    let commit = report
        .branch
        .as_ref()
        .map(|branch| git.commit(&format!("refs/heads/{branch}")));
    let place = commit.transpose()?.flatten().map(|commit| Place {
        branch: report.branch.clone(),
        commit,
        uncommitted: None,
    });
    Ok(GoalEvent::Done {
        place: place.map(Box::new),
        todo: todo.id().to_owned(),
        evidence: said.map(|output| clip(&output.text, EVIDENCE_BYTES)),
        proof: proof.map(Box::new),
        spend: None,
        branch: report.branch,
    })
}

/// In a goal that was closed meanwhile the run keeps its todo, which the first `goal run` after
/// `goal resume` settles.
fn settle(handle: &GoalHandle, run: &str, mut event: GoalEvent, watch: Watch<'_>) -> Result<()> {
    let why = match &event {
        GoalEvent::Stuck { why, .. } => Some(why.clone()),
        _ => None,
    };
    let mut locked = handle.lock()?;
    if locked.state.mode == GoalMode::Closed {
        return Ok(());
    }
    // A sync may have renamed the todo meanwhile, or given it to another.
    let is_its = |todo: &&Todo| todo.tabs.iter().any(|tab| tab.owner == run);
    let todo = locked
        .state
        .todos()
        .find(is_its)
        .map(|todo| todo.id().to_owned());
    let (Some(todo), Some(named)) = (&todo, event.todo_mut()) else {
        return Ok(());
    };
    named.clone_from(todo);
    locked.append_for(Some(run.to_owned()), event)?;
    drop(locked);
    watch(
        why.as_ref()
            .map_or(GoalProgress::Done { todo }, |why| GoalProgress::Stuck {
                todo,
                why,
            }),
    );
    Ok(())
}

fn whereabouts(run: &Run) -> String {
    run.setup
        .branch
        .as_ref()
        .map(|branch| format!(" Its work is on the branch {}.", branch.name))
        .unwrap_or_default()
}

/// Why `goal run` has stopped, given the `outlook` for anyone.
fn rest(goal: &Goal, outlook: Outlook) -> Outlook {
    match outlook
        .next
        .as_ref()
        .filter(|id| goal.todo(id).is_ok_and(|todo| todo.spec.workflow.is_none()))
    {
        Some(id) => Outlook::new(
            Signal::NothingFree,
            format!(
                "`{id}` is ready but has no workflow; let an agent claim it, or pass --workflow"
            ),
        ),
        None if outlook.state == Signal::Go => Outlook {
            state: Signal::NothingFree,
            ..outlook
        },
        None => outlook,
    }
}
