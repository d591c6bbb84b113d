//! Lists in block style, edited item by item.

use std::ops::Range;

use loopgen_ir::yaml::{Path, to_block, to_flow};
use serde_json::{Value, json};

use super::YamlEditor;
use super::alignment::{Step, steps};
use super::reading::{comment_on, indent_of};

/// An item in brackets that grows far beyond this is written as a block.
const MAX_WIDTH: usize = 120;

impl YamlEditor {
    /// Adds to the block list or the empty value at `path`. `items` is given the indent of their
    /// dashes.
    pub(crate) fn append_items(
        &mut self,
        path: &Path,
        items: impl Fn(usize) -> String,
    ) -> Option<()> {
        let entry = self.entry(path)?;
        let written = &self.file.content[entry.lines.clone()];
        if let Some(first) = written
            .lines()
            .find(|line| line.trim_start().starts_with('-'))
        {
            self.insert_lines(entry.with_comments.end, &items(indent_of(first)));
        } else {
            let emptied = written.replacen(" []", "", 1);
            self.insert_lines(entry.lines.end, &items(entry.indent + 2));
            self.file.content.replace_range(entry.lines, &emptied);
        }
        Some(())
    }

    /// Makes the map at `path`, an item of a block list, mean `new`. If its layout is beyond that,
    /// the item is written afresh.
    pub(crate) fn update_item(&mut self, path: &Path, new: &Value) -> Option<()> {
        let text = &self.file.content;
        let start = self.span(path)?.start;
        let from = start_of_line(text, start);
        let item = (text[from..start].trim() == "-").then(|| item_at(text, from))?;
        self.change_item(item, new);
        Some(())
    }

    pub(super) fn update_list(&mut self, path: &Path, old: &[Value], new: &[Value]) -> Option<()> {
        let items = self.items(path)?;
        if items.len() != old.len() || new.is_empty() {
            return None;
        }
        let first = items.first()?.start;
        let indent = indent_of(&self.file.content[first..]);
        let texts = |list: &[Value]| list.iter().map(to_flow).collect::<Vec<_>>();
        for step in steps(&texts(old), &texts(new)) {
            match step {
                Step::Change { old, new: index } => {
                    self.change_item(items[old].clone(), &new[index]);
                }
                Step::Remove { old } => {
                    let follows = old.checked_sub(1).map(|previous| items[previous].end);
                    self.remove_item(items[old].clone(), follows);
                }
                Step::Insert { before, new: added } => {
                    let lines = |indent| to_block(&json!(new[added.clone()]), indent);
                    match before.checked_sub(1) {
                        _ if before == old.len() => self.append_items(path, lines)?,
                        Some(previous) => self.insert_lines(items[previous].end, &lines(indent)),
                        None => {
                            let at = above_comments(&self.file.content, first);
                            self.insert_lines(at, &lines(indent));
                        }
                    }
                }
            }
        }
        Some(())
    }

    /// The whole lines of each item.
    fn items(&self, path: &Path) -> Option<Vec<Range<usize>>> {
        let text = &self.file.content;
        let entry = self.entry(path)?.lines;
        let mut dashes = Vec::new();
        let mut start = entry.start;
        for line in text[entry].split_inclusive('\n') {
            if line.split_whitespace().next() == Some("-") {
                dashes.push((start, indent_of(line)));
            }
            start += line.len();
        }
        let (_, own) = *dashes.first()?;
        dashes.retain(|(_, indent)| *indent == own);
        Some(dashes.iter().map(|(at, _)| item_at(text, *at)).collect())
    }

    fn change_item(&mut self, lines: Range<usize>, new: &Value) {
        let written = &self.file.content[lines.clone()];
        let indent = indent_of(written);
        // Without its dash, a map is a map like any other.
        let mut item = self.clone();
        item.file.content = written.replacen('-', " ", 1);
        let was_flow = item.is_flow(&Path::root());
        let edited = item.update(new).map(|()| item.file.content);
        let is_readable = |edited: &String| {
            let breaks = |text: &str| text.matches("\\n").count();
            let fits = width(edited) <= MAX_WIDTH.max(2 * width(written))
                && breaks(edited) <= breaks(written);
            indent_of(edited) > indent && (fits || !was_flow)
        };
        let text = if let Some(edited) = edited.filter(is_readable) {
            format!("{}-{}", &edited[..indent], &edited[indent + 1..])
        } else {
            let mut afresh = to_block(&json!([new]), indent);
            if let Some((end, comment)) = afresh.find('\n').zip(comment_on(written, 0)) {
                afresh.insert_str(end, comment);
            }
            self.file.in_own_endings(&afresh)
        };
        self.file.content.replace_range(lines, &text);
    }

    /// The blank lines that set it apart go too. The item before it ends at `follows`.
    fn remove_item(&mut self, lines: Range<usize>, follows: Option<usize>) {
        let text = &self.file.content;
        let range = match follows {
            Some(end) if text[end..lines.start].trim().is_empty() => end..lines.end,
            None if above_comments(text, lines.start) == lines.start => {
                let below = text[lines.end..].split_inclusive('\n');
                let blank = below.take_while(|line| line.trim().is_empty());
                lines.start..lines.end + blank.map(str::len).sum::<usize>()
            }
            _ => lines,
        };
        self.file.content.replace_range(range, "");
    }
}

/// The lines of the item whose dash is on the line that starts at `from`.
fn item_at(text: &str, from: usize) -> Range<usize> {
    let indent = indent_of(&text[from..]);
    let mut lines = text[from..].split_inclusive('\n');
    let mut end = from + lines.next().map_or(0, str::len);
    let mut passed = end;
    for line in lines {
        passed += line.len();
        match line.trim() {
            "" => {}
            _ if indent_of(line) > indent => end = passed,
            comment if comment.starts_with('#') => {}
            _ => break,
        }
    }
    from..end
}

fn width(text: &str) -> usize {
    text.lines().map(str::len).max().unwrap_or(0)
}

fn start_of_line(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Where the comments start that stand right above the line at `at`.
fn above_comments(text: &str, at: usize) -> usize {
    let above = text[..at].split_inclusive('\n').rev();
    let comments = above.take_while(|line| line.trim_start().starts_with('#'));
    at - comments.map(str::len).sum::<usize>()
}
