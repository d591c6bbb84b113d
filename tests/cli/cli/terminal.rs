//! Other people's text cannot redraw the terminal or reorder what it shows, whichever command
//! prints it.

use crate::support::sandbox::Sandbox;
use crate::support::shop::{FULL, Shop};

const HOSTILE: &str = "a\x1b[35mb\x1b]0;title\x07\u{9b}2J\u{202e}c\u{2066}\x7f";

#[test]
fn names_tasks_and_goals_are_screened_on_both_streams_and_our_colours_stay() {
    let shop = Shop::new(FULL);
    shop.git(&["config", "user.name", HOSTILE]);
    let commands: [&[&str]; 13] = [
        &["workflow", "run", "flow", HOSTILE],
        &["inbox"],
        &["decide", "lock", "lock", "-m", HOSTILE],
        &["workflow", "status"],
        &["workflow", "log", "--transcripts"],
        &["workflow", "versions"],
        &["goal", "start", HOSTILE, "--id", "g"],
        &["todo", "add", HOSTILE],
        &["todo", "claim", "--agent", "x"],
        &["goal", "review"],
        &["goal", "status", "--json"],
        &["check", HOSTILE],
        &[HOSTILE],
    ];
    let ours = regex::Regex::new(r"\x1b\[([0-24]|3[1-36])m").unwrap();
    let mut colours = 0;
    for args in commands {
        let ran = shop.finish(shop.loopgen(args).env("CLICOLOR_FORCE", "1"));
        assert_eq!(
            ran.code == 2,
            args.ends_with(&[HOSTILE]) && args.len() <= 2,
            "{ran}"
        );
        let text = ran.to_string();
        colours += ours.find_iter(&text).count();
        let rest = ours.replace_all(&text, "");
        assert!(
            !rest.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}', '\u{2066}', '\x7f']),
            "{args:?}: {text:?}"
        );
    }
    assert!(colours > 0);
    assert_eq!(
        shop.run(&["goal", "status", "--json"]).json()["objective"],
        HOSTILE
    );
}

#[cfg(unix)]
#[test]
fn a_file_is_printed_exactly_unless_it_goes_to_a_terminal() {
    let yaml = "version: 1\nsteps:\n  work: { agent: auto, prompt: Pay \u{202e}05$ }\n";
    let sandbox = Sandbox::with(&[(".loopgen/workflows/flow.yaml", yaml)]);
    let args = ["workflow", "show", "flow", "--yaml"];
    assert_eq!(sandbox.run(&args).exits(0).stdout, yaml);
    let before = sandbox.terminal(&args).exp_string("05$").unwrap();
    // The test's terminal reads each byte as a character.
    let marks = [
        "\u{fffd}".to_owned(),
        "\u{fffd}".bytes().map(char::from).collect(),
    ];
    assert!(
        marks.iter().any(|mark| before.ends_with(mark)),
        "{before:?}"
    );
}
