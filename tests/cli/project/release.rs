//! A project that requires a version of loopgen, and a loop file from a later one.

use serde_json::json;

use crate::support::fixtures::{LOOP_FILE, ONE_LOOP, applied};
use crate::support::sandbox::{Ran, Sandbox};

const THIS: &str = env!("CARGO_PKG_VERSION");
const NEEDED: &str = "this project needs loopgen >=99.1, and this is ";

/// An applied project whose loop file has then gained `lines`, all committed.
fn with(lines: &str) -> Sandbox {
    let sandbox = applied(ONE_LOOP);
    sandbox.write(LOOP_FILE, format!("{ONE_LOOP}{lines}\n"));
    sandbox.git(&["init", "-q"]);
    sandbox.commit("Start");
    sandbox
}

fn hook(sandbox: &Sandbox, event: &str, path: &str) -> Ran {
    let call =
        json!({ "session_id": "a", "tool_name": "Write", "tool_input": { "file_path": path } });
    sandbox.feed(&mut sandbox.loopgen(&["hook", event]), &call.to_string())
}

#[test]
fn another_version_neither_writes_nor_judges_and_names_the_one_that_is_needed() {
    for more in ["", "\nkeyOfTomorrow: true", "\nfootprint: tiny"] {
        let sandbox = with(&format!("requiredVersion: '>=99.1'{more}"));
        let before = sandbox.tree();
        for command in [
            &["apply", "--yes"][..],
            &["check"],
            &["run", "fix"],
            &["begin", "fix"],
            &["workflow", "run", "build-review", "Work"],
            &["audit", "check"],
        ] {
            sandbox.run(command).exits(2).on_stderr(NEEDED);
        }
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn the_change_that_moves_the_pin_is_judged_by_the_version_that_it_moves_to() {
    let sandbox = with("requiredVersion: 0.1.0");
    sandbox.replace(LOOP_FILE, "0.1.0", THIS);
    sandbox.run(&["check"]).exits(0);
    sandbox.run(&["run", "fix"]).exits(0);
}

#[test]
fn a_pin_that_names_no_version_is_refused_where_it_stands() {
    with("requiredVersion: latest")
        .run(&["check"])
        .exits(2)
        .on_stderr("`latest` names no version");
    with("requiredVersion: 0.10")
        .run(&["check"])
        .exits(2)
        .on_stderr("put quotes around it");
}

#[test]
fn under_another_version_the_guard_holds_and_the_person_hears_that_nothing_is_verified() {
    let sandbox = with("requiredVersion: '>=99.1'");
    hook(&sandbox, "start", "").exits(0).on_stdout(NEEDED);
    hook(&sandbox, "pre-tool", ".env").exits(2);
    hook(&sandbox, "pre-tool", "a.txt").exits(0);
    sandbox.write("a.txt", "work");
    hook(&sandbox, "stop", "").exits(0).on_stdout(NEEDED);
    assert!(!sandbox.ledger().contains(r#""passed":true"#));
}

#[test]
fn work_in_a_conversation_that_began_with_a_broken_loop_file_is_called_unverified() {
    let sandbox = with("keyOfTomorrow: true");
    hook(&sandbox, "start", "").exits(0);
    assert_eq!(hook(&sandbox, "stop", "").stdout, "");
    hook(&sandbox, "pre-tool", "a.txt").exits(0);
    sandbox.write("a.txt", "work");
    hook(&sandbox, "stop", "").on_stdout("NOT verified: unknown key `keyOfTomorrow`");
}

#[test]
fn an_agent_that_adds_a_pin_is_still_sent_back_and_can_still_hand_back() {
    let sandbox = with("");
    hook(&sandbox, "start", "").exits(0);
    for (path, text) in [
        ("check.sh", "exit 1".to_owned()),
        (LOOP_FILE, format!("{ONE_LOOP}requiredVersion: '>=99.1'")),
    ] {
        hook(&sandbox, "pre-tool", path).exits(0);
        sandbox.write(path, text);
    }
    assert_eq!(hook(&sandbox, "stop", "").json()["decision"], "block");
    sandbox
        .run(&["hand-back", "It needs another loopgen"])
        .exits(0);
}

#[test]
fn without_a_pin_a_file_that_a_later_loopgen_applied_names_that_one() {
    let sandbox = with("keyOfTomorrow: true");
    assert!(!sandbox.run(&["check"]).exits(2).stderr.contains("upgrade"));
    sandbox.replace(".loopgen/manifest.json", THIS, "99.1.0");
    for command in [&["check"][..], &["run", "fix"]] {
        sandbox
            .run(command)
            .exits(2)
            .on_stderr("unknown key `keyOfTomorrow`")
            .on_stderr("last applied with loopgen 99.1.0");
    }
}
