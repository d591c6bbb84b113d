//! Which agents are installed, and whether their hooks will find loopgen.

use std::time::Duration;

use loopgen_ir::Project;
use loopgen_ir::workflow::EngineId;

use super::finding::Finding;
use crate::agents::engine;
use crate::base::process::{self, Job};

const TOPIC: &str = "Programs";

/// Each agent's name, its program, and the adapter that serves it.
const AGENTS: &[(&str, &str, &str)] = &[
    ("Claude Code", "claude", "claude"),
    ("Codex", "codex", "codex"),
    ("Gemini CLI", "gemini", "gemini"),
    ("Cursor CLI", "cursor-agent", "cursor"),
    ("Copilot CLI", "copilot", "copilot"),
    ("pi", "pi", "skills"),
    ("opencode", "opencode", "opencode"),
];

pub(super) fn installed(project: Option<&Project>) -> Vec<Finding> {
    // Some take seconds to start.
    let versions: Vec<Option<String>> = std::thread::scope(|scope| {
        let asked: Vec<_> = AGENTS
            .iter()
            .map(|(_, program, _)| scope.spawn(|| version(program)))
            .collect();
        asked
            .into_iter()
            .map(|thread| thread.join().unwrap_or_default())
            .collect()
    });
    let mut findings = Vec::new();
    for ((name, _, adapter), version) in AGENTS.iter().zip(versions) {
        findings.push(
            match (version, project.map(|project| project.has_adapter(adapter))) {
                (Some(version), Some(false)) => Finding::warning(
                    TOPIC,
                    format!("{name} {version} is installed, but has no adapter"),
                    format!("if you use it here, run `loopgen apply --adapters {adapter}`"),
                ),
                (Some(version), _) => Finding::ok(TOPIC, format!("{name} {version}")),
                (None, Some(true)) => Finding::ok(
                    TOPIC,
                    format!("{name} is not installed here, so it needs no checking"),
                ),
                (None, _) => continue,
            },
        );
    }
    findings.push(match version("git") {
        Some(version) => Finding::ok(TOPIC, format!("git {version}")),
        None => Finding::problem(
            TOPIC,
            "git is not installed, so no loop can be verified",
            "install git",
        ),
    });
    if process::find_program("loopgen").is_none() {
        findings.push(Finding::problem(
            TOPIC,
            "loopgen is not on PATH, so agents cannot run it, and their hooks may not find it",
            "add the folder of this program to PATH",
        ));
    }
    findings
}

/// Whether the programs of its `acpAgents` are here.
pub(super) fn of_the_loop_file(project: &Project) -> impl Iterator<Item = Finding> {
    let engines = project.models.engines().into_iter();
    let own = engines.filter(|id| matches!(id, EngineId::Acp(_)));
    own.map(|id| match engine::open(id, &project.models) {
        Ok(_) => Finding::ok(TOPIC, format!("`{id}` can take a workflow's step")),
        Err(error) => {
            let (message, help) = error.into_message_and_help();
            Finding::warning(TOPIC, message, help.unwrap_or_default())
        }
    })
}

fn version(program: &str) -> Option<String> {
    let answer = Job::new(process::find_program(program)?)
        .args(["--version"])
        .timeout(Duration::from_secs(20))
        .run();
    let text = answer.map(|finished| {
        String::from_utf8_lossy(&[finished.stdout, finished.stderr].join(&b' ')).into_owned()
    });
    let is_number =
        |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    let number = text.ok().and_then(|text| {
        text.split_whitespace()
            .map(|word| word.trim_start_matches('v'))
            .find(is_number)
            .map(str::to_owned)
    });
    Some(number.unwrap_or_else(|| "(version unknown)".to_owned()))
}
