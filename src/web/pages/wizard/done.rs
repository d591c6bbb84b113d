//! Where the wizard ends: what the project has now, as the disk tells it.

use loopgen_ir::paths;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::git::Git;
use crate::compile::{Change, Conflict, Plan};
use crate::project;
use crate::web::view;
use crate::web::visit::{Reply, Visit};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DonePage {
    files: Option<usize>,
    is_personal: bool,
    loop_file: &'static str,
    is_whole: bool,
    left: Vec<LeftFile>,
    has_agent: bool,
    has_check: bool,
    has_git: bool,
    drafts: Vec<String>,
}

/// A file that is not as the loop file would have it.
#[derive(Serialize)]
struct LeftFile {
    path: String,
    conflict: Option<&'static str>,
}

pub(in crate::web) fn done(visit: &Visit) -> Result<Reply> {
    let root = visit.root();
    let Some(loaded) = project::load_if_any(root)? else {
        return Ok(visit.redirect("setup/choices"));
    };
    let project = loaded.project;
    let describe = |change: Change| LeftFile {
        conflict: change.conflict.map(Conflict::reason),
        path: change.path,
    };
    let mut left: Vec<_> = Plan::drift(root)?
        .declinable()
        .into_iter()
        .map(describe)
        .collect();
    left.sort_by_key(|file| file.conflict.is_none());
    let has_agent = !project.adapters.is_empty();
    let has_check = project.all_loops().any(|one| !one.draft);
    let has_git = Git::find(root.path()).is_ok_and(|git| git.is_some());
    let drafts = project.loops.iter().filter(|one| one.draft);
    let page = DonePage {
        files: visit.parsed("files")?,
        is_personal: project.personal,
        loop_file: paths::LOOP_FILE,
        is_whole: left.is_empty() && has_agent && has_check && has_git,
        left,
        has_agent,
        has_check,
        has_git,
        drafts: drafts.map(|one| one.id.clone()).collect(),
    };
    view::page(visit, "done.html", &page)
}
