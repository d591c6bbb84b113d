//! `loopgen completions`: a completion script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use super::console::Console;
use super::{Answer, Cli};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub(super) fn run(args: &Args, console: &Console) -> Answer {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "loopgen", &mut script);
    console.write(&script);
    Answer::Yes
}
