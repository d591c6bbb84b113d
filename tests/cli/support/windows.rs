//! What a sandbox needs of Windows, where git, the shell and basic tools are those of Git for
//! Windows.

use std::ffi::OsString;
use std::path::Path;

/// They work only in their own folder, which [`path`] names.
pub(crate) fn add_tools(_bin: &Path) {}

pub(crate) fn add_program(program: &Path, bin: &Path) {
    let to = bin.join(program.file_name().unwrap());
    std::fs::hard_link(program, &to)
        .or_else(|_| std::fs::copy(program, &to).map(drop))
        .unwrap();
}

/// As npm does it.
pub(crate) fn make_runnable(script: &Path) {
    std::fs::write(script.with_extension("cmd"), "@sh \"%~dpn0\" %*\r\n").unwrap();
}

pub(crate) fn path(bin: &Path) -> OsString {
    let git = which::which("git").unwrap();
    let mut folders = git.ancestors().map(|top| top.join("bin"));
    let tools = folders.find(|folder| folder.join("sh.exe").is_file());
    std::env::join_paths([bin, &tools.expect("Git for Windows")]).unwrap()
}

pub(crate) fn variables(outside: &Path) -> Vec<(&'static str, OsString)> {
    let folders = [
        ("HOME", "home"),
        ("USERPROFILE", "home"),
        ("APPDATA", r"home\.config"),
        ("LOCALAPPDATA", r"home\.local\share"),
        ("TMP", "tmp"),
        ("TMPDIR", "tmp"),
    ];
    let own = folders.map(|(name, to)| (name, outside.join(to).into()));
    let kept =
        ["ComSpec", "PATHEXT", "SystemRoot"].map(|name| (name, std::env::var_os(name).unwrap()));
    // By this, Wine knows how to spell the names of files.
    let language = ("LANG", "C.UTF-8".into());
    own.into_iter().chain(kept).chain([language]).collect()
}

/// Also with `/` in the paths below it, as on Unix.
pub(crate) fn without_folder(text: &str, folder: &Path) -> String {
    let parts = folder.to_str().unwrap().split('\\').map(regex::escape);
    let pattern = parts.collect::<Vec<_>>().join(r"(?:\\\\|\\|/)") + r"((?:\\{1,2}[\w.-]+)*)";
    let slashed = |found: &regex::Captures<'_>| {
        format!("[TMP]{}", found[1].replace(r"\\", "/").replace('\\', "/"))
    };
    regex::Regex::new(&pattern)
        .unwrap()
        .replace_all(text, slashed)
        .into()
}
