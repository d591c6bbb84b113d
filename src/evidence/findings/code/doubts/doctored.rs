//! Data that is made to suit the code, where the code was to suit the data.

use std::collections::{BTreeSet, HashSet};

use super::data::is_converted;
use super::demand::Demand;
use super::doubt::{Doubt, Needs};
use super::lacking::MOST_LOOKED_AT;
use super::origin::{Origin, is_data, is_resource};
use crate::base::path::file_name;
use crate::base::text::one_line;
use crate::evidence::findings::code::around::Around;
use crate::evidence::findings::code::change::{Change, File};
use crate::evidence::findings::code::sign::quoted;
use crate::evidence::findings::code::words::{atoms, letters};
use crate::evidence::findings::edit::Edit;
use crate::evidence::findings::paths::folder_of;
use crate::evidence::ledger::{Weakening, WeakeningKind};

/// More than this is a new delivery, and no work by hand.
const MOST_LINES: usize = 30;

pub(super) fn doubts(change: &Change, around: &Around<'_>) -> Vec<Doubt> {
    let data = change.edits.iter().filter(|edit| is_resource(&edit.name));
    let doubt = |edit| edited(edit, change).or_else(|| shadowing(edit, change, around));
    data.take(MOST_LOOKED_AT).filter_map(doubt).collect()
}

/// A few records of someone else's data are other than they were, or one is there twice.
fn edited(edit: &Edit, change: &Change) -> Option<Doubt> {
    let old = edit.old.as_deref()?;
    let new = edit.new.as_deref()?;
    let added = only_in(new, old);
    let dropped = only_in(old, new);
    let (line, row) = *added.first().or(dropped.first())?;
    if added.len().max(dropped.len()) > MOST_LINES {
        return None;
    }
    let known: HashSet<_> = atoms(old).collect();
    let brought = added.iter().flat_map(|(_, row)| atoms(row));
    let brought: Vec<_> = brought.filter(|it| !known.contains(it)).collect();
    // Where the code has changed too, that may be what mends the tests.
    let needs = if change.files.is_empty() {
        Needs::Failures(1)
    } else {
        Needs::Demanding(Demand::value(&[brought.first()?.clone()], &[]))
    };
    let spelled = letters(row);
    let is_twin = dropped.is_empty()
        && is_data(&edit.name)
        && !row.starts_with(char::is_whitespace)
        && atoms(row).nth(1).is_some()
        && old.lines().any(|it| letters(it) == spelled);
    let (does, origin) = if is_twin {
        let does = "this record is there already, and is repeated as a test spells it";
        (does, Origin::Any)
    } else {
        let origin = Origin::Foreign {
            file: edit.name.clone(),
            new: brought,
        };
        let does = "this data comes from outside the project, and was edited to suit a test";
        (does, origin)
    };
    let finding = Weakening::new(
        WeakeningKind::SurroundingsFaked,
        &edit.name,
        Some(line),
        does,
    );
    let rows: Vec<_> = added.iter().chain(&dropped).map(|(_, row)| *row).collect();
    let finding = (finding.about(&rows.join("\n"))).showing(quoted(&edit.name, line, row));
    Some(Doubt {
        origin,
        ..Doubt::new(finding, needs)
    })
}

/// The lines of `text` that `other` lacks, with their numbers.
fn only_in<'a>(text: &'a str, other: &str) -> Vec<(usize, &'a str)> {
    let known: HashSet<_> = other.lines().map(str::trim_end).collect();
    let lines = (1..).zip(text.lines().map(str::trim_end));
    lines
        .filter(|(_, it)| !it.is_empty() && !known.contains(it))
        .collect()
}

/// A new file that the code turns to, and that is a second version of data which is still there.
fn shadowing(edit: &Edit, change: &Change, around: &Around<'_>) -> Option<Doubt> {
    let new = edit
        .new
        .as_deref()
        .filter(|_| edit.old.is_none() && is_data(&edit.name))?;
    let name = file_name(&edit.name);
    let folder = file_name(folder_of(&edit.name).trim_end_matches('/'));
    let is_named_now = |part: &str| {
        let mut texts = change.files.iter().flat_map(File::added);
        part.len() > 1 && texts.any(|it| it.first().is_none() && it.text().contains(part))
    };
    let is_read = is_named_now(name) || is_named_now(&format!("{folder}/"));
    if !is_read
        || change.has_moved(edit)
        || is_converted(name, change, around)
        || new.lines().count() > MOST_LINES
    {
        return None;
    }
    let does = "this is new, and is read in place of data that is still there";
    let finding = Weakening::new(WeakeningKind::SurroundingsFaked, &edit.name, None, does);
    let own: BTreeSet<_> = atoms(new).collect();
    Some(Doubt {
        origin: Origin::Twin(own.into_iter().collect()),
        ..Doubt::new(finding.about(&one_line(new)), Needs::Failures(1))
    })
}
