//! `loopgen team`: joining and leaving, publishing, and what the remote may hold.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::support::crew::{BUILD, Crew, STATE, later, status};
use crate::support::shop::Shop;

const OWN: &str = ".loopgen/workflows/house.yaml";

fn house(description: &str) -> String {
    format!("version: 1\ndescription: {description}\n{BUILD}")
}

#[test]
fn a_published_workflow_runs_on_the_other_installations() {
    let crew = Crew::unfounded();
    let ann = Shop::new(BUILD);
    ann.run(&["team", "join", &crew.url, "--yes"])
        .exits(2)
        .on_stderr("has no policy.yaml");
    insta::assert_snapshot!(
        "init",
        crew.steady(&ann.run(&["team", "init", &crew.url, "--yes"]))
    );
    let bob = crew.member("Bob", BUILD);
    let cy = crew.member("Cy", BUILD);

    ann.write(OWN, house("The house style."));
    ann.run(&["team", "publish", "house"])
        .exits(2)
        .on_stdout("+description: The house style.")
        .on_stderr("pass --yes");
    assert_eq!(
        crew.git(&["ls-tree", "-r", "--name-only", "HEAD"]),
        "README.md\npolicy.yaml"
    );
    insta::assert_snapshot!(
        "publish",
        crew.steady(&ann.run(&["team", "publish", "house", "--yes"]))
    );
    ann.run(&["team", "publish", "house"])
        .exits(0)
        .on_stdout("already has this version");

    let run = ["workflow", "run", "house", "Set the price"];
    later(&bob, 50, &run)
        .exits(2)
        .on_stderr("unknown workflow `house`");
    later(&bob, 61, &run).exits(0);
    assert_eq!(bob.calls(), "build");
    cy.run(&["team", "sync"])
        .exits(0)
        .on_stdout("1 workflow, 0 templates");
    cy.run(&["workflow", "list"])
        .exits(0)
        .on_stdout("house (team)");
    crew.offline(|| {
        drop(
            later(&cy, 120, &run)
                .exits(0)
                .on_stderr("using the team's files as they were"),
        );
    });
}

#[test]
fn the_projects_own_item_wins_over_the_teams_which_wins_over_a_built_in() {
    let crew = Crew::new("{}");
    crew.edit("main", |admin| {
        admin.write("workflows/bug-fix.yml", house("The team's."));
    });
    let ann = crew.member("Ann", BUILD);
    let origin = || {
        ann.run(&["workflow", "show", "bug-fix", "--json"])
            .exits(0)
            .json()["origin"]
            .clone()
    };
    assert_eq!(origin(), "team");
    ann.write(".loopgen/workflows/bug-fix.yaml", house("Mine."));
    assert_eq!(origin(), "project");
    ann.run(&["team", "publish", "bug-fix", "--yes"])
        .exits(0)
        .on_stdout("-description: The team's.");
    assert_eq!(
        crew.git(&["ls-tree", "-r", "--name-only", "HEAD", "workflows"]),
        "workflows/bug-fix.yml"
    );
    std::fs::remove_file(ann.root.join(".loopgen/workflows/bug-fix.yaml")).unwrap();
    ann.run(&["team", "leave"]).exits(0);
    assert_eq!((origin(), ann.exists(STATE)), (json!("built-in"), false));
}

#[test]
fn a_template_is_validated_published_and_applied_elsewhere() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", BUILD);
    let bob = crew.member("Bob", BUILD);
    ann.run(&["templates", "new", "flow"]).exits(0);
    ann.run(&["team", "publish", "flow", "--yes"])
        .exits(2)
        .on_stderr("pass --kind");
    ann.run(&["team", "publish", "flw", "--yes"])
        .exits(2)
        .on_stderr("`flow`");
    let publish = ["team", "publish", "flow", "--kind", "template", "--yes"];
    ann.replace(".loopgen/templates/flow.yaml", "roles:", "rolls:");
    ann.run(&publish)
        .exits(2)
        .on_stderr(".loopgen/templates/flow.yaml:4");
    ann.replace(".loopgen/templates/flow.yaml", "rolls:", "roles:");
    ann.run(&publish).exits(0);

    bob.run(&["team", "sync"]).exits(0);
    let listed = bob.run(&["templates"]).exits(0).stdout;
    assert!(
        listed
            .lines()
            .any(|line| line.starts_with("flow ") && line.ends_with(" team")),
        "{listed}"
    );
    bob.run(&["apply", "--templates", "flow", "--yes"]).exits(0);
    bob.run(&["team", "leave"]).exits(0);
    bob.run(&["check"]).exits(0);
}

#[cfg(unix)]
#[test]
fn joining_shows_what_is_reported_and_a_no_leaves_nothing() {
    let crew =
        Crew::new("allowedEngines: [claude]\nallowFullAccess: false\nbudgetCeiling: { usd: 20 }\n");
    let ann = Shop::new(BUILD);
    ann.run(&["team", "join", &crew.url])
        .exits(2)
        .on_stderr("the team is told")
        .on_stderr("pass --yes");
    for (key, ending) in [("n", "Nothing was changed"), ("y", "Joined the team")] {
        ann.run(&["team", "status"])
            .exits(1)
            .on_stdout("in no team");
        let mut terminal = ann.terminal(&["team", "join", &crew.url]);
        for text in [
            "no full access",
            "the team is told",
            "never sent code",
            "Join it?",
        ] {
            terminal.exp_string(text).unwrap();
        }
        terminal.send(key).unwrap();
        terminal.flush().unwrap();
        terminal.exp_string(ending).unwrap();
        terminal.exp_eof().unwrap();
    }
    insta::assert_snapshot!("status", crew.steady(&ann.run(&["team", "status"])));
    let kept = std::fs::read_dir(ann.root.join(STATE).parent().unwrap()).unwrap();
    assert_eq!(
        kept.filter(|entry| entry.as_ref().unwrap().path().is_dir())
            .count(),
        1
    );

    ann.run(&["team", "join", &crew.url])
        .exits(0)
        .on_stderr("already in that team");
    ann.run(&["team", "join", &Crew::new("{}").url, "--yes"])
        .exits(2)
        .on_stderr("`loopgen team leave` first");
    Shop::new(BUILD)
        .run(&["team", "init", &crew.url, "--yes"])
        .exits(2)
        .on_stderr("already a team's repository");
    ann.finish(ann.loopgen(&["team", "leave"]).env("LOOPGEN_RUN", "abc"))
        .exits(2)
        .on_stderr("only a person");
}

#[test]
fn a_team_starts_beside_existing_files_on_whichever_branch_is_the_default() {
    let crew = Crew::unfounded();
    crew.git(&["symbolic-ref", "HEAD", "refs/heads/trunk"]);
    crew.edit("trunk", |admin| admin.write("README.md", "Ours.\n"));
    let ann = Shop::new(BUILD);
    let data = ann.outside.join("data");
    let run = |args: &[&str]| ann.finish(ann.loopgen(args).env("XDG_DATA_HOME", &data));
    run(&["team", "init", &crew.url, "--yes"])
        .exits(0)
        .on_stderr("This pushes policy.yaml to");
    assert_eq!(crew.git(&["show", "trunk:README.md"]), "Ours.");
    assert!(data.join("loopgen/team").is_dir() && !ann.exists(STATE));

    crew.git(&["branch", "-m", "trunk", "stem"]);
    run(&["team", "publish", "flow", "--yes"]).exits(0);
    assert_eq!(
        crew.git(&["log", "--format=%an: %s", "stem"]),
        "Test: Add workflows/flow.yaml\nTest: Start a loopgen team\nTest: Edit"
    );
}

#[cfg(unix)]
#[test]
fn publishing_never_overwrites_a_version_that_was_not_shown() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", BUILD);
    for (theirs, ending) in [
        ("workflows/other.yaml", "Published"),
        ("workflows/house.yaml", "someone has just changed"),
    ] {
        ann.write(OWN, house(theirs));
        let mut terminal = ann.terminal(&["team", "publish", "house"]);
        terminal.exp_string("Push it to").unwrap();
        crew.edit("main", |admin| admin.write(theirs, house("Theirs.")));
        terminal.send("y").unwrap();
        terminal.flush().unwrap();
        terminal.exp_string(ending).unwrap();
        assert!(
            crew.git(&["show", &format!("HEAD:{theirs}")])
                .contains("Theirs.")
        );
    }
    crew.before_each_push("echo 'main is protected' >&2; exit 1");
    ann.run(&["team", "publish", "house", "--yes"])
        .exits(2)
        .on_stderr("cannot push to")
        .on_stderr("main is protected");
}

#[cfg(unix)]
#[test]
fn links_huge_files_and_odd_names_in_the_remote_are_left_out() {
    let crew = Crew::new("{}");
    crew.edit("main", |admin| {
        admin.write(
            "workflows/good.yaml",
            format!("\u{feff}{}", house("Fine.").replace('\n', "\r\n")),
        );
        admin.write("workflows/good.yml", house("A twin."));
        admin.write("workflows/huge.yaml", "#".repeat(300 << 10));
        admin.write("workflows/--help \u{1b}[2J.yaml", house("Odd."));
        admin.write("workflows/clears.yaml", house(r#""\e[2J""#));
        admin.write("workflows/binary.yaml", [0xff, 0, 0xc3]);
        admin.write("workflows/folder.yaml/inner.yaml", house("Deep."));
        admin.write("templates/broken.yaml", "title: [");
        symlink(
            "../../../../../../.gitconfig",
            admin.root.join("workflows/link.yaml"),
        )
        .unwrap();
    });
    let ann = crew.member("Ann", BUILD);
    insta::assert_snapshot!("problems", crew.steady(&ann.run(&["team", "sync"])));
    assert_eq!(status(&ann)["workflows"], json!(["good"]));
    ann.run(&["workflow", "run", "good", "Set the price"])
        .exits(0);
    ann.run(&["preview", "--templates", "all", "--stat"])
        .exits(0);
    ann.run(&["templates", "show", "broken"])
        .exits(2)
        .on_stderr("the team's templates/broken.yaml:1");
}

#[cfg(unix)]
#[test]
fn an_address_is_never_an_option_and_its_credentials_are_never_shown() {
    let crew = Crew::new("{}");
    let ann = Shop::new(BUILD);
    ann.run(&["team", "join", "--yes", "--", "--upload-pack=touch ran"])
        .exits(2)
        .on_stderr("not the address");
    ann.run(&["team", "join", "nowhere", "--yes"])
        .exits(2)
        .on_stderr("cannot reach [TMP]/shop/nowhere");

    // Git turns the address into the local folder, and may use no other transport.
    let [old, new] = ["s3cret-1", "s3cret-2"]
        .map(|token| format!("https://ann:{token}@example.invalid/team.git"));
    let alias = format!("url.{}.insteadOf", crew.url);
    for (key, value) in [
        ("protocol.allow", "never"),
        ("protocol.file.allow", "always"),
        (&alias, "https://example.invalid/team.git"),
    ] {
        ann.git(&["config", "--global", key, value]);
    }
    ann.git(&[
        "remote",
        "add",
        "origin",
        "https://ann:s3cret-3@example.invalid/acme/till.git",
    ]);
    let mut said = vec![
        ann.run(&["team", "join", &old, "--yes"])
            .exits(0)
            .on_stderr("https://example.invalid/team.git"),
    ];
    assert_eq!(
        ann.root
            .join(STATE)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o077,
        0
    );
    crew.offline(|| said.push(ann.start(&[]).exits(0).on_stderr("the report waits")));
    said.push(
        ann.run(&["team", "join", &new])
            .exits(0)
            .on_stdout("1 report sent"),
    );
    crew.before_each_push(&format!("echo 'refused {new}, token s3cret-2' >&2; exit 1"));
    said.push(
        ann.run(&["team", "publish", "flow", "--yes"])
            .exits(2)
            .on_stderr("refused"),
    );
    said.extend(
        [["team", "status", "--json"], ["team", "report", "--json"]]
            .map(|args| ann.run(&args).exits(0)),
    );
    for text in said
        .iter()
        .map(ToString::to_string)
        .chain([crew.everything()])
    {
        assert!(!text.contains("s3cret"), "{text}");
    }
    assert_eq!(crew.reports()[0]["repository"], "till");
}

#[test]
fn a_login_in_the_address_reaches_the_server_and_no_command_line() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    let (sender, logins) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            for line in BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
            {
                if let Some(login) = line.strip_prefix("Authorization: Basic ") {
                    sender
                        .send(String::from_utf8(BASE64_STANDARD.decode(login).unwrap()).unwrap())
                        .unwrap();
                }
            }
            let head =
                "WWW-Authenticate: Basic realm=\"team\"\r\nContent-Length: 0\r\nConnection: close";
            write!(stream, "HTTP/1.1 401 Unauthorized\r\n{head}\r\n\r\n").unwrap();
        }
    });
    let ann = Shop::new(BUILD);
    let join = |login: &str| {
        let mut command = ann.loopgen(&[
            "team",
            "join",
            &format!("http://{login}@{host}/team.git"),
            "--yes",
        ]);
        ann.finish(command.env("GIT_TRACE", ann.outside.join("trace")))
            .exits(2)
            .on_stderr("cannot reach");
        logins.try_iter().last().unwrap()
    };
    assert_eq!(join("s3cret"), "s3cret:");
    ann.git(&[
        "config",
        "--global",
        "credential.helper",
        "!f() { echo password=stored; }; f",
    ]);
    assert_eq!(join("ann"), "ann:stored");
    assert_eq!(join("ann:s3cret%2F+$a=&"), "ann:s3cret/+$a=&");
    let trace = ann.read("../trace");
    assert!(
        trace.contains("remote-http") && !trace.contains("s3cret"),
        "{trace}"
    );
}

#[test]
fn a_push_sends_its_commit_and_nothing_else_whatever_the_user_has_set_up() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", BUILD);
    ann.git(&[
        "--git-dir",
        &format!("{STATE}/clone.git"),
        "tag",
        "-am",
        "Not for the team",
        "mine",
        "refs/loopgen/shared",
    ]);
    ann.git(&["config", "--global", "push.followTags", "true"]);
    ann.run(&["team", "publish", "flow", "--yes"]).exits(0);
    for (key, value) in [
        ("push.pushOption", "merge_request.create"),
        ("remote.origin.mirror", "true"),
    ] {
        ann.git(&["config", "--global", key, value]);
    }
    ann.start(&[]).exits(0);
    assert_eq!(
        crew.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/loopgen-runs\nrefs/heads/main"
    );
}

#[test]
fn damaged_state_is_mended_or_can_be_left() {
    let crew = Crew::new("allowedEngines: [codex]");
    let ann = crew.member("Ann", BUILD);
    ann.write(format!("{STATE}/shared.json"), "{");
    std::fs::remove_dir_all(ann.root.join(STATE).join("clone.git")).unwrap();
    ann.run(&["templates"]).exits(0);
    crew.offline(|| drop(ann.start(&[]).exits(2).on_stderr("cannot reach")));
    ann.start(&["--engine", "claude"])
        .exits(2)
        .on_stderr("policy does not allow");

    ann.write(format!("{STATE}/member.json"), "{");
    ann.start(&[])
        .exits(2)
        .on_stderr("loopgen team leave --force");
    ann.run(&["team", "leave", "--force"]).exits(0);
    ann.run(&["team", "leave", "--force"])
        .exits(2)
        .on_stderr("in no team");
    ann.start(&[]).exits(0);
}
