//! The wizard's form: what the project has or would get, and all that can be chosen.

use loopgen_ir::spec::{MAX_CONTEXT_SIZE, MIN_CONTEXT_SIZE};
use loopgen_ir::{
    Category, Loaded, MAX_ITERATIONS, MAX_TIMEOUT_MINUTES, Models, Role, Template, paths,
};
use serde::Serialize;

use super::form::{self, Form, is_ticked};
use crate::base::error::Result;
use crate::base::fs::{Root, Text};
use crate::compile::{Change, Plan};
use crate::project::amend::amend;
use crate::project::catalog::{self, Adapters};
use crate::project::import::Answers;
use crate::project::seed::Seed;
use crate::project::selection::{self, Selection};
use crate::project::update::{self, Difference};
use crate::scan::{Inferred, Rejected, Scan};
use crate::web::diff::FileDiff;
use crate::web::view;
use crate::web::visit::{Reply, Visit};
use crate::{project, scan};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ChoicesPage<'a> {
    project: &'a str,
    languages: &'a [String],
    warnings: &'a [String],
    existing: bool,
    loop_file: &'static str,
    /// Which loop file the form shows.
    seen: String,
    form: Form,
    bounds: Bounds,
    commands: Vec<CommandRow<'a>>,
    package_updates: Vec<&'a CommandUpdate>,
    loops: Vec<OwnLoop<'a>>,
    /// Those that are not among the loops.
    templates: Vec<TemplateChoice>,
    roles: &'static [Role],
    categories: &'static [Category],
    adapters: Vec<AdapterChoice>,
    usual_models: Models,
    is_minimal: bool,
    is_personal: bool,
    /// The files that an import would take something from.
    importable: Vec<String>,
}

#[derive(Serialize)]
struct Bounds {
    attempts: u32,
    minutes: f64,
    context: [u32; 2],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CommandRow<'a> {
    kind: &'a str,
    /// Whether a scan looks for it.
    is_usual: bool,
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
struct OwnLoop<'a> {
    id: &'a str,
    title: &'a str,
    fits: bool,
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

/// Which loops are marked as drafts follows from what is sent, if anything is.
pub(in crate::web) fn choices(visit: &Visit) -> Result<Reply> {
    let root = visit.root();
    // Taken first, so that a change while the page is made is noticed later.
    let version = form::version(root)?;
    let scan = scan::scan(root)?;
    let adapters = Adapters::of(root)?;
    let seed = Seed::new(root, &scan);
    let before = root.read(paths::LOOP_FILE)?;
    let file = match &before {
        Some(bytes) => Text::decode(bytes, paths::LOOP_FILE)?,
        None => seed.file(),
    };
    let loaded = project::parse(paths::LOOP_FILE, &file.content)?;
    let own = &loaded.project;
    let form = Form::of(&loaded);
    let existing = before.is_some();
    let (updates, ticked, agents) = if existing {
        let updates = command_updates(root, &file, &loaded, &scan);
        (updates, Vec::new(), own.adapters.clone())
    } else {
        let recommended = selection::recommended(root, &seed)?;
        (Vec::new(), recommended, adapters.suggested(root))
    };

    // What is wrong in a field is said when the plan is asked for.
    let amended = form
        .amendments_of_checks(visit)
        .and_then(|amendments| amend(root, &file, &amendments))
        .and_then(|amended| project::parse(paths::LOOP_FILE, &amended.file.content))
        .map_or_else(|_| own.clone(), |amended| amended.project);
    let mut checks = amended.command_names();
    for name in scan::command_names().filter(|name| is_ticked_update(visit, &scan, name)) {
        checks.insert(name);
    }

    let loops = own.loops.iter().map(|one| OwnLoop {
        id: &one.id,
        title: &one.title,
        fits: amended.find_loop(&one.id).is_some_and(|it| !it.draft),
    });
    let templates = catalog::templates(root)?
        .into_iter()
        .filter(|(item, _)| own.loops.iter().all(|one| one.id != item.id))
        .map(|(item, template)| TemplateChoice {
            chosen: ticked.contains(&item.id),
            fits: template.fits(&checks),
            id: item.id,
            origin: item.origin.mark(),
            about: template,
        });
    let page = ChoicesPage {
        project: &scan.project,
        languages: &scan.languages,
        warnings: &scan.warnings,
        existing,
        loop_file: paths::LOOP_FILE,
        seen: version,
        form,
        bounds: Bounds {
            attempts: MAX_ITERATIONS,
            minutes: MAX_TIMEOUT_MINUTES,
            context: [MIN_CONTEXT_SIZE, MAX_CONTEXT_SIZE],
        },
        commands: command_rows(&loaded, &scan, &updates),
        package_updates: updates
            .iter()
            .filter(|it| !it.difference.changes.is_empty())
            .collect(),
        loops: loops.collect(),
        templates: templates.collect(),
        roles: Role::ALL,
        categories: Category::ALL,
        adapters: adapter_choices(&adapters, &agents),
        usual_models: Models::default(),
        is_minimal: !existing || own.minimal,
        is_personal: own.personal,
        importable: importable(root),
    };
    view::page(visit, "wizard.html", &page)
}

/// Whether an update from the scan is ticked that brings the command `name`.
fn is_ticked_update(visit: &Visit, scan: &Scan, name: &str) -> bool {
    is_ticked(visit, "update", update::PACKAGES) && scan.is_in_packages(name)
        || is_ticked(visit, "update", name) && scan.find(name).is_some()
}

fn command_rows<'a>(
    loaded: &'a Loaded,
    scan: &'a Scan,
    updates: &'a [CommandUpdate],
) -> Vec<CommandRow<'a>> {
    let packages = &loaded.spec.packages;
    let commands = &loaded.spec.commands;

    let row = |kind: &'a str| CommandRow {
        kind,
        is_usual: scan::command_names().any(|name| name == kind),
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
    let is_shown = |row: &CommandRow<'_>| {
        row.kind != scan::END_TO_END || row.found.is_some() || commands.contains_key(row.kind)
    };
    form::command_names(loaded)
        .into_iter()
        .map(row)
        .filter(is_shown)
        .collect()
}

/// One that the file names and nothing provides is there too, so that it can be removed.
fn adapter_choices(adapters: &Adapters, chosen: &[String]) -> Vec<AdapterChoice> {
    let known = adapters.all().into_iter().map(|adapter| AdapterChoice {
        id: adapter.id().to_owned(),
        description: adapter.description().to_owned(),
        chosen: chosen.iter().any(|id| id == adapter.id()),
    });
    let ids = adapters.ids();
    let unknown = chosen.iter().filter(|id| !ids.contains(&id.as_str()));
    let unknown = unknown.map(|id| AdapterChoice {
        id: id.clone(),
        description: "No adapter or plugin has this name.".to_owned(),
        chosen: true,
    });
    known.chain(unknown).collect()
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

fn command_updates(root: &Root, file: &Text, loaded: &Loaded, scan: &Scan) -> Vec<CommandUpdate> {
    let diff = |after: &Text| {
        FileDiff::of(&Change::new(
            paths::LOOP_FILE,
            Some(file.encode()),
            Some(after.encode()),
        ))
    };
    let updates = update::compare(root, file, loaded, scan).into_iter();
    updates
        .map(|difference| CommandUpdate {
            diff: difference.after.as_ref().map(diff),
            difference,
        })
        .collect()
}
