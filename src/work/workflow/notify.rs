//! Telling a person that a run needs them or has ended, by the command in their own settings.

use std::time::Duration;

use serde_json::json;

use super::event::HaltCause;
use super::progress::{RunProgress, RunWatcher};
use super::state::Run;
use super::store::RunHandle;
use crate::base::error::{Error, Result};
use crate::base::mask::Mask;
use crate::base::process::{End, Job};
use crate::base::text::{short_line, title};
use crate::project::settings::UserSettings;

const PATIENCE: Duration = Duration::from_secs(30);

/// Announces where `run` has just come to rest, unless a person brought it there.
pub(super) fn send(handle: &RunHandle, run: &Run, watch: RunWatcher<'_>) {
    let halt = run
        .halt
        .as_ref()
        .filter(|halt| halt.cause == HaltCause::Error);
    let (status, detail) = match (run.ending(), run.open_question(), halt) {
        (Some(ending), ..) if ending.by.is_none() => {
            let url = run
                .shipment
                .as_ref()
                .and_then(|shipment| shipment.url.as_ref());
            (ending.outcome.to_string(), url.unwrap_or(&ending.reason))
        }
        (None, Some(question), _) => ("waiting".to_owned(), &question.gate.question),
        (None, None, Some(halt)) => ("halted".to_owned(), &halt.message),
        _ => return,
    };
    if let Err(error) = call(handle, run, &status, detail) {
        watch(RunProgress::Warning(&format!(
            "nobody was notified: {}",
            error.cause()
        )));
    }
}

/// The texts go in variables and on standard input, and are never part of the shell line.
fn call(handle: &RunHandle, run: &Run, status: &str, detail: &str) -> Result<()> {
    let Some(command) = UserSettings::load()?.notify else {
        return Ok(());
    };
    let home = &handle.store.home;
    let mask = Mask::of(home);
    let [task, detail] = [&run.setup.task, detail].map(|text| mask.apply(text));
    let task = title(&task);
    let message = format!(
        "Run {} ({task}) {status}: {}",
        run.id(),
        short_line(&detail, 300)
    );
    let gate = run.open_question().map(|question| &question.gate.id);
    let facts = json!({
        "run": run.id(), "status": status, "gate": gate, "task": task, "project": home.name(),
        "text": message,
    });
    let finished = Job::shell(&command)?
        .dir(home.path())
        .env("LOOPGEN_MESSAGE", &message)
        .env("LOOPGEN_STATUS", status)
        .env("LOOPGEN_RUN_ID", run.id())
        .input(format!("{facts}\n"))
        .timeout(PATIENCE)
        .run()?;
    let said = short_line(&mask.apply(&String::from_utf8_lossy(&finished.stderr)), 200);
    match finished.end {
        End::Exited(0) | End::Interrupted => Ok(()),
        End::TimedOut => Err(Error::new("`notify` took more than 30 seconds")),
        End::Exited(code) => Err(Error::new(
            format!("`notify` exited {code}. {said}").trim_end(),
        )),
    }
}
