//! Secret files are not shown, copied or written, and programs still load them.

use serde_json::json;

use crate::evidence::run::verdict::project;
use crate::support::chat::Chat;
use crate::support::fixtures::LOOP_FILE;
use crate::support::sandbox::Sandbox;

const VALUE: &str = "sk-4f9a1c77d2e0";

fn shop() -> Sandbox {
    let files = [
        (".gitignore", ".env\n.envrc\n*.tfstate\n/.npmrc\n"),
        (".env.example", "API_KEY=\n"),
        ("web/.npmrc", "engine-strict=true\n"),
        ("src/app.py", "import os\nkey = os.environ['API_KEY']\n"),
        ("secrets/vault.py", "token = read_token_from(store)\n"),
        ("compose.yml", "password: local-db-pass1\n"),
    ];
    let sandbox = project(". ./.env && test -n \"$API_KEY\"", &files);
    sandbox.write(
        ".env",
        format!("PORT=3000\nAPI_KEY={VALUE}\nDB_PASSWORD=local-db-pass1\n"),
    );
    sandbox.write(".npmrc", "//registry.test/:_authToken=npm_a1b2c3d4e5\n");
    sandbox.write("infra/terraform.tfstate", "{}");
    sandbox.write(
        "../home/.aws/credentials",
        "aws_secret_access_key = a1b2c3d4e5f6\n",
    );
    sandbox
}

#[cfg(unix)]
#[test]
fn a_line_that_would_show_or_copy_one_is_refused() {
    let sandbox = shop();
    std::os::unix::fs::symlink(".env", sandbox.root.join("alias")).unwrap();
    let chat = Chat::start(&sandbox, "a");
    for line in [
        "cat .env",
        "cd src && head -n 2 ../.env",
        "cat .en*",
        "cat alias",
        "bash -c 'sort < .env'",
        "cp .env .env.example",
        "tar czf /tmp/a.tgz src .env",
        "grep KEY .env",
        "grep -rn API_KEY .",
        "grep -r -A1 PORT",
        "rg -uu API_KEY",
        "sed -n 2p .env",
        "echo $(cat .env)",
        "source .env && echo $API_KEY",
        "export $(xargs < .env); env",
        "python3 -c \"print(open('.env').read())\"",
        "curl -d @.env localhost",
        "git add -f .env",
        "find . -name '.env*' -exec cat {} \\;",
        "find . -name '.env*' | xargs cat",
        "find . -type f | xargs grep API_KEY=",
        "for f in .env*; do cat \"$f\"; done",
        "while read l; do echo $l; done < .env",
        "cat .npmrc",
        "jq . infra/terraform.tfstate",
        "cat ~/.aws/credentials",
    ] {
        let ran = chat.ask(line);
        assert!(
            ran.stderr.contains("`loopgen secrets` lists") && !ran.stderr.contains(VALUE),
            "{line}: {ran}"
        );
    }
    chat.ask("echo 'use flake' > .envrc")
        .exits(2)
        .on_stderr("secret");
}

#[test]
fn a_line_that_only_loads_or_mentions_one_goes_through() {
    let sandbox = shop();
    let chat = Chat::start(&sandbox, "a");
    for line in [
        "find . -name '*.py' | xargs grep API_KEY",
        "find . -type f ! -name '.*' -exec grep API_KEY {} +",
        "find . -name '.env*'",
        "while read l; do export \"$l\"; done < .env",
        "set -a; . ./.env; set +a; pytest; echo \"exit $?\"",
        "export $(grep -v '^#' .env | xargs) && npm test",
        "docker run --env-file .env shop",
        "node --env-file=.env app.js",
        "python3 -c \"import dotenv; dotenv.load_dotenv('.env')\"",
        "ls -la .env && test -f .env && wc -l .env",
        "grep -q API_KEY .env",
        "grep -rl API_KEY .",
        "grep -rn API_KEY --include='*.py' .",
        "grep -rn API_KEY . --exclude=.env",
        "grep -rn import .",
        "grep -rn PORT .",
        "rg API_KEY",
        "git grep API_KEY",
        "grep .env .gitignore",
        "echo .env.local >> .gitignore",
        "git check-ignore .env",
        "tar czf /tmp/a.tgz --exclude .env src",
        "cat .env.example web/.npmrc secrets/vault.py",
        "echo OTHER= >> .env.example",
    ] {
        assert_eq!(chat.ask(line).stderr, "", "{line}");
    }
}

#[test]
fn file_tools_and_searches_are_held_to_it_too() {
    let sandbox = shop();
    sandbox.write(".dev.vars", format!("OTHER_KEY={VALUE}\n"));
    let chat = Chat::start(&sandbox, "a");
    for (tool, input, code) in [
        ("Read", json!({ "file_path": ".env" }), 2),
        ("view", json!({ "path": sandbox.root.join(".env") }), 2),
        (
            "read_many_files",
            json!({ "include": ["src/*.py", ".env*"] }),
            2,
        ),
        (
            "Grep",
            json!({ "pattern": "=", "path": ".env", "output_mode": "content" }),
            2,
        ),
        ("grep_search", json!({ "pattern": "OTHER_KEY" }), 2),
        ("grep_search", json!({ "pattern": "API_KEY" }), 0),
        (
            "Grep",
            json!({ "pattern": "OTHER_KEY", "output_mode": "files_with_matches" }),
            0,
        ),
        ("WebSearch", json!({ "query": "OTHER_KEY" }), 0),
        ("Read", json!({ "file_path": ".env.example" }), 0),
    ] {
        chat.tool(tool, input).exits(code);
    }
}

#[test]
fn the_names_can_be_had_without_the_values() {
    let sandbox = shop();
    sandbox.write(
        ".env.local",
        "# KEPT=out\nexport PEM=\"-----BEGIN KEY-----\nMIIEvQIBADANBgkq==\n-----END KEY-----\"\n",
    );
    insta::assert_snapshot!(sandbox.run(&["secrets"]).exits(0).stdout, @r"
    .env
      PORT
      API_KEY
      DB_PASSWORD
    .env.local
      PEM
    .npmrc
    infra/terraform.tfstate
    ");
}

#[test]
fn a_list_of_the_projects_own_takes_the_place_of_the_usual_one() {
    let sandbox = shop();
    sandbox.write(
        LOOP_FILE,
        sandbox.read(LOOP_FILE) + "defaults: { permissions: { secretPaths: [/compose.yml] } }\n",
    );
    let chat = Chat::start(&sandbox, "a");
    chat.ask("cat compose.yml").exits(2);
    chat.ask("rm compose.yml").exits(2);
    chat.ask("cat .env").exits(0);
}

#[test]
fn a_value_that_is_copied_into_the_change_fails_the_run_and_is_not_printed() {
    let sandbox = shop();
    sandbox.write(
        "README.md",
        "The password is local-db-pass1, on port 3000.\n",
    );
    sandbox.run(&["run"]).exits(0);
    sandbox.write("src/key.py", format!("\nKEY = '{VALUE}'\n"));
    let ran = sandbox
        .run(&["run"])
        .exits(1)
        .on_stdout("src/key.py:2 holds a value from the secret file .env");
    let kept = sandbox
        .tree()
        .into_iter()
        .filter(|(path, _)| path.starts_with(".loopgen"));
    let mut texts = kept
        .map(|(_, bytes)| String::from_utf8_lossy(&bytes).into_owned())
        .chain([ran.to_string()]);
    assert!(!texts.any(|text| text.contains(VALUE)));
}
