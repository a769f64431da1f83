//! The web pages, the HTTP API and MCP. They call the same operations as the bots.

mod api;
mod guard;
mod intake;
mod mcp;
mod monitoring;
mod pages;
mod visitor;

use std::sync::Arc;

use anyhow::Result;
use axum::{Router, middleware::from_fn_with_state, routing::any};
pub use mcp::serve_on_stdio as serve_mcp_on_stdio;
pub use monitoring::routes as monitoring_routes;
use tokio::net::TcpListener;

use crate::{assistant::Assistant, bot::Access, domain::Cause};

#[derive(Clone)]
struct Site {
    assistant: Arc<Assistant>,
    access: Arc<Access>,
}

/// For people and their programs.
pub fn routes(assistant: &Arc<Assistant>, access: &Arc<Access>) -> Router {
    let site = Site { assistant: Arc::clone(assistant), access: Arc::clone(access) };
    let for_programs = api::routes()
        .route("/mcp", any(mcp::over_http))
        .route_layer(from_fn_with_state(site.clone(), visitor::by_token));
    pages::routes(&site)
        .merge(for_programs)
        .fallback(async || guard::Refused::from(Cause::NotFound.with("")))
        .layer(from_fn_with_state(site.clone(), guard::guard))
        .with_state(site)
}

pub async fn serve(listener: TcpListener, routes: Router) -> Result<()> {
    // Otherwise the last piece of a streamed answer waits for the one before to be acknowledged.
    let listener =
        axum::serve::ListenerExt::tap_io(listener, |connection| drop(connection.set_nodelay(true)));
    Ok(axum::serve(listener, routes).await?)
}
