//! Goals: work that outlasts a conversation, shared between agents.
//!
//! ```text
//! journal ─ fold ─▶ Goal ─ outlook ─▶ go on, stop, or wait for a person
//!    ▲                └─ decide, under the same lock ─▶ one event
//!    └─────────────────────────────────────────────────────┘
//! ```
//!
//! Each change is one event, so a kill leaves all of it or none. Leases run out and quotas refill
//! by the clock alone: nothing has to be running. To show goals, open [`Goals`] and take a
//! [`GoalReport`] of each.
//!
//! Copies of a goal exchange events and edit none, so a journal may fork. `merge` puts its events
//! in one order, and `clash` settles those that were decided without knowing of each other.

mod apply;
mod branches;
mod brief;
mod checkpoint;
mod clash;
mod copy;
mod event;
mod gates;
mod hand_off;
mod merge;
mod outlook;
mod place;
mod plan;
mod proof;
mod quota;
mod refill;
mod report;
mod run_spend;
mod runner;
mod state;
mod store;
mod sync;
mod tab;
mod transfer;
mod work;

pub(crate) use event::{GoalMode, NoteKind};
pub(crate) use gates::{decide, news, waiting};
pub(crate) use outlook::{Outlook, Signal};
pub(crate) use plan::{GoalDraft, add, drop_todo, set_mode, set_quota, start};
pub(crate) use quota::{Quota, parse_period};
pub(crate) use report::{GoalReport, Review, TodoReport, TodoStatus};
pub(crate) use runner::{GoalProgress, run};
pub(crate) use state::Note;
pub(crate) use store::{GoalHandle, Goals};
pub(crate) use sync::sync;
pub(crate) use transfer::{export, import};
pub(crate) use work::{Answered, Finish, Finished, claim, done, note, release};
