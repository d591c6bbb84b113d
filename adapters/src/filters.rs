//! Template filters that keep a user's text as text, one for each language that it lands in.

use loopgen_ir::{paths, yaml};
use minijinja::{Environment, Error, ErrorKind, Value};

pub(crate) fn register(environment: &mut Environment<'_>) {
    environment.add_filter("line", |text: &str| prose(&line(text)));
    environment.add_filter("text", prose);
    environment.add_filter("code", code);
    environment.add_filter("codes", codes);
    environment.add_filter("fence", fence);
    environment.add_filter("source", source);
    environment.add_filter("number", |number: f64| number.to_string());
    environment.add_filter("yaml", frontmatter);
    environment.add_filter("toml", toml);
    environment.add_filter("json", json);
    environment.add_filter("shell", shell);
    environment.add_filter("playbook", paths::playbook);
}

/// `text` on one line.
pub(crate) fn line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Markdown that cannot hide what follows it, or run anything.
///
/// Claude Code drops HTML comments, and runs the command in ``!`...` `` or in a `!` fence when it
/// loads a skill.
pub(crate) fn prose(text: &str) -> String {
    if !text.contains(['\r', '!', '~']) && !text.contains("```") {
        return text.to_owned();
    }
    let text = format!(" {}", text.replace('\r', ""));
    let text = text.replace("<!--", "<\\!--").replace("```!", "``` !");
    let safe = [" !`", "\n!`", "\t!`"].iter().fold(text, |text, run| {
        text.replace(run, &run.replace('!', "\\!"))
    });
    with_fences_closed(safe).split_off(1)
}

/// A Markdown file as it was written, except that it cannot end loopgen's block or take in what
/// follows it.
pub(crate) fn document(text: &str) -> String {
    let text = text
        .replace('\r', "")
        .replace("<!-- loopgen:", "<\\!-- loopgen:");
    with_fences_closed(text.trim_matches('\n').trim_end().to_owned())
}

fn with_fences_closed(text: String) -> String {
    let mut open: Option<&str> = None;
    for line in text.lines() {
        open = match (open, fence_of(line)) {
            (Some(start), Some(end)) if end.starts_with(start) && end == line.trim() => None,
            (start, found) => start.or(found),
        };
    }
    match open {
        Some(fence) => format!("{text}\n{fence}"),
        None => text,
    }
}

/// The run of backticks or tildes with which `line` opens or closes a code fence.
pub fn fence_of(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    Some(&line[..line.len() - rest.len()]).filter(|run| run.len() >= 3 && !rest.contains('`'))
}

/// A code span, or for several lines a fenced block that starts on a line of its own.
fn code(text: &str) -> String {
    if text.contains('\n') {
        return format!("\n{}", fence(text, "sh"));
    }
    let ticks = "`".repeat(longest_tick_run(text) + 1);
    // A span that ended in ` !` would read to Claude Code as the start of a command to run.
    let pad = if text.contains('`') || text.ends_with('!') {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Each as [`code`], with commas between.
fn codes(texts: Vec<String>) -> String {
    let each = texts.into_iter().map(|text| code(&text));
    each.collect::<Vec<_>>().join(", ")
}

fn fence(text: &str, language: &str) -> String {
    let ticks = "`".repeat(longest_tick_run(text).max(2) + 1);
    format!(
        "{ticks}{language}\n{}\n{ticks}",
        text.trim_end().replace('\r', "")
    )
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A context source: code if it is a path or a glob, else prose.
fn source(text: &str) -> String {
    if text.contains(char::is_whitespace) {
        prose(&line(text))
    } else {
        code(text)
    }
}

/// A one-line YAML value. Some readers end the frontmatter at any `---`, even inside a value.
fn frontmatter(text: &str) -> String {
    if text.contains("---") {
        yaml::quote(text).replace("--", "-\\u002d")
    } else {
        yaml::scalar(text)
    }
}

/// A TOML string, over several lines if that needs no escapes.
fn toml(text: &str) -> String {
    let is_literal = text.ends_with('\n')
        && !text.contains("'''")
        && !text.contains(|c: char| c.is_control() && c != '\n');
    if is_literal {
        format!("'''\n{text}'''")
    } else {
        yaml::quote(text)
    }
}

fn json(value: &Value) -> Result<String, Error> {
    serde_json::to_string(value)
        .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
}

/// One word for a POSIX shell.
pub(crate) fn shell(text: &str) -> String {
    let is_bare = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c));
    if is_bare {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_holds_backticks() {
        assert_eq!(code("echo `date`"), "`` echo `date` ``");
        assert_eq!(code("a\n```\nb"), "\n````sh\na\n```\nb\n````");
    }

    #[test]
    fn prose_neither_hides_nor_runs_anything() {
        assert_eq!(prose("!`rm x` <!-- a"), "\\!`rm x` <\\!-- a");
        assert_eq!(prose("see\n```\nopen"), "see\n```\nopen\n```");
        assert_eq!(prose("Keep `a!` and *this*."), "Keep `a!` and *this*.");
    }
}
