//! One request as a page sees it.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use axum::response::{IntoResponse, Redirect};

use super::site::{App, Site};
use crate::base::error::{Error, Result};
use crate::base::fs::Root;
use crate::work::budget;

pub(super) type Reply = axum::response::Response;

pub(super) struct Visit {
    pub(super) app: Arc<App>,
    pub(super) site: Arc<Site>,
    /// From the path, then the query, then the form.
    pub(super) fields: Vec<(String, String)>,
}

impl Visit {
    pub(super) fn root(&self) -> &Root {
        &self.site.root
    }

    pub(super) fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.fields
            .iter()
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    /// A field as it was sent, or nothing.
    pub(super) fn field(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// A field of several lines, which end in LF whatever the browser made of them.
    pub(super) fn text(&self, name: &str) -> String {
        self.field(name).replace("\r\n", "\n")
    }

    /// A field without the space around it, unless it is blank.
    pub(super) fn given(&self, name: &str) -> Option<&str> {
        Some(self.field(name).trim()).filter(|value| !value.is_empty())
    }

    /// A field that a page fills in, such as a hidden one or a choice from a list.
    pub(super) fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.checked(name, str::parse)
    }

    /// A whole number that a person has typed, from 1 to `most`.
    pub(super) fn whole(&self, name: &str, most: u32) -> Result<Option<u32>> {
        self.checked(name, |text| {
            // A browser takes 3.0 and 1e3 for whole numbers, and sends them as they were typed.
            let plain = text.parse::<f64>().ok().map(|number| number.to_string());
            plain
                .and_then(|plain| plain.parse().ok())
                .filter(|number| (1..=most).contains(number))
                .ok_or_else(|| format!("give a whole number from 1 to {most}"))
        })
    }

    /// Dollars or minutes that a person has typed.
    pub(super) fn amount(&self, name: &str) -> Result<Option<f64>> {
        self.checked(name, budget::parse_amount)
    }

    /// A field as `parse` reads it, unless it is blank. `parse` fails with the rule, which is said
    /// at the field.
    pub(super) fn checked<T, E: Display>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let refuse = |rule: E| Error::new(rule.to_string()).at(name);
        self.given(name)
            .map(|value| parse(value).map_err(refuse))
            .transpose()
    }

    /// Sends the browser to another of this project's pages.
    pub(super) fn redirect(&self, page: &str) -> Reply {
        self.site.redirect(page)
    }
}

impl Site {
    pub(super) fn redirect(&self, page: &str) -> Reply {
        Redirect::to(&format!("{}/{page}", self.base)).into_response()
    }
}
