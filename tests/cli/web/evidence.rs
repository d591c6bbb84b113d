//! Evidence by run and by test, in the app and on the command line, and that what the app remembers
//! is never out of date.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::app::App;
use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;
use crate::support::shop::{Shop, eventually};
use crate::support::till::{CASES, CODE, gate, till, with_edited_expectation};

const RUNS: &str = ".loopgen/local/runs";

fn log(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let listed = sandbox.run(&[&["audit", "log", "--json"], flags].concat());
    listed.exits(0).json()["runs"].as_array().unwrap().clone()
}

fn rows(app: &App, query: &str) -> usize {
    let page = app.get(&format!("evidence/runs?{query}")).is(200, "");
    page.body.matches("<a id=\"entry-").count()
}

/// As if nothing had happened there for a while, so that the app believes what it remembers.
fn age(sandbox: &Sandbox, paths: &[&str]) {
    let then = SystemTime::now() - Duration::from_hours(1);
    for path in paths {
        let file = File::open(sandbox.root.join(path)).unwrap();
        file.set_modified(then).unwrap();
    }
}

#[test]
fn a_run_names_its_tests_and_keeps_their_messages_out_of_the_ledger() {
    let sandbox = till("", "4");
    sandbox.replace(CODE, "* 2", "* 5");
    let mut run = sandbox.loopgen(&["run"]);
    run.env("CLAUDE_CODE_SESSION_ID", "talk-1");
    sandbox.finish(&mut run).exits(1);
    sandbox.replace(CODE, "* 5", "* 2");
    sandbox.replace(CODE, "* 4", "* 3");
    sandbox.replace(
        CODE,
        "triple() {",
        "triple() { [ -f ~/tried ] || { touch ~/tried; return; };",
    );
    sandbox.run(&["run"]).exits(0);

    let [passed, failed] = &log(&sandbox, &[])[..] else {
        panic!("two runs were made");
    };
    let states = |run: &Value| -> Vec<Value> {
        let named = run["verification"]["commands"][0]["named"].as_array();
        named
            .unwrap()
            .iter()
            .map(|it| it["state"].clone())
            .collect()
    };
    assert_eq!(states(failed), ["new-failure", "already-failing"]);
    assert_eq!(states(passed), ["flaky"]);
    assert!(!sandbox.ledger().contains("expected 4, got 10"));

    let id = failed["hash"].as_str().unwrap();
    let app = App::quiet(&sandbox);
    let page = app
        .get(&format!("evidence/runs/{id}"))
        .is(200, "expected 4, got 10");
    page.is(200, "already broken").is(200, "talk-1");
    let shown = sandbox.run(&["audit", "show", &id[..8]]).exits(0);
    shown
        .on_stdout("new failure: ")
        .on_stdout("expected 4, got 10");

    for (query, flags, count) in [
        ("result=failed", &["--result", "failed"][..], 1),
        ("result=flaky", &["--flaky"], 1),
        ("test=TRIPLES", &["--test", "TRIPLES"], 2),
        ("test=doubles", &["--test", "doubles"], 1),
        ("by=claude", &["--by", "claude"], 1),
        ("within=talk-1", &["--within", "talk-1"], 1),
        ("loop=other", &["--loop", "other"], 0),
    ] {
        assert_eq!(
            [rows(&app, query), log(&sandbox, flags).len()],
            [count; 2],
            "{query}"
        );
    }
    app.get("evidence/runs?result=odd")
        .is(422, "one of passed, failed");

    std::fs::remove_dir_all(sandbox.root.join(".loopgen/local/failures")).unwrap();
    let page = app.get(&format!("evidence/runs/{id}"));
    page.is(200, "doubles").is(200, "No output is kept here");
}

#[test]
fn trends_count_each_piece_of_work_and_each_finding_once() {
    let sandbox = with_edited_expectation("");
    sandbox.run(&["run"]).exits(3);
    sandbox.run(&["run"]).exits(3);
    sandbox
        .run(&["decide", &gate(&sandbox), "approve"])
        .exits(0);
    // The same files again are no new work.
    sandbox.run(&["run"]).exits(0);
    sandbox.replace(CASES, "doubles 4", "doubles 5");
    for _ in 0..2 {
        let mut run = sandbox.loopgen(&["run"]);
        sandbox.finish(run.env("CLAUDECODE", "1")).exits(1);
    }
    let trends = sandbox.run(&["audit", "trends", "--json"]).exits(0).json();
    let figures = ["checked", "passedFirstTry", "sendBacks", "spend"].map(|key| &trends[key]);
    assert_eq!(json!(figures), json!([2, 1, 2, null]), "{trends}");
    let approved = trends["findings"].as_array().unwrap().iter();
    let approved: Vec<_> = approved.filter(|kind| kind["approved"] == 1).collect();
    assert!(
        !approved.is_empty() && approved[0]["found"] == 1,
        "{trends}"
    );
    assert_eq!(trends["tests"][0]["failed"], 2, "{trends}");
    let shown = sandbox.run(&["audit", "trends"]).exits(0);
    shown.on_stdout("1 of 2 passed at first try (50%), with 2 send-backs");

    let app = App::quiet(&sandbox);
    app.get("evidence/trends").is(200, "1 of 2 pieces of work");
    let kind = approved[0]["kind"].as_str().unwrap();
    assert!(rows(&app, &format!("finding={kind}")) >= 4);
    app.get("evidence/trends?since=2999-01-01")
        .is(200, "0 of 0 pieces");
}

#[test]
fn a_workflows_checks_are_evidence_before_its_branch_is_merged_and_count_once_after() {
    let shop = Shop::new(
        "steps:
  look: { agent: auto, prompt: '@look' }
  red: { check: all, next: { fail: fix, pass: look } }
  fix: { agent: auto, prompt: '@fix' }
  test: { check: all, next: { pass: done, fail: fix } }
",
    );
    shop.step("fix", "echo $((40 + n)) > price.txt");
    shop.start(&[]).exits(0);
    assert_eq!(log(&shop, &[]), [Value::Null; 0]);
    let steps = log(&shop, &["--local"]);
    let places: Vec<_> = (steps.iter().rev())
        .map(|run| json!([run["step"]["name"], run["step"]["after"], run["result"]]))
        .collect();
    assert_eq!(
        json!(places),
        json!([
            ["red", "look", "failed"],
            ["test", "fix", "failed"],
            ["test", "fix", "passed"]
        ])
    );
    let app = App::quiet(&shop);
    app.get("evidence/runs").is(200, "failed as meant");
    app.get(&format!(
        "evidence/runs/{}",
        steps[1]["entryId"].as_str().unwrap()
    ))
    .is(200, "Claude Code, round 1")
    .is(200, "the price is wrong");

    let figures = || {
        let trends = shop.run(&["audit", "trends", "--json"]).exits(0).json();
        json!([
            trends["checked"],
            trends["passedFirstTry"],
            trends["sendBacks"],
            trends["spend"]["turns"]
        ])
    };
    assert_eq!(figures(), json!([1, 0, 1, 3]));
    shop.git(&["merge", "-q", &shop.branch()]);
    assert_eq!(figures(), json!([1, 0, 1, 3]));
    // A teammate has the entry, and not the journal.
    std::fs::remove_dir_all(shop.root.join(RUNS)).unwrap();
    assert_eq!(figures(), json!([1, 0, 1, 3]));
    assert_eq!(rows(&app, ""), 1);
}

#[test]
fn the_empty_page_offers_only_a_command_that_works() {
    let loops = "version: 1\nloops:\n  - { id: idea, goal: G }\n  \
                 - { id: a, goal: G, verification: { commands: [test -d .] } }\n  \
                 - { id: b, goal: G, verification: { commands: [test -d .] } }\n";
    for file in [loops, "version: 1\ncommands: { test: test -d . }\n"] {
        let sandbox = Sandbox::repository(&[(LOOP_FILE, file)]);
        let app = App::quiet(&sandbox);
        let page = app.get("evidence").is(200, "The ledger is empty").body;
        let line = page.split("data-copy=\"loopgen ").nth(1).unwrap();
        let words: Vec<_> = line.split('"').next().unwrap().split(' ').collect();
        sandbox.run(&words).exits(0);
        app.get("evidence").is(200, "1 of 1 runs");
    }
    for (sandbox, advice) in [
        (Sandbox::repository(&[("a.txt", "")]), "Set the project up"),
        (Sandbox::with(&[(LOOP_FILE, loops)]), "commit it first"),
    ] {
        let app = App::quiet(&sandbox);
        for page in ["evidence", "evidence/runs", "evidence/trends"] {
            assert!(!app.get(page).is(200, advice).body.contains("data-copy"));
        }
    }
}

#[test]
fn among_many_ended_runs_one_that_is_reopened_or_damaged_shows() {
    let shop = Shop::new(
        "steps:\n  build: { agent: auto, prompt: '@build' }\n  ask: { gate: Good?, next: { yes: done } }\n",
    );
    shop.start(&[]).exits(3);
    let id = shop.id();
    shop.run(&["workflow", "cancel", &id]).exits(0);
    let journal = shop.read(&format!("{RUNS}/{id}/journal.jsonl"));
    for number in 0..60 {
        let copy = journal.replace(&id, &format!("{number:06}"));
        shop.write(format!("{RUNS}/{number:06}/journal.jsonl"), copy);
    }
    age(&shop, &[RUNS]);
    let app = App::quiet(&shop);
    let nothing_waits = r#"id="waiting" class="count"><"#;
    let first = app.get("runs").is(200, nothing_waits).is(200, ">61<").body;
    assert_eq!(first.matches("<a id=\"run-").count(), 20);
    let older = first.split("href=\"?before=").nth(1).unwrap();
    let second = app.get(&format!("runs?before={}", &older[..6])).body;
    assert!(
        second.matches("<a id=\"run-").count() == 20
            && !second.contains(&format!("id=\"run-{}", &older[..6]))
    );

    let pulse = app.get("pulse").body;
    shop.run(&["workflow", "reopen", &id, "-m", "Once more."])
        .exits(3);
    app.get("goals").is(200, r#"id="waiting" class="count">1<"#);
    assert_ne!(app.get("pulse").body, pulse);

    age(&shop, &[RUNS]);
    let pulse = app.get("pulse").body;
    shop.write(format!("{RUNS}/000007/journal.jsonl"), "{}\n{}\n");
    assert_ne!(app.get("pulse").body, pulse);
    app.get("runs").is(200, "cannot be read");
}

#[test]
fn among_many_files_of_the_ledger_a_new_entry_or_an_edit_shows() {
    let sandbox = till("", "3");
    sandbox.run(&["run"]).exits(0);
    let folder = ".loopgen/audit";
    let own = std::fs::read_dir(sandbox.root.join(folder)).unwrap().next();
    let own = format!("{folder}/{}", own.unwrap().unwrap().file_name().display());
    for number in 0..60 {
        sandbox.write(format!("{folder}/1-{number}.jsonl"), sandbox.read(&own));
    }
    let signs = [folder, ".loopgen/local/ledger/notes.json"];
    age(&sandbox, &signs);
    let app = App::quiet(&sandbox);
    assert_eq!(rows(&app, ""), 1);
    sandbox.run(&["run"]).exits(0);
    assert_eq!(rows(&app, ""), 2);

    age(&sandbox, &signs);
    app.get("evidence").is(200, "hash chains verified");
    sandbox.replace(&own, "\"iterations\":1", "\"iterations\":2");
    // No page is open, so nothing has asked for the pulse.
    eventually("the edit shows", || {
        app.get("evidence").body.contains("the entry was edited")
    });
}

#[test]
fn among_many_worktrees_a_gate_that_one_opens_is_counted() {
    let sandbox = till("", "3");
    sandbox.run(&["run"]).exits(0);
    for number in 0..12 {
        sandbox.git(&["worktree", "add", "-q", &format!("../side-{number}")]);
    }
    let app = App::quiet(&sandbox);
    let waiting = |count: &str| {
        let badge = format!(r#"id="waiting" class="count">{count}<"#);
        app.get("goals").is(200, &badge);
    };
    waiting("");
    age(&sandbox, &[".loopgen/local"]);
    let pulse = app.get("pulse").body;
    sandbox.replace(&format!("../side-7/{CODE}"), "* 3", "* 4");
    sandbox.replace(&format!("../side-7/{CASES}"), "triples 6", "triples 8");
    sandbox.run(&["run", "fix", "../side-7"]).exits(3);
    waiting("1");
    assert_ne!(app.get("pulse").body, pulse);
    sandbox
        .run(&["decide", &gate(&sandbox), "approve"])
        .exits(0);
    waiting("");
}

#[test]
fn new_task_offers_a_branch_as_soon_as_it_is_made() {
    let sandbox = Sandbox::repository(&[("a.txt", "")]);
    sandbox.git(&["branch", "team/one"]);
    let app = App::quiet(&sandbox);
    for (args, shown) in [
        (&["branch", "team/two"][..], "two</option>"),
        (&["switch", "-q", "team/one"], "one)</option>"),
    ] {
        let signs = ["HEAD", "config", "refs/heads", "refs/heads/team"];
        for sign in signs {
            age(&sandbox, &[&format!(".git/{sign}")]);
        }
        assert!(!app.get("task").is(200, "").body.contains(shown));
        sandbox.git(args);
        app.get("task").is(200, shown);
    }
}
