//! Infers a project's commands, languages and context files, without running any of its code.
//!
//! One `walk` counts the source files, and `projects` weighs what the `ecosystems` detect.
//! `candidates` gathers commands from task `runners`, `ci`, `guides` and each ecosystem's
//! conventions; `trace` follows each down to the `tools` that it runs; `score` and `choose` pick
//! one for each kind. `packages` does the same for each part of the repository, with what it `needs`.
//! All files are read through `repo`.

mod candidates;
mod choose;
mod ci;
mod context;
mod doc;
mod ecosystems;
mod family;
mod guides;
mod habits;
mod managers;
mod names;
mod needs;
mod packages;
mod paths;
mod placeholders;
mod projects;
mod repo;
mod runners;
mod score;
mod shell_text;
mod task;
#[cfg(test)]
mod tests;
mod tools;
mod trace;
mod walk;
mod whole;
mod workspace;

use std::collections::BTreeMap;

pub(crate) use choose::{Inferred, Rejected};
pub(crate) use habits::{Habit, habits};
use loopgen_ir::{CommandKind, ContextKind};
pub(crate) use packages::{Package, free_name};
use repo::Repo;
pub(crate) use trace::{Definition, Discard};
pub(crate) use whole::{Overlap, Whole, part_declared_by};
pub(crate) use workspace::Workspace;

use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::git;

/// The name in a loop file of [`Scan::end_to_end`].
pub(crate) const END_TO_END: &str = "e2e";

/// What a scan found.
#[derive(Debug)]
pub(crate) struct Scan {
    pub(crate) project: String,
    /// Most used first.
    pub(crate) languages: Vec<String>,
    /// As they run from the root, for all of the repository.
    pub(crate) commands: BTreeMap<CommandKind, Inferred>,
    /// `None` for a repository of one part.
    layout: Option<packages::Layout>,
    /// The suite that needs a running stack, and so is no everyday check.
    pub(crate) end_to_end: Option<Inferred>,
    pub(crate) context: BTreeMap<ContextKind, Vec<String>>,
    /// By kind, the runners-up first.
    pub(crate) rejected: Vec<Rejected>,
    pub(crate) warnings: Vec<String>,
}

impl Scan {
    /// Every command that was found, by its name in a loop file.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&'static str, &Inferred)> {
        self.with_end_to_end(&self.commands)
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Inferred> {
        self.named().find(|(own, _)| *own == name).map(|(_, it)| it)
    }

    /// None for a repository of one part.
    pub(crate) fn packages(&self) -> &[Package] {
        self.layout.as_ref().map_or(&[], |layout| &layout.packages)
    }

    /// Like [`Self::named`], for a loop file that has the [packages](Self::packages) too.
    pub(crate) fn top_level(&self) -> impl Iterator<Item = (&'static str, &Inferred)> {
        let shared = self.layout.as_ref().map(|layout| &layout.top_level);
        self.with_end_to_end(shared.unwrap_or(&self.commands))
    }

    pub(crate) fn find_top_level(&self, name: &str) -> Option<&Inferred> {
        let found = self.top_level().find(|(own, _)| *own == name);
        found.map(|(_, it)| it)
    }

    /// Whether a package has a command of this name.
    pub(crate) fn is_in_packages(&self, name: &str) -> bool {
        let mut kinds = self.packages().iter().flat_map(|it| it.commands.keys());
        kinds.any(|kind| kind.as_str() == name)
    }

    fn with_end_to_end<'a>(
        &'a self,
        commands: &'a BTreeMap<CommandKind, Inferred>,
    ) -> impl Iterator<Item = (&'static str, &'a Inferred)> {
        let kinds = commands.iter().map(|(kind, it)| (kind.as_str(), it));
        kinds.chain(self.end_to_end.iter().map(|it| (END_TO_END, it)))
    }
}

/// Every name under which a scan may find a command.
pub(crate) fn command_names() -> impl Iterator<Item = &'static str> {
    let kinds = CommandKind::ALL.iter().map(|kind| kind.as_str());
    kinds.chain([END_TO_END])
}

/// Fails only if the folder itself cannot be read; any other trouble is a warning.
pub(crate) fn scan(root: &Root) -> Result<Scan> {
    std::fs::read_dir(root.path()).map_err(|error| Error::io("list", root.path(), &error))?;
    let repo = Repo::on_disk(root, walk::walk(root.path()));
    let projects = projects::find(&repo);
    let candidates = candidates::gather(&repo, projects.all());
    let mut commands = BTreeMap::new();
    let mut pieces = BTreeMap::new();
    let mut rejected = Vec::new();
    for kind in CommandKind::ALL {
        let choice = choose::choose(*kind, &candidates, &projects);
        commands.extend(choice.found.map(|found| (*kind, found)));
        pieces.insert(*kind, choice.pieces);
        rejected.extend(choice.rejected);
    }
    let end_to_end = choose::end_to_end(&candidates);
    let layout = packages::find(&repo, &projects, candidates, &pieces);
    let top = root
        .path()
        .ancestors()
        .find(|folder| git::is_top(folder))
        .filter(|top| commands.is_empty() && *top != root.path());
    let hint = top.map(|top| {
        format!(
            "this folder has no commands; if the project is all of {}, go there",
            top.display()
        )
    });
    let declared = projects
        .main
        .first()
        .filter(|project| project.dir.is_empty())
        .and_then(|it| it.name.as_deref())
        .map(paths::file_name)
        .filter(|name| !matches!(*name, "" | "root" | "monorepo"));
    Ok(Scan {
        project: declared.map_or_else(|| root.name(), str::to_owned),
        languages: repo.inventory.languages(),
        commands,
        layout,
        end_to_end,
        context: context::find(&repo, &projects.main),
        rejected,
        warnings: repo.warnings().into_iter().chain(hint).collect(),
    })
}

/// The best command for `kind` of those whose evidence stands at `line` of `file`, in the files that
/// `read` gives. Since it cannot list folders, it misses some, such as those of GitHub Actions.
pub(crate) fn command_at(
    read: &dyn Fn(&str) -> Option<String>,
    kind: CommandKind,
    (file, line): (&str, usize),
) -> Option<String> {
    let repo = Repo::through(read);
    let projects = ecosystems::detect(&repo, paths::parent(file), |_| true);
    let all = candidates::gather(&repo, projects.iter());
    let there = all.iter().filter(|it| it.file == file && it.line == line);
    let scored = there.filter_map(|it| Some((it, score::score(it, kind, &all)?.ok()?)));
    let (best, _) = scored.min_by_key(|(_, score)| -score.points)?;
    Some(choose::from_root(best))
}

/// A sentence, if `command` names a script, target, recipe, task or script file that is certainly
/// gone.
pub(crate) fn missing_target(root: &Root, command: &str) -> Option<String> {
    trace_on_disk(root, command).missing
}

/// Where the check `command` throws away the exit status that it is there to give, if that is
/// certain.
pub(crate) fn discarded_status(root: &Root, command: &str) -> Option<Discard> {
    trace_on_disk(root, command).discard
}

/// Whether `command` runs a tool that is known to run tests.
pub(crate) fn runs_tests(root: &Root, command: &str) -> bool {
    let steps = trace_on_disk(root, command).steps;
    steps
        .iter()
        .any(|call| call.kinds.contains(&CommandKind::Test))
}

/// Whether `command` builds, and runs no tests.
pub(crate) fn builds(root: &Root, command: &str) -> bool {
    let steps = trace_on_disk(root, command).steps;
    let does = |kind| steps.iter().any(|call| call.kinds.contains(&kind));
    does(CommandKind::Build) && !does(CommandKind::Test)
}

/// A tool in `command` whose verdict is not known once its tests have failed, in `runs` starts of a
/// runner: one that comes after them, or any if its parts run side by side.
pub(crate) fn hidden_by_tests(
    root: &Root,
    command: &str,
    runs: usize,
    is_side_by_side: bool,
) -> Option<String> {
    let trace = trace_on_disk(root, command);
    let is_test = |call: &&trace::ToolCall| call.kinds.contains(&CommandKind::Test);
    let checks = trace.steps.iter().filter(|call| !call.kinds.is_empty());
    let not_started = checks.clone().filter(is_test).nth(runs);
    let other = checks
        .skip_while(|call| !is_side_by_side && !is_test(call))
        .find(|call| !is_test(call));
    let known = not_started.or(other).map(|call| call.tool.run.clone());
    // Where a program of the project's own comes is not known, unless it is the runner.
    let has_runner = trace.steps.iter().any(|call| is_test(&call));
    known.or_else(|| trace.unknown.get(usize::from(!has_runner)).cloned())
}

fn trace_on_disk(root: &Root, command: &str) -> trace::Trace {
    trace::trace(
        &Repo::on_disk(root, walk::Inventory::default()),
        "",
        command,
    )
}

/// The scripts, targets, recipes, aliases and shell scripts that `command` reaches, the outermost
/// first.
///
/// Files are read only through `read`, which takes a path from the project's root. Since it cannot
/// list folders, a workspace member is followed only where the command or the manifest names it.
pub(crate) fn definitions(read: impl Fn(&str) -> Option<String>, command: &str) -> Vec<Definition> {
    let trace = trace::trace(&Repo::through(&read), "", command);
    trace.definitions.into_iter().collect()
}
