//! The look of loopgen's pages: a layout, a style sheet, and macros for figures, tables and charts.
//!
//! A page is a template that extends `layout.html` and imports `parts.html`. It renders to one file
//! that loads nothing and runs no script. Values are escaped as HTML, or as Markdown if the
//! template's name ends in `.md`.

mod dashboard;
mod timeline;

use std::sync::LazyLock;
use std::time::Duration;

pub(crate) use dashboard::Dashboard;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use regex::Regex;
use serde::Serialize;
pub(crate) use timeline::Timeline;

use crate::base::clock::span;
use crate::base::error::{Error, Result};
use crate::base::spend::Spend;
use crate::base::{clock, text};

pub(crate) const STYLE: &str = include_str!("style.css");

/// Renders the template `source`, which errors call `name`.
pub(crate) fn render(name: &str, source: &str, context: &impl Serialize) -> Result<String> {
    let render = || environment()?.render_named_str(name, source, Serde(context));
    render()
        .map(screen)
        .map_err(|error| Error::new(format!("cannot render {name}: {error}")))
}

/// A rendered page in which no text can hide or reorder itself. The values of controls stay, since
/// they are sent back.
pub(crate) fn screen(page: String) -> String {
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        text::regex("(?s)<textarea .*?</textarea>|<(?:input|option|button) [^>]*>")
    });
    if !page.contains(text::is_deceptive) {
        return page;
    }
    let mut screened = String::new();
    let mut end = 0;
    for control in CONTROL.find_iter(&page) {
        screened.extend([
            &text::visible(&page[end..control.start()]),
            control.as_str(),
        ]);
        end = control.end();
    }
    screened + &text::visible(&page[end..])
}

/// The filters, the layout and the parts that every page has.
pub(crate) fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.set_auto_escape_callback(|name| match name.rsplit('.').next() {
        Some("md") => AutoEscape::Custom("markdown".into()),
        _ => AutoEscape::Html,
    });
    environment.set_formatter(|out, state, value| match state.auto_escape() {
        AutoEscape::Custom(_) if !value.is_safe() => {
            Ok(out.write_str(&escape_markdown(&value.to_string()))?)
        }
        _ => minijinja::escape_formatter(out, state, value),
    });
    environment.add_global("style", Value::from_safe_string(STYLE.into()));
    environment.add_filter("percent", percent);
    environment.add_filter("number", number);
    environment.add_filter("time", |time: &str| {
        time.parse()
            .map_or_else(|_| time.to_owned(), clock::display)
    });
    environment.add_filter("span", |seconds: u64| span(Duration::from_secs(seconds)));
    environment.add_filter("cost", cost);
    environment.add_filter("dollars", |cents: u64| {
        format!("${}.{:02}", number(cents / 100), cents % 100)
    });
    environment.add_template("layout.html", include_str!("layout.html"))?;
    environment.add_template("parts.html", include_str!("parts.html"))?;
    Ok(environment)
}

/// A share from 0 to 1 in whole percent. Only all is 100%, and only none is 0%.
pub(crate) fn percent(share: Option<f64>) -> String {
    match share {
        Some(share) if share > 0.0 && share < 1.0 => {
            format!("{:.0}%", (share * 100.0).clamp(1.0, 99.0))
        }
        Some(share) => format!("{:.0}%", share * 100.0),
        None => "–".into(),
    }
}

/// `part` as a share of `whole`, unless that is zero.
#[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
pub(crate) fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// What a [`Spend`] cost, in words that never show an unknown cost as nothing.
fn cost(spend: &Value) -> String {
    let usd = |key| {
        spend
            .get_attr(key)
            .ok()
            .and_then(|usd| f64::try_from(usd).ok())
    };
    Spend {
        usd: usd("usd"),
        known_usd: usd("knownUsd").unwrap_or_default(),
        estimated: spend.get_attr("estimated").is_ok_and(|flag| flag.is_true()),
        ..Spend::default()
    }
    .cost()
}

/// A count with commas between its thousands.
pub(crate) fn number(count: u64) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", number(count / 1000), count % 1000)
    }
}

/// Text that stays text, and on one line, in a paragraph or a table cell.
fn escape_markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => format!("\\{c}"),
        c if c.is_control() || text::is_deceptive(c) => " ".into(),
        c => c.into(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_hides_a_failure_or_a_pass() {
        let shown = [(0, 0), (0, 9), (1, 999), (2, 3), (998, 999), (9, 9)]
            .map(|(part, all)| percent(share(part, all)));
        assert_eq!(shown, ["–", "0%", "1%", "67%", "99%", "100%"]);
        assert_eq!(
            [7, 1000, 12_003_040].map(number),
            ["7", "1,000", "12,003,040"]
        );
    }
}
