//! What Krawl says back, in the same shape to every platform.
//!
//! Text is a list of styled spans and never a string of markup, so nothing that a user or a
//! saved page wrote can become formatting.

use serde::{Deserialize, Serialize};

use super::{CollectionId, Field, ItemId};

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Text { body: RichText, buttons: Vec<Button> },
    File { name: String, contents: String },
}

impl From<RichText> for Reply {
    fn from(body: RichText) -> Self {
        Self::Text { body, buttons: Vec::new() }
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        let mut body = RichText::default();
        body.plain(text);
        body.into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Button {
    pub label: String,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    SendText(ItemId),
    AskToDelete(ItemId),
    Delete(ItemId),
    Undelete(ItemId),
    ShowCard(ItemId),
    OfferEdits(ItemId),
    AskFor(ItemId, Field),
    Retry(ItemId),
    SaveAll(CollectionId),
    SaveNone(CollectionId),
}

impl Action {
    pub fn item(self) -> Option<ItemId> {
        use Action::*;
        match self {
            SendText(item)
            | AskToDelete(item)
            | Delete(item)
            | Undelete(item)
            | ShowCard(item)
            | OfferEdits(item)
            | AskFor(item, _)
            | Retry(item) => Some(item),
            SaveAll(_) | SaveNone(_) => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RichText(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub text: String,
    pub style: Style,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Bold,
    Italic,
    Code,
    CodeBlock,
    Quote,
    Link(String),
}

impl RichText {
    pub fn push(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        let text = text.as_ref();
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.style == style => last.text.push_str(text),
            _ => self.0.push(Span { text: text.to_owned(), style }),
        }
        self
    }

    pub fn plain(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(Style::Plain, text)
    }

    /// A link if there is an address, and `otherwise` if not.
    pub fn link(
        &mut self,
        url: Option<&str>,
        otherwise: Style,
        text: impl AsRef<str>,
    ) -> &mut Self {
        self.push(url.map_or(otherwise, |url| Style::Link(url.to_owned())), text)
    }

    /// Starts a new line, unless one has just started.
    pub fn line(&mut self) -> &mut Self {
        self.end_with_newlines(1)
    }

    /// Leaves one blank line, unless nothing has been written.
    pub fn paragraph(&mut self) -> &mut Self {
        self.end_with_newlines(2)
    }

    fn end_with_newlines(&mut self, wanted: usize) -> &mut Self {
        let present = self
            .0
            .last()
            .map_or(wanted, |last| last.text.len() - last.text.trim_end_matches('\n').len());
        self.plain("\n".repeat(wanted.saturating_sub(present)))
    }

    /// The words alone.
    pub fn text(&self) -> String {
        self.0.iter().map(|span| span.text.as_str()).collect()
    }
}
