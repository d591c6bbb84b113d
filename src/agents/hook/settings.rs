//! Edits of the agents' settings files. Only those that would take loopgen's own guards out are refused.

use std::path::Path;
use std::sync::LazyLock;

use loopgen_adapters::{GUARD_FILES, SETTINGS_WITH_GUARDS, settings_problem};
use regex::Regex;

use super::call::Call;
use super::edits;
use super::reach::Reach;
use crate::base::fs::{self, Root};
use crate::base::text::regex;
use crate::compile;

const ASK: &str = "Other edits of that file go through. If the guard must go, a person can set `enforce: false` and run `loopgen apply`.";

static HOOKS_OFF: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?m-u)"disableAllHooks"\s*:\s*true|"hooksConfig"\s*:\s*\{[ -z\s]*(?:"enabled"\s*:\s*false|loopgen)|^\s*(?:features\.)?(?:codex_)?hooks\s*=\s*false"#,
    )
});

pub(super) fn refusal(root: &Root, call: &Call, reach: &Reach) -> Option<String> {
    let is_hidden = |path: &&std::path::PathBuf| {
        path.iter()
            .any(|part| part.as_encoded_bytes().starts_with(b"."))
    };
    reach.written.iter().filter(is_hidden).find_map(|path| {
        let inside = root.locate(path).ok().flatten();
        let holds = |name: &&&str| {
            inside
                .as_ref()
                .is_some_and(|folder| !folder.is_empty() && Path::new(name).starts_with(folder))
        };
        let has_guard = |name: &&&str| {
            root.read_text(name)
                .is_ok_and(|text| text.is_some_and(|text| text.contains("loopgen")))
        };
        // The user's own settings can switch the project's hooks off too.
        if let Some(name) = SETTINGS_WITH_GUARDS
            .iter()
            .find(|name| path.ends_with(name) || inside.as_deref() == Some(name))
        {
            in_edit(root, call, reach, name, path)
        } else {
            let name = GUARD_FILES
                .iter()
                .chain(SETTINGS_WITH_GUARDS)
                .filter(holds)
                .find(has_guard)?;
            Some(format!(
                "{name} holds loopgen's guard, which an agent may not change or remove."
            ))
        }
    })
}

fn in_edit(root: &Root, call: &Call, reach: &Reach, name: &str, path: &Path) -> Option<String> {
    let before = fs::read_text(path, name).ok().flatten().unwrap_or_default();
    let has_guard = before.contains("loopgen hook");
    let Some(after) = edits::result(call, reach, name, &before) else {
        let line = reach.line.as_deref().unwrap_or_default();
        let is_unsure = if has_guard {
            !is_plain_edit(reach, line)
        } else {
            line.contains("disableAllHooks")
        };
        return is_unsure.then(|| {
            format!("it cannot be told whether loopgen's hooks in {name} would survive it. Make the edit with your tool for editing files, which can be checked.")
        });
    };
    let why = if HOOKS_OFF.is_match(&after) && !HOOKS_OFF.is_match(&before) {
        format!("{name} would switch loopgen's hooks off")
    } else if !has_guard {
        return None;
    } else if let Some(lost) = compile::lost_guard(root, name, &before, &after) {
        format!("{name} would lose {lost}")
    } else {
        settings_problem(name, &after)
            .filter(|_| settings_problem(name, &before).is_none())?
            .to_string()
    };
    Some(format!("{why}. {ASK}"))
}

/// Whether the line only has `jq` set a key, or `sed` replace some text, far from the guards.
fn is_plain_edit(reach: &Reach, line: &str) -> bool {
    let is_edit = |step: &super::step::Step| {
        let arguments = step.arguments();
        let mut scripts = arguments.iter().filter(|word| !word.starts_with('-'));
        match step.program.as_str() {
            "jq" => scripts.any(|script| {
                script.starts_with('.') && !script.starts_with(". ") && script.contains('=')
            }),
            "sed" => scripts.any(|script| script.starts_with('s') && !script.contains(".*")),
            _ => false,
        }
    };
    let line = line
        .to_lowercase()
        .replace("hooks.json", "")
        .replace("permissions.allow", "");
    reach.steps.iter().any(is_edit)
        && ![
            "hook",
            "deny",
            "loopgen",
            "permissions",
            "command",
            "stop",
            "tool",
            "del(",
        ]
        .iter()
        .any(|word| line.contains(word))
}
