//! A copy of a checkout, in which another version of its files can be tested. The checkout itself is
//! only read.
//!
//! The copy is kept between runs, so that what was compiled in it serves again.

mod files;
mod ignored;
mod modules;
mod place;
mod repository;
mod times;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use self::files::Filling;
use self::files::Written;
use self::place::Place;
pub(super) use self::place::notes_folder;
pub(super) use self::times::{Times, ignored_times};
use crate::base::error::{Error, Result};
use crate::base::fs::{self, Root};
use crate::base::text::listing;
use crate::evidence::environment::{Checkout, Environment};
use crate::evidence::trees::Trees;

pub(super) struct Copy {
    place: Place,
    written: Written,
    /// The ignored files and folders that it does without.
    left_out: Vec<String>,
}

impl Copy {
    /// Takes the copy of this checkout, and waits for any other run that has it.
    pub(super) fn open(trees: &Trees, patience: Duration) -> Result<Self> {
        let place = Place::take(trees, patience)?;
        repository::mirror(&trees.git, &place.top)?;
        // Node also looks for packages above the repository.
        let above = trees
            .git
            .folder()
            .ancestors()
            .skip(1)
            .map(|folder| folder.join("node_modules"));
        if let Some(modules) = above.into_iter().find(|modules| modules.is_dir()) {
            fs::link(&modules, &place.top.with_file_name("node_modules"))?;
        }
        Ok(Self {
            written: Written::load(&place.file("files.json")),
            place,
            left_out: Vec::new(),
        })
    }

    pub(super) fn top(&self) -> &Path {
        &self.place.top
    }

    pub(super) fn project(&self, trees: &Trees) -> PathBuf {
        self.top().join(trees.folder.to_native())
    }

    /// Makes it hold what `filling` says, and returns the variables under which its own code is
    /// loaded. `original` are the checkout's, whose tests ran under `python`.
    pub(super) fn fill(
        &mut self,
        trees: &Trees,
        filling: &Filling<'_>,
        original: &Environment,
        python: Option<&Path>,
    ) -> Result<Environment> {
        let top = &self.place.top;
        self.written.fill(trees, filling, top)?;
        self.written.save(&self.place.file("files.json"))?;
        let provided = ignored::provide(trees, filling, top)?;
        self.left_out = provided.left_out;

        let project = self.project(trees);
        std::fs::create_dir_all(&project).map_err(|error| Error::io("create", &project, &error))?;
        let checkout = Checkout::new(
            &trees.git.in_folder(top),
            &Root::open(&project)?,
            self.written.paths(),
        );
        let environment =
            original.for_copy(checkout, python, &provided.virtualenvs, self.place.is_new)?;
        self.place.mark_ready()?;
        Ok(environment)
    }

    /// What it does without, as the end of a sentence.
    pub(super) fn lacks(&self) -> Option<String> {
        (!self.left_out.is_empty())
            .then(|| format!(", which lacks the git-ignored {}", listing(&self.left_out)))
    }
}

impl Drop for Copy {
    /// Ignored files may be secrets. What cannot be removed now is removed by the next filling.
    fn drop(&mut self) {
        let _ = self.written.sweep(&self.place.top);
    }
}
