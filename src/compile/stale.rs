//! Instructions that name a path, a script or a target that the project no longer has.

use indexmap::IndexSet;
use loopgen_ir::{Loop, Project};
use pulldown_cmark::{Event, Parser};
use serde::Serialize;

use crate::base::fs::Root;
use crate::base::git::Git;
use crate::scan;

/// The programs whose scripts and targets the scan can look up.
const RUNNERS: [&str; 11] = [
    "npm", "pnpm", "yarn", "bun", "make", "just", "task", "composer", "deno", "rake", "mise",
];

const MAKING: [&str; 9] = [
    "write", "create", "save", "start", "generate", "else", "example", "such", "like",
];

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Stale {
    /// The rule or the loop.
    place: String,
    /// What it names.
    names: String,
    why: String,
}

impl std::fmt::Display for Stale {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { place, names, why } = self;
        write!(f, "{place} names `{names}`, but {why}")
    }
}

struct Search<'a> {
    root: &'a Root,
    /// Where else than in the project's folder a path or a command may be meant.
    folders: Vec<Root>,
    scripts: IndexSet<Stale>,
    paths: IndexSet<Stale>,
}

pub(super) fn find(root: &Root, project: &Project) -> Vec<Stale> {
    let prefixes = project
        .rules
        .iter()
        .flat_map(|rule| &rule.globs)
        .map(|glob| fixed_part(glob));
    let packages = project
        .packages
        .values()
        .map(|package| package.path.as_str());
    let folders: IndexSet<_> = prefixes
        .chain(packages)
        .filter(|it| !it.is_empty())
        .collect();
    let mut search = Search {
        root,
        folders: folders
            .iter()
            .filter_map(|it| Root::open(&root.path().join(it)).ok())
            .collect(),
        scripts: IndexSet::new(),
        paths: IndexSet::new(),
    };
    for (index, rule) in project.rules.iter().enumerate() {
        let place = rule
            .file
            .clone()
            .unwrap_or_else(|| format!("rule {}", index + 1));
        for glob in &rule.globs {
            search.path(&place, fixed_part(glob));
        }
        search.text(&place, &rule.text);
    }
    for spec in &project.loops {
        search.one_loop(spec);
    }
    let Search {
        scripts, mut paths, ..
    } = search;
    // What a build or an install writes is not there in a fresh clone.
    if !paths.is_empty() {
        let as_folder = |stale: &Stale| format!("{}/", stale.names.trim_end_matches('/'));
        let folders: Vec<_> = paths.iter().map(as_folder).collect();
        let asked = paths.iter().map(|it| &it.names).chain(&folders);
        let ignored = Git::at(root.path()).ignored_among(asked);
        // Outside a repository, nothing is ignored.
        let ignored: Vec<String> = ignored
            .iter()
            .flatten()
            .map(|it| it.lossy().into())
            .collect();
        paths.retain(|it| !ignored.contains(&it.names) && !ignored.contains(&as_folder(it)));
    }
    scripts.into_iter().chain(paths).collect()
}

impl Search<'_> {
    fn one_loop(&mut self, spec: &Loop) {
        let place = format!("the loop `{}`", spec.id);
        for source in spec
            .context_sources
            .iter()
            .filter(|it| is_path_like(it) && it.contains(['/', '.']))
        {
            self.path(&place, source);
        }
        for source in spec
            .context_sources
            .iter()
            .filter(|it| it.contains('*') && !it.contains(' '))
        {
            self.path(&place, fixed_part(source));
        }
        let texts = [
            Some(&spec.goal),
            spec.expected_outcome.as_ref(),
            spec.acceptance_criteria.as_ref(),
        ];
        for text in texts.into_iter().flatten().chain(&spec.actions) {
            self.text(&place, text);
        }
    }

    fn text(&mut self, place: &str, markdown: &str) {
        let names_runner = |code: &str| {
            code.split_once(' ')
                .is_some_and(|it| RUNNERS.contains(&it.0))
        };
        let may_name = markdown.contains('/')
            || markdown.contains("```")
            || markdown.split('`').skip(1).any(names_runner);
        if !may_name {
            return;
        }
        let mut is_code = false;
        for (event, range) in Parser::new(markdown).into_offset_iter() {
            let names =
                |search: &mut Self, text: &str| search.words(place, text, &markdown[..range.start]);
            match event {
                Event::Start(pulldown_cmark::Tag::CodeBlock(_)) => is_code = true,
                Event::End(_) => is_code = false,
                Event::Text(text) if is_code => {
                    text.lines().for_each(|line| self.command(place, line));
                }
                Event::Code(code) => {
                    self.command(place, &code);
                    names(self, &code);
                }
                Event::Text(text)
                | Event::Start(pulldown_cmark::Tag::Link { dest_url: text, .. }) => {
                    names(self, &text);
                }
                _ => {}
            }
        }
    }

    fn command(&mut self, place: &str, line: &str) {
        let line = line.trim();
        let is_call = line
            .split_once(' ')
            .is_some_and(|(program, _)| RUNNERS.contains(&program));
        if !is_call || line.contains(['<', '[', '$', '*', '…', '\\']) {
            return;
        }
        let is_missing = |folder: &Root| scan::missing_target(folder, line).is_some();
        if let Some(why) =
            scan::missing_target(self.root, line).filter(|_| self.folders.iter().all(is_missing))
        {
            self.scripts.insert(Stale {
                place: place.to_owned(),
                names: line.to_owned(),
                why,
            });
        }
    }

    /// `and/or` and `owner/name` look like paths too, so one must end as a file or a folder does, or
    /// start in a folder that is there. `before` is what precedes `text`.
    fn words(&mut self, place: &str, text: &str, before: &str) {
        for word in text.split_whitespace() {
            let word = word
                .trim_start_matches(['(', '"'])
                .trim_end_matches(['.', ',', ';', ':', ')', '"']);
            let word = word.strip_prefix("./").unwrap_or(word);
            let Some(((first, _), (_, last))) = word.split_once('/').zip(word.rsplit_once('/'))
            else {
                continue;
            };
            let is_file = last
                .rsplit_once('.')
                .is_some_and(|(_, it)| it.starts_with(|c: char| c.is_ascii_lowercase()));
            // Such as example.com/a.html or React/Next.js.
            let is_name = first.trim_start_matches('.').contains('.')
                || first.starts_with(char::is_uppercase);
            let is_in_folder = || self.root.path().join(first).is_dir();
            if is_path_like(word) && (!is_name && (is_file || last.is_empty()) || is_in_folder()) {
                let lead = text.split(word).next().unwrap_or_default();
                if !is_yet_to_come(&format!("{before}{lead}")) {
                    self.path(place, word);
                }
            }
        }
    }

    fn path(&mut self, place: &str, path: &str) {
        let is_in = |folder: &Root| folder.path().join(path).symlink_metadata().is_ok();
        if !is_in(self.root) && !self.folders.iter().any(is_in) {
            let why = "there is no such file or folder".to_owned();
            self.paths.insert(Stale {
                place: place.to_owned(),
                names: path.to_owned(),
                why,
            });
        }
    }
}

/// Whether the sentence that `before` ends in is about a file that need not exist.
fn is_yet_to_come(before: &str) -> bool {
    let sentence = before
        .rsplit(". ")
        .next()
        .and_then(|it| it.rsplit('\n').next());
    let mut words = sentence
        .unwrap_or_default()
        .split(|c: char| !c.is_alphanumeric());
    words.any(|word| MAKING.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

fn is_path_like(word: &str) -> bool {
    !word.starts_with(['/', '-'])
        && !word.contains("..")
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-".contains(c))
}

/// The folders of a glob that come before its first wildcard, or all of it if it has none.
fn fixed_part(glob: &str) -> &str {
    match glob.find(['*', '?', '[', '{']) {
        Some(wild) => glob[..wild]
            .rsplit_once('/')
            .map_or("", |(folder, _)| folder),
        None => glob,
    }
}
