//! A collection of YAML files with an id each. For one id, the project's own wins, then the team's,
//! then a built-in.

use std::borrow::Cow;
use std::collections::BTreeMap;

use include_dir::Dir;
use loopgen_ir::yaml::Document;
use loopgen_ir::{check_id, suggest};
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::project::team::{Kind, Team};

pub(crate) struct Shelf {
    /// What messages call an item.
    pub(crate) noun: &'static str,
    pub(crate) built_in: Dir<'static>,
    /// Where a project keeps its own.
    pub(crate) folder: &'static str,
    /// Which of a team's files belong here.
    pub(crate) shared: Kind,
}

/// A file on a [`Shelf`], not yet parsed, so that a broken one troubles only those who use it.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) id: String,
    pub(crate) origin: Origin,
    /// What messages call the file.
    pub(crate) file: String,
    /// As much of it as can be read.
    pub(crate) text: Cow<'static, str>,
    /// The one of the same id whose place it takes.
    pub(crate) hidden: Option<Box<Item>>,
    /// What is wrong with the file, whatever it says: its name, its encoding, or a twin.
    flaw: Option<Error>,
}

impl Item {
    pub(crate) fn document(&self) -> Result<Document<'_>> {
        match &self.flaw {
            Some(flaw) => Err(flaw.clone()),
            None => Ok(Document::new(&self.file, &self.text)),
        }
    }

    /// The text from which an edit starts.
    pub(crate) fn editable(&self) -> String {
        match self.origin {
            Origin::BuiltIn => self.source(),
            _ => self.text.to_string(),
        }
    }

    /// The file, ready to be saved elsewhere: without the line that tells editors where its schema
    /// is.
    pub(crate) fn source(&self) -> String {
        // YAML also ends a line at a lone CR, so what follows one is no part of the comment.
        let is_hint = |line: &str| {
            line.starts_with("# yaml-language-server:") && !line.trim_end().contains('\r')
        };
        self.text
            .split_inclusive('\n')
            .filter(|line| !is_hint(line))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Origin {
    BuiltIn,
    Team,
    Project,
}

impl Origin {
    /// As in "`x` is the team's workflow".
    pub(crate) fn whose(self) -> &'static str {
        match self {
            Self::BuiltIn => "a built-in",
            Self::Team => "the team's",
            Self::Project => "the project's own",
        }
    }

    /// What a list shows beside an item. Built-ins go unmarked.
    pub(crate) fn mark(self) -> &'static str {
        match self {
            Self::BuiltIn => "",
            Self::Team => "team",
            Self::Project => "project",
        }
    }
}

impl Shelf {
    /// Every item, by id. A file that cannot be used is among them, and fails only its own
    /// [`document`](Item::document).
    pub(crate) fn list(&self, root: &Root) -> Result<Vec<Item>> {
        let mut items = BTreeMap::<String, Item>::new();
        let mut shelve = |id: &str, origin, file: String, text, mut flaw: Option<Error>| {
            let mut hidden = items.remove(id).map(Box::new);
            if let Some(twin) = hidden.take_if(|twin| twin.origin == origin) {
                let error = Error::new(format!("{} and {file} have the same id", twin.file));
                flaw = Some(error.help("remove or rename one"));
                hidden = twin.hidden;
            }
            let item = Item {
                id: id.to_owned(),
                origin,
                file,
                text,
                hidden,
                flaw,
            };
            items.insert(id.to_owned(), item);
        };
        for file in self.built_in.files() {
            let name = file.path().to_string_lossy();
            if let Some((id, text)) = id_of(&name).zip(file.contents_utf8()) {
                shelve(id, Origin::BuiltIn, name.to_string(), text.into(), None);
            }
        }
        // A damaged copy stops a run, which says why. It must not stop a project from compiling.
        let copy = Team::current()
            .ok()
            .flatten()
            .and_then(|team| team.shared().ok());
        for found in copy.iter().flat_map(|copy| copy.items(self.shared)) {
            let file = format!("the team's {}", found.path);
            shelve(
                found.id,
                Origin::Team,
                file,
                found.text.to_owned().into(),
                None,
            );
        }
        for name in root.list(self.folder)? {
            let Some(id) = id_of(&name) else { continue };
            let file = format!("{}/{name}", self.folder);
            let misnamed = check_id(id).map_err(|rule| {
                Error::new(format!("the name of {file} cannot be an id")).help(rule)
            });
            let (text, unreadable) = read(root, &file);
            shelve(
                id,
                Origin::Project,
                file,
                text.into(),
                misnamed.err().or(unreadable),
            );
        }
        Ok(items.into_values().collect())
    }

    pub(crate) fn find(&self, root: &Root, id: &str) -> Result<Item> {
        let mut items = self.list(root)?;
        match items.iter().position(|item| item.id == id) {
            Some(index) => Ok(items.swap_remove(index)),
            None => Err(Error::new(format!("unknown {} `{id}`", self.noun))
                .help(suggest(id, items.iter().map(|item| &item.id)))),
        }
    }
}

/// As much of the file as can be read, and why not all.
fn read(root: &Root, file: &str) -> (String, Option<Error>) {
    match root.read(file).map(Option::unwrap_or_default) {
        Ok(bytes) => (
            Text::decode_lossily(&bytes).content,
            Text::decode(&bytes, file).err(),
        ),
        Err(error) => (String::new(), Some(error)),
    }
}

fn id_of(file_name: &str) -> Option<&str> {
    file_name
        .strip_suffix(".yaml")
        .or_else(|| file_name.strip_suffix(".yml"))
}
