//! Which test is which: across runs, and between a runner's results and the source.

use std::collections::{BTreeSet, HashMap};

use crate::base::path::extension;
use crate::base::text::without_noise;
use crate::evidence::findings::TestText;
use crate::evidence::results::{Outcome, Test};

/// What runners put between the levels of a name, and between a test and its case.
const BEFORE: [&str; 5] = ["::", ".", " ", "/", "#"];
const AFTER: [&str; 8] = ["[", "(", "/", "::", " #", " (", " [", " > "];

/// The tests of one run, by what identifies them.
pub(super) struct Index<'a>(HashMap<(&'a str, &'a str), &'a Test>);

impl<'a> Index<'a> {
    pub(super) fn of(tests: impl IntoIterator<Item = &'a Test>) -> Self {
        let keyed = |test: &'a Test| ((&*test.suite, &*test.name), test);
        Self(tests.into_iter().map(keyed).collect())
    }

    pub(super) fn get(&self, test: &'a Test) -> Option<&'a Test> {
        self.0.get(&(&*test.suite, &*test.name)).copied()
    }

    pub(super) fn has_passed(&self, test: &'a Test) -> bool {
        self.get(test)
            .is_some_and(|test| matches!(test.outcome, Outcome::Passed | Outcome::Flaky))
    }
}

/// As people would name it.
pub(in crate::evidence::verify) fn title(test: &Test) -> String {
    match (test.suite.as_str(), test.name.as_str()) {
        (only, "") | ("", only) => only.to_owned(),
        (suite, name) => format!("{suite} > {name}"),
    }
}

/// What a failure says, less what differs from run to run and from folder to folder.
pub(in crate::evidence::verify) fn gist(test: &Test) -> String {
    let words = test.message.split_whitespace();
    let words: Vec<_> = words
        .filter(|word| !word.contains(['/', '\\']))
        .take(40)
        .collect();
    without_noise(&words.join(" ")).into_owned()
}

/// The files of `tests`, if all have one. A test may need those before it in its file.
pub(in crate::evidence::verify) fn files_of(tests: &[Test]) -> Option<Vec<String>> {
    let files: BTreeSet<_> = tests.iter().map(|test| &test.suite).collect();
    let are_files = files
        .iter()
        .all(|file| is_file(file) && extension(file) != "go");
    are_files.then(|| files.into_iter().cloned().collect())
}

pub(in crate::evidence::verify) fn is_file(suite: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "go", "java", "rb",
    ];
    suite
        .rsplit_once('.')
        .is_some_and(|(_, ending)| ENDINGS.contains(&ending))
}

/// Whether `test` is the one in `source`, or a case of it.
pub(super) fn is_written_as(test: &Test, source: &TestText) -> bool {
    let stands_alone = |(at, name): (usize, &str)| {
        let before = &test.name[..at];
        let after = &test.name[at + name.len()..];
        (before.is_empty() || BEFORE.iter().any(|mark| before.ends_with(mark)))
            && (after.is_empty() || AFTER.iter().any(|mark| after.starts_with(mark)))
    };
    (test.suite == source.file || !is_file(&test.suite))
        && !source.name.is_empty()
        && test.name.match_indices(&source.name).any(stands_alone)
        && source
            .within
            .iter()
            .all(|outer| test.name.contains(outer) || test.suite.contains(outer))
}

/// How well the place of a Rust test fits `file`, where the higher is the better. It can only choose
/// between files, since `#[path]` puts a module anywhere.
pub(super) fn fit(test: &Test, file: &str) -> Option<usize> {
    if test.suite == file {
        return Some(0);
    }
    let (folder, _) = test.suite.rsplit_once('/')?;
    let inside = file.strip_prefix(folder)?.strip_prefix('/')?;
    let module = inside.strip_suffix(".rs")?.trim_end_matches("/mod");
    let prefix = module.replace('/', "::") + "::";
    test.name.starts_with(&prefix).then_some(prefix.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_matched_with_its_source_and_no_neighbour() {
        for (suite, name, file, own, expected) in [
            ("t.py", "Cart::test_sum[1-2]", "t.py", "test_sum", true),
            ("t.py", "test_sum_twice", "t.py", "test_sum", false),
            ("u.py", "test_sum", "t.py", "test_sum", false),
            ("a.test.js", "cart > adds", "a.test.js", "adds", true),
            ("a.test.js", "cart > adds two", "a.test.js", "adds", false),
            (
                "example.com/shop",
                "TestSum/empty",
                "sum_test.go",
                "TestSum",
                true,
            ),
            (
                "src/lib.rs",
                "cart::tests::sums",
                "src/cart.rs",
                "sums",
                true,
            ),
        ] {
            let test = Test {
                suite: suite.into(),
                name: name.into(),
                outcome: Outcome::Passed,
                message: String::new(),
                place: None,
            };
            let source = TestText {
                file: file.into(),
                name: own.into(),
                within: Vec::new(),
                line: 1,
                text: String::new(),
            };
            assert_eq!(is_written_as(&test, &source), expected, "{name}");
        }
    }
}
