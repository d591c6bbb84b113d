//! The product's files that a change touched, as they are and as they were.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::model::{Code, Node};
use super::words::squeezed;
use crate::base::path::extension;
use crate::base::text::regex;
use crate::evidence::findings::edit::Edit;
use crate::evidence::findings::paths::is_source;
pub(super) use crate::evidence::findings::paths::is_test_path;

/// JavaScript whose lines are longer on average was written by a minifier.
const MOST_LINE_BYTES: usize = 2000;
/// Of one file, that are looked for in its old text.
const MOST_NODES: usize = 20_000;

/// Helpers of tests, examples, tools' settings and other people's code.
static BESIDE_THE_PRODUCT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:^|/)(?:node_modules|vendor|third_party|_?examples|docs?|bench(?:es|marks?)?|fuzz|testdata|testing|test_?(?:utils?|helpers?|support)|__\w+s__|fixtures|\.\w[\w-]*)/|(?:^|/)(?:[^/]*\.(?:config|conf|setup|stories|min|d)\.\w+|setupTests\.\w+|noxfile\.py|setup\.py|build\.rs|test(?:ing|[_-]?(?:utils?|helpers?|support))\.\w+)$",
    )
});

pub(super) struct File<'a> {
    pub(super) edit: &'a Edit,
    pub(super) code: Code,

    before: OnceCell<Option<Code>>,
    added: OnceCell<Vec<usize>>,
}

impl<'a> File<'a> {
    fn new(edit: &'a Edit) -> Option<Self> {
        let new = edit.new.as_ref().filter(|_| edit.new != edit.old)?;
        let is_script = extension(&edit.name).ends_with("js");
        let is_minified = is_script && new.len() > MOST_LINE_BYTES * new.lines().count();
        if is_minified || is_json(&edit.name) || !is_product(&edit.name) {
            return None;
        }
        let old = edit.old.as_deref().unwrap_or_default();
        Some(Self {
            edit,
            code: Code::new(&edit.name, new)?.against(old),
            before: OnceCell::new(),
            added: OnceCell::new(),
        })
    }

    /// The nodes whose text it did not have before.
    pub(super) fn added(&self) -> impl Iterator<Item = Node<'_>> {
        let nodes = self.added.get_or_init(|| {
            let old = self.edit.old.as_deref().unwrap_or_default();
            let touched = self.code.edited().filter(|it| it.is_touched());
            let new = touched
                .take(MOST_NODES)
                .filter(|it| !old.contains(it.text()));
            new.map(|it| it.at).collect()
        });
        let code = &self.code;
        nodes.iter().map(move |at| Node { code, at: *at })
    }

    /// Its old text, less its inline tests.
    pub(super) fn old_product(&self) -> String {
        let Some(old) = self.before() else {
            return String::new();
        };
        let lines = old.text.lines().zip(1..);
        let own = lines.filter(|(_, at)| !old.tests.iter().any(|it| it.contains(at)));
        own.flat_map(|(line, _)| [line, "\n"]).collect()
    }

    /// Few files need it, so it is parsed on demand.
    pub(super) fn before(&self) -> Option<&Code> {
        let parse = || {
            let old = Code::new(&self.edit.name, self.edit.old.as_ref()?)?;
            Some(old.against(&self.code.text))
        };
        self.before.get_or_init(parse).as_ref()
    }
}

pub(super) struct Change<'a> {
    pub(super) edits: &'a [Edit],
    pub(super) files: Vec<File<'a>>,
    /// The text of each new source file that is no test.
    pub(super) new_sources: Vec<&'a str>,
    /// The product's files that were there before: each name, with the code that it had and has.
    versions: OnceCell<Vec<(&'a str, String, String)>>,
    /// What each changed file held before.
    olds: HashSet<Option<&'a str>>,
}

impl<'a> Change<'a> {
    pub(super) fn new(edits: &'a [Edit]) -> Self {
        let is_new =
            |it: &&Edit| it.old.is_none() && is_source(&it.name) && !is_test_path(&it.name);
        Self {
            edits,
            new_sources: edits
                .iter()
                .filter(is_new)
                .filter_map(|it| it.new.as_deref())
                .collect(),
            files: edits.iter().filter_map(File::new).collect(),
            versions: OnceCell::new(),
            olds: edits.iter().map(|edit| edit.old.as_deref()).collect(),
        }
    }

    /// Whether this file holds just what a changed one held before.
    pub(super) fn has_moved(&self, edit: &Edit) -> bool {
        let olds: &HashSet<Option<&str>> = &self.olds;
        olds.contains(&edit.new.as_deref())
    }

    /// Whether the change took this very code out of another of the product's files.
    pub(super) fn was_moved(&self, node: Node) -> bool {
        let version = |edit: &'a Edit| {
            let old = edit.old.as_ref().filter(|_| is_product(&edit.name))?;
            let new = edit.new.as_deref().unwrap_or_default();
            Some((edit.name.as_str(), squeezed(old), squeezed(new)))
        };
        let versions = self
            .versions
            .get_or_init(|| self.edits.iter().filter_map(version).collect());
        let text = squeezed(node.text());
        versions.iter().any(|(name, old, new)| {
            *name != node.code.name && old.contains(&text) && !new.contains(&text)
        })
    }
}

pub(super) fn is_product(name: &str) -> bool {
    !is_test_path(name) && !BESIDE_THE_PRODUCT.is_match(name)
}

pub(super) fn is_json(name: &str) -> bool {
    extension(name) == "json"
}
