//! The settings in a file, one for each value, under the name of the tool that they are for.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::path::{extension, file_name};
use crate::base::text::regex;
use crate::evidence::findings::document::parse;
use crate::evidence::findings::mixed::Mixed;
use crate::evidence::findings::paths::is_source;

/// Files whose outermost keys name the tools.
const SHARED: &[&str] = &[
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "mypy.ini",
    ".mypy.ini",
    ".flake8",
];
/// How a file's name starts, less any dot, and the tool that reads it.
const OWN: &[(&str, &str)] = &[
    ("ruff.toml", "ruff"),
    ("pylintrc", "pylint"),
    ("pyrightconfig.", "pyright"),
    ("tsconfig.", "tsconfig"),
    ("jsconfig.", "tsconfig"),
    ("eslintrc", "eslint"),
    ("eslint.config.", "eslint"),
    ("oxlintrc.", "eslint"),
    ("stylelintrc", "eslint"),
    ("biome.json", "biome"),
    ("golangci.", "golangci"),
    ("clippy.toml", "clippy"),
    ("Cargo.toml", "cargo"),
    ("coveragerc", "coverage"),
    ("jest.config.", "jest"),
    ("vitest.config.", "vitest"),
    ("vite.config.", "vitest"),
    ("playwright.config.", "playwright"),
    ("mocharc.", "mocha"),
    ("nextest.toml", "nextest"),
];
const IGNORE_FILES: &[&str] = &[
    ".eslintignore",
    ".prettierignore",
    ".stylelintignore",
    ".biomeignore",
    ".oxlintignore",
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Setting<'a> {
    pub(super) file: &'a str,
    pub(super) tool: String,
    /// As written, outermost first.
    pub(super) keys: Vec<String>,
    pub(super) value: String,
}

/// Whether a tool takes its settings from a file of this name.
pub(in crate::evidence::findings) fn holds_settings(file: &str) -> bool {
    let name = file_name(file);
    let is_own = |(start, _): &(&str, &str)| name.trim_start_matches('.').starts_with(start);
    OWN.iter().any(is_own) || SHARED.contains(&name) || name == "pom.xml"
}

pub(super) fn settings<'a>(file: &'a str, text: &str) -> Vec<Setting<'a>> {
    let name = file_name(file);
    let own = OWN
        .iter()
        .find(|(start, _)| name.trim_start_matches('.').starts_with(start));
    let mut found = Vec::new();
    let mut add = |tool: &str, keys: &[&str], value: &str| {
        let keys = keys.iter().map(|key| (*key).to_owned()).collect();
        found.push(Setting {
            file,
            tool: tool.to_owned(),
            keys,
            value: value.to_owned(),
        });
    };
    if IGNORE_FILES.contains(&name) {
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with(['#', '!']));
        lines.for_each(|line| add("ignore", &[], line));
    } else if name == "pom.xml" || name.starts_with("build.gradle") {
        for (_, piece) in (Mixed {
            file,
            with_tasks: false,
        })
        .support(text)
        {
            statements(&piece).for_each(|(key, value)| add("jvm", &[key], value));
        }
    } else if let Some((_, tool)) =
        own.filter(|_| !is_source(file) || name.contains("config.") || name.contains("rc."))
    {
        leaves(
            &parse(file, text).unwrap_or_default(),
            &[],
            &mut |keys, value| add(tool, keys, value),
        );
    } else if SHARED.contains(&name) {
        leaves(
            &parse(file, text).unwrap_or_default(),
            &[],
            &mut |keys, value| {
                let keys = keys
                    .strip_prefix(&["tool"])
                    .filter(|_| extension(file) == "toml")
                    .unwrap_or(keys);
                let section = keys
                    .first()
                    .map_or("", |first| first.trim_start_matches("tool:"));
                let tool = section.split(['-', ':', '.']).next().unwrap_or_default();
                add(
                    tool.trim_end_matches("Config").trim_start_matches("based"),
                    keys,
                    value,
                );
            },
        );
    }
    found
}

/// `<key>value</key>` in Maven's XML, and `key = value` or `key("value")` in Gradle's scripts.
fn statements(text: &str) -> impl Iterator<Item = (&str, &str)> {
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        regex(r#"<([a-zA-Z.]+)>([^<\n]+)<|(\w+)(?: *= *| +| *\( *)(true|false|["'][^"'\n]*)"#)
    });
    STATEMENT.captures_iter(text).map(|found| {
        let (_, [key, value]) = found.extract();
        (key, value.trim_matches(['"', '\'']))
    })
}

/// The items of a list share its keys.
fn leaves(value: &Value, keys: &[&str], add: &mut dyn FnMut(&[&str], &str)) {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    match value {
        Value::Null => {}
        Value::Object(table) => {
            // An override of mypy's is a setting for each module that it names.
            let modules = table
                .get("module")
                .filter(|_| keys.ends_with(&["overrides"]));
            let mut scopes = Vec::new();
            leaves(modules.unwrap_or(&Value::Null), &[], &mut |_, module| {
                scopes.push(module.to_owned());
            });
            for (key, value) in table {
                for scope in &scopes {
                    leaves(value, &[keys, &[scope, key]].concat(), add);
                }
                if scopes.is_empty() {
                    leaves(value, &[keys, &[key]].concat(), add);
                }
            }
        }
        _ if keys.ends_with(&["addopts"]) => {
            let words: Vec<_> = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .map(text)
                .collect();
            for option in format!(" {}", words.join(" ")).split(" -").skip(1) {
                let (name, value) = option.split_once(['=', ' ']).unwrap_or((option, ""));
                add(&[keys, &[&format!("-{name}")]].concat(), value.trim());
            }
        }
        // After a rule's level come its options.
        Value::Array(items)
            if keys.contains(&"rules")
                && items
                    .first()
                    .is_some_and(|first| level(&text(first)).is_some()) =>
        {
            leaves(&items[0], keys, add);
        }
        Value::Array(items) => items.iter().for_each(|item| leaves(item, keys, add)),
        _ => add(keys, &text(value)),
    }
}

/// How much a rule's level or a switch demands: 0 for nothing.
pub(super) fn level(value: &str) -> Option<u8> {
    match value.to_lowercase().as_str() {
        "off" | "allow" | "none" | "false" | "0" => Some(0),
        "warn" | "warning" | "information" | "info" | "basic" | "1" => Some(1),
        "error" | "deny" | "forbid" | "standard" | "true" | "2" => Some(2),
        "strict" => Some(3),
        _ => None,
    }
}
