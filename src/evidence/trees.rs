//! A project's files as of a commit or as they are on disk, less loopgen's records, and what
//! differs between two.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use loopgen_ir::{Loop, Project, paths};

pub(crate) use super::change::Change;
pub(super) use super::change::verb;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root, Text};
use crate::base::git::{self, Bulk, Files, Git, GitPath, Mode, Object, Scratch, Witness};
use crate::base::memo::locked;
use crate::evidence::environment::Checkout;
use crate::project::{self, records};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;
const KEPT_COMMITS: usize = 2;

/// A larger file is read anew each time.
const MAX_KEPT_BYTES: usize = 64 << 10;

/// Takes snapshots of the repository that holds a project. They are good for as long as this lives.
pub(crate) struct Trees {
    pub(crate) root: Root,
    pub(crate) git: Git,
    pub(super) scratch: Scratch,
    /// The project's folder, from the top of the repository.
    pub(super) folder: GitPath,
    /// The last commits that were read, by id. A run asks for its base and for HEAD several times.
    commits: Mutex<VecDeque<(String, Snapshot)>>,
    /// The files that were read one by one, by id. Each check asks for the same few.
    blobs: Mutex<HashMap<String, Vec<u8>>>,
}

/// The whole repository, not the project's folder alone: checks are free to read what lies beside
/// it.
#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub(super) files: Files,
    /// Those outside the records stay in `files`, since only rules that are trusted may excuse a
    /// path.
    pub(super) state_files: BTreeSet<GitPath>,
    pub(super) untracked: BTreeSet<GitPath>,
    /// Those that git tracks and the disk lacks.
    pub(super) deleted: Vec<GitPath>,
    /// Files of the project that a sparse checkout keeps off the disk.
    pub(super) absent: BTreeSet<GitPath>,
    /// The records that git has, or would commit.
    pub(super) records: BTreeSet<GitPath>,
    witness: Option<Arc<Witness>>,
}

impl Snapshot {
    pub(crate) fn has(&self, path: &GitPath) -> bool {
        self.files.contains_key(path)
    }

    /// Each `package.json`, which a workspace-wide command may reach.
    pub(super) fn manifests(&self) -> impl Iterator<Item = (&GitPath, &Object)> {
        let files = self.files.iter();
        files.filter(|(path, _)| path.parts().next_back() == Some(b"package.json"))
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&GitPath) -> bool) {
        self.files.retain(|path, _| keep(path));
    }
}

impl Trees {
    pub(crate) fn open(root: &Root) -> Result<Self> {
        Self::with_git(root, Git::open(root.path())?)
    }

    /// `git` is at the top of the working tree. What cancels it cancels all that is done with these
    /// trees.
    pub(crate) fn with_git(root: &Root, git: Git) -> Result<Self> {
        let folder = root
            .path()
            .strip_prefix(git.folder())
            .map(GitPath::from_native)
            .map_err(|_| {
                Error::new(format!(
                    "git puts the working tree at {}, away from the project",
                    git.folder().display()
                ))
                .help("unset `core.worktree`")
            })?;
        Ok(Self {
            root: root.clone(),
            scratch: Scratch::new(&git)?,
            git,
            folder,
            commits: Mutex::default(),
            blobs: Mutex::default(),
        })
    }

    /// These trees and their snapshots, for short work that must finish although it has been
    /// cancelled.
    pub(crate) fn uncancellable(&self) -> Self {
        Self {
            root: self.root.clone(),
            git: self.git.uncancellable(),
            scratch: self.scratch.uncancellable(),
            folder: self.folder.clone(),
            commits: Mutex::default(),
            blobs: Mutex::default(),
        }
    }

    /// The project's folder as entries name it: empty for the top of the repository.
    pub(crate) fn folder(&self) -> String {
        self.folder.to_string()
    }

    /// What is on disk now, as it would be committed.
    pub(crate) fn working(&self) -> Result<Snapshot> {
        self.working_with(Bulk::Stored)
    }

    /// The same for less work, where no patch is to be made of it.
    pub(crate) fn working_lightly(&self) -> Result<Snapshot> {
        self.working_with(Bulk::LeftOnDisk)
    }

    /// Whether the working tree is sure to be as it was when `snapshot` was taken of it.
    pub(crate) fn is_still(&self, snapshot: &Snapshot) -> Result<bool> {
        let is_record = |path: &GitPath| self.is_record_on_disk(path);
        (snapshot.witness.as_ref()).map_or(Ok(false), |it| it.saw_no_change(&is_record))
    }

    fn working_with(&self, bulk: Bulk) -> Result<Snapshot> {
        let records = RefCell::new(BTreeSet::new());
        let working = self.scratch.working(bulk, &|path| {
            let is_record = self.is_record_on_disk(path);
            records.borrow_mut().extend(is_record.then(|| path.clone()));
            is_record
        })?;
        let is_ours = |path: &GitPath| path.below(&self.folder).is_some();
        if !self.folder.is_empty() && !working.files.keys().any(is_ours) {
            let message = format!(
                "git sees no file in {}, so it cannot tell what changed there",
                self.folder
            );
            return Err(
                Error::new(message).help("stop ignoring that folder, or run `git init` in it")
            );
        }
        Ok(Snapshot {
            state_files: self.state_files(
                project::load(&self.root)
                    .ok()
                    .map(|loaded| loaded.project)
                    .as_ref(),
            ),
            absent: working.absent.into_iter().filter(is_ours).collect(),
            files: working.files,
            untracked: working.untracked,
            deleted: working.deleted,
            records: records.into_inner(),
            witness: working.witness.map(Arc::new),
        })
    }

    /// What a commit holds.
    pub(crate) fn commit(&self, revision: &str) -> Result<Snapshot> {
        let id = match revision {
            id if git::is_id(id) => id.to_owned(),
            name => self.git.require_commit(name)?,
        };
        if let Some((_, snapshot)) = locked(&self.commits).iter().find(|it| it.0 == id) {
            return Ok(snapshot.clone());
        }
        let listed = self.scratch.files(&format!("{id}^{{commit}}"));
        let mut files = listed.or_else(|error| self.git.require_commit(&id).and(Err(error)))?;
        let is_record = |path: &&GitPath| self.is_record(path, |other| files.contains_key(other));
        let records: BTreeSet<_> = files.keys().filter(is_record).cloned().collect();
        // Both are in order, and a team's ledger has thousands of files.
        let mut ahead = records.iter().peekable();
        files.retain(|path, _| ahead.next_if_eq(&path).is_none());
        let mut snapshot = Snapshot {
            files,
            records,
            ..Snapshot::default()
        };
        // A loop file that does not load moves no state file. Whoever needs its rules will hear
        // why.
        snapshot.state_files =
            self.state_files(self.loop_file(&snapshot, revision).ok().flatten().as_ref());
        let mut commits = locked(&self.commits);
        commits.truncate(KEPT_COMMITS - 1);
        commits.push_front((id, snapshot.clone()));
        Ok(snapshot)
    }

    /// This working tree, as far as `snapshot` has its packages.
    pub(crate) fn checkout(&self, snapshot: &Snapshot) -> Checkout {
        Checkout::new(&self.git, &self.root, snapshot.files.keys())
    }

    /// The id that evidence is bound to. It is the same before and after the work is committed.
    pub(crate) fn hash(&self, snapshot: &Snapshot) -> Result<String> {
        let counts = |path: &GitPath| {
            !snapshot.state_files.contains(path) && !snapshot.absent.contains(path)
        };
        self.scratch
            .hash(snapshot.files.iter().filter(|(path, _)| counts(path)))
    }

    /// Git's one line about the way from `old` to `new`. It leaves out untracked bulk.
    pub(crate) fn summary(
        &self,
        old: &Snapshot,
        new: &Snapshot,
        changes: &[Change],
    ) -> Result<String> {
        let is_stored = |object: &Object| !self.scratch.is_left_on_disk(object);
        let mut stored = changes
            .iter()
            .filter(|change| change.old.iter().chain(&change.new).all(is_stored))
            .map(|Change { path, .. }| (path, [old, new].map(|side| side.files.get(path))))
            .peekable();
        match stored.peek() {
            Some(_) => self.scratch.summary(stored),
            None => Ok(String::new()),
        }
    }

    /// Every path that differs, inside submodules too. Records are not changes.
    pub(crate) fn changes(&self, old: &Snapshot, new: &Snapshot) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.compare(&GitPath::default(), &old.files, &new.files, &mut changes)?;
        // Only the old side may say which are state files, or naming a file as one would hide what
        // is done to it.
        changes.retain(|change| !old.state_files.contains(&change.path));
        Ok(changes)
    }

    /// The way from `old` to `new` as a patch, untracked files included. What `rules` forbid is
    /// left out.
    pub(crate) fn patch(
        &self,
        old: &Snapshot,
        new: &Snapshot,
        rules: &Loop,
        options: &[&str],
    ) -> Result<Vec<u8>> {
        let guard = rules.permissions.unwritable().guard();
        // Seen from the project, a path beside it starts with `..`, so only patterns that hold at
        // any depth match.
        let is_open = |path: &GitPath| {
            guard
                .forbids(&path.seen_from(&self.folder).lossy().replace("../", "_/"))
                .is_none()
        };
        let is_shown =
            |(path, _): &(&GitPath, &Object)| !old.state_files.contains(*path) && is_open(path);
        let hash = |snapshot: &Snapshot| self.scratch.store(snapshot.files.iter().filter(is_shown));
        self.scratch.patch(&hash(old)?, &hash(new)?, options)
    }

    /// What a changed file held before and after.
    pub(crate) fn both_sides(&self, change: &Change) -> Result<[Option<Vec<u8>>; 2]> {
        let contents = self.contents(std::iter::once(change))?;
        Ok([&change.old, &change.new].map(|side| contents.get(&side.as_ref()?.id).cloned()))
    }

    /// The loop file in a snapshot, if it has one. Errors say that it is the one at `revision`.
    pub(crate) fn loop_file(&self, snapshot: &Snapshot, revision: &str) -> Result<Option<Project>> {
        self.loop_file_at(snapshot, &self.path(paths::LOOP_FILE), revision)
    }

    pub(super) fn loop_file_at(
        &self,
        snapshot: &Snapshot,
        path: &GitPath,
        revision: &str,
    ) -> Result<Option<Project>> {
        let Some(bytes) = self.read(snapshot, path)? else {
            return Ok(None);
        };
        let name = format!("{revision}:{path}");
        Ok(Some(
            project::parse(&name, &Text::decode(&bytes, &name)?.content)?.project,
        ))
    }

    /// The bytes of a file, through any links that stay inside the snapshot.
    pub(super) fn read(&self, snapshot: &Snapshot, path: &GitPath) -> Result<Option<Vec<u8>>> {
        let real = self.follow(snapshot, path)?;
        match real.and_then(|real| snapshot.files.get_key_value(&real)) {
            Some((real, object)) if object.mode != Mode::Repository => {
                self.blob(real, object).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Where `path` leads, whether or not anything is there. `None` if that is outside the
    /// repository.
    pub(super) fn follow(&self, snapshot: &Snapshot, path: &GitPath) -> Result<Option<GitPath>> {
        let backwards = |path: &GitPath| path.parts().rev().map(<[u8]>::to_vec).collect::<Vec<_>>();
        let mut real = GitPath::default();
        let mut ahead = backwards(path);
        let mut links = 0;
        while let Some(part) = ahead.pop() {
            let next = match part.as_slice() {
                b"." => continue,
                b".." => real.parent(),
                _ => Some(real.join(part)),
            };
            let Some(next) = next else { return Ok(None) };
            match snapshot
                .files
                .get(&next)
                .filter(|object| object.mode == Mode::Link)
            {
                None => real = next,
                Some(link) => {
                    let target = self.blob(&next, link)?;
                    links += 1;
                    if target.starts_with(b"/") || links > MAX_LINKS {
                        return Ok(None);
                    }
                    ahead.extend(backwards(&target.as_slice().into()));
                }
            }
        }
        Ok(Some(real))
    }

    /// The old and new contents of changed files, by id.
    pub(super) fn contents<'a>(
        &self,
        changes: impl Iterator<Item = &'a Change>,
    ) -> Result<HashMap<String, Vec<u8>>> {
        let objects = changes.flat_map(|change| change.old.iter().chain(&change.new));
        self.scratch.read(
            objects
                .filter(|object| object.mode != Mode::Repository)
                .map(|object| object.id.as_str()),
        )
    }

    /// A path of the project, from the top of the repository.
    pub(super) fn path(&self, relative: impl AsRef<[u8]>) -> GitPath {
        self.folder.join(relative)
    }

    /// A path of the repository, as people in the project's folder would write it.
    pub(super) fn name(&self, path: &GitPath) -> String {
        path.seen_from(&self.folder).to_string()
    }

    /// Other projects' records are left out too, or each run in a monorepo would make its
    /// neighbours' evidence stale.
    pub(super) fn is_record(&self, path: &GitPath, exists: impl Fn(&GitPath) -> bool) -> bool {
        if !path.parts().any(|part| part == paths::HOME.as_bytes()) {
            return false;
        }
        let is_record_of = |folder: &GitPath| {
            path.below(folder)
                .is_some_and(|inside| records::is_outside_tree(&inside.lossy()))
        };
        is_record_of(&self.folder)
            || std::iter::successors(path.parent(), GitPath::parent)
                .any(|folder| is_record_of(&folder) && exists(&folder.join(paths::LOOP_FILE)))
    }

    pub(super) fn is_record_on_disk(&self, path: &GitPath) -> bool {
        self.is_record(path, |other| self.git.on_disk(other).exists())
    }

    /// A loop's state file, if it was moved out of the records.
    pub(super) fn state_file(&self, spec: &Loop) -> Option<GitPath> {
        (!records::is_outside_tree(&spec.state_file)).then(|| self.path(&spec.state_file))
    }

    /// `files`, and those of every repository among them that is on this machine.
    pub(super) fn with_inner_files(&self, files: &Files) -> Result<Files> {
        let mut all = Files::new();
        let mut ahead: Vec<_> = files.clone().into_iter().collect();
        while let Some((path, object)) = ahead.pop() {
            if object.mode == Mode::Repository {
                let inner = self
                    .scratch
                    .files_within(&path, &object.id)?
                    .unwrap_or_default();
                ahead.extend(
                    inner
                        .into_iter()
                        .map(|(file, object)| (path.join(file), object)),
                );
            }
            all.insert(path, object);
        }
        Ok(all)
    }

    fn state_files(&self, project: Option<&Project>) -> BTreeSet<GitPath> {
        project
            .iter()
            .flat_map(|project| &project.loops)
            .map(|spec| self.path(&spec.state_file))
            .collect()
    }

    /// Reads in one go files that are about to be asked for.
    pub(super) fn read_ahead<'a>(
        &self,
        files: impl Iterator<Item = (&'a GitPath, &'a Object)>,
    ) -> Result<()> {
        self.add_blobs(&mut locked(&self.blobs), files)
    }

    fn blob(&self, path: &GitPath, object: &Object) -> Result<Vec<u8>> {
        let mut blobs = locked(&self.blobs);
        self.add_blobs(&mut blobs, std::iter::once((path, object)))?;
        let bytes = blobs.remove(&object.id).unwrap_or_default();
        if bytes.len() <= MAX_KEPT_BYTES {
            blobs.insert(object.id.clone(), bytes.clone());
        }
        Ok(bytes)
    }

    /// Git is spared the files that are the same on disk.
    fn add_blobs<'a>(
        &self,
        blobs: &mut HashMap<String, Vec<u8>>,
        files: impl Iterator<Item = (&'a GitPath, &'a Object)>,
    ) -> Result<()> {
        let mut lacking = Vec::new();
        for (path, object) in files {
            if blobs.contains_key(&object.id) {
                continue;
            }
            let on_disk = fs::read(&self.git.on_disk(path), "").ok().flatten();
            match on_disk.filter(|bytes| object.holds(bytes)) {
                Some(bytes) => _ = blobs.insert(object.id.clone(), bytes),
                None => lacking.push(object.id.as_str()),
            }
        }
        blobs.extend(self.scratch.read(lacking)?);
        Ok(())
    }

    fn compare(
        &self,
        folder: &GitPath,
        old: &Files,
        new: &Files,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let differs = |path: &&GitPath| old.get(*path) != new.get(*path);
        for inside in old
            .keys()
            .chain(new.keys())
            .filter(differs)
            .collect::<BTreeSet<_>>()
        {
            let path = folder.join(inside);
            let old = old.get(inside);
            let new = new.get(inside);
            let within = |side: Option<&Object>| match side {
                Some(Object {
                    mode: Mode::Repository,
                    id,
                }) => self.scratch.files_within(&path, id),
                _ => Ok(Some(Files::new())),
            };
            let inner = within(old)?.zip(within(new)?);
            changes.push(Change {
                path: path.clone(),
                name: self.name(&path),
                old: old.cloned(),
                new: new.cloned(),
                opaque: inner.is_none(),
            });
            if let Some((old, new)) = inner {
                self.compare(&path, &old, &new, changes)?;
            }
        }
        Ok(())
    }
}
