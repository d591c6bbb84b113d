//! What an agent sends its hook. Each has its own names for the same few facts, and one agent may
//! run another's hooks.

use std::io::Read;
use std::path::PathBuf;

use serde_json::Value;

use super::windows;
use super::{payload, writes};
use crate::agents::active::Stop;
use crate::base::error::Result;
use crate::base::{hash, shell};

const MOST_REFUSALS: usize = 7;
const SHELL_TOOLS: &[&str] = &[
    "bash",
    "shell",
    "terminal",
    "exec",
    "monitor",
    "run_task",
    "run_command",
];
const READING_TOOLS: &[&str] = &["read", "view"];
const SEARCH_TOOLS: &[&str] = &["grep", "search_file_content"];
/// These change no file.
const IDLE_TOOLS: &[&str] = &[
    "ask", "fetch", "find", "get", "glob", "list", "plan", "search", "skill", "think", "todo",
    "intent", "topic",
];
const WRITING_TOOLS: &[&str] = &[
    "write", "edit", "replace", "create", "delete", "patch", "insert", "move", "rename",
];
const LINE_KEYS: &[&str] = &["command", "command_line", "cmd", "input", "chars"];
/// Keys that hold a path, or a list of paths or of edits that each name one.
const PATH_KEYS: &[&str] = &[
    "file_path",
    "filePath",
    "path",
    "notebook_path",
    "target_file",
    "target_notebook",
    "dirPath",
    "absolute_path",
    "paths",
    "files",
    "replacements",
    "edits",
];
const FOLDER_KEYS: &[&str] = &[
    "workdir",
    "dir_path",
    "working_directory",
    "cwd",
    "workspaceFolder",
];

/// An agent that also runs the hooks in Claude Code's settings, and wants its own kind of answer
/// from them.
#[derive(Clone, Copy)]
pub(crate) enum Host {
    Cursor,
    Copilot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum HookEvent {
    /// A conversation starts, is resumed or has been compacted
    Start,
    /// The person has sent a message
    Prompt,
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
    pub(crate) fn read(input: impl Read) -> Result<Self> {
        let payload = payload::read(input)?;
        let input = ["tool_input", "toolArgs", "tool_info"]
            .iter()
            .find_map(|key| payload.get(key))
            .cloned()
            .unwrap_or_default();
        // Copilot sends the arguments as JSON inside a string.
        let input = input.as_str().and_then(payload::parse).unwrap_or(input);
        Ok(Self { payload, input })
    }

    /// The event that the call names, if it is one that loopgen acts on.
    pub(crate) fn event(&self) -> Option<HookEvent> {
        match self
            .text(&["hook_event_name", "hookEventName"])
            .map(str::to_lowercase)
            .as_deref()
        {
            Some("pretooluse" | "beforetool" | "beforeshellexecution") => Some(HookEvent::PreTool),
            Some("sessionstart") => Some(HookEvent::Start),
            Some(
                "userpromptsubmit" | "userpromptsubmitted" | "beforeagent" | "beforesubmitprompt",
            ) => Some(HookEvent::Prompt),
            Some("stop" | "afteragent" | "agentstop") => Some(HookEvent::Stop),
            Some(_) => None,
            None => (!self.tool().is_empty()).then_some(HookEvent::PreTool),
        }
    }

    pub(crate) fn host(&self) -> Option<Host> {
        let has = |key| self.payload.get(key).is_some();
        let is_copilot = has("timestamp")
            && !has("permission_mode")
            && !self.is_gemini()
            && !has("trajectory_id");
        has("cursor_version")
            .then_some(Host::Cursor)
            .or(is_copilot.then_some(Host::Copilot))
    }

    fn is_gemini(&self) -> bool {
        matches!(
            self.text(&["hook_event_name"]),
            Some("BeforeAgent" | "BeforeTool" | "AfterAgent")
        )
    }

    pub(super) fn conversation(&self) -> String {
        let id = |key| match &self.payload[key] {
            Value::Number(id) => Some(id.to_string()),
            _ => self.text(&[key]).map(str::to_owned),
        };
        [
            "conversation_id",
            "session_id",
            "sessionId",
            "trajectory_id",
        ]
        .into_iter()
        .find_map(id)
        .unwrap_or_default()
    }

    /// The agent's current folder first, then the roots of its workspace.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let roots = self.payload["workspace_roots"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        self.text(&["cwd"])
            .into_iter()
            .chain(roots)
            .map(windows::path)
            .collect()
    }

    /// The folder that the tool's relative paths start from.
    pub(super) fn working_folder(&self) -> PathBuf {
        let here = std::env::current_dir().unwrap_or_default();
        let agents = here.join(self.folders().first().map_or(&here, |folder| folder));
        let named = FOLDER_KEYS.iter().find_map(|key| self.input[key].as_str());
        agents.join(windows::path(named.unwrap_or_default()))
    }

    /// The line that a shell tool is about to run.
    pub(super) fn shell_line(&self) -> Option<String> {
        if !self.may_be(SHELL_TOOLS) {
            return None;
        }
        // A task in VS Code has a command, and arguments to go with it.
        let task = &self.input["task"];
        let task = line_of(&task["command"])
            .map(|line| format!("{line} {}", line_of(&task["args"]).unwrap_or_default()));
        let mut places = LINE_KEYS
            .iter()
            .map(|key| &self.input[key])
            .chain([&self.input, &self.payload["command"]]);
        let line = task.or_else(|| places.find_map(line_of))?;
        Some(windows::line(line, &self.tool()))
    }

    /// The paths that a file tool is about to write.
    pub(super) fn written_paths(&self) -> Vec<String> {
        if !self.may_be(WRITING_TOOLS) || self.input["command"] == "view" {
            return Vec::new();
        }
        let named = if self.input.is_string() {
            Vec::new()
        } else {
            paths_in(&self.input)
        };
        let in_patches = self.patches().flat_map(writes::in_patch);
        named
            .into_iter()
            .chain(in_patches)
            .map(str::to_owned)
            .collect()
    }

    pub(super) fn patches(&self) -> impl Iterator<Item = &str> {
        let keyed = ["command", "input", "patch", "patchText"].map(|key| &self.input[key]);
        std::iter::once(&self.input)
            .chain(keyed)
            .filter_map(Value::as_str)
    }

    /// The arguments of the tool.
    pub(super) fn input(&self) -> &Value {
        &self.input
    }

    /// The paths or globs of the files that a tool is about to show.
    pub(super) fn read_paths(&self) -> Vec<&str> {
        let tool = self.tool();
        if !READING_TOOLS.iter().any(|word| tool.contains(word)) && self.input["command"] != "view"
        {
            return Vec::new();
        }
        [&self.input, &self.input["include"]]
            .into_iter()
            .flat_map(paths_in)
            .collect()
    }

    /// Whether the tool searches files, and shows the lines that it finds.
    pub(super) fn shows_matches(&self) -> bool {
        // Of the agents, only Claude Code names a mode of permission, and it shows names by default.
        let is_claude = self.payload.get("permission_mode").is_some();
        let mode = self.input["output_mode"].as_str();
        let shows_lines =
            mode.map_or(!is_claude, |mode| mode == "content") && self.input["names_only"] != true;
        shows_lines
            && (self.tool() == "rg" || SEARCH_TOOLS.iter().any(|word| self.tool().contains(word)))
    }

    /// Whether it is known to change no file that it does not name.
    pub(super) fn is_idle(&self) -> bool {
        let tool = self.tool();
        let words = READING_TOOLS.iter().chain(SEARCH_TOOLS).chain(IDLE_TOOLS);
        // `task` is not `ask`: a subagent may do anything.
        ["ls", "rg"].contains(&tool.as_str())
            || words
                .into_iter()
                .any(|word| tool.replace("task", "").contains(word))
    }

    /// Whether a new message is the person's. Some agents pass on what a stop was told as one.
    pub(super) fn is_persons_prompt(&self) -> bool {
        let prompt = self
            .text(&["prompt"])
            .or(self.input["user_prompt"].as_str());
        !prompt.is_some_and(|prompt| prompt.contains("loopgen: "))
    }

    /// Whether the agent says that it has not been sent back in this turn.
    pub(super) fn is_first_stop(&self) -> bool {
        self.payload["stop_hook_active"] == false || self.payload["loop_count"] == 0
    }

    /// How many attempts a turn may have, so that its last word comes before the agent stops heeding
    /// the hook: Copilot's CLI does after eight refusals, and Claude Code after eight with no work
    /// between them.
    pub(super) fn most_attempts(
        &self,
        wanted: u32,
        stops: &[Stop],
        tree: Option<&String>,
    ) -> usize {
        let idle = stops
            .iter()
            .rev()
            .take_while(|stop| stop.tree.as_ref() == tree)
            .count();
        let cap = match self.host() {
            Some(Host::Copilot) => MOST_REFUSALS,
            _ => stops.len() - idle + MOST_REFUSALS,
        };
        cap.min(wanted as usize)
    }

    /// Whether the turn ended because the person stopped it or it failed, which is no claim of
    /// success.
    pub(super) fn was_cut_short(&self) -> bool {
        matches!(self.text(&["status"]), Some("aborted" | "error"))
    }

    /// A digest that two calls share only if they report the same stop, where the call has enough
    /// in it to tell.
    pub(super) fn identity(&self) -> Option<String> {
        let transcript = self
            .text(&["transcript_path", "transcriptPath"])
            .and_then(|path| std::fs::metadata(path).ok());
        // After a block an agent sets the flag, so a repeat without it is no new stop.
        let is_first_stop = self.payload["stop_hook_active"] == false;
        (transcript.is_some() || is_first_stop).then(|| {
            hash::sha256(format!(
                "{} {:?}",
                self.payload,
                transcript.map(|file| file.len())
            ))
        })
    }

    /// A tool with no name could be any.
    fn may_be(&self, kind: &[&str]) -> bool {
        let tool = self.tool();
        tool.is_empty() || kind.iter().any(|word| tool.contains(word))
    }

    fn tool(&self) -> String {
        self.text(&["tool_name", "toolName", "agent_action_name"])
            .unwrap_or_default()
            .to_lowercase()
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter()
            .find_map(|key| self.payload[key].as_str().filter(|text| !text.is_empty()))
    }
}

/// A command, given as a line or as its words.
fn line_of(command: &Value) -> Option<String> {
    let Some(words) = command.as_array() else {
        return command.as_str().map(str::to_owned);
    };
    let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
    Some(match words.as_slice() {
        [line] => (*line).to_owned(),
        _ => words
            .into_iter()
            .map(shell::quote)
            .collect::<Vec<_>>()
            .join(" "),
    })
}

fn paths_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(path) => vec![path.strip_prefix("file://").unwrap_or(path)],
        Value::Array(items) => items.iter().flat_map(paths_in).collect(),
        _ => PATH_KEYS
            .iter()
            .filter_map(|key| value.get(key))
            .flat_map(paths_in)
            .collect(),
    }
}
