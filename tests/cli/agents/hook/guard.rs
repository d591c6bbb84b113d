//! `loopgen hook` before a tool runs.

use serde_json::{Value, json};

use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::{Ran, Sandbox};

const RULES: &str = r#"version: 1
commands: { test: sh check.sh }
defaults:
  permissions:
    forbiddenPaths: [.env, .env.*, "!.env.example", secrets/]
    bannedCommands: [git push --force]
loops:
  - id: fix
    goal: Fix it.
    verification: { checks: [test] }
    permissions: { forbiddenPaths: [/legacy/], bannedCommands: [npm publish] }
"#;

fn project() -> Sandbox {
    let files = [
        (LOOP_FILE, RULES),
        ("check.sh", "exit 0"),
        (".env.example", ""),
        ("secrets/a", ""),
        ("src/a", ""),
    ];
    let sandbox =
        Sandbox::repository(&[&files[..], &[(".gitignore", ".env\n"), (".env", "A=1\n")]].concat());
    sandbox.write(".loopgen/audit.jsonl", "");
    sandbox
}

fn call(sandbox: &Sandbox, session: &str, tool: &str, input: &Value) -> Ran {
    let payload = json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": sandbox.root, "tool_name": tool, "tool_input": input,
    });
    sandbox.feed(&mut sandbox.loopgen(&["hook"]), &payload.to_string())
}

fn shell(sandbox: &Sandbox, session: &str, line: &str) -> Ran {
    call(sandbox, session, "Bash", &json!({ "command": line }))
}

#[cfg(unix)]
#[test]
fn a_write_to_a_forbidden_path_is_refused_with_a_reason() {
    let sandbox = project();
    insta::assert_snapshot!(call(&sandbox, "a", "Write", &json!({ "file_path": sandbox.root.join("src/.ENV") })), @r"
    exit 2
    --- stderr
    loopgen blocked this: src/.ENV must not change, because `.env` is a forbidden path. Do not look for another way to do it. If the task needs this, stop and ask a person.
    ");
    std::os::unix::fs::symlink(".env", sandbox.root.join("alias")).unwrap();
    std::os::unix::fs::symlink("../home", sandbox.root.join("src/secrets")).unwrap();
    for path in [
        "alias",
        "src/../.env.local",
        "src/secrets/key",
        ".loopgen/audit.jsonl",
        ".loopgen/local/hooks.jsonl",
    ] {
        call(&sandbox, "a", "Edit", &json!({ "file_path": path })).exits(2);
    }
    let patch = "*** Begin Patch\n*** Update File: src/a\n*** Move to: secrets/b\n*** End Patch";
    call(&sandbox, "a", "apply_patch", &json!({ "command": patch }))
        .exits(2)
        .on_stderr("secrets/b");
}

#[test]
fn shell_lines_that_write_or_are_banned_are_refused() {
    let sandbox = project();
    for line in [
        "echo A=2 >> .env",
        "cd src && printf x | sudo tee -a ../secrets/b",
        "bash -c 'cp .env.example .env'",
        "cp src/a secrets/",
        "mv .env /tmp/",
        "rm -rf secrets",
        "rm .en*",
        "sed -i.bak s/1/2/ .env",
        "git rm secrets/a",
        "dd if=/dev/zero of=$PWD/.env",
        "rm -r .loopgen",
        "git checkout -- .loopgen/audit.jsonl",
        "touch \"${HOME}/../shop/.env\"",
        "apply_patch <<'E'\n*** Begin Patch\n*** Add File: .env.local\n+x\n*** End Patch\nE",
        "git -C . push origin main --force",
    ] {
        assert_eq!(shell(&sandbox, "a", line).code, 2, "{line}");
    }
}

#[test]
fn ordinary_work_goes_on_in_silence() {
    let sandbox = project();
    let files = || {
        sandbox
            .tree()
            .into_iter()
            .filter(|(path, _)| !path.starts_with(".loopgen/local"))
            .collect::<Vec<_>>()
    };
    let before = files();
    for line in [
        "cat .env.example && grep -r A secrets",
        "echo .env >> .gitignore",
        "(cd secrets && ls); touch notes",
        "sed -i s/.env/x/ src/a",
        "rm -f src/* *.sh; echo x > /tmp/.env; echo x > $OUT/.env",
        "git checkout -- secrets/a; git rm --cached secrets/a",
        "git push --force-with-lease",
        "git commit -m 'Never git push --force or > .env'",
        "npm publish; touch legacy/x",
    ] {
        assert_eq!(shell(&sandbox, "a", line).to_string(), "exit 0\n", "{line}");
    }
    for (tool, path) in [
        ("Read", "secrets/a"),
        ("Write", ".env.example"),
        ("Edit", LOOP_FILE),
        ("Edit", ".loopgen/state/fix.md"),
    ] {
        call(&sandbox, "a", tool, &json!({ "file_path": path })).exits(0);
    }
    assert_eq!(
        (files(), sandbox.git(&["status", "--porcelain"])),
        (before, "?? .loopgen/audit.jsonl".to_owned())
    );
}

#[test]
fn an_active_loop_adds_its_rules_for_its_own_conversation_only() {
    let sandbox = project();
    shell(&sandbox, "a", "loopgen begin fix").exits(0);
    sandbox.run(&["begin", "fix"]).exits(0);
    // Editing the file by other means lifts nothing.
    sandbox.replace(LOOP_FILE, "version: 1", "version: 1\nenforce: true");
    sandbox.replace(LOOP_FILE, "[npm publish]", "[]");
    for line in [
        "npm publish",
        "touch legacy/x",
        &format!("echo >> {LOOP_FILE}"),
        "loopgen begin --end",
        "git clean -fdx src",
    ] {
        assert_eq!(
            (
                shell(&sandbox, "b", line).code,
                shell(&sandbox, "a", line).code
            ),
            (0, 2),
            "{line}"
        );
    }
}

#[test]
fn in_the_middle_of_a_merge_the_rules_hold_and_the_loop_file_can_be_mended() {
    for is_active in [false, true] {
        let sandbox = project();
        for (switch, goal) in [
            (&["switch", "-qc", "other"][..], "Mend it."),
            (&["switch", "-q", "main"], "Repair it."),
        ] {
            sandbox.git(switch);
            sandbox.replace(LOOP_FILE, "Fix it.", goal);
            sandbox.git(&["commit", "-qam", goal]);
        }
        if is_active {
            sandbox.run(&["begin", "fix"]).exits(0);
        }
        sandbox
            .finish(sandbox.command("git").args(["merge", "other"]))
            .exits(1);
        shell(&sandbox, "a", "git push --force").exits(2);
        shell(&sandbox, "a", "rm secrets/a").exits(2);
        shell(&sandbox, "a", "rm -r .loopgen").exits(2);
        call(&sandbox, "a", "Edit", &json!({ "file_path": LOOP_FILE })).exits(0);
    }
}

#[test]
fn a_broken_loop_file_leaves_the_last_rules_that_loaded() {
    let sandbox = project();
    sandbox.replace(LOOP_FILE, "secrets/]", "secrets/, src/, .loopgen/]");
    shell(&sandbox, "a", "ls").exits(0);
    sandbox.write(LOOP_FILE, "version: [");
    shell(&sandbox, "a", "rm src/a").exits(2);
    call(&sandbox, "a", "Write", &json!({ "file_path": LOOP_FILE })).exits(0);

    // With no earlier rules at all, the usual secrets are still guarded.
    let never_loaded = Sandbox::with(&[(LOOP_FILE, "version: [")]);
    shell(&never_loaded, "a", "touch .env").exits(2);
    shell(&never_loaded, "a", "touch notes").exits(0);
}

#[test]
fn a_damaged_journal_lifts_no_loops_rules() {
    let sandbox = project();
    sandbox.run(&["begin", "fix"]).exits(0);
    sandbox.write(
        ".loopgen/local/hooks.jsonl",
        sandbox.read(".loopgen/local/hooks.jsonl") + "garbage\n",
    );
    shell(&sandbox, "a", "npm publish").exits(2);
    shell(&sandbox, "a", "npm test").exits(0);
}

#[test]
fn no_text_in_a_payload_hides_the_rest() {
    let sandbox = project();
    let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    for content in [
        &br#""half \ud83d""#[..],
        b"\"not \xff UTF-8\"",
        deep.as_bytes(),
    ] {
        for (path, code) in [(".env", 2), ("notes", 0)] {
            let start =
                format!(r#"{{"tool_name":"Write","tool_input":{{"file_path":"{path}","content":"#);
            sandbox.write("../payload", [start.as_bytes(), content, b"}}"].concat());
            let payload = std::fs::File::open(sandbox.outside.join("payload")).unwrap();
            let ran = sandbox
                .finish(sandbox.loopgen(&["hook"]).stdin(payload))
                .exits(code);
            assert_eq!(
                ran.stderr.contains("is a forbidden path"),
                code == 2,
                "{ran}"
            );
        }
    }
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let sandbox = project();
    let hook = || sandbox.loopgen(&["hook", "pre-tool"]);
    sandbox
        .feed(&mut hook(), "not JSON")
        .exits(2)
        .on_stderr("cannot check it: the hook's input is not a JSON object");
    sandbox
        .feed(&mut hook(), &" ".repeat(65 << 20))
        .exits(2)
        .on_stderr("larger than 64 MiB");
    shell(&sandbox, "a", &"ls; ".repeat(1 << 19))
        .exits(2)
        .on_stderr("longer than 1 MiB");
    sandbox
        .feed(hook().env("LOOPGEN_NOW", "never"), r#"{"command":"ls"}"#)
        .exits(2)
        .on_stderr("cannot check it");
}

#[test]
fn every_tool_that_runs_a_command_or_writes_a_file_is_judged() {
    let sandbox = project();
    let edits = |path| json!({ "replacements": [{ "filePath": "src/a" }, { "filePath": path }] });
    for (tool, refused, allowed) in [
        (
            "Monitor",
            json!({ "command": "git push --force" }),
            json!({ "ws": {} }),
        ),
        (
            "PowerShell",
            json!({ "command": r"Set-Content -path secrets\b 1" }),
            json!({ "command": "Set-Content a .env" }),
        ),
        (
            "PowerShell",
            json!({ "command": "Copy-Item src/a -Destination .env" }),
            json!({ "command": "Copy-Item .env.example a" }),
        ),
        (
            "shell",
            json!({ "command": ["bash", "-lc", "rm .env"] }),
            json!({ "command": ["echo", "> .env"] }),
        ),
        ("shell", json!("rm .env"), json!({ "command": 7 })),
        (
            "write_bash",
            json!({ "input": "rm .env" }),
            json!({ "input": "y" }),
        ),
        (
            "create_and_run_task",
            json!({ "task": { "command": "rm", "args": [".env"] } }),
            json!({ "task": {} }),
        ),
        (
            "multi_replace_string_in_file",
            edits(".env"),
            edits("src/b"),
        ),
        (
            "Write",
            json!({ "file_path": [null, ".env"] }),
            json!({ "file_path": 7 }),
        ),
    ] {
        assert_eq!(
            [&refused, &allowed].map(|input| call(&sandbox, "a", tool, input).code),
            [2, 0],
            "{refused}"
        );
    }
}

#[test]
fn nothing_is_guarded_without_a_project_or_with_enforce_off() {
    let sandbox = project();
    sandbox.replace(LOOP_FILE, "version: 1", "version: 1\nenforce: false");
    shell(&sandbox, "a", "touch .env").exits(0);
    shell(&Sandbox::new(), "a", "touch .env").exits(0);
}

#[test]
fn every_adapters_hook_is_answered_and_cannot_be_removed() {
    let mut hooked = Vec::new();
    for agent in loopgen_adapters::agents() {
        let sandbox = project();
        sandbox
            .run(&["apply", "--yes", "--adapters", agent.id])
            .exits(0);
        let mut files = sandbox.holders("pre-tool");
        // The manifest only lists the hooks.
        files.retain(|file| file != ".loopgen/manifest.json");
        for file in files {
            shell(&sandbox, "a", &format!("rm {file}"))
                .exits(2)
                .on_stderr(&file);
            let mut hook = sandbox.loopgen(&["hook", "pre-tool", "--agent", agent.id]);
            let read = json!({ "tool_name": "Read", "tool_input": { "file_path": "src/a" } });
            sandbox.feed(&mut hook, &read.to_string()).exits(0);
            hooked.push(agent.id);
        }
    }
    assert!(hooked.contains(&"opencode"), "{hooked:?}");
}

#[test]
fn the_project_is_guarded_from_an_agent_that_is_outside_it() {
    let sandbox = project();
    let payload = json!({ "cwd": sandbox.outside, "tool_name": "Write", "tool_input": { "file_path": "shop/.env" } });
    let mut command = sandbox.loopgen(&["hook", "pre-tool"]);
    sandbox
        .feed(command.current_dir(&sandbox.outside), &payload.to_string())
        .exits(2);
}

#[test]
fn cursor_and_copilot_are_answered_in_their_own_protocols() {
    let sandbox = project();
    let ask = |agent: &str, payload: &str| {
        sandbox.feed(
            &mut sandbox.loopgen(&["hook", "pre-tool", "--agent", agent]),
            payload,
        )
    };
    let cursor = json!({ "conversation_id": "a", "workspace_roots": [sandbox.root], "tool_name": "Delete", "tool_input": { "path": ".env" } });
    assert_eq!(
        ask("cursor", &cursor.to_string()).exits(0).json()["permission"],
        "deny"
    );
    let copilot = json!({ "sessionId": "a", "toolName": "bash", "toolArgs": r#"{"command":"git push --force"}"# });
    let answer = ask("copilot", &copilot.to_string()).exits(0).json();
    assert_eq!(
        [
            &answer["permissionDecision"],
            &answer["hookSpecificOutput"]["permissionDecision"]
        ],
        ["deny"; 2]
    );
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "PreToolUse");

    assert_eq!(
        ask("cursor", "not JSON").exits(0).json()["permission"],
        "deny"
    );
    assert_eq!(
        ask("copilot", "not JSON").exits(0).json()["permissionDecision"],
        "deny"
    );

    // Cursor needs an answer, also from the hook in Claude Code's settings. To Copilot, "allow"
    // would skip its prompt.
    let harmless = r#"{"cursor_version":"3","tool_name":"Shell","tool_input":{"command":"ls"}}"#;
    for agent in ["cursor", "claude"] {
        assert_eq!(
            ask(agent, harmless).exits(0).json(),
            json!({ "permission": "allow" })
        );
    }
    assert_eq!(ask("copilot", harmless).to_string(), "exit 0\n");
}
