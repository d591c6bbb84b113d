//! The paths that are forbidden or secret when a loop file does not say.

use loopgen_ir::ForbiddenPaths;
use loopgen_ir::yaml::Document;

use super::page::assert_page;

#[test]
fn the_default_paths_are_current() {
    let loaded = loopgen_ir::load(&Document::new("sample", "version: 1\n"), None).unwrap();
    let permissions = &loaded.project.permissions;
    let block = |paths: &ForbiddenPaths| {
        format!("```gitignore\n{}\n```\n", paths.lists().concat().join("\n"))
    };
    let mut unexcepted = permissions.clone();
    unexcepted.forbidden_paths = ForbiddenPaths::default();
    let body = format!(
        "## Forbidden\n\nThese apply if `defaults` has no `forbiddenPaths`.\n\n{}\n\
         ## Secret\n\nThese apply if `defaults` has no `secretPaths`. A file that `forbiddenPaths` \
         excepts by name is no secret.\n\n{}\n\
         These are secret only while they hold a token or a key:\n\n{}",
        block(&permissions.forbidden_paths),
        block(&unexcepted.secrets()),
        block(&unexcepted.possible_secrets())
    );
    assert_page("default-paths", "Default paths", &body);
}
