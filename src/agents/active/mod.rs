//! The loops that have been begun and have not ended: for which conversation, on what terms, and in
//! which checkouts.
//!
//! `loopgen begin` makes one active. `loopgen run` takes its terms from it, and the hooks hold the
//! agent to it.

mod begin;
mod journal;
mod work;

pub(crate) use begin::{Start, begin, begun, end, end_expired, is_begun_by_hand};
pub(crate) use journal::{Held, Holding, LoopEvent, Loops};
pub(crate) use work::{Active, Checkout, Expected, Stop, Work};

/// Ends every message that sends an agent back.
pub(crate) const WAY_OUT: &str = "If the task cannot be done, the tests contradict it or a \
    person must decide, run `loopgen hand-back \"REASON\"` and stop.";
