//! A gate, its evidence and its choices, as the terminal shows them.

use super::console::table;
use super::paint::style;
use crate::base::clock;
use crate::evidence::gate::{Evidence, EvidenceKind, Gate, Waiting};

/// A longer diff is shown as its summary, unless the gate is asked for by name.
const SHORT_DIFF_LINES: usize = 80;

/// A gate in full, and then the commands that decide it.
pub(super) fn with_choices(waiting: &Waiting, whole_diff: bool) -> String {
    describe(waiting, whole_diff) + "\n" + &how_to_decide(&waiting.gate)
}

/// A gate's evidence, and then its question. Text is never cut: a person approves what they were
/// shown.
pub(super) fn describe(waiting: &Waiting, whole_diff: bool) -> String {
    let Waiting {
        gate,
        asker,
        subject,
        ..
    } = waiting;
    let name = style(format!("Gate {}", gate.id)).bold();
    let since = clock::display(gate.opened_at);
    let mut text = format!("{name} ({asker}, since {since}): {subject}\n");
    for evidence in &waiting.evidence {
        let title = if evidence.stale {
            style(&evidence.title).yellow()
        } else {
            style(&evidence.title).cyan()
        };
        text += &format!("\n{title}\n{}\n", body(evidence, gate, whole_diff));
    }
    if waiting.stale {
        text += &format!(
            "\n{}\n",
            style("The files have changed since this gate opened.").yellow()
        );
    }
    if let Some(caution) = &waiting.caution {
        text += &format!("\n{}\n", style(caution).yellow());
    }
    text + &format!("\n{}", style(&gate.question).bold())
}

fn body(evidence: &Evidence, gate: &Gate, whole_diff: bool) -> String {
    if evidence.kind == EvidenceKind::Finding {
        return indented(&painted_diff(&evidence.text), 2);
    } else if evidence.kind != EvidenceKind::Diff {
        return indented(&evidence.text, 2);
    }
    let shown = match evidence.text.split_once("\ndiff --git ") {
        Some((summary, _)) if !whole_diff && evidence.text.lines().count() > SHORT_DIFF_LINES => {
            format!("{summary} `loopgen inbox {}` shows all of it.", gate.id)
        }
        _ => evidence.text.clone(),
    };
    painted_diff(&shown)
        .lines()
        .map(|line| format!("  {line}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The command for each choice, with what it leads to.
pub(super) fn how_to_decide(gate: &Gate) -> String {
    table(gate.choices.iter().map(|choice| {
        let message = if choice.needs_message {
            " --message TEXT"
        } else {
            ""
        };
        [
            format!("  loopgen decide {} {}{message}", gate.id, choice.name),
            style(&choice.effect).dim().to_string(),
        ]
    }))
}

pub(super) fn painted_diff(diff: &str) -> String {
    let paint = |line: &str| match line.as_bytes() {
        _ if line.starts_with("+++ ") || line.starts_with("--- ") => style(line).bold().to_string(),
        [b'+', ..] => style(line).green().to_string(),
        [b'-', ..] => style(line).red().to_string(),
        [b'@', ..] => style(line).cyan().to_string(),
        _ => line.to_owned(),
    };
    diff.lines().map(paint).collect::<Vec<_>>().join("\n")
}

pub(super) fn indented(text: &str, width: usize) -> String {
    let indent = |line: &str| format!("{:width$}{line}", "").trim_end().to_owned();
    text.trim_end()
        .lines()
        .map(indent)
        .collect::<Vec<_>>()
        .join("\n")
}
