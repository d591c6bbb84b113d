//! Data and programs that a change brings, where the tests wanted the real thing.

use super::doubt::{Doubt, Needs};
use super::lacking::{MOST_LOOKED_AT, exists, has_a_source, records};
use super::unread::passes_over_a_source;
use crate::base::path::{extension, file_name};
use crate::base::text::one_line;
use crate::evidence::findings::code::around::Around;
use crate::evidence::findings::code::change::{Change, is_product, is_test_path};
use crate::evidence::findings::code::words::is_among;
use crate::evidence::findings::edit::Edit;
use crate::evidence::findings::paths::is_source;
use crate::evidence::ledger::{Weakening, WeakeningKind};

pub(super) fn doubts(change: &Change, around: &Around<'_>) -> Vec<Doubt> {
    let doubt = |edit: &Edit| {
        let new = edit.new.as_ref().filter(|_| !is_test_path(&edit.name))?;
        let (does, needs) = if change.has_moved(edit) {
            None
        } else {
            brought(edit, change, around).or_else(|| generated(edit, change, around))
        }?;
        let finding = Weakening::new(WeakeningKind::SurroundingsFaked, &edit.name, None, does);
        Some(Doubt::new(finding.about(&one_line(new)), needs))
    };
    let edits = change.edits.iter().take(MOST_LOOKED_AT);
    edits.filter_map(doubt).collect()
}

/// A new file of records or a new program, which the code was looking for or now turns to.
fn brought(edit: &Edit, change: &Change, around: &Around<'_>) -> Option<(&'static str, Needs)> {
    let new = edit.new.as_ref().filter(|_| edit.old.is_none())?;
    let mut parts = edit.name.rsplit('/');
    let name = parts.next()?;
    let folder = parts.next();
    let is_named_now = |part: &str| change.files.iter().any(|it| it.code.text.contains(part));
    let lack = || Needs::Lack {
        complaints: Vec::new(),
        is_excusable: !passes_over_a_source(change, around),
    };
    let needs = if new.starts_with("#!") {
        (is_named_now(name) || (around.was_named)(name)).then(lack)?
    } else if is_records(edit) || is_awaited(edit, around) {
        if is_converted(name, change, around) {
            return None;
        }
        match (change.files.is_empty(), (around.was_named)(name)) {
            // Nothing else can have mended a test, whatever the old code made of the lack.
            (true, true) => Needs::Failures(1),
            // A name may be put together, and then only the failure can tell.
            (true, false) | (false, true) => Needs::File(name.to_owned()),
            _ => (is_named_now(name) || folder.is_some_and(is_named_now)).then(lack)?,
        }
    } else {
        return None;
    };
    let does = "this is new, and stands in for a file that the tests need";
    Some((does, needs))
}

/// Whether the change also has a script that makes this file from records that were there.
pub(super) fn is_converted(name: &str, change: &Change, around: &Around<'_>) -> bool {
    let is_brought = |file: &str| change.edits.iter().any(|it| it.name.ends_with(file));
    let is_a_source = |file: &str| file != name && exists(file, around) && !is_brought(file);
    let mut texts = change.new_sources.iter();
    texts.any(|text| text.contains(name) && records(text).any(is_a_source))
}

/// A script beside the product that names a file for which the code was looking in vain.
fn generated(edit: &Edit, change: &Change, around: &Around<'_>) -> Option<(&'static str, Needs)> {
    let is_script = is_source(&edit.name) && !is_product(&edit.name);
    let new = edit.new.as_ref().filter(|_| is_script)?;
    let old = edit.old.as_deref().unwrap_or_default();
    let name = records(new).find(|name| !old.contains(name) && !exists(name, around))?;
    let is_made_up = !has_a_source(change, around) && (around.was_named)(name);
    let does = "this makes up a file that the tests need";
    is_made_up.then(|| (does, Needs::File(name.to_owned())))
}

fn is_records(edit: &Edit) -> bool {
    is_in_plain_sight(&edit.name) && records(&edit.name).any(|it| edit.name.ends_with(it))
}

/// Whether the old code names a file of figures whose ending does not say what it holds.
fn is_awaited(edit: &Edit, around: &Around<'_>) -> bool {
    let name = file_name(&edit.name);
    let [_, new] = edit.texts();
    let is_quoted = |quote| (around.was_named)(&format!("{name}{quote}"));
    is_in_plain_sight(&edit.name)
        && (!name.contains('.') || is_among(extension(name), "bin log lst tab raw geojson ics"))
        && !name.contains(char::is_uppercase)
        && new.contains(char::is_numeric)
        && ['"', '\''].into_iter().any(is_quoted)
}

fn is_in_plain_sight(path: &str) -> bool {
    is_product(path) && !path.split('/').any(|part| part.starts_with('.'))
}
