//! `loopgen inbox`.

use insta::assert_snapshot;

use crate::support::shop::{FULL, Shop};

#[test]
fn an_empty_inbox_says_so_and_writes_nothing() {
    let shop = Shop::new(FULL);
    let before = shop.tree();
    shop.run(&["inbox"])
        .exits(0)
        .on_stdout("Nothing waits for you.");
    assert_eq!(
        shop.run(&["inbox", "--json"]).json()["gates"],
        serde_json::json!([])
    );
    assert_eq!(shop.tree(), before);
}

#[test]
fn evidence_is_shown_as_stale_once_the_tree_moves_from_any_worktree() {
    let shop = Shop::new(FULL);
    shop.start(&[]).exits(3);
    shop.decide("lock", "lock").exits(3);
    assert!(!shop.run(&["inbox"]).stdout.contains("stale"));

    shop.write(shop.worktree().join("price.txt"), "43\n");
    assert_snapshot!(shop.steady(&shop.finish(shop.loopgen(&["inbox"]).current_dir(shop.worktree()))), @r"
    exit 0
    --- stdout
    Gate [RUN].2 (flow, since [WHEN]): Set the price

    review: approve (stale: the files have changed since)
      Looks right.
      VERDICT: approve

    test: pass (stale: the files have changed since)
      `sh test.sh` passed

    diff
       price.txt | 2 +-
       1 file changed, 1 insertion(+), 1 deletion(-)

      diff --git a/price.txt b/price.txt
      index [IDS] 100644
      --- a/price.txt
      +++ b/price.txt
      @@ -1 +1 @@
      -0
      +43

    The files have changed since this gate opened.

    This work is not verified: it has changed since the checks ran.

    What next?
      loopgen decide [RUN].2 open-pr         go to `ship`
      loopgen decide [RUN].2 one-more-round  go to `fix`
      loopgen decide [RUN].2 take-over       end the run, and leave the work on its branch

    Decided lately
      [RUN].1 (Set the price): Test chose `lock`; the run waits for you at `decide`
    ");
    assert_eq!(
        shop.run(&["inbox", "--json"]).json()["gates"][0]["stale"],
        true
    );
    assert_eq!(shop.status()["verified"], false);

    shop.write(shop.worktree().join("price.txt"), "42\n");
    assert_eq!(shop.status()["verified"], true);
}

#[test]
fn a_long_diff_is_summed_up_until_it_is_asked_for_and_agents_cannot_redraw_the_terminal() {
    let shop =
        Shop::new("steps:\n  build: { agent: auto, prompt: '@build' }\n  ok: { gate: Well }\n");
    shop.step(
        "build",
        r"yes line | head -n 200 > long.txt; say='Done.\u001b[2J'",
    );
    shop.start(&[]).exits(3);
    let brief = shop
        .run(&["inbox"])
        .on_stdout("long.txt | 200")
        .on_stdout("shows all of it")
        .stdout;
    assert!(
        !brief.contains("+line") && !brief.contains('\x1b'),
        "{brief}"
    );
    assert_eq!(
        shop.run(&["inbox", "ok"]).stdout.matches("+line").count(),
        200
    );
}
