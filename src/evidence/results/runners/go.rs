//! `go test`, from the log of each package's binary, which marks the lines that are its own.

use std::path::Path;

use indexmap::IndexMap;

use super::shimmed::Shimmed;
use crate::evidence::results::project::{self, Project};
use crate::evidence::results::tally::Tally;
use crate::evidence::results::types::{Ending, Outcome, Test};

const MARK: char = '\x16';
/// How much is kept of the compiler's errors, and of the output of one test.
const KEPT_BYTES: usize = 64 << 10;
const MAX_PACKAGES: usize = 10_000;

/// A package that does not build has no binary, so only go itself tells of it.
#[derive(Default)]
pub(super) struct Heard {
    errors: String,
    unbuilt: Vec<String>,
}

impl Heard {
    pub(super) fn hear(&mut self, line: &str) {
        let json: Option<serde_json::Value> = (line.starts_with('{')
            && line.contains(r#""Output":"#))
        .then_some(line)
        .filter(|line| line.contains("build-output") || line.contains(" failed]"))
        .and_then(|line| serde_json::from_str(line).ok());
        let line = json
            .as_ref()
            .and_then(|json| json["Output"].as_str())
            .map_or(line, str::trim_end);
        if let Some(rest) = line.strip_prefix("FAIL\t") {
            let package = rest
                .strip_suffix(" [build failed]")
                .or(rest.strip_suffix(" [setup failed]"));
            self.unbuilt.extend(
                package
                    .filter(|_| self.unbuilt.len() < MAX_PACKAGES)
                    .map(str::to_owned),
            );
        } else if self.errors.len() < KEPT_BYTES
            && !line.starts_with([' ', '\t'])
            && line.contains(".go:")
        {
            self.errors.extend([line, "\n"]);
        }
    }
}

pub(super) fn read(runs: &[Shimmed], packages: &[Shimmed], heard: &Heard, tally: &mut Tally<'_>) {
    let Some(first) = runs.first() else {
        return;
    };
    let has_failed = runs.iter().any(Shimmed::has_failed);
    let mut ending = Ending::Complete;
    // A check may test a package twice, and then its tests are the same ones.
    let mut tests = IndexMap::<_, Test>::new();
    for package in packages {
        let log = tally.accept(package.log()).unwrap_or_default();
        let (own, found) = parse(&log, &package.folder, package.has_failed(), tally.project);
        ending = ending.and(own);
        if package.has_failed() && package.files.join("fails-fast").exists() {
            ending = ending.and(Ending::Stopped);
        }
        for test in found {
            let kept = tests
                .entry((test.suite.clone(), test.name.clone()))
                .or_insert_with(|| test.clone());
            if test.outcome.is_failure() || kept.outcome == Outcome::Skipped {
                *kept = test;
            }
        }
    }
    let mut tests: Vec<_> = tests.into_values().collect();
    let place = tally.project.place(&heard.errors, &first.folder);
    for package in heard.unbuilt.iter().filter(|_| has_failed) {
        tests.push(Test::new(package, "", Outcome::Unloaded).because(&heard.errors, place.clone()));
    }
    tally.add(
        "go test",
        ending.and(Ending::after(&tests, has_failed)),
        tests,
    );
}

fn parse(log: &str, folder: &Path, has_failed: bool, project: &Project) -> (Ending, Vec<Test>) {
    let suite = import_path(folder).unwrap_or_else(|| project.name(folder));
    let mut reader = Reader::default();
    log.lines().for_each(|line| reader.take(line));

    let unfinished = reader
        .tests
        .iter()
        .rfind(|(_, (outcome, _))| outcome.is_none());
    let unfinished = unfinished.map(|(name, _)| format!("{suite} {name}"));
    let mut tests = Vec::new();
    for (name, (outcome, output)) in reader.tests {
        // A crash or a timeout fails the tests that were running.
        let Some(outcome) = outcome.or(has_failed.then_some(Outcome::Failed)) else {
            continue;
        };
        let said = if outcome == Outcome::Passed {
            ""
        } else {
            &output
        };
        let place = project.place(said, folder).filter(|_| outcome.is_failure());
        tests.push(Test::new(&suite, name, outcome).because(said, place));
    }
    if tests.is_empty() && has_failed && !reader.is_through {
        let place = project.place(log, folder);
        return (
            Ending::Complete,
            vec![Test::new(suite, "", Outcome::Unloaded).because(log, place)],
        );
    }
    // A test fails with its subtest, which says why.
    tests.sort_by_key(|test| test.outcome.is_failure() && test.message.is_empty());
    let ending = match (reader.is_through && unfinished.is_none(), has_failed) {
        (true, _) => Ending::after(&tests, has_failed),
        (false, true) => Ending::after(&tests, true).and(Ending::Stopped),
        (false, false) => Ending::Cut(unfinished.or(Some(suite))),
    };
    (ending, tests)
}

#[derive(Default)]
struct Reader<'a> {
    /// The outcome and the output of each.
    tests: IndexMap<&'a str, (Option<Outcome>, String)>,
    speaker: &'a str,
    is_through: bool,
}

impl<'a> Reader<'a> {
    fn take(&mut self, line: &'a str) {
        let (output, own) = line.split_once(MARK).unwrap_or((line, ""));
        let speaker = self
            .tests
            .get_mut(self.speaker)
            .filter(|_| !output.is_empty());
        if let Some((_, said)) = speaker.filter(|(_, said)| said.len() < KEPT_BYTES) {
            let output = output.replace(['\x0e', '\x0f'], "");
            said.extend([output.strip_prefix("    ").unwrap_or(&output), "\n"]);
        }
        let mut words = own.split_whitespace();
        let outcome = match (words.next(), words.next()) {
            (Some("PASS" | "FAIL"), None) => {
                self.is_through = true;
                self.speaker = "";
                return;
            }
            (Some("==="), Some("RUN" | "CONT" | "NAME")) => None,
            (Some("---"), Some("PASS:")) => Some(Outcome::Passed),
            (Some("---"), Some("FAIL:")) => Some(Outcome::Failed),
            (Some("---"), Some("SKIP:")) => Some(Outcome::Skipped),
            _ => return,
        };
        let Some(name) = words.next() else {
            return;
        };
        self.speaker = name;
        let (known, _) = self.tests.entry(name).or_default();
        // With `-count`, one failure is enough.
        if *known != Some(Outcome::Failed) {
            *known = outcome.or(*known);
        }
    }
}

fn import_path(folder: &Path) -> Option<String> {
    let root = folder
        .ancestors()
        .find(|folder| folder.join("go.mod").is_file())?;
    let manifest = project::read(&root.join("go.mod")).ok()?;
    let line = manifest
        .lines()
        .find_map(|line| line.trim().strip_prefix("module"))?;
    let module = line.split_whitespace().next()?.trim_matches('"');
    let below = folder
        .strip_prefix(root)
        .ok()?
        .iter()
        .filter_map(|part| part.to_str());
    Some(
        std::iter::once(module)
            .chain(below)
            .collect::<Vec<_>>()
            .join("/"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::results::project::tests::project;
    use crate::evidence::results::runners::tests::listed;

    const LOG: &str = include_str!("../samples/go.log");

    fn results(log: &str, has_failed: bool) -> (Ending, Vec<Test>) {
        let (_folder, project) = project(&["shop_test.go"]);
        std::fs::write(project.folder.join("go.mod"), "module shop\n").unwrap();
        parse(
            &log.replace("^V", "\x16"),
            &project.folder,
            has_failed,
            &project,
        )
    }

    #[test]
    fn only_marked_lines_count() {
        assert!(LOG.contains("\n--- PASS: TestMadeUp"));
        let (ending, tests) = results(LOG, true);
        assert_eq!(ending, Ending::Complete);
        assert_eq!(
            listed(&tests),
            [
                "Passed shop: TestNothing",
                "Failed shop: TestTotal/of_two at shop_test.go:15",
                "Skipped shop: TestTotal/later",
                "Failed shop: TestTotal"
            ]
        );
        assert_eq!(tests[1].message, "shop_test.go:15: got 5, want 6\n");
    }

    #[test]
    fn a_binary_that_leaves_early_with_0_was_cut() {
        assert_eq!(results("PASS\n", false).0, Ending::Cut(Some("shop".into())));
        assert_eq!(
            results("^V=== RUN   TestA\n", false).0,
            Ending::Cut(Some("shop TestA".into()))
        );
    }
}
