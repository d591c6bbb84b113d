//! The real binary, run as a user would run it: in folders that mirror those of `src/`.
//!
//! On Windows, it has only the tests that `e2e/wine/run` has shown to pass there.

// Some of what tests share serves only those that need Unix.
#![cfg_attr(windows, allow(dead_code, unused_imports))]
// A failed step of a test should fail the test.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod agents {
    pub(crate) mod doctor;
    pub(crate) mod enforce;
    #[cfg(unix)]
    pub(crate) mod engines;
    pub(crate) mod hook {
        #[cfg(unix)]
        pub(crate) mod conversations;
        pub(crate) mod guard;
        pub(crate) mod lines;
        #[cfg(unix)]
        pub(crate) mod old_failures;
        pub(crate) mod secrets;
        #[cfg(unix)]
        pub(crate) mod shortcuts;
        pub(crate) mod stop;
        #[cfg(unix)]
        pub(crate) mod worktrees;
    }
    #[cfg(unix)]
    pub(crate) mod restore;
}

#[cfg(unix)]
mod cli {
    pub(crate) mod terminal;
}

mod compile {
    pub(crate) mod apply;
    #[cfg(unix)]
    pub(crate) mod apply_prompts;
    pub(crate) mod check;
    pub(crate) mod clean;
    pub(crate) mod formatters;
    pub(crate) mod import;
    pub(crate) mod minimal;
    pub(crate) mod outputs;
    pub(crate) mod packages;
    pub(crate) mod personal;
    pub(crate) mod preview;
    pub(crate) mod recovery;
    pub(crate) mod revisions;
    pub(crate) mod rules;
    pub(crate) mod servers;
}

mod evidence {
    #[cfg(unix)]
    pub(crate) mod attest;
    #[cfg(unix)]
    pub(crate) mod audit {
        pub(crate) mod action;
        pub(crate) mod aggregate;
        pub(crate) mod check;
        pub(crate) mod ledger;
        pub(crate) mod simulation;
        pub(crate) mod target;
        pub(crate) mod teamwork;
    }
    pub(crate) mod review;
    pub(crate) mod run {
        #[cfg(unix)]
        pub(crate) mod branch;
        pub(crate) mod by_test;
        pub(crate) mod code;
        #[cfg(unix)]
        pub(crate) mod environment;
        pub(crate) mod forbidden;
        #[cfg(unix)]
        pub(crate) mod git;
        #[cfg(unix)]
        pub(crate) mod packages;
        #[cfg(unix)]
        pub(crate) mod packages_random;
        #[cfg(unix)]
        pub(crate) mod parallel;
        #[cfg(unix)]
        pub(crate) mod reuse;
        #[cfg(unix)]
        pub(crate) mod rules;
        #[cfg(unix)]
        pub(crate) mod secrets;
        #[cfg(unix)]
        pub(crate) mod status;
        pub(crate) mod tree;
        pub(crate) mod verdict;
        #[cfg(unix)]
        pub(crate) mod warnings;
        #[cfg(unix)]
        pub(crate) mod weakening;
    }
}

mod project {
    pub(crate) mod catalog;
    pub(crate) mod loop_file;
    pub(crate) mod plugins;
    pub(crate) mod release;
    pub(crate) mod selection;
    #[cfg(unix)]
    pub(crate) mod team {
        pub(crate) mod membership;
        pub(crate) mod policy;
        pub(crate) mod report;
    }
}

mod scan {
    pub(crate) mod commands;
    pub(crate) mod packages;
    pub(crate) mod update;
}

mod support {
    pub(crate) mod agents;
    pub(crate) mod app;
    pub(crate) mod chat;
    pub(crate) mod clones;
    pub(crate) mod crew;
    pub(crate) mod fixtures;
    pub(crate) mod sandbox;
    pub(crate) mod shop;
    pub(crate) mod till;
    #[cfg(unix)]
    mod unix;
    #[cfg(windows)]
    mod windows;
    pub(crate) mod workspace;

    #[cfg(unix)]
    use unix as system;
    #[cfg(windows)]
    use windows as system;
}

#[cfg(unix)]
mod web {
    pub(crate) mod app;
    pub(crate) mod evidence;
    pub(crate) mod setup;
    pub(crate) mod workflows;
}

#[cfg(unix)]
mod work {
    pub(crate) mod decide;
    pub(crate) mod driven {
        pub(crate) mod faults;
        pub(crate) mod guards;
        pub(crate) mod iterations;
        pub(crate) mod server;
        pub(crate) mod undo;
    }
    pub(crate) mod goal {
        pub(crate) mod checkpoint;
        pub(crate) mod example;
        pub(crate) mod hand_off;
        pub(crate) mod lifecycle;
        pub(crate) mod run;
        pub(crate) mod sync;
        pub(crate) mod sync_faults;
        pub(crate) mod sync_random;
        pub(crate) mod todo;
        pub(crate) mod todo_checks;
        pub(crate) mod todo_races;
        pub(crate) mod todo_spend;
        pub(crate) mod transfer;
    }
    pub(crate) mod inbox;
    pub(crate) mod needs;
    pub(crate) mod workflow {
        pub(crate) mod attempts;
        pub(crate) mod branch;
        pub(crate) mod catalog;
        pub(crate) mod changes;
        pub(crate) mod clean;
        pub(crate) mod file;
        pub(crate) mod kills;
        pub(crate) mod limits;
        pub(crate) mod outset;
        pub(crate) mod pull_request;
        pub(crate) mod recovery;
        pub(crate) mod remarks;
        pub(crate) mod reopen;
        pub(crate) mod run;
        pub(crate) mod set_ups;
        pub(crate) mod steering;
        pub(crate) mod surroundings;
        pub(crate) mod waits;
    }
}

#[cfg(unix)]
mod released;
#[cfg(unix)]
mod repository;

#[test]
fn every_test_file_is_a_module() {
    let declared = include_str!("main.rs");
    for entry in ignore::Walk::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli")) {
        let path = entry.unwrap().into_path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.extension().is_some_and(|extension| extension == "rs") && name != "main" {
            let folder = path
                .parent()
                .unwrap()
                .file_name()
                .unwrap()
                .to_str()
                .unwrap();
            let block = declared
                .split_once(&format!("mod {folder} {{"))
                .filter(|_| !path.parent().unwrap().ends_with("tests/cli"));
            assert!(
                block
                    .map_or(declared, |(_, rest)| rest)
                    .contains(&format!("mod {name};")),
                "{name} is never run"
            );
        }
    }
}
