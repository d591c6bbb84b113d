//! The generated lines, run as each agent runs them.

use serde_json::{Value, json};

use crate::support::fixtures::{ONE_LOOP, applied};
use crate::support::sandbox::{Ran, Sandbox};

fn project() -> Sandbox {
    let sandbox = applied(&ONE_LOOP.replace("claude]", "claude, cursor, gemini]"));
    sandbox.git(&["init", "-q"]);
    sandbox.commit("Start");
    sandbox
}

fn line(sandbox: &Sandbox, file: &str, event: &str) -> String {
    let entry = &sandbox.json(file)["hooks"][event][0];
    let command = entry["command"]
        .as_str()
        .or(entry["hooks"][0]["command"].as_str());
    command.unwrap().to_owned()
}

/// Cursor gives a hook its input by appending it to the line.
fn as_cursor(sandbox: &Sandbox, line: &str, call: &Value) -> Ran {
    sandbox.write("../hook.sh", format!("{line} <<'END'\n{call}\nEND\n"));
    sandbox.finish(sandbox.command("sh").arg("../hook.sh"))
}

#[cfg(unix)]
#[test]
fn every_line_that_cursor_runs_gets_the_input_that_it_appends() {
    let sandbox = project();
    sandbox.install("loopgen", "cat");
    let call = json!({ "prompt": "it's \"$HOME\"" });
    for (file, events) in [
        (
            ".cursor/hooks.json",
            ["sessionStart", "beforeSubmitPrompt", "preToolUse", "stop"],
        ),
        (
            ".claude/settings.json",
            ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"],
        ),
    ] {
        for event in events {
            let ran = as_cursor(&sandbox, &line(&sandbox, file, event), &call);
            assert_eq!(ran.exits(0).json(), call, "{file} {event}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_line_for_any_shell_says_that_loopgen_is_missing_and_finds_it_off_the_path() {
    let sandbox = project();
    let start = line(&sandbox, ".gemini/settings.json", "SessionStart");
    let told = as_cursor(&sandbox, &start, &json!({})).exits(0).json();
    assert_eq!(
        told["systemMessage"],
        "loopgen is not installed here, so its guard is off and no work is verified."
    );
    std::fs::create_dir_all(sandbox.root.join(".venv/bin")).unwrap();
    sandbox.install(
        "../shop/.venv/bin/loopgen",
        r#"echo "$LOOPGEN_OFF_PATH $*""#,
    );
    as_cursor(&sandbox, &start, &json!({})).on_stdout("1 hook start --agent gemini");
}

#[cfg(unix)]
#[test]
fn a_line_for_any_shell_starts_loopgen_as_it_was_started_even_in_a_broken_repository() {
    let sandbox = project();
    sandbox.write("app/.keep", "");
    sandbox.write(".git/config", "[broken");
    sandbox.install(
        "loopgen",
        r#"echo "$PWD $PATH ${GIT_DIR-}${GIT_CONFIG_PARAMETERS-}.""#,
    );
    let stop = line(&sandbox, ".cursor/hooks.json", "stop");
    let ran = as_cursor(&sandbox, &format!("cd app; {stop}"), &json!({}));
    assert_eq!(ran.exits(0).stdout, "[TMP]/shop/app [TMP]/bin .\n");
}

#[test]
fn codex_and_gemini_are_refused_in_words_since_powershell_drops_an_exit_code() {
    let sandbox = project();
    let call = json!({ "tool_name": "write_file", "tool_input": { "file_path": ".env" } });
    for (agent, place) in [
        ("codex", "/hookSpecificOutput/permissionDecision"),
        ("gemini", "/decision"),
    ] {
        let mut hook = sandbox.loopgen(&["hook", "pre-tool", "--agent", agent]);
        let answer = sandbox.feed(&mut hook, &call.to_string()).exits(0).json();
        assert_eq!(answer.pointer(place).unwrap(), "deny");
    }
}

#[cfg(windows)]
#[test]
fn a_forbidden_path_is_known_however_windows_spells_it() {
    let sandbox = project();
    let root = sandbox.root.to_str().unwrap();
    let (drive, rest) = root.split_once(':').unwrap();
    let rest = rest.replace('\\', "/");
    let write = |path: String| json!({ "tool_name": "Write", "tool_input": { "file_path": path } });
    let run = |line: String| json!({ "tool_name": "Bash", "tool_input": { "command": line } });
    for (name, code) in [(".env", 2), ("notes.txt", 0)] {
        for call in [
            write(format!(r"{root}\{name}")),
            write(format!(r"{}\{name}", root.to_uppercase())),
            write(format!("/{drive}:{rest}/{name}")),
            run(format!("echo x > /{drive}{rest}/{name}")),
            run(format!(r"Set-Content .\{name} x")),
            run(format!(r"Remove-Item {root}\{name}")),
        ] {
            let ran = sandbox.feed(
                &mut sandbox.loopgen(&["hook", "pre-tool"]),
                &call.to_string(),
            );
            assert_eq!(ran.code, code, "{call}: {ran}");
        }
    }
}
