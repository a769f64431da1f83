//! Carries serenity's connection to the gateway over Krawl's own client.
//!
//! serenity has an old TLS library, which accepts some certificates that anyone can forge
//! (RUSTSEC-2026-0382), and it knows no proxy. So it speaks plain WebSocket to this loopback port.

use anyhow::Result;
use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header::HOST},
    response::{IntoResponse, Response},
};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::net;

/// It closes when dropped.
pub struct Tunnel {
    pub url: String,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Tunnel {
    pub async fn to(gateway: &str, client: reqwest::Client) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("ws://{}", listener.local_addr()?);
        let gateway = gateway.replacen("ws", "http", 1);
        let relay = async move |request: Request| {
            upgrade(&client, &gateway, request).await.unwrap_or_else(|error| {
                tracing::warn!("no connection to Discord's gateway: {}", net::cause_of(&error));
                StatusCode::BAD_GATEWAY.into_response()
            })
        };
        let server =
            tokio::spawn(axum::serve(listener, Router::new().fallback(relay)).into_future());
        Ok(Self { url, _server: AbortOnDropHandle::new(server) })
    }
}

async fn upgrade(
    client: &reqwest::Client,
    gateway: &str,
    request: Request,
) -> reqwest::Result<Response> {
    let mut headers = request.headers().clone();
    headers.remove(HOST);
    let address = format!("{gateway}?{}", request.uri().query().unwrap_or_default());
    let response = client.get(address).headers(headers).send().await?;
    let answer = (response.status(), response.headers().clone()).into_response();
    let mut discord = response.upgrade().await?;
    tokio::spawn(async move {
        if let Ok(serenity) = hyper::upgrade::on(request).await {
            // Either side may hang up, and serenity then connects again.
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(serenity), &mut discord).await;
        }
    });
    Ok(answer)
}
