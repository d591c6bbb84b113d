//! Whether a ledger can be believed: its chain is whole, and it has lost nothing that was
//! committed.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::journal::{self, Chain, Hash, Link, ProblemKind};
use crate::base::text::short;
use crate::evidence::ledger::{Committed, Entry, Ledger, Line, Parts};

/// The first entry that cannot be read: the name of its file, its line, and why.
pub(super) type Unreadable = Option<(String, usize, String)>;

const MISSING: &str = "missing";
const NOT_COMPARED: &str = "not-compared";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Integrity {
    pub(crate) path: String,
    pub(crate) intact: bool,
    pub(crate) entries: usize,
    pub(crate) problems: Vec<Problem>,
    /// The numbers of torn lines that a run has put on the record.
    pub(crate) set_aside: Vec<usize>,
    /// The commits whose ledgers this one was compared with.
    pub(crate) compared_with: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Problem {
    pub(crate) kind: &'static str,
    pub(crate) line: Option<usize>,
    /// The file, and the line if there is one.
    pub(crate) place: String,
    pub(crate) message: String,
    pub(crate) help: String,
    #[serde(skip)]
    torn: Option<Hash>,
}

/// Checks the project's ledger, and compares it with the one where HEAD left `base`, or else with
/// HEAD's.
pub(crate) fn verify(root: &Root, base: Option<&str>) -> Result<Integrity> {
    let committed = Committed::anchor(root, base)?;
    let parts = Ledger::open(root)?.parts()?;
    let chain = parts.walk(|_| ())?;
    let mut integrity = Integrity::of(&chain, &parts);
    if let Some(committed) = committed {
        integrity.compare(&chain, &parts, &committed)?;
    }
    Ok(integrity)
}

/// For reports: judges a ledger as [`verify`] does, and shows `visit` each entry once. Those that
/// were committed and are gone come last, so that cutting off failures improves no figure.
///
/// `project` is the one that it is the ledger of. With none, git cannot vouch for it.
pub(super) fn survey(
    parts: &Parts,
    project: Option<&Root>,
    mut visit: impl FnMut(Link, Entry),
) -> Result<Integrity> {
    survey_lines(parts, project, |line, _| {
        journal::parse(line.text).map(|entry| visit(line.link, entry))
    })
}

/// The same for a `visit` that reads each line itself, or says why it cannot. It is also told whether
/// the line is one that is gone.
pub(super) fn survey_lines(
    parts: &Parts,
    project: Option<&Root>,
    mut visit: impl FnMut(&Line<'_>, bool) -> Result<(), String>,
) -> Result<Integrity> {
    let (chain, mut integrity) = read_lines(parts, |line| visit(line, false))?;
    let mut compare = || {
        let Some(committed) = project.map_or(Ok(None), |root| Committed::anchor(root, None))?
        else {
            return Ok(());
        };
        integrity.recover(&chain, parts, &committed, |line| drop(visit(line, true)))
    };
    match compare() {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => {
            integrity.report(
                NOT_COMPARED,
                (parts.label.clone(), None),
                &format!("it cannot be compared with git: {}", error.cause()),
                "`loopgen audit verify` in that project says more",
            );
        }
        Ok(()) => {}
    }
    Ok(integrity)
}

/// Checks a ledger's chain, and shows `visit` each sound entry once.
pub(super) fn read(
    parts: &Parts,
    mut visit: impl FnMut(Link, Entry),
) -> Result<(Chain, Integrity)> {
    read_lines(parts, |line| {
        journal::parse(line.text).map(|entry| visit(line.link, entry))
    })
}

fn read_lines(
    parts: &Parts,
    mut visit: impl FnMut(&Line<'_>) -> Result<(), String>,
) -> Result<(Chain, Integrity)> {
    let mut unreadable = None;
    let chain = parts.walk(|line| {
        if let Err(why) = visit(&line) {
            unreadable.get_or_insert_with(|| (parts.names[line.part].clone(), line.number, why));
        }
    })?;
    let mut integrity = Integrity::of(&chain, parts);
    integrity.report_unreadable(unreadable);
    Ok((chain, integrity))
}

impl Integrity {
    /// What to call it, since it may be more files than one.
    pub(crate) fn name(&self) -> String {
        match self.path.split_once(':') {
            Some((commit, _)) => format!("the ledger of {commit}"),
            None => "the ledger".to_owned(),
        }
    }

    pub(super) fn report_unreadable(&mut self, unreadable: Unreadable) {
        if let Some((name, line, why)) = unreadable {
            self.report(
                "unreadable",
                (Parts::label_beside(&self.path, &name), Some(line)),
                &format!("the entry cannot be read: {why}"),
                "upgrade loopgen, if a newer one wrote it",
            );
        }
    }

    pub(super) fn of(chain: &Chain, parts: &Parts) -> Self {
        const RESTORE: &str =
            "restore the ledger from git; `git log -p` on it shows who changed what";
        const RUN: &str =
            "the next `loopgen run` sets a torn line aside, or else `loopgen audit repair` does";
        let mut integrity = Self {
            path: parts.label.clone(),
            intact: true,
            entries: chain.events,
            problems: Vec::new(),
            set_aside: chain.set_aside.clone(),
            compared_with: Vec::new(),
        };
        for problem in &chain.problems {
            let (kind, message, help) = match problem.kind {
                ProblemKind::Edited => (
                    "edited",
                    "the entry was edited: it does not match its hash",
                    RESTORE,
                ),
                ProblemKind::Orphaned => (
                    "orphaned",
                    "the entry's parent does not come before it",
                    "after a revert, run `loopgen audit repair`; otherwise restore the ledger from git",
                ),
                ProblemKind::Malformed => (
                    "malformed",
                    "the line is not an entry",
                    "after a merge conflict, run `loopgen audit repair`; otherwise restore the ledger from git",
                ),
                ProblemKind::NotUtf8 => (
                    "malformed",
                    "the line is not UTF-8",
                    "save the ledger as UTF-8, or restore it from git",
                ),
                ProblemKind::Torn(_) => ("torn", "the line is torn: a write was cut short", RUN),
            };
            let reported = integrity.report(
                kind,
                (
                    parts.label_of(&parts.names[problem.file]),
                    Some(problem.line),
                ),
                message,
                help,
            );
            if let ProblemKind::Torn(hash) = problem.kind {
                reported.torn = Some(hash);
            }
        }
        integrity
    }

    /// Reports the entries of `committed` that this ledger, with `chain` and `parts`, has lost.
    pub(super) fn compare(
        &mut self,
        chain: &Chain,
        parts: &Parts,
        committed: &Committed,
    ) -> Result<()> {
        self.recover(chain, parts, committed, |_| ())
    }

    /// Whether it has lost entries that were committed.
    pub(super) fn has_lost_entries(&self) -> bool {
        self.problems.iter().any(|problem| problem.kind == MISSING)
    }

    /// Whether git failed to say what was committed.
    pub(super) fn is_uncompared(&self) -> bool {
        self.problems.iter().any(|it| it.kind == NOT_COMPARED)
    }

    /// Like [`compare`](Self::compare), and shows `visit` each lost entry.
    fn recover(
        &mut self,
        chain: &Chain,
        parts: &Parts,
        committed: &Committed,
        mut visit: impl FnMut(&Line<'_>),
    ) -> Result<()> {
        self.compared_with.push(committed.commit.clone());
        let then = committed.unlike(parts)?;
        let mut lost = Vec::new();
        then.walk(|line| {
            if !chain.holds(line.link.hash) {
                lost.push((line.part, line.number));
                visit(&line);
            }
        })?;
        let Some((part, line)) = lost.first() else {
            return Ok(());
        };
        let commit = short(&committed.commit);
        let message = match lost.len() {
            1 => format!("1 entry is missing: line {line} of the ledger in {commit}"),
            more => {
                format!("{more} entries are missing, from line {line} of the ledger in {commit}")
            }
        };
        let help = "run `loopgen audit repair`, which puts them back, and commit the ledger";
        self.report(
            MISSING,
            (parts.label_of(&then.names[*part]), None),
            &message,
            help,
        );
        Ok(())
    }

    /// Withdraws the torn lines that a later state of this ledger has put on the record.
    pub(super) fn excuse_torn_lines(&mut self, later: &Chain) {
        self.problems
            .retain(|problem| !problem.torn.is_some_and(|torn| later.has_set_aside(torn)));
        self.intact = self.problems.is_empty();
    }

    fn report(
        &mut self,
        kind: &'static str,
        (file, line): (String, Option<usize>),
        message: &str,
        help: &str,
    ) -> &mut Problem {
        let place = line.map_or_else(|| file.clone(), |line| format!("{file}:{line}"));
        self.intact = false;
        self.problems.push_mut(Problem {
            kind,
            line,
            place,
            message: message.into(),
            help: help.into(),
            torn: None,
        })
    }
}
