//! A unified diff, git's or loopgen's own, as files of numbered lines.

use serde::Serialize;

const FILE_HEADER: &str = "diff --git ";

#[derive(Default, Serialize)]
pub(crate) struct FileDiff {
    pub(crate) path: String,
    pub(crate) added: usize,
    pub(crate) removed: usize,
    pub(crate) lines: Vec<DiffLine>,
}

#[derive(Serialize)]
pub(crate) struct DiffLine {
    pub(crate) kind: LineKind,
    pub(crate) old: Option<usize>,
    pub(crate) new: Option<usize>,
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LineKind {
    Added,
    Removed,
    Same,
    /// About the file, and not in it.
    Note,
}

impl DiffLine {
    /// Its number in the new file or, if it was removed, in the old one.
    pub(crate) fn number(&self) -> Option<usize> {
        self.new.or(self.old)
    }
}

impl FileDiff {
    /// Reads the diff of one file.
    pub(crate) fn single(patch: &str) -> Self {
        Self::read(patch, false)
    }

    /// Reads text with pieces of a diff in it, which may lack their line numbers.
    pub(crate) fn pieces(text: &str) -> Self {
        Self::read(text, true)
    }

    fn read(patch: &str, mut is_past_header: bool) -> Self {
        let mut file = Self::default();
        let mut numbers = None;
        for line in patch.lines() {
            let is_header = |start: &&str| line.starts_with(start);
            let (kind, text) = match line.split_at_checked(1) {
                Some(("@", _)) => {
                    numbers = first_numbers(line);
                    is_past_header = true;
                    (LineKind::Note, line)
                }
                Some(("+", text)) if is_past_header => (LineKind::Added, text),
                Some(("-", text)) if is_past_header => (LineKind::Removed, text),
                Some((" ", text)) if is_past_header => (LineKind::Same, text),
                _ if ["--- ", "+++ ", "index "].iter().any(is_header) => continue,
                _ => (LineKind::Note, line),
            };
            let old = numbers
                .filter(|_| matches!(kind, LineKind::Removed | LineKind::Same))
                .map(|(old, _)| old);
            let new = numbers
                .filter(|_| matches!(kind, LineKind::Added | LineKind::Same))
                .map(|(_, new)| new);
            numbers = numbers.map(|(a, b): (usize, usize)| {
                (
                    a.saturating_add(old.is_some().into()),
                    b.saturating_add(new.is_some().into()),
                )
            });
            file.added += usize::from(kind == LineKind::Added);
            file.removed += usize::from(kind == LineKind::Removed);
            file.lines.push(DiffLine {
                kind,
                old,
                new,
                text: text.to_owned(),
            });
        }
        file
    }
}

/// The files of what `git diff` printed.
pub(crate) fn files(patch: &str) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    for (path, section) in sections(patch) {
        let file = FileDiff::single(section.split_once('\n').unwrap_or_default().1);
        // A file that became a link, or the reverse, is removed in one section and added in the next.
        match files.last_mut().filter(|last| last.path == path) {
            Some(last) => {
                last.added += file.added;
                last.removed += file.removed;
                last.lines.extend(file.lines);
            }
            None => files.push(FileDiff { path, ..file }),
        }
    }
    files
}

/// Each file's name, with its own part of what `git diff` printed.
pub(crate) fn sections(patch: &str) -> Vec<(String, &str)> {
    let starts: Vec<usize> = patch
        .match_indices(FILE_HEADER)
        .map(|(start, _)| start)
        .filter(|start| *start == 0 || patch[..*start].ends_with('\n'))
        .collect();
    let ends = starts.iter().skip(1).copied().chain([patch.len()]);
    (starts.iter().zip(ends))
        .map(|(start, end)| &patch[*start..end])
        .map(|section| (name(section), section))
        .collect()
}

/// The name that a section's file has after the change.
fn name(section: &str) -> String {
    let mut header = section.lines().take_while(|line| !line.starts_with("@@"));
    let names = header.next().and_then(|it| it.strip_prefix(FILE_HEADER));
    let names = names.unwrap_or_default();
    if let Some(renamed) = header.find_map(|line| line.strip_prefix("rename to ")) {
        return unquoted(renamed);
    }
    // The line holds one name twice.
    let new = unquoted(names.get(names.len() / 2 + 1..).unwrap_or(names));
    new.strip_prefix("b/").unwrap_or(&new).to_owned()
}

/// A name without the quotes that git puts around an unusual one. Control characters stay escaped.
fn unquoted(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return name.to_owned();
    };
    let parts: Vec<String> = inner
        .split(r"\\")
        .map(|part| part.replace(r#"\""#, "\""))
        .collect();
    parts.join(r"\")
}

/// Where a hunk such as `@@ -3,7 +3,8 @@` starts on each side.
fn first_numbers(header: &str) -> Option<(usize, usize)> {
    let mut sides = header
        .split(' ')
        .skip(1)
        .map(|side| side.get(1..)?.split(',').next()?.parse().ok());
    sides.next()?.zip(sides.next()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_that_looks_like_a_header_is_still_content() {
        let patch = " a b | 2\n\ndiff --git a/a b b/a b\n--- a/a b\n+++ b/a b\n@@ -4,2 +4,2 @@\n \
                     same\n--- old\n+++ new\ndiff --git a/x b/x\nBinary files differ\n";
        let files = files(patch);
        let lines: Vec<_> = files[0]
            .lines
            .iter()
            .map(|line| (line.old, line.new, line.text.as_str()))
            .collect();
        assert_eq!(
            lines[1..],
            [
                (Some(4), Some(4), "same"),
                (Some(5), None, "-- old"),
                (None, Some(5), "++ new")
            ]
        );
        assert_eq!(
            [&files[0].path, &files[1].path, &files[1].lines[0].text],
            ["a b", "x", "Binary files differ"]
        );
    }

    #[test]
    fn a_file_has_the_name_that_it_was_given() {
        for (header, expected) in [
            ("a/naïve file.txt b/naïve file.txt", "naïve file.txt"),
            (r#""a/say \"x\"\\" "b/say \"x\"\\""#, r#"say "x"\"#),
            ("a/old b/néw\nrename from old\nrename to néw", "néw"),
        ] {
            assert_eq!(name(&format!("{FILE_HEADER}{header}\n")), expected);
        }
    }
}
