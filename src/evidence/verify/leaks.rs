//! A secret file's value that a change has copied into another file.

use std::collections::BTreeMap;

use aho_corasick::AhoCorasick;
use loopgen_ir::Permissions;

use crate::base::error::{Error, Result};
use crate::base::git::{GitPath, Mode};
use crate::base::mask::{self, Mask};
use crate::evidence::trees::{Change, Snapshot, Trees};
use crate::project::Secrets;

/// Anything shorter turns up by chance.
const MIN_LENGTH: usize = 8;

/// The values in a project's secret files, each with the file that holds it.
pub(super) struct Values(BTreeMap<String, GitPath>);

impl Values {
    /// With a mask that hides them too.
    pub(super) fn read(trees: &Trees, permissions: &Permissions) -> (Self, Mask) {
        let secrets = Secrets::new(&trees.root, permissions);
        let mut files = BTreeMap::new();
        let mask = Mask::with(&trees.root, |file| {
            if secrets.pattern(file).is_none() {
                return Vec::new();
            }
            let path = GitPath::from_native(file.strip_prefix(trees.git.folder()).unwrap_or(file));
            let values = mask::values_in(file);
            files.insert(path, values.clone());
            values
        });
        let mut sources = BTreeMap::new();
        for (path, values) in files {
            sources.extend(values.into_iter().map(|value| (value, path.clone())));
        }
        (Self(sources), mask)
    }

    /// Says where each was copied to. One that the base has in the open is no secret.
    pub(super) fn copied(
        &self,
        trees: &Trees,
        base: &Snapshot,
        changes: &[Change],
    ) -> Result<Vec<String>> {
        let values: Vec<_> = self
            .0
            .iter()
            .filter(|(value, _)| value.len() >= MIN_LENGTH)
            .collect();
        if values.is_empty() {
            return Ok(Vec::new());
        }
        let search = AhoCorasick::new(values.iter().map(|(value, _)| value))
            .map_err(|error| Error::new(format!("cannot search for the secrets: {error}")))?;
        let is_source = |path: &GitPath| self.0.values().any(|source| source == path);
        let contents = trees.contents(changes.iter())?;
        let mut found = BTreeMap::new();
        for change in changes.iter().filter(|change| !is_source(&change.path)) {
            let Some(bytes) = change.new.as_ref().and_then(|new| contents.get(&new.id)) else {
                continue;
            };
            for hit in search
                .find_overlapping_iter(bytes)
                .filter(|hit| is_value(bytes, hit.range()))
            {
                found
                    .entry((hit.pattern(), &change.name))
                    .or_insert_with(|| {
                        memchr::memchr_iter(b'\n', &bytes[..hit.start()]).count() + 1
                    });
            }
        }
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let open = base
            .files
            .iter()
            .filter(|(path, object)| object.mode != Mode::Repository && !is_source(path));
        let ids: Vec<&str> = open.map(|(_, object)| object.id.as_str()).collect();
        for some in ids.chunks(1000) {
            for bytes in trees.scratch.read(some.iter().copied())?.values() {
                for known in search.find_overlapping_iter(bytes) {
                    found.retain(|(pattern, _), _| *pattern != known.pattern());
                }
            }
        }
        let places: BTreeMap<_, _> = found
            .into_iter()
            .rev()
            .map(|((pattern, name), line)| (name, (line, values[pattern].1)))
            .collect();
        let describe = |(name, (line, source))| {
            format!(
                "{name}:{line} holds a value from the secret file {}: take it out, and have the code load it",
                trees.name(source)
            )
        };
        Ok(places.into_iter().map(describe).collect())
    }
}

/// A password that is an ordinary word counts only where it stands as a value.
fn is_value(bytes: &[u8], found: std::ops::Range<usize>) -> bool {
    let before = bytes[..found.start].last();
    let after = bytes.get(found.end);
    let is_word = bytes[found].iter().all(u8::is_ascii_alphabetic);
    !is_word
        || before.is_some_and(|byte| b"=:\"'".contains(byte))
            && !after.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b' ')
}
