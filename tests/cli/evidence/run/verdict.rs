//! `loopgen run`: running the checks, and what is shown and recorded.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::sandbox::{Ran, Sandbox};

pub(crate) const LOOP_FILE: &str = ".loopgen/loopgen.loop.yaml";
pub(crate) const LEDGER: &str = ".loopgen/audit.jsonl";

/// A loop file with one loop, `fix`, whose check `test` is `command`. `more` are further keys of
/// the loop.
pub(crate) fn loop_file(command: &str, more: &str) -> String {
    let command = json!(command);
    format!(
        "version: 1\ncommands:\n  test: {command}\nloops:\n  - id: fix\n    goal: Fix it.\n    \
         {more}\n    verification:\n      checks: [test]\n"
    )
}

/// A repository with that loop and these files committed.
pub(crate) fn project(command: &str, files: &[(&str, &str)]) -> Sandbox {
    Sandbox::repository(&[&[(LOOP_FILE, loop_file(command, "").as_str())], files].concat())
}

pub(crate) fn entries(sandbox: &Sandbox) -> Vec<Value> {
    sandbox
        .ledger()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The tree that a passing run certifies.
#[track_caller]
pub(crate) fn certified(sandbox: &Sandbox) -> String {
    sandbox.run(&["run", "fix", "--json"]).exits(0).json()["git"]["tree"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// Text without what differs from run to run.
pub(crate) fn steady(text: impl std::fmt::Display) -> String {
    let changing = [
        (r"\d{8}-\d{6}", "[TIME]"),
        (r"[\d-]{10} [\d:]{5}", "[TIME]"),
        (r"\b[0-9a-f]{10,}\b", "[ID]"),
        (r"\d+\.\ds", "0.0s"),
        (r"Test@[^,]+", "Test@[HOST]"),
    ];
    changing.iter().fold(text.to_string(), |text, (old, new)| {
        regex::Regex::new(old)
            .unwrap()
            .replace_all(&text, *new)
            .into()
    })
}

fn report(sandbox: &Sandbox, ran: &Ran) -> String {
    sandbox.read(ran.json()["report"].as_str().unwrap())
}

#[test]
fn a_pass_is_shown_and_recorded() {
    let sandbox = project("grep -q fixed a.txt", &[("a.txt", "broken\n")]);
    sandbox.write("a.txt", "fixed\n");
    sandbox.write("new.txt", "");
    insta::assert_snapshot!(steady(sandbox.run(&["run"])), @r"
    exit 0
    --- stdout
    note: `test` was judged by exit code only; for results by test, name its report in `testReports`
    note: untracked files were tested too (new.txt); the pass holds for a commit that has them all
    PASS fix: 1 check passed on tree [ID]
    Report: .loopgen/reports/fix-[TIME]-[ID].md
    --- stderr
    Verifying fix against HEAD ([ID])
      $ grep -q fixed a.txt
      ✓ test passed (0.0s)
    ");
    let entry = &entries(&sandbox)[0];
    assert_eq!(
        (&entry["passed"], &entry["loop"]["source"]),
        (&json!(true), &json!("base"))
    );
    assert_eq!(entry["git"]["clean"], false);
    assert_eq!(entry["changedFiles"]["tracked"], json!(["a.txt"]));
    assert_eq!(entry["changedFiles"]["untracked"], json!(["new.txt"]));
    assert!(
        steady(sandbox.read(".loopgen/state/fix.md"))
            .ends_with("\n- [TIME] UTC PASS: `test` [entry [ID]]\n")
    );
    assert_eq!(
        sandbox.git(&["status", "--short", "--ignored", ".loopgen/reports"]),
        "!! .loopgen/reports/"
    );
}

#[test]
fn a_failure_shows_its_tail_and_every_check_runs() {
    let sandbox = project("echo expected 3; echo '```got 4' >&2; exit 7", &[]);
    sandbox.replace(
        LOOP_FILE,
        "checks: [test]",
        "checks: [test]\n      commands: [ls -d .]",
    );
    sandbox.replace(LOOP_FILE, "; echo '", "; sleep 0.2; echo '");
    sandbox.commit("Add a command");
    sandbox.write(".env", "");
    insta::assert_snapshot!(steady(sandbox.run(&["run", "fix"])), @r#"
    exit 1
    --- stdout
    The output of `test` ends:
      | expected 3
      | ```got 4
    FAIL fix
      - `test` failed with exit 7
      - .env is forbidden by `.env`, and was added
    Failed attempt 1 of 3.
    If the task cannot be done, the tests contradict it or a person must decide, run `loopgen hand-back "REASON"` and stop.
    Report: .loopgen/reports/fix-[TIME]-[ID].md
    --- stderr
    Verifying fix against HEAD ([ID])
      $ echo expected 3; sleep 0.2; echo '```got 4' >&2; exit 7
      ✗ test failed with exit 7 (0.0s)
      $ ls -d .
      ✓ passed (0.0s)
    "#);
    insta::assert_snapshot!(steady(report(&sandbox, &sandbox.run(&["run", "--json"]))), @r"
    # FAIL: Fix

    Fix it.

    - Loop: `fix`, as it was committed (hash `[ID]`)
    - Tree: `[ID]`
    - Base: `[ID]` (HEAD)
    - Change: 1 file changed, 0 insertions(+), 0 deletions(-)
    - Run: [TIME] UTC, by Test@[HOST], in referee mode
    - Ledger entry: `[ID]`

    ## Why it did not pass

    - `test` failed with exit 7
    - .env is forbidden by `.env`, and was added

    ## Checks

    ### test failed with exit 7 (0.0s)

    ````text
    $ echo expected 3; sleep 0.2; echo '```got 4' >&2; exit 7
    expected 3
    ```got 4
    ````

    ### ls -d . passed (0.0s)

    ```text
    $ ls -d .
    .
    ```

    ## Forbidden paths

    - .env is forbidden by `.env`, and was added

    ## Changed files

    - .env (untracked)

    <!-- markdownlint-disable-file -->
    ");
}

#[test]
fn failures_are_counted_up_to_the_limit_and_a_later_run_may_pass() {
    let sandbox = project("test -f done", &[]);
    for said in [
        "Failed attempt 1 of 3",
        "Failed attempt 2 of 3",
        "Stop and ask a person",
        "4 failed runs",
    ] {
        sandbox.run(&["run"]).exits(1).on_stdout(said);
    }
    sandbox.write("done", "");
    sandbox.run(&["run"]).exits(0);
    std::fs::remove_file(sandbox.root.join("done")).unwrap();
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("Failed attempt 1 of 3");
}

#[test]
fn a_draft_never_passes() {
    let loops = "version: 1\nloops:\n- {id: empty, goal: G}\n- {id: held, goal: G, verification: \
                 {commands: [echo], requiresHumanCommandDefinition: true}}\n";
    let sandbox = Sandbox::repository(&[(LOOP_FILE, loops)]);
    for id in ["empty", "held"] {
        sandbox
            .run(&["run", id])
            .exits(1)
            .on_stdout("the loop is a draft");
    }
    sandbox
        .run(&["run"])
        .exits(2)
        .on_stderr("there are 2 loops: empty, held");
    sandbox
        .run(&["run", "hold"])
        .exits(2)
        .on_stderr("did you mean `held`?");
}

#[test]
fn a_dry_run_writes_nothing_and_no_report_writes_no_report() {
    let sandbox = project("echo hello", &[]);
    let before = sandbox.tree();
    sandbox
        .run(&["run", "--dry-run", "-v"])
        .exits(0)
        .on_stderr("    hello\n")
        .on_stdout("nothing was recorded");
    assert_eq!(sandbox.tree(), before);
    sandbox.run(&["run", "--no-report"]).exits(0);
    assert!(sandbox.exists(LEDGER) && !sandbox.exists(".loopgen/reports"));
}

#[test]
fn one_word_may_be_the_folder_and_checks_run_in_the_project() {
    let sandbox = project("test -f top", &[("top", ""), ("fix/inner", "")]);
    sandbox.run(&["run", "."]).exits(0);
    sandbox
        .finish(
            sandbox
                .loopgen(&["run", "fix"])
                .current_dir(sandbox.root.join("fix")),
        )
        .exits(0);
    for args in [&["run", "shop"][..], &["run", "fix", "shop"]] {
        sandbox
            .finish(sandbox.loopgen(args).current_dir(&sandbox.outside))
            .exits(0)
            .on_stdout("Report: shop/.loopgen/");
    }
    sandbox
        .run(&["run", "./nowhere"])
        .exits(2)
        .on_stderr("cannot open ./nowhere");
}

#[test]
fn checks_read_no_input_and_only_the_end_of_a_flood_is_kept() {
    let sandbox = project(
        "cat; yes | head -c 3000000; yes | tr -d '\\n' | head -c 3000000; echo; echo end; exit 1",
        &[],
    );
    let mut child = sandbox
        .loopgen(&["run", "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let _open_input = child.stdin.take();
    let ran = sandbox
        .transcript(&child.wait_with_output().unwrap())
        .exits(1);
    let output = ran.json()["outputs"][0].as_str().unwrap().to_owned();
    assert!(
        output.starts_with("[earlier output was dropped]")
            && output.ends_with("\nend\n")
            && output.len() < 70_000
    );
    assert!(report(&sandbox, &ran).len() < 5000);
}

#[track_caller]
fn assert_ended(sandbox: &Sandbox) {
    let state = std::process::Command::new("/bin/sh")
        .args(["-c", "kill -0 $0 && ! grep -q zombie /proc/$0/status"])
        .arg(sandbox.read("../pid").trim())
        .output();
    assert!(
        !state.unwrap().status.success(),
        "a process outlived the run"
    );
}

#[cfg(unix)]
#[test]
fn a_timeout_ends_the_process_tree_and_is_recorded() {
    let loops = loop_file(
        "sleep 600 & echo $! > ../pid; wait",
        "stopCriteria: {timeoutMinutes: 0.03}",
    );
    let sandbox =
        Sandbox::repository(&[(LOOP_FILE, &(loops + "      commands: [touch ../next]\n"))]);
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("`test` timed out (`timeoutMinutes` is 0.03)");
    assert_eq!(
        entries(&sandbox)[0]["verification"]["commands"][0]["timedOut"],
        true
    );
    assert!(!sandbox.exists("../next"));
    assert_ended(&sandbox);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_process_tree_and_is_recorded() {
    let sandbox = project("sleep 600 & echo $! > ../pid; kill -INT $PPID; wait", &[]);
    sandbox
        .run(&["run"])
        .exits(130)
        .on_stdout("INTERRUPTED fix");
    let entry = &entries(&sandbox)[0];
    assert_eq!(
        (&entry["passed"], &entry["interrupted"]),
        (&json!(false), &json!(true))
    );
    assert_ended(&sandbox);
    assert_eq!(sandbox.outside.join("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn secrets_are_masked_in_all_that_is_shown_or_stored() {
    let check = "printf tok-12; sleep 0.1; echo noise >&2; sleep 0.1; echo 345678; touch \
                 \"$API_TOKEN.pem\"; exit 1";
    let sandbox = project(check, &[]);
    let ran = sandbox
        .finish(
            sandbox
                .loopgen(&["run", "-v"])
                .env("API_TOKEN", "tok-12345678"),
        )
        .exits(1)
        .on_stderr("    ***\n");
    assert!(!ran.to_string().contains("tok-12345678"), "{ran}");
    for (path, content) in sandbox.tree() {
        assert!(
            !String::from_utf8_lossy(&content).contains("tok-12345678"),
            "{path}"
        );
    }
}

#[test]
fn twenty_runs_at_once_give_one_chain_and_lose_no_note() {
    let sandbox = project("true", &[]);
    let start = |_| {
        sandbox
            .loopgen(&["run"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in (0..20).map(start).collect::<Vec<_>>() {
        sandbox
            .transcript(&child.wait_with_output().unwrap())
            .exits(0);
    }
    let entries = entries(&sandbox);
    assert_eq!(entries.len(), 20);
    assert!(
        entries
            .windows(2)
            .all(|two| two[1]["prevHash"] == two[0]["hash"] && two[1]["git"] == two[0]["git"])
    );
    let state = sandbox.read(".loopgen/state/fix.md");
    assert_eq!(
        (
            state.matches("# Fix").count(),
            state.matches("PASS").count()
        ),
        (1, 20)
    );
    assert_eq!(
        sandbox
            .root
            .join(".loopgen/reports")
            .read_dir()
            .unwrap()
            .count(),
        20
    );
}

#[cfg(unix)]
#[test]
fn the_state_file_keeps_its_text_and_line_endings_and_is_never_a_way_into_another_file() {
    let sandbox = project("true", &[("a.txt", "a")]);
    sandbox.write(".loopgen/state/fix.md", "# Mine\r\n\r\nA note");
    sandbox.run(&["run"]).exits(0);
    let state = steady(sandbox.read(".loopgen/state/fix.md"));
    assert_eq!(
        state,
        "# Mine\r\n\r\nA note\r\n- [TIME] UTC PASS: `test` [entry [ID]]\r\n"
    );
    sandbox
        .finish(
            sandbox
                .command("ln")
                .args(["-sf", "../../a.txt", ".loopgen/state/fix.md"]),
        )
        .exits(0);
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("leads through a link to a.txt");
    assert_eq!(sandbox.read("a.txt"), "a");
}

#[test]
fn a_run_that_cannot_be_recorded_does_not_pass() {
    let sandbox = project("true", &[]);
    std::fs::create_dir(sandbox.root.join(LEDGER)).unwrap();
    assert!(
        !sandbox
            .run(&["run"])
            .exits(2)
            .on_stderr(LEDGER)
            .stdout
            .contains("PASS")
    );
}
