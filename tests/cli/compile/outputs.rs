//! Users' text stays text in every language that it lands in.

use serde_json::{Value, json};

use crate::support::fixtures::applied;

const AWKWARD: &str = "Fix: \"a\" #1\nthen 'b' \\ --- ''' \"\"\" $(touch pwned) `c` <!-- \
                       loopgen:end --> {{ d }}\n---\nJSON\n```";

fn awkward_project() -> crate::support::sandbox::Sandbox {
    let adapters: Vec<&str> = loopgen_adapters::BUILT_IN
        .iter()
        .map(|adapter| adapter.id())
        .filter(|id| *id != "skills")
        .collect();
    let file = json!({
        "version": 1,
        "project": AWKWARD,
        "commands": { "test": AWKWARD },
        "adapters": adapters,
        "models": { "ollama": { "model": "it's" }, "openai-compatible": { "model": "m", "apiKeyEnv": "MY_KEY" } },
        "defaults": { "permissions": { "bannedCommands": ["say \"it's\""] } },
        "loops": [
            { "id": "odd", "title": AWKWARD, "goal": AWKWARD, "actions": [AWKWARD], "verification": { "checks": ["test"] } },
            { "id": "long", "goal": "Go on. ".repeat(3000) },
        ],
    });
    applied(&file.to_string())
}

#[test]
fn frontmatter_toml_and_json_stay_valid() {
    let sandbox = awkward_project();
    let mut parsed = 0;
    for (path, bytes) in sandbox.tree() {
        let text = String::from_utf8(bytes).unwrap();
        let value: Value = match path.rsplit('.').next() {
            Some("json") => serde_json::from_str(&text).unwrap(),
            Some("toml") => toml::from_str(&text).unwrap(),
            // Some readers split at any `---`, so this one does too.
            _ if text.starts_with("---\n") => {
                serde_saphyr::from_str(text.split("---").nth(1).unwrap()).unwrap()
            }
            _ => continue,
        };
        parsed += 1;
        let description = value["description"].as_str().unwrap_or_default();
        assert!(description.chars().count() <= 1024, "{path}");
        if path.contains("loopgen-odd") {
            assert!(
                description.starts_with("Fix: \"a\" #1 then 'b' \\ --- "),
                "{path}: {description}"
            );
        }
    }
    assert!(parsed >= 14, "{parsed}");
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn a_windsurf_rule_stays_within_the_limit() {
    let rule = awkward_project().read(".windsurf/rules/loopgen-long.md");
    assert!(
        rule.chars().count() <= 12_000 && rule.contains(".loopgen/playbooks/long.md"),
        "{rule}"
    );
}

#[cfg(unix)]
#[test]
fn a_runbooks_curl_example_sends_the_goal_when_pasted() {
    let sandbox = awkward_project();
    sandbox.install("curl", "echo \"$@\" >&2; cat");
    let servers = [
        ("ollama", "-sS http://localhost:11434/api/chat"),
        (
            "openai-compatible",
            "/v1/chat/completions -H Content-Type: application/json -H Authorization: Bearer dummy",
        ),
    ];
    for (server, arguments) in servers {
        let runbook = sandbox.read(&format!(".loopgen/adapters/{server}/odd.md"));
        let start = runbook.find("curl -sS").unwrap();
        let example = runbook[start..].split("\n```").next().unwrap();
        let ran = sandbox
            .finish(
                sandbox
                    .command("sh")
                    .args(["-c", example])
                    .env("MY_KEY", "dummy"),
            )
            .exits(0)
            .on_stderr(arguments);
        assert!(
            ran.json()["messages"][0]["content"]
                .as_str()
                .unwrap()
                .contains(AWKWARD)
        );
        assert!(!sandbox.exists("pwned"));
    }
}
