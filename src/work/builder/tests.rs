use serde_json::json;

use super::*;
use crate::project::catalog::WORKFLOWS;
use crate::project::yaml_editor::lost_comments;

const FILE: &str = "\
# Ours.
version: 1
steps:
  # Cheap first.
  plan:
    agent: claude # it plans well
    prompt: |
      Write it.
      # A heading, not a comment
    # Nothing else is needed.
  lock: { gate: Lock it?, reads: [plan], next: { lock: build, revise: plan } }   # a person

  build:
    agent: codex
    reads:
    - plan # the locked one
";

/// The lines that `edit` takes out of [`FILE`] and puts in.
fn changes(edit: &Edit<'_>) -> String {
    let new = revise(FILE, edit).unwrap();
    let diff = similar::TextDiff::from_lines(FILE, &new);
    let changed = diff
        .iter_all_changes()
        .filter(|change| change.tag() != similar::ChangeTag::Equal);
    changed
        .map(|change| change.tag().to_string() + change.value())
        .collect()
}

fn set<'a>(step: &'a str, key: &'a str, value: Value) -> Edit<'a> {
    Edit::Set {
        keys: vec!["steps", step, key],
        value,
    }
}

#[test]
fn a_setting_changes_its_own_line_and_no_other() {
    assert_eq!(
        changes(&set("plan", "agent", json!("pi"))),
        "-    agent: claude # it plans well\n+    agent: pi # it plans well\n"
    );
    assert_eq!(
        changes(&set("plan", "model", json!("a: #b"))),
        "+    model: \"a: #b\"\n"
    );
    assert_eq!(
        changes(&set("plan", "prompt", Value::Null)),
        "-    prompt: |\n-      Write it.\n-      # A heading, not a comment\n"
    );
    assert_eq!(
        changes(&Edit::Set {
            keys: vec!["budget", "usd"],
            value: json!(5)
        }),
        "+budget:\n+  usd: 5\n"
    );
}

#[test]
fn a_step_in_flow_style_stays_so() {
    let changed = changes(&Edit::Route {
        step: "lock",
        outcome: "revise",
        target: "stop",
    });
    assert!(
        changed.ends_with("reads: [plan], next: { lock: build, revise: stop } }   # a person\n"),
        "{changed}"
    );
}

#[test]
fn a_new_step_goes_on_the_first_edge_and_removing_it_restores_the_file() {
    assert_eq!(
        changes(&Edit::Add {
            after: "plan",
            name: "test",
            kind: "check"
        }),
        "+  test:\n+    check: all\n"
    );
    let added = revise(
        FILE,
        &Edit::Add {
            after: "plan",
            name: "test",
            kind: "check",
        },
    )
    .unwrap();
    assert_eq!(
        revise(&added, &Edit::Remove { step: "test" }).unwrap(),
        FILE
    );
    assert!(
        changes(&Edit::Add {
            after: "lock",
            name: "scout",
            kind: "agent"
        })
        .contains("{ lock: scout, revise: plan }")
    );
}

#[test]
fn a_rename_reaches_every_mention_and_costs_no_comment() {
    let new = revise(
        FILE,
        &Edit::Rename {
            step: "plan",
            name: "design",
        },
    )
    .unwrap();
    let workflow = workflow::load("flow", &Document::new("", &new)).unwrap();
    assert_eq!(workflow.start(), "design");
    assert_eq!(workflow.steps["build"].reads, ["design"]);
    assert!(new.ends_with("    - design # the locked one\n"), "{new}");
}

#[test]
fn a_file_with_anchors_is_rewritten_and_its_comments_are_reported() {
    let old = "version: 1 # one\nsteps:\n  a: &same { agent: pi }\n  b: *same\n";
    let new = revise(old, &set("a", "agent", json!("codex"))).unwrap();
    assert_eq!(
        new,
        "version: 1\nsteps:\n  a:\n    agent: codex\n  b:\n    agent: pi\n"
    );
    assert_eq!(lost_comments(old, &new), ["# one"]);
}

#[test]
fn every_step_of_every_built_in_can_be_followed_renamed_and_removed_in_place() {
    for file in WORKFLOWS.built_in.files() {
        let text = file.contents_utf8().unwrap();
        let load = |text: &str| workflow::load("flow", &Document::new("", text));
        let original = load(text).unwrap();
        for step in original.steps.keys() {
            let added = revise(
                text,
                &Edit::Add {
                    after: step,
                    name: "extra",
                    kind: "gate",
                },
            )
            .unwrap();
            let renamed = revise(
                &added,
                &Edit::Rename {
                    step: "extra",
                    name: "other",
                },
            )
            .unwrap();
            assert_eq!(
                load(&renamed).unwrap().steps.len(),
                original.steps.len() + 1
            );
            let removed = revise(&renamed, &Edit::Remove { step: "other" }).unwrap();
            assert_eq!(load(&removed).unwrap(), original);
            assert!(lost_comments(text, &removed).is_empty(), "{removed}");
        }
    }
}

#[test]
fn a_setting_of_a_step_that_is_gone_does_not_bring_it_back() {
    let refusal = revise(FILE, &set("gone", "agent", json!("pi"))).unwrap_err();
    assert_eq!(refusal.cause(), "there is no step `gone`");
}

fn built_in(name: &str) -> &'static str {
    let file = WORKFLOWS.built_in.get_file(format!("{name}.yaml")).unwrap();
    file.contents_utf8().unwrap()
}

/// Where each outcome of `step` leads once `edit` is made.
fn routes(text: &str, edit: &Edit<'_>, step: &str) -> String {
    let new = revise(text, edit).unwrap();
    let workflow = workflow::sketch("flow", &Document::new("", &new)).unwrap();
    let step = &workflow.steps[step];
    let next = step.next.iter().map(|(by, to)| format!("{by}:{to}"));
    let exhausted = step.agent().and_then(|agent| agent.exhausted.as_ref());
    let all = next.chain(exhausted.map(|to| format!("exhausted:{to}")));
    all.collect::<Vec<_>>().join(" ")
}

#[test]
fn removing_a_step_never_sends_failing_work_on() {
    let remove = |step| Edit::Remove { step };
    let review = built_in("build-review");
    assert_eq!(routes(review, &remove("decide"), "fix"), "done:test");
    assert_eq!(
        routes(review, &remove("decide"), "review"),
        "approve:ship changes-requested:fix"
    );
    assert_eq!(
        routes(built_in("bug-fix"), &remove("stuck"), "reproduce"),
        "reproduced:red cannot-reproduce:reproduce"
    );
    for between in ["gate: Anyway?", "agent: auto"] {
        for next in ["pass: ship, fail: between", "fail: between, pass: ship"] {
            let text = format!(
                "version: 1\nsteps:\n  test: {{ check: all, next: {{ {next} }} }}\n  \
                 between: {{ {between} }}\n  ship: {{ pullRequest: draft }}\n"
            );
            assert_eq!(
                routes(&text, &remove("between"), "test"),
                "pass:ship fail:stop"
            );
        }
    }
}

#[test]
fn removing_a_gate_stops_a_failure_that_is_written_first() {
    let text = "version: 1\nsteps:\n  test: { check: all, next: { fail: ask, pass: notes } }\n  \
                ask: { gate: Anyway? }\n  notes: { agent: auto }\n  ship: { pullRequest: draft }\n";
    assert_eq!(
        routes(text, &Edit::Remove { step: "ask" }, "test"),
        "pass:notes fail:stop"
    );
}

#[test]
fn the_first_edge_is_the_first_in_the_file() {
    let add = |after| Edit::Add {
        after,
        name: "look",
        kind: "gate",
    };
    let bug_fix = built_in("bug-fix");
    assert_eq!(
        routes(bug_fix, &add("red"), "red"),
        "pass:reproduce fail:look"
    );
    assert_eq!(
        routes(bug_fix, &add("red"), "look"),
        "approve:fix stop:stop"
    );
    assert_eq!(
        routes(bug_fix, &Edit::Remove { step: "red" }, "reproduce"),
        "reproduced:fix cannot-reproduce:stuck"
    );
    // The way on is left unsaid here, and is first all the same.
    let implied =
        "version: 1\nsteps:\n  a: { agent: auto }\n  b: { check: all, next: { fail: a } }\n";
    assert_eq!(routes(implied, &add("b"), "b"), "pass:look fail:a");
}
