//! Import, export and tokens.

use axum::{
    Extension, Form,
    extract::{Multipart, Path, State},
    response::Redirect,
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    At,
    layout::{self, Tab},
    tasks,
};
use crate::{
    domain::{Cause, PassId},
    store::{Pass, PassKind},
    text::one_line,
    web::{
        Site,
        guard::Outcome,
        visitor::{Visitor, Who},
    },
};

#[derive(Deserialize)]
pub struct NewToken {
    name: String,
    read_only: Option<String>,
}

pub async fn show(State(site): State<Site>, Extension(visitor): Who) -> Outcome<Markup> {
    page(&site, &visitor, None).await
}

pub async fn import(
    State(site): State<Site>,
    Extension(visitor): Who,
    form: Multipart,
) -> Outcome<Redirect> {
    Ok(tasks::to_task(&visitor, site.prepare_import(&visitor, form).await?))
}

pub async fn export(State(site): State<Site>, Extension(visitor): Who) -> Outcome {
    Ok(site.export(&visitor).await?)
}

/// It acts as whoever made it, so it ends when their membership does.
pub async fn add_token(
    State(site): State<Site>,
    Extension(visitor): Who,
    Form(new): Form<NewToken>,
) -> Outcome<Markup> {
    let pass = Pass {
        shelf: visitor.view().shelf,
        name: one_line(&new.name, 60),
        is_read_only: new.read_only.is_some(),
        ..visitor.pass.clone()
    };
    let (_, secret) = site.assistant.store.issue(PassKind::Token, &pass).await?;
    page(&site, &visitor, Some(&secret)).await
}

pub async fn revoke_token(
    State(site): State<Site>,
    Extension(visitor): Who,
    Path(At { id }): Path<At<PassId>>,
) -> Outcome<Redirect> {
    let token = tokens(&site, &visitor).await?.into_iter().find(|token| token.id == id);
    site.assistant.store.withdraw(token.ok_or(Cause::NotFound.with(""))?.id).await?;
    Ok(Redirect::to(&visitor.at("/data")))
}

/// A member's own, or all for an admin.
async fn tokens(site: &Site, visitor: &Visitor) -> Outcome<Vec<Pass>> {
    let mut tokens = site.assistant.store.tokens(visitor.view().library).await?;
    tokens.retain(|token| visitor.view().is_admin || token.account == visitor.pass.account);
    Ok(tokens)
}

async fn page(site: &Site, visitor: &Visitor, new_token: Option<&str>) -> Outcome<Markup> {
    let imports = site.assistant.store.imports(visitor.view(), visitor.pass.account).await?;
    let tokens = tokens(site, visitor).await?;
    let content = html! {
        div.narrow {
            h1 { (visitor.say("web-data")) }
            @if let Some(secret) = new_token { div.banner role="status" { span { (visitor.say("web-token-once")) } code { (secret) } } }
            section.panel {
                h2 { (visitor.say("web-import")) }
                (layout::file_form(visitor, "/import", "web-import-about", "web-read-file"))
                @if !imports.is_empty() { ul.links { @for (id, name) in imports { li { a href=(visitor.at(format!("/tasks/{id}"))) { (name) } } } } }
            }
            section.panel {
                h2 { (visitor.say("web-export")) }
                p { (visitor.say("web-export-about")) }
                a.button href=(visitor.at("/export")) { (visitor.say("web-download")) }
            }
            section.panel {
                h2 { (visitor.say("web-tokens")) }
                p { (visitor.say("web-tokens-about")) }
                @for token in tokens {
                    div.row.between {
                        span { strong { (token.name) } " · " (visitor.say(if token.is_read_only { "token-reads" } else { "token-writes" })) " · " (token.created_at.date_naive()) }
                        (layout::action(visitor, format!("/tokens/{}/revoke", token.id), "web-revoke", "danger"))
                    }
                }
                form.stack method="post" action=(visitor.at("/tokens")) {
                    label { (visitor.say("web-token-name")) input name="name" required maxlength="60"; }
                    label.check { input type="checkbox" name="read_only"; (visitor.say("token-reads")) }
                    button { (visitor.say("web-new-token")) }
                }
            }
        }
    };
    site.page(visitor, Tab::Data, &visitor.say("web-data"), content).await
}
