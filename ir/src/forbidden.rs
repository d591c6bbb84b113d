//! Forbidden paths: lists of gitignore patterns that add up, and the matcher that every guard
//! shares.

use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use crate::names::check_typography;

/// Changing this list changes what existing files mean.
const USUAL: &[&str] = &[
    ".env",
    ".env.*",
    "!.env.example",
    "!.env.sample",
    "!.env.template",
    "/secrets/",
    "*.pem",
    "*.key",
    "credentials.json",
    "id_rsa",
    "id_ed25519",
];

/// Lists of gitignore patterns. A path is forbidden if any one list forbids it, so a `!` exception
/// narrows only its own list, and adding a list can never allow more.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ForbiddenPaths(Vec<Vec<String>>);

impl ForbiddenPaths {
    /// The usual secrets, which are forbidden when a loop file does not say.
    pub fn usual() -> Self {
        Self(vec![USUAL.iter().map(ToString::to_string).collect()])
    }

    /// Adds a list, unless it is empty or already there.
    pub(crate) fn add(&mut self, list: &[String]) {
        if !list.is_empty() && !self.0.iter().any(|known| known == list) {
            self.0.push(list.to_vec());
        }
    }

    /// Adds every list of `other`.
    pub(crate) fn extend(&mut self, other: &Self) {
        other.0.iter().for_each(|list| self.add(list));
    }

    /// The patterns as they were written.
    pub fn lists(&self) -> &[Vec<String>] {
        &self.0
    }

    /// What matches paths against them.
    pub fn guard(&self) -> PathGuard {
        let rules = |list: &Vec<String>| list.iter().map(|it| Rule::new(it)).collect();
        PathGuard(self.0.iter().map(rules).collect())
    }
}

/// Matches paths against [`ForbiddenPaths`].
#[derive(Clone, Debug)]
pub struct PathGuard(Vec<Vec<Rule>>);

/// Most paths are nothing like most patterns, and a hook should not wait for a matcher to learn that.
#[derive(Clone, Debug)]
struct Rule {
    written: String,
    pattern: String,
    /// Some text that a path must hold to match.
    clue: String,
    /// Those of the clue. A path that lacks one need not be searched.
    letters: u128,
    matcher: OnceLock<Option<Gitignore>>,
}

impl Rule {
    fn new(written: &str) -> Self {
        let pattern = normalise(written);
        let body = pattern.strip_prefix('!').unwrap_or(&pattern);
        let plain = body.split(['[', '{', '\\']).next().unwrap_or_default();
        let clue = plain.split(['*', '?', '/']).max_by_key(|run| run.len());
        Self {
            written: written.to_owned(),
            clue: clue.unwrap_or_default().to_owned(),
            letters: letters(clue.unwrap_or_default()),
            pattern,
            matcher: OnceLock::new(),
        }
    }

    fn is_exception(&self) -> bool {
        self.pattern.starts_with('!')
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        if !path.contains(&self.clue) {
            return false;
        }
        // Such as `.env.*`, which would take a regular expression.
        if self.pattern.strip_suffix('*') == Some(&self.clue) {
            let name = path.rsplit('/').next().unwrap_or(path);
            return name.starts_with(&self.clue);
        }
        let compile = || {
            let mut builder = GitignoreBuilder::new(".");
            builder.add_line(None, &self.pattern).ok()?.build().ok()
        };
        match self.matcher.get_or_init(compile) {
            Some(matcher) => !matcher.matched(path, is_folder).is_none(),
            // A pattern that does not compile forbids all that it might.
            None => !self.is_exception(),
        }
    }
}

impl PathGuard {
    /// The pattern that forbids `path`, which is relative to the project, uses `/`, and ends in `/`
    /// if it is a folder.
    ///
    /// Case is ignored. As in git, nothing below a forbidden folder can be excepted.
    pub fn forbids(&self, path: &str) -> Option<&str> {
        let path = path.to_lowercase();
        let letters = letters(&path);
        let has_clue = |rule: &Rule| rule.letters & !letters == 0 && path.contains(&rule.clue);
        if !self.0.iter().flatten().any(has_clue) {
            return None;
        }
        let folders = path.match_indices('/').map(|(end, _)| (&path[..end], true));
        let file = (!path.ends_with('/')).then_some((path.as_str(), false));
        folders.chain(file).find_map(|(prefix, is_folder)| {
            self.0.iter().find_map(|list| {
                let last = list.iter().rfind(|rule| rule.matches(prefix, is_folder))?;
                (!last.is_exception()).then_some(last.written.as_str())
            })
        })
    }
}

/// Refuses patterns that gitignore syntax would accept and then silently never match.
pub fn check_pattern(pattern: &str) -> Result<(), String> {
    let body = pattern.strip_prefix('!').unwrap_or(pattern);
    if body.trim().is_empty() || body.contains(char::is_control) {
        return Err("write one gitignore pattern on one line".into());
    }
    if pattern.starts_with('#') {
        return Err(
            "in gitignore syntax this is a comment; write `\\#` for a name that starts with `#`"
                .into(),
        );
    }
    if body.starts_with("./") || body.starts_with("~/") || body.split('/').any(|part| part == "..")
    {
        return Err(
            "patterns are relative to the project: start with `/` for its root, and leave out `.` \
             and `..`"
                .into(),
        );
    }
    if body
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0] == b'\\' && pair[1].is_ascii_alphanumeric())
    {
        return Err("separate folders with `/`, on Windows too".into());
    }
    if body
        .match_indices(", ")
        .any(|(at, _)| !body[..at].ends_with('\\'))
    {
        return Err(
            "give each pattern as an item of its own; write `\\,` for a comma in a name".into(),
        );
    }
    if body.starts_with('^') || body.ends_with('$') && (body.contains("\\.") || body.contains(".*"))
    {
        return Err(
            "write a gitignore pattern, such as `*.pem`, and not a regular expression".into(),
        );
    }
    if body.starts_with(char::is_whitespace) {
        return Err("remove the space at its start".into());
    }
    check_typography(body)?;
    GitignoreBuilder::new("")
        .add_line(None, &normalise(pattern))
        .map(drop)
        .map_err(|error| error.to_string())
}

/// The matcher folds ASCII only, so case is folded here, for patterns and paths alike.
fn normalise(pattern: &str) -> String {
    let pattern = if pattern.ends_with("\\ ") {
        pattern
    } else {
        pattern.trim_end()
    };
    pattern.to_lowercase()
}

/// A bit for each byte that `text` has.
fn letters(text: &str) -> u128 {
    text.bytes().fold(0, |all, byte| all | 1 << (byte % 128))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guard(lists: &[&[&str]]) -> PathGuard {
        let mut paths = ForbiddenPaths::default();
        for list in lists {
            paths.add(&list.iter().map(ToString::to_string).collect::<Vec<_>>());
        }
        paths.guard()
    }

    #[test]
    fn the_defaults_cover_secrets_and_spare_source() {
        let guard = ForbiddenPaths::usual().guard();
        for path in [
            ".env",
            "a/b/.ENV",
            "a\nb/.env.local",
            "secrets/x/y",
            "secrets/",
            "tls/a\n.pem",
            ".env/x",
        ] {
            assert!(guard.forbids(path).is_some(), "{path}");
        }
        for path in [
            ".env.example",
            "src/credentials.rs",
            "pkg/secrets/store.go",
            "secrets",
            "environment.ts",
        ] {
            assert_eq!(guard.forbids(path), None, "{path}");
        }
    }

    #[test]
    fn an_exception_narrows_only_its_own_list() {
        assert_eq!(
            guard(&[&[".env"], &["!.env"]]).forbids(".env"),
            Some(".env")
        );
    }

    #[test]
    fn nothing_below_a_forbidden_folder_is_excepted() {
        assert_eq!(
            guard(&[&["vault/", "!*.md"]]).forbids("vault/a.md"),
            Some("vault/")
        );
    }

    #[test]
    fn case_is_ignored_beyond_ascii_and_the_pattern_is_named_as_written() {
        assert_eq!(guard(&[&["Clés/"]]).forbids("CLÉS/a"), Some("Clés/"));
    }
}
