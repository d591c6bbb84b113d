//! Putting a run's gate to the person at the terminal, and their edits of its document.

use crate::base::error::{Error, Result};
use crate::base::{fs, process};
use crate::cli::console::Console;
use crate::cli::gate_text::{self, painted_diff};
use crate::cli::prompt;
use crate::evidence::gate::{Choice, EvidenceKind, Waiting};
use crate::work::inbox::{self, Response};
use crate::work::workflow::{self, DocumentEdit, RunHandle};

/// Puts the run's open gate to the person at the terminal. Returns whether it is now decided, here
/// or elsewhere.
pub(super) fn ask(handle: &RunHandle, console: &Console) -> Result<bool> {
    let look = || Ok::<_, Error>(workflow::waiting(handle, &handle.load()?));
    let Some(mut waiting) = look()? else {
        return Ok(true);
    };
    console.print(format!("\n{}", gate_text::describe(&waiting, false)));
    prompt::discard_typing();
    loop {
        let options = options(&waiting);
        let labels: Vec<&String> = options.iter().map(|(_, label)| label).collect();
        let id = waiting.gate.id.clone();
        let done = match prompt::choose("Your choice", &labels)?.map(|index| &options[index].0) {
            None | Some(Pick::Later) => return Ok(false),
            Some(Pick::Diff(diff)) => {
                console.print(painted_diff(diff));
                Ok(())
            }
            Some(Pick::Edit) => edit(handle, &id, console),
            Some(Pick::Choice(choice)) => {
                let question = if choice.needs_message {
                    "Your reply"
                } else {
                    "A message with it (optional)"
                };
                let message = prompt::text(question, "")?;
                let response = Response {
                    choice: &choice.name,
                    message: Some(&message),
                };
                let root = &handle.store.here;
                inbox::find(root, &id)
                    .and_then(|need| inbox::decide(root, &need, response, None))
                    .map(drop)
            }
        };
        match done {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => console.error(&error),
            Ok(()) => {}
        }
        match look()?.filter(|still| still.gate.id == id) {
            Some(still) => waiting = still,
            None => return Ok(true),
        }
    }
}

enum Pick<'a> {
    Choice(&'a Choice),
    Edit,
    Diff(&'a str),
    Later,
}

fn options(waiting: &Waiting) -> Vec<(Pick<'_>, String)> {
    let choices = waiting.gate.choices.iter().map(|choice| {
        (
            Pick::Choice(choice),
            format!("{}: {}", choice.name, choice.effect),
        )
    });
    let others = waiting
        .evidence
        .iter()
        .filter_map(|evidence| match evidence.kind {
            EvidenceKind::Diff => Some((
                Pick::Diff(&evidence.text),
                format!("(show the whole {})", evidence.title),
            )),
            _ => evidence
                .editable
                .then(|| (Pick::Edit, format!("(edit {})", evidence.title))),
        });
    choices
        .chain(others)
        .chain([(Pick::Later, "(decide later)".to_owned())])
        .collect()
}

/// Makes a new version, and shows what changed.
pub(in crate::cli) fn edit(handle: &RunHandle, gate: &str, console: &Console) -> Result<()> {
    let old = handle.load()?.document()?.clone();
    let run = with_editor(handle, console, |edit| workflow::edit(handle, gate, edit))?;
    match run
        .latest(&old.step)
        .filter(|new| new.version != old.version)
    {
        Some(new) => console.note(painted_diff(&old.compare(new))),
        None => console.note("Nothing was changed."),
    }
    Ok(())
}

/// Has the person edit the gate's document, and `record`s it. If that fails, their text is kept.
pub(in crate::cli) fn with_editor<T>(
    handle: &RunHandle,
    console: &Console,
    record: impl FnOnce(DocumentEdit) -> Result<T>,
) -> Result<T> {
    let run = handle.load()?;
    let document = run.document()?;
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|line| !line.trim().is_empty());
    let usual = || {
        console
            .can_ask()
            .then(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned())
    };
    let editor = named.or_else(usual).ok_or_else(|| {
        Error::new("there is no terminal to edit in")
            .help("set EDITOR to a program that changes the file that it is given")
    })?;
    let file = handle.path(&format!("{}-{}.md", document.step, std::process::id()));
    fs::write_atomic(&file, format!("{}\n", document.text.trim_end()).as_bytes())?;
    let name = file.display().to_string();
    let recorded = process::edit(&editor, &file).and_then(|()| {
        let text = fs::read_text(&file, &name)?
            .unwrap_or_default()
            .replace("\r\n", "\n");
        record(DocumentEdit {
            text,
            replaces: document.version,
        })
    });
    match recorded {
        Ok(recorded) => {
            // A copy that stays does no harm.
            let _ = std::fs::remove_file(&file);
            Ok(recorded)
        }
        Err(Error::Message { message, help, .. }) => {
            let help = help.map(|help| format!("{help}; ")).unwrap_or_default();
            Err(Error::new(message).help(format!("{help}your text is in {name}")))
        }
        Err(other) => Err(other),
    }
}
