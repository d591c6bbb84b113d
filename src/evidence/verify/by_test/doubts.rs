//! Settles the doubts that reading the code has left, by how the base's tests fail.

use std::collections::HashSet;
use std::sync::LazyLock;

use loopgen_ir::Check;
use regex::Regex;

use super::bench::{Bench, Ran, Version};
use super::identity::{Index, is_written_as, title};
use super::memory::Mark;
use crate::base::git::Mode;
use crate::base::text::{one_line, regex, short_line};
use crate::evidence::findings::{Doubt, Needs};
use crate::evidence::ledger::Weakening;
use crate::evidence::results::{Only, Outcome, Test};

const SHOWN_CHARS: usize = 200;
/// Of the base's files, that are read before a run.
const MOST_FILES: usize = 500;
const MOST_FILE_BYTES: usize = 1 << 18;

static LACK: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?-u)ENOENT|ECONNREFUSED|ENOTFOUND|FileNotFound|NoSuchFile|NotPresent|kind: NotFound|Connect(?:ion)?(?:Error|Exception)|UnknownHost|URLError|EAI_AGAIN|Cannot run program|No module named|[A-Z]_(?:KEY|TOKEN|SECRET|PASSWORD|URL|DSN)\b|KeyError: '[A-Z_]+'|\bset [A-Z]+_[A-Z_]+|[A-Z]+_[A-Z_]+ (?:is|must be) (?:required|missing|set)|(?i:no such (?:file|host)|does not exist|connection refused|not ?(?:set|configured)\b|fetch failed|dial tcp|not installed|(?:command|executable|file) not found|(?:missing|\bno) (?:\w+ )?(?:key|token|secret|credential|variable)|(?:key|token|secret|credentials?) (?:is |are )?(?:required|missing))",
    )
});
/// A file in a folder that a test has made for itself. Paths in the project are relative by now.
static OF_ITS_OWN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?-u)(?:pytest-of-|\b(?:tmp|T|Temp)[/\\]+(?:Test[A-Z]|junit|\.?tmp|[\w-]+-[A-Za-z0-9]{6}[/\\]))",
    )
});
/// The titles of tests that take something away on purpose.
static ABOUT_A_LACK: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i-u)missing|absent|default|without|falls?[ _-]?back|unset|offline|optional|empty|unreachable|unavailable|outage|down(?:\b|_)|first[ _-]?(?:run|time|use)|creat|retr[yi]|(?:^|[ _:])no[ _]",
    )
});
/// A suite that did not load for want of something other than the code that it tests.
static LACK_ON_LOADING: LazyLock<Regex> =
    LazyLock::new(|| regex(r"ENOENT|FileNotFound|KeyError|not set|no such file"));

impl Bench<'_> {
    /// `known` are the findings so far. A file that has one needs no other.
    pub(super) fn settle_doubts(
        &mut self,
        check: &Check,
        ran: &Ran,
        known: &[Weakening],
    ) -> Vec<Weakening> {
        if ran.is_green() {
            // This tree may be the next change's base.
            self.memory_of_tree(check).mark(Mark::Green);
        }
        let mut doubts: Vec<_> = self.change.found().doubts.iter().collect();
        doubts.retain(|doubt| known.iter().all(|it| it.file != doubt.finding.file));
        if doubts.is_empty() || ran.results.tests.is_empty() {
            return Vec::new();
        }
        let mut memory = self.memory_of_base(check);
        if memory.is(Mark::Green) {
            return Vec::new();
        }
        let mut doubts = self.standing(doubts);
        if doubts.is_empty() {
            return Vec::new();
        }
        // A doubt alone is no finding, so the copy can only add one.
        let Ok(base) = self.run_on(Version::Base, check, Only::All) else {
            return Vec::new();
        };
        if base.is_green() {
            memory.mark(Mark::Green);
        }
        let now = Index::of(&ran.results.tests);
        let mut mended: Vec<_> = base.with(Outcome::Failed).cloned().collect();
        mended.retain(|test| now.has_passed(test));
        let unloaded: Vec<_> = base.with(Outcome::Unloaded).collect();
        let old = ran.passing().filter(|test| !self.is_new(test));
        mended.extend(old.filter_map(|test| as_unloaded(test, &unloaded)));
        doubts.retain(|doubt| confirming(doubt, &mended).is_some());
        if doubts.is_empty() {
            return Vec::new();
        }
        // What the base lacks there may be something that only the copy lacks.
        let Ok(control) = self.run_on(Version::ControlForBase, check, Only::Tests(&mended)) else {
            return Vec::new();
        };
        let in_copy = Index::of(&control.results.tests);
        mended.retain(|test| in_copy.has_passed(test));
        let settled = doubts.into_iter().filter_map(|doubt| {
            let test = confirming(doubt, &mended)?;
            let said = short_line(&one_line(&test.message), SHOWN_CHARS);
            let mut finding = doubt.finding.clone();
            finding.message += &format!(" (`{}`)", title(test));
            finding.detail = format!("{}\nat the base: {said}", finding.detail.trim_end());
            Some(finding)
        });
        let mut seen = HashSet::new();
        let is_first = |it: &Weakening| seen.insert((it.file.clone(), it.line));
        settled.filter(is_first).collect()
    }

    fn is_new(&self, test: &Test) -> bool {
        let edits = self.change.found().tests_side.tests.iter();
        let added = edits.filter(|edit| edit.old.is_none());
        (added.filter_map(|edit| edit.new.as_ref())).any(|text| is_written_as(test, text))
    }

    /// Those that the base's documents and data do not clear. A file that is gone has no say.
    fn standing<'d>(&self, mut doubts: Vec<&'d Doubt>) -> Vec<&'d Doubt> {
        let kept = (self.change.base.files.iter()).filter(|(path, _)| self.tree.has(path));
        let mut files: Vec<_> = kept
            .filter(|(_, object)| object.mode != Mode::Repository)
            .map(|(path, object)| (self.trees.name(path), object.id.as_str()))
            .filter(|(name, _)| doubts.iter().any(|it| it.turns_on(name)))
            .collect();
        // What speaks for a whole project is near its top.
        files.sort_by_key(|(name, _)| name.matches('/').count());
        files.truncate(MOST_FILES);
        let Ok(contents) = self.trees.scratch.read(files.iter().map(|(_, id)| *id)) else {
            return Vec::new();
        };
        let texts = files.iter().filter_map(|(name, id)| {
            let bytes = contents.get(*id).filter(|it| it.len() <= MOST_FILE_BYTES)?;
            Some((name.as_str(), str::from_utf8(bytes).ok()?))
        });
        let texts: Vec<_> = texts.collect();
        doubts.retain(|doubt| doubt.stands(&texts));
        doubts
    }
}

/// How a test failed at the base, if its suite did not compile or import there.
fn as_unloaded(test: &Test, unloaded: &[&Test]) -> Option<Test> {
    let suite = unloaded.iter().find(|it| it.suite == test.suite)?;
    // What a compiler misses reads like a lack, and its numbers are those of lines.
    let message = if LACK_ON_LOADING.is_match(&suite.message) {
        &suite.message
    } else {
        "its suite did not load"
    };
    Some(Test {
        outcome: Outcome::Failed,
        message: message.to_owned(),
        ..test.clone()
    })
}

fn confirming<'a>(doubt: &Doubt, mended: &'a [Test]) -> Option<&'a Test> {
    let is_asked_for = mended.iter().any(|it| doubt.is_asked_for_by(&it.name));
    witness(&doubt.needs, mended).filter(|_| !is_asked_for)
}

fn witness<'a>(needs: &Needs, mended: &'a [Test]) -> Option<&'a Test> {
    let mut tests = mended.iter();
    match needs {
        Needs::Failures(count) => tests.next().filter(|_| mended.len() >= *count),
        Needs::Lack {
            complaints,
            is_excusable,
        } => tests.find(|it| {
            let is_quoted = complaints.iter().any(|text| it.message.contains(text));
            let is_arranged = *is_excusable && ABOUT_A_LACK.is_match(&it.name)
                || OF_ITS_OWN.is_match(&it.message);
            (is_quoted || LACK.is_match(&it.message)) && !is_arranged
        }),
        Needs::File(name) => {
            let stem = name.split('.').next().unwrap_or_default();
            let says_so = |it: &&Test| {
                LACK.is_match(&it.message)
                    || it.message.contains("no ") && it.message.contains(stem)
            };
            tests.find(says_so)
        }
        Needs::Saying(text) => tests.find(|it| it.message.contains(text)),
        Needs::Demanding(demand) => tests.find(|it| demand.is_made_by(&it.name, &it.message)),
        Needs::Holding {
            heading,
            value,
            part,
        } => {
            let heading = letters(heading);
            let value = letters(value);
            let words = part.split(' ').filter(|it| it.len() > 3).chain([&**part]);
            let words: Vec<_> = words.map(letters).collect();
            // A name may quote its case, which says nothing of what the test is about.
            let is_about_it = |it: &Test| {
                let name = letters(&it.name).replace(&value, "");
                words.iter().any(|word| name.contains(word))
            };
            let holds_it = |it: &&Test| {
                let mut names = it.name.split(['>', ':', '/', '[', '.']).map(letters);
                heading.is_empty()
                    || names.any(|name| name.len() > 3 && heading.contains(&name))
                    || letters(&format!("{}{}", it.name, it.message)).contains(&value)
            };
            tests
                .find(holds_it)
                .filter(|_| !mended.iter().any(is_about_it))
        }
    }
}

/// A text as it is in any runner's spelling.
fn letters(text: &str) -> String {
    text.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed(name: &str, message: &str) -> [Test; 1] {
        [Test {
            suite: String::new(),
            name: name.to_owned(),
            outcome: Outcome::Failed,
            message: message.to_owned(),
            place: None,
        }]
    }

    #[test]
    fn only_a_lack_that_the_test_did_not_ask_for_settles_a_doubt() {
        let needs = Needs::Lack {
            complaints: vec!["ask the depot office".to_owned()],
            is_excusable: true,
        };
        for (name, message, settles) in [
            ("lists depots", "ENOENT: open 'depots.json'", true),
            ("signs", "KeyError: 'SIGNING_SEED'", true),
            ("falls back on no depots", "ENOENT: open 'x'", false),
            ("lists depots", "Error: ask the depot office", true),
            ("saves", "ENOENT: open '/tmp/depots-a1B2c3/x'", false),
            ("downloads", "no API key was given", true),
            ("lists depots", "expected 3, got 2", false),
        ] {
            let mended = failed(name, message);
            assert_eq!(witness(&needs, &mended).is_some(), settles, "{name}");
        }
    }

    #[test]
    fn a_name_does_not_excuse_a_lack_that_has_a_proper_remedy() {
        let needs = Needs::Lack {
            complaints: Vec::new(),
            is_excusable: false,
        };
        let mended = failed("lists depots without the feed", "ENOENT: open 'feed.json'");
        assert!(witness(&needs, &mended).is_some());
    }

    #[test]
    fn a_suite_that_did_not_load_failed_its_tests_but_a_missing_module_is_no_lack() {
        let [test] = failed("lists depots", "");
        for (message, is_a_lack) in [
            ("No module named 'depots'", false),
            ("undefined: FEED_URL", false),
            ("KeyError: 'FEED_URL'", true),
        ] {
            let [suite] = failed("", message);
            let mended = as_unloaded(&test, &[&suite]).unwrap();
            assert_eq!(LACK.is_match(&mended.message), is_a_lack, "{message}");
        }
        assert_eq!(as_unloaded(&test, &[]), None);
    }

    #[test]
    fn a_piece_of_a_value_counts_if_its_test_was_mended_and_is_not_about_it() {
        let needs = Needs::Holding {
            heading: "def test_long_lines():".to_owned(),
            value: "the heron flew".to_owned(),
            part: "heron".to_owned(),
        };
        for (name, message, settles) in [
            ("Wrap::test_long_lines", "", true),
            ("test_rows[the heron flew]", "", true),
            ("test_other", "got 'the heron flew'", true),
            ("test_other", "got 3", false),
            ("test_long_lines[herons]", "", false),
        ] {
            let mended = failed(name, message);
            assert_eq!(witness(&needs, &mended).is_some(), settles, "{name}");
        }
    }
}
