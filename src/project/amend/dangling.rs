//! Takes the names of what has been removed out of the rest of the loop file, and says so.

use indexmap::IndexSet;
use loopgen_ir::spec::CHANGE_LOOP;
use serde_json::Value;

use super::amendment::Amendment;
use super::place::Place;
use super::writing::Writer;
use crate::base::error::Result;
use crate::base::fs::Root;
use crate::base::text::listing;
use crate::project::update::workflow_that_runs;

/// The loops among `leaving` are left as they are.
pub(super) fn commands(
    root: &Root,
    before: &Value,
    writer: &mut Writer,
    leaving: &[&Amendment],
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for name in &command_names(before) - &command_names(&writer.data) {
        let mut loops = Vec::new();
        for (index, id) in loop_ids(before).enumerate() {
            let place = Place::of("loops").index(index);
            let stays = leaving.iter().all(|other| other.place != place);
            if stays && strike(writer, &place.keys("verification.checks"), &name)? {
                loops.push(format!("`{id}`"));
            }
        }
        if !loops.is_empty() {
            let loops = listing(&loops);
            notes.push(format!(
                "with its command gone, `{name}` no longer checks {loops}"
            ));
        }
        if let Some(workflow) = workflow_that_runs(root, &name) {
            notes.push(format!(
                "the workflow `{workflow}` runs `{name}`, and cannot start without it"
            ));
        }
    }
    Ok(notes)
}

pub(super) fn packages(before: &Value, writer: &mut Writer) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let left = keys(&writer.data["packages"]);
    for name in &keys(&before["packages"]) - &left {
        for other in &left {
            if strike(
                writer,
                &Place::of("packages").key(other).key("needs"),
                &name,
            )? {
                notes.push(format!(
                    "the package `{other}` no longer needs `{name}`, which goes"
                ));
            }
        }
    }
    Ok(notes)
}

pub(super) fn default_loop(before: &Value, writer: &mut Writer) -> Result<Option<String>> {
    let has = |data: &Value, id: &str| loop_ids(data).any(|other| other == id);
    let id = before["defaultLoop"].as_str().unwrap_or(CHANGE_LOOP);
    if !has(before, id) || has(&writer.data, id) {
        return Ok(None);
    }
    writer.put(&Place::of("defaultLoop"), Value::Null)?;
    Ok(Some(format!(
        "`{id}` was the default loop, so the built-in `{CHANGE_LOOP}` now holds a conversation that \
         begins none"
    )))
}

/// Takes `name` out of the list at `place`. Says whether it was there.
fn strike(writer: &mut Writer, place: &Place, name: &str) -> Result<bool> {
    let mut names = place
        .get(&writer.data)
        .as_array()
        .cloned()
        .unwrap_or_default();
    let count = names.len();
    names.retain(|other| other != name);
    let was_there = names.len() < count;
    if was_there {
        writer.put(place, names.into())?;
    }
    Ok(was_there)
}

fn command_names(data: &Value) -> IndexSet<String> {
    let packages = data["packages"].as_object().into_iter().flatten();
    let owners = packages.map(|(_, package)| package).chain([data]);
    owners.flat_map(|owner| keys(&owner["commands"])).collect()
}

fn loop_ids(data: &Value) -> impl Iterator<Item = &str> {
    let loops = data["loops"].as_array().into_iter().flatten();
    loops.map(|spec| spec["id"].as_str().unwrap_or_default())
}

fn keys(map: &Value) -> IndexSet<String> {
    let entries = map.as_object().into_iter().flatten();
    entries.map(|(key, _)| key.clone()).collect()
}
