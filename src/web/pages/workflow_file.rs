//! The file of one of the project's own workflows: renaming it, removing it, or resetting the
//! workflow to the one that it replaces.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::compile;
use crate::project::catalog::{self, Origin};
use crate::web::diff::FileDiff;
use crate::web::view::{self, Problem};
use crate::web::visit::{Reply, Visit};
use crate::work::builder::seen;
use crate::work::builder::{self, Shelving};

#[derive(Serialize)]
struct FilePage<'a> {
    name: &'a str,
    /// `None` if the project has no such file, or no longer.
    file: Option<OwnFile>,
}

#[derive(Serialize)]
struct OwnFile {
    path: String,
    mistake: Option<Problem>,
    /// Whether the builder can open it.
    opens: bool,
    /// `None` if it cannot be done from here, for the reason in `refusal`.
    removal: Option<Removal>,
    refusal: Option<Problem>,
}

#[derive(Serialize)]
struct Removal {
    restores: Option<Origin>,
    warnings: Vec<String>,
    diff: FileDiff,
    seen: String,
}

pub(in crate::web) fn show(visit: &Visit) -> Result<Reply> {
    let name = visit.field("workflow");
    let own = builder::named(visit.root(), name)?.filter(|item| item.origin == Origin::Project);
    let removal = |shelving: Shelving| {
        let mut change = shelving.changes[0].clone();
        let seen = seen(&change);
        // What a reset costs is how the file differs from the workflow that comes back.
        change.after = (own.as_ref())
            .and_then(|item| item.hidden.as_ref())
            .map(|hidden| hidden.editable().into_bytes());
        Removal {
            restores: shelving.restores,
            warnings: shelving.warnings,
            diff: FileDiff::of(&change),
            seen,
        }
    };
    let file = own.as_ref().map(|item| {
        let removed = builder::removal(visit.root(), name);
        OwnFile {
            path: item.file.clone(),
            mistake: catalog::workflow(item).err().as_ref().map(Problem::of),
            opens: item.document().is_ok(),
            refusal: removed.as_ref().err().map(Problem::of),
            removal: removed.ok().map(removal),
        }
    });
    view::page(visit, "workflow-file.html", &FilePage { name, file })
}

pub(in crate::web) fn rename(visit: &Visit) -> Result<Reply> {
    let new = visit.field("name").trim();
    let shelving = builder::renaming(visit.root(), visit.field("workflow"), new)?;
    if let Some(origin) = shelving.hides.filter(|_| visit.given("replace").is_none()) {
        return Err(
            Error::new(format!("`{new}` is {} workflow", origin.whose()))
                .help("choose another name, or tick the box below to take its place")
                .at("name"),
        );
    }
    compile::write(visit.root(), &shelving.changes)?;
    Ok(done(visit, "renamed", new))
}

pub(in crate::web) fn remove(visit: &Visit) -> Result<Reply> {
    let name = visit.field("workflow");
    let shelving = builder::removal(visit.root(), name)?;
    let change = &shelving.changes[0];
    if seen(change) != visit.field("seen") {
        let message = format!("nothing was deleted, because {} has changed", change.path);
        return Err(Error::new(message).help("reload the page to see it as it is now"));
    }
    compile::write(visit.root(), &shelving.changes)?;
    Ok(done(visit, "removed", name))
}

fn done(visit: &Visit, what: &str, name: &str) -> Reply {
    let name: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
    visit.redirect(&format!("workflows?{what}={name}"))
}
