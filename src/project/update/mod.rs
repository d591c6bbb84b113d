//! Bringing the loop file's commands and packages in line with what a scan finds now.
//!
//! Each command that differs is a [`Difference`]. It is made unasked only if the command is new, or
//! `author` is sure that a scan wrote it; any other is shown, with the reason for leaving it.

mod author;
mod comparison;
mod difference;
mod edit;
mod packages;

use comparison::Comparison;
pub(super) use comparison::workflow_that_runs;
pub(crate) use difference::{Change, Difference};
pub(crate) use edit::PACKAGES;
use loopgen_ir::{Loaded, suggest};

use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::scan::{self, Scan};

/// Which differences to make.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wanted {
    /// Whether to make those that need no asking.
    pub(crate) takes_usual: bool,
    /// Commands to change, whoever wrote them.
    pub(crate) replace: Vec<String>,
    /// Commands to leave, whoever wrote them.
    pub(crate) keep: Vec<String>,
}

/// Every difference between `scan` and the commands and packages of `file`, which loads as `loaded`.
pub(crate) fn compare(root: &Root, file: &Text, loaded: &Loaded, scan: &Scan) -> Vec<Difference> {
    let comparison = Comparison {
        root,
        file,
        loaded,
        scan,
    };
    scan::command_names()
        .filter_map(|name| comparison.difference(name))
        .chain(comparison.package_differences())
        .collect()
}

/// `file` with the `wanted` ones among `differences` made, which are then marked so.
pub(super) fn make(file: &Text, differences: &mut [Difference], wanted: &Wanted) -> Result<Text> {
    wanted.check()?;
    let mut file = file.clone();
    for difference in differences {
        let is_among = |names: &[String]| names.contains(&difference.name);
        if is_among(&wanted.keep) {
            difference.left_because = Some("you asked to keep it".to_owned());
        } else if is_among(&wanted.replace)
            || wanted.takes_usual && difference.left_because.is_none()
        {
            file = difference
                .after
                .as_ref()
                .and_then(|_| difference.made_in(&file))
                .ok_or_else(|| difference.refusal())?;
            difference.left_because = None;
            difference.is_made = true;
        }
    }
    Ok(file)
}

impl Wanted {
    fn check(&self) -> Result<()> {
        let known: Vec<_> = scan::command_names().chain([PACKAGES]).collect();
        for name in self.replace.iter().chain(&self.keep) {
            // A package that does not differ now is no mistake, any more than such a command is.
            if !known.contains(&name.as_str()) && !name.starts_with("packages.") {
                let message = format!("a scan finds no command by the name `{name}`");
                return Err(Error::new(message).help(suggest(name, &known)));
            } else if self.replace.contains(name) && self.keep.contains(name) {
                let message = format!("`{name}` cannot be both replaced and kept");
                return Err(Error::new(message).help("name it only once"));
            }
        }
        Ok(())
    }
}
