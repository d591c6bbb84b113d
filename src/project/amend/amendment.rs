//! One value that a person wants the loop file to have, or to be rid of.

use serde_json::Value;

use super::place::{Place, Step};

#[derive(Clone, Debug)]
pub(crate) struct Amendment {
    /// An index counts in the file as it was.
    pub(crate) place: Place,
    /// Null removes what is there.
    pub(crate) value: Value,
    /// The input that it comes from, at which a refusal is said.
    pub(crate) field: String,
}

impl Amendment {
    /// Its index, if it removes an item of a list.
    pub(super) fn removed_item(&self) -> Option<usize> {
        match self.place.steps().last()? {
            Step::Index(index) if self.value.is_null() => Some(*index),
            _ => None,
        }
    }
}
