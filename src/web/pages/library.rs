//! The library as cards, with its search and filters.

use std::collections::HashMap;

use axum::{
    Extension,
    extract::{Query, RawQuery, State},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    layout::{self, Tab},
    marks::Marks,
};
use crate::{
    domain::{Filter, Item, ItemId},
    present,
    text::{chinese::is_han, one_line, sites},
    web::{
        Site,
        guard::Outcome,
        visitor::{Visitor, Who},
    },
};

const PAGE: usize = 24;
const CHOICES: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Browsing {
    q: String,
    tag: String,
    category: String,
    site: String,
    person: String,
    from: String,
    to: String,
    page: u16,
    /// The item that has just been deleted.
    deleted: Option<ItemId>,
    /// Only the cards, for a search as it is typed.
    partial: bool,
}

impl Browsing {
    fn filter(&self) -> Filter {
        let [tag, category, site, saved_by] = [&self.tag, &self.category, &self.site, &self.person]
            .map(|value| Some(value.clone()).filter(|value| !value.is_empty()));
        Filter {
            tag,
            category,
            site,
            saved_by,
            saved_from: self.from.parse().ok(),
            saved_to: self.to.parse().ok(),
            ..Filter::default()
        }
    }
}

pub async fn show(
    State(site): State<Site>,
    Extension(visitor): Who,
    Query(asked): Query<Browsing>,
    RawQuery(query): RawQuery,
) -> Outcome<Markup> {
    let results = results(&site, &visitor, &asked, &query.unwrap_or_default()).await?;
    if asked.partial {
        return Ok(results);
    }
    let facets = site.assistant.store.facets(visitor.view()).await?;
    let menus = [
        ("tag", &asked.tag, facets.tags),
        ("category", &asked.category, facets.categories),
        ("site", &asked.site, facets.sites),
        ("person", &asked.person, facets.people),
    ];
    let content = html! {
        @if let Some(id) = asked.deleted {
            div.banner role="status" { span { (visitor.say("web-deleted")) } (layout::action(&visitor, format!("/items/{id}/undo"), "button-undo", "")) }
        }
        form.browse role="search" data-live="results" {
            input.search type="search" name="q" value=(asked.q) placeholder=(visitor.say("web-search")) aria-label=(visitor.say("web-search")) autocomplete="off";
            div.filters {
                @for (name, chosen, choices) in menus.iter().filter(|(_, chosen, choices)| !choices.is_empty() || !chosen.is_empty()) {
                    select name=(name) aria-label=(visitor.say(&format!("web-any-{name}"))) {
                        option value="" { (visitor.say(&format!("web-any-{name}"))) }
                        @if !chosen.is_empty() { option selected value=(chosen) { (one_line(chosen, 30)) } }
                        @for (choice, count) in choices.iter().filter(|(choice, _)| choice != *chosen).take(CHOICES) {
                            option value=(choice) { (one_line(choice, 30)) " (" (count) ")" }
                        }
                    }
                }
                label { (visitor.say("web-from")) input type="date" name="from" value=(asked.from); }
                label { (visitor.say("web-to")) input type="date" name="to" value=(asked.to); }
                noscript { button { (visitor.say("web-search")) } }
            }
        }
        div #results { (results) }
    };
    site.page(&visitor, Tab::Library, &visitor.say("web-library"), content).await
}

async fn results(site: &Site, visitor: &Visitor, asked: &Browsing, query: &str) -> Outcome<Markup> {
    let (store, view, filter) = (&site.assistant.store, visitor.view(), asked.filter());
    let words = one_line(&asked.q, 300);
    let (marks, mut passages) = (Marks::of_words(&words), HashMap::new());
    let ids = if words.is_empty() {
        store.matching(view, &filter).await?
    } else {
        let titled = async {
            store
                .matching(
                    view,
                    &Filter { item_ids: Some(store.titled(view, &words).await?), ..filter.clone() },
                )
                .await
        };
        let (mut ids, hits) = tokio::try_join!(
            titled,
            site.assistant.search.survey(view, &words, &filter, 2 * PAGE)
        )?;
        for hit in
            hits.into_iter().filter(|hit| hit.is_relevant || marks.count(&hit.passage.text) > 0)
        {
            ids.extend((!ids.contains(&hit.item_id)).then_some(hit.item_id));
            passages.insert(hit.item_id, hit.passage.text);
        }
        ids
    };
    let shown = ids.chunks(PAGE).nth(asked.page.into()).unwrap_or_default();
    let mut items = store.items(view, shown).await?;
    items.sort_by_key(|item| shown.iter().position(|id| *id == item.id));

    let kept = || {
        url::form_urlencoded::parse(query.as_bytes())
            .filter(|(name, _)| !["page", "partial", "deleted"].contains(&&**name))
    };
    let turn_to = |page: u16| {
        format!(
            "?{}",
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(kept())
                .append_pair("page", &page.to_string())
                .finish()
        )
    };
    Ok(html! {
        @if ids.is_empty() && words.is_empty() && filter.is_empty() {
            div.empty {
                h1 { (visitor.say("library-empty")) }
                p { (visitor.say("web-empty")) }
                div.row { button.primary popovertarget="add" { (visitor.say("web-add")) } a.button href=(visitor.at("/data")) { (visitor.say("web-import")) } }
            }
        } @else {
            p.count role="status" { (visitor.language.say_with("web-count", [("count", ids.len().into())])) }
            div.cards { @for item in &items { (card(visitor, item, &marks, passages.get(&item.id))) } }
            div.row.pages {
                @if asked.page > 0 { a.button href=(turn_to(asked.page - 1)) { (visitor.say("web-previous")) } }
                @if ids.len() > (usize::from(asked.page) + 1) * PAGE { a.button href=(turn_to(asked.page + 1)) { (visitor.say("web-next")) } }
            }
        }
    })
}

pub fn card(visitor: &Visitor, item: &Item, marks: &Marks, passage: Option<&String>) -> Markup {
    let (site, page) =
        (item.url.as_deref().and_then(sites::name), visitor.at(format!("/items/{}", item.id)));
    let initial: String = item
        .title
        .chars()
        .filter(|c| c.is_alphanumeric())
        .take(if item.title.starts_with(is_han) { 2 } else { 1 })
        .collect();
    let facts: Vec<String> =
        site.into_iter().chain([item.saved_on.to_string()]).chain(present::sharer(item)).collect();
    html! {
        article.card {
            div class={ "cover hue" (item.id.0 % 6) } {
                b aria-hidden="true" { (initial) }
                @if item.details.cover.is_some() { img src={ (page) "/cover" } alt="" loading="lazy"; }
                span.badge { (present::length(item, visitor.language)) }
            }
            div.about {
                h2 { a href=(page) { (marks.apply(&item.title)) } }
                @match &item.failure {
                    Some(failure) => p.warning { (failure.reason(visitor.language)) },
                    None => p { (marks.excerpt(&one_line(passage.unwrap_or(&item.summary.text), 400))) },
                }
                (tags(visitor, &item.summary.tags[..item.summary.tags.len().min(3)]))
                small { (facts.join(" · ")) }
            }
        }
    }
}

pub fn tags(visitor: &Visitor, tags: &[String]) -> Markup {
    html! { div.tags { @for tag in tags { a href=(visitor.at(with_query("tag", tag))) { (tag) } } } }
}

pub fn with_query(name: &str, value: &str) -> String {
    format!(
        "?{name}={}",
        url::form_urlencoded::byte_serialize(value.as_bytes()).collect::<String>()
    )
}
