//! What each agent gets, from compiling a sample project for it.

use indexmap::IndexMap;
use loopgen_adapters::{Agent, BUILT_IN, Content};
use loopgen_ir::yaml::Document;

use super::page::{assert_page, code, table};
use crate::project::catalog::Adapters;

const PROJECT: &str = "
version: 1
commands: { test: npm test }
models: { ollama: { model: any }, openai-compatible: { model: any } }
defaults: { permissions: { bannedCommands: [git push --force] } }
loops: [{ id: sample, goal: Any., verification: { checks: [test] } }]
";

#[test]
fn the_files_of_each_adapter_are_current() {
    let mut body = format!(
        "These are the files that `loopgen apply` writes when an adapter is the only one chosen. \
         [Agents](agents.md) says what each agent enforces, and how adapters combine.\n\n\
         ## Every project\n\n{}",
        files(None)
    );
    for adapter in BUILT_IN {
        body += &format!(
            "\n## `{}`\n\n{}.\n\n{}{}",
            adapter.id(),
            adapter.description(),
            files(Some(adapter.id())),
            adapter.agent().map(places).unwrap_or_default()
        );
    }
    assert_page("adapter-files", "Files for each agent", &body);
}

fn files(adapter: Option<&str>) -> String {
    let full = outputs(adapter, "full");
    let minimal = outputs(adapter, "minimal");
    let mut all = full.clone();
    all.extend(minimal.clone());
    let rows = all.into_iter().map(|(path, part)| {
        let footprint = match (full.contains_key(&path), minimal.contains_key(&path)) {
            (true, true) => "both",
            (true, false) => "full",
            (false, _) => "minimal",
        };
        [code(&path), part.to_owned(), footprint.to_owned()]
    });
    table(["File", "loopgen owns", "Footprint"], rows)
}

/// How much loopgen owns of each file that an adapter asks for, or that none does.
fn outputs(adapter: Option<&str>, footprint: &str) -> IndexMap<String, &'static str> {
    let chosen = adapter.unwrap_or_default();
    let text = format!("{PROJECT}adapters: [{chosen}]\nfootprint: {footprint}\n");
    let loaded = loopgen_ir::load(&Document::new("sample", &text), None).unwrap();
    let compiled = Adapters::default()
        .compile(&loaded.project, [].into())
        .unwrap();
    let all = compiled.outputs.into_iter();
    all.filter(|output| output.adapter.as_deref() == adapter)
        .map(|output| {
            let part = match output.content {
                Content::File(_) => "the file",
                Content::Once(_) => "nothing, once it exists",
                Content::Block(_) => "a block",
                Content::Import { .. } => "an import",
                Content::Entries(_) => "some entries",
            };
            (output.path.replace("sample", "<loop>"), part)
        })
        .collect()
}

/// Where the rest goes, in a project that has it.
fn places(agent: &Agent) -> String {
    let rules = agent.rules.iter().map(|files| files.folder).collect();
    let servers = agent.servers.iter().map(|file| file.path).collect();
    let lines: [(&str, Vec<&str>); 3] = [
        ("Rules by path go in", rules),
        ("MCP servers go in", servers),
        (
            "If they exist, it reads these in place of `AGENTS.md`:",
            agent.prefers.to_vec(),
        ),
    ];
    let line = |(start, paths): (&str, Vec<&str>)| {
        let paths: Vec<_> = paths.into_iter().map(code).collect();
        (!paths.is_empty()).then(|| format!("\n{start} {}.\n", paths.join(", ")))
    };
    lines.into_iter().filter_map(line).collect()
}
