//! `loopgen run`: what the change and the checks do to the tree.

use serde_json::json;

use crate::evidence::run::verdict::{LOOP_FILE, certified, entries, loop_file, project};
use crate::support::sandbox::Sandbox;

#[test]
fn a_check_that_edits_tracked_files_certifies_nothing_even_if_the_next_puts_them_back() {
    let loops = loop_file("echo tidy > a.txt", "") + "      commands: [git checkout -q a.txt]\n";
    let sandbox = Sandbox::repository(&[(LOOP_FILE, &loops), ("a.txt", "messy\n")]);
    sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("tracked files changed while `test` ran (a.txt)");
    assert_eq!(
        entries(&sandbox)[0]["verification"]["changedByChecks"],
        json!(["a.txt"])
    );
}

#[test]
fn what_a_check_does_to_a_file_that_was_just_edited_is_seen() {
    for check in [
        "echo 3 > a.txt",
        "chmod +x a.txt",
        "rm a.txt",
        "rm a.txt; mkdir a.txt",
        "rm a.txt; ln -s b a.txt",
    ] {
        let sandbox = project(check, &[("a.txt", "1\n")]);
        sandbox.write("a.txt", "2\n");
        sandbox
            .run(&["run"])
            .exits(1)
            .on_stdout("tracked files changed while `test` ran (a.txt)");
    }
}

#[test]
fn a_deleted_file_that_a_check_brings_back_is_named_though_a_pattern_ignores_it() {
    let sandbox = project("touch made", &[("made", "")]);
    sandbox.write(".gitignore", "made\n");
    std::fs::remove_file(sandbox.root.join("made")).unwrap();
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("the checks wrote untracked files (made)");
}

#[test]
fn the_entry_sums_the_change_up_as_git_does() {
    let sandbox = project("true", &[("a.txt", "1\n2\n"), ("b.txt", "3\n")]);
    for (script, expected) in [
        ("true", ""),
        ("echo 4 > c.txt", "1 file changed, 1 insertion(+)"),
        ("rm c.txt b.txt", "1 file changed, 1 deletion(-)"),
        ("mkdir new; mv a.txt new", "2 files changed, 1 deletion(-)"),
    ] {
        sandbox
            .finish(sandbox.command("sh").args(["-ec", script]))
            .exits(0);
        let entry = sandbox.run(&["run", "--json"]).exits(0).json();
        assert_eq!(entry["changedFiles"]["diffstat"], expected, "{script}");
    }
}

#[test]
fn among_untracked_bulk_code_and_the_data_that_code_names_are_read() {
    let sandbox = project("echo 7 >> out/7.json", &[("app.py", "")]);
    (0..1100).for_each(|number| sandbox.write(format!("out/{number}.json"), "{}"));
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("the checks wrote untracked files (out/7.json)");
    sandbox.write("out/z.json", "API_KEY: abcdef\n");
    sandbox.run(&["run"]).exits(0);
    sandbox.write("app.py", "os.system('tool --with out/z.json -v')\n");
    sandbox.write("out/z.py", "# ruff: noqa\n");
    sandbox
        .run(&["run"])
        .exits(3)
        .on_stdout("out/z.json:1")
        .on_stdout("out/z.py:1");
}

#[test]
fn untracked_output_is_named_and_left_out_of_the_certified_tree() {
    let sandbox = project("echo $$ > coverage.xml", &[]);
    assert_eq!(
        certified(&sandbox),
        sandbox.git(&["rev-parse", "HEAD^{tree}"])
    );
    sandbox
        .run(&["run"])
        .exits(0)
        .on_stdout("the checks wrote untracked files (coverage.xml)");
}

#[test]
fn a_tracked_record_is_no_part_of_the_tree_whatever_becomes_of_it() {
    let note = ".loopgen/state/old.md";
    let sandbox = project("echo more >> .loopgen/state/log.md", &[]);
    sandbox.write("new.txt", "");
    sandbox.write(note, "");
    let tree = certified(&sandbox);
    sandbox.git(&["add", "--force", ".loopgen/state"]);
    for script in [
        "echo edited > NOTE",
        "head -c 1000000 /dev/zero > NOTE",
        "rm NOTE",
        "mkdir NOTE",
    ] {
        let script = script.replace("NOTE", note);
        sandbox
            .finish(sandbox.command("sh").args(["-ec", &script]))
            .exits(0);
        assert_eq!(certified(&sandbox), tree, "{script}");
    }
}

#[test]
fn git_is_never_made_to_open_a_record() {
    let sandbox = project("true", &[]);
    let tree = certified(&sandbox);
    sandbox.commit("Keep the ledger");
    sandbox.write(".git/info/attributes", "*.jsonl filter=broken\n");
    sandbox.git(&["config", "filter.broken.clean", "false"]);
    sandbox.git(&["config", "filter.broken.required", "true"]);
    for _ in 0..2 {
        assert_eq!(certified(&sandbox), tree);
    }
}
