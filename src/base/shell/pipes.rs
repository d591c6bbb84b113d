//! The commands of a check that write to a pipe. A shell forgets how they end, so the verifier
//! watches them.
//!
//! `set -o pipefail` will not do: many a `/bin/sh` lacks it, it fails `yes | head -1`, and behind
//! `!` or `if` it turns a failure into a pass.

use std::ops::Range;

use super::command::{Command, Link};
use super::token::{Clause, Compound};
use super::tree::{Chain, Node, Pipeline, Script};
use super::verdict::gives_verdict;
use super::wrappers::{program_name, unwrap};

/// What a shell reports for a program that wrote to a pipe with no reader: 128 plus `SIGPIPE`.
pub(crate) const CLOSED_PIPE: i32 = 141;
/// Programs that exit 1 to say that they found nothing.
const SEARCHES: &[&str] = &[
    "ack", "ag", "egrep", "fgrep", "grep", "pgrep", "rg", "zgrep",
];

/// A stage of a pipe, other than the last, whose failure is the check's.
pub(crate) struct Writer {
    /// Where it stands in the text, up to the `|`.
    pub(crate) span: Range<usize>,
    /// Only its output is wanted, as in `test "$(lint | wc -l)" -le 20`.
    is_quoted: bool,
    /// It searches, and something else decides whether finding nothing is bad.
    may_find_nothing: bool,
    readers: Readers,
}

/// Whether the later stages of a pipe may stop reading before the end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Readers {
    ReadAll,
    MayStop,
    AreMeantToStop,
}

impl Writer {
    /// Whether ending with `status` is a failure. Python, Node and Rust programs outlive `SIGPIPE`,
    /// and exit with an error of their own: `said_broken_pipe` is whether the check printed one.
    pub(crate) fn has_failed(&self, status: i32, said_broken_pipe: bool) -> bool {
        match status {
            0 => false,
            // It could not be run at all.
            126 | 127 => true,
            CLOSED_PIPE if self.readers > Readers::ReadAll => false,
            // `xargs` passes on a 1 as 123.
            1 | 123 if self.may_find_nothing => false,
            _ => !(self.is_quoted || said_broken_pipe && self.readers == Readers::AreMeantToStop),
        }
    }
}

/// The writers to watch in `text`. There are none if the text sets `pipefail` for itself.
pub(crate) fn writers(text: &str) -> Vec<Writer> {
    writers_in(&Script::read(text))
}

pub(super) fn writers_in(script: &Script) -> Vec<Writer> {
    let sets_pipefail = |command: &Command| matches!(command.texts()[..], ["set", .., "pipefail"]);
    let mut search = Search {
        script,
        found: Vec::new(),
    };
    if !script.commands.iter().any(sets_pipefail) {
        search.list(&script.chains, Place::default());
    }
    search.found
}

/// What surrounds a pipe.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Its status chooses what runs next, as in `if a | grep x` and `a | grep x || b`.
    is_asked: bool,
    is_negated: bool,
    is_quoted: bool,
}

struct Search<'a> {
    script: &'a Script,
    found: Vec<Writer>,
}

impl Search<'_> {
    fn list(&mut self, chains: &[Chain], outer: Place) {
        let gives_up = |command: &Command| match command.texts()[..] {
            ["exit" | "return", "0"] => false,
            ["exit" | "return" | "false", ..] => true,
            _ => false,
        };
        for chain in chains.iter().filter(|chain| !chain.in_background) {
            let mut place = outer;
            let mut is_optional = false;
            for pipeline in chain.pipelines.iter().rev() {
                if !is_optional {
                    self.pipeline(pipeline, place);
                }
                if pipeline.after == Link::Or && !self.script.any(&pipeline.last, &gives_up) {
                    // With `|| true` the author has said that a failure here is none.
                    is_optional |= !self.script.any(&pipeline.last, &gives_verdict);
                    place.is_asked = true;
                }
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, outer: Place) {
        let script = self.script;
        let place = Place {
            is_negated: outer.is_negated || pipeline.negated,
            ..outer
        };
        pipeline.stages().for_each(|stage| self.node(stage, place));
        if pipeline.writers.is_empty()
            || place.is_asked && script.any(&pipeline.last, &gives_verdict)
        {
            return;
        }
        let is_sole_verdict = pipeline
            .stages()
            .filter(|stage| script.any(stage, &gives_verdict))
            .count()
            == 1;
        let must_find = is_sole_verdict && !place.is_negated && !place.is_quoted;
        let mut readers = self.readers(&pipeline.last);
        for (node, span) in pipeline.writers.iter().rev() {
            let is_search = matches!(node, Node::Simple(..)) && script.any(node, &searches);
            self.found.push(Writer {
                span: span.clone(),
                is_quoted: place.is_quoted,
                may_find_nothing: is_search && !must_find,
                readers,
            });
            readers = readers.max(self.readers(node));
        }
    }

    fn node(&mut self, node: &Node, place: Place) {
        match node {
            Node::Simple(index, inner) => {
                // An assignment ends as its substitution did.
                let is_quoted = place.is_quoted || !self.script.commands[*index].words.is_empty();
                self.list(inner, Place { is_quoted, ..place });
            }
            Node::Compound(kind, parts) => {
                for (role, chains) in parts
                    .iter()
                    .filter(|(role, _)| (*kind, *role) != (Compound::While, Clause::Condition))
                {
                    self.list(
                        chains,
                        Place {
                            is_asked: place.is_asked || *role == Clause::Condition,
                            ..place
                        },
                    );
                }
            }
            Node::Function(body) => self.node(body, Place::default()),
        }
    }

    fn readers(&self, stage: &Node) -> Readers {
        let Node::Simple(index, _) = stage else {
            return Readers::MayStop;
        };
        let words = self.script.commands[*index].texts();
        let stops_at_a_match = |word: &&str| match word.strip_prefix("--") {
            Some(long) => ["quiet", "silent", "max-count"]
                .iter()
                .any(|name| long.starts_with(name)),
            None => word.starts_with('-') && word.contains(['q', 'm']),
        };
        match words.first().map_or("", |word| program_name(word)) {
            "cat" | "sort" | "tail" | "tee" | "wc" => Readers::ReadAll,
            "head" => Readers::AreMeantToStop,
            program if SEARCHES.contains(&program) && words.iter().any(stops_at_a_match) => {
                Readers::AreMeantToStop
            }
            _ => Readers::MayStop,
        }
    }
}

fn searches(command: &Command) -> bool {
    let mut names = unwrap(&command.words)
        .iter()
        .map(|word| program_name(&word.text));
    match names.next() {
        Some("git" | "find") => names.any(|name| SEARCHES.contains(&name)),
        program => program.is_some_and(|program| SEARCHES.contains(&program)),
    }
}
