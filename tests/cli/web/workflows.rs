//! Renaming, removing, saving and drafting workflows, in the app and on the command line.

use serde_json::{Value, json};

use crate::support::agents;
use crate::support::app::{Answer, App};
use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;
use crate::support::shop::{eventually, is_alive};

const FOLDER: &str = ".loopgen/workflows";
const WORKFLOW: &str = "# Ours.\nversion: 1\nsteps:\n  work: { agent: auto }\n";

fn file(name: &str) -> String {
    format!("{FOLDER}/{name}.yaml")
}

/// Reviews `yaml` under `name` in a builder that was opened on `source`, and then saves it.
fn save(app: &App, source: &str, name: &str, yaml: &str, more: &[(&str, &str)]) -> Answer {
    let fields = [("source", source), ("name", name), ("yaml", yaml)];
    let seen = app.post("builder/edit", &fields).hidden("seen").concat();
    app.post(
        "builder/save",
        &[&fields, &[("seen", &*seen)][..], more].concat(),
    )
}

#[test]
fn a_bad_file_fails_its_own_card_and_can_be_renamed_or_removed() {
    let sandbox =
        Sandbox::repository(&[(&file("scratch copy"), WORKFLOW), (&file("twin"), WORKFLOW)]);
    sandbox.write(format!("{FOLDER}/twin.yml"), WORKFLOW);
    sandbox.write(file("latin"), b"# caf\xe9\nversion: 1\n");
    sandbox.write(format!("{}/inside", file("folder")), "");
    let listed = sandbox.run(&["workflow", "list"]).exits(1);
    let listed = listed
        .on_stdout("build-review")
        .on_stdout("cannot be an id");
    listed
        .on_stdout("is not UTF-8 on line 1")
        .on_stdout("have the same id");
    sandbox
        .run(&["workflow", "suggest", "Fix a crash"])
        .exits(0);
    sandbox
        .run(&["workflow", "show", "latin"])
        .exits(2)
        .on_stderr("save it as UTF-8");

    let app = App::quiet(&sandbox);
    let cards = app.get("workflows").is(200, "scratch%20copy").body;
    assert_eq!(cards.matches("It does not load").count(), 4);
    app.get("task").is(200, "build-review");
    app.get("workflows/bug-fix").is(200, "Review and save");
    app.get("workflows/latin").is(303, "");
    app.get("workflows/latin/file").is(200, "is not UTF-8");

    app.post("workflows/scratch%20copy/rename", &[("name", "scratch")])
        .is(303, "");
    sandbox
        .run(&["workflow", "rename", "twin", "other"])
        .exits(0);
    sandbox
        .run(&["workflow", "remove", "latin", "--yes"])
        .exits(0);
    std::fs::remove_dir_all(sandbox.root.join(file("folder"))).unwrap();
    sandbox.run(&["workflow", "list"]).exits(0);
    assert_eq!(
        ["scratch", "twin", "other"].map(|name| sandbox.read(&file(name))),
        [WORKFLOW; 3]
    );
}

#[test]
fn a_rename_or_a_removal_costs_nothing_unasked() {
    let sandbox = Sandbox::repository(&[(&file("mine"), WORKFLOW), (&file("other"), WORKFLOW)]);
    let workflow = |args: &[&str]| sandbox.run(&[&["workflow"], args].concat());
    let before = sandbox.tree();
    for (args, why) in [
        (&["rename", "mine", "other"][..], "is taken by"),
        (&["rename", "mine", "../up"], "cannot name a workflow"),
        (&["rename", "mine", "bug-fix"], "pass --replace"),
        (&["rename", "bug-fix", "ours"], "is a built-in workflow"),
        (&["remove", "bug-fix", "--yes"], "is a built-in workflow"),
        (&["remove", "min", "--yes"], "unknown workflow"),
        (&["remove", "mine"], "pass --yes"),
    ] {
        workflow(args).exits(2).on_stderr(why);
    }
    assert_eq!(sandbox.tree(), before);

    sandbox.run(&["goal", "start", "Ship"]).exits(0);
    sandbox
        .run(&["todo", "add", "Do it", "--id", "do", "--workflow", "mine"])
        .exits(0);
    let renamed = workflow(&["rename", "mine", "bug-fix", "--replace"]).exits(0);
    renamed.on_stderr("would find no workflow `mine` for do");
    assert_eq!(sandbox.read(&file("bug-fix")), WORKFLOW);

    let app = App::quiet(&sandbox);
    let page = app
        .get("workflows/bug-fix/file")
        .is(200, "Reset to the built-in");
    sandbox.replace(&file("bug-fix"), "Ours", "Edited");
    let seen = page.hidden("seen").concat();
    app.post("workflows/bug-fix/remove", &[("seen", &seen)])
        .is(422, "has changed");
    let reset = workflow(&["remove", "bug-fix", "--yes"]).exits(0);
    reset
        .on_stdout("-# Edited.")
        .on_stdout("is a built-in workflow again");
    let shown = workflow(&["show", "bug-fix", "--json"]).exits(0).json();
    assert_eq!(shown["origin"], "built-in");
}

#[test]
fn a_save_takes_neither_a_built_ins_place_nor_its_keywords_unasked() {
    let sandbox = Sandbox::repository(&[("a.txt", "")]);
    let app = App::quiet(&sandbox);
    let yaml = sandbox
        .run(&["workflow", "show", "bug-fix", "--yaml"])
        .stdout;
    save(&app, "", "bug-fix", WORKFLOW, &[]).is(422, "is a built-in workflow");
    save(&app, "", "bug-fix", WORKFLOW, &[("replace", "one-agent")]).is(422, "built-in");
    assert!(!sandbox.exists(FOLDER));

    let own_word = yaml.replace("[bug, ", "[outage, bug, ");
    save(&app, "bug-fix", "hot-fix", &own_word, &[]).is(303, "");
    for (task, name) in [("Fix the crash", "bug-fix"), ("An outage", "hot-fix")] {
        let suggested = sandbox.run(&["workflow", "suggest", task, "--json"]);
        assert_eq!(suggested.json()["name"], name);
    }
    save(
        &app,
        "bug-fix",
        "bug-fix",
        &own_word,
        &[("replace", "bug-fix")],
    )
    .is(303, "");
    assert_eq!(sandbox.read(&file("bug-fix")), own_word);
}

#[test]
fn the_budget_is_the_policys_and_what_would_stop_a_run_is_said() {
    let rules =
        "version: 1\ncommands: { test: test -d . }\npolicy: { budgetCeiling: { usd: 2 } }\n";
    let yaml =
        "version: 1\nsteps:\n  work: { agent: codex, model: opus }\n  lint: { check: lint }\n";
    let sandbox = Sandbox::repository(&[(LOOP_FILE, rules), (&file("mine"), yaml)]);
    sandbox.install("codex", &agents::codex("", ""));
    let app = App::quiet(&sandbox);
    for page in ["task", "workflows/mine"] {
        assert!(!app.get(page).is(200, "goes past $2,").body.contains("$50"));
    }
    app.get("workflows")
        .is(200, "for at most $2.")
        .is(200, "would not get far");
    let page = app.get("workflows/mine").is(200, "needs a command named");
    let page = page.is(200, "own models").body;
    assert_eq!(
        page.matches("would not get far").count(),
        2,
        "beside the steps, and before saving"
    );
    let shown = sandbox.run(&["workflow", "show", "mine"]).exits(0);
    shown
        .on_stdout("goes past $2,")
        .on_stderr("`opus` is not one of Codex's own models");

    let edit = |edit, value| {
        let fields = [
            ("name", "mine"),
            ("yaml", yaml),
            ("step", "work"),
            ("edit", edit),
            ("value", value),
        ];
        app.post("builder/edit", &fields)
    };
    edit("file:budget.usd", ".5").is(200, "usd: 0.5\n");
    edit("file:budget.minutes", "20").is(200, "minutes: 20\n");
    edit("set:attempts", "2.5").is(422, "data-field=\"value\"");
}

/// Codex answers with a workflow once `~/go` exists.
fn with_slow_codex() -> Sandbox {
    let sandbox = Sandbox::repository(&[(LOOP_FILE, "version: 1\n")]);
    let work = r"echo $$ > ~/pid.new; mv ~/pid.new ~/pid
until [ -f ~/go ]; do sleep 0.05; done
say='Name: tidy\n```yaml\nversion: 1\nsteps:\n  sweep: { agent: auto }\n```'";
    sandbox.install("codex", &agents::codex("", work));
    sandbox
}

fn drafts(sandbox: &Sandbox) -> Value {
    let listed = sandbox.run(&["workflow", "drafts", "--json"]).exits(0);
    listed.json()["drafts"].clone()
}

#[test]
fn a_draft_outlives_the_app_shows_its_cost_and_goes_once_it_is_saved() {
    let sandbox = with_slow_codex();
    let app = App::quiet(&sandbox);
    app.post("builder/draft", &[("description", " ")])
        .is(422, "data-field=\"description\"");
    app.post("builder/draft", &[("description", "Tidy up")])
        .is(303, "");
    app.get("workflows").is(200, "cost not yet known");
    drop(app);
    sandbox.write("../home/go", "");
    eventually("it is written", || drafts(&sandbox)[0]["status"] == "ready");
    sandbox
        .run(&["workflow", "drafts"])
        .exits(0)
        .on_stdout("$0.0011 (estimated)");

    let id = drafts(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    let app = App::quiet(&sandbox);
    app.get(&format!("drafts/{id}"))
        .is(200, "cost $0.0011")
        .is(200, "Tidy up");
    app.get(&format!("workflows/tidy?draft={id}"))
        .is(200, "sweep");
    assert!(!sandbox.exists(FOLDER));
    sandbox
        .run(&["workflow", "drafts", "save", &id, "--yes"])
        .exits(0);
    assert!(sandbox.read(&file("tidy")).contains("sweep"));
    assert_eq!(drafts(&sandbox), json!([]));
    app.get(&format!("drafts/{id}")).is(200, "no longer kept");
}

#[test]
fn a_draft_undoes_no_later_edit_unasked_and_an_agent_orders_or_removes_nothing() {
    let sandbox = with_slow_codex();
    sandbox.write(
        file("tidy"),
        "version: 1\nsteps:\n  dust: { agent: auto }\n",
    );
    for act in [
        &["draft", "Tidy up", "--detach"][..],
        &["remove", "tidy", "--yes"],
    ] {
        let mut command = sandbox.loopgen(&[&["workflow"], act].concat());
        sandbox
            .finish(command.env("LOOPGEN_RUN", "a"))
            .exits(2)
            .on_stderr("only a person");
    }
    sandbox.write("../home/go", "");
    sandbox
        .run(&["workflow", "draft", "Sweep", "--name", "tidy", "--detach"])
        .exits(0);
    eventually("it is written", || drafts(&sandbox)[0]["status"] == "ready");
    let id = drafts(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    let app = App::quiet(&sandbox);
    let warns = || {
        app.get(&format!("workflows/tidy?draft={id}"))
            .body
            .contains(r#"id="replaces""#)
    };
    assert!(!warns());
    sandbox.replace(&file("tidy"), "steps", "# mine\nsteps");
    assert!(warns());
    let saved = sandbox.run(&["workflow", "drafts", "save", &id, "--yes"]);
    saved
        .exits(2)
        .on_stderr("has changed since the draft was ordered");
    assert!(sandbox.read(&file("tidy")).contains("# mine"));
}

#[test]
fn a_drafts_failure_is_kept_without_secrets() {
    let sandbox = with_slow_codex();
    sandbox.write(".env", "API_KEY=s3cr3tV4lue9x8y7z6w5\n");
    sandbox.install(
        "codex",
        &agents::codex("", "refused other 'bad s3cr3tV4lue9x8y7z6w5'"),
    );
    sandbox
        .run(&["workflow", "draft", "Tidy up", "--detach"])
        .exits(0);
    eventually("it has failed", || {
        drafts(&sandbox)[0]["status"] == "failed"
    });
    assert_eq!(sandbox.holders("s3cr3tV4lue9x8y7z6w5"), [".env"]);
}

#[test]
fn a_draft_is_cancelled_with_its_agent() {
    let sandbox = with_slow_codex();
    let ordered = sandbox.run(&["workflow", "draft", "Tidy up", "--detach", "--json"]);
    let ordered = ordered.exits(0).json();
    let id = ordered["id"].as_str().unwrap();
    eventually("the agent works", || sandbox.exists("../home/pid"));
    let act = |args: &[&str]| sandbox.run(&[&["workflow", "drafts"], args].concat());
    act(&["cancel", id])
        .exits(0)
        .on_stdout("is cancelled; cost unknown");
    eventually("the agent has ended", || {
        !is_alive(sandbox.read("../home/pid").trim())
    });
    act(&["save", id, "--yes"])
        .exits(2)
        .on_stderr("has no workflow (cancelled)");
    act(&["discard", id]).exits(0);
    act(&["discard", "../.."])
        .exits(2)
        .on_stderr("there is no draft");
    assert_eq!(drafts(&sandbox), json!([]));
}
