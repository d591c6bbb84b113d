//! What a sandbox needs of Unix.

use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

const TOOLS: &[&str] = &[
    "git", "sh", "cat", "chmod", "cp", "dirname", "env", "grep", "head", "ln", "ls", "mkdir", "mv",
    "rm", "sed", "sleep", "touch", "tr", "yes",
];

pub(crate) fn add_tools(bin: &Path) {
    for tool in TOOLS {
        add_program(&which::which(tool).unwrap(), bin);
    }
}

pub(crate) fn add_program(program: &Path, bin: &Path) {
    symlink(program, bin.join(program.file_name().unwrap())).unwrap();
}

pub(crate) fn make_runnable(script: &Path) {
    std::fs::set_permissions(script, std::fs::Permissions::from_mode(0o755)).unwrap();
}

pub(crate) fn path(bin: &Path) -> OsString {
    bin.into()
}

pub(crate) fn variables(outside: &Path) -> Vec<(&'static str, OsString)> {
    let folders = [("HOME", "home"), ("TMPDIR", "tmp")];
    folders
        .map(|(name, to)| (name, outside.join(to).into()))
        .into()
}

pub(crate) fn without_folder(text: &str, folder: &Path) -> String {
    text.replace(folder.to_str().unwrap(), "[TMP]")
}
