//! A repository of several parts: shown, tried, written and kept up to date.

use insta::assert_snapshot;
use serde_json::json;

use super::update::update;
use crate::support::app::App;
use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;

const APPLY: &[&str] = &["apply", "--yes", "--templates", "test-repair"];
const API: &str = r#"{"name": "api", "scripts": {"test": "jest"}}"#;
const WEB: &str = r#"{"scripts": {"test": "jest"}, "dependencies": {"api": "file:../api"}}"#;

fn folders() -> Sandbox {
    Sandbox::with(&[
        ("api/package.json", API),
        ("api/a.js", ""),
        ("web/package.json", WEB),
        ("web/a.js", ""),
    ])
}

fn add_part(shop: &Sandbox, name: &str, manifest: &str) {
    shop.write(format!("{name}/package.json"), manifest);
    shop.write(format!("{name}/a.js"), "");
}

/// The loop file from its commands to its adapters.
fn head(shop: &Sandbox) -> String {
    let text = shop.read(LOOP_FILE);
    let (_, rest) = text.split_once("version: 1\n").unwrap();
    rest.split("adapters:").next().unwrap().to_owned()
}

#[test]
fn the_parts_are_listed_and_written_with_their_needs() {
    let shop = folders();
    add_part(&shop, "theme", "{}");
    assert_snapshot!(shop.run(&["scan"]));
    let report = shop.run(&["scan", "--json"]).json();
    let joined = "(cd api && npm test) && (cd web && npm test)";
    assert_eq!(report["commands"]["test"], joined);
    assert_eq!(report["packages"]["web"]["commands"]["test"], "npm test");
    assert_eq!(report["packages"]["web"]["needs"], json!(["api"]));
    let page = App::quiet(&shop).get("setup/choices");
    page.is(200, "needs api").is(200, "<code>npm test</code>");

    shop.run(APPLY).exits(0);
    assert_snapshot!(head(&shop));
    assert!(shop.read(LOOP_FILE).contains("checks: [test]"));
    assert_eq!(update(&shop, &[]), json!({}));
}

#[cfg(unix)]
#[test]
fn verify_tries_each_package_in_its_folder() {
    let shop = folders();
    shop.install("npm", "test \"${PWD##*/}\" = api");
    shop.run(&["scan", "--verify"]).on_stdout("test in web");
    let report = shop.run(&["scan", "--verify", "--json"]).exits(1).json();
    let outcome = |name: &str| report["packages"][name]["verified"]["test"]["outcome"].clone();
    assert_eq!(["api", "web"].map(outcome), ["passed", "failed"]);
}

#[test]
fn an_update_follows_the_packages_and_leaves_the_users_alone() {
    let shop = folders();
    add_part(&shop, "old", "{}");
    add_part(&shop, "mine", &API.replace("api", "mine"));
    shop.run(APPLY).exits(0);
    let mine = "path: mine, commands: { test: ";
    shop.replace(LOOP_FILE, mine, &format!("{mine}CI=1 "));
    shop.replace("old/package.json", "{}", "{");
    shop.write("api/yarn.lock", "");
    add_part(&shop, "admin", WEB);
    let left = json!({ "packages": null, "packages.mine": "you wrote or edited it" });
    assert_eq!(update(&shop, &[]), left);
    assert!(
        head(&shop).contains("  old: "),
        "its manifest is only broken"
    );

    shop.write(".gitignore", "old/\n");
    let page = App::quiet(&shop).get("setup/choices");
    assert_eq!(page.hidden("update"), ["packages", "packages.mine"]);
    assert_snapshot!(shop.run(&["scan", "--update", "--yes"]));
    shop.run(&["check"]).exits(0);
    update(&shop, &["--replace", "packages.mine"]);
    shop.replace(LOOP_FILE, "  admin:", "  # admin:");
    assert_eq!(update(&shop, &[]), json!({}));
}

#[test]
fn a_joined_line_moves_to_packages_if_a_scan_wrote_it() {
    let joined = || {
        let shop = folders();
        let text = "version: 1\n# packages: none\nadapters: [agents-md]\n";
        shop.write(LOOP_FILE, text);
        assert_eq!(update(&shop, &[])["packages"], "it is commented out");
        assert!(head(&shop).contains("(cd api && npm test) && "));
        shop.replace(LOOP_FILE, "# packages: none\n", "");
        shop
    };
    let shop = joined();
    let before = shop.tree();
    update(&shop, &["--keep", "packages"]);
    assert_eq!(shop.tree(), before);
    assert_eq!(update(&shop, &[]), json!({ "packages": null }));
    assert_snapshot!(head(&shop));

    let shop = joined();
    shop.replace(LOOP_FILE, "(cd api", "./prepare && (cd api");
    let why = "your own `test` would no longer run on every change";
    assert_eq!(update(&shop, &[])["packages"], why);
}
