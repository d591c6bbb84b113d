//! Deny rules and hooks, merged into settings files that are the user's.

use serde_json::{Value, json};

use crate::support::fixtures::{LOOP_FILE, ONE_LOOP, applied, project};
use crate::support::sandbox::Sandbox;

const SETTINGS: &str = ".claude/settings.json";
const MINE: &str = "{\r\n\t\"model\": \"opus\",\r\n\t\"permissions\": { \"deny\": \
                    [\"Edit(.env)\", \"WebFetch\"] },\r\n\t\"hooks\": {\r\n\t\t\"Stop\": \
                    [\r\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"say done\" \
                    }] }\r\n\t\t]\r\n\t}\r\n}";

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(SETTINGS)).unwrap()
}

#[test]
fn the_users_settings_stay_and_come_back_byte_for_byte() {
    let sandbox = project(ONE_LOOP);
    sandbox.write(SETTINGS, MINE);
    sandbox.run(&["apply", "--yes"]).exits(0);
    let merged = settings(&sandbox);
    assert_eq!(
        merged["permissions"]["deny"].as_array().unwrap()[..3],
        ["Edit(.env)", "WebFetch", "Read(.env)"]
    );
    assert_eq!(
        merged["hooks"]["Stop"][0]["hooks"][0]["command"],
        "say done"
    );

    sandbox.replace(
        LOOP_FILE,
        "    goal",
        "    stopCriteria: { timeoutMinutes: 90 }\n    goal",
    );
    sandbox.run(&["apply", "--yes"]).exits(0);
    let stops = settings(&sandbox)["hooks"]["Stop"].clone();
    assert_eq!(
        (
            stops.as_array().unwrap().len(),
            &stops[1]["hooks"][0]["timeout"]
        ),
        (2, &json!(90 * 60 + 60))
    );

    sandbox.replace(LOOP_FILE, "version: 1", "version: 1\nenforce: false");
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(sandbox.read(SETTINGS), MINE);
    assert!(!sandbox.exists(".codex/hooks.json"));
}

#[test]
fn what_the_user_adds_later_is_no_drift_and_outlives_clean() {
    let sandbox = applied(ONE_LOOP);
    let mut edited = settings(&sandbox);
    edited["permissions"]["deny"]
        .as_array_mut()
        .unwrap()
        .insert(1, "WebFetch".into());
    sandbox.write(SETTINGS, edited.to_string());
    sandbox.run(&["check"]).exits(0);
    sandbox.run(&["clean", "--yes"]).exits(0);
    assert_eq!(
        settings(&sandbox),
        json!({ "permissions": { "deny": ["WebFetch"] } })
    );
}

#[test]
fn an_entry_that_the_user_removed_is_a_conflict() {
    let sandbox = applied(ONE_LOOP);
    sandbox.replace(SETTINGS, "\"Read(.env)\",", "");
    sandbox
        .run(&["apply", "--yes"])
        .exits(2)
        .on_stderr("settings.json: edited since loopgen wrote it");
    sandbox.run(&["apply", "--yes", "--force"]).exits(0);
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn a_hook_that_the_user_adds_to_loopgens_group_stays_and_nothing_is_doubled() {
    let sandbox = applied(ONE_LOOP);
    let mut edited = settings(&sandbox);
    let mine = json!({ "type": "command", "command": "say done" });
    edited["hooks"]["Stop"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(mine.clone());
    sandbox.write(SETTINGS, edited.to_string());
    sandbox.run(&["check"]).exits(0);
    sandbox.replace(
        LOOP_FILE,
        "    goal",
        "    stopCriteria: { timeoutMinutes: 5 }\n    goal",
    );
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(sandbox.read(SETTINGS).matches("hook stop").count(), 1);
    sandbox.run(&["clean", "--yes"]).exits(0);
    assert_eq!(
        settings(&sandbox),
        json!({ "hooks": { "Stop": [{ "hooks": [mine] }] } })
    );
}

#[test]
fn loopgen_knows_its_own_hooks_without_a_manifest() {
    let sandbox = applied(ONE_LOOP);
    std::fs::remove_file(sandbox.root.join(".loopgen/manifest.json")).unwrap();
    std::fs::remove_dir_all(sandbox.outside.join("tmp")).unwrap();
    sandbox.replace(SETTINGS, "2760", "60");
    sandbox
        .run(&["apply", "--yes"])
        .exits(2)
        .on_stderr("settings.json: edited");
    sandbox.run(&["apply", "--yes", "--force"]).exits(0);
    assert_eq!(sandbox.read(SETTINGS).matches("loopgen hook").count(), 4);
    sandbox.run(&["clean", "--yes"]).exits(0);
    assert!(!sandbox.read(SETTINGS).contains("loopgen hook"));
}

#[test]
fn settings_that_cannot_be_merged_are_named_and_left_alone() {
    for (text, message) in [
        ("{ \"a\": ", "settings.json:1:"),
        ("[]", "not a JSON object"),
        (r#"{"hooks":[]}"#, "`hooks` must be a map"),
    ] {
        let sandbox = project(ONE_LOOP);
        sandbox.write(SETTINGS, text);
        sandbox
            .run(&["apply", "--yes", "--force"])
            .exits(2)
            .on_stderr(message);
        assert_eq!(sandbox.read(SETTINGS), text);
    }
}

#[test]
fn settings_that_the_agent_would_drop_get_a_warning() {
    let sandbox = project(ONE_LOOP);
    sandbox.write(SETTINGS, "{\n  // mine\n  \"model\": \"opus\"\n}\n");
    sandbox
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stderr("Claude Code ignores all of .claude/settings.json: make line 2 plain JSON");
    assert!(sandbox.read(SETTINGS).contains("// mine"));
}

#[test]
fn the_codex_profile_is_opt_in_and_never_replaces_the_users_choice() {
    const CONFIG: &str = ".codex/config.toml";
    assert!(!applied(ONE_LOOP).exists(CONFIG));

    let sandbox = project(&format!("{ONE_LOOP}codexProfile: true\n"));
    let mine =
        "default_permissions = \"mine\" # strict\n\n[permissions.mine]\nextends = \":read-only\"\n";
    sandbox.write(CONFIG, mine);
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert!(
        sandbox.read(CONFIG).starts_with(mine)
            && sandbox.read(CONFIG).contains("\".env\" = \"read\"")
    );
    sandbox.run(&["clean", "--yes"]).exits(0);
    assert_eq!(sandbox.read(CONFIG), mine);
}

#[test]
fn a_teammate_without_loopgen_is_not_blocked() {
    let sandbox = applied(ONE_LOOP);
    let hook = settings(&sandbox)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned();
    let call = r#"{"tool_name":"Write","tool_input":{"file_path":".env"}}"#;
    assert_eq!(
        sandbox
            .feed(sandbox.command("sh").args(["-c", &hook]), call)
            .to_string(),
        "exit 0\n"
    );
    sandbox.install_loopgen();
    sandbox
        .feed(sandbox.command("sh").args(["-c", &hook]), call)
        .exits(2);
}

#[test]
fn shared_skills_replace_the_copies_that_an_agent_would_list_twice() {
    let sandbox = project(ONE_LOOP);
    let holders = || {
        sandbox
            .tree()
            .into_keys()
            .filter(|path| path.contains("loopgen-fix") && !path.ends_with("fix"))
            .collect::<Vec<_>>()
    };
    sandbox
        .run(&[
            "apply",
            "--yes",
            "--adapters",
            "codex,claude,cursor,windsurf,gemini,copilot",
        ])
        .exits(0);
    assert_eq!(holders().len(), 5, "{:?}", holders());
    sandbox.replace(LOOP_FILE, "copilot]", "copilot, skills]");
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(
        holders(),
        [
            ".agents/skills/loopgen-fix/SKILL.md",
            ".claude/skills/loopgen-fix/SKILL.md"
        ]
    );
}

#[cfg(unix)]
#[test]
fn cursor_gets_an_answer_from_a_teammate_without_loopgen() {
    let sandbox = applied(&ONE_LOOP.replace("claude]", "cursor]"));
    let hooks: Value = serde_json::from_str(&sandbox.read(".cursor/hooks.json")).unwrap();
    for (event, answer) in [
        ("preToolUse", json!({ "permission": "allow" })),
        ("stop", json!({})),
    ] {
        let hook = hooks["hooks"][event][0]["command"].as_str().unwrap();
        assert_eq!(
            sandbox
                .feed(sandbox.command("sh").args(["-c", hook]), "{}")
                .exits(0)
                .json(),
            answer
        );
    }
}

#[test]
fn cursors_deny_rules_are_taken_back_and_the_users_own_stay() {
    const CLI: &str = ".cursor/cli.json";
    let lists =
        |allow: &[&str], deny: &[&str]| json!({ "permissions": { "allow": allow, "deny": deny } });
    for (found, left) in [
        (lists(&[], &["Write(**/.env)"]), None),
        (
            lists(&[], &["Write(**/.env)", "Shell(rm)"]),
            Some(lists(&[], &["Shell(rm)"])),
        ),
        (
            lists(&["Shell(ls)"], &["Write(**/.env)"]),
            Some(lists(&["Shell(ls)"], &[])),
        ),
    ] {
        let sandbox = applied(&ONE_LOOP.replace("claude]", "cursor]"));
        assert!(!sandbox.exists(CLI));
        // As the releases that generated the file listed it.
        let mut manifest: Value =
            serde_json::from_str(&sandbox.read(".loopgen/manifest.json")).unwrap();
        manifest["outputs"][CLI] = json!({
            "kind": "entries",
            "entries": [
                { "key": ["permissions", "allow"], "placement": "default", "value": [] },
                { "key": ["permissions", "deny"], "placement": "item", "value": "Write(**/.env)" },
            ],
            "created": ["", "permissions", "permissions.deny"],
        });
        sandbox.write(".loopgen/manifest.json", manifest.to_string());
        sandbox.write(CLI, found.to_string());
        sandbox.run(&["apply", "--yes"]).exits(0);
        assert_eq!(
            sandbox
                .exists(CLI)
                .then(|| serde_json::from_str::<Value>(&sandbox.read(CLI)).unwrap()),
            left
        );
        sandbox.run(&["check"]).exits(0);
    }
}
