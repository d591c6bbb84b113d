//! Brings YAML text in line with changed data by rewriting only the entries that differ.
//!
//! The result is parsed again. If it does not mean the new data, as with anchors, the whole file is written afresh, and
//! [`lost_comments`] tells what that cost.

use std::ops::Range;

use loopgen_ir::yaml::{Document, Path, scalar, to_block, to_flow};
use serde_json::{Map, Value, json};

/// `text`, which means `old`, changed to mean `new`. Lines end in LF.
pub(super) fn splice(text: &str, old: &Value, new: &Value) -> String {
    let ended = if text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let spliced = old.as_object().zip(new.as_object()).and_then(|(old, new)| map(ended, &Path::root(), old, new));
    spliced.filter(|text| meaning(text) == Some(new.to_string())).unwrap_or_else(|| to_block(new, 0))
}

/// The comments of `old` that `new` lacks.
pub(crate) fn lost_comments(old: &str, new: &str) -> Vec<String> {
    let lines = old.lines().enumerate();
    let suspects = lines.filter(|(_, line)| line.contains('#') && !new.lines().any(|kept| kept == *line));
    let comments = suspects.filter_map(|(index, _)| comment(old, index)).map(str::trim);
    comments.filter(|comment| !new.contains(comment)).map(str::to_owned).collect()
}

/// Updates the block map at `path`.
fn map(mut text: String, path: &Path, old: &Map<String, Value>, new: &Map<String, Value>) -> Option<String> {
    let mut old = old.clone();
    if let Some((from, to)) = renamed(&old, new) {
        let start = Entry::find(&text, &path.key(&from))?.key;
        text.replace_range(start..start + text[start..].find(':')?, &scalar(to));
        old.insert(to.to_owned(), old.get(&from)?.clone());
        old.shift_remove(&from);
    }
    let mut previous: Option<&str> = None;
    for (key, value) in new {
        match old.get(key) {
            Some(was) if same(was, value) => {}
            Some(was) => text = entry(text, &path.key(key), key, was, value)?,
            None => {
                let neighbour = Entry::find(&text, &path.key(previous.or(old.keys().next().map(String::as_str))?))?;
                let at = if previous.is_some() { neighbour.lines.end } else { neighbour.lines.start };
                text.insert_str(at, &render(key, value, neighbour.indent, false));
            }
        }
        previous = Some(key);
    }
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        text.replace_range(Entry::find(&text, &path.key(key))?.lines, "");
    }
    Some(text)
}

/// Updates one entry, from the inside if it is a block map.
fn entry(mut text: String, path: &Path, key: &str, old: &Value, new: &Value) -> Option<String> {
    let found = Entry::find(&text, path)?;
    let written = text[found.key..found.lines.end].split_once(':')?.1.lines().map(str::trim);
    let is_flow = written.into_iter().find(|line| !line.is_empty() && !line.starts_with('#'))?.starts_with('{');
    if let Some((old, new)) = old.as_object().zip(new.as_object()).filter(|_| !is_flow) {
        return map(text, path, old, new);
    }
    let mut lines = render(key, new, found.indent, is_flow);
    if let Some(comment) = comment(&text, found.line) {
        lines.insert_str(lines.find('\n')?, comment);
    }
    text.replace_range(found.lines, &lines);
    Some(text)
}

fn render(key: &str, value: &Value, indent: usize, was_flow: bool) -> String {
    let (flow, is_edges) =
        (to_flow(value), key == "next" && value.as_object().is_some_and(|map| map.values().all(Value::is_string)));
    if (was_flow || is_edges) && !flow.contains("\\n") {
        return format!("{:indent$}{}: {flow}\n", "", scalar(key));
    }
    to_block(&json!({ key: value }), indent)
}

/// The old and the new name, if the maps differ in exactly one key.
fn renamed<'a>(old: &Map<String, Value>, new: &'a Map<String, Value>) -> Option<(String, &'a str)> {
    let mut differing = old.keys().zip(new.keys()).filter(|(old, new)| old != new);
    let (from, to) = differing.next().filter(|_| old.len() == new.len() && differing.next().is_none())?;
    Some((from.clone(), to))
}

/// Where a key and its value stand in the text.
struct Entry {
    /// The byte at which the key starts.
    key: usize,
    /// The key's line, from 0.
    line: usize,
    indent: usize,
    /// The bytes of its whole lines, less the blank lines and comments that follow it.
    lines: Range<usize>,
}

impl Entry {
    fn find(text: &str, path: &Path) -> Option<Self> {
        let line = Document::new("", text).key_position(path)?.line.checked_sub(1)?;
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let indent = depth(lines.get(line)?);
        let is_inside = |line: &str| {
            let content = line.trim();
            let is_item = depth(line) == indent && content.starts_with("- ");
            content.is_empty() || content.starts_with(['#', '}', ']']) || depth(line) > indent || is_item
        };
        let mut end = line + 1 + lines[line + 1..].iter().take_while(|line| is_inside(line)).count();
        let is_comment = |index: usize| lines[index].trim_start().starts_with('#') && comment(text, index).is_some();
        while end > line + 1 && (lines[end - 1].trim().is_empty() || is_comment(end - 1)) {
            end -= 1;
        }
        let offset = |line: usize| lines[..line].iter().map(|line| line.len()).sum::<usize>();
        Some(Self { key: offset(line) + indent, line, indent, lines: offset(line)..offset(end) })
    }
}

/// The comment on line `index`, with the spaces before it. A `#` starts one if the text means the same without it.
fn comment(text: &str, index: usize) -> Option<&str> {
    let start: usize = text.split_inclusive('\n').take(index).map(str::len).sum();
    let line = text[start..].lines().next()?;
    let mut marks = line.match_indices('#').map(|(at, _)| line[..at].trim_end().len());
    let is_comment =
        |at: &usize| meaning(&[&text[..start + at], &text[start + line.len()..]].concat()) == meaning(text);
    marks.find(is_comment).map(|at| &line[at..])
}

/// The data as text, which unlike the data itself differs when only the order of keys does.
fn meaning(text: &str) -> Option<String> {
    Document::new("", text).parse::<Value>().ok().map(|value| value.to_string())
}

fn same(one: &Value, other: &Value) -> bool {
    to_flow(one) == to_flow(other)
}
