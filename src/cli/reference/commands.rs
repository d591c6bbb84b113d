//! The command reference and the man page, generated from the same definitions that parse the
//! command line.

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::page::{assert_current, assert_page};
use crate::cli::Cli;

const INTRODUCTION: &str = "This is what `--help` prints for each command. Results go to standard \
    output and progress to standard error. Nothing asks a question unless there is a terminal.";

#[test]
fn the_command_reference_is_current() {
    let section = |mut command: Command| {
        let name = command.get_bin_name().unwrap_or("loopgen").to_owned();
        let help: Vec<String> = command
            .render_long_help()
            .to_string()
            .lines()
            .map(|line| line.trim_end().into())
            .collect();
        format!(
            "\n## {name}\n\n```text\n{}\n```\n",
            help.join("\n").trim_end()
        )
    };
    let sections: String = commands().into_iter().map(section).collect();
    assert_page(
        "commands",
        "Commands",
        &format!("{INTRODUCTION}\n{sections}"),
    );
}

#[test]
fn the_man_page_is_current() {
    let mut commands = commands().into_iter();
    let mut page = Vec::new();
    let top = Man::new(commands.next().unwrap());
    for part in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_extra_section,
    ] {
        part(&top, &mut page).unwrap();
    }
    let mut text = String::from_utf8(page)
        .unwrap()
        .replace(".SH EXTRA", ".SH EXIT STATUS")
        + ".SH COMMANDS\n";
    for command in commands {
        text += &format!(".SS {}\n", command.get_bin_name().unwrap_or_default());
        let man = Man::new(command);
        let mut page = Vec::new();
        for part in [
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ] {
            part(&man, &mut page).unwrap();
        }
        // Each part comes as a section of a page of its own.
        let page = String::from_utf8(page).unwrap();
        let lines = page.lines().filter(|line| !line.contains(".ds Aq"));
        text.extend(lines.map(|line| {
            if line.starts_with(".SH") {
                ".PP\n".to_owned()
            } else {
                format!("{line}\n")
            }
        }));
    }
    assert_current("docs/loopgen.1", &text);
}

/// loopgen itself, then every visible command, depth first.
fn commands() -> Vec<Command> {
    fn visit(command: &Command, all: &mut Vec<Command>) {
        all.push(command.clone());
        command
            .get_subcommands()
            .filter(|inner| !inner.is_hide_set())
            .for_each(|inner| visit(inner, all));
    }
    let mut top = Cli::command().term_width(110).disable_help_subcommand(true);
    top.build();
    let mut all = Vec::new();
    visit(&top, &mut all);
    all
}
