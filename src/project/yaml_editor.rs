//! Edits YAML that a person wrote by rewriting only the entries that differ. All other lines stay
//! byte for byte.

mod alignment;
mod brackets;
mod comments;
mod lists;
mod reading;

use std::ops::Range;

use loopgen_ir::yaml::{Document, Path, scalar, to_block, to_flow};
use serde_json::{Map, Value, json};

pub(crate) use self::reading::lost_comments;
use self::reading::{comment_on, indent_of, line_start, parse};
use crate::base::fs::Text;

/// An edit gives `None` if the file's layout is beyond it. The text is then of no use.
#[derive(Clone)]
pub(crate) struct YamlEditor {
    pub(crate) file: Text,
    /// The keys whose value is written on one line if it is a map of texts.
    pub(crate) one_line_keys: &'static [&'static str],
}

impl YamlEditor {
    /// What the text means now.
    pub(crate) fn data(&self) -> Option<Value> {
        parse(&self.file.content)
    }

    /// Makes the text mean `new`, with its keys in that order, and parses it again to be sure.
    pub(crate) fn update(&mut self, new: &Value) -> Option<()> {
        let old = self.data()?;
        if !self.try_in_brackets(&Path::root(), &old, new) {
            self.update_map(&Path::root(), old.as_object()?, new.as_object()?)?;
        }
        same(&self.data()?, new).then_some(())
    }

    /// Adds `lines` above the first of the top-level keys `above` and its comment, or else at the
    /// end.
    pub(crate) fn insert_section(&mut self, lines: &str, above: &[&str]) {
        match above
            .iter()
            .filter_map(|key| Some(self.entry(&Path::root().key(key))?.with_comments.start))
            .min()
        {
            Some(at) => self.insert_lines(at, &format!("{lines}\n")),
            None => self.insert_lines(self.file.content.len(), lines),
        }
    }

    /// Takes the entry at `path` out of a block map. The comments around it stay.
    pub(crate) fn remove(&mut self, path: &Path) -> Option<()> {
        let entry = self.entry(path)?;
        self.file.content.replace_range(entry.lines, "");
        Some(())
    }

    /// Makes `line` the entry `key` of the block map at `path`: in its place, or else at the end.
    pub(crate) fn put_line(&mut self, path: &Path, key: &str, line: &str) -> Option<()> {
        let map = self.entry(path)?;
        let mut inside = self.file.content[map.lines.clone()].lines().skip(1);
        let first = inside.find(|line| !matches!(line.trim().chars().next(), None | Some('#')));
        let indent = first.map_or(map.indent + 2, indent_of);
        let old = self.entry(&path.key(key));
        let old = old.map_or(map.lines.end..map.lines.end, |entry| entry.lines);
        self.file.content.replace_range(old.clone(), "");
        self.insert_lines(old.start, &format!("{:indent$}{line}\n", ""));
        Some(())
    }

    /// Whether the value at `path` is written in brackets.
    pub(crate) fn is_flow(&self, path: &Path) -> bool {
        self.span(path)
            .is_some_and(|span| self.file.content[span.start..].starts_with(['{', '[']))
    }

    fn update_map(
        &mut self,
        path: &Path,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
    ) -> Option<()> {
        let mut old = old.clone();
        if let Some((from, to)) = renamed_key(&old, new) {
            let entry = self.entry(&path.key(&from))?;
            let start = entry.lines.start + entry.indent;
            let colon = start + self.file.content[start..].find(':')?;
            self.file.content.replace_range(start..colon, &scalar(to));
            let value = old.shift_remove(&from)?;
            old.insert(to.to_owned(), value);
        }
        let mut previous: Option<&String> = None;
        for (key, value) in new {
            match old.get(key) {
                Some(was) if same(was, value) => {}
                Some(was) => self.update_entry(&path.key(key), key, was, value)?,
                None => {
                    let neighbour = self.entry(&path.key(previous.or(old.keys().next())?))?;
                    let at = if previous.is_some() {
                        neighbour.lines.end
                    } else {
                        neighbour.with_comments.start
                    };
                    self.insert_lines(at, &self.render(key, value, neighbour.indent, false));
                }
            }
            previous = Some(key);
        }
        for key in old.keys().filter(|key| !new.contains_key(*key)) {
            let entry = self.entry(&path.key(key))?;
            self.file.content.replace_range(entry.lines, "");
        }
        Some(())
    }

    /// Updates one entry from the inside where it can, and else writes it afresh with the comment
    /// on its key's line.
    fn update_entry(&mut self, path: &Path, key: &str, old: &Value, new: &Value) -> Option<()> {
        if self.try_in_brackets(path, old, new) {
            return Some(());
        }
        let entry = self.entry(path)?;
        let mut written = self.file.content[entry.lines.clone()]
            .split_once(':')?
            .1
            .lines()
            .map(str::trim);
        let opening = written.find_map(|line| line.chars().next().filter(|first| *first != '#'));
        if let (Value::Object(old), Value::Object(new)) = (old, new)
            && opening != Some('{')
        {
            return self.update_map(path, old, new);
        }
        if let (Value::Array(old), Value::Array(new)) = (old, new)
            && opening == Some('-')
            && self.attempt(|editor| editor.update_list(path, old, new))
        {
            return Some(());
        }
        let mut lines = self.render(key, new, entry.indent, opening == Some('{'));
        if let Some(comment) = comment_on(&self.file.content, entry.line) {
            lines.insert_str(lines.find('\n')?, comment);
        }
        let lines = self.file.in_own_endings(&lines);
        self.file.content.replace_range(entry.lines, &lines);
        Some(())
    }

    /// Whether `edit` could be made. If not, nothing changes.
    fn attempt(&mut self, edit: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let mut edited = self.clone();
        let is_done = edit(&mut edited).is_some();
        if is_done {
            *self = edited;
        }
        is_done
    }

    fn render(&self, key: &str, value: &Value, indent: usize, was_flow: bool) -> String {
        let flow = to_flow(value);
        let is_texts = value
            .as_object()
            .is_some_and(|map| map.values().all(Value::is_string));
        let is_one_line = was_flow || is_texts && self.one_line_keys.contains(&key);
        // Block style has no way to write an empty list.
        if is_one_line && !flow.contains("\\n") || has_empty_list(value) {
            return format!("{:indent$}{}: {flow}\n", "", scalar(key));
        }
        to_block(&json!({ key: value }), indent)
    }

    fn insert_lines(&mut self, at: usize, lines: &str) {
        let line_break = if at == 0 || self.file.content[..at].ends_with('\n') {
            ""
        } else {
            "\n"
        };
        let lines = self.file.in_own_endings(&format!("{line_break}{lines}"));
        self.file.content.insert_str(at, &lines);
    }

    /// The bytes that the parser gives for the value at `path`.
    fn span(&self, path: &Path) -> Option<Range<usize>> {
        let text = &self.file.content;
        let (position, width) = Document::new("", text).span(path)?;
        let after = |from: usize, chars| {
            from + text[from..]
                .chars()
                .take(chars)
                .map(char::len_utf8)
                .sum::<usize>()
        };
        let start = after(
            line_start(text, position.line.checked_sub(1)?),
            position.column.checked_sub(1)?,
        );
        Some(start..after(start, width))
    }

    fn entry(&self, path: &Path) -> Option<EntryLines> {
        let text = &self.file.content;
        let line = Document::new("", text)
            .key_position(path)?
            .line
            .checked_sub(1)?;
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let indent = indent_of(lines.get(line)?);
        let is_inside = |line: &str| {
            let is_item = indent_of(line) == indent && line.split_whitespace().next() == Some("-");
            line.trim().is_empty()
                || line.trim().starts_with(['#', '}', ']'])
                || indent_of(line) > indent
                || is_item
        };
        let inside = line + 1
            ..line
                + 1
                + lines[line + 1..]
                    .iter()
                    .take_while(|line| is_inside(line))
                    .count();
        let filled = inside.filter(|index| !lines[*index].trim().is_empty());
        let is_comment = |index: usize| {
            lines[index].trim().starts_with('#') && comment_on(text, index).is_some()
        };
        let last = filled
            .clone()
            .rfind(|index| !is_comment(*index))
            .unwrap_or(line);
        let last_comment = filled
            .clone()
            .rfind(|index| indent_of(lines[*index]) > indent)
            .unwrap_or(line);
        // The comments that open a file are about all of it.
        let is_heading = |line: &&str| indent_of(line) == indent && line.trim().starts_with('#');
        let first_comment = lines[..line]
            .iter()
            .rposition(|line| !is_heading(line))
            .map_or(line, |index| index + 1);
        Some(EntryLines {
            line,
            indent,
            lines: line_start(text, line)..line_start(text, last + 1),
            with_comments: line_start(text, first_comment)
                ..line_start(text, last.max(last_comment) + 1),
        })
    }
}

/// Where a key and its value stand in the text.
struct EntryLines {
    /// The key's line, from 0.
    line: usize,
    indent: usize,
    /// The bytes of its whole lines.
    lines: Range<usize>,
    /// The same with the comments just above it, and those indented below it.
    with_comments: Range<usize>,
}

/// The old and the new name, if the maps differ in exactly one key.
fn renamed_key<'a>(
    old: &Map<String, Value>,
    new: &'a Map<String, Value>,
) -> Option<(String, &'a str)> {
    let mut differing = old.keys().zip(new.keys()).filter(|(old, new)| old != new);
    let (from, to) = differing
        .next()
        .filter(|_| old.len() == new.len() && differing.next().is_none())?;
    Some((from.clone(), to))
}

fn has_empty_list(value: &Value) -> bool {
    let mut inside = value.as_object().into_iter().flat_map(Map::values);
    *value == json!([]) || inside.any(has_empty_list)
}

/// Unlike `==`, this tells two orders of keys apart.
fn same(one: &Value, other: &Value) -> bool {
    to_flow(one) == to_flow(other)
}

#[cfg(test)]
mod tests;
