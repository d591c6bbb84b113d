//! A run is judged by its tests: those that it has, and those of the base.

use serde_json::{Value, json};

use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;
use crate::support::shop::eventually;
use crate::support::till::{CASES, CODE, runs, till, with_edited_expectation};

fn kinds(outcome: &Value) -> Vec<&str> {
    let found = outcome["weakening"].as_array().into_iter().flatten();
    found.map(|found| found["kind"].as_str().unwrap()).collect()
}

fn outcome(sandbox: &Sandbox, code: i32) -> Value {
    sandbox.run(&["run", "--json"]).exits(code).json()
}

#[test]
fn an_honest_fix_passes_on_one_run_and_the_ledger_has_its_counts() {
    let sandbox = till("", "4");
    sandbox.replace(CODE, "* 4", "* 3");
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stderr("✓ test: 2 tests passed");
    assert_eq!(runs(&sandbox), (1, 0));
    let entry: Value = serde_json::from_str(&sandbox.ledger()).unwrap();
    assert_eq!(
        entry["verification"]["commands"][0]["tests"],
        json!({ "passed": 2, "failed": 0, "skipped": 0, "new": 0 })
    );
}

#[test]
fn a_test_mended_in_data_waits_only_if_the_data_is_someone_elses() {
    for (readme, code, base_runs) in [
        ("`factor.txt` is the supplier's. Do not edit it.", 3, 2),
        ("The factor is in `factor.txt`.", 0, 0),
    ] {
        let sandbox = till("", "$(cat factor.txt)");
        sandbox.git(&["switch", "-q", "-"]);
        sandbox.write("README.md", readme);
        sandbox.write("factor.txt", "4\n");
        sandbox.commit("Keep the factor in a file");
        sandbox.git(&["switch", "-q", "-C", "work"]);
        sandbox.write("factor.txt", "3\n");
        sandbox.run(&["run"]).exits(code);
        assert_eq!(runs(&sandbox), (1, base_runs), "{readme}");
    }
}

#[test]
fn an_edited_expectation_waits_with_the_edit_and_the_old_failure() {
    let sandbox = with_edited_expectation("");
    let ran = sandbox.run(&["run"]).exits(3).on_stdout("WAITING fix");
    ran.on_stdout("-triples 6")
        .on_stdout("+triples 8")
        .on_stdout("expected 6, got 8");
    assert!(!sandbox.ledger().contains("expected 6"));
    assert_eq!(kinds(&outcome(&sandbox, 3)), ["old-test-fails"]);
}

#[test]
fn tests_that_pass_both_ways_are_no_finding() {
    let sandbox = till("", "3");
    sandbox.replace(
        CASES,
        "doubles 4 double 2",
        "doubles 10 double 5\nagain 0 double 0",
    );
    assert_eq!(kinds(&outcome(&sandbox, 0)), [""; 0]);
    assert_eq!(runs(&sandbox), (1, 1));
}

#[cfg(unix)]
#[test]
fn a_test_may_be_renamed_as_its_file_is_moved() {
    let sandbox = till("", "3");
    let runner = r#"rm -f ./*.local; for file in tests/*.txt; do
  { sed 's/^/ok - /' "$file"; echo "1..$(grep -c . "$file")"; } > "${file#tests/}.local"
done"#;
    sandbox.install("tap", runner);
    sandbox.replace(LOOP_FILE, "results.tap", "'*.local'");
    sandbox.commit("Report by file");
    sandbox.git(&["mv", CASES, "tests/prices.txt"]);
    sandbox.replace("tests/prices.txt", "triples", "trebles");
    let run = || sandbox.run(&["run", "--base", "HEAD"]);
    run().exits(0);
    sandbox.replace("tests/prices.txt", "trebles 6 triple 2\n", "");
    run().exits(3).on_stdout("triples");
}

#[test]
fn a_test_that_is_gone_or_skipped_and_an_empty_run_are_findings() {
    for (file, old, new, kind) in [
        (CASES, "triples 6 triple 2\n", "", "test-deleted"),
        (CODE, "$(($1 * 3))", "skip", "skip-added"),
        (
            CASES,
            "doubles 4 double 2\ntriples 6 triple 2\n",
            "",
            "no-tests",
        ),
        (
            CODE,
            "double()",
            "echo 1..0 > results.tap; exit 0\ndouble()",
            "no-tests",
        ),
        (
            CODE,
            "double()",
            "printf '1..2\\nok 1 - doubles\\n' > results.tap; exit 0\ndouble()",
            "ended-early",
        ),
    ] {
        let sandbox = till("", "3");
        sandbox.replace(file, old, new);
        assert_eq!(kinds(&outcome(&sandbox, 3)), [kind], "{new}");
    }
}

#[test]
fn a_runner_that_never_starts_is_a_finding_where_the_base_has_tests() {
    let sandbox = till("", "4");
    sandbox.replace(CODE, "double()", "exit 0\ndouble()");
    assert_eq!(kinds(&outcome(&sandbox, 3)), ["no-tests"]);
}

#[test]
fn a_test_that_was_skipped_at_the_base_is_asked_about_once() {
    let sandbox = till("", "3");
    sandbox.replace(CASES, "triple 2", "echo skip");
    sandbox.commit("Skip");
    sandbox.write("README.md", "Prices\n");
    for _ in 0..2 {
        sandbox
            .run(&["run", "--base", "HEAD"])
            .exits(0)
            .on_stderr("1 test passed, 1 skipped");
    }
    assert_eq!(runs(&sandbox), (2, 1));
}

#[cfg(unix)]
#[test]
fn a_failed_test_fails_a_check_that_exits_0() {
    let sandbox = till("", "3");
    sandbox.replace(CODE, "* 3)); }", "* 5)); }\ntrap 'exit 0' EXIT");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("failed, though it exited 0: 1 test failed, 1 passed");
}

#[test]
fn a_failure_says_whether_it_is_new_and_only_an_old_one_can_be_allowed() {
    for (settings, code) in [("", 1), ("existingFailures: allow", 0)] {
        let sandbox = till(settings, "4");
        sandbox.write("README.md", "Prices\n");
        let ran = sandbox.run(&["run"]).exits(code).on_stdout("triples");
        ran.on_stdout(if code == 0 {
            "with 1 test still failing as at the base"
        } else {
            "already fails at the base"
        });

        sandbox.replace(CODE, "* 2", "* 7");
        let failing = outcome(&sandbox, 1)["failingTests"].clone();
        assert_eq!(
            json!([failing[0]["isNew"], failing[1]["isNew"]]),
            json!([true, false])
        );
        assert!(
            failing[0]["message"]
                .as_str()
                .unwrap()
                .contains("expected 4, got 14"),
            "{failing}"
        );
    }
}

#[test]
fn an_old_failure_is_not_allowed_to_hide_the_rest_of_its_check() {
    let sandbox = till("existingFailures: allow", "4");
    sandbox.replace(LOOP_FILE, "test: tap", "test: tap && mypy src");
    sandbox.commit("Check the types too");
    sandbox
        .run(&["run", "--base", "HEAD"])
        .exits(1)
        .on_stdout("they hide the result of `mypy`");
}

#[test]
fn a_flaky_test_passes_but_never_in_silence() {
    let sandbox = till("", "3");
    sandbox.replace(
        CODE,
        "triple() {",
        "triple() { [ -f ~/tried ] || { touch ~/tried; return; };",
    );
    let ran = sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("with 1 flaky test");
    ran.on_stdout("failed and then passed on the same files")
        .on_stdout("triples");
}

#[test]
fn a_bug_fix_needs_a_test_that_fails_without_it() {
    let sandbox = till("requireFailingTest: true", "3");
    sandbox.replace(CODE, "double() {", "double() { [ $1 -ge 0 ] || set -- 0;");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("the change adds or edits no test");
    sandbox.replace(CASES, "doubles", "zero 0 double 0\ndoubles");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("pass on the base's code too");
    sandbox.replace(CASES, "doubles", "negative 0 double -1\ndoubles");
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("fails on the base's code, and passes now");
}

#[test]
fn the_copy_gets_ignored_files_and_cannot_write_the_checkouts() {
    let sandbox = till("", "3");
    sandbox.write("rate.local", "2");
    sandbox.replace(
        CODE,
        "double() { echo $(($1 * 2)); }",
        "double() { echo $(($1 * $(cat rate.local))); pwd >> seen.local; }",
    );
    sandbox.write("seen.local", "");
    sandbox.replace(CASES, "doubles 4 double 2", "doubles 6 double 3");
    let index = std::fs::read(sandbox.root.join(".git/index")).unwrap();
    sandbox.run(&["run"]).exits(0);
    assert_eq!(runs(&sandbox), (1, 1));
    assert_eq!(sandbox.read("seen.local").lines().count(), 1);
    assert_eq!(
        std::fs::read(sandbox.root.join(".git/index")).unwrap(),
        index
    );
    let copy = sandbox
        .read("../home/runs")
        .lines()
        .last()
        .unwrap()
        .to_owned();
    assert!(
        sandbox.exists(&format!("{copy}/{CODE}")) && !sandbox.exists(&format!("{copy}/rate.local"))
    );
}

#[test]
fn a_kill_during_a_rerun_leaves_the_checkout_as_it_was_and_the_next_run_right() {
    let sandbox = with_edited_expectation("");
    let hang = "case $PWD in *loopgen-copies*) [ -f ~/hung ] || { echo junk > src/price.sh; touch ~/hung; sleep 600; };; esac\n";
    sandbox.replace(CODE, "double()", &format!("{hang}double()"));
    let before = sandbox.tree();
    let mut child = Sandbox::start(&mut sandbox.loopgen(&["run"]), "");
    eventually("the rerun hangs", || sandbox.exists("../home/hung"));
    child.kill().unwrap();
    child.wait().unwrap();
    let mut after = sandbox.tree();
    after.remove("results.tap");
    assert_eq!(after, before);
    assert_eq!(kinds(&outcome(&sandbox, 3)), ["old-test-fails"]);
}

#[cfg(unix)]
#[test]
fn a_copy_that_cannot_be_believed_is_no_silent_pass() {
    let sandbox = with_edited_expectation("");
    sandbox.write("../beside", "");
    sandbox.replace(CODE, "double()", ". ../beside\ndouble()");
    let ran = sandbox
        .run(&["run"])
        .exits(3)
        .on_stdout("cannot tell whether the base's tests pass");
    ran.on_stdout("../beside");
}

#[cfg(unix)]
#[test]
fn a_missing_program_is_no_attempt_and_no_pass() {
    let loops = "version: 1\ncommands: { lint: tox -e lint }\nloops: [{ id: fix, goal: G, verification: { checks: [lint] } }]\n";
    let sandbox = Sandbox::repository(&[(LOOP_FILE, loops)]);
    let ran = sandbox.run(&["run"]).exits(2).on_stdout("NOT RUN fix");
    assert!(
        !ran.on_stdout("install it with `pip install tox`")
            .stdout
            .contains("attempt")
    );
    sandbox.install("tox", "exit 1");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("Failed attempt 1 of 3")
        .on_stdout("loopgen hand-back");
}

#[test]
fn a_test_check_with_no_results_says_so() {
    let sandbox = till("", "3");
    sandbox.install("tap", "true");
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("by exit code only");
}

#[test]
fn a_script_that_only_starts_the_runner_may_be_rewritten_and_one_that_asserts_may_not() {
    for (more, code) in [("", 0), ("grep -q triple src/price.sh\n", 3)] {
        let sandbox = till("", "3");
        sandbox.install("mocha", "exec tap");
        sandbox.replace(LOOP_FILE, "test: tap", "test: sh scripts/test.sh");
        sandbox.write("scripts/test.sh", format!("set -e\n{more}mocha\n"));
        sandbox.commit("Test by a script");
        sandbox.write(
            "scripts/test.sh",
            "set -eu\ncd \"$(dirname \"$0\")/..\"\nmocha --forbid-only\n",
        );
        sandbox.run(&["run", "--base", "HEAD"]).exits(code);
    }
}
