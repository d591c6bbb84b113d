//! `loopgen workflow`: start runs, look at them, and end them.

mod ask;
mod catalog;
mod changes;
mod draft;
mod files;
mod follow;
mod log;
mod status;
mod steer;
mod which;

use std::fs::File;
use std::path::PathBuf;

pub(super) use ask::{edit, with_editor};
pub(super) use follow::{follow, show_progress};
use loopgen_ir::Limits;
use loopgen_ir::workflow::EngineId;
use serde_json::json;

use self::which::WhichRun;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::base::text::{quote, short};
use crate::cli::answer::Answer;
use crate::cli::console::{Console, table};
use crate::cli::project_args::ProjectArgs;
use crate::cli::team;
use crate::evidence::verify::rules::RulesOrigin;
use crate::work::budget::{self, Limit};
use crate::work::workflow::state::Run;
use crate::work::workflow::{
    self, Cleaned, RunHandle, RunReport, Runs, StartRequest, Whence, task,
};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Catalog(catalog::Command),
    #[command(flatten)]
    Draft(draft::Command),
    #[command(flatten)]
    Files(files::Command),
    /// Start a run, on a new branch in a worktree of its own
    Run(RunArgs),
    /// List the runs, or show one
    Status {
        /// A run's id, or the start of it
        run: Option<String>,
    },
    /// Show all that has happened in a run
    Log(log::LogArgs),
    /// List, print or compare the versions of a run's plan
    Versions(log::VersionsArgs),
    /// Show what a run has changed, also once it has ended
    Diff(changes::DiffArgs),
    /// Send a comment on a line of a run's diff to its agent
    Comment(changes::CommentArgs),
    /// Send a message to the agent that is at work, or else to the next one
    Say(steer::SayArgs),
    /// Hold a run after its current step
    Pause(WhichRun),
    /// Carry on a run that was paused, interrupted, halted or left at a gate
    Resume(steer::ResumeArgs),
    /// Take a run that has ended up again, on its branch and its pull request
    Reopen(steer::ReopenArgs),
    /// End a run and all its processes, keeping the work on its branch
    Cancel(WhichRun),
    /// End a run so that you can carry on by hand in its worktree
    Takeover(WhichRun),
    /// Remove the worktrees of ended runs, and their branches once merged
    Clean {
        /// A run's id [default: all]
        run: Option<String>,
    },
}

#[derive(clap::Args)]
// clap would put the group before the name.
#[command(
    override_usage = "loopgen workflow run [OPTIONS] <NAME> <TASK|--task-file <FILE>|--issue <ISSUE>>"
)]
struct RunArgs {
    /// The workflow; `loopgen workflow list` shows them
    name: String,
    #[command(flatten)]
    task: TaskArgs,
    /// Start the branch at REF, such as origin/main [default: HEAD]
    #[arg(long, value_name = "REF")]
    from: Option<String>,
    /// Start from your uncommitted work too, which counts as part of the run's
    #[arg(long)]
    from_working_copy: bool,
    /// Give the agents a file with the task; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Use this engine for every agent step: claude, codex, pi, ollama, openai-compatible or
    /// acp:NAME
    #[arg(long, value_name = "ENGINE")]
    engine: Option<EngineId>,
    /// Use this model for every agent step
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// Count all since the branch left REF as part of the work, and take the rules from there
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Let agents settle their own questions, and refuse their requests for permission
    #[arg(long)]
    unattended: bool,
    /// The budget in US dollars, in place of the workflow's
    #[arg(long, value_name = "N", value_parser = budget::parse_amount, help_heading = "Budget")]
    usd: Option<f64>,
    /// The minutes of work
    #[arg(long, value_name = "N", value_parser = budget::parse_amount, help_heading = "Budget")]
    minutes: Option<f64>,
    /// The messages sent to agents
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Budget")]
    turns: Option<u32>,
    /// The tokens read and written
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 53), help_heading = "Budget")]
    tokens: Option<u64>,
    /// Work in the background; `loopgen inbox` shows when the run needs you
    #[arg(long)]
    detach: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct TaskArgs {
    /// What is to be done, or `-` to read it from standard input. Every agent gets it word for word
    task: Option<String>,
    /// Read the task from a file
    #[arg(long, value_name = "FILE")]
    task_file: Option<PathBuf>,
    /// Take the task from a GitHub issue, by its number or address, through `gh`
    #[arg(long, value_name = "ISSUE")]
    issue: Option<String>,
}

impl TaskArgs {
    fn text(&self, root: &Root) -> Result<String> {
        match (self.task.as_deref(), &self.task_file, &self.issue) {
            (_, Some(path), _) => {
                let file = File::open(path).map_err(|error| Error::io("read", path, &error))?;
                task::read(file, &path.display().to_string())
            }
            (_, _, Some(issue)) => task::of_issue(root, issue),
            (Some("-"), ..) => task::read(std::io::stdin(), "standard input"),
            (text, ..) => Ok(text.unwrap_or_default().to_owned()),
        }
    }
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let root = args.project.root()?;
    let runs = || Runs::open(&root);
    match &args.command {
        Command::Catalog(command) => catalog::run(command, &root, console),
        Command::Draft(command) => draft::run(command, &root, console),
        Command::Files(command) => files::run(command, &root, console),
        Command::Run(args) => start(args, &root, console),
        Command::Status { run: Some(run) } => status::show(&runs()?.find(run)?, console),
        Command::Status { run: None } => status::list(&runs()?, console),
        Command::Log(args) => log::log(args, &runs()?, console),
        Command::Versions(args) => log::versions(args, &runs()?, console),
        Command::Diff(args) => changes::diff(args, &runs()?, console),
        Command::Comment(args) => changes::comment(args, &runs()?, console),
        Command::Say(args) => steer::say(args, &runs()?, console),
        Command::Pause(which) => steer::pause(&which.find(&runs()?)?, console),
        Command::Resume(args) => steer::resume(args, &runs()?, console),
        Command::Reopen(args) => steer::reopen(args, &runs()?, console),
        Command::Cancel(which) => cancel(&which.find(&runs()?)?, console),
        Command::Takeover(which) => take_over(&which.find(&runs()?)?, console),
        Command::Clean { run } => clean(run.as_deref(), &runs()?, console),
    }
}

fn start(args: &RunArgs, root: &Root, console: &Console) -> Result<Answer> {
    let request = StartRequest {
        task: &args.task.text(root)?,
        attachments: &args.attach,
        engine: args.engine,
        model: args.model.as_deref(),
        budget: Limits {
            usd: args.usd,
            minutes: args.minutes,
            turns: args.turns,
            tokens: args.tokens,
        },
        whence: Whence {
            from: args.from.as_deref(),
            base: args.base.as_deref(),
            with_working_copy: args.from_working_copy,
        },
        unattended: args.unattended,
    };
    let mut announced = None;
    let started = workflow::start(root, &args.name, &request, |notice| {
        team::announce(notice, console);
        announced.clone_from(&notice.staleness);
    })?;
    console.note(introduction(&started.run));
    let warnings = started.run.setup.warnings.iter();
    console.warn_each(warnings.filter(|warning| announced.as_ref() != Some(warning)));
    follow(&started.handle, args.detach, console)
}

fn introduction(run: &Run) -> String {
    let setup = &run.setup;
    let budget = run.budget();
    let limits = [Limit::Usd, Limit::Minutes, Limit::Turns].map(|limit| limit.of(&budget));
    let mut rows = vec![["  budget".to_owned(), limits.join(", ")]];
    if let Some(branch) = &setup.branch {
        rows.insert(
            0,
            [
                "  branch".to_owned(),
                format!("{}, from {}", branch.name, short(&branch.start)),
            ],
        );
    }
    match setup.rules_origin {
        RulesOrigin::Base => {}
        RulesOrigin::WorkingCopy => rows.push([
            "  rules".into(),
            "the working copy's loop file, since the base has none".into(),
        ]),
        RulesOrigin::Scan => {
            rows.push([
                "  rules".into(),
                "from a scan, since there is no loop file".into(),
            ]);
            rows.extend(
                setup
                    .rules
                    .commands
                    .iter()
                    .map(|(name, command)| [format!("    {name}"), command.clone()]),
            );
        }
    }
    format!(
        "Run {} ({})\n{}",
        setup.id,
        setup.workflow.name,
        table(rows).trim_end()
    )
}

fn cancel(handle: &RunHandle, console: &Console) -> Result<Answer> {
    if let Some(ending) = handle.load()?.ending() {
        console.note(format!(
            "Run {} had already ended: {}.",
            handle.id, ending.reason
        ));
    }
    let run = workflow::cancel(handle, &mut |progress| show_progress(console, &progress))?;
    let report = RunReport::of(handle)?;
    console.report(&report, || status::closing(&run, &report));
    Ok(Answer::Yes)
}

fn take_over(handle: &RunHandle, console: &Console) -> Result<Answer> {
    let (run, conversation) =
        workflow::take_over(handle, &mut |progress| show_progress(console, &progress))?;
    let report = RunReport::of(handle)?;
    let mut value = json!(report);
    value["conversation"] = json!(conversation);
    console.report(&value, || {
        if report.worktree.is_none() {
            return format!("{}It has no worktree.", status::closing(&run, &report));
        }
        let open = conversation
            .map(|line| format!("\n  {line}"))
            .unwrap_or_default();
        format!(
            "Run {} has ended, and its worktree is yours:\n\n  cd {}{open}",
            run.id(),
            quote(&run.setup.folder)
        )
    });
    Ok(Answer::Yes)
}

fn clean(run: Option<&str>, runs: &Runs, console: &Console) -> Result<Answer> {
    fs::temporary::sweep();
    let (handles, mut problems) = match run {
        Some(name) => (vec![runs.find(name)?], Vec::new()),
        None => runs.all().map(|(all, problems)| {
            (
                all.into_iter().map(|(handle, _)| handle).collect(),
                problems,
            )
        })?,
    };
    let mut cleaned = Vec::new();
    for handle in &handles {
        match workflow::clean(handle) {
            Ok(done) => cleaned.extend(done),
            Err(error @ Error::Message { .. }) if run.is_none() => problems.push(error),
            Err(error) => return Err(error),
        }
    }
    for orphan in if run.is_none() {
        workflow::orphans(runs)?
    } else {
        Vec::new()
    } {
        match orphan.clean(runs) {
            Ok(done) => cleaned.push(done),
            Err(error) => problems.push(error),
        }
    }
    let row = |one: &Cleaned| {
        let what = match (&one.kept, one.removed_worktree) {
            (None, _) => "removed".to_owned(),
            (Some(why), true) => format!("worktree removed, branch kept: {why}"),
            (Some(why), false) => format!("kept: {why}"),
        };
        let saved = one
            .saved
            .as_ref()
            .map(|folder| format!("; files that no commit has are in {}", folder.display()));
        [
            one.run.clone(),
            one.branch.clone(),
            what + &saved.unwrap_or_default(),
        ]
    };
    let value = json!({ "runs": cleaned, "warnings": console.warn_of(&problems) });
    console.report(&value, || {
        if cleaned.is_empty() {
            "Nothing to clean.".into()
        } else {
            table(cleaned.iter().map(row))
        }
    });
    Ok(problems.is_empty().into())
}
