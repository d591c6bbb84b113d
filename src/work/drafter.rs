//! Has an agent write a workflow from a description. What comes back has loaded, and is not yet
//! saved.

use std::time::Duration;

use loopgen_ir::workflow::{self, Access, Agent, EngineId, Workflow};
use loopgen_ir::yaml::Document;
use loopgen_ir::{Models, Policy, Project, check_id, schema};
use serde::{Deserialize, Serialize};

use crate::agents::engine::{self, Engine, Supervision, TurnEnding, TurnEvent, TurnRequest, Usage};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::process::Cancellation;
use crate::base::spend::Spend;
use crate::project::catalog::{Item, WORKFLOWS};
use crate::project::{self, team};
use crate::work::builder;

const INSTRUCTIONS: &str = include_str!("../../templates/draft-workflow.md");
/// The workflow that shows the agent what a good one looks like.
const EXAMPLE: &str = "build-review";

/// How often the agent may answer before its mistakes become the user's error.
const ATTEMPTS: usize = 3;
/// For each attempt.
const TIME: Duration = Duration::from_mins(10);
/// For all attempts together.
const USD: f64 = 5.0;
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;

/// What to draft.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) description: String,
    /// If a workflow has this name, it is the starting point. With no name, the agent chooses an
    /// unused one.
    pub(crate) name: Option<String>,
    pub(crate) engine: Option<EngineId>,
    pub(crate) model: Option<String>,
    /// The file of that name as it then was. A save would undo any later edit of it.
    pub(crate) seen: String,
}

/// An order that nothing stands in the way of. Nothing has been spent on it.
pub(crate) struct Commission<'a> {
    order: &'a Order,
    shelf: Vec<Item>,
    /// The loop file, if there is one.
    project: Option<Project>,
    policy: Policy,
    models: Models,
    engine: Box<dyn Engine>,
}

pub(crate) struct Written {
    pub(crate) workflow: Workflow,
    pub(crate) yaml: String,
    pub(crate) usage: Usage,
}

#[derive(Clone, Copy)]
pub(crate) enum Progress<'a> {
    Note(&'a str),
    /// All that it has cost so far, after each turn however that ended.
    Spent(Spend),
}

/// The most that a draft may cost, in dollars.
pub(crate) fn limit(policy: &Policy) -> f64 {
    (policy.budget_ceiling.usd).map_or(USD, |ceiling| ceiling.min(USD))
}

impl<'a> Commission<'a> {
    pub(crate) fn new(root: &Root, order: &'a Order) -> Result<Self> {
        crate::evidence::gate::require_person("have a workflow drafted")?;
        let project = project::load_if_any(root)?.map(|loaded| loaded.project);
        let refuse = |why: &str, help| Err(Error::new(why).help(help).at("description"));
        if order.description.trim().is_empty() {
            return refuse(
                "the description is empty",
                "say which steps the workflow should have",
            );
        } else if order.description.len() > MAX_DESCRIPTION_BYTES {
            let why = format!(
                "the description is over {} KiB",
                MAX_DESCRIPTION_BYTES >> 10
            );
            return refuse(&why, "say only which steps there are, and what each is for");
        }
        if let Some(name) = &order.name {
            builder::check_name(name)?;
            // What was paid for could not be saved over a file that cannot be read.
            builder::saving(root, name, "")?;
        }
        let own = project.as_ref().map(|project| project.policy.clone());
        let policy = own.unwrap_or_default().tightened_by(&team::policy()?);
        let models = project.as_ref().map(|project| project.models.clone());
        let models = models.unwrap_or_default();
        let agent = Agent {
            engine: order.engine,
            model: order.model.clone(),
            access: Access::Read,
            ..Agent::default()
        };
        Ok(Self {
            engine: engine::choose(&agent, &policy, &models)?,
            shelf: WORKFLOWS.list(root)?,
            order,
            project,
            policy,
            models,
        })
    }

    pub(crate) fn write(
        &self,
        cancellation: &Cancellation,
        watch: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Written> {
        let Self { order, policy, .. } = self;
        let project = self.project.as_ref();
        let title = self.engine.id().title();
        // The agent is told all it needs, so it is kept away from the user's checkout.
        let folder = tempfile::tempdir()
            .map_err(|error| Error::io("make a folder in", std::env::temp_dir(), &error))?;

        watch(Progress::Note(&format!(
            "Asking {title} to write the workflow."
        )));
        let mut message = brief(order, &self.shelf, project, policy, &self.models);
        let mut conversation = None;
        let mut usage = Usage::FREE;
        let mut spend = Spend::default();
        let mut attempt = 1;
        loop {
            let request = TurnRequest {
                folder: folder.path(),
                message: &message,
                model: order.model.as_deref(),
                thinking: None,
                access: Access::Read,
                resume: conversation.as_ref(),
                allowed_commands: &[],
                banned_commands: &policy.banned_commands,
                usd_left: Some(limit(policy) - usage.usd.unwrap_or_default()),
                time_left: TIME,
                cancellation,
                env: &[],
                supervision: Supervision::default(),
                steering: engine::Steering::default(),
            };
            let reply = self.engine.turn(&request, &mut |event| {
                if let TurnEvent::Notice { text } = event {
                    watch(Progress::Note(&text));
                }
            })?;
            usage = usage.plus(reply.usage);
            spend += Spend {
                estimated: reply.usage.estimated,
                ..Spend::turn(reply.usage.usd, reply.usage.tokens())
            };
            watch(Progress::Spent(spend));
            require_answer(reply.ending, title, limit(policy))?;
            conversation = reply.conversation;
            let mistakes = match read(&reply.message, order, &self.shelf, project) {
                Ok((workflow, yaml)) => {
                    return Ok(Written {
                        workflow,
                        yaml,
                        usage,
                    });
                }
                Err(mistakes) => mistakes,
            };
            if attempt == ATTEMPTS {
                return Err(gave_up(title, &mistakes));
            }
            attempt += 1;
            watch(Progress::Note(&format!(
                "Its draft has a mistake; asking again ({attempt} of {ATTEMPTS})."
            )));
            // A model server remembers nothing.
            let so_far = if conversation.is_some() {
                String::new()
            } else {
                format!("{message}\n\n# You wrote\n\n{}\n\n", reply.message)
            };
            message = format!(
                "{so_far}That cannot be used:\n\n{mistakes}\n\nMend it, and answer in full in the \
                 same form."
            );
        }
    }
}

fn gave_up(title: &str, mistakes: &str) -> Error {
    Error::new(format!(
        "{title} wrote no valid workflow in {ATTEMPTS} attempts, so nothing was saved; its last \
         mistake:\n{mistakes}"
    ))
    .help("describe the steps more exactly, or edit a copy of `loopgen workflow show NAME --yaml`")
}

fn require_answer(ending: TurnEnding, title: &str, limit: f64) -> Result<()> {
    let past = |limit: &str| {
        Error::new(format!("{title} went past {limit}")).help("ask for a simpler workflow")
    };
    match ending {
        TurnEnding::Answered => Ok(()),
        TurnEnding::Failed(error)
        | TurnEnding::BrokeBan(error)
        | TurnEnding::Limited { error, .. }
        | TurnEnding::Overloaded(error) => Err(error),
        TurnEnding::Asked(_) => Err(Error::new(format!("{title} asked a question instead"))
            .help("describe the workflow in more detail")),
        TurnEnding::Interrupted => Err(Error::Interrupted),
        TurnEnding::OutOfMoney => Err(past(&format!("${limit}"))),
        TurnEnding::OutOfTime => Err(past(&format!("{} minutes", TIME.as_secs() / 60))),
    }
}

fn brief(
    order: &Order,
    shelf: &[Item],
    project: Option<&Project>,
    policy: &Policy,
    models: &Models,
) -> String {
    let is_usable =
        |id: &&EngineId| policy.allows_engine(**id) && engine::installed(**id, models).is_some();
    let engines: Vec<_> = models
        .engines()
        .iter()
        .filter(is_usable)
        .map(ToString::to_string)
        .collect();
    let commands = project.map_or_else(
        || "not yet declared, so use only `check: all`".to_owned(),
        |project| {
            let line = |name| {
                project
                    .commands
                    .get(name)
                    .map_or("one in each package", String::as_str)
            };
            let names = project.command_names().into_iter();
            let all: indexmap::IndexMap<_, _> = names.map(|name| (name, line(name))).collect();
            serde_json::json!(all).to_string()
        },
    );
    let text_of = |name: &str| {
        let item = shelf.iter().find(|item| item.id == name)?;
        Some(item.editable())
    };
    let start = match order.name.as_deref().and_then(text_of) {
        Some(text) => format!(
            "The workflow as it is\n\nChange only what is asked, and keep its comments.\n\n{text}"
        ),
        None => format!("An example\n\n{}", text_of(EXAMPLE).unwrap_or_default()),
    };
    let taken: Vec<_> = shelf.iter().map(|item| item.id.as_str()).collect();
    let name = order.name.as_deref().map_or_else(
        || format!("your choice, but none of {}", taken.join(", ")),
        str::to_owned,
    );
    format!(
        "# What is wanted\n\n{}\n\n{INSTRUCTIONS}\n# This project\n\n- The workflow's name: \
         {name}\n- Engines that may be used: {}\n- Commands: {commands}\n\n# The file's JSON \
         Schema\n\n{}\n# {start}",
        order.description,
        engines.join(", "),
        schema::by_name("workflow").unwrap_or_default(),
    )
}

/// The workflow in an answer, with its text, or what to tell the agent.
fn read(
    answer: &str,
    order: &Order,
    shelf: &[Item],
    project: Option<&Project>,
) -> Result<(Workflow, String), String> {
    let text =
        yaml_block(answer).ok_or("The answer has no block that starts with a line \"```yaml\".")?;
    let labelled = answer.lines().find_map(|line| {
        line.trim_start_matches(['*', '#', ' '])
            .strip_prefix("Name:")
    });
    let name = order
        .name
        .as_deref()
        .or(labelled.map(|name| name.trim_matches(['*', '`', ' '])))
        .ok_or("The answer has no line that starts with \"Name:\".")?;
    check_id(name)
        .map_err(|rule| format!("`{}` cannot name a workflow: {rule}.", name.escape_debug()))?;
    if order.name.is_none() && shelf.iter().any(|item| item.id == name) {
        return Err(format!("The name `{name}` is taken."));
    }
    let workflow = workflow::load(name, &Document::new("the draft", &text))
        .map_err(|found| found.to_string())?;
    project.map_or(Ok(()), |project| fits(&workflow, project))?;
    Ok((workflow, text))
}

/// A run would refuse these too, but only after the file was saved.
fn fits(workflow: &Workflow, project: &Project) -> Result<(), String> {
    for (name, checks) in workflow.checks() {
        checks
            .look_up(project)
            .map_err(|lack| format!("The step `{name}` needs {lack}, and there is none."))?;
    }
    match workflow
        .agents()
        .find(|(_, agent)| !project.policy.allows(agent))
    {
        Some((name, _)) => Err(format!(
            "The project's policy does not allow the engine or the access of the step `{name}`."
        )),
        None => Ok(()),
    }
}

/// The first YAML block. Only a fence in the first column counts, since prompts may hold indented
/// ones.
fn yaml_block(answer: &str) -> Option<String> {
    let opens = |line: &str| {
        line.starts_with("```") && matches!(line.trim_start_matches('`').trim(), "yaml" | "yml")
    };
    let mut lines = answer.lines();
    lines.find(|line| opens(line))?;
    Some(
        lines
            .take_while(|line| !line.starts_with("```"))
            .flat_map(|line| [line, "\n"])
            .collect(),
    )
}
