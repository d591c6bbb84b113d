//! Starting a run: all that could stop it is found out first, before anything is written or spent.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use loopgen_ir::workflow::{Action, Budget, EngineId, Workflow};
use loopgen_ir::{Limits, Policy, Project, paths};
use uuid::Uuid;

use super::event::{Attachment, RunBranch, RunSetup};
use super::outset::{self, Outset, Whence};
use super::state::Run;
use super::store::{RunHandle, Runs};
use super::{admission, takers, task, working_copy, workspace};
use crate::agents::engine;
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root, Text};
use crate::base::git::{self, Git};
use crate::base::mask::Mask;
use crate::base::text::{listing, title};
use crate::evidence::gate;
use crate::evidence::trees::Trees;
use crate::evidence::verify::rules::{RulesOrigin, project_at};
use crate::project;
use crate::project::catalog;
use crate::project::settings::UserSettings;
use crate::project::team::TeamNotice;
use crate::work::budget;

/// A longer attachment is left for the agent to open.
const MAX_INLINE_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct StartRequest<'a> {
    pub(crate) task: &'a str,
    pub(crate) attachments: &'a [PathBuf],
    /// For every agent step, in place of its own.
    pub(crate) engine: Option<EngineId>,
    pub(crate) model: Option<&'a str>,
    /// In place of the workflow's own.
    pub(crate) budget: Limits,
    pub(crate) whence: Whence<'a>,
    /// Whether nobody will be there for an agent's questions.
    pub(crate) unattended: bool,
}

pub(crate) struct Started {
    pub(crate) handle: RunHandle,
    pub(crate) run: Run,
}

/// Records a new run of the workflow `name`. Nothing happens to it until it is driven.
///
/// The workflow and the policy may be the team's, so its files are refreshed first. `announce`
/// hears how that went before anything can be refused, and the run keeps the warning if they are
/// stale.
pub(crate) fn start(
    root: &Root,
    name: &str,
    request: &StartRequest<'_>,
    announce: impl FnOnce(&TeamNotice),
) -> Result<Started> {
    let staleness = TeamNotice::after_refresh()?
        .inspect(announce)
        .and_then(|notice| notice.staleness);
    let workflow = catalog::workflow(&catalog::WORKFLOWS.find(root, name)?)?;
    start_at(
        root,
        workflow,
        request,
        request.whence.from.unwrap_or("HEAD"),
        staleness,
    )
}

/// Records a run whose branch starts at `revision`, with `warning` first among its warnings.
pub(crate) fn start_at(
    root: &Root,
    mut workflow: Workflow,
    request: &StartRequest<'_>,
    revision: &str,
    warning: Option<String>,
) -> Result<Started> {
    gate::require_person("start a run")?;
    crate::project::release::check(root)?;
    task::check(request.task).map_err(|error| error.at("task"))?;
    let trees = Trees::open(root)?;
    let git = &trees.git;
    let outset = Outset::at(&trees, request.whence, revision)?;
    let base = outset.base.clone();
    let (rules, rules_origin) = project_at(&trees, &base)?;

    let mut warnings: IndexSet<String> = warning.into_iter().collect();
    require_checks(root, &workflow, &rules, rules_origin)?;
    workflow.budget = budget(workflow.budget, request.budget, &rules.policy)?;
    cast(&mut workflow, request, &rules, &mut warnings)?;
    let files = attachments(root, &rules, request.attachments)?;
    let (start, left_out) = if request.whence.with_working_copy {
        working_copy::commit(&trees, &outset.commit, &rules)?
    } else {
        (outset.commit.clone(), left_behind(&trees, &outset)?)
    };
    warnings.extend(left_out);
    if outset::ships(&workflow) {
        warnings.extend(outset.push(&trees)?.and_then(|push| push.warning()));
    }
    // A mistake there would otherwise show only when nobody is looking.
    UserSettings::load()?;

    let runs = Runs::open(root)?;
    let inside = root
        .path()
        .strip_prefix(git.folder())
        .unwrap_or(Path::new(""));
    if !inside.as_os_str().is_empty()
        && git
            .bytes(&[
                "ls-tree",
                "-d",
                &outset.commit,
                "--",
                &inside.to_string_lossy(),
            ])?
            .is_empty()
    {
        return Err(
            Error::new(format!("{} is not committed", inside.display())).help(format!(
                "the run starts from {}: commit it there",
                outset.name
            )),
        );
    }
    // Git cannot hold both a branch and a folder of branches by one name.
    let prefix = if git.commit("refs/heads/loopgen")?.is_some() {
        "loopgen-"
    } else {
        "loopgen/"
    };
    let worktrees = worktrees_folder(&runs, git)?;
    let mut setup = RunSetup {
        id: String::new(),
        key: Uuid::new_v4().simple().to_string(),
        by: git::actor(git),
        task: request.task.to_owned(),
        attachments: files
            .iter()
            .map(|(attachment, _)| attachment.clone())
            .collect(),
        workflow,
        rules,
        rules_origin,
        loop_rules: None,
        forbidden_files: None,
        warnings: warnings.into_iter().collect(),
        base,
        folder: PathBuf::new(),
        branch: None,
        unattended: request.unattended,
        part: None,
    };
    admission::admit(&Run::new(setup.clone(), clock::now()?))?;

    let handle = runs.reserve()?;
    for (attachment, bytes) in &files {
        fs::write_atomic(&handle.path("attachments").join(&attachment.name), bytes)?;
    }
    let worktree = worktrees.join(&handle.id);
    setup.id.clone_from(&handle.id);
    setup.folder = worktree.iter().chain(inside).collect();
    setup.branch = Some(RunBranch {
        name: prefix.to_owned() + &branch_name(&Mask::of(root).apply(request.task), &handle.id),
        start,
        checkout: Some(git.folder().to_owned()),
        target: outset.target,
        worktree,
    });
    Ok(Started {
        run: handle.start(setup)?,
        handle,
    })
}

pub(super) fn require_checks(
    root: &Root,
    workflow: &Workflow,
    rules: &Project,
    origin: RulesOrigin,
) -> Result<()> {
    for (step, checks) in workflow.checks() {
        let lacking = match checks.look_up(rules) {
            Err(lacking) => lacking,
            Ok(checks) => match checks
                .iter()
                .find_map(|check| project::discard(root, &check.command))
            {
                Some(discard) => return Err(Error::new(discard.message).help(discard.fix)),
                None => continue,
            },
        };
        let declare = format!("declare it under `commands` in {}", paths::LOOP_FILE);
        let help = match origin {
            RulesOrigin::Base => format!("{declare}, and commit that"),
            RulesOrigin::WorkingCopy => declare,
            RulesOrigin::Scan => format!("run `loopgen apply`, then {declare}"),
        };
        return Err(Error::new(format!(
            "step `{step}` needs {lacking}, and {} none",
            origin.has()
        ))
        .help(help));
    }
    Ok(())
}

/// A ceiling lowers a workflow's own budget in silence, but what a person has just asked for it
/// refuses.
fn budget(own: Budget, asked: Limits, policy: &Policy) -> Result<Budget> {
    let own = policy.cap(own);
    let wanted = Budget {
        usd: asked.usd.unwrap_or(own.usd),
        minutes: asked.minutes.unwrap_or(own.minutes),
        turns: asked.turns.unwrap_or(own.turns),
        tokens: asked.tokens.or(own.tokens),
    };
    if policy.cap(wanted) == wanted {
        return Ok(wanted);
    }
    let ceiling = budget::describe(&policy.budget_ceiling);
    let capped = policy.cap(wanted);
    let excess = [
        ("usd", capped.usd < wanted.usd),
        ("minutes", capped.minutes < wanted.minutes),
        ("turns", capped.turns < wanted.turns),
    ];
    let field = excess.into_iter().find(|(_, is_above)| *is_above);
    Err(Error::new("that budget is above the policy's ceiling")
        .help(format!("it allows {ceiling}"))
        .at(field.map_or("tokens", |(name, _)| name)))
}

/// Settles the engine of every agent step.
fn cast(
    workflow: &mut Workflow,
    request: &StartRequest<'_>,
    project: &Project,
    warnings: &mut IndexSet<String>,
) -> Result<()> {
    for (name, step) in &mut workflow.steps {
        let Action::Agent(agent) = &mut step.action else {
            continue;
        };
        if let Some(engine) = request.engine
            && let Some(own) = agent.engine.replace(engine).filter(|own| *own != engine)
            && let Some(model) = agent.model.take().filter(|_| request.model.is_none())
        {
            warnings.insert(format!(
                "step `{name}` names {own}'s model `{model}`; {engine} will use its own default"
            ));
        }
        agent.model = request.model.map(str::to_owned).or(agent.model.take());
        let engine = engine::choose(agent, &project.policy, &project.models)
            .map_err(|error| admission::in_step(name, error))?;
        agent.engine = Some(engine.id());
        for taker in takers::of(agent) {
            let engine = if taker == *agent {
                &engine
            } else {
                &engine::choose(&taker, &project.policy, &project.models)
                    .map_err(|error| admission::in_step(name, error))?
            };
            warnings.extend(engine.unsandboxed(taker.access).map(str::to_owned));
        }
    }
    Ok(())
}

fn attachments(
    root: &Root,
    rules: &Project,
    paths: &[PathBuf],
) -> Result<Vec<(Attachment, Vec<u8>)>> {
    let guard = rules.permissions.unwritable().guard();
    let mut files: Vec<(Attachment, Vec<u8>)> = Vec::new();
    for path in paths {
        let shown = path.display().to_string();
        if path.exists() && !path.is_file() {
            return Err(Error::new(format!(
                "{shown} cannot be attached, because it is not a regular file"
            ))
            .help("name a file, with one --attach for each"));
        }
        let bytes = fs::read(path, &shown)?.ok_or_else(|| {
            Error::new(format!("there is no file {shown} to attach")).help("check the path")
        })?;
        let real = dunce::canonicalize(path).map_err(|error| Error::io("open", path, &error))?;
        let own_name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(pattern) =
            guard.forbids(&root.locate(&real)?.unwrap_or_else(|| own_name.to_string()))
        {
            return Err(Error::new(format!(
                "{shown} is a forbidden path ({pattern}), so no agent may be given it"
            ))
            .help("attach a copy without the secrets"));
        }
        let mut name = own_name.replace(|c: char| c.is_control() || "\\:`".contains(c), "_");
        while files
            .iter()
            .any(|(other, _)| other.name.eq_ignore_ascii_case(&name))
        {
            name = format!("{}-{name}", files.len() + 1);
        }
        let text = Text::decode(&bytes, &shown)
            .ok()
            .map(|text| text.content)
            .filter(|text| text.len() <= MAX_INLINE_BYTES && !text.contains('\0'));
        files.push((Attachment { name, text }, bytes));
    }
    Ok(files)
}

fn left_behind(trees: &Trees, outset: &Outset) -> Result<Option<String>> {
    let names = workspace::uncommitted(trees)?;
    Ok((!names.is_empty()).then(|| {
        format!(
            "the run starts from {}, without your changes to {}",
            outset.name,
            listing(&names)
        )
    }))
}

fn worktrees_folder(runs: &Runs, git: &Git) -> Result<PathBuf> {
    let folder = runs.worktrees_folder()?;
    // Tools that search upwards would find the checkout's own settings and dependencies, and git
    // would see the files.
    if folder.starts_with(git.folder())
        && !git
            .job(["check-ignore", "--quiet"])
            .args([&folder])
            .run()?
            .succeeded()
    {
        return Err(Error::new(format!(
            "worktrees go in {}, which is inside this repository",
            folder.display()
        ))
        .help("set LOOPGEN_HOME to a folder outside it"));
    }
    Ok(folder)
}

fn branch_name(task: &str, id: &str) -> String {
    let title = title(task).to_lowercase();
    let words = title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| (1..=20).contains(&word.len()));
    words.take(5).chain([id]).collect::<Vec<_>>().join("-")
}
