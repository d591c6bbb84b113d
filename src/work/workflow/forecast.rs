//! What a run of a workflow would meet if it started now: the policy's ceiling, and all that would
//! refuse it.

use std::collections::HashSet;

use loopgen_ir::workflow::{Agent, Budget, EngineId, Workflow};
use loopgen_ir::{Models, Policy, Project, paths};

use super::{admission, start, takers};
use crate::agents::engine;
use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::base::git::Git;
use crate::evidence::trees::Trees;
use crate::evidence::verify::rules::{RulesOrigin, project_at};
use crate::project::{self, team};

const CLAUDE_MODELS: [&str; 5] = ["claude", "opus", "sonnet", "haiku", "fable"];
/// What else Claude Code takes: a choice that it makes itself, or a name on Bedrock.
const CLAUDE_CHOICES: [&str; 3] = ["default", "best", "arn:"];

pub(crate) struct Forecast {
    root: Root,
    /// Unless they cannot be had, or only by a scan that was not asked for.
    rules: Option<(Project, RulesOrigin)>,
    policy: Policy,
    is_thorough: bool,
}

impl Forecast {
    /// From the project's files alone.
    pub(crate) fn of(root: &Root) -> Self {
        Self::new(root, false)
    }

    /// As a start would find it, which may take a scan, and asking an agent about its model.
    pub(crate) fn thorough(root: &Root) -> Self {
        Self::new(root, true)
    }

    fn new(root: &Root, is_thorough: bool) -> Self {
        let on_disk = project::load_if_any(root).ok().flatten();
        let on_disk = on_disk.map(|loaded| (loaded.project, RulesOrigin::WorkingCopy));
        let at_head = if is_thorough {
            Trees::open(root)
                .and_then(|it| project_at(&it, "HEAD"))
                .ok()
        } else {
            committed(root).map(|rules| (rules, RulesOrigin::Base))
        };
        let own = on_disk.iter().chain(&at_head).map(|(it, _)| &it.policy);
        let policy = own.fold(team::policy().unwrap_or_default(), |policy, own| {
            policy.tightened_by(own)
        });
        Self {
            policy,
            rules: at_head.or(on_disk),
            root: root.clone(),
            is_thorough,
        }
    }

    pub(crate) fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The workflow's budget in words, as far as the policy allows it.
    pub(crate) fn budget(&self, workflow: &Workflow) -> String {
        let budget: Budget = self.policy.cap(workflow.budget);
        let capped = Workflow {
            budget,
            ..workflow.clone()
        };
        let sentence = capped.readback().budget;
        if budget == workflow.budget {
            return sentence;
        }
        format!("{sentence} The policy allows less than the workflow's own budget.")
    }

    /// Why a run would not start, or would stop at its first turn. Each cause is given once.
    pub(crate) fn obstacles(&self, workflow: &Workflow) -> Vec<Error> {
        let checks = self.rules.iter().filter_map(|(rules, origin)| {
            start::require_checks(&self.root, workflow, rules, *origin).err()
        });
        let mut obstacles: Vec<Error> = checks.collect();
        let mut tried = Vec::new();
        let mut causes = HashSet::new();
        for (step, agent) in workflow.agents() {
            for taker in takers::of(agent) {
                let setting = (
                    taker.engine,
                    taker.model.clone(),
                    taker.thinking,
                    taker.access,
                );
                if tried.contains(&setting) {
                    continue;
                }
                tried.push(setting);
                let found = [has_model(&taker).err(), self.choose(taker).err()];
                let new = found.into_iter().flatten();
                let new = new.filter(|error| causes.insert(error.cause()));
                obstacles.extend(new.map(|error| admission::in_step(step, error)));
            }
        }
        obstacles
    }

    fn choose(&self, mut taker: Agent) -> Result<()> {
        let none = Models::default();
        let models = (self.rules.as_ref()).map_or(&none, |(rules, _)| &rules.models);
        // Confirming a level starts the engine.
        taker.thinking = taker.thinking.filter(|_| self.is_thorough);
        engine::choose(&taker, &self.policy, models).map(drop)
    }
}

/// HEAD's loop file, without the cost of listing HEAD's tree.
fn committed(root: &Root) -> Option<Project> {
    let blob = format!("HEAD:./{}", root.confine(paths::LOOP_FILE).ok()?);
    let bytes = Git::at(root.path())
        .bytes(&["cat-file", "blob", &blob])
        .ok()?;
    let text = Text::decode(&bytes, &blob).ok()?.content;
    Some(project::parse(&blob, &text).ok()?.project)
}

/// No engine lists its models for nothing, so this goes by whose name it is.
fn has_model(agent: &Agent) -> Result<()> {
    let Some((engine, model)) = agent.engine.zip(agent.model.as_ref()) else {
        return Ok(());
    };
    let name = model.to_lowercase();
    let is_claudes = CLAUDE_MODELS.iter().any(|word| name.contains(word));
    let version = name.strip_prefix("gpt-");
    let is_gpt = version.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    // As Ollama's are, with a size after the colon.
    let is_tagged = name.contains(':');
    let is_foreign = match engine {
        EngineId::Claude => !is_claudes && !CLAUDE_CHOICES.iter().any(|it| name.starts_with(it)),
        EngineId::Codex => is_claudes || is_tagged || name.starts_with("gemini"),
        EngineId::Ollama => !is_tagged && (is_claudes || is_gpt),
        _ => false,
    };
    if !is_foreign {
        return Ok(());
    }
    let title = engine.title();
    Err(
        Error::new(format!("`{model}` is not one of {title}'s own models")).help(format!(
            "name one of its models or none, unless you have set {title} up to reach this one"
        )),
    )
}
