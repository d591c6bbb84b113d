//! Reads and hashes trees with an index and an object folder of its own, so that `.git` may be
//! read-only.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::settings::Settings;
use super::{Files, Git, GitPath, Mode, Object, fields, line, printed_path, stdout, tree_id};
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::memo::locked;
use crate::base::process::{End, Job};

/// Each of these could otherwise make git overlook an edit or a name, or write to the repository.
const SETTINGS: &[&str] = &[
    "core.checkStat=default",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.protectHFS=false",
    "core.protectNTFS=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "index.sparse=false",
];

/// What it writes lasts only as long as it and its clones do.
#[derive(Clone)]
pub(crate) struct Scratch {
    pub(super) git: Git,
    shared: Arc<Shared>,
}

struct Shared {
    folder: TempDir,
    /// The repositories whose objects can be read.
    borrowed: Mutex<BTreeMap<PathBuf, PathBuf>>,
    /// The files of the objects that were only hashed.
    on_disk: Mutex<HashMap<String, PathBuf>>,
    /// Those of each working tree.
    settings: Mutex<BTreeMap<PathBuf, Settings>>,
}

impl Scratch {
    pub(crate) fn new(git: &Git) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        // Copies of changed files pass through here, and they may be secrets.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder
            .prefix("loopgen-")
            .tempdir()
            .map_err(|error| Error::io("make a folder in", std::env::temp_dir(), &error))?;
        let scratch = Self {
            git: Settings::default().without_hooks(git),
            shared: Arc::new(Shared {
                folder,
                borrowed: Mutex::default(),
                on_disk: Mutex::default(),
                settings: Mutex::default(),
            }),
        };
        scratch.borrow_objects(git)?;
        Ok(scratch)
    }

    /// The same objects, through calls that finish although the work has been cancelled.
    pub(crate) fn uncancellable(&self) -> Self {
        Self {
            git: self.git.uncancellable(),
            ..self.clone()
        }
    }

    /// The files of a commit or a tree.
    pub(crate) fn files(&self, id: &str) -> Result<Files> {
        let listed = self.run(
            &self.git,
            &["ls-tree", "-r", "-z", "--full-tree", id],
            Vec::new(),
        )?;
        let file =
            |field| split_listing(field).map(|([mode, _, id], path)| (path, Object::new(mode, id)));
        fields(&listed).map(file).collect()
    }

    /// The files of the repository at `path` as of `id`, or `None` if this machine does not have
    /// that commit.
    pub(crate) fn files_within(&self, path: &GitPath, id: &str) -> Result<Option<Files>> {
        self.nested(&self.git, path)?;
        let known = self
            .job(&self.git, &["cat-file", "-e", id])
            .env("GIT_NO_LAZY_FETCH", "1")
            .run()?;
        if known.end == End::Interrupted {
            return Err(Error::Interrupted);
        }
        known.succeeded().then(|| self.files(id)).transpose()
    }

    /// The id that git gives a tree of these files, which are in the order of their paths.
    pub(crate) fn hash<'a>(
        &self,
        files: impl IntoIterator<Item = (&'a GitPath, &'a Object)>,
    ) -> Result<String> {
        let files: Vec<_> = files.into_iter().collect();
        tree_id::of(&files).map_or_else(|| self.store(files), Ok)
    }

    /// The contents of blobs, by id. A large file that was left on the disk has none.
    pub(crate) fn read<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<String, Vec<u8>>> {
        let mut request = Vec::new();
        let mut blobs = HashMap::new();
        for id in ids {
            let file = locked(&self.shared.on_disk).get(id).cloned();
            match file {
                None => request.extend(id.bytes().chain([b'\n'])),
                Some(file) if let Ok(target) = file.read_link() => {
                    blobs.insert(id.to_owned(), target.into_os_string().into_encoded_bytes());
                }
                Some(file) => blobs.extend(
                    fs::read(&file, "")
                        .ok()
                        .flatten()
                        .map(|bytes| (id.to_owned(), bytes)),
                ),
            }
        }
        if request.is_empty() {
            return Ok(blobs);
        }
        let output = self.run(&self.git, &["cat-file", "--batch"], request)?;
        let mut rest = output.as_slice();
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let header = line(&rest[..end]);
            let size = header
                .split(' ')
                .nth(2)
                .and_then(|size| size.parse::<usize>().ok());
            let Some((content, after)) =
                size.and_then(|size| rest[end + 1..].split_at_checked(size))
            else {
                let help = "fetch what this clone lacks, or check it with `git fsck`";
                return Err(Error::new(format!("git cannot read an object: {header}")).help(help));
            };
            blobs.insert(
                header.split(' ').next().unwrap_or_default().to_owned(),
                content.to_vec(),
            );
            rest = after.get(1..).unwrap_or_default();
        }
        Ok(blobs)
    }

    pub(crate) fn is_left_on_disk(&self, object: &Object) -> bool {
        locked(&self.shared.on_disk).contains_key(&object.id)
    }

    /// Notes where `files` can be read, unless one of `stored` has the same content.
    pub(super) fn leave_on_disk(&self, git: &Git, files: &Files, stored: &Files) {
        if files.is_empty() {
            return;
        }
        let mut on_disk = locked(&self.shared.on_disk);
        on_disk.extend(
            files
                .iter()
                .map(|(path, object)| (object.id.clone(), git.on_disk(path))),
        );
        for object in stored.values() {
            on_disk.remove(&object.id);
        }
    }

    /// Those of `ids` that no repository here has.
    pub(crate) fn lacking<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<BTreeSet<String>> {
        let request: Vec<u8> = ids
            .into_iter()
            .flat_map(|id| id.bytes().chain([b'\n']))
            .collect();
        let answers = line(&self.run(&self.git, &["cat-file", "--batch-check"], request)?);
        Ok(answers
            .lines()
            .filter_map(|answer| answer.strip_suffix(" missing"))
            .map(str::to_owned)
            .collect())
    }

    /// A blob as git would check it out at `path`.
    pub(crate) fn checked_out(&self, path: &GitPath, id: &str) -> Result<Vec<u8>> {
        let place = format!("--path={}", path.lossy());
        self.run(
            &self.git,
            &["cat-file", "--filters", &place, id],
            Vec::new(),
        )
    }

    /// The tree of two commits' merge. `None` if they conflict, or git is older than 2.38.
    pub(crate) fn merged(&self, ours: &str, theirs: &str) -> Result<Option<String>> {
        let merge = ["merge-tree", "--write-tree", ours, theirs];
        let finished = self.job(&self.git, &merge).run()?;
        Ok(finished.succeeded().then(|| line(&finished.stdout)))
    }

    /// Makes the objects in `folder` readable.
    pub(crate) fn borrow_folder(&self, folder: &Path) -> Result<()> {
        self.borrow(folder, || Ok(folder.to_owned()))
    }

    /// The difference between two trees as a patch. `options` are `git diff`'s.
    pub(crate) fn patch(&self, old: &str, new: &str, options: &[&str]) -> Result<Vec<u8>> {
        let args = [
            "diff-tree",
            "-r",
            "--patch",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules",
        ];
        // Git would spell a name that is not ASCII in octal, and may be set to unmark empty lines.
        let plain = [
            "-c",
            "core.quotePath=false",
            "-c",
            "diff.suppressBlankEmpty=false",
        ];
        let all = [&plain[..], &args, options, &[old, new]].concat();
        stdout("diff-tree", self.job(&self.git, &all).run()?)
    }

    /// Which of `paths` would be ignored if the `.gitignore` files were those in `files`, and by
    /// which file.
    pub(crate) fn ignored_in(
        &self,
        files: &Files,
        paths: &[GitPath],
    ) -> Result<BTreeMap<GitPath, GitPath>> {
        let lists: BTreeMap<_, _> = paths
            .iter()
            .flat_map(|path| std::iter::successors(path.parent(), GitPath::parent))
            .filter_map(|folder| files.get_key_value(&folder.join(".gitignore")))
            .filter(|(_, list)| matches!(list.mode, Mode::File | Mode::Executable))
            .collect();
        let contents = self.read(lists.values().map(|list| list.id.as_str()))?;
        let stage =
            tempfile::tempdir_in(self.folder()).map_err(|error| self.cannot_write(&error))?;
        for (path, list) in lists {
            let content = contents.get(&list.id).map_or(&[][..], Vec::as_slice);
            self.write(&stage.path().join(path.to_native()), content)?;
        }
        // The leading `./` keeps a name that starts with `:` from being read as pathspec magic.
        let input: Vec<u8> = paths
            .iter()
            .flat_map(|path| [b"./", path.as_bytes(), b"\0"].concat())
            .collect();
        let repository = printed_path(&self.git.bytes(&["rev-parse", "--absolute-git-dir"])?);
        let found = self
            .job(
                &self.git.in_folder(stage.path()),
                &["check-ignore", "--no-index", "--verbose", "-z", "--stdin"],
            )
            .env("GIT_DIR", repository)
            .env("GIT_WORK_TREE", stage.path())
            .input(input)
            .run()?;
        let output = if found.end == End::Exited(1) {
            found.stdout
        } else {
            stdout("check-ignore", found)?
        };
        let all: Vec<&[u8]> = fields(&output).collect();
        let ignored = all
            .as_chunks()
            .0
            .iter()
            .filter(|[_, _, pattern, _]| !pattern.starts_with(b"!"));
        Ok(ignored
            .map(|&[list, _, _, path]| {
                (path.strip_prefix(b"./").unwrap_or(path).into(), list.into())
            })
            .collect())
    }

    /// The repository that is checked out at `path` below `outer`, if there is one. Its objects
    /// become readable.
    pub(super) fn nested(&self, outer: &Git, path: &GitPath) -> Result<Option<Git>> {
        let folder = outer.on_disk(path);
        if folder.is_symlink() || !folder.join(".git").exists() {
            return Ok(None);
        }
        let inner = outer
            .in_folder(&folder)
            .find_top()?
            .filter(|inner| inner.folder() == folder);
        inner
            .iter()
            .try_for_each(|inner| self.borrow_objects(inner))?;
        Ok(inner)
    }

    pub(super) fn run(&self, git: &Git, args: &[&str], input: Vec<u8>) -> Result<Vec<u8>> {
        stdout(
            args.first().unwrap_or(&""),
            self.job(git, args).input(input).run()?,
        )
    }

    pub(super) fn folder(&self) -> &Path {
        self.shared.folder.path()
    }

    /// Each working tree is asked for them once.
    pub(crate) fn settings(&self, git: &Git) -> Result<Settings> {
        let mut all = locked(&self.shared.settings);
        Ok(match all.entry(git.folder().to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => unknown.insert(Settings::of(git)?).clone(),
        })
    }

    /// A call that sees these objects, and no index.
    pub(super) fn job(&self, git: &Git, args: &[&str]) -> Job {
        git.job(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .env("GIT_INDEX_FILE", self.folder().join("no-index"))
            .env("GIT_OBJECT_DIRECTORY", self.folder())
    }

    fn borrow_objects(&self, git: &Git) -> Result<()> {
        self.borrow(git.folder(), || git.internal_path("objects"))
    }

    fn borrow(&self, owner: &Path, objects: impl FnOnce() -> Result<PathBuf>) -> Result<()> {
        let mut borrowed = locked(&self.shared.borrowed);
        if borrowed.contains_key(owner) {
            return Ok(());
        }
        borrowed.insert(owner.to_owned(), objects()?);
        let list: Vec<u8> = borrowed
            .values()
            .flat_map(|objects| quoted_line(objects))
            .collect();
        self.write(&self.folder().join("info/alternates"), &list)
    }

    /// Nothing here outlives the process, so nothing is synced.
    fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        let folder = path.parent().unwrap_or(self.folder());
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(path, content))
            .map_err(|error| self.cannot_write(&error))
    }

    fn cannot_write(&self, error: &std::io::Error) -> Error {
        Error::io("write in", self.folder(), error)
    }
}

/// Splits a line of `ls-tree` or `ls-files` into the words before its tab and the path after it.
pub(super) fn split_listing<const N: usize>(field: &[u8]) -> Result<([&str; N], GitPath)> {
    let split = || {
        let tab = field.iter().position(|byte| *byte == b'\t')?;
        let words: Vec<&str> = std::str::from_utf8(&field[..tab])
            .ok()?
            .split(' ')
            .collect();
        Some((words.try_into().ok()?, GitPath::from(&field[tab + 1..])))
    };
    split().ok_or_else(|| {
        Error::new(format!(
            "git listed a file in an unknown form: {}",
            GitPath::from(field)
        ))
    })
}

/// A path in the C-style quotes that a list of alternates allows.
fn quoted_line(path: &Path) -> Vec<u8> {
    let escaped = path
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .flat_map(|byte| match byte {
            b'"' | b'\\' => vec![b'\\', *byte],
            b'\n' => b"\\n".to_vec(),
            _ => vec![*byte],
        });
    std::iter::once(b'"')
        .chain(escaped)
        .chain(*b"\"\n")
        .collect()
}
