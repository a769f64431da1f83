//! Sorts a model server's errors by what can be done about them.

use std::time::Duration;

use genai::Error;
use serde_json::Value;

use crate::{
    domain::{Cause, Failure},
    net,
    text::{links, one_line},
};

const OVERFLOW_SIGNS: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context window",
    "too long",
    "too many tokens",
];

pub struct Rejection {
    pub failure: Failure,
    pub retry_after: Option<Duration>,
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        Self { failure, retry_after: None }
    }
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        let error = match &error {
            Error::WebStream { error: inner, .. } => inner.downcast_ref().unwrap_or(&error),
            other => other,
        };
        let seconds = error
            .headers()
            .and_then(|headers| headers.get("retry-after")?.to_str().ok()?.parse().ok());
        let failure = match error {
            Error::HttpError { status, body, .. } => from_status(status.as_u16(), body),
            Error::ChatResponse { body, .. } => {
                Cause::ModelDown.with(message_in(&body.to_string()))
            }
            Error::WebStream { error, .. } => Cause::ModelDown.with(net::cause_of(error.as_ref())),
            Error::StreamParse { .. } => Cause::ModelDown.with("its reply could not be read"),
            Error::Resolver { .. } | Error::RequiresApiKey { .. } => {
                Cause::ModelKey.with("no key is set")
            }
            other => {
                Cause::ModelDown.with(links::remove_addresses(&one_line(&other.to_string(), 200)))
            }
        };
        Self {
            failure,
            retry_after: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        }
    }
}

fn from_status(status: u16, body: &str) -> Failure {
    let cause = match status {
        // The body is left out, because some servers quote the key in it.
        401 | 403 => return Cause::ModelKey.with(format!("HTTP {status}")),
        408 | 409 | 429 | 500.. => Cause::ModelDown,
        413 => Cause::ModelOverflow,
        _ if OVERFLOW_SIGNS.iter().any(|sign| body.to_lowercase().contains(sign)) => {
            Cause::ModelOverflow
        }
        _ => Cause::ModelRefused,
    };
    cause.with(format!("HTTP {status}: {}", message_in(body)).trim_end_matches([':', ' ']))
}

fn message_in(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let message = ["/error/message", "/0/error/message", "/message", "/error"]
        .iter()
        .find_map(|path| json.pointer(path)?.as_str());
    links::remove_addresses(&one_line(message.unwrap_or_default(), 200))
}
