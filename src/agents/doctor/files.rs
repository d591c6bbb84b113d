//! Files that an agent would cut short, drop, or pass over for another.

use loopgen_adapters::{Limit, SETTINGS_FILES, settings_problem};
use loopgen_ir::{Project, paths};

use super::finding::Finding;
use crate::base::fs::Root;
use crate::base::git::Git;
use crate::base::text::listing;
use crate::compile::Plan;

const TOPIC: &str = "Files";

pub(super) fn sizes(root: &Root) -> Vec<Finding> {
    let windsurf = root
        .list(".windsurf/rules")
        .unwrap_or_default()
        .into_iter()
        .map(|name| format!(".windsurf/rules/{name}"))
        .chain([".windsurfrules".to_owned()])
        .map(|path| (path, Limit::Windsurf));
    let measure = |(path, limit): (String, Limit)| {
        let (size, mut most, unit) = limit.measure(&text(root, &path)?);
        if limit == Limit::Codex {
            most = super::codex::instruction_budget(root).unwrap_or(most);
        }
        let message = format!("{path} has {size} of the {most} {unit} that {limit:?} reads");
        let is_always_loaded = !path.contains('/');
        if size > most {
            Some(Finding::problem(TOPIC, message, limit.advice()))
        } else {
            is_always_loaded.then(|| Finding::ok(TOPIC, message))
        }
    };
    [("AGENTS.md".to_owned(), Limit::Codex)]
        .into_iter()
        .chain(windsurf)
        .filter_map(measure)
        .collect()
}

pub(super) fn settings(root: &Root) -> Vec<Finding> {
    let examine = |path: &&str| {
        let text = text(root, path)?;
        let switches_off = serde_json::from_str::<serde_json::Value>(&text)
            .is_ok_and(|settings| settings["disableAllHooks"] == true);
        Some(match settings_problem(path, &text) {
            Some(problem) => Finding::problem(TOPIC, problem.message, problem.fix),
            None if switches_off => Finding::problem(
                TOPIC,
                format!("{path} switches all hooks off"),
                "remove `disableAllHooks`",
            ),
            None => Finding::ok(TOPIC, format!("{path} is well formed")),
        })
    };
    SETTINGS_FILES.iter().filter_map(examine).collect()
}

pub(super) fn ignored(root: &Root, plan: &Plan) -> Option<Finding> {
    let ignored = Git::at(root.path()).ignored_among(plan.owned_paths().chain([paths::LOOP_FILE]));
    let ignored: Vec<String> = ignored.ok()?.iter().map(ToString::to_string).collect();
    (!ignored.is_empty()).then(|| {
        Finding::warning(
            TOPIC,
            format!(
                "git ignores {}, so a clone lacks them and `loopgen check` fails there",
                listing(&ignored)
            ),
            "narrow the rule in .gitignore, or `git add --force` them",
        )
    })
}

/// How much each agent always loads, and what is wrong with it.
pub(super) fn instructions(plan: &Plan) -> Vec<Finding> {
    let weights = plan
        .weights()
        .into_iter()
        .map(|it| Finding::ok(TOPIC, it.to_string()));
    let hidden = plan.hidden_instructions().into_iter().filter_map(|line| {
        let (message, fix) = line.split_once(": ")?;
        Some(Finding::problem(TOPIC, message, fix))
    });
    let stale = plan
        .stale
        .iter()
        .map(|it| Finding::warning(TOPIC, it.to_string(), "correct the instruction"));
    weights.chain(hidden).chain(stale).collect()
}

pub(super) fn shadowed(root: &Root, project: &Project) -> Option<Finding> {
    let is_hidden = project.has_adapter("windsurf")
        && !project.has_adapter("skills")
        && root.path().join(".devin/rules").exists();
    is_hidden.then(|| {
        let message = "Windsurf reads .devin/rules instead of .windsurf/rules";
        Finding::problem(
            TOPIC,
            message,
            "add the `skills` adapter, which it also reads",
        )
    })
}

/// A file as an agent would read it, byte order mark included.
fn text(root: &Root, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&root.read(path).ok()??).into_owned())
}
