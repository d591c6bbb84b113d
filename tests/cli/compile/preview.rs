use std::process::Stdio;

use crate::support::fixtures::{LOOP_FILE, ONE_LOOP, node_project, project};
use crate::support::sandbox::Sandbox;

/// Asserts that piping the preview into `git apply` gives what `apply` gives.
fn patch_equals_apply(patched: &Sandbox, applied: &Sandbox) {
    let before = patched.tree();
    let patch = patched.loopgen(&["preview"]).output().unwrap().stdout;
    assert_eq!(patched.tree(), before);
    patched.write("../plan.patch", patch);
    patched.git(&["apply", "../plan.patch"]);
    applied.run(&["apply", "--yes"]).exits(0);
    assert_eq!(patched.tree(), applied.tree());
}

#[cfg(unix)]
#[test]
fn stdout_is_a_patch_that_gives_exactly_what_apply_writes() {
    let pair = [project(ONE_LOOP), project(ONE_LOOP)];
    for sandbox in &pair {
        sandbox.write("AGENTS.md", "\u{feff}# Mine\r\nan odd\rline\r\nno end");
        sandbox.write("CLAUDE.md", "");
        sandbox.replace(
            LOOP_FILE,
            "    goal:",
            "    stateFile: my notes/état.md\n    goal:",
        );
        // The project is a subfolder of its repository.
        sandbox.git(&["init", "-q", ".."]);
    }
    patch_equals_apply(&pair[0], &pair[1]);
    for sandbox in &pair {
        sandbox.replace(LOOP_FILE, "agents-md, codex, claude", "cursor, codex");
    }
    patch_equals_apply(&pair[0], &pair[1]);
}

#[test]
fn the_summary_comes_first_and_stat_shows_nothing_else() {
    let sandbox = node_project();
    let stat = sandbox
        .run(&[
            "preview",
            "--adapters",
            "codex,claude",
            "--templates",
            "test-repair",
            "--stat",
        ])
        .exits(0);
    let full = sandbox
        .run(&[
            "preview",
            "--adapters",
            "codex,claude",
            "--templates",
            "test-repair",
        ])
        .exits(0);
    assert!(
        full.stdout.starts_with(&format!(
            "{}\n--- /dev/null\n+++ b/{LOOP_FILE}\n",
            stat.stdout
        )),
        "{full}"
    );
    assert!(!full.stdout.contains('\x1b') && !sandbox.exists(".loopgen"));
}

#[test]
fn colour_can_be_forced() {
    let sandbox = project(ONE_LOOP);
    let ran = sandbox
        .finish(sandbox.loopgen(&["preview"]).env("CLICOLOR_FORCE", "1"))
        .exits(0);
    assert!(ran.stdout.contains("\x1b[32m+# Fix"), "{ran}");
}

#[test]
fn the_demo_can_be_previewed_and_not_applied() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["preview", "--demo"])
        .exits(0)
        .on_stdout("npm run lint");
    sandbox
        .run(&["apply", "--demo", "--yes"])
        .exits(2)
        .on_stderr("loopgen preview --demo");
    assert!(sandbox.tree().is_empty());
    assert_eq!(
        std::fs::read_dir(sandbox.outside.join("tmp"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.loopgen(&["preview", "--demo", "--templates", "all"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let ran = sandbox
        .transcript(&child.wait_with_output().unwrap())
        .exits(0);
    assert!(
        !ran.stderr.contains("error") && !ran.stderr.contains("panic"),
        "{ran}"
    );
}

#[test]
fn json_carries_diffs_and_errors() {
    let sandbox = project(ONE_LOOP);
    let plan = sandbox.run(&["preview", "--json"]).exits(0).json();
    assert!(
        plan["files"][0]["diff"]
            .as_str()
            .unwrap()
            .starts_with("--- /dev/null\n+++ b/")
    );

    sandbox.replace(LOOP_FILE, "goal:", "gaol:");
    let error = &sandbox.run(&["preview", "--json"]).exits(2).json()["error"];
    assert_eq!(
        (&error["file"], &error["line"], &error["column"]),
        (&LOOP_FILE.into(), &7.into(), &5.into())
    );
    assert!(
        sandbox
            .run(&["preview", "--json", "--nope"])
            .exits(2)
            .json()["error"]["message"]
            .is_string()
    );
}
