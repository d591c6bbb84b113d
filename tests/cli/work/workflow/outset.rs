//! Where a run's branch starts, and what is pushed with it.

use crate::support::app::App;
use crate::support::shop::Shop;

const SHIP: &str = "\
steps:
  build: { agent: auto, prompt: '@build' }
  test: { check: all }
  ship: { pullRequest: draft }
";

/// Its branch `wip` is checked out, with a commit that was never pushed.
fn ahead() -> Shop {
    let shop = Shop::new(SHIP).with_github();
    shop.git(&["checkout", "-q", "-b", "wip"]);
    shop.write("private.txt", "");
    shop.commit("Try something");
    shop
}

fn pushed_files(shop: &Shop) -> String {
    shop.git(&[
        "-C",
        "../remote.git",
        "ls-tree",
        "--name-only",
        &shop.branch(),
    ])
}

#[test]
fn a_run_from_another_branch_is_for_that_branch_and_pushes_nothing_of_this_one() {
    let shop = ahead();
    let ran = shop.start(&["--from", "origin/main"]).exits(0);
    assert!(!ran.stderr.contains("also push"), "{}", ran.stderr);
    assert!(!pushed_files(&shop).contains("private.txt"));
    assert!(shop.read("../home/gh.log").contains("--base main"));
}

#[test]
fn commits_that_will_be_pushed_with_a_run_are_named_as_it_starts() {
    let shop = ahead();
    shop.start(&["--base", "main"]).exits(0).on_stderr(
        "will also push 1 commit that origin lacks, up to \"Try something\"; `--from origin/main`",
    );
    assert!(pushed_files(&shop).contains("private.txt"));
}

#[test]
fn a_start_that_cannot_be_is_refused_before_anything_is_written() {
    let shop = ahead();
    shop.start(&["--from", "mian"])
        .exits(2)
        .on_stderr("there is no commit `mian`");
    shop.start(&["--from", "main", "--from-working-copy"])
        .exits(2)
        .on_stderr("builds on HEAD, not on main");
    assert!(!shop.exists(".loopgen/local/runs"));
}

#[test]
fn the_form_tells_pushed_commits_that_the_target_lacks_from_unpushed_ones() {
    let shop = ahead();
    shop.git(&["push", "-q", "origin", "wip"]);
    shop.write("more.txt", "");
    shop.commit("Try <b>more");
    let app = App::quiet(&shop);
    app.get("task/outset?workflow=flow&base=main")
        .is(200, "1 commit that you have not pushed")
        .is(200, "Try &lt;b&gt;more")
        .is(200, "also holds 1 pushed commit that main lacks")
        .is(200, "The 2 commits since");
    app.get("task/outset?workflow=one-agent")
        .is(200, "pushes nothing");
    shop.git(&["remote", "remove", "origin"]);
    app.get("task/outset?workflow=flow").is(200, "no remote");
}

#[test]
fn a_task_that_is_a_long_address_keeps_its_end_in_the_pull_requests_title() {
    let shop = Shop::new(SHIP).with_github();
    let task = "Fix https://github.com/acme-incorporated/the-payments-platform/issues/4711";
    shop.run(&["workflow", "run", "flow", task]).exits(0);
    let title = "--title Fix github.com/acme-incorporated/the-payments-platform/issues/4711 ";
    assert!(shop.read("../home/gh.log").contains(title));
}

#[test]
fn a_budget_that_cannot_be_is_refused_at_its_field() {
    let shop = Shop::new(SHIP);
    shop.configure("policy: { budgetCeiling: { minutes: 5 } }");
    let app = App::quiet(&shop);
    for (name, value, words) in [
        ("minutes", "6", "above the policy"),
        ("turns", "2.5", "a whole number"),
        ("usd", "0", "above 0"),
    ] {
        app.post(
            "task/start",
            &[("workflow", "flow"), ("task", "Go"), (name, value)],
        )
        .is(422, &format!("data-field=\"{name}\""))
        .is(422, words);
    }
}
