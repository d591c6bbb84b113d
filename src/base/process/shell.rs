//! The shell that runs a line. It is a POSIX one everywhere, so that a team shares one loop file,
//! and so that what loopgen reads in a line is what the line does.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{Job, find_program};
use crate::base::error::{Error, Result};

impl Job {
    pub(crate) fn shell(line: &str) -> Result<Self> {
        static OF_GIT: LazyLock<Option<PathBuf>> =
            LazyLock::new(|| beside_git(&find_program("git")?).or_else(|| find_program("sh")));
        if cfg!(unix) {
            return Ok(Self::new("/bin/sh").args(["-c", line]));
        }
        let shell = OF_GIT.as_ref().ok_or_else(|| {
            Error::new("there is no `sh` to run commands in")
                .help("install Git for Windows, which has one")
        })?;
        // That shell takes a command line apart by rules of its own, and a variable as it is.
        Ok(Self::new(shell)
            .args(["-c", r#"eval "$LOOPGEN_LINE""#])
            .env("LOOPGEN_LINE", line))
    }
}

/// Git for Windows puts only git on PATH. Its `bin/sh.exe` adds `grep`, `sed` and the like.
fn beside_git(git: &Path) -> Option<PathBuf> {
    git.ancestors()
        .skip(2)
        .take(2)
        .map(|top| top.join("bin").join("sh.exe"))
        .find(|shell| shell.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shell_is_found_from_each_folder_in_which_git_for_windows_has_git() {
        let top = tempfile::tempdir().unwrap();
        let shell = top.path().join("bin/sh.exe");
        assert_eq!(beside_git(&top.path().join("cmd/git.exe")), None);
        crate::base::fs::write_atomic(&shell, b"").unwrap();
        for git in ["cmd/git.exe", "bin/git.exe", "mingw64/bin/git.exe"] {
            assert_eq!(beside_git(&top.path().join(git)).as_ref(), Some(&shell));
        }
    }
}
