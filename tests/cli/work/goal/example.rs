//! The three days in docs/how-to/goals.md, run as they are written.

use regex::Regex;

use crate::support::sandbox::Sandbox;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/how-to/goals.md");

/// `UPDATE_GENERATED=1 cargo test` rewrites what the commands print.
#[test]
fn the_three_days_happen_as_the_manual_says() {
    let shop = Sandbox::repository(&[
        (
            ".loopgen/loopgen.loop.yaml",
            "version: 1\ncommands:\n  test: sh test.sh\n",
        ),
        ("discount", "price * 90 / 100\n"),
        (
            "test.sh",
            "price=995\ntotal=$(($(cat discount)))\necho \"expected 896, got $total\"\n[ \
             \"$total\" = 896 ]\n",
        ),
    ]);
    shop.install_loopgen();
    let page = std::fs::read_to_string(PAGE).unwrap();
    let mut replayed = String::new();
    let mut in_session = false;
    let mut now = "";
    for line in page.lines() {
        in_session &= line != "```";
        let command = line.strip_prefix("$ ").filter(|_| in_session);
        if !in_session || command.is_some() {
            replayed += &format!("{line}\n");
        }
        in_session |= line == "```console";
        let Some(command) = command else { continue };
        now = command.strip_prefix("export LOOPGEN_NOW=").unwrap_or(now);
        let ran = shop.finish(
            shop.command("sh")
                .args(["-c", &format!("exec 2>&1; {command}")])
                .env("LOOPGEN_NOW", now),
        );
        replayed += &ran.stdout;
        if ran.code != 0 {
            replayed += &format!("[exit {}]\n", ran.code);
        }
    }
    assert!(replayed.contains("`fix` **verified**"), "{replayed}");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        return std::fs::write(PAGE, replayed).unwrap();
    }
    let changing = Regex::new(r"(entry|at) [0-9a-f]{10}|\(\d+\.\ds\)").unwrap();
    let [page, replayed] =
        [&page, &replayed].map(|text| changing.replace_all(text, "…").into_owned());
    assert!(
        page == replayed,
        "{}",
        similar::TextDiff::from_lines(&page, &replayed).unified_diff()
    );
}
