//! Whether a journal is whole: each line matches its hash, and each parent comes before its child.
//!
//! A parent is any earlier event, not the previous line, so the union of two branches' journals is whole too.

use std::collections::HashSet;

use serde::Serialize;

use super::line::{self, Flaw, Hash, Link};

/// A file that is no journal at all has a problem on every line.
const MAX_PROBLEMS: usize = 1000;

/// The outcome of checking a journal.
#[derive(Debug, Default)]
pub(crate) struct Chain {
    hashes: HashSet<Hash>,
    /// Sound events. One that a merge repeated counts once.
    pub(crate) events: usize,
    /// In order of line.
    pub(crate) problems: Vec<Problem>,
    /// The numbers of torn lines that are on the record, and so no problem.
    pub(crate) set_aside: Vec<usize>,
}

impl Chain {
    /// Whether a line has this hash, or had it before an edit that is among the problems.
    pub(crate) fn holds(&self, hash: Hash) -> bool {
        self.hashes.contains(&hash)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Problem {
    pub(crate) line: usize,
    pub(crate) kind: ProblemKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ProblemKind {
    /// The line does not match its hash.
    Edited,
    /// Its parent is not on an earlier line.
    Orphaned,
    /// It is not an object with a hash.
    Malformed,
    /// A write was cut short, and no event has put that on the record.
    Torn,
}

/// A check in progress.
#[derive(Default)]
pub(super) struct Walk {
    chain: Chain,
    last: Option<Hash>,
    torn: Vec<(usize, Hash)>,
    recorded: HashSet<Hash>,
}

impl Walk {
    /// Takes the next line, and returns its link if it is a sound event that has not been seen before.
    pub(super) fn step(&mut self, number: usize, text: &[u8]) -> Option<Link> {
        match line::check(text) {
            Ok(link) => return self.accept(number, link, text),
            Err(Flaw::Torn) => self.torn.push((number, Hash::of(text))),
            Err(Flaw::Malformed) => {
                self.chain.hashes.extend(line::claimed_hash(text));
                self.report(number, ProblemKind::Malformed);
            }
            Err(Flaw::Edited(claimed)) => {
                // One edit is one problem: the line's children are not orphans as well.
                self.chain.hashes.insert(claimed);
                self.report(number, ProblemKind::Edited);
            }
        }
        None
    }

    fn accept(&mut self, number: usize, link: Link, text: &[u8]) -> Option<Link> {
        if link.parent != self.last && link.parent.is_some_and(|parent| !self.chain.holds(parent)) {
            self.report(number, ProblemKind::Orphaned);
        }
        self.last = Some(link.hash);
        self.recorded.extend(line::sets_aside(text));
        let is_new = self.chain.hashes.insert(link.hash);
        self.chain.events += usize::from(is_new);
        is_new.then_some(link)
    }

    fn report(&mut self, line: usize, kind: ProblemKind) {
        if self.chain.problems.len() < MAX_PROBLEMS {
            self.chain.problems.push(Problem { line, kind });
        }
    }

    pub(super) fn finish(mut self) -> Chain {
        for (number, hash) in std::mem::take(&mut self.torn) {
            if self.recorded.contains(&hash) {
                self.chain.set_aside.push(number);
            } else {
                self.report(number, ProblemKind::Torn);
            }
        }
        self.chain.problems.sort_by_key(|problem| problem.line);
        self.chain
    }
}
