//! The rules for a loop that is run by name: the working copy's, unless the change has edited it.

use std::path::Path;

use loopgen_ir::{Loop, OnWeakening, Project, paths, suggest};

use super::terms::{Rules, Shortcuts, Terms, add_deny_lists, differences};
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::git::GitPath;
use crate::base::process::beside;
use crate::evidence::ledger::RulesSource;
use crate::evidence::trees::Trees;
use crate::evidence::verify::base::Base;
use crate::evidence::verify::branch;
use crate::project;

const TRUST: &str = "commit the edit on the base first, or pass `--trust-working-copy`";

/// What the caller asked for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub(crate) loop_id: Option<&'a str>,
    /// A loop file to use instead of the project's own.
    pub(crate) loops_file: Option<&'a Path>,
    pub(crate) trust_working_copy: bool,
}

/// A loop that was begun for the work.
pub(crate) struct Begun {
    pub(crate) terms: Terms,
    /// Whether the loop file no longer declares it as it did.
    pub(crate) is_edited: bool,
}

impl Terms {
    /// Where the base falls back to HEAD, only the rules come from there. The change is all that the
    /// branch has added, while a committed edit of a loop still runs, and is left to the merge gate.
    fn for_the_branch(trees: &Trees, asked: Option<&str>, request: Request<'_>) -> Result<Self> {
        let base = Base::find(&trees.git, asked)?;
        let start = || match &base.commit {
            Some(head) if asked.is_none() && base.name == "HEAD" => branch::start(&trees.git, head),
            _ => Ok(None),
        };
        let (mut rules, start) = beside(|| Rules::find(trees, &base, request), start);
        let start = start?;
        // A merge that is not committed yet may be bringing other rules.
        if rules.is_err()
            && let Some(start) = &start
            && trees.git.being_merged()?.is_some()
        {
            rules = Rules::find(trees, start, request).or(rules);
        }
        Ok(Self {
            rules: rules?,
            base: start.unwrap_or(base),
            earlier: None,
            rulings: None,
            as_found: None,
            shortcuts: Shortcuts::Usual,
        })
    }

    /// The terms of a run: those of the loop that was `begun`, as far as no `base` or `request`
    /// names others.
    pub(crate) fn choose(
        trees: &Trees,
        base: Option<&str>,
        request: Request<'_>,
        begun: Option<Begun>,
    ) -> Result<Self> {
        let Some(Begun {
            terms: begun,
            is_edited,
        }) = begun
        else {
            return Self::for_the_branch(trees, base, request);
        };
        let base = if base.is_some() {
            Base::find(&trees.git, base)?
        } else {
            begun.base.clone()
        };
        let id = &begun.rules.spec.id;
        let changed = || {
            Error::new(format!("the loop `{id}` has changed since it began")).help(
                "a change cannot edit the rules that judge it: restore the loop or, if the edit \
                 is a person's, have them run `loopgen begin --end`",
            )
        };
        let rules = match request.loops_file.is_none().then_some(is_edited) {
            Some(false) if base.commit == begun.base.commit => begun.rules.clone(),
            Some(true) if !request.trust_working_copy => return Err(changed()),
            _ => Rules::find(
                trees,
                &base,
                Request {
                    loop_id: Some(id),
                    ..request
                },
            )?,
        };
        if !rules.judge_as(&begun.rules) && !request.trust_working_copy {
            return Err(changed());
        }
        // A fingerprint that was taken for other patterns would show files as added that were
        // always there.
        let is_comparable =
            rules.spec.permissions.unwritable() == begun.rules.spec.permissions.unwritable();
        Ok(Self {
            base,
            rules,
            earlier: begun.earlier.filter(|_| is_comparable),
            rulings: None,
            as_found: None,
            shortcuts: begun.shortcuts,
        })
    }
}

impl Request<'_> {
    /// The whole file that the loop is taken from, as it is on disk.
    pub(crate) fn project(&self, trees: &Trees) -> Result<Project> {
        Ok(working_copy(trees, self.loops_file)?.0)
    }
}

impl Rules {
    /// Chooses a loop from the working copy, and refuses it if the change has edited it.
    pub(crate) fn find(trees: &Trees, base: &Base, request: Request<'_>) -> Result<Self> {
        Ok(Self {
            trusts_ignores: request.trust_working_copy,
            ..Self::compare(trees, base, request)?
        })
    }

    fn compare(trees: &Trees, base: &Base, request: Request<'_>) -> Result<Self> {
        let (ours, path) = working_copy(trees, request.loops_file)?;
        let name = ours.name.clone().unwrap_or_else(|| trees.root.name());
        let wanted = request.loop_id;
        let (same_file, own_file) = match base_files(trees, base, path.as_ref()) {
            Ok(files) => files,
            Err(Error::Invalid(_) | Error::Message { .. }) if request.trust_working_copy => {
                return Self::new(
                    &name,
                    choose(&ours, wanted)?.clone(),
                    RulesSource::WorkingCopy,
                );
            }
            Err(Error::Invalid(problems)) => {
                let message = format!(
                    "the loop file of {base} does not load, so its rules are unknown: {problems}"
                );
                return Err(Error::new(message).help(TRUST));
            }
            Err(error) => return Err(error),
        };
        let theirs = || same_file.iter().chain(&own_file);
        let in_base = |id: &str| theirs().find_map(|project| project.find_loop(id));

        if let Some(id) = wanted.filter(|id| ours.find_loop(id).is_none())
            && same_file
                .as_ref()
                .is_some_and(|project| project.find_loop(id).is_some())
        {
            return Err(Error::new(format!(
                "this change removes the loop `{id}`, which {base} has"
            ))
            .help(
                "a change cannot edit the rules that judge it: restore the loop, or run another",
            ));
        }
        let mut rules = Self::new(&name, choose(&ours, wanted)?.clone(), RulesSource::Base)?;
        let id = rules.spec.id.clone();
        let edited = in_base(&id).map(|original| differences(original, &rules.spec));
        // A loop that takes the place of another may be that loop under a new name.
        let replaced: Vec<&Loop> = same_file
            .iter()
            .flat_map(|project| &project.loops)
            .filter(|old| ours.find_loop(&old.id).is_none())
            .collect();
        let keeps_checks = |old: &&Loop| {
            !old.draft
                && old.checks.iter().all(|check| {
                    rules
                        .spec
                        .checks
                        .iter()
                        .any(|new| new.command == check.command)
                })
        };
        let refusal = match (&edited, replaced.first()) {
            (Some(keys), _) if !keys.is_empty() => {
                Some(format!("edits the loop `{id}` ({})", keys.join(", ")))
            }
            (None, Some(old)) if !replaced.iter().any(keeps_checks) => Some(format!(
                "replaces the loop `{}` with `{id}`, which has other checks",
                old.id
            )),
            _ => None,
        };
        if let Some(refusal) = refusal {
            if !request.trust_working_copy {
                return Err(
                    Error::new(format!("compared with {base}, this change {refusal}")).help(
                        format!("a change cannot edit the rules that judge it: {TRUST}"),
                    ),
                );
            }
            rules.source = RulesSource::WorkingCopy;
        } else if edited.is_none() {
            rules.source = RulesSource::New;
            theirs().for_each(|project| add_deny_lists(&mut rules.spec, project));
            // Or a change could bring a loop of its own that only warns.
            if theirs().any(|project| {
                project
                    .loops
                    .iter()
                    .all(|old| old.on_weakening > OnWeakening::Warn)
            }) {
                rules.spec.on_weakening = rules.spec.on_weakening.max(OnWeakening::Review);
            }
            for old in replaced {
                rules.spec.permissions.also_deny(&old.permissions);
                rules.spec.on_weakening = rules.spec.on_weakening.max(old.on_weakening);
            }
        }
        Ok(rules)
    }
}

fn choose<'a>(project: &'a Project, wanted: Option<&str>) -> Result<&'a Loop> {
    let ids: Vec<&str> = project.loops.iter().map(|each| each.id.as_str()).collect();
    let default = project.default_loop.as_ref().filter(|one| !one.draft);
    if let Some(default) = default.filter(|_| wanted.is_none() && ids.len() != 1) {
        return Ok(default);
    }
    match (wanted, project.loops.as_slice()) {
        (Some(id), _) if let Some(found) = project.find_loop(id) => Ok(found),
        (_, []) => Err(Error::new("the loop file has no loops")
            .help("add one with `loopgen apply --templates <id>`")),
        (Some(id), _) => Err(
            Error::new(format!("there is no loop `{}`", id.escape_debug())).help(suggest(id, ids)),
        ),
        (None, [only]) => Ok(only),
        (None, _) => Err(
            Error::new(format!("there are {} loops: {}", ids.len(), ids.join(", ")))
                .help(format!("name one, as in `loopgen run {}`", ids[0])),
        ),
    }
}

/// The loop file on disk, and its path if that is in the repository.
fn working_copy(trees: &Trees, loops_file: Option<&Path>) -> Result<(Project, Option<GitPath>)> {
    let Some(given) = loops_file else {
        return Ok((
            project::load(&trees.root)?.project,
            Some(trees.path(paths::LOOP_FILE)),
        ));
    };
    let name = given.display().to_string();
    let file = if given.exists() {
        given.to_owned()
    } else {
        trees.root.path().join(given)
    };
    let text = fs::read_text(&file, &name)?.ok_or_else(|| {
        Error::new(format!("there is no loop file at {name}")).help("check the path")
    })?;
    // Links inside the repository are part of the change, so the base must follow its own.
    let absolute = std::path::absolute(&file).map_err(|error| Error::io("open", &file, &error))?;
    let is_top =
        |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|real| real == trees.git.folder());
    let inside = absolute
        .ancestors()
        .find(is_top)
        .and_then(|top| absolute.strip_prefix(top).ok());
    Ok((
        project::parse(&name, &text)?.project,
        inside.map(GitPath::from_native),
    ))
}

/// The base's version of the file at `path`, and of the project's own loop file if that is another.
fn base_files(
    trees: &Trees,
    base: &Base,
    path: Option<&GitPath>,
) -> Result<(Option<Project>, Option<Project>)> {
    let snapshot = base.snapshot(trees)?;
    let own = trees.path(paths::LOOP_FILE);
    let load = |path: Option<&GitPath>| {
        path.map_or(Ok(None), |path| {
            trees.loop_file_at(&snapshot, path, &base.name)
        })
    };
    Ok((
        load(path)?,
        load(Some(&own).filter(|own| path != Some(own)))?,
    ))
}
