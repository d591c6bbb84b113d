#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::support::fixtures::{LOOP_FILE, ONE_LOOP, applied, project};
use crate::support::sandbox::Sandbox;

/// Applies, applies a change, drops an adapter and cleans. Outside `.loopgen/`, nothing may differ
/// at the end.
fn survives(sandbox: &Sandbox) {
    let users = || {
        sandbox
            .tree()
            .into_iter()
            .filter(|(path, _)| !path.starts_with(".loopgen"))
            .collect::<Vec<_>>()
    };
    let before = users();
    let notes = sandbox.read("AGENTS.md");
    sandbox.run(&["apply", "--yes"]).exits(0);
    sandbox.write(".loopgen/state/fix.md", "\u{feff}My notes\r\nno end");
    for (old, new) in [("sh check.sh", "sh check.sh --all"), (", claude]", "]")] {
        assert!(sandbox.read("AGENTS.md").starts_with(&notes));
        assert_eq!(
            sandbox.read("AGENTS.md").matches("loopgen:begin").count(),
            1
        );
        sandbox.replace(LOOP_FILE, old, new);
        sandbox.run(&["apply", "--yes"]).exits(0);
        sandbox.run(&["check"]).exits(0);
    }
    sandbox.run(&["clean", "--yes"]).exits(0);
    assert_eq!(users(), before);
    assert_eq!(
        sandbox.read(".loopgen/state/fix.md"),
        "\u{feff}My notes\r\nno end"
    );
}

#[test]
fn the_users_files_come_back_byte_for_byte() {
    for notes in [
        "# Mine\n\nBe kind.\n",
        "# Mine\r\nBe kind.\r\n",
        "\u{feff}# Mine\r\n",
        "no end",
        "gap\n\n\n",
        "",
    ] {
        let sandbox = project(ONE_LOOP);
        for path in [
            "AGENTS.md",
            "CLAUDE.md",
            ".claude/skills/mine/SKILL.md",
            ".codex/skills/loopgen-fix/notes.md",
        ] {
            sandbox.write(path, notes);
        }
        survives(&sandbox);
    }
}

#[cfg(unix)]
#[test]
fn linked_instruction_files_stay_linked_and_never_import_themselves() {
    for (real, link) in [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")] {
        let sandbox = project(ONE_LOOP);
        sandbox.write(real, "# Mine\r\n");
        symlink(real, sandbox.root.join(link)).unwrap();
        assert!(
            !sandbox
                .run(&["preview"])
                .exits(0)
                .stdout
                .contains("@AGENTS.md")
        );
        survives(&sandbox);
    }
}

#[test]
fn the_loop_file_and_the_records_stay() {
    let sandbox = applied(ONE_LOOP);
    sandbox.write(".loopgen/audit.jsonl", "");
    sandbox.write("AGENTS.md", sandbox.read("AGENTS.md") + "Added later.\n");
    // Cleaning must work when the loop file no longer does.
    sandbox.write(LOOP_FILE, "broken: [");
    sandbox.run(&["clean"]).exits(2).on_stderr("--yes");
    sandbox.run(&["clean", "--yes"]).exits(0);
    insta::assert_snapshot!(sandbox.tree().into_keys().collect::<Vec<_>>().join("\n"), @r"
    .loopgen
    .loopgen/.gitattributes
    .loopgen/.gitignore
    .loopgen/audit.jsonl
    .loopgen/loopgen.loop.yaml
    .loopgen/state
    .loopgen/state/fix.md
    AGENTS.md
    check.sh
    ");
    assert_eq!(sandbox.read("AGENTS.md"), "Added later.\n");
}

#[cfg(unix)]
#[test]
fn the_manifest_cannot_reach_outside_or_claim_the_loop_file() {
    let sandbox = applied(ONE_LOOP);
    let playbook = sandbox.read(".loopgen/playbooks/fix.md");
    let mut manifest: serde_json::Value =
        serde_json::from_str(&sandbox.read(".loopgen/manifest.json")).unwrap();
    symlink("../home", sandbox.root.join("away")).unwrap();
    let absolute = sandbox.outside.join("home/c").display().to_string();
    let victims = [
        "../home/a",
        "away/b",
        &absolute,
        ".git/config",
        LOOP_FILE,
        ".loopgen/audit.jsonl",
    ];
    for path in victims {
        sandbox.write(path, &playbook);
        manifest["outputs"][path] = manifest["outputs"][".loopgen/playbooks/fix.md"].clone();
    }
    sandbox.write(".loopgen/manifest.json", manifest.to_string());
    sandbox
        .run(&["clean", "--yes"])
        .exits(0)
        .on_stderr("it is left alone");
    for path in victims {
        assert_eq!(sandbox.read(path), playbook);
    }
}
