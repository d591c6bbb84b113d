//! What a YAML text means, where its lines are, and which of its `#` start comments.

use loopgen_ir::yaml::Document;
use serde_json::Value;

pub(super) fn parse(text: &str) -> Option<Value> {
    Document::new("", text).parse().ok()
}

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The byte at which line `index` starts, or the end of the text if there is no such line.
pub(super) fn line_start(text: &str, index: usize) -> usize {
    text.split_inclusive('\n').take(index).map(str::len).sum()
}

/// The comments of `old` that `new` lacks.
pub(crate) fn lost_comments(old: &str, new: &str) -> Vec<String> {
    let suspects = old
        .lines()
        .enumerate()
        .filter(|(_, line)| line.contains('#') && !new.lines().any(|kept| kept == *line));
    suspects
        .filter_map(|(index, _)| comment_on(old, index))
        .map(str::trim)
        .filter(|comment| !new.contains(comment))
        .map(str::to_owned)
        .collect()
}

/// The comment on line `index`, with the spaces before it. A `#` starts one if the text means the
/// same without it.
pub(super) fn comment_on(text: &str, index: usize) -> Option<&str> {
    let start = line_start(text, index);
    let line = text[start..].lines().next()?;
    let mut marks = line
        .match_indices('#')
        .map(|(at, _)| line[..at].trim_end().len());
    let is_comment = |at: &usize| {
        parse(&[&text[..start + at], &text[start + line.len()..]].concat()) == parse(text)
    };
    marks.find(is_comment).map(|at| &line[at..])
}
