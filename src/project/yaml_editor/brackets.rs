//! Maps and lists in flow style, edited inside their brackets.

use std::ops::Range;

use loopgen_ir::yaml::{Path, scalar, to_flow};
use serde_json::Value;

use super::alignment::{Step, steps};
use super::reading::parse;
use super::{YamlEditor, same};

/// A map's entry or a list's item.
struct Member<'a> {
    key: Option<&'a str>,
    value: &'a Value,
}

impl YamlEditor {
    /// Whether the value at `path` is in flow style and could be updated inside its brackets. If
    /// not, nothing changes.
    pub(super) fn try_in_brackets(&mut self, path: &Path, old: &Value, new: &Value) -> bool {
        self.is_flow(path) && self.attempt(|editor| editor.update_flow(path, old, new))
    }

    fn update_flow(&mut self, path: &Path, old: &Value, new: &Value) -> Option<()> {
        if same(old, new) {
            return Some(());
        }
        let is_alike = old.is_object() && new.is_object() || old.is_array() && new.is_array();
        if !is_alike {
            return self.write_flow(self.scalar_span(path, old)?, &to_flow(new));
        }
        let old = members(old);
        let new = members(new);
        let open = self.span(path)?.start;
        if new.is_empty() || old.is_empty() || split(&self.file.content, open)?.len() != old.len() {
            return None;
        }
        let texts = |all: &[Member<'_>]| all.iter().map(Member::text).collect::<Vec<_>>();
        for step in steps(&texts(&old), &texts(&new)) {
            let places = split(&self.file.content, open)?;
            match step {
                Step::Change { old: at, new: to } => {
                    let inner = old[at]
                        .key
                        .map_or_else(|| path.index(at), |it| path.key(it));
                    let is_done = old[at].key == new[to].key
                        && self.attempt(|it| it.update_flow(&inner, old[at].value, new[to].value));
                    if !is_done {
                        self.write_flow(places.get(at)?.clone(), &new[to].text())?;
                    }
                }
                Step::Remove { old: at } => self.remove_member(&places, at)?,
                Step::Insert { before, new: added } => {
                    let added = texts(&new[added]).join(", ");
                    let is_tight = !self.file.content[open + 1..].starts_with(char::is_whitespace);
                    let (at, text) = match before.checked_sub(1) {
                        Some(previous) => (places.get(previous)?.end, format!(", {added}")),
                        None if is_tight => (open + 1, format!("{added}, ")),
                        None => (open + 1, format!(" {added},")),
                    };
                    self.write_flow(at..at, &text)?;
                }
            }
        }
        // A key that has only moved is there twice on the way.
        self.data().map(drop)
    }

    /// Text of several lines reads better in block style, so it is written here only if all of the
    /// file is in brackets.
    fn write_flow(&mut self, range: Range<usize>, text: &str) -> Option<()> {
        let fits = !text.contains("\\n") || self.is_flow(&Path::root());
        fits.then(|| self.file.content.replace_range(range, text))
    }

    /// Takes a comma with it, and its line if nothing else is on that.
    fn remove_member(&mut self, places: &[Range<usize>], index: usize) -> Option<()> {
        let text = &self.file.content;
        let own = places.get(index)?;
        let previous = index.checked_sub(1).map(|previous| places[previous].end);
        let after_comma = text[own.end..].trim_start_matches(' ').strip_prefix(',');
        let gone = match (after_comma, previous) {
            (Some(rest), _) if rest.trim_start_matches(' ').starts_with('#') => {
                own.start..text.len() - rest.len()
            }
            (Some(rest), _) => own.start..text.len() - rest.trim_start_matches(' ').len(),
            (None, Some(end)) if text[end..own.start].trim() == "," => end..own.end,
            (None, _) => own.clone(),
        };
        let before = text[..gone.start].trim_end_matches(' ');
        let rest = text[gone.end..].split_inclusive('\n').next()?;
        let gone = match rest.trim() {
            "" if before.ends_with('\n') => before.len()..gone.end + rest.len(),
            "" => before.len()..gone.end,
            _ => gone,
        };
        self.file.content.replace_range(gone, "");
        Some(())
    }

    /// The bytes of the value at `path`, if they alone mean `value`.
    fn scalar_span(&self, path: &Path, value: &Value) -> Option<Range<usize>> {
        self.span(path).filter(|span| {
            !value.is_null() && parse(&self.file.content[span.clone()]).as_ref() == Some(value)
        })
    }
}

impl Member<'_> {
    fn text(&self) -> String {
        match self.key {
            Some(key) => format!("{}: {}", scalar(key), to_flow(self.value)),
            None => to_flow(self.value),
        }
    }
}

fn members(collection: &Value) -> Vec<Member<'_>> {
    let items = collection.as_array().into_iter().flatten();
    let entries = collection.as_object().into_iter().flatten();
    let entries = entries.map(|(key, value)| Member {
        key: Some(key),
        value,
    });
    let items = items.map(|value| Member { key: None, value });
    items.chain(entries).collect()
}

/// The bytes of each member of the collection whose bracket is at `open`. The parser tells only
/// where a collection starts.
fn split(text: &str, open: usize) -> Option<Vec<Range<usize>>> {
    let bytes = text.as_bytes();
    matches!(bytes.get(open)?, b'[' | b'{').then_some(())?;
    let mut places = Vec::new();
    let mut current: Option<Range<usize>> = None;
    let mut depth = 0_usize;
    let mut last = b',';
    let mut at = open + 1;
    loop {
        let byte = *bytes.get(at)?;
        let mut end = at + 1;
        match byte {
            b'#' if bytes[at - 1].is_ascii_whitespace() => {
                at += text[at..].find('\n')?;
                continue;
            }
            _ if byte.is_ascii_whitespace() => {
                at = end;
                continue;
            }
            b']' | b'}' if depth == 0 => {
                places.extend(current);
                return Some(places);
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b'"' | b'\'' if b",:[{".contains(&last) => end = after_quote(bytes, at)?,
            _ => {}
        }
        if byte == b',' && depth == 0 {
            places.extend(current.take());
        } else {
            current.get_or_insert(at..end).end = end;
        }
        last = byte;
        at = end;
    }
}

/// Where the quoted text ends that starts at `start`.
fn after_quote(bytes: &[u8], start: usize) -> Option<usize> {
    let quote = bytes[start];
    let mut at = start + 1;
    loop {
        at += match (quote, bytes.get(at..)?) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => 2,
            (_, [byte, ..]) if *byte == quote => return Some(at + 1),
            _ => 1,
        };
    }
}
