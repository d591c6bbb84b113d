//! `loopgen secrets`: which files an agent may not read, and the names in them.

use serde::Serialize;
use serde_json::json;

use super::answer::Answer;
use super::console::Console;
use super::project_args::ProjectArgs;
use crate::base::error::Result;
use crate::base::git::GitPath;
use crate::base::mask;
use crate::project::{self, Secrets};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Serialize)]
struct SecretFile {
    path: String,
    names: Vec<String>,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<Answer> {
    let root = args.project.root()?;
    let permissions = project::load_if_any(&root)?
        .map(|loaded| loaded.project.permissions)
        .unwrap_or_default();
    let found = Secrets::new(&root, &permissions).below(root.path());
    let describe = |file: &std::path::PathBuf| SecretFile {
        path: GitPath::from_native(file.strip_prefix(root.path()).unwrap_or(file))
            .lossy()
            .into(),
        names: mask::names_in(file),
    };
    let files: Vec<_> = found.iter().map(describe).collect();
    console.report(&json!({ "files": files }), || {
        let lines = |file: &SecretFile| {
            std::iter::once(&file.path)
                .chain(&file.names)
                .cloned()
                .collect::<Vec<_>>()
                .join("\n  ")
        };
        match files.as_slice() {
            [] => "No file here is secret.".to_owned(),
            files => files.iter().map(lines).collect::<Vec<_>>().join("\n"),
        }
    });
    Ok(Answer::Yes)
}
