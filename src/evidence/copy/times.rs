//! The times of a checkout's ignored files, which tell whether any has changed.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::SystemTime;

use loopgen_ir::paths;
use regex::Regex;

use super::ignored::{MAX_FILES, Survey};
use crate::base::git::GitPath;
use crate::base::text::regex;
use crate::evidence::trees::Trees;

static BY_PRODUCTS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:\.(?:log|tsbuildinfo|tap|pyc|lcov)|cache|(?:junit|report|results|coverage)[^/]*\.xml|\.DS_Store)$",
    )
});

/// When each ignored file that a check may read was last written.
#[derive(Debug)]
pub(in crate::evidence) struct Times {
    /// Mostly what was built. Installed packages are told by their folders.
    pub(in crate::evidence) in_folders: Vec<(PathBuf, SystemTime)>,
    /// Mostly settings.
    pub(in crate::evidence) alone: Vec<(PathBuf, SystemTime)>,
}

/// Those of git's list of `ignored` files. `None` if there are too many to look at.
pub(in crate::evidence) fn ignored_times(trees: &Trees, ignored: &[GitPath]) -> Option<Times> {
    let is_ours = |name: &GitPath| name.parts().any(|part| part == paths::HOME.as_bytes());
    let inside = |folder: &PathBuf| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path())
    };
    let mut files = Vec::new();
    let mut alone = Vec::new();
    for name in ignored.iter().filter(|name| !is_ours(name)) {
        let room = MAX_FILES.saturating_sub(files.len());
        let survey = Survey::of(&trees.git.on_disk(name), u64::MAX, room)?;
        // Test runners keep their caches in node_modules, in folders that start with a dot.
        let is_cache = |path: &PathBuf| {
            path.is_dir()
                && path
                    .file_name()
                    .is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
        };
        let modules = survey
            .modules
            .iter()
            .flat_map(inside)
            .filter(|path| !is_cache(path));
        let libraries = survey
            .virtualenvs
            .iter()
            .flat_map(|it| [it.join("lib"), it.clone()]);
        let sites = libraries
            .flat_map(|it| inside(&it))
            .map(|it| it.join("site-packages"));
        files.extend(modules.chain(sites).filter_map(|path| {
            let time = path.symlink_metadata().ok()?.modified().ok()?;
            Some((path, time))
        }));
        if trees.git.on_disk(name).is_dir() {
            files.extend(survey.files);
        } else if !BY_PRODUCTS.is_match(&name.lossy()) {
            alone.extend(survey.files);
        }
    }
    files.sort();
    Some(Times {
        in_folders: files,
        alone,
    })
}
