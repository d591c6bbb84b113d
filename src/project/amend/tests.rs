use serde_json::{Value, json};

use super::*;

const FILE: &str = "\
# Ours.
version: 1
commands:
  test: npm test # package.json:5 (scan 1f0c9a) slow
  lint: npm run lint # package.json:6 (scan 2f0c9a)
  smoke:   './smoke.sh'   # mine, once ci.yml:3 (scan 3f0c9a)
packages:
  api: { path: api, commands: { test: pytest }, needs: [ui] } # Bo's
  ui: { path: ui }
rules:
  # From the review.
  - Money is in cents. # always
  - { paths: ['*.tsx'], text: No default export. }
defaultLoop: tidy
loops:
  - id: fix
    goal: |
      Fix it.
      # Not a comment
    verification: { checks: [lint, 'test'] }

  - id: tidy # weekly
    goal: Tidy.
    # Ask Ann first.
    verification:
      checks:
        - lint
";

fn amended(text: &str, changes: &[(Place, Value)]) -> Result<Amended> {
    let folder = tempfile::tempdir().unwrap();
    let file = Text {
        content: text.into(),
        encoding: None,
    };
    let amendments = changes.iter().enumerate().map(|(index, it)| Amendment {
        place: it.0.clone(),
        value: it.1.clone(),
        field: index.to_string(),
    });
    let root = Root::open(folder.path()).unwrap();
    amend(&root, &file, &amendments.collect::<Vec<_>>())
}

/// The lines that `changes` take out of [`FILE`] and put in, which are the same in a file of CRLF.
fn lines(changes: &[(Place, Value)]) -> String {
    let new = amended(FILE, changes).unwrap().file.content;
    crate::project::parse("", &new).unwrap();
    let windows = amended(&FILE.replace('\n', "\r\n"), changes).unwrap();
    assert_eq!(windows.file.content, new.replace('\n', "\r\n"));
    let diff = similar::TextDiff::from_lines(FILE, &new);
    diff.iter_all_changes()
        .filter(|change| change.tag() != similar::ChangeTag::Equal)
        .map(|change| change.tag().to_string() + change.value())
        .collect()
}

#[test]
fn a_command_changes_alone_and_loses_only_the_scans_mark() {
    insta::assert_snapshot!(lines(&[
        (Place::of("commands.test"), json!("jest")),
        (Place::of("commands.smoke"), json!("make smoke")),
        (Place::of("commands.e2e"), json!("a: b")),
    ]));
}

#[test]
fn what_is_removed_leaves_its_comments_and_no_mention() {
    let changes = [
        (Place::of("loops").index(1), Value::Null),
        (Place::of("commands.lint"), Value::Null),
        (Place::of("packages.ui"), Value::Null),
        (Place::of("rules").index(0), Value::Null),
    ];
    let notes = amended(FILE, &changes).unwrap().notes.join("\n");
    insta::assert_snapshot!(lines(&changes) + &notes);
}

#[test]
fn rules_servers_and_limits_are_added_and_changed_in_place() {
    let rule = |index, key| Place::of("rules").index(index).key(key);
    insta::assert_snapshot!(lines(&[
        (rule(0, "paths"), json!(["src/**"])),
        (rule(1, "text"), json!("Named exports, always.")),
        (rule(2, "text"), json!("Be brief.")),
        (rule(3, "file"), json!("docs/style.md")),
        (Place::of("mcpServers.docs.command"), json!("npx")),
        (Place::of("mcpServers.docs.args"), json!(["-y", "docs"])),
        (
            Place::of("packages.api.commands"),
            json!({ "test": "pytest", "lint": "ruff check" })
        ),
        (Place::of("defaults.permissions.forbiddenPaths"), json!([])),
        (
            Place::of("loops")
                .index(0)
                .keys("stopCriteria.maxIterations"),
            json!(5)
        ),
    ]));
}

#[test]
fn a_wrong_value_is_refused_at_its_field_and_a_secret_is_not_repeated() {
    let secret = json!({ "TOKEN": "sk-ant-api03-Zx81hGf02LmQpR7tVw3yBn65" });
    for (place, value, words) in [
        ("commands.test", json!("# later"), "is empty"),
        ("packages.api.needs", json!(["ui", "iu"]), "no package `iu`"),
        (
            "defaults.permissions.forbiddenPaths",
            json!(["a", "./b"]),
            "never match",
        ),
        ("mcpServers.docs.env", secret, "holds a secret"),
        ("mcpServers.other.args", json!(["x"]), "needs a `command`"),
    ] {
        let sound = (Place::of("mcpServers.docs.command"), json!("npx"));
        let error = amended(FILE, &[sound, (Place::of(place), value)])
            .err()
            .unwrap();
        assert_eq!(error.field(), Some("1"), "{error}");
        assert!(error.cause().contains(words), "{error}");
        assert!(!error.to_string().contains("sk-ant"), "{error}");
    }
}

#[test]
fn a_value_that_an_alias_shares_is_refused_and_any_other_is_changed() {
    let text = "version: 1\ncommands:\n  test: &all make\n  lint: *all\n  build: cc\n";
    let change = |name| amended(text, &[(Place::of("commands").key(name), json!("x"))]);
    assert_eq!(
        change("build").unwrap().file.content,
        text.replace("cc", "x")
    );
    assert!(change("test").err().unwrap().cause().contains("anchors"));
}

#[test]
fn the_same_amendments_mean_the_same_in_any_layout() {
    let data: Value = Document::new("", FILE).parse().unwrap();
    let block = loopgen_ir::yaml::to_block(&data, 0);
    let (head, loops) = block.split_once("loops:\n").unwrap();
    let unindented: Vec<_> = loops.lines().map(|line| &line[2..]).collect();
    let layouts = [
        format!("---\n{block}"),
        format!("{head}loops:\n{}", unindented.join("\n")),
        loopgen_ir::yaml::to_block(&data, 4),
        serde_json::to_string_pretty(&data).unwrap(),
        loopgen_ir::yaml::to_flow(&data),
    ];
    let first = Place::of("loops").index(0);
    let last = Place::of("loops").index(1);
    let rule = Place::of("rules").index(0);
    let meaning = |text: &str, changes: &[(Place, Value)]| {
        let new = amended(text, changes).unwrap_or_else(|it| panic!("{it}\n{changes:?}\n{text}"));
        crate::project::parse("", &new.file.content).unwrap().spec
    };
    for changes in [
        vec![(first.clone(), Value::Null)],
        vec![(first.clone(), Value::Null), (last.clone(), Value::Null)],
        vec![(last.keys("stopCriteria.timeoutMinutes"), json!(5.0))],
        vec![(first.key("goal"), json!("Two\nlines.\n"))],
        vec![
            (Place::of("commands.lint"), Value::Null),
            (Place::of("commands.a"), json!("b")),
        ],
        vec![
            (Place::of("packages.ui"), Value::Null),
            (Place::of("packages.api"), Value::Null),
        ],
        vec![
            (rule.key("paths"), json!(["*.rs"])),
            (Place::of("adapters"), json!([])),
        ],
        vec![(Place::of("mcpServers.a.url"), json!("https://a.example"))],
    ] {
        for layout in &layouts {
            assert_eq!(
                meaning(layout, &changes),
                meaning(FILE, &changes),
                "{layout}"
            );
        }
    }
}
