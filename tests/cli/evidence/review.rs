//! Findings that wait for a person, and work that is handed back, wherever the verifier is used.

use serde_json::{Value, json};

use crate::support::sandbox::{Ran, Sandbox};
use crate::support::shop::Shop;
use crate::support::till::{CASES, CODE, gate, runs, till, with_edited_expectation};

fn decide(sandbox: &Sandbox, choice: &str) -> Ran {
    sandbox
        .run(&[
            "decide",
            &gate(sandbox),
            choice,
            "-m",
            "The rate has changed",
        ])
        .exits(0)
}

fn merge_gate(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    sandbox.commit("Work");
    sandbox.run(
        &[
            &["audit", "check", "--base", "main", "--require", "fix"],
            flags,
        ]
        .concat(),
    )
}

fn hook(sandbox: &Sandbox, payload: &Value) -> Ran {
    sandbox.feed(&mut sandbox.loopgen(&["hook"]), &payload.to_string())
}

fn stop(sandbox: &Sandbox) -> Ran {
    hook(
        sandbox,
        &json!({ "hook_event_name": "Stop", "session_id": "a" }),
    )
    .exits(0)
}

fn begin(sandbox: &Sandbox) {
    sandbox
        .finish(
            sandbox
                .loopgen(&["begin", "fix"])
                .env("CLAUDE_CODE_SESSION_ID", "a"),
        )
        .exits(0);
}

#[test]
fn an_approval_outlives_other_edits_and_not_a_second_edit_of_the_test() {
    let sandbox = with_edited_expectation("");
    sandbox.run(&["run"]).exits(3);
    sandbox
        .run(&["inbox"])
        .on_stdout("+triples 8")
        .on_stdout("expected 6, got 8");
    let before = runs(&sandbox);
    decide(&sandbox, "approve").on_stdout("PASS fix, with 1 approved finding");
    assert_eq!(runs(&sandbox), before);
    sandbox.run(&["inbox"]).on_stdout("Nothing waits");
    sandbox.run(&["audit", "verify"]).exits(0);

    sandbox.replace(CODE, "double()", "# Prices\ndouble()");
    sandbox.commit("Explain");
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("approved by Test: The rate has changed");

    sandbox.replace(CODE, "* 4", "* 5");
    sandbox.replace(CASES, "triples 8", "triples 10");
    sandbox.run(&["run"]).exits(3);
}

#[test]
fn a_rejection_fails_the_work_until_it_is_undone() {
    let sandbox = with_edited_expectation("");
    sandbox.run(&["run"]).exits(3);
    decide(&sandbox, "reject");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("rejected by Test: The rate has changed");
    sandbox.git(&["checkout", CASES]);
    sandbox.replace(CODE, "* 4", "* 3");
    sandbox.run(&["run"]).exits(0);
    sandbox.run(&["inbox"]).on_stdout("Nothing waits");
}

#[test]
fn an_agent_cannot_approve() {
    let sandbox = with_edited_expectation("");
    sandbox.run(&["run"]).exits(3);
    let id = gate(&sandbox);
    for name in ["CLAUDECODE", "CODEX_THREAD_ID", "LOOPGEN_RUN"] {
        let ran = sandbox.finish(sandbox.loopgen(&["decide", &id, "approve"]).env(name, "1"));
        ran.exits(2).on_stderr("only a person can");
    }
    let command = format!("env -u CLAUDECODE loopgen decide {id} approve");
    let call = json!({ "hook_event_name": "PreToolUse", "session_id": "a", "tool_name": "Bash", "tool_input": { "command": command } });
    hook(&sandbox, &call)
        .exits(2)
        .on_stderr("only a person may decide");
    assert_eq!(gate(&sandbox), id);
}

#[test]
fn a_gate_is_seen_from_every_worktree_and_not_from_another_branch() {
    let sandbox = with_edited_expectation("");
    sandbox.run(&["run"]).exits(3);
    sandbox.commit("Work");
    sandbox.git(&["worktree", "add", "-q", "../other", "-b", "other", "main"]);
    sandbox
        .run(&["inbox", "-C", "../other"])
        .on_stdout(&gate(&sandbox));
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.run(&["inbox"]).on_stdout("Nothing waits");
    sandbox.git(&["switch", "-q", "work"]);
    sandbox.git(&["clean", "-qxfd"]);
    decide(&sandbox, "approve");
}

#[test]
fn the_merge_gate_reruns_nothing_and_lists_who_approved_also_under_fail() {
    for (settings, code) in [("", 3), ("onWeakening: fail", 1)] {
        let sandbox = with_edited_expectation(settings);
        sandbox.run(&["run"]).exits(code);
        merge_gate(&sandbox, &[]).exits(1).on_stdout("`triples`");
        decide(&sandbox, "approve");
        let before = runs(&sandbox);
        merge_gate(&sandbox, &[])
            .exits(0)
            .on_stdout("approved by Test");
        merge_gate(&sandbox, &["--require-no-weakening"]).exits(0);
        merge_gate(&sandbox, &["--no-approvals"])
            .exits(1)
            .on_stdout("takes no approvals");
        assert_eq!(runs(&sandbox), before);
    }
}

#[test]
fn the_merge_gate_refuses_a_run_whose_base_had_the_edited_tests() {
    let sandbox = with_edited_expectation("");
    sandbox.commit("Edit the test first");
    sandbox.run(&["run", "--base", "HEAD"]).exits(0);
    merge_gate(&sandbox, &[])
        .exits(1)
        .on_stdout("loopgen run --base main");
}

#[test]
fn a_stop_that_waits_tells_the_person_and_spends_no_attempt() {
    let sandbox = till("", "4");
    begin(&sandbox);
    sandbox.replace(CASES, "triples 6", "triples 8");
    for _ in 0..4 {
        let answer = stop(&sandbox).on_stdout("WAITING fix").json();
        assert_eq!(answer["decision"], Value::Null);
    }
    decide(&sandbox, "approve");
    stop(&sandbox)
        .on_stdout("PASS fix")
        .on_stdout("1 approved finding");
    assert_eq!(runs(&sandbox).0, 1);
}

#[test]
fn a_stop_that_fails_names_the_tests_and_the_way_out() {
    let sandbox = till("", "3");
    begin(&sandbox);
    sandbox.replace(CODE, "* 3", "* 4");
    let ran = stop(&sandbox)
        .on_stdout("attempt 1 of 3")
        .on_stdout("expected 6, got 8");
    ran.on_stdout("a new failure")
        .on_stdout("loopgen hand-back");
}

#[cfg(unix)]
#[test]
fn a_stop_that_lacks_a_program_says_so_once() {
    let sandbox = till("", "3");
    begin(&sandbox);
    std::fs::remove_file(sandbox.outside.join("bin/tap")).unwrap();
    assert_eq!(
        stop(&sandbox).on_stdout("no failed attempt").json()["decision"],
        "block"
    );
    stop(&sandbox)
        .on_stdout("ends unverified")
        .on_stdout("`tap` was not found");
}

#[test]
fn work_that_is_handed_back_runs_no_check_and_its_question_reaches_the_person() {
    let question = "Is the rate 3 or 4? The test and the README disagree.";
    let sandbox = till("", "4");
    begin(&sandbox);
    sandbox
        .run(&["hand-back", " "])
        .exits(2)
        .on_stderr("the reason is empty");
    sandbox.run(&["hand-back", question]).exits(0);
    assert_eq!(
        stop(&sandbox).on_stdout(question).json()["decision"],
        Value::Null
    );
    assert_eq!(stop(&sandbox).stdout, "");
    assert!(!sandbox.exists("../home/runs"));
    sandbox.run(&["inbox"]).on_stdout(question);
    merge_gate(&sandbox, &[]).exits(1).on_stdout(question);
    decide(&sandbox, "dismiss");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("Failed attempt 1 of 3");
}

#[test]
fn a_todo_waits_for_the_approval_and_is_then_done() {
    let sandbox = till("", "4");
    sandbox
        .run(&["goal", "start", "Mend the prices", "--id", "prices"])
        .exits(0);
    sandbox
        .run(&["todo", "add", "Triple", "--id", "triple", "--check", "test"])
        .exits(0);
    sandbox.run(&["todo", "claim", "--agent", "a"]).exits(0);
    sandbox.replace(CASES, "triples 6", "triples 8");
    let done = || sandbox.run(&["todo", "done", "triple", "--agent", "a"]);
    done().exits(3).on_stdout("WAITING");
    decide(&sandbox, "approve");
    done().exits(0).on_stdout("approved by Test");
}

const FLOW: &str = "version: 1
steps:
  build: { agent: auto, prompt: '@build' }
  test: { check: all, next: { pass: tidy, fail: build } }
  tidy: { agent: auto, prompt: '@tidy' }
  again: { check: all }
  ship: { pullRequest: draft }
";

fn shop(build: &str) -> Shop {
    let sandbox = till("", "4");
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.write(".loopgen/workflows/flow.yaml", FLOW);
    sandbox.commit("Add a workflow");
    let shop = Shop::around(sandbox).with_github();
    shop.step("build", build);
    shop.step("tidy", "echo Prices > README.md");
    shop
}

#[test]
fn a_workflow_asks_once_and_its_pull_request_says_who_approved() {
    let shop = shop("echo 'doubles 4 double 2\ntriples 8 triple 2' > tests/cases.txt");
    shop.start(&[]).exits(3).on_stdout("expected 6, got 8");
    shop.finish(
        shop.loopgen(&["decide", "test", "approve"])
            .env("CLAUDECODE", "1"),
    )
    .exits(2);
    shop.decide("test", "approve").exits(0);
    assert_eq!(shop.calls(), "build tidy");
    let body = shop.pull_request();
    assert!(
        body.starts_with("Verified:") && body.contains("(approved by Test)"),
        "{body}"
    );
    let gate = [
        "audit",
        "check",
        "--base",
        "main",
        "--commit",
        &shop.branch(),
    ];
    shop.run(&gate).exits(0).on_stdout("approved by Test");
}

#[test]
fn a_rejection_in_a_workflow_goes_back_to_the_agent() {
    let shop = shop(
        "if [ $n = 1 ]; then echo 'triples 8 triple 2' > tests/cases.txt; else git checkout -q main tests; \
         echo 'triple() { echo $(($1 * 3)); }' >> src/price.sh; fi",
    );
    shop.start(&[]).exits(3);
    shop.run(&["decide", "test", "reject", "-m", "Three it is"])
        .exits(0);
    let sent = shop.sent("build-2");
    assert!(
        sent.contains("Test rejected these findings") && sent.contains("Three it is"),
        "{sent}"
    );
    assert_eq!(shop.status()["verified"], true);
}

#[cfg(unix)]
#[test]
fn an_agent_in_a_workflow_hands_back_and_gets_the_reply() {
    let shop = shop(
        r"if [ $n = 1 ]; then say='Unclear.\nHAND-BACK: Is the rate 3 or 4?'; else echo 'triple() { echo $(($1 * 3)); }' >> src/price.sh; fi",
    );
    shop.start(&[])
        .exits(3)
        .on_stdout("handed the work back: Is the rate 3 or 4?");
    assert!(shop.sent("build-1").contains("HAND-BACK: REASON"));
    assert!(!shop.exists("../home/runs"));
    shop.run(&["decide", "build", "reply", "-m", "Three"])
        .exits(0);
    assert!(shop.sent("build-2").contains("Three"));
}
