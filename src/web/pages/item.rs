//! One item: reading it, changing it and taking it away.

use axum::{
    Extension, Form,
    extract::{Path, Query, State},
    http::header,
    response::{IntoResponse, Redirect},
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
    domain::{Cause, Document, Field, Item, ItemId, Point, Reply, Saved},
    ingest::Edit,
    present::{self, Format},
    text::{clock, sites},
    web::{
        Site,
        guard::Outcome,
        intake,
        visitor::{Visitor, Who},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reading {
    find: String,
    partial: bool,
}

pub async fn show(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
    Query(asked): Query<Reading>,
) -> Outcome<Markup> {
    let (view, marks) = (visitor.view(), Marks::of_phrase(&asked.find));
    let (Saved { item, related, .. }, document) = tokio::try_join!(
        site.assistant.ingest.card(view, id),
        site.assistant.store.document(view, id)
    )?;
    let text = text(&visitor, &item, &document, &marks, !asked.find.trim().is_empty());
    if asked.partial {
        return Ok(text);
    }
    let path = |rest: &str| format!("/items/{id}{rest}");
    let points = |points: &[Point]| html! { ul.points { @for point in points { li { (time(&item, point.start)) span { (marks.apply(&point.text)) } } } } };
    let facts = [
        item.author.clone(),
        item.details.published.map(|day| day.to_string()),
        Some(present::length(&item, visitor.language)),
    ];
    let formats = [
        ("markdown", "Markdown".into(), true),
        ("srt", "SRT".into(), !document.segments.is_empty()),
        ("text", visitor.say("web-plain-text"), true),
    ];
    let content = html! {
        div.reader {
            article {
                h1 { (item.title) }
                p.facts {
                    @if let Some(url) = &item.url { a href=(url) target="_blank" rel="noreferrer" { (sites::name(url).unwrap_or_default()) " ↗" } " · " }
                    (facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
                }
                @if item.is_incomplete() { (remedy(&visitor, &item)) }
                @if !item.summary.text.is_empty() {
                    section.panel.summary {
                        h2 { (visitor.say(if item.summarised_by_model { "web-summary" } else { "web-extract" })) }
                        p { (marks.apply(&item.summary.text)) }
                        @if !item.summary.key_points.is_empty() { h2 { (visitor.say("heading-key-points")) } (points(&item.summary.key_points)) }
                    }
                }
                @if !item.notes.is_empty() { section.panel { h2 { (visitor.say("heading-notes")) } (points(&item.notes)) } }
                @if !document.text.is_empty() {
                    form.find role="search" data-live="text" {
                        h2 { (visitor.say(if document.segments.is_empty() { "button-text" } else { "button-transcript" })) }
                        input type="search" name="find" value=(asked.find) placeholder=(visitor.say("web-find")) aria-label=(visitor.say("web-find")) autocomplete="off";
                    }
                    div #text .prose { (text) }
                }
            }
            aside {
                @if item.details.cover.is_some() { img.picture src=(visitor.at(path("/cover"))) alt=""; }
                (library::tags(&visitor, &item.summary.tags))
                p.facts {
                    @if let Some(category) = &item.summary.category { a href=(visitor.at(library::with_query("category", category))) { (category) } br; }
                    (visitor.language.say_with("web-saved-on", [("date", item.saved_on.to_string().into())]))
                    @if let Some(name) = present::sharer(&item) { " · " (name) }
                    @if item.failure.is_none() { br; (visitor.say(&format!("origin-{}", item.origin))) }
                }
                @if !document.text.is_empty() {
                    h2 { (visitor.say("web-download")) }
                    div.row { @for (format, name, _) in formats.iter().filter(|format| format.2) { a.button href=(visitor.at(path("/download?format=")) + format) { (name) } } }
                }
                @if !related.is_empty() {
                    h2 { (visitor.say("web-related")) }
                    ul.links { @for other in &related { li { a href=(visitor.at(format!("/items/{}", other.id))) { (other.title) } } } }
                }
                (editor(&visitor, &item))
            }
        }
    };
    site.page(&visitor, Tab::Library, &item.title, content).await
}

fn text(
    visitor: &Visitor,
    item: &Item,
    document: &Document,
    marks: &Marks,
    is_finding: bool,
) -> Markup {
    html! {
        @if is_finding { p.count role="status" { (visitor.language.say_with("web-matches", [("count", marks.count(&document.text).into())])) } }
        @for (start, paragraph) in present::paragraphs(document) { p { (time(item, start)) span { (marks.apply(paragraph)) } } }
    }
}

/// A link to the source, at that second if it allows that.
fn time(item: &Item, start: Option<f64>) -> Markup {
    let link = start
        .and_then(|start| sites::at_second(item.url.as_ref()?, item.direct_media, start))
        .or(item.url.clone());
    html! {
        @match (start.map(clock), link) {
            (Some(time), Some(link)) => a.time href=(link) target="_blank" rel="noreferrer" { (time) },
            (Some(time), None) => span.time { (time) },
            _ => {}
        }
    }
}

fn remedy(visitor: &Visitor, item: &Item) -> Markup {
    html! {
        section.panel.trouble {
            p { (item.failure.as_ref().map_or_else(|| visitor.say("web-incomplete"), |failure| failure.reason(visitor.language))) }
            @if item.url.is_some() { (layout::action(visitor, format!("/items/{}/retry", item.id), "button-retry", "")) }
            (layout::file_form(visitor, &format!("/items/{}/complete", item.id), "web-complete", "web-upload"))
        }
    }
}

fn editor(visitor: &Visitor, item: &Item) -> Markup {
    let may_change = visitor.visit.for_editing().may_change(item).is_ok();
    html! {
        details.editor {
            summary.button { (visitor.say(if may_change { "button-edit" } else { "web-add-note" })) }
            form.stack method="post" action=(visitor.at(format!("/items/{}/edit", item.id))) {
                @if may_change {
                    label { (visitor.say("button-title")) input name="title" value=(item.title) required; }
                    label { (visitor.say("web-tags")) input name="tags" value=(item.summary.tags.join(", ")); }
                    label { (visitor.say("web-category")) input name="category" value=[&item.summary.category]; }
                }
                label { (visitor.say("web-add-note")) textarea name="note" rows="3" {} }
                button.primary { (visitor.say("web-save")) }
            }
            @if may_change { (layout::action(visitor, format!("/items/{}/delete", item.id), "button-delete", "danger")) }
        }
    }
}

#[derive(Deserialize)]
pub struct Changes {
    title: Option<String>,
    tags: Option<String>,
    category: Option<String>,
    note: Option<String>,
}

pub async fn edit(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
    Form(changes): Form<Changes>,
) -> Outcome<Redirect> {
    let item = site.assistant.store.item(visitor.view(), id).await?;
    // The form sends every field, and tags that are set count as a person's own.
    let edits = [
        changes.title.filter(|title| *title != item.title).map(Edit::Title),
        changes
            .tags
            .filter(|tags| *tags != item.summary.tags.join(", "))
            .map(|tags| Edit::Tags(tags + ",")),
        changes
            .category
            .filter(|category| category != item.summary.category.as_deref().unwrap_or_default())
            .map(Edit::Category),
        changes
            .note
            .filter(|note| !note.trim().is_empty())
            .map(|note| Edit::read(Field::Note, &note)),
    ];
    site.assistant
        .ingest
        .edit(&visitor.visit.for_editing(), id, edits.into_iter().flatten().collect())
        .await?;
    Ok(Redirect::to(&visitor.at(format!("/items/{id}"))))
}

pub async fn delete(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
) -> Outcome<Redirect> {
    site.assistant.ingest.delete(&visitor.visit.for_editing(), id).await?;
    Ok(Redirect::to(&visitor.at(format!("?deleted={id}"))))
}

pub async fn undo(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
) -> Outcome<Redirect> {
    site.assistant.ingest.undelete(&visitor.visit.for_editing(), Some(id)).await?;
    Ok(Redirect::to(&visitor.at(format!("/items/{id}"))))
}

#[derive(Deserialize)]
pub struct Wanted {
    format: Option<Format>,
}

pub async fn download(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
    Query(Wanted { format }): Query<Wanted>,
) -> Outcome {
    match present::file(
        &site.assistant.store.document(visitor.view(), id).await?,
        format.unwrap_or(Format::Markdown),
    ) {
        Reply::File { name, contents } if !contents.is_empty() => {
            Ok(intake::download(&name, contents))
        }
        _ => Err(Cause::InvalidInput.with("the item has no times").into()),
    }
}

pub async fn cover(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<ItemId>>,
) -> Outcome {
    let address = site
        .assistant
        .store
        .item(visitor.view(), id)
        .await?
        .details
        .cover
        .and_then(|cover| cover.parse().ok());
    let fetched =
        site.assistant.ingest.extractor.cover(address.ok_or(Cause::NotFound.with(""))?).await;
    let (kind, picture) = fetched.map_err(|_| Cause::NotFound.with(""))?;
    Ok((
        [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "private, max-age=2592000")],
        picture,
    )
        .into_response())
}
