//! The ledger and the gate through merges, reverts and releases.

use serde_json::{Value, json};

use super::check::{gate, on_a_branch};
use super::ledger::{LEDGER, LOOP_FILE, at, loopgen, project};
use crate::support::chat::Chat;
use crate::support::sandbox::Sandbox;
use crate::support::till::{self, with_edited_expectation};

const GATE: &str = "--base main --require fix";

fn work(sandbox: &Sandbox, file: &str) {
    sandbox.write(file, "new\n");
    sandbox.run(&["run", "fix"]).exits(0);
    sandbox.commit(&format!("Add {file}"));
}

fn on_main(sandbox: &Sandbox, change: impl FnOnce()) {
    sandbox.git(&["switch", "-q", "main"]);
    change();
    sandbox.commit("On main");
    sandbox.git(&["switch", "-q", "-"]);
}

fn runs(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let log = loopgen(sandbox, format!("audit log --json {flags}").trim_end());
    log.exits(0).json()["runs"].as_array().unwrap().clone()
}

#[test]
fn a_branch_writes_files_of_its_own_that_follow_the_ledger() {
    let sandbox = project();
    work(&sandbox, "a");
    let on_main = sandbox.read(LEDGER);
    sandbox.run(&["run", "fix"]).exits(0);
    sandbox.git(&["switch", "-qc", "Work/1"]);
    sandbox.run(&["run", "tidy"]).exits(0);
    work(&sandbox, "b");
    work(&sandbox, "c");
    assert_eq!(sandbox.read(LEDGER), on_main);
    let changed = sandbox.git(&["diff", "--name-status", "main", "--", ".loopgen"]);
    assert_eq!(
        changed.matches("A\t.loopgen/audit/").count(),
        2,
        "{changed}"
    );
    assert_eq!(changed.matches("-work-1-").count(), changed.lines().count());
    let all = runs(&sandbox, "");
    assert_eq!(all.len(), 5);
    assert!(
        all.windows(2)
            .all(|pair| pair[0]["prevHash"] == pair[1]["hash"])
    );

    let file = changed.lines().next().unwrap().split_once('\t').unwrap().1;
    sandbox.write(
        file,
        sandbox
            .read(file)
            .replacen("\"passed\":true", "\"passed\":false", 1),
    );
    loopgen(&sandbox, "audit repair")
        .exits(1)
        .on_stdout(&format!("{file}:1: the entry was edited"));
}

#[test]
fn entries_that_came_along_move_once_they_are_no_longer_staged() {
    let sandbox = project();
    work(&sandbox, "a");
    let on_main = sandbox.read(LEDGER);
    sandbox.run(&["run", "fix"]).exits(0);
    sandbox.git(&["add", LEDGER]);
    sandbox.git(&["switch", "-qc", "work"]);
    for _ in 0..2 {
        sandbox.run(&["run", "fix"]).exits(0);
    }
    assert_ne!(sandbox.read(LEDGER), on_main);
    sandbox.git(&["restore", "--staged", LEDGER]);
    sandbox.run(&["run", "fix"]).exits(0);
    assert_eq!(sandbox.read(LEDGER), on_main);
    assert_eq!(runs(&sandbox, "").len(), 5);
    loopgen(&sandbox, "audit verify").exits(0);
}

#[test]
fn ignoring_the_ledger_holds_from_the_next_entry_on() {
    for list in [".gitignore", ".git/info/exclude"] {
        let sandbox = project();
        sandbox.git(&["switch", "-qc", "work"]);
        for _ in 0..2 {
            sandbox.run(&["run", "fix"]).exits(0);
        }
        assert!(!sandbox.exists(LEDGER));
        sandbox.write(list, "/.loopgen/audit.jsonl\n");
        sandbox.run(&["run", "fix"]).exits(0);
        assert_eq!(sandbox.read(LEDGER).lines().count(), 1, "{list}");
    }
}

#[test]
fn a_tracked_state_file_is_left_alone() {
    let sandbox = on_a_branch();
    sandbox.write(".loopgen/state/fix.md", "Notes\n");
    sandbox.commit("Notes");
    loopgen(&sandbox, "run fix")
        .exits(0)
        .on_stdout("git rm --cached .loopgen/state/fix.md");
    assert_eq!(sandbox.git(&["status", "--porcelain", "-uno"]), "");
}

#[test]
fn what_was_merged_in_is_not_the_change() {
    for way in [
        &["merge", "-q", "main"][..],
        &["rebase", "-q", "main"],
        &["merge", "--no-commit", "main"],
    ] {
        for is_begun in [true, false] {
            let sandbox = on_a_branch();
            work(&sandbox, "a");
            on_main(&sandbox, || {
                sandbox.git(&["rm", "-q", "tests/test_cart.py"]);
                sandbox.replace(
                    LOOP_FILE,
                    "checks: [test]",
                    "checks: [test], commands: [ls]",
                );
            });
            if is_begun {
                sandbox.run(&["begin", "fix"]).exits(0);
            }
            sandbox.git(way);
            sandbox
                .run(&["run", "fix"])
                .exits(0)
                .on_stdout("2 checks passed");
        }
    }
}

#[test]
fn a_hook_of_gits_lets_the_merge_by_and_own_work_is_not_washed() {
    let sandbox = on_a_branch();
    work(&sandbox, "a");
    on_main(&sandbox, || {
        drop(sandbox.git(&["rm", "-q", "tests/test_cart.py"]));
    });
    sandbox.install_loopgen();
    sandbox.install("pre-merge-commit", "exec loopgen run fix --dry-run");
    sandbox.git(&[
        "-c",
        "core.hooksPath=../bin",
        "merge",
        "-q",
        "--no-edit",
        "main",
    ]);

    sandbox.run(&["begin", "fix"]).exits(0);
    sandbox
        .run(&["begin", "fix", "--base", "main~1"])
        .exits(2)
        .on_stderr("already active");
    sandbox.git(&["switch", "-qc", "side"]);
    sandbox.write(".env", "A=1");
    sandbox.commit("On the side");
    sandbox.git(&["switch", "-q", "work"]);
    sandbox.git(&["merge", "-q", "--no-edit", "side"]);
    sandbox
        .run(&["run", "fix"])
        .exits(1)
        .on_stdout(".env is forbidden");
}

#[test]
fn only_a_persons_own_failures_count_towards_their_limit() {
    let sandbox = project();
    sandbox.write("app.txt", "broken");
    sandbox.run(&["run", "fix"]).exits(1);
    sandbox.run(&["run", "fix"]).exits(1);
    sandbox.git(&["config", "user.name", "Other"]);
    sandbox
        .run(&["run", "fix"])
        .exits(1)
        .on_stdout("Failed attempt 1 of 3");
}

#[test]
fn what_a_revert_takes_out_is_put_back() {
    for mend in ["run fix", "audit repair"] {
        let sandbox = project();
        work(&sandbox, "a");
        work(&sandbox, "b");
        sandbox.git(&["switch", "-qc", "undo"]);
        sandbox.git(&["revert", "--no-edit", "HEAD"]);
        gate(&sandbox, GATE)
            .exits(1)
            .on_stdout("loopgen audit repair");
        loopgen(&sandbox, mend)
            .exits(0)
            .on_stdout("put back 1 entry");
        sandbox.commit("Put it back");
        gate(&sandbox, GATE).exits(0);
    }
}

#[test]
fn a_conflict_in_the_ledger_or_the_manifest_is_repaired() {
    let sandbox = project();
    sandbox
        .run(&["apply", "--yes", "--adapters", "skills"])
        .exits(0);
    work(&sandbox, "a");
    sandbox.write(".git/info/attributes", "* !merge\n");
    for branch in ["one", "two"] {
        sandbox.replace(LOOP_FILE, "Make it work.", &format!("Do {branch}."));
        sandbox.run(&["apply", "--yes"]).exits(0);
        work(&sandbox, branch);
        sandbox.git(&["branch", branch]);
        sandbox.git(&["reset", "-q", "--hard", "HEAD~1"]);
    }
    sandbox.git(&["merge", "-q", "one"]);
    sandbox
        .finish(sandbox.command("git").args(["merge", "two"]))
        .exits(1);
    sandbox.git(&["checkout", "--theirs", ".", ":!*.json", ":!*.jsonl"]);
    loopgen(&sandbox, "audit repair")
        .exits(0)
        .on_stdout("in the manifest")
        .on_stdout(LEDGER);
    assert_eq!(runs(&sandbox, "").len(), 3);
    assert!(!sandbox.git(&["ls-files", "--unmerged"]).contains(".json"));
    sandbox.run(&["apply", "--yes"]).exits(0);
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn only_what_judges_is_a_rule() {
    let sandbox = on_a_branch();
    sandbox.replace(
        LOOP_FILE,
        "goal: Make it work.",
        "goal: Make it hum.\n    actions: [Hum.]",
    );
    work(&sandbox, "a");
    on_main(&sandbox, || {
        sandbox.replace(LOOP_FILE, "id: fix", "id: fix\n    title: Fixing");
    });
    gate(&sandbox, GATE)
        .exits(0)
        .on_stdout("note  the branch is 1 commit behind main");
    gate(&sandbox, &format!("{GATE} --require-up-to-date"))
        .exits(1)
        .on_stdout("merge or rebase onto main");
}

#[test]
fn another_run_answers_for_a_loop_unless_its_rules_were_milder() {
    for (own, code) in [
        ("checks: [test], onWeakening: fail }", 0),
        ("checks: [test], commands: [ls] }", 1),
        ("checks: [test], requireFailingTest: true }", 1),
        (
            "checks: [test] }\n    permissions: { forbiddenPaths: [vendor/] }",
            1,
        ),
    ] {
        let sandbox = on_a_branch();
        on_main(&sandbox, || {
            sandbox.replace(LOOP_FILE, "checks: [test] }", own);
        });
        sandbox.git(&["merge", "-q", "main"]);
        let chat = Chat::start(&sandbox, "a");
        chat.run("echo more >> app.txt");
        chat.stops_with("PASS");
        sandbox.commit("Work");
        let ran = gate(&sandbox, GATE).exits(code);
        assert_eq!(
            ran.stdout.contains("in a run of change (Test with claude"),
            code == 0,
            "{ran}"
        );
    }
}

#[test]
fn a_conversation_does_not_answer_for_tests_that_it_found_edited() {
    let sandbox = with_edited_expectation("");
    let chat = Chat::start(&sandbox, "a");
    chat.run("echo note > notes.txt");
    chat.stops_with("PASS");
    sandbox.commit("Work");
    gate(&sandbox, GATE)
        .exits(1)
        .on_stdout("no run held it to the target's");
}

#[test]
fn a_laptop_gets_the_answer_that_ci_would() {
    let sandbox = on_a_branch();
    sandbox.git(&["worktree", "add", "-q", "--detach", ".claude/worktrees/one"]);
    sandbox.write("notes.txt", "stray");
    loopgen(&sandbox, "run fix")
        .exits(0)
        .on_stdout("untracked files were tested too (notes.txt)");
    sandbox.git(&["add", ".loopgen"]);
    sandbox.git(&["commit", "-qm", "Run"]);
    for flags in [GATE.to_owned(), format!("{GATE} --commit HEAD")] {
        gate(&sandbox, &flags)
            .exits(1)
            .on_stdout("tested but not committed\n        notes.txt");
    }
    sandbox.git(&["add", "notes.txt"]);
    gate(&sandbox, GATE)
        .exits(1)
        .on_stdout("tested but not committed");
    sandbox.git(&["commit", "-qm", "Notes"]);
    sandbox.write("scratch.txt", "stray");
    gate(&sandbox, GATE).exits(0).on_stdout("scratch.txt");
}

#[test]
fn a_forges_merge_has_its_branchs_pass_and_one_with_more_in_it_has_not() {
    let sandbox = on_a_branch();
    work(&sandbox, "a");
    on_main(&sandbox, || sandbox.write("b", "new"));
    sandbox.git(&["switch", "-q", "--detach", "main"]);
    sandbox.git(&["merge", "-q", "--no-edit", "work"]);
    gate(&sandbox, GATE).exits(0).on_stdout("behind main");
    gate(&sandbox, &format!("{GATE} --require-up-to-date")).exits(1);
    sandbox.write("app.txt", "broken");
    sandbox.git(&["commit", "-qa", "--amend", "--no-edit"]);
    gate(&sandbox, GATE).exits(1);
}

#[test]
fn a_release_lists_each_commit_with_its_evidence() {
    let sandbox = with_edited_expectation("");
    sandbox.git(&["tag", "v1"]);
    sandbox.run(&["run"]).exits(3);
    sandbox
        .run(&["decide", &till::gate(&sandbox), "approve"])
        .exits(0);
    sandbox.commit("Quadruple");
    sandbox.git(&["switch", "-qc", "merged", "v1"]);
    sandbox.replace(till::CODE, "* 4", "* 3");
    work(&sandbox, "more");
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.write("direct", "new");
    sandbox.commit("Direct");
    sandbox.git(&["merge", "-q", "--squash", "work"]);
    sandbox.commit("Quadruple (#1)");
    sandbox.git(&["tag", "v2"]);
    sandbox.git(&["merge", "-q", "-m", "Merge pull request #2", "merged"]);

    let listed = |range: &str| -> Value {
        let all = loopgen(&sandbox, &format!("audit commits {range} --json"))
            .exits(0)
            .json();
        let row = |it: &Value| json!([it["pullRequest"], it["tested"], it["approvals"][0]["by"]]);
        all["commits"].as_array().unwrap().iter().map(row).collect()
    };
    assert_eq!(
        listed("v1"),
        json!([
            ["#2", "branch", null],
            ["#1", "branch", "Test"],
            [null, null, null]
        ])
    );
    loopgen(&sandbox, "audit commits v1..v2").on_stdout("With a pass: 1 of 2 commits.");
    loopgen(&sandbox, "audit commits v1..nowhere").exits(2);
    assert_eq!(runs(&sandbox, "--since v2").len(), 1);
    assert_eq!(runs(&sandbox, "--failed")[0]["result"], "waiting");
    let hash = runs(&sandbox, "--since v1 -n 2")[1]["hash"]
        .as_str()
        .unwrap()
        .to_owned();
    loopgen(&sandbox, &format!("audit show {}", &hash[..8]))
        .exits(0)
        .on_stdout("approved by Test");
    loopgen(&sandbox, "audit show 00000000")
        .exits(2)
        .on_stderr("no entry");
}

#[test]
fn a_rebased_pull_request_is_listed_with_its_last_commits_pass() {
    let sandbox = on_a_branch();
    sandbox.write("a", "new");
    sandbox.commit("Begin");
    work(&sandbox, "b");
    on_main(&sandbox, || sandbox.write("c", "new"));
    sandbox.git(&["rebase", "-q", "main"]);
    let listed = loopgen(&sandbox, "audit commits main~1").exits(0);
    listed
        .on_stdout("on its branch")
        .on_stdout("with a later commit")
        .on_stdout("2 of 3");
}

#[test]
fn a_loop_that_expires_leaves_an_entry() {
    let sandbox = project();
    let mut begin = sandbox.loopgen(&["begin", "fix"]);
    begin.envs([
        ("LOOPGEN_NOW", "2026-03-10T12:00:00Z"),
        ("CODEX_THREAD_ID", "t-1"),
    ]);
    sandbox.finish(&mut begin).exits(0);
    at(&sandbox, "2026-03-11T12:00:00Z", "run tidy").exits(0);
    let expired = &runs(&sandbox, "--loop fix")[0];
    assert_eq!(
        json!([
            expired["failures"][0]["kind"],
            expired["actor"]["conversation"]
        ]),
        json!(["expired", "t-1"])
    );
}
