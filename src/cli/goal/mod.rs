//! `loopgen goal`: start goals, look at them, run them and share them.

mod args;
mod outlook;
mod review;
mod start;
mod status;
mod sync;
pub(super) mod todo;
mod todo_text;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(super) use outlook::outlook_line;
use serde_json::json;

use self::args::{GoalArgs, QuotaArgs, choose};
use self::outlook::answer;
use super::answer::Answer;
use super::console::{Console, count};
use super::gate_text::indented;
use super::paint::style;
use super::team;
use super::workflow::show_progress;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Text};
use crate::work::goal::{
    self, GoalHandle, GoalMode, GoalProgress, GoalReport, Goals, Quota, Review, Signal,
};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    place: GoalArgs,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Start a goal; a terminal asks for what the flags leave out
    Start(start::Args),
    /// Show a goal: its objective, what comes next and what needs a person
    Status(WhichGoal),
    /// List the goals
    List,
    /// Say in a line whether to go on: exit 0 go, 1 stop, 3 waiting for a person
    ShouldRun {
        #[command(flatten)]
        which: WhichGoal,
        /// Also say go if this agent holds a todo
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Take the ready todos through their workflows, until a gate, the quota or the end
    Run {
        #[command(flatten)]
        which: WhichGoal,
        /// The workflow for todos that name none [default: leave them to agents]
        #[arg(long, value_name = "NAME")]
        workflow: Option<String>,
    },
    /// Print a review packet in Markdown: state, decisions, evidence, spend and open gates
    Review(WhichGoal),
    /// Let nothing be claimed; those who hold a todo may finish it
    Pause(Switch),
    /// Open a paused or closed goal again, or change its quota
    Resume {
        #[command(flatten)]
        which: WhichGoal,
        #[command(flatten)]
        quota: QuotaArgs,
    },
    /// End a goal, keeping its record
    Close(Switch),
    /// Exchange goals with the project's git remote, and merge those that both sides have changed
    Sync {
        /// Only this goal [default: all that either side has]
        #[arg(value_name = "GOAL")]
        name: Option<String>,
        /// The git remote [default: origin, or else the only one]
        #[arg(long, value_name = "NAME")]
        remote: Option<String>,
    },
    /// Print a goal with its whole history, for `goal import`
    Export {
        #[command(flatten)]
        which: WhichGoal,
        /// Write it to this file
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Take in an exported goal, or merge it with the copy here
    Import {
        /// The export, or - for stdin
        file: PathBuf,
        /// Give it this id in place of its own
        #[arg(long)]
        id: Option<String>,
    },
}

#[derive(clap::Args)]
struct WhichGoal {
    /// The same as --goal
    #[arg(value_name = "GOAL")]
    name: Option<String>,
}

#[derive(clap::Args)]
struct Switch {
    #[command(flatten)]
    which: WhichGoal,
    /// Why; agents that ask are told
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let goals = args.place.goals()?;
    let named = |name: &Option<String>| match (name, &args.place.goal) {
        (Some(one), Some(other)) if one != other => {
            Err(Error::new("two goals are named").help("name one"))
        }
        (one, other) => Ok(one.clone().or(other.clone())),
    };
    let find = |which: &WhichGoal| choose(&goals, named(&which.name)?.as_deref());
    let switch = |Switch { which, message }: &Switch, mode| {
        set_mode(
            &find(which)?,
            mode,
            message.as_deref(),
            Quota::default(),
            console,
        )
    };
    match &args.command {
        Command::Start(start) => start::run(start, args.place.goal.as_deref(), &goals, console),
        Command::Status(which) => status::show(&find(which)?, console),
        Command::List => status::list(&goals, console),
        Command::ShouldRun { which, agent } => {
            let handle = find(which)?;
            Ok(answer(
                &handle,
                &handle.should_run(agent.as_deref())?,
                console,
            ))
        }
        Command::Run { which, workflow } => work(&find(which)?, workflow.as_deref(), console),
        Command::Review(which) => {
            let review = Review::of(&find(which)?)?;
            console.report(&review, || review::markdown(&review));
            Ok(Answer::Yes)
        }
        Command::Pause(args) => switch(args, GoalMode::Paused),
        Command::Close(args) => switch(args, GoalMode::Closed),
        Command::Resume { which, quota } => {
            set_mode(&find(which)?, GoalMode::Open, None, quota.quota(), console)
        }
        Command::Sync { name, remote } => {
            sync::run(&goals, remote.as_deref(), named(name)?.as_deref(), console)
        }
        Command::Export { which, output } => export(&find(which)?, output.as_deref(), console),
        Command::Import { file, id } => import(
            &goals,
            file,
            id.as_deref().or(args.place.goal.as_deref()),
            console,
        ),
    }
}

fn set_mode(
    handle: &GoalHandle,
    mode: GoalMode,
    reason: Option<&str>,
    quota: Quota,
    console: &Console,
) -> Result<Answer> {
    goal::set_mode(handle, mode, reason, quota)?;
    let report = GoalReport::of(handle, handle.load()?)?;
    let id = &report.id;
    let (over, all) = report.progress();
    console.report(&report, || match mode {
        GoalMode::Open => format!(
            "Goal {id} is open. Quota: {}.\n{}",
            report.quota,
            outlook_line(&report.should_run)
        ),
        GoalMode::Paused => {
            format!("Goal {id} is paused. Nothing can be claimed until `loopgen goal resume`.")
        }
        GoalMode::Closed if over == all => format!("Goal {id} is closed."),
        GoalMode::Closed => format!(
            "Goal {id} is closed with {} unfinished. `loopgen goal resume {id}` opens it again.",
            count(all - over, "todo")
        ),
    });
    Ok(Answer::Yes)
}

fn work(handle: &GoalHandle, fallback: Option<&str>, console: &Console) -> Result<Answer> {
    team::before_a_run(console)?;
    let outlook = goal::run(handle, fallback, &mut |progress| match progress {
        GoalProgress::Working { todo, run } => {
            let name = style(format!("Todo {todo}")).for_stderr().bold();
            console.note(format_args!(
                "{name}: run {} ({})",
                run.id(),
                run.setup.workflow.name
            ));
            console.warn_each(&run.setup.warnings);
        }
        GoalProgress::Run(progress) => show_progress(console, &progress),
        GoalProgress::Done { todo } => console.note(format_args!("`{todo}` is done.")),
        GoalProgress::Stuck { todo, why } => console.note(format_args!(
            "`{todo}` needs a person:\n{}",
            indented(why, 2)
        )),
    })?;
    let answer = answer(handle, &outlook, console);
    Ok(if outlook.state == Signal::Finished {
        Answer::Yes
    } else {
        answer
    })
}

fn export(handle: &GoalHandle, output: Option<&Path>, console: &Console) -> Result<Answer> {
    let export = goal::export(handle)?;
    let Some(file) = output else {
        console.json(&export);
        return Ok(Answer::Yes);
    };
    fs::write_atomic(file, format!("{:#}\n", json!(export)).as_bytes())?;
    let id = &handle.id;
    let events = export.journal.len();
    console.report(
        &json!({ "id": id, "events": events, "file": file.display().to_string() }),
        || {
            format!(
                "Wrote goal {id} to {} ({}).",
                file.display(),
                count(events, "event")
            )
        },
    );
    Ok(Answer::Yes)
}

fn import(goals: &Goals, file: &Path, id: Option<&str>, console: &Console) -> Result<Answer> {
    // Whatever was exported must come back in, so there is no limit on its size.
    let mut bytes = Vec::new();
    let (name, read) = if file == Path::new("-") {
        ("stdin".to_owned(), io::stdin().read_to_end(&mut bytes))
    } else {
        (
            file.display().to_string(),
            File::open(file).and_then(|mut file| file.read_to_end(&mut bytes)),
        )
    };
    read.map_err(|error| Error::io("read", &name, &error))?;
    let (handle, events) = goal::import(goals, &Text::decode(&bytes, &name)?.content, &name, id)?;
    console.report(
        &json!({ "id": handle.id, "events": events }),
        || match events {
            0 => format!("Goal {} has all of that already.", handle.id),
            _ => format!(
                "Imported goal {} ({}).",
                handle.id,
                count(events, "new event")
            ),
        },
    );
    Ok(Answer::Yes)
}
