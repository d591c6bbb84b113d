//! `loopgen goal sync`: how copies that both moved on are merged.

use serde_json::{Value, json};

use crate::support::app::App;
use crate::support::clones::{Clones, GOALS_REF};

/// One key of each todo.
fn each(goal: &Value, key: &str) -> Value {
    goal["todos"]
        .as_array()
        .unwrap()
        .iter()
        .map(|todo| todo[key].clone())
        .collect()
}

#[test]
fn a_goal_travels_on_one_ref_and_touches_nothing_else() {
    let clones = Clones::new();
    clones
        .ok("shop", "goal sync")
        .on_stdout("There are no goals, here or on origin.");
    clones.script("shop", "git tag -a v1 -m v1; git config push.followTags true; git config remote.origin.mirror true");
    clones.install("../shop/.git/hooks/pre-push", "exit 1");
    clones.ok("shop", "goal start 'Set the price' --id g");
    clones.ok("shop", "goal start 'Not yet' --id private");
    clones.ok("shop", "todo add First --goal g");
    clones
        .ok("shop", "goal sync g")
        .on_stdout("Goal g: sent 2 events.\nIn step with origin.");
    let refs = "git for-each-ref --format='%(refname)'";
    assert_eq!(
        clones.script("origin.git", refs),
        format!("refs/heads/main\n{GOALS_REF}")
    );

    assert_eq!(
        clones.ok("bob", "goal sync --json").json(),
        json!({
            "remote": "origin",
            "goals": [{ "id": "g", "renamedFrom": null, "received": 2, "sent": 0, "clashes": [] }],
            "problems": [],
        })
    );
    assert_eq!(clones.journal("bob"), clones.journal("shop"));
    assert_eq!(
        clones.script(
            "bob",
            "git status --short; git rev-parse --is-shallow-repository"
        ),
        "false"
    );
    assert!(!clones.exists("../bob/.git/FETCH_HEAD"));
    let tip = clones.script("origin.git", &format!("git rev-parse {GOALS_REF}"));
    assert_eq!(
        clones.ok("bob", "goal sync").stdout,
        "In step with origin.\n"
    );
    assert_eq!(
        clones.script("origin.git", &format!("git rev-parse {GOALS_REF}")),
        tip
    );
    clones
        .ok("bob", "todo claim --agent b")
        .on_stderr("This goal is shared");
}

#[test]
fn the_earlier_of_two_claims_holds_whoever_syncs_first() {
    let outcomes = [["shop", "bob"], ["bob", "shop"]].map(|[first, second]| {
        let clones = Clones::with(&["a"]);
        clones.ok("shop", "todo claim --agent ann");
        clones.ok("bob", "todo claim --agent bob");
        clones.ok("bob", "todo note a 'Bob saw this' --agent bob");
        clones.sync(&[first]);
        clones
            .ok(second, "goal sync")
            .on_stdout("`a`: bob claimed it on another copy, but ann held it by then");
        clones.sync(&[first]);
        clones
            .sh("bob", "todo done a --agent bob --usd 2")
            .exits(1)
            .on_stdout("is held by ann");
        clones.ok("shop", "todo done a --agent ann --usd 1");
        let goal = clones.agreed();
        json!([goal["notes"], goal["spend"], goal["todos"][0]["evidence"]])
    });
    assert_eq!(outcomes[0], outcomes[1]);
    let [notes, spend, evidence] = [0, 1, 2].map(|index| &outcomes[0][index]);
    assert_eq!(
        [&notes[1]["by"], &notes[1]["text"]],
        ["bob", "Bob saw this"]
    );
    assert_eq!(
        json!([spend["turns"], spend["usd"], evidence["agent"]]),
        json!([2, 3.0, "ann"])
    );
}

#[test]
fn finished_work_beats_a_claim_and_a_second_finish_is_kept() {
    let clones = Clones::with(&["a"]);
    // One name on two machines still pays twice.
    for (name, agent) in [("shop", "ann"), ("bob", "claude"), ("cat", "claude")] {
        clones.ok(name, &format!("todo claim --agent {agent}"));
    }
    clones.ok("cat", "todo done a --agent claude --evidence First --usd 1");
    clones.ok(
        "bob",
        "todo done a --agent claude --evidence Second --usd 2",
    );
    let goal = clones.agreed();
    assert_eq!(goal["todos"][0]["evidence"]["claimed"], "First");
    assert_eq!(goal["spend"]["knownUsd"], 3.0);
    clones
        .ok("shop", "goal review")
        .on_stdout("ann held it, but claude finished it")
        .on_stdout("They said: Second");
}

#[test]
fn todos_that_took_one_id_stay_apart_with_all_that_names_them() {
    let clones = Clones::with(&[]);
    clones.ok("shop", "todo add Ours");
    clones.ok("bob", "todo add Theirs");
    clones.ok("cat", "todo add Theirs");
    for name in ["shop", "cat"] {
        clones.ok(name, "todo add Test --after t1");
    }
    clones.ok("bob", "todo claim t1 --agent bob");
    // Until it hears of Bob's, this clone has a name of its own for the todo that they both added.
    clones.sync(&["shop"]);
    let renamed =
        clones.ok("cat", "goal sync --json").json()["goals"][0]["clashes"][0]["todo"].take();
    clones.ok(
        "cat",
        &format!(
            "todo add Later --id later --after {}",
            renamed.as_str().unwrap()
        ),
    );
    clones.ok("bob", "todo done t1 --agent bob");

    let goal = clones.agreed();
    let theirs = &goal["todos"][1]["id"];
    assert!(
        theirs.as_str().unwrap().starts_with("t1-") && *theirs != renamed,
        "{goal}"
    );
    assert_eq!(
        each(&goal, "text"),
        json!(["Ours", "Theirs", "Test", "Test", "Later"])
    );
    assert_eq!(
        each(&goal, "after"),
        json!([[], [], ["t1"], [theirs], [theirs]])
    );
    assert_eq!(
        each(&goal, "status"),
        json!(["ready", "done", "blocked", "ready", "ready"])
    );
}

#[test]
fn work_on_a_todo_does_not_finish_the_one_that_replaced_it() {
    let change = "loopgen todo drop a; loopgen todo add 'Do it' --id a --check test";
    for (first, second) in [("shop", "bob"), ("bob", "shop")] {
        let clones = Clones::with(&["a"]);
        clones.ok("bob", "todo claim --agent bob");
        for name in [first, second] {
            clones.wait(5);
            clones.script(
                name,
                if name == "shop" {
                    change
                } else {
                    "loopgen todo done a --agent bob --evidence Unchecked"
                },
            );
        }
        let goal = clones.agreed();
        assert_eq!(
            json!([each(&goal, "status"), each(&goal, "checks")]),
            json!([["ready"], [["test"]]])
        );
        clones
            .ok("cat", "goal review")
            .on_stdout("They said: Unchecked");
    }
}

#[test]
fn the_first_decision_stands_and_the_last_switch() {
    let clones = Clones::with(&["ask --gate", "a --after ask"]);
    clones.ok("shop", "goal start Other --id other");
    clones.ok("bob", "decide ask reject");
    clones.ok("shop", "decide ask approve");
    clones.ok("cat", "goal pause");
    clones.ok("bob", "goal close");
    clones.sync(&["bob"]);
    let goal = clones.agreed();
    assert_eq!(
        json!([goal["status"], each(&goal, "status")]),
        json!(["closed", ["rejected", "unfinished"]])
    );
    for name in ["shop", "bob", "cat"] {
        clones.ok(name, "goal status").on_stdout("Goal other");
    }
}

#[test]
fn a_slow_clock_cannot_put_an_event_before_one_that_it_followed() {
    let clones = Clones::with(&["a", "b"]);
    clones.ok("shop", "todo claim a --agent ann");
    clones.ok("bob", "todo claim b --agent bob");
    clones.ok("shop", "todo release a Yours --agent ann");
    clones.sync(&["shop", "bob"]);
    clones.wait(-600);
    clones.ok("bob", "todo claim a --agent late");
    assert_eq!(each(&clones.agreed(), "holder"), json!(["late", "bob"]));
}

#[test]
fn goals_that_took_one_id_merge_only_if_they_are_the_same() {
    let clones = Clones::new();
    clones.write(
        "../goal.yaml",
        "version: 1\nid: g\nobjective: Same\ntodos: [{id: a, text: A}, {id: b, text: B}]\n",
    );
    for (name, todo) in [("shop", "a"), ("bob", "b")] {
        clones.ok(name, "goal start --from ../goal.yaml");
        clones.ok(name, &format!("todo claim {todo} --agent {name}"));
    }
    clones.ok("cat", "goal start Different --id g");
    clones.sync(&["shop"]);
    clones.ok("cat", "goal sync g").on_stdout(
        "Goal g-2: was `g` here, which is another goal's id on the remote; sent 1 event.",
    );
    assert_eq!(each(&clones.agreed(), "holder"), json!(["shop", "bob"]));
    let goals = clones.goals("bob");
    assert_eq!(
        json!([goals[1]["id"], goals[1]["objective"], goals[2]]),
        json!(["g-2", "Different", null])
    );
}

#[test]
fn the_projects_of_one_repository_keep_their_goals_apart() {
    let clones = Clones::with(&[]);
    for name in ["shop", "bob"] {
        clones.write(
            format!("../{name}/apps/my \"web\"/.loopgen/loopgen.loop.yaml"),
            "version: 1\n",
        );
    }
    let web = "-C 'apps/my \"web\"'";
    clones.ok("shop", &format!("goal start Web --id g {web}"));
    clones.ok("shop", &format!("goal sync {web}"));
    clones.ok("bob", &format!("goal sync {web}"));
    assert!(
        clones
            .ok("bob", &format!("goal list {web}"))
            .stdout
            .trim_end()
            .ends_with("0 of 0  Web")
    );
    assert_eq!(clones.agreed()["objective"], "Set the price");
}

#[test]
fn a_checkpoint_does_not_hide_what_arrives() {
    let clones = Clones::with(&["a", "b"]);
    clones.ok("bob", "todo claim b --agent bob");
    clones.ok("shop", "todo claim b --agent ann");
    for _ in 0..6 {
        clones.ok(
            "shop",
            &format!("todo note b {} --agent ann", "x".repeat(16_000)),
        );
    }
    assert!(clones.exists(".loopgen/local/goals/g.checkpoint"));
    clones.sync(&["bob", "shop"]);
    clones
        .sh("shop", "todo note b More --agent ann")
        .exits(1)
        .on_stdout("is held by bob");
    clones.ok("shop", "todo claim a --agent ann");
    clones.ok("shop", "todo note a More --agent ann");
    assert_eq!(each(&clones.agreed(), "holder"), json!(["ann", "bob"]));
}

#[test]
fn the_web_app_syncs_and_shows_where_a_hand_off_is() {
    let clones = Clones::with(&["a"]);
    clones.script("bob", "git switch -qc '<b>fix'; echo 42 > price.txt");
    clones.ok("bob", "todo claim --agent bob");
    clones.ok("bob", "todo release a Yours --agent bob");
    clones.sync(&["bob"]);
    let app = App::quiet(&clones);
    app.get("goals").is(200, ">Sync</button>");
    let head = app.post("sync-goals", &[]).is(303, "").head;
    let query = head
        .split_once("/goals?")
        .unwrap()
        .1
        .lines()
        .next()
        .unwrap();
    app.get(&format!("goals?{query}"))
        .is(200, "Goal g: received 2 events.")
        .is(200, "In step with origin.");
    let commit = clones.script("bob", "git rev-parse HEAD");
    app.get("goals/g")
        .is(200, "on <code>&lt;b&gt;fix</code>")
        .is(200, &commit)
        .is(200, "with uncommitted changes");
    clones.git(&["remote", "remove", "origin"]);
    app.post("sync-goals", &[]).is(422, "no remote");
}
