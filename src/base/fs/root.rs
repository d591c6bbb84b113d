//! A project's folder, and the rule that no path leads out of it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use crate::base::error::{Error, Result};

/// As many links as Linux follows before it calls the path a loop.
const MAX_LINKS: usize = 40;

/// The real, absolute path of a project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Root(PathBuf);

impl Root {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path =
            dunce::canonicalize(folder).map_err(|error| Error::io("open", folder, &error))?;
        if !path.is_dir() {
            return Err(Error::new(format!("{} is not a folder", folder.display()))
                .help("give the project's folder"));
        }
        Ok(Self(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// The folder's own name.
    pub(crate) fn name(&self) -> String {
        self.0.file_name().map_or_else(
            || "project".to_owned(),
            |name| name.to_string_lossy().into_owned(),
        )
    }

    /// Where `relative` really is, whether or not it exists. Fails if that is outside the project
    /// or inside `.git`.
    pub(crate) fn resolve(&self, relative: &str) -> Result<PathBuf> {
        self.confine(relative).map(|real| self.0.join(real))
    }

    /// Like [`resolve`](Self::resolve), but relative to the project and with `/`.
    pub(crate) fn confine(&self, relative: &str) -> Result<String> {
        let refuse = |why: &str| Error::new(format!("{} {why}", relative.escape_debug()));
        loopgen_ir::check_relative_path(relative)
            .map_err(|rule| refuse("is not a path in the project").help(rule))?;
        let help = "loopgen stays inside the project: replace the link with a real file or folder";
        match self.locate(Path::new(relative))? {
            Some(real) if loopgen_ir::check_relative_path(&real).is_ok() => Ok(real),
            Some(_) => Err(
                refuse("leads through a link to a place that loopgen does not write").help(help),
            ),
            None => Err(refuse("leads outside the project through a link").help(help)),
        }
    }

    pub(crate) fn confiner(&self) -> Confiner<'_> {
        Confiner {
            root: self,
            plain: RefCell::default(),
        }
    }

    /// Where any path really is, relative to the project and with `/`, or `None` if that is
    /// outside.
    ///
    /// Links are followed even where they dangle, since a write would follow them too.
    pub(crate) fn locate(&self, path: &Path) -> Result<Option<String>> {
        let real = follow(self.0.clone(), path, &mut 0).ok_or_else(|| {
            Error::new(format!(
                "{} leads through more than {MAX_LINKS} links",
                path.display()
            ))
            .help("look for a loop, and remove one of them")
        })?;
        let inside = real.strip_prefix(&self.0).ok();
        Ok(inside.map(|inside| {
            inside
                .iter()
                .map(|part| part.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/")
        }))
    }

    /// The bytes of a file in the project, or `None` if there is none.
    pub(crate) fn read(&self, relative: &str) -> Result<Option<Vec<u8>>> {
        super::read(&self.resolve(relative)?, relative)
    }

    /// The text of a file in the project, or `None` if there is none.
    pub(crate) fn read_text(&self, relative: &str) -> Result<Option<String>> {
        super::read_text(&self.resolve(relative)?, relative)
    }

    /// Writes a file in the project atomically. A link stays a link.
    pub(crate) fn write(&self, relative: &str, bytes: &[u8]) -> Result<()> {
        super::write_atomic(&self.resolve(relative)?, bytes)
    }

    /// The names in a folder of the project, sorted and without hidden ones. A missing folder has
    /// none.
    pub(crate) fn list(&self, relative: &str) -> Result<Vec<String>> {
        let entries = match std::fs::read_dir(self.resolve(relative)?) {
            Ok(entries) => entries,
            Err(error) if super::is_absent(&error) => return Ok(Vec::new()),
            Err(error) => return Err(Error::io("list", relative, &error)),
        };
        let mut names: Vec<_> = entries
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .filter(|name| !name.starts_with('.'))
            .collect();
        names.sort();
        Ok(names)
    }
}

/// [`Root::confine`] for many paths, which looks only once at the folders that they share.
pub(crate) struct Confiner<'a> {
    pub(crate) root: &'a Root,
    /// The paths that are known to be no links.
    plain: RefCell<HashSet<String>>,
}

impl Confiner<'_> {
    pub(crate) fn confine(&self, relative: &str) -> Result<String> {
        let mut plain = self.plain.borrow_mut();
        let ends = relative.match_indices('/').map(|(end, _)| end);
        let mut steps = ends.chain([relative.len()]).map(|end| &relative[..end]);
        let is_plain = |step: &str| {
            plain.contains(step)
                || self.root.0.join(step).read_link().is_err() && plain.insert(step.to_owned())
        };
        // Windows also has other spellings of a name to look up.
        if cfg!(unix) && loopgen_ir::check_relative_path(relative).is_ok() && steps.all(is_plain) {
            return Ok(relative.to_owned());
        }
        self.root.confine(relative)
    }

    /// Like [`Root::read`].
    pub(crate) fn read(&self, relative: &str) -> Result<Option<Vec<u8>>> {
        super::read(&self.root.0.join(self.confine(relative)?), relative)
    }
}

/// Walks `path` from `real`, replacing each link by its target. `None` if there are too many.
fn follow(mut real: PathBuf, path: &Path, links: &mut usize) -> Option<PathBuf> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::Normal(name) => match std::fs::read_link(real.join(name)) {
                Ok(_) if *links == MAX_LINKS => return None,
                Ok(target) => {
                    *links += 1;
                    real = follow(real, dunce::simplified(&target), links)?;
                }
                Err(_) => {
                    real.push(name);
                    // There a file also answers to its name in another case, and to a short one.
                    if cfg!(windows)
                        && let Ok(spelled) = dunce::canonicalize(&real)
                    {
                        real = spelled;
                    }
                }
            },
        }
    }
    Some(real)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_inside_and_refused_outside() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::open(folder.path()).unwrap();
        for (link, target) in [
            ("in", "docs/new.md"),
            ("out", ".."),
            ("git", ".git/hooks"),
            ("a", "b"),
            ("b", "a"),
        ] {
            symlink(target, root.path().join(link)).unwrap();
        }
        assert_eq!(root.confine("in").unwrap(), "docs/new.md");
        for path in ["out/x", "git/pre-commit", "a", "../x", "/etc/passwd"] {
            assert!(root.confine(path).is_err(), "{path}");
        }
        let confiner = root.confiner();
        for path in ["docs/a", "docs/b", "in", "in", "out/x", "out/y", "../x"] {
            assert_eq!(
                confiner.confine(path).ok(),
                root.confine(path).ok(),
                "{path}"
            );
        }
    }
}
