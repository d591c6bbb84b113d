//! One conversation, as the hooks see it.

use serde_json::{Value, json};

use crate::support::sandbox::{Ran, Sandbox};

pub(crate) struct Chat<'a> {
    sandbox: &'a Sandbox,
    id: &'a str,
}

impl<'a> Chat<'a> {
    pub(crate) fn start(sandbox: &'a Sandbox, id: &'a str) -> Self {
        let chat = Self { sandbox, id };
        chat.send("SessionStart", json!({})).exits(0);
        chat.prompt();
        chat
    }

    pub(crate) fn send(&self, event: &str, mut payload: Value) -> Ran {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.id.into();
        payload["cwd"] = json!(self.sandbox.root);
        self.sandbox
            .feed(&mut self.sandbox.loopgen(&["hook"]), &payload.to_string())
    }

    pub(crate) fn prompt(&self) {
        self.send("UserPromptSubmit", json!({ "prompt": "Go on." }))
            .exits(0);
    }

    pub(crate) fn tool(&self, name: &str, input: Value) -> Ran {
        let mut payload = json!({ "tool_name": name });
        payload["tool_input"] = input;
        self.send("PreToolUse", payload)
    }

    /// Asks whether the line may run.
    pub(crate) fn ask(&self, line: &str) -> Ran {
        self.tool("Bash", json!({ "command": line }))
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) {
        self.ask(line).exits(0);
        self.sandbox
            .finish(self.sandbox.command("sh").args(["-c", line]))
            .exits(0);
    }

    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        self.tool(
            "Edit",
            json!({ "file_path": path, "old_string": old, "new_string": new }),
        )
        .exits(0);
        self.sandbox.replace(path, old, new);
    }

    /// `back: ` and why the agent is sent back, or else what the person is told.
    pub(crate) fn stop(&self) -> String {
        let ran = self
            .send("Stop", json!({ "stop_hook_active": true }))
            .exits(0);
        if ran.stdout.is_empty() {
            return String::new();
        }
        let answer = ran.json();
        match answer["reason"].as_str() {
            Some(reason) => format!("back: {reason}"),
            None => answer["systemMessage"].as_str().unwrap().to_owned(),
        }
    }

    #[track_caller]
    pub(crate) fn stops_with(&self, text: &str) {
        let said = self.stop();
        assert!(
            said.contains(text) && said.starts_with("back") == text.starts_with("back"),
            "{said}"
        );
    }
}
