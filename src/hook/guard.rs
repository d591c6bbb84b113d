//! Before a tool runs: may it write there, and may it run that?

use std::path::{Path, PathBuf};

use loopgen_ir::{ForbiddenPaths, Permissions, paths};

use super::active::{Active, Loops};
use super::call::Call;
use super::{Decision, in_workflow};
use crate::error::{Error, Result};
use crate::fs::Root;
use crate::{project, shell};

/// What only loopgen writes.
const EVIDENCE: [&str; 3] = [paths::LEDGER, ".loopgen/attestations", paths::LOCAL];
const SWEEPS: [&str; 4] = ["git clean -x", "git clean -X", "git stash --all", "git stash -a"];
const ASK: &str = "Do not look for another way to do it. If the task needs this, stop and ask a person.";

pub(super) fn judge(root: &Root, call: &Call, written: &[PathBuf]) -> Result<Decision> {
    let line = call.shell_line();
    if line.is_none() && written.is_empty() {
        return Ok(Decision::Allow);
    }

    let loops = Loops::of(root)?;
    // A damaged journal must not switch off the rules that do not depend on it.
    let active = loops.held_by(call.conversation()).unwrap_or_default();
    let Some(permissions) = permissions(root, &active) else { return Ok(Decision::Allow) };
    let is_bound = !active.is_empty() || in_workflow();
    let refusal = line.and_then(|line| refuse_command(line, &permissions, is_bound));
    if let Some(reason) =
        refusal.map_or_else(|| refuse_writes(root, written, &permissions, is_bound), |why| Ok(Some(why)))?
    {
        return Ok(Decision::Block(format!("loopgen blocked this: {reason}")));
    }

    // `begin` runs in the agent's shell, and cannot always tell which conversation that belongs to.
    for arguments in line.map(loopgen_calls).unwrap_or_default() {
        if let [command, rest @ ..] = arguments.as_slice()
            && let Some(loop_id) = rest.iter().find(|word| command == "begin" && loopgen_ir::check_id(word).is_ok())
            && !in_workflow()
        {
            loops.announce(call.conversation(), loop_id)?;
        }
    }
    Ok(Decision::Allow)
}

/// The project's rules, with those of the active loops as they were when each began. `None` if nothing is enforced.
fn permissions(root: &Root, active: &[Active]) -> Option<Permissions> {
    let mut permissions = match project::load(root) {
        Ok(loaded) if loaded.project.enforce => loaded.project.permissions,
        _ if active.is_empty() && !root.path().join(paths::LOOP_FILE).exists() => return None,
        Ok(_) if active.iter().all(|one| !one.enforced) => return None,
        // While the loop file does not load, the agent must be able to repair it, but not to touch the usual secrets.
        _ => {
            let mut usual = Permissions::default();
            usual.forbidden_paths = ForbiddenPaths::usual();
            usual
        }
    };
    for one in active {
        permissions.also_deny(&one.rules.spec.permissions);
    }
    Some(permissions)
}

fn refuse_command(line: &str, permissions: &Permissions, is_bound: bool) -> Option<String> {
    if let Some(ban) = shell::broken_ban(line, &permissions.banned_commands) {
        return Some(format!("`{ban}` is a banned command in {}. {ASK}", paths::LOOP_FILE));
    }
    if is_bound && !line.contains("--dry-run") && shell::broken_ban(line, &SWEEPS.map(str::to_owned)).is_some() {
        return Some(
            "it removes ignored files, which include secrets and the state of this loop. Name the files to remove."
                .into(),
        );
    }
    let is_persons = |word: &String| ["--end", "--trust-working-copy"].contains(&word.as_str());
    let flag = loopgen_calls(line).into_iter().flatten().find(is_persons).filter(|_| is_bound)?;
    Some(format!(
        "only a person may pass `{flag}` while a loop is active. Make its checks pass, or say why you cannot."
    ))
}

fn refuse_writes(
    root: &Root,
    written: &[PathBuf],
    permissions: &Permissions,
    is_bound: bool,
) -> Result<Option<String>> {
    if written.is_empty() {
        return Ok(None);
    }
    let guard = permissions.forbidden_paths.guard().map_err(Error::new)?;
    let loop_file = root.confine(paths::LOOP_FILE).unwrap_or_default();
    for path in written.iter().flat_map(|path| names(root, path)) {
        let as_folder = root.path().join(&path).is_dir().then(|| format!("{path}/\u{1}"));
        if let Some(pattern) = guard.forbids(&path).or_else(|| guard.forbids(&as_folder?)) {
            return Ok(Some(format!("{path} must not change, because `{pattern}` is a forbidden path. {ASK}")));
        } else if let Some(evidence) = EVIDENCE.iter().find(|evidence| touches(root, &path, evidence)) {
            return Ok(Some(format!("only loopgen writes {evidence}. To record a result, run `loopgen run <loop>`.")));
        } else if is_bound && [paths::LOOP_FILE, &loop_file].iter().any(|rules| touches(root, &path, rules)) {
            return Ok(Some(format!(
                "{} holds the rules that judge this work, so it cannot change while a loop is active. {ASK}",
                paths::LOOP_FILE
            )));
        }
    }
    Ok(None)
}

/// What `path` is called inside the project: as it was written, and where its links lead.
fn names(root: &Root, path: &Path) -> Vec<String> {
    let locate = |path: &Path| root.locate(path).ok().flatten();
    let as_written = path.parent().zip(path.file_name()).and_then(|(folder, name)| {
        Some(format!("{}/{}", locate(folder)?, name.display()).trim_start_matches('/').to_owned())
    });
    let plain = path
        .strip_prefix(root.path())
        .ok()
        .and_then(Path::to_str)
        .filter(|plain| loopgen_ir::check_relative_path(plain).is_ok());
    [as_written, locate(path), plain.map(str::to_owned)].into_iter().flatten().filter(|name| !name.is_empty()).collect()
}

/// Whether writing or removing `path` would change `protected`: it is that, lies inside it, or is a folder that holds it.
fn touches(root: &Root, path: &str, protected: &str) -> bool {
    let (path, lower) = (PathBuf::from(path.to_lowercase()), PathBuf::from(protected.to_lowercase()));
    !protected.is_empty()
        && (path.starts_with(&lower) || (lower.starts_with(&path) && root.path().join(protected).exists()))
}

/// The arguments of each call of loopgen in `line`.
fn loopgen_calls(line: &str) -> Vec<Vec<String>> {
    if !line.contains("loopgen") {
        return Vec::new();
    }
    let arguments = |words: Vec<shell::Word>| {
        let mut rest =
            words.into_iter().map(|word| word.text).skip_while(|word| shell::program_name(word) != "loopgen");
        rest.next().map(|_| rest.collect())
    };
    shell::commands(line).into_iter().filter_map(arguments).collect()
}
