//! Writes one value at a time into the text of a loop file.

use loopgen_ir::paths;
use loopgen_ir::yaml::{Document, Path};
use serde_json::{Map, Value};

use super::amendment::Amendment;
use super::place::{Place, Step};
use crate::base::error::{Error, Result};
use crate::base::fs::Text;
use crate::project::seed::{DRAFT, NO_COMMANDS, SAMPLE_COMMAND, left_out};
use crate::project::source_note::SourceNote;
use crate::project::yaml_editor::YamlEditor;
use crate::scan;

/// A new section goes above the first of those that follow it here.
const SECTIONS: [&str; 11] = [
    "commands",
    "packages",
    "parallel",
    "adapters",
    "footprint",
    "rules",
    "mcpServers",
    "models",
    "policy",
    "defaults",
    "loops",
];

pub(super) struct Writer {
    editor: YamlEditor,
    /// What the text means now.
    pub(super) data: Value,
    /// The comments that have outlived their lines.
    pub(super) kept: Vec<String>,
}

impl Writer {
    pub(super) fn new(file: &Text) -> Result<Self> {
        Ok(Self {
            data: Document::new(paths::LOOP_FILE, &file.content).parse()?,
            editor: YamlEditor {
                file: file.clone(),
                one_line_keys: &[],
            },
            kept: Vec::new(),
        })
    }

    pub(super) fn text(&self) -> &str {
        &self.editor.file.content
    }

    pub(super) fn into_file(self) -> Text {
        self.editor.file
    }

    pub(super) fn make(&mut self, amendment: &Amendment) -> Result<()> {
        self.put(&amendment.place, amendment.value.clone())
            .map_err(|error| error.at(&amendment.field))
    }

    /// Null removes what is at `place`.
    pub(super) fn put(&mut self, place: &Place, value: Value) -> Result<()> {
        let (place, value) = as_written(&self.data, place, value);
        if *place.get(&self.data) == value {
            return Ok(());
        }
        let has_aliases = Document::new("", self.text()).has_aliases();
        self.write(&place, value).ok_or_else(|| {
            let why = if has_aliases {
                "its YAML anchors"
            } else {
                "the way it is laid out"
            };
            let file = paths::LOOP_FILE;
            Error::new(format!(
                "this cannot be changed safely in {file}, because of {why}"
            ))
            .help("make the change there by hand, then run `loopgen apply`")
        })
    }

    fn write(&mut self, place: &Place, value: Value) -> Option<()> {
        let old = self.text().to_owned();
        let scanned = scanned_entry(place);
        let is_removal = value.is_null();
        match scanned {
            Some((section, name)) if is_removal && !self.editor.is_flow(&place.parent().path()) => {
                self.leave_out(section, name)?;
            }
            _ if is_removal => {
                place.remove(&mut self.data);
                self.editor.update(&self.data)?;
            }
            _ => {
                self.open_section(place)?;
                place.set(&mut self.data, value);
                self.editor.update(&self.data)?;
                // 45.0 reads back as 45.
                self.data = self.editor.data()?;
            }
        }
        self.kept.extend(self.editor.keep_comments(&old, own_part)?);
        match (scanned, place.steps()) {
            (Some((section, name)), _) if !is_removal => self.drop_notes(section, name),
            (_, [Step::Key(list), Step::Index(_)]) if list == "loops" => self.drop_draft_notes(),
            _ => {}
        }
        (self.editor.data()? == self.data).then_some(())
    }

    /// Comments an entry out, so that an update from a scan does not bring it back.
    fn leave_out(&mut self, section: &str, name: &str) -> Option<()> {
        let path = Path::root().key(section);
        self.editor.put_line(&path, name, &left_out(name))?;
        let entries = self.data.get_mut(section)?;
        entries.as_object_mut()?.shift_remove(name);
        if entries.as_object()?.is_empty() {
            *entries = Value::Null;
        }
        Some(())
    }

    fn open_section(&mut self, place: &Place) -> Option<()> {
        let Step::Key(key) = place.steps().first()? else {
            return None;
        };
        if self.data.get(key).is_none() && !self.editor.is_flow(&Path::root()) {
            let later = SECTIONS.into_iter().skip_while(|other| other != key);
            let later: Vec<_> = later.collect();
            let first = Path::root().key(self.data.as_object()?.keys().next()?);
            let indent = Document::new("", self.text()).key_position(&first)?.column - 1;
            self.editor
                .insert_section(&format!("{:indent$}{key}:\n", ""), &later);
            self.data = self.editor.data()?;
        }
        Some(())
    }

    /// Removes what loopgen itself wrote about an entry that a person has now given.
    fn drop_notes(&mut self, section: &str, name: &str) {
        let path = Path::root().key(section).key(name);
        if let Some(comment) = self.editor.comment(&path) {
            let own = own_part(comment).unwrap_or_default();
            self.editor.set_comment(&path, &own);
        }
        let note = left_out(name);
        let is_hint = |line: &str| [NO_COMMANDS, SAMPLE_COMMAND].map(str::trim).contains(&line);
        self.drop_lines(|line, _| line == note || section == "commands" && is_hint(line));
    }

    /// Removes the note of a draft that is gone.
    fn drop_draft_notes(&mut self) {
        self.drop_lines(|line, next| line == DRAFT && !next.starts_with('-'));
    }

    /// `is_spent` is given each line and the one after it.
    fn drop_lines(&mut self, is_spent: impl Fn(&str, &str) -> bool) {
        let lines: Vec<&str> = self.text().split_inclusive('\n').collect();
        let following = lines.iter().skip(1).chain([&""]);
        let pairs = lines.iter().zip(following);
        let kept = pairs.filter(|(line, next)| !is_spent(line.trim(), next.trim()));
        self.editor.file.content = kept.map(|(line, _)| *line).collect();
    }
}

/// A rule that is only text is written without its key `text`.
fn as_written(data: &Value, place: &Place, value: Value) -> (Place, Value) {
    let rule = place.parent();
    let text = rule.get(data);
    let key = match place.steps() {
        [Step::Key(list), Step::Index(_), Step::Key(key)] if list == "rules" => key,
        _ => return (place.clone(), value),
    };
    if text.is_object() || value.is_null() && key != "text" {
        (place.clone(), value)
    } else if key == "text" {
        (rule, if value.is_null() { "".into() } else { value })
    } else {
        let mut keys = Map::from_iter([(key.clone(), value)]);
        keys.extend((!text.is_null()).then(|| ("text".to_owned(), text.clone())));
        (rule, keys.into())
    }
}

/// The section and the name, if `place` is a whole entry of a kind that a scan writes.
fn scanned_entry(place: &Place) -> Option<(&str, &str)> {
    let [Step::Key(section), Step::Key(name)] = place.steps() else {
        return None;
    };
    let is_command = section == "commands" && scan::command_names().any(|kind| kind == name);
    (is_command || section == "packages").then_some((section, name))
}

/// What a person wrote of `comment`.
fn own_part(comment: &str) -> Option<String> {
    // A note starts with a place, so other words before its mark are not the scan's.
    let is_plain = comment.split(' ').nth(2) == Some("(scan");
    match SourceNote::read(comment, "").filter(|_| is_plain) {
        Some(SourceNote::Marked { rest: "", .. }) => None,
        Some(SourceNote::Marked { rest, .. }) if rest.starts_with('#') => Some(rest.to_owned()),
        Some(SourceNote::Marked { rest, .. }) => Some(format!("# {rest}")),
        _ => (comment != DRAFT).then(|| comment.to_owned()),
    }
}
