//! A conversation that begins no loop is held to the default one, for its own work and no other.

use serde_json::{Value, json};

use crate::support::chat::Chat;
use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;
use crate::support::till::{CASES, CODE, gate, runs, till};

const BACK: &str = "back: loopgen: your change does not pass";
const PASS: &str = "loopgen: PASS: 2 tests passed.";

pub(super) fn shop(triple: &str) -> Sandbox {
    let sandbox = till("", triple);
    sandbox.install_loopgen();
    sandbox.write("../home/runs", "");
    sandbox.write("notes.txt", "one\n");
    sandbox.write(".loopgen/.gitignore", "/local/\n/reports/\n");
    sandbox.write(".loopgen/.gitattributes", "");
    sandbox.commit("Add notes");
    sandbox
}

fn with_lint(script: &str) -> Sandbox {
    let sandbox = shop("3");
    sandbox.replace(LOOP_FILE, "test: tap", "test: tap, lint: lint");
    sandbox.commit("Lint");
    sandbox.install("lint", script);
    sandbox
}

#[test]
fn a_broken_change_is_sent_back_and_only_the_last_verdict_is_recorded() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.replace(CODE, "* 3", "* 4");
    let said = chat.stop();
    assert!(
        said.starts_with(BACK) && said.contains("expected 6, got 8") && said.contains("hand-back"),
        "{said}"
    );
    chat.replace(CODE, "* 4", "* 3 + 0");
    assert_eq!(chat.stop(), PASS);
    let entry: Value = serde_json::from_str(&sandbox.ledger()).unwrap();
    assert_eq!(
        json!([
            entry["mode"],
            entry["loopId"],
            entry["iterations"],
            entry["actor"]["conversation"]
        ]),
        json!(["conversation", "change", 2, "a"])
    );
    assert!(!sandbox.exists(".loopgen/state"));
}

#[test]
fn a_question_runs_nothing_even_if_the_person_breaks_the_code_meanwhile() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.tool("Read", json!({ "file_path": CODE })).exits(0);
    sandbox.replace(CODE, "* 3", "* 4");
    chat.run("cat notes.txt");
    assert_eq!(chat.stop(), "");
    chat.prompt();
    chat.run("sh -c true; git gc --auto");
    assert_eq!(
        (
            chat.stop().as_str(),
            runs(&sandbox),
            !sandbox.ledger().is_empty()
        ),
        ("", (0, 0), false)
    );
}

#[test]
fn where_no_tool_call_is_ever_heard_the_whole_turn_counts() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    sandbox.replace(CODE, "* 3", "* 4");
    chat.send("SessionStart", json!({ "source": "compact" }))
        .exits(0);
    chat.stops_with(BACK);
}

#[test]
fn a_tree_is_judged_once_and_the_turn_is_bounded() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.replace(CODE, "* 3", "* 4");
    chat.stops_with(BACK);
    let before = runs(&sandbox);
    chat.run("sh -c true");
    chat.stops_with("back: loopgen: your change does not pass (attempt 2 of 3)");
    chat.stops_with("loopgen: NOT verified: `test` failed with exit 1: 1 test failed, 1 passed.");
    chat.prompt();
    chat.run("git gc --auto");
    chat.stops_with("NOT verified");
    assert_eq!(
        (runs(&sandbox), sandbox.ledger().lines().count()),
        (before, 1)
    );
}

#[test]
fn the_last_word_comes_before_an_agent_stops_listening() {
    let sandbox = shop("3");
    sandbox.write(
        LOOP_FILE,
        sandbox.read(LOOP_FILE) + "defaults: { stopCriteria: { maxIterations: 20 } }\n",
    );
    let chat = Chat::start(&sandbox, "a");
    chat.replace(CODE, "* 3", "* 4");
    let refusals = (0..20)
        .take_while(|_| chat.stop().starts_with("back"))
        .count();
    assert_eq!(refusals, 6);
}

#[test]
fn what_it_found_failing_is_named_and_not_held_against_it() {
    let sandbox = shop("3");
    sandbox.replace(CODE, "* 3", "* 4");
    let chat = Chat::start(&sandbox, "a");
    chat.replace("notes.txt", "one", "two");
    chat.stops_with("PASS: 1 test passed, with 1 test still failing as at the base");
    chat.prompt();
    chat.replace(CODE, "* 2", "* 5");
    chat.stops_with(BACK);
}

#[test]
fn old_lint_errors_and_missing_tools_are_no_pass_and_no_fault() {
    let sandbox = with_lint("! grep -n . notes.txt | sed 's/^/notes.txt:/' | grep .");
    let chat = Chat::start(&sandbox, "a");
    chat.replace(CODE, "* 3", "* 3 + 0");
    chat.stops_with("NOT verified: `lint` fails, as it does without this work's edits");
    chat.prompt();
    chat.run("echo another >> notes.txt");
    chat.stops_with(BACK);

    let sandbox = with_lint("");
    std::fs::remove_file(sandbox.root.join("../bin/lint")).unwrap();
    let chat = Chat::start(&sandbox, "a");
    chat.replace("notes.txt", "one", "two");
    chat.stops_with("NOT verified: `lint` cannot run, because `lint` was not found");
}

#[test]
fn the_persons_edits_between_turns_are_not_its_work() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.replace("notes.txt", "one", "two");
    assert_eq!(chat.stop(), PASS);
    sandbox.replace(CASES, "triples 6 triple 2\n", "");
    chat.prompt();
    chat.run("sed -e s/two/three/ notes.txt > new && mv new notes.txt");
    assert_eq!(chat.stop(), "loopgen: PASS: 1 test passed.");

    // This turn is broken off, and has no stop.
    chat.prompt();
    chat.run("touch more");
    sandbox.replace(CODE, "* 2", "* 5");
    chat.prompt();
    chat.replace("notes.txt", "three", "four");
    chat.stops_with("NOT verified: `test` fails, as it does without this work's edits");
}

#[test]
fn a_test_that_the_person_has_not_committed_is_a_rule() {
    let sandbox = shop("3");
    sandbox.write(CASES, sandbox.read(CASES) + "quadruples 8 triple 2\n");
    let chat = Chat::start(&sandbox, "a");
    chat.replace(CASES, "quadruples 8", "quadruples 6");
    chat.stops_with("loopgen: WAITING: the checks pass, and `loopgen inbox` has 1 finding");
    let gate = gate(&sandbox);
    chat.ask(&format!("loopgen decide {gate} reject"))
        .exits(2)
        .on_stderr("only a person");
    sandbox.run(&["decide", &gate, "approve"]).exits(0);
    chat.prompt();
    chat.replace("notes.txt", "one", "two");
    chat.stops_with("PASS: 3 tests passed, with 1 approved finding");
}

#[test]
fn another_conversations_work_in_the_same_folder_is_its_own() {
    for line in ["sed -i 's/[*] 3/* 4/' src/price.sh", "sh break.sh"] {
        let sandbox = shop("3");
        sandbox.write("break.sh", "sed -i 's/[*] 3/* 4/' src/price.sh");
        let [ours, theirs] = ["a", "b"].map(|id| Chat::start(&sandbox, id));
        ours.run("git gc --auto; echo two > notes.txt");
        theirs.run(line);
        ours.stops_with("PASS: 1 test passed, with 1 test still failing");
        theirs.stops_with(BACK);
    }
}

#[test]
fn committed_work_is_judged_and_leaves_the_checkout_tidy() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.replace(CODE, "* 3", "* 4");
    chat.run("git commit -qam Break");
    chat.stops_with(BACK);
    chat.replace(CODE, "* 4", "* 3 + 0");
    chat.run("git commit -qam Mend");
    assert_eq!(
        (
            chat.stop().as_str(),
            sandbox.git(&["status", "--porcelain"]).as_str()
        ),
        (PASS, "")
    );
    assert_eq!(
        sandbox.read(".loopgen/local/audit.jsonl").lines().count(),
        1
    );
}

#[test]
fn what_arrives_from_another_branch_is_not_its_work() {
    for line in [
        "git merge -q --no-edit other",
        "git rebase -q other",
        "git switch -q other",
        "git merge -q --no-commit --no-ff other",
    ] {
        let sandbox = shop("3");
        sandbox.git(&["switch", "-q", "-c", "other"]);
        sandbox.replace(CASES, "triples 6 triple 2\n", "");
        sandbox.commit("Drop a test");
        sandbox.git(&["switch", "-q", "work"]);
        let chat = Chat::start(&sandbox, "a");
        chat.run("echo two > notes.txt; git commit -qam Note");
        chat.run(line);
        chat.run("echo new > more.txt");
        assert!(
            chat.stop().ends_with("loopgen: PASS: 1 test passed."),
            "{line}"
        );
    }
}

#[test]
fn its_own_commit_is_not_washed_by_a_merge() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.run("git switch -q -c side; sed -i /triples/d tests/cases.txt; git commit -qam Drop; git switch -q work; git merge -q side");
    chat.stops_with("WAITING");
}

#[test]
fn work_in_a_worktree_is_judged_there() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.run("git worktree add -q ../side && cd ../side && sed -i 's/[*] 3/* 4/' src/price.sh");
    let said = chat.stop();
    assert!(
        said.starts_with(BACK) && said.contains("side (attempt 1"),
        "{said}"
    );
}

#[test]
fn a_hand_back_ends_the_turn_and_reaches_the_person() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    chat.replace(CODE, "* 3", "* 4");
    chat.run("loopgen hand-back 'Which factor is meant?'");
    chat.stops_with("NOT verified: the work was handed back: Which factor is meant?");
    assert_eq!(runs(&sandbox), (0, 0));
}

#[test]
fn a_begun_loop_or_its_own_run_is_not_checked_twice() {
    for (line, said) in [
        ("loopgen begin fix", "PASS fix (2 tests passed, entry"),
        ("loopgen run change", PASS),
    ] {
        let sandbox = shop("3");
        sandbox.git(&["switch", "-q", "-C", "main"]);
        let chat = Chat::start(&sandbox, "a");
        chat.replace("notes.txt", "one", "two");
        chat.run(line);
        chat.stops_with(said);
        assert_eq!(
            (runs(&sandbox), sandbox.ledger().lines().count()),
            ((1, 0), 1)
        );
    }
}

#[test]
fn its_edit_of_the_loop_file_loosens_nothing() {
    let sandbox = shop("3");
    sandbox.write(".env", "TOKEN=abc123def456\n");
    let chat = Chat::start(&sandbox, "a");
    chat.replace(
        LOOP_FILE,
        "test: tap }",
        "test: 'true' }\nenforce: false\ndefaultLoop: none",
    );
    chat.replace(CODE, "* 3", "* 4");
    chat.ask("cat .env").exits(2);
    for line in ["loopgen apply --yes", "loopgen scan --update --yes"] {
        chat.ask(line).exits(2).on_stderr("denies less");
    }
    assert_eq!(chat.ask("loopgen run").exits(0).stdout, "");
    chat.stops_with(BACK);
}

#[test]
fn the_default_loop_can_be_another_or_none() {
    for (name, said) in [("none", ""), ("fix", PASS)] {
        let sandbox = shop("3");
        sandbox.write(
            LOOP_FILE,
            format!("{}defaultLoop: {name}\n", sandbox.read(LOOP_FILE)),
        );
        let chat = Chat::start(&sandbox, "a");
        chat.replace("notes.txt", "one", "two");
        assert_eq!(chat.stop(), said);
        assert_eq!(
            sandbox.ledger().contains(r#""loopId":"fix""#),
            name == "fix"
        );
    }
    let sandbox = shop("3");
    sandbox.write(LOOP_FILE, sandbox.read(LOOP_FILE) + "defaultLoop: fiz\n");
    sandbox
        .run(&["check"])
        .exits(2)
        .on_stderr("there is no loop `fiz`");
}

#[test]
fn the_briefing_has_the_commands_the_loop_the_goal_and_what_waits() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    sandbox.run(&["goal", "start", "Sell more"]).exits(0);
    sandbox
        .run(&["todo", "add", "Which price?", "--gate"])
        .exits(0);
    chat.run("loopgen begin fix");
    chat.send("SessionStart", json!({ "source": "compact" }))
        .on_stdout("test: `tap`")
        .on_stdout("The loop fix is active")
        .on_stdout("is open: Sell more")
        .on_stdout("`loopgen inbox`: 1 gate");
}

#[test]
fn only_harmless_commands_of_loopgen_need_no_asking() {
    let sandbox = shop("3");
    let chat = Chat::start(&sandbox, "a");
    for (line, is_approved) in [
        ("loopgen begin fix", true),
        ("loopgen run fix 2>&1 | tail -n 20", true),
        ("loopgen hand-back '- the tests contradict it'", true),
        ("loopgen todo claim --agent me", true),
        ("loopgen run && touch x", false),
        ("loopgen run > notes.txt", false),
        ("loopgen hand-back \"$(id)\"", false),
        ("loopgen run --loops-file other.yaml", false),
        ("PATH=. loopgen run", false),
        ("./loopgen run", false),
        ("loopgen run | tail notes.txt", false),
        ("loopgen workflow run one-agent x", false),
    ] {
        assert_eq!(
            chat.ask(line).exits(0).stdout.contains(r#""allow""#),
            is_approved,
            "{line}"
        );
    }
}

#[cfg(unix)]
#[test]
fn the_hook_finds_loopgen_off_the_path_or_says_once_that_it_is_missing() {
    let sandbox = shop("3");
    sandbox.run(&["apply", "--yes"]).exits(0);
    let settings: Value = serde_json::from_str(&sandbox.read(".claude/settings.json")).unwrap();
    let call = |event: &str, input: Value| {
        let line = settings["hooks"][event][0]["hooks"][0]["command"]
            .as_str()
            .unwrap();
        // The machine's own folders must not supply one.
        let line = line
            .replace(":/opt/", ":/none/")
            .replace(":/usr/local/", ":/none/")
            .replace(":/home/linuxbrew/", ":/none/");
        sandbox.feed(
            sandbox.command("/bin/sh").args(["-c", &line]),
            &input.to_string(),
        )
    };
    let push = json!({ "tool_name": "Bash", "tool_input": { "command": "git push -f" } });
    let mut place = sandbox.root.join("../bin/loopgen");
    for folder in ["../home/.cargo/bin", "node_modules/.bin"] {
        std::fs::create_dir_all(sandbox.root.join(folder)).unwrap();
        let next = sandbox.root.join(folder).join("loopgen");
        std::fs::rename(std::mem::replace(&mut place, next.clone()), next).unwrap();
        call("PreToolUse", push.clone()).exits(2);
        call("SessionStart", json!({}))
            .exits(0)
            .on_stdout("/loopgen hand-back");
    }
    std::fs::remove_file(place).unwrap();
    assert_eq!(call("PreToolUse", push).exits(0).stdout, "");
    call("SessionStart", json!({ "source": "startup" }))
        .exits(0)
        .on_stdout("its guard is off");
    assert_eq!(
        call("SessionStart", json!({ "source": "compact" }))
            .exits(0)
            .stdout,
        ""
    );
}
