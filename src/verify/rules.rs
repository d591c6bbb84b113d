//! Which loop judges a change. A change cannot edit the rules that judge it, so they come from the base.

use std::path::Path;

use loopgen_ir::{Loop, OnWeakening, Project, paths, suggest};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::base::Base;
use super::trees::Trees;
use crate::error::{Error, Result};
use crate::git::GitPath;
use crate::ledger::RulesSource;
use crate::{fs, journal, project};

const TRUST: &str = "commit the edit on the base first, or pass `--trust-working-copy`";

/// A loop that is fit to judge, and where it came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rules {
    /// The project's name, for the ledger.
    pub(crate) project: String,
    /// For a loop that the base lacks, this has the base's deny lists added.
    pub(crate) spec: Loop,
    /// The [`loop_hash`] of the loop as its file declares it.
    pub(crate) hash: String,
    pub(crate) source: RulesSource,
    /// Whether the working copy's `.gitignore` files are taken on trust too.
    #[serde(default)]
    pub(super) trusts_ignores: bool,
}

/// What the caller asked for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub(crate) loop_id: Option<&'a str>,
    /// A loop file to use instead of the project's own.
    pub(crate) loops_file: Option<&'a Path>,
    pub(crate) trust_working_copy: bool,
}

impl Request<'_> {
    /// The whole file that the loop is taken from, as it is on disk.
    pub(crate) fn project(&self, trees: &Trees) -> Result<Project> {
        Ok(working_copy(trees, self.loops_file)?.0)
    }
}

impl Rules {
    /// Rules that the caller has settled itself.
    pub(crate) fn new(project: &str, spec: Loop, source: RulesSource) -> Result<Self> {
        Ok(Self { project: project.to_owned(), hash: loop_hash(&spec)?, spec, source, trusts_ignores: false })
    }

    /// Chooses a loop from the working copy, and refuses it if the change has edited it.
    pub(crate) fn find(trees: &Trees, base: &Base, request: Request<'_>) -> Result<Self> {
        Ok(Self { trusts_ignores: request.trust_working_copy, ..Self::compare(trees, base, request)? })
    }

    fn compare(trees: &Trees, base: &Base, request: Request<'_>) -> Result<Self> {
        let (ours, path) = working_copy(trees, request.loops_file)?;
        let name = ours.name.clone().unwrap_or_else(|| trees.root.name());
        let wanted = request.loop_id;
        let (same_file, own_file) = match base_files(trees, base, path.as_ref()) {
            Ok(files) => files,
            Err(Error::Invalid(_) | Error::Message { .. }) if request.trust_working_copy => {
                return Self::new(&name, choose(&ours, wanted)?.clone(), RulesSource::WorkingCopy);
            }
            Err(Error::Invalid(problems)) => {
                let message = format!("the loop file of {base} does not load, so its rules are unknown: {problems}");
                return Err(Error::new(message).help(TRUST));
            }
            Err(error) => return Err(error),
        };
        let theirs = || same_file.iter().chain(&own_file);
        let in_base = |id: &str| theirs().find_map(|project| project.find_loop(id));

        if let Some(id) = wanted.filter(|id| ours.find_loop(id).is_none())
            && same_file.as_ref().is_some_and(|project| project.find_loop(id).is_some())
        {
            return Err(Error::new(format!("this change removes the loop `{id}`, which {base} has"))
                .help("a change cannot edit the rules that judge it: restore the loop, or run another"));
        }
        let mut rules = Self::new(&name, choose(&ours, wanted)?.clone(), RulesSource::Base)?;
        let id = rules.spec.id.clone();
        let edited = in_base(&id).map(|original| differences(original, &rules.spec));
        // A loop that takes the place of another may be that loop under a new name.
        let replaced = same_file.iter().flat_map(|project| &project.loops);
        let replaced: Vec<&Loop> = replaced.filter(|old| ours.find_loop(&old.id).is_none()).collect();
        let keeps_checks = |old: &&Loop| {
            !old.draft
                && old.checks.iter().all(|check| rules.spec.checks.iter().any(|new| new.command == check.command))
        };
        let refusal = match (&edited, replaced.first()) {
            (Some(keys), _) if !keys.is_empty() => Some(format!("edits the loop `{id}` ({})", keys.join(", "))),
            (None, Some(old)) if !replaced.iter().any(keeps_checks) => {
                Some(format!("replaces the loop `{}` with `{id}`, which has other checks", old.id))
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            if !request.trust_working_copy {
                return Err(Error::new(format!("compared with {base}, this change {refusal}"))
                    .help(format!("a change cannot edit the rules that judge it: {TRUST}")));
            }
            rules.source = RulesSource::WorkingCopy;
        } else if edited.is_none() {
            rules.source = RulesSource::New;
            theirs().for_each(|project| add_deny_lists(&mut rules.spec, project));
            for old in replaced {
                rules.spec.permissions.also_deny(&old.permissions);
                if old.on_weakening == OnWeakening::Fail {
                    rules.spec.on_weakening = OnWeakening::Fail;
                }
            }
        }
        Ok(rules)
    }
}

/// Adds what `base` denies to every loop, for a loop that it lacks.
pub(crate) fn add_deny_lists(new: &mut Loop, base: &Project) {
    new.permissions.also_deny(&base.permissions);
    // A file of the TypeScript loopgen has no shared list, and repeats it in each loop.
    if base.permissions.forbidden_paths.lists().is_empty() {
        base.loops.iter().for_each(|each| new.permissions.also_deny(&each.permissions));
    }
}

/// Identifies what a loop means, however its file is laid out and whichever version of loopgen reads it.
pub(crate) fn loop_hash(spec: &Loop) -> Result<String> {
    Ok(journal::digest(&meaning(spec))?.to_string())
}

/// A loop without its adapters: which agents it is compiled for has no bearing on a verdict.
fn meaning(spec: &Loop) -> Value {
    let mut meaning = json!(spec);
    meaning["adapters"].take();
    drop_unset(&mut meaning);
    meaning
}

/// A key that a later version adds then leaves the hash of a loop that does not use it, and so its evidence, alone.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(keys) => keys.retain(|_, inner| {
            drop_unset(inner);
            ![Value::Null, json!(false), json!([]), json!({})].contains(inner)
        }),
        _ => {}
    }
}

/// The keys in which two loops differ.
fn differences(old: &Loop, new: &Loop) -> Vec<String> {
    let (all, old, new) = (json!(new), meaning(old), meaning(new));
    all.as_object().into_iter().flat_map(Map::keys).filter(|key| old[key] != new[key]).cloned().collect()
}

fn choose<'a>(project: &'a Project, wanted: Option<&str>) -> Result<&'a Loop> {
    let ids: Vec<&str> = project.loops.iter().map(|each| each.id.as_str()).collect();
    match (wanted, project.loops.as_slice()) {
        (_, []) => Err(Error::new("the loop file has no loops").help("add one with `loopgen apply --templates <id>`")),
        (Some(id), _) => project
            .find_loop(id)
            .ok_or_else(|| Error::new(format!("there is no loop `{}`", id.escape_debug())).help(suggest(id, ids))),
        (None, [only]) => Ok(only),
        (None, _) => Err(Error::new(format!("there are {} loops: {}", ids.len(), ids.join(", ")))
            .help(format!("name one, as in `loopgen run {}`", ids[0]))),
    }
}

/// The loop file on disk, and its path if that is in the repository.
fn working_copy(trees: &Trees, loops_file: Option<&Path>) -> Result<(Project, Option<GitPath>)> {
    let Some(given) = loops_file else {
        return Ok((project::load(&trees.root)?.project, Some(trees.path(paths::LOOP_FILE))));
    };
    let name = given.display().to_string();
    let file = if given.exists() { given.to_owned() } else { trees.root.path().join(given) };
    let text = fs::read_text(&file, &name)?
        .ok_or_else(|| Error::new(format!("there is no loop file at {name}")).help("check the path"))?;
    // Links inside the repository are part of the change, so the base must follow its own.
    let absolute = std::path::absolute(&file).map_err(|error| Error::io("open", &file, &error))?;
    let is_top = |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|real| real == trees.git.folder());
    let inside = absolute.ancestors().find(is_top).and_then(|top| absolute.strip_prefix(top).ok());
    Ok((project::parse(&name, &text)?.project, inside.map(GitPath::from_native)))
}

/// The base's version of the file at `path`, and of the project's own loop file if that is another.
fn base_files(trees: &Trees, base: &Base, path: Option<&GitPath>) -> Result<(Option<Project>, Option<Project>)> {
    let snapshot = base.snapshot(trees)?;
    let own = trees.path(paths::LOOP_FILE);
    let load = |path: Option<&GitPath>| path.map_or(Ok(None), |path| trees.loop_file_at(&snapshot, path, &base.name));
    Ok((load(path)?, load(Some(&own).filter(|own| path != Some(own)))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only_loop(more: &str) -> Loop {
        let text = format!("version: 1\nloops: [{{ id: a, goal: G, verification: {{ commands: [make], {more} }} }}]");
        project::parse("test", &text).unwrap().project.loops.remove(0)
    }

    /// If this fails, an upgrade would void every recorded run.
    #[test]
    fn the_hash_of_a_loop_is_the_same_in_every_version() {
        assert_eq!(
            loop_hash(&only_loop("")).unwrap(),
            "f2554bd5285d4f95a08930629496cd397aa326442d0630f412471f6460b64d6c"
        );
    }

    #[test]
    fn switching_a_key_off_is_a_difference() {
        let (on, off) = (only_loop(""), only_loop("makerChecker: false"));
        assert_eq!([differences(&on, &off), differences(&off, &on)], [["makerChecker"]; 2]);
        assert_ne!(loop_hash(&on).unwrap(), loop_hash(&off).unwrap());
    }
}
