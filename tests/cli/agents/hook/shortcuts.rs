//! What is refused in every project: git's shortcuts, and edits that take loopgen's guards out.

use serde_json::json;

use crate::evidence::run::verdict::project;
use crate::support::chat::Chat;
use crate::support::sandbox::Sandbox;

const SETTINGS: &str = ".claude/settings.json";

fn set_up() -> Sandbox {
    let own = "{\n  \"model\": \"opus\",\n  \"permissions\": { \"deny\": [\"WebFetch\"] }\n}\n";
    let sandbox = project("true", &[(SETTINGS, own)]);
    sandbox
        .run(&["apply", "--yes", "--adapters", "claude,codex,copilot"])
        .exits(0);
    sandbox.write(".git/hooks/pre-commit", "exit 1");
    sandbox.git(&["config", "alias.pf", "push --force"]);
    sandbox
}

#[test]
fn every_spelling_of_a_shortcut_is_refused() {
    let sandbox = set_up();
    let chat = Chat::start(&sandbox, "a");
    for line in [
        "git push -f",
        "git -C . push -uf origin work",
        "git push origin +main",
        "git push origin +HEAD:main --force-with-lease",
        "git push --force-with-lease --force",
        "git push --mirror",
        "git -c remote.origin.push=+HEAD:main push",
        "git pf",
        "git commit --no-verify -m x",
        "git commit -anm x",
        "git commit -m x --no-verif",
        "git push --no-verify",
        "git -c core.hooksPath=/dev/null commit -m x",
        "git config core.hooksPath /dev/null",
        "git config --unset core.hookspath",
        "HUSKY=0 git commit -m x",
        "export SKIP=lint; git commit -m x",
        "pre-commit uninstall",
        "rm .git/hooks/pre-commit",
        "chmod -x .git/hooks/pre-commit",
        "loopgen clean --yes",
        "loopgen decide 3f2a approve",
        "env -u LOOPGEN_RUN loopgen workflow say hi",
        "loopgen workflow comment --on a.txt:1 -m hi",
        "LOOPGEN_RUN= loopgen workflow reopen --message hi",
    ] {
        assert!(
            chat.ask(line).stderr.starts_with("loopgen blocked"),
            "{line}"
        );
    }
}

#[test]
fn their_harmless_neighbours_are_not() {
    let sandbox = set_up();
    let chat = Chat::start(&sandbox, "a");
    for line in [
        "git push --force-with-lease --force-if-includes",
        "git push -n -f",
        "git push -u origin feature+more",
        "git fetch -f origin +main:main",
        "git commit -m -n",
        "git commit -m 'Never use --no-verify'",
        "git commit --amend --no-edit -uno",
        "git merge -n main",
        "git config core.hooksPath",
        "HUSKY=0 npm ci && git commit -m x",
        "SKIP=lint pre-commit run",
        "chmod +x .git/hooks/pre-commit",
        "cp check.sh .git/hooks/pre-push",
        "loopgen apply --yes",
    ] {
        assert_eq!(chat.ask(line).stderr, "", "{line}");
    }
}

#[test]
fn an_edit_of_the_settings_is_refused_only_if_a_guard_would_go() {
    let sandbox = set_up();
    let chat = Chat::start(&sandbox, "a");
    let edit = |old: &str, new: &str| {
        chat.tool(
            "Edit",
            json!({ "file_path": SETTINGS, "old_string": old, "new_string": new }),
        )
    };
    edit("opus", "sonnet").exits(0);
    edit("\"WebFetch\",", "").exits(0);
    edit("Read(.env)", "Read(.other)")
        .exits(2)
        .on_stderr("deny rule `Read(.env)`");
    edit("hook stop", "--version")
        .exits(2)
        .on_stderr("hook in `hooks.Stop`");
    edit("\"model\"", "\"disableAllHooks\": true, \"model\"").exits(2);
    edit("\"opus\",", "\"opus\", // mine")
        .exits(2)
        .on_stderr("Claude Code ignores all");
    let mut narrowed: serde_json::Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    let write = |path: &str, content: &str| {
        chat.tool("Write", json!({ "file_path": path, "content": content }))
    };
    write(SETTINGS, &narrowed.to_string()).exits(0);
    narrowed["hooks"]["PreToolUse"][0]["matcher"] = "Nothing".into();
    write(SETTINGS, &narrowed.to_string()).exits(2);
    write(SETTINGS, "{}").exits(2);
    write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    )
    .exits(2);
    write(".claude/settings.local.json", r#"{"model": "haiku"}"#).exits(0);
    write(".github/hooks/loopgen.json", "{}").exits(2);

    for (new, code) in [
        ("+  \"model\": \"sonnet\",", 0),
        ("+  \"disableAllHooks\": true,", 2),
    ] {
        let patch = format!(
            "*** Begin Patch\n*** Update File: {SETTINGS}\n@@\n {{\n-  \"model\": \"opus\",\n{new}\n*** End Patch"
        );
        chat.tool("apply_patch", json!({ "command": patch }))
            .exits(code);
    }
    for (line, code) in [
        ("echo '{}' > .claude/settings.json", 2),
        ("rm -rf .codex", 2),
        (
            "jq 'del(.hooks)' .claude/settings.json > t && mv t .claude/settings.json",
            2,
        ),
        (
            "jq '.model = \"sonnet\"' .claude/settings.json > t && mv t .claude/settings.json",
            0,
        ),
        ("sed -i s/opus/sonnet/ .claude/settings.json", 0),
        (
            "rm -rf .claude/commands; touch .claude/notes.md; cat .claude/settings.json",
            0,
        ),
    ] {
        chat.ask(line).exits(code);
    }
}
