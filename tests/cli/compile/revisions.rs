//! `apply --templates` on a loop that differs from its template, and the schema's adapters.

use serde_json::{Value, json};

#[cfg(unix)]
use super::apply_prompts::{answer, exit_code};
use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;

const TEMPLATE: &str = "title: Tidy\ncategory: quality\nroles: [developer]\ngoal: Tidy up well.\nactions: [Look first., Then act.]\nverification: { checks: [test] }\nstopCriteria: { timeoutMinutes: 10 }\n";
const HEAD: &str = "version: 1\ncommands:\n  test: sh test.sh\nadapters: [agents-md]\nloops:\n";
const EDITED: &str = "  # Ours.
  - id: tidy # the name
    category: quality
    audience:  [developer]
    goal: Tidy up. # why
    actions:
      # In this order.
      - Act.
    stateFile: notes/tidy.md
    verification:
      checks: ['test'] # quick
      commands: [sh more.sh] # Mine.

  # The next.
  - { id: own, goal: Ours alone., verification: { checks: [test] } }
";
const REWRITTEN: &str = "  # Ours.
  - id: tidy # the name
    title: Tidy
    category: quality
    audience:  [developer]
    goal: Tidy up well. # why
    actions:
      # In this order.
      - Look first.
      - Then act.
    stateFile: notes/tidy.md
    verification:
      checks: ['test'] # quick
    stopCriteria:
      timeoutMinutes: 10

  # The next.
  - { id: own, goal: Ours alone., verification: { checks: [test] } }
";

fn project(loops: &str) -> Sandbox {
    Sandbox::with(&[
        (LOOP_FILE, &format!("{HEAD}{loops}")),
        (".loopgen/templates/tidy.yaml", TEMPLATE),
    ])
}

fn apply(sandbox: &Sandbox, flags: &[&str]) -> crate::support::sandbox::Ran {
    sandbox.run(&[&["apply", "--templates", "tidy,own"], flags].concat())
}

#[test]
fn yes_and_force_show_the_difference_and_leave_the_loop() {
    let sandbox = project(EDITED);
    apply(&sandbox, &[]).exits(2).on_stdout("+    title: Tidy");
    apply(&sandbox, &["--yes", "--force"])
        .exits(0)
        .on_stdout("-    goal: Tidy up. # why\n")
        .on_stdout("Rewriting it loses your comment: # Mine.")
        .on_stdout("`tidy` stays as it is.");
    let differences =
        apply(&sandbox, &["--yes", "--json"]).exits(0).json()["templateDifferences"].take();
    let only = &differences[0];
    assert_eq!(
        json!([
            only["loop"],
            only["lostComments"],
            only["replaced"],
            differences[1]
        ]),
        json!(["tidy", ["# Mine."], false, null])
    );
    sandbox
        .run(&["preview", "--templates", "tidy"])
        .exits(0)
        .on_stderr("differs from its template");
    sandbox
        .run(&["preview", "--templates", "tidy", "--replace-loops"])
        .exits(0)
        .on_stdout("+    title: Tidy");
    assert_eq!(sandbox.read(LOOP_FILE), format!("{HEAD}{EDITED}"));
}

#[test]
fn replacing_rewrites_only_what_differs() {
    for ending in ["\n", "\r\n"] {
        let sandbox = project("");
        sandbox.write(LOOP_FILE, format!("{HEAD}{EDITED}").replace('\n', ending));
        apply(&sandbox, &["--yes", "--replace-loops"])
            .exits(0)
            .on_stdout("-      commands: [sh more.sh] # Mine.");
        assert_eq!(
            sandbox.read(LOOP_FILE),
            format!("{HEAD}{REWRITTEN}").replace('\n', ending)
        );
        assert!(
            apply(&sandbox, &["--yes"])
                .exits(0)
                .stdout
                .starts_with("Nothing to change")
        );
    }
}

#[test]
fn a_loop_in_any_layout_is_rewritten_or_left_to_its_owner() {
    let own = "  - { id: own, goal: Ours alone. }\n";
    for tidy in [
        "  - { id: tidy, goal: Old. }\n",
        "  - expectedOutcome: Gone.\n    goal: Old.\n    id: tidy\n",
    ] {
        let sandbox = project(&format!("{tidy}{own}"));
        apply(&sandbox, &["--yes", "--replace-loops"]).exits(0);
        assert!(sandbox.read(LOOP_FILE).ends_with(own));
        assert!(
            !apply(&sandbox, &["--yes"])
                .exits(0)
                .stdout
                .contains("differs")
        );
    }
    let sandbox = project("  - { id: tidy, goal: &shared Old. }\n  - { id: own, goal: *shared }\n");
    let before = sandbox.read(LOOP_FILE);
    apply(&sandbox, &["--yes"])
        .exits(0)
        .on_stdout("+    goal: Tidy up well.")
        .on_stdout("leave that edit to you");
    apply(&sandbox, &["--yes", "--replace-loops"])
        .exits(2)
        .on_stderr("make it this by hand");
    assert_eq!(sandbox.read(LOOP_FILE), before);
}

#[test]
fn a_loop_fresh_from_any_template_does_not_differ() {
    let sandbox = crate::support::fixtures::node_project();
    let all = [
        "apply",
        "--templates",
        "all",
        "--adapters",
        "agents-md",
        "--yes",
        "--json",
    ];
    sandbox.run(&all).exits(0);
    assert_eq!(
        sandbox.run(&all).exits(0).json()["templateDifferences"],
        json!([])
    );
}

#[cfg(unix)]
#[test]
fn a_person_is_asked_and_enter_keeps_the_loop() {
    for (key, loops) in [("\r", EDITED), ("y", REWRITTEN)] {
        let sandbox = project(EDITED);
        let mut session = sandbox.terminal(&["apply", "--templates", "tidy"]);
        session.exp_string("loses your comment: # Mine.").unwrap();
        answer(&mut session, "Rewrite `tidy` like this?", &[key]);
        answer(&mut session, "Apply all", &["\r"]);
        assert_eq!(exit_code(session), 0);
        assert_eq!(sandbox.read(LOOP_FILE), format!("{HEAD}{loops}"));
    }
}

#[test]
fn the_schema_knows_the_built_in_adapters_and_the_projects_plugins() {
    let sandbox = project(EDITED);
    let takes = |id: &str| {
        sandbox.run(&["apply", "--yes"]).exits(0);
        let text = sandbox.read(".loopgen/loop.schema.json");
        assert_eq!(sandbox.run(&["schema"]).stdout, text);
        let schema: Value = serde_json::from_str(&text).unwrap();
        [
            json!({ "version": 1, "adapters": [id] }),
            json!({ "version": 1, "loops": [{ "id": "a", "goal": "Go", "adapters": [id] }] }),
        ]
        .map(|file| jsonschema::is_valid(&schema, &file))
    };
    assert_eq!(
        ["claude", "cluade", "house"].map(takes),
        [[true; 2], [false; 2], [false; 2]]
    );
    sandbox.write(
        ".loopgen/plugins/house/plugin.yaml",
        include_str!("../../../examples/plugins/cline/plugin.yaml"),
    );
    assert_eq!(["house", "cluade"].map(takes), [[true; 2], [false; 2]]);
}
