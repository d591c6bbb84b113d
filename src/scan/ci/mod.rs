//! The shell scripts that continuous integration runs.

mod circleci;
mod github;
mod gitlab;

use super::repo::Repo;

const GITLAB: &str = ".gitlab-ci.yml";
const CIRCLECI: &str = ".circleci/config.yml";

/// One step's shell text.
pub(super) struct Script {
    pub(super) file: String,
    pub(super) line: usize,
    /// Its folder; `None` if that is computed or outside the project.
    pub(super) dir: Option<String>,
    pub(super) text: String,
    /// Why it is no everyday check, such as being part of a release.
    pub(super) aside: Option<String>,
    /// It is one of several that a matrix makes of the same step.
    pub(super) is_variant: bool,
}

pub(super) fn files(repo: &Repo) -> Vec<String> {
    let mut files = repo.matching(".github/workflows", &["*.yml", "*.yaml"]);
    files.extend([GITLAB, CIRCLECI].into_iter().filter(|path| repo.exists(path)).map(str::to_owned));
    files
}

pub(super) fn scripts(repo: &Repo) -> Vec<Script> {
    let read = |path: &String| match path.as_str() {
        GITLAB => gitlab::scripts(repo, path),
        CIRCLECI => circleci::scripts(repo, path),
        _ => github::scripts(repo, path),
    };
    files(repo).iter().flat_map(read).collect()
}

/// Why a workflow or job of this name is no everyday check.
fn aside(name: &str) -> Option<String> {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "autofix", "bench", "benchmark", "benchmarks", "bump", "canary", "cd", "codeql", "copilot", "deploy", "doc",
        "docs", "documentation", "downstream", "e2e", "example", "examples", "fuzz", "integration", "miri", "pages",
        "publish", "release", "site", "update", "upload", "wasm", "website", "windows",
    ];
    const CHECKS: &[&str] = &["ci", "lint", "fmt", "format", "clippy", "unit"];
    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).collect();
    let is_both =
        words.iter().any(|word| CHECKS.contains(word)) && !words.contains(&"autofix") || words.contains(&"and");
    let word = words.iter().find(|word| WORDS.contains(word)).filter(|_| !is_both)?;
    Some(format!("belongs to a job named for `{word}`"))
}
