//! The paths that a shell command or a patch says it will write.
//!
//! This sees what is spelled out: redirections and the usual file tools. What a script does is left
//! to the verifier.

use std::path::{Path, PathBuf};

use loopgen_ir::paths;

use super::windows;
use crate::base::shell::{Redirect, Word};

const PATCH_HEADERS: [&str; 4] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

/// The files named by a patch in Codex's format.
pub(super) fn in_patch(patch: &str) -> Vec<&str> {
    patch
        .lines()
        .filter_map(|line| {
            PATCH_HEADERS
                .iter()
                .find_map(|header| line.trim_start_matches('\t').strip_prefix(header))
        })
        .map(str::trim)
        .collect()
}

/// The files and folders that a command would write, move or remove. `program` is in lower case.
pub(super) fn of(
    program: &str,
    arguments: &[Word],
    redirects: &[Redirect],
    folder: &Path,
) -> Vec<PathBuf> {
    let mut targets = named_by(program, arguments, folder);
    for redirect in redirects {
        match redirect {
            Redirect::Write(word) => targets.push(word.text.clone()),
            Redirect::Input(patch) if program == "apply_patch" => {
                targets.extend(in_patch(patch).into_iter().map(str::to_owned));
            }
            Redirect::Input(_) | Redirect::Read(_) => {}
        }
    }
    targets
        .iter()
        .flat_map(|target| matching(&absolute(folder, target)))
        .collect()
}

fn by_git(arguments: &[Word], folder: &Path) -> Vec<String> {
    let texts = || arguments.iter().map(|word| word.text.as_str());
    match arguments.split_first() {
        // These are how a forbidden change is undone, but they would drop the ledger's newest
        // entries.
        Some((verb, _)) if ["checkout", "restore"].contains(&verb.text.as_str()) => texts()
            .filter(|text| text.contains(paths::BRANCH_LEDGERS))
            .map(str::to_owned)
            .collect(),
        Some((verb, rest))
            if ["rm", "mv"].contains(&verb.text.as_str())
                && !texts().any(|text| text == "--cached") =>
        {
            named_by(&verb.text, rest, folder)
        }
        _ => Vec::new(),
    }
}

fn named_by(program: &str, arguments: &[Word], folder: &Path) -> Vec<String> {
    let texts = || arguments.iter().map(|word| word.text.as_str());
    let value_of = |flags: &[&str]| {
        let joined = texts().filter_map(|text| text.split_once('='));
        texts()
            .zip(texts().skip(1))
            .chain(joined)
            .filter(|(flag, _)| {
                flags.iter().any(|known| {
                    known == flag || (known.len() > 2 && known.eq_ignore_ascii_case(flag))
                })
            })
            .map(|(_, value)| value.to_owned())
            .collect::<Vec<_>>()
    };
    let edits_in_place = || {
        texts().any(|text| {
            text.starts_with("--in-place")
                || (text.starts_with('-') && !text.starts_with("--") && text.contains('i'))
        })
    };
    match program {
        // PowerShell's own. The path comes first, unless a flag names it.
        "set-content" | "add-content" | "clear-content" | "out-file" | "tee-object"
        | "new-item" | "remove-item" | "del" => {
            let named = value_of(&["-Path", "-LiteralPath", "-FilePath"]).pop();
            let first = || {
                operands(
                    arguments,
                    &["-Value", "-Encoding", "-ItemType", "-InputObject"],
                )
                .into_iter()
                .next()
            };
            named.or_else(first).into_iter().collect()
        }
        "rm" | "rmdir" | "unlink" | "shred" | "tee" | "sponge" => operands(arguments, &[]),
        "touch" | "truncate" => operands(arguments, &["-r", "-d", "-t", "-s"]),
        "chmod" | "chown" => {
            let is_mode = |text: &str| text.starts_with('-') && text.ends_with(['r', 'w', 'x']);
            operands(arguments, &[])
                .into_iter()
                .skip(usize::from(!texts().any(is_mode)))
                .collect()
        }
        // The script is an operand too, so only what exists counts as a file.
        "sed" | "perl" if edits_in_place() => {
            let is_file = |name: &String| {
                matching(&absolute(folder, name))
                    .iter()
                    .any(|path| path.exists())
            };
            operands(arguments, &[])
                .into_iter()
                .filter(is_file)
                .collect()
        }
        "cp" | "mv" | "ln" | "install" | "rsync" | "copy-item" | "move-item" => {
            let mut sources = operands(
                arguments,
                &["-t", "-m", "-o", "-g", "-S", "--exclude", "-Destination"],
            );
            let Some(to) = value_of(&["-t", "--target-directory", "-Destination"])
                .pop()
                .or_else(|| sources.pop())
            else {
                return Vec::new();
            };
            let is_folder = to.ends_with('/') || absolute(folder, &to).is_dir();
            let inside = |source: &String| {
                Path::new(source)
                    .file_name()
                    .map(|name| format!("{to}/{}", name.display()))
            };
            let mut targets = if is_folder {
                sources.iter().filter_map(inside).collect()
            } else {
                vec![to.clone()]
            };
            targets.extend(
                sources
                    .into_iter()
                    .filter(|_| ["mv", "move-item"].contains(&program)),
            );
            targets
        }
        "dd" => texts()
            .filter_map(|text| text.strip_prefix("of="))
            .map(str::to_owned)
            .collect(),
        "curl" | "sort" => value_of(&["-o", "--output"]),
        "wget" => value_of(&["-O", "--output-document"]),
        "apply_patch" => texts().flat_map(in_patch).map(str::to_owned).collect(),
        "git" => by_git(arguments, folder),
        _ => Vec::new(),
    }
}

/// The arguments that are neither flags nor the values of the flags `valued`.
pub(super) fn operands(arguments: &[Word], valued: &[&str]) -> Vec<String> {
    let mut operands = Vec::new();
    let mut words = arguments.iter().map(|word| word.text.as_str());
    while let Some(word) = words.next() {
        match word {
            "--" => operands.extend(words.by_ref()),
            _ if valued.contains(&word) => drop(words.next()),
            _ if word.starts_with('-') => {}
            _ => operands.push(word),
        }
    }
    operands.into_iter().map(str::to_owned).collect()
}

/// Where a path in a command leads, when that runs in `folder`.
pub(super) fn absolute(folder: &Path, target: &str) -> PathBuf {
    let (first, rest) = target.split_once('/').unwrap_or((target, ""));
    let variable = first
        .strip_prefix('$')
        .map(|name| name.trim_matches(['{', '}']));
    match variable {
        None if first == "~" => std::env::home_dir().unwrap_or_default().join(rest),
        None => folder.join(windows::path(target)),
        Some("PWD" | "(pwd)") => folder.join(rest),
        // A variable that the hook does not share with the agent's shell could lead anywhere, so it
        // counts as outside.
        Some(name) => std::env::var_os(name).map_or_else(
            || Path::new("/").join(target),
            |value| folder.join(value).join(rest),
        ),
    }
}

/// The files that a `*` in the last part of `path` stands for, or `path` itself.
pub(super) fn matching(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(((start, _), (_, end))) = name.split_once('*').zip(name.rsplit_once('*')) else {
        return vec![path.to_owned()];
    };
    let fits = |found: &str| {
        let is_hidden = found.starts_with('.') && !start.starts_with('.');
        !is_hidden
            && found.starts_with(start)
            && found.ends_with(end)
            && name.split('*').all(|part| found.contains(part))
    };
    path.parent()
        .and_then(|folder| folder.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| fits(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}
