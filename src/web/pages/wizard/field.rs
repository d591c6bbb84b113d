//! One value of the loop file as a field shows it, and what has been typed in its place.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::error::{Error, Result};
use crate::project::amend::{Amendment, Place};
use crate::web::visit::Visit;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    /// A list of names, with commas between them.
    Names,
    /// A list, with an item on each line.
    Lines,
    /// The same, where no list at all would mean the usual one.
    LinesOrNone,
    /// A map, with an entry on each line and this between its key and its value.
    Pairs(&'static str),
    /// A whole number, up to this.
    Whole(u32),
    Amount,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Field {
    name: String,
    text: String,
    /// Whether its value would not come back whole from a field, and so is only shown.
    is_locked: bool,
    #[serde(skip)]
    kind: Kind,
    #[serde(skip)]
    place: Place,
    #[serde(skip)]
    value: Value,
}

impl Field {
    /// For what `data` has at `place`.
    pub(super) fn new(name: String, kind: Kind, place: Place, data: &Value) -> Self {
        let value = place.get(data).clone();
        let parts = parts(kind, &value);
        let is_odd = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
        let is_one_line = |part: &String| !part.trim().is_empty() && !part.trim().contains('\n');
        let between = if matches!(kind, Kind::Names) {
            ", "
        } else {
            "\n"
        };
        let trimmed: Vec<&str> = parts.iter().map(|part| part.trim()).collect();
        let text = trimmed.join(between);
        let is_list = value.is_array() || value.is_object();
        Self {
            is_locked: text.contains(is_odd) || is_list && !parts.iter().all(is_one_line),
            name,
            text,
            kind,
            place,
            value,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// `None` if it was not sent, or says what it did.
    pub(super) fn amendment(&self, visit: &Visit) -> Result<Option<Amendment>> {
        let typed = visit.text(&self.name);
        let typed = typed.trim();
        if self.is_locked || visit.all(&self.name).next().is_none() || typed == self.text {
            return Ok(None);
        }
        let lines = typed.lines().map(str::trim).filter(|line| !line.is_empty());
        let value = match self.kind {
            Kind::LinesOrNone => self.list(lines),
            _ if typed.is_empty() => Value::Null,
            // With a line break at its end, it is written line for line.
            Kind::Text if typed.contains('\n') => format!("{typed}\n").into(),
            Kind::Text => typed.into(),
            Kind::Names => self.list(typed.split([',', ' ']).filter(|name| !name.is_empty())),
            Kind::Lines => self.list(lines),
            Kind::Pairs(between) => self.map(lines, between)?,
            Kind::Whole(most) => visit.whole(&self.name, most)?.into(),
            Kind::Amount => visit.amount(&self.name)?.into(),
        };
        Ok(Some(Amendment {
            place: self.place.clone(),
            value,
            field: self.name.clone(),
        }))
    }

    /// An item that is still there keeps the space around it.
    fn list<'a>(&self, items: impl Iterator<Item = &'a str>) -> Value {
        let old = self.value.as_array().map_or(&[][..], Vec::as_slice);
        let item = |typed: &str| {
            let same = old.iter().find(|old| reads_as(old, typed));
            same.cloned().unwrap_or_else(|| typed.into())
        };
        items.map(item).collect()
    }

    /// The entries that are still there keep their order.
    fn map<'a>(&self, lines: impl Iterator<Item = &'a str>, between: &str) -> Result<Value> {
        // A line may hold a secret, so it is known by its number.
        let refuse = |index: usize, why: &str| {
            Error::new(format!("line {} {why}", index + 1))
                .help(format!("write one on each line, as `name{between}value`"))
                .at(&self.name)
        };
        let mut typed = Map::new();
        for (index, line) in lines.enumerate() {
            let line = format!("{line} ");
            let pair = line.split_once(between).filter(|(key, _)| !key.is_empty());
            let (key, value) = pair.ok_or_else(|| refuse(index, "needs a name and a value"))?;
            if typed
                .insert(key.trim().to_owned(), value.trim().into())
                .is_some()
            {
                return Err(refuse(index, "repeats a name"));
            }
        }
        let mut map = self.value.as_object().cloned().unwrap_or_default();
        map.retain(|key, _| typed.contains_key(key));
        for (key, value) in typed {
            if !reads_as(&self.value[&key], value.as_str().unwrap_or_default()) {
                map.insert(key, value);
            }
        }
        Ok(map.into())
    }
}

fn reads_as(value: &Value, typed: &str) -> bool {
    value.as_str().map(str::trim) == Some(typed)
}

/// The text of each item or entry of `value`, or of all of it.
fn parts(kind: Kind, value: &Value) -> Vec<String> {
    let plain = |value: &Value| match value {
        Value::String(text) => text.clone(),
        other => other.as_f64().map(|it| it.to_string()).unwrap_or_default(),
    };
    match (kind, value) {
        (Kind::Pairs(between), Value::Object(map)) => {
            let line = |(key, value): (&String, &Value)| format!("{key}{between}{}", plain(value));
            map.iter().map(line).collect()
        }
        (_, Value::Array(items)) => items.iter().map(plain).collect(),
        _ => vec![plain(value)],
    }
}
