//! Rebuilds when a file is added to an embedded folder, which `include_dir!` cannot notice by itself.

fn main() {
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=examples/demo-webapp");
    println!("cargo::rerun-if-changed=src/web/assets");
    println!("cargo::rerun-if-changed=src/web/templates");
}
