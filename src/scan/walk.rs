//! The one pass over the tree. It keeps counts and a few paths, never the list of files.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{MAIN_SEPARATOR_STR, Path};
use std::sync::{Mutex, PoisonError};

use ignore::{DirEntry, ParallelVisitor, ParallelVisitorBuilder, WalkBuilder, WalkState};

use super::family::Family;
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
    (
        "TypeScript",
        Some(Family::Node),
        &["ts", "tsx", "mts", "cts"],
    ),
    (
        "JavaScript",
        Some(Family::Node),
        &["js", "jsx", "mjs", "cjs"],
    ),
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
    /// Their sums.
    totals: [u32; LANGUAGES.len()],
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
        .visit(&mut Tally {
            root,
            total: &total,
            own: Share::default(),
        });
    let mut inventory = total.into_inner().unwrap_or_else(PoisonError::into_inner);
    inventory.manifests.sort();
    if inventory
        .sources
        .keys()
        .any(|folder| !paths::is_aside(folder))
    {
        inventory
            .sources
            .retain(|folder, _| !paths::is_aside(folder));
    }
    for counts in inventory.sources.values() {
        add_up(&mut inventory.totals, counts);
    }
    inventory
}

fn add_up(sums: &mut [u32], counts: &[u32]) {
    for (sum, count) in sums.iter_mut().zip(counts) {
        *sum += count;
    }
}

/// The files of `family` among `counts` by language.
fn of_family(family: Family, counts: &[u32]) -> u32 {
    let languages = counts.iter().zip(LANGUAGES);
    let fitting = languages.filter(|(_, language)| language.1 == Some(family));
    fitting.map(|(count, _)| count).sum()
}

impl Inventory {
    /// How many source files of `family` lie below `dir`, in folders that are `wanted`.
    /// Tests, examples and docs do not count.
    pub(super) fn count(&self, family: Family, dir: &str, wanted: impl Fn(&str) -> bool) -> u32 {
        if of_family(family, &self.totals) == 0 {
            return 0;
        }
        self.sources
            .range::<str, _>((Bound::Included(dir), Bound::Unbounded))
            .take_while(|(folder, _)| folder.starts_with(dir))
            .filter(|(folder, _)| paths::is_within(folder, dir) && wanted(folder))
            .map(|(_, counts)| of_family(family, counts))
            .sum()
    }

    /// The [count](Self::count) of all families, in all folders.
    pub(super) fn total(&self) -> u32 {
        self.totals.iter().sum()
    }

    pub(super) fn has_tests(&self, dir: &str) -> bool {
        self.tested
            .range::<str, _>((Bound::Included(dir), Bound::Unbounded))
            .take_while(|folder| folder.starts_with(dir))
            .any(|folder| paths::is_within(folder, dir))
    }

    /// The languages of at least a twentieth of the source files, most used first.
    pub(super) fn languages(&self) -> Vec<String> {
        let total = self.total();
        let names = LANGUAGES.iter().map(|language| language.0);
        let mut used: Vec<(u32, &str)> = (self.totals.into_iter().zip(names))
            .filter(|(count, name)| *name != HEADERS && *count > 0 && *count >= total.div_ceil(20))
            .collect();
        used.sort_by_key(|(count, _)| Reverse(*count));
        used.into_iter().map(|(_, name)| name.to_owned()).collect()
    }

    fn add(&mut self, share: Share) {
        self.manifests.extend(share.manifests);
        self.unreadable.extend(share.unreadable);
        for ((suffix, extension), count) in share.test_endings {
            *self
                .test_globs
                .entry(format!("**/*{suffix}.{extension}"))
                .or_default() += count;
        }
        for folder in share.folders {
            if folder.has_tests {
                self.tested.insert(folder.path.clone());
            }
            add_up(
                self.sources.entry(folder.path).or_default(),
                &folder.sources,
            );
        }
    }
}

/// What one thread has seen, in a shape that most files add to without a search or an allocation.
#[derive(Default)]
struct Share {
    manifests: Vec<String>,
    unreadable: Vec<String>,
    /// Such as `("_test", "go")`.
    test_endings: BTreeMap<(&'static str, &'static str), usize>,
    /// A folder's files mostly come one after another. When they do not, it is here more than once.
    folders: Vec<Folder>,
}

#[derive(Default)]
struct Folder {
    path: String,
    sources: [u32; LANGUAGES.len()],
    has_tests: bool,
}

impl Share {
    fn add_file(&mut self, path: &str, depth: usize) {
        let name = paths::file_name(path);
        if depth <= DEPTH + 1 && is_manifest(name) {
            self.manifests.push(path.to_owned());
        }
        let Some((stem, extension)) = name.rsplit_once('.') else {
            return;
        };
        let Some((language, extension)) = language_of(extension) else {
            return;
        };
        if let Some(suffix) = ["_test", ".test", ".spec"]
            .into_iter()
            .find(|suffix| stem.ends_with(suffix))
        {
            *self.test_endings.entry((suffix, extension)).or_default() += 1;
        }
        let dir = &path[..memchr::memchr_iter(b'/', path.as_bytes())
            .take(DEPTH)
            .last()
            .unwrap_or(0)];
        let same = self.folders.pop_if(|last| last.path == dir);
        let folder = self.folders.push_mut(same.unwrap_or_else(|| Folder {
            path: dir.to_owned(),
            ..Folder::default()
        }));
        folder.sources[language] += 1;
        folder.has_tests = folder.has_tests
            || stem.starts_with("test_")
            || ["_test", ".test", ".spec", "_spec", "Test", "Tests"]
                .iter()
                .any(|end| stem.ends_with(end));
    }
}

/// An index into `LANGUAGES`, and the extension as that table holds it.
fn language_of(extension: &str) -> Option<(usize, &'static str)> {
    let known = |(index, language): (_, &(_, _, &[&'static str]))| {
        language
            .2
            .iter()
            .find(|known| **known == extension)
            .map(|known| (index, *known))
    };
    LANGUAGES.iter().enumerate().find_map(known)
}

/// One thread's visitor, which adds its share to the total when the thread ends.
struct Tally<'a> {
    root: &'a Path,
    total: &'a Mutex<Inventory>,
    own: Share,
}

impl Tally<'_> {
    fn relative<'p>(&self, path: &'p Path) -> Cow<'p, str> {
        // `Path::strip_prefix` and a lossy conversion of every path would both show in a large
        // tree.
        let bytes = path
            .as_os_str()
            .as_encoded_bytes()
            .get(self.root.as_os_str().len()..)
            .unwrap_or_default();
        let bytes = bytes
            .strip_prefix(MAIN_SEPARATOR_STR.as_bytes())
            .unwrap_or(bytes);
        let text =
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        if cfg!(windows) {
            text.replace('\\', "/").into()
        } else {
            text
        }
    }

    fn add_error(&mut self, error: &ignore::Error) {
        match error {
            ignore::Error::WithDepth { err, .. } => self.add_error(err),
            ignore::Error::WithPath { path, err } => {
                if let Some(cause) = err.io_error() {
                    let folder = self.relative(path);
                    self.own
                        .unreadable
                        .push(format!("cannot list {folder}: {}", cause.kind()));
                }
            }
            _ => {}
        }
    }
}

impl<'a> ParallelVisitorBuilder<'a> for Tally<'a> {
    fn build(&mut self) -> Box<dyn ParallelVisitor + 'a> {
        Box::new(Tally {
            root: self.root,
            total: self.total,
            own: Share::default(),
        })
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
        self.total
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add(std::mem::take(&mut self.own));
    }
}

/// Whether a file's name makes its folder worth showing to the detectors.
fn is_manifest(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "package.json", "deno.json", "deno.jsonc", "Cargo.toml", "go.mod", "pyproject.toml", "setup.py",
        "requirements.txt", "Pipfile", "manage.py", "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle",
        "settings.gradle.kts", "build.sbt", "Gemfile", "composer.json", "CMakeLists.txt", "meson.build", "mix.exs",
        "Package.swift", "pubspec.yaml", "build.zig",
    ];
    NAMES.contains(&name)
        || [".sln", ".slnx", ".csproj", ".fsproj"]
            .iter()
            .any(|end| name.ends_with(end))
}
