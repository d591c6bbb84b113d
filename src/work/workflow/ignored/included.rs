//! The ignored files of the user's checkout that `.worktreeinclude` names, which a run's worktree gets
//! copies of.

use std::collections::BTreeMap;
use std::path::Path;

use loopgen_ir::paths;

use super::survey;
use crate::base::error::{Error, Result};
use crate::base::fs;
use crate::base::git::{self, Git, GitPath};
use crate::base::text::listing;

const PATTERNS: &str = ".worktreeinclude";
const MAX_FILES: usize = 100_000;
const MAX_BYTES: u64 = 2 << 30;

/// Each copy, with its stamp as it was made.
pub(super) type Included = BTreeMap<GitPath, String>;

/// Copies the files that the `worktree` lacks, and lists them in `record`. Returns what a person
/// should know of it.
pub(super) fn copy(checkout: &Git, worktree: &Git, record: &Path) -> Result<Option<String>> {
    if !checkout.folder().join(PATTERNS).is_file() {
        return Ok(None);
    }
    let named = [
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-from",
        PATTERNS,
    ];
    let named = checkout.bytes(&named)?;
    let mut included = read(record);
    let wanted: Vec<GitPath> = git::fields(&named)
        // An inner repository is listed as a folder.
        .filter(|path| !path.ends_with(b"/"))
        .map(GitPath::from)
        .filter(|path| !path.lossy().contains(paths::LOCAL))
        .filter(|path| {
            // A copy that someone has edited since stays as it is.
            let now = survey::stamp(&worktree.on_disk(path));
            now.is_empty()
                || included
                    .get(path)
                    .is_some_and(|made| made.is_empty() || *made == now)
        })
        .collect();
    let ignored = worktree.ignored_among(wanted.iter().map(GitPath::as_bytes))?;
    let size = |path| (checkout.on_disk(path).symlink_metadata()).map_or(0, |file| file.len());
    if ignored.len() > MAX_FILES || ignored.iter().map(size).sum::<u64>() > MAX_BYTES {
        let limits = format!("{MAX_FILES} files or {} GiB", MAX_BYTES >> 30);
        return Err(Error::new(format!("{PATTERNS} names more than {limits}"))
            .help("leave dependencies and build output to the `install` command"));
    }

    // The list comes first, so that no copy is ever taken for work.
    included.extend(ignored.iter().map(|path| (path.clone(), String::new())));
    write(record, &included)?;
    for path in &ignored {
        let [from, to] = [checkout, worktree].map(|git| git.on_disk(path));
        match from.read_link() {
            // What it leads to may be beside the checkout, and so not beside the worktree.
            Ok(target) => fs::link(&dunce::canonicalize(&from).unwrap_or(target), &to)?,
            Err(_) => fs::copy_over(&from, &to)?,
        }
        included.insert(path.clone(), survey::stamp(&to));
    }
    write(record, &included)?;

    let others = wanted.iter().filter(|path| !included.contains_key(path));
    let others: Vec<String> = others.map(ToString::to_string).collect();
    Ok((!others.is_empty()).then(|| {
        format!(
            "{PATTERNS} names files that git does not ignore on the run's branch, so they are \
             not copied: {}",
            listing(&others)
        )
    }))
}

pub(super) fn read(record: &Path) -> Included {
    let bytes = std::fs::read(record).unwrap_or_default();
    let mut fields = git::fields(&bytes);
    let pair = || {
        Some((
            fields.next()?.into(),
            String::from_utf8_lossy(fields.next()?).into(),
        ))
    };
    std::iter::from_fn(pair).collect()
}

fn write(record: &Path, included: &Included) -> Result<()> {
    let fields = (included.iter())
        .flat_map(|(path, stamp)| [path.as_bytes(), b"\0", stamp.as_bytes(), b"\0"].concat());
    fs::write_atomic(record, &fields.collect::<Vec<u8>>())
}
