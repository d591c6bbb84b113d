//! What needs a person without being a gate of its own, and what is said of each decision.

use crate::support::shop::{HANG_ONCE, Shop};

const SHIPPED: &str = "\
steps:
  build: { agent: auto, prompt: '@build' }
  test: { check: all, next: { pass: decide, fail: decide } }
  decide: { gate: 'What next?', next: { open-pr: ship, again: build } }
  ship: { pullRequest: draft }
";

fn gates(shop: &Shop) -> Vec<serde_json::Value> {
    let inbox = shop.run(&["inbox", "--json"]).exits(0).json();
    inbox["gates"].as_array().unwrap().clone()
}

#[test]
fn a_halt_waits_until_it_is_dismissed_and_the_next_halt_is_news_again() {
    let shop = Shop::new(SHIPPED).with_github();
    shop.install("gh", "echo 'not signed in' >&2; exit 1");
    shop.start(&[]).exits(3);
    assert_eq!(gates(&shop)[0]["suggested"], "open-pr");
    shop.decide("decide", "open-pr").exits(2);
    shop.run(&["inbox"])
        .on_stdout("The run halted at `ship`.")
        .on_stdout("not signed in")
        .on_stdout("Test chose `open-pr`; the run halted at `ship`");
    let first = gates(&shop)[0]["id"].as_str().unwrap().to_owned();
    shop.finish(
        shop.loopgen(&["decide", &first, "dismiss"])
            .env("LOOPGEN_RUN", "1"),
    )
    .exits(2);
    shop.run(&["decide", &first, "dismiss", "-m", "After the holidays"])
        .exits(0);
    shop.run(&["workflow", "log"])
        .on_stdout("After the holidays");
    shop.run(&["inbox"]).on_stdout("Nothing waits for you.");
    assert_eq!(shop.status()["status"], "halted");

    shop.run(&["workflow", "resume"]).exits(2);
    assert_eq!(gates(&shop)[0]["kind"], "halt");
    shop.decide(&first, "cancel")
        .exits(2)
        .on_stderr("is waiting");
    shop.install(
        "gh",
        "case $2 in list) echo '[]';; *) echo https://example.com/pull/7;; esac",
    );
    shop.decide(&shop.id(), "resume").exits(0);
    shop.run(&["inbox"])
        .on_stdout("Test chose `resume`; the run is done\n    https://example.com/pull/7");
    let later = shop.finish(
        shop.loopgen(&["inbox"])
            .env("LOOPGEN_NOW", "2100-01-01T00:00:00Z"),
    );
    assert_eq!(later.stdout, "Nothing waits for you.\n");
}

#[test]
fn a_killed_run_is_resumed_with_a_message() {
    let shop = Shop::new(SHIPPED);
    shop.step("build", HANG_ONCE);
    let mut runner = shop.spawn(&["workflow", "run", "flow", "Set the price"]);
    shop.hanging();
    assert!(gates(&shop).is_empty());
    runner.kill().unwrap();
    runner.wait().unwrap();
    shop.run(&["inbox"])
        .on_stdout("The run was interrupted at `build`.");
    shop.run(&["decide", &shop.id(), "resume", "-m", "Mind the tax."])
        .exits(3)
        .on_stdout("This work is not verified: its checks failed.");
    assert!(shop.sent("build-2").contains("Mind the tax."));
    assert_eq!(gates(&shop)[0]["suggested"], "again");

    shop.decide("decide", "open-pr").exits(0);
    shop.run(&["inbox"])
        .on_stdout("Nothing is left to decide.")
        .on_stdout("opened no pull request")
        .on_stdout("git push -u origin");
}

#[test]
fn cancelling_while_it_ships_says_how_far_the_branch_got() {
    for (place, expected) in [
        ("gh", "was pushed to origin, and a pull request may have"),
        ("push", "was cut short, so it may be on origin"),
    ] {
        let shop = Shop::new(SHIPPED).with_github();
        shop.step(place, HANG_ONCE);
        shop.install(
            "receive",
            "if [ -f ~/steps/push ]; then . ~/steps/push; fi; exec git receive-pack \"$@\"",
        );
        shop.git(&["config", "remote.origin.receivepack", "receive"]);
        shop.start(&[]).exits(3);
        shop.run(&["decide", "decide", "open-pr", "--detach"])
            .exits(0);
        shop.hanging();
        shop.run(&["workflow", "cancel"])
            .exits(0)
            .on_stdout(expected);
        shop.run(&["inbox"]).on_stdout(expected);
    }
}

#[test]
fn a_goal_that_is_out_of_quota_asks_once_for_each_time() {
    let shop = Shop::new(SHIPPED);
    let say = |line: &str| shop.run(&line.split(' ').collect::<Vec<_>>());
    let spend = || {
        say("todo claim a --agent x").exits(0);
        say("todo release a --agent x --usd 3").exits(0);
    };
    say("goal start Launch --id g --usd 2 --turns 9").exits(0);
    say("todo add Write --id a").exits(0);
    spend();
    let first = gates(&shop)[0]["id"].as_str().unwrap().to_owned();
    say("inbox").on_stdout("allows 9 turns, $5.00");
    shop.decide(&first, "raise")
        .exits(0)
        .on_stdout("`a` is ready");
    shop.decide(&first, "raise").exits(2);
    spend();
    shop.decide(&first, "raise").exits(2);
    shop.decide(gates(&shop)[0]["id"].as_str().unwrap(), "pause")
        .exits(0);
    assert!(gates(&shop).is_empty());
    say("goal resume --per 24h").exits(0).on_stdout("try again");
    assert!(gates(&shop).is_empty());
}
