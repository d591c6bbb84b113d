//! Task runners: anything that gives a name to shell lines. Each one can read its file, recognise a
//! call to itself, and spell one.

mod cargo;
mod composer;
mod deno;
mod just;
mod make;
mod make_variables;
mod mise;
mod nox;
mod npm;
mod pre_commit;
mod pyproject;
mod rake;
mod reading;
mod runner;
mod taskfile;
mod tox;

pub(super) use make::Make;
pub(super) use pre_commit::PreCommit;
pub(super) use reading::option;
pub(super) use runner::{Absent, Runner, TaskCall};

use super::tools;

/// Of two tasks that rank the same, that of the earlier runner wins.
pub(super) const RUNNERS: &[&dyn Runner] = &[
    &npm::Npm,
    &deno::Deno,
    &composer::Composer,
    &Make,
    &just::Just,
    &taskfile::Taskfile,
    &mise::Mise,
    &cargo::Aliases,
    &rake::Rake,
    &pyproject::Hatch,
    &pyproject::Pdm,
    &pyproject::Poe,
    &tox::Tox,
    &nox::Nox,
    &PreCommit,
];

pub(super) fn recognise(words: &[&str]) -> Option<(&'static dyn Runner, TaskCall)> {
    let (first, args) = words.split_first()?;
    let program = tools::program(first);
    RUNNERS
        .iter()
        .find_map(|runner| Some((*runner, runner.call(program, args)?)))
}
