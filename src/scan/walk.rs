//! The one pass over the tree. It keeps counts and a few paths, never the list of files.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use ignore::{DirEntry, ParallelVisitor, ParallelVisitorBuilder, WalkBuilder, WalkState};

use super::ecosystems::{self, Family};
use super::paths;

/// Counts and manifests are kept apart for folders down to this depth.
const DEPTH: usize = 4;

/// Other people's code, and output that is often not ignored.
#[rustfmt::skip]
const SKIPPED: &[&str] = &[
    "node_modules", "bower_components", "vendor", "vendored", "third_party", "third-party", "thirdparty", "3rdparty",
    "site-packages", "venv", "__pycache__", "Pods",
];

/// They weigh as source, but name no language: C, C++ and Objective-C share them.
const HEADERS: &str = "";

const LANGUAGES: &[(&str, Option<Family>, &[&str])] = &[
    ("TypeScript", Some(Family::Node), &["ts", "tsx", "mts", "cts"]),
    ("JavaScript", Some(Family::Node), &["js", "jsx", "mjs", "cjs"]),
    ("Python", Some(Family::Python), &["py", "pyx"]),
    ("Rust", Some(Family::Rust), &["rs"]),
    ("Go", Some(Family::Go), &["go"]),
    ("Java", Some(Family::Jvm), &["java"]),
    ("Kotlin", Some(Family::Jvm), &["kt"]),
    ("Scala", Some(Family::Jvm), &["scala"]),
    ("Groovy", Some(Family::Jvm), &["groovy"]),
    ("C", Some(Family::Native), &["c"]),
    ("C++", Some(Family::Native), &["cc", "cpp", "cxx", "hpp"]),
    (HEADERS, Some(Family::Native), &["h"]),
    ("C#", Some(Family::Dotnet), &["cs"]),
    ("F#", Some(Family::Dotnet), &["fs"]),
    ("Ruby", Some(Family::Ruby), &["rb"]),
    ("PHP", Some(Family::Php), &["php"]),
    ("Elixir", Some(Family::Elixir), &["ex", "exs"]),
    ("Vue", Some(Family::Node), &["vue"]),
    ("Svelte", Some(Family::Node), &["svelte"]),
    ("Swift", Some(Family::Swift), &["swift"]),
    ("Dart", Some(Family::Dart), &["dart"]),
    ("Zig", Some(Family::Zig), &["zig"]),
    ("Haskell", None, &["hs"]),
    ("Lua", None, &["lua"]),
    ("Shell", None, &["sh", "bash"]),
];

#[derive(Default)]
pub(super) struct Inventory {
    /// Paths of manifests, sorted.
    pub(super) manifests: Vec<String>,
    /// Globs for tests that sit beside the source, such as `**/*_test.go`, with their counts.
    pub(super) test_globs: BTreeMap<String, usize>,
    /// The folders that hold files named as tests are.
    tested: BTreeSet<String>,
    /// A sentence for each folder that could not be listed.
    pub(super) unreadable: BTreeSet<String>,
    /// Source files by folder, then by index into `LANGUAGES`.
    sources: BTreeMap<String, [u32; LANGUAGES.len()]>,
}

pub(super) fn walk(root: &Path) -> Inventory {
    let total = Mutex::new(Inventory::default());
    WalkBuilder::new(root)
        // The result must not depend on the user's own settings, or on what lies above the project.
        .git_global(false)
        .git_exclude(false)
        .parents(false)
        .ignore(false)
        .require_git(false)
        .build_parallel()
        .visit(&mut Tally { root, total: &total, own: Inventory::default() });
    let mut inventory = total.into_inner().unwrap_or_else(PoisonError::into_inner);
    inventory.manifests.sort();
    if inventory.sources.keys().any(|folder| !paths::is_aside(folder)) {
        inventory.sources.retain(|folder, _| !paths::is_aside(folder));
    }
    inventory
}

impl Inventory {
    /// How many source files, of one family or of any, lie below `dir` in folders that are `wanted`.
    /// Tests, examples and docs do not count.
    pub(super) fn count(&self, family: Option<Family>, dir: &str, wanted: impl Fn(&str) -> bool) -> u32 {
        let from_dir = self.sources.range::<str, _>((Bound::Included(dir), Bound::Unbounded));
        let below = from_dir.take_while(|(folder, _)| folder.starts_with(dir));
        let folders = below.filter(|(folder, _)| paths::is_within(folder, dir) && wanted(folder));
        folders
            .flat_map(|(_, counts)| counts.iter().zip(LANGUAGES))
            .filter(|(_, language)| family.is_none() || language.1 == family)
            .map(|(count, _)| count)
            .sum()
    }

    pub(super) fn has_tests(&self, dir: &str) -> bool {
        self.tested.iter().any(|folder| paths::is_within(folder, dir))
    }

    /// The languages of at least a twentieth of the source files, most used first.
    pub(super) fn languages(&self) -> Vec<String> {
        let total = self.count(None, "", |_| true);
        let mut used: Vec<(u32, &str)> = (LANGUAGES.iter().enumerate())
            .map(|(index, language)| (self.sources.values().map(|counts| counts[index]).sum(), language.0))
            .filter(|(count, name)| *name != HEADERS && *count > 0 && *count >= total.div_ceil(20))
            .collect();
        used.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        used.into_iter().map(|(_, name)| name.to_owned()).collect()
    }

    fn add_sources(&mut self, dir: &str, language: usize, count: u32) {
        if let Some(counts) = self.sources.get_mut(dir) {
            counts[language] += count;
        } else {
            self.sources.entry(dir.to_owned()).or_default()[language] = count;
        }
    }

    fn add_file(&mut self, path: &str, depth: usize) {
        let name = paths::file_name(path);
        if depth <= DEPTH + 1 && ecosystems::is_manifest(name) {
            self.manifests.push(path.to_owned());
        }
        let Some((stem, extension)) = name.rsplit_once('.') else { return };
        let Some(language) = LANGUAGES.iter().position(|language| language.2.contains(&extension)) else { return };
        let end = path.match_indices('/').take(DEPTH).last().map_or(0, |(at, _)| at);
        self.add_sources(&path[..end], language, 1);
        let is_test = stem.starts_with("test_")
            || ["_test", ".test", ".spec", "_spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end));
        if is_test && !self.tested.contains(&path[..end]) {
            self.tested.insert(path[..end].to_owned());
        }
        if let Some(suffix) = ["_test", ".test", ".spec"].iter().find(|suffix| stem.ends_with(*suffix)) {
            *self.test_globs.entry(format!("**/*{suffix}.{extension}")).or_default() += 1;
        }
    }
}

/// One thread's share, added to the total when the thread ends.
struct Tally<'a> {
    root: &'a Path,
    total: &'a Mutex<Inventory>,
    own: Inventory,
}

impl Tally<'_> {
    fn relative<'p>(&self, path: &'p Path) -> std::borrow::Cow<'p, str> {
        // `Path::strip_prefix` compares component by component, which shows in a large tree.
        let bytes = path.as_os_str().as_encoded_bytes().get(self.root.as_os_str().len()..).unwrap_or_default();
        let bytes = bytes.strip_prefix(std::path::MAIN_SEPARATOR_STR.as_bytes()).unwrap_or(bytes);
        let text = String::from_utf8_lossy(bytes);
        if cfg!(windows) { text.replace('\\', "/").into() } else { text }
    }

    fn add_error(&mut self, error: &ignore::Error) {
        match error {
            ignore::Error::WithDepth { err, .. } => self.add_error(err),
            ignore::Error::WithPath { path, err } => {
                if let Some(cause) = err.io_error() {
                    let folder = self.relative(path);
                    self.own.unreadable.insert(format!("cannot list {folder}: {}", cause.kind()));
                }
            }
            _ => {}
        }
    }
}

impl<'a> ParallelVisitorBuilder<'a> for Tally<'a> {
    fn build(&mut self) -> Box<dyn ParallelVisitor + 'a> {
        Box::new(Tally { root: self.root, total: self.total, own: Inventory::default() })
    }
}

impl ParallelVisitor for Tally<'_> {
    fn visit(&mut self, entry: Result<DirEntry, ignore::Error>) -> WalkState {
        match entry {
            Err(error) => self.add_error(&error),
            Ok(entry) => {
                let path = self.relative(entry.path());
                if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
                    self.own.add_file(&path, entry.depth());
                } else if SKIPPED.contains(&paths::file_name(&path)) {
                    return WalkState::Skip;
                }
            }
        }
        WalkState::Continue
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        let own = std::mem::take(&mut self.own);
        let mut total = self.total.lock().unwrap_or_else(PoisonError::into_inner);
        total.manifests.extend(own.manifests);
        total.unreadable.extend(own.unreadable);
        total.tested.extend(own.tested);
        for (glob, count) in own.test_globs {
            *total.test_globs.entry(glob).or_default() += count;
        }
        for (dir, counts) in own.sources {
            let sums = total.sources.entry(dir).or_default();
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
    }
}
