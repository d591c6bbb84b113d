//! loopgen compiles one description of how coding agents may work in a repository into the files that each agent
//! loads, then holds the agents to it.
//!
//! The command line is this crate's interface. To read loop files or render outputs from Rust, use `loopgen-ir` and
//! `loopgen-adapters`.

// Layers, lowest first. A module uses only those above it in this list; see docs/architecture.md.

mod clock;
mod error;
mod fs;
mod hash;
mod journal;
mod page;
mod process;
mod shell;
mod text;

mod git;

mod catalog;
mod demo;
mod scan;

mod attest;
mod budget;
mod gate;
mod ledger;
mod project;

mod engine;
mod plan;
mod verify;

mod audit;
mod doctor;

mod drafter;
mod hook;
mod workflow;

mod goal;

mod cli;

#[cfg(any(test, fuzzing))]
mod fuzz;

pub use cli::main;
#[cfg(fuzzing)]
pub use fuzz::exercise;
