//! What holds for every request: where it may come from, and how a failure is told.

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use url::{Host, Url};

use super::{Site, pages};
use crate::{
    config::Config,
    domain::{Cause, Failure, Language},
};

/// A failure on its way to [`guard`], which knows whether a person or a program is asking.
pub struct Refused(Failure);

pub type Outcome<T = Response> = Result<T, Refused>;

impl<E: Into<anyhow::Error>> From<E> for Refused {
    fn from(error: E) -> Self {
        Self(error.into().into())
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        use Cause::*;
        let status = match self.0.cause {
            SignedOut => StatusCode::UNAUTHORIZED,
            Forged | ReadOnly | NotAdmitted | OwnersOnly | AdminsOnly | NotYours
            | SavedElsewhere => StatusCode::FORBIDDEN,
            NotFound | NoSuchItem | NothingToUndo => StatusCode::NOT_FOUND,
            OverLimit => StatusCode::PAYLOAD_TOO_LARGE,
            Internal => StatusCode::INTERNAL_SERVER_ERROR,
            cause if cause.is_retryable() => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, axum::Extension(self.0)).into_response()
    }
}

pub async fn guard(State(site): State<Site>, request: Request, next: Next) -> Response {
    let (config, path) = (&site.assistant.config, request.uri().path());
    let (is_program, language) =
        (path.starts_with("/api/") || path == "/mcp", language_of(request.headers(), config));
    let is_genuine = is_own_host(request.headers(), config)
        && (request.method().is_safe() || is_own_origin(request.headers(), config, is_program));
    let mut response = if is_genuine {
        next.run(request).await
    } else {
        Refused::from(Cause::Forged.with("")).into_response()
    };

    let status = response.status();
    let is_plain = response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"));
    let failure = match response.extensions_mut().remove::<Failure>() {
        // axum's own refusal of a request that it cannot read.
        None if status.is_client_error() && is_plain => {
            let reason = axum::body::to_bytes(std::mem::take(response.body_mut()), 4000)
                .await
                .unwrap_or_default();
            Some(Cause::InvalidInput.with(String::from_utf8_lossy(&reason)))
        }
        failure => failure,
    };
    if let Some(failure) = failure {
        if status.is_server_error() {
            tracing::warn!(%failure, "a web request failed");
        }
        response = if is_program {
            (status, Json(failure.to_json(language))).into_response()
        } else {
            (status, pages::notice(&failure, language)).into_response()
        };
    }
    let headers = response.headers_mut();
    if is_program && status == StatusCode::UNAUTHORIZED {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    headers.insert(header::CONTENT_SECURITY_POLICY, pages::POLICY.clone());
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub fn text_of<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn language_of(headers: &HeaderMap, config: &Config) -> Language {
    config
        .language
        .unwrap_or(Language::from_tag(text_of(headers, "accept-language").unwrap_or_default()))
}

/// Another site can point a name of its own at this machine. It cannot do that with an address.
fn is_own_host(headers: &HeaderMap, config: &Config) -> bool {
    let asked =
        text_of(headers, "host").and_then(|host| Url::parse(&format!("http://{host}")).ok());
    asked.is_some_and(|asked| match asked.host() {
        Some(Host::Domain(name)) => {
            name == "localhost" || config.web_address().host_str() == Some(name)
        }
        address => address.is_some(),
    })
}

/// Browsers name the page that a change comes from. Programs do not, and have no cookie to abuse.
fn is_own_origin(headers: &HeaderMap, config: &Config, is_program: bool) -> bool {
    text_of(headers, "origin").map_or(is_program, |origin| {
        origin == config.web_address().origin().ascii_serialization()
            || origin.split_once("://").map(|(_, host)| host) == text_of(headers, "host")
    })
}
