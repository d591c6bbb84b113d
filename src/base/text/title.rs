//! The first line of a task, short enough for a commit's subject, and still unlike any other's.

use std::cmp::Reverse;

use super::is_deceptive;

const WIDTH: usize = 68;
/// An address gets this much, however long the rest of its line is.
const LEAST_ADDRESS: usize = 32;
/// Of a longer line, only this many characters are looked at.
const MAX_LINE: usize = 4000;
const GAP: &str = "...";

pub(crate) fn title(task: &str) -> String {
    let line = task
        .lines()
        .map(|line| line.trim_start_matches('#').trim())
        .find(|line| !line.is_empty())
        .unwrap_or_default();
    let line = start(line, MAX_LINE).replace(|c| c == '\t' || is_deceptive(c), " ");
    if width(&line) <= WIDTH {
        return line;
    }
    let line = with_short_addresses(&line);
    if width(&line) <= WIDTH {
        return line;
    }
    let start = start(&line, WIDTH);
    let whole_words = start.rsplit_once(' ').map(|(words, _)| words);
    let kept = whole_words.filter(|words| width(words) >= WIDTH / 2);
    format!("{}{GAP}", kept.unwrap_or(start))
}

/// The long addresses and paths of `line` share the room that its other words leave.
fn with_short_addresses(line: &str) -> String {
    let is_address = |word: &&str| word.contains('/') && width(word) > LEAST_ADDRESS;
    let addresses: Vec<usize> = line.split(' ').filter(is_address).map(width).collect();
    let rest = width(line) - addresses.iter().sum::<usize>();
    let room = WIDTH.saturating_sub(rest) / addresses.len().max(1);
    let word = |word: &str| {
        if is_address(&word) {
            shorten(word, room.max(LEAST_ADDRESS))
        } else {
            word.to_owned()
        }
    };
    line.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// Leaves out the parts of `address` that are least likely to tell it from another, until it fits.
fn shorten(address: &str, room: usize) -> String {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let path_end = address.find(['?', '#']).unwrap_or(address.len());
    let (path, query) = address.split_at(path_end);
    let mut parts: Vec<&str> = path.split_inclusive('/').collect();
    let in_path = parts.len();
    let mut marks: Vec<usize> = query
        .match_indices(['?', '&', '#'])
        .map(|it| it.0)
        .collect();
    marks.push(query.len());
    parts.extend(marks.windows(2).map(|ends| &query[ends[0]..ends[1]]));

    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by_key(|&index| {
        let has_number = parts[index].contains(|c: char| c.is_ascii_digit());
        let worth = match index {
            _ if index >= in_path => 3 * u8::from(has_number),
            0 => 2,
            _ if has_number => 5,
            _ if index + 1 == in_path => 4,
            _ => 1,
        };
        // A path says most at its end, and a query at its start.
        (worth, Reverse(index.max(in_path)), index)
    });
    order.pop();
    let mut short = address.to_owned();
    for index in order {
        if width(&short) <= room {
            break;
        }
        parts[index] = "";
        short = with_gaps(&parts, in_path);
    }
    if width(&short) <= room {
        return short;
    }
    let half = (room - GAP.len()) / 2;
    let skipped = start(&short, width(&short) - half).len();
    format!("{}{GAP}{}", start(&short, half), &short[skipped..])
}

/// `parts` joined, with a gap for each run of empty ones. The first `in_path` end in their slashes.
fn with_gaps(parts: &[&str], in_path: usize) -> String {
    let mut joined = String::new();
    for (index, part) in parts.iter().enumerate() {
        let follows_gap = index > 0 && parts[index - 1].is_empty();
        if part.is_empty() && !follows_gap {
            joined.push_str(GAP);
        } else if !part.is_empty() && follows_gap && index < in_path {
            joined.push('/');
        }
        joined.push_str(part);
    }
    joined
}

fn width(text: &str) -> usize {
    text.chars().count()
}

fn start(text: &str, chars: usize) -> &str {
    let end = text.char_indices().nth(chars);
    end.map_or(text, |(end, _)| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_that_differ_only_in_a_long_address_get_different_titles() {
        let long = "the-payments-platform-of-the-web-shop";
        for task in [
            format!("Fix https://github.com/acme-incorporated/{long}/issues/NUMBER"),
            format!("Fix https://ci.example/{long}/runs/NUMBER/job/output?pr=77&show=all#step:3"),
            format!("Fix https://bugs.example/{long}/{long}/show_bug.cgi?format=all&id=NUMBER"),
            format!("Fix https://example.com/{long}-{long}-NUMBER"),
            format!("Fix https://example.com/{long}/NUMBER, which keeps {long} from starting"),
            format!("Fix packages/{long}/src/components/é/basket/TotalNUMBER.tsx"),
        ] {
            for number in ["4711", "4712"] {
                let title = title(&task.replace("NUMBER", number));
                assert!(
                    title.starts_with("Fix ") && title.contains(number),
                    "{title}"
                );
                assert!(width(&title) <= WIDTH + GAP.len(), "{title}");
            }
        }
        assert_eq!(
            title(&format!(
                "Fix https://github.com/acme-incorporated/{long}/issues/7"
            )),
            format!("Fix github.com/.../{long}/issues/7")
        );
        assert_eq!(
            title("Fix https://example.com/7"),
            "Fix https://example.com/7"
        );
    }
}
