//! The ledger as evidence: whether it is whole, what it adds up to, and whether it lets a change
//! merge.

mod aggregate;
mod attested;
mod brief;
mod commits;
mod digest;
mod filter;
mod integrity;
mod log;
mod merge_gate;
mod summary;
mod trends;

pub(crate) use aggregate::{Aggregate, DASHBOARD, aggregate};
pub(crate) use attested::{Attestations, refuse_editable_root, verify_attestations};
pub(crate) use brief::{Brief, Effort, Source, StepPlace};
pub(crate) use commits::{CommitEvidence, Tested, commits};
pub(crate) use digest::{Digest, pulse};
pub(crate) use filter::Filter;
pub(crate) use integrity::{Integrity, verify};
pub(crate) use log::{Logged, log, the_one};
pub(crate) use merge_gate::{Finding, Requirements, check};
pub(crate) use summary::{Tally, summarize};
pub(crate) use trends::{Figures, KindCount, OwnRun, TestCount, Trends};
