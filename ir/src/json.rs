//! Writes JSON as the usual formatters do, so that they find nothing to change.

use serde_json::Value;

/// The longest line that formatters leave as it is.
pub const WIDTH: usize = 80;

/// A whole file.
pub fn document(value: &Value) -> String {
    pretty(value, "  ", 0, 0) + "\n"
}

/// `value`, indented by `unit` at each level. Its first line has `taken` columns of other text, and
/// is indented by `indent` of them, which the caller adds to the later lines.
pub fn pretty(value: &Value, unit: &str, indent: usize, taken: usize) -> String {
    let mut text = String::new();
    write(&mut text, value, (unit, 0), indent, taken);
    text
}

/// Adds [`pretty`] text, whose later lines start with `depth` of `unit`.
fn write(
    text: &mut String,
    value: &Value,
    (unit, depth): (&str, usize),
    indent: usize,
    taken: usize,
) {
    if let Some(line) = one_line(value).filter(|line| taken + columns(line) <= WIDTH) {
        return text.push_str(&line);
    }
    let inner = indent + columns(unit);
    let (members, [open, close]): (Vec<_>, _) = match value {
        Value::Object(map) if !map.is_empty() => {
            let members = map.iter().map(|(key, value)| (name(key), value));
            (members.collect(), ['{', '}'])
        }
        Value::Array(items) if !items.is_empty() => {
            let members = items.iter().map(|item| (String::new(), item));
            (members.collect(), ['[', ']'])
        }
        _ => return text.push_str(&value.to_string()),
    };
    let margin = |depth| std::iter::once("\n").chain(std::iter::repeat_n(unit, depth));
    text.push(open);
    for (index, (name, value)) in members.iter().enumerate() {
        let comma = if index + 1 < members.len() { "," } else { "" };
        text.extend(margin(depth + 1).chain([name.as_str()]));
        write(
            text,
            value,
            (unit, depth + 1),
            inner,
            inner + columns(name) + comma.len(),
        );
        text.push_str(comma);
    }
    text.extend(margin(depth));
    text.push(close);
}

/// How wide formatters take `text` to be.
pub fn columns(text: &str) -> usize {
    text.chars().count() + text.matches('\t').count()
}

/// Formatters leave a map on several lines, but not a list of plain values that fits on one.
fn one_line(value: &Value) -> Option<String> {
    let plain = |item: &Value| (!item.is_object() && !item.is_array()).then(|| item.to_string());
    let items: Option<Vec<_>> = value.as_array()?.iter().map(plain).collect();
    Some(format!("[{}]", items?.join(", ")))
}

fn name(key: &str) -> String {
    format!("{}: ", Value::from(key))
}
