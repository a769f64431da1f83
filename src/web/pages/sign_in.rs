//! Signing in and out. Opening a link only shows a button, so a link preview cannot use it up.

use axum::{
    Form, Router,
    extract::{Query, State},
    http::{HeaderMap, header},
    response::{IntoResponse, Redirect},
    routing::{get, post},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout;
use crate::{
    domain::Cause,
    store::PassKind,
    web::{
        Site,
        guard::{Outcome, language_of, text_of},
        visitor::COOKIE,
    },
};

#[derive(Deserialize)]
struct Link {
    code: Option<String>,
}

pub fn routes() -> Router<Site> {
    Router::new()
        .route("/", get(home))
        .route("/sign-in", get(show).post(sign_in))
        .route("/sign-out", post(sign_out))
}

async fn home(State(site): State<Site>, headers: HeaderMap) -> Outcome<Redirect> {
    let pass = site.session(&headers).await?;
    let libraries = site.access.libraries(pass.account).await?;
    let (first, _) = site.assistant.store.library_of(pass.shelf).await?;
    let chosen = libraries.iter().find(|(id, _)| *id == first).or(libraries.first());
    Ok(Redirect::to(&format!("/l/{}", chosen.ok_or(Cause::SignedOut.with(""))?.0)))
}

async fn show(
    State(site): State<Site>,
    headers: HeaderMap,
    Query(Link { code }): Query<Link>,
) -> Outcome<Markup> {
    site.pass(PassKind::SignIn, code.as_deref()).await?;
    let language = language_of(&headers, &site.assistant.config);
    let form = html! {
        p { (language.say("web-sign-in-about")) }
        form method="post" action="/sign-in" {
            input type="hidden" name="code" value=[code];
            button.primary autofocus { (language.say("web-sign-in")) }
        }
    };
    Ok(layout::bare(&language.say("web-sign-in"), language, form))
}

async fn sign_in(
    State(site): State<Site>,
    headers: HeaderMap,
    Form(Link { code }): Form<Link>,
) -> Outcome {
    let (store, pass) =
        (&site.assistant.store, site.pass(PassKind::SignIn, code.as_deref()).await?);
    if !store.withdraw(pass.id).await? {
        return Err(Cause::SignedOut.with("").into());
    }
    let (_, secret) = store.issue(PassKind::Session, &pass).await?;
    Ok(with_cookie(&headers, &secret, PassKind::Session.life().unwrap_or_default().num_seconds()))
}

async fn sign_out(State(site): State<Site>, headers: HeaderMap) -> Outcome {
    site.assistant.store.withdraw(site.session(&headers).await?.id).await?;
    Ok(with_cookie(&headers, "", 0))
}

fn with_cookie(asked: &HeaderMap, secret: &str, seconds: i64) -> axum::response::Response {
    let secure = if text_of(asked, "origin").is_some_and(|origin| origin.starts_with("https:")) {
        "; Secure"
    } else {
        ""
    };
    let cookie =
        format!("{COOKIE}={secret}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
}
