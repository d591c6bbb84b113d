//! Additions to a loop file that someone has made their own.
//!
//! The result must load as the old file plus the addition, with every comment kept. If it does not,
//! nothing is changed and the user is told what to add by hand.

use loopgen_ir::yaml::{Document, Path, to_block};
use loopgen_ir::{paths, spec};
use serde_json::{Map, Value, json};

use super::seed::{loop_text, value};
use super::yaml_editor::{YamlEditor, lost_comments};
use crate::base::error::{Error, Result};
use crate::base::fs::Text;

/// What a command line adds to the file.
#[derive(Default)]
pub(crate) struct Additions {
    pub(crate) adapters: Vec<String>,
    /// Model settings as server, key and value. They replace what is there.
    pub(crate) settings: Vec<(&'static str, &'static str, String)>,
    pub(crate) loops: Vec<spec::Loop>,
    /// Any other keys, as in the file. A list takes the place of the one that is there.
    pub(crate) keys: Map<String, Value>,
}

/// `file`, which loads as `loaded`, with `additions` made.
pub(crate) fn add(file: &Text, loaded: &loopgen_ir::Loaded, additions: &Additions) -> Result<Text> {
    let has_keys = !additions.keys.is_empty() || !additions.adapters.is_empty();
    if !has_keys && additions.settings.is_empty() && additions.loops.is_empty() {
        return Ok(file.clone());
    }
    let mut expected = value(&loaded.spec);
    let mut wanted = Value::Object(additions.keys.clone());
    if !additions.adapters.is_empty() {
        let listed = loaded
            .spec
            .adapters
            .as_ref()
            .unwrap_or(&loaded.project.adapters);
        wanted["adapters"] = json!([listed.as_slice(), &additions.adapters].concat());
    }
    for (server, key, setting) in &additions.settings {
        if expected["models"][server][key] != **setting {
            wanted["models"][server][key] = json!(setting);
        }
    }
    if wanted == json!({}) && additions.loops.is_empty() {
        return Ok(file.clone());
    }
    merge(&mut expected, &wanted);
    expected["loops"] = value(&[loaded.spec.loops.as_slice(), &additions.loops].concat());

    let expected = serde_json::from_value::<spec::LoopFile>(expected).ok();

    let has_aliases = Document::new("", &file.content).has_aliases();
    let is_right = |edited: &Text| {
        Document::new("", &edited.content)
            .parse::<spec::LoopFile>()
            .is_ok_and(|new| Some(new) == expected)
            && lost_comments(&file.content, &edited.content).is_empty()
    };
    if !has_aliases && let Some(edited) = edit(file, &wanted, &additions.loops).filter(is_right) {
        return Ok(edited);
    }
    wanted["loops"] = value(&additions.loops);
    let why = if has_aliases {
        "it uses YAML anchors"
    } else {
        "of the way it is laid out"
    };
    Err(Error::new(format!(
        "{} cannot be edited safely, because {why}",
        paths::LOOP_FILE
    ))
    .help(format!(
        "add this to it by hand, then run `loopgen apply`:\n\n{}",
        to_block(&wanted, 0).trim_end()
    )))
}

fn edit(file: &Text, settings: &Value, loops: &[spec::Loop]) -> Option<Text> {
    let mut editor = YamlEditor {
        file: file.clone(),
        one_line_keys: &[],
    };
    for key in settings.as_object()?.keys() {
        if editor.data()?.get(key).is_none() && !editor.is_flow(&Path::root()) {
            // Settings read best above the long sections.
            editor.insert_section(&format!("{key}:\n"), &["defaults", "loops"]);
        }
    }
    let mut data = editor.data()?;
    merge(&mut data, settings);
    editor.update(&data)?;
    if !loops.is_empty() {
        if data.get("loops").is_none() {
            editor.insert_section("\nloops:\n", &[]);
        }
        let gap = if data["loops"][0].is_null() { "" } else { "\n" };
        let items = |indent| {
            loops
                .iter()
                .map(|spec| loop_text(spec, indent))
                .collect::<Vec<_>>()
                .join("\n")
        };
        editor.append_items(&Path::root().key("loops"), |indent| {
            gap.to_owned() + &items(indent)
        })?;
    }
    Some(editor.file)
}

/// Sets in `data` all that `settings` holds. A new key comes first in its map.
fn merge(data: &mut Value, settings: &Value) {
    let Some(settings) = settings.as_object().filter(|_| data.is_object()) else {
        return settings.clone_into(data);
    };
    for (key, setting) in settings {
        if let Some(map) = data.as_object_mut().filter(|map| !map.contains_key(key)) {
            map.shift_insert(0, key.clone(), Value::Null);
        }
        merge(&mut data[key], setting);
    }
}
