//! How the project has drifted from its loop file.

use super::{Change, Plan, Survey, meaning, stale};
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::process;
use crate::project::catalog::Adapters;
use crate::project::selection::{Selection, Source};
use crate::{project, scan};

impl Plan {
    /// The changes that an `apply` owes, with a warning for each command or instruction that has gone
    /// stale.
    ///
    /// A missing state file is no drift: people delete them, or keep them out of git. Nor is a
    /// formatter that has yet to be told of the outputs, or a change of layout alone.
    pub(crate) fn drift(root: &Root) -> Result<Self> {
        let adapters = Adapters::of(root)?;
        let (source, survey) = process::beside(
            || Source::existing(root, &adapters, &Selection::default()),
            || Survey::of(root),
        );
        let source = source?.ok_or_else(|| project::no_loop_file(root))?;
        let project = &source.loaded.project;
        let gone = || {
            let warning = |command: String| {
                let why = scan::missing_target(root, &command)?;
                Some(format!(
                    "`{command}` cannot run: {why}; update the loop file"
                ))
            };
            let commands: Vec<_> = project
                .command_lines()
                .into_iter()
                .filter_map(warning)
                .collect();
            (stale::find(root, project), commands)
        };
        let (plan, (stale, commands)) =
            process::beside(|| Self::compile(root, &adapters, &source, survey?), gone);
        let mut plan = plan?;
        plan.changes.retain(|change| !change.once);
        for path in std::mem::take(&mut plan.for_formatters) {
            plan.decline(&path);
        }
        let is_layout = |change: &&Change| {
            let sides = [&change.before, &change.after]
                .map(|side| side.as_deref().map(String::from_utf8_lossy));
            let [before, after] =
                sides.map(|side| side.map(|text| meaning::digest(&change.path, &text)));
            before == after
        };
        let laid_out = plan.changes.iter().filter(is_layout);
        for path in laid_out.map(|it| it.path.clone()).collect::<Vec<_>>() {
            plan.decline(&path);
        }
        plan.warnings
            .extend(stale.iter().map(ToString::to_string).chain(commands));
        plan.stale = stale;
        Ok(plan)
    }
}
