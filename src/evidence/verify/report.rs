//! The proof report: a recorded verdict as a page of Markdown, with the output that the ledger
//! leaves out.

use loopgen_ir::{Loop, paths};

use super::verdict::{Verdict, last_lines};
use crate::base::clock;
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::base::text::{fenced, one_line, short};
use crate::evidence::ledger::{Entry, RulesSource, Violation, Weakening};
use crate::project::records::UNLINTED;

const LINES_OF_A_FAILURE: usize = 200;
const LINES_OF_A_PASS: usize = 20;

/// Writes the report of a recorded verdict, and returns its path. `appendix` is Markdown of the
/// caller's own.
pub(super) fn write_report(
    root: &Root,
    spec: &Loop,
    verdict: &Verdict,
    appendix: &str,
) -> Result<String> {
    let entry = &verdict.entry;
    let time = entry.timestamp.strftime("%Y%m%d-%H%M%S");
    let path = format!(
        "{}/reports/{}-{time}-{}.md",
        paths::HOME,
        spec.id,
        short(&entry.hash)
    );
    let page = format!("{}{appendix}\n{UNLINTED}\n", render(spec, verdict));
    // It is no evidence, so nothing waits for the disk.
    let file = root.resolve(&path)?;
    fs::create_folder(file.parent().unwrap_or(&file))?;
    std::fs::write(&file, page).map_err(|error| Error::io("write", &path, &error))?;
    Ok(path)
}

fn render(spec: &Loop, verdict: &Verdict) -> String {
    let entry = &verdict.entry;
    let mut page = format!(
        "# {}: {}\n\n{}\n\n",
        verdict.word(),
        escape(&spec.title),
        escape(&spec.goal)
    );
    page += &bullets(facts(entry));
    page += &section(
        "Why it did not pass",
        entry.failures.iter().map(|failure| &failure.message),
    );

    page += "\n## Checks\n";
    for (check, output) in verdict.checks() {
        let lines = last_lines(
            output,
            if check.succeeded() {
                LINES_OF_A_PASS
            } else {
                LINES_OF_A_FAILURE
            },
        );
        let transcript = format!("$ {}\n{}", check.command, lines.join("\n"));
        page += &format!(
            "\n### {} ({})\n\n",
            check.summary(&escape(&check.label())),
            check.duration()
        );
        page += &(fenced("text", transcript.trim_end()) + "\n");
    }
    if verdict.outputs.is_empty() {
        page += "\nNone ran.\n";
    }
    let left_out = entry.verification.left_out.iter();
    page += &section("Left out", left_out.map(ToString::to_string));

    match verdict.failing_tests().trim_end() {
        "" => {}
        tests => page += &format!("\n## Failing tests\n\n{}\n", fenced("text", tests)),
    }

    let violations = entry.forbidden.violations.iter().map(Violation::describe);
    let none = entry.forbidden.ok.then(|| "None changed.".to_owned());
    page += &section("Forbidden paths", violations.chain(none));
    page += &section(
        "Weakened checks",
        entry.weakening.iter().map(Weakening::describe),
    );
    for found in entry
        .weakening
        .iter()
        .filter(|found| !found.detail.is_empty())
    {
        let detail = fenced("diff", found.detail.trim_end());
        page += &format!("\n### {}\n\n{detail}\n", escape(&found.headline()));
    }
    let new = entry
        .changed_files
        .untracked
        .iter()
        .map(|file| format!("{file} (untracked)"));
    page += &section(
        "Changed files",
        entry.changed_files.tracked.iter().cloned().chain(new),
    );
    page += &section("Notes", verdict.notes.iter());
    page + &section("For a person to confirm", spec.acceptance_criteria.iter())
}

fn facts(entry: &Entry) -> Vec<String> {
    let origin = |source: &RulesSource| match source {
        RulesSource::Base => "as it was committed",
        RulesSource::New => "from the working copy, since the base lacks it",
        RulesSource::WorkingCopy | RulesSource::Other(_) => {
            "**from the working copy, taken on trust**"
        }
    };
    let rules = entry.rules.as_ref().map(|rules| {
        format!(
            ", {} (hash `{}`)",
            origin(&rules.source),
            short(&rules.hash)
        )
    });
    let base = entry
        .git
        .sha_before
        .as_deref()
        .map(|commit| format!("`{commit}` ({})", escape(&entry.git.base)));
    let change = Some(entry.changed_files.diffstat.as_str()).filter(|summary| !summary.is_empty());
    let by = escape(&format!("{}@{}", entry.actor.user, entry.actor.host));
    vec![
        format!("Loop: `{}`{}", entry.loop_id, rules.unwrap_or_default()),
        format!("Tree: `{}`", entry.git.tree.as_deref().unwrap_or_default()),
        format!(
            "Base: {}",
            base.as_deref().unwrap_or("none, as there is no commit yet")
        ),
        format!("Change: {}", change.unwrap_or("none")),
        format!(
            "Run: {}, by {by}, in {} mode",
            clock::display(entry.timestamp),
            entry.mode.as_str()
        ),
        format!("Ledger entry: `{}`", entry.hash),
    ]
}

/// A heading over `items`, which are escaped, or nothing if there are none.
fn section(title: &str, items: impl Iterator<Item = impl AsRef<str>>) -> String {
    let list = bullets(items.map(|item| escape(item.as_ref())));
    if list.is_empty() {
        list
    } else {
        format!("\n## {title}\n\n{list}")
    }
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .map(|item| ["- ", &item, "\n"].concat())
        .collect()
}

/// Text on one line that Markdown will show as it is. Code in backticks stays code.
pub(crate) fn escape(text: &str) -> String {
    let text = one_line(text);
    let has_code = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut escaped = String::new();
    let mut in_code = false;
    for c in text.chars() {
        if c == '`' && has_code {
            in_code = !in_code;
        } else if !in_code
            && ("\\`*_[]<&~".contains(c) || (escaped.is_empty() && "#>+-".contains(c)))
        {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(
            escape("# <b>_a_ is forbidden\nby `*.pem`"),
            r"\# \<b>\_a\_ is forbidden by `*.pem`"
        );
        assert_eq!(escape("a ` <b>"), r"a \` \<b>");
    }
}
