//! loopgen's entries in a settings file that is otherwise the user's.
//!
//! Only what loopgen added is ever removed: an entry that the user already had stays theirs.

mod format;
mod json;
mod toml;

use std::collections::BTreeMap;

use indexmap::IndexSet;
use loopgen_adapters::{Entry, Placement};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::format::Format;
use crate::base::error::{Error, Result};
use crate::base::fs::Text;
use crate::base::path::extension;

/// What loopgen has added to a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ownership {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) entries: Vec<Entry>,
    /// The maps and lists that were made to hold the entries, outermost first, each as its keys
    /// joined by `.`. The file itself is the empty name.
    created: Vec<String>,
    /// The file, if it held only white space, which is not JSON and so could not be spliced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    blank: Option<String>,
    /// The user's lists that outgrew their one line, as they were written, under names like those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    wrapped: BTreeMap<String, String>,
}

impl Ownership {
    /// Also owns what `other` does.
    pub(super) fn absorb(&mut self, mut other: Self) {
        other.entries.retain(|it| !self.entries.contains(it));
        other.created.retain(|it| !self.created.contains(it));
        self.entries.append(&mut other.entries);
        self.created.append(&mut other.created);
    }
}

pub(super) struct Merged {
    /// `None` if there should be no file.
    pub(super) content: Option<String>,
    pub(super) owned: Option<Ownership>,
    /// Whether an entry that the user has changed or deleted is being put back.
    pub(super) restores_edited: bool,
    /// The keys at which the user has something else than a whole setting that was wanted.
    pub(super) overridden: Vec<String>,
}

pub(super) fn merge(
    path: &str,
    found: Option<&Text>,
    wanted: &[Entry],
    recorded: Option<&Ownership>,
) -> Result<Merged> {
    let is_toml = extension(path) == "toml";
    let mut file: Box<dyn Format> = if is_toml {
        Box::new(toml::File::parse(path, found)?)
    } else {
        Box::new(json::File::new(path, found))
    };
    let recorded = found.and(recorded).cloned().unwrap_or_default();
    let blank = found
        .map(|text| text.content.clone())
        .filter(|content| !is_toml && content.trim().is_empty());
    let mut owned = Ownership {
        entries: Vec::new(),
        created: recorded.created.clone(),
        blank: blank.or(recorded.blank.clone()),
        wrapped: recorded.wrapped.clone(),
    };
    owned.created.extend(found.is_none().then(String::new));

    for stale in recorded
        .entries
        .iter()
        .filter(|entry| !wanted.contains(entry))
    {
        if let Some((key, index)) = find(&file.value()?, stale) {
            file.remove(&key, index)?;
        }
    }
    let mut restores_edited = false;
    let mut overridden = Vec::new();
    let mut lengthened = IndexSet::new();
    let mut value = file.value()?;
    for entry in wanted {
        let was_owned = recorded.entries.contains(entry);
        if find(&value, entry).is_some() {
            owned
                .entries
                .extend((was_owned || entry.mark.is_some()).then(|| entry.clone()));
        } else if entry.placement == Placement::Item || at(&value, &entry.key).is_none() {
            let other_form = find_marked(&value, entry);
            restores_edited |= was_owned || other_form.is_some();
            if other_form.is_some() {
                file.remove(&entry.key, other_form)?;
            }
            if entry.placement == Placement::Item && lengthened.insert(&entry.key) {
                let line = file.list_on_one_line(&entry.key);
                let name = entry.key.join(".");
                if let Some(line) = line.filter(|_| !owned.created.contains(&name)) {
                    owned.wrapped.entry(name).or_insert(line);
                }
            }
            add(path, file.as_mut(), &value, entry, &mut owned.created)?;
            owned.entries.push(entry.clone());
            value = file.value()?;
        } else if entry.value.is_object()
            || entry.value.as_str().is_some_and(|it| it.contains('\n'))
        {
            overridden.push(entry.key.join("."));
        }
    }
    for key in lengthened {
        let name = key.join(".");
        if owned.created.contains(&name) || owned.wrapped.contains_key(&name) {
            file.lay_out(key, None);
        }
    }
    owned.wrapped.retain(|name, line| {
        let key: Vec<String> = name.split('.').map(str::to_owned).collect();
        let is_used = owned.entries.iter().any(|entry| entry.key == key);
        if !is_used {
            file.lay_out(&key, Some(line));
        }
        is_used
    });
    let text = without_empty_containers(file.as_mut(), wanted, &mut owned.created)?;
    let is_unused = owned.created.contains(&String::new()) && matches!(text.trim(), "" | "{}");
    let blank = owned.blank.clone().filter(|_| text.trim() == "{}");
    Ok(Merged {
        content: (!is_unused).then(|| blank.unwrap_or(text)),
        owned: (!owned.entries.is_empty()).then_some(owned),
        restores_edited,
        overridden,
    })
}

/// The file's text, less those of the `created` maps and lists that nothing needs any more.
fn without_empty_containers(
    file: &mut dyn Format,
    wanted: &[Entry],
    created: &mut Vec<String>,
) -> Result<String> {
    let is_empty = |value: &Value| {
        value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
    };
    for name in created.clone().iter().rev().filter(|name| !name.is_empty()) {
        let is_inside = |entry: &Entry| {
            (1..=entry.key.len()).any(|depth| entry.key[..depth].join(".") == *name)
        };
        if wanted.iter().any(is_inside) {
            continue;
        }
        let value = file.value()?;
        // A key may have a dot of its own, as Amp's do.
        let keys = [
            name.split('.').map(str::to_owned).collect(),
            vec![name.clone()],
        ];
        if let Some(key) = keys
            .iter()
            .find(|key| at(&value, key).is_some_and(is_empty))
        {
            file.remove(key, None)?;
        }
        created.retain(|kept| kept != name);
    }
    Ok(file.text())
}

/// The first hook or deny rule of loopgen's that the JSON `before` has and `after` lacks.
pub(super) fn lost_guard(
    path: &str,
    owned: &Ownership,
    [before, after]: [&str; 2],
) -> Option<String> {
    let value = |text: &str| {
        json::File::new(path, Some(&Text::decode_lossily(text.as_bytes())))
            .value()
            .unwrap_or_default()
    };
    let before = value(before);
    let after = value(after);
    // A hook in a group that selects other tools is as good as gone.
    let selection = |file: &Value, entry: &Entry| {
        let (key, _) = find(file, entry)?;
        let group = key
            .get(entry.key.len())
            .and_then(|index| at(file, &entry.key)?.get(index.parse::<usize>().ok()?));
        Some(group.unwrap_or(&entry.value).get("matcher").cloned())
    };
    let guards = owned
        .entries
        .iter()
        .filter(|entry| entry.mark.is_some() || entry.key.last().is_some_and(|key| key == "deny"));
    let lost = guards.into_iter().find(|entry| {
        selection(&before, entry).is_some_and(|then| selection(&after, entry) != Some(then))
    })?;
    Some(match lost.value.as_str() {
        Some(rule) => format!("loopgen's deny rule `{rule}`"),
        None => format!("loopgen's hook in `{}`", lost.key.join(".")),
    })
}

/// Adds `entry`, and the maps and the list on the way to it that `value`, the file's content,
/// lacks.
fn add(
    path: &str,
    file: &mut dyn Format,
    value: &Value,
    entry: &Entry,
    created: &mut Vec<String>,
) -> Result<()> {
    let containers = entry.key.len() - usize::from(entry.placement == Placement::Default);
    for depth in 1..=containers {
        let key = &entry.key[..depth];
        let is_list = depth == entry.key.len();
        match at(value, key) {
            None => {
                file.insert(
                    key,
                    &if is_list {
                        Value::Array(Vec::new())
                    } else {
                        Value::Object(Map::new())
                    },
                )?;
                created.retain(|known| *known != key.join("."));
                created.push(key.join("."));
            }
            Some(Value::Array(_)) if is_list => {}
            Some(Value::Object(_)) if !is_list => {}
            Some(_) => {
                let message = format!(
                    "in {path}, `{}` must be {}",
                    key.join("."),
                    if is_list { "a list" } else { "a map" }
                );
                return Err(Error::new(message)
                    .help("correct it; as it is, the agent may ignore the whole file"));
            }
        }
    }
    if entry.placement == Placement::Item {
        file.push(&entry.key, &entry.value)
    } else {
        file.insert(&entry.key, &entry.value)
    }
}

fn at<'a>(value: &'a Value, key: &[String]) -> Option<&'a Value> {
    key.iter().try_fold(value, |value, key| value.get(key))
}

/// Where the file holds `entry`: the keys that lead there and, in a list, the index.
fn find(value: &Value, entry: &Entry) -> Option<(Vec<String>, Option<usize>)> {
    let found = at(value, &entry.key)?;
    if entry.placement == Placement::Default {
        return (*found == entry.value).then(|| (entry.key.clone(), None));
    }
    let items = found.as_array()?;
    if let Some(index) = items.iter().rposition(|item| *item == entry.value) {
        return Some((entry.key.clone(), Some(index)));
    }
    // An agent's own editor adds a user's hook to the group that is there. Then only loopgen's
    // member is loopgen's.
    let (field, member) =
        entry.value.as_object()?.iter().find_map(|(field, inner)| {
            match inner.as_array()?.as_slice() {
                [only] => Some((field, only)),
                _ => None,
            }
        })?;
    items.iter().enumerate().find_map(|(index, item)| {
        let inner = item
            .get(field)?
            .as_array()?
            .iter()
            .position(|found| found == member)?;
        let is_same_group = entry
            .value
            .as_object()?
            .iter()
            .all(|(key, value)| key == field || item.get(key) == Some(value));
        is_same_group.then(|| {
            (
                [entry.key.as_slice(), &[index.to_string(), field.clone()]].concat(),
                Some(inner),
            )
        })
    })
}

/// The index of an item that bears `entry`'s mark.
fn find_marked(value: &Value, entry: &Entry) -> Option<usize> {
    let mark = entry.mark.as_ref()?;
    at(value, &entry.key)?
        .as_array()?
        .iter()
        .position(|item| item.to_string().contains(mark))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn round_trip(path: &str, original: &str, wanted: &[Entry]) -> String {
        let text = |content: &str| Text {
            content: content.into(),
            ..Text::default()
        };
        let added = merge(path, Some(&text(original)), wanted, None).unwrap();
        let content = added.content.unwrap();
        let again = merge(path, Some(&text(&content)), wanted, added.owned.as_ref()).unwrap();
        assert_eq!(
            (again.content.as_ref(), &again.owned),
            (Some(&content), &added.owned)
        );
        let removed = merge(path, Some(&text(&content)), &[], added.owned.as_ref()).unwrap();
        assert_eq!(
            (removed.content.as_deref(), removed.owned),
            (Some(original), None),
            "{content}"
        );
        content
    }

    #[test]
    fn json_in_any_layout_comes_back_byte_for_byte() {
        let wanted = [
            Entry::item(&["permissions", "deny"], "Edit(.env)"),
            Entry::item(&["permissions", "deny"], "Edit(*.pem)"),
            Entry::item(&["hooks", "Stop"], json!({ "hooks": [{ "command": "x" }] })),
            Entry::default(&["version"], 1),
        ];
        for original in [
            "{}",
            "{ }\n",
            "{\n}\n",
            r#"{"permissions":{"deny":["Edit(.env)"]},"version":2}"#,
            "{\r\n\t\"permissions\": {\r\n\t\t\"deny\": []\r\n\t}\r\n}",
            "{\n    \"hooks\": { \"Stop\": [ {\"a\": 1.50} ] },\n    \"é\": \"\\u00e9\"\n}\n",
            "// mine\n{\n  \"a\": 1, // one\n  \"permissions\": {\n    \"deny\": [\n      \"x\", \
             /* why */\n    ],\n  } // end\n}\n",
            "{ // nothing yet\n}\n",
        ] {
            let content = round_trip("settings.json", original, &wanted);
            assert_eq!(content.matches("Edit(.env)").count(), 1, "{content}");
        }
    }

    #[test]
    fn comments_outlive_the_entries_that_they_were_written_on() {
        let wanted = [
            Entry::default(&["top"], "a # b"),
            Entry::default(&["a", "b"], json!({ "c": 1 })),
        ];
        let cases = [
            (
                "c.toml",
                vec![("top =", "# one\ntop ="), ("c = 1", "c = 1 # two")],
                "# one\n# two\n",
            ),
            (
                "c.json",
                vec![
                    ("\"c\": 1", "\"c\": 1 // one"),
                    ("\"top\":", "\"top\": /* two */"),
                ],
                "",
            ),
        ];
        for (path, edits, expected) in cases {
            let added = merge(path, None, &wanted, None).unwrap();
            let content = edits
                .iter()
                .fold(added.content.unwrap(), |text, (old, new)| {
                    text.replace(old, new)
                });
            let left = merge(
                path,
                Some(&Text {
                    content,
                    ..Text::default()
                }),
                &[],
                added.owned.as_ref(),
            )
            .unwrap()
            .content
            .unwrap();
            assert!(
                left.contains(" one\n")
                    && left.contains(" two")
                    && !left.contains("top")
                    && left.ends_with(expected),
                "{left}"
            );
            assert!(
                merge(
                    path,
                    Some(&Text {
                        content: left,
                        ..Text::default()
                    }),
                    &wanted,
                    None
                )
                .is_ok()
            );
        }
    }

    #[test]
    fn toml_in_any_layout_comes_back_byte_for_byte() {
        let wanted = [
            Entry::default(&["top"], "x"),
            Entry::default(&["a", "b"], json!({ "c": { "*.pem": "read" } })),
        ];
        for original in [
            "",
            "# mine\n",
            "model = 'm' # why",
            "[t]\r\nk = 1\r\n",
            "top = 'mine'\n\n[a.mine]\nk = [\n  1,\n]\n# end\n",
        ] {
            let content = round_trip("config.toml", original, &wanted);
            let value: Value = ::toml::from_str(&content).unwrap();
            assert_eq!(value["a"]["b"]["c"]["*.pem"], "read", "{content}");
            assert_eq!(
                value["top"],
                if original.contains("top") {
                    "mine"
                } else {
                    "x"
                }
            );
        }
    }
}
