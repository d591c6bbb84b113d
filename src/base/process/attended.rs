//! Programs that are the user's own, and that loopgen never ends: their editor and their browser.

use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::SignalGuard;
use super::job::{Job, exit_code};
use crate::base::error::{Error, Result};

/// Opens `file` with `editor`, a shell line as in `$EDITOR`, and waits until that is closed.
pub(crate) fn edit(editor: &str, file: &Path) -> Result<()> {
    // Ctrl-C now belongs to the editor.
    let _signals = SignalGuard::new();
    let status = Job::shell(&format!(r#"{editor} "$LOOPGEN_EDIT""#))?
        .env("LOOPGEN_EDIT", file)
        .command
        .status();
    match exit_code(status.map_err(|error| Error::io("run", editor, &error))?) {
        0 => Ok(()),
        code => Err(
            Error::new(format!("the editor `{editor}` exited with {code}"))
                .help("set EDITOR to one that works"),
        ),
    }
}

/// Opens `url` in the user's browser. Returns whether that seems to have worked.
pub(crate) fn browse(url: &str) -> bool {
    if cfg!(target_os = "macos") {
        // There, every user can read the arguments of `open`, and the app cannot tell whose a
        // connection is.
        let script = format!(
            "open location \"{}\"",
            url.replace('\\', "%5C").replace('"', "%22")
        );
        let opened = Job::new("/usr/bin/osascript")
            .input(script.into_bytes())
            .timeout(Duration::from_secs(30))
            .run();
        return opened.is_ok_and(|finished| finished.succeeded());
    }
    open::commands(url).into_iter().any(|mut launcher| {
        // In a group of its own, the browser does not get the Ctrl-C that is meant for loopgen.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut launcher, 0);
        let Ok(mut child) = launcher
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
        else {
            return false;
        };
        let (sender, exit) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait().is_ok_and(|status| status.success())));
        // Some launchers stay for as long as the browser does.
        exit.recv_timeout(Duration::from_secs(3)).unwrap_or(true)
    })
}
