//! A set-up that is one person's, in a repository that is not theirs: git sees none of it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use loopgen_adapters::{Compiled, Content, Output};
use loopgen_ir::paths;

use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::base::git::{self, Git};
use crate::project;

const END: &str = "# loopgen: end\n";

/// The files that it may not change.
pub(super) fn taken(root: &Root) -> Result<BTreeSet<String>> {
    Git::open(root.path())?;
    let listing = Git::at(root.path()).bytes(&["ls-files", "-z"])?;
    let taken: BTreeSet<_> = git::fields(&listing)
        .map(|it| String::from_utf8_lossy(it).into_owned())
        .collect();
    if taken.contains(paths::LOOP_FILE) {
        return Err(Error::new("git tracks the loop file, so this set-up cannot be personal")
            .help("use the project's own with `loopgen apply`, or `git rm -r --cached .loopgen` if it is yours"));
    }
    Ok(taken)
}

/// Leaves out, and names, the outputs that git would see.
pub(super) fn restrict(
    root: &Root,
    taken: &BTreeSet<String>,
    compiled: &mut Compiled,
) -> Result<()> {
    let real = |output: &Output| {
        root.confine(&output.path)
            .unwrap_or_else(|_| output.path.clone())
    };
    let asked: String = compiled
        .outputs
        .iter()
        .flat_map(|it| ["./".to_owned(), real(it), "\0".to_owned()])
        .collect();
    let job = Git::at(root.path()).job(["check-ignore", "--verbose", "-z", "--stdin"]);
    let answer = job.input(asked).run()?.stdout;
    let fields: Vec<_> = git::fields(&answer).collect();
    // An exception in a `.gitignore` outweighs the clone's own list.
    let excepted = fields
        .as_chunks()
        .0
        .iter()
        .filter(|[_, _, pattern, _]| pattern.starts_with(b"!"));
    let shown: BTreeSet<_> = excepted
        .filter_map(|[.., path]| path.strip_prefix(b"./"))
        .collect();
    compiled.outputs.retain(|output| {
        let real = real(output);
        let why = if taken.contains(&output.path) || taken.contains(&real) {
            "tracks"
        } else if shown.contains(real.as_bytes()) && !real.starts_with(paths::HOME) {
            "has a `!` line in .gitignore for"
        } else {
            return true;
        };
        compiled.warnings.push(format!(
            "the repository {why} {}, so the adapter `{}` goes without what loopgen would \
             put there",
            output.path,
            output.adapter.as_deref().unwrap_or_default()
        ));
        false
    });
    // This keeps the loop file out of sight once `clean` has removed the rest.
    compiled.outputs.push(Output::new(
        ".loopgen/.gitignore",
        Content::Once("*\n".to_owned()),
    ));
    Ok(())
}

/// Git overwrites an ignored file without a word, as it would this one if the repository took loopgen up.
pub(super) fn copy_loop_file(root: &Root) -> Result<()> {
    let copy = project::cache_folder(root, "personal")?.join("loopgen.loop.yaml");
    root.read(paths::LOOP_FILE)?
        .map_or(Ok(()), |bytes| fs::write_atomic(&copy, &bytes))
}

/// Has git ignore `files` and loopgen's own folder, and keeps `git clean -x` out of that folder.
pub(super) fn hide<'a>(root: &Root, files: impl Iterator<Item = &'a str>) -> Result<()> {
    let Some(list) = List::of(root) else {
        return Ok(());
    };
    let outside: BTreeSet<_> = files
        .filter(|path| !path.starts_with(".loopgen/"))
        .collect();
    let line = |path: &str| {
        let path = format!("{}/{path}", list.folder);
        let escaped = path
            .chars()
            .flat_map(|c| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]));
        escaped.chain(['\n']).collect::<String>()
    };
    let lines: String = [".loopgen/"].into_iter().chain(outside).map(line).collect();
    list.set(Some(&lines))?;
    project::make_repository(&root.resolve(paths::HOME)?)
        .map_err(|error| Error::io("write in", paths::HOME, &error))
}

/// Undoes [`hide`], if it was done.
pub(super) fn reveal(root: &Root) -> Result<()> {
    if List::of(root).map(|list| list.set(None)).transpose()? == Some(true) {
        project::unmake_repository(&root.resolve(paths::HOME)?);
    }
    Ok(())
}

/// One project's lines in the clone's own ignore list, which all of its worktrees share.
struct List {
    file: PathBuf,
    /// The project's, from the top of its working tree: empty, or with a `/` first.
    folder: String,
    heading: String,
}

impl List {
    fn of(root: &Root) -> Option<Self> {
        let top = git::tops(root.path()).next()?;
        let parts = root.path().strip_prefix(top).ok()?.iter();
        let folder: String = parts
            .flat_map(|part| ["/".into(), part.to_string_lossy()])
            .collect();
        // Unlike its path, the name that git has for a worktree outlasts a move.
        let index = Git::at(top).internal_path("index").ok()?;
        let place = format!("{}{folder}", index.parent()?.file_name()?.display());
        Some(Self {
            file: git::common_folder(top)?.join("info/exclude"),
            heading: format!("# loopgen: a personal set-up ({})\n", place.escape_debug()),
            folder,
        })
    }

    /// Returns whether there were such lines before.
    fn set(&self, lines: Option<&str>) -> Result<bool> {
        let before = fs::read(&self.file, "info/exclude")?.unwrap_or_default();
        let find = |from: usize, text: &str| {
            Some(from + memchr::memmem::find(&before[from..], text.as_bytes())?)
        };
        let old =
            find(0, &self.heading).and_then(|start| Some(start..find(start, END)? + END.len()));
        let new = lines.map(|lines| format!("{}{lines}{END}", self.heading));
        // First in the file, it needs no line break of the user's.
        let mut after = before.clone();
        after.splice(
            old.clone().unwrap_or_default(),
            new.unwrap_or_default().into_bytes(),
        );
        if after != before {
            fs::write_atomic(&self.file, &after)?;
        }
        Ok(old.is_some())
    }
}
