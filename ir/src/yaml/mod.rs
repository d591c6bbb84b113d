//! YAML in and out.

mod explain;
mod tree;
mod write;

use std::cell::OnceCell;

use serde::de::DeserializeOwned;
#[doc(hidden)]
pub use tree::Path;
use tree::{Node, Value};
#[doc(hidden)]
pub use write::{quote, scalar, to_block, to_flow};

use crate::{Diagnostic, Position};

/// The most values that a file may hold once its aliases are expanded.
const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 64;

/// Parser settings for any YAML that loopgen reads: YAML 1.2 booleans, and a bound on alias expansion.
#[doc(hidden)]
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
    name: &'a str,
    text: &'a str,
    /// Types hold no spans. This is built only when something has to be pointed at, and is searched by [`Path`].
    tree: OnceCell<Result<Node, serde_saphyr::Error>>,
}

impl<'a> Document<'a> {
    /// `text` may start with a byte order mark.
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text: text.strip_prefix('\u{feff}').unwrap_or(text), tree: OnceCell::new() }
    }
}

#[doc(hidden)]
impl Document<'_> {
    /// Parses the document, explaining a failure in the user's terms.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        let mut options = options();
        // As in the schema, `true` or `3.10` is not text unless it is quoted.
        options.no_schema = true;
        // An unquoted `!.env.example` is a tag, which must not be dropped in silence.
        options.local_tags_as_maps = false;
        options.reject_unsupported_tags = true;
        serde_saphyr::from_str_with_options(self.text, options).map_err(|error| match self.tree() {
            // Broken syntax or an alias bomb comes first: it may well be the cause of a wrong key or type.
            Err(syntax) => explain::explain(self, syntax),
            Ok(_) => explain::explain(self, &error),
        })
    }

    /// Like [`parse`](Self::parse), but a file from a later loopgen is named as such, whatever else is new in it.
    pub(crate) fn parse_versioned<T: DeserializeOwned>(&self, newest: u32) -> Result<T, Diagnostic> {
        self.parse().map_err(|diagnostic| {
            let path = Path::root().key("version");
            match self.node(&path).map(|node| &node.value) {
                Some(Value::Scalar(text)) if text.parse::<f64>().is_ok_and(|version| version > f64::from(newest)) => {
                    self.at(
                        &path,
                        format!("this file has format version {text}, and this loopgen reads up to {newest}"),
                    )
                    .help("upgrade loopgen")
                }
                _ => diagnostic,
            }
        })
    }

    /// A diagnostic that points at the value at `path`, or at the nearest thing around it that was written.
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

    /// Where the value at `path` starts.
    pub fn position(&self, path: &Path) -> Option<Position> {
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

    fn point(&self, node: Option<&Node>, message: impl Into<String>) -> Diagnostic {
        let diagnostic = Diagnostic::new(self.name, message);
        match node {
            Some(node) => diagnostic.at(self.text, node.position, node.width),
            None => diagnostic,
        }
    }

    fn node(&self, path: &Path) -> Option<&Node> {
        let (node, exact) = self.tree().ok()?.nearest(path);
        exact.then_some(node)
    }

    fn key(&self, path: &Path) -> Option<&Node> {
        self.tree().ok()?.key(path)
    }

    fn tree(&self) -> Result<&Node, &serde_saphyr::Error> {
        self.tree.get_or_init(|| serde_saphyr::from_str_with_options(self.text, options())).as_ref()
    }
}
