//! Documents that are ZIP archives of XML: DOCX and EPUB.

use std::{fs::File, io::Read};

use anyhow::{Context, Result, bail};
use html_escape::encode_text;
use roxmltree::{Node, ParsingOptions};
use url::Url;
use zip::ZipArchive;

use super::html;
use crate::{
    config::Config,
    domain::{Cause, Document, Failure},
    text::{self, tidy},
};

struct Archive<'a> {
    zip: ZipArchive<File>,
    config: &'a Config,
    unpacked: u64,
}

impl Archive<'_> {
    fn part(&mut self, name: &str) -> Result<String> {
        let limit = self.config.page_limit();
        let part = self.zip.by_name(name).with_context(|| format!("it has no readable {name}"))?;
        limit.check(part.size())?;
        // The size that it states may be false.
        let mut bytes = Vec::new();
        part.take(limit.bytes().saturating_add(1)).read_to_end(&mut bytes)?;
        limit.check(bytes.len() as u64)?;
        self.unpacked += bytes.len() as u64;
        self.config.document_limit().check(self.unpacked)?;
        Ok(text::decode(&bytes))
    }
}

pub fn read(file: File, name: &str, about: Document, config: &Config) -> Result<Document> {
    let read = || {
        let zip = ZipArchive::new(file).context("it is damaged, or has a password")?;
        let mut archive = Archive { zip, config, unpacked: 0 };
        match archive.zip.index_for_name("META-INF/container.xml") {
            Some(_) => epub(&mut archive, about),
            None if archive.zip.index_for_name("word/document.xml").is_some() => {
                docx(&mut archive, about)
            }
            None => bail!(Cause::UnsupportedFormat.with(name)),
        }
    };
    let document = read().map_err(|error| match error.downcast::<Failure>() {
        Ok(failure) => failure,
        Err(error) => Cause::UnreadableFile.with(format!("{name}: {error}")),
    })?;
    if document.text.is_empty() {
        bail!(Cause::UnreadableFile.with(format!("{name}: it has no text")));
    }
    Ok(document)
}

pub fn parse_xml(source: &str) -> Result<roxmltree::Document<'_>> {
    // The parser recurses.
    html::check_depth(source, true)?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Ok(roxmltree::Document::parse_with_options(source.trim_start(), options)?)
}

/// The elements below `node` that have this name, in any namespace.
pub fn named<'a, 'x>(node: Node<'a, 'x>, name: &'a str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |below| below.tag_name().name() == name)
}

/// Both formats state their title and author in Dublin Core.
fn described(metadata: Node, about: Document) -> Document {
    let field = |name| {
        named(metadata, name).find_map(|node| node.text()).map(tidy).filter(|text| !text.is_empty())
    };
    Document { title: field("title").unwrap_or(about.title), author: field("creator"), ..about }
}

fn epub(archive: &mut Archive, about: Document) -> Result<Document> {
    let container = archive.part("META-INF/container.xml")?;
    let container = parse_xml(&container)?;
    let package_path =
        named(container.root(), "rootfile").find_map(|file| file.attribute("full-path"));
    let package_path = package_path.context("it names no contents")?;
    let package = archive.part(package_path)?;
    let package = parse_xml(&package)?;
    let base = Url::parse("epub:/")?.join(package_path)?;
    // Fonts may be scrambled in a book that anyone can read.
    let locked = archive.part("META-INF/encryption.xml").unwrap_or_default();

    let (mut texts, mut markdowns) = (Vec::new(), Vec::new());
    for id in named(package.root(), "itemref").filter_map(|entry| entry.attribute("idref")) {
        let item = named(package.root(), "item").find(|item| item.attribute("id") == Some(id));
        let address = base
            .join(item.and_then(|item| item.attribute("href")).context("a chapter is missing")?)?;
        if locked.contains(&address.path()[1..]) {
            bail!("it is locked with DRM");
        }
        let chapter = archive.part(
            &percent_encoding::percent_decode_str(&address.path()[1..]).decode_utf8_lossy(),
        )?;
        let (text, markdown) = html::read(&html::parse(&html::from_xhtml(&chapter))?);
        markdowns.push(markdown.unwrap_or_else(|| text.clone()));
        texts.push(text);
    }
    let [text, markdown] = [texts, markdowns].map(|parts| tidy(&parts.join("\n\n")));
    Ok(Document { text, markdown: Some(markdown), ..described(package.root(), about) })
}

fn docx(archive: &mut Archive, about: Document) -> Result<Document> {
    let styles = archive.part("word/styles.xml").unwrap_or_else(|_| "<none/>".into());
    let styles = parse_xml(&styles)?;
    let mut page = String::new();
    let notes = archive.part("word/footnotes.xml").ok();
    for part in [archive.part("word/document.xml")?].into_iter().chain(notes) {
        write_html(parse_xml(&part)?.root(), styles.root(), &mut page);
    }
    let page = page.replace("</ul><ul>", "").replace("</ol><ol>", "").replace("</pre><pre>", "\n");
    let (text, markdown) = html::read(&html::parse(&page)?);
    let properties = archive.part("docProps/core.xml").unwrap_or_else(|_| "<none/>".into());
    // A template leaves its own title behind, so the file's name says more.
    let author = described(parse_xml(&properties)?.root(), Document::default()).author;
    Ok(Document { text, markdown, author, ..about })
}

fn write_html(node: Node, styles: Node, page: &mut String) {
    let tag = match node.tag_name().name() {
        "t" => return page.push_str(&encode_text(node.text().unwrap_or_default())),
        "br" | "cr" => return page.push_str("<br>"),
        "tab" => return page.push(' '),
        "noBreakHyphen" => return page.push('-'),
        // Formatting, text that was deleted or moved away, and a second copy for older programs.
        "pPr" | "del" | "moveFrom" | "Fallback" => return,
        "r" => match node.children().find(|child| child.tag_name().name() == "rPr") {
            Some(format)
                if named(format, "vanish").any(|hidden| hidden.attributes().len() == 0) =>
            {
                return;
            }
            Some(format)
                if named(format, "vertAlign").any(|level| {
                    level.attributes().any(|value| value.value() == "superscript")
                }) =>
            {
                "sup"
            }
            _ => "",
        },
        "p" => paragraph_tag(node, styles),
        "tbl" => "table",
        "tr" => "tr",
        "tc" => "td",
        _ => "",
    };
    let (open, close) = match tag {
        "" => Default::default(),
        "ul" | "ol" => (format!("<{tag}><li>"), format!("</li></{tag}>")),
        tag => (format!("<{tag}>"), format!("</{tag}>")),
    };
    page.push_str(&open);
    node.children().for_each(|child| write_html(child, styles, page));
    page.push_str(&close);
}

fn paragraph_tag(paragraph: Node, styles: Node) -> &'static str {
    fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
        node.attributes()
            .find(|attribute| attribute.name() == name)
            .map(|attribute| attribute.value())
    }
    let Some(format) = paragraph.children().find(|child| child.tag_name().name() == "pPr") else {
        return "p";
    };
    // Chinese versions of Word number their styles, but name them in English too.
    let id = named(format, "pStyle").find_map(|style| attribute(style, "val"));
    let all = styles.first_element_child().into_iter().flat_map(|all| all.children());
    let style =
        id.and_then(|id| all.into_iter().find(|style| attribute(*style, "styleId") == Some(id)));
    let name = style.and_then(|style| named(style, "name").find_map(|name| attribute(name, "val")));
    match name.or(id).unwrap_or_default().to_lowercase().replace(' ', "").as_str() {
        "title" | "heading1" => "h2",
        heading if heading.starts_with("heading") => "h3",
        list if list.starts_with("listnumber") => "ol",
        list if list.starts_with("list") || named(format, "numPr").next().is_some() => "ul",
        code if code.contains("code") || code.contains("preformatted") => "pre",
        _ => "p",
    }
}
