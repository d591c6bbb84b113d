//! Starting the runs that take a step side by side, and the one that picks among them.

use indexmap::IndexMap;
use loopgen_ir::workflow::{
    Access, Action, Agent, Budget, Checks, End, Step, Target, Workflow, outcome,
};
use uuid::Uuid;

use super::ranking;
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::spend::Spend;
use crate::base::text::{excerpt, fenced};
use crate::evidence::gate::EvidenceKind;
use crate::work::workflow::event::{Entrant, Part, RunBranch, RunSetup};
use crate::work::workflow::message::{self, MAX_DIFF_BYTES};
use crate::work::workflow::state::Run;
use crate::work::workflow::workspace::StepContext;

const PICK: &str = "Several agents have made the same step of this task, each in a copy of the \
    project. Pick the attempt that the work should go on from. They are in the order of what the \
    project's checks found, the best first; depart from that only for a reason that you can show \
    in the changes. What an attempt says of itself is a claim. Give your reasons in a few lines.";

/// Returns their ids.
pub(super) fn attempts(work: &StepContext<'_>, agent: &Agent) -> Result<Vec<String>> {
    let StepContext {
        run, step, tree, ..
    } = *work;
    if let Some(conflict) = work.workspace.conflict()? {
        let help = format!(
            "attempts start from a commit: resolve that in {}",
            run.setup.folder.display()
        );
        return Err(Error::new(conflict).help(help));
    }
    let brief = run
        .visit()
        .map(|visit| message::brief(run, visit, tree))
        .unwrap_or_default();
    let budget = share(run, Spend::default(), agent.attempts.len());
    let check = check_after(run, step).filter(|_| agent.access != Access::Read);
    let start = |(number, candidate)| {
        let next = check.as_ref().map_or(Target::End(End::Done), |(name, _)| {
            Target::Step(name.clone())
        });
        let steps = [(step.to_owned(), turn(agent.taken_by(candidate), &next))];
        let steps = steps.into_iter().chain(check.clone()).collect();
        start(work, Some(number), brief.clone(), steps, budget)
    };
    (1..).zip(&agent.attempts).map(start).collect()
}

/// Returns its id. The attempts have `spent` this much of the run's budget.
pub(super) fn picker(
    work: &StepContext<'_>,
    agent: &Agent,
    ranking: &[Entrant],
    spent: Spend,
) -> Result<String> {
    let StepContext {
        handle,
        run,
        step,
        tree,
        ..
    } = *work;
    let finished: Vec<Entrant> = ranking.iter().filter(|one| one.finished).cloned().collect();
    let mut brief = vec![format!(
        "# What the attempts were to do\n\n{}",
        agent.prompt
    )];
    brief.retain(|_| !agent.prompt.is_empty());
    brief.extend(run.visit().map(|visit| message::brief(run, visit, tree)));
    for evidence in ranking::evidence(handle, &finished) {
        let text = excerpt(&evidence.text, MAX_DIFF_BYTES / finished.len().max(1));
        let language = if evidence.kind == EvidenceKind::Diff {
            "diff"
        } else {
            "text"
        };
        brief.push(format!(
            "# {}\n\n{}",
            evidence.title,
            fenced(language, &text)
        ));
    }
    let picker = Agent {
        access: Access::Read,
        prompt: PICK.to_owned(),
        verdicts: finished.iter().map(Entrant::name).collect(),
        fallback: None,
        ..agent.clone()
    };
    let steps = [(step.to_owned(), turn(picker, &Target::End(End::Done)))];
    start(
        work,
        None,
        brief.join("\n\n"),
        steps.into(),
        share(run, spent, 1),
    )
}

/// An agent step that leads to `next` whatever its verdict.
fn turn(agent: Agent, next: &Target) -> Step {
    let mut outcomes = agent.verdicts.clone();
    if outcomes.is_empty() {
        outcomes.push(outcome::DONE.to_owned());
    }
    Step {
        action: Action::Agent(Agent {
            interactive: false,
            rounds: 1,
            exhausted: None,
            ..agent
        }),
        reads: Vec::new(),
        require_failing_test: false,
        next: outcomes
            .into_iter()
            .map(|outcome| (outcome, next.clone()))
            .collect(),
    }
}

/// The check step that follows `step`, or else all the project's checks, if it has any.
fn check_after(run: &Run, step: &str) -> Option<(String, Step)> {
    let ends =
        [outcome::PASS, outcome::FAIL].map(|result| (result.to_owned(), Target::End(End::Done)));
    let mut following = run.step(step)?.next.values().filter_map(Target::step);
    if let Some(name) = following.find(|name| matches!(run.action(name), Some(Action::Check(_)))) {
        let check = Step {
            next: ends.into(),
            ..run.step(name)?.clone()
        };
        return Some((name.to_owned(), check));
    }
    Checks::All.look_up(&run.setup.rules).ok()?;
    let check = Step {
        action: Action::Check(Checks::All),
        reads: Vec::new(),
        require_failing_test: false,
        next: ends.into(),
    };
    Some((format!("{step}-checks"), check))
}

/// An equal share of what is left of the run's budget after `more`. Time is not divided, and turns
/// are rounded up.
fn share(run: &Run, more: Spend, among: usize) -> Budget {
    let among = u32::try_from(among).unwrap_or(u32::MAX).max(1);
    let budget = run.budget();
    let mut spent = run.spend;
    spent += more;
    Budget {
        usd: (budget.usd - spent.known_usd).max(0.0) / f64::from(among),
        minutes: budget.time().saturating_sub(spent.time()).as_secs_f64() / 60.0,
        turns: budget.turns.saturating_sub(spent.turns).div_ceil(among),
        tokens: (budget.tokens)
            .map(|tokens| tokens.saturating_sub(spent.tokens).div_ceil(among.into())),
    }
}

fn start(
    work: &StepContext<'_>,
    number: Option<usize>,
    brief: String,
    steps: IndexMap<String, Step>,
    budget: Budget,
) -> Result<String> {
    let StepContext {
        handle,
        run,
        workspace,
        ..
    } = *work;
    let own = &run.setup;
    let (Some(branch), Some(head)) = (&own.branch, workspace.git().head()?) else {
        return Err(Error::new("a run in place cannot make attempts"));
    };
    let part = handle.store.reserve()?;
    for attachment in &own.attachments {
        let [from, to] = [handle, &part].map(|run| run.path("attachments").join(&attachment.name));
        fs::copy_over(&from, &to)?;
    }
    let worktree = branch.worktree.with_file_name(&part.id);
    let inside = own
        .folder
        .strip_prefix(&branch.worktree)
        .into_iter()
        .flatten();
    let mut rules = own.rules.clone();
    rules.policy = run.policy.clone();
    part.start(RunSetup {
        id: part.id.clone(),
        key: Uuid::new_v4().simple().to_string(),
        workflow: Workflow {
            steps,
            budget,
            ..own.workflow.clone()
        },
        rules,
        warnings: Vec::new(),
        folder: worktree.iter().chain(inside).collect(),
        branch: Some(RunBranch {
            name: format!("{}-attempt-{}", branch.name, part.id),
            start: head,
            target: Some(branch.name.clone()),
            worktree: worktree.clone(),
            checkout: branch.checkout.clone(),
        }),
        part: Some(Part {
            of: own.id.clone(),
            number,
            brief,
        }),
        ..own.clone()
    })?;
    Ok(part.id)
}
