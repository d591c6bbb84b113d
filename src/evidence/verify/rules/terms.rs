//! What a tree is judged by, once that is settled, and what makes two loops the same rules.

use loopgen_ir::{Loop, OnWeakening, Project};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::base::error::Result;
use crate::base::journal;
use crate::evidence::ledger::{RulesSource, Weakening};
use crate::evidence::verify::base::Base;
use crate::evidence::verify::found::AsFound;
use crate::evidence::verify::watch::Fingerprint;

const INSTRUCTIONS: [&str; 9] = [
    "title",
    "category",
    "audience",
    "difficulty",
    "goal",
    "expectedOutcome",
    "contextSources",
    "actions",
    "parallel",
];

/// All that a verdict depends on besides the tree.
#[derive(Clone)]
pub(crate) struct Terms {
    pub(crate) base: Base,
    pub(crate) rules: Rules,
    /// How the forbidden files stood when the work began, if that was noted.
    pub(crate) earlier: Option<Fingerprint>,
    /// The findings that people have ruled on, the newest first, if not those in the ledger.
    pub(crate) rulings: Option<Vec<Weakening>>,
    /// For a conversation, it takes the place of the base's files, and what failed there is excused.
    pub(crate) as_found: Option<AsFound>,
    pub(crate) shortcuts: Shortcuts,
}

/// The work that a run may spare itself. Each allows what those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shortcuts {
    None,
    /// It leaves out the packages that the change does not affect.
    Narrowing,
    /// In a project with packages, it reuses a pass on the same inputs.
    Usual,
    /// An agent waits to try again: it reuses passes in any project, and makes for the first failure.
    ForAgent,
}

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
    /// A digest of only what [judges](judging) in it.
    #[serde(default)]
    pub(super) judge: String,
    pub(crate) source: RulesSource,
    /// Whether the working copy's `.gitignore` files are taken on trust too.
    #[serde(default)]
    pub(in crate::evidence::verify) trusts_ignores: bool,
}

impl Rules {
    /// Rules that the caller has settled itself.
    pub(crate) fn new(project: &str, spec: Loop, source: RulesSource) -> Result<Self> {
        Ok(Self {
            project: project.to_owned(),
            hash: loop_hash(&spec)?,
            judge: judge_hash(&spec)?,
            spec,
            source,
            trusts_ignores: false,
        })
    }

    /// Whether `declared` judges as the loop that these came from does.
    pub(crate) fn are_those_of(&self, declared: &Loop) -> bool {
        judge_hash(declared).is_ok_and(|it| it == self.judge)
            || loop_hash(declared).is_ok_and(|it| it == self.hash)
    }

    pub(super) fn judge_as(&self, other: &Self) -> bool {
        self.hash == other.hash || self.judge == other.judge
    }
}

/// Adds what `base` denies to every loop, for a loop that it lacks.
pub(crate) fn add_deny_lists(new: &mut Loop, base: &Project) {
    new.permissions.also_deny(&base.permissions);
    // A file of the TypeScript loopgen has no shared list, and repeats it in each loop.
    if base.permissions.forbidden_paths.lists().is_empty() {
        base.loops
            .iter()
            .for_each(|each| new.permissions.also_deny(&each.permissions));
    }
}

/// Identifies what a loop means, however its file is laid out and whichever version of loopgen
/// reads it.
///
/// `review` counts as `warn`, which was once the default, so that recorded runs still stand. The
/// merge gate weighs their findings itself.
pub(super) fn loop_hash(spec: &Loop) -> Result<String> {
    let mut meaning = meaning(spec);
    if spec.on_weakening == OnWeakening::Review {
        meaning["onWeakening"] = json!(OnWeakening::Warn);
    }
    Ok(journal::digest(&meaning)?.to_string())
}

/// A loop without its adapters: which agents it is compiled for has no bearing on a verdict.
fn meaning(spec: &Loop) -> Value {
    let mut meaning = json!(spec);
    meaning["adapters"].take();
    drop_unset(&mut meaning);
    meaning
}

/// What of a loop bears on a verdict. Its other keys only say how the work is to be done.
fn judging(spec: &Loop) -> Value {
    let mut judging = meaning(spec);
    // The kind of trigger says whether a loop is there to clear lint.
    judging["trigger"] = json!(spec.trigger.event);
    judging["stopCriteria"]["requireHumanInputOn"] = Value::Null;
    for key in INSTRUCTIONS {
        judging[key] = Value::Null;
    }
    judging
}

pub(super) fn judge_hash(spec: &Loop) -> Result<String> {
    Ok(journal::digest(&judging(spec))?.to_string())
}

/// A key that a later version adds then leaves the hash of a loop that does not use it, and so its
/// evidence, alone.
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

/// The keys in which two loops judge differently.
pub(super) fn differences(old: &Loop, new: &Loop) -> Vec<String> {
    if old == new {
        return Vec::new();
    }
    let all = json!(new);
    let old = judging(old);
    let new = judging(new);
    all.as_object()
        .into_iter()
        .flat_map(Map::keys)
        .filter(|key| old[key] != new[key])
        .cloned()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project;

    fn only_loop(more: &str) -> Loop {
        let text = format!(
            "version: 1\nloops: [{{ id: a, goal: G, verification: {{ commands: [make], {more} }} \
             }}]"
        );
        project::parse("test", &text)
            .unwrap()
            .project
            .loops
            .remove(0)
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
        let on = only_loop("");
        let off = only_loop("makerChecker: false");
        assert_eq!(
            [differences(&on, &off), differences(&off, &on)],
            [["makerChecker"]; 2]
        );
        assert_ne!(loop_hash(&on).unwrap(), loop_hash(&off).unwrap());
    }
}
