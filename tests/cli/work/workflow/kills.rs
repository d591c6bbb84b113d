//! A run whose runner is killed at random moments, while messages, waits and attempts are under way.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::shop::{Shop, eventually};

const FLOW: &str = "\
budget: { turns: 1000, usd: 1000 }
steps:
  plan: { agent: claude, access: read, prompt: '@plan', fallback: codex }
  build: { agent: codex, prompt: '@build', attempts: 2, pick: codex, rounds: 1 }
  tidy: { agent: codex, prompt: '@tidy', rounds: 1 }
  test: { check: all }
  ship: { pullRequest: draft }
";
/// A message is sent at each.
const STAGES: [&str; 3] = ["plan", "build", "tidy"];

/// Keeps all that a conversation is told in `$mail`. `await NOTE` waits for that message, after an
/// overload the first time.
const AWAIT: &str = r#"
mail=~/told-$thread; printf '%s\n' "$message" >> "$mail"
await() {
  if [ ! -f ~/overloaded-$1 ]; then touch ~/overloaded-$1; overload; fi
  until grep -q $1 "$mail"; do hear; done
}
"#;
const BUILD: &str = r#"if [ -z "$LOOPGEN_ATTEMPT" ]; then say='VERDICT: attempt-2'
else await note-1; echo "4$LOOPGEN_ATTEMPT" > price.txt; fi"#;
const TIDY: &str = r#"await note-2; grep -o 'note-.' "$mail" > told.txt"#;

/// `LOOPGEN_KILLED_RUNS` asks for more seeds.
#[test]
fn every_run_that_is_killed_again_and_again_ends_as_the_unbroken_one_does() {
    let unbroken = run(None);
    assert_eq!(
        (&unbroken["told"], &unbroken["verified"], &unbroken["left"]),
        (
            &json!("note-0\nnote-1\nnote-2"),
            &json!(true),
            &json!([1, 1, []])
        )
    );
    let seeds = std::env::var("LOOPGEN_KILLED_RUNS").map_or(2, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        assert_eq!(run(Some(Rng::with_seed(seed))), unbroken, "seed {seed}");
    }
}

/// Takes a run to its end, and returns all that should not depend on the kills.
fn run(mut random: Option<Rng>) -> Value {
    let shop = Shop::new(FLOW).with_codex().with_github();
    shop.step("plan", "case $0 in *claude) limit;; esac");
    shop.step("build", &format!("{AWAIT}{BUILD}"));
    shop.step("tidy", &format!("{AWAIT}{TIDY}"));
    let mut runner = shop.spawn(&["workflow", "run", "flow", "Set the price"]);
    let look = || shop.run(&["workflow", "status", "--json"]).json()["runs"][0].clone();
    eventually("the run is recorded", || {
        look().is_object() || runner.try_wait().unwrap().is_some()
    });
    assert!(look().is_object(), "{}", shop.wait(runner));

    let mut said = 0;
    // The moments grow later within a step, so that it ends however slow the machine is.
    let mut step = Value::Null;
    let mut latest = 100;
    loop {
        let now = look();
        if now["status"] == "done" {
            break;
        }
        latest = if now["step"] == step {
            latest * 5 / 4
        } else {
            100
        };
        step = now["step"].clone();
        let stage = STAGES.iter().position(|stage| step == *stage);
        if stage.is_some_and(|stage| said <= stage) && random.as_mut().is_none_or(Rng::bool) {
            shop.run(&["workflow", "say", &format!("note-{said}")])
                .exits(0);
            said += 1;
        }
        let Some(random) = &mut random else {
            assert!(
                runner.try_wait().unwrap().is_none_or(|exit| exit.success()),
                "{}",
                shop.wait(runner)
            );
            std::thread::sleep(Duration::from_millis(100));
            latest = 0;
            continue;
        };
        assert!(
            latest < 120_000,
            "no progress: {}",
            shop.run(&["workflow", "log"])
        );
        std::thread::sleep(Duration::from_millis(random.u64(..latest)));
        runner.kill().unwrap();
        let ran = shop.wait(runner);
        assert!(ran.code <= 0, "{ran}");
        runner = shop.spawn(&["workflow", "resume"]);
    }
    shop.wait(runner).exits(0);
    eventually("no process is left", || !has_processes(&shop));
    outcome(&shop)
}

fn outcome(shop: &Shop) -> Value {
    let status = shop.status();
    let mut steps: Vec<_> = status["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| &result["step"])
        .collect();
    // A message that comes as a turn ends gets a turn of its own.
    steps.dedup();
    let lines = |args: &[&str]| shop.git(args).lines().count();
    let id = shop.id();
    let names = |folder: &Path| -> BTreeSet<String> {
        let all = folder.read_dir().unwrap();
        all.map(|entry| {
            entry
                .unwrap()
                .file_name()
                .to_string_lossy()
                .replace(&id, "RUN")
        })
        .collect()
    };
    let mut temporary = names(&shop.outside.join("tmp"));
    // It is kept from one run to the next.
    temporary.retain(|name| !name.starts_with("loopgen-copies-"));
    json!({
        "steps": steps,
        "tree": status["tree"],
        "verified": status["verified"],
        "told": shop.git(&["-C", "../remote.git", "show", &format!("{}:told.txt", shop.branch())]),
        "entries": shop.ledger().len(),
        "openedTwice": shop.exists("../home/opened-twice"),
        "left": [
            lines(&["worktree", "list"]) - 1,
            lines(&["branch", "--list", "loopgen/*"]),
            temporary,
        ],
        "beside": names(shop.worktree().parent().unwrap()),
    })
}

/// Only Linux says where a process works.
fn has_processes(shop: &Shop) -> bool {
    let all = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    all.filter_map(|process| process.path().join("cwd").read_link().ok())
        .any(|folder| folder.starts_with(&shop.outside))
}
