//! From what a person chose to the text of the loop file: seeded if there is none, else added to.

use std::collections::BTreeMap;

use loopgen_adapters::Output;
use loopgen_ir::yaml::Document;
use loopgen_ir::{
    Loaded, Project, Template, check_base_url, check_key_variable, paths, spec, suggest,
};
use serde_json::{Map, Value};

use super::additions::{self, Additions};
use super::amend::{Amendment, amend};
use super::import::{Answers, Import};
use super::revision::Revision;
use super::rules;
use super::seed::Seed;
use super::update::{self, Difference, Wanted};
use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::project::catalog::{self, Adapters};
use crate::scan::{self, Scan};

/// Stands for every template or every adapter.
const ALL: &str = "all";

/// The templates, adapters and model settings that were asked for. `None` is no preference.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub(crate) templates: Option<Vec<String>>,
    pub(crate) adapters: Option<Vec<String>>,
    /// Server, key and value, as under `models` in the loop file.
    pub(crate) settings: Vec<(&'static str, &'static str, String)>,
    /// Whether the choices only add to the loop file, and do not also narrow which outputs are
    /// written.
    pub(crate) is_whole: bool,
    /// Which of the chosen loops are to be rewritten, if they differ from their templates.
    pub(crate) replace: Replace,
    /// Which commands are to follow a fresh scan. With `None` there is no scan.
    pub(crate) commands: Option<Wanted>,
    /// Whether the loop file is to say `footprint: minimal`.
    pub(crate) minimal: bool,
    /// Whether it is to say `personal: true`.
    pub(crate) personal: bool,
    /// Whether the team's rules are to be pinned to their newest versions.
    pub(crate) update_rules: bool,
    /// How differences are settled, if the agents' own files are to be imported.
    pub(crate) import: Option<Answers>,
    /// Changes to what the loop file has, or to what a first one would have.
    pub(crate) amendments: Vec<Amendment>,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Replace {
    #[default]
    None,
    /// Those that a person has seen and agreed to.
    These(Vec<String>),
    All,
}

/// Fails with the rule that `value` breaks as the model setting `key`. The rule never repeats it:
/// it may be a secret.
pub(crate) fn check_setting(key: &str, value: &str) -> Result<(), String> {
    match key {
        "baseUrl" => check_base_url(value),
        "apiKeyEnv" => check_key_variable(value),
        _ if value.trim().is_empty() => Err("name a model".into()),
        _ => Ok(()),
    }
}

/// A loop file as it is on disk and as it should be.
pub(crate) struct Source {
    pub(crate) before: Option<Vec<u8>>,
    pub(crate) after: Vec<u8>,
    pub(crate) loaded: Loaded,
    /// The loops and adapters whose outputs were asked for. `None` is all of them.
    pub(crate) only_loops: Option<Vec<String>>,
    pub(crate) only_adapters: Option<Vec<String>>,
    pub(crate) warnings: Vec<String>,
    /// The chosen loops that differed from their templates.
    pub(crate) revisions: Vec<Revision>,
    /// The commands that differed from a fresh scan, if one was asked for.
    pub(crate) differences: Vec<Difference>,
    pub(crate) import: Option<Import>,
    /// The copies of the team's rules.
    pub(crate) copies: Vec<Output>,
}

impl Source {
    /// The loop file `file`, which loads as `loaded`, with what `selection` imports and pins, and with
    /// the text of its rules.
    fn completed(
        root: &Root,
        adapters: &Adapters,
        selection: &Selection,
        mut file: Text,
        mut loaded: Loaded,
    ) -> Result<Self> {
        let pinned = rules::pin(&file, &loaded, selection.update_rules)?;
        if pinned != file {
            file = pinned;
            loaded = load(&file.content, adapters)?;
        }
        let mut copies = rules::fill(root, &mut loaded, &BTreeMap::new())?;
        let import = selection
            .import
            .as_ref()
            .map(|answers| Import::of(root, &file, &loaded, answers));
        let import = import.transpose()?;
        if let Some(import) = &import {
            file = additions::add(&file, &loaded, &import.additions)?;
            loaded = load(&file.content, adapters)?;
            copies = rules::fill(root, &mut loaded, &import.files)?;
        }
        Ok(Self {
            before: None,
            after: file.encode(),
            loaded,
            only_loops: None,
            only_adapters: None,
            warnings: Vec::new(),
            revisions: Vec::new(),
            differences: Vec::new(),
            import,
            copies,
        })
    }

    /// The project's loop file with `selection` added, or `None` if it has none yet.
    pub(crate) fn existing(
        root: &Root,
        adapters: &Adapters,
        selection: &Selection,
    ) -> Result<Option<Self>> {
        let Some(before) = root.read(paths::LOOP_FILE)? else {
            return Ok(None);
        };
        let mut file = Text::decode(&before, paths::LOOP_FILE)?;
        super::release::check(root)?;
        // An amendment may be what takes an unknown adapter out.
        let loaded = if selection.amendments.is_empty() {
            load(&file.content, adapters)
        } else {
            super::parse(paths::LOOP_FILE, &file.content)
        };
        let mut loaded = loaded.map_err(|error| super::release::explain(root, error))?;
        let only_adapters = selection.adapters(adapters)?;
        let only_loops = selection.templates(root, &loaded.spec.loops)?;

        // The commands come first, so that a new loop gets its checks from them.
        let mut context = None;
        let mut differences = Vec::new();
        let mut warnings = Vec::new();
        if let Some(wanted) = &selection.commands {
            let scan = scan::scan(root)?;
            differences = update::compare(root, &file, &loaded, &scan);
            file = update::make(&file, &mut differences, wanted)?;
            loaded = load(&file.content, adapters)?;
            (context, warnings) = (Some(scan.context), scan.warnings);
        }
        let amended = amend(root, &file, &selection.amendments)?;
        warnings.extend(amended.notes);
        if !selection.amendments.is_empty() {
            file = amended.file;
            loaded = load(&file.content, adapters)?;
        }

        let mut additions = Additions {
            adapters: only_adapters
                .iter()
                .flatten()
                .filter(|id| !loaded.project.has_adapter(id))
                .cloned()
                .collect(),
            settings: selection.settings.clone(),
            loops: Vec::new(),
            keys: selection.keys(&loaded.project),
        };
        let mut revisions = Vec::new();
        let templates = only_loops
            .as_ref()
            .map(|_| catalog::TEMPLATES.list(root))
            .transpose()?;
        for id in only_loops.iter().flatten() {
            let is_new = loaded.project.find_loop(id).is_none();
            if !is_new
                && (selection.is_whole || !templates.iter().flatten().any(|item| item.id == *id))
            {
                continue;
            }
            let context = match &context {
                Some(context) => context,
                None => context.insert(scan::scan(root)?.context),
            };
            let wanted = template(root, id)?.instantiate(id, &loaded.spec.command_names(), context);
            if is_new {
                additions.loops.push(wanted);
            } else if let Some(mut revision) = Revision::of(&file, &loaded.spec, wanted) {
                if selection.replace.includes(id) {
                    file = revision.make()?;
                    loaded = load(&file.content, adapters)?;
                }
                revisions.push(revision);
            }
        }
        let edited = additions::add(&file, &loaded, &additions)?;
        if edited != file {
            loaded = load(&edited.content, adapters)?;
        }
        let is_all = |ids: &Option<Vec<String>>| {
            selection.is_whole
                || !additions.keys.is_empty()
                || ids.iter().flatten().any(|id| id == ALL)
        };
        warnings.extend(loaded.warnings.iter().map(ToString::to_string));
        Ok(Some(Self {
            before: Some(before),
            warnings,
            revisions,
            differences,
            only_loops: only_loops.filter(|_| !is_all(&selection.templates)),
            only_adapters: only_adapters.filter(|_| !is_all(&selection.adapters)),
            ..Self::completed(root, adapters, selection, edited, loaded)?
        }))
    }

    /// A first loop file: `seed`, completed with `selection` or, where that is silent, with the
    /// usual choices.
    pub(crate) fn first(
        root: &Root,
        adapters: &Adapters,
        selection: &Selection,
        scan: &Scan,
        mut seed: Seed,
    ) -> Result<Self> {
        seed.adapters = selection
            .adapters(adapters)?
            .unwrap_or_else(|| adapters.suggested(root));
        let ids = match selection.templates(root, &[])? {
            Some(ids) => ids,
            None => recommended(root, &seed)?,
        };
        // A loop gets its checks from the commands as they will be.
        let amended = amend(root, &seed.file(), &selection.amendments)?.file;
        let spec = load(&amended.content, adapters)?.spec;
        for id in ids {
            let template = template(root, &id)?;
            seed.loops
                .push(template.instantiate(&id, &spec.command_names(), &scan.context));
        }
        let file = amend(root, &seed.file(), &selection.amendments)?.file;
        let loaded = load(&file.content, adapters)?;
        let settings = Additions {
            settings: selection.settings.clone(),
            keys: selection.keys(&loaded.project),
            ..Additions::default()
        };
        let file = additions::add(&file, &loaded, &settings)?;
        let loaded = load(&file.content, adapters)?;
        Ok(Self {
            warnings: scan.warnings.clone(),
            ..Self::completed(root, adapters, selection, file, loaded)?
        })
    }
}

/// The recommended templates that the project has commands for, or all of them, as drafts, if it
/// has none.
pub(crate) fn recommended(root: &Root, seed: &Seed) -> Result<Vec<String>> {
    let mut all = catalog::templates(root)?;
    all.retain(|(_, template)| template.recommended);
    let names = seed.command_names();
    if all.iter().any(|(_, template)| template.fits(&names)) {
        all.retain(|(_, template)| template.fits(&names));
    }
    Ok(all.into_iter().map(|(item, _)| item.id).collect())
}

impl Replace {
    fn includes(&self, id: &str) -> bool {
        match self {
            Self::None => false,
            Self::These(ids) => ids.iter().any(|one| one == id),
            Self::All => true,
        }
    }
}

impl Selection {
    /// The keys that the loop file of `project` has yet to get.
    fn keys(&self, project: &Project) -> Map<String, Value> {
        let minimal = (self.minimal && !project.minimal).then(|| ("footprint", "minimal".into()));
        let personal = (self.personal && !project.personal).then(|| ("personal", true.into()));
        let keys = minimal.into_iter().chain(personal);
        keys.map(|(key, value)| (key.to_owned(), value)).collect()
    }

    fn adapters(&self, adapters: &Adapters) -> Result<Option<Vec<String>>> {
        let known: Vec<String> = adapters.ids().into_iter().map(str::to_owned).collect();
        self.adapters
            .as_deref()
            .map(|ids| expand("adapter", ids, &known))
            .transpose()
    }

    /// The chosen ids, each of which names a template or one of `loops`.
    fn templates(&self, root: &Root, loops: &[spec::Loop]) -> Result<Option<Vec<String>>> {
        let Some(ids) = &self.templates else {
            return Ok(None);
        };
        let items = if ids.iter().any(|id| id == ALL) {
            catalog::templates(root)?
                .into_iter()
                .map(|(item, _)| item)
                .collect()
        } else {
            catalog::TEMPLATES.list(root)?
        };
        let known: Vec<String> = items
            .into_iter()
            .map(|item| item.id)
            .chain(loops.iter().map(|spec| spec.id.clone()))
            .collect();
        expand("template", ids, &known).map(Some)
    }
}

/// `ids` with `all` spelled out and repeats removed.
fn expand(noun: &str, ids: &[String], known: &[String]) -> Result<Vec<String>> {
    let mut expanded = indexmap::IndexSet::new();
    for id in ids {
        if id == ALL {
            expanded.extend(known.iter().cloned());
        } else if known.contains(id) {
            expanded.insert(id.clone());
        } else {
            return Err(Error::new(format!("unknown {noun} `{id}`")).help(suggest(id, known)));
        }
    }
    Ok(expanded.into_iter().collect())
}

fn template(root: &Root, id: &str) -> Result<Template> {
    catalog::template(&catalog::TEMPLATES.find(root, id)?)
}

fn load(text: &str, adapters: &Adapters) -> Result<Loaded> {
    Ok(loopgen_ir::load(
        &Document::new(paths::LOOP_FILE, text),
        Some(&adapters.ids()),
    )?)
}
