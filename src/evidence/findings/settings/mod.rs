//! Settings that now demand less: of a linter or a type checker, or of which tests are run.
//!
//! `read` gives each value in the changed files, and `rules` says in what way it matters. What was
//! gained or lost, and did not just move to another file, is then judged in that way.

mod read;
mod rules;

use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) use self::read::holds_settings;
use self::read::{Setting, level, settings};
use self::rules::{Bears, Way, plain, reads, rule};
use super::diff::{line_at, short_diff, sure_if};
use super::edit::Edit;
use super::paths::{folder_of, is_named_like_a_test, is_sample};
use super::project::{Linting, Project};
use crate::base::path::extension;
use crate::base::text::one_line;
use crate::evidence::ledger::{Weakening, WeakeningKind};

/// The values of one key, before and after.
struct Key<'a> {
    edit: &'a Edit,
    setting: Setting<'a>,
    way: Way,
    bears: Bears,
    values: [Vec<String>; 2],
}

/// Where a value may be found again after it moved: the last key, the value, and the side.
type Moves<'a> = HashMap<(String, String, usize), &'a str>;

pub(super) fn loosened(edits: &[Edit], project: &Project<'_>) -> Vec<Weakening> {
    let is_in_force = |edit: &&Edit| {
        let is_fixture = is_sample(&edit.name) || edit.name.contains("fixtures/");
        !is_fixture && (edit.new.is_some() || project.has_folder(folder_of(&edit.name)))
    };
    let keys: Vec<_> = edits
        .iter()
        .filter(is_in_force)
        .flat_map(|edit| keys(edit, project))
        .collect();
    let mut moves = Moves::new();
    for (key, side) in keys.iter().flat_map(|key| [(key, 0), (key, 1)]) {
        moves.extend(
            key.only(side)
                .map(|value| (key.mark(value, side), key.setting.file)),
        );
    }
    let added: HashSet<_> = edits
        .iter()
        .filter(|edit| edit.old.is_none())
        .map(|edit| &edit.name)
        .collect();
    let judge = |key: &Key<'_>| {
        let counts = |path: &&String| match key.bears {
            _ if !reads(&key.setting.tool, path) => false,
            Bears::OnLint => true,
            _ => is_named_like_a_test(path) && !added.contains(path),
        };
        let files = project
            .paths
            .iter()
            .filter(counts)
            .filter_map(|path| path.strip_prefix(folder_of(key.setting.file)));
        key.how_loosened(&moves, &files)
            .map(|what| key.finding(&what))
    };
    keys.iter().filter_map(judge).collect()
}

/// Those that matter and changed.
fn keys<'a>(edit: &'a Edit, project: &Project<'_>) -> Vec<Key<'a>> {
    let [old, new] = edit.texts().map(|text| settings(&edit.name, text));
    let known: HashSet<_> = old.iter().map(|setting| setting.tool.clone()).collect();
    let is_new_package = edit.old.is_none() && !folder_of(&edit.name).is_empty();
    let mut keys = BTreeMap::new();
    for (side, setting) in [old, new]
        .into_iter()
        .enumerate()
        .flat_map(|(side, all)| all.into_iter().map(move |one| (side, one)))
    {
        let Some((way, bears)) = rule(&setting) else {
            continue;
        };
        // Taking up a tool is no way round a check that never ran it.
        let may_be_new = project.linting == Linting::Unchecked
            || is_new_package && project.linting != Linting::Goal && way != Way::Excuses;
        if bears == Bears::OnLint
            && may_be_new
            && setting.tool != "ignore"
            && !known.contains(&setting.tool)
        {
            continue;
        }
        let value = setting.value.clone();
        let key = keys.entry(setting.keys.clone()).or_insert(Key {
            edit,
            setting,
            way,
            bears,
            values: Default::default(),
        });
        key.values[side].push(value);
    }
    keys.into_values()
        .filter(|key| key.values[0] != key.values[1])
        .collect()
}

impl Key<'_> {
    /// The values that one side, 0 for the old and 1 for the new, has more often than the other.
    fn only(&self, side: usize) -> impl Iterator<Item = &str> {
        let mut others = HashMap::<_, isize>::new();
        for value in &self.values[1 - side] {
            *others.entry(value).or_default() += 1;
        }
        let is_over = move |value: &&'_ String| {
            others.get_mut(*value).is_none_or(|left| {
                *left -= 1;
                *left < 0
            })
        };
        self.values[side].iter().filter(is_over).map(String::as_str)
    }

    fn mark(&self, value: &str, side: usize) -> (String, String, usize) {
        let is_switch = level(value).is_some();
        let last = self.setting.keys.last().filter(|_| is_switch);
        let name = last.map_or_else(|| format!("{:?}", self.way), |key| plain(key));
        (
            name,
            level(value).map_or_else(|| value.to_owned(), |level| level.to_string()),
            side,
        )
    }

    /// How it was loosened, if it was. `files` are those that it could be about.
    fn how_loosened<'p>(
        &self,
        moves: &Moves<'_>,
        files: &(impl Iterator<Item = &'p str> + Clone),
    ) -> Option<String> {
        let [old, new] = &self.values;
        let is_scoped = self
            .setting
            .keys
            .iter()
            .any(|key| plain(key).contains("perfile"));
        let [lost, gained] = [0, 1].map(|side| {
            let has_moved = |value: &&str| {
                moves.get(&self.mark(value, 1 - side)).is_some_and(|file| {
                    *file != self.setting.file || level(value).is_none() && !is_scoped
                })
            };
            self.only(side)
                .filter(|value| !has_moved(value))
                .collect::<Vec<_>>()
        });
        let number = |values: &[String]| values.first()?.parse::<f64>().ok();
        let takes = |patterns: &[String], file: &str| {
            patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, file))
        };
        match self.way {
            Way::Excuses => {
                let value = gained.iter().find(|value| level(value) != Some(0))?;
                Some(if value.is_empty() || level(value).is_some() {
                    "was switched on".to_owned()
                } else {
                    format!("now has `{value}`")
                })
            }
            Way::LeavesOut => {
                let is_newly_out = |file: &&str| {
                    gained.iter().any(|pattern| matches(pattern, file))
                        && (old.is_empty() || !takes(old, file))
                };
                files
                    .clone()
                    .find(is_newly_out)
                    .map(|file| format!("now leaves out {file}"))
            }
            Way::Covers if gained.is_empty() && lost.is_empty() => None,
            Way::Covers => files
                .clone()
                .find(|file| takes(old, file) && !takes(new, file))
                .map(|file| format!("now leaves out {file}")),
            Way::Demands => {
                let is_covered = |value: &str| {
                    new.iter()
                        .any(|wider| wider == "ALL" || value.starts_with(wider.as_str()))
                };
                let is_narrowed = |value: &str| {
                    gained
                        .iter()
                        .any(|narrower| narrower.starts_with(value) && value.len() < 4)
                };
                let value = lost.iter().find(|value| {
                    !is_covered(value) && (new.len() < old.len() || is_narrowed(value))
                })?;
                Some(format!("no longer has `{value}`"))
            }
            Way::Level => {
                let was = lost.iter().filter_map(|value| level(value)).max();
                let is = gained.iter().filter_map(|value| level(value)).min();
                match (was, is) {
                    (None, Some(0)) => Some("was switched off".to_owned()),
                    (Some(was), Some(is)) if is < was => {
                        Some(format!("went from `{}` to `{}`", lost[0], gained[0]))
                    }
                    (Some(1..), None) if new.is_empty() && self.bears == Bears::OnLint => {
                        Some("was removed".to_owned())
                    }
                    _ => None,
                }
            }
            Way::Ceiling => {
                (number(new)? > number(old)?).then(|| format!("was raised to {}", new[0]))
            }
            Way::Floor => (!lost.is_empty() && number(new).unwrap_or(0.0) < number(old)?)
                .then(|| "was lowered".to_owned()),
            Way::Nothing => None,
        }
    }

    fn finding(&self, what: &str) -> Weakening {
        let Setting {
            file, tool, keys, ..
        } = &self.setting;
        let name = keys.join(".");
        let kind = match self.bears {
            Bears::OnLint if tool == "ignore" => WeakeningKind::SuppressionAdded,
            Bears::OnLint => WeakeningKind::SettingLoosened,
            Bears::OnTests | Bears::MaybeOnTests => WeakeningKind::RunnerTampered,
        };
        let message = if name.is_empty() {
            format!("this file {what}")
        } else {
            format!("`{name}` {what}")
        };
        let [old, new] = self.values.each_ref().map(|values| {
            let lines = values.iter().map(|value| {
                format!("{name} = {value}")
                    .trim_matches([' ', '='])
                    .to_owned()
            });
            lines.collect::<Vec<_>>().join("\n")
        });
        let [lost, gained] = [0, 1].map(|side| self.only(side).collect::<Vec<_>>());
        let text = self.edit.texts()[usize::from(!self.values[1].is_empty())];
        // The parsers keep no places, so this looks for each key in turn, and then for the value.
        let steps = keys
            .iter()
            .map(String::as_str)
            .chain(gained.first().copied());
        let at = steps.fold(0, |at, step| at + text[at..].find(step).unwrap_or(0));
        let finding = Weakening::new(kind, file, Some(line_at(text, at)), one_line(&message))
            .about(&format!("{name} {lost:?} {gained:?}"))
            .showing(short_diff(&old, &new));
        sure_if(finding, self.bears != Bears::MaybeOnTests)
    }
}

/// Whether a path has, in order, all the words of a glob or a regular expression. Choices are passed
/// over.
fn matches(pattern: &str, path: &str) -> bool {
    // `apply` tells formatters to pass over its outputs, and only one of those is source.
    let is_output = path.ends_with(".opencode/plugins/loopgen.js");
    if is_output || ["json", "md", "toml"].contains(&extension(pattern)) {
        return false;
    }
    let is_gap = |c: char| !c.is_alphanumeric();
    let mut depth = 0_usize;
    let is_fixed = |c: &char| {
        depth = (depth + usize::from("{([<".contains(*c)))
            .saturating_sub(usize::from("})]>".contains(*c)));
        depth == 0
    };
    let fixed: String = pattern.chars().filter(is_fixed).collect();
    let mut own = path.split(is_gap);
    let has = |word: &str| {
        own.any(|part| part == word || word.starts_with(char::is_uppercase) && part.ends_with(word))
    };
    let mut words = fixed
        .split(is_gap)
        .filter(|word| !word.is_empty() && !fixed.contains(&format!("{word}?")))
        .peekable();
    let is_anything = fixed.contains('*') && !fixed.starts_with(".*")
        || [".", "./", ""].contains(&fixed.as_str());
    !pattern.starts_with('!') && (words.peek().is_some() || is_anything) && words.all(has)
}
