//! `loopgen run`: where the base and the rules come from.

use crate::evidence::run::verdict::{LEDGER, LOOP_FILE, certified, entries, loop_file, project};
use crate::support::sandbox::Sandbox;

const VAULT: &str = "permissions: {forbiddenPaths: [vault/]}";

/// A branch that has committed a forbidden file.
fn branch_with_a_secret() -> Sandbox {
    let sandbox = project("true", &[]);
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.write("tls.pem", "");
    sandbox.commit("Add a key");
    sandbox
}

#[test]
fn a_change_cannot_edit_its_own_loop() {
    let sandbox = project("exit 1", &[]);
    sandbox.replace(LOOP_FILE, "exit 1", "exit 0");
    sandbox
        .run(&["run"])
        .exits(2)
        .on_stderr("this change edits the loop `fix` (checks)")
        .on_stderr("--trust-working-copy");
    assert!(!sandbox.exists(LEDGER));
    sandbox
        .run(&["run", "--trust-working-copy"])
        .exits(0)
        .on_stderr("taken on trust");
    assert_eq!(entries(&sandbox)[0]["loop"]["source"], "working-copy");
    sandbox.git(&["switch", "-qc", "work"]);
    sandbox.commit("Make it easy");
    sandbox
        .run(&["run", "--base", "main"])
        .exits(2)
        .on_stderr("edits the loop");
}

#[test]
fn shared_defaults_are_part_of_the_loop_but_layout_and_adapters_are_not() {
    let sandbox = project("true", &[]);
    sandbox.run(&["run"]).exits(0);
    sandbox.replace(
        LOOP_FILE,
        "loops:",
        "# Ours.\nadapters: [cursor]\nloops:\n  - {id: other, goal: More.}",
    );
    sandbox.run(&["run", "fix"]).exits(0);
    assert_eq!(entries(&sandbox)[0]["loop"], entries(&sandbox)[1]["loop"]);
    sandbox.replace(
        LOOP_FILE,
        "loops:",
        "defaults: {permissions: {forbiddenPaths: []}}\nloops:",
    );
    sandbox
        .run(&["run", "fix"])
        .exits(2)
        .on_stderr("(permissions)");
}

#[test]
fn a_new_loop_runs_with_the_deny_lists_of_the_base() {
    let sandbox = project("true", &[]);
    let new = "defaults: {permissions: {forbiddenPaths: []}}\nloops:\n  - {id: new, goal: G, \
               verification: {checks: [test]}}";
    sandbox.replace(LOOP_FILE, "loops:", new);
    sandbox
        .run(&["run", "new"])
        .exits(0)
        .on_stderr("The loop is new since the base");
    assert_eq!(entries(&sandbox)[0]["loop"]["source"], "new");
    sandbox.write(".env", "");
    sandbox
        .run(&["run", "new"])
        .exits(1)
        .on_stdout(".env is forbidden");
}

#[test]
fn renaming_or_removing_a_loop_sheds_no_rule() {
    let sandbox = Sandbox::repository(&[(LOOP_FILE, &loop_file("true", VAULT))]);
    sandbox.write("vault/a", "");
    sandbox.write(
        LOOP_FILE,
        loop_file("true", "").replace("id: fix", "id: mend"),
    );
    sandbox
        .run(&["run", "fix"])
        .exits(2)
        .on_stderr("this change removes the loop `fix`");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("vault/a is forbidden");
    sandbox.replace(LOOP_FILE, "true", "echo");
    sandbox
        .run(&["run"])
        .exits(2)
        .on_stderr("replaces the loop `fix` with `mend`, which has other checks");
    std::fs::remove_file(sandbox.root.join(LOOP_FILE)).unwrap();
    sandbox
        .run(&["run", "fix"])
        .exits(2)
        .on_stderr("there is no .loopgen/loopgen.loop.yaml");
}

#[cfg(unix)]
#[test]
fn a_loop_file_behind_a_link_is_compared_too() {
    let sandbox = Sandbox::with(&[
        ("loops.yaml", &loop_file("exit 1", "")),
        (".loopgen/keep", ""),
    ]);
    std::os::unix::fs::symlink("../loops.yaml", sandbox.root.join(LOOP_FILE)).unwrap();
    sandbox.git(&["init", "-q"]);
    sandbox.commit("Start");
    sandbox.replace("loops.yaml", "exit 1", "exit 0");
    sandbox.run(&["run"]).exits(2).on_stderr("edits the loop");
}

#[test]
fn a_base_whose_loop_file_is_broken_fails_closed() {
    let sandbox = Sandbox::repository(&[(LOOP_FILE, "version: 1\nlops: []\n")]);
    sandbox.write(LOOP_FILE, loop_file("true", ""));
    sandbox
        .run(&["run"])
        .exits(2)
        .on_stderr("its rules are unknown")
        .on_stderr("HEAD:.loopgen/loopgen.loop.yaml:2:1");
    sandbox.run(&["run", "--trust-working-copy"]).exits(0);
}

#[test]
fn another_loops_file_is_no_way_round_the_rules() {
    let sandbox = project(
        "exit 1",
        &[(
            "ci/loops.yaml",
            &loop_file("true", "").replace("id: fix", "id: ci"),
        )],
    );
    sandbox.write("../easy.yaml", loop_file("true", ""));
    sandbox
        .run(&["run", "--loops-file", "../easy.yaml"])
        .exits(2)
        .on_stderr("edits the loop `fix`");
    sandbox
        .run(&["run", "--loops-file", "ci/loops.yaml"])
        .exits(0);
    sandbox.replace("ci/loops.yaml", "true", "echo");
    for path in [
        "ci/loops.yaml",
        "./ci/../ci/loops.yaml",
        "../shop/ci/loops.yaml",
    ] {
        sandbox
            .run(&["run", "--loops-file", path])
            .exits(2)
            .on_stderr("edits the loop `ci`");
    }
    sandbox
        .run(&["run", "--loops-file", "none.yaml"])
        .exits(2)
        .on_stderr("there is no loop file at none.yaml");
}

#[test]
fn a_moved_state_file_is_a_record() {
    let sandbox =
        Sandbox::repository(&[(LOOP_FILE, &loop_file("true", "stateFile: notes/fix.md"))]);
    let first = certified(&sandbox);
    assert!(sandbox.read("notes/fix.md").contains("PASS"));
    assert_eq!(certified(&sandbox), first);
    sandbox.commit("Keep the notes");
    assert_eq!(
        [certified(&sandbox), certified(&sandbox)],
        [first.as_str(); 2]
    );
    assert!(
        entries(&sandbox)
            .iter()
            .all(|entry| entry["git"]["clean"] == true)
    );
}

#[test]
fn naming_a_file_as_a_state_file_hides_nothing() {
    let sandbox = project("true", &[("requirements.txt", "a")]);
    let decoys = "loops:\n  - {id: a, goal: G, stateFile: secrets/a.txt}\n  - {id: b, goal: G, \
                  stateFile: requirements.txt}";
    sandbox.replace(LOOP_FILE, "loops:", decoys);
    sandbox.write("secrets/a.txt", "");
    let ran = sandbox
        .run(&["run", "fix"])
        .exits(1)
        .on_stdout("secrets/a.txt is forbidden");
    ran.on_stdout("requirements.txt: this file was made a state file");
}

#[test]
fn the_base_is_the_merge_base() {
    let sandbox = branch_with_a_secret();
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.write("theirs.pem", "");
    sandbox.commit("Move on");
    sandbox.git(&["switch", "-q", "work"]);
    sandbox.run(&["run", "--base", "HEAD"]).exits(0);
    let ran = sandbox
        .run(&["run", "--base", "main"])
        .exits(1)
        .on_stdout("tls.pem is forbidden");
    assert!(!ran.stdout.contains("theirs.pem"));
    assert_eq!(
        entries(&sandbox)[1]["git"]["shaBefore"],
        sandbox.git(&["rev-parse", "main~"])
    );
}

#[test]
fn a_base_that_is_missing_or_in_doubt_is_an_error() {
    let sandbox = branch_with_a_secret();
    for base in [
        "--base=nope",
        "--base=",
        "--base=--all",
        "--base=main..work",
        "--base=HEAD^{tree}",
        "--base=^main",
    ] {
        sandbox
            .run(&["run", base])
            .exits(2)
            .on_stderr("there is no commit");
    }
    sandbox.git(&["tag", "main"]);
    sandbox
        .run(&["run", "--base", "main"])
        .exits(2)
        .on_stderr("names more than one thing");
    sandbox.git(&["checkout", "-q", "--orphan", "fresh"]);
    sandbox
        .run(&["run"])
        .exits(2)
        .on_stderr("no commit to compare with");
    assert!(!sandbox.exists(LEDGER));
}

#[test]
fn a_replaced_commit_does_not_move_the_base() {
    let sandbox = branch_with_a_secret();
    let twin = sandbox.git(&["commit-tree", "-m", "Twin", "HEAD^{tree}"]);
    sandbox.git(&["replace", "main", &twin]);
    sandbox
        .run(&["run", "--base", "main"])
        .exits(1)
        .on_stdout("tls.pem is forbidden");
}

#[test]
fn in_ci_the_base_is_the_target_of_the_pull_request() {
    let sandbox = branch_with_a_secret();
    for variable in ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] {
        let run = |target| sandbox.finish(sandbox.loopgen(&["run"]).env(variable, target));
        run("main").exits(1).on_stdout("tls.pem is forbidden");
        run("gone").exits(2).on_stderr("target `gone`");
        run("work").exits(0);
        run("").exits(1).on_stdout("tls.pem is forbidden");
    }
}

#[test]
fn a_shallow_clone_is_told_to_fetch() {
    let sandbox = branch_with_a_secret();
    sandbox.git(&[
        "clone",
        "-q",
        "--depth=1",
        "--no-single-branch",
        &format!("file://{}", sandbox.root.display()),
        "../clone",
    ]);
    sandbox.run(&["run", "fix", "../clone"]).exits(0);
    sandbox
        .run(&["run", "fix", "../clone", "--base", "origin/main"])
        .exits(2)
        .on_stderr("git fetch --unshallow");
}
