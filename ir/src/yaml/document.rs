//! The text of a YAML file, and where things stand in it.

use std::cell::OnceCell;

use super::tree::{Node, Path};
use crate::{Diagnostic, Position};

/// The most values that a file may hold once its aliases are expanded.
pub(super) const MAX_NODES: usize = 100_000;
pub(super) const MAX_DEPTH: usize = 64;

/// Parser settings for any YAML that loopgen reads: YAML 1.2 booleans, and a bound on alias
/// expansion.
pub fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        local_tags_as_maps: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false, max_nodes: MAX_NODES, max_depth: MAX_DEPTH },
    }
}

/// The text of a YAML file, and the name that messages call it.
pub struct Document<'a> {
    pub(super) name: &'a str,
    pub(crate) text: &'a str,
    /// Types hold no spans. This is built only when something has to be pointed at, and is searched
    /// by [`Path`].
    tree: OnceCell<Result<Node, serde_saphyr::Error>>,
}

impl<'a> Document<'a> {
    /// `text` may start with a byte order mark.
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self {
            name,
            text: text.strip_prefix('\u{feff}').unwrap_or(text),
            tree: OnceCell::new(),
        }
    }

    /// A diagnostic that points at the value at `path`, or at the nearest thing around it that was
    /// written.
    pub fn at(&self, path: &Path, message: impl Into<String>) -> Diagnostic {
        self.point(self.tree().ok().map(|root| root.nearest(path).0), message)
    }

    /// A diagnostic that points at the key that ends `path`.
    pub(crate) fn at_key(&self, path: &Path, message: impl Into<String>) -> Diagnostic {
        match self.key(path) {
            Some(key) => self.point(Some(key), message),
            None => self.at(path, message),
        }
    }

    /// Where the value at `path` starts, and for a scalar how many characters it takes. An alias
    /// stands nowhere.
    pub fn span(&self, path: &Path) -> Option<(Position, usize)> {
        self.node(path)
            .filter(|node| !node.aliased)
            .map(|node| (node.position, node.width))
    }

    /// Where the value at `path` starts, or what it is an alias of.
    pub(crate) fn position(&self, path: &Path) -> Option<Position> {
        self.node(path).map(|node| node.position)
    }

    /// Where the key that ends `path` starts.
    pub fn key_position(&self, path: &Path) -> Option<Position> {
        self.key(path).map(|node| node.position)
    }

    /// Whether any value is an alias of another, so that an edit in one place could show in two.
    pub fn has_aliases(&self) -> bool {
        self.tree().is_ok_and(Node::has_aliases)
    }

    pub(super) fn point(&self, node: Option<&Node>, message: impl Into<String>) -> Diagnostic {
        let diagnostic = Diagnostic::new(self.name, message);
        match node {
            Some(node) => diagnostic.at(self.text, node.position, node.width),
            None => diagnostic,
        }
    }

    pub(super) fn node(&self, path: &Path) -> Option<&Node> {
        let (node, exact) = self.tree().ok()?.nearest(path);
        exact.then_some(node)
    }

    fn key(&self, path: &Path) -> Option<&Node> {
        self.tree().ok()?.key(path)
    }

    pub(super) fn tree(&self) -> Result<&Node, &serde_saphyr::Error> {
        self.tree
            .get_or_init(|| serde_saphyr::from_str_with_options(self.text, options()))
            .as_ref()
    }
}
