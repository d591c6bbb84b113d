//! `loopgen todo`: adding and dropping, leases, briefs and gates.

use serde_json::json;

use crate::work::goal::lifecycle::{Desk, JOURNAL};

#[test]
fn the_same_todo_twice_is_one_todo() {
    let desk = Desk::with("", &[]);
    desk.sh("todo add First").exits(0).on_stdout("Added `t1`.");
    desk.sh("todo add Second --id b --after t1").exits(0);
    let before = desk.read(JOURNAL);
    desk.sh("todo add ' First'")
        .exits(0)
        .on_stdout("`t1` is there already");
    desk.sh("todo add Second --id b --after t1").exits(0);
    desk.sh("todo add Second --after t1")
        .exits(0)
        .on_stdout("`b` is there already");
    for (flags, cause) in [
        ("Other --id b", "already a todo `b`, with another text"),
        ("Second", "with another --after"),
        ("Third --id c --after c", "cycle: c after c"),
        ("First --id t1 --after b", "cycle: t1 after b after t1"),
        ("Third --after t11", "did you mean `t1`?"),
        ("Third --check tset", "did you mean `test`?"),
        ("Third --workflow bugfix", "did you mean `bug-fix`?"),
        ("Third --gate --check test", "a gate is decided by a person"),
        ("Third --id A/B", "cannot be a todo's id"),
        ("''", "the todo is empty"),
    ] {
        desk.sh(&format!("todo add {flags}"))
            .exits(2)
            .on_stderr(cause);
    }
    assert_eq!(desk.read(JOURNAL), before);
}

#[test]
fn a_holders_repeat_is_free_and_a_rival_is_refused() {
    let desk = Desk::with("--turns 1", &["a", "b"]);
    let [granted, refused] = ["x", "y"].map(|agent| {
        desk.sh(&format!("todo claim --agent {agent} --json"))
            .json()
    });
    assert_eq!(
        [&granted["goal"], &granted["state"], &granted["todo"]["id"]],
        ["g", "go", "a"]
    );
    assert_eq!([&refused["goal"], &refused["state"]], ["g", "out-of-quota"]);
    let before = desk.read(JOURNAL);
    for claim in ["claim", "claim a"] {
        let again = desk
            .sh(&format!("todo {claim} --agent x --json"))
            .exits(0)
            .json();
        assert_eq!(
            [&again["todo"]["id"], &again["repeated"]],
            [&json!("a"), &json!(true)]
        );
    }
    for attempt in ["claim a", "note a Mine", "release a", "done a"] {
        desk.sh(&format!("todo {attempt} --agent y"))
            .exits(1)
            .on_stdout("held by x; try again at 2026-03-02 09:45 UTC");
    }
    desk.sh("todo done b --agent x")
        .exits(1)
        .on_stdout("claim it first");
    desk.sh("todo claim --agent ''")
        .exits(2)
        .on_stderr("cannot be an agent's name");
    desk.sh("goal should-run")
        .exits(1)
        .on_stdout("out of quota");
    desk.sh("goal should-run --agent x")
        .exits(0)
        .on_stdout("x holds `a`");
    assert_eq!(desk.read(JOURNAL), before);
}

#[test]
fn a_note_renews_the_lease_and_expiry_locks_the_holder_out() {
    let desk = Desk::with("", &["a"]);
    desk.sh("todo claim --agent x --lease 10m").exits(0);
    desk.wait(9);
    desk.sh("todo note a Still --agent x")
        .exits(0)
        .on_stdout("until 2026-03-02 09:19 UTC");
    desk.wait(9);
    desk.sh("todo claim --agent y")
        .exits(1)
        .on_stdout("nothing free: x holds `a`; try again at 2026-03-02 09:19 UTC");
    desk.wait(1);
    desk.sh("todo done a --agent x")
        .exits(1)
        .on_stdout("has run out");
    desk.sh("todo claim --agent y")
        .exits(0)
        .on_stdout("x found: Still");
    for attempt in ["claim a", "note a Mine", "release a", "done a"] {
        desk.sh(&format!("todo {attempt} --agent x"))
            .exits(1)
            .on_stdout("held by y");
    }
    desk.sh("todo done a --agent y --tokens 7 --usd 0")
        .exits(0)
        .on_stdout("only claimed");
    desk.sh("todo done a --agent y --tokens 7")
        .exits(0)
        .on_stdout("nothing more was charged");
    desk.sh("todo done a --agent x")
        .exits(1)
        .on_stdout("was finished by y");
    let spend = &desk.status()["spend"];
    assert_eq!([&spend["turns"], &spend["tokens"]], [2, 7]);
}

#[test]
fn a_brief_stays_under_two_kib_and_keeps_each_part_however_much_was_written() {
    let desk = Desk::new();
    let long = "é\u{1}".repeat(3000);
    let goal = "g".repeat(56);
    let todo = "t".repeat(56);
    let agent = "a ".repeat(32);
    desk.sh(&format!(
        "goal start 'Aim{long}' --id {goal} --scope {long} --acceptance {long}"
    ))
    .exits(0);
    desk.sh("todo add Sure? --id ask --gate").exits(0);
    desk.sh("decide ask approve -m 'Keep the API'").exits(0);
    desk.sh(&format!("todo add 'Task{long}' --id {todo} --check test"))
        .exits(0);
    desk.sh("todo claim --agent x").exits(0);
    desk.sh(&format!(
        "todo note {todo} 'Choice{long}' --decision --agent x"
    ))
    .exits(0);
    for _ in 0..8 {
        desk.sh(&format!("todo note {todo} {long} --agent x"))
            .exits(0);
    }
    desk.sh(&format!(
        "todo release {todo} --note 'Halfway{long}' --agent x"
    ))
    .exits(0);
    let brief = desk
        .sh(&format!("todo claim --agent '{agent}'"))
        .exits(0)
        .stdout;
    assert!(brief.len() < 2048, "{} bytes", brief.len());
    for part in [
        "Objective: Aim",
        "Todo: Task",
        "Keep the API",
        "decided: Choice",
        "Halfway",
        "pass: test",
    ] {
        assert!(brief.contains(part), "{part} is not in {brief}");
    }
}

#[test]
fn a_gate_blocks_only_what_comes_after_it() {
    let desk = Desk::with(
        "",
        &[
            "a",
            "ask --gate --after a",
            "b --after ask",
            "c --after b",
            "free",
        ],
    );
    desk.sh("inbox").on_stdout("Nothing waits");
    desk.sh("decide g/ask approve")
        .exits(2)
        .on_stderr("no gate `g/ask` is waiting");
    desk.sh("todo claim c --agent x")
        .exits(1)
        .on_stdout("comes after `b`");
    desk.complete("a", "");
    desk.sh("todo claim c --agent x").exits(3);
    desk.sh("todo claim ask --agent x").exits(3);
    desk.sh("goal should-run")
        .exits(0)
        .on_stdout("`free` is ready");
    desk.complete("free", "");
    desk.sh("goal should-run").exits(3).on_stdout("g/ask");
    desk.sh("todo claim --agent x").exits(3);

    assert_eq!(
        desk.sh("inbox g/ask --json").exits(0).json()["gates"][0]["question"],
        "Do it"
    );
    desk.sh("decide ask aprove")
        .exits(2)
        .on_stderr("did you mean `approve`?");
    desk.finish(
        desk.loopgen(&["decide", "ask", "approve"])
            .env("LOOPGEN_RUN", "abc"),
    )
    .exits(2)
    .on_stderr("only a person");
    desk.sh("decide ask approve")
        .exits(0)
        .on_stdout("go: `b` is ready");
    desk.sh("decide g/ask reject")
        .exits(2)
        .on_stderr("already decided: Test chose `approve`");
}

#[test]
fn a_goal_that_ends_on_a_no_says_so() {
    let desk = Desk::with("", &["ask --gate"]);
    desk.sh("decide ask reject").exits(0);
    desk.sh("goal should-run")
        .exits(1)
        .on_stdout("no todo of goal g is left, but a person rejected `ask`");
}

#[test]
fn neither_a_no_nor_a_drop_opens_a_gate() {
    let desk = Desk::with("", &["ask --gate", "a --after ask", "b --after a"]);
    desk.sh("todo drop a -m 'Not needed'").exits(0);
    desk.sh("todo claim --agent x").exits(3);
    desk.sh("decide ask reject").exits(0);
    desk.sh("todo claim --agent x")
        .exits(1)
        .on_stdout("`b` comes after `ask`, which was not approved");
    desk.sh("todo add 'Do it' --id ask")
        .exits(2)
        .on_stderr("`ask` is a gate");

    desk.sh("todo add 'And now?' --id ask --gate").exits(0);
    desk.sh("decide g/ask approve")
        .exits(2)
        .on_stderr("already decided");
    desk.sh("todo drop ask").exits(0).on_stdout("stays blocked");
    desk.sh("todo claim b --agent x").exits(1);

    desk.sh("todo add 'And now?' --id ask --gate").exits(0);
    desk.sh("decide g/ask.3 approve").exits(0);
    desk.complete("b", "");
    desk.sh("todo drop b")
        .exits(2)
        .on_stderr("stays on the record");
}
