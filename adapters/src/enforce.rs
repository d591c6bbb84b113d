//! What the adapters share to turn rules into an agent's own controls.
//!
//! A native deny rule is generated only where it means exactly what the loop file does. The hook
//! judges the rest, along with each loop's own rules, which hold only while that loop is active.

use loopgen_ir::{ForbiddenPaths, Permissions};

/// A forbidden path, taken apart so that an adapter can spell it its agent's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pattern<'a> {
    /// Without a leading or trailing `/`.
    pub(crate) glob: &'a str,
    /// Whether it holds only from the project's root.
    pub(crate) anchored: bool,
    /// Whether it names a folder, and so all that is in it.
    pub(crate) folder: bool,
}

/// The forbidden paths that no exception narrows. A deny rule has no exceptions, and would block
/// `.env.example`.
pub(crate) fn plain_patterns(paths: &ForbiddenPaths) -> Vec<Pattern<'_>> {
    let mut plain = Vec::new();
    for list in paths.lists() {
        for (index, written) in list.iter().enumerate() {
            let mut exceptions = list[index..]
                .iter()
                .filter_map(|later| later.strip_prefix('!'));
            let is_portable = !written.contains(['(', ')', '[', '{', '\\']);
            if is_portable && !exceptions.any(|exception| may_overlap(written, exception)) {
                let trimmed = written.trim_end();
                let body = trimmed
                    .strip_suffix("/**")
                    .unwrap_or(trimmed)
                    .trim_end_matches('/');
                let glob = body.trim_start_matches('/').trim_start_matches("**/");
                let anchored =
                    trimmed.trim_end_matches('/').contains('/') && !trimmed.starts_with("**/");
                // Not every agent lets a pattern with a `/` inside float.
                let is_spelled_out = !anchored && glob.contains('/');
                let pattern = Pattern {
                    glob: if is_spelled_out { body } else { glob },
                    anchored: anchored || is_spelled_out,
                    folder: body != trimmed,
                };
                plain.extend((!glob.is_empty() && !plain.contains(&pattern)).then_some(pattern));
            }
        }
    }
    plain
}

/// Whether two patterns could name the same file. When in doubt, they could.
fn may_overlap(pattern: &str, exception: &str) -> bool {
    /// The literal start and end of a pattern's last part, and whether that is all of it.
    fn ends(pattern: &str) -> (String, String, bool) {
        let name = pattern
            .trim_end_matches(['/', ' '])
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let parts: Vec<&str> = name.split(['*', '?', '[', ']', '{', '}', '\\']).collect();
        (
            parts[0].to_owned(),
            parts[parts.len() - 1].to_owned(),
            parts.len() == 1,
        )
    }
    let one = ends(pattern.trim_start_matches('!'));
    let other = ends(exception);
    let agree = |fits: fn(&str, &str) -> bool, a: &str, b: &str| {
        (!other.2 && fits(a, b)) || (!one.2 && fits(b, a)) || a == b
    };
    agree(|a, b| a.starts_with(b), &one.0, &other.0)
        && agree(|a, b| a.ends_with(b), &one.1, &other.1)
}

/// The words of each banned command that is a plain prefix, with no quoting or shell syntax.
pub(crate) fn plain_bans(permissions: &Permissions) -> Vec<Vec<&str>> {
    let is_plain = |ban: &&String| {
        ban.chars()
            .all(|c| c.is_ascii_alphanumeric() || " -_./=@+".contains(c))
    };
    permissions
        .banned_commands
        .iter()
        .filter(is_plain)
        .map(|ban| ban.split_whitespace().collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn plain(list: &[&str]) -> Vec<(String, bool, bool)> {
        plain_patterns(&serde_json::from_value(json!([list])).unwrap())
            .into_iter()
            .map(|found| (found.glob.into(), found.anchored, found.folder))
            .collect()
    }

    #[test]
    fn a_pattern_that_an_exception_could_narrow_is_left_to_the_hook() {
        let globs = |list| {
            plain(list)
                .into_iter()
                .map(|found| found.0)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            globs(&[".env", ".env.*", "*.pem", "!.ENV.example"]),
            [".env", "*.pem"]
        );
        assert_eq!(globs(&[".env", "*.pem", "!/tests/**/*.pem"]), [".env"]);
        assert_eq!(
            globs(&["keys/**", "secrets/", "!keys/README.md", "!pkg/secrets/"]),
            [""; 0]
        );
        assert_eq!(globs(&["!tests/**", ".env"]), [".env"]);
    }

    #[test]
    fn anchors_and_folders_are_read_as_git_reads_them() {
        let found = plain(&["a/", "/b", "c/**", "d/e", "**/f*", "**/g/h/"]);
        let expected = [
            ("a", false, true),
            ("b", true, false),
            ("c", true, true),
            ("d/e", true, false),
            ("f*", false, false),
            ("**/g/h", true, true),
        ];
        assert_eq!(
            found,
            expected.map(|(glob, anchored, folder)| (glob.to_owned(), anchored, folder))
        );
    }
}
