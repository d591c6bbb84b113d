//! `loopgen todo`: lay out a goal's work, and take it on as an agent.

use loopgen_ir::goal::{MAX_TOKENS, Todo};
use serde_json::json;

use super::args::{GoalArgs, period};
use super::outlook::answer;
use super::status;
use crate::base::clock;
use crate::base::error::Result;
use crate::base::spend::Spend;
use crate::base::text::listing;
use crate::cli::answer::Answer;
use crate::cli::checks::Board;
use crate::cli::console::Console;
use crate::cli::paint::style;
use crate::cli::run;
use crate::evidence::verify::Verdict;
use crate::work::goal::{
    self, Finish, Finished, GoalHandle, GoalReport, Granted, NoteKind, Outlook, Signal, TodoReport,
    TodoStatus,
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
    Claim {
        /// The todo [default: the one you hold, or else the first that is ready]
        id: Option<String>,
        /// Your name, which no other agent at work may share
        #[arg(long, value_name = "NAME")]
        agent: String,
        /// How long it is yours without a note
        #[arg(long, value_name = "TIME", default_value = "45m", value_parser = period)]
        lease: u64,
    },
    /// Record a finding or a decision, and renew the lease
    Note {
        #[command(flatten)]
        held: Held,
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// It is a decision, which briefs put before findings
        #[arg(long)]
        decision: bool,
    },
    /// Hand a todo on to the next agent
    Release {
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
    },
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
    let show = |todo: &TodoReport, text: String| {
        console.report(&json!({ "goal": handle.id, "todo": todo }), || text);
        Answer::Yes
    };
    let answered: Result<Answer, Outlook> = match &args.command {
        Command::Add(args) => Ok(add(args, handle, console)?),
        Command::List => Ok(list(handle, console)?),
        Command::Drop { id, message } => {
            goal::drop_todo(handle, id, message.as_deref())?;
            let todo = handle.todo(id)?;
            let gate = if todo.gate { " It is a gate, so what comes after it stays blocked." } else { "" };
            Ok(show(&todo, format!("Dropped `{id}`.{gate}")))
        }
        Command::Claim { id, agent, lease } => {
            goal::claim(handle, id.as_deref(), agent, *lease)?.map(|Granted { todo, brief, repeated, warnings }| {
                let value = json!({ "goal": handle.id, "state": Signal::Go, "todo": todo, "repeated": repeated, "brief": brief, "warnings": warnings, "shared": handle.is_shared() });
                console.report(&value, || brief);
                console.warn_each(&warnings);
                if handle.is_shared() && !repeated {
                    console.note("This goal is shared: run `loopgen goal sync` now, and when you have finished.");
                }
                Answer::Yes
            })
        }
        Command::Note { held: Held { id, agent }, text, decision } => {
            let kind = if *decision { NoteKind::Decision } else { NoteKind::Finding };
            goal::note(handle, id, agent, kind, text)?.map(|todo| {
                let until = todo.lease_until.map(clock::display).unwrap_or_default();
                show(&todo, format!("Noted. `{id}` is yours until {until}."))
            })
        }
        Command::Release { held: Held { id, agent }, text, note, cost } => {
            goal::release(handle, id, agent, text.as_deref().or(note.as_deref()), cost.spend())?
                .map(|todo| show(&todo, released(&todo)))
                .map_err(|refusal| cost.acknowledge(refusal))
        }
        Command::Done(DoneArgs { held, evidence, cost, base }) => {
            let finish = Finish { todo: &held.id, agent: &held.agent, evidence: evidence.as_deref(), spend: cost.spend(), base: base.as_deref() };
            let mut board = Board::new(console, false);
            goal::done(handle, &finish, &mut |event| board.show(event))?
                .map(|finished| conclude(&finished, handle, console))
                .map_err(|refusal| cost.acknowledge(refusal))
        }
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

fn released(todo: &TodoReport) -> String {
    let place = todo.place.as_ref().map(|place| {
        let advice = place
            .uncommitted
            .as_ref()
            .map_or("", |_| " Only this checkout has those.");
        format!(" The work is {place}.{advice}")
    });
    format!(
        "Released `{}` for the next agent.{}",
        todo.id,
        place.unwrap_or_default()
    )
}

fn conclude(
    Finished {
        todo,
        verdict,
        repeated,
        charged,
    }: &Finished,
    handle: &GoalHandle,
    console: &Console,
) -> Answer {
    let id = &todo.id;
    let is_done = todo.status == TodoStatus::Done;
    let (outputs, notes) = verdict
        .as_ref()
        .map(|verdict| (&verdict.outputs, &verdict.notes))
        .unzip();
    let gate = verdict.as_ref().and_then(|verdict| verdict.gate.as_ref());
    let result = verdict.as_ref().map(|verdict| verdict.entry.result());
    let value = json!({ "goal": handle.id, "todo": todo, "repeated": repeated, "outputs": outputs, "notes": notes, "gate": gate });
    console.report(&value, || {
        let findings = verdict
            .as_ref()
            .map(|verdict| run::tails(verdict) + &run::findings(verdict));
        let conclusion = match todo.proof() {
            _ if *repeated && *charged => {
                format!("`{id}` is done already. What you spent besides was charged.")
            }
            _ if *repeated => format!("`{id}` is done already, and nothing more was charged."),
            None => format!("`{id}` is done, but only claimed: it has no checks."),
            Some(proof) if is_done => format!("`{id}` is done and {}: {proof}.", proof.word()),
            Some(proof) => {
                let reasons: String = proof.failures.iter().map(|why| ["\n  - ", why].concat()).collect();
                let cost = if *charged {
                    "\nYour cost is recorded. Next time, give the total since your claim."
                } else {
                    ""
                };
                format!(
                    "{} `{id}` is not done, and is still yours:{reasons}{cost}\n{}If it cannot be done, say why with \
                     `loopgen todo release {id} \"REASON\"`.",
                    style(verdict.as_ref().map_or("FAIL", Verdict::word)).red().bold(),
                    verdict.as_ref().map(run::how_to_approve).unwrap_or_default()
                )
            }
        };
        let is_unchanged = !repeated && todo.evidence.as_ref().is_some_and(|done| done.unchanged);
        let remark = if is_unchanged { "\nNothing changed in this checkout since you claimed it." } else { "" };
        findings.unwrap_or_default() + &conclusion + remark
    });
    result
        .filter(|_| !is_done)
        .map_or(is_done.into(), Answer::from)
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
