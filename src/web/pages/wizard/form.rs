//! The fields that show a loop file, and the amendments that a filled-in form asks for.
//!
//! A field is named after what it shows, never after where that stands, so that what was typed in it
//! still finds its place once the file has changed.

use indexmap::{IndexMap, IndexSet};
use loopgen_ir::spec::MAX_CONTEXT_SIZE;
use loopgen_ir::{Loaded, MAX_ITERATIONS, paths};
use serde::Serialize;
use serde_json::{Value, json};

use super::field::{Field, Kind};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::base::hash;
use crate::base::text::short;
use crate::project::amend::{Amendment, Place};
use crate::scan;
use crate::web::visit::Visit;

/// In the names of a blank row's fields, the page puts a number in the place of this.
const NEW: &str = "+NEW";

/// The values that are in no list: each field's name, and its place.
const SETTINGS: [(&str, &str, Kind); 13] = [
    (
        "maxIterations",
        "defaults.stopCriteria.maxIterations",
        Kind::Whole(MAX_ITERATIONS),
    ),
    (
        "timeoutMinutes",
        "defaults.stopCriteria.timeoutMinutes",
        Kind::Amount,
    ),
    (
        "forbiddenPaths",
        "defaults.permissions.forbiddenPaths",
        Kind::LinesOrNone,
    ),
    (
        "bannedCommands",
        "defaults.permissions.bannedCommands",
        Kind::Lines,
    ),
    ("ceiling.usd", "policy.budgetCeiling.usd", Kind::Amount),
    (
        "ceiling.minutes",
        "policy.budgetCeiling.minutes",
        Kind::Amount,
    ),
    ("ollama.model", "models.ollama.model", Kind::Text),
    ("ollama.baseUrl", "models.ollama.baseUrl", Kind::Text),
    (
        "ollama.contextSize",
        "models.ollama.contextSize",
        Kind::Whole(MAX_CONTEXT_SIZE),
    ),
    (
        "openai-compatible.model",
        "models.openai-compatible.model",
        Kind::Text,
    ),
    (
        "openai-compatible.baseUrl",
        "models.openai-compatible.baseUrl",
        Kind::Text,
    ),
    (
        "openai-compatible.apiKeyEnv",
        "models.openai-compatible.apiKeyEnv",
        Kind::Text,
    ),
    (
        "openai-compatible.contextSize",
        "models.openai-compatible.contextSize",
        Kind::Whole(MAX_CONTEXT_SIZE),
    ),
];

/// A map or a list of the loop file, of which each entry is a row of fields.
struct Shape {
    noun: &'static str,
    key: &'static str,
    /// By their keys within an entry. The empty key is all of it.
    fields: &'static [(&'static str, Kind)],
}

const COMMANDS: Shape = Shape {
    noun: "command",
    key: "commands",
    fields: &[("", Kind::Text)],
};
const PACKAGES: Shape = Shape {
    noun: "package",
    key: "packages",
    fields: &[
        ("path", Kind::Text),
        ("commands", Kind::Pairs(": ")),
        ("needs", Kind::Names),
    ],
};
const LOOPS: Shape = Shape {
    noun: "loop",
    key: "loops",
    fields: &[
        ("goal", Kind::Text),
        ("verification.checks", Kind::Names),
        ("verification.commands", Kind::Lines),
        ("stopCriteria.maxIterations", Kind::Whole(MAX_ITERATIONS)),
        ("stopCriteria.timeoutMinutes", Kind::Amount),
    ],
};
const RULES: Shape = Shape {
    noun: "rule",
    key: "rules",
    fields: &[
        ("text", Kind::Text),
        ("file", Kind::Text),
        ("team", Kind::Text),
        ("paths", Kind::Lines),
    ],
};
const SERVERS: Shape = Shape {
    noun: "server",
    key: "mcpServers",
    fields: &[
        ("command", Kind::Text),
        ("args", Kind::Lines),
        ("env", Kind::Pairs("=")),
        ("url", Kind::Text),
        ("headers", Kind::Pairs(": ")),
    ],
};

#[derive(Serialize)]
pub(super) struct Form {
    settings: IndexMap<&'static str, Field>,
    commands: Section,
    packages: Section,
    loops: Section,
    rules: Section,
    servers: Section,
    #[serde(skip)]
    adapters: Vec<String>,
    #[serde(skip)]
    is_minimal: bool,
}

#[derive(Serialize)]
struct Section {
    rows: IndexMap<String, Row>,
    /// What the page copies to add one.
    blank: Row,
    #[serde(skip)]
    shape: &'static Shape,
    #[serde(skip)]
    is_list: bool,
}

#[derive(Serialize)]
struct Row {
    /// Such as `server.docs`. The names of its fields start with it.
    id: String,
    /// By the last of their keys, or `value`.
    fields: IndexMap<&'static str, Field>,
    #[serde(skip)]
    place: Place,
}

/// Stands for the loop file as it is now, or for there being none.
pub(super) fn version(root: &Root) -> Result<String> {
    let file = root.read(paths::LOOP_FILE)?;
    Ok(file.map_or_else(|| "none".to_owned(), hash::sha256))
}

/// Those that a scan looks for, and then the file's others.
pub(super) fn command_names(loaded: &Loaded) -> IndexSet<&str> {
    let mut names: IndexSet<&str> = loaded.spec.commands.keys().map(String::as_str).collect();
    for (index, usual) in scan::command_names().enumerate() {
        names.shift_insert(index, usual);
    }
    names
}

impl Form {
    pub(super) fn of(loaded: &Loaded) -> Self {
        let Loaded { spec, project, .. } = loaded;
        let mut data = json!(spec);
        // Where the file is silent, the form shows what holds.
        let defaults = &mut data["defaults"];
        defaults["stopCriteria"] = json!(project.stop_criteria);
        if spec.defaults.permissions.forbidden_paths.is_none() {
            let usual = project.permissions.forbidden_paths.lists().concat();
            defaults["permissions"]["forbiddenPaths"] = json!(usual);
        }
        let setting = |(name, keys, kind): (&'static str, &str, Kind)| {
            (
                name,
                Field::new(name.to_owned(), kind, Place::of(keys), &data),
            )
        };

        let mut rules = IndexSet::new();
        for rule in &spec.rules {
            let mut key = short(&hash::sha256(json!(rule).to_string())).to_owned();
            while !rules.insert(key.clone()) {
                key.push('2');
            }
        }
        Self {
            settings: SETTINGS.into_iter().map(setting).collect(),
            commands: Section::of(&COMMANDS, command_names(loaded), &data),
            packages: Section::of(&PACKAGES, spec.packages.keys(), &data),
            loops: Section::of(&LOOPS, spec.loops.iter().map(|it| &it.id), &data),
            rules: Section::of(&RULES, rules, &data),
            servers: Section::of(&SERVERS, spec.mcp_servers.keys(), &data),
            adapters: project.adapters.clone(),
            is_minimal: project.minimal,
        }
    }

    /// Those that decide which loops have a check.
    pub(super) fn amendments_of_checks(&self, visit: &Visit) -> Result<Vec<Amendment>> {
        let mut all = self.commands.amendments(visit)?;
        all.extend(self.packages.amendments(visit)?);
        let is_kept = |(id, _): &(&String, &Row)| is_ticked(visit, "template", id);
        for (_, row) in self.loops.rows.iter().filter(is_kept) {
            all.extend(row.amendments(visit)?);
        }
        Ok(all)
    }

    /// All that the fields ask for.
    pub(super) fn amendments(&self, visit: &Visit) -> Result<Vec<Amendment>> {
        let mut all = self.amendments_of_checks(visit)?;
        all.extend(self.rules.amendments(visit)?);
        all.extend(self.servers.amendments(visit)?);
        for field in self.settings.values() {
            all.extend(field.amendment(visit)?);
        }
        Ok(all)
    }

    /// Those for what the file has and is no longer ticked. A box that is not ticked is not sent, so
    /// only a form that showed this very file can mean them.
    pub(super) fn amendments_of_ticks(&self, visit: &Visit) -> Vec<Amendment> {
        let loops = self.loops.rows.iter();
        let gone = loops.filter(|(id, _)| !is_ticked(visit, "template", id));
        let mut all: Vec<_> = gone.map(|(_, row)| row.removal()).collect();
        let mut adapters = self.adapters.clone();
        adapters.retain(|id| is_ticked(visit, "adapter", id));
        if adapters != self.adapters {
            all.push(Amendment {
                place: Place::of("adapters"),
                value: adapters.into(),
                field: "adapter".into(),
            });
        }
        if self.is_minimal && visit.given("minimal").is_none() {
            all.push(Amendment {
                place: Place::of("footprint"),
                value: "full".into(),
                field: "minimal".into(),
            });
        }
        all
    }
}

impl Section {
    fn of(shape: &'static Shape, keys: impl IntoIterator<Item: AsRef<str>>, data: &Value) -> Self {
        let section = Place::of(shape.key);
        let is_list = section.get(data).is_array();
        let mut rows = IndexMap::new();
        for (index, key) in keys.into_iter().enumerate() {
            let key = key.as_ref();
            let place = if is_list {
                section.index(index)
            } else {
                section.key(key)
            };
            rows.insert(key.to_owned(), Row::of(shape, key, place, data));
        }
        Self {
            rows,
            blank: Row::of(shape, NEW, section, &Value::Null),
            shape,
            is_list,
        }
    }

    fn amendments(&self, visit: &Visit) -> Result<Vec<Amendment>> {
        let mut all = Vec::new();
        for row in self.rows.values() {
            if is_ticked(visit, "remove", &row.id) {
                all.push(row.removal());
            } else {
                all.extend(row.amendments(visit)?);
            }
        }
        all.extend(self.additions(visit)?);
        Ok(all)
    }

    /// For the rows that the page has added. One that is left blank adds nothing.
    fn additions(&self, visit: &Visit) -> Result<Vec<Amendment>> {
        let noun = self.shape.noun;
        let section = Place::of(self.shape.key);
        let mut all = Vec::new();
        let mut names = Vec::new();
        let is_own = |id: &&str| id.split('.').next() == Some(noun);
        for id in visit.all("added").filter(is_own) {
            let name_field = format!("{id}.name");
            let name = visit.field(&name_field).trim();
            let place = if self.is_list {
                section.index(self.rows.len() + names.len())
            } else {
                section.key(name)
            };
            let key = id.get(noun.len() + 1..).unwrap_or_default();
            let row = Row::of(self.shape, key, place, &Value::Null);
            let filled = row.amendments(visit)?;
            if filled.is_empty() && name.is_empty() {
                continue;
            }
            if filled.is_empty() {
                let first = row.fields.values().next().map_or("", Field::name);
                return Err(Error::new(format!("the {noun} `{name}` has only a name")).at(first));
            } else if !self.is_list && name.is_empty() {
                return Err(Error::new(format!("give the {noun} a name")).at(name_field));
            } else if !self.is_list && (self.rows.contains_key(name) || names.contains(&name)) {
                return Err(
                    Error::new(format!("`{name}` has a place on this page already"))
                        .help("change it there, or choose another name")
                        .at(name_field),
                );
            }
            names.push(name);
            all.extend(filled);
        }
        Ok(all)
    }
}

impl Row {
    fn of(shape: &Shape, key: &str, place: Place, data: &Value) -> Self {
        let id = format!("{}.{key}", shape.noun);
        let field = |&(keys, kind): &(&'static str, Kind)| {
            let (label, name) = match keys.rsplit('.').next().unwrap_or_default() {
                "" => ("value", id.clone()),
                last => (last, format!("{id}.{last}")),
            };
            (label, Field::new(name, kind, place.keys(keys), data))
        };
        let fields = shape.fields.iter().map(field).collect();
        Self { id, fields, place }
    }

    fn amendments(&self, visit: &Visit) -> Result<Vec<Amendment>> {
        let each = self.fields.values().map(|field| field.amendment(visit));
        each.filter_map(Result::transpose).collect()
    }

    fn removal(&self) -> Amendment {
        Amendment {
            place: self.place.clone(),
            value: Value::Null,
            field: self.id.clone(),
        }
    }
}

pub(super) fn is_ticked(visit: &Visit, name: &str, value: &str) -> bool {
    visit.all(name).any(|ticked| ticked == value)
}
