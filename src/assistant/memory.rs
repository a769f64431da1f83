//! What a conversation remembers, and what a new question points to in it.

use anyhow::Result;

use super::{Asker, Assistant};
use crate::{
    agent::Focus,
    domain::{Citation, Item, ItemId, Part, Reply, Saved},
    store::{Exchange, Mention},
    text::{
        follow_up::{self, Reference},
        links, one_line,
    },
};

/// Of each earlier message. Six exchanges then fit a small model's context with room to spare.
const REMEMBERED_CHARS: usize = 600;
const FOCUSED_ITEMS: usize = 5;

/// An item that a reply showed.
pub struct Shown<'a> {
    title: &'a str,
    mention: Mention,
}

impl<'a> From<&'a Item> for Shown<'a> {
    fn from(item: &'a Item) -> Self {
        Self { title: &item.title, mention: Mention { item: item.id, position: None } }
    }
}

impl<'a> From<&'a Citation> for Shown<'a> {
    fn from(citation: &'a Citation) -> Self {
        let position = (citation.part == Part::Text).then_some(citation.position);
        Self { title: &citation.title, mention: Mention { item: citation.item_id, position } }
    }
}

impl Assistant {
    /// Oldest first.
    pub(super) async fn history(&self, asker: &Asker) -> Result<Vec<Exchange>> {
        match &asker.conversation {
            Some(conversation) => self.store.history(asker.view(), conversation).await,
            None => Ok(Vec::new()),
        }
    }

    pub(super) async fn remember(
        &self,
        asker: &Asker,
        asked: &str,
        said: &str,
        shown: Vec<Shown<'_>>,
        skills: Vec<String>,
    ) -> Result<()> {
        let Some(conversation) = &asker.conversation else { return Ok(()) };
        let mut names: Vec<String> = Vec::new();
        for Shown { title, mention } in &shown {
            let name = format!("item {} ({})", mention.item, one_line(title, 40));
            names.extend((!names.contains(&name)).then_some(name));
        }
        let mut answered = one_line(said, REMEMBERED_CHARS);
        if !names.is_empty() {
            answered = format!("{answered}\nShown: {}.", names.join(", ")).trim().to_owned();
        }
        let exchange = Exchange {
            asked: asked.to_owned(),
            answered: if answered.is_empty() { "Nothing was shown.".into() } else { answered },
            skills,
            mentions: shown.iter().map(|shown| shown.mention).collect(),
        };
        self.store.remember(asker.view(), conversation, &exchange).await
    }

    /// Remembers a command's reply, so that "the second one" can point into it.
    pub(super) async fn remember_list(
        &self,
        asker: &Asker,
        asked: &str,
        shown: Vec<Shown<'_>>,
    ) -> Result<()> {
        let skills = self.history(asker).await?.pop().map(|last| last.skills).unwrap_or_default();
        self.remember(asker, &brief(asked), "", shown, skills).await
    }

    /// Shows a card, whose item is then the one that "it" means.
    pub(super) async fn show_card(&self, asker: &Asker, card: &Saved, reply: Reply) -> Result<()> {
        if self.last_item(asker).await? != Some(card.item.id) {
            self.remember_list(asker, "/show", vec![(&card.item).into()]).await?;
        }
        asker.outbox.reply(reply);
        Ok(())
    }

    /// The one item that the conversation was last about.
    pub(super) async fn last_item(&self, asker: &Asker) -> Result<Option<ItemId>> {
        let history = self.history(asker).await?;
        let items = distinct(history.last().into_iter().flat_map(|last| &last.mentions));
        Ok(items.first().copied().filter(|_| items.len() == 1))
    }
}

pub fn brief(words: &str) -> String {
    one_line(words, REMEMBERED_CHARS)
}

pub fn focus(words: &str, replied_to: Option<ItemId>, history: &[Exchange]) -> Option<Focus> {
    let replied_to = replied_to.or(follow_up::numbered_item(words));
    let reference = follow_up::reference(words);
    let last = history.last().map(|last| last.mentions.as_slice()).unwrap_or_default();
    let shown = distinct(last);
    let lately = || distinct(history.iter().rev().flat_map(|exchange| &exchange.mentions));
    let mut items = match (replied_to, reference) {
        (Some(item), _) => vec![item],
        (None, None) => return None,
        // After a list, its entries count; after several single cards or answers, those do.
        (None, Some(Reference::Nth(place))) => {
            let lists = history.iter().rev().map(|exchange| distinct(&exchange.mentions));
            let mut lists = lists.chain([lately().into_iter().rev().collect()]);
            lists
                .find_map(|list| list.get(place).copied().filter(|_| list.len() > 1))
                .map_or(shown, |item| vec![item])
        }
        (None, Some(Reference::Latest(count))) => {
            if shown.len() > 1 && count == follow_up::SEVERAL {
                shown
            } else {
                lately().into_iter().take(count).collect()
            }
        }
        (None, Some(Reference::Sequel | Reference::Same)) => shown.into_iter().take(1).collect(),
    };
    items.truncate(FOCUSED_ITEMS);
    let has_subject = |asked: &&String| {
        !asked.starts_with('/')
            && links::find(asked).is_empty()
            && !follow_up::has_no_subject(asked)
    };
    let cited = last.iter().find(|mention| items.first() == Some(&mention.item));
    let is_comparison = matches!(reference, Some(Reference::Latest(_)));
    (!items.is_empty()).then(|| Focus {
        is_exclusive: replied_to.is_some(),
        earlier: (history.iter().rev().map(|exchange| &exchange.asked).find(has_subject).cloned())
            .filter(|_| replied_to.is_none() && !is_comparison),
        after: cited
            .and_then(|mention| mention.position)
            .filter(|_| reference == Some(Reference::Sequel)),
        items,
    })
}

fn distinct<'a>(mentions: impl IntoIterator<Item = &'a Mention>) -> Vec<ItemId> {
    let mut items = Vec::new();
    for mention in mentions {
        items.extend((!items.contains(&mention.item)).then_some(mention.item));
    }
    items
}
