//! What a project can choose from: loop templates, workflows and adapters, built in, its team's or
//! its own.

mod adapters;
pub(crate) mod plugin;
mod shelf;
mod workflows;

pub(crate) use adapters::Adapters;
use include_dir::include_dir;
use loopgen_ir::{Template, paths};
pub(crate) use shelf::{Item, Origin, Shelf};
pub(crate) use workflows::{FALLBACK_WORKFLOW, WORKFLOWS, suggest_workflows, workflow};

use crate::base::error::Result;
use crate::base::fs::Root;
use crate::project::team::Kind;

pub(crate) static TEMPLATES: Shelf = Shelf {
    noun: "template",
    built_in: include_dir!("$CARGO_MANIFEST_DIR/templates/loops"),
    folder: paths::TEMPLATES,
    shared: Kind::Template,
};

/// What `loopgen templates new` starts from.
pub(crate) const TEMPLATE_SCAFFOLD: &str = include_str!("../../../templates/scaffold.yaml");

/// Parses an item of [`TEMPLATES`].
pub(crate) fn template(item: &Item) -> Result<Template> {
    Ok(Template::load(&item.document()?)?)
}

/// Every template, by category and then by id. A broken one of the team's troubles only those who
/// name it.
pub(crate) fn templates(root: &Root) -> Result<Vec<(Item, Template)>> {
    let parse = |item: Item| match template(&item) {
        Err(_) if item.origin == Origin::Team => None,
        parsed => Some(parsed.map(|template| (item, template))),
    };
    let mut all = TEMPLATES
        .list(root)?
        .into_iter()
        .filter_map(parse)
        .collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|(_, template)| template.category);
    Ok(all)
}
