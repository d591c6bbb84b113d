//! Untracked bulk that is some tool's output, and is not worth reading at every run.
//!
//! Once it is committed it is no longer bulk, so the merge gate reads all of it.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;

use super::edit::Edit;
use super::paths::{Layout, is_source};
use super::settings::holds_settings;
use crate::base::path::{extension, file_name};
use crate::evidence::trees::{Change, Trees};

/// This many are read all the same, to stand for the rest.
const SAMPLE: usize = 200;
/// No tool takes code from a file with one of these endings.
const DATA: &str = "bin csv d dat gif gz html info jpeg jpg json jsonl log map md ndjson o parquet \
                    pdf png svg tsv txt webp xml zip";

/// The changes that are to be read, and those that may be left.
pub(super) fn divide<'a>(
    trees: &Trees,
    changes: &'a [Change],
    layout: &Layout,
) -> (Vec<&'a Change>, Vec<&'a Change>) {
    let endings: HashSet<_> = DATA.split(' ').collect();
    let is_output = |Change { name, old, new, .. }: &Change| {
        old.is_none()
            && (new.as_ref()).is_some_and(|new| trees.scratch.is_left_on_disk(new))
            && endings.contains(extension(name))
            && !holds_settings(name)
            && !layout.may_be_for_tests(name)
    };
    let mut seen = 0;
    changes.iter().partition(|change| {
        let is_output = is_output(change);
        seen += usize::from(is_output);
        !is_output || seen <= SAMPLE
    })
}

/// Those of `output` that changed code names, and so may be its data.
pub(super) fn named<'a>(output: Vec<&'a Change>, edits: &[Edit]) -> Vec<&'a Change> {
    let sources = edits.iter().filter(|edit| is_source(&edit.name));
    let texts: Vec<_> = sources.filter_map(|edit| edit.new.as_deref()).collect();
    if output.is_empty() || texts.is_empty() {
        return Vec::new();
    }
    let Ok(search) = AhoCorasick::new(output.iter().map(|change| file_name(&change.name))) else {
        return output;
    };
    let hits = texts
        .iter()
        .flat_map(|text| search.find_overlapping_iter(text));
    let hits: BTreeSet<_> = hits.map(|hit| hit.pattern().as_usize()).collect();
    hits.into_iter().map(|at| output[at]).collect()
}
