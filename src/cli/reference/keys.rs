//! The keys of each file that people write, from its JSON Schema.

use indexmap::IndexSet;
use loopgen_ir::schema;
use serde_json::Value;

use super::page::{assert_page, code, table};

#[test]
fn the_keys_of_every_file_are_current() {
    for name in schema::NAMES {
        let root: Value = serde_json::from_str(&schema::by_name(name).unwrap()).unwrap();
        let how_to = match *name {
            "loop" => "[The loop file](loop-file.md)",
            "template" => "[Write a template](../how-to/extend.md#write-a-template)",
            "workflow" => "[Write a workflow](../how-to/write-a-workflow.md)",
            "plugin" => "[Write an adapter](../how-to/extend.md#write-an-adapter)",
            "policy" => "[Set a policy](../how-to/teams.md#set-a-policy)",
            "goal" => "[Work towards a goal](../how-to/goals.md)",
            _ => panic!("say which page of the manual explains a {name} file"),
        };
        let body = format!(
            "{}\n\n{how_to} says more. `loopgen schema {name}` prints the JSON Schema, for \
             editors.\n{}",
            description(&root),
            Maps::describe(&root)
        );
        assert_page(
            &format!("{name}-keys"),
            &format!("Keys of a {name} file"),
            &body,
        );
    }
}

/// The maps with fixed keys that a schema holds, each with the path where it was first met. Each
/// gets a section, which all its uses link to.
struct Maps<'a> {
    met: Vec<(String, &'a Value)>,
}

impl<'a> Maps<'a> {
    fn describe(root: &'a Value) -> String {
        let mut maps = Self {
            met: vec![(String::new(), root)],
        };
        let mut sections = Vec::new();
        while let Some((path, map)) = maps.met.get(sections.len()).cloned() {
            sections.push(maps.section(&path, map));
        }
        sections.concat()
    }

    fn section(&mut self, path: &str, map: &'a Value) -> String {
        let keys = map["properties"].as_object().unwrap();
        let mut rows: Vec<_> = keys.keys().map(|key| self.row(path, map, key)).collect();
        let other = &map["additionalProperties"];
        if other.is_object() {
            rows.push([
                "any other".into(),
                self.type_of(path, other),
                String::new(),
                description(other).into(),
            ]);
        }
        let heading = match (path, description(map)) {
            ("", _) => "Top level".to_owned(),
            (_, "") => code(path),
            (_, about) => format!("{}\n\n{}", code(path), split_default(about).0),
        };
        let rows = table(["Key", "Type", "Default", "Meaning"], rows);
        format!("\n## {heading}\n\n{rows}")
    }

    fn row(&mut self, path: &str, map: &'a Value, key: &str) -> [String; 4] {
        let value = &map["properties"][key];
        let (meaning, default) = split_default(description(value));
        assert!(!meaning.is_empty(), "{path}.{key} needs a doc comment");
        let is_required = list(&map["required"]).iter().any(|name| name == key);
        let mut sentences = vec![meaning.to_owned()];
        let choices = [value, &value["items"]].into_iter().flat_map(alternatives);
        sentences.extend(choices.filter_map(|choice| {
            let name = choice["const"].as_str()?;
            Some(format!("<br>`{name}`: {}", description(choice)))
        }));
        let inner = format!("{path}.{key}");
        [
            code(key),
            self.type_of(inner.trim_start_matches('.'), value),
            if is_required { "required" } else { default }.to_owned(),
            sentences.concat(),
        ]
    }

    fn type_of(&mut self, path: &str, schema: &'a Value) -> String {
        let each = alternatives(schema).into_iter();
        let names: IndexSet<_> = each.map(|one| self.plain_type_of(path, one)).collect();
        Vec::from_iter(names).join(", ")
    }

    fn plain_type_of(&mut self, path: &str, schema: &'a Value) -> String {
        let literal = |value: &Value| code(&value.as_str().map_or(value.to_string(), Into::into));
        if let Some(value) = schema.get("const") {
            return literal(value);
        }
        if let Some(values) = schema["enum"].as_array() {
            let values: IndexSet<_> = values.iter().map(literal).collect();
            return Vec::from_iter(values).join(", ");
        }
        let kind = list(&schema["type"]).first().unwrap_or(&schema["type"]);
        let pattern = schema["pattern"].as_str().unwrap_or_default();
        let name = match kind.as_str().unwrap() {
            "string" if pattern.starts_with("^acp:") => code("acp:NAME"),
            "string" => "text".to_owned(),
            "array" => format!("list of {}", self.type_of(path, &schema["items"])),
            "object" if schema["properties"].is_object() => self.link(path, schema),
            "object" => {
                let values = self.type_of(path, &schema["additionalProperties"]);
                format!("{values} by name")
            }
            other => other.to_owned(),
        };
        name + &bounds(schema)
    }

    fn link(&mut self, path: &str, map: &'a Value) -> String {
        let mut met = self.met.iter();
        let same = met.position(|(_, other)| other["properties"] == map["properties"]);
        let index = same.unwrap_or_else(|| {
            self.met.push((path.to_owned(), map));
            self.met.len() - 1
        });
        let anchor = self.met[index].0.replace('.', "").to_lowercase();
        format!("[map](#{anchor})")
    }
}

/// The forms that a value may take, other than null.
fn alternatives(schema: &Value) -> Vec<&Value> {
    if schema.is_null() || schema["type"] == "null" {
        return Vec::new();
    }
    let inner = schema.get("anyOf").or(schema.get("oneOf"));
    match inner.filter(|_| schema.get("type").is_none()) {
        Some(inner) => list(inner).iter().flat_map(alternatives).collect(),
        None => vec![schema],
    }
}

fn bounds(schema: &Value) -> String {
    let number = |key: &str| schema[key].as_f64();
    let most = ["maximum", "maxItems", "maxProperties"];
    match (number("minimum"), most.into_iter().find_map(number)) {
        (Some(least), Some(most)) if least >= most => format!(" ({most})"),
        (Some(least), Some(most)) => format!(" ({least} to {most})"),
        (Some(least), None) => format!(" ({least} or more)"),
        (None, Some(most)) => format!(" (up to {most})"),
        (None, None) => number("maxLength")
            .map(|most| format!(" (up to {most} characters)"))
            .unwrap_or_default(),
    }
}

/// A description ends with its default, if it has one.
fn split_default(description: &str) -> (&str, &str) {
    let (meaning, default) = description
        .split_once("Default:")
        .unwrap_or((description, ""));
    (meaning.trim(), default.trim().trim_end_matches('.'))
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
