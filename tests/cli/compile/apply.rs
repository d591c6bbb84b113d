#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use insta::assert_snapshot;

use crate::support::fixtures::{LOOP_FILE, ONE_LOOP, applied, node_project, project};
use crate::support::sandbox::Sandbox;

const SKILL: &str = ".claude/skills/loopgen-fix/SKILL.md";

#[test]
fn a_first_apply_writes_the_loop_file_and_a_second_changes_nothing() {
    let sandbox = node_project();
    sandbox
        .run(&["apply", "--yes", "--templates", "lint-cleanup"])
        .exits(0);
    assert_snapshot!(sandbox.read(LOOP_FILE));

    let tree = sandbox.tree();
    sandbox
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stdout("Nothing to change");
    assert_eq!(sandbox.tree(), tree);
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn without_a_terminal_it_needs_yes() {
    let sandbox = node_project();
    assert_snapshot!(sandbox.run(&["apply"]), @r"
    exit 2
    --- stderr
    error: cannot ask before writing files, because there is no terminal
    help: pass --yes to go ahead without asking
    ");
    assert!(!sandbox.exists(".loopgen"));
}

#[test]
fn outputs_follow_the_loop_file_and_never_a_new_scan() {
    let sandbox = node_project();
    sandbox
        .run(&["apply", "--yes", "--adapters", "all"])
        .exits(0);
    let naming = |text: &str| {
        let tree = sandbox.tree().into_iter();
        tree.filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
            .map(|(path, _)| path)
            .collect::<Vec<_>>()
    };
    let before = naming("npm run lint");
    assert!(before.len() > 10, "{before:?}");

    sandbox.replace(LOOP_FILE, "npm run lint", "make tidy");
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(
        (naming("make tidy"), naming("npm run lint")),
        (before, vec![])
    );
}

#[test]
fn an_edited_output_is_a_conflict_until_forced() {
    let sandbox = applied(ONE_LOOP);
    sandbox.replace(SKILL, "## Rules", "My own line.\n\n## Rules");
    sandbox.replace("AGENTS.md", "## Rules", "## My rules");
    sandbox.replace(LOOP_FILE, "sh check.sh", "sh check.sh --all");
    let tree = sandbox.tree();
    assert_snapshot!(sandbox.run(&["apply", "--yes"]).exits(2).stderr, @r"
    error: nothing was written, because it would overwrite your changes:
      .claude/skills/loopgen-fix/SKILL.md: edited since loopgen wrote it
      AGENTS.md: edited since loopgen wrote it
    help: move what you want to keep into the loop file or a file of your own, then pass --force
    ");
    assert_eq!(sandbox.tree(), tree);

    sandbox.run(&["apply", "--yes", "--force"]).exits(0);
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn a_foreign_file_in_the_way_is_a_conflict() {
    let sandbox = project(ONE_LOOP);
    sandbox.write(SKILL, b"caf\xe9, mine\n");
    sandbox
        .run(&["apply", "--yes"])
        .exits(2)
        .on_stderr("SKILL.md: not written by loopgen");
    assert_eq!(sandbox.tree()[SKILL], b"caf\xe9, mine\n");
}

#[test]
fn what_is_no_longer_generated_goes_unless_it_was_edited() {
    let sandbox = applied(ONE_LOOP);
    sandbox.write(SKILL, "Mine now.\n");
    sandbox.replace(LOOP_FILE, ", codex, claude", "");
    sandbox
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stderr("SKILL.md is no longer generated, but it was edited");
    assert_eq!(sandbox.read(SKILL), "Mine now.\n");
    assert!(
        !sandbox.exists(".codex")
            && !sandbox.exists(".claude/loops")
            && !sandbox.exists("CLAUDE.md")
    );
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn a_checkout_with_crlf_is_neither_drift_nor_an_edit() {
    let sandbox = applied(ONE_LOOP);
    for (path, bytes) in sandbox
        .tree()
        .into_iter()
        .filter(|(_, bytes)| !bytes.is_empty())
    {
        sandbox.write(
            path,
            String::from_utf8(bytes).unwrap().replace('\n', "\r\n"),
        );
    }
    sandbox.run(&["check"]).exits(0);
    sandbox.replace(LOOP_FILE, "Make the", "Make all");
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert!(
        sandbox
            .read(SKILL)
            .contains("**Goal:** Make all tests pass.\r\n")
    );
}

#[test]
fn a_failure_midway_leaves_the_tree_as_it_was() {
    let sandbox = project(ONE_LOOP);
    sandbox.write("AGENTS.md", "# Mine\n");
    // Nothing shows that this is in the way until its turn comes, after the files of `.claude/`.
    sandbox.write(".codex/skills", "a file where a folder must go");
    let tree = sandbox.tree();
    sandbox
        .run(&["apply", "--yes", "--force"])
        .exits(2)
        .on_stderr("cannot write .codex/skills/goal-loopgen/SKILL.md");
    assert_eq!(sandbox.tree(), tree);
}

#[cfg(unix)]
#[test]
fn permissions_of_a_users_file_are_kept() {
    let sandbox = project(ONE_LOOP);
    sandbox.write("AGENTS.md", "# Mine\n");
    let path = sandbox.root.join("AGENTS.md");
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o640)).unwrap();
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_that_leaves_the_project() {
    for (link, target) in [
        ("AGENTS.md", "../home/notes.md"),
        (".claude", "../home"),
        (".codex", ".git/hooks"),
    ] {
        let sandbox = project(ONE_LOOP);
        symlink(target, sandbox.root.join(link)).unwrap();
        let tree = sandbox.tree();
        sandbox
            .run(&["apply", "--yes", "--force"])
            .exits(2)
            .on_stderr("through a link");
        assert_eq!(sandbox.tree(), tree);
        assert_eq!(
            std::fs::read_dir(sandbox.outside.join("home"))
                .unwrap()
                .count(),
            1
        );
    }
}

#[cfg(unix)]
#[test]
fn linked_skill_folders_share_one_skill() {
    let sandbox = project(ONE_LOOP);
    sandbox.write(".claude/skills/mine/SKILL.md", "Mine.\n");
    sandbox.write(".codex/keep", "");
    symlink("../.claude/skills", sandbox.root.join(".codex/skills")).unwrap();
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(
        sandbox.read(".codex/skills/loopgen-fix/SKILL.md"),
        sandbox.read(SKILL)
    );
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn an_import_that_the_user_has_is_not_added_again() {
    let sandbox = project(ONE_LOOP);
    sandbox.write("CLAUDE.md", "See @./AGENTS.md first.\n");
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(sandbox.read("CLAUDE.md"), "See @./AGENTS.md first.\n");
}

#[test]
fn a_block_without_its_end_marker_stops_even_a_forced_apply() {
    let sandbox = applied(ONE_LOOP);
    sandbox.replace("AGENTS.md", "<!-- loopgen:end -->", "My notes.");
    sandbox
        .run(&["apply", "--yes", "--force"])
        .exits(2)
        .on_stderr("no end marker\n --> AGENTS.md:1:1");
    assert!(sandbox.read("AGENTS.md").ends_with("My notes.\n"));
}

#[test]
fn a_fence_that_would_take_in_the_block_gets_a_warning() {
    let sandbox = project(ONE_LOOP);
    sandbox.write("CLAUDE.md", "Notes\n```sh\nmake\n");
    sandbox
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stderr("close the code fence at CLAUDE.md:2");
    sandbox
        .run(&["check"])
        .exits(0)
        .on_stderr("close the code fence");
}

#[test]
fn a_long_agents_md_gets_a_warning() {
    let sandbox = project(ONE_LOOP);
    sandbox.write("AGENTS.md", "A line of notes.\n".repeat(1920));
    sandbox
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stderr("Codex reads only the first 32768");
}

#[test]
fn the_default_rules_spare_the_projects_own_source_and_fixtures() {
    let sandbox = Sandbox::with(&[
        ("secrets/store.go", ""),
        ("api/testdata/tls/server.pem", ""),
        ("deploy/live.pem", ""),
    ]);
    sandbox.run(&["apply", "--yes"]).exits(0);
    let text = sandbox.read(LOOP_FILE);
    let loaded = loopgen_ir::load(&loopgen_ir::yaml::Document::new("", &text), None).unwrap();
    let guard = loaded.project.permissions.forbidden_paths.guard();
    let forbidden = [
        "secrets/store.go",
        "api/testdata/tls/server.pem",
        "deploy/live.pem",
        "api/testdata/.env",
    ]
    .map(|path| guard.forbids(path).is_some());
    assert_eq!(forbidden, [false, false, true, true]);
}

#[test]
fn a_project_with_no_commands_gets_drafts() {
    let sandbox = Sandbox::with(&[("notes.txt", "")]);
    sandbox
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stderr("the loop `test-repair` is a draft");
    assert!(
        sandbox
            .read(".loopgen/playbooks/test-repair.md")
            .contains("TODO: this loop is a draft")
    );
}

#[test]
fn a_subfolder_finds_the_project() {
    let sandbox = project(ONE_LOOP);
    sandbox.write("src/deep/file", "");
    sandbox
        .finish(
            sandbox
                .loopgen(&["apply", "--yes"])
                .current_dir(sandbox.root.join("src/deep")),
        )
        .exits(0);
    assert!(sandbox.exists("AGENTS.md") && !sandbox.exists("src/deep/.loopgen"));
}

#[test]
fn the_search_for_the_project_stops_at_a_repository_but_not_at_an_empty_git_folder() {
    let sandbox = project(ONE_LOOP);
    sandbox.run(&["apply", "--yes"]).exits(0);
    std::fs::create_dir_all(sandbox.root.join("src/.git")).unwrap();
    let check = || {
        sandbox.finish(
            sandbox
                .loopgen(&["check"])
                .current_dir(sandbox.root.join("src")),
        )
    };
    check().exits(0);
    sandbox.git(&["init", "-q", "src"]);
    check().exits(2);
}
