//! The command line: a file per command, each of which parses its flags, calls the library and
//! prints.

mod adapters;
mod answer;
mod apply;
mod attest;
mod audit;
mod begin;
mod changes;
mod check;
mod checks;
mod clean;
mod completions;
mod confirm;
mod console;
mod decide;
mod doctor;
mod driven;
mod first_use;
mod gate_text;
mod goal;
mod hand_back;
mod hook;
mod import;
mod import_text;
mod inbox;
mod paint;
mod preview;
mod print_prompt;
mod project_args;
mod prompt;
#[cfg(test)]
mod reference;
mod render_plugin;
mod restore;
mod revisions;
mod run;
mod scan;
mod scan_update;
mod scan_verify;
mod schema;
mod secrets;
mod selection;
mod team;
mod templates;
mod ui;
mod workflow;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::answer::Answer;
use self::console::Console;
use self::goal::todo;
use crate::base::error::{Error, Result};
use crate::base::{fs, process, text};

/// Compile one loop file into the instructions and guards that coding agents load, then hold them
/// to it.
#[derive(Parser)]
#[command(name = "loopgen", version, max_term_width = 110, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result, or the error, as JSON
    #[arg(long, global = true, display_order = 1000)]
    json: bool,
}

const EXIT_CODES: &str = "Exit codes: 0 yes, 1 the answer is no, 2 could not run, 3 waiting for a \
                          person, 130 interrupted.";

// Only the flags of the command that is run are built. A doc comment on a struct of flags would
// then take the place of the command's own.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Set a project up in your browser
    Init(ui::Args),
    /// Follow runs, decide gates and build workflows in your browser
    Ui(ui::Args),
    /// Infer the project's test, lint and build commands, and say why
    Scan(scan::Args),
    /// Show what `apply` would write, as a diff
    Preview(preview::Args),
    /// Write the loop file and compile it for your agents
    Apply(apply::Args),
    /// Move your agents' instructions, rules, servers and deny rules into the loop file
    Import(import::Args),
    /// Validate the loop file and report generated files and instructions that are out of date
    Check(check::Args),
    /// Remove what loopgen generated, keeping the loop file and the records
    Clean(clean::Args),

    /// Verify a loop: run its checks, guard its forbidden paths, and record the result
    Run(run::Args),
    /// Print a loop's instructions, for an agent to follow
    Prompt(print_prompt::Args),
    /// Note where the work on a loop begins; agents call this first
    Begin(begin::Args),
    /// End a loop without a pass, and leave the reason for a person
    HandBack(hand_back::Args),
    /// List the working trees that conversations found, or bring files back from one
    Restore(restore::Args),
    /// List the secret files and the names in them, without their values
    Secrets(secrets::Args),
    /// Answer an agent's hook; the generated settings call this
    Hook(hook::Args),
    /// Verify the ledger, summarise it, or use it as a merge gate
    Audit(audit::Args),
    /// Take a task through agents, checks and gates
    Workflow(workflow::Args),
    /// Keep an objective, its quota and its evidence across conversations and agents
    Goal(goal::Args),
    /// Add, claim, hand on and finish a goal's todos
    Todo(todo::Args),
    /// Show what waits for a person, with its evidence
    Inbox(inbox::Args),
    /// Decide a gate, and carry its run on
    Decide(decide::Args),
    /// Share workflows, a policy and a ledger of runs through a git repository
    Team(team::Args),

    /// List, show or start loop templates
    Templates(templates::Args),
    /// List the agents that loops can be compiled for
    Adapters,
    /// Print a JSON Schema
    Schema(schema::Args),
    /// Print a shell completion script
    Completions(completions::Args),
    /// Check that the agents on this machine will load and obey what was generated
    Doctor(doctor::Args),
    #[command(name = crate::project::catalog::plugin::RENDER_COMMAND, hide = true)]
    RenderPlugin,
    #[command(name = process::END_JOB_COMMAND, hide = true)]
    EndJob { job: uuid::Uuid },
}

/// Runs loopgen with this process's arguments.
pub fn main() -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        Err(usage) => return usage_error(&usage),
    };
    let console = Console::new(cli.json);
    let outcome =
        dispatch(cli.command, &console).and_then(|answer| console.finish().map(|()| answer));
    fs::temporary::release();
    if let Err(error) = &outcome {
        console.error(error);
    }
    ExitCode::from(match outcome {
        _ if process::interrupted() => 130,
        Err(Error::Interrupted) => 130,
        Err(_) => 2,
        Ok(answer) => answer as u8,
    })
}

fn parse() -> Result<Cli, clap::Error> {
    let as_generated = hook::Args::as_generated().map(|args| Cli {
        command: Command::Hook(args),
        json: false,
    });
    as_generated.map_or_else(Cli::try_parse, Ok)
}

fn dispatch(command: Command, console: &Console) -> Result<Answer> {
    match command {
        Command::Init(args) => ui::init(&args, console),
        Command::Ui(args) => ui::run(&args, console),
        Command::Preview(args) => preview::run(&args, console),
        Command::Apply(args) => apply::run(&args, console),
        Command::Import(args) => import::run(&args, console),
        Command::Prompt(args) => print_prompt::run(&args, console),
        Command::Check(args) => check::run(&args, console),
        Command::Clean(args) => clean::run(&args, console),

        Command::Templates(args) => templates::run(&args, console),
        Command::Begin(args) => begin::run(&args, console),
        Command::HandBack(args) => hand_back::run(&args, console),
        Command::Restore(args) => restore::run(&args, console),
        Command::Secrets(args) => secrets::run(&args, console),
        Command::Hook(args) => Ok(hook::run(&args)),
        Command::Doctor(args) => doctor::run(&args, console),
        Command::RenderPlugin => render_plugin::run(console),
        Command::EndJob { job } => {
            process::end_job(job);
            Ok(Answer::Yes)
        }
        Command::Adapters => adapters::run(console),
        Command::Schema(args) => schema::run(&args, console),
        Command::Completions(args) => Ok(completions::run(&args, Cli::command(), console)),
        Command::Scan(args) => scan::run(&args, console),
        Command::Run(args) => run::run(&args, console),
        Command::Audit(args) => audit::run(args, console),
        Command::Workflow(args) => workflow::run(&args, console),
        Command::Goal(args) => goal::run(&args, console),
        Command::Todo(args) => todo::run(&args, console),
        Command::Inbox(args) => inbox::run(&args, console),
        Command::Decide(args) => decide::run(&args, console),
        Command::Team(args) => team::run(&args, console),
    }
}

fn usage_error(usage: &clap::Error) -> ExitCode {
    let is_json = std::env::args_os().any(|argument| argument == "--json");
    // clap quotes arguments as they are.
    let is_deceptive = || {
        std::env::args_os().any(|argument| argument.to_string_lossy().contains(text::is_deceptive))
    };
    if usage.use_stderr() && (is_json || is_deceptive()) {
        let text = usage.render().to_string();
        let cause = text
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Console::new(is_json).error(&Error::new(cause).help("see `loopgen help`"));
    } else {
        // With nowhere to print to, the exit code is all that is left.
        let _ = usage.print();
    }
    ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
}
