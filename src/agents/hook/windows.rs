//! Paths and lines as agents spell them on Windows, turned into what the guard reads everywhere.

use std::borrow::Cow;
use std::path::PathBuf;

/// A path of an agent's, as this system takes it.
pub(super) fn path(text: &str) -> PathBuf {
    if cfg!(windows) {
        with_drive(text).as_ref().into()
    } else {
        text.into()
    }
}

/// Git's shell writes `C:/x` as `/c/x`, and Cursor as `/c:/x`.
fn with_drive(path: &str) -> Cow<'_, str> {
    let Some(below) = path.strip_prefix('/') else {
        return path.into();
    };
    let (drive, rest) = below.split_once('/').unwrap_or((below, ""));
    match drive.trim_end_matches(':').as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => {
            format!("{}:/{rest}", char::from(*letter)).into()
        }
        _ => path.into(),
    }
}

/// To PowerShell a backslash is no escape. Most agents use it on Windows, whatever they call their
/// tool, so there a backslash before a name parts folders.
pub(super) fn line(line: String, tool: &str) -> String {
    if tool.contains("powershell") {
        line.replace('\\', "/")
    } else if cfg!(windows) {
        with_slashes(&line)
    } else {
        line
    }
}

fn with_slashes(line: &str) -> String {
    let starts_name = |c: char| c.is_alphanumeric() || "._*".contains(c);
    let mut pieces = line.split('\\');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let parts_folders =
            piece.starts_with(starts_name) && done.ends_with(|c: char| !c.is_whitespace());
        done + if parts_folders { "/" } else { "\\" } + piece
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_is_known_in_each_spelling() {
        for (written, meant) in [
            ("/c/shop/.env", "c:/shop/.env"),
            ("/C:/shop", "C:/shop"),
            ("/d", "d:/"),
            ("/cd/shop", "/cd/shop"),
            ("c/shop", "c/shop"),
        ] {
            assert_eq!(with_drive(written), meant);
        }
    }

    #[test]
    fn a_backslash_before_a_name_parts_folders_and_others_still_escape() {
        assert_eq!(
            with_slashes(r#"\rm .\keys\*.pem C:\a\.env; \rm a\ b "\"""#),
            r#"\rm ./keys/*.pem C:/a/.env; \rm a\ b "\"""#
        );
    }
}
