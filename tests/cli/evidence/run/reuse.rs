//! A check that passed on the same inputs does not run again.

use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;
use crate::support::workspace::{on_a_branch, ran, settle, workspace};

/// After a pass of a change in `ui` and `api`.
fn passed() -> Sandbox {
    let sandbox = workspace("");
    sandbox.write("packages/ui/code", "edited\n");
    sandbox.write("services/api/code", "edited\n");
    sandbox.run(&["run"]).exits(0);
    ran(&sandbox);
    sandbox
}

const ALL: &str = "api:lint ui:test api:test web:test";

#[test]
fn only_what_an_edit_feeds_runs_again() {
    for (path, expected) in [
        ("apps/web/code", "web:test"),
        ("packages/ui/code", "ui:test web:test"),
        ("packages/ui/dist/made.js", "ui:test web:test"),
        ("services/api/settings.local", "api:lint api:test"),
        ("shared.lock", ALL),
        ("settings.local", ALL),
        ("../bin/new-program", ALL),
    ] {
        let sandbox = passed();
        sandbox.write(path, "again\n");
        sandbox.run(&["run"]).exits(0);
        assert_eq!(ran(&sandbox), expected, "{path}");
        sandbox
            .run(&["run"])
            .exits(0)
            .on_stderr("✓ web:test passed, reused from");
        assert_eq!(ran(&sandbox), "");
    }
}

#[test]
fn the_entry_says_what_was_reused() {
    let sandbox = passed();
    sandbox.write("apps/web/code", "again\n");
    let entry = sandbox.run(&["run", "--json"]).exits(0).json();
    let checks = entry["verification"]["commands"].as_array().unwrap().iter();
    let reused: Vec<_> = checks.map(|check| check["reused"].is_string()).collect();
    assert_eq!(reused, [true, true, true, false]);
}

#[test]
fn ci_other_variables_and_an_hour_each_end_it() {
    let later = (jiff::Timestamp::now() + jiff::SignedDuration::from_mins(61)).to_string();
    for (name, value) in [
        ("CI", "true"),
        ("GITHUB_ACTIONS", "true"),
        ("MODE", "strict"),
    ] {
        let sandbox = passed();
        sandbox
            .finish(sandbox.loopgen(&["run", "--base", "main"]).env(name, value))
            .exits(0);
        assert_eq!(ran(&sandbox), ALL, "{name}");
    }
    let sandbox = passed();
    for _ in 0..2 {
        sandbox
            .finish(sandbox.loopgen(&["run"]).env("CI", "true"))
            .exits(0);
        assert_eq!(ran(&sandbox), ALL);
    }
    sandbox.run(&["run"]).exits(0);
    ran(&sandbox);
    sandbox
        .finish(sandbox.loopgen(&["run"]).env("LOOPGEN_NOW", later))
        .exits(0);
    assert_eq!(ran(&sandbox), ALL);
}

#[test]
fn a_failure_is_never_reused_and_voids_the_pass_before_it() {
    let sandbox = workspace("");
    sandbox.install("probe", r#"[ ! -e "$HOME/down" ]"#);
    sandbox.run(&["run"]).exits(0);
    sandbox.write("../home/down", "");
    sandbox.run(&["run", "--all"]).exits(1);
    sandbox.run(&["run"]).exits(1);
    std::fs::remove_file(sandbox.outside.join("home/down")).unwrap();
    sandbox.run(&["run"]).exits(0);
}

#[test]
fn a_build_runs_again_if_a_check_that_needs_it_does() {
    let sandbox = workspace("");
    sandbox.replace(
        LOOP_FILE,
        "ui, commands: { ",
        "ui, commands: { build: probe build, ",
    );
    sandbox.replace(LOOP_FILE, "[lint, test]", "[build, test]");
    settle(&sandbox, &[]);
    sandbox.write("packages/ui/code", "edited\n");
    sandbox.run(&["run"]).exits(0);
    sandbox.run(&["run"]).exits(0);
    assert_eq!(ran(&sandbox), "ui:build ui:test web:test");
    sandbox.write("apps/web/code", "edited\n");
    sandbox.run(&["run"]).exits(0);
    assert_eq!(ran(&sandbox), "ui:build web:test");
}

#[test]
fn without_packages_only_an_agents_attempts_reuse() {
    let file = "version: 1\ncommands: { lint: probe lint, test: exit 1 }\n\
                loops: [{ id: fix, goal: G, verification: { checks: [lint, test] } }]\n";
    let sandbox = on_a_branch(&[(LOOP_FILE, file)]);
    let twice = || {
        sandbox.run(&["run"]).exits(1);
        sandbox.run(&["run"]).exits(1);
        ran(&sandbox)
    };
    assert_eq!(twice(), "shop:lint shop:lint");
    sandbox.run(&["begin", "fix"]).exits(0);
    assert_eq!(twice(), "shop:lint");
}

#[test]
fn what_a_check_builds_is_no_reason_to_run_it_again() {
    let sandbox = workspace("");
    sandbox.install("probe", "mkdir -p dist; echo $$ > dist/made.js");
    // The first attempt makes the folder, and the second finds it there.
    for edit in ["first\n", "second\n"] {
        sandbox.write("apps/web/code", edit);
        sandbox.run(&["run"]).exits(0);
        let made = sandbox.read("apps/web/dist/made.js");
        sandbox.run(&["run"]).exits(0).on_stderr("reused from");
        assert_eq!(sandbox.read("apps/web/dist/made.js"), made);
    }
}

#[test]
fn a_setting_that_was_edited_while_the_checks_ran_is_no_input_of_theirs() {
    let sandbox = workspace("");
    sandbox.write("apps/web/code", "edited\n");
    sandbox.install("probe", "[ ! -e mode.local ] && touch mode.local");
    sandbox.run(&["run"]).exits(0);
    sandbox.run(&["run"]).exits(1);
}

/// After a pass that a run with nothing to do can repeat whole. Only files that are older than the
/// run let it keep one.
fn at_rest(sandbox: &Sandbox) {
    let log = sandbox.outside.join("home/asked");
    sandbox.git(&[
        "config",
        "--global",
        "trace2.normalTarget",
        log.to_str().unwrap(),
    ]);
    for _ in 0..100 {
        sandbox.run(&["run"]).exits(0);
        if !read_the_tree(sandbox) {
            ran(sandbox);
            return;
        }
    }
    panic!("every run read the tree");
}

/// Since this was last asked.
fn read_the_tree(sandbox: &Sandbox) -> bool {
    let file = sandbox.outside.join("home/asked");
    let asked = std::fs::read_to_string(&file).unwrap();
    std::fs::write(file, "").unwrap();
    asked.contains("add --update")
}

#[test]
fn a_run_with_nothing_to_do_records_the_same_verdict_anew() {
    let sandbox = passed();
    at_rest(&sandbox);
    let mut repeated = sandbox.run(&["run", "--json"]).exits(0).json();
    assert!(!read_the_tree(&sandbox));
    // The same bytes, written again.
    sandbox.write("apps/web/code", "fine\n");
    let mut judged = sandbox.run(&["run", "--json"]).exits(0).json();
    assert!(read_the_tree(&sandbox));
    assert_eq!(ran(&sandbox), "");
    for entry in [&mut repeated, &mut judged] {
        for check in entry["verification"]["commands"].as_array_mut().unwrap() {
            assert!(check["reused"].take().is_string());
        }
    }
    for key in ["entryId", "timestamp", "hash", "prevHash", "report"] {
        assert_ne!(repeated[key].take(), judged[key].take(), "{key}");
    }
    assert_eq!(repeated, judged);
    sandbox.run(&["audit", "verify"]).exits(0);
}

#[test]
fn whatever_bears_on_a_verdict_keeps_it_from_being_repeated() {
    for script in [
        "touch -r apps/web/code ../then; echo fail > apps/web/code; touch -r ../then apps/web/code",
        "chmod +x apps/web/code",
        "rm apps/web/code",
        "rm link",
        "ln -sfn elsewhere link",
        "mv apps/web ../web; mv packages/ui apps/web; mv ../web packages/ui",
        "echo > empty/new",
        "echo > gone.local",
        "echo > apps/web/dist/made.js",
        "echo > .cache/id_rsa",
        "echo > ../bin/new-program",
        "echo loose >> .git/info/exclude",
        "git add loose",
        "git commit -qm Work --allow-empty",
        "git config --global user.name Other",
    ] {
        let sandbox = workspace("");
        let shell = |script: &str| {
            sandbox
                .finish(sandbox.command("sh").args(["-ec", script]))
                .exits(0);
        };
        sandbox.write(".gitignore", "*.local\ndist/\n.cache/\n");
        shell(
            "mkdir -p empty .cache apps/web/dist .git/info; echo > gone.local; git add -f gone.local",
        );
        shell("ln -s nowhere link");
        settle(&sandbox, &[]);
        shell("rm gone.local; echo > loose; echo > .cache/kept");
        at_rest(&sandbox);
        shell(script);
        sandbox.run(&["run"]);
        assert!(read_the_tree(&sandbox), "{script}");
    }
}

#[test]
fn a_verdict_is_not_repeated_against_another_base_or_after_a_failure() {
    let sandbox = passed();
    sandbox.commit("Work");
    at_rest(&sandbox);
    sandbox.git(&["branch", "-f", "main"]);
    sandbox.run(&["run"]).exits(0);
    assert!(read_the_tree(&sandbox));

    sandbox.install("probe", r#"[ ! -e "$HOME/down" ]"#);
    at_rest(&sandbox);
    sandbox.write("../home/down", "");
    sandbox.run(&["run", "--all"]).exits(1);
    sandbox.run(&["run"]).exits(1);
}
