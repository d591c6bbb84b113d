//! Bringing files back from the working tree that a conversation found.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use loopgen_ir::suggest;
use serde::Serialize;

use super::store::{self, Conversation};
use super::turn::{look, top_of, tree_file};
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::base::git::{GitPath, Mode, Scratch, Uncommitted};
use crate::compile::{self, Change};
use crate::project::{self, Secrets};

/// Stands for the conversation, in the tree that is saved before files are brought back.
const RESTORE: &str = "loopgen restore";

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SavedTree {
    pub(crate) id: String,
    pub(crate) at: Timestamp,
    pub(crate) agent: String,
    pub(crate) conversation: String,
    pub(crate) folder: PathBuf,
    pub(crate) commit: Option<String>,
    /// How many files differed from that commit.
    pub(crate) uncommitted: usize,
    /// What the person was last told about the conversation's work.
    pub(crate) verdict: Option<String>,
    #[serde(skip)]
    file: PathBuf,
}

/// The newest first.
pub(crate) fn saved_trees(root: &Root) -> Result<Vec<SavedTree>> {
    let mut all = Vec::new();
    for (folder, state) in store::all(root)? {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        for saved in state.saved.iter().rev() {
            let file = tree_file(&folder, saved.number);
            let Some(tree) = store::read::<Uncommitted>(&file) else {
                continue;
            };
            all.push(SavedTree {
                id: format!("{name}-{}", saved.number),
                at: saved.at,
                agent: state.agent.clone(),
                conversation: state.id.clone(),
                folder: saved.folder.clone(),
                commit: tree.head,
                uncommitted: tree.files.len(),
                verdict: state.line.clone(),
                file,
            });
        }
    }
    all.sort_by_key(|saved| std::cmp::Reverse(saved.at));
    Ok(all)
}

/// The way from the files as they are to a saved tree.
pub(crate) struct Restoration {
    root: Root,
    top: Root,
    /// Their paths are from the top of the repository.
    pub(crate) changes: Vec<Change>,
    executable: Vec<PathBuf>,
    /// What differs too, and cannot be brought back.
    pub(crate) unsaved: Vec<String>,
    /// What the saved tree lacks, which is left alone.
    pub(crate) added: Vec<String>,
}

impl Restoration {
    /// For the files in `within`, or for all. They go to the checkout `root`, wherever they were saved.
    pub(crate) fn plan(root: &Root, id: &str, within: &[PathBuf]) -> Result<Self> {
        let all = saved_trees(root)?;
        let saved = all.iter().find(|saved| saved.id == id).ok_or_else(|| {
            let help = match all.as_slice() {
                [] => "none is saved here".to_owned(),
                all => suggest(id, all.iter().map(|saved| &saved.id)),
            };
            Error::new(format!("there is no saved tree `{}`", id.escape_debug())).help(help)
        })?;
        let git = top_of(root)?;
        let top = Root::open(git.folder())?;
        let within = within
            .iter()
            .map(|path| inside(&top, path))
            .collect::<Result<Vec<_>>>()?;
        let then: Uncommitted = store::read(&saved.file).unwrap_or_default();
        then.head
            .iter()
            .try_for_each(|head| git.require_commit(head).map(drop))?;
        let permissions = project::load_for(root)
            .map(|loaded| loaded.project.permissions)
            .unwrap_or_default();
        let secrets = Secrets::new(root, &permissions);
        let objects = tempfile::tempdir()
            .map_err(|error| Error::io("make a folder in", std::env::temp_dir(), &error))?;
        let mut differing = then.changed_by(
            &git,
            &look(root, objects.path(), Some(&permissions), None)?.0,
        )?;
        differing.retain(|path, _| {
            within.is_empty() || within.iter().any(|folder| path.below(folder).is_some())
        });

        let scratch = Scratch::new(&git)?;
        scratch.borrow_folder(&saved.file.with_file_name("objects"))?;
        let lacking = scratch.lacking(
            differing
                .values()
                .filter_map(|versions| Some(versions.on_disk.as_ref()?.id.as_str())),
        )?;
        let mut plan = Self {
            root: root.clone(),
            top,
            changes: Vec::new(),
            executable: Vec::new(),
            unsaved: Vec::new(),
            added: Vec::new(),
        };
        for (path, versions) in differing {
            let name = path.lossy();
            let file = git.on_disk(&path);
            let Some(object) = versions.on_disk else {
                plan.added.push(path.to_string());
                continue;
            };
            let is_plain = matches!(object.mode, Mode::File | Mode::Executable)
                && name.as_bytes() == path.as_bytes()
                && plan.top.confine(&name).is_ok_and(|real| real == name);
            match fs::read(&file, &name) {
                Ok(before)
                    if is_plain
                        && !lacking.contains(&object.id)
                        && secrets.pattern(&file).is_none() =>
                {
                    let after = Some(scratch.checked_out(&path, &object.id)?);
                    plan.executable
                        .extend((object.mode == Mode::Executable).then_some(file));
                    plan.changes.push(Change::new(&name, before, after));
                }
                _ => plan.unsaved.push(path.to_string()),
            }
        }
        Ok(plan)
    }

    /// Returns the id of the tree that holds what this replaces.
    pub(crate) fn apply(&self) -> Result<String> {
        let id = uuid::Uuid::new_v4().to_string();
        let mut undo = Conversation::open(&self.root, &id, RESTORE)?;
        let permissions = project::load_for(&self.root)
            .ok()
            .map(|loaded| loaded.project.permissions);
        let (tree, _) = look(&self.root, &undo.objects(), permissions.as_ref(), None)?;
        undo.save_tree(&self.root, &tree)?;
        undo.save()?;
        compile::write(&self.top, &self.changes)?;
        #[cfg(unix)]
        for file in self.executable.iter().filter(|file| {
            self.changes
                .iter()
                .any(|change| file.ends_with(&change.path))
        }) {
            use std::os::unix::fs::PermissionsExt;
            let allow = || {
                let mode = file.metadata()?.permissions().mode();
                std::fs::set_permissions(
                    file,
                    PermissionsExt::from_mode(mode | (mode & 0o444) >> 2),
                )
            };
            allow().map_err(|error| Error::io("write", file, &error))?;
        }
        Ok(format!(
            "{}-1",
            undo.folder.file_name().unwrap_or_default().display()
        ))
    }
}

fn inside(top: &Root, path: &Path) -> Result<GitPath> {
    let whole = std::path::absolute(path).map_err(|error| Error::io("open", path, &error))?;
    let outside = || {
        Error::new(format!("{} is outside the repository", path.display()))
            .help("name a file or a folder in it")
    };
    Ok(top.locate(&whole)?.ok_or_else(outside)?.as_str().into())
}
