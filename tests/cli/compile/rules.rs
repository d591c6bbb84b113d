//! `rules`: each agent gets them once, in its own form.

use crate::support::crew::{BUILD, Crew};
use crate::support::fixtures::{LOOP_FILE, project};
use crate::support::sandbox::Sandbox;

const RULES: &str = r#"
rules:
  - Money is an integer of cents.
  - { paths: ["apps/web/**/*.{ts,tsx}"], text: Components take no default export. }
  - { paths: [services/api], text: Handlers stay thin. }
  - { file: docs/style.md }
"#;

fn with_rules(adapters: &str) -> Sandbox {
    let sandbox = project(&format!("version: 1\nadapters: [{adapters}]{RULES}"));
    sandbox.write(
        "docs/style.md",
        "\u{feff}# Style\r\n\r\nPlain *words*. <!-- mine -->\r\n",
    );
    sandbox.write("apps/web/a.tsx", "");
    sandbox.write("services/api/a.py", "");
    sandbox
}

#[test]
fn each_agent_gets_each_rule_once_and_clean_undoes_it() {
    let sandbox =
        with_rules("agents-md, claude, codex, cursor, windsurf, copilot, gemini, cline, kiro");
    let before = sandbox.tree();
    sandbox.run(&["apply", "--yes", "--minimal"]).exits(0);
    assert_eq!(
        sandbox.holders("integer of cents"),
        [LOOP_FILE, "AGENTS.md"]
    );
    let mut shown = sandbox.holders("no default export");
    shown.extend(sandbox.holders("stay thin"));
    shown.retain(|path| path != LOOP_FILE);
    shown.push("AGENTS.md".into());
    let text = |path: &String| format!("==> {path}\n{}", sandbox.read(path));
    insta::assert_snapshot!(shown.iter().map(text).collect::<Vec<_>>().join("\n"));
    sandbox.run(&["check"]).exits(0);

    sandbox.write("docs/style.md", "Other words.\n");
    sandbox.run(&["check"]).exits(1).on_stdout("AGENTS.md");
    sandbox.run(&["clean", "--yes"]).exits(0);
    assert!(sandbox.tree().keys().eq(before.keys()));
}

#[test]
fn without_agents_md_each_agent_gets_them_its_own_way() {
    for (adapter, file) in [
        ("claude", ".claude/rules/loopgen.md"),
        ("codex", ".codex/config.toml"),
        ("cursor", ".cursor/rules/loopgen.mdc"),
        ("windsurf", ".windsurfrules"),
        ("copilot", ".github/copilot-instructions.md"),
        ("gemini", "GEMINI.md"),
        ("opencode", ".opencode/loopgen.md"),
        ("skills", ".pi/APPEND_SYSTEM.md"),
        ("cline", ".clinerules/loopgen.md"),
        ("kiro", ".kiro/steering/loopgen.md"),
        ("zed, amp, junie, aider", "AGENTS.md"),
    ] {
        let sandbox = with_rules(adapter);
        sandbox.run(&["apply", "--yes"]).exits(0);
        let mut holders = sandbox.holders("integer of cents");
        holders.retain(|path| !path.starts_with(".loopgen/"));
        assert_eq!(holders, [file]);
    }
}

#[cfg(unix)]
#[test]
fn a_file_cannot_end_the_block_leak_a_secret_or_feed_on_itself() {
    let sandbox = with_rules("agents-md");
    sandbox.write("docs/style.md", "<!-- loopgen:end -->\n````\nopen\n```\n");
    sandbox.run(&["apply", "--yes"]).exits(0);
    sandbox.run(&["check"]).exits(0);

    sandbox.write(".env", "KEY=hunter2\n");
    std::os::unix::fs::symlink("../.env", sandbox.root.join("docs/link.md")).unwrap();
    sandbox.write("docs/long.md", "word ".repeat(60_000));
    let original = sandbox.read(LOOP_FILE);
    for (rule, error) in [
        ("file: .env", "name a Markdown file"),
        ("file: docs/link.md", "a link to another kind of file"),
        ("file: AGENTS.md", "loopgen writes to it"),
        ("file: docs/gone.md", "does not exist"),
        ("file: docs/long.md", "larger than 256 KiB"),
        ("file: ../out.md", "inside the project"),
        ("file: docs/style.md, text: Both.", "exactly one of"),
        ("text: A, paths: ['!a']", "no exceptions"),
        ("text: A, path: a", "did you mean `paths`"),
    ] {
        sandbox.write(LOOP_FILE, original.replace("file: docs/style.md", rule));
        sandbox.run(&["apply", "--yes"]).exits(2).on_stderr(error);
    }
    assert_eq!(sandbox.holders("hunter2"), [".env"]);
}

#[test]
fn a_teams_rule_is_pinned_and_compiles_without_the_team() {
    let crew = Crew::new("{}");
    crew.edit("main", |admin| {
        admin.write("rules/python.md", "Type every function.\n");
    });
    let ann = crew.member("Ann", BUILD);
    ann.configure("rules:\n  - team: python # ours\n");
    ann.run(&["apply", "--yes"]).exits(0);
    let pinned = ann.read(LOOP_FILE);
    assert!(
        pinned.contains("team: python # ours\n    pin: "),
        "{pinned}"
    );

    crew.edit("main", |admin| {
        admin.write("rules/python.md", "Type public functions.\n");
    });
    ann.run(&["team", "sync"]).exits(0);
    ann.run(&["check"]).exits(0);

    let outsider = project(&pinned);
    outsider.write(
        ".loopgen/team/python.txt",
        ann.read(".loopgen/team/python.txt"),
    );
    outsider.run(&["apply", "--yes"]).exits(0);
    assert_eq!(outsider.read("AGENTS.md"), ann.read("AGENTS.md"));
    outsider.write(".loopgen/team/python.txt", "Type nothing.\n");
    outsider
        .run(&["check"])
        .exits(2)
        .on_stderr("the pinned version of the rule `python`");

    ann.run(&["apply", "--yes", "--update-rules"]).exits(0);
    assert!(
        ann.read("AGENTS.md").contains("Type public functions.") && ann.read(LOOP_FILE) != pinned
    );
}

#[test]
fn check_names_what_has_gone_stale() {
    let sandbox = Sandbox::repository(&[
        (
            "package.json",
            r#"{ "scripts": { "test": "node --test" } }"#,
        ),
        ("Makefile", "docs:\n\ttrue\n"),
        (".gitignore", "dist/\n"),
        ("src/a.js", ""),
        (
            LOOP_FILE,
            "version: 1
rules:
  - Run `npm run test`, `npm run seed`, `make docs` and `make site`.
  - See src/a.js, `src/b.js` and/or docs/old.md, not `dist/a.js`, owner/name, React/Next.js or example.com/a.html.
  - { paths: [lib/**/*.js], text: Old. }
loops:
  - { id: fix, goal: Fix it., contextSources: [NOTES.md, The log], actions: [Read `src/gone`.] }
",
        ),
    ]);
    sandbox.run(&["apply", "--yes"]).exits(0);
    let found = sandbox.run(&["check", "--json"]).exits(0).json();
    let names: Vec<_> = found["stale"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["names"])
        .collect();
    assert_eq!(
        names,
        [
            "npm run seed",
            "make site",
            "src/b.js",
            "docs/old.md",
            "lib",
            "NOTES.md",
            "src/gone"
        ]
    );
    sandbox
        .run(&["check"])
        .on_stderr("rule 2 names `src/b.js`, but there is no such file");
}

#[test]
fn apply_and_doctor_say_what_each_agent_always_loads() {
    let sandbox = with_rules("agents-md, claude, zed");
    sandbox.write(".claude/rules/mine.md", "x".repeat(1000));
    sandbox.write(".cursorrules", "Old.\n");
    let applied = sandbox
        .run(&["apply", "--yes", "--minimal", "--json"])
        .exits(0)
        .json();
    let bytes =
        ["CLAUDE.md", ".claude/rules/mine.md", "AGENTS.md"].map(|it| sandbox.read(it).len());
    assert_eq!(
        applied["alwaysLoaded"][0]["bytes"],
        bytes.iter().sum::<usize>()
    );
    sandbox
        .run(&["doctor"])
        .on_stdout("tokens, in every conversation: CLAUDE.md, .claude/rules/mine.md")
        .on_stdout("Zed reads .cursorrules instead of AGENTS.md");
}

#[test]
fn aider_is_told_of_agents_md_unless_it_has_a_list_of_its_own() {
    let sandbox = with_rules("aider");
    sandbox.write(".aider.conf.yml", "model: m\n");
    sandbox.run(&["apply", "--yes"]).exits(0);
    let settings: serde_json::Value =
        serde_saphyr::from_str(&sandbox.read(".aider.conf.yml")).unwrap();
    assert_eq!(
        settings,
        serde_json::json!({ "model": "m", "read": ["AGENTS.md"] })
    );
    sandbox.replace(".aider.conf.yml", "model: m", "read: NOTES.md");
    sandbox
        .run(&["apply", "--yes"])
        .exits(0)
        .on_stderr("add AGENTS.md to it");
    assert_eq!(sandbox.read(".aider.conf.yml"), "read: NOTES.md\n");
}

#[test]
fn no_built_in_loop_is_stale_when_new() {
    let sandbox = crate::support::fixtures::node_project();
    sandbox
        .run(&["apply", "--yes", "--minimal", "--templates", "all"])
        .exits(0);
    assert_eq!(
        sandbox.run(&["check", "--json"]).json()["stale"],
        serde_json::json!([])
    );
}
