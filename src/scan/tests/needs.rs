//! Which folders depend on which.

use super::{Files, project};

/// `expected` has each folder, then the folders that it needs.
#[track_caller]
fn links(files: Files, expected: &[(&str, &str)]) {
    let folders: Vec<_> = expected.iter().map(|(folder, _)| *folder).collect();
    let needs = crate::scan::Workspace::new(&project(files).1, Vec::new()).needs(&folders);
    for ((folder, wanted), found) in expected.iter().zip(needs) {
        let found: Vec<_> = found.iter().map(|index| folders[*index]).collect();
        assert_eq!(found.join(" "), *wanted, "{folder}");
    }
}

#[test]
fn javascript_links_by_name_alias_path_and_reference() {
    links(
        &[
            ("a/package.json", r#"{"name": "@s/a"}"#),
            (
                "b/package.json",
                r#"{"devDependencies": {"x": "workspace:@s/a@^1"}}"#,
            ),
            (
                "c/package.json",
                r#"{"dependencies": {"y": "file:../between"}}"#,
            ),
            (
                "between/package.json",
                r#"{"dependencies": {"z": "link:../b"}}"#,
            ),
            (
                "d/tsconfig.lib.json",
                r#"{"references": [{"path": "../c/tsconfig.json"}]}"#,
            ),
            ("e/project.json", r#"{"implicitDependencies": ["@s/*"]}"#),
        ],
        &[("a", ""), ("b", "a"), ("c", "b"), ("d", "c"), ("e", "a")],
    );
    links(
        &[
            ("package.json", r#"{"peerDependencies": {"a": "*"}}"#),
            ("a/package.json", r#"{"name": "a"}"#),
            ("b/package.json", "{"),
        ],
        &[(".", "a"), ("a", ""), ("b", ""), ("gone", "")],
    );
}

#[test]
fn cargo_links_by_path_and_through_the_workspace() {
    links(
        &[
            (
                "Cargo.toml",
                "[workspace.dependencies]\nalias = { path = 'a' }",
            ),
            ("a/Cargo.toml", "[package]\nname = 'a'"),
            ("b/Cargo.toml", "[dev-dependencies]\nalias.workspace = true"),
            (
                "c/Cargo.toml",
                "[target.'cfg(unix)'.build-dependencies]\nx = { path = '../b' }",
            ),
        ],
        &[("a", ""), ("b", "a"), ("c", "b")],
    );
}

#[test]
fn python_links_by_normal_name_and_by_source() {
    links(
        &[
            ("a/pyproject.toml", "[project]\nname = 'Shop.Core'"),
            (
                "b/pyproject.toml",
                "[dependency-groups]\ndev = ['shop_core[x]>=1']",
            ),
            (
                "c/pyproject.toml",
                "[tool.uv.sources]\nx = { path = '../b' }",
            ),
            ("d/requirements-dev.txt", "-e ../c\n"),
        ],
        &[("a", ""), ("b", "a"), ("c", "b"), ("d", "c")],
    );
}

#[test]
fn go_links_by_requirement_and_else_all_of_a_workspace() {
    let a = ("a/go.mod", "module x/a\n");
    let work = ("go.work", "use ./a\n");
    links(
        &[
            a,
            work,
            (
                "b/go.mod",
                "module x/b\nrequire (\n\tx/a v0.0.0 // indirect\n)\n",
            ),
            ("c/go.mod", "module x/c\nreplace y => ../b\n"),
        ],
        &[("a", ""), ("b", "a"), ("c", "b")],
    );
    links(
        &[a, work, ("b/go.mod", "module x/b\n")],
        &[("a", "b"), ("b", "a")],
    );
}

#[test]
fn gradle_links_by_path_and_accessor_and_from_the_root_script() {
    let settings = "include(\n  ':core:data-api', // first\n  ':b')\ninclude 'c', 'd', 'e'\n\
                    project(':b').projectDir = file(\"$rootDir/moved\")\n";
    links(
        &[
            ("settings.gradle", settings),
            (
                "build.gradle",
                "project(':d') {\n  dependencies { api project(':c') }\n}\n",
            ),
            ("core/data-api/build.gradle", ""),
            ("moved/build.gradle.kts", "api(projects.core.dataApi)"),
            (
                "c/build.gradle",
                "testImplementation project(path: ':b', configuration: 'x')",
            ),
            ("e/build.gradle", "api project(\":$computed\")"),
        ],
        &[
            ("core/data-api", ""),
            ("moved", "core/data-api"),
            ("c", "moved"),
            ("d", "c"),
            ("e", "core/data-api moved c d"),
        ],
    );
}

#[test]
fn maven_links_by_artifact_and_through_the_parent() {
    let pom = |name: &str, rest: &str| {
        format!("<project><artifactId>{name}</artifactId>{rest}</project>")
    };
    let uses = |name: &str| {
        format!(
            "<dependencies><dependency><artifactId>{name}</artifactId></dependency></dependencies>"
        )
    };
    let managed = format!("<dependencyManagement>{}</dependencyManagement>", uses("b"));
    links(
        &[
            ("pom.xml", &pom("all", &(uses("a_2.13") + &managed))),
            ("a/pom.xml", &pom("a_2.13", &uses("${project.artifactId}"))),
            ("b/pom.xml", &pom("b", &uses("a_${scala}"))),
            (
                "c/pom.xml",
                &pom("c", "<parent><artifactId>all</artifactId></parent>"),
            ),
        ],
        &[("a", ""), ("b", "a"), ("c", "a")],
    );
}
