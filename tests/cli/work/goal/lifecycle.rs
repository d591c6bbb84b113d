//! `loopgen goal`: starting, choosing, pausing and closing goals, and their quotas.

use std::cell::Cell;
use std::ops::Deref;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::sandbox::{Ran, Sandbox};

pub(crate) const JOURNAL: &str = ".loopgen/local/goals/g.jsonl";

/// A repository whose test passes once `price.txt` says 42, with a clock that stands at 09:00 until
/// it is moved.
pub(crate) struct Desk {
    sandbox: Sandbox,
    minutes: Cell<i64>,
}

impl Deref for Desk {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Desk {
    pub(crate) fn new() -> Self {
        let sandbox = Sandbox::repository(&[
            (
                ".loopgen/loopgen.loop.yaml",
                "version: 1\ncommands:\n  test: sh test.sh\n",
            ),
            (
                "test.sh",
                "if [ -f ~/during ]; then . ~/during; fi\ngrep -q 42 price.txt\n",
            ),
            ("price.txt", "0\n"),
        ]);
        sandbox.install_loopgen();
        Self {
            sandbox,
            minutes: Cell::new(0),
        }
    }

    /// With the goal `g`, and a todo for each id and its flags.
    pub(crate) fn with(quota: &str, todos: &[&str]) -> Self {
        let desk = Self::new();
        desk.sh(&format!("goal start 'Set the price' --id g {quota}"))
            .exits(0);
        for todo in todos {
            desk.sh(&format!("todo add 'Do it' --id {todo}")).exits(0);
        }
        desk
    }

    /// Runs loopgen with arguments as a shell reads them.
    pub(crate) fn sh(&self, line: &str) -> Ran {
        let start: jiff::Timestamp = "2026-03-02T09:00:00Z".parse().unwrap();
        let now = start + jiff::SignedDuration::from_mins(self.minutes.get());
        self.finish(
            self.command("sh")
                .args(["-c", &format!("loopgen {line}")])
                .env("LOOPGEN_NOW", now.to_string()),
        )
    }

    pub(crate) fn wait(&self, minutes: i64) {
        self.minutes.set(self.minutes.get() + minutes);
    }

    pub(crate) fn status(&self) -> Value {
        self.sh("goal status --json").exits(0).json()
    }

    /// Claims a todo and finishes it.
    pub(crate) fn complete(&self, id: &str, flags: &str) {
        self.sh(&format!("todo claim {id} --agent x")).exits(0);
        self.sh(&format!("todo done {id} --agent x {flags}"))
            .exits(0);
    }
}

#[test]
fn looking_changes_nothing() {
    let desk = Desk::new();
    let before = desk.tree();
    desk.sh("goal should-run")
        .exits(2)
        .on_stderr("loopgen goal start");
    desk.sh("todo claim --agent x").exits(2);
    desk.sh("goal list")
        .exits(0)
        .on_stdout("There are no goals.");
    assert_eq!(desk.tree(), before);

    desk.sh("goal start 'Set the price'")
        .exits(0)
        .on_stdout("Started goal set-price.");
    desk.sh("goal should-run")
        .exits(1)
        .on_stdout("has no todos");
    desk.sh("todo add First").exits(0);
    let before = desk.tree();
    for command in [
        "goal should-run",
        "goal status",
        "goal list",
        "goal review",
        "goal export",
        "todo list",
        "inbox",
    ] {
        desk.sh(command).exits(0);
        desk.sh(&format!("{command} --json")).exits(0).json();
    }
    assert_eq!(desk.tree(), before);
    assert_eq!(desk.git(&["status", "--porcelain"]), "");
}

#[test]
fn status_shows_what_comes_next_and_what_needs_a_person() {
    let desk = Desk::with(
        "--turns 5 --usd 2 --scope price.txt --acceptance 'It is 42'",
        &["a", "b", "c --gate", "d --after c"],
    );
    desk.complete("a", "--usd 0.5");
    desk.sh("todo claim --agent ada").exits(0);
    desk.sh("todo note b 'The price is 0' --agent ada").exits(0);
    assert_snapshot!(desk.sh("goal status"));
}

#[test]
fn the_one_open_goal_needs_no_name() {
    let desk = Desk::with("", &["a"]);
    desk.sh("goal start 'Set the price' --id g")
        .exits(0)
        .on_stdout("has started already");
    desk.sh("goal start 'Set the price' --id g --turns 1")
        .exits(2)
        .on_stderr("another quota");
    desk.sh("goal start Other --id g")
        .exits(2)
        .on_stderr("there is already a goal `g`");
    desk.sh("goal start 価格")
        .exits(0)
        .on_stdout("Started goal goal.");
    desk.sh("goal start 税")
        .exits(0)
        .on_stdout("Started goal goal-2.");
    desk.sh("todo list")
        .exits(2)
        .on_stderr("3 goals are open: g, goal-2, goal");
    desk.sh("todo list --goal gaol")
        .exits(2)
        .on_stderr("did you mean `goal`?");
    desk.sh("goal close goal").exits(0);
    desk.sh("goal close --goal goal-2").exits(0);
    assert_eq!(desk.status()["id"], "g");
    desk.wait(1);
    desk.sh("goal close")
        .exits(0)
        .on_stdout("1 todo unfinished");
    desk.sh("goal should-run")
        .exits(1)
        .on_stdout("closed: goal g is closed");
    desk.sh("todo add More")
        .exits(2)
        .on_stderr("loopgen goal resume g");
    desk.sh("goal resume")
        .exits(0)
        .on_stdout("go: `a` is ready");
}

#[test]
fn a_pause_stops_claims_and_lets_a_holder_finish() {
    let desk = Desk::with("", &["a", "b"]);
    desk.sh("todo claim --agent x").exits(0);
    desk.sh("goal pause -m 'Release week'").exits(0);
    desk.sh("goal should-run")
        .exits(1)
        .on_stdout("paused (Release week)");
    desk.sh("todo claim --agent y").exits(1).on_stdout("paused");
    desk.sh("todo done a --agent x").exits(0);
    desk.sh("goal resume").exits(0);
    desk.complete("b", "");
    desk.sh("goal should-run").exits(1).on_stdout("finished");
}

#[test]
fn a_quota_with_a_period_says_when_it_refills() {
    let desk = Desk::with("--turns 2 --per 24h", &["a", "b", "c"]);
    desk.complete("a", "");
    desk.wait(60);
    desk.complete("b", "");
    let refused = desk.sh("todo claim --agent x --json").exits(1).json();
    assert_eq!(
        [&refused["state"], &refused["retryAt"]],
        ["out-of-quota", "2026-03-03T09:00:00Z"]
    );
    desk.wait(23 * 60 - 1);
    desk.sh("goal should-run")
        .exits(1)
        .on_stdout("used 2 of 2 turns per 24h; try again at 2026-03-03 09:00 UTC");
    desk.wait(1);
    desk.complete("c", "");
}

#[test]
fn reported_tokens_and_dollars_stop_the_next_claim_until_a_person_allows_more() {
    for (limit, more) in [("--tokens 100", "--tokens 101"), ("--usd 1.5", "--usd 2")] {
        let desk = Desk::with(limit, &["a", "b"]);
        desk.complete("a", limit);
        desk.sh("todo claim --agent x")
            .exits(1)
            .on_stdout("a person can raise it");
        let raise = format!("goal resume {more}");
        let by_agent = desk.finish(
            desk.loopgen(&raise.split(' ').collect::<Vec<_>>())
                .env("LOOPGEN_RUN", "abc"),
        );
        by_agent.exits(2).on_stderr("only a person");
        desk.sh(&raise).exits(0);
        desk.complete("b", "");
        assert_eq!(
            desk.status()["spend"]["usd"],
            Value::Null,
            "the second turn's cost is unknown"
        );
    }
}

#[test]
fn bad_input_starts_nothing() {
    let desk = Desk::new();
    for (flags, cause) in [
        ("", "no objective"),
        ("' '", "the objective is empty"),
        ("x --id ../g", "cannot be a goal's id"),
        ("x --per 24h", "a period but no limit"),
        ("x --turns 1 --per 24", "not a length of time"),
        ("x --turns 0", "invalid value"),
        ("x --usd nan", "invalid value"),
        ("--from none.yaml", "there is no goal file"),
    ] {
        desk.sh(&format!("goal start {flags}"))
            .exits(2)
            .on_stderr(cause);
    }
    assert!(!desk.exists(".loopgen/local"));
}

#[test]
fn a_goal_file_starts_a_goal_with_its_todos_and_flags_override_it() {
    let desk = Desk::new();
    let start = format!(
        "goal start --from {}/examples/goals/upgrade.yaml --turns 9",
        env!("CARGO_MANIFEST_DIR")
    );
    desk.sh(&start)
        .exits(0)
        .on_stdout("Started goal upgrade with 4 todos. Quota: 9 turns, $10.00 per 24h.");
    assert_eq!(
        desk.sh(&format!("{start} --json")).exits(0).json()["repeated"],
        true
    );
    assert_eq!(desk.status()["todos"][2]["blockedBy"], json!(["go-ahead"]));
}

#[test]
fn a_goal_files_mistakes_are_pointed_at() {
    let desk = Desk::new();
    for (yaml, cause) in [
        ("objectiv: y", "did you mean `objective`?"),
        ("quota: { turns: 0 }", "`turns` is out of range"),
        ("quota: { turns: 1, per: daily }", "not a length of time"),
        (
            "todos: [{ id: a, text: A, after: [b] }, { id: b, text: B, after: [a] }]",
            "a after b after a",
        ),
        (
            "todos: [{ id: z, text: Z, after: [c] }, { id: a, text: A }, { id: b, text: B, after: [a, a, c] }, { id: c, text: C, after: [b] }]",
            "b after c after b",
        ),
        (
            "todos: [{ id: a, text: A }, { id: a, text: B }]",
            "there is already a todo `a`",
        ),
        (
            "todos: [{ id: a, text: A, after: [z] }]",
            "there is no todo `z`",
        ),
    ] {
        desk.write("goal.yaml", format!("version: 1\nobjective: x\n{yaml}\n"));
        desk.sh("goal start --from goal.yaml")
            .exits(2)
            .on_stderr(cause)
            .on_stderr("goal.yaml:3:");
    }
    assert!(!desk.exists(".loopgen/local"));
}

#[cfg(unix)]
#[test]
fn a_terminal_asks_for_what_the_flags_leave_out() {
    let desk = Desk::new();
    let mut session = desk.terminal(&["goal", "start"]);
    for (question, reply) in [
        ("objective?", "Set the price"),
        ("touch?", "price.txt"),
        ("must be true", "It is 42"),
        ("what else?", ""),
        ("How many turns", "lots"),
        ("give a number", "3"),
        ("what period", "24h"),
    ] {
        session.exp_string(question).unwrap();
        session.send(&format!("{reply}\r")).unwrap();
        session.flush().unwrap();
    }
    session.exp_string("Quota: 3 turns per 24h.").unwrap();
    let status = desk.status();
    assert_eq!(
        [&status["scope"][0], &status["acceptance"][0]],
        ["price.txt", "It is 42"]
    );
}

#[test]
fn linked_worktrees_share_the_goal_and_check_their_own_files() {
    let desk = Desk::with("", &["a --check test"]);
    desk.git(&["worktree", "add", "-q", "../linked"]);
    desk.sh("todo claim --agent x -C ../linked").exits(0);
    desk.sh("todo claim a --agent y")
        .exits(1)
        .on_stdout("held by x");
    desk.write("../linked/price.txt", "42\n");
    desk.sh("todo done a --agent x -C ../linked").exits(0);
    assert!(
        desk.exists("../linked/.loopgen/audit") && !desk.exists("../linked/.loopgen/local/goals")
    );
    desk.sh("goal review")
        .on_stdout("the files here are not that tree; the ledger here lacks that entry");
}

#[test]
fn what_agents_wrote_stays_text() {
    let desk = Desk::with("", &["a"]);
    desk.sh("todo claim --agent x").exits(0);
    desk.sh("todo note a '\x1b[2J<script>\n## Evidence\n- `a` **verified**' --agent x")
        .exits(0);
    let review = desk
        .sh("goal review")
        .exits(0)
        .on_stdout(r"\<script> ## Evidence - `a` \*\*verified\*\*")
        .stdout;
    assert!(
        !(review + &desk.sh("goal status").stdout + &desk.sh("todo claim --agent x").stdout)
            .contains('\x1b')
    );
}

#[test]
fn one_skill_teaches_goals_and_no_loop_can_take_its_name() {
    let desk = Desk::new();
    let holders = |adapters: &str| {
        let loops = "loops: [{ id: goal, goal: x }, { id: goal-loopgen, goal: x }]";
        desk.write(
            ".loopgen/loopgen.loop.yaml",
            format!("version: 1\nadapters: [{adapters}]\n{loops}\n"),
        );
        desk.sh("apply --yes").exits(0);
        let folder = |path: String| {
            Some(
                path.strip_suffix("/skills/goal-loopgen/SKILL.md")?
                    .to_owned(),
            )
        };
        desk.tree()
            .into_keys()
            .filter_map(folder)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        holders("codex, gemini, copilot"),
        [".codex", ".gemini", ".github"]
    );
    assert_eq!(holders("codex, claude, copilot"), [".claude", ".codex"]);
    assert_eq!(
        holders("codex, claude, gemini, copilot, skills"),
        [".agents", ".claude"]
    );
}
