//! Agents' and people's text as HTML that runs nothing and loads nothing.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

/// Raw HTML is shown as text, an image becomes a link to it, and only a web address can be
/// followed.
///
/// Nothing is hidden: a person approves this text, and the next agent reads all of it.
pub(super) fn render(text: &str) -> String {
    let parser = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut definitions: Vec<_> = parser
        .reference_definitions()
        .iter()
        .map(|(_, definition)| definition.span.clone())
        .collect();
    definitions.sort_by_key(|span| span.start);

    let mut closers = Vec::new();
    let events = parser.into_offset_iter().filter_map(|(event, span)| {
        Some(match event {
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) if is_code(text, &span) => {
                Event::Text(text.get(span.start..=span.start)?.into())
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_code(text, &span) => {
                Event::Text(text.get(span.start..span.start + 2)?.into())
            }
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::SoftBreak => Event::Text("\n".into()),
            // The page has the two top levels.
            Event::Start(Tag::Heading { level, .. }) => {
                Event::Html(format!("<{}>", lower(level)).into())
            }
            Event::End(TagEnd::Heading(level)) => {
                Event::Html(format!("</{}>", lower(level)).into())
            }
            Event::Start(
                Tag::Link {
                    dest_url, title, ..
                }
                | Tag::Image {
                    dest_url, title, ..
                },
            ) => {
                let title = if title.is_empty() {
                    String::new()
                } else {
                    format!(" ({})", escape(&title))
                };
                if !dest_url.starts_with("https://") && !dest_url.starts_with("http://") {
                    closers.push(format!(" (<code>{}</code>){title}", escape(&dest_url)));
                    return None;
                }
                closers.push(format!(" ↗</a>{title}"));
                let link = format!(
                    r#"<a href="{0}" title="{0}" rel="noreferrer" target="_blank">"#,
                    escape(&dest_url)
                );
                Event::Html(link.into())
            }
            Event::End(TagEnd::Link | TagEnd::Image) => Event::Html(closers.pop()?.into()),
            other => other,
        })
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page.extend(
        definitions
            .into_iter()
            .map(|span| format!("<p><code>{}</code></p>\n", escape(&text[span]))),
    );
    page
}

/// Whether what Markdown takes for emphasis is more likely code, as in `__init__` and `2*3*4`.
fn is_code(text: &str, span: &Range<usize>) -> bool {
    let marked = text.get(span.clone()).unwrap_or_default();
    let before = text.get(..span.start).and_then(|it| it.chars().next_back());
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    before.is_some_and(|c| c.is_ascii_alphanumeric() || c == '/')
        || (marked.starts_with("__") && marked.chars().all(is_name))
}

/// One of loopgen's own sentences, with what it has in backticks as code.
pub(super) fn ticks(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return escape(text);
    }
    let part = |(index, part)| {
        if index % 2 == 1 {
            format!("<code>{}</code>", escape(part))
        } else {
            escape(part)
        }
    };
    text.split('`').enumerate().map(part).collect()
}

fn lower(level: HeadingLevel) -> HeadingLevel {
    if level <= HeadingLevel::H2 {
        HeadingLevel::H3
    } else {
        HeadingLevel::H4
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn html_stays_text_and_only_web_addresses_are_links() {
        for (text, html) in [
            (
                "<script>a()</script>",
                "<pre><code>&lt;script&gt;a()&lt;/script&gt;</code></pre>",
            ),
            (
                "a <b onclick=x>*b*",
                "<p>a &lt;b onclick=x&gt;<em>b</em></p>",
            ),
            (
                "__init__ 2*3*4 2**3**4, **bold** and _this_",
                "<p>__init__ 2*3*4 2**3**4, <strong>bold</strong> and <em>this</em></p>",
            ),
            ("[a](javascript:b)", "<p>a (<code>javascript:b</code>)</p>"),
            ("![a](../runs)", "<p>a (<code>../runs</code>)</p>"),
            ("[//]: # (unseen)", "<p><code>[//]: # (unseen)</code></p>"),
        ] {
            assert_eq!(render(text).trim_end(), html);
        }
        let image = render("![a](<https://example.com/\"x>)");
        assert!(
            image.starts_with(r#"<p><a href="https://example.com/&quot;x""#),
            "{image}"
        );
        assert_eq!(ticks("`<a>` & b"), "<code>&lt;a&gt;</code> &amp; b");
    }
}
