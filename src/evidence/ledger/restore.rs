//! A ledger only grows: what a revert has taken out is put back from history.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::io::{BufWriter, Write};

use loopgen_ir::paths;
use serde::Serialize;

use super::committed::Committed;
use super::parts::{Parts, in_project, is_part};
use super::{Ledger, TORN_LINES};
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::git::{self, Git};
use crate::base::journal::{self, Hash, ProblemKind};
use crate::base::text::short;
use crate::project;

/// How far back a run looks, if it has not looked before.
const RECENT_COMMITS: usize = 100;
const BUNDLES: &str = ".loopgen/attestations";
const MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"];

#[derive(Serialize)]
pub(crate) struct Restored {
    pub(crate) entries: usize,
    /// The commit that had them.
    pub(crate) commit: String,
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = match self.entries {
            1 => "1 entry".to_owned(),
            more => format!("{more} entries"),
        };
        let commit = short(&self.commit);
        write!(f, "put back {entries} that the ledger had in {commit}")
    }
}

impl Ledger {
    /// Puts back what recent reverts have taken out, also one that is under way. Any other loss is
    /// left for the gate to report.
    pub(crate) fn restore_recent(&self) -> Result<Vec<Restored>> {
        let git = self.git();
        let Some(head) = git.head()? else {
            return Ok(Vec::new());
        };
        let mut pen = self.pen()?;
        let mut holders = Vec::from_iter(git.is_reverting()?.then(|| head.clone()));
        if pen.notes.whole_at.as_ref() != Some(&head) {
            let mut range = vec![format!("--max-count={RECENT_COMMITS}"), head.clone()];
            range.extend(pen.notes.whole_at.iter().map(|seen| format!("^{seen}")));
            holders.extend(before_losses(&git, &range, "revert")?);
        }
        let restored = self.restore_from(&holders)?;
        // What is put back may yet be thrown away uncommitted.
        if restored.is_empty() && pen.notes.whole_at.replace(head.clone()) != Some(head) {
            pen.save()?;
        }
        Ok(restored)
    }

    /// Puts back all that HEAD's history holds, and that of a commit which is being merged.
    pub(crate) fn restore_all(&self) -> Result<Vec<Restored>> {
        let git = self.git();
        let _pen = self.pen()?;
        let mut holders = Vec::from_iter(git.head()?);
        let Some(head) = holders.first().cloned() else {
            return Ok(Vec::new());
        };
        holders.extend(git.being_merged()?);
        holders.extend(git.fork_point(&head, &git.branches()?.trunk_references())?);
        holders.extend(before_losses(&git, &[head], "")?);
        self.restore_from(&holders)
    }

    /// Makes each file that has lost a line of `commit`'s as it was there. Says whether any had.
    pub(crate) fn reset_to(&self, commit: &str) -> Result<bool> {
        let Some(committed) = Committed::find(&self.root, commit)? else {
            return Ok(false);
        };
        let _pen = self.pen()?;
        let now = self.parts()?;
        let then = committed.unlike(&now)?;
        let mut is_reset = false;
        for name in &then.names {
            if !lines_of(&then, name)?.is_subset(&lines_of(&now, name)?) {
                self.rewrite(name, &[&then], |_| true)?;
                is_reset = true;
            }
        }
        Ok(is_reset)
    }

    /// Takes conflict markers and torn lines out, and stages the files that git had in conflict.
    /// Returns what it did.
    pub(crate) fn mend(&self) -> Result<Vec<String>> {
        let _pen = self.pen()?;
        let parts = self.parts()?;
        let chain = parts.walk(|_| ())?;
        let mut torn = HashSet::new();
        let mut damaged = BTreeSet::new();
        for problem in &chain.problems {
            if let ProblemKind::Torn(hash) = problem.kind {
                torn.insert(hash);
            }
            damaged.insert(&parts.names[problem.file]);
        }
        let mut mended = BTreeMap::new();
        for name in damaged {
            let is_marker = |line: &[u8]| MARKERS.iter().any(|marker| line.starts_with(marker));
            let is_torn = |line: &[u8]| torn.contains(&Hash::of(line));
            let mut kept = self.root.read(TORN_LINES)?.unwrap_or_default();
            each_line(&parts, name, |line| {
                if is_torn(line) {
                    kept.extend([line, b"\n"].concat());
                    mended.insert(in_project(name), "set a torn line aside in");
                } else if is_marker(line) {
                    mended.insert(in_project(name), "kept both sides of the conflict in");
                }
            })?;
            if !kept.is_empty() {
                self.root.write(TORN_LINES, &kept)?;
            }
            if mended.contains_key(&in_project(name)) {
                self.rewrite(name, &[&parts], |line| !is_marker(line) && !is_torn(line))?;
            }
        }
        let git = self.git();
        for path in git.unmerged(&[paths::LEDGER, paths::BRANCH_LEDGERS])? {
            git.text(&["add", "--force", "--", &path])?;
            mended.insert(path, "kept both sides of the conflict in");
        }
        let lines = mended.iter().map(|(path, what)| format!("{what} {path}"));
        Ok(lines.collect())
    }

    fn restore_from(&self, holders: &[String]) -> Result<Vec<Restored>> {
        let mut restored = Vec::new();
        if holders.is_empty() || self.is_ignored()? {
            return Ok(restored);
        }
        for commit in holders {
            let Some(committed) = Committed::find(&self.root, commit)? else {
                continue;
            };
            let now = self.parts()?;
            let then = committed.unlike(&now)?;
            if !then.exist() {
                continue;
            }
            let chain = now.walk(|_| ())?;
            let mut lost: BTreeMap<usize, usize> = BTreeMap::new();
            then.walk(|line| {
                if !chain.holds(line.link.hash) {
                    *lost.entry(line.part).or_default() += 1;
                }
            })?;
            for part in lost.keys() {
                self.rewrite(&then.names[*part], &[&then, &now], |_| true)?;
            }
            if !lost.is_empty() {
                self.restore_bundles(commit)?;
                restored.push(Restored {
                    entries: lost.values().sum(),
                    commit: commit.clone(),
                });
            }
        }
        Ok(restored)
    }

    fn restore_bundles(&self, commit: &str) -> Result<()> {
        let git = self.git();
        let listing = git.bytes(&["ls-tree", "-rz", "--name-only", commit, "--", BUNDLES])?;
        for path in git::fields(&listing).map(String::from_utf8_lossy) {
            if !self.root.resolve(&path)?.exists() {
                let bundle = git.bytes(&["cat-file", "blob", &format!("{commit}:./{path}")])?;
                self.root.write(&path, &bundle)?;
            }
        }
        Ok(())
    }

    /// Replaces a file with the lines that it has in each of `sources` and that are `kept`, each once.
    fn rewrite(&self, name: &str, sources: &[&Parts], kept: impl Fn(&[u8]) -> bool) -> Result<()> {
        let path = self.root.resolve(&in_project(name))?;
        let failed = |error| Error::io("write", &path, &error);
        fs::create_folder(path.parent().unwrap_or(&path))?;
        let staged = project::cache_folder(&self.root, "ledger")?.join("staged");
        let mut file = BufWriter::new(std::fs::File::create(&staged).map_err(failed)?);
        let mut seen = HashSet::new();
        let mut written = Ok(());
        for source in sources {
            each_line(source, name, |line| {
                if written.is_ok() && kept(line) && seen.insert(Hash::of(line)) {
                    written = file.write_all(&[line, b"\n"].concat());
                }
            })?;
        }
        let synced = written
            .and_then(|()| file.flush())
            .and_then(|()| file.get_ref().sync_all());
        synced
            .and_then(|()| std::fs::rename(&staged, &path))
            .map_err(failed)
    }
}

fn each_line(parts: &Parts, name: &str, mut visit: impl FnMut(&[u8])) -> Result<()> {
    journal::each_line(parts.read(name)?.bytes()?, name, |_, line| {
        visit(line);
        Ok(())
    })
}

fn lines_of(parts: &Parts, name: &str) -> Result<HashSet<Hash>> {
    let mut lines = HashSet::new();
    each_line(parts, name, |line| _ = lines.insert(Hash::of(line)))?;
    Ok(lines)
}

/// The first parent of each commit in `range` that removed a file of the ledger or made one smaller,
/// and has `word` in its message.
fn before_losses(git: &Git, range: &[String], word: &str) -> Result<Vec<String>> {
    let log = "log -z --first-parent --no-show-signature --ignore-missing".split(' ');
    let mut asked: Vec<_> = log.chain(["--format=%H %P %B"]).collect();
    asked.extend(range.iter().map(String::as_str).chain(["--"]));
    let listing = git.text(&asked)?.to_lowercase();
    let parents: BTreeMap<_, _> = (listing.split('\0').filter(|commit| commit.contains(word)))
        .filter_map(|commit| commit.split(' ').next().zip(commit.split(' ').nth(1)))
        .filter(|(_, parent)| !parent.is_empty())
        .collect();
    if parents.is_empty() {
        return Ok(Vec::new());
    }
    let pairs: String = (parents.iter())
        .flat_map(|(commit, parent)| [commit, " ", parent, "\n"])
        .collect();
    let diff = "diff-tree --stdin -r --relative --no-renames --diff-filter=DM --".split(' ');
    let job = git.job(diff.chain([paths::LEDGER, paths::BRANCH_LEDGERS]));
    let raw = git::stdout("diff-tree", job.input(pairs).run()?)?;
    let raw = String::from_utf8_lossy(&raw);

    let mut parent = "";
    let mut versions = Vec::new();
    for line in raw.lines() {
        match line.split([' ', '\t']).collect::<Vec<_>>()[..] {
            [commit] => parent = parents.get(commit).unwrap_or(&""),
            [_, _, old, new, _, path] if path.strip_prefix(".loopgen/").is_some_and(is_part) => {
                versions.push((parent, old, new));
            }
            _ => {}
        }
    }
    if versions.is_empty() {
        return Ok(Vec::new());
    }
    let ids: String = (versions.iter())
        .flat_map(|(_, old, new)| [old, "\n", new, "\n"])
        .collect();
    let job = git.job(["cat-file", "--batch-check=%(objectsize)"]);
    let sizes = git::stdout("cat-file", job.input(ids).run()?)?;
    let sizes: Vec<u64> = (String::from_utf8_lossy(&sizes).lines())
        .map(|size| size.parse().unwrap_or(0))
        .collect();
    let losses = versions.iter().zip(sizes.as_chunks().0);
    let mut holders: Vec<_> = losses
        .filter(|(_, [old, new])| new < old)
        .map(|((parent, ..), _)| (*parent).to_owned())
        .collect();
    holders.dedup();
    Ok(holders)
}
