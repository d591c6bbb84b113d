//! The rules for checks that belong to no loop, as those of a workflow's step or of a todo do.

use loopgen_ir::workflow::Workflow;
use loopgen_ir::{Check, Loop, Policy, Project};
use serde::{Deserialize, Serialize};

use super::terms::{Rules, add_deny_lists};
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::text::short;
use crate::evidence::ledger::RulesSource;
use crate::evidence::trees::Trees;
use crate::project::seed::Seed;
use crate::project::team;
use crate::{project, scan};

/// Where a project's rules came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RulesOrigin {
    Base,
    WorkingCopy,
    Scan,
}

impl RulesOrigin {
    /// Starts a clause about what the rules hold.
    pub(crate) fn has(self) -> &'static str {
        match self {
            Self::Base => "the committed loop file has",
            Self::WorkingCopy => "the loop file has",
            Self::Scan => "a scan of the project found",
        }
    }
}

impl Rules {
    /// For a [`loop_of_checks`] of `project`.
    pub(crate) fn unlisted(project: &Project, origin: RulesOrigin, spec: Loop) -> Result<Self> {
        let source = if origin == RulesOrigin::Base {
            RulesSource::Base
        } else {
            RulesSource::New
        };
        Self::new(project.name.as_deref().unwrap_or_default(), spec, source)
    }
}

/// A loop that the file does not list, with the project's defaults and all that it denies.
pub(crate) fn loop_of_checks(project: &Project, id: &str, goal: &str, checks: Vec<Check>) -> Loop {
    let mut spec = project.unlisted_loop(id, goal, checks);
    add_deny_lists(&mut spec, project);
    spec
}

/// The loop that judges a run of `workflow` by `checks`, under the `policy` that it has by now. In
/// driven mode the loop is `given`.
pub(crate) fn loop_of_workflow(
    project: &Project,
    policy: &Policy,
    workflow: &Workflow,
    given: Option<&Rules>,
    checks: Vec<Check>,
) -> Loop {
    let mut project = project.clone();
    project.tighten(policy);
    if let Some(given) = given {
        let mut spec = given.spec.clone();
        let bans = project.policy.banned_commands;
        spec.permissions.banned_commands.extend(bans);
        spec.draft = checks.is_empty();
        spec.checks = checks;
        return spec;
    }
    let goal = "Pass the workflow's checks.";
    let mut spec = loop_of_checks(&project, &workflow.name, goal, checks);
    spec.on_weakening = workflow.on_weakening;
    spec.allows_existing_failures = workflow.allows_existing_failures;
    spec
}

/// The base commit's loop file, else the working copy's, else what a scan finds, under the policy
/// as it is now.
pub(crate) fn project_at(trees: &Trees, base: &str) -> Result<(Project, RulesOrigin)> {
    let root = &trees.root;
    let (mut rules, origin) = match committed(trees, base)? {
        Some(rules) => (rules, RulesOrigin::Base),
        None => match on_disk(root)? {
            Some(rules) => (rules, RulesOrigin::WorkingCopy),
            None => (
                project::parse("the scan", &Seed::new(root, &scan::scan(root)?).render())?.project,
                RulesOrigin::Scan,
            ),
        },
    };
    rules.tighten(&policy(root)?);
    // The worktree's folder is named after the run.
    rules.name.get_or_insert_with(|| root.name());
    Ok((rules, origin))
}

/// The policy in force in a checkout: the team's, tightened by the project's. An edit that is not
/// committed can tighten it, and cannot loosen it.
pub(crate) fn policy(root: &Root) -> Result<Policy> {
    let files = [committed(&Trees::open(root)?, "HEAD")?, on_disk(root)?];
    Ok(files
        .iter()
        .flatten()
        .fold(team::policy()?, |policy, file| {
            policy.tightened_by(&file.policy)
        }))
}

fn committed(trees: &Trees, revision: &str) -> Result<Option<Project>> {
    trees.loop_file(&trees.commit(revision)?, short(revision))
}

fn on_disk(root: &Root) -> Result<Option<Project>> {
    Ok(project::load_if_any(root)?.map(|loaded| loaded.project))
}
