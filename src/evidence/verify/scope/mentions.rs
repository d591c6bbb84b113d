//! What packages use of each other without saying so: by a path, a link, or an import that works
//! because all are installed together. Too many finds cost only time.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use loopgen_ir::{Package, paths};
use regex::bytes::RegexBuilder;
use serde_json::Value;

use super::graph::Owners;
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::git::Mode;
use crate::base::path::{extension, parent};
use crate::base::process::map_in_halves;
use crate::evidence::trees::{Snapshot, Trees};

/// Git takes a file for binary if there is a zero in this many bytes.
const SNIFFED_BYTES: usize = 8000;
/// A file at the top with one of these endings may be the settings of every package.
const SETTINGS: [&str; 7] = [".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", "conftest.py"];

/// Where a file lies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    Package(usize),
    /// In no package, below this folder at the top.
    Shared(&'a str),
}

/// For each name, the packages that answer to it.
type Names = HashMap<String, BTreeSet<usize>>;

/// Pairs of a package and one that it uses, also by way of shared code. `files` are the tree's.
pub(super) fn find(
    trees: &Trees,
    tree: &Snapshot,
    files: &[String],
    packages: &IndexMap<String, Package>,
) -> Result<BTreeSet<(usize, usize)>> {
    let owners = Owners::of(packages);
    let loose = files.iter().filter(|file| owners.find(file).is_none());
    let shared: BTreeSet<_> = loose
        .filter_map(|file| Some(file.split_once('/')?.0))
        .collect();
    let place = |path: &str| {
        let folder = || {
            shared
                .get(path.split('/').next()?)
                .copied()
                .map(Place::Shared)
        };
        owners.find(path).map(Place::Package).or_else(folder)
    };
    let modules = modules(trees, files, packages, &owners);
    let folders = folders(packages);
    let mut mentions = search(
        trees,
        tree,
        files,
        &pattern(packages, &shared, &folders, &modules),
    )?;
    let links = tree.files.iter().filter(|(_, it)| it.mode == Mode::Link);
    mentions.extend(links.filter_map(|(path, _)| {
        let target = trees.git.on_disk(path).read_link().ok()?;
        Some((trees.name(path), target.to_string_lossy().into_owned()))
    }));

    let mut edges = BTreeSet::new();
    for (file, text) in &mentions {
        let is_import = ["from", "import", "require"]
            .iter()
            .any(|it| text.starts_with(it));
        let mut words = text.split([' ', '\t', '"', '\'', '`', '(']);
        let last = words.rfind(|word| !word.is_empty()).unwrap_or_default();
        let known = if is_import { &modules } else { &folders };
        let named = known
            .get(last.trim_end_matches(['.', '/', ',']))
            .into_iter()
            .flatten();
        let named: Vec<_> = named.copied().map(Place::Package).collect();
        match place(file) {
            Some(user) => {
                // A path is written from its file, or from the folder in which the commands run.
                let home = owners.find(file).map_or("", |at| &packages[at].path);
                let starts = [parent(file), home];
                let by_path = starts
                    .into_iter()
                    .filter_map(|start| place(&resolve(start, text)));
                let by_name = named.iter().copied().filter(|_| !named.contains(&user));
                edges.extend(by_path.chain(by_name).map(|target| (user, target)));
            }
            None if is_import && SETTINGS.iter().any(|ending| file.ends_with(ending)) => {
                let all = (0..packages.len()).map(Place::Package);
                edges.extend(all.flat_map(|user| named.iter().map(move |target| (user, *target))));
            }
            None => {}
        }
    }
    let pairs = |package| {
        reached(&edges, package)
            .into_iter()
            .map(move |it| (package, it))
    };
    Ok((0..packages.len()).flat_map(pairs).collect())
}

/// The packages that one uses itself, or through shared code.
fn reached(uses: &BTreeSet<(Place<'_>, Place<'_>)>, package: usize) -> Vec<usize> {
    let mut found = Vec::new();
    let mut seen = BTreeSet::new();
    let mut open = vec![Place::Package(package)];
    while let Some(next) = open.pop() {
        let from_here = uses.range((next, Place::Package(0))..);
        for (_, target) in from_here.take_while(|(user, _)| *user == next) {
            match target {
                Place::Package(at) => found.push(*at),
                Place::Shared(_) => open.extend(seen.insert(*target).then_some(*target)),
            }
        }
    }
    found
}

/// The names by which JavaScript and Python import each package.
fn modules(
    trees: &Trees,
    files: &[String],
    packages: &IndexMap<String, Package>,
    owners: &Owners<'_>,
) -> Names {
    let name_of = |file: &str, inside: &str| {
        if inside == "/package.json" {
            let manifest: Value = serde_json::from_str(&trees.root.read_text(file).ok()??).ok()?;
            return manifest["name"].as_str().map(str::to_owned);
        }
        let path = inside.strip_prefix("/src/").or(inside.strip_prefix('/'))?;
        let module = path.strip_suffix(".py")?.split('/').next()?;
        Some(module.to_owned())
    };
    let mut modules = Names::new();
    for file in files
        .iter()
        .filter(|it| it.ends_with("/package.json") || it.strip_suffix(".py").is_some())
    {
        if let Some(owner) = owners.find(file)
            && let Some(name) = name_of(file, &file[packages[owner].path.len()..])
        {
            modules.entry(name).or_default().insert(owner);
        }
    }
    modules
}

/// Each package by its path, and by the last part of that.
fn folders(packages: &IndexMap<String, Package>) -> Names {
    let mut folders = Names::new();
    for (at, package) in packages
        .values()
        .enumerate()
        .filter(|(_, it)| !it.is_root())
    {
        for name in package.path.rsplit('/').take(1).chain([&*package.path]) {
            folders.entry(name.to_owned()).or_default().insert(at);
        }
    }
    folders
}

fn pattern(
    packages: &IndexMap<String, Package>,
    shared: &BTreeSet<&str>,
    folders: &Names,
    modules: &Names,
) -> String {
    let paths = packages
        .values()
        .filter(|it| !it.is_root())
        .map(|it| &*it.path);
    let parts = either(
        paths
            .clone()
            .flat_map(|path| path.split('/'))
            .chain(shared.iter().copied().filter(|it| *it != "..")),
    );
    let paths = either(paths);
    let folders = either(folders.keys().map(String::as_str));
    let modules = either(modules.keys().map(String::as_str));
    let patterns = [
        format!(r#"(\.\./)+{parts}[^\]\[\s"'`,;:()<>]*"#),
        // A path from the top, and one that is put together: "ui/x", root / "ui" and "..", "ui".
        format!(r#"["'`]{paths}/"#),
        format!(r#"(/|\.\.["'],) *["']{folders}["']"#),
        format!(r#"(from|import|require)[ (]*["']?{modules}(["'./, ]|$)"#),
    ];
    patterns.join("|")
}

/// Each of the project's text files with each piece of it that matches `pattern`.
fn search(
    trees: &Trees,
    tree: &Snapshot,
    files: &[String],
    pattern: &str,
) -> Result<Vec<(String, String)>> {
    let pattern = RegexBuilder::new(pattern)
        .unicode(false)
        .multi_line(true)
        .crlf(true)
        .size_limit(usize::MAX)
        .build()
        .map_err(|error| Error::new(format!("cannot search for the packages' names: {error}")))?;
    let is_searched = |name: &str| {
        let is_apart = [paths::HOME, ".."].contains(&name.split('/').next().unwrap_or_default());
        !is_apart && !["md", "lock"].contains(&extension(name)) && !name.contains("-lock.")
    };
    let files: Vec<_> = (files.iter().zip(&tree.files))
        .filter(|(name, (_, it))| {
            matches!(it.mode, Mode::File | Mode::Executable) && is_searched(name)
        })
        .collect();
    let found = map_in_halves(&files, |(name, (path, _))| {
        let bytes = fs::read(&trees.git.on_disk(path), name).ok().flatten();
        let text = bytes.filter(|it| !it[..it.len().min(SNIFFED_BYTES)].contains(&0));
        let pieces = text.iter().flat_map(|text| pattern.find_iter(text));
        let pieces = pieces.map(|piece| String::from_utf8_lossy(piece.as_bytes()).into_owned());
        pieces
            .map(|piece| ((*name).clone(), piece))
            .collect::<Vec<_>>()
    });
    Ok(found.concat())
}

/// A pattern that matches each of `names`, the longest that it can.
fn either<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: BTreeSet<_> = names.collect();
    if names.is_empty() {
        // An empty choice would match everywhere, and this matches nowhere.
        return r"(\b\B)".to_owned();
    }
    let names: Vec<_> = names.into_iter().rev().map(regex::escape).collect();
    format!("({})", names.join("|"))
}

fn resolve(folder: &str, path: &str) -> String {
    let mut parts: Vec<_> = folder.split('/').filter(|it| !it.is_empty()).collect();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
