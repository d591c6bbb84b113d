//! The pages of the manual that are generated from the code. Each has a test that fails when the
//! page is stale, and rewrites it under `UPDATE_GENERATED=1`.

mod action;
mod adapters;
mod built_in;
mod commands;
mod default_paths;
mod examples;
mod keys;
mod kinds;
mod page;
