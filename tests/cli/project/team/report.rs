//! What a run tells the team, that it does so exactly once, and what `team report` makes of it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::crew::{BUILD, Crew, GATED, STATE, status};
use crate::support::shop::{FULL, Shop};

fn at(shop: &Shop, time: &str, args: &[&str]) -> crate::support::sandbox::Ran {
    shop.finish(shop.loopgen(args).env("LOOPGEN_NOW", time))
}

#[test]
fn a_report_is_the_runs_metadata_and_no_more() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", GATED);
    at(
        &ann,
        "2026-03-02T09:00:00Z",
        &["workflow", "run", "flow", "Set the price"],
    )
    .exits(3);
    at(&ann, "2026-03-02T09:25:00Z", &["decide", "ask", "go"]).exits(0);
    at(
        &ann,
        "2026-04-01T09:00:00Z",
        &["workflow", "run", "flow", "Set the price"],
    )
    .exits(3);
    at(&ann, "2026-04-01T10:00:00Z", &["workflow", "cancel"]).exits(0);

    let [mut done, cancelled] = crew.reports().try_into().unwrap();
    done["id"] = json!("[ID]");
    done["spend"]["millis"] = json!(0);
    let expected = json!({
        "id": "[ID]", "by": "Ann", "repository": "shop", "workflow": "flow", "outcome": "done",
        "startedAt": "2026-03-02T09:00:00Z", "endedAt": "2026-03-02T09:25:00Z",
        "spend": { "usd": 0.5, "knownUsd": 0.5, "turns": 1, "tokens": 120, "millis": 0 },
        "decisions": [{ "step": "ask", "choice": "go", "waitedSeconds": 1500 }],
    });
    assert_eq!(done, expected);
    assert_eq!(cancelled["outcome"], "cancelled");
    assert_eq!(
        cancelled["decisions"],
        json!([{ "step": "ask", "choice": null, "waitedSeconds": 3600 }])
    );
    assert_eq!(crew.git(&["rev-list", "--count", "main"]), "1");
}

#[test]
fn no_marker_in_the_task_code_paths_or_transcripts_reaches_the_remote() {
    for policy in ["{}", "reportStepSummaries: true"] {
        let crew = Crew::new(policy);
        let workflow = FULL
            .replace("Lock the plan?", "MARKER-question?")
            .replace("'@fix'", r#""@fix\nMARKER-prompt""#);
        let ann = crew.member("Ann", &workflow).with_github();
        ann.git(&["switch", "-q", "-c", "MARKER-branch"]);
        ann.git(&[
            "remote",
            "set-url",
            "origin",
            ann.outside.join("MARKER-folder/till.git").to_str().unwrap(),
        ]);
        ann.write("../MARKER-attached.txt", "MARKER-attachment");
        ann.step("plan", "say='MARKER-plan'");
        ann.step(
            "build",
            "echo MARKER-code > MARKER-path.txt; say='I wrote MARKER-path.txt'",
        );
        ann.step("test", "echo MARKER-output");
        ann.step("fix", "echo 42 > price.txt; say=MARKER-transcript");
        ann.step("review", r"say='MARKER-review\nVERDICT: approve'");
        let start = [
            "workflow",
            "run",
            "flow",
            "MARKER-task",
            "--attach",
            "../MARKER-attached.txt",
            "--model",
            "/MARKER",
        ];
        ann.run(&start).exits(3);
        ann.run(&["decide", "lock", "lock", "--message", "MARKER-message"])
            .exits(3);
        ann.decide("decide", "take-over").exits(0);
        assert!(
            ann.read(&format!(".loopgen/local/runs/{}/journal.jsonl", ann.id()))
                .contains("MARKER-transcript")
        );
        // A run that breaks a rule ends with a reason that names the path.
        ann.step("plan", "echo MARKER-secret > MARKER-key.pem");
        ann.run(&start).exits(1).on_stdout("MARKER-key.pem");

        let everything = crew.everything();
        let reports = crew.reports();
        assert!(
            everything.contains(r#""outcome":"stopped""#)
                && everything.contains(r#""outcome":"failed""#)
        );
        for secret in [
            "marker",
            &ann.outside.to_str().unwrap().to_lowercase(),
            "price.txt",
        ] {
            assert!(
                !everything.to_lowercase().contains(secret),
                "{secret} in {everything}"
            );
        }
        let summary = |step: &Value| {
            format!("{} {} {}", step["name"], step["engine"], step["result"]).replace('"', "")
        };
        let steps: Vec<String> = reports[0]["steps"]
            .as_array()
            .into_iter()
            .flatten()
            .map(summary)
            .collect();
        let all = "plan claude done, build claude done, test null fail, fix claude done, test \
                   null pass, review claude approve";
        assert_eq!(steps.join(", "), if policy == "{}" { "" } else { all });
    }
}

#[test]
fn only_the_team_turns_step_summaries_on_and_a_project_can_turn_them_off() {
    for (team, project) in [("{}", true), ("reportStepSummaries: true", false)] {
        let crew = Crew::new(team);
        let ann = crew.member("Ann", BUILD);
        ann.configure(&format!("policy: {{ reportStepSummaries: {project} }}"));
        ann.start(&[]).exits(0);
        assert_eq!(crew.reports()[0].get("steps"), None);
    }
}

#[test]
fn a_step_that_gave_no_verdict_has_no_result() {
    let crew = Crew::new("reportStepSummaries: true");
    let ann = crew.member(
        "Ann",
        "steps:\n  ask: { agent: auto, prompt: '@ask', next: { good: done, bad: fail } }\n",
    );
    ann.start(&[]).exits(3);
    ann.run(&["workflow", "cancel"]).exits(0);
    assert_eq!(
        crew.reports()[0]["steps"][0].get("result"),
        Some(&Value::Null)
    );
}

#[test]
fn simultaneous_pushes_and_a_spell_offline_lose_and_double_no_report() {
    let crew = Crew::new("{}");
    let members = ["Ann", "Bob", "Cy"].map(|name| crew.member(name, BUILD));
    let all_at_once = |args: &[&str]| {
        let children: Vec<_> = members
            .iter()
            .chain(&members)
            .map(|shop| (shop, shop.spawn(args)))
            .collect();
        children
            .into_iter()
            .map(|(shop, child)| shop.wait(child).exits(0))
            .collect::<Vec<_>>()
    };
    let start = ["workflow", "run", "flow", "Set the price"];
    crew.offline(|| {
        for ran in all_at_once(&start) {
            ran.on_stderr("the report waits");
        }
    });
    assert!(members.iter().all(|shop| status(shop)["queued"] == 2));

    // No push is taken until three are under way, so two of them must lose the race.
    crew.before_each_push(
        "echo >> pushes; until [ $(grep -c '' pushes) -ge 3 ]; do sleep 0.1; done",
    );
    all_at_once(&["team", "sync"]);
    assert!(crew.admin.read("../team.git/pushes").len() >= 5);
    assert_eq!(crew.reports().len(), 6);
    all_at_once(&start);
    all_at_once(&["team", "sync"]);

    let reports = crew.reports();
    assert_eq!(
        (
            reports.len(),
            reports
                .iter()
                .map(|it| it["id"].as_str())
                .collect::<BTreeSet<_>>()
                .len()
        ),
        (12, 12)
    );
    let report = members[0]
        .run(&["team", "report", "--json"])
        .exits(0)
        .json();
    let people = report["byPerson"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {}", row["name"], row["runs"]));
    assert_eq!(
        people.collect::<Vec<_>>(),
        [r#""Ann" 4"#, r#""Bob" 4"#, r#""Cy" 4"#]
    );
    assert_eq!(report["spend"]["usd"], 6.0);
}

#[test]
fn a_report_is_not_doubled_if_the_push_went_unheard_nor_lost_by_leaving() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", BUILD);
    crew.offline(|| {
        ann.start(&[]).exits(0);
        ann.run(&["team", "leave"])
            .exits(2)
            .on_stderr("not reported yet")
            .on_stderr("--force");
    });
    let queued = std::fs::read_dir(ann.root.join(STATE).join("outbox"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let report = std::fs::read(&queued).unwrap();
    ann.run(&["team", "sync"])
        .exits(0)
        .on_stdout("1 report sent");
    ann.write(&queued, report);
    ann.run(&["team", "leave"]).exits(0);
    assert_eq!(crew.reports().len(), 1);
    ann.start(&[]).exits(0);
    assert_eq!(crew.reports().len(), 1);
}

fn line(
    id: u8,
    by: &str,
    workflow: &str,
    outcome: &str,
    day: &str,
    usd: Option<f64>,
    waits: &[u32],
) -> String {
    let time = format!("2026-{day}T12:00:00Z");
    let decisions: Vec<_> = waits
        .iter()
        .map(|wait| json!({ "step": "lock", "choice": "lock", "waitedSeconds": wait }))
        .collect();
    let record = json!({
        "id": format!("{id:032x}"), "by": by, "repository": "shop", "workflow": workflow, "outcome": outcome,
        "startedAt": time, "endedAt": time, "decisions": decisions, "fromALaterVersion": true,
        "spend": { "usd": usd, "knownUsd": usd.unwrap_or(0.0), "turns": 2, "tokens": 1000, "millis": 90_000 },
    });
    format!("{record}\n")
}

#[cfg(unix)]
#[test]
fn the_report_adds_up_each_run_once_and_names_what_it_cannot_read() {
    let crew = Crew::new("{}");
    let ann = crew.member("Ann", BUILD);
    ann.run(&["team", "report", "--html", "team.html"])
        .exits(0)
        .on_stdout("No runs have been reported.");
    let mal = "<script>\u{1b}[2J";
    crew.edit("loopgen-runs", |admin| {
        let twice = line(2, "Ann", "plan", "done", "03-02", Some(2.25), &[60, 600]);
        admin.write(
            "a/2026-02.jsonl",
            line(1, "Ann", "plan", "failed", "02-27", Some(1.0), &[7200]),
        );
        admin.write(
            "a/2026-03.jsonl",
            twice.clone() + &line(3, "Ann", "fix", "stopped", "03-03", Some(0.5), &[]),
        );
        let refund = line(6, "Bob", "fix", "done", "03-03", Some(-9.0), &[]);
        let lines = [
            twice,
            "{\n".into(),
            refund,
            "x".repeat(3 << 20),
            "\n".into(),
        ]
        .concat();
        admin.write(
            "b/2026-03.jsonl",
            lines + line(4, "Bob", "fix", "done", "03-03", None, &[]).trim_end(),
        );
        admin.write(
            "c/2026-03.jsonl",
            line(5, mal, mal, "cancelled", "03-01", None, &[5]),
        );
        std::os::unix::fs::symlink("2026-03.jsonl", admin.root.join("c/2026-04.jsonl")).unwrap();
    });
    insta::assert_snapshot!(
        "report",
        ann.run(&["team", "report", "--html", "team.html"])
    );
    let page = ann.read("team.html");
    assert!(
        page.contains("&lt;script&gt;")
            && !page.contains("<script")
            && page.contains("at least $0.50")
    );

    crew.offline(|| {
        let report = at(
            &ann,
            "2026-03-04T00:00:00Z",
            &["team", "report", "--since", "2d", "--json"],
        )
        .exits(0)
        .json();
        assert_eq!(
            (
                &report["runs"],
                &report["unpriced"],
                &report["spend"]["knownUsd"]
            ),
            (&json!(3), &json!(1), &json!(2.75))
        );
        assert_eq!(
            report["decisions"],
            json!({ "asked": 2, "medianSeconds": 330, "longestSeconds": 600, "totalSeconds": 660 })
        );
        assert!(
            report["warnings"][0]
                .as_str()
                .unwrap()
                .ends_with("these are the runs last fetched")
        );
    });
}
