//! The flag that says which project a command about runs or goals is for.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::fs::Root;
use crate::project;

// Which project a command about runs is for.
#[derive(clap::Args)]
pub(super) struct ProjectArgs {
    /// The project's folder [default: the nearest with a .loopgen/, or else the repository]
    #[arg(
        short = 'C',
        long,
        global = true,
        value_name = "DIR",
        display_order = 999
    )]
    dir: Option<PathBuf>,
}

impl ProjectArgs {
    pub(super) fn folder(&self) -> Option<&std::path::Path> {
        self.dir.as_deref()
    }

    pub(super) fn root(&self) -> Result<Root> {
        project::find_for_runs(self.dir.as_deref())
    }
}
