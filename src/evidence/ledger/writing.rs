//! Which of the ledger's files an entry goes to.
//!
//! Forges merge without merge drivers, so no two branches may write the same file. The default
//! branch has `audit.jsonl`. Any other writes a file of its own until that could have been
//! committed, and then starts another: whatever is then merged, squashed, picked or reverted, a
//! file is either there whole or not at all.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::time::Duration;

use loopgen_ir::paths;
use serde::{Deserialize, Serialize};

use super::committed::Committed;
use super::parts::{FIRST, FOLDER, ID_CHARS, Parts, in_project};
use super::{Entry, Ledger, Mode, NOTES, TORN_LINES};
use crate::base::error::{Error, Result};
use crate::base::fs::Stamp;
use crate::base::git::{self, Git};
use crate::base::hash::sha256;
use crate::base::journal::{self, Appended, Hash};
use crate::base::process::{Cancellation, FileLock};
use crate::project;

const MAX_NAME_CHARS: usize = 40;

/// What this checkout remembers of the ledger. Without it, it starts a new file.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Notes {
    /// The file that it wrote last, and where HEAD then stood.
    file: String,
    position: String,
    /// The [`Pen::signs`] at that time.
    signs: String,
    /// The commit whose history had lost no entry.
    pub(super) whole_at: Option<String>,
}

/// The right to change the ledger's files.
pub(super) struct Pen<'a> {
    ledger: &'a Ledger,
    pub(super) notes: Notes,
    _lock: FileLock,
}

impl Ledger {
    pub(super) fn pen(&self) -> Result<Pen<'_>> {
        let folder = project::cache_folder(&self.root, "ledger")?;
        let lock = FileLock::take_unless(
            &Cancellation::NEVER,
            &folder.join("write.lock"),
            Duration::MAX,
        )?;
        let notes = std::fs::read(folder.join("notes.json")).unwrap_or_default();
        Ok(Pen {
            ledger: self,
            notes: serde_json::from_slice(&notes).unwrap_or_default(),
            _lock: lock.ok_or(Error::Interrupted)?,
        })
    }

    /// Whether git would leave the ledger's files out of a commit.
    pub(crate) fn is_ignored(&self) -> Result<bool> {
        let other = format!("{}/any.jsonl", paths::BRANCH_LEDGERS);
        let paths = [
            self.root.confine(paths::LEDGER)?,
            self.root.confine(&other)?,
        ];
        let asked = self.git().ask(&["check-ignore", &paths[0], &paths[1]]);
        Ok(asked?.is_some())
    }
}

impl Pen<'_> {
    pub(super) fn save(&self) -> Result<()> {
        let file = self.ledger.root.resolve(NOTES)?;
        let bytes = serde_json::to_vec(&self.notes).unwrap_or_default();
        std::fs::write(&file, bytes).map_err(|error| Error::io("write", &file, &error))
    }

    pub(super) fn append(&mut self, entry: &Entry) -> Result<Appended> {
        let parts = self.ledger.parts_unlisted()?;
        let Some(branch) = self.unshared_branch(entry)? else {
            return self.append_to(&parts, FIRST, entry, None);
        };
        let position = self.position(&branch)?;
        let last = Some(self.notes.file.clone())
            .filter(|name| super::is_part(name) && parts.path(name).is_file());
        let open = last.clone().filter(|_| self.notes.position == position);
        let signs = self.signs(&parts, entry)?;
        let name = match open {
            Some(name) if self.notes.signs == signs => name,
            // A workflow commits its entry, whatever git ignores.
            _ if entry.mode != Mode::Workflow && self.ledger.is_ignored()? => {
                return self.append_to(&parts, FIRST, entry, None);
            }
            open => {
                let moved = self.take_uncommitted(&parts, &branch, entry)?;
                moved.or(open).unwrap_or_else(|| file_name(&branch, entry))
            }
        };
        let mut ends = Vec::new();
        for earlier in last.iter().map(String::as_str).chain([FIRST]) {
            ends.extend(parts.read(earlier)?.end());
        }
        let appended = self.append_to(&parts, &name, entry, ends.first().map(|end| end.0))?;
        self.notes.file = name;
        self.notes.position = position;
        self.notes.signs = signs;
        self.save().map(|()| appended)
    }

    fn append_to(
        &self,
        parts: &Parts,
        name: &str,
        entry: &Entry,
        follows: Option<Hash>,
    ) -> Result<Appended> {
        let torn = self.ledger.root.resolve(TORN_LINES)?;
        let journal = parts.journal(name).keeping_torn_lines_in(torn);
        journal.lock()?.append_to_merged(entry, follows)
    }

    /// The name of the branch, if an entry that git sees must have a file of its own.
    fn unshared_branch(&self, entry: &Entry) -> Result<Option<String>> {
        let root = &self.ledger.root;
        if git::tops(root.path()).next().is_none() {
            return Ok(None);
        }
        let branches = self.ledger.git().branches()?;
        let own = branches.checked_out().map(|own| own.name.as_str());
        // Work often moves to a branch after a conversation, and nobody runs anything there.
        let may_move = entry.mode == Mode::Conversation && branches.has_remote();
        let is_shared = branches.is_default(own) && !may_move;
        Ok((!is_shared).then(|| own.unwrap_or("detached").to_owned()))
    }

    /// Changes with every commit, also with one that is then undone.
    fn position(&self, branch: &str) -> Result<String> {
        let git = self.ledger.git();
        let log = git.internal_path("logs/HEAD")?.metadata();
        let steps = log.map_or_else(|_| git.steps() as u64, |log| log.len());
        let head = git.head()?.unwrap_or_default();
        Ok(format!("{branch} {head} {steps}"))
    }

    /// Changes with what else decides an entry's file, so that git need not be asked each time: the
    /// entries that could move, and what git stages and ignores.
    fn signs(&self, parts: &Parts, entry: &Entry) -> Result<String> {
        let home = self.ledger.root.path().join(paths::HOME);
        let top = git::tops(&home).next().unwrap_or(&home);
        let mut signs = Git::at(top).uncancellable().settings_signs()?;
        signs.extend(home.ancestors().map(|folder| folder.join(".gitignore")));
        signs.push(parts.path(FIRST));
        let stamps: Vec<_> = signs.iter().map(|path| Stamp::of(path)).collect();
        Ok(sha256(format!("{:?} {stamps:?}", entry.mode)))
    }

    /// Entries that were made on the default branch, and came along to this one before they were
    /// staged, move to a file of its own. Returns its name.
    fn take_uncommitted(
        &self,
        parts: &Parts,
        branch: &str,
        next: &Entry,
    ) -> Result<Option<String>> {
        let root = &self.ledger.root;
        let git = self.ledger.git();
        let path = parts.path(FIRST);
        if !path.is_file() || root.confine(paths::LEDGER)? != paths::LEDGER {
            return Ok(None);
        }
        let asked = [
            "--no-optional-locks",
            "status",
            "--porcelain",
            "-uall",
            "--",
        ];
        let status = git.text(&[&asked[..], &[paths::LEDGER]].concat())?;
        let committed = match status.get(..2) {
            Some("??") => 0,
            Some(" M") => match Committed::find(root, "HEAD")? {
                Some(head) if head.lines_in(parts, FIRST)?.is_some() => head.blobs[FIRST].size,
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        let failed = |error| Error::io("move entries out of", paths::LEDGER, &error);
        let opened = File::options().read(true).write(true).open(&path);
        let mut file = opened.map_err(failed)?;
        let mut lines = Vec::new();
        file.lock().map_err(failed)?;
        file.seek(SeekFrom::Start(committed)).map_err(failed)?;
        file.read_to_end(&mut lines).map_err(failed)?;
        let first = lines.split(|byte| *byte == b'\n').next();
        let Some(Ok(mut first)) = first.map(journal::parse::<Entry>) else {
            return Ok(None);
        };
        first.timestamp = next.timestamp;
        let name = file_name(branch, &first);
        // The copy comes first. An entry that is in two files counts once.
        root.write(&in_project(&name), &lines)?;
        match committed {
            0 => std::fs::remove_file(&path).map_err(failed)?,
            size => file.set_len(size).map_err(failed)?,
        }
        Ok(Some(name))
    }
}

/// Names sort from old to new.
fn file_name(branch: &str, first: &Entry) -> String {
    let plain = |text: &str, length| -> String {
        let keep = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let chars = text.chars().map(keep).take(length);
        chars.collect::<String>().to_ascii_lowercase()
    };
    format!(
        "{FOLDER}/{}-{}-{}.jsonl",
        first.timestamp.strftime("%Y%m%d-%H%M%S%3f"),
        plain(branch, MAX_NAME_CHARS),
        plain(&first.entry_id, ID_CHARS)
    )
}
