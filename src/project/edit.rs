//! Additions to a loop file that someone has made their own.
//!
//! Each edit splices text, so comments and layout stay. The result is parsed again and must equal the old file plus
//! the addition; if it does not, nothing is changed and the user is told what to add by hand.

use loopgen_ir::yaml::{Document, Path, to_block, to_flow};
use loopgen_ir::{Position, paths, spec};
use serde_json::{Value, json};

use super::seed::{loop_text, value};
use crate::error::{Error, Result};
use crate::fs::Text;

/// What a command line adds to the file.
#[derive(Default)]
pub(crate) struct Additions {
    pub(crate) adapters: Vec<String>,
    /// Model settings as server, key and value. They replace what is there.
    pub(crate) settings: Vec<(&'static str, &'static str, String)>,
    pub(crate) loops: Vec<spec::Loop>,
}

/// `file`, which loads as `loaded`, with `additions` made.
pub(crate) fn add(file: &Text, loaded: &loopgen_ir::Loaded, additions: &Additions) -> Result<Text> {
    let mut expected = value(&loaded.spec);
    let mut wanted = json!({});
    let mut text = Some(file.content.clone());
    if !additions.adapters.is_empty() {
        let listed = loaded.spec.adapters.as_ref();
        let all = json!([listed.unwrap_or(&loaded.project.adapters).clone(), additions.adapters.clone()].concat());
        text = text.and_then(|text| match listed {
            Some(listed) if !listed.is_empty() => extend_adapters(file, &text, listed, &additions.adapters),
            _ => set(file, &text, &["adapters"], &all),
        });
        (expected["adapters"], wanted["adapters"]) = (all.clone(), all);
    }
    for (server, key, setting) in &additions.settings {
        if expected["models"][server][key] != **setting {
            text = text.and_then(|text| set(file, &text, &["models", server, key], &json!(setting)));
            (expected["models"][server][key], wanted["models"][server][key]) = (json!(setting), json!(setting));
        }
    }
    if !additions.loops.is_empty() {
        text = text.and_then(|text| append_loops(file, &text, &additions.loops));
        expected["loops"] = value(&[loaded.spec.loops.as_slice(), &additions.loops].concat());
        wanted["loops"] = value(&additions.loops);
    }
    if wanted == json!({}) {
        return Ok(file.clone());
    }

    let has_aliases = Document::new("", &file.content).has_aliases();
    let is_right =
        |text: &String| Document::new("", text).parse::<spec::LoopFile>().is_ok_and(|new| value(&new) == expected);
    if let Some(content) = text.filter(|text| !has_aliases && is_right(text)) {
        return Ok(Text { content, encoding: file.encoding });
    }
    let why = if has_aliases { "it uses YAML anchors" } else { "of the way it is laid out" };
    Err(Error::new(format!("{} cannot be edited safely, because {why}", paths::LOOP_FILE))
        .help(format!("add this to it by hand, then run `loopgen apply`:\n\n{}", to_block(&wanted, 0).trim_end())))
}

fn extend_adapters(file: &Text, text: &str, listed: &[String], added: &[String]) -> Option<String> {
    let last = Document::new("", text).position(&Path::root().key("adapters").index(listed.len() - 1))?;
    let (line, start) = (line_start(text, last.line), offset(text, last)?);
    let lead = &text[line..start];
    if lead.trim() == "-" {
        let lines: String = added.iter().map(|id| [lead, id, "\n"].concat()).collect();
        return Some(insert_lines(file, text, line_start(text, last.line + 1), &lines));
    }
    let end = start + value_length(&text[start..])?;
    Some(format!("{}, {}{}", &text[..end], added.join(", "), &text[end..]))
}

fn append_loops(file: &Text, text: &str, loops: &[spec::Loop]) -> Option<String> {
    let (document, path) = (Document::new("", text), Path::root().key("loops"));
    let items = |indent| loops.iter().map(|spec| loop_text(spec, indent)).collect::<Vec<_>>().join("\n");
    let Some(key) = document.key_position(&path) else {
        return Some(insert_lines(file, text, text.len(), &format!("\nloops:\n{}", items(2))));
    };
    if document.position(&path.index(0)).is_none() {
        let text = clear_value(text, key)?;
        return Some(insert_lines(file, &text, line_start(&text, key.line + 1), &items(key.column + 1)));
    }
    let below = || text.split_inclusive('\n').enumerate().skip(key.line);
    let indent = below().find(|(_, line)| line.trim_start().starts_with('-'))?.1.find('-')?;
    let belongs =
        |line: &str| line.starts_with([' ', '#', '\r', '\n']) || (line.starts_with('-') && !line.starts_with("---"));
    // A comment at the margin belongs to whatever comes next.
    let inside = below()
        .take_while(|(_, line)| belongs(line))
        .filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
    let (last, _) = inside.last()?;
    Some(insert_lines(file, text, line_start(text, last + 2), &format!("\n{}", items(indent))))
}

/// Sets the value at `keys`, adding the maps on the way that are missing.
fn set(file: &Text, text: &str, keys: &[&str], new: &Value) -> Option<String> {
    let document = Document::new("", text);
    let path = |depth: usize| keys[..depth].iter().fold(Path::root(), |path, key| path.key(key));
    let depth = (1..=keys.len()).take_while(|depth| document.key_position(&path(*depth)).is_some()).count();
    let missing = keys[depth..].iter().rev().fold(new.clone(), |inner, key| json!({ *key: inner }));
    if depth == 0 {
        // Settings read best above the long sections, and above any comment that introduces them.
        let next = ["defaults", "loops"].iter().filter_map(|key| document.key_position(&Path::root().key(key))).min();
        let above = |line: usize| {
            text.lines()
                .take(line - 1)
                .collect::<Vec<_>>()
                .iter()
                .rev()
                .take_while(|line| line.starts_with('#'))
                .count()
        };
        let at = next
            .filter(|next| next.line > above(next.line) + 1)
            .map(|next| line_start(text, next.line - above(next.line)));
        let gap = if at.is_some() { "\n" } else { "" };
        return Some(insert_lines(file, text, at.unwrap_or(text.len()), &(to_block(&missing, 0) + gap)));
    }

    let key = document.key_position(&path(depth))?;
    let colon = offset(text, key)? + text[offset(text, key)?..].find(':')? + 1;
    let rest = text[colon..].trim_start_matches(' ');
    let start = text.len() - rest.len();
    let is_empty = rest.is_empty() || rest.starts_with(['#', '\r', '\n']);
    if depth == keys.len() {
        let end = if is_empty { colon } else { start + value_length(rest)? };
        return Some(format!("{} {}{}", &text[..colon], to_flow(new), &text[end..]));
    }
    if let Some(inside) = rest.strip_prefix('{') {
        let flow = to_flow(&missing);
        let separator = if inside.trim_start().starts_with('}') { " " } else { "," };
        return Some(format!("{}{}{separator}{inside}", &text[..start], flow.strip_suffix(" }")?));
    }
    let first_child =
        document.position(&path(depth)).filter(|child| child.line > key.line && child.column > key.column);
    let indent = first_child.map_or(key.column + 1, |child| child.column - 1);
    Some(insert_lines(file, text, line_start(text, key.line + 1), &to_block(&missing, indent)))
}

/// Removes the `[]` after the key at `key`, if there is one.
fn clear_value(text: &str, key: Position) -> Option<String> {
    let (before, after) = text.split_at(offset(text, key)?);
    let (line, rest) = after.split_at(after.find('\n').unwrap_or(after.len()));
    Some([before, &line.replacen(" []", "", 1), rest].concat())
}

/// The length of the one-line value that `text` starts with.
fn value_length(text: &str) -> Option<usize> {
    let line = text.lines().next()?;
    match line.chars().next()? {
        quote @ ('"' | '\'') => line[1..].find(quote).map(|end| end + 2),
        '[' => line.find(']').map(|end| end + 1),
        _ => Some(line.split(" #").next()?.split([',', ']', '}']).next()?.trim_end().len()),
    }
}

fn insert_lines(file: &Text, text: &str, at: usize, lines: &str) -> String {
    let (before, after) = text.split_at(at);
    let break_first = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    [before, &file.in_own_endings(&format!("{break_first}{lines}")), after].concat()
}

/// The byte at which a line starts, or the end of the text if there is no such line.
fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum()
}

fn offset(text: &str, position: Position) -> Option<usize> {
    let start = line_start(text, position.line);
    text[start..].char_indices().nth(position.column.checked_sub(1)?).map(|(index, _)| start + index)
}
