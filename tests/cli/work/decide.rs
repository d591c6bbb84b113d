//! `loopgen decide`, and gates at a terminal.

use insta::assert_snapshot;

use crate::support::shop::{FULL, Shop};

#[test]
fn a_decision_records_who_made_it_and_its_message_reaches_the_next_agent() {
    let shop = Shop::new(FULL);
    shop.start(&[]).exits(3);
    let gate = format!("{}.1", shop.id());
    shop.decide(&gate, "lokc")
        .exits(2)
        .on_stderr("did you mean `lock`?");
    shop.decide("nope", "lock")
        .exits(2)
        .on_stderr("no gate `nope` is waiting");
    shop.run(&["decide", &gate, "revise", "--message", "Use cents."])
        .exits(3);
    assert!(
        shop.sent("plan-2").contains("Use cents.") && shop.sent("plan-2").contains("Did plan 1.")
    );
    assert_eq!(shop.status()["decisions"][0]["decision"]["by"], "Test");
    // The same question is open again, and a late answer to the first must not decide it.
    shop.decide(&gate, "lock")
        .exits(2)
        .on_stderr("is already decided: Test chose `revise`");
}

#[test]
fn many_decisions_at_once_record_one() {
    let shop = Shop::new(FULL);
    shop.start(&[]).exits(3);
    let gate = format!("{}.1", shop.id());
    let rivals =
        ["lock", "revise", "lock", "revise"].map(|choice| shop.spawn(&["decide", &gate, choice]));
    let mut codes = rivals.map(|rival| shop.wait(rival).code);
    codes.sort_unstable();
    assert_eq!(codes, [2, 2, 2, 3]);
    assert_eq!(shop.status()["decisions"].as_array().unwrap().len(), 1);
    assert!(
        ["plan plan", "plan build review"].contains(&shop.calls().as_str()),
        "{}",
        shop.calls()
    );
}

#[test]
fn an_agent_cannot_decide_end_or_start_a_run() {
    let shop = Shop::new(FULL);
    shop.start(&[]).exits(3);
    let waiting = shop.id();
    let loopgen = env!("CARGO_BIN_EXE_loopgen");
    let commands =
        format!("'decide {waiting} lock' 'workflow cancel {waiting}' 'workflow run flow x'");
    shop.step(
        "plan",
        &format!("for try in {commands}; do {loopgen} $try; echo \"exit $?\"; done > ~/tried 2>&1"),
    );
    shop.start(&[]).exits(3);
    let tried = shop.read("../home/tried");
    assert_eq!(
        ["only a person can", "exit 2"].map(|text| tried.matches(text).count()),
        [3, 3],
        "{tried}"
    );
    assert_eq!(
        shop.run(&["inbox", "--json"]).json()["gates"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    shop.decide("lock", "lock")
        .exits(2)
        .on_stderr("could be any of the gates");
}

#[test]
fn an_edit_makes_a_version_and_the_builder_gets_the_locked_one() {
    let shop = Shop::new(FULL).with_github();
    let edit = |editor: &str, args: &[&str]| {
        shop.finish(shop.loopgen(args).arg("--edit").env("EDITOR", editor))
    };
    shop.start(&[]).exits(3);
    edit("echo 'Use euros.' >", &["decide", "lock"])
        .exits(3)
        .on_stderr("+Use euros.");
    edit("echo 'Use cents.' >", &["decide", "lock", "lock"]).exits(3);
    let sent = shop.sent("build-1");
    assert!(
        sent.contains("Use cents.") && !sent.contains("euros") && !sent.contains("Did plan"),
        "{sent}"
    );

    assert_snapshot!(shop.steady(&shop.run(&["workflow", "versions"])), @r"
    exit 0
    --- stdout
    1  [WHEN]  by `plan`
    2  [WHEN]  edited by Test
    3  [WHEN]  edited by Test  locked by Test
    ");
    assert_snapshot!(shop.run(&["workflow", "versions", "--diff", "1", "3"]), @r"
    exit 0
    --- stdout
    --- plan, version 1
    +++ plan, version 3
    @@ -1 +1 @@
    -Did plan 1.
    +Use cents.
    ");
    shop.run(&["workflow", "versions", "--diff"])
        .exits(0)
        .on_stdout("-Use euros.");
    shop.run(&["workflow", "versions", "--show", "4"])
        .exits(2)
        .on_stderr("`plan` has no version 4");
    edit("cat", &["decide", "decide", "open-pr"])
        .exits(2)
        .on_stderr("no plan or other document to edit");
    shop.decide("decide", "open-pr").exits(0);
    assert!(
        shop.pull_request()
            .contains("## plan (version 3, edited by Test, locked by Test)\n\nUse cents.")
    );
}

#[test]
fn an_edit_that_cannot_be_recorded_decides_nothing_and_is_kept() {
    let shop = Shop::new(FULL);
    let edit = |editor: &str| {
        shop.finish(
            shop.loopgen(&["decide", "lock", "lock", "--edit"])
                .env("EDITOR", editor),
        )
    };
    shop.start(&[]).exits(3);
    edit("")
        .exits(2)
        .on_stderr("there is no terminal to edit in");
    edit("exit 1;").exits(2).on_stderr("exited with 1");
    edit("echo >").exits(2).on_stderr("leaves `plan` empty");
    assert_eq!(shop.status()["status"], "waiting");

    let rival = format!(
        "{} decide lock revise > /dev/null 2>&1; echo 'My plan.' >",
        env!("CARGO_BIN_EXE_loopgen")
    );
    let refused = edit(&rival).exits(2).on_stderr("is already decided");
    let kept = refused
        .stderr
        .trim_end()
        .rsplit_once("[TMP]/shop/")
        .unwrap()
        .1;
    assert_eq!(shop.read(kept), "My plan.\n");
}

#[test]
fn an_interactive_step_takes_replies_in_one_conversation_that_is_counted_once() {
    let shop = Shop::new(
        "steps:\n  plan: { agent: auto, prompt: '@plan', interactive: true, rounds: 1 }\n  build: \
         { agent: auto, prompt: '@build' }\n",
    );
    // As Claude Code does, the stand-in reports the cost of the whole conversation each time.
    shop.step("plan", "usd=$n");
    shop.start(&[])
        .exits(3)
        .on_stdout("Did plan 1.")
        .on_stdout("waits for your reply");
    shop.decide("plan", "reply")
        .exits(2)
        .on_stderr("`reply` needs a message");
    shop.run(&["decide", "plan", "reply", "-m", "In euros."])
        .exits(3)
        .on_stdout("Did plan 2.");
    assert_eq!(shop.sent("plan-2"), "In euros.\n");
    assert!(shop.sent("plan-2.args").contains("--resume session-plan"));
    shop.decide("plan", "continue")
        .exits(0)
        .on_stdout("cost $2.50, 3 turns");
    assert!(
        shop.sent("build-1").contains("Did plan 2.")
            && !shop.sent("build-1.args").contains("--resume")
    );
}

#[cfg(unix)]
#[test]
fn in_a_terminal_the_run_asks_and_keys_typed_earlier_decide_nothing() {
    let shop = Shop::new(FULL);
    shop.step(
        "plan",
        "until [ -f ~/typed ]; do sleep 0.05; done; sleep 0.2",
    );
    let mut terminal = shop.terminal(&["workflow", "run", "flow", "Set the price"]);
    let mut answer = |expected: &str, keys: &str| {
        terminal.exp_string(expected).unwrap();
        terminal.send(keys).unwrap();
        terminal.flush().unwrap();
    };
    answer("round 1 of 3", "\r\r");
    shop.write("../home/typed", "");
    answer("Lock the plan?", "");
    answer("(decide later)", "\r");
    answer("A message with it", "Be brief.\r");
    answer("What next?", "");
    answer("(decide later)", "q");
    terminal.exp_string("waits for you").unwrap();
    terminal.exp_eof().unwrap();
    assert!(shop.sent("build-1").contains("Be brief."));
    assert_eq!(shop.status()["gate"]["question"], "What next?");
}
