//! A run checks the packages that a change affects.

use serde_json::json;

use crate::support::chat::Chat;
use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;
use crate::support::workspace::{on_a_branch, ran, settle, workspace};

const ALL: &str = "api:lint ui:test api:test web:test";

/// What runs after an edit of `path`, which is then undone.
#[track_caller]
fn after_editing(sandbox: &Sandbox, path: &str) -> String {
    sandbox.write(path, "edited\n");
    let mut run = sandbox.loopgen(&["run", "--dry-run"]);
    sandbox.finish(run.env("CI", "true")).exits(0);
    sandbox.git(&["stash", "-qu"]);
    ran(sandbox)
}

#[test]
fn a_change_is_checked_where_it_is_and_where_it_is_needed() {
    let sandbox = workspace("");
    for (path, expected) in [
        ("apps/web/code", "web:test"),
        ("packages/ui/new", "ui:test web:test"),
        ("services/api/code", "api:lint api:test"),
        ("shared.lock", ALL),
        ("apps/website/code", ALL),
    ] {
        assert_eq!(after_editing(&sandbox, path), expected, "{path}");
    }
    sandbox.run(&["run"]).exits(0);
    assert_eq!(ran(&sandbox), ALL, "with no change");
}

#[test]
fn the_result_says_what_was_left_out_and_why() {
    let sandbox = workspace("");
    sandbox.write("packages/ui/code", "broken\n");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stderr("✓ web:test passed")
        .on_stdout("`ui:test` failed with exit 1")
        .on_stdout("left out: `lint`, `test` in api, which the change does not affect");
    let entry = sandbox.run(&["run", "--json"]).json();
    assert_eq!(entry["verification"]["affected"], json!(["ui", "web"]));
    assert_eq!(
        entry["verification"]["leftOut"],
        json!([{ "why": "unaffected", "checks": ["lint", "test"], "packages": ["api"] }])
    );
    let id = &entry["hash"].as_str().unwrap()[..10];
    sandbox
        .run(&["audit", "show", id])
        .on_stdout("in api, which");

    ran(&sandbox);
    let entry = sandbox.run(&["run", "--all", "--json"]).exits(1).json();
    assert_eq!(ran(&sandbox), ALL);
    assert!(entry["verification"]["leftOut"].is_null());
    sandbox.write("shared.lock", "2\n");
    sandbox
        .run(&["run"])
        .on_stdout("shared.lock belongs to no package, so all are checked");
}

#[cfg(unix)]
#[test]
fn needs_that_the_loop_file_lacks_count_too() {
    for files in [
        [
            ("services/api/a.js", "require('../../common/x')"),
            ("common/x.js", "require('../packages/ui')"),
        ],
        [
            (
                "services/api/a.js",
                "join(__dirname, '..', '..', 'packages/ui')",
            ),
            ("README", ""),
        ],
        [
            ("services/api/a.py", "ROOT / \"packages/ui/code\""),
            ("README", ""),
        ],
        [
            ("services/api/a.py", "import shop_ui, os"),
            ("packages/ui/shop_ui.py", ""),
        ],
        [
            ("eslint.config.js", "import rules from 'kit';"),
            ("packages/ui/package.json", r#"{"name": "kit"}"#),
        ],
        [
            (
                "services/api/package.json",
                r#"{"dependencies": {"kit": "*"}}"#,
            ),
            ("packages/ui/package.json", r#"{"name": "kit"}"#),
        ],
        [
            ("services/api/a.js", "import x from '@shop/ui/x';"),
            ("packages/ui/package.json", r#"{"name": "@shop/ui"}"#),
        ],
        [
            ("services/api/a.py", "from shop_ui.forms import x"),
            ("packages/ui/src/shop_ui/__init__.py", ""),
        ],
        [
            (
                "services/api/deep/a.js",
                "read('../../../packages/ui/code')",
            ),
            ("README", ""),
        ],
        [
            ("services/api/deep/a.sh", "cat ../../packages/ui/code"),
            ("README", ""),
        ],
    ] {
        let sandbox = workspace("");
        settle(&sandbox, &files);
        let checked = after_editing(&sandbox, "packages/ui/code");
        assert!(checked.contains("api:test"), "{files:?}");
        assert_eq!(after_editing(&sandbox, "apps/web/code"), "web:test");
    }
    let sandbox = workspace("");
    std::os::unix::fs::symlink(
        "../../packages/ui/code",
        sandbox.root.join("services/api/link"),
    )
    .unwrap();
    settle(&sandbox, &[]);
    assert!(after_editing(&sandbox, "packages/ui/code").contains("api:test"));
}

#[test]
fn a_command_of_the_project_that_may_do_more_runs_too() {
    let sandbox = workspace("commands: { lint: probe lint }");
    assert_eq!(
        after_editing(&sandbox, "apps/web/code"),
        "shop:lint web:test"
    );
    sandbox.write("services/api/code", "edited\n");
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("the project's own `lint` ran whole");
    assert_eq!(ran(&sandbox), "shop:lint api:lint api:test");

    for script in [
        "STRICT=1 npm test --workspaces",
        "cross-env TZ=UTC pnpm -r test",
        "pnpm -r test --strict",
        "pnpm -r --workspace-concurrency=1 test",
        "node scripts/more.js && pnpm -r test",
    ] {
        let sandbox = node_workspace(script);
        for path in ["packages/a/x", "x.lock"] {
            assert!(
                after_editing(&sandbox, path).starts_with("shop:test"),
                "{script}"
            );
        }
    }
}

fn cargo_workspace(own: &str) -> Sandbox {
    let loops = format!(
        "version: 1
commands: {{ lint: {own} }}
packages:
  a: {{ path: crates/a, commands: {{ lint: cargo clippy -- -Dwarnings }} }}
  b: {{ path: crates/b, commands: {{ lint: cargo clippy -- -Dwarnings }} }}
loops: [{{ id: fix, goal: G, verification: {{ checks: [lint] }} }}]
"
    );
    let sandbox = on_a_branch(&[
        (LOOP_FILE, &loops),
        ("Cargo.toml", "[workspace]\nmembers = ['crates/*']\n"),
        ("crates/a/Cargo.toml", "[package]\nname = 'a'\n"),
        ("crates/b/Cargo.toml", "[package]\nname = 'b'\n"),
    ]);
    sandbox.install("cargo", r#"[ "$1" = clippy ] && probe lint"#);
    sandbox
}

#[test]
fn the_same_tool_with_the_same_options_stands_in_for_the_whole() {
    let sandbox = cargo_workspace("cargo clippy --workspace -- -Dwarnings");
    assert_eq!(after_editing(&sandbox, "crates/a/x.rs"), "a:lint");
    assert_eq!(after_editing(&sandbox, "crates/a/Cargo.toml"), "shop:lint");

    let unlisted = "[package]\nname = 'c'\n[dependencies]\na = { path = '../a' }\n";
    settle(&sandbox, &[("crates/c/Cargo.toml", unlisted)]);
    assert_eq!(after_editing(&sandbox, "crates/a/x.rs"), "shop:lint");
    assert_eq!(after_editing(&sandbox, "crates/b/x.rs"), "b:lint");
    settle(&sandbox, &[("tests/whole.rs", "")]);
    assert_eq!(after_editing(&sandbox, "crates/b/x.rs"), "shop:lint");

    let stricter = cargo_workspace("cargo clippy --all-targets -- -Dwarnings");
    assert_eq!(after_editing(&stricter, "crates/a/x.rs"), "shop:lint");
}

#[test]
fn a_package_may_be_renamed_where_the_projects_command_finds_it() {
    let sandbox = node_workspace("npm test --workspaces");
    sandbox.git(&["mv", "packages/a", "packages/z"]);
    sandbox.run(&["run"]).on_stderr("✓ test passed");
    assert_eq!(ran(&sandbox), "shop:test");
}

#[test]
fn a_narrowed_pass_does_not_hide_a_failure_on_the_same_tree() {
    let sandbox = workspace("");
    settle(&sandbox, &[("services/api/code", "broken\n")]);
    sandbox.write("apps/web/code", "edited\n");
    sandbox.run(&["run", "--all"]).exits(1);
    sandbox.run(&["run"]).exits(0);
    sandbox.commit("Record");
    sandbox
        .run(&["audit", "check", "--require", "fix", "--base", "main"])
        .exits(1)
        .on_stdout("api:lint");
}

fn node_workspace(root_script: &str) -> Sandbox {
    let loops = "version: 1
commands: { test: npm test }
packages:
  a: { path: packages/a, commands: { test: npm test } }
  b: { path: packages/b, commands: { test: npm test } }
  types: { path: packages/types }
loops: [{ id: fix, goal: G, verification: { checks: [test] } }]
";
    let root = json!({ "workspaces": ["packages/*"], "scripts": { "test": root_script } });
    let sandbox = on_a_branch(&[
        (LOOP_FILE, loops),
        ("package.json", &root.to_string()),
        (
            "packages/a/package.json",
            r#"{"name": "a", "scripts": {"test": "own-runner"}}"#,
        ),
        (
            "packages/b/package.json",
            r#"{"name": "b", "scripts": {"test": "own-runner"}}"#,
        ),
        ("packages/types/package.json", r#"{"name": "types"}"#),
    ]);
    sandbox.install("npm", r#"probe "$*""#);
    sandbox.install("npx", r#"probe "$*""#);
    sandbox
}

#[test]
fn nothing_runs_twice_and_a_package_that_is_not_listed_still_runs() {
    let sandbox = node_workspace("npm test --workspaces --if-present");
    assert_eq!(after_editing(&sandbox, "packages/a/x"), "a:test");
    assert_eq!(after_editing(&sandbox, "x.lock"), "a:test b:test");
    settle(
        &sandbox,
        &[(
            "packages/c/package.json",
            r#"{"name": "c", "scripts": {"test": "own-runner"}}"#,
        )],
    );
    assert_eq!(after_editing(&sandbox, "packages/c/x"), "shop:test");

    let selective = node_workspace("pnpm --filter '!b' test");
    assert_eq!(
        after_editing(&selective, "x.lock"),
        "shop:test a:test b:test"
    );
}

#[test]
fn what_the_scan_writes_for_each_package_manager_is_narrowed() {
    for (manager, lock, root_script, said) in [
        ("npm", "package-lock.json", None, "a:test"),
        ("pnpm", "pnpm-lock.yaml", Some("pnpm -r test"), "a:run test"),
        ("yarn", "yarn.lock", None, "a:test"),
        ("bun", "bun.lock", None, "a:run test"),
        (
            "pnpm",
            "pnpm-lock.yaml",
            Some("turbo run test"),
            "shop:exec turbo run test --filter=...{./packages/a}",
        ),
    ] {
        let scripts = root_script.map_or(json!({}), |test| json!({ "test": test }));
        let root = json!({ "workspaces": ["packages/*"], "scripts": scripts });
        let member = |name| json!({ "name": name, "scripts": { "test": "vitest" } }).to_string();
        let sandbox = on_a_branch(&[
            (lock, ""),
            ("package.json", &root.to_string()),
            ("packages/a/package.json", &member("a")),
            ("packages/a/index.js", ""),
            ("packages/b/package.json", &member("b")),
            ("packages/b/index.js", ""),
        ]);
        // The base is run too, in a copy, since this stand-in gives no results.
        sandbox.install(
            manager,
            r#"case $PWD in */tmp/loopgen*) ;; *) probe "$*";; esac"#,
        );
        sandbox.run(&["apply", "--yes"]).exits(0);
        settle(&sandbox, &[]);
        assert_eq!(
            after_editing(&sandbox, "packages/a/notes"),
            said,
            "{manager}"
        );
    }
}

#[test]
fn turbo_and_nx_narrow_their_own_commands() {
    for (script, narrowed) in [
        (
            "turbo run test",
            "turbo run test --filter=...{./packages/a}",
        ),
        (
            "nx run-many -t test",
            "nx affected -t test --files=packages/a/package.json,packages/a/x",
        ),
    ] {
        let sandbox = node_workspace(script);
        let line = after_editing(&sandbox, "packages/a/x");
        assert!(
            line.starts_with("shop:") && line.ends_with(narrowed),
            "{line}"
        );
        assert_eq!(after_editing(&sandbox, "x.lock"), "shop:test");

        if script.starts_with("turbo") {
            assert_eq!(after_editing(&sandbox, "packages/types/x"), "shop:test");
        }

        sandbox.write("packages/a/x", "");
        let entry = sandbox.run(&["run", "--json"]).exits(0).json();
        assert_eq!(entry["verification"]["commands"][0]["command"], "npm test");
        assert!(entry["verification"]["commands"][0]["narrowed"].is_string());
    }
}

#[test]
fn what_a_build_needs_is_built_first() {
    let sandbox = workspace("");
    sandbox.replace(
        LOOP_FILE,
        "web, commands: { ",
        "web, commands: { build: probe build, ",
    );
    sandbox.replace(
        LOOP_FILE,
        "ui, commands: { ",
        "ui, commands: { build: probe build, ",
    );
    sandbox.replace(LOOP_FILE, "[lint, test]", "[build, test]");
    settle(&sandbox, &[]);
    assert_eq!(
        after_editing(&sandbox, "apps/web/code"),
        "ui:build web:build web:test"
    );

    sandbox.replace(
        LOOP_FILE,
        "web, commands: { build: probe build, ",
        "web, commands: { ",
    );
    settle(&sandbox, &[]);
    assert_eq!(
        after_editing(&sandbox, "apps/web/code"),
        "ui:build web:test"
    );

    sandbox.replace(LOOP_FILE, "lint: probe lint", "build: probe build");
    settle(
        &sandbox,
        &[("packages/ui/a.sh", "cat ../../services/api/code")],
    );
    assert_eq!(
        after_editing(&sandbox, "apps/web/code"),
        "api:build ui:build web:test"
    );
}

#[test]
fn a_change_that_no_check_is_for_is_no_empty_pass() {
    let sandbox = workspace("");
    sandbox.replace(LOOP_FILE, "[lint, test]", "[lint]");
    settle(&sandbox, &[]);
    assert_eq!(after_editing(&sandbox, "apps/web/code"), "api:lint");
}

#[test]
fn a_package_whose_folder_is_gone_fails() {
    let sandbox = workspace("");
    sandbox.replace(LOOP_FILE, "lint: probe lint", "lint: probe one; probe two");
    settle(&sandbox, &[]);
    sandbox.git(&["rm", "-qr", "services"]);
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("the package `api` is not where the loop file says");
    assert_eq!(ran(&sandbox), "ui:test web:test");
}

#[test]
fn a_change_cannot_take_its_package_out_of_the_rules() {
    let sandbox = workspace("");
    sandbox.replace(LOOP_FILE, ", needs: [ui]", "");
    sandbox.run(&["run"]).exits(2).on_stderr("packages");
}

#[test]
fn the_merge_gate_wants_every_package_that_the_branch_affects() {
    let sandbox = workspace("");
    let gate = |more: &[&str]| {
        sandbox.commit("Record");
        sandbox.run(
            &[
                &["audit", "check", "--require", "fix", "--base", "main"],
                more,
            ]
            .concat(),
        )
    };
    sandbox.write("services/api/code", "edited\n");
    sandbox.commit("Edit the api");
    sandbox.write("apps/web/code", "edited\n");
    sandbox.run(&["run", "--base", "HEAD"]).exits(0);
    gate(&[])
        .exits(1)
        .on_stdout("left out packages that this change affects")
        .on_stdout("services/api/code");

    sandbox.run(&["run"]).exits(0);
    gate(&[]).exits(0);
    gate(&["--require-all"])
        .exits(1)
        .on_stdout("loopgen run fix --all");
    sandbox.run(&["run", "--all"]).exits(0);
    sandbox.run(&["run"]).exits(0);
    gate(&["--require-all"]).exits(0);
}

#[test]
fn a_conversation_is_held_to_what_it_affects_and_answers_for_a_loop() {
    let sandbox = workspace("");
    let chat = Chat::start(&sandbox, "one");
    chat.replace("packages/ui/code", "fine", "broken");
    chat.stops_with("back");
    chat.replace("packages/ui/code", "broken", "better");
    ran(&sandbox);
    chat.stops_with("2 checks passed");
    assert_eq!(ran(&sandbox), "ui:test web:test");
}

#[test]
fn a_fault_in_the_list_is_named() {
    for (old, new, said) in [
        ("needs: [ui]", "needs: [iu]", "there is no package `iu`"),
        (
            "path: apps/web",
            "path: ../web",
            "cannot be a package's folder",
        ),
        (
            "path: apps/web",
            "path: $HOME",
            "cannot be a package's folder",
        ),
        (
            "path: apps/web",
            "path: ./packages/ui/",
            "have the same folder",
        ),
        ("  web:", "  'a web':", "cannot name a package"),
    ] {
        let sandbox = workspace("");
        sandbox.replace(LOOP_FILE, old, new);
        sandbox.run(&["run"]).exits(2).on_stderr(said);
    }
}
