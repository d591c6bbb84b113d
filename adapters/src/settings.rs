//! Settings files that an agent drops whole, often without a word, taking the deny rules and hooks
//! with them.

use std::fmt;

use serde_json::{Value, json};

use crate::Entry;

const CLAUDE: &str = ".claude/settings.json";
const CLAUDE_LOCAL: &str = ".claude/settings.local.json";
const CODEX: &str = ".codex/hooks.json";

/// The files that [`settings_problem`] knows.
pub const SETTINGS_FILES: &[&str] = &[CLAUDE, CLAUDE_LOCAL, CODEX];

/// The files that are the user's, and that hold loopgen's hooks or can switch them off.
pub const SETTINGS_WITH_GUARDS: &[&str] = &[
    CLAUDE,
    CLAUDE_LOCAL,
    CODEX,
    ".codex/config.toml",
    ".cursor/hooks.json",
    ".devin/hooks.v1.json",
    ".gemini/settings.json",
    ".windsurf/hooks.json",
];

/// The files that hold nothing but loopgen's hooks or deny rules.
pub const GUARD_FILES: &[&str] = &[
    ".codex/rules/loopgen.rules",
    ".github/hooks/loopgen.json",
    ".opencode/plugins/loopgen.js",
];

/// That an agent ignores one of its files, and what to do about it.
pub struct SettingsProblem {
    pub message: String,
    pub fix: String,
}

impl fmt::Display for SettingsProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.message, self.fix)
    }
}

/// Why the agent would ignore `text` as its file `path`.
pub fn settings_problem(path: &str, text: &str) -> Option<SettingsProblem> {
    let (agent, text) = match path {
        CLAUDE | CLAUDE_LOCAL => ("Claude Code", text.trim_start_matches('\u{feff}')),
        CODEX => ("Codex", text),
        _ => return None,
    };
    let fix = match serde_json::from_str::<Value>(text) {
        Err(_) if text.starts_with('\u{feff}') => "save it without a byte order mark".to_owned(),
        Err(error) => format!(
            "make line {} plain JSON, without comments or trailing commas",
            error.line()
        ),
        Ok(settings) if path == CODEX => codex(&settings).or_else(|| hooks(&settings))?,
        Ok(settings) => claude(&settings).or_else(|| hooks(&settings))?,
    };
    let message = format!("{agent} ignores all of {path}");
    Some(SettingsProblem { message, fix })
}

/// What must stay in `text`, the file at `path`, for the agent to accept the user's own entries
/// there.
pub fn needed_entries(path: &str, text: &str) -> Vec<Entry> {
    let has_permissions =
        || serde_json::from_str::<Value>(text).is_ok_and(|file| file["permissions"].is_object());
    // Cursor's CLI requires both lists.
    let lists: &[&str] = if path == ".cursor/cli.json" && has_permissions() {
        &["allow", "deny"]
    } else {
        &[]
    };
    lists
        .iter()
        .map(|list| Entry::default(&["permissions", list], json!([])))
        .collect()
}

type Type = (fn(&Value) -> bool, &'static str);

const MAP: Type = (Value::is_object, "a map");
const TEXT: Type = (Value::is_string, "text");
const NUMBER: Type = (Value::is_number, "a number");
const BOOLEAN: Type = (Value::is_boolean, "true or false");
const TEXTS: Type = (
    |value| {
        value
            .as_array()
            .is_some_and(|items| items.iter().all(Value::is_string))
    },
    "a list of text",
);

fn claude(settings: &Value) -> Option<String> {
    let types = [
        ("permissions", MAP),
        ("permissions.allow", TEXTS),
        ("permissions.ask", TEXTS),
        ("permissions.deny", TEXTS),
        ("permissions.additionalDirectories", TEXTS),
        ("permissions.defaultMode", TEXT),
        ("env", MAP),
        ("model", TEXT),
        ("apiKeyHelper", TEXT),
        ("outputStyle", TEXT),
        ("statusLine", MAP),
        ("sandbox", MAP),
        ("enabledPlugins", MAP),
        ("enabledMcpjsonServers", TEXTS),
        ("cleanupPeriodDays", NUMBER),
        ("includeCoAuthoredBy", BOOLEAN),
        ("enableAllProjectMcpServers", BOOLEAN),
        ("alwaysThinkingEnabled", BOOLEAN),
        ("disableAllHooks", BOOLEAN),
    ];
    types.into_iter().find_map(|(key, (fits, name))| {
        let value = key
            .split('.')
            .try_fold(settings, |value, key| value.get(key))?;
        (!fits(value)).then(|| format!("make `{key}` {name}"))
    })
}

fn codex(settings: &Value) -> Option<String> {
    let unknown = settings
        .as_object()?
        .keys()
        .find(|key| !["description", "hooks"].contains(&key.as_str()))?;
    Some(format!(
        "remove `{unknown}`, since only `description` and `hooks` may stand at the top"
    ))
}

fn hooks(settings: &Value) -> Option<String> {
    let Some(events) = settings.get("hooks")?.as_object() else {
        return Some("make `hooks` a map".to_owned());
    };
    let is_group = |group: &Value| {
        group["hooks"].is_array() && group.get("matcher").is_none_or(Value::is_string)
    };
    let (event, _) = events.iter().find(|(_, groups)| {
        !groups
            .as_array()
            .is_some_and(|groups| groups.iter().all(is_group))
    })?;
    Some(format!(
        "make `hooks.{event}` a list of maps that each have a `hooks` list"
    ))
}
