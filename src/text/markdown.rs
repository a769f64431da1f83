//! Reads Markdown: a model's, into styled text, and a file's, into plain text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{chinese, links};
use crate::domain::{RichText, Style};

/// Links and images keep their words and lose their addresses. HTML stays as text.
pub fn to_rich(markdown: &str) -> RichText {
    let mut rich = render(parse(markdown));
    // Escapes and emphasis can hide an address until it is rendered.
    let defused = links::defuse(&rich.text());
    let mut characters = defused.chars();
    for span in &mut rich.0 {
        let text = characters.by_ref().take(span.text.chars().count()).collect();
        if !matches!(span.style, Style::Code | Style::CodeBlock) {
            span.text = text;
        }
    }
    rich
}

/// A file's first heading, and its text without markup. A heading that opens the file is its
/// title, and is not repeated in the text.
pub fn to_plain(markdown: &str) -> (Option<String>, String) {
    let mut events: Vec<Event> = parse(markdown).map(without_html).collect();
    if let Some(end) =
        events.iter().position(|event| matches!(event, Event::End(TagEnd::MetadataBlock(_))))
    {
        events.drain(..=end);
    }
    let from = events.iter().position(|event| matches!(event, Event::Start(Tag::Heading { .. })));
    let to = events.iter().position(|event| matches!(event, Event::End(TagEnd::Heading(_))));
    let title = from.zip(to).map(|(from, to)| render(events[from..to].iter().cloned()).text());
    let body = if from == Some(0) { to.unwrap_or_default() } else { 0 };
    (title, render(events.drain(body..)).text())
}

fn parse(markdown: &str) -> Parser<'_> {
    let mut options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    // Further down, two rules with text between them would be taken for front matter.
    let header = markdown.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
    options.set(
        Options::ENABLE_YAML_STYLE_METADATA_BLOCKS,
        header.is_some_and(|(yaml, _)| yaml.contains(':')),
    );
    Parser::new_ext(markdown, options)
}

fn without_html(event: Event<'_>) -> Event<'_> {
    match event {
        Event::Html(html) | Event::InlineHtml(html) => {
            Event::Text(dom_query::Document::fragment(&*html).root().text().to_string().into())
        }
        other => other,
    }
}

fn render<'a>(events: impl Iterator<Item = Event<'a>>) -> RichText {
    let mut out = RichText::default();
    let mut styles: Vec<Style> = Vec::new();
    // For each open list, the number of its next item.
    let mut lists: Vec<Option<u64>> = Vec::new();
    let mut after_bullet = false;
    for event in events {
        let style = styles.last().cloned().unwrap_or(Style::Plain);
        let opens_item = std::mem::take(&mut after_bullet);
        match event {
            Event::Start(tag) => {
                match &tag {
                    Tag::List(first) => {
                        if lists.is_empty() {
                            out.paragraph();
                        }
                        lists.push(*first);
                    }
                    Tag::Item => {
                        let indent = "  ".repeat(lists.len().saturating_sub(1).min(8));
                        let number = lists.last_mut().and_then(Option::as_mut);
                        let bullet = number
                            .map_or("•".into(), |n| format!("{}.", std::mem::replace(n, *n + 1)));
                        out.line().plain(format!("{indent}{bullet} "));
                        after_bullet = true;
                    }
                    Tag::Paragraph
                    | Tag::Heading { .. }
                    | Tag::CodeBlock(_)
                    | Tag::HtmlBlock
                    | Tag::Table(_)
                        if !opens_item =>
                    {
                        out.paragraph();
                    }
                    Tag::TableRow => {
                        out.line();
                    }
                    _ => {}
                }
                styles.push(match tag {
                    Tag::Strong | Tag::Heading { .. } | Tag::TableHead => Style::Bold,
                    Tag::Emphasis | Tag::BlockQuote(_) => Style::Italic,
                    Tag::CodeBlock(_) => Style::CodeBlock,
                    _ => style,
                });
            }
            Event::End(tag) => {
                styles.pop();
                match tag {
                    TagEnd::List(_) => drop(lists.pop()),
                    TagEnd::TableCell => drop(out.plain("\t")),
                    _ => {}
                }
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                out.push(style, text);
            }
            Event::Code(code) => {
                out.push(Style::Code, code);
            }
            Event::SoftBreak
                if out.0.last().is_some_and(|last| last.text.ends_with(chinese::is_han)) => {}
            Event::SoftBreak | Event::HardBreak => {
                out.push(style, "\n");
            }
            _ => {}
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_its_heading_and_plain_text() {
        let file = "---\ndate: today\n---\n# On *light*\n\nSee [this](https://example.org) <b>now</b>.\n\n1. One\n2. Two\n   - `a < b`";
        assert_eq!(
            to_plain(file),
            (Some("On light".into()), "See this now.\n\n1. One\n2. Two\n  • a < b".into())
        );
    }

    #[test]
    fn an_address_cannot_be_put_together_by_markup() {
        let rich = to_rich(r"evil\.example evil&#46;example evil*.example* `main.rs`");
        assert_eq!(rich.text(), "evil․example evil․example evil*.example* main.rs");
        assert_eq!(to_rich("evil.*exam*ple").text(), "evil․example");
    }

    #[test]
    fn a_models_markup_cannot_make_a_link() {
        let rich = to_rich(
            "[here](tg://user?id=1) ![x](https://evil.example) <a href=\"x\">y</a> **bold**",
        );
        assert_eq!(rich.text(), "here x <a href=\"x\">y</a> bold");
        assert_eq!(
            rich.0.iter().map(|span| span.style.clone()).collect::<Vec<_>>(),
            [Style::Plain, Style::Bold]
        );
    }
}
