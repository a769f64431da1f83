//! Handing links and files in, and watching them be saved.

use axum::{
    Extension, Form,
    extract::{Multipart, Path, Query, State},
    response::Redirect,
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    At,
    layout::{self, Tab},
    library,
    marks::Marks,
};
use crate::{
    domain::{BatchId, Cause, Content, Entry, Fate, ItemId, Tally},
    present,
    store::{Batch, EntryState},
    web::{
        Site,
        guard::Outcome,
        visitor::{Visitor, Who},
    },
};

const LISTED_PROBLEMS: usize = 2000;
const LISTED_CARDS: usize = 12;

#[derive(Deserialize)]
pub struct Pasted {
    text: String,
}

#[derive(Deserialize)]
pub struct Part {
    #[serde(default)]
    partial: bool,
}

pub fn to_task(visitor: &Visitor, id: BatchId) -> Redirect {
    Redirect::to(&visitor.at(format!("/tasks/{id}")))
}

pub async fn add(
    State(site): State<Site>,
    Extension(visitor): Who,
    Form(Pasted { text }): Form<Pasted>,
) -> Outcome<Redirect> {
    Ok(to_task(&visitor, site.hand_in(&visitor, site.links_in(&text)?).await?))
}

pub async fn upload(
    State(site): State<Site>,
    Extension(visitor): Who,
    form: Multipart,
) -> Outcome<Redirect> {
    Ok(to_task(&visitor, site.upload(&visitor, None, form).await?))
}

pub async fn complete(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
    form: Multipart,
) -> Outcome<Redirect> {
    Ok(to_task(&visitor, site.upload(&visitor, Some(id), form).await?))
}

pub async fn retry(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
) -> Outcome<Redirect> {
    let item = site.assistant.store.item(visitor.view(), id).await?;
    let link = item.url.as_ref().filter(|_| item.is_incomplete()).and_then(|url| url.parse().ok());
    let link =
        link.ok_or(Cause::InvalidInput.with("the item has no link, or has its whole text"))?;
    Ok(to_task(
        &visitor,
        site.hand_in(&visitor, vec![Entry { into: Some(id), ..Content::Link(link).into() }])
            .await?,
    ))
}

pub async fn start(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<BatchId>>,
) -> Outcome<Redirect> {
    site.assistant.store.start_batch(&site.own_batch(&visitor, id).await?.0).await?;
    Ok(to_task(&visitor, id))
}

pub async fn stop(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<BatchId>>,
) -> Outcome<Redirect> {
    site.assistant.store.drop_batch(site.own_batch(&visitor, id).await?.0.id).await?;
    Ok(Redirect::to(&visitor.at("/data")))
}

pub async fn show(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<BatchId>>,
    Query(Part { partial }): Query<Part>,
) -> Outcome<Markup> {
    let (batch, states) = site.own_batch(&visitor, id).await?;
    let progress = match batch.estimate.filter(|_| !batch.is_started) {
        Some(estimate) => html! {
            section.panel {
                p.lines { (present::estimate(&estimate, visitor.language)) }
                div.row {
                    (layout::action(&visitor, format!("/tasks/{id}/start"), "web-start-import", "primary"))
                    (layout::action(&visitor, format!("/tasks/{id}/stop"), "button-cancel", ""))
                }
            }
        },
        None => progress(&site, &visitor, &batch, &states).await?,
    };
    if partial {
        return Ok(progress);
    }
    let title = batch.name.unwrap_or_else(|| visitor.say("web-adding"));
    site.page(
        &visitor,
        Tab::Library,
        &title,
        html! { div.narrow { h1 { (title) } div #progress aria-live="polite" { (progress) } } },
    )
    .await
}

async fn progress(
    site: &Site,
    visitor: &Visitor,
    batch: &Batch,
    states: &[EntryState],
) -> Outcome<Markup> {
    let (language, mut tally) = (visitor.language, Tally::default());
    let fates: Vec<(&str, &Fate)> = states
        .iter()
        .filter_map(|state| Some((state.label.as_str(), state.fate.as_ref()?)))
        .collect();
    fates.iter().for_each(|(_, fate)| tally.add(fate));
    let latest: Vec<ItemId> = fates
        .iter()
        .rev()
        .filter(|(_, fate)| fate.failure().is_none())
        .filter_map(|(_, fate)| fate.item())
        .take(LISTED_CARDS)
        .collect();
    let items = site.assistant.store.items(visitor.view(), &latest).await?;
    let problems = fates
        .iter()
        .filter_map(|(label, fate)| Some((label, fate.item(), fate.failure()?)))
        .take(LISTED_PROBLEMS);
    let steps: Vec<_> = states.iter().filter_map(|state| state.step.as_ref()).collect();
    Ok(html! {
        @if fates.len() < states.len() {
            section.panel data-poll {
                @if states.len() > 1 { label.step { (fates.len()) " / " (states.len()) progress value=(fates.len()) max=(states.len()) {} } }
                @for step in &steps { label.step { (step.describe(language)) progress value=[step.percent] max="100" {} } }
                @if steps.is_empty() && states.len() == 1 { label.step { (visitor.say("web-waiting")) progress {} } }
                p.facts { (visitor.say("web-may-leave")) }
                @if batch.name.is_some() { (layout::action(visitor, format!("/tasks/{}/stop", batch.id), "web-stop", "")) }
                noscript { meta http-equiv="refresh" content="3"; }
            }
        }
        @if states.len() > 1 { p.count { (present::tally(&tally, language)) } } @else if tally.duplicates > 0 { p.count { (visitor.say("web-duplicate")) } }
        @else if tally.imported > 0 { p.count { (visitor.say("web-saved")) } }
        div.cards.wide { @for item in &items { (library::card(visitor, item, &Marks::default(), None)) } }
        @for (label, item, failure) in problems {
            div.problem {
                @match item { Some(id) => a href=(visitor.at(format!("/items/{id}"))) { (label) }, None => strong { (label) } }
                p { (failure.reason(language)) }
            }
        }
    })
}
