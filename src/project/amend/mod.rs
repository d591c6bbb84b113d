//! Changes to a loop file that a person has asked for, value by value.
//!
//! Only the lines of those values change. No comment goes: one that stood with something that is
//! removed stays on a line of its own. What cannot be done so is refused.

mod amendment;
mod dangling;
mod place;
#[cfg(test)]
mod tests;
mod writing;

use loopgen_ir::paths;
use loopgen_ir::yaml::Document;

pub(crate) use self::amendment::Amendment;
pub(crate) use self::place::Place;
use self::writing::Writer;
use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};
use crate::base::text::listing;

pub(crate) struct Amended {
    pub(crate) file: Text,
    /// What followed from the amendments, unasked.
    pub(crate) notes: Vec<String>,
}

/// `file` with `amendments` made, and with no mention left of what they remove.
pub(crate) fn amend(root: &Root, file: &Text, amendments: &[Amendment]) -> Result<Amended> {
    if amendments.is_empty() {
        return Ok(Amended {
            file: file.clone(),
            notes: Vec::new(),
        });
    }
    let mut writer = Writer::new(file)?;
    let before = writer.data.clone();
    let (mut items, mut values): (Vec<_>, Vec<_>) = amendments
        .iter()
        .partition(|it| it.removed_item().is_some());
    // A map that is emptied goes, so what takes the place of its entries comes first.
    values.sort_by_key(|it| it.value.is_null());
    for amendment in &values {
        writer.make(amendment)?;
    }
    let mut notes = dangling::commands(root, &before, &mut writer, &items)?;
    notes.extend(dangling::packages(&before, &mut writer)?);
    // Up to here, every index is still that of the file as it was.
    refuse_wrong_values(&writer, &values)?;
    items.sort_by_key(|item| std::cmp::Reverse(item.removed_item()));
    for amendment in items {
        writer.make(amendment)?;
    }
    notes.extend(dangling::default_loop(&before, &mut writer)?);
    if !writer.kept.is_empty() {
        let quoted: Vec<_> = writer.kept.iter().map(|it| format!("`{it}`")).collect();
        notes.push(format!(
            "your comments stay in the file, though their lines go: {}",
            listing(&quoted)
        ));
    }
    Ok(Amended {
        file: writer.into_file(),
        notes,
    })
}

/// Fails with the first rule of a loop file that one of `amendments` breaks.
fn refuse_wrong_values(writer: &Writer, amendments: &[&Amendment]) -> Result<()> {
    let document = Document::new(paths::LOOP_FILE, writer.text());
    let Err(diagnostics) = loopgen_ir::load(&document, None) else {
        return Ok(());
    };
    for diagnostic in diagnostics.into_vec() {
        let Some(position) = diagnostic.position else {
            continue;
        };
        let is_within = |it: &&&Amendment| it.place.holds(&document, &writer.data, position);
        let is_beside = |it: &&&Amendment| it.place.parent().is_at(&document, position);
        let cause = amendments.iter().find(is_within);
        if let Some(cause) = cause.or_else(|| amendments.iter().find(is_beside)) {
            let error = Error::new(diagnostic.message).at(&cause.field);
            return Err(diagnostic.help.into_iter().fold(error, Error::help));
        }
    }
    Ok(())
}
