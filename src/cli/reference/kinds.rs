//! The kinds of failure and of finding, from the comments on the two types that name them.

use serde::de::DeserializeOwned;

use super::page::{assert_page, code, table};
use crate::evidence::ledger::{FailureKind, WeakeningKind};

const SOURCE: &str = include_str!("../../evidence/ledger/kinds.rs");

#[test]
fn the_kinds_of_failure_are_current() {
    let body = format!(
        "These are the values of `failures[].kind`, in `loopgen run --json` and in \
         [the ledger](ledger.md).\n{}",
        sections::<FailureKind>("FailureKind")
    );
    assert_page("failure-kinds", "Kinds of failure", &body);
}

#[test]
fn the_kinds_of_finding_are_current() {
    let body = format!(
        "These are the values of `weakening[].kind`, in `loopgen run --json` and in \
         [the ledger](ledger.md). [Findings](findings.md) says how they are found.\n{}",
        sections::<WeakeningKind>("WeakeningKind")
    );
    assert_page("finding-kinds", "Kinds of finding", &body);
}

/// A table for each group of the enum's variants.
fn sections<Kind>(name: &str) -> String
where
    Kind: DeserializeOwned + std::fmt::Debug,
{
    let (_, rest) = SOURCE.split_once(&format!("enum {name} {{")).unwrap();
    let (variants, _) = rest.split_once("#[serde(untagged)]").unwrap();
    let section = |group: &str| {
        let (heading, lines) = group.split_once(".\n").unwrap();
        let mut comment = Vec::new();
        let mut rows = Vec::new();
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Some(text) = line.strip_prefix("/// ") {
                comment.push(text);
                continue;
            }
            let variant = line.trim_end_matches(',');
            assert!(!comment.is_empty(), "{name}::{variant} needs a doc comment");
            rows.push([code(&stored::<Kind>(variant)), comment.join(" ")]);
            comment.clear();
        }
        format!("\n## {heading}\n\n{}", table(["Kind", "Meaning"], rows))
    };
    variants.split(" // ").skip(1).map(section).collect()
}

/// The word that a variant is stored as.
fn stored<Kind: DeserializeOwned + std::fmt::Debug>(variant: &str) -> String {
    let word_start = regex::Regex::new(r"\B[A-Z]").unwrap();
    let word = word_start.replace_all(variant, "-$0").to_lowercase();
    let read: Kind = serde_json::from_value(word.as_str().into()).unwrap();
    assert_eq!(format!("{read:?}"), variant);
    word
}
