//! The files in `examples/`, copied into the manual so that the site can link to them.

use super::page::{assert_page, files_in};

#[test]
fn the_examples_are_current() {
    let mut body = "These files are in the repository, below `examples/`.\n".to_owned();
    for (title, folder) in [
        ("CI", "ci"),
        ("Goals", "goals"),
        ("An adapter plugin", "plugins/cline"),
    ] {
        body += &format!("\n## {title}\n\nIn `examples/{folder}/`.\n");
        for (name, text) in files_in(&format!("examples/{folder}")) {
            let language = match name.rsplit('.').next() {
                Some("yml" | "yaml") => "yaml",
                _ => "text",
            };
            body += &format!("\n### `{name}`\n\n````{language}\n{text}````\n");
        }
    }
    assert_page("examples", "Example files", &body);
}
