//! Whose loops judge a change: the target's, since a change cannot edit the rules that judge it.

use std::collections::BTreeMap;

use loopgen_ir::{Loop, Project, paths};

use super::evidence::Evidence;
use super::review::Review;
use super::{Finding, Requirements};
use crate::error::{Error, Result};
use crate::journal;
use crate::verify::{add_deny_lists, loop_hash};

/// The keys of a project that are not rules in themselves. A command is one through the loops that use it.
const NOT_RULES: &[&str] = &["name", "commands", "adapters", "models", "loops"];

/// The loop file in three places, each of which may lack one.
#[derive(Default)]
pub(super) struct Rulebook {
    reviewed: Option<Project>,
    fork: Option<Project>,
    target: Option<Project>,
    may_change: bool,
}

impl Rulebook {
    pub(super) fn read(review: Option<&Review>, wanted: &Requirements) -> Result<Self> {
        let mut book = Self { may_change: wanted.allow_rule_change, ..Self::default() };
        let Some(review) = review.filter(|review| review.target.is_some() || !wanted.any_tree) else { return Ok(book) };
        let trees = &review.trees;
        book.reviewed = trees.loop_file(&review.snapshot, wanted.commit.as_deref().unwrap_or("working tree"))?;
        if let Some(target) = &review.target {
            // Mending a loop file that does not load is a change of the rules like any other.
            let load = |snapshot, name| match trees.loop_file(snapshot, name) {
                Err(Error::Invalid(_)) if wanted.allow_rule_change => Ok(None),
                loaded => loaded,
            };
            let tip = trees.commit(&target.name)?;
            (book.fork, book.target) = (load(&target.fork, "merge base")?, load(&tip, &target.name)?);
        }
        Ok(book)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        let loops = self.target.iter().chain(&self.reviewed).flat_map(|project| &project.loops);
        loops.map(|each| each.id.as_str()).collect::<indexmap::IndexSet<_>>().into_iter()
    }

    /// The loops of the target, unless the change may replace them.
    pub(super) fn established(&self) -> impl Iterator<Item = &str> {
        self.target.iter().filter(|_| !self.may_change).flat_map(|project| &project.loops).map(|each| each.id.as_str())
    }

    /// The hash that a run of this loop must have recorded.
    pub(super) fn accepted_hash(&self, id: &str) -> Result<Option<String>> {
        self.find(id).map(loop_hash).transpose()
    }

    /// The loops that the change is held against: those required, else those that it ran, else all.
    ///
    /// The target's loops are chosen among themselves, so a new loop can join them but never take their place.
    pub(super) fn judges(&self, required: &[String], evidence: &Evidence) -> Result<Vec<Loop>> {
        let required: Vec<_> = self.ids().filter(|id| required.iter().any(|wanted| wanted == id)).collect();
        let ran = self.ids().filter(|id| evidence.runs().any(|run| !run.merged && run.entry.loop_id == *id)).collect();
        let choices = [required, ran, self.ids().collect()];
        let has = |project: &Option<Project>, id: &str| project.as_ref().is_some_and(|p| p.find_loop(id).is_some());
        let is_established = |id: &&str| has(&self.target, id) && (!self.may_change || has(&self.reviewed, id));
        let established = choices.iter().find(|ids| ids.iter().any(is_established)).into_iter().flatten();
        let chosen = choices.iter().find(|ids| !ids.is_empty()).ok_or_else(|| {
            Error::new(format!("neither the target nor the change has a loop in {}", paths::LOOP_FILE))
                .help("run `loopgen apply`, and commit the loop file")
        })?;
        let ids: indexmap::IndexSet<&str> =
            chosen.iter().copied().chain(established.copied().filter(is_established)).collect();
        let judge = |id| {
            let mut judge = self.find(id)?.clone();
            if let Some(target) = self.target.as_ref().filter(|target| target.find_loop(id).is_none()) {
                add_deny_lists(&mut judge, target);
            }
            Some(judge)
        };
        Ok(ids.into_iter().filter_map(judge).collect())
    }

    /// Whether the change edits or removes a rule of any loop, since that would judge every later change.
    pub(super) fn changes(&self, target_name: &str) -> Result<Finding> {
        let (reviewed, fork) = (rules(self.reviewed.as_ref())?, rules(self.fork.as_ref())?);
        let target = rules(self.target.as_ref())?;
        // What the target itself changed since the fork is not this change's doing.
        let changed = target.iter().filter(|&(name, hash)| ![Some(hash), fork.get(name)].contains(&reviewed.get(name)));
        let verb = |name| if reviewed.contains_key(name) { "edited" } else { "removed" };
        let changed: Vec<_> = changed.map(|(name, _)| format!("{name} was {}", verb(name))).collect();
        Ok(match (changed.is_empty(), self.may_change) {
            (true, _) => Finding::ok("rules", format!("no rule of {target_name} was changed")),
            (_, true) => Finding::ok("rules", format!("the rules of {target_name} were changed, with permission")),
            _ => Finding::failed(
                "rules",
                format!("the rules of {target_name} were changed"),
                "undo that, or have a maintainer who agrees pass `--allow-rule-change`",
            ),
        }
        .with(changed))
    }

    fn find(&self, id: &str) -> Option<&Loop> {
        let order = if self.may_change { [&self.reviewed, &self.target] } else { [&self.target, &self.reviewed] };
        order.into_iter().flatten().find_map(|project| project.find_loop(id))
    }
}

/// A hash of each of a project's rules, by the rule's name.
fn rules(project: Option<&Project>) -> Result<BTreeMap<String, String>> {
    let Some(project) = project else { return Ok(BTreeMap::new()) };
    let whole = serde_json::json!(project);
    let shared = whole.as_object().into_iter().flatten().filter(|(key, _)| !NOT_RULES.contains(&key.as_str()));
    let shared = shared.map(|(key, value)| Ok((format!("the shared `{key}`"), journal::digest(value)?.to_string())));
    let loops = project.loops.iter().map(|each| Ok((format!("the loop `{}`", each.id), loop_hash(each)?)));
    shared.chain(loops).collect()
}
