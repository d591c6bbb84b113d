//! Rules about this repository itself, which no compiler checks.

use std::path::{Path, PathBuf};

const TOP: &str = env!("CARGO_MANIFEST_DIR");

fn files(below: &str, extension: &str) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(Path::new(TOP).join(below)).flatten().map(ignore::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(TOP).join(path)).unwrap()
}

#[test]
fn a_module_uses_only_those_above_it_in_the_architecture() {
    let page = read("docs/architecture.md");
    let rows = page.split("## The modules").nth(1).unwrap().lines().filter(|line| line.starts_with("| `"));
    let layers: Vec<&str> = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect();
    let uses = regex::Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap();
    let mut wrong = Vec::new();
    for path in files("src", "rs") {
        let module = path.strip_prefix(TOP).unwrap().iter().nth(1).unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main", "fuzz"].contains(&module) {
            continue;
        }
        let own = layers.iter().position(|layer| *layer == module).unwrap_or_else(|| panic!("{module} is not listed"));
        for used in uses.captures_iter(&read(&path)) {
            let names = used[1].split(|c: char| !c.is_alphanumeric() && c != '_');
            wrong.extend(
                names
                    .filter(|name| layers[own + 1..].contains(name))
                    .map(|name| format!("{} uses {name}", path.display())),
            );
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    let links = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let mut broken = Vec::new();
    for page in
        files("docs", "md").into_iter().chain(["README.md", "CONTRIBUTING.md"].map(|name| Path::new(TOP).join(name)))
    {
        for link in links.captures_iter(&read(&page)) {
            let target = if link[1].is_empty() { page.clone() } else { page.with_file_name(&link[1]) };
            let has_heading = |name: regex::Match<'_>| {
                read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == name.as_str())
            };
            if !target.exists() || !link.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &link[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
