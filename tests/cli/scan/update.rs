//! `scan --update`, in a terminal, without one, and on the set-up page.

use insta::assert_snapshot;
use serde_json::{Value, json};

#[cfg(unix)]
use crate::compile::apply_prompts::{answer, exit_code};
use crate::support::app::App;
use crate::support::fixtures::{LOOP_FILE, PACKAGE_JSON, node_project};
use crate::support::sandbox::Sandbox;

const UPDATE: &[&str] = &["scan", "--update", "--yes"];

/// A Node project whose commands a scan has written.
fn scanned() -> Sandbox {
    let shop = node_project();
    shop.run(&[
        "apply",
        "--yes",
        "--templates",
        "test-repair",
        "--adapters",
        "agents-md",
    ])
    .exits(0);
    shop
}

/// A committed Node project with these lines as its commands.
fn with_commands(commands: &str) -> Sandbox {
    let loop_file = format!(
        "version: 1\n{commands}adapters: [agents-md]\nloops:\n  - id: fix\n    goal: Fix it.\n    \
         verification: {{ checks: [test] }}\n"
    );
    Sandbox::repository(&[("package.json", PACKAGE_JSON), (LOOP_FILE, &loop_file)])
}

fn move_to_pnpm(shop: &Sandbox) {
    shop.replace(
        "package.json",
        "{\n",
        "{\n  \"packageManager\": \"pnpm@9.0.0\",\n",
    );
    shop.write("pnpm-lock.yaml", "");
}

/// Runs an update, and gives why each command that differs was left, or null.
pub(super) fn update(shop: &Sandbox, flags: &[&str]) -> Value {
    let report = shop
        .run(&[UPDATE, &["--json"], flags].concat())
        .exits(0)
        .json();
    let differences = report["differences"].as_array().unwrap().iter();
    differences
        .map(|it| (it["name"].as_str().unwrap(), it["leftBecause"].clone()))
        .collect()
}

#[test]
fn what_a_scan_wrote_is_updated_and_what_a_person_edited_stays() {
    let shop = scanned();
    shop.replace(LOOP_FILE, "npm run lint", "npm run lint -- --quiet");
    shop.replace(
        LOOP_FILE,
        "\n  lint:",
        " slow\n  # Warnings are noise.\n  lint:",
    );
    move_to_pnpm(&shop);
    shop.replace(
        "package.json",
        "eslint .\"",
        "eslint .\",\n\"build\": \"vite build\"",
    );
    assert_snapshot!(shop.run(UPDATE));
    assert!(shop.read("AGENTS.md").contains("pnpm run test"));
    shop.run(&["check"]).exits(0);

    let before = shop.tree();
    assert_eq!(
        update(&shop, &[]),
        json!({ "lint": "you wrote or edited it" })
    );
    assert_eq!(shop.tree(), before);
    assert_eq!(
        update(&shop, &["--replace", "lint"]),
        json!({ "lint": null })
    );
    shop.run(UPDATE)
        .exits(0)
        .on_stdout("The scan has no change");
}

#[cfg(unix)]
#[test]
fn nothing_is_written_without_consent() {
    let shop = scanned();
    move_to_pnpm(&shop);
    let before = shop.tree();
    shop.run(&["scan", "--update"])
        .exits(2)
        .on_stdout("+  test: pnpm run test")
        .on_stderr("pass --yes");
    let report = shop
        .run(&["scan", "--update", "--dry-run", "--json"])
        .exits(0)
        .json();
    assert_eq!(report["written"], false);
    assert_eq!(report["differences"][1]["current"], "npm test");
    assert_eq!(
        report["differences"][1]["found"]["command"],
        "pnpm run test"
    );
    assert_eq!(report["differences"][1]["author"], "scan");
    let mut session = shop.terminal(&["scan", "--update"]);
    session.exp_string("b/AGENTS.md").unwrap();
    answer(&mut session, "Apply all", &["jj\r"]);
    assert_eq!(exit_code(session), 1);
    assert_eq!(shop.tree(), before);

    shop.replace("AGENTS.md", "npm test", "my own test");
    let before = shop.tree();
    shop.run(UPDATE)
        .exits(2)
        .on_stderr("would overwrite your changes");
    assert_eq!(shop.tree(), before);
    let left = update(&shop, &["--force", "--keep", "install"]);
    assert_eq!(left["install"], "you asked to keep it");
    assert!(shop.read(LOOP_FILE).contains("install: npm ci"));
    assert!(shop.read("AGENTS.md").contains("pnpm run test"));
}

#[test]
fn a_command_that_is_gone_is_removed_only_if_nothing_uses_it() {
    let shop = node_project();
    shop.replace(
        "package.json",
        "\"lint\"",
        "\"build\": \"vite build\", \"format\": \"prettier -c .\", \"lint\"",
    );
    shop.run(&["apply", "--yes", "--templates", "test-repair"])
        .exits(0);
    let text = shop.read(LOOP_FILE);
    let (head, _) = text.split_once("loops:").unwrap();
    let loops = "loops: [{ id: fix, goal: Fix it., verification: { checks: [test] } }]\n";
    shop.write(LOOP_FILE, format!("{head}{loops}"));
    shop.write(
        ".loopgen/workflows/tidy.yaml",
        "version: 1\nsteps:\n  look: { check: [format] }\n",
    );
    shop.write("package.json", "{}");
    let expected = json!({
        "test": "the loop `fix` uses it",
        "lint": "the loop `change` uses it",
        "build": null,
        "format": "the workflow `tidy` uses it",
    });
    assert_eq!(update(&shop, &[]), expected);
    let text = shop.read(LOOP_FILE);
    assert!(
        text.contains("test: npm test") && !text.contains("build:"),
        "{text}"
    );
    shop.run(&[UPDATE, &["--replace", "test"]].concat())
        .exits(2)
        .on_stderr("`test` cannot be changed: the loop `fix` uses it");
}

#[test]
fn a_file_that_cannot_be_read_changes_no_command() {
    let shop = scanned();
    shop.write("package.json", "<<<<<<< ours\n");
    shop.write("Makefile", "test:\n\tsh all.sh\n");
    let before = shop.tree();
    let left = update(&shop, &[]);
    assert_eq!(left["install"], "the scan could not read every file");
    assert_eq!(left["test"], left["install"]);
    assert_eq!(shop.tree(), before);
}

const UNMARKED: &str =
    "commands:\n  test: npm test # package.json:4\n  lint: npx eslint . # package.json:5\n";

#[cfg(unix)]
#[test]
fn an_unmarked_command_is_the_scans_only_if_its_source_gave_just_that() {
    let shop = with_commands(UNMARKED);
    move_to_pnpm(&shop);
    shop.commit("Move to pnpm");
    let doubt = "nothing shows whether a scan wrote it or you did";
    assert_eq!(
        update(&shop, &[]),
        json!({ "install": null, "test": null, "lint": doubt })
    );
    assert!(
        shop.read(LOOP_FILE)
            .contains("  lint: npx eslint . # package.json:5\n")
    );

    let mut session = shop.terminal(&["scan", "--update"]);
    answer(&mut session, "Make `lint` `pnpm run lint`?", &["y"]);
    answer(&mut session, "Apply all", &["\r"]);
    assert_eq!(exit_code(session), 0);
    assert!(
        shop.read(LOOP_FILE)
            .contains("  lint: pnpm run lint # package.json:6 (scan ")
    );
}

#[test]
fn without_history_an_unmarked_command_is_judged_by_the_files_as_they_are() {
    let loop_file = format!("version: 1\n{UNMARKED}");
    let shop = Sandbox::with(&[("package.json", PACKAGE_JSON), (LOOP_FILE, &loop_file)]);
    shop.write("Makefile", "test:\n\tnode --test\n");
    shop.write(".gitlab-ci.yml", "unit:\n  script: make test\n");
    assert_eq!(update(&shop, &[]).get("test"), Some(&Value::Null));
    assert!(
        shop.read(LOOP_FILE)
            .contains("test: make test # Makefile:1")
    );

    shop.write(LOOP_FILE, &loop_file);
    move_to_pnpm(&shop);
    assert!(update(&shop, &[])["test"].is_string());
    assert!(shop.read(LOOP_FILE).contains(UNMARKED));
}

#[test]
fn a_command_that_was_left_out_or_renamed_is_not_added() {
    for (line, why) in [
        ("# lint: npm run lint", "it is commented out"),
        ("style: npm run lint", "you have it as `style`"),
    ] {
        let shop = with_commands(&format!("commands:\n  test: npm test\n  {line}\n"));
        assert_eq!(update(&shop, &[]), json!({ "lint": why }));
    }
    let shop = node_project();
    submit(
        &App::quiet(&shop),
        &[("command.lint", ""), ("template", "test-repair")],
    );
    assert_eq!(update(&shop, &[]), json!({ "lint": "it is commented out" }));
}

#[test]
fn the_layout_and_the_comments_stay() {
    let mut texts = Vec::new();
    for commands in [
        "commands: {test: 'make old',   other: x} # all mine\n",
        "commands:\n    # Why.\n    test: | # localhost:3000\n      make old\n    other: x\n\n",
        "commands:\r\n  test: make old # mine\r\n",
    ] {
        let shop = with_commands(commands);
        assert_eq!(
            update(&shop, &["--replace", "test"]),
            json!({ "test": null, "lint": null })
        );
        let text = shop.read(LOOP_FILE);
        texts.push(text.split("adapters").next().unwrap().replace('\r', "<CR>"));
    }
    assert_snapshot!(texts.join("---\n"));
}

#[test]
fn a_loop_file_without_commands_gets_them() {
    let seeded = Sandbox::new();
    seeded.run(&["apply", "--yes"]).exits(0);
    for shop in [seeded, Sandbox::with(&[(LOOP_FILE, "version: 1")])] {
        shop.write("package.json", PACKAGE_JSON);
        assert_eq!(update(&shop, &[]), json!({ "test": null, "lint": null }));
        let text = shop.read(LOOP_FILE);
        assert!(
            text.contains("\ncommands:\n  test: npm test # package.json:4 (scan "),
            "{text}"
        );
        assert!(
            !text.contains("found no commands") && !text.contains("run-tests"),
            "{text}"
        );
    }
}

#[test]
fn what_cannot_be_done_is_said_with_the_next_step() {
    node_project()
        .run(UPDATE)
        .exits(2)
        .on_stderr("run `loopgen apply` to write one");
    let shop = with_commands("commands:\n  test: &all make all\n  other: *all\n");
    let before = shop.tree();
    for (flags, message) in [
        (&["--replace", "tset"][..], "`test`"),
        (
            &["--replace", "test", "--keep", "test"],
            "both replaced and kept",
        ),
        (
            &["--replace", "test"],
            "write `test: npm test` in .loopgen/loopgen.loop.yaml",
        ),
        (&["--demo"], "cannot be used with"),
    ] {
        shop.run(&[UPDATE, flags].concat())
            .exits(2)
            .on_stderr(message);
    }
    shop.run(UPDATE)
        .exits(0)
        .on_stdout("YAML anchors leave this edit to you");
    assert_eq!(shop.tree(), before);
}

#[test]
fn a_suite_that_needs_a_stack_moves_to_a_command_of_its_own() {
    let shop = Sandbox::with(&[(
        "package.json",
        r#"{"scripts": {"test": "playwright test"}}"#,
    )]);
    shop.run(&["apply", "--yes"]).exits(0);
    shop.write(
        ".gitlab-ci.yml",
        "all:\n  script: [docker compose up -d, npm test]\n",
    );
    shop.replace("package.json", "}}", r#", "unit": "jest"}}"#);
    shop.run(&["scan"]).on_stdout("e2e        npm test");
    let commands = json!({ "test": "npm run unit", "e2e": "npm test" });
    assert_eq!(shop.run(&["scan", "--json"]).json()["commands"], commands);
    assert_eq!(update(&shop, &[]), json!({ "test": null, "e2e": null }));
    assert!(shop.read("AGENTS.md").contains("e2e"));
}

/// Reviews and applies the set-up form.
fn submit(app: &App, fields: &[(&str, &str)]) {
    let shown = app.post("setup/plan", fields).hidden("shown");
    let shown: Vec<_> = shown
        .iter()
        .map(|print| ("shown", print.as_str()))
        .collect();
    let answer = app.post("setup/apply", &[fields, &shown].concat());
    assert!(answer.status < 400, "{}", answer.body);
}

#[test]
fn the_set_up_page_offers_each_difference_and_writes_those_that_are_ticked() {
    let shop = scanned();
    shop.replace(LOOP_FILE, "npm run lint", "lint <b>all");
    move_to_pnpm(&shop);
    let app = App::quiet(&shop);
    let page = app
        .get("setup/choices")
        .is(200, "test: pnpm run test # package.json:5")
        .is(200, "lint &lt;b&gt;all")
        .is(200, "ou wrote or edited it");
    assert_eq!(page.hidden("update"), ["install", "test", "lint"]);
    app.post("setup/plan", &[("update", "other")])
        .is(422, "finds no command by the name");
    submit(&app, &[("update", "test")]);
    let text = shop.read(LOOP_FILE);
    for line in [
        "install: npm ci",
        "test: pnpm run test",
        "lint: lint <b>all",
    ] {
        assert!(text.contains(line), "{text}");
    }
    assert!(shop.read("AGENTS.md").contains("pnpm run test"));
}
