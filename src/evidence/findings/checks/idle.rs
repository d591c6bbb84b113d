//! Make targets that run nothing: make finds one up to date if it is not phony and a file or folder
//! has its name.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::reach::{Side, is_file};
use crate::base::error::Result;
use crate::base::path::file_name;
use crate::base::text::regex;
use crate::evidence::findings::paths::folder_of;
use crate::evidence::trees::{Snapshot, Trees};

static NAMED_LIKE_A_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(?:[\w-]*[-_])?(?:tests?|specs?|check|typecheck|lint|verify|vet|fmt|ci|e2e|unit|integration)(?:[-_][\w-]*)?$",
    )
});

/// The targets behind `command` that make would skip as the disk stands, other than those that
/// build their own file.
pub(in crate::evidence) fn idle_targets(
    trees: &Trees,
    tree: &Snapshot,
    command: &str,
) -> Result<BTreeSet<String>> {
    static PHONY: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^ *\.PHONY *:((?:\\\n|[^\n#])*)"));
    let side = Side::new(trees, tree);
    let reach = side.reach(command);
    let makefiles = reach.makefiles(&side);
    side.finish()?;
    if !(reach.definitions.iter()).any(|found| reach.is_makefile(&found.file)) {
        return Ok(BTreeSet::new());
    }
    let text = makefiles
        .iter()
        .map(|(_, text)| text.as_str())
        .collect::<Vec<_>>()
        .join("\n");
    let phony: Vec<&str> = PHONY
        .captures_iter(&text)
        .filter_map(|list| list.get(1))
        .flat_map(|l| l.as_str().split_whitespace())
        .collect();
    let calls = reach
        .commands
        .iter()
        .filter(|words| words.first().is_some_and(|program| program == "make"));
    let arguments: Vec<&str> = calls.flatten().map(String::as_str).collect();
    let is_forced = text
        .split_whitespace()
        .chain(arguments.clone())
        .any(|word| word == "--always-make")
        || arguments.contains(&"-B");
    if is_forced || phony.iter().any(|name| name.contains('$')) {
        return Ok(BTreeSet::new());
    }

    let targets = reach
        .definitions
        .iter()
        .filter(|found| !is_file(found) && reach.is_makefile(&found.file));
    let idle = targets.filter(|target| {
        let name = target.name.as_str();
        let folder = reach
            .consulted
            .iter()
            .filter(|path| file_name(path) == "GNUmakefile")
            .map(|path| folder_of(path))
            .filter(|top| target.file.starts_with(top))
            .max()
            .unwrap_or_default();
        let made = |name: &str| {
            let file = Some(trees.root.path().join(folder).join(name))
                .filter(|_| !phony.contains(&name))?;
            file.metadata().and_then(|found| found.modified()).ok()
        };
        let (needs, recipe) = match target.body.strip_prefix("# needs ") {
            Some(rest) => rest.split_once('\n').unwrap_or((rest, "")),
            None => ("", target.body.as_str()),
        };
        let is_older = |need| made(need).is_some_and(|time| Some(time) <= made(name));
        (NAMED_LIKE_A_CHECK.is_match(name) || needs.is_empty() && arguments.contains(&name))
            && made(name).is_some()
            && needs.split_whitespace().all(is_older)
            && !recipe.is_empty()
            && !builds(recipe, name)
            && !text.lines().any(|line| {
                line.strip_prefix(name)
                    .is_some_and(|rest| rest.trim_start().starts_with("::"))
            })
    });
    Ok(idle.map(|target| target.name.clone()).collect())
}

/// Those that make itself called up to date, which covers makefiles that cannot be followed.
pub(in crate::evidence) fn reported_idle(folder: &Path, output: &str) -> Vec<String> {
    static NOTICE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^g?make(?:\[[0-9]+\])?: [`']([^'\n]+)' is up to date\.$"));
    if !output.contains("is up to date") {
        return Vec::new();
    }
    // A file of that name may be a test program that was built earlier.
    NOTICE
        .captures_iter(output)
        .map(|found| found[1].to_owned())
        .filter(|name| NAMED_LIKE_A_CHECK.is_match(name) && folder.join(name).is_dir())
        .collect()
}

fn builds(recipe: &str, name: &str) -> bool {
    let words: Vec<&str> = recipe
        .split([' ', '\t', '\n', ';', '"'])
        .filter(|word| !word.is_empty())
        .collect();
    words.windows(2).any(|pair| {
        ["-o", ">", "touch", "mkdir", "-p", "venv"].contains(&pair[0]) && pair[1] == name
    })
}
