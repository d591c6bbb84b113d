//! What an agent sends its hook. Each has its own names for the same few facts, and one agent may run another's hooks.

use std::path::PathBuf;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::hash;

const SHELL_TOOLS: &[&str] = &["bash", "shell", "terminal", "exec"];
const WRITING_TOOLS: &[&str] = &["write", "edit", "replace", "create", "delete", "patch", "insert", "move", "rename"];
const PATH_KEYS: &[&str] = &["file_path", "filePath", "path", "notebook_path", "target_file", "files"];
const FOLDER_KEYS: &[&str] = &["workdir", "dir_path", "working_directory", "cwd"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Event {
    /// The agent is about to use a tool
    PreTool,
    /// The agent wants to finish its turn
    Stop,
}

pub(crate) struct Call {
    payload: Value,
    input: Value,
}

impl Call {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let payload: Value = serde_json::from_slice(bytes).ok().filter(Value::is_object).ok_or_else(|| {
            Error::new("the hook's input is not a JSON object").help("agents call this; `loopgen apply` sets that up")
        })?;
        let input = ["tool_input", "toolArgs"].iter().find_map(|key| payload.get(key)).cloned().unwrap_or_default();
        // Copilot sends the arguments as JSON inside a string.
        let input = input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(input);
        Ok(Self { payload, input })
    }

    /// The event that the call names, if it is one that loopgen acts on.
    pub(crate) fn event(&self) -> Option<Event> {
        match self.text(&["hook_event_name", "hookEventName"]).map(str::to_lowercase).as_deref() {
            Some("pretooluse" | "beforetool" | "beforeshellexecution") => Some(Event::PreTool),
            Some("stop" | "afteragent" | "agentstop") => Some(Event::Stop),
            Some(_) => None,
            None => (!self.tool().is_empty()).then_some(Event::PreTool),
        }
    }

    pub(super) fn conversation(&self) -> &str {
        self.text(&["conversation_id", "session_id", "sessionId"]).unwrap_or_default()
    }

    /// The agent's current folder first, then the roots of its workspace.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let roots = self.payload["workspace_roots"].as_array().into_iter().flatten().filter_map(Value::as_str);
        self.text(&["cwd"]).into_iter().chain(roots).map(PathBuf::from).collect()
    }

    /// The folder that the tool's relative paths start from.
    pub(super) fn working_folder(&self) -> PathBuf {
        let here = std::env::current_dir().unwrap_or_default();
        let agents = here.join(self.folders().first().map_or(&here, |folder| folder));
        agents.join(FOLDER_KEYS.iter().find_map(|key| self.input[key].as_str()).unwrap_or_default())
    }

    /// The line that a shell tool is about to run.
    pub(super) fn shell_line(&self) -> Option<&str> {
        let tool = self.tool();
        let is_shell = tool.is_empty() || SHELL_TOOLS.iter().any(|word| tool.contains(word));
        let line = self.input["command"].as_str().or(self.input["cmd"].as_str()).or(self.text(&["command"]));
        line.filter(|_| is_shell)
    }

    /// The paths that a file tool is about to write.
    pub(super) fn written_paths(&self) -> Vec<String> {
        let tool = self.tool();
        if !WRITING_TOOLS.iter().any(|word| tool.contains(word)) || self.input["command"] == "view" {
            return Vec::new();
        }
        let named = PATH_KEYS.iter().flat_map(|key| match &self.input[key] {
            Value::Array(paths) => paths.as_slice(),
            path => std::slice::from_ref(path),
        });
        let patches = [&self.input, &self.input["command"], &self.input["input"], &self.input["patch"]];
        let in_patches = patches.into_iter().filter_map(Value::as_str).flat_map(super::writes::in_patch);
        named.filter_map(Value::as_str).chain(in_patches).map(str::to_owned).collect()
    }

    /// Whether the turn ended because the person stopped it or it failed, which is no claim of success.
    pub(super) fn was_cut_short(&self) -> bool {
        matches!(self.text(&["status"]), Some("aborted" | "error"))
    }

    /// A digest that two calls share only if they report the same stop, where the call has enough in it to tell.
    pub(super) fn identity(&self) -> Option<String> {
        let transcript =
            self.text(&["transcript_path", "transcriptPath"]).and_then(|path| std::fs::metadata(path).ok());
        // After a block an agent sets the flag, so a repeat without it is no new stop.
        let is_first_stop = self.payload["stop_hook_active"] == false;
        (transcript.is_some() || is_first_stop)
            .then(|| hash::sha256(format!("{} {:?}", self.payload, transcript.map(|file| file.len()))))
    }

    fn tool(&self) -> String {
        self.text(&["tool_name", "toolName"]).unwrap_or_default().to_lowercase()
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.payload[key].as_str().filter(|text| !text.is_empty()))
    }
}
