//! Each rule of the scanner, on a small project written for it.

mod targets;

use tempfile::TempDir;

use crate::fs::Root;

type Files<'a> = &'a [(&'a str, &'a str)];

fn project(files: Files) -> (TempDir, Root) {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let root = Root::open(folder.path()).unwrap();
    (folder, root)
}
