//! The hook before a tool, handed to an agent CLI for one turn. A step is then guarded whichever
//! adapters the project has, and whether or not anybody has trusted their files.

use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::base::error::{Error, Result};
use crate::base::{fs, hash, shell};

pub(super) struct Guard {
    pub(super) program: String,
    /// For a file that must last as long as the turn.
    folder: TempDir,
}

impl Guard {
    pub(super) fn new() -> Result<Self> {
        let program =
            std::env::current_exe().map_err(|error| Error::io("find", "loopgen", &error))?;
        Ok(Self {
            program: program.display().to_string(),
            folder: tempfile::tempdir()
                .map_err(|error| Error::io("make a folder in", std::env::temp_dir(), &error))?,
        })
    }

    /// In the shape that Claude Code and Codex share.
    pub(super) fn hook(&self, agent: &str) -> Value {
        let command = format!(
            "{} hook pre-tool --agent {agent}",
            shell::quote(&self.program)
        );
        json!({ "type": "command", "command": command, "timeout": 30 })
    }

    pub(super) fn file(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.folder.path().join(name);
        fs::write_atomic(&file, text.as_bytes()).map(|()| file)
    }
}

/// The digest by which Codex approves a hook.
pub(crate) fn codex_digest(event: &str, matcher: Option<&Value>, hook: &Value) -> Option<String> {
    let mut hook = hook.clone();
    let keys = hook.as_object_mut()?;
    keys.entry("async").or_insert(false.into());
    if let Some(command) = keys.remove("commandWindows").filter(|_| cfg!(windows)) {
        keys.insert("command".into(), command);
    }
    let mut identity = json!({ "event_name": event, "hooks": [hook] });
    if let Some(matcher) = matcher {
        identity["matcher"] = matcher.clone();
    }
    let digest = hash::sha256(serde_json_canonicalizer::to_vec(&identity).ok()?);
    Some(format!("sha256:{digest}"))
}
