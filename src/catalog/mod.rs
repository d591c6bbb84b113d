//! What a project can choose from: loop templates, workflows and adapters, built in or its own.

mod adapters;
pub(crate) mod plugin;
mod shelf;
mod workflows;

pub(crate) use adapters::Adapters;
use include_dir::include_dir;
use loopgen_ir::yaml::Document;
use loopgen_ir::{Template, paths};
pub(crate) use shelf::{Item, Origin, Shelf};
pub(crate) use workflows::{WORKFLOWS, suggest_workflows, workflow};

use crate::error::Result;
use crate::fs::Root;

pub(crate) static TEMPLATES: Shelf =
    Shelf { noun: "template", built_in: include_dir!("$CARGO_MANIFEST_DIR/templates/loops"), folder: paths::TEMPLATES };

/// What `loopgen templates new` starts from.
pub(crate) const TEMPLATE_SCAFFOLD: &str = include_str!("../../templates/scaffold.yaml");

/// Parses an item of [`TEMPLATES`].
pub(crate) fn template(item: &Item) -> Result<Template> {
    Ok(Template::load(&Document::new(&item.file, &item.text))?)
}

/// Every template, by category and then by id.
pub(crate) fn templates(root: &Root) -> Result<Vec<(Item, Template)>> {
    let parse = |item: Item| template(&item).map(|template| (item, template));
    let mut all = TEMPLATES.list(root)?.into_iter().map(parse).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|(_, template)| template.category);
    Ok(all)
}
