//! How each top-level command of the loop file differs from the scan's.

use loopgen_ir::Loaded;
use loopgen_ir::workflow::{Action, Checks};

use super::author::{Author, Written};
use super::difference::{BEYOND_THE_EDITOR, Difference};
use super::edit::{self, COMMANDS, Edit};
use crate::base::fs::{Root, Text};
use crate::project::catalog::{self, Origin};
use crate::scan::{self, Scan};

pub(super) struct Comparison<'a> {
    pub(super) root: &'a Root,
    pub(super) file: &'a Text,
    pub(super) loaded: &'a Loaded,
    pub(super) scan: &'a Scan,
}

impl Comparison<'_> {
    pub(super) fn difference(&self, name: &'static str) -> Option<Difference> {
        let current = self.loaded.spec.commands.get(name);
        let found = if self.loaded.spec.packages.is_empty() {
            self.scan.find(name)
        } else {
            self.scan.find_top_level(name)
        };
        if self.moves_with_packages(name)
            || current.map(|command| command.trim()) == found.map(|found| found.command.as_str())
        {
            return None;
        }
        let written = current.map(|command| self.written(name, command));
        let author = written.as_ref().map(|written| written.author);
        let missing = current.and_then(|command| scan::missing_target(self.root, command));
        // The repository says nothing against a person's command that a scan merely does not see.
        if author == Some(Author::User) && found.is_none() && missing.is_none() {
            return None;
        }
        let own_comment = written.map(|it| it.own_comment).unwrap_or_default();
        let has_comment = !own_comment.is_empty();
        let mut difference = Difference {
            name: name.to_owned(),
            current: current.cloned(),
            found: found.cloned(),
            author,
            missing,
            edits: vec![Edit::Command {
                name,
                found: found.cloned(),
                own_comment,
            }],
            ..Difference::default()
        };
        let mut packages = self.loaded.spec.packages.values();
        let lives_on =
            self.scan.is_in_packages(name) && packages.any(|it| it.commands.contains_key(name));
        if found.is_none()
            && !lives_on
            && let Some(user) = self.user_of(name)
        {
            difference.left_because = Some(format!("{user} uses it"));
            return Some(difference);
        }
        difference.after = difference.made_in(self.file);
        difference.left_because = match difference.after {
            Some(_) => self.reason_to_leave(&difference, has_comment),
            None => Some(BEYOND_THE_EDITOR.to_owned()),
        };
        Some(difference)
    }

    pub(super) fn written(&self, name: &str, command: &str) -> Written {
        Written::of(
            self.root,
            name,
            command,
            &edit::comment(self.file, COMMANDS, name),
        )
    }

    fn reason_to_leave(&self, difference: &Difference, has_comment: bool) -> Option<String> {
        let name = &difference.name;
        let reason = match (difference.author, &difference.found) {
            (Some(Author::User), _) => "you wrote or edited it",
            (Some(Author::Unknown), _) => "nothing shows whether a scan wrote it or you did",
            (Some(Author::Scan), None) if has_comment => "it has a comment of yours",
            (Some(Author::Scan), _) if self.has_lost_its_source(difference) => {
                "the scan could not read every file"
            }
            (None, _) if edit::is_commented_out(self.file, name) => "it is commented out",
            (None, Some(found)) => {
                let (other, _) = self.loaded.spec.commands.iter().find(|(other, command)| {
                    command.trim() == found.command
                        && self.written(other, command).author == Author::User
                })?;
                return Some(format!("you have it as `{other}`"));
            }
            _ => return None,
        };
        Some(reason.to_owned())
    }

    /// Whether the scan may differ only because it had to go on without a file, as in the middle
    /// of a merge.
    fn has_lost_its_source(&self, difference: &Difference) -> bool {
        let comment = edit::comment(self.file, COMMANDS, &difference.name);
        let source = comment.trim_start_matches("# ").split(':').next();
        let concerns = |warning: &String| {
            difference.found.is_none() || source.is_some_and(|file| warning.contains(file))
        };
        self.scan.warnings.iter().any(concerns)
    }

    /// A loop, or a workflow of the project's or its team's, that runs the command `name`.
    pub(super) fn user_of(&self, name: &str) -> Option<String> {
        let mut loops = self.loaded.project.all_loops();
        let is_it = |check: &loopgen_ir::Check| check.name.as_deref() == Some(name);
        if let Some(user) = loops.find(|one| one.checks.iter().any(is_it)) {
            return Some(format!("the loop `{}`", user.id));
        }
        workflow_that_runs(self.root, name).map(|id| format!("the workflow `{id}`"))
    }
}

/// A workflow of the project's or its team's that names the command `name`.
pub(in crate::project) fn workflow_that_runs(root: &Root, name: &str) -> Option<String> {
    let names_it = |action: &Action| matches!(action, Action::Check(Checks::Named(names)) if names.iter().any(|one| one == name));
    let items = catalog::WORKFLOWS.list(root).unwrap_or_default();
    let user = items
        .iter()
        .filter(|item| item.origin != Origin::BuiltIn)
        .find(|item| match catalog::workflow(item) {
            Ok(workflow) => workflow.steps.values().any(|step| names_it(&step.action)),
            Err(_) => item.text.contains(name),
        })?;
    Some(user.id.clone())
}
