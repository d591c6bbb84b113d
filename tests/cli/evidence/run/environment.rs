//! Checks load the code of the checkout that is judged. The cases that need Python, npm or Cargo
//! are in `e2e/`.

#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::support::fixtures::{LOOP_FILE, ONE_LOOP};
use crate::support::sandbox::Sandbox;
use crate::support::shop::Shop;
use crate::work::workflow::branch::BUILD;

#[test]
fn a_variable_that_leads_into_another_worktree_leads_into_this_one() {
    let shop = Shop::new(BUILD);
    shop.step("test", r#"grep -q 42 "$SHOP_HOME/price.txt"; exit"#);
    shop.step("build", r#"echo 42 > "$SHOP_HOME/price.txt""#);
    let mut start = shop.loopgen(&["workflow", "run", "flow", "Set the price"]);
    shop.finish(start.env("SHOP_HOME", &shop.root))
        .exits(0)
        .on_stdout(", verified");
    assert_eq!(shop.read("price.txt"), "0\n");
}

#[cfg(unix)]
#[test]
fn a_node_package_that_is_linked_from_another_folder_gives_no_pass() {
    let project = Sandbox::repository(&[
        (LOOP_FILE, ONE_LOOP),
        ("check.sh", "exit 0\n"),
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"name": "shop"}"#),
        ("packages/cart/package.json", r#"{"name": "cart"}"#),
    ]);
    project.write("../elsewhere/cart/package.json", r#"{"name": "cart"}"#);
    std::fs::create_dir(project.root.join("node_modules")).unwrap();
    let link = project.root.join("node_modules/cart");
    symlink(project.outside.join("elsewhere/cart"), &link).unwrap();
    project
        .run(&["run"])
        .exits(1)
        .on_stdout("Node loads `cart` from [TMP]/elsewhere/cart, not from this checkout");

    std::fs::remove_file(&link).unwrap();
    symlink("../packages/cart", &link).unwrap();
    project.run(&["run"]).exits(0);
}
