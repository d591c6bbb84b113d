//! A place in the data of a loop file.

use loopgen_ir::Position;
use loopgen_ir::yaml::{Document, Path};
use serde_json::{Map, Value, json};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl Place {
    /// The place of a top-level key, or of `a.b` below one.
    pub(crate) fn of(keys: &str) -> Self {
        Self::default().keys(keys)
    }

    /// Goes down by each of the `keys` between dots.
    pub(crate) fn keys(&self, keys: &str) -> Self {
        let keys = keys.split('.').filter(|key| !key.is_empty());
        keys.fold(self.clone(), |place, key| place.key(key))
    }

    pub(crate) fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    /// The index after a list's last adds to it.
    pub(crate) fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    /// What is there, or null.
    pub(crate) fn get<'a>(&self, data: &'a Value) -> &'a Value {
        self.0.iter().fold(data, |data, step| match step {
            Step::Key(key) => &data[key],
            Step::Index(index) => &data[index],
        })
    }

    fn then(&self, step: Step) -> Self {
        Self([self.0.as_slice(), &[step]].concat())
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.0
    }

    pub(super) fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub(super) fn path(&self) -> Path {
        self.0.iter().fold(Path::root(), |path, step| match step {
            Step::Key(key) => path.key(key),
            Step::Index(index) => path.index(*index),
        })
    }

    /// Puts `value` there, with whatever it needs around it.
    pub(super) fn set(&self, data: &mut Value, value: Value) {
        let place = self.0.iter().fold(data, |data, step| match step {
            Step::Key(key) => {
                if !data.is_object() {
                    *data = Map::new().into();
                }
                &mut data[key]
            }
            Step::Index(index) => {
                let mut items = data.as_array().cloned().unwrap_or_default();
                let index = items.len().min(*index);
                items.resize(items.len().max(index + 1), Value::Null);
                *data = items.into();
                &mut data[index]
            }
        });
        *place = value;
    }

    /// Takes out what is there, and each key that this leaves empty.
    pub(super) fn remove(&self, data: &mut Value) {
        let parent = self.parent();
        let mut around = parent.get(data).clone();
        match (self.0.last(), &mut around) {
            (Some(Step::Key(key)), Value::Object(map)) if map.contains_key(key) => {
                map.shift_remove(key);
            }
            (Some(Step::Index(index)), Value::Array(items)) if *index < items.len() => {
                items.remove(*index);
            }
            _ => return,
        }
        let is_empty = around == json!({}) || around == json!([]);
        if is_empty && matches!(parent.0.last(), Some(Step::Key(_))) {
            parent.remove(data);
        } else {
            parent.set(data, around);
        }
    }

    /// Whether a diagnostic at `position` is about the key or the value here.
    pub(super) fn is_at(&self, document: &Document<'_>, position: Position) -> bool {
        let path = self.path();
        let value = document.span(&path).map(|(start, _)| start);
        [value, document.key_position(&path)].contains(&Some(position))
    }

    /// The same for anything inside it too. `document` means `data`.
    pub(super) fn holds(&self, document: &Document<'_>, data: &Value, position: Position) -> bool {
        let inside: Vec<Self> = match self.get(data) {
            Value::Array(items) => (0..items.len()).map(|index| self.index(index)).collect(),
            Value::Object(map) => map.keys().map(|key| self.key(key)).collect(),
            _ => Vec::new(),
        };
        self.is_at(document, position) || inside.iter().any(|it| it.holds(document, data, position))
    }
}
