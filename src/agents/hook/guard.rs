//! Before a tool runs: may it read that, write there, and run that?

use std::path::{Path, PathBuf};

use loopgen_ir::{Permissions, paths};

use super::call::Call;
use super::denials::Denials;
use super::reach::Reach;
use super::reads::{self, Reads};
use super::{own_commands, places, settings, shortcuts};
use crate::agents::active::Holding;
use crate::base::fs::Root;
use crate::base::shell;
use crate::evidence::gate::in_workflow;
use crate::project::{self, Secrets};

/// What only loopgen writes.
const EVIDENCE: [&str; 4] = [
    paths::LEDGER,
    paths::BRANCH_LEDGERS,
    ".loopgen/attestations",
    paths::LOCAL,
];
const SWEEPS: [&str; 4] = [
    "git clean -x",
    "git clean -X",
    "git stash --all",
    "git stash -a",
];
const ASK: &str =
    "Do not look for another way to do it. If the task needs this, stop and ask a person.";

/// Why the project at `root` refuses the call, if it does. `pinned` is what it denied when the
/// conversation's turn opened.
pub(super) fn refusal(
    root: &Root,
    mut rules: Denials,
    call: &Call,
    reach: &Reach,
    holding: &Holding,
    pinned: Option<&Permissions>,
) -> Option<String> {
    let active: Vec<_> = holding
        .held
        .iter()
        .filter(|held| held.loops.serves(root))
        .map(|held| &held.active)
        .collect();
    if !rules.enforce && pinned.is_none() && !active.iter().any(|one| one.enforced) {
        return None;
    }
    let declared = rules.always.clone();
    if let Some(pinned) = pinned {
        rules.always.also_deny(pinned);
    }
    let is_loosened = !rules.enforce || rules.always != declared;
    // A loop's rules are as they were when it began. If nobody can tell which is active, any may
    // be, until the next stop.
    for one in &active {
        rules.always.also_deny(&one.rules.spec.permissions);
    }
    if holding.damaged.iter().any(|(loops, _)| loops.serves(root)) {
        rules.always.also_deny(&rules.in_loops);
    }
    let is_bound = !active.is_empty() || in_workflow();
    let refusal = refuse_command(reach, &rules.always, is_bound || rules.personal)
        .or_else(|| shortcuts::refusal(reach).map(str::to_owned))
        .or_else(|| own_commands::refusal(reach, is_bound, is_loosened))
        .or_else(|| settings::refusal(root, call, reach));
    if refusal.is_some() {
        return refusal;
    }
    let secret = Reads::of(call, reach).secret(|| Secrets::new(root, &rules.always));
    let Some((file, pattern)) = secret else {
        return refuse_writes(root, &reach.written, &rules, is_bound);
    };
    Some(format!(
        "{} is secret (`{pattern}`), so it must not be shown or copied; leave it out of a search. Programs \
         may still load it. `loopgen secrets` lists the names in it, without their values.",
        reads::name(&file, root.path())
    ))
}

fn refuse_command(reach: &Reach, permissions: &Permissions, needs_ignored: bool) -> Option<String> {
    let line = reach.line.as_deref()?;
    if let Some(ban) = shell::broken_ban(line, &permissions.banned_commands) {
        return Some(format!(
            "`{ban}` is a banned command in {}. {ASK}",
            paths::LOOP_FILE
        ));
    }
    let sweeps = needs_ignored
        && !line.contains("--dry-run")
        && shell::broken_ban(line, &SWEEPS.map(str::to_owned)).is_some();
    sweeps.then(|| {
        "it removes ignored files, which include secrets and loopgen's own. Name the files \
         to remove."
            .into()
    })
}

fn refuse_writes(
    root: &Root,
    written: &[PathBuf],
    rules: &Denials,
    is_bound: bool,
) -> Option<String> {
    if written.is_empty() {
        return None;
    }
    let guard = rules.always.forbidden_paths.guard();
    let secrets = Secrets::new(root, &rules.always);
    let loop_file = root.confine(paths::LOOP_FILE).unwrap_or_default();
    for path in written.iter().flat_map(|path| names(root, path)) {
        if rules.needs_mending && [paths::LOOP_FILE, &loop_file].contains(&path.as_str()) {
            continue;
        }
        let as_folder = root
            .path()
            .join(&path)
            .is_dir()
            .then(|| format!("{path}/\u{1}"));
        if let Some(pattern) = guard.forbids(&path).or_else(|| guard.forbids(&as_folder?))
            && !is_in_another_worktree(root, &path)
        {
            return Some(format!(
                "{path} must not change, because `{pattern}` is a forbidden path. {ASK}"
            ));
        } else if let Some(pattern) = secrets.pattern(&root.path().join(&path)) {
            return Some(format!(
                "{path} must not change, because it is secret (`{pattern}`). {ASK}"
            ));
        } else if let Some(evidence) = EVIDENCE
            .iter()
            .find(|evidence| touches(root, &path, evidence))
        {
            return Some(format!(
                "only loopgen writes {evidence}. To record a result, run `loopgen run <loop>`."
            ));
        } else if (is_bound || rules.personal)
            && [paths::LOOP_FILE, &loop_file]
                .iter()
                .any(|rules| touches(root, &path, rules))
        {
            return Some(format!(
                "{} holds the rules that judge this work, so {}. {ASK}",
                paths::LOOP_FILE,
                if is_bound {
                    "it cannot change while a loop is active"
                } else {
                    "only a person may change it"
                }
            ));
        }
    }
    None
}

/// What `path` is called inside the project: as it was written, and where its links lead.
fn names(root: &Root, path: &Path) -> Vec<String> {
    let locate = |path: &Path| root.locate(path).ok().flatten();
    let as_written = path
        .parent()
        .zip(path.file_name())
        .and_then(|(folder, name)| {
            Some(
                format!("{}/{}", locate(folder)?, name.display())
                    .trim_start_matches('/')
                    .to_owned(),
            )
        });
    let plain = path
        .strip_prefix(root.path())
        .ok()
        .and_then(Path::to_str)
        .map(|plain| plain.replace(std::path::MAIN_SEPARATOR, "/"))
        .filter(|plain| loopgen_ir::check_relative_path(plain).is_ok());
    [as_written, locate(path), plain]
        .into_iter()
        .flatten()
        .filter(|name| !name.is_empty())
        .collect()
}

/// Whether writing or removing `path` would change `protected`: it is that, lies inside it, or is a
/// folder that holds it.
fn touches(root: &Root, path: &str, protected: &str) -> bool {
    let path = PathBuf::from(path.to_lowercase());
    let lower = PathBuf::from(protected.to_lowercase());
    !protected.is_empty()
        && (path.starts_with(&lower)
            || (lower.starts_with(&path) && root.path().join(protected).exists()))
}

/// Such a file is judged by its name there, not by the folder that the worktree happens to be in.
fn is_in_another_worktree(root: &Root, path: &str) -> bool {
    let folder = places::folders(root.path().join(path).parent().map(Path::to_owned)).pop();
    let there = folder.and_then(|folder| project::counterpart(root, &folder));
    there.is_some_and(|there| there != *root && there.path().starts_with(root.path()))
}
