//! The wizard: one form of choices, the plan that it leads to, and the write.
//!
//! The review carries a fingerprint of each change that it shows. Apply works the plan out again
//! from the same form, and writes it only if it is the same plan.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use loopgen_ir::{Category, Loaded, Models, Project, Role, Template, paths, spec};
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::base::hash;
use crate::base::text::listing;
use crate::compile::{Change, Conflict, Plan};
use crate::project::catalog::{self, Adapters};
use crate::project::import::{Answers, Keep, Report};
use crate::project::package_entry::PackageEntry;
use crate::project::seed::Seed;
use crate::project::selection::{self, Selection};
use crate::project::update::{self, Difference, Wanted};
use crate::scan::{Inferred, Rejected, Scan};
use crate::web::diff::FileDiff;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::work::budget;
use crate::{project, scan};

/// The form's model settings, as server and key. Each field is named `server.key`.
const SETTINGS: [(&str, &str); 5] = [
    ("ollama", "model"),
    ("ollama", "baseUrl"),
    ("openai-compatible", "model"),
    ("openai-compatible", "baseUrl"),
    ("openai-compatible", "apiKeyEnv"),
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ChoicesPage<'a> {
    project: &'a str,
    languages: &'a [String],
    warnings: &'a [String],
    existing: bool,
    loop_file: &'static str,
    commands: Vec<CommandRow<'a>>,
    packages: IndexMap<String, spec::Package>,
    package_updates: Vec<&'a CommandUpdate>,
    templates: Vec<TemplateChoice>,
    roles: &'static [Role],
    categories: &'static [Category],
    adapters: Vec<AdapterChoice>,
    models: Option<&'a Models>,
    limits: LoopLimits,
    is_minimal: bool,
    is_personal: bool,
    /// The files that an import would take something from.
    importable: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CommandRow<'a> {
    kind: &'static str,
    command: Option<&'a String>,
    found: Option<&'a Inferred>,
    is_in_packages: bool,
    rejected: Vec<&'a Rejected>,
    update: Option<&'a CommandUpdate>,
}

/// A command of the loop file that differs from the scan's, or packages that do.
#[derive(Serialize)]
struct CommandUpdate {
    difference: Difference,
    /// `None` if it cannot be made.
    diff: Option<FileDiff>,
}

#[derive(Serialize)]
struct TemplateChoice {
    id: String,
    origin: &'static str,
    chosen: bool,
    fits: bool,
    about: Template,
}

#[derive(Serialize)]
struct AdapterChoice {
    id: String,
    description: String,
    chosen: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LoopLimits {
    max_iterations: Option<u32>,
    timeout_minutes: Option<f64>,
    forbidden: Vec<String>,
}

#[derive(Serialize)]
struct ReviewPart<'a> {
    files: Vec<ReviewedFile>,
    writes: usize,
    unchanged: usize,
    warnings: &'a [String],
    imported: Option<&'a Report>,
    weights: Vec<String>,
}

#[derive(Serialize)]
struct ReviewedFile {
    diff: FileDiff,
    action: &'static str,
    conflict: Option<&'static str>,
    fingerprint: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DonePage {
    files: Option<usize>,
    is_personal: bool,
    loop_file: &'static str,
}

pub(in crate::web) fn choices(visit: &Visit) -> Result<Reply> {
    let root = visit.root();
    let scan = scan::scan(root)?;
    let adapters = Adapters::of(root)?;
    let mut seed = Seed::new(root, &scan);
    correct_commands(visit, &mut seed);
    let loaded = project::load_if_any(root)?;
    let updates = command_updates(root, loaded.as_ref(), &scan)?;
    let packages = packages(loaded.as_ref(), &seed);
    let existing = loaded.map(|loaded| loaded.project);
    let commands = existing
        .as_ref()
        .map_or(&seed.commands, |project| &project.commands);
    let mut chosen_commands = existing
        .as_ref()
        .map_or_else(|| seed.command_names(), Project::command_names);
    let is_ticked = |name: &str| visit.all("update").any(|it| it == name);
    for name in scan::command_names() {
        let is_in_packages = is_ticked(update::PACKAGES) && scan.is_in_packages(name);
        if is_in_packages || is_ticked(name) && scan.find(name).is_some() {
            chosen_commands.insert(name);
        }
    }
    let (loops, agents) = match &existing {
        Some(project) => (
            project.loops.iter().map(|spec| spec.id.clone()).collect(),
            project.adapters.clone(),
        ),
        None => (
            selection::recommended(root, &seed)?,
            adapters.suggested(root),
        ),
    };

    let command = |kind: &'static str| CommandRow {
        kind,
        command: commands.get(kind),
        found: if packages.is_empty() {
            scan.find(kind)
        } else {
            scan.find_top_level(kind)
        },
        is_in_packages: packages.values().any(|it| it.commands.contains_key(kind)),
        rejected: scan
            .rejected
            .iter()
            .filter(|other| other.kind.as_str() == kind)
            .collect(),
        update: updates.iter().find(|it| it.difference.name == kind),
    };
    let templates = catalog::templates(root)?
        .into_iter()
        .map(|(item, template)| TemplateChoice {
            chosen: loops.contains(&item.id),
            fits: template.fits(&chosen_commands),
            id: item.id,
            origin: item.origin.mark(),
            about: template,
        });
    let adapters = adapters.all().into_iter().map(|adapter| AdapterChoice {
        id: adapter.id().to_owned(),
        description: adapter.description().to_owned(),
        chosen: agents.iter().any(|chosen| chosen == adapter.id()),
    });
    let page = ChoicesPage {
        project: &scan.project,
        languages: &scan.languages,
        warnings: &scan.warnings,
        existing: existing.is_some(),
        loop_file: paths::LOOP_FILE,
        commands: scan::command_names()
            .map(command)
            .filter(|row| {
                row.kind != scan::END_TO_END || row.found.is_some() || row.command.is_some()
            })
            .collect(),
        packages: packages.clone(),
        package_updates: updates
            .iter()
            .filter(|it| !it.difference.changes.is_empty())
            .collect(),
        templates: templates.collect(),
        roles: Role::ALL,
        categories: Category::ALL,
        adapters: adapters.collect(),
        models: existing.as_ref().map(|project| &project.models),
        limits: limits(existing.as_ref(), &seed),
        is_minimal: existing.as_ref().is_none_or(|project| project.minimal),
        is_personal: existing.as_ref().is_some_and(|project| project.personal),
        importable: importable(root),
    };
    view::page(visit, "wizard.html", &page)
}

fn importable(root: &Root) -> Vec<String> {
    let selection = Selection {
        import: Some(Answers::new()),
        ..Selection::default()
    };
    let plan = Plan::select(root, selection, |_, _, _| Ok(())).ok();
    plan.and_then(|plan| plan.import)
        .into_iter()
        .flat_map(|report| report.sources)
        .collect()
}

fn limits(existing: Option<&Project>, seed: &Seed) -> LoopLimits {
    match existing {
        Some(project) => LoopLimits {
            max_iterations: Some(project.stop_criteria.max_iterations),
            timeout_minutes: Some(project.stop_criteria.timeout_minutes),
            forbidden: project.permissions.forbidden_paths.lists().concat(),
        },
        None => LoopLimits {
            max_iterations: seed.stop_criteria.max_iterations,
            timeout_minutes: seed.stop_criteria.timeout_minutes,
            forbidden: seed.forbidden_paths.clone(),
        },
    }
}

/// Those of the loop file, or else those that a first one would have.
fn packages(loaded: Option<&Loaded>, seed: &Seed) -> IndexMap<String, spec::Package> {
    let named = |entry: &PackageEntry| (entry.name.clone(), entry.package.clone());
    loaded.map_or_else(
        || seed.packages.iter().map(named).collect(),
        |loaded| loaded.spec.packages.clone(),
    )
}

fn command_updates(
    root: &Root,
    loaded: Option<&Loaded>,
    scan: &Scan,
) -> Result<Vec<CommandUpdate>> {
    let Some((loaded, before)) = loaded.zip(root.read(paths::LOOP_FILE)?) else {
        return Ok(Vec::new());
    };
    let file = Text::decode(&before, paths::LOOP_FILE)?;
    let diff = |after: &Text| {
        FileDiff::of(&Change::new(
            paths::LOOP_FILE,
            Some(before.clone()),
            Some(after.encode()),
        ))
    };
    let updates = update::compare(root, &file, loaded, scan).into_iter();
    Ok(updates
        .map(|difference| CommandUpdate {
            diff: difference.after.as_ref().map(diff),
            difference,
        })
        .collect())
}

pub(in crate::web) fn review(visit: &Visit) -> Result<Reply> {
    let (plan, kept) = plan(visit)?;
    let changes = plan.changes();
    let mut shown: Vec<(&Change, bool)> = changes
        .iter()
        .map(|change| (change, true))
        .chain(kept.iter().map(|change| (change, false)))
        .collect();
    shown.sort_by_key(|(change, _)| (change.conflict.is_none(), place_in_tree(&change.path)));
    let files = shown.into_iter().map(|(change, is_written)| ReviewedFile {
        diff: FileDiff::of(change),
        action: change.action(),
        conflict: change.conflict.map(Conflict::reason),
        fingerprint: is_written.then(|| fingerprint(change)),
    });
    let part = ReviewPart {
        files: files.collect(),
        writes: changes.len(),
        unchanged: plan.unchanged,
        warnings: &plan.warnings,
        imported: plan.import.as_ref(),
        weights: plan.weights().iter().map(ToString::to_string).collect(),
    };
    view::page(visit, "review.html", &part)
}

pub(in crate::web) fn apply(visit: &Visit) -> Result<Reply> {
    let (plan, _) = plan(visit)?;
    let now: BTreeSet<String> = plan.changes().iter().map(fingerprint).collect();
    let shown: BTreeSet<String> = visit.all("shown").map(str::to_owned).collect();
    let mut differing: Vec<String> = now
        .symmetric_difference(&shown)
        .map(|print| print.split_once(' ').map_or("", |(_, path)| path))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(str::to_owned)
        .collect();
    if differing.len() > 1 {
        differing.retain(|path| path != paths::MANIFEST);
    }
    if !differing.is_empty() {
        return Err(Error::new(format!(
            "nothing was written, because the files have changed since this diff: {}",
            listing(&differing)
        ))
        .help("refresh the diff, read it, and apply again"));
    }
    plan.apply()?;
    Ok(visit.redirect(&format!("setup/done?files={}", now.len())))
}

pub(in crate::web) fn done(visit: &Visit) -> Result<Reply> {
    view::page(
        visit,
        "done.html",
        &DonePage {
            files: visit.parsed("files")?,
            is_personal: project::load(visit.root()).is_ok_and(|it| it.project.personal),
            loop_file: paths::LOOP_FILE,
        },
    )
}

/// The plan for the form, and the conflicts that it leaves out because nobody said to overwrite
/// them.
fn plan(visit: &Visit) -> Result<(Plan, Vec<Change>)> {
    let ids = |name| visit.all(name).map(str::to_owned).collect::<Vec<_>>();
    let mut settings = Vec::new();
    for (server, key) in SETTINGS {
        let check = |value: &str| {
            selection::check_setting(key, value).map(|()| (server, key, value.to_owned()))
        };
        settings.extend(visit.checked(&format!("{server}.{key}"), check)?);
    }
    let selection = Selection {
        templates: Some(ids("template")),
        adapters: Some(ids("adapter")),
        settings,
        is_whole: true,
        commands: visit.given("update").map(|_| Wanted {
            replace: ids("update"),
            ..Wanted::default()
        }),
        minimal: visit.given("minimal").is_some(),
        personal: visit.given("personal").is_some(),
        import: visit.given("import").map(|_| answers(visit)),
        ..Selection::default()
    };
    let mut plan = Plan::select(visit.root(), selection, |_, _, seed| adjust(visit, seed))?;

    let mut kept = plan.declinable();
    kept.retain(|change| {
        change.conflict.is_some() && visit.all("overwrite").all(|path| path != change.path)
    });
    for change in &kept {
        plan.decline(&change.path);
    }
    Ok((plan, kept))
}

/// Each answer is the id of a difference and what to keep of it.
fn answers(visit: &Visit) -> Answers {
    let answer = |value: &str| {
        let (id, word) = value.split_once(' ')?;
        let (_, keep) = Keep::ALL.into_iter().find(|(name, _)| *name == word)?;
        Some((id.to_owned(), keep))
    };
    visit.all("keep").filter_map(answer).collect()
}

fn correct_commands(visit: &Visit, seed: &mut Seed) {
    for kind in scan::command_names() {
        if let Some(command) = visit.all(&format!("command.{kind}")).next() {
            seed.correct(kind, command);
        }
    }
}

fn adjust(visit: &Visit, seed: &mut Seed) -> Result<()> {
    correct_commands(visit, seed);
    let stop = &mut seed.stop_criteria;
    stop.max_iterations = visit.parsed("maxIterations")?.or(stop.max_iterations);
    stop.timeout_minutes = visit
        .checked("timeoutMinutes", budget::parse_amount)?
        .or(stop.timeout_minutes);
    if let Some(patterns) = visit.all("forbiddenPaths").next() {
        seed.forbidden_paths = patterns
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect();
    }
    Ok(())
}

/// Sorts a folder's files before its folders, and loopgen's own folder, with the loop file at its
/// head, first of all.
fn place_in_tree(path: &str) -> (bool, Vec<&str>, bool, &str) {
    let mut parts: Vec<&str> = path.split('/').collect();
    let name = parts.pop().unwrap_or_default();
    (
        parts.first() != Some(&paths::HOME),
        parts,
        path != paths::LOOP_FILE,
        name,
    )
}

/// Stands for a change's bytes before and after, and ends in its path.
fn fingerprint(change: &Change) -> String {
    let sides = [&change.before, &change.after].map(|side| side.as_ref().map(hash::sha256));
    format!("{} {}", hash::sha256(format!("{sides:?}")), change.path)
}
