//! A loopback HTTP proxy that puts the [`Guard`] in front of any client.
//!
//! yt-dlp follows redirects and resolves names by itself, so the only place to check it is the
//! connection. Krawl's own client goes the same way, which leaves one rule and one place.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
};

use anyhow::{Result, bail};
use bytes::Bytes;
use http_body_util::{Either, Empty};
use hyper::{
    Method, Request, Response, StatusCode, body::Incoming, header::PROXY_AUTHORIZATION,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::guard::{Connection, Guard};
use crate::domain::{Cause, Failure};

type Body = Either<Incoming, Empty<Bytes>>;

/// Serves one source's fetches, and closes when dropped.
pub struct Gate {
    pub address: std::net::SocketAddr,
    url: String,
    refusal: Arc<Mutex<Option<Failure>>>,
    _server: AbortOnDropHandle<()>,
}

impl Gate {
    pub async fn open(guard: Arc<Guard>) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let url = format!("http://{address}");
        let refusal = Arc::default();
        let server = tokio::spawn(serve(listener, guard, Arc::clone(&refusal)));
        Ok(Self { address, url, refusal, _server: AbortOnDropHandle::new(server) })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Why the last connection was not made. A client sees only "bad gateway".
    pub fn take_refusal(&self) -> Option<Failure> {
        self.refusal.lock().expect("not poisoned").take()
    }
}

async fn serve(listener: TcpListener, guard: Arc<Guard>, refusal: Arc<Mutex<Option<Failure>>>) {
    let mut clients = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let (guard, refusal) = (Arc::clone(&guard), Arc::clone(&refusal));
        let service = service_fn(move |request| {
            let (guard, refusal) = (Arc::clone(&guard), Arc::clone(&refusal));
            async move {
                Ok::<_, Infallible>(relay(&guard, request).await.unwrap_or_else(|error| {
                    *refusal.lock().expect("not poisoned") =
                        Some(Failure::classify(&error, Cause::Unreachable));
                    empty(StatusCode::BAD_GATEWAY)
                }))
            }
        });
        let _ = stream.set_nodelay(true);
        let mut server = hyper::server::conn::http1::Builder::new();
        clients.spawn(
            server
                .preserve_header_case(true)
                .serve_connection(TokioIo::new(stream), service)
                .with_upgrades(),
        );
        while clients.try_join_next().is_some() {}
    }
}

async fn relay(guard: &Guard, mut request: Request<Incoming>) -> Result<Response<Body>> {
    if request.method() == Method::CONNECT {
        let target = Url::parse(&format!("https://{}", request.uri()))?;
        let Connection::ToSite(mut site) = guard.connect(&target).await? else {
            bail!("the proxy opened no tunnel");
        };
        tokio::spawn(async move {
            if let Ok(client) = hyper::upgrade::on(request).await {
                // Either side may hang up; the client reports that itself.
                let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut site).await;
            }
        });
        return Ok(empty(StatusCode::OK));
    }

    let target = Url::parse(&request.uri().to_string())?;
    request.headers_mut().remove("proxy-connection");
    let stream = match guard.connect(&target).await? {
        Connection::ToSite(stream) => {
            *request.uri_mut() =
                request.uri().path_and_query().map_or("/", |path| path.as_str()).parse()?;
            stream
        }
        Connection::ToProxy(stream, login) => {
            request.headers_mut().extend(login.map(|login| (PROXY_AUTHORIZATION, login)));
            stream
        }
    };
    let mut client = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) =
        client.preserve_header_case(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?.map(Either::Left))
}

fn empty(status: StatusCode) -> Response<Body> {
    let mut response = Response::new(Either::Right(Empty::new()));
    *response.status_mut() = status;
    response
}
