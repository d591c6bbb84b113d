//! What an agent is told when it hands a todo on, or says that it is done.

use crate::cli::paint::style;
use crate::cli::run;
use crate::evidence::verify::Verdict;
use crate::work::goal::{Finished, TodoReport, TodoStatus};

pub(super) fn released(todo: &TodoReport) -> String {
    let mut text = format!("Released `{}` for the next agent.", todo.id);
    if let Some(place) = &todo.place {
        text += &format!(" The work is {place}.");
        if place.uncommitted.is_some() {
            text += " Only this checkout has those.";
        }
    }
    text
}

pub(super) fn finished(finished: &Finished) -> String {
    let Finished {
        todo,
        verdict,
        repeated,
        charged,
    } = finished;
    let id = &todo.id;
    let findings = verdict
        .as_ref()
        .map(|verdict| run::tails(verdict) + &run::findings(verdict));
    let mut text = findings.unwrap_or_default();
    text += &match todo.proof() {
        _ if *repeated && *charged => {
            format!("`{id}` is done already. What you spent besides was charged.")
        }
        _ if *repeated => format!("`{id}` is done already, and nothing more was charged."),
        None => format!("`{id}` is done, but only claimed: it has no checks."),
        Some(proof) if todo.status == TodoStatus::Done => {
            format!("`{id}` is done and {}: {proof}.", proof.word())
        }
        Some(proof) => not_done(finished, &proof.failures),
    };
    if !repeated && todo.evidence.as_ref().is_some_and(|done| done.unchanged) {
        text += "\nNothing changed in this checkout since you claimed it.";
    }
    text
}

fn not_done(finished: &Finished, reasons: &[String]) -> String {
    let id = &finished.todo.id;
    let verdict = finished.verdict.as_ref();
    let word = style(verdict.map_or("FAIL", Verdict::word)).red().bold();
    let mut text = format!("{word} `{id}` is not done, and is still yours:\n");
    for reason in reasons {
        text += &format!("  - {reason}\n");
    }
    if finished.charged {
        text += "Your cost is recorded. Next time, give the total since your claim.\n";
    }
    text.extend(verdict.map(run::how_to_approve));
    text + &format!("If it cannot be done, say why with `loopgen todo release {id} \"REASON\"`.")
}
