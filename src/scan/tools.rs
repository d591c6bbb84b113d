//! The table of common tools in `tools.yaml`, and what one call of a tool does.

use std::sync::LazyLock;

use indexmap::IndexMap;
use loopgen_ir::CommandKind;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};

use super::family::Family;
use super::paths::wildcard;
use crate::base::shell;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Tool {
    /// The program, then its subcommands or flags. `*` is a wildcard.
    pub(super) run: String,
    #[serde(skip)]
    pub(super) family: Option<Family>,
    #[serde(default)]
    pub(super) does: Vec<CommandKind>,
    /// Covers a side of the project, such as its spelling, or needs a browser.
    #[serde(default)]
    pub(super) minor: bool,
    /// Arguments, besides `--fix` and its variants, that make it rewrite files.
    #[serde(default)]
    fixes: Vec<String>,
    /// It is no check without one of these arguments.
    #[serde(default)]
    checks: Vec<String>,
    /// Exits 0 whatever it finds, so it checks only where its output is tested.
    #[serde(default)]
    pub(super) only_prints: bool,
    /// Arguments, besides `--watch`, that make it wait for changes.
    #[serde(default)]
    watches: Vec<String>,
    /// It waits for changes unless given one of these arguments.
    #[serde(default)]
    once: Vec<String>,
    /// `CI=true` stands in for `once`.
    #[serde(default)]
    ci_ends_watch: bool,
    /// Options that narrow it to what has changed. Here and in `reports`, one that ends in `=` takes
    /// a value, joined or as the next word.
    #[serde(default)]
    changed: Vec<String>,
    /// Options that write a report to a file, or in a form for machines.
    #[serde(default)]
    reports: Vec<String>,
    /// Drives the running product from outside, as through a browser.
    #[serde(default)]
    pub(super) end_to_end: bool,
    pub(super) never: Option<Never>,
    /// Arguments that leave it covering the whole project. Left out, a test or build takes none and
    /// the other kinds take any.
    plain: Option<Vec<String>>,
    /// Whether its words make a command when lifted out of the script that holds them.
    #[serde(default = "yes")]
    pub(super) alone: bool,
    /// Works only after a configure step.
    #[serde(default)]
    pub(super) needs_setup: bool,
}

fn yes() -> bool {
    true
}

/// What no argument can make a tool do.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Never {
    Ends,
    Checks,
    StaysLocal,
}

/// How a tool that waits for changes can be made to run once.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Watch {
    UnlessCi,
    UnlessGiven(&'static str),
    Always,
}

const WATCH_FLAGS: [&str; 4] = ["--watch", "--watch=true", "--watchAll", "--watchAll=true"];

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| load().unwrap_or_default());

/// Every `check` and `run` reads the table, and JSON is far quicker to parse. This cannot fail in a
/// build that passes its tests.
fn load() -> serde_json::Result<Vec<Tool>> {
    let groups: IndexMap<String, Vec<Tool>> = serde_json::from_str(include_str!("tools.json"))?;
    let tools = groups.into_iter().flat_map(|(group, tools)| {
        let name: StrDeserializer<Error> = group.as_str().into_deserializer();
        let family = Family::deserialize(name).ok();
        tools.into_iter().map(move |tool| Tool { family, ..tool })
    });
    Ok(tools.collect())
}

/// The tool that `words` call.
pub(super) fn find(words: &[&str]) -> Option<&'static Tool> {
    let (first, args) = words.split_first()?;
    let program = program(first);
    // `build` is Python's module; `./build` and `scripts/build` are the project's own.
    if first.contains('/')
        && matches!(program, "build" | "tap" | "flow" | "tester" | "standard")
        && !first.contains("bin/")
    {
        return None;
    }
    TOOLS
        .iter()
        .rev()
        // This spares most of the table from being split.
        .filter(|tool| tool.run.bytes().next() == program.bytes().next())
        .filter(|tool| tool.fits(program, args))
        .max_by_key(|tool| tool.length())
}

/// A program's name without its folder, version or file type.
pub(super) fn program(word: &str) -> &str {
    let versioned = word
        .rsplit_once('@')
        .filter(|(name, _)| !name.is_empty())
        .map_or(word, |(name, _)| name);
    let name = shell::program_name(versioned);
    let name = [".js", ".mjs", ".phar", ".cmd", ".bat"]
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(name);
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match unnumbered.strip_suffix('-').unwrap_or(name) {
        "gradlew" => "gradle",
        "mvnw" => "mvn",
        "gmake" => "make",
        "pre_commit" | "prek" => "pre-commit",
        _ if matches!(unnumbered, "python" | "pypy") => "python",
        name => name,
    }
}

impl Tool {
    pub(super) fn program(&self) -> &str {
        self.run.split(' ').next().unwrap_or_default()
    }

    fn length(&self) -> usize {
        self.run.split(' ').count()
    }

    /// Whether both are the same job of the same program: `ruff` and `ruff check`.
    pub(super) fn is_like(&self, other: &Tool) -> bool {
        self.does == other.does
            && self
                .run
                .split(' ')
                .zip(other.run.split(' '))
                .all(|(own, theirs)| own == theirs)
    }

    fn fits(&self, program: &str, args: &[&str]) -> bool {
        let mut wanted = self.run.split(' ');
        if wanted.next() != Some(program) {
            return false;
        }
        let takes_goals = matches!(program, "mvn" | "gradle" | "sbt" | "ninja");
        let mut operands = args.iter().filter(|arg| !arg.starts_with(['-', '+']));
        wanted.all(|word| {
            if takes_goals || word.starts_with('-') {
                args.iter().any(|arg| wildcard(word, arg))
            } else {
                operands
                    .next()
                    .is_some_and(|operand| wildcard(word, operand))
            }
        })
    }

    pub(super) fn rewrites(&self, args: &[&str]) -> bool {
        self.never == Some(Never::Checks)
            || args.iter().any(|arg| self.is_fix_flag(arg))
            || !self.checks.is_empty() && !args.iter().any(|arg| is_among(&self.checks, arg))
    }

    pub(super) fn watch(&'static self, args: &[&str]) -> Option<Watch> {
        if args.iter().any(|arg| is_among(&self.once, arg))
            || args.windows(2).any(|pair| pair == ["--watch", "false"])
        {
            return None;
        }
        if self.never == Some(Never::Ends) || args.iter().any(|arg| self.is_watch_flag(arg)) {
            return Some(Watch::Always);
        }
        let flag = self.once.first()?;
        Some(if self.ci_ends_watch {
            Watch::UnlessCi
        } else {
            Watch::UnlessGiven(flag)
        })
    }

    fn is_fix_flag(&self, arg: &str) -> bool {
        is_fix_flag(arg) || is_among(&self.fixes, arg)
    }

    fn is_watch_flag(&self, arg: &str) -> bool {
        WATCH_FLAGS.contains(&arg) || is_among(&self.watches, arg)
    }

    /// The argument that narrows the call to what has changed.
    pub(super) fn only_changed<'a>(&self, args: &[&'a str]) -> Option<&'a str> {
        places_of(&self.changed, args).first().map(|at| args[*at])
    }

    /// Where the options that make a report stand among `args`, with their values.
    pub(super) fn report_places(&self, args: &[&str]) -> Vec<usize> {
        places_of(&self.reports, args)
    }

    /// The arguments of the call that checks everything once, where `args` fix, watch or look only
    /// at what has changed.
    pub(super) fn checking_form<'a>(&'a self, args: &[&'a str]) -> Vec<&'a str> {
        let kept = |arg: &&str| !self.is_fix_flag(arg) && !self.is_watch_flag(arg);
        let mut args = without(args, &places_of(&self.changed, args));
        args.retain(kept);
        for needed in [&self.once, &self.checks] {
            if let Some(flag) = needed
                .first()
                .filter(|_| !args.iter().any(|arg| is_among(needed, arg)))
            {
                let operands = args
                    .iter()
                    .enumerate()
                    .filter(|(_, arg)| !arg.starts_with(['-', '+']));
                let after_subcommands = operands
                    .take(self.length() - 1)
                    .last()
                    .map_or(0, |(at, _)| at + 1);
                args.insert(after_subcommands, flag);
            }
        }
        args
    }

    /// The first argument that may narrow the call, or tie it to one setting.
    pub(super) fn unusual<'a>(&self, args: &[&'a str], kind: CommandKind) -> Option<&'a str> {
        let takes_any =
            self.plain.is_none() && !matches!(kind, CommandKind::Test | CommandKind::Build);
        let plain = self.plain.as_deref().unwrap_or_default();
        args.iter().copied().find(|arg| {
            let is_own =
                self.run.split(' ').any(|word| wildcard(word, arg)) || is_among(&self.once, arg);
            let is_for_ci = ["github", "gitlab", "checkstyle", "sarif", "junit"]
                .iter()
                .any(|format| arg.contains(format));
            !is_own
                && !is_among(&self.checks, arg)
                && (is_for_ci || !takes_any && !is_among(plain, arg) && *arg != "+nightly")
        })
    }
}

/// `--fix` and its variants, which mean the same to every program.
pub(super) fn is_fix_flag(arg: &str) -> bool {
    arg.strip_prefix("--fix")
        .filter(|rest| rest.is_empty() || rest.starts_with(['-', '=']))
        .is_some_and(|rest| !matches!(rest, "=false" | "-dry-run") && !rest.starts_with("-type"))
}

/// `items` less those at `places`.
pub(super) fn without<T: Copy>(items: &[T], places: &[usize]) -> Vec<T> {
    let kept = (0..items.len()).filter(|at| !places.contains(at));
    kept.map(|at| items[at]).collect()
}

/// Where `options` and their values stand among `args`.
fn places_of(options: &[String], args: &[&str]) -> Vec<usize> {
    let mut places = Vec::new();
    for (at, arg) in args.iter().enumerate() {
        let name = arg.split('=').next().unwrap_or_default();
        let fits = |option: &&String| wildcard(option.trim_end_matches('='), name);
        let Some(option) = options
            .iter()
            .find(fits)
            .filter(|_| !arg.ends_with("=false"))
        else {
            continue;
        };
        places.push(at);
        let has_value = args.get(at + 1).is_some_and(|next| !next.starts_with('-'));
        if option.ends_with('=') && name == *arg && has_value {
            places.push(at + 1);
        }
    }
    places
}

fn is_among(patterns: &[String], arg: &str) -> bool {
    let name = arg.strip_suffix("=true").unwrap_or(arg);
    patterns.iter().any(|pattern| wildcard(pattern, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_in_json_is_current() {
        let options = serde_saphyr::options! { strict_booleans: true };
        let table: serde_json::Value =
            serde_saphyr::from_str_with_options(include_str!("tools.yaml"), options).unwrap();
        let json = format!("{table}\n");
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/scan/tools.json");
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(path, &json).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == json,
            "{path} is stale: run UPDATE_GENERATED=1 cargo test"
        );
    }

    #[test]
    fn the_table_loads_and_every_row_can_be_reached() {
        for tool in load().unwrap() {
            let line = tool.run.replace('*', "x");
            let words: Vec<_> = line.split(' ').collect();
            assert_eq!(find(&words).map(|found| &found.run), Some(&tool.run));
        }
    }

    #[test]
    fn only_the_last_group_has_no_family() {
        let tools = load().unwrap();
        let first = tools.iter().position(|tool| tool.family.is_none()).unwrap();
        assert_eq!(tools[first].run, "bats");
    }

    #[test]
    fn a_program_is_known_under_its_other_spellings() {
        let spellings = [
            "node_modules/.bin/eslint.js",
            "@biomejs/biome@2",
            "clang-format-21",
            "python3.12",
            "./gradlew",
            "flake8",
        ];
        assert_eq!(
            spellings.map(program),
            [
                "eslint",
                "biome",
                "clang-format",
                "python",
                "gradle",
                "flake8"
            ]
        );
    }
}
