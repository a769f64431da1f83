//! `/health` and `/metrics`, for a supervisor and for Prometheus.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
};
use strum::VariantArray;

use super::guard::text_of;
use crate::{assistant::Assistant, domain::JobKind, vitals::Labels};

const PATIENCE: Duration = Duration::from_secs(3);
const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const NO_DATABASE: (StatusCode, &str) =
    (StatusCode::SERVICE_UNAVAILABLE, "the database is not available");

pub fn routes(assistant: &Arc<Assistant>) -> Router {
    Router::new()
        .route("/health", get(health))
        .route("/metrics", get(metrics))
        .with_state(Arc::clone(assistant))
}

/// Krawl works around the loss of anything but its database.
async fn health(State(assistant): State<Arc<Assistant>>) -> (StatusCode, &'static str) {
    match tokio::time::timeout(PATIENCE, assistant.store.installation()).await {
        Ok(Ok(_)) => (StatusCode::OK, "ok"),
        _ => NO_DATABASE,
    }
}

/// They need no token, so they are not given to whoever comes through the public proxy.
async fn metrics(State(assistant): State<Arc<Assistant>>, headers: HeaderMap) -> Response {
    let public_host = assistant.config.public_url.as_ref().and_then(|url| url.host_str());
    let host = text_of(&headers, "host").and_then(|host| host.split(':').next());
    let is_relayed = ["forwarded", "x-forwarded-for", "x-real-ip"]
        .iter()
        .any(|name| headers.contains_key(*name));
    if is_relayed
        || host.zip(public_host).is_some_and(|(host, public)| host.eq_ignore_ascii_case(public))
    {
        return StatusCode::NOT_FOUND.into_response();
    }
    match figures(&assistant).await {
        Ok(text) => ([(CONTENT_TYPE, FORMAT)], text).into_response(),
        Err(_) => NO_DATABASE.into_response(),
    }
}

async fn figures(Assistant { store, vitals, .. }: &Assistant) -> Result<String> {
    let [waiting, oldest]: [Family<Labels, Gauge>; 2] = Default::default();
    for kind in JobKind::VARIANTS {
        let (backlog, labels) = (store.backlog(*kind).await?, vec![("kind", kind.into_str())]);
        waiting.get_or_create(&labels).set(backlog.jobs);
        oldest.get_or_create(&labels).set(backlog.oldest_seconds);
    }
    let (items, faults) = tokio::try_join!(store.item_count(), store.lasting_faults())?;
    let mut registry = vitals.registry();
    registry.register("waiting_jobs", "Jobs that are due and not begun", waiting);
    registry.register("oldest_waiting_seconds", "How long the oldest of them has been due", oldest);
    registry.register("items", "Items in all libraries", ConstGauge::new(items));
    registry.register(
        "lasting_faults",
        "Dependencies that keep failing",
        ConstGauge::new(faults.len() as i64),
    );
    let mut text = String::new();
    encode(&mut text, &registry)?;
    Ok(text)
}
