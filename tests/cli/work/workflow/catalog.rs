//! `workflow list`, `show`, `suggest` and `draft`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::fixtures::project;
use crate::support::sandbox::Sandbox;

const RELEASE: &str = "\
version: 1
description: Cut a release.
keywords: [changelog]
budget: { usd: 2.5, tokens: 90000 }
steps:
  notes: { agent: claude, model: opus, thinking: high, access: full, interactive: true, rounds: 1, \
                       exhausted: fail }
  end: { check: [lint, test], next: { fail: notes } }
  sign-off: { gate: 'Ship \"v2\" <now>?', reads: [notes, end] }
  ship: { pullRequest: ready }
";

fn with_release() -> Sandbox {
    Sandbox::with(&[(".loopgen/workflows/release.yaml", RELEASE)])
}

#[test]
fn the_list_has_the_built_ins_and_the_projects_own_even_if_one_is_broken() {
    let sandbox = with_release();
    sandbox.run(&["workflow", "list"]).exits(0);
    sandbox.write(".loopgen/workflows/one-agent.yml", "version: 1\nsteps: [\n");
    assert_snapshot!(sandbox.run(&["workflow", "list"]), @r"
    exit 1
    --- stdout
    bug-fix              Prove a bug with a failing test, then fix, check, review and open a pull request.
    build-fix            Make a change, then fix it until the checks pass.
    build-review         Build a change that needs no plan, then check, review and open a pull request.
    one-agent (project)  It does not load: see `loopgen workflow show one-agent`.
    plan-build-review    Agree on a plan, then build, check, review and open a pull request.
    readiness-scan       Propose files that make the repository easy for agents; write them once approved.
    release (project)    Cut a release.
    review-only          Review a change without touching it, and fail on a blocking finding.
    security-audit       Map the attack surface, find vulnerabilities, then try to refute each one.
    ");
}

#[test]
fn every_built_in_loads_and_runs_on_any_one_agent() {
    let sandbox = Sandbox::new();
    let listed = sandbox.run(&["workflow", "list", "--json"]).exits(0).json();
    let mut readbacks = Vec::new();
    for name in listed["workflows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|listed| listed["name"].as_str().unwrap())
    {
        let shown = sandbox
            .run(&["workflow", "show", name, "--json"])
            .exits(0)
            .json();
        let steps = shown["workflow"]["steps"].as_object().unwrap();
        for agent in steps
            .values()
            .filter_map(|step| step["action"].get("agent"))
        {
            assert_eq!(
                json!([agent["engine"], agent["model"], agent["thinking"]]),
                json!([null, null, null]),
                "{name}"
            );
            assert!(agent["access"] != "full" && agent["prompt"] != "", "{name}");
        }
        readbacks.push(sandbox.run(&["workflow", "show", name]).stdout);
    }
    assert_snapshot!(readbacks.join("\n\n"));
}

#[test]
fn a_workflow_is_read_back_and_drawn() {
    let sandbox = with_release();
    assert_snapshot!(sandbox.run(&["workflow", "show", "release"]), @r#"
    exit 0
    --- stdout
    release: Cut a release.

      notes     Claude Code (model opus, thinking high) works with full access to your machine.
                It waits for your reply after each turn.
                Then the run goes to `end`.
                It runs at most once; after that the run fails.
      end       The commands `lint` and `test` run.
                On a pass, the run goes to `sign-off`.
                On a failure, the run goes to `notes`.
      sign-off  You are asked: "Ship "v2" <now>?"
                You are shown the latest from `notes` and `end`.
                If you choose `approve`, the run goes to `ship`.
                If you choose `stop`, the run stops and leaves the work to you.
      ship      The branch is pushed and a pull request opened.
                Then the run is done.

    A run asks you before it goes past $2.50, 120 minutes, 30 turns or 90000 tokens.
    --- stderr
    warning: a run would not get far: step `notes`: Claude Code is not installed: there is no `claude` on PATH
    "#);
    assert_snapshot!(sandbox.run(&["workflow", "show", "release", "--mermaid"]), @r#"
    exit 0
    --- stdout
    flowchart TD
      step_notes["notes<br>Claude Code, full"]
      step_end[["end<br>lint, test"]]
      step_sign_off{{"sign-off<br>Ship #34;v2#34; #60;now#62;?"}}
      step_ship>"ship<br>ready pull request"]
      run_done(["done"])
      run_fail(["fail"])
      run_stop(["stop"])
      step_notes --> step_end
      step_notes -.->|"after round 1"| run_fail
      step_end -->|"pass"| step_sign_off
      step_end -->|"fail"| step_notes
      step_sign_off -->|"approve"| step_ship
      step_sign_off -->|"stop"| run_stop
      step_ship --> run_done
    "#);
    assert_eq!(
        sandbox
            .run(&["workflow", "show", "release", "--yaml"])
            .stdout,
        RELEASE
    );
    sandbox
        .run(&["workflow", "show", "relaese"])
        .exits(2)
        .on_stderr("did you mean `release`?");
}

#[test]
fn a_workflow_is_shown_whole_whatever_ends_its_lines() {
    let sandbox = with_release();
    for ending in ["\n", "\r\n", "\r"] {
        let text = format!("# yaml-language-server: $schema=x\n{RELEASE}").replace('\n', ending);
        sandbox.write(".loopgen/workflows/release.yaml", text);
        let shown = sandbox
            .run(&["workflow", "show", "release", "--yaml"])
            .exits(0)
            .stdout;
        assert!(
            shown
                .trim_end()
                .ends_with(RELEASE.replace('\n', ending).trim_end()),
            "{shown:?}"
        );
    }
}

#[test]
fn a_task_is_matched_to_a_workflow() {
    let sandbox = with_release();
    for (task, name) in [
        ("Checkout crashes when the cart is empty", "bug-fix"),
        ("Fix the lint errors", "build-fix"),
        ("The tests are failing on main", "build-fix"),
        ("Add a --verbose flag", "build-review"),
        ("Implement sign-in with passkeys", "plan-build-review"),
        ("Review the last commit", "review-only"),
        ("Review the security of uploads", "security-audit"),
        ("Explain the retry logic", "one-agent"),
        ("Fix a typo in the README", "one-agent"),
        ("Make this repository ready for agents", "readiness-scan"),
        ("Release 2.0 and update the changelog", "release"),
        ("Панель настроек", "plan-build-review"),
    ] {
        assert_eq!(
            sandbox
                .run(&["workflow", "suggest", task, "--json"])
                .exits(0)
                .json()["name"],
            name,
            "{task}"
        );
    }
    assert_snapshot!(sandbox.run(&["workflow", "suggest", "Fix the crash in the new importer"]), @r#"
    exit 0
    --- stdout
    bug-fix: Prove a bug with a failing test, then fix, check, review and open a pull request.
    Chosen for: fix, crash. Also possible: plan-build-review.
    --- stderr
    Start it with `loopgen workflow run bug-fix "TASK"`.
    "#);
}

const DRAFTED: &str = "version: 1\nsteps:\n  work:\n    agent: auto\n    prompt: |\n      ```sh\n      ls\n      \
     ```\n";

fn answer(name: &str, yaml: &str) -> String {
    format!("**Name:** `{name}`\n\n```yaml\n{yaml}```\nI hope that helps.")
}

/// Installs a Codex that gives these answers in turn, and keeps each call's arguments and message
/// in its home.
fn codex_says(sandbox: &Sandbox, answers: &[String]) {
    for (index, text) in answers.iter().enumerate() {
        let quoted = json!(text).to_string();
        sandbox.write(
            format!("../home/answer{index}"),
            &quoted[1..quoted.len() - 1],
        );
    }
    let work = r#"cd; n=0; while [ -e call$n ]; do n=$((n+1)); done
printf '%s\n' "$arguments" "$message" > call$n; say=$(cat answer$n)"#;
    sandbox.install("codex", &crate::support::agents::codex("", work));
}

#[test]
fn a_draft_is_sent_back_until_it_loads_and_fits_the_project() {
    let sandbox = project("version: 1\ncommands: { test: make test }\n");
    let faulty = [
        format!("{DRAFTED}    next: nowhere\n"),
        format!("{DRAFTED}  lint: {{ check: lint }}\n"),
    ];
    codex_says(
        &sandbox,
        &[
            answer("tidy", &faulty[0]),
            answer("tidy", &faulty[1]),
            answer("tidy", DRAFTED),
        ],
    );
    assert_snapshot!(sandbox.run(&["workflow", "draft", "Just do it", "--yes"]), @r#"
    exit 0
    --- stdout
    --- /dev/null
    +++ b/.loopgen/workflows/tidy.yaml
    @@ -0,0 +1,8 @@
    +version: 1
    +steps:
    +  work:
    +    agent: auto
    +    prompt: |
    +      ```sh
    +      ls
    +      ```

    tidy

      work  An installed agent works on the project's files.
            Then the run is done.

    A run asks you before it goes past $50, 120 minutes or 30 turns.

    Saved .loopgen/workflows/tidy.yaml. Start it with `loopgen workflow run tidy "TASK"`.
    --- stderr
    Asking Codex to write the workflow.
    Its draft has a mistake; asking again (2 of 3).
    Its draft has a mistake; asking again (3 of 3).
    Drafted with 360 tokens, cost $0.0033 (estimated).
    "#);
    assert_eq!(sandbox.read(".loopgen/workflows/tidy.yaml"), DRAFTED);
    let calls = [0, 1, 2].map(|index| sandbox.read(&format!("../home/call{index}")));
    assert!(
        ["read-only", "Just do it", "make test"]
            .iter()
            .all(|text| calls[0].contains(text)),
        "{}",
        calls[0]
    );
    assert!(
        calls[1].contains("thread/resume") && calls[1].contains("there is no step `nowhere`"),
        "{}",
        calls[1]
    );
    assert!(
        calls[2].contains("needs a command named `lint`"),
        "{}",
        calls[2]
    );
}

#[test]
fn a_draft_that_never_becomes_valid_saves_nothing() {
    let sandbox = with_release();
    let before = sandbox.tree();
    codex_says(
        &sandbox,
        &[
            "I cannot.".to_owned(),
            answer("../out", DRAFTED),
            answer("release", DRAFTED),
        ],
    );
    assert_snapshot!(sandbox.run(&["workflow", "draft", "Just do it", "--yes"]), @r"
    exit 2
    --- stderr
    Asking Codex to write the workflow.
    Its draft has a mistake; asking again (2 of 3).
    Its draft has a mistake; asking again (3 of 3).
    It took 360 tokens, cost $0.0033 (estimated).
    error: Codex wrote no valid workflow in 3 attempts, so nothing was saved; its last mistake:
    The name `release` is taken.
    help: describe the steps more exactly, or edit a copy of `loopgen workflow show NAME --yaml`
    ");
    assert_eq!(sandbox.tree(), before);
}

#[cfg(unix)]
#[test]
fn a_person_sees_the_diff_of_a_changed_workflow_and_decides() {
    let sandbox = with_release();
    let cheaper = RELEASE.replace("2.5", "1");
    codex_says(
        &sandbox,
        &[answer("other", &cheaper), answer("other", &cheaper)],
    );
    for (key, outcome, text) in [
        ("n", "Nothing was saved.", RELEASE),
        ("y", "Saved .loopgen", &cheaper),
    ] {
        let mut terminal =
            sandbox.terminal(&["workflow", "draft", "Spend less", "--name", "release"]);
        terminal.exp_string("-budget: { usd: 2.5").unwrap();
        terminal
            .exp_string("Save it as .loopgen/workflows/release.yaml?")
            .unwrap();
        terminal.send_line(key).unwrap();
        terminal.exp_string(outcome).unwrap();
        assert_eq!(sandbox.read(".loopgen/workflows/release.yaml"), text);
    }
    assert!(sandbox.read("../home/call0").contains(RELEASE));
}

#[test]
fn nothing_is_spent_on_a_draft_that_cannot_go_ahead() {
    let sandbox = project("version: 1\npolicy: { allowedEngines: [claude, pi] }\n");
    codex_says(&sandbox, &[]);
    let draft = |args: &[&str]| {
        sandbox
            .run(&[&["workflow", "draft", "Just do it"], args].concat())
            .exits(2)
            .stderr
    };
    let refusals = [
        draft(&[]),
        draft(&["--yes"]),
        draft(&["--yes", "--engine", "codex"]),
        draft(&["--yes", "--engine", "pi"]),
        draft(&["--yes", "--name", "../x"]),
    ];
    assert_snapshot!(refusals.concat(), @r"
    error: cannot ask before saving the workflow, because there is no terminal
    help: pass --yes to go ahead without asking
    error: no agent is installed
    help: install one of these and sign in: claude, pi
    error: policy does not allow the engine `codex`
    help: it allows: claude, pi
    error: pi is not installed: there is no `pi` on PATH
    help: run `npm install -g @earendil-works/pi-coding-agent` and sign in, or choose another engine
    error: `../x` cannot name a workflow
    help: use lower-case letters and digits, with single hyphens between words, such as `fix-tests`
    ");
    assert!(!sandbox.exists("../home/call0"));
}
