//! The lines by which agents call `loopgen hook`, for each shell that they run them in.

use serde_json::{Value, json};

use crate::{Context, Entry};

/// Where loopgen may be although an agent that was started from a desktop does not have it on PATH.
const FOLDERS: [&str; 7] = [
    "${top-}/node_modules/.bin",
    "${top-}/.venv/bin",
    "$HOME/.cargo/bin",
    "$HOME/.local/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
];
const TOP: &str = "top=$(git rev-parse --show-toplevel 2>/dev/null)";
const FOUND: &str = "command -v loopgen >/dev/null";
/// What the person is told where it is in none of them.
const GUARD_IS_OFF: &str =
    "loopgen is not installed here, so its guard is off and no work is verified.";

/// The calls of `loopgen hook` that an agent makes.
pub(crate) struct Hooks {
    pub(crate) start: Hook,
    pub(crate) prompt: Hook,
    pub(crate) pre_tool: Hook,
    pub(crate) stop: Hook,
}

pub(crate) struct Hook {
    call: String,
    /// Whether it may refuse something. The failure of any other must not stop the agent.
    judges: bool,
    /// In seconds, unless the adapter has converted it.
    pub(crate) timeout: u64,
}

impl Hooks {
    pub(crate) fn new(context: &Context<'_>, agent: &str) -> Self {
        // An agent lets a stop through when its hook times out, so the verifier's own limit must
        // come first.
        let longest = context
            .project()
            .all_loops()
            .map(|this| this.stop_criteria.timeout().as_secs())
            .max();
        let hook = |event: &str, judges, timeout| Hook {
            call: format!("loopgen hook {event} --agent {agent}"),
            judges,
            timeout,
        };
        Self {
            start: hook("start", false, 30),
            prompt: hook("prompt", false, 30),
            pre_tool: hook("pre-tool", true, 30),
            stop: hook("stop", true, longest.unwrap_or_default() + 60),
        }
    }

    pub(crate) fn all(&mut self) -> [&mut Hook; 4] {
        [
            &mut self.start,
            &mut self.prompt,
            &mut self.pre_tool,
            &mut self.stop,
        ]
    }

    /// The entries in the shape that Claude Code, Codex and Gemini CLI share, for their names of the
    /// four events. `spell` gives the keys that hold a hook's line.
    pub(crate) fn grouped(
        &mut self,
        events: [&str; 4],
        spell: fn(&Hook, Option<&Value>) -> Value,
    ) -> Vec<Entry> {
        let told = json!({ "systemMessage": GUARD_IS_OFF });
        let entry = |(index, (hook, event)): (usize, (&mut Hook, &str))| {
            let mut handler = spell(hook, (index == 0).then_some(&told));
            handler["timeout"] = hook.timeout.into();
            hook.entry(event, json!({ "hooks": [handler] }))
        };
        self.all()
            .into_iter()
            .zip(events)
            .enumerate()
            .map(entry)
            .collect()
    }
}

impl Hook {
    /// The entry that makes this call on `event`, where `value` is how the agent wants it written.
    pub(crate) fn entry(&self, event: &str, value: Value) -> Entry {
        Entry {
            mark: Some(self.call.clone()),
            ..Entry::item(&["hooks", event], value)
        }
    }

    /// With nothing around it, which `cmd` and PowerShell both take.
    pub(crate) fn bare(&self) -> &str {
        &self.call
    }

    /// For a POSIX shell. Without loopgen it blocks nothing, and gives the answer `otherwise`.
    pub(crate) fn shell(&self, otherwise: Option<&Value>) -> String {
        // A conversation that is compacted or resumed has been told.
        let once = if self.call.contains("hook start") {
            "grep -Eq 'source.: *.(compact|resume)' || "
        } else {
            ""
        };
        let path = format!(r#""$PATH:{}""#, FOLDERS.join(":"));
        let line = self.found_by(
            &path,
            otherwise.map(|answer| format!("{once}echo '{answer}'")),
        );
        // Cursor also runs Claude Code's hooks, and appends their input to the line.
        format!("{{ {line}; }}")
    }

    /// The same for an agent that has one line for all systems, and gives it to PowerShell on
    /// Windows. Git runs an alias in its own POSIX shell. Given no repository, it stays in this
    /// folder and cannot fail on a broken one.
    ///
    /// No quotes can be inside, since the two shells differ on them. Gemini CLI would fill in
    /// `$PATH` and `$HOME` by itself, unquoted, but leaves these spellings alone.
    pub(crate) fn any_shell(&self, otherwise: Option<&Value>) -> String {
        const AS_IT_WAS: &str =
            "PATH=${PATH#${GIT_EXEC_PATH-}:}; unset GIT_DIR GIT_EXEC_PATH GIT_CONFIG_PARAMETERS";
        let folders = FOLDERS.join(":").replace("$HOME", "~");
        let say = |answer: &Value| {
            let answer = answer.to_string().replace('"', "@");
            format!(r"echo {answer} | tr @ \\042")
        };
        let line = self.found_by(&format!("${{PATH-}}:{folders}"), otherwise.map(say));
        format!("git --git-dir=none -c 'alias.loopgen=!{AS_IT_WAS}; {line}' loopgen")
    }

    fn found_by(&self, path: &str, answer: Option<String>) -> String {
        let otherwise = answer.map_or("exit 0".into(), |answer| format!("{{ {answer}; exit 0; }}"));
        let call = if self.judges {
            format!("exec {}", self.call)
        } else {
            format!("{} || true", self.call)
        };
        format!(
            "{FOUND} || {{ export LOOPGEN_OFF_PATH=1; {TOP}; PATH={path}; }}; {FOUND} || {otherwise}; {call}"
        )
    }

    /// The same for PowerShell, which would turn every exit code but 0 into 1.
    pub(crate) fn powershell(&self, otherwise: Option<&Value>) -> String {
        let code = if self.judges { "$LASTEXITCODE" } else { "0" };
        let otherwise = otherwise.map(|answer| format!(" else {{ '{answer}' }}"));
        format!(
            "if (Get-Command loopgen -ErrorAction Ignore) {{ {}; exit {code} }}{}",
            self.call,
            otherwise.unwrap_or_default()
        )
    }
}

/// For an agent whose hooks cannot speak to the person.
pub(crate) fn guard_is_off() -> String {
    format!("Tell the person, once: {GUARD_IS_OFF}")
}
