//! Fitting one text into another: a message, a pull request, a commit's subject or a shell line.

mod title;

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

pub(crate) use title::title;

/// "1 file", "2 files".
pub(crate) fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Whether `c` could redraw a terminal, or make text read in another order than it was written in.
pub(crate) fn is_deceptive(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with a mark in place of each character that [`is_deceptive`]. CRLF is only the end of a
/// line.
pub(crate) fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return text.into();
    }
    text.replace("\r\n", "\n")
        .replace(is_deceptive, "\u{fffd}")
        .into()
}

/// The words of `text`, with one space between them and no control characters.
pub(crate) fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || is_deceptive(c))
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// A Markdown code block that nothing in `text` can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.trim_end_matches('\n')
    )
}

/// The start of `text`, with a last line that says so if the rest is left out.
pub(crate) fn excerpt(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    format!(
        "{start}\n[{} more bytes are left out]",
        text.len() - start.len()
    )
    .into()
}

/// Someone else's text on one line that is safe to print, cut after `chars` characters.
pub(crate) fn short_line(text: &str, chars: usize) -> String {
    let line = one_line(text);
    line.char_indices()
        .nth(chars)
        .map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// A path as a shell reads it.
pub(crate) fn quote(path: impl AsRef<Path>) -> String {
    crate::base::shell::quote(&path.as_ref().to_string_lossy()).into_owned()
}

/// An object id as people read it.
pub(crate) fn short(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

/// "a, b, c and 4 more".
pub(crate) fn listing(names: &[String]) -> String {
    const LISTED: usize = 5;
    match names.split_at_checked(LISTED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// Less what differs between two runs of one failing check: durations, times, addresses and
/// temporary paths.
pub(crate) fn without_noise(text: &str) -> Cow<'_, str> {
    static NOISE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex(
            r"[0-9.]+ ?(?:ms|s|sec|seconds)\b|duration_ms:? [0-9.]+|[0-9]+:[0-9]{2}:[0-9.]+|0x[0-9a-f]{6,}|/tmp/[^ \n]+",
        )
    });
    NOISE.replace_all(text, "")
}

/// Compiles one of loopgen's own patterns. They are about ASCII words, which compile far faster
/// than Unicode's.
#[expect(
    clippy::expect_used,
    reason = "the patterns are constants, and tests compile each one"
)]
pub(crate) fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(
        &pattern
            .replace(r"\b", r"(?-u:\b)")
            .replace(r"\w", "[[:word:]]"),
    )
    .expect("a valid pattern")
}

/// The value of JSON that may have comments and trailing commas.
pub(crate) fn jsonc(text: &str) -> Option<serde_json::Value> {
    let options = jsonc_parser::ParseOptions::default();
    jsonc_parser::cst::CstRootNode::parse(text, &options)
        .ok()?
        .to_serde_value()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_close_its_own_fence() {
        assert_eq!(fenced("", "a\n```\nb\n"), "````\na\n```\nb\n````");
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(excerpt("ééé", 3), "é\n[4 more bytes are left out]");
        assert_eq!(short_line(" é\x1b\n é é", 3), "é é…");
        assert_eq!(
            title(&format!("\n# {}\nmore", "é".repeat(80)))
                .chars()
                .count(),
            71
        );
    }
}
