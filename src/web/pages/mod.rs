//! The pages. maud escapes all that is put in them, and nothing saved is ever read as markup.

mod ask;
mod data;
mod item;
mod layout;
mod library;
mod marks;
mod sign_in;
mod status;
mod tasks;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::from_fn_with_state,
    routing::{get, post},
};
pub use layout::{POLICY, notice};
use serde::Deserialize;

use super::{Site, visitor};

/// The last number in a path.
#[derive(Deserialize)]
struct At<Id> {
    id: Id,
}

pub fn routes(site: &Site) -> Router<Site> {
    // Files have limits of their own.
    let uploads = Router::new()
        .route("/upload", post(tasks::upload))
        .route("/import", post(data::import))
        .route("/items/{id}/complete", post(tasks::complete))
        .layer(DefaultBodyLimit::disable());
    let in_library = uploads
        .route("/", get(library::show))
        .route("/add", post(tasks::add))
        .route("/tasks/{id}", get(tasks::show))
        .route("/tasks/{id}/start", post(tasks::start))
        .route("/tasks/{id}/stop", post(tasks::stop))
        .route("/items/{id}", get(item::show))
        .route("/items/{id}/edit", post(item::edit))
        .route("/items/{id}/delete", post(item::delete))
        .route("/items/{id}/undo", post(item::undo))
        .route("/items/{id}/retry", post(tasks::retry))
        .route("/items/{id}/download", get(item::download))
        .route("/items/{id}/cover", get(item::cover))
        .route("/ask", get(ask::show))
        .route("/answer", post(ask::answer))
        .route("/data", get(data::show))
        .route("/export", get(data::export))
        .route("/tokens", post(data::add_token))
        .route("/tokens/{id}/revoke", post(data::revoke_token))
        .route("/status", get(status::show))
        .route_layer(from_fn_with_state(site.clone(), visitor::by_cookie));
    sign_in::routes().nest("/l/{library}", in_library)
}
