//! Prepares what the binary embeds, and how it is linked.

use std::env;
use std::error::Error;

/// `include_dir!` cannot notice by itself that a file was added to one of these.
const FOLDERS: [&str; 4] = [
    "templates",
    "examples/demo-webapp",
    "src/web/assets",
    "src/web/templates",
];

fn main() -> Result<(), Box<dyn Error>> {
    for path in FOLDERS {
        println!("cargo::rerun-if-changed={path}");
    }
    // The hook starts before every tool call, and would spend a tenth of its time on relocations.
    let is_glibc = env::var("TARGET")?.ends_with("-linux-gnu");
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    if is_glibc && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    // The limits on nesting assume the 8 MiB of stack that other systems give, and Windows gives one.
    if env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV")? == "msvc";
        let flag = if is_msvc { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
    Ok(())
}
