//! The user's own git, run as a program.
//!
//! [`Git`] is a handle on one working tree, for plain calls and for questions about commits.
//! [`Scratch`] reads and hashes whole trees without writing to the repository.

mod arrivals;
mod branches;
mod bulk;
mod conflicts;
mod head;
mod index;
mod object;
mod path;
mod revision;
mod scratch;
mod settings;
mod submodules;
mod tree_id;
mod uncommitted;
mod working;
mod worktrees;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub(crate) use self::branches::{Branch, Branches};
pub(crate) use bulk::listed;
pub(crate) use head::is_id;
pub(crate) use object::{Files, Mode, Object};
pub(crate) use path::GitPath;
pub(crate) use scratch::Scratch;
pub(crate) use settings::actor;
pub(crate) use submodules::{repositories_in, unpushed};
pub(crate) use uncommitted::{Uncommitted, Versions};
pub(crate) use working::{Bulk, Witness};
pub(crate) use worktrees::{branch_signs, common_folder, is_top, linked_tops, tops};

use crate::base::error::{Error, Result};
use crate::base::process::{Cancellation, End, FinishedJob, Job};

/// Git exports these to its hooks. Inherited, they would point a call at another repository, index
/// or set of paths.
const REDIRECTING_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Git, run in one folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    folder: PathBuf,
    /// For this handle's calls alone, each as a key and its value.
    settings: Vec<(String, &'static str)>,
    /// Of its calls, and of all work that is done in its working tree.
    pub(crate) cancellation: Cancellation,
}

impl Git {
    /// Git in any folder, which need not be a repository yet, as for `clone`.
    pub(crate) fn at(folder: &Path) -> Self {
        Self::under(&Cancellation::BY_SIGNAL, folder)
    }

    /// Like [`at`](Self::at), as part of work that `cancellation` stops.
    pub(crate) fn under(cancellation: &Cancellation, folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            settings: Vec::new(),
            cancellation: cancellation.clone(),
        }
    }

    /// Git at the top of the working tree that holds `folder`.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        Self::at(folder).top()
    }

    /// Like [`open`](Self::open), but `None` outside a repository.
    pub(crate) fn find(folder: &Path) -> Result<Option<Self>> {
        Self::at(folder).find_top()
    }

    /// This, at the top of its working tree.
    pub(crate) fn top(&self) -> Result<Self> {
        self.find_top()?.ok_or_else(|| {
            Error::new(format!(
                "{} is not in a git repository",
                self.folder.display()
            ))
            .help("loopgen needs git to tell what changed: run `git init` and commit the project")
        })
    }

    /// Git in another folder, as part of the same work.
    pub(crate) fn in_folder(&self, folder: &Path) -> Self {
        Self::under(&self.cancellation, folder)
    }

    /// A handle whose calls finish although the work has been cancelled.
    pub(crate) fn uncancellable(&self) -> Self {
        Self {
            cancellation: self.cancellation.unheeded(),
            ..self.clone()
        }
    }

    /// Where git runs: the top of the working tree, unless this came from [`at`](Self::at).
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where a path of this working tree is.
    pub(crate) fn on_disk(&self, path: &GitPath) -> PathBuf {
        self.folder.join(path.to_native())
    }

    /// A call that the caller can add input, variables or a timeout to, and whose failure it reads
    /// itself.
    pub(crate) fn job(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Job {
        let mut git = without_redirection(Job::new("git")).cancelled_by(&self.cancellation);
        for (number, (key, value)) in self.settings.iter().enumerate() {
            // Unlike `-c`, this takes a key that has an `=` in it.
            let variable = format!("LOOPGEN_GIT_SETTING_{number}");
            git = git
                .args([format!("--config-env={key}={variable}")])
                .env(&variable, value);
        }
        git.args(args)
            .dir(&self.folder)
            .keep(usize::MAX)
            // Some messages are matched, so they must not be translated.
            .env("LANGUAGE", "en")
            // `git replace` could otherwise swap the base commit for another.
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_TERMINAL_PROMPT", "0")
    }

    /// What git printed. If it fails, the error holds its own words.
    pub(crate) fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        stdout(args.first().unwrap_or(&""), self.job(args).run()?)
    }

    /// Like [`bytes`](Self::bytes), as text without the last line ending.
    pub(crate) fn text(&self, args: &[&str]) -> Result<String> {
        Ok(line(&self.bytes(args)?))
    }

    /// For calls that answer no with exit 1, such as `config --get`: what git printed, or `None`
    /// for no.
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let finished = self.job(args).run()?;
        if finished.end == End::Exited(1) {
            return Ok(None);
        }
        Ok(Some(line(&stdout(args.first().unwrap_or(&""), finished)?)))
    }
}

/// Keeps a program that is started from a git hook, and that runs git itself, away from the commit
/// in progress.
pub(crate) fn without_redirection(job: Job) -> Job {
    REDIRECTING_VARIABLES
        .iter()
        .fold(job, |job, name| job.without_env(name))
}

/// The output of `git <subcommand>`, which must have succeeded.
pub(crate) fn stdout(subcommand: &str, finished: FinishedJob) -> Result<Vec<u8>> {
    match finished.end {
        End::Exited(0) => Ok(finished.stdout),
        End::Interrupted => Err(Error::Interrupted),
        End::TimedOut => Err(Error::new(format!("`git {subcommand}` timed out"))),
        End::Exited(code) => {
            let said = String::from_utf8_lossy(&finished.stderr);
            let mut lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
            let exit = format!("exit {code}");
            let cause = lines
                .next()
                .unwrap_or(&exit)
                .trim_start_matches("fatal: ")
                .trim_start_matches("error: ");
            let failure = Error::new(format!("`git {subcommand}` failed: {cause}"));
            let rest = lines.take(10).collect::<Vec<_>>().join("\n      ");
            Err(if rest.is_empty() {
                failure
            } else {
                failure.help(rest)
            })
        }
    }
}

/// The fields of `-z` output.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split_inclusive(|byte| *byte == 0)
        .map(|field| field.strip_suffix(b"\0").unwrap_or(field))
}

fn line(output: &[u8]) -> String {
    String::from_utf8_lossy(output)
        .trim_end_matches(['\r', '\n'])
        .to_owned()
}

fn printed_path(output: &[u8]) -> PathBuf {
    GitPath::from(output.strip_suffix(b"\n").unwrap_or(output)).to_native()
}
