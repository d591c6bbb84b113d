//! `loopgen workflow diff` and `comment`.

use serde_json::json;

use crate::support::shop::Shop;

const FLOW: &str = "\
steps:
  build: { agent: auto, prompt: '@build' }
  look: { gate: 'Good?', next: { good: done, again: build } }
";

#[test]
fn a_diff_outlives_its_worktree_and_its_branch() {
    let shop = Shop::new(FLOW);
    shop.step("build", "echo 42 > price.txt; echo a > 'naïve file.txt'");
    shop.start(&[]).exits(3);
    let diff = || shop.run(&["workflow", "diff", "--json"]).exits(0).json();
    let at_the_gate = diff();
    assert_eq!(
        at_the_gate["files"],
        json!([
            { "path": "naïve file.txt", "added": 1, "removed": 0 },
            { "path": "price.txt", "added": 1, "removed": 1 },
        ])
    );
    shop.run(&["inbox"]).on_stdout("naïve file.txt | 1 +");
    let one = shop.run(&["workflow", "diff", "--file", "price.txt"]);
    assert!(!one.on_stdout("+42").stdout.contains("naïve"));

    shop.decide("look", "good").exits(0);
    // As when it is being removed, git cannot read the worktree.
    let mut linked = shop.root.join(".git/worktrees").read_dir().unwrap();
    let index = linked.next().unwrap().unwrap().path().join("index");
    let whole = std::fs::read(&index).unwrap();
    std::fs::write(&index, "torn").unwrap();
    assert_eq!(diff(), at_the_gate);
    std::fs::write(index, whole).unwrap();

    shop.run(&["workflow", "clean"]).on_stdout("branch kept");
    assert_eq!(diff(), at_the_gate);
    shop.git(&["branch", "-D", &shop.branch()]);
    assert_eq!(diff(), at_the_gate);
}

#[test]
fn a_comment_reaches_the_agent_with_its_line() {
    let shop = Shop::new(FLOW);
    shop.start(&[]).exits(3);
    let comment = |place: &str, flags: &[&str]| {
        shop.run(&[&["workflow", "comment", "--on", place, "-m", "Why?"], flags].concat())
    };
    comment("price.txt", &[]).exits(2).on_stderr("price.js:12");
    comment("price.txt:9", &[])
        .exits(2)
        .on_stderr("no such line");
    comment("test.sh:1", &[])
        .exits(2)
        .on_stderr("has not changed");
    comment("price.txt:1", &[]).exits(0);
    shop.run(&["inbox"])
        .on_stdout("1 message would reach no agent.");
    shop.decide("look", "again").exits(3);
    assert!(
        shop.sent("build-2")
            .contains("In price.txt, on line 1:\n> 42\n\nWhy?")
    );

    shop.decide("look", "good").exits(0);
    comment("price.txt:1", &[]).exits(2).on_stderr("--reopen");
    comment("price.txt:1", &["--removed", "--reopen"]).exits(3);
    assert!(
        shop.sent("build-3")
            .contains("on the removed line 1:\n> 0\n\nWhy?")
    );
}

#[test]
fn a_diff_leaves_out_what_a_merge_brought_and_counts_empty_lines_whatever_git_is_set_to() {
    let shop = Shop::new(FLOW);
    shop.write("notes.txt", "a\n\nb\n\nc\n");
    shop.commit("Notes");
    shop.git(&["config", "diff.suppressBlankEmpty", "true"]);
    shop.step("build", r"printf 'a\n\nb\n\nd\n' > notes.txt");
    shop.start(&[]).exits(3);
    shop.write("theirs.txt", "new\n");
    shop.commit("Someone else's");
    shop.git(&[
        "-C",
        shop.worktree().to_str().unwrap(),
        "merge",
        "-q",
        "--no-edit",
        "main",
    ]);
    let diff = shop.run(&["workflow", "diff", "--json"]).exits(0).json();
    assert_eq!(
        diff["files"],
        json!([{ "path": "notes.txt", "added": 1, "removed": 1 }])
    );
    shop.run(&["workflow", "comment", "--on", "notes.txt:5", "-m", "Why?"])
        .exits(0);
}

#[test]
fn a_secret_in_the_task_names_no_branch_and_no_commit() {
    let shop = Shop::new(FLOW);
    shop.write(".git/info/exclude", ".env\n");
    shop.write(".env", "API_KEY=s3cr3tvalue9x8y7z6w5\n");
    shop.run(&["workflow", "run", "flow", "Try s3cr3tvalue9x8y7z6w5"])
        .exits(3);
    let names = shop.git(&["log", "--all", "--format=%D %B"]);
    assert!(
        names.contains("Try ***") && !names.contains("s3cr3t"),
        "{names}"
    );
}
