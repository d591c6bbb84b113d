//! The files that a ledger is made of: `audit.jsonl`, and those that branches have added to `audit/`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use loopgen_ir::paths;
use tempfile::TempDir;

use super::entry::Entry;
use crate::base::error::{Error, Result};
use crate::base::fs::is_absent;
use crate::base::journal::{Chain, Journal, Link, Reader, Walk};

pub(super) const FIRST: &str = "audit.jsonl";
pub(super) const FOLDER: &str = "audit";
const ENDING: &str = ".jsonl";
/// How much of its first entry's id ends the name of a branch's file.
pub(super) const ID_CHARS: usize = 8;

pub(crate) struct Parts {
    /// What people are told that the first is called.
    pub(crate) label: String,
    first: PathBuf,
    folder: PathBuf,
    /// From `.loopgen/`. The first need not exist, and the others follow it from old to new.
    pub(crate) names: Vec<String>,
    /// For a name and a blob's id, how many lines of the file are that blob.
    pub(super) starts: RefCell<HashMap<(String, String), Option<usize>>>,
    /// Holds the files, if they are copies.
    temporary: Option<TempDir>,
}

/// A sound entry, as it is stored.
pub(crate) struct Line<'a> {
    /// The index of its file.
    pub(crate) part: usize,
    pub(crate) number: usize,
    pub(crate) link: Link,
    pub(crate) text: &'a [u8],
}

impl Parts {
    /// The ledger at `file`. Only one that has the usual name has a folder beside it.
    pub(crate) fn beside(file: &Path, label: &str) -> Result<Self> {
        let folder = Some(file.with_file_name(FOLDER)).filter(|_| file.ends_with(FIRST));
        Self::new(file.to_owned(), folder.unwrap_or_default(), label).listed()
    }

    pub(super) fn new(first: PathBuf, folder: PathBuf, label: &str) -> Self {
        Self {
            label: label.to_owned(),
            first,
            folder,
            names: vec![FIRST.to_owned()],
            starts: RefCell::default(),
            temporary: None,
        }
    }

    pub(super) fn listed(mut self) -> Result<Self> {
        let files = match self.folder.read_dir() {
            Ok(files) => files,
            Err(error) if is_absent(&error) => return Ok(self),
            Err(error) => return Err(Error::io("list", &self.folder, &error)),
        };
        let names = (files.flatten())
            .filter(|file| file.file_type().is_ok_and(|kind| kind.is_file()))
            .filter_map(|file| Some(format!("{FOLDER}/{}", file.file_name().to_str()?)));
        self.names.extend(names.filter(|name| is_part(name)));
        self.names[1..].sort_unstable();
        Ok(self)
    }

    pub(super) fn lasting_as(mut self, folder: TempDir) -> Self {
        self.temporary = Some(folder);
        self
    }

    pub(crate) fn exist(&self) -> bool {
        self.names.len() > 1 || self.first.exists()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        match name.split_once('/') {
            Some((_, file)) => self.folder.join(file),
            None => self.first.clone(),
        }
    }

    pub(crate) fn label_of(&self, name: &str) -> String {
        Self::label_beside(&self.label, name)
    }

    pub(crate) fn label_beside(first: &str, name: &str) -> String {
        match first.strip_suffix(FIRST) {
            Some(home) => format!("{home}{name}"),
            None => first.to_owned(),
        }
    }

    pub(super) fn journal(&self, name: &str) -> Journal<Entry> {
        Journal::new(self.path(name), self.label_of(name))
    }

    pub(super) fn read(&self, name: &str) -> Result<Reader<Entry>> {
        self.journal(name).read()
    }

    /// Checks them all as one chain, and shows `visit` each sound entry once.
    pub(crate) fn walk(&self, mut visit: impl FnMut(Line<'_>)) -> Result<Chain> {
        let mut walk = Walk::default();
        for (part, name) in self.names.iter().enumerate() {
            // What a branch's file follows is left behind by a cherry-pick, so only its name vouches
            // that it has its first line.
            let opening = first_id(name).map(|id| format!("\"entryId\":\"{id}"));
            walk.file(
                self.read(name)?.bytes()?,
                &self.label_of(name),
                opening.as_deref(),
                |number, link, text| {
                    visit(Line {
                        part,
                        number,
                        link,
                        text,
                    });
                },
            )?;
        }
        Ok(walk.finish())
    }
}

/// Whether a path from `.loopgen/` is a file of the ledger.
pub(crate) fn is_part(name: &str) -> bool {
    match name.split_once('/') {
        Some((folder, file)) => folder == FOLDER && file.ends_with(ENDING) && !file.contains('/'),
        None => name == FIRST,
    }
}

/// From the project's folder.
pub(super) fn in_project(name: &str) -> String {
    format!("{}/{name}", paths::HOME)
}

fn first_id(name: &str) -> Option<&str> {
    let (_, id) = name.strip_suffix(ENDING)?.rsplit_once('-')?;
    (id.len() == ID_CHARS).then_some(id)
}
