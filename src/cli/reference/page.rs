//! Writing a generated page, and comparing it with the one that is committed.

use std::path::{Path, PathBuf};

const REWRITE: &str = "UPDATE_GENERATED=1 cargo test --workspace";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(super) fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}

/// The name and the text of each file in a folder of this repository, in the order of their names.
pub(super) fn files_in(folder: &str) -> Vec<(String, String)> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let entry = entry.unwrap();
        let text = std::fs::read_to_string(entry.path()).unwrap();
        (entry.file_name().into_string().unwrap(), text)
    };
    let entries = in_repository(folder).read_dir().unwrap();
    let mut files: Vec<_> = entries.map(read).collect();
    files.sort();
    files
}

pub(super) fn code(text: &str) -> String {
    format!("`{text}`")
}

pub(super) fn table<const N: usize>(
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let line = |cells: [String; N]| {
        let cells = cells.map(|cell| cell.replace('|', "\\|").replace('\n', " "));
        format!("| {} |\n", cells.join(" | "))
    };
    let body: String = rows.into_iter().map(line).collect();
    let rule = "|---".repeat(N);
    format!("{}{rule}|\n{body}", line(heads.map(str::to_owned)))
}

/// Holds `docs/reference/<name>.md` to this title and body.
pub(super) fn assert_page(name: &str, title: &str, body: &str) {
    assert_current(
        &format!("docs/reference/{name}.md"),
        &format!("<!-- Generated: run `{REWRITE}`. -->\n\n# {title}\n\n{body}"),
    );
}

pub(super) fn assert_current(path: &str, text: &str) {
    let file = in_repository(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).is_ok_and(|found| found == text),
        "{path} is stale: run {REWRITE}"
    );
}
