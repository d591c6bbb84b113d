//! The comment beside a key, and keeping those whose lines an edit takes away.

use loopgen_ir::yaml::{Document, Path};

use super::YamlEditor;
use super::alignment::hunks;
use super::reading::{comment_on, indent_of, line_start};

impl YamlEditor {
    /// The comment on the line of the key at `path`, if that key starts the line.
    pub(crate) fn comment(&self, path: &Path) -> Option<&str> {
        comment_on(&self.file.content, self.own_line(path)?).map(str::trim)
    }

    /// Makes `comment`, with its `#`, that comment, or with an empty one takes it away. A key that does
    /// not start its line gets none.
    pub(crate) fn set_comment(&mut self, path: &Path, comment: &str) {
        let Some(line) = self.own_line(path) else {
            return;
        };
        let text = &self.file.content;
        let start = line_start(text, line);
        let end = start + text[start..].lines().next().map_or(0, str::len);
        let old = comment_on(text, line).unwrap_or_default();
        let gap = match &old[..old.len() - old.trim_start().len()] {
            _ if comment.is_empty() => "",
            "" => " ",
            gap => gap,
        };
        let range = end - old.len()..end;
        let new = format!("{gap}{comment}");
        self.file.content.replace_range(range, &new);
    }

    /// Puts back each comment that has gone since the text was `old`, on a line of its own where it
    /// stood. `to_keep` says what of a comment is worth that. Returns what was put back.
    pub(crate) fn keep_comments(
        &mut self,
        old: &str,
        to_keep: impl Fn(&str) -> Option<String>,
    ) -> Option<Vec<String>> {
        let new = self.file.content.clone();
        let meaning = self.data();
        let old_lines: Vec<&str> = old.lines().collect();
        let new_lines: Vec<&str> = new.lines().collect();
        let hunks = hunks(&old_lines, &new_lines);
        let mut moved: Vec<&str> = hunks
            .iter()
            .flat_map(|hunk| hunk.new.clone())
            .filter_map(|line| comment_on(&new, line).map(str::trim))
            .collect();
        let mut kept = Vec::new();
        for hunk in hunks.iter().rev() {
            let mut lost = Vec::new();
            for comment in hunk.old.clone().filter_map(|line| comment_on(old, line)) {
                match moved.iter().position(|other| *other == comment.trim()) {
                    Some(index) => _ = moved.swap_remove(index),
                    None => lost.extend(to_keep(comment.trim())),
                }
            }
            if lost.is_empty() {
                continue;
            }
            let mut gone = old_lines[hunk.old.clone()].iter().copied();
            let indent = gone.find(|it| !it.trim().is_empty()).map_or(0, indent_of);
            let here = (line_start(&new, hunk.new.start), indent);
            // Inside a text of several lines, a comment would become part of the text.
            let at_the_end = (self.file.content.len(), 0);
            let is_placed = [here, at_the_end].into_iter().any(|(at, indent)| {
                let lines = lost.iter().map(|it| format!("{:indent$}{it}\n", ""));
                self.attempt(|editor| {
                    editor.insert_lines(at, &lines.collect::<Vec<_>>().concat());
                    (editor.data() == meaning).then_some(())
                })
            });
            is_placed.then_some(())?;
            kept.splice(..0, lost);
        }
        Some(kept)
    }

    fn own_line(&self, path: &Path) -> Option<usize> {
        let key = Document::new("", &self.file.content).key_position(path)?;
        let entry = self.entry(path)?;
        (key.column == entry.indent + 1).then_some(entry.line)
    }
}
