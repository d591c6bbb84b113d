//! Runs workflows: agents, checks, gates and a pull request, on a branch of their own.
//!
//! ```text
//! journal ─ fold ─▶ Run ─ next ─▶ one piece of work ─▶ one event ─▶ journal
//! ```
//!
//! [`state`] is pure. [`drive`] is the loop around it, and any process can take it up from the
//! journal: the one that [`start`]ed the run, one that [`decide`]d a gate, or one that resumes it
//! after a crash.

mod admission;
mod attempts;
mod changes;
mod check;
mod clean;
mod comments;
mod commit;
mod decide;
pub(crate) mod driven;
pub(crate) mod event;
mod forecast;
mod gist;
mod github;
mod halt;
mod ignored;
mod leftovers;
mod message;
mod notify;
mod outset;
mod ports;
mod prepare;
mod progress;
mod pull_request;
mod record;
mod remote;
mod reopen;
mod report;
mod rules;
mod runner;
mod start;
pub(crate) mod state;
mod steer;
mod stop;
mod store;
mod takers;
pub(crate) mod task;
mod team_report;
pub(crate) mod transcript;
mod trespass;
mod turn;
mod working_copy;
mod workspace;

pub(crate) use changes::{changes, comment_in, comment_on, is_comment_on};
pub(crate) use clean::{Cleaned, clean, orphans};
pub(crate) use decide::{DocumentEdit, decide, edit};
pub(crate) use forecast::Forecast;
pub(crate) use halt::{RESUME, decide_halt, halted, is_halt_gate};
pub(crate) use message::HAND_BACK;
pub(crate) use outset::{Prospect, Whence};
pub(crate) use progress::RunProgress;
pub(crate) use record::commit_ledger;
pub(crate) use reopen::{Reopening, reopen};
pub(crate) use report::{RunReport, RunStatus, waiting};
pub(crate) use rules::checks_of;
pub(crate) use runner::{detach, drive};
pub(crate) use start::{StartRequest, start, start_at};
pub(crate) use steer::{pause, release, say};
pub(crate) use stop::{cancel, conversation_line, take_over};
pub(crate) use store::{RunHandle, Runs};
pub(crate) use takers::worker;
