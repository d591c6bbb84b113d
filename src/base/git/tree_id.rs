//! The id that git would give a tree or a file, worked out without writing one.

use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::{GitPath, Object};

type Entry<'a> = (&'a [u8], &'a Object);

/// `files` are in the order of their paths, which is also that of a tree's entries. `None` if there
/// are none, since only their ids tell which hash the repository uses.
pub(super) fn of(files: &[(&GitPath, &Object)]) -> Option<String> {
    let entries: Vec<Entry<'_>> = files.iter().map(|it| (it.0.as_bytes(), it.1)).collect();
    let id = match files.first()?.1.id.len() {
        40 => folder::<Sha1>(&entries, 0),
        _ => folder::<Sha256>(&entries, 0),
    };
    id.map(hex::encode)
}

impl Object {
    /// Whether it is a file that holds just these bytes.
    pub(crate) fn holds(&self, bytes: &[u8]) -> bool {
        let id = match self.id.len() {
            40 => id::<Sha1>("blob", bytes),
            _ => id::<Sha256>("blob", bytes),
        };
        hex::encode(id) == self.id
    }
}

fn id<D: Digest>(kind: &str, content: &[u8]) -> Vec<u8> {
    let hasher = D::new_with_prefix(format!("{kind} {}\0", content.len()));
    hasher.chain_update(content).finalize().to_vec()
}

/// That of the folder whose path is the first `start` bytes of each entry's.
fn folder<D: Digest>(entries: &[Entry<'_>], start: usize) -> Option<Vec<u8>> {
    let inner = |path: &[u8]| memchr::memchr(b'/', &path[start..]).map(|slash| start + slash + 1);
    let is_same_folder =
        |a: &Entry<'_>, b: &Entry<'_>| inner(a.0).is_some_and(|end| b.0.starts_with(&a.0[..end]));
    let mut tree = Vec::new();
    for group in entries.chunk_by(is_same_folder) {
        let (path, object) = group[0];
        let (mode, name, id) = match inner(path) {
            Some(end) => ("40000", &path[start..end - 1], folder::<D>(group, end)?),
            None => (
                object.mode.octal(),
                &path[start..],
                hex::decode(&object.id).ok()?,
            ),
        };
        tree.extend([mode.as_bytes(), b" ", name, b"\0", &id].concat());
    }
    Some(id::<D>("tree", &tree))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::git::{Files, Git, Mode, Scratch};

    #[test]
    fn it_is_the_id_that_git_writes() {
        for (format, length) in [("sha1", 40), ("sha256", 64)] {
            let folder = tempfile::tempdir().unwrap();
            let git = Git::at(folder.path());
            git.text(&["init", "-q", "--object-format", format])
                .unwrap();
            let paths = ["a-b", "a.c", "a/b", "a/b-/c", "a/c/d/e", "a0", "b/é", "z"];
            let modes = [Mode::File, Mode::Executable, Mode::Link, Mode::Repository];
            let file = |(index, path): (usize, &&str)| {
                let id = (index + 1).to_string().repeat(length);
                (
                    GitPath::from(path.as_bytes()),
                    Object {
                        mode: modes[index % 4],
                        id,
                    },
                )
            };
            let files: Files = paths.iter().enumerate().map(file).collect();
            let written = Scratch::new(&git).unwrap().store(&files).unwrap();
            assert_eq!(of(&files.iter().collect::<Vec<_>>()), Some(written));

            let empty = git.text(&["hash-object", "--stdin"]).unwrap();
            let empty = Object::new("100644", &empty);
            assert!(empty.holds(b"") && !empty.holds(b"\n"));
        }
    }
}
