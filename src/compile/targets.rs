//! Outputs grouped by the file that they really land in, since projects link `CLAUDE.md` to
//! `AGENTS.md` and the like.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use loopgen_adapters::{Content, Limit, Output, settings_problem};
use loopgen_ir::paths;

use super::owned::Owned;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::project::records;
use crate::project::selection::Source;

/// All that is wanted in one real file.
pub(super) struct Target {
    pub(super) content: Content,
    pub(super) limit: Option<Limit>,
    /// Whether this call was asked to show and write it.
    pub(super) selected: bool,
    /// The path by which it was first asked for.
    name: String,
}

/// The paths that are `owned` are known to be real, which spares following each of them again.
pub(super) fn gather(
    root: &Root,
    owned: &BTreeMap<String, Owned>,
    outputs: Vec<Output>,
    source: &Source,
) -> Result<BTreeMap<String, Target>> {
    let admits = |only: &Option<Vec<String>>, id: &Option<String>| {
        only.as_ref()
            .zip(id.as_ref())
            .is_none_or(|(only, id)| only.contains(id))
    };
    let loop_file = root.confine(paths::LOOP_FILE)?;
    let mut targets = BTreeMap::new();
    let confiner = root.confiner();
    for output in outputs {
        let real = if owned.contains_key(&output.path) {
            Ok(output.path.clone())
        } else {
            confiner.confine(&output.path)
        };
        let selected = admits(&source.only_loops, &output.loop_id)
            && admits(&source.only_adapters, &output.adapter);
        let path = match real {
            Ok(path) => path,
            Err(_) if !selected => continue,
            Err(error) => return Err(error),
        };
        let is_first_record =
            output.adapter.is_none() && matches!(output.content, Content::Once(_));
        if is_reserved(&loop_file, &path) && !is_first_record {
            return Err(Error::new(format!(
                "{} would overwrite {path}, which loopgen never generates",
                output.path
            ))
            .help("remove the link, or change the plugin that asks for it"));
        }
        if matches!(&output.content, Content::Import { target, .. } if root.confine(target).is_ok_and(|target| target == path))
        {
            continue;
        }
        let target = Target {
            content: output.content,
            limit: output.limit,
            selected,
            name: output.path,
        };
        match targets.entry(path) {
            Entry::Vacant(vacant) => drop(vacant.insert(target)),
            Entry::Occupied(mut first) => first.get_mut().merge(target)?,
        }
    }
    Ok(targets)
}

/// Whether `path` holds what a person or a run wrote, whatever an output or the manifest claims.
///
/// `loop_file` is where the loop file really is.
pub(super) fn is_reserved(loop_file: &str, path: &str) -> bool {
    let path = path.to_lowercase();
    path == paths::MANIFEST || records::is_record(&path) || path == loop_file.to_lowercase()
}

impl Target {
    /// Why an agent would not take all of `text`, in the file `path`.
    pub(super) fn warnings(&self, path: &str, text: &str) -> impl Iterator<Item = String> {
        let too_long = self.limit.and_then(|limit| limit.warning(path, text));
        let ignored = settings_problem(path, text).map(|problem| problem.to_string());
        too_long.into_iter().chain(ignored)
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        self.selected |= other.selected;
        self.limit = self.limit.or(other.limit);
        match (&mut self.content, other.content) {
            (content, same) if *content == same => {}
            // Loops may share a state file, and one import or summary of the same rules is enough.
            (Content::Once(_), Content::Once(_))
            | (Content::Block(_) | Content::Import { .. }, Content::Import { .. }) => {}
            (content @ Content::Import { .. }, block @ Content::Block(_)) => *content = block,
            (Content::Block(first), Content::Block(second)) => first.extend(["\n", &second]),
            (Content::Entries(first), Content::Entries(mut second)) => {
                second.retain(|entry| !first.contains(entry));
                first.extend(second);
            }
            _ => {
                let cause = if self.name == other.name {
                    format!("two outputs want different contents in {}", self.name)
                } else {
                    format!(
                        "{} and {} are one file, through a link, but need different contents",
                        self.name, other.name
                    )
                };
                return Err(Error::new(cause)
                    .help("give each its own file, or remove one of their adapters"));
            }
        }
        Ok(())
    }
}
