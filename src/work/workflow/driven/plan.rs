//! From a loop to the workflow that drives it. All that could stop the run is found out here,
//! before any spend.

use loopgen_ir::workflow::{
    Access, Action, Agent, Budget, Checks, End, EngineId, Step, Target, Workflow, outcome,
};
use loopgen_ir::{Loop, Project, paths};
use uuid::Uuid;

use crate::agents::engine;
use crate::base::error::{Error, Result};
use crate::base::text::listing;
use crate::base::{clock, git};
use crate::evidence::gate;
use crate::evidence::ledger::RulesSource;
use crate::evidence::trees::Trees;
use crate::evidence::verify::Terms;
use crate::evidence::verify::rules::{RulesOrigin, policy};
use crate::project;
use crate::work::workflow::event::RunSetup;
use crate::work::workflow::progress::{RunProgress, RunWatcher};
use crate::work::workflow::state::Run;
use crate::work::workflow::{admission, workspace};

const BASELINE: &str = "baseline";
pub(super) const WORK: &str = "work";
pub(super) const CHECK: &str = "check";
pub(super) const REVIEW: &str = "review";

const APPROVE: &str = "approve";
const VETO: &str = "changes-requested";

const WORK_PROMPT: &str = "Do the task with the smallest change that is right. Fix causes: do not \
                           weaken, skip or delete a test or a check to make it pass. The checks \
                           run after your turn, and only they decide.";

const REVIEW_PROMPT: &str = "You did not make these changes, and the checks pass on them. Ask for \
                             changes if they miss the task, break something, or pass by weakening \
                             a test or fitting the code to one; say what must change. Otherwise \
                             approve. Taste is no reason to ask for changes.";

/// A loop, and who is to work on it.
pub(crate) struct DrivenOrder<'a> {
    pub(crate) trees: &'a Trees,
    pub(crate) terms: &'a Terms,
    /// The file that the loop is in, for its commands, models and policy.
    pub(crate) project: Project,
    pub(crate) engine: EngineId,
    pub(crate) model: Option<&'a str>,
    /// In place of the loop's own.
    pub(crate) max_iterations: Option<u32>,
    pub(crate) allow_dirty: bool,
}

/// The run's setup, still without an id.
pub(super) fn setup(order: &DrivenOrder<'_>, watch: RunWatcher<'_>) -> Result<RunSetup> {
    gate::require_person("start a run")?;
    let DrivenOrder {
        trees,
        terms: Terms { rules, .. },
        ..
    } = *order;
    let spec = &rules.spec;
    if spec.draft {
        return Err(Error::new(format!(
            "the loop `{}` is a draft, so no work could make it pass",
            spec.id
        ))
        .help(format!("give it checks to run in {}", paths::LOOP_FILE)));
    }
    if let Some(discard) = spec
        .checks
        .iter()
        .find_map(|check| project::discard(&trees.root, &check.command))
    {
        return Err(Error::new(discard.message).help(discard.fix));
    }
    let base = order.terms.base.commit.clone().ok_or_else(|| {
        Error::new("this branch has no commit for a run to start from")
            .help("commit the project first")
    })?;
    let dirty = workspace::uncommitted(trees)?;
    if !dirty.is_empty() && !order.allow_dirty {
        return Err(Error::new(format!(
            "driven mode edits this checkout, which has uncommitted changes: {}",
            listing(&dirty)
        ))
        .help("commit or stash them, or pass --allow-dirty"));
    }

    let mut project = order.project.clone();
    project.tighten(&policy(&trees.root)?);
    let mut workflow = workflow(order);
    workflow.budget = project.policy.cap(workflow.budget);
    let mut warnings = Vec::new();
    for (_, agent) in workflow.agents() {
        let engine = engine::choose(agent, &project.policy, &project.models)?;
        warnings.extend(engine.unsandboxed(agent.access).map(str::to_owned));
    }
    let setup = RunSetup {
        id: String::new(),
        key: Uuid::new_v4().simple().to_string(),
        by: git::actor(&trees.git),
        task: task(spec),
        attachments: Vec::new(),
        workflow,
        rules: project,
        rules_origin: if rules.source == RulesSource::Base {
            RulesOrigin::Base
        } else {
            RulesOrigin::WorkingCopy
        },
        loop_rules: Some(Box::new(rules.clone())),
        forbidden_files: order.terms.earlier.clone(),
        warnings,
        base,
        folder: trees.root.path().to_owned(),
        branch: None,
        unattended: true,
        part: None,
    };
    admission::admit(&Run::new(setup.clone(), clock::now()?))?;
    setup
        .warnings
        .iter()
        .for_each(|warning| watch(RunProgress::Warning(warning)));
    Ok(setup)
}

fn workflow(order: &DrivenOrder<'_>) -> Workflow {
    let spec = &order.terms.rules.spec;
    let rounds = order
        .max_iterations
        .unwrap_or(spec.stop_criteria.max_iterations);
    let to = |step: &str| Target::Step(step.to_owned());
    let done = Target::End(End::Done);
    let agent = Agent {
        engine: Some(order.engine),
        model: order.model.map(str::to_owned),
        prompt: WORK_PROMPT.to_owned(),
        rounds,
        exhausted: Some(Target::End(End::Fail)),
        ..Agent::default()
    };
    let reviewer = Agent {
        access: Access::Read,
        prompt: REVIEW_PROMPT.to_owned(),
        verdicts: vec![APPROVE.to_owned(), VETO.to_owned()],
        ..agent.clone()
    };
    let step = |name: &str, action, reads: Option<&str>, next: [(&str, Target); 2]| {
        let next = next
            .into_iter()
            .map(|(outcome, target)| (outcome.to_owned(), target))
            .collect();
        (
            name.to_owned(),
            Step {
                require_failing_test: false,
                action,
                reads: reads.into_iter().map(str::to_owned).collect(),
                next,
            },
        )
    };
    let check = Action::Check(Checks::All);
    let passed = if spec.maker_checker {
        to(REVIEW)
    } else {
        done.clone()
    };
    let steps = [
        // Checks that pass at the start do not show that the goal is met, so the work begins either
        // way.
        step(
            BASELINE,
            check.clone(),
            None,
            [(outcome::PASS, to(WORK)), (outcome::FAIL, to(WORK))],
        ),
        step(
            WORK,
            Action::Agent(agent),
            Some(WORK),
            [(outcome::DONE, to(CHECK)), (outcome::FINISH, to(CHECK))],
        ),
        step(
            CHECK,
            check,
            None,
            [(outcome::PASS, passed), (outcome::FAIL, to(WORK))],
        ),
        step(
            REVIEW,
            Action::Agent(reviewer),
            None,
            [(APPROVE, done), (VETO, to(WORK))],
        ),
    ];
    Workflow {
        name: spec.id.clone(),
        description: Some(spec.title.clone()),
        keywords: Vec::new(),
        // An iteration has at most a turn of work, a review, and a reminder to give a verdict.
        budget: Budget {
            minutes: spec.stop_criteria.timeout_minutes,
            turns: rounds * 3,
            ..Budget::default()
        },
        on_weakening: spec.on_weakening,
        allows_existing_failures: spec.allows_existing_failures,
        steps: steps
            .into_iter()
            .filter(|(name, _)| name != REVIEW || spec.maker_checker)
            .collect(),
    }
}

fn task(spec: &Loop) -> String {
    let checks: Vec<String> = spec
        .checks
        .iter()
        .map(|check| format!("`{}`", check.command))
        .collect();
    let outcomes: Vec<String> = spec
        .expected_outcome
        .iter()
        .chain(&spec.acceptance_criteria)
        .cloned()
        .collect();
    let lists = [
        ("How to go about it", &spec.actions),
        ("Where to look", &spec.context_sources),
        ("What is expected", &outcomes),
        ("What must pass", &checks),
        (
            "When to stop and leave it to a person",
            &spec.stop_criteria.require_human_input_on,
        ),
    ];
    lists
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .fold(spec.goal.clone(), |task, (title, items)| {
            format!("{task}\n\n{title}:\n- {}", items.join("\n- "))
        })
}
