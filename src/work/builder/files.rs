//! The changes that save, rename and remove a project's own workflow files. Nothing here writes.

use loopgen_ir::workflow;
use loopgen_ir::yaml::Document;
use loopgen_ir::{check_id, paths};

use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::base::hash::sha256;
use crate::base::text::listing;
use crate::compile::Change;
use crate::evidence::gate;
use crate::project::catalog::{self, Item, Origin, WORKFLOWS};
use crate::work::goal::Goals;

/// What a rename or a removal would do.
pub(crate) struct Shelving {
    pub(crate) changes: Vec<Change>,
    /// Whose workflow has the old name afterwards.
    pub(crate) restores: Option<Origin>,
    /// Whose workflow the new name hides.
    pub(crate) hides: Option<Origin>,
    /// What still asks for the old name.
    pub(crate) warnings: Vec<String>,
}

impl Shelving {
    /// What `name` stands for afterwards, as a sentence after another, if anything.
    pub(crate) fn afterwards(&self, name: &str) -> String {
        let sentence = |origin: Origin| format!(" `{name}` is {} workflow again.", origin.whose());
        self.restores.map(sentence).unwrap_or_default()
    }
}

/// The change that saves `text` as the project's workflow `name`, in the encoding and line endings
/// that its file has.
pub(crate) fn saving(root: &Root, name: &str, text: &str) -> Result<Change> {
    check_name(name)?;
    let own = named(root, name)?.filter(|item| item.origin == Origin::Project);
    let path = root.confine(&own.map_or_else(|| path_of(name), |item| item.file))?;
    let before = root.read(&path)?;
    let old = Text::decode(before.as_deref().unwrap_or_default(), &path)?;
    let new = Text {
        content: old.in_own_endings(text),
        encoding: old.encoding,
    };
    Ok(Change::new(&path, before, Some(new.encode())))
}

/// Stands for the file that a save or a removal would replace.
pub(crate) fn seen(change: &Change) -> String {
    let before = change.before.as_ref().map(sha256);
    sha256(format!("{} {before:?}", change.path))
}

/// The same for the workflow `name` as it is now. With no name, it stands for no file.
pub(crate) fn seen_now(root: &Root, name: Option<&str>) -> Result<String> {
    name.map_or(Ok(String::new()), |name| Ok(seen(&saving(root, name, "")?)))
}

/// Moves the file as it is, even if it does not load.
pub(crate) fn renaming(root: &Root, name: &str, new: &str) -> Result<Shelving> {
    let mut shelving = removing(root, name, "renamed")?;
    check_name(new)?;
    let taken = named(root, new)?;
    if let Some(other) = taken.as_ref().filter(|it| it.origin == Origin::Project) {
        let error = Error::new(format!("the name `{new}` is taken by {}", other.file));
        return Err(error.help("choose another").at("name"));
    }
    let bytes = shelving.changes[0].before.clone();
    let path = root.confine(&path_of(new))?;
    shelving.changes.push(Change::new(&path, None, bytes));
    shelving.hides = taken.map(|item| item.origin);
    Ok(shelving)
}

/// If the file stands in for a built-in or the team's, this resets the workflow to that.
pub(crate) fn removal(root: &Root, name: &str) -> Result<Shelving> {
    removing(root, name, "removed")
}

fn removing(root: &Root, name: &str, verb: &str) -> Result<Shelving> {
    gate::require_person("rename or remove a workflow")?;
    let item = WORKFLOWS.find(root, name)?;
    if item.origin != Origin::Project {
        let whose = item.origin.whose();
        return Err(Error::new(format!(
            "`{name}` is {whose} workflow, so it cannot be {verb} here"
        ))
        .help("only a file of the project's own can; the builder saves a copy as one"));
    } else if root.path().join(&item.file).is_symlink() {
        return Err(Error::new(format!(
            "{} is a link, so it cannot be {verb} here",
            item.file
        ))
        .help("move or delete the link by hand"));
    }
    let path = root.confine(&item.file)?;
    Ok(Shelving {
        changes: vec![Change::new(&path, root.read(&path)?, None)],
        restores: item.hidden.as_ref().map(|hidden| hidden.origin),
        hides: None,
        warnings: match item.hidden {
            Some(_) => Vec::new(),
            None => users(root, name)?,
        },
    })
}

/// A run keeps its own copy of its workflow, but a todo keeps only the name.
fn users(root: &Root, name: &str) -> Result<Vec<String>> {
    let warning = |(goal, todos): (String, Vec<String>)| {
        let todos = listing(&todos);
        format!("the goal {goal} would find no workflow `{name}` for {todos}")
    };
    let users = Goals::open(root)?.todos_with_workflow(name)?;
    Ok(users.into_iter().map(warning).collect())
}

/// The keywords in `text` that the workflow `source` has too. A copy that kept them would be
/// suggested in its place.
pub(crate) fn shared_keywords(root: &Root, source: &str, text: &str) -> Result<Vec<String>> {
    let theirs = named(root, source)?.and_then(|item| catalog::workflow(&item).ok());
    let ours = workflow::sketch("", &Document::new("", text));
    let (Some(theirs), Some(mut ours)) = (theirs, ours) else {
        return Ok(Vec::new());
    };
    ours.keywords.retain(|word| theirs.keywords.contains(word));
    Ok(ours.keywords)
}

pub(crate) fn named(root: &Root, name: &str) -> Result<Option<Item>> {
    let mut all = WORKFLOWS.list(root)?.into_iter();
    Ok(all.find(|item| item.id == name))
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    check_id(name).map_err(|rule| {
        let error = Error::new(format!("`{name}` cannot name a workflow"));
        error.help(rule).at("name")
    })
}

fn path_of(name: &str) -> String {
    format!("{}/{name}.yaml", paths::WORKFLOWS)
}
