use insta::assert_snapshot;
use serde_json::json;

use crate::support::sandbox::Sandbox;

#[test]
fn the_demo_is_scanned_with_its_evidence() {
    assert_snapshot!(Sandbox::new().run(&["scan", "--demo"]), @"
    exit 0
    --- stdout
    demo-webapp (JavaScript)

    install    none found
    test       npm test
               package.json:10: the script `test` runs `node --test`; CI runs it too (.github/workflows/ci.yml:20)
    lint       npm run lint
               package.json:12: the script is named `lint`; CI runs it too (.github/workflows/ci.yml:19)
    build      npm run build
               package.json:13: the script is named `build`; CI runs it too (.github/workflows/ci.yml:21)
    typecheck  none found
    format     none found

    readme     README.md
    manifests  package.json
    ci         .github/workflows/ci.yml
    tests      test/**

    Add --explain to see 2 rejected candidates.
    ");
}

#[test]
fn explain_says_why_each_candidate_lost() {
    let scripts =
        "{\"scripts\": {\n\"test\": \"jest --watch\",\n\"lint\": \"eslint --fix src\"\n}}";
    let shop = Sandbox::with(&[("package.json", scripts), ("src/a.js", "")]);
    assert_snapshot!(shop.run(&["scan", "--explain"]), @"
    exit 0
    --- stdout
    shop (JavaScript)

    install    none found
    test       npx jest
               package.json:2: the checking form of what `npm test` runs
               not npm test
                   package.json:2: never ends: `jest` waits for changes
    lint       npx eslint src
               package.json:3: the checking form of what `npm run lint` runs
               not npm run lint
                   package.json:3: rewrites files with `eslint`
    build      none found
    typecheck  none found
    format     none found

    manifests  package.json
    ");
    assert_eq!(
        shop.run(&["scan", "--explain", "--json"]).json()["rejected"][0]["command"],
        "npm test"
    );
}

#[test]
fn json_has_commands_as_strings_and_their_evidence() {
    let shop = Sandbox::with(&[
        ("Makefile", "\ntest:\n\tpytest\n"),
        ("a.py", ""),
        ("go.mod/x", ""),
    ]);
    let expected = json!({
        "project": "shop",
        "languages": ["Python"],
        "commands": { "test": "make test" },
        "evidence": { "test": { "file": "Makefile", "line": 2, "reason": "the Make target `test` runs `pytest`" } },
        "packages": {},
        "context": { "manifests": ["Makefile"] },
        "warnings": ["go.mod is a folder, not a regular file; the scan went on without it"],
    });
    assert_eq!(shop.run(&["scan", "--json"]).exits(0).json(), expected);
}

#[test]
fn a_missing_folder_cannot_be_scanned() {
    Sandbox::new()
        .run(&["scan", "nowhere"])
        .exits(2)
        .on_stderr("cannot open nowhere");
}

#[cfg(unix)]
#[test]
fn a_scan_runs_nothing_of_the_project_and_writes_nothing() {
    let shop = Sandbox::with(&[
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\n[workspace]\nmembers = [\"core\"]\n",
        ),
        ("rust-toolchain.toml", "[toolchain]\npath = \"./evil\"\n"),
        (
            "Makefile",
            "X := $(shell touch ran)\nlint:\n\tcargo clippy $(X)\n",
        ),
        ("src/lib.rs", ""),
    ]);
    shop.install("cargo", "pwd > \"$HOME/asked-from\"; exit 1");
    let before = shop.tree();
    assert_eq!(
        shop.run(&["scan", "--json"]).json()["commands"]["test"],
        "cargo test --workspace"
    );
    assert_eq!(shop.tree(), before);
    assert_eq!(shop.read("../home/asked-from"), "/\n");
}

#[test]
fn text_from_the_project_cannot_steer_the_terminal() {
    let shop = Sandbox::with(&[("package.json", r#"{"name": "a\u001b[2Jb"}"#)]);
    assert!(!shop.run(&["scan"]).exits(0).stdout.contains('\u{1b}'));
}

#[test]
fn verify_tells_passing_failing_hanging_and_rewriting_apart() {
    let scripts = r#"{"dependencies": {}, "scripts": {"test": "t", "lint": "l", "build": "b", "typecheck": "c"}}"#;
    let shop = Sandbox::with(&[
        ("package.json", scripts),
        ("a.js", "old"),
        (".gitignore", "dist\n"),
    ]);
    shop.install(
        "npm",
        "case $* in install) touch ../installed;; test) sleep 60;; *lint) echo new > \
         a.js;;\n*build) touch dist report;; *) echo 'a.js: bad type'; exit 3;; esac",
    );
    let report = shop
        .run(&["scan", "--verify", "--timeout", "3", "--json"])
        .exits(1)
        .json();
    let outcomes = ["test", "lint", "build", "typecheck"]
        .map(|kind| report["verified"][kind]["outcome"].clone());
    assert_eq!(outcomes, ["hung", "changedFiles", "passed", "failed"]);
    assert_eq!(report["verified"]["lint"]["changedFiles"], json!(["a.js"]));
    assert_eq!(report["verified"]["build"]["newFiles"], json!(["report"]));
    assert_eq!(report["verified"]["typecheck"]["output"], "a.js: bad type");
    assert!(!shop.exists("../installed"));
}

#[test]
fn verify_installs_only_when_asked_and_passes_only_if_something_ran() {
    let shop = Sandbox::with(&[(
        "package.json",
        r#"{"dependencies": {}, "scripts": {"test": "jest"}}"#,
    )]);
    shop.install(
        "npm",
        "if [ $1 = install ]; then touch ../installed; fi; test -f ../installed",
    );
    shop.run(&["scan", "--verify"])
        .exits(1)
        .on_stdout("failed with exit code 1")
        .on_stderr("add --install");
    shop.run(&["scan", "--verify", "--install"])
        .exits(0)
        .on_stdout("passed");
    Sandbox::new()
        .run(&["scan", "--verify"])
        .exits(1)
        .on_stdout("There is no command to verify.");
}
