//! `loopgen import`: nothing is lost, and nothing is then said twice.

use serde_json::json;

#[cfg(unix)]
use super::apply_prompts::{answer, exit_code};
use crate::support::fixtures::{LOOP_FILE, ONE_LOOP, applied, node_project};
use crate::support::sandbox::Sandbox;

fn is_settled(sandbox: &Sandbox) {
    let tree = sandbox.tree();
    sandbox.run(&["apply", "--yes"]).exits(0);
    sandbox
        .run(&["import", "--yes"])
        .exits(0)
        .on_stdout("Nothing to import");
    sandbox.run(&["check"]).exits(0);
    assert_eq!(sandbox.tree(), tree);
}

#[test]
fn instructions_are_merged_and_what_cannot_be_carried_is_listed() {
    let sandbox = node_project();
    for (path, text) in [
        (
            "AGENTS.md",
            "# Shop\n\n- Money is an integer of cents.\n\n## Tests\n\nRun them so:\n\n```sh\nnpm test\n```\n",
        ),
        (
            "CLAUDE.md",
            "@AGENTS.md\r\n\r\n## Money\r\n\r\n* Money is an integer of cents.\r\n\r\n## Tone\r\n\r\nBe brief. <!-- why -->\r\n",
        ),
        (
            ".cursorrules",
            "Money is an integer of cents.\nNever log a card number.\n",
        ),
        (
            ".cursor/rules/web.mdc",
            "---\ndescription: Web\nglobs: *.{ts,tsx}, web/**\nalwaysApply: false\n---\nComponents take no default export.\n",
        ),
        (
            ".cursor/rules/release.mdc",
            "---\ndescription: When releasing\n---\nTag it.\n",
        ),
        (
            ".github/instructions/sql.instructions.md",
            "---\napplyTo: \"db/*.sql\"\n---\n# SQL\n\nKeywords are upper case.\n",
        ),
        (
            ".windsurf/rules/all.md",
            "---\ntrigger: always_on\n---\nNever log a card number.\n",
        ),
        ("api/AGENTS.md", "Handlers stay thin.\n"),
        ("test/fixtures/AGENTS.md", "A sample.\n"),
        (
            ".rulesync/rules/overview.md",
            "---\nroot: true\ntargets: [\"*\"]\nglobs: [\"**/*\"]\n---\nCommit messages are imperative.\n",
        ),
        (".rulesync/commands/ship.md", "Ship.\n"),
        (".gitignore", "GEMINI.md\n"),
        ("GEMINI.md", "A private thought.\n"),
    ] {
        sandbox.write(path, text);
    }
    let before = sandbox.tree();
    sandbox.run(&["import"]).exits(2).on_stderr("--yes");
    sandbox
        .run(&["import", "--dry-run"])
        .exits(0)
        .on_stdout("-Never log a card number.");
    assert_eq!(sandbox.tree(), before);

    let ran = sandbox.run(&["import", "--yes"]).exits(0);
    let loop_file = sandbox.read(LOOP_FILE);
    let rules =
        &loop_file[loop_file.find("adapters:").unwrap()..loop_file.find("# A loop may").unwrap()];
    let report = ran.stdout.split("  create").next().unwrap();
    insta::assert_snapshot!(
        [
            report,
            rules,
            &sandbox.read("AGENTS.md"),
            &sandbox.read("CLAUDE.md")
        ]
        .join("\n====\n")
    );
    assert!(!sandbox.exists(".cursorrules") && !sandbox.exists(".cursor/rules/web.mdc"));
    assert_eq!(
        sandbox.read("api/AGENTS.md").matches("stay thin").count(),
        1
    );
    for kept in [
        ".cursor/rules/release.mdc",
        "test/fixtures/AGENTS.md",
        ".rulesync/rules/overview.md",
    ] {
        assert_eq!(sandbox.read(kept).as_bytes(), before[kept]);
    }
    assert_eq!(sandbox.holders("private thought"), ["GEMINI.md"]);
    is_settled(&sandbox);
}

#[test]
fn a_passage_that_depends_on_its_place_is_no_duplicate() {
    let sandbox = applied(ONE_LOOP);
    let mine = "## Do\n\n- Use global state in tests.\n\n## Web\n\nBuild:\n\n```\nmake\n```\n";
    sandbox.write("AGENTS.md", mine.to_owned() + &sandbox.read("AGENTS.md"));
    sandbox.write(
        ".cursorrules",
        mine.replace("Do", "Don't").replace("Web", "Api"),
    );
    sandbox
        .run(&["import", "--yes"])
        .exits(0)
        .on_stdout("0 duplicates");
    let summary = sandbox.read("AGENTS.md");
    assert_eq!(
        ["global state", "```\nmake"].map(|it| summary.matches(it).count()),
        [2, 2]
    );
    assert!(sandbox.read(LOOP_FILE).contains("# mine"));
    is_settled(&sandbox);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_imported_once() {
    let sandbox = node_project();
    sandbox.write("AGENTS.md", "Be brief.\n");
    std::os::unix::fs::symlink("AGENTS.md", sandbox.root.join("CLAUDE.md")).unwrap();
    sandbox.run(&["import", "--yes"]).exits(0);
    assert_eq!(sandbox.holders("Be brief."), [LOOP_FILE, "AGENTS.md"]);
    is_settled(&sandbox);
    sandbox.run(&["clean", "--yes"]).exits(0);
    assert!(sandbox.root.join("CLAUDE.md").is_symlink() && sandbox.exists("AGENTS.md"));
}

#[test]
fn servers_become_loopgens_and_deny_rules_become_permissions() {
    let sandbox = applied(ONE_LOOP);
    let servers = json!({ "mcpServers": {
        "docs": { "type": "stdio", "command": "docs", "env": { "TOKEN": "${TOKEN}" } },
        "leaky": { "command": "leaky", "env": { "API_KEY": "hunter2" } },
        "slow": { "command": "slow", "timeout": 9 },
    } });
    sandbox.write(".mcp.json", format!("{servers:#}\n"));
    sandbox.write(".cursor/mcp.json", "// Mine.\n{ \"mcpServers\": { \"docs\": { \"command\": \"docs\", \"env\": { \"TOKEN\": \"${env:TOKEN}\" } } } }");
    sandbox.write(
        ".ruler/ruler.toml",
        "[mcp_servers.tracker]\nurl = \"https://tracker.example/mcp\"\n",
    );
    sandbox.replace(".claude/settings.json", "\"deny\": [", "\"deny\": [\"Read(./vault-secrets/**)\", \"Edit(/migrations/**)\", \"Bash(terraform apply:*)\", \"WebFetch\",");
    sandbox.write(".cursorignore", "dist/\n.env\n");
    let ran = sandbox
        .run(&["import", "--yes"])
        .exits(0)
        .on_stdout("the server `leaky`: `env` holds a secret")
        .on_stdout("no place for its `timeout`")
        .on_stdout("`WebFetch")
        .on_stdout("`Read(dist/)`");
    assert!(!ran.to_string().contains("hunter2"));
    assert_eq!(sandbox.holders("hunter2"), [".mcp.json"]);

    let file: serde_json::Value = serde_saphyr::from_str(&sandbox.read(LOOP_FILE)).unwrap();
    let docs = json!({ "command": "docs", "env": { "TOKEN": "${TOKEN}" } });
    assert_eq!(
        file["mcpServers"],
        json!({ "docs": docs, "tracker": { "url": "https://tracker.example/mcp" } })
    );
    let permissions = &file["defaults"]["permissions"];
    let has = |list: &str, item: &str| permissions[list].as_array().unwrap().contains(&json!(item));
    assert!(
        has("secretPaths", "vault-secrets/**") && has("secretPaths", ".env"),
        "{permissions}"
    );
    assert!(has("forbiddenPaths", "/migrations/**") && has("forbiddenPaths", "*.pem"));
    assert_eq!(permissions["bannedCommands"], json!(["terraform apply"]));
    is_settled(&sandbox);

    sandbox.replace(LOOP_FILE, "command: docs", "command: docs2");
    sandbox.run(&["apply", "--yes"]).exits(0);
    assert_eq!(
        sandbox.json(".mcp.json")["mcpServers"]["docs"]["command"],
        "docs2"
    );
    assert!(
        sandbox.read(".cursor/mcp.json").starts_with("// Mine.")
            && sandbox.read(".cursor/mcp.json").contains("docs2")
    );
}

fn differing() -> Sandbox {
    let sandbox = node_project();
    sandbox.write("CLAUDE.md", "Indent each level by two spaces.\n");
    sandbox.write(".cursorrules", "Indent each level by four spaces.\n");
    for (file, command) in [(".mcp.json", "one"), (".cursor/mcp.json", "other")] {
        sandbox.write(
            file,
            json!({ "mcpServers": { "docs": { "command": command } } }).to_string(),
        );
    }
    sandbox
}

#[test]
fn with_nobody_to_ask_both_sides_of_a_difference_stay() {
    let sandbox = differing();
    sandbox
        .run(&["import", "--yes"])
        .exits(0)
        .on_stdout("These differ, and both stay");
    let summary = sandbox.read("AGENTS.md");
    assert!(summary.contains("two spaces") && summary.contains("four spaces"));
    assert_eq!(
        sandbox.json(".cursor/mcp.json")["mcpServers"]["docs"]["command"],
        "other"
    );
    is_settled(&sandbox);
}

#[cfg(unix)]
#[test]
fn a_first_apply_offers_it_and_asks_about_differences() {
    differing()
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stderr("`loopgen import` would bring");
    let sandbox = differing();
    let mut session = sandbox.terminal(&[
        "apply",
        "--templates",
        "test-repair",
        "--adapters",
        "claude",
    ]);
    answer(&mut session, "Are these right?", &["y"]);
    answer(&mut session, "only the files", &["\r"]);
    answer(&mut session, "into the loop file", &["\r"]);
    answer(&mut session, "(1 of 2)", &["jj\r"]);
    answer(&mut session, "(2 of 2)", &["j\r"]);
    answer(&mut session, "Apply all", &["\r"]);
    assert_eq!(exit_code(session), 0);
    assert!(
        sandbox.holders("two spaces").is_empty()
            && sandbox.read("AGENTS.md").contains("four spaces")
    );
    assert_eq!(
        sandbox.json(".cursor/mcp.json")["mcpServers"]["docs"]["command"],
        "one"
    );
    assert!(sandbox.read(LOOP_FILE).contains("footprint: minimal"));
    is_settled(&sandbox);
}

#[test]
fn the_same_words_merge_under_plain_leads_and_not_under_opposite_headings() {
    let sandbox = node_project();
    let text = |lead, heading| {
        format!(
            "{lead}\n\n- Write tests for every change.\n\n## {heading}\n\n- Edit the generated files.\n"
        )
    };
    sandbox.write("AGENTS.md", text("Rules:", "Allowed"));
    sandbox.write("CLAUDE.md", text("The rules:", "Prohibited"));
    sandbox.write(".cursorrules", "Write tests for every change.\n");
    sandbox
        .run(&["import", "--yes"])
        .exits(0)
        .on_stdout("These differ");
    let summary = sandbox.read("AGENTS.md");
    assert_eq!(
        ["Write tests", "Edit the generated"].map(|it| summary.matches(it).count()),
        [1, 2]
    );
}

#[test]
fn what_would_change_its_meaning_by_moving_keeps_it_or_stays() {
    let sandbox = node_project();
    let staying = [
        (".claude/CLAUDE.md", "See @notes.md.\n"),
        (
            ".claude/rules/keyed.md",
            "---\nWarning: never push.\n---\nMore.\n",
        ),
        ("app/[id]/AGENTS.md", "One item.\n"),
        (".cursorignore", "tokenizer/\ndesign-tokens/\n"),
    ];
    let moving = [
        (".claude/notes.md", "Notes.\n"),
        (
            ".claude/rules/prose.md",
            "---\nNever push to main.\n---\nMore.\n",
        ),
        (
            ".claude/rules/py.md",
            "---\npaths:\n  - **/*.py\n---\nType it.\n",
        ),
        (
            ".cursor/rules/go.mdc",
            "---\nglobs: [*.go, *.mod]\n---\nVet it.\n",
        ),
        (
            ".cursor/mcp.json",
            r#"{ "mcpServers": { "old": { "url": "https://old.example/sse" } } }"#,
        ),
        (
            ".mcp.json",
            "{ \"mcpServers\": {\n\"leaky\": { \"command\": \"x\", \"env\": { \"TOKEN\": \"hunter2\" } }\n} }\n",
        ),
    ];
    for (path, text) in staying.into_iter().chain(moving) {
        sandbox.write(path, text);
    }
    let shown = sandbox.run(&["import", "--dry-run"]).exits(0);
    assert!(!shown.to_string().contains("hunter2"), "{shown}");
    sandbox.run(&["import", "--yes"]).exits(0);
    for (path, text) in staying {
        assert!(sandbox.read(path).starts_with(text), "{path}");
    }
    let loop_file = sandbox.read(LOOP_FILE);
    for kept in [r#"["**/*.py"]"#, r#"["*.go", "*.mod"]"#, "transport: sse"] {
        assert!(loop_file.contains(kept), "{loop_file}");
    }
    assert!(
        sandbox.read("AGENTS.md").contains("Never push to main.")
            && !loop_file.contains("tokenizer")
    );
}
