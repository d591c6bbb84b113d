//! An agent's cycle: claim a todo, note what it finds, then finish the todo or hand it on.

use jiff::Timestamp;

use super::event::{GoalEvent, NoteKind};
use super::outlook::{Outlook, Signal};
use super::place::Place;
use super::plan::{checked, optional};
use super::proof::{self, Proof};
use super::report::TodoReport;
use super::state::{Claim, Goal};
use super::store::{GoalHandle, LockedGoal};
use crate::base::error::{Error, Result};
use crate::base::git::Git;
use crate::base::process::SignalGuard;
use crate::base::spend::Spend;
use crate::base::text::short;
use crate::evidence::trees::Trees;
use crate::evidence::verify::{self, Base, Verdict};

const MAX_NAME_BYTES: usize = 64;

/// A no is an answer, not an error: it says why, and when to ask again.
pub(crate) type Answered<T> = Result<Result<T, Outlook>>;

pub(crate) struct Granted {
    pub(crate) todo: TodoReport,
    pub(crate) brief: String,
    /// Whether the agent held it already, so that nothing was charged.
    pub(crate) repeated: bool,
    /// Of earlier work that this checkout lacks.
    pub(crate) warnings: Vec<String>,
}

/// What an agent says when it is done.
pub(crate) struct Finish<'a> {
    pub(crate) todo: &'a str,
    pub(crate) agent: &'a str,
    pub(crate) evidence: Option<&'a str>,
    pub(crate) spend: Option<Spend>,
    /// In place of the commit at the todo's first claim.
    pub(crate) base: Option<&'a str>,
}

pub(crate) struct Finished {
    /// It is still held if its checks failed.
    pub(crate) todo: TodoReport,
    /// What the checks found, if they ran now.
    pub(crate) verdict: Option<Verdict>,
    pub(crate) repeated: bool,
    /// Whether the agent reported more than it had before.
    pub(crate) charged: bool,
}

/// Leases the todo `wanted`, or else the first that is ready, and charges a turn, all under one
/// lock.
pub(crate) fn claim(
    handle: &GoalHandle,
    wanted: Option<&str>,
    agent: &str,
    lease_seconds: u64,
) -> Answered<Granted> {
    check_name(agent)?;
    let here = Place::of_files(&handle.store.here);
    let mut locked = handle.lock_for_turn(wanted)?;
    handle.count_runs(&mut locked.state, locked.now);
    let goal = &locked.state;
    let now = locked.now;
    let wanted = wanted.map(|id| goal.todo(id)).transpose()?;
    if let Some(halt) = goal.halt() {
        return Ok(Err(halt));
    }
    let first_ready = || goal.todos().find(|todo| goal.is_ready(todo, now));
    let Some(todo) = wanted
        .or_else(|| goal.held_by(agent, now))
        .or_else(first_ready)
    else {
        let outlook = handle.outlook(goal, None, now);
        // What is left for `goal run` is not there for the taking.
        let state = match outlook.state {
            Signal::Go => Signal::NothingFree,
            other => other,
        };
        return Ok(Err(Outlook {
            state,
            next: None,
            ..outlook
        }));
    };
    let id = todo.id().to_owned();
    let repeated = goal.hold(&id, agent, now)?.is_ok();
    if !repeated {
        if let Some(refusal) = goal.obstacle(todo, now).or_else(|| goal.out_of_quota(now)) {
            return Ok(Err(refusal));
        }
        let needs_base = todo.base.is_none() && !todo.spec.checks.is_empty();
        let base = if needs_base {
            Git::at(handle.store.here.path()).head()?
        } else {
            None
        };
        locked.append(GoalEvent::Claimed {
            todo: id.clone(),
            agent: agent.to_owned(),
            lease_seconds,
            base,
            run: None,
            checkout: here.clone(),
        })?;
    }
    let report = locked.report(&id)?;
    let goal = locked.unlock();
    let todo = goal.todo(&id)?;
    let git = Git::at(handle.store.here.path());
    let warnings = here.map_or(Ok(Vec::new()), |here| goal.missing_work(todo, &git, &here));
    Ok(Ok(Granted {
        todo: report,
        brief: goal.brief(todo),
        // The claim is made, and must be answered.
        warnings: warnings.unwrap_or_else(|error| {
            vec![format!(
                "cannot tell whether this checkout has the earlier work: {}",
                error.cause()
            )]
        }),
        repeated,
    }))
}

/// Records a finding or a decision, and renews the lease.
pub(crate) fn note(
    handle: &GoalHandle,
    id: &str,
    agent: &str,
    kind: NoteKind,
    text: &str,
) -> Answered<TodoReport> {
    let event = GoalEvent::Noted {
        todo: id.to_owned(),
        kind,
        text: checked("the note", text)?,
    };
    handle
        .lock_for_turn(Some(id))?
        .append_as_holder(id, agent, event)
}

/// Frees the todo for the next agent, whose brief will hold `note`. `spend` is charged whatever the
/// answer.
pub(crate) fn release(
    handle: &GoalHandle,
    id: &str,
    agent: &str,
    note: Option<&str>,
    spend: Option<Spend>,
) -> Answered<TodoReport> {
    let place = Place::of(&handle.store.here);
    let mut locked = handle.lock_for_turn(Some(id))?;
    locked.charge(id, agent, spend)?;
    let event = GoalEvent::Released {
        todo: id.to_owned(),
        note: optional("the note", note)?,
        spend: None,
        place,
    };
    locked.append_as_holder(id, agent, event)
}

/// Finishes a todo, if its checks pass. They run without the lock, so that other agents are not
/// kept waiting.
///
/// What the agent has spent is charged first, whatever comes of the rest.
pub(crate) fn done(
    handle: &GoalHandle,
    finish: &Finish<'_>,
    progress: &mut dyn FnMut(verify::CheckEvent<'_>),
) -> Answered<Finished> {
    let Finish {
        todo: id,
        agent,
        spend,
        ..
    } = *finish;
    // Before the checks, which may leave files of their own.
    let place = Place::of(&handle.store.here);
    let mut locked = handle.lock_for_turn(Some(id))?;
    let charged = locked.charge(id, agent, spend)?;
    let evidence = optional("the evidence", finish.evidence)?;
    if let Some(repeat) = locked.repeat(id, agent, charged)? {
        return Ok(Ok(repeat));
    }
    if let Err(refusal) = locked.state.hold(id, agent, locked.now)? {
        return Ok(Err(refusal));
    }
    let todo = locked.state.todo(id)?;
    let claimed_at = todo.since;
    let mut verdict = None;
    let mut proof = None;
    let _signals = (!todo.spec.checks.is_empty()).then(SignalGuard::new);
    if !todo.spec.checks.is_empty() {
        crate::project::release::check(&handle.store.here)?;
        let spec = todo.spec.clone();
        let began = todo.base.clone();
        locked.append(GoalEvent::Checking {
            todo: id.to_owned(),
        })?;
        drop(locked);
        let trees = Trees::open(&handle.store.here)?;
        let (base, warning) = base(&trees.git, finish.base, began.as_deref())?;
        let entry = &verdict
            .insert(proof::verify_todo(
                &handle.id,
                &spec,
                agent,
                (&trees, &base),
                None,
                progress,
            )?)
            .entry;
        proof
            .insert(Box::new(Proof::of(&[entry], &entry.hash)))
            .weakening
            .extend(warning);

        locked = handle.lock()?;
        if let Some(closed) = locked.state.closed() {
            return Ok(Err(closed));
        }
        if let Some(repeat) = locked.repeat(id, agent, charged)? {
            return Ok(Ok(repeat));
        }
        // A lease that ran out during the checks is no matter, unless somebody has made use of
        // that. A sync may also have given the id to another todo.
        let todo = locked.state.todo(id)?;
        let is_held = todo.claim().is_some_and(|claim| claim.owner() == agent);
        if !is_held || todo.since != claimed_at || todo.spec != spec {
            let message = format!(
                "`{id}` changed hands while its checks ran; `loopgen todo list` shows where it is"
            );
            return Ok(Err(Outlook::new(Signal::Refused, message)));
        }
    }
    locked.append(match proof {
        Some(proof) if !proof.passed => GoalEvent::Failed {
            todo: id.to_owned(),
            proof,
        },
        proof => GoalEvent::Done {
            todo: id.to_owned(),
            evidence,
            proof,
            spend: None,
            branch: None,
            place,
        },
    })?;
    Ok(Ok(Finished {
        todo: locked.report(id)?,
        verdict,
        repeated: false,
        charged,
    }))
}

/// Where this branch left the commit at which the work `began`. With any other base comes what to
/// tell the reviewer.
fn base(git: &Git, asked: Option<&str>, began: Option<&str>) -> Result<(Base, Option<String>)> {
    let Some(began) = began else {
        return Ok((Base::find(git, asked)?, None));
    };
    // Another machine may not have that commit, and a rewritten history may not lead to it.
    let is_here =
        began.bytes().all(|byte| byte.is_ascii_hexdigit()) && git.commit(began)?.is_some();
    let fork = if is_here {
        git.ask(&["merge-base", began, "HEAD"])?
    } else {
        None
    };
    if let (None, Some(fork)) = (asked, &fork) {
        return Ok((Base::at(fork), None));
    }
    let base = Base::find(git, asked)?;
    let is_same = fork.is_some() && fork == base.commit;
    let warning = (!is_same).then(|| {
        format!(
            "judged from {base}, though the work began at {}",
            short(began)
        )
    });
    Ok((base, warning))
}

fn check_name(agent: &str) -> Result<()> {
    let is_plain = |c: char| c.is_alphanumeric() || " -_.:@/+#".contains(c);
    if agent.trim().is_empty() || agent.len() > MAX_NAME_BYTES || !agent.chars().all(is_plain) {
        return Err(Error::new(format!(
            "`{}` cannot be an agent's name",
            agent.escape_debug()
        ))
        .help(format!(
            "use up to {MAX_NAME_BYTES} letters, digits and `-_.:@/`, such as `codex-2`"
        )));
    }
    Ok(())
}

impl Goal {
    fn closed(&self) -> Option<Outlook> {
        self.halt().filter(|halt| halt.state == Signal::Closed)
    }

    /// The live claim of `agent` on the todo `id`.
    fn hold(&self, id: &str, agent: &str, now: Timestamp) -> Answered<&Claim> {
        let todo = self.todo(id)?;
        if let Some(closed) = self.closed() {
            return Ok(Err(closed));
        }
        let why = match todo
            .claim()
            .filter(|claim| claim.agent == agent && claim.run.is_none())
        {
            Some(claim) if now < claim.until => return Ok(Ok(claim)),
            Some(_) => format!("the lease of {agent} on `{id}` has run out; claim it again"),
            None => format!(
                "{} does not hold `{id}`; claim it first",
                agent.escape_debug()
            ),
        };
        Ok(Err(self
            .obstacle(todo, now)
            .unwrap_or_else(|| Outlook::new(Signal::Refused, why))))
    }
}

impl LockedGoal {
    /// Records that `agent` has spent `total` on the todo `id` since its claim. Returns whether
    /// that was news.
    fn charge(&mut self, id: &str, agent: &str, total: Option<Spend>) -> Result<bool> {
        let todo = self.state.todo(id)?;
        let Some(spend) = total.filter(|total| todo.lacks(agent, total)) else {
            return Ok(false);
        };
        check_name(agent)?;
        self.append(GoalEvent::Reported {
            todo: id.to_owned(),
            agent: agent.to_owned(),
            spend,
        })
        .map(|()| true)
    }

    fn append_as_holder(
        &mut self,
        id: &str,
        agent: &str,
        event: GoalEvent,
    ) -> Answered<TodoReport> {
        if let Err(refusal) = self.state.hold(id, agent, self.now)? {
            return Ok(Err(refusal));
        }
        self.append(event)?;
        self.report(id).map(Ok)
    }

    fn report(&self, id: &str) -> Result<TodoReport> {
        Ok(TodoReport::of(&self.state, self.state.todo(id)?, self.now))
    }

    /// The answer for an agent that has finished this todo before.
    fn repeat(&self, id: &str, agent: &str, charged: bool) -> Result<Option<Finished>> {
        let is_repeat = self
            .state
            .todo(id)?
            .completion()
            .is_some_and(|completion| completion.agent == agent);
        is_repeat
            .then(|| {
                Ok(Finished {
                    todo: self.report(id)?,
                    verdict: None,
                    repeated: true,
                    charged,
                })
            })
            .transpose()
    }
}
