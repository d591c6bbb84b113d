//! The one kind of program that gets the terminal: the user's editor.

use std::path::Path;

use super::{Job, Shield, exit_code};
use crate::error::{Error, Result};

/// Opens `file` with `editor`, a shell line as in `$EDITOR`, and waits until that is closed.
pub(crate) fn edit(editor: &str, file: &Path) -> Result<()> {
    // Ctrl-C now belongs to the editor.
    let _shield = Shield::raise();
    let path = if cfg!(windows) { "\"%LOOPGEN_EDIT%\"" } else { "\"$LOOPGEN_EDIT\"" };
    let status = Job::shell(&format!("{editor} {path}")).env("LOOPGEN_EDIT", file).command.status();
    match exit_code(status.map_err(|error| Error::io("run", editor, &error))?) {
        0 => Ok(()),
        code => {
            Err(Error::new(format!("the editor `{editor}` exited with {code}")).help("set EDITOR to one that works"))
        }
    }
}
