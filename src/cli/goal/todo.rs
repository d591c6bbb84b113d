//! `loopgen todo`: lay out a goal's work, and take it on as an agent.

use loopgen_ir::goal::{MAX_TOKENS, Todo};
use serde_json::json;

use super::args::{GoalArgs, period};
use super::outlook::answer;
use super::{status, todo_text};
use crate::base::clock;
use crate::base::error::Result;
use crate::base::spend::Spend;
use crate::base::text::listing;
use crate::cli::answer::Answer;
use crate::cli::checks::Board;
use crate::cli::console::Console;
use crate::work::goal::{
    self, Answered, Finish, Finished, GoalHandle, GoalReport, NoteKind, Outlook, Signal,
    TodoReport, TodoStatus,
};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    place: GoalArgs,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Add a piece of work, or a question for a person
    Add(AddArgs),
    /// List the todos, with who holds them and what they wait for
    List,
    /// Give a todo up. What comes after it goes ahead, unless it is a gate
    Drop {
        id: String,
        /// Why, for the record
        #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// Lease a todo and print its brief; exits as `goal should-run` does when there is none
    Claim(ClaimArgs),
    /// Record a finding or a decision, and renew the lease
    Note(NoteArgs),
    /// Hand a todo on to the next agent
    Release(ReleaseArgs),
    /// Run the todo's checks and, if they pass, finish it
    Done(DoneArgs),
}

#[derive(clap::Args)]
struct AddArgs {
    /// What is to be done or, with --gate, the question
    text: String,
    /// What commands call it [default: t1, t2, ...]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: Option<String>,
    /// The todos that must be done first
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    after: Vec<String>,
    /// Names from the loop file's `commands`, or `all`, that must pass before it is done
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    check: Vec<String>,
    /// The workflow with which `goal run` does it
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// It is a question, which waits in `loopgen inbox` and blocks only what comes after it
    #[arg(long)]
    gate: bool,
}

#[derive(clap::Args)]
struct ClaimArgs {
    /// The todo [default: the one you hold, or else the first that is ready]
    id: Option<String>,
    /// Your name, which no other agent at work may share
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// How long it is yours without a note
    #[arg(long, value_name = "TIME", default_value = "45m", value_parser = period)]
    lease: u64,
}

#[derive(clap::Args)]
struct NoteArgs {
    #[command(flatten)]
    held: Held,
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// It is a decision, which briefs put before findings
    #[arg(long)]
    decision: bool,
}

#[derive(clap::Args)]
struct ReleaseArgs {
    #[command(flatten)]
    held: Held,
    /// Where the work stands, and what comes next
    #[arg(value_name = "NOTE", allow_hyphen_values = true)]
    text: Option<String>,
    /// The same as NOTE
    #[arg(
        long,
        value_name = "TEXT",
        conflicts_with = "text",
        allow_hyphen_values = true
    )]
    note: Option<String>,
    #[command(flatten)]
    cost: Cost,
}

#[derive(clap::Args)]
struct Held {
    /// The todo
    id: String,
    /// The name under which you claimed it
    #[arg(long, value_name = "NAME")]
    agent: String,
}

#[derive(clap::Args)]
struct Cost {
    /// The tokens that you used since you claimed it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(0..=MAX_TOKENS))]
    tokens: Option<u64>,
    /// The US dollars that you spent since you claimed it
    #[arg(long, value_name = "N", value_parser = dollars)]
    usd: Option<f64>,
}

#[derive(clap::Args)]
struct DoneArgs {
    #[command(flatten)]
    held: Held,
    /// What shows that it is done. It is recorded as your claim; only checks verify
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    evidence: Option<String>,
    #[command(flatten)]
    cost: Cost,
    /// Judge from this branch or commit, which the evidence then says [default: the commit at the
    /// first claim]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
}

pub(in crate::cli) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let handle = &args.place.find()?;
    let answered = match &args.command {
        Command::Add(args) => Ok(add(args, handle, console)?),
        Command::List => Ok(list(handle, console)?),
        Command::Drop { id, message } => Ok(drop_todo(id, message.as_deref(), handle, console)?),
        Command::Claim(args) => claim(args, handle, console)?,
        Command::Note(args) => note(args, handle, console)?,
        Command::Release(args) => release(args, handle, console)?,
        Command::Done(args) => done(args, handle, console)?,
    };
    Ok(answered.unwrap_or_else(|refusal| answer(handle, &refusal, console)))
}

fn add(args: &AddArgs, handle: &GoalHandle, console: &Console) -> Result<Answer> {
    let names = |given: &[String]| given.iter().map(|name| name.trim().to_owned()).collect();
    let todo = Todo {
        id: args.id.clone().unwrap_or_default(),
        text: args.text.clone(),
        after: names(&args.after),
        checks: names(&args.check),
        workflow: args.workflow.clone(),
        gate: args.gate,
    };
    let (id, is_new) = goal::add(handle, todo)?;
    let todo = handle.todo(&id)?;
    console.report(
        &json!({ "goal": handle.id, "todo": todo, "repeated": !is_new }),
        || match todo.status {
            status if !is_new => format!("`{id}` is there already ({status})."),
            TodoStatus::Blocked => format!("Added `{id}`, after {}.", listing(&todo.blocked_by)),
            TodoStatus::Waiting => format!("Added `{id}`. It waits in `loopgen inbox`."),
            _ => format!("Added `{id}`."),
        },
    );
    Ok(Answer::Yes)
}

fn list(handle: &GoalHandle, console: &Console) -> Result<Answer> {
    let GoalReport { id, todos, .. } = GoalReport::of(handle, handle.load()?)?;
    console.report(&json!({ "goal": id, "todos": todos }), || {
        match todos.as_slice() {
            [] => format!("Goal {id} has no todos. `loopgen todo add \"text\"` makes one."),
            todos => status::todos(todos),
        }
    });
    Ok(Answer::Yes)
}

fn drop_todo(
    id: &str,
    why: Option<&str>,
    handle: &GoalHandle,
    console: &Console,
) -> Result<Answer> {
    goal::drop_todo(handle, id, why)?;
    let todo = handle.todo(id)?;
    let mut text = format!("Dropped `{id}`.");
    if todo.gate {
        text += " It is a gate, so what comes after it stays blocked.";
    }
    Ok(show(&todo, text, handle, console))
}

fn claim(args: &ClaimArgs, handle: &GoalHandle, console: &Console) -> Answered<Answer> {
    let claimed = goal::claim(handle, args.id.as_deref(), &args.agent, args.lease)?;
    Ok(claimed.map(|granted| {
        let is_shared = handle.is_shared();
        let value = json!({
            "goal": handle.id,
            "state": Signal::Go,
            "todo": granted.todo,
            "repeated": granted.repeated,
            "brief": granted.brief,
            "warnings": granted.warnings,
            "shared": is_shared,
        });
        console.report(&value, || granted.brief);
        console.warn_each(&granted.warnings);
        if is_shared && !granted.repeated {
            console.note(
                "This goal is shared: run `loopgen goal sync` now, and when you have finished.",
            );
        }
        Answer::Yes
    }))
}

fn note(args: &NoteArgs, handle: &GoalHandle, console: &Console) -> Answered<Answer> {
    let Held { id, agent } = &args.held;
    let kind = if args.decision {
        NoteKind::Decision
    } else {
        NoteKind::Finding
    };
    Ok(
        goal::note(handle, id, agent, kind, &args.text)?.map(|todo| {
            let until = todo.lease_until.map(clock::display).unwrap_or_default();
            let text = format!("Noted. `{id}` is yours until {until}.");
            show(&todo, text, handle, console)
        }),
    )
}

fn release(args: &ReleaseArgs, handle: &GoalHandle, console: &Console) -> Answered<Answer> {
    let Held { id, agent } = &args.held;
    let note = args.text.as_deref().or(args.note.as_deref());
    Ok(goal::release(handle, id, agent, note, args.cost.spend())?
        .map(|todo| show(&todo, todo_text::released(&todo), handle, console))
        .map_err(|refusal| args.cost.acknowledge(refusal)))
}

fn done(args: &DoneArgs, handle: &GoalHandle, console: &Console) -> Answered<Answer> {
    let finish = Finish {
        todo: &args.held.id,
        agent: &args.held.agent,
        evidence: args.evidence.as_deref(),
        spend: args.cost.spend(),
        base: args.base.as_deref(),
    };
    let mut board = Board::new(console, false);
    Ok(goal::done(handle, &finish, &mut |event| board.show(event))?
        .map(|finished| conclude(&finished, handle, console))
        .map_err(|refusal| args.cost.acknowledge(refusal)))
}

fn show(todo: &TodoReport, text: String, handle: &GoalHandle, console: &Console) -> Answer {
    console.report(&json!({ "goal": handle.id, "todo": todo }), || text);
    Answer::Yes
}

fn conclude(finished: &Finished, handle: &GoalHandle, console: &Console) -> Answer {
    let verdict = finished.verdict.as_ref();
    let value = json!({
        "goal": handle.id,
        "todo": finished.todo,
        "repeated": finished.repeated,
        "outputs": verdict.map(|verdict| &verdict.outputs),
        "notes": verdict.map(|verdict| &verdict.notes),
        "gate": verdict.and_then(|verdict| verdict.gate.as_ref()),
    });
    console.report(&value, || todo_text::finished(finished));
    match verdict {
        _ if finished.todo.status == TodoStatus::Done => Answer::Yes,
        Some(verdict) => verdict.entry.result().into(),
        None => Answer::No,
    }
}

impl Cost {
    /// A new claim starts a new total, so an agent that then repeated its figures would be charged
    /// twice.
    fn acknowledge(&self, mut refusal: Outlook) -> Outlook {
        if self.spend().is_some() {
            refusal.message += ". Your cost is recorded, so do not report it again";
        }
        refusal
    }

    fn spend(&self) -> Option<Spend> {
        (self.tokens.is_some() || self.usd.is_some())
            .then(|| Spend::turn(self.usd, self.tokens.unwrap_or(0)))
    }
}

/// Unlike a budget, a cost may be nothing.
fn dollars(text: &str) -> Result<f64, String> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|number| (0.0..=1e6).contains(number))
        .ok_or_else(|| "give a number from 0 to a million".to_owned())
}
