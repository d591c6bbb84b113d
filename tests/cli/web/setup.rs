//! What the wizard's form does to a loop file, over plain HTTP.

use crate::support::app::{Answer, App};
use crate::support::sandbox::Sandbox;
use crate::support::shop::LOOP_FILE;

const FILE: &str = "\
version: 1
commands: { test: sh test.sh } # ours
adapters: [claude, gone]
mcpServers:
  docs:
    command: sh
    args: [-c, \"one\\ntwo\"]
    env: { B: ' b ', A: a }
";

/// Reviews and applies `fields`, as a page would that shows the loop file as it is now.
fn submit(app: &App, fields: &[(&str, &str)]) -> Answer {
    let seen = app.get("setup/choices").hidden("seen").concat();
    let fields = [fields, &[("seen", &seen)]].concat();
    let review = app.post("setup/plan", &fields);
    if review.status != 200 {
        return review;
    }
    let shown = review.hidden("shown");
    let shown = shown.iter().map(|print| ("shown", print.as_str()));
    app.post("setup/apply", &[fields, shown.collect()].concat())
}

#[test]
fn what_a_field_cannot_hold_or_did_not_change_stays_as_it_was_written() {
    let sandbox = Sandbox::repository(&[]);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    sandbox.write(LOOP_FILE, windows(FILE));
    let fields = [
        ("adapter", "claude"),
        ("command.test", " sh test.sh "),
        ("server.docs.args", "-c\r\none\r\ntwo\r\nthree"),
        ("server.docs.env", "C=c=d\r\nA=a\r\nB= b"),
        ("maxIterations", "3"),
    ];
    submit(&App::quiet(&sandbox), &fields).is(303, "");
    let expected = FILE.replace(", gone", "").replace("A: a", "A: a, C: c=d");
    assert_eq!(sandbox.read(LOOP_FILE), windows(&expected));
}

#[test]
fn each_refusal_names_its_field_and_nothing_is_written() {
    let sandbox = Sandbox::repository(&[(LOOP_FILE, FILE)]);
    let app = App::quiet(&sandbox);
    let before = sandbox.tree();
    let new = [
        ("added", "server.+1"),
        ("server.+1.url", "https://docs.example"),
    ];
    for (name, value, words) in [
        ("maxIterations", "2.5", "whole number from 1 to 1000"),
        ("timeoutMinutes", "20000", "a week"),
        ("ceiling.usd", "0", "above 0"),
        ("ollama.baseUrl", "localhost", "http or https"),
        (
            "server.docs.env",
            "A=a\nsecret",
            "Line 2 needs a name and a value",
        ),
        ("server.docs.env", "A=a\nA=b", "repeats a name"),
        ("server.docs.command", "", "needs a"),
        ("server.+1.name", "docs", "has a place on this page already"),
        ("server.+1.name", "", "a name"),
    ] {
        let fields = [&[(name, value)], &new[..], &[("server.+1.name", "wiki")]].concat();
        submit(&app, &fields)
            .is(422, &format!("data-field=\"{name}\""))
            .is(422, words);
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_form_that_showed_another_loop_file_changes_nothing() {
    let sandbox = Sandbox::repository(&[(LOOP_FILE, FILE)]);
    let app = App::quiet(&sandbox);
    app.post("setup/plan", &[("seen", "none")])
        .is(200, "data-overtaken");
    app.post("setup/apply", &[("seen", "none")])
        .is(422, "since this page was opened");
    assert_eq!(sandbox.read(LOOP_FILE), FILE);
}

#[test]
fn a_removed_command_is_not_brought_back_by_a_scan() {
    let scripts = r#"{ "scripts": { "test": "jest", "lint": "eslint ." } }"#;
    let sandbox = Sandbox::repository(&[("package.json", scripts)]);
    sandbox.run(&["apply", "--yes"]).exits(0);
    let app = App::quiet(&sandbox);
    submit(&app, &[("command.lint", ""), ("adapter", "claude")]).is(303, "");
    sandbox.run(&["scan", "--update", "--yes"]).exits(0);
    assert!(!sandbox.read(LOOP_FILE).contains("run lint"));
    submit(
        &app,
        &[("command.lint", "make lint"), ("adapter", "claude")],
    )
    .is(303, "");
    assert!(!sandbox.read(LOOP_FILE).contains("left out"));
    sandbox.run(&["check"]).exits(0);
}
