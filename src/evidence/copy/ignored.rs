//! What the tests need and git ignores: dependencies, settings and generated files.
//!
//! Nothing that a check might write is a link to the checkout's own.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files::{Filling, twin};
use super::modules;
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::evidence::trees::Trees;

/// Tools make these again, and may trust what is in them.
const CACHES: [&str; 22] = [
    ".cache",
    ".coverage",
    ".git",
    ".gradle",
    ".hypothesis",
    ".idea",
    ".loopgen",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nx",
    ".nyc_output",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit-cache",
    ".tox",
    ".turbo",
    "CACHEDIR.TAG",
    "__pycache__",
    "coverage",
    "htmlcov",
];
/// Folders that a build tool fills by itself, with the file that shows whose they are.
const OUTPUTS: [(&str, &str); 4] = [
    ("target", "Cargo.toml"),
    ("target", "pom.xml"),
    ("build", "build.gradle"),
    ("build", "build.gradle.kts"),
];
const MAX_BYTES: u64 = 256 << 20;
pub(super) const MAX_FILES: usize = 20_000;

#[derive(Default)]
pub(super) struct Provided {
    /// The checkout's virtualenvs, for which the copy needs stand-ins.
    pub(super) virtualenvs: Vec<PathBuf>,
    pub(super) left_out: Vec<String>,
}

/// The files of one ignored path.
#[derive(Default)]
pub(super) struct Survey {
    pub(super) files: Vec<(PathBuf, SystemTime)>,
    bytes: u64,
    pub(super) modules: Vec<PathBuf>,
    pub(super) virtualenvs: Vec<PathBuf>,
}

pub(super) fn provide(trees: &Trees, filling: &Filling<'_>, top: &Path) -> Result<Provided> {
    let original = trees.git.folder();
    let edited = |change: &crate::evidence::trees::Change| {
        trees
            .git
            .on_disk(&change.path)
            .metadata()
            .ok()?
            .modified()
            .ok()
    };
    let work_began = filling.predates.iter().filter_map(edited).min();
    let mut provided = Provided::default();
    let mut bytes_left = MAX_BYTES;
    let mut files_left = MAX_FILES;
    let mut done: Option<PathBuf> = None;
    for name in trees.git.ignored()? {
        let path = trees.git.on_disk(&name);
        // Git may list a folder, and then what is in it.
        if done.as_ref().is_some_and(|done| path.starts_with(done)) {
            continue;
        }
        done = Some(path.clone());
        let Some(mut survey) = Survey::of(&path, bytes_left, files_left) else {
            provided.left_out.push(trees.name(&name));
            continue;
        };
        let found = survey.files.len();
        // A file on its own is mostly a setting, but one that was compiled holds the code of its day.
        let is_output = |file: &Path| {
            if filling.only_data {
                is_data(file.strip_prefix(original).unwrap_or(file))
            } else {
                path.is_dir() || is_compiled(&path)
            }
        };
        survey.files.retain(|(file, time)| {
            !is_output(file) || work_began.is_none_or(|began| *time < began)
        });
        provided
            .left_out
            .extend((survey.files.len() < found).then(|| trees.name(&name)));
        bytes_left -= survey.bytes;
        files_left -= found;
        survey
            .copy(original, top)
            .map_err(|error| Error::io("copy", trees.name(&name), &error))?;
        provided.virtualenvs.extend(survey.virtualenvs);
    }
    Ok(provided)
}

fn is_data(file: &Path) -> bool {
    const ENDINGS: [&str; 9] = [
        "csv", "dat", "db", "json", "jsonl", "parquet", "sqlite", "tsv", "txt",
    ];
    let is_built = file.iter().any(|part| {
        ["build", "dist", "generated", "lib", "out"]
            .iter()
            .any(|name| part == *name)
            || part.as_encoded_bytes().ends_with(b"-info")
    });
    !is_built
        && file
            .extension()
            .is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known))
}

fn is_compiled(file: &Path) -> bool {
    const ENDINGS: [&str; 13] = [
        "a", "c", "cjs", "class", "dll", "dylib", "jar", "js", "mjs", "node", "o", "pyd", "so",
    ];
    let is_dotted = file
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    file.extension().map_or(!is_dotted, |ending| {
        ENDINGS.iter().any(|known| ending == *known)
    })
}

impl Survey {
    /// `None` if it holds more than there is room for.
    pub(super) fn of(start: &Path, max_bytes: u64, max_files: usize) -> Option<Self> {
        let mut survey = Self::default();
        let mut ahead = vec![start.to_owned()];
        while let Some(path) = ahead.pop() {
            let Ok(found) = path.symlink_metadata() else {
                continue;
            };
            let is_output = |(name, sign): &(&str, &str)| {
                path.ends_with(name) && path.with_file_name(sign).exists()
            };
            if path.ends_with("node_modules") {
                survey.modules.push(path);
            } else if path.join("pyvenv.cfg").exists() && !path.parent().is_some_and(is_cache) {
                survey.virtualenvs.push(path);
            } else if is_cache(&path) || OUTPUTS.iter().any(is_output) {
            } else if found.is_dir() {
                let is_foreign = [".git", "CACHEDIR.TAG"]
                    .iter()
                    .any(|sign| path.join(sign).exists());
                let entries = path
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter(|_| !is_foreign);
                ahead.extend(entries.map(|entry| entry.path()));
            } else if found.is_file() || found.is_symlink() {
                survey.bytes += found.len();
                survey.files.push((path, found.modified().ok()?));
            }
            if survey.bytes > max_bytes || survey.files.len() > max_files {
                return None;
            }
        }
        Some(survey)
    }

    fn copy(&self, original: &Path, top: &Path) -> io::Result<()> {
        for folder in &self.modules {
            if let Some(copy) = vacancy(folder, original, top)? {
                modules::mirror(folder, &copy, original, top)?;
            }
        }
        for (file, time) in &self.files {
            match (vacancy(file, original, top)?, file.read_link()) {
                (None, _) => {}
                (Some(copy), Ok(target)) => fs::symlink(&twin(&target, original, top), &copy)?,
                // Its time tells a build tool that it is older than the sources.
                (Some(copy), Err(_)) => fs::copy_at(file, &copy, *time)?,
            }
        }
        Ok(())
    }
}

fn is_cache(path: &Path) -> bool {
    CACHES.iter().any(|name| path.ends_with(name))
}

/// Where `path` goes in the copy, unless this version has a file there, or a link on the way.
fn vacancy(path: &Path, original: &Path, top: &Path) -> io::Result<Option<PathBuf>> {
    let copy = twin(path, original, top);
    let mut way = copy.ancestors().skip(1).take_while(|folder| *folder != top);
    if copy.symlink_metadata().is_ok()
        || way.any(|folder| folder.symlink_metadata().is_ok_and(|found| !found.is_dir()))
    {
        return Ok(None);
    }
    copy.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    Ok(Some(copy))
}
