//! The ecosystems that the scanner knows.

use serde::Deserialize;

/// Languages that share a toolchain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Family {
    Node,
    Rust,
    Go,
    Python,
    Jvm,
    Ruby,
    Php,
    Native,
    Dotnet,
    Elixir,
    Swift,
    Dart,
    Zig,
}

/// The package managers of [`Family::Node`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Manager {
    Pnpm,
    Yarn,
    Bun,
    Npm,
}
