//! Checks that run side by side. They meet through files, so no test depends on a clock.

use serde_json::json;

use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;
use crate::support::shop::is_alive;
use crate::support::workspace::{on_a_branch, ran};

/// `meet ME OTHER` ends only while the other runs too.
const MEET: &str = r#"
echo "$1 begins"
touch "$HOME/$1"
until [ -e "$HOME/$2" ]; do sleep 0.02; done
echo "$1 ends"
"#;
const SLOW: &str = r#"echo $$ > "$HOME/slow"; exec sleep 1000"#;
const FAIL_SOON: &str = r#"until [ -s "$HOME/slow" ]; do sleep 0.02; done; echo bad style; exit 1"#;

fn project(commands: &[(&str, &str)]) -> Sandbox {
    let names: Vec<_> = commands.iter().map(|(name, _)| name).collect();
    let file = json!({
        "version": 1,
        "parallel": true,
        "commands": commands.iter().map(|(name, line)| (name.to_string(), json!(line))).collect::<serde_json::Map<_, _>>(),
        "loops": [{ "id": "fix", "goal": "G", "verification": { "checks": names }, "stopCriteria": { "timeoutMinutes": 1 } }],
    });
    let sandbox = on_a_branch(&[(LOOP_FILE, &file.to_string()), (".gitignore", "dist\n")]);
    for (name, script) in [("meet", MEET), ("slow", SLOW), ("fail-soon", FAIL_SOON)] {
        sandbox.install(name, script);
    }
    sandbox
}

#[test]
fn checks_that_read_run_together_and_their_output_stays_apart() {
    let sandbox = project(&[("lint", "meet one two"), ("test", "meet two one")]);
    sandbox
        .run(&["run", "--verbose"])
        .exits(0)
        .on_stderr("s)\n    one begins\n    one ends\n")
        .on_stderr("s)\n    two begins\n    two ends\n");
    let entry = sandbox.run(&["run", "--json"]).exits(0).json();
    assert_eq!(
        entry["outputs"],
        json!(["one begins\none ends\n", "two begins\ntwo ends\n"])
    );
}

#[test]
fn a_check_that_writes_keeps_its_place() {
    for writer in [("build", "produce"), ("schema", "produce > dist")] {
        let sandbox = project(&[("lint", "linger"), writer, ("test", "probe test")]);
        sandbox.install("linger", "sleep 0.3; probe lint");
        sandbox.install("produce", "sleep 0.2; probe made");
        sandbox.run(&["run"]).exits(0);
        assert_eq!(ran(&sandbox), "shop:lint shop:made shop:test");
    }
}

#[test]
fn no_more_run_at_once_than_one_over_the_cores() {
    let lanes = std::thread::available_parallelism().unwrap().get() + 1;
    let names: Vec<_> = (0..lanes + 3).map(|at| format!("c{at}")).collect();
    let commands: Vec<_> = names.iter().map(|name| (&**name, "stay")).collect();
    let sandbox = project(&commands);
    sandbox.install("stay", "probe in; sleep 0.3; probe out");
    sandbox.run(&["run"]).exits(0);
    let mut running = 0;
    for event in ran(&sandbox).split(' ') {
        running = if event == "shop:in" {
            running + 1
        } else {
            running - 1
        };
        assert!(running <= lanes);
    }
}

#[test]
fn an_agent_gets_a_cheap_failure_without_the_slow_suite() {
    let sandbox = project(&[("test", "slow"), ("lint", "fail-soon")]);
    let entry = sandbox
        .finish(sandbox.loopgen(&["run", "--json"]).env("CLAUDECODE", "1"))
        .exits(1)
        .json();
    assert_eq!(
        entry["failures"],
        json!([{ "kind": "check-failed", "message": "`lint` failed with exit 1" }])
    );
    assert_eq!(
        entry["verification"]["leftOut"],
        json!([{ "why": "stopped", "checks": ["test"] }])
    );
    assert!(!is_alive(sandbox.read("../home/slow").trim()));
}

#[test]
fn a_person_gets_every_result() {
    let sandbox = project(&[("lint", "exit 1"), ("test", "sleep 1.5")]);
    sandbox.run(&["run"]).exits(1).on_stderr("✓ test passed");
}

#[test]
fn a_check_that_found_its_port_taken_runs_again_alone() {
    let sandbox = project(&[("one", "hold"), ("two", "want")]);
    sandbox.install(
        "hold",
        r#"meet held refused; sleep 0.2; touch "$HOME/free""#,
    );
    sandbox.install(
        "want",
        r#"[ -e "$HOME/free" ] && exit; meet refused held; echo EADDRINUSE; exit 1"#,
    );
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("so it ran again by itself");
    sandbox.install("want", "echo EADDRINUSE; exit 1");
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("`two` failed with exit 1");
}

#[cfg(unix)]
#[test]
fn each_has_a_live_line_and_ctrl_c_ends_all() {
    let sandbox = project(&[("lint", "sleep 999"), ("test", "slow")]);
    let mut terminal = sandbox.terminal(&["run"]);
    terminal.exp_regex("1s sleep 999[^$]*1s slow").unwrap();
    terminal.send_control('c').unwrap();
    terminal.exp_string("INTERRUPTED").unwrap();
    terminal.exp_eof().unwrap();
    assert!(!is_alive(sandbox.read("../home/slow").trim()));
}
