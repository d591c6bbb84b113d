//! `.loopgen/manifest.json`: what loopgen owns. Everything that it does not list is the user's.

use std::collections::BTreeMap;

use loopgen_ir::{Diagnostic, Position, json, paths};
use serde::{Deserialize, Serialize};

use super::change::Change;
use super::owned::Owned;
use super::spare;
use super::targets;
use crate::base::error::{Error, Result};
use crate::base::fs::{Root, Text};

const FORMAT: u32 = 2;
const REPAIR: &str = "after a merge, run `loopgen audit repair`; otherwise restore it from git or delete it. Then run `loopgen apply`";

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// The version of loopgen that wrote the outputs.
    loopgen: String,
    outputs: BTreeMap<String, Owned>,
}

/// The manifest as it was found.
pub(super) struct Manifest {
    path: String,
    pub(super) bytes: Option<Vec<u8>>,
    listed: BTreeMap<String, Owned>,
    /// What is listed, by real path, without anything that loopgen could not have written.
    pub(super) owned: BTreeMap<String, Owned>,
}

impl Manifest {
    pub(super) fn read(root: &Root, warnings: &mut Vec<String>) -> Result<Self> {
        let bytes = root.read(paths::MANIFEST)?;
        let listed: BTreeMap<_, _> = bytes
            .as_deref()
            .map(|bytes| parse(bytes, warnings))
            .transpose()?
            .unwrap_or_default();
        let loop_file = root.confine(paths::LOOP_FILE)?;
        let mut owned = BTreeMap::new();
        let recovered = spare::recover(root, bytes.as_deref(), |old| {
            parse(old, &mut Vec::new()).ok()
        });
        let confiner = root.confiner();
        for (path, record) in listed.iter().chain(&recovered) {
            match confiner.confine(path) {
                Ok(real) if targets::is_reserved(&loop_file, &real) => warnings.push(format!(
                    "the manifest lists {path}, which loopgen never generates; it is left \
                         alone"
                )),
                // A file that has since become a link defers to the record of what it points at.
                Ok(real) if real != *path && listed.contains_key(&real) => {}
                Ok(real) => drop(owned.insert(real, record.clone())),
                Err(error) => warnings.push(format!(
                    "in the manifest, {}; it is left alone",
                    error.cause()
                )),
            }
        }
        Ok(Self {
            path: root.confine(paths::MANIFEST)?,
            bytes,
            listed,
            owned,
        })
    }

    /// The change that makes the manifest list `owned`. A newer loopgen alone is no reason to
    /// rewrite it.
    pub(super) fn change_to(&self, owned: &BTreeMap<String, Owned>) -> Option<Change> {
        if *owned == self.listed && owned.is_empty() == self.bytes.is_none() {
            return None;
        }
        Some(Change::new(&self.path, self.bytes.clone(), render(owned)))
    }
}

/// `None` if nothing is owned.
pub(super) fn render(owned: &BTreeMap<String, Owned>) -> Option<Vec<u8>> {
    let stored = Stored {
        version: FORMAT,
        loopgen: env!("CARGO_PKG_VERSION").into(),
        outputs: owned.clone(),
    };
    let value = serde_json::to_value(&stored)
        .ok()
        .filter(|_| !owned.is_empty());
    value.map(|value| json::document(&value).into_bytes())
}

pub(super) fn parse(bytes: &[u8], warnings: &mut Vec<String>) -> Result<BTreeMap<String, Owned>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let text = Text::decode(bytes, paths::MANIFEST)?.content;
    let stored = serde_json::from_str::<Stored>(&text);
    let version = match &stored {
        Ok(stored) => stored.version,
        Err(_) => serde_json::from_str(&text).map_or(FORMAT, |it: Versioned| it.version),
    };
    if version > FORMAT {
        let message = format!(
            "{} has format version {version}, and this loopgen reads up to {FORMAT}",
            paths::MANIFEST
        );
        return Err(Error::new(message).help("upgrade loopgen"));
    }
    let stored = stored.map_err(|error| {
        let described = error.to_string();
        let cause = described.split(" at line ").next().unwrap_or_default();
        Diagnostic::new(paths::MANIFEST, format!("the manifest is damaged: {cause}"))
            .at(
                &text,
                Position {
                    line: error.line().max(1),
                    column: error.column().max(1),
                },
                1,
            )
            .help(REPAIR)
    })?;
    if loopgen_ir::release::is_later(&stored.loopgen) {
        warnings.push(format!(
            "loopgen {} wrote these files; upgrade, or applying will take them back to \
             this version's",
            stored.loopgen
        ));
    }
    Ok(stored.outputs)
}
