//! What Krawl says back, in the same shape to every platform.
//!
//! Text is a list of styled spans and never a string of markup, so nothing that a user or a
//! saved page wrote can become formatting.

use serde::{Deserialize, Serialize};

use super::{Choice, CodeId, CollectionId, Field, ItemId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Text {
        body: RichText,
        buttons: Vec<Button>,
    },
    File {
        name: String,
        contents: Vec<u8>,
    },
    /// Why a request failed. It leaves a pressed message as it is, for the others who use it.
    Refusal(String),
    /// A reaction that says the message's links are saved.
    Nod,
    /// The results of an inline search.
    Suggestions(Vec<Suggestion>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    pub title: String,
    pub excerpt: String,
    /// What is posted if it is chosen.
    pub body: RichText,
}

impl From<RichText> for Reply {
    fn from(body: RichText) -> Self {
        Self::Text { body, buttons: Vec::new() }
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        RichText::from(text).into()
    }
}

impl From<String> for RichText {
    fn from(text: String) -> Self {
        let mut body = Self::default();
        body.plain(text);
        body
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    Choose(Choice),
    ConfirmLink(CodeId),
    CancelLink(CodeId),
}

impl Action {
    pub fn item(&self) -> Option<ItemId> {
        use Action::*;
        match *self {
            SendText(item)
            | AskToDelete(item)
            | Delete(item)
            | Undelete(item)
            | ShowCard(item)
            | OfferEdits(item)
            | AskFor(item, _)
            | Retry(item) => Some(item),
            SaveAll(_) | SaveNone(_) | Choose(_) | ConfirmLink(_) | CancelLink(_) => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RichText(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub text: String,
    pub style: Style,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
