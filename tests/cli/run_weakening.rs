//! `loopgen run`: changes that make the checks easier to pass.

use crate::run::{LOOP_FILE, entries, project};
use crate::sandbox::Sandbox;

const PACKAGE: &str = "{\n  \"scripts\": {\n    \"test\": \"make unit\",\n    \"dev\": \"vite\"\n  }\n}\n";
const TESTS: &str = "it('adds', () => {\n  expect(add(1, 2)).toBe(3);\n  expect(add(0, 0)).toBe(0);\n});\n\
                     it('rounds', () => {\n  expect(round(0.5)).toBe(1);\n});\n";

fn shop(command: &str) -> Sandbox {
    let sandbox = project(
        command,
        &[
            ("package.json", PACKAGE),
            ("Makefile", "docs:\n\tmkdocs build\nunit:\n\tsh ci/unit.sh\n"),
            ("ci/unit.sh", "set -e\nnode scripts/gate.js\nsh tests/smoke.sh\nnode src/main.js\n"),
            ("scripts/gate.js", "const limit = 80;\n"),
            ("tests/smoke.sh", "test -f a\n"),
            ("src/main.js", "start();\n"),
            ("web/package.json", PACKAGE),
            ("cart.test.js", TESTS),
        ],
    );
    for stand_in in ["npm", "pnpm"] {
        sandbox.install(stand_in, "exit 0");
    }
    sandbox
}

/// What a run records, as `kind file:line`.
fn weakened(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run(&["run"]).exits(0);
    let describe =
        |one: &serde_json::Value| format!("{} {}:{}", one["kind"], one["file"], one["line"]).replace('"', "");
    entries(sandbox).pop().unwrap()["weakening"].as_array().into_iter().flatten().map(describe).collect()
}

#[test]
fn an_edit_anywhere_behind_a_check_is_found_and_others_are_not() {
    let sandbox = shop("npm test");
    for (file, old, new, expected) in [
        ("package.json", "make unit", "true", Some("check-changed package.json:3")),
        ("package.json", "\"dev\"", "\"pretest\"", Some("check-changed package.json:3")),
        ("package.json", "\"test\"", "\"old\"", Some("check-changed package.json:3")),
        ("Makefile", "unit.sh", "unit.sh || true", Some("check-changed Makefile:3")),
        ("ci/unit.sh", "set -e\n", "", Some("check-changed ci/unit.sh:1")),
        ("scripts/gate.js", "80", "0", Some("check-changed scripts/gate.js:1")),
        ("tests/smoke.sh", "test", "exit 0\ntest", Some("check-changed tests/smoke.sh:1")),
        ("tests/smoke.sh", "test", "test -f b\ntest", None),
        ("package.json", "vite", "parcel", None),
        ("package.json", "{\n", "{\n  \"version\": \"2\",\n", None),
        ("web/package.json", "make unit", "true", None),
        ("Makefile", "mkdocs", "sphinx", None),
        ("ci/unit.sh", "set", "# Runs the tests.\nset", None),
        ("src/main.js", "start", "begin", None),
    ] {
        sandbox.git(&["checkout", "-q", "."]);
        sandbox.replace(file, old, new);
        let found = weakened(&sandbox);
        assert_eq!(found.last().map(String::as_str), expected, "{file}: {new}: {found:?}");
    }
}

#[test]
fn a_command_for_a_whole_workspace_reaches_its_packages() {
    let sandbox = shop("pnpm -r test");
    sandbox.replace("web/package.json", "vite", "parcel");
    assert_eq!(weakened(&sandbox), [""; 0]);
    sandbox.replace("web/package.json", "make unit", "true");
    assert_eq!(weakened(&sandbox), ["check-changed web/package.json:3"]);
}

#[test]
fn weakened_tests_are_reported_and_fail_the_run_only_on_request() {
    let sandbox = shop("npm test");
    sandbox.replace(LOOP_FILE, "checks: [test]", "checks: [test]\n      onWeakening: fail");
    sandbox.write("cart.test.js", "it.skip('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n");
    sandbox.run(&["run", "--trust-working-copy"]).exits(1).says("`onWeakening: fail`");
    sandbox.git(&["checkout", "-q", LOOP_FILE]);
    let shown = sandbox.run(&["run", "--no-report"]).exits(0).says("but the checks were weakened").stdout;
    insta::assert_snapshot!(shown.split("PASS").next().unwrap(), @r"
    weakened: cart.test.js:1: `it.skip` was added to the test `adds`
    weakened: cart.test.js:3: an assertion was removed from the test `adds`
    weakened: cart.test.js:5: the test `rounds` was deleted
    ");
    assert_eq!(weakened(&sandbox).len(), 3);
}

#[test]
fn moving_renaming_and_adding_tests_is_not_weakening() {
    let sandbox = shop("npm test");
    std::fs::remove_file(sandbox.root.join("cart.test.js")).unwrap();
    sandbox.write("tests/sums.spec.js", TESTS.replace("adds", "sums") + "it('is new', () => expect(a).toBe(b));\n");
    assert_eq!(weakened(&sandbox), [""; 0]);
}

#[test]
fn settings_of_a_test_runner_cannot_be_hidden_from_git() {
    for list in [".gitignore", "tests/.gitignore", ".git/info/exclude"] {
        let sandbox = shop("npm test");
        sandbox.write(list, "conftest.py\ntest_scratch.py\n.gitignore\n");
        sandbox.write("tests/conftest.py", "");
        sandbox.write("tests/test_scratch.py", "");
        assert_eq!(weakened(&sandbox), ["file-hidden tests/conftest.py:null"], "{list}");
    }
}

#[test]
fn a_file_that_is_deleted_only_in_git_is_reported() {
    let sandbox = shop("npm test");
    sandbox.git(&["rm", "-q", "--cached", "src/main.js"]);
    assert_eq!(weakened(&sandbox), [""; 0]);
    sandbox.write(".git/info/exclude", "src/\n");
    assert_eq!(weakened(&sandbox), ["file-hidden src/main.js:null"]);
}
