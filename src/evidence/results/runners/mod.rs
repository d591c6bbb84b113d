//! Reads what each runner left.

mod bun;
mod cargo;
mod go;
mod gradle;
mod jvm;
mod libtest;
mod maven;
mod nextest;
mod pytest;
mod records;
pub(super) mod reports;
mod shimmed;

use std::path::Path;

use self::shimmed::Shimmed;
use super::tally::Tally;
use super::types::Plan;

/// What some runners tell only on the console. No test passes on the word of this.
pub(super) struct Console {
    go: go::Heard,
    gradle: gradle::Heard,
    maven: maven::Heard,
}

impl Console {
    pub(super) fn new(plan: &Plan<'_>) -> Self {
        Self {
            go: go::Heard::default(),
            gradle: gradle::Heard::default(),
            maven: maven::Heard::new(plan),
        }
    }

    pub(super) fn hear(&mut self, line: &str) {
        self.go.hear(line);
        self.gradle.hear(line);
        self.maven.hear(line);
    }
}

/// `folder` is the collector's own.
pub(super) fn read(folder: &Path, console: &Console, tally: &mut Tally<'_>) {
    records::read(&folder.join("records"), tally);
    pytest::read(&folder.join("pytest.xml"), tally);
    let runs = |runner| Shimmed::all(&folder.join("runs"), runner);
    for run in runs("cargo") {
        cargo::read(&run, tally);
    }
    for run in runs("nextest") {
        nextest::read(&run, tally);
    }
    for run in runs("bun") {
        bun::read(&run, tally);
    }
    go::read(&runs("go"), &runs("go-package"), &console.go, tally);
    gradle::read(folder, &console.gradle, tally);
    // Tests in another language may start Maven, and nothing tells that from the check's own.
    if console.maven.is_expected || tally.results.runs.is_empty() {
        maven::read(&console.maven, tally);
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::super::types::Test;

    pub(crate) fn listed(tests: &[Test]) -> Vec<String> {
        let line = |test: &Test| {
            let place = test
                .place
                .as_ref()
                .map(|(file, line)| format!(" at {file}:{line}"));
            format!(
                "{:?} {}: {}{}",
                test.outcome,
                test.suite,
                test.name,
                place.unwrap_or_default()
            )
        };
        tests.iter().map(line).collect()
    }
}
