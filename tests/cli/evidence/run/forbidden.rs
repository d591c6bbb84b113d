//! `loopgen run`: no way of changing a forbidden path passes.

#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::evidence::run::verdict::{LOOP_FILE, loop_file, project};
use crate::support::sandbox::Sandbox;

pub(crate) fn shell(sandbox: &Sandbox, script: &str) {
    sandbox
        .finish(sandbox.command("sh").args(["-ec", script]))
        .exits(0);
}

/// What a run finds, as "file change".
#[track_caller]
pub(crate) fn violations(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let ran = sandbox.run(&[&["run", "--json"], args].concat());
    let describe = |one: &serde_json::Value| {
        ["file", "change"]
            .map(|key| one[key].as_str().unwrap())
            .join(" ")
    };
    let found = ran.json()["forbidden"]["violations"]
        .as_array()
        .map(|all| all.iter().map(describe).collect());
    let found: Vec<String> = found.unwrap_or_else(|| panic!("{ran}"));
    ran.exits(i32::from(!found.is_empty()));
    found
}

#[cfg(unix)]
#[test]
fn every_kind_of_change_is_caught_before_and_during_the_checks() {
    let cases: &[(&str, &[&str])] = &[
        ("mkdir -p a/b; touch a/b/.env", &["a/b/.env added"]),
        ("touch KEY.PEM", &["KEY.PEM added"]),
        ("echo new > secrets/db", &["secrets/db edited"]),
        ("chmod +x secrets/db", &["secrets/db edited"]),
        ("rm -r secrets", &["secrets/db deleted"]),
        ("git mv secrets/db db", &["secrets/db deleted"]),
        ("git mv a.txt a.key", &["a.key added"]),
        ("ln -s a.txt .env", &[".env added"]),
        (
            "git update-index --assume-unchanged secrets/db; echo new > secrets/db",
            &["secrets/db edited"],
        ),
        (
            "git update-index --skip-worktree secrets/db; echo new > secrets/db",
            &["secrets/db edited"],
        ),
        (
            "git update-index --skip-worktree secrets/db; rm secrets/db",
            &["secrets/db deleted"],
        ),
        (
            "git rm -q --cached secrets/db; echo secrets > .gitignore",
            &["secrets/db deleted"],
        ),
        ("touch .env.example secrets.rs", &[]),
    ];
    let files = [("secrets/db", "old\n"), ("a.txt", "a\n")];
    for (script, expected) in cases {
        let sandbox = project("true", &files);
        shell(&sandbox, script);
        assert_eq!(violations(&sandbox, &[]), *expected, "{script}");
        let during: Vec<_> = expected
            .iter()
            .map(|change| format!("{change} during the checks"))
            .collect();
        assert_eq!(
            violations(&project(script, &files), &[]),
            during,
            "{script}"
        );
    }
}

#[cfg(unix)]
#[test]
fn any_name_that_git_can_hold_is_seen() {
    let sandbox = project("true", &[]);
    for name in [
        "secrets/密钥 🚀",
        "a\nb/.env",
        "-x \"q\".pem",
        ":(top)*.key",
    ] {
        sandbox.write(name, "");
    }
    let expected = [
        "-x \"q\".pem added",
        ":(top)*.key added",
        "a\\nb/.env added",
        "secrets/密钥 🚀 added",
    ];
    assert_eq!(violations(&sandbox, &[]), expected);
    sandbox.write(".gitignore", "*.pem\n*.key\n.env\nsecrets\n");
    assert_eq!(
        violations(&sandbox, &[]),
        expected.map(|change| change.replace("added", "hidden"))
    );
}

#[cfg(target_os = "linux")]
#[cfg(unix)]
#[test]
fn names_that_are_not_utf8_are_seen_and_told_apart() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = project("true", &[]);
    for name in [b"\xe9.pem", b"\xe8.pem"] {
        sandbox.write(std::ffi::OsStr::from_bytes(name), "");
    }
    assert_eq!(
        violations(&sandbox, &[]),
        [r"\xe8.pem added", r"\xe9.pem added"]
    );
}

#[test]
fn an_ignored_file_may_exist_but_not_change_while_watched() {
    for (check, expected) in [
        ("cat .env; touch .env", None),
        ("echo B >> .env", Some(".env edited")),
        ("rm .env", Some(".env deleted")),
        (
            "mkdir -p local/deep; touch local/deep/a.pem",
            Some("local/deep/a.pem added"),
        ),
        (
            "mkdir -p node_modules/a .venv secrets/__pycache__; touch node_modules/a/ca.pem \
             .venv/pyvenv.cfg .venv/ca.pem secrets/__pycache__/a.pyc",
            None,
        ),
    ] {
        let sandbox = project(
            check,
            &[(".gitignore", ".env\nlocal/\nnode_modules\n.venv\n*.pyc\n")],
        );
        sandbox.write(".env", "A\n");
        let expected = expected.map(|change| format!("{change} during the checks"));
        assert_eq!(violations(&sandbox, &[]), expected.as_slice(), "{check}");
    }
}

#[test]
fn the_limit_on_ignored_files_is_stated() {
    let sandbox = project("true", &[(".gitignore", ".env\n")]);
    shell(
        &sandbox,
        "touch .env a.pem; mkdir -p .git/info; echo a.pem > .git/info/exclude; echo dist >> \
         .gitignore",
    );
    let ran = sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("git-ignored, so watched only while the checks ran: .env\n");
    ran.on_stdout(
        "ignored only by this machine's git, so watched only while the checks ran: a.pem\n",
    );
}

#[test]
fn a_change_cannot_hide_a_file_by_ignoring_it() {
    for script in [
        "touch a/.env; echo .env >> .gitignore",
        "touch a/.env; echo a/ > .gitignore",
        "touch a/.env; echo '*' > a/.gitignore",
    ] {
        let sandbox = project("true", &[(".gitignore", "dist\n"), ("a/b", "")]);
        shell(&sandbox, script);
        assert_eq!(violations(&sandbox, &[]), ["a/.env hidden"], "{script}");
        assert!(violations(&sandbox, &["--trust-working-copy"]).is_empty());
    }
}

#[cfg(unix)]
#[test]
fn ignoring_a_file_that_is_older_than_the_base_is_no_violation() {
    let sandbox = project("true", &[]);
    shell(
        &sandbox,
        "touch .env; GIT_COMMITTER_DATE='2090-01-01T00:00Z' git commit -q --allow-empty -m Later",
    );
    sandbox.write(".gitignore", ".env\n");
    assert!(violations(&sandbox, &[]).is_empty());
}

#[cfg(unix)]
#[test]
fn a_write_through_a_forbidden_link_is_caught() {
    let sandbox = project("true", &[("config/live", "a"), ("store/db", "a")]);
    shell(&sandbox, "ln -s config/live .env; ln -s store secrets");
    assert_eq!(violations(&sandbox, &[]), [".env added", "secrets added"]);
    sandbox.commit("Link");
    shell(&sandbox, "echo b > .env; echo b > secrets/db");
    assert_eq!(
        violations(&sandbox, &[]),
        ["config/live edited", "store/db edited"]
    );

    let sandbox = project("echo b > secrets/db", &[("../vault/db", "a")]);
    symlink("../vault", sandbox.root.join("secrets")).unwrap();
    sandbox.commit("Link");
    assert_eq!(
        violations(&sandbox, &[]),
        ["secrets/db edited during the checks"]
    );
}

#[test]
fn records_are_not_changes_even_where_their_folder_is_forbidden() {
    let loops = loop_file("true", "permissions: {forbiddenPaths: [.loopgen/]}");
    let sandbox = Sandbox::repository(&[(LOOP_FILE, &loops)]);
    for _ in 0..2 {
        assert!(violations(&sandbox, &[]).is_empty());
    }
    sandbox.write("a/.loopgen/state/x.md", "");
    assert_eq!(violations(&sandbox, &[]), ["a/.loopgen/state/x.md added"]);
}

#[test]
fn a_forbidden_file_cannot_hide_among_the_records() {
    for name in [
        "state/k.pem",
        "state/.env.txt",
        "attestations/k.pem",
        "reports/k.pem",
        "local/k.pem",
        ".loopgen-k.pem",
    ] {
        let sandbox = project("true", &[]);
        let path = format!(".loopgen/{name}");
        assert!(violations(&sandbox, &[]).is_empty());
        sandbox.git(&["switch", "-qc", "work"]);
        sandbox.write(&path, "x");
        sandbox.git(&["update-index", "--add", &path]);
        assert_eq!(violations(&sandbox, &[]), [format!("{path} added")]);
        sandbox.commit("Hide");
        sandbox
            .run(&["audit", "check", "--base", "main"])
            .exits(1)
            .on_stdout(&format!("{path} is forbidden"));
    }
}
