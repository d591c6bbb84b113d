//! Keeps the values of secret-looking variables, and of the project's secret files, out of
//! everything that is shown or stored.

mod files;
mod patterns;

use std::ffi::OsString;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;

pub(crate) use self::files::{has_credential, is_projects_own, names_in, values_in};
use self::patterns::{is_secret, url_passwords};
use crate::base::fs::Root;
use crate::base::memo::locked;
use crate::base::text::regex;

const MASK: &str = "***";
/// Anything shorter would match ordinary words.
const MIN_LENGTH: usize = 6;

/// A variable that a check loaded by itself and then printed.
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\b([A-Z][A-Z0-9_]*)=["']?([^\s"']{6,})"#));
/// Variables that a loop file says hold a key. Like the environment itself, they are the whole
/// process's.
static NAMED_KEYS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(crate) struct Mask {
    /// Several, only if there are more secrets than one searcher can hold.
    secrets: Vec<AhoCorasick>,
}

impl Mask {
    /// For the project as it is now. This reads its folders, so keep it for as long as a step
    /// lasts.
    pub(crate) fn of(root: &Root) -> Self {
        Self::with(root, |_| Vec::new())
    }

    /// The same, and for the secrets that `more` finds. It is shown each of the project's own files.
    pub(crate) fn with(root: &Root, more: impl FnMut(&Path) -> Vec<String>) -> Self {
        let secrets = files::secrets_in(root, more);
        let text = |os: OsString| os.to_string_lossy().into_owned();
        Self::new(
            std::env::vars_os().map(|(name, value)| (text(name), text(value))),
            secrets,
        )
    }

    /// From now on, the variable `name` is a secret whatever it looks like.
    pub(crate) fn always_hide(name: &str) {
        locked(&NAMED_KEYS).push(name.to_owned());
    }

    fn new(variables: impl Iterator<Item = (String, String)>, mut secrets: Vec<String>) -> Self {
        let named = locked(&NAMED_KEYS);
        for (name, value) in variables {
            if is_secret(&name) || named.contains(&name) {
                // Output is masked a line at a time, so each line of a key is a secret of its own.
                secrets.extend(value.lines().map(|line| line.trim().to_owned()));
            }
            secrets.extend(url_passwords(&value).map(|password| password.as_str().to_owned()));
        }
        secrets.retain(|secret| secret.len() >= MIN_LENGTH);
        secrets.sort_unstable();
        secrets.dedup();
        Self {
            secrets: searchers(&secrets),
        }
    }

    pub(crate) fn apply(&self, text: &str) -> String {
        let mut masked = String::new();
        let mut done = 0;
        for (start, end) in self.spans(text) {
            // Secrets that overlap become one mask, so that no part of either shows.
            if start >= done {
                masked.extend([&text[done..start], MASK]);
            }
            done = done.max(end);
        }
        masked + &text[done..]
    }

    /// Where the start of an unfinished line can be cut off without cutting through a secret.
    pub(crate) fn safe_cut(&self, text: &str) -> usize {
        let longest = self
            .secrets
            .iter()
            .map(AhoCorasick::max_pattern_len)
            .max()
            .unwrap_or(0);
        let cut = text.floor_char_boundary(text.len().saturating_sub(longest));
        self.spans(text)
            .into_iter()
            .rev()
            .fold(
                cut,
                |cut, (start, end)| if start < cut && cut < end { start } else { cut },
            )
    }

    /// Where the secrets in `text` start and end, in order.
    fn spans(&self, text: &str) -> Vec<(usize, usize)> {
        let known = self
            .secrets
            .iter()
            .flat_map(|secrets| secrets.find_overlapping_iter(text));
        let mut spans: Vec<_> = known.map(|found| (found.start(), found.end())).collect();
        if text.contains('=') {
            let values = ASSIGNMENT
                .captures_iter(text)
                .filter(|found| is_secret(&found[1]))
                .filter_map(|found| found.get(2))
                .filter(|value| !value.as_str().starts_with('$'));
            spans.extend(values.map(|value| (value.start(), value.end())));
        }
        spans.extend(url_passwords(text).map(|password| (password.start(), password.end())));
        spans.sort_unstable();
        spans
    }
}

fn searchers(secrets: &[String]) -> Vec<AhoCorasick> {
    match AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(secrets)
    {
        Ok(searcher) => vec![searcher],
        Err(_) if secrets.len() > 1 => secrets
            .chunks(secrets.len().div_ceil(2))
            .flat_map(searchers)
            .collect(),
        Err(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(variables: &[(&str, &str)]) -> Mask {
        Mask::new(
            variables
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_string())),
            Vec::new(),
        )
    }

    #[test]
    fn secrets_go_and_ordinary_values_stay() {
        let mask = mask(&[
            ("npm_token", "abcdef12"),
            ("DEPLOY_KEY", "ef123456\nsecond-line"),
            ("DATABASE_URL", "postgres://app:hunter22@db/shop"),
            ("SSH_AUTH_SOCK", "/run/agent"),
            ("GIT_AUTHOR_NAME", "Somebody"),
            ("PWD", "/home/shop"),
        ]);
        assert_eq!(
            mask.apply("abcdef123456, second-line, hunter22"),
            "***, ***, ***"
        );
        assert_eq!(
            mask.apply("/run/agent Somebody /home/shop"),
            "/run/agent Somebody /home/shop"
        );
    }

    #[test]
    fn a_secret_that_only_the_check_knew_is_masked_by_its_form() {
        let text = "API_KEY='s3cr3t-value' MODE=production TOKEN=$FROM_ENV redis://:pw@cache";
        assert_eq!(
            mask(&[]).apply(text),
            "API_KEY='***' MODE=production TOKEN=$FROM_ENV redis://:***@cache"
        );
    }

    #[test]
    fn a_long_line_is_never_cut_through_a_secret() {
        let mask = mask(&[("TOKEN", "abcdefgh")]);
        assert_eq!(
            ["....abcdefgh..", "..........abcd"].map(|text| mask.safe_cut(text)),
            [4, 6]
        );
    }
}
