//! Rules about this repository itself, which no compiler checks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

const TOP: &str = env!("CARGO_MANIFEST_DIR");

fn files(below: &str, extension: &str) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(Path::new(TOP).join(below))
        .flatten()
        .map(ignore::DirEntry::into_path);
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(TOP).join(path)).unwrap()
}

/// A module, by its path from the top of its crate.
type Module = Vec<String>;

/// Each use that a file of a crate makes of another module, outside tests. A re-export is none.
fn uses(source: &str) -> BTreeSet<(Module, Module)> {
    let module_of = |path: &PathBuf| -> Module {
        let inside = path
            .strip_prefix(Path::new(TOP).join(source))
            .unwrap()
            .with_extension("");
        let names = inside.iter().map(|name| name.to_str().unwrap().to_owned());
        names
            .filter(|name| name != "mod" && name != "lib")
            .collect()
    };
    let paths = files(source, "rs");
    let modules: BTreeSet<Module> = paths.iter().map(module_of).collect();
    let not_code = Regex::new(
        r"(?m)//.*|pub\(in [\w:]+\)|^pub(\(\w+\))? use [^;]*;|^#\[cfg\((all\()?test.*\nmod tests \{(?s:.*)",
    )
    .unwrap();
    let mention = Regex::new(r"(?:^|[^\w:.])((?:[a-z_]+::)+)(\w+|\{[^}]*\})").unwrap();
    let mut found = BTreeSet::new();
    for path in &paths {
        let user = module_of(path);
        if user.iter().any(|name| name == "tests" || name == "fuzz") {
            continue;
        }
        for mention in mention.captures_iter(&not_code.replace_all(&read(path), "")) {
            for last in mention[2]
                .split(['{', ',', '}'])
                .map(str::trim)
                .filter(|name| !name.is_empty())
            {
                let mut target = user.clone();
                for name in mention[1]
                    .split("::")
                    .chain([last])
                    .filter(|name| !["", "self"].contains(name))
                {
                    match name {
                        "crate" => target.clear(),
                        "super" => drop(target.pop()),
                        _ => target.push(name.to_owned()),
                    }
                }
                while !modules.contains(&target) {
                    target.pop();
                }
                found.insert((user.clone(), target));
            }
        }
    }
    found
}

#[test]
fn a_folder_uses_only_those_above_it_in_the_architecture() {
    let page = read("docs/architecture.md");
    let table = page
        .split("## The folders of `src/`")
        .nth(1)
        .unwrap()
        .split("\n## ")
        .next()
        .unwrap();
    let layers: Vec<&str> = table
        .lines()
        .filter_map(|row| Some(row.strip_prefix("| `")?.split_once('/')?.0))
        .collect();
    let layer = |module: &Module| {
        let folder = module.first().filter(|name| *name != "main")?;
        Some(
            layers
                .iter()
                .position(|layer| layer == folder)
                .unwrap_or_else(|| panic!("{folder} is not listed")),
        )
    };
    let is_upward = |(user, target): &(Module, Module)| {
        layer(user).is_some_and(|own| layer(target) > Some(own))
    };
    assert_eq!(
        uses("src")
            .into_iter()
            .filter(is_upward)
            .collect::<Vec<_>>(),
        []
    );
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for source in ["src", "ir/src", "adapters/src"] {
        // Seen from the folder that holds both, a use leads from one of its entries, or its
        // `mod.rs`, to another.
        let between_entries = |(user, target): (Module, Module)| {
            let depth = user
                .iter()
                .zip(&target)
                .take_while(|(one, other)| one == other)
                .count();
            let entry = |module: &Module| {
                module[..module.len().min(depth + 1)].join("/")
                    + if module.len() == depth { "/mod" } else { "" }
            };
            (user != target).then(|| (entry(&user), entry(&target)))
        };
        let mut edges: BTreeSet<(String, String)> = uses(source)
            .into_iter()
            .filter_map(between_entries)
            .collect();
        // A use that nothing leads to, or that leads nowhere further, is part of no circle.
        loop {
            let before = edges.clone();
            edges.retain(|(from, to)| {
                before.iter().any(|edge| edge.1 == *from) && before.iter().any(|edge| edge.0 == *to)
            });
            if edges.len() == before.len() {
                break;
            }
        }
        assert!(edges.is_empty(), "in {source}: {edges:#?}");
    }
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    let links = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let mut broken = Vec::new();
    for page in files("docs", "md").into_iter().chain(
        ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| Path::new(TOP).join(name)),
    ) {
        for link in links.captures_iter(&read(&page)) {
            let target = if link[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&link[1])
            };
            let has_heading = |name: regex::Match<'_>| {
                read(&target)
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == name.as_str())
            };
            if !target.exists() || !link.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &link[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_page_of_the_manual_is_in_its_contents() {
    let contents = read("docs/SUMMARY.md");
    let is_unlisted = |page: &PathBuf| {
        let path = page.strip_prefix(Path::new(TOP).join("docs")).unwrap();
        let path = path.to_str().unwrap().replace('\\', "/");
        path != "SUMMARY.md" && !contents.contains(&format!("]({path})"))
    };
    let mut pages = files("docs", "md");
    pages.retain(is_unlisted);
    assert!(pages.is_empty(), "add to docs/SUMMARY.md: {pages:#?}");
}
