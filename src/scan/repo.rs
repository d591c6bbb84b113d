//! The scanner's only way to a project's files: each is read and parsed once, and one that cannot
//! be becomes a warning and reads as empty.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::doc::Node;
use super::family::Manager;
use super::paths;
use super::shell_text::ShellText;
use super::task::TaskFile;
use super::walk::Inventory;
use crate::base::error::{Error, Result};
use crate::base::fs::{Confiner, Root, Text};
use crate::base::process;
use crate::base::shell::Strictness;

/// No manifest written by a person comes near this.
const MAX_BYTES: usize = 1 << 20;

type Cache<K, V> = RefCell<HashMap<K, V>>;

pub(super) struct Repo<'a> {
    source: Source<'a>,
    pub(super) inventory: Inventory,
    presence: Cache<String, bool>,
    /// Those of the folders that could be listed.
    listings: Cache<String, Rc<[String]>>,
    texts: Cache<String, Option<Rc<str>>>,
    docs: Cache<String, Rc<Node>>,
    task_files: Cache<(&'static str, String), Option<Rc<TaskFile>>>,
    managers: Cache<String, Manager>,
    /// The packages of a workspace have much the same scripts.
    shell_texts: Cache<(String, Strictness), Rc<ShellText>>,
    problems: RefCell<BTreeSet<String>>,
}

enum Source<'a> {
    Disk(Confiner<'a>),
    /// Gives text by path, and can list nothing.
    Reader(&'a dyn Fn(&str) -> Option<String>),
}

impl<'a> Repo<'a> {
    pub(super) fn on_disk(root: &'a Root, inventory: Inventory) -> Self {
        Self::new(Source::Disk(root.confiner()), inventory)
    }

    pub(super) fn through(read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self::new(Source::Reader(read), Inventory::default())
    }

    fn new(source: Source<'a>, inventory: Inventory) -> Self {
        Self {
            source,
            inventory,
            presence: Cache::default(),
            listings: Cache::default(),
            texts: Cache::default(),
            docs: Cache::default(),
            task_files: Cache::default(),
            managers: Cache::default(),
            shell_texts: Cache::default(),
            problems: RefCell::default(),
        }
    }

    pub(super) fn root(&self) -> Option<&Path> {
        match &self.source {
            Source::Disk(files) => Some(files.root.path()),
            Source::Reader(_) => None,
        }
    }

    /// Whether a file or folder is there, readable or not.
    pub(super) fn exists(&self, path: &str) -> bool {
        match self.root() {
            Some(_) if self.is_unlisted(path) => false,
            Some(root) => cached(&self.presence, path.to_owned(), || {
                root.join(path).symlink_metadata().is_ok()
            }),
            None => self.text(path).is_some(),
        }
    }

    pub(super) fn is_dir(&self, path: &str) -> bool {
        self.root().is_some_and(|root| root.join(path).is_dir())
    }

    /// Whether a script can be run by its path alone.
    pub(super) fn is_executable(&self, path: &str) -> bool {
        self.root()
            .is_some_and(|root| process::find_program(&root.join(path).to_string_lossy()).is_some())
    }

    /// The path of the first of `names` that `dir` holds.
    pub(super) fn find(&self, dir: &str, names: &[&str]) -> Option<String> {
        let found = names
            .iter()
            .find(|name| self.exists(&paths::join(dir, name)))?;
        // Where case is ignored, `makefile` finds `Makefile`; report the name that is on disk.
        let mut twins = names.iter().filter(|name| name.eq_ignore_ascii_case(found));
        let name = if twins.clone().count() > 1 {
            let listed = self.list(dir);
            twins
                .find(|name| listed.iter().any(|entry| entry == *name))
                .unwrap_or(found)
        } else {
            found
        };
        Some(paths::join(dir, name))
    }

    /// The names in `dir`, sorted.
    pub(super) fn list(&self, dir: &str) -> Rc<[String]> {
        if let Some(names) = self.listings.borrow().get(dir) {
            return Rc::clone(names);
        }
        let root = self.root().filter(|_| !self.is_unlisted(dir));
        let Some(entries) = root.and_then(|root| root.join(dir).read_dir().ok()) else {
            return Rc::default();
        };
        let mut names: Vec<_> = entries
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        cached(&self.listings, dir.to_owned(), || names.into())
    }

    /// Whether the nearest listing above `path` shows that it is not there. Most files that are
    /// looked for are not, and a workspace has hundreds of folders to look in.
    fn is_unlisted(&self, path: &str) -> bool {
        let listings = self.listings.borrow();
        let lacks = |entry: &str| {
            let names = listings.get(paths::parent(entry))?;
            let name = paths::file_name(entry);
            // A file system may take other spellings for the same name.
            let is_plain = name.is_ascii() && !matches!(name, "" | "." | "..");
            Some(is_plain && !names.iter().any(|it| it.eq_ignore_ascii_case(name)))
        };
        !path.contains(['\\', ':'])
            && !path.starts_with('/')
            && paths::ancestors(path).find_map(lacks) == Some(true)
    }

    /// The paths in `dir` whose names fit any of the wildcard `patterns`.
    pub(super) fn matching(&self, dir: &str, patterns: &[&str]) -> Vec<String> {
        let fits = |name: &&String| {
            patterns
                .iter()
                .any(|pattern| paths::wildcard(pattern, name))
        };
        self.list(dir)
            .iter()
            .filter(fits)
            .map(|name| paths::join(dir, name))
            .collect()
    }

    /// The text of a file, without a BOM and with LF line ends.
    pub(super) fn text(&self, path: &str) -> Option<Rc<str>> {
        cached(&self.texts, path.to_owned(), || {
            self.read(path).unwrap_or_else(|error| {
                self.warn(error.cause());
                None
            })
        })
    }

    /// Like [`Self::text`], for a file that may as well be a compiled program.
    pub(super) fn script(&self, path: &str) -> Option<Rc<str>> {
        self.read(path).ok().flatten()
    }

    /// The first line of `path` that holds `needle`, comment lines aside.
    pub(super) fn line_with(&self, path: &str, needle: &str) -> Option<usize> {
        let is_comment = |line: &str| {
            ["#", "//", "<!--"]
                .iter()
                .any(|mark| line.trim_start().starts_with(mark))
        };
        Some(
            self.text(path)?
                .lines()
                .position(|line| line.contains(needle) && !is_comment(line))?
                + 1,
        )
    }

    /// A file parsed as its name suggests.
    pub(super) fn doc(&self, path: &str) -> Rc<Node> {
        cached(&self.docs, path.to_owned(), || {
            let Some(text) = self.text(path) else {
                return Rc::default();
            };
            let (format, parsed) = match paths::extension(path) {
                "json" | "jsonc" => ("JSON", Node::from_json(&text)),
                "yml" | "yaml" => ("YAML", Node::from_yaml(&text)),
                "ini" | "cfg" => ("INI", Ok(Node::from_ini(&text))),
                _ => ("TOML", Node::from_toml(&text)),
            };
            Rc::new(parsed.unwrap_or_else(|cause| {
                self.warn(format!("{path} is not valid {format}: {cause}"));
                Node::default()
            }))
        })
    }

    pub(super) fn doc_in(&self, dir: &str, name: &str) -> Rc<Node> {
        self.doc(&paths::join(dir, name))
    }

    /// The tasks in `dir` of the runner that calls them `noun`.
    pub(super) fn task_file(
        &self,
        noun: &'static str,
        dir: &str,
        load: impl FnOnce() -> Option<TaskFile>,
    ) -> Option<Rc<TaskFile>> {
        cached(&self.task_files, (noun, dir.to_owned()), || {
            load().map(Rc::new)
        })
    }

    pub(super) fn manager(&self, dir: &str, find: impl FnOnce() -> Manager) -> Manager {
        cached(&self.managers, dir.to_owned(), find)
    }

    pub(super) fn shell_text(&self, text: &str, outer: Strictness) -> Rc<ShellText> {
        cached(&self.shell_texts, (text.to_owned(), outer), || {
            Rc::new(ShellText::read(text, outer))
        })
    }

    /// Notes a file that is skipped. `cause` names it.
    pub(super) fn warn(&self, cause: String) {
        self.problems.borrow_mut().insert(cause);
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        self.problems
            .borrow()
            .union(&self.inventory.unreadable)
            .map(|cause| format!("{cause}; the scan went on without it"))
            .collect()
    }

    fn read(&self, path: &str) -> Result<Option<Rc<str>>> {
        let text = match &self.source {
            Source::Reader(read) => read(path),
            Source::Disk(_) if self.is_unlisted(path) => None,
            Source::Disk(files) => files
                .read(path)?
                .map(|bytes| decode(&bytes, path))
                .transpose()?,
        };
        if text.as_ref().is_some_and(|text| text.len() > MAX_BYTES) {
            return Err(Error::new(format!(
                "{path} is larger than {} MiB",
                MAX_BYTES >> 20
            )));
        }
        Ok(text.map(|text| {
            text.trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .replace('\r', "\n")
                .into()
        }))
    }
}

/// A name in Latin-1 in some comment is no reason to skip a file that is only read.
fn decode(bytes: &[u8], path: &str) -> Result<String> {
    match Text::decode(bytes, path) {
        Ok(text) => Ok(text.content),
        Err(error) if bytes.contains(&0) => Err(error),
        Err(_) => Ok(Text::decode_lossily(bytes).content),
    }
}

fn cached<K: Eq + Hash, V: Clone>(cache: &Cache<K, V>, key: K, make: impl FnOnce() -> V) -> V {
    if let Some(value) = cache.borrow().get(&key) {
        return value.clone();
    }
    let value = make();
    cache.borrow_mut().insert(key, value.clone());
    value
}
