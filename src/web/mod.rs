//! The web pages, the HTTP API and MCP. They call the same operations as the bots.

mod api;
mod guard;
mod intake;
mod mcp;
mod pages;
mod visitor;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    middleware::from_fn_with_state,
    routing::{any, get},
};
pub use mcp::serve_on_stdio as serve_mcp_on_stdio;
use tokio::net::TcpListener;

use crate::{assistant::Assistant, bot::Access, domain::Cause};

const BETWEEN_SWEEPS: Duration = Duration::from_secs(3600);

#[derive(Clone)]
struct Site {
    assistant: Arc<Assistant>,
    access: Arc<Access>,
}

pub async fn serve(
    listener: TcpListener,
    assistant: &Arc<Assistant>,
    access: &Arc<Access>,
) -> Result<()> {
    let site = Site { assistant: Arc::clone(assistant), access: Arc::clone(access) };
    let for_programs = api::routes()
        .route("/mcp", any(mcp::over_http))
        .route_layer(from_fn_with_state(site.clone(), visitor::by_token));
    let router = Router::new()
        .route("/health", get("ok"))
        .merge(pages::routes(&site))
        .merge(for_programs)
        .fallback(async || guard::Refused::from(Cause::NotFound.with("")))
        .layer(from_fn_with_state(site.clone(), guard::guard))
        .with_state(site.clone());
    let sweep = async {
        loop {
            if let Err(error) = intake::sweep_uploads(&site).await {
                tracing::debug!("old uploads were not removed: {error:#}");
            }
            tokio::time::sleep(BETWEEN_SWEEPS).await;
        }
    };
    // Otherwise the last piece of a streamed answer waits for the one before to be acknowledged.
    let listener =
        axum::serve::ListenerExt::tap_io(listener, |connection| drop(connection.set_nodelay(true)));
    tokio::select! {
        ended = axum::serve(listener, router) => Ok(ended?),
        never = sweep => never,
    }
}
