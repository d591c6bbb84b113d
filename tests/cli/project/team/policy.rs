//! The team's policy: where it binds, and where the team must play no part.

use serde_json::Value;

use crate::support::crew::{BUILD, Crew, GATED, later};
use crate::support::sandbox::Sandbox;
use crate::support::shop::{LOOP_FILE, Shop};

const START: [&str; 4] = ["workflow", "run", "flow", "Set the price"];

#[test]
fn a_banned_engine_a_banned_command_and_full_access_are_refused_whatever_the_project_allows() {
    let crew = Crew::new(
        "allowedEngines: [claude]\nbannedCommands: [terraform apply]\nallowFullAccess: false\n",
    );
    let refusals = [
        (
            "{ agent: codex, prompt: '@build' }",
            "policy does not allow the engine `codex`",
        ),
        ("{ check: deploy }", "`terraform apply`, which is banned"),
        (
            "{ agent: claude, access: full, prompt: '@build' }",
            "policy does not allow full access",
        ),
    ];
    for (step, refusal) in refusals {
        let member = crew
            .member("Ann", &format!("steps:\n  only: {step}\n"))
            .with_codex();
        member.configure(
            "  deploy: terraform apply\npolicy: { allowedEngines: [claude, codex], \
             allowFullAccess: true }",
        );
        member
            .start(&[])
            .exits(2)
            .on_stderr(refusal)
            .on_stderr("Under the policy of the team");
        crew.offline(|| drop(later(&member, 600, &START).exits(2).on_stderr(refusal)));
        assert!(!member.exists("../home/calls"));
    }
}

#[test]
fn an_agent_is_given_the_teams_bans_and_a_project_can_add_to_the_limits() {
    let crew =
        Crew::new("bannedCommands: [terraform apply]\nbudgetCeiling: { usd: 5, turns: 9 }\n");
    let ann = crew.member("Ann", BUILD);
    ann.configure("policy: { budgetCeiling: { usd: 100, turns: 2 } }");
    ann.start(&["--usd", "6"])
        .exits(2)
        .on_stderr("it allows $5.00, 2 turns");
    ann.start(&[]).exits(0);
    assert!(ann.sent("build-1.args").contains("terraform apply"));
}

#[test]
fn a_goal_gets_the_teams_latest_workflows_and_its_checks_obey_the_bans() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", BUILD);
    ann.configure("  deploy: touch deployed");
    ann.run(&["goal", "start", "Ship"]).exits(0);
    ann.run(&["todo", "add", "Deploy", "--check", "deploy"])
        .exits(0);
    crew.edit("main", |admin| {
        admin.write("policy.yaml", "bannedCommands: [touch deployed]");
        admin.write("workflows/house.yaml", format!("version: 1\n{BUILD}"));
    });
    let refusal = "`touch deployed` is banned";
    later(&ann, 61, &["goal", "run", "--workflow", "house"])
        .exits(3)
        .on_stderr("Under the policy")
        .on_stderr(refusal);
    ann.decide("t1", "retry").exits(0);
    ann.run(&["todo", "claim", "--agent", "x"]).exits(0);
    ann.run(&["todo", "done", "t1", "--agent", "x"])
        .exits(2)
        .on_stderr(refusal);
    ann.run(&["todo", "add", "Again", "--check", "deploy"])
        .exits(2)
        .on_stderr(refusal);
    assert!(!ann.exists("deployed"));
}

#[test]
fn a_policy_that_tightens_while_a_gate_waits_binds_the_decision() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", GATED);
    ann.start(&[]).exits(3);
    crew.set_policy("allowedEngines: [codex]");
    later(&ann, 61, &["decide", "ask", "go"])
        .exits(2)
        .on_stderr("policy does not allow the engine `claude`");
    ann.decide("ask", "leave").exits(0);
    assert!(!ann.exists("../home/calls"));
}

#[cfg(unix)]
#[test]
fn an_unreadable_policy_stops_runs_until_it_is_corrected() {
    type Edit = fn(&Sandbox);
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", GATED);
    ann.start(&[]).exits(3);
    let link = |admin: &Sandbox| {
        std::os::unix::fs::symlink("README.md", admin.root.join("policy.yaml")).unwrap();
    };
    let damage: [(Edit, &str); 5] = [
        (|admin| admin.write("policy.yaml", "\n"), "it is empty"),
        (
            |admin| admin.write("policy.yaml", "allowedEngine: [claude]\n"),
            "policy.yaml:1:1",
        ),
        (
            |admin| admin.write("policy.yaml", "budgetCeiling: { usd: -1 }\n"),
            "out of range",
        ),
        (
            |admin| std::fs::remove_file(admin.root.join("policy.yaml")).unwrap(),
            "there is no policy.yaml",
        ),
        (link, "it is a link"),
    ];
    for (change, cause) in damage {
        crew.edit("main", change);
        ann.run(&["team", "sync"]).exits(1).on_stderr(cause);
        ann.start(&[])
            .exits(2)
            .on_stderr("the team's policy cannot be read")
            .on_stderr(cause);
        ann.decide("ask", "go").exits(2).on_stderr(cause);
    }
    ann.decide("ask", "leave").exits(0);

    let bob = crew.member("Bob", BUILD);
    bob.write("../policy.yaml", "allowFullAccess: maybe\n");
    bob.run(&["team", "publish", "--policy", "../policy.yaml", "--yes"])
        .exits(2)
        .on_stderr("policy.yaml:1");
    bob.write("../policy.yaml", "# No limits for now.\n");
    bob.run(&["team", "publish", "--policy", "../policy.yaml", "--yes"])
        .exits(0)
        .on_stderr("will have: no limits");
    ann.start(&[]).exits(3);
}

#[test]
fn driven_mode_and_drafting_obey_the_policy_and_a_driven_run_reports_its_verdict() {
    let crew = Crew::new("allowedEngines: [claude]");
    let ann = crew.member("Ann", BUILD).with_codex();
    ann.configure(
        "loops:\n  - { id: price, goal: '@price', verification: { checks: [test], makerChecker: \
         false } }",
    );
    let drive = |flags: &[&str]| {
        ann.run(&[&["run", "price", "--mode", "driven", "--engine"], flags].concat())
    };
    let refusal = "policy does not allow the engine `codex`";
    drive(&["codex"])
        .exits(2)
        .on_stderr(refusal)
        .on_stderr("Under the policy of the team");
    ann.run(&[
        "workflow", "draft", "Build it", "--engine", "codex", "--yes",
    ])
    .exits(2)
    .on_stderr(refusal);

    ann.install(
        "claude",
        &crate::support::agents::claude("", "echo 42 > price.txt; . ~/steps/more"),
    );
    ann.step("more", "");
    drive(&["claude", "--dry-run"]).exits(0);
    drive(&["claude"]).exits(0);
    ann.commit("Set the price");
    ann.step("more", &format!("echo '# Mine now.' >> {LOOP_FILE}"));
    drive(&["claude"]).exits(1);
    let line = |it: &Value| {
        format!(
            "{} {} {} {}",
            it["repository"], it["workflow"], it["outcome"], it["spend"]["usd"]
        )
    };
    let lines: Vec<String> = crew
        .reports()
        .iter()
        .map(|report| line(report).replace('"', ""))
        .collect();
    assert_eq!(
        lines,
        [
            "shop price stopped 0.5",
            "shop price done 0.5",
            "shop price failed 0.5"
        ]
    );
}

#[test]
fn a_remote_that_never_answers_holds_up_one_start_and_not_the_next() {
    let crew = Crew::new("allowedEngines: [claude]");
    let ann = crew.member("Ann", GATED);
    ann.git(&[
        "config",
        "--global",
        "remote.origin.uploadpack",
        "echo >> ~/tries; sleep 600 #",
    ]);
    later(&ann, 61, &START)
        .exits(3)
        .on_stderr("it did not answer in time");
    later(&ann, 62, &START)
        .exits(3)
        .on_stderr("using the team's files as they were");
    assert_eq!(ann.read("../home/tries"), "\n");
}

#[test]
fn compiling_checking_and_hooks_neither_reach_the_remote_nor_depend_on_the_policy() {
    let crew = Crew::new("bannedCommands: [terraform apply]\nallowFullAccess: false\n");
    let ann = crew.member("Ann", BUILD);
    let alone = Shop::new(BUILD);
    ann.git(&[
        "config",
        "--global",
        "remote.origin.uploadpack",
        "touch ~/reached; git upload-pack",
    ]);
    let apply = ["apply", "--templates", "test-repair", "--yes"];
    alone.run(&apply).exits(0);
    later(&ann, 600, &apply).exits(0);
    assert!(ann.tree() == alone.tree() && ann.read(LOOP_FILE).contains("test-repair"));

    ann.write("price.txt", "42\n");
    let offline: [&[&str]; 7] = [
        &["check"],
        &["preview"],
        &["templates"],
        &["workflow", "list"],
        &["team", "status"],
        &["begin", "test-repair"],
        &["run", "test-repair"],
    ];
    for args in offline {
        later(&ann, 600, args).exits(0);
    }
    for event in [
        r#""PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}"#,
        r#""Stop""#,
    ] {
        let call = format!(
            r#"{{"cwd":{:?},"session_id":"s","hook_event_name":{event}}}"#,
            ann.root.to_str().unwrap()
        );
        ann.feed(
            ann.loopgen(&["hook"])
                .env("LOOPGEN_NOW", "2999-01-01T00:00:00Z"),
            &call,
        )
        .exits(0);
    }
    assert!(!ann.exists("../home/reached"));
    later(&ann, 600, &START).exits(0);
    assert!(ann.exists("../home/reached"));
}
