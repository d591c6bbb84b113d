//! The pull-request step.

use crate::workflow_shop::Shop;

const SHIP: &str = "\
steps:
  build: { agent: auto, prompt: '@build' }
  test: { check: all, next: { pass: ok, fail: ok } }
  ok: { gate: Well }
  ship: { pullRequest: draft }
";

#[test]
fn a_tree_that_failed_or_moved_is_said_not_to_be_verified() {
    let shop = Shop::new(SHIP).with_github();
    shop.start(&[]).exits(3);
    shop.write(shop.worktree().join("price.txt"), "43\n");
    shop.decide("ok", "approve").exits(0).says("the final tree is not verified");
    assert!(shop.pull_request().starts_with("**The final tree is not verified:** it has changed since"));
    assert_eq!(shop.ledger()[0]["passed"], false);

    shop.step("build", "echo 41 > price.txt");
    shop.start(&[]).exits(3);
    shop.decide("ok", "approve").exits(0);
    assert!(shop.pull_request().starts_with("**The final tree is not verified:** its checks failed"));
}

#[test]
fn without_a_remote_or_gh_the_branch_and_the_body_are_left_with_what_to_do() {
    let shop = Shop::new(SHIP);
    shop.start(&[]).exits(3);
    shop.decide("ok", "approve").exits(0).says("There is no remote").says("gh pr create --draft --head loopgen/");
    assert!(shop.read(&format!(".loopgen/local/runs/{}/pull-request.md", shop.id())).starts_with("Verified"));

    let shop = shop.with_github();
    std::fs::remove_file(shop.outside.join("bin/gh")).unwrap();
    shop.start(&[]).exits(3);
    shop.decide("ok", "approve").exits(0).says("There is no `gh`").says("git push -u origin loopgen/");
    assert_eq!(shop.ledger()[0]["passed"], true);
}

#[test]
fn a_failure_of_gh_is_reported_in_its_words_and_can_be_resumed() {
    let shop = Shop::new(SHIP).with_github();
    shop.step("gh", r#"rm "$HOME/pr-$head"; echo 'HTTP 401: Bad credentials' >&2; exit 1"#);
    shop.start(&[]).exits(3);
    shop.decide("ok", "approve").exits(2).says("`gh pr create` failed: HTTP 401: Bad credentials");
    shop.step("gh", "");
    shop.run(&["workflow", "resume"]).exits(0).says("example.com/shop/pull");
}

#[test]
fn a_second_visit_updates_the_pull_request() {
    let shop = Shop::new(&format!("{SHIP}  more: {{ gate: More, next: {{ yes: build, no: done }} }}\n")).with_github();
    shop.step("build", "echo \"42 $n\" > price.txt");
    shop.start(&[]).exits(3);
    for (gate, choice) in [("ok", "approve"), ("more", "yes"), ("ok", "approve")] {
        shop.decide(gate, choice).exits(3);
    }
    let calls = shop.read("../home/gh.log");
    assert_eq!(["pr create", "pr edit"].map(|call| calls.matches(call).count()), [1, 1]);
    assert_eq!(shop.git(&["-C", "../remote.git", "show", &format!("{}:price.txt", shop.branch())]), "42 2");
}

#[test]
fn a_secret_that_an_agent_committed_and_removed_is_not_pushed() {
    let shop = Shop::new(SHIP).with_github();
    shop.step(
        "build",
        "echo 42 > price.txt; echo K=1 > .env; git add .; git commit -qm Add; git rm -q .env; git commit -qm Drop",
    );
    shop.start(&[]).exits(3);
    shop.decide("ok", "approve").exits(2).says("its commits touch forbidden paths: .env");
    assert_eq!(shop.git(&["-C", "../remote.git", "branch", "--list", "loopgen/*"]), "");
}

#[test]
fn a_policy_that_bans_pushing_holds_for_the_runner_too() {
    let shop = Shop::new(SHIP).with_github();
    shop.configure("policy: { bannedCommands: [git push] }");
    shop.start(&[]).exits(3);
    shop.decide("ok", "approve").exits(0).says("The policy bans pushing");
    assert_eq!(shop.git(&["-C", "../remote.git", "branch", "--list", "loopgen/*"]), "");
}
