//! The HTTP API. Its description is made from the handlers that are routed.

mod shapes;

use std::time::Duration;

use axum::{
    Extension, Json, Router,
    extract::{DefaultBodyLimit, Multipart, Path, Query, State},
    http::StatusCode,
    routing::get,
};
use shapes::{
    Answer, Changes, Item, Items, Listing, NewItem, Patience, Question, Results, Task, Timed,
    Upload, WholeItem,
};
use tokio::time::Instant;
use utoipa::openapi::{
    Info, OpenApiBuilder,
    security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Site,
    guard::Outcome,
    visitor::{Visitor, Who},
};
use crate::{
    domain::{BatchId, Cause, Content, Entry, Field, Filter, ItemId, Outbox},
    ingest::Edit,
    text::{one_line, tidy},
};

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

pub fn routes() -> Router<Site> {
    let mut about = Info::new("Krawl", "1");
    about.description = Some(
        "A token is for one library. A failure is `{ok: false, error_type, reason, retryable}`."
            .into(),
    );
    let described = OpenApiBuilder::new()
        .info(about)
        .security(Some([SecurityRequirement::new("token", [""; 0])]))
        .build();
    let operations = OpenApiRouter::new()
        .routes(routes!(list, save))
        .routes(routes!(show, change, delete))
        .routes(routes!(task))
        .routes(routes!(search))
        .routes(routes!(ask))
        .routes(routes!(export))
        .merge(OpenApiRouter::new().routes(routes!(upload)).layer(DefaultBodyLimit::disable()));
    let (router, mut description) =
        OpenApiRouter::with_openapi(described).nest("/api/v1", operations).split_for_parts();
    description
        .components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    router.route("/api/v1/openapi.json", get(Json(description)))
}

async fn follow(
    site: &Site,
    visitor: &Visitor,
    id: BatchId,
    Patience { wait }: Patience,
) -> Outcome<(StatusCode, Json<Task>)> {
    let until = Instant::now() + Duration::from_secs(wait.min(120).into());
    loop {
        let task = Task::new(id, site.own_batch(visitor, id).await?.1, visitor.language);
        if task.done || Instant::now() >= until {
            return Ok((if task.done { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(task)));
        }
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
}

/// Save links or a text.
#[utoipa::path(post, path = "/items", params(Patience), responses((status = 200, description = "Done", body = Task), (status = 202, description = "Queued", body = Task)))]
async fn save(
    State(site): State<Site>,
    Extension(visitor): Who,
    Query(patience): Query<Patience>,
    Json(new): Json<NewItem>,
) -> Outcome<(StatusCode, Json<Task>)> {
    let given = |text: Option<String>| text.map(|text| tidy(&text)).filter(|text| !text.is_empty());
    let entries = match (given(new.url), given(new.text)) {
        (Some(shared), None) => site.links_in(&shared)?,
        (None, Some(text)) => vec![Content::Text(text).into()],
        _ => return Err(Cause::InvalidInput.with("give either url or text").into()),
    };
    let note = given(new.note);
    let entries = entries.into_iter().map(|entry| Entry {
        note: note.clone().or(entry.note),
        tags: new.tags.clone(),
        ..entry
    });
    follow(&site, &visitor, site.hand_in(&visitor, entries.collect()).await?, patience).await
}

/// Save files.
#[utoipa::path(post, path = "/files", params(Patience), request_body(content = Upload, content_type = "multipart/form-data"),
    responses((status = 200, description = "Done", body = Task), (status = 202, description = "Queued", body = Task)))]
async fn upload(
    State(site): State<Site>,
    Extension(visitor): Who,
    Query(patience): Query<Patience>,
    form: Multipart,
) -> Outcome<(StatusCode, Json<Task>)> {
    follow(&site, &visitor, site.upload(&visitor, None, form).await?, patience).await
}

/// See how a save is going.
#[utoipa::path(get, path = "/tasks/{id}", params(Patience), responses((status = 200, description = "Done", body = Task), (status = 202, description = "Not yet", body = Task)))]
async fn task(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(id): Path<i64>,
    Query(patience): Query<Patience>,
) -> Outcome<(StatusCode, Json<Task>)> {
    follow(&site, &visitor, BatchId(id), patience).await
}

/// List items, newest first.
#[utoipa::path(get, path = "/items", params(Listing), responses((status = 200, description = "A page of them", body = Items)))]
async fn list(
    State(site): State<Site>,
    Extension(visitor): Who,
    Query(listing): Query<Listing>,
) -> Outcome<Json<Items>> {
    let (store, Listing { tag, category, site, saved_by, saved_from, saved_to, offset, limit }) =
        (&site.assistant.store, listing);
    let all = store
        .matching(
            visitor.view(),
            &Filter { tag, category, site, saved_by, saved_from, saved_to, ..Filter::default() },
        )
        .await?;
    let page: Vec<ItemId> =
        all.iter().copied().skip(offset).take(limit.unwrap_or(50).min(200)).collect();
    Ok(Json(Items {
        total: all.len(),
        items: store.items(visitor.view(), &page).await?.into_iter().map(Into::into).collect(),
    }))
}

/// Get an item with its text.
#[utoipa::path(get, path = "/items/{id}", responses((status = 200, description = "The item", body = WholeItem)))]
async fn show(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(id): Path<i64>,
) -> Outcome<Json<WholeItem>> {
    let (store, view) = (&site.assistant.store, visitor.view());
    let (item, document) =
        tokio::try_join!(store.item(view, ItemId(id)), store.document(view, ItemId(id)))?;
    let segments = document
        .segments
        .into_iter()
        .map(|segment| Timed { text: segment.text, start: Some(segment.start) })
        .collect();
    Ok(Json(WholeItem { item: item.into(), text: document.text, segments }))
}

/// Rename, retag or annotate an item.
#[utoipa::path(patch, path = "/items/{id}", responses((status = 200, description = "The item as it now is", body = Item)))]
async fn change(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(id): Path<i64>,
    Json(changes): Json<Changes>,
) -> Outcome<Json<Item>> {
    visitor.may_write()?;
    let edits = [
        changes.title.map(Edit::Title),
        changes.tags.map(|tags| Edit::Tags(tags.join(",") + ",")),
        changes.category.map(Edit::Category),
        changes.note.map(|note| Edit::read(Field::Note, &note)),
    ];
    Ok(Json(
        site.assistant
            .ingest
            .edit(&visitor.visit.for_editing(), ItemId(id), edits.into_iter().flatten().collect())
            .await?
            .item
            .into(),
    ))
}

/// Delete an item. For seven days, undo brings it back.
#[utoipa::path(delete, path = "/items/{id}", responses((status = 204, description = "Deleted")))]
async fn delete(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(id): Path<i64>,
) -> Outcome<StatusCode> {
    visitor.may_write()?;
    site.assistant.ingest.delete(&visitor.visit.for_editing(), ItemId(id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Find passages, best first.
#[utoipa::path(get, path = "/search", params(shapes::Query), responses((status = 200, description = "The passages", body = Results)))]
async fn search(
    State(site): State<Site>,
    Extension(visitor): Who,
    Query(query): Query<shapes::Query>,
) -> Outcome<Json<Results>> {
    let found = site
        .assistant
        .find(visitor.view(), &one_line(&query.q, 2000), query.top_k.unwrap_or(5).clamp(1, 50))
        .await?;
    Ok(Json(Results { results: found.into_iter().map(Into::into).collect() }))
}

/// Answer a question, with citations.
#[utoipa::path(post, path = "/ask", responses((status = 200, description = "The answer", body = Answer)))]
async fn ask(
    State(site): State<Site>,
    Extension(visitor): Who,
    Json(Question { question }): Json<Question>,
) -> Outcome<Json<Answer>> {
    let work =
        async |meter| site.assistant.answer(&visitor.asker(Outbox::open(meter).0), &question).await;
    let answer = site.assistant.metered(visitor.view().shelf, work).await?;
    let warning = answer.setback.map(|setback| setback.reason(visitor.language));
    Ok(Json(Answer {
        answer: answer.text,
        citations: answer.citations.into_iter().map(Into::into).collect(),
        warning,
    }))
}

/// Get the whole library as a zip.
#[utoipa::path(get, path = "/export", responses((status = 200, description = "The zip", content_type = "application/octet-stream")))]
async fn export(State(site): State<Site>, Extension(visitor): Who) -> Outcome {
    Ok(site.export(&visitor).await?)
}
