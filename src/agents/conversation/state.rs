//! What is kept about a conversation. It is no evidence, and what cannot be read is begun afresh.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use loopgen_ir::{Permissions, paths};
use serde::{Deserialize, Serialize};

use crate::agents::active::Stop;
use crate::base::git::{GitPath, Uncommitted, Versions};
use crate::evidence::ledger::Entry;
use crate::evidence::verify::{Fingerprint, Rules};

/// Every tool call reads this, so it stays small.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct State {
    /// The agent's own id for it.
    pub(crate) id: String,
    pub(crate) agent: String,
    /// Whether the hook before a tool has ever been called. Until then it may be switched off, and
    /// all that changes in a turn counts as the conversation's.
    pub(crate) is_heard: bool,
    /// When it last set out to run `loopgen hand-back`.
    pub(crate) hands_back: Option<Timestamp>,
    /// The stops of this turn that were sent back.
    pub(crate) stops: Vec<Stop>,
    /// What the person was last told.
    pub(crate) line: Option<String>,
    pub(crate) places: Vec<Place>,
    /// Worktrees that it set out to make.
    pub(crate) expected: Vec<PathBuf>,
    /// The stashes that it has seen.
    pub(crate) stashes: BTreeMap<String, Stash>,
    /// If it has set out to make one since it last saw them, the work of others that was there.
    pub(crate) stashing: Option<BTreeSet<GitPath>>,
    pub(super) saved: Vec<Saved>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stash {
    /// The paths with the work of others, if the conversation made it. Otherwise all are.
    pub(crate) found: Option<BTreeSet<GitPath>>,
    pub(crate) is_applied: bool,
}

/// The project in one checkout.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Place {
    pub(crate) folder: PathBuf,
    pub(crate) turn: Option<Turn>,
    /// When each path was last named by a tool call that writes, or found to be the conversation's.
    pub(super) claims: BTreeMap<GitPath, Timestamp>,
    /// The project's, when the turn opened.
    pub(super) permissions: Option<Permissions>,
    /// Whether the loop file is among the conversation's changes.
    pub(crate) has_edited_rules: bool,
}

/// Its times are the machine's, which are compared with those of files.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Turn {
    pub(super) opened: Timestamp,
    /// The last call that could write.
    pub(super) last_call: Option<Timestamp>,
    /// When each command began that could write anything.
    pub(super) commands: Vec<Timestamp>,
    /// Why the working tree could not be read.
    pub(crate) trouble: Option<String>,
}

/// A working tree that files can be brought back from.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) number: usize,
    pub(super) at: Timestamp,
    pub(super) folder: PathBuf,
}

/// The rest of a [`Place`], which is read only when a turn opens or closes.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Work {
    /// The working tree at the last look.
    pub(crate) tree: Uncommitted,
    /// How many steps HEAD had then taken.
    pub(super) steps: usize,
    /// Each path that the conversation has changed, as it found it.
    pub(crate) own: BTreeMap<GitPath, Versions>,
    /// The paths to which it has brought the work of others, out of a stash.
    pub(crate) unstashed: BTreeSet<GitPath>,
    /// Whether this turn has installed packages or merged, so that a test which fails without its
    /// edits need not have failed before.
    pub(crate) has_moved_its_base: bool,
    /// Whether nothing that it has changed is at fault, or waits for a person.
    pub(crate) is_settled: bool,
    /// The last commits that this turn made.
    pub(super) just_made: Vec<String>,
    /// The commits that it made.
    pub(super) made: BTreeSet<String>,
    /// The commit that the turn began at, if `own` then held nothing older.
    pub(crate) plain_base: Option<String>,
    /// When the turn opened, by the ledger's clock.
    pub(crate) since: Timestamp,
    /// The default loop, if there is one.
    pub(crate) rules: Option<Rules>,
    /// Why the loop file did not load when the turn began.
    pub(crate) unloaded: Option<String>,
    pub(crate) fingerprint: Option<Fingerprint>,
    /// Whether it has changed something that has not been judged.
    pub(crate) is_due: bool,
    /// Whether it has in this turn.
    pub(crate) is_fresh: bool,
    pub(crate) last: Option<Judged>,
}

/// The latest verdict.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Judged {
    /// Of the tree that it is about. Empty once something outside the tree may have changed.
    pub(crate) digest: String,
    pub(crate) entry: Entry,
    pub(crate) feedback: String,
}

impl Place {
    /// The rules that still hold, whatever the loop file now says.
    pub(crate) fn pinned(&self) -> Option<&Permissions> {
        self.permissions
            .as_ref()
            .filter(|_| self.has_edited_rules || self.turn.is_some())
    }

    /// Whether it has, or a call of this turn has set out to.
    pub(crate) fn may_have_edited_rules(&self) -> bool {
        let opened = self
            .turn
            .as_ref()
            .map_or(Timestamp::MAX, |turn| turn.opened);
        let mut claims = self.claims.iter().filter(|(_, at)| **at >= opened);
        self.has_edited_rules
            || claims.any(|(path, _)| path.as_bytes().ends_with(paths::LOOP_FILE.as_bytes()))
    }
}

impl Work {
    /// Whether `path` holds uncommitted work that is not the conversation's.
    pub(crate) fn is_found_work(&self, path: &GitPath) -> bool {
        self.unstashed.contains(path)
            || self.tree.files.get(path).is_some_and(|now| {
                self.own
                    .get(path)
                    .is_none_or(|found| !found.is_clean() && found.committed == now.committed)
            })
    }
}
