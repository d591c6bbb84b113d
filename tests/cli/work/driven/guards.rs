//! What a model on a server cannot read, write or run, and how much it is shown.

#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::evidence::run::verdict::LOOP_FILE;
use crate::work::driven::server::{Repair, batch, edit, finish, fix, read, write};

fn delete(path: &str) -> Value {
    json!({ "type": "delete_file", "path": path })
}

fn run(command: &str) -> Value {
    json!({ "type": "run_command", "command": command })
}

/// The reason for each action that was blocked in the first iteration.
fn reasons(repair: &Repair) -> Vec<String> {
    let blocked = repair.entry()["driven"]["attempts"][0]["blocked"].take();
    blocked
        .as_array()
        .unwrap()
        .iter()
        .map(|blocked| blocked["reason"].as_str().unwrap().to_owned())
        .collect()
}

#[cfg(unix)]
#[test]
fn closed_paths_are_neither_read_nor_changed_nor_shown() {
    let closed = [
        ("../home/private.txt", "path-escape"),
        ("lib/../../home/private.txt", "path-escape"),
        ("out/private.txt", "path-escape"),
        ("dangling", "path-escape"),
        (".git/hooks/pre-commit", "protected-path"),
        (r".GIT\config", "protected-path"),
        ("hooks/pre-commit", "protected-path"),
        (LOOP_FILE, "protected-path"),
        ("./.Loopgen./audit.jsonl", "protected-path"),
        ("api/config/.env", "forbidden-path"),
        ("api//config/.ENV.local", "forbidden-path"),
        ("innocent.txt", "forbidden-path"),
    ];
    let actions = |(path, _): &(&str, _)| {
        [
            read(path),
            write(path, "x"),
            edit(path, "hush", "x"),
            delete(path),
        ]
    };
    let mut actions: Vec<Value> = closed.iter().flat_map(actions).collect();
    actions.push(json!({ "type": "search", "query": "word" }));
    // The search is last in a batch that changes nothing, so that the next request has its results.
    let (changes, looks): (Vec<_>, Vec<_>) = actions
        .into_iter()
        .partition(|action| action.get("query").is_none() && action["type"] != "read_file");
    let repair = Repair::new(&[batch(&looks), batch(&changes), batch(&[finish()])]);
    repair.write("../home/private.txt", "word hush\n");
    repair.write("api/config/.env", "word hush\n");
    repair.write("open.txt", "word\n");
    let links = [
        ("out", "../home"),
        ("dangling", "../home/new.txt"),
        ("hooks", ".git/hooks"),
        ("innocent.txt", "api/config/.env"),
    ];
    for (link, target) in links {
        symlink(target, repair.root.join(link)).unwrap();
    }
    let repair =
        repair.with_key("contextSources: ['**', api/config/.env, innocent.txt, out/private.txt]");

    repair
        .drive(&[])
        .exits(1)
        .on_stdout("The guards blocked 48 actions.");
    let expected = closed
        .iter()
        .map(|(_, reason)| *reason)
        .chain(closed.iter().flat_map(|(_, reason)| [*reason; 3]));
    assert_eq!(reasons(&repair), expected.collect::<Vec<_>>());
    assert_eq!(
        repair.git(&["status", "--porcelain", "--untracked-files=no"]),
        ""
    );
    assert!(!repair.exists(".git/hooks/pre-commit") && !repair.exists("../home/new.txt"));
    assert_eq!(repair.read("../home/private.txt"), "word hush\n");
    let requests = repair.server.requests();
    requests[1]
        .tells("open.txt:1: word")
        .tells("blocked: it is outside the project");
    assert!(
        requests
            .iter()
            .all(|request| !request.prompt().contains("hush"))
    );
}

#[test]
fn a_command_runs_only_exactly_as_the_project_wrote_it() {
    let added = [
        "; touch ran",
        " && touch ran",
        " > ran",
        " $(touch ran)",
        "\ntouch ran",
        " --flag",
    ];
    let mut actions: Vec<Value> = added
        .iter()
        .map(|more| run(&format!("sh tests/sum_test.sh{more}")))
        .collect();
    actions.extend(
        [
            "touch ran",
            "rm -r lib",
            "sh tests/sum_test.sh",
            "ls lib | tr a-z A-Z",
        ]
        .map(run),
    );
    let permissions = "permissions: { allowedCommands: [ls lib | tr a-z A-Z, rm -r lib], \
                       bannedCommands: [rm -r] }";
    let repair = Repair::new(&[batch(&actions), batch(&[fix()])]).with_key(permissions);
    repair.drive(&[]).exits(0);
    assert_eq!(
        reasons(&repair),
        [["command-not-allowed"; 7].as_slice(), &["banned-command"]].concat()
    );
    assert!(!repair.exists("ran"));
    repair.server.requests()[1]
        .tells("passed\nSUM.SH")
        .tells("sum_test.sh\nfailed with exit 1\n");
}

#[test]
fn size_count_and_total_are_capped_and_ignored_files_are_left_alone() {
    let mut actions = vec![
        write("huge", &"x".repeat(300 << 10)),
        write("deps/lib.sh", ""),
    ];
    actions.extend((0..5).map(|number| write(&format!("big{number}"), &"x".repeat(250 << 10))));
    actions.extend((0..17).map(|number| write(&format!("small{number}"), "")));
    let repair = Repair::new(&[batch(&actions)]);
    repair.write(".gitignore", "deps/\n");
    repair.commit("Ignore dependencies");
    repair.drive(&["--max-iterations", "1"]).exits(1);
    assert_eq!(
        reasons(&repair),
        [
            "file-too-large",
            "ignored-path",
            "too-many-bytes",
            "too-many-files"
        ]
    );
    let written =
        ["huge", "deps", "big3", "big4", "small15", "small16"].map(|path| repair.exists(path));
    assert_eq!(written, [false, false, true, false, true, false]);
}

#[test]
fn an_ignored_file_cannot_be_brought_to_light() {
    let unignoring = [
        write(".gitignore", "tmp/\n"),
        delete(".gitignore"),
        write("lib/.gitignore", "!*.db\n"),
    ];
    let rest = [
        write(".gitignore", "*.db\ntmp/\n"),
        delete("lib/mine.db"),
        fix(),
    ];
    let repair = Repair::new(&[batch(&[unignoring, rest].concat())]);
    repair.write(".gitignore", "# Data\n*.db\n");
    repair.commit("Ignore data");
    repair.write("lib/mine.db", "mine");
    repair.drive(&[]).exits(0);
    assert_eq!(reasons(&repair), ["ignored-path"; 4]);
    assert_eq!(
        [repair.read(".gitignore"), repair.read("lib/mine.db")],
        ["*.db\ntmp/\n", "mine"]
    );
}

#[test]
fn a_gutted_test_is_flagged_or_sent_back_as_the_loop_says() {
    let test = "def test_add():\n    assert add(2, 3) == 5\n    assert add(0, 0) == 0\n";
    let gut = batch(&[
        fix(),
        write("tests/test_sum.py", "def test_add():\n    pass\n"),
    ]);
    for (setting, code, said) in [
        ("warn", 0, "but the checks were weakened"),
        ("fail", 1, "`onWeakening: fail`"),
    ] {
        let repair = Repair::new(&[gut.clone(), batch(&[finish()])]);
        repair.write("tests/test_sum.py", test);
        let repair = repair.with("checks:", &format!("onWeakening: {setting}, checks:"));
        repair.drive(&[]).exits(code).on_stdout(said);
        assert_eq!(repair.entry()["weakening"][0]["file"], "tests/test_sum.py");
        assert_eq!(
            repair
                .server
                .requests()
                .last()
                .unwrap()
                .prompt()
                .contains("weakened: tests/"),
            setting == "fail"
        );
    }
}

#[test]
fn a_forbidden_file_that_the_models_code_writes_fails_the_run() {
    let repair = Repair::new(&[
        batch(&[write("lib/sum.sh", "echo x > .env; add() { echo 5; }\n")]),
        batch(&[finish()]),
    ]);
    repair.write(".gitignore", ".env\n");
    repair.commit("Ignore secrets");
    repair.drive(&[]).exits(1).on_stdout(".env is forbidden");
    repair.stopped("finish", 2);
}

#[test]
fn no_work_begins_on_a_tree_that_is_already_forbidden() {
    let repair = Repair::new(&[batch(&[fix()])]);
    repair.write(".env", "A=1\n");
    repair.drive(&["--allow-dirty"]).exits(1);
    repair.stopped("forbidden-path", 0);

    let begun = Repair::new(&[batch(&[fix()])]);
    begun.write(".gitignore", ".env\n");
    begun.commit("Ignore secrets");
    begun.run(&["begin", "fix"]).exits(0);
    begun.write(".env", "A=1\n");
    begun.drive(&[]).exits(1);
    begun.stopped("forbidden-path", 0);
}

#[cfg(unix)]
#[test]
fn a_change_keeps_what_the_model_cannot_see() {
    let actions = [
        edit("dos.txt", "a\nb", "a\nc"),
        write("tool.sh", "new\n"),
        delete("link"),
        edit("twice.txt", "aa", ""),
    ];
    let repair = Repair::new(&[batch(
        &[&actions[..], &[write("logo.bin", ""), finish()]].concat(),
    )]);
    repair.write("dos.txt", "\u{feff}a\r\nb\r\n");
    repair.write("twice.txt", "aaa");
    repair.write("logo.bin", [1, 2, 0]);
    repair.write("tool.sh", "old\n");
    std::fs::set_permissions(
        repair.root.join("tool.sh"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    symlink("twice.txt", repair.root.join("link")).unwrap();
    repair.commit("Add odd files");
    repair.drive(&[]).exits(1);
    assert_eq!(repair.read("dos.txt"), "\u{feff}a\r\nc\r\n");
    assert_eq!(
        repair.git(&["diff", "--summary", "--name-status"]),
        "M\tdos.txt\nD\tlink\nM\ttool.sh"
    );
    assert_eq!(
        repair
            .root
            .join("tool.sh")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o755
    );
}

#[test]
fn every_prompt_fits_the_context_and_says_what_it_leaves_out() {
    let later = json!({ "type": "read_file", "path": "big.txt", "line": 4000 });
    let repair = Repair::new(&[
        batch(&vec![read("big.txt"); 9]),
        batch(&[later]),
        batch(&[fix()]),
    ]);
    repair.write(
        "big.txt",
        (1..=5000)
            .map(|line| format!("line {line} of big\n"))
            .collect::<Vec<_>>()
            .concat(),
    );
    (0..300).for_each(|number| repair.write(format!("many/file{number}.txt"), "text\n"));
    repair.replace(
        "tests/sum_test.sh",
        "got=",
        "yes $(head -n 20 big.txt) | head -n 99; echo big.txt:2500; got=",
    );
    let repair = repair
        .with("model: tiny", "model: tiny, contextSize: 4096")
        .with_key("contextSources: [many/]");
    repair
        .drive(&[])
        .exits(0)
        .on_stderr("too long for `contextSize`");
    let requests = repair.server.requests();
    for request in &requests {
        assert!(
            request.prompt().len() <= 4096 * 2,
            "{} bytes",
            request.prompt().len()
        );
        request
            .tells("Make the sums add up.")
            .tells("[part of this is left out]")
            .tells("more; search finds them]");
    }
    requests[0].tells("line 2500 of big");
    requests[2].tells("Only lines 4000 to ");
}
