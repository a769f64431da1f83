//! Who a request is from, by its cookie or its token, and what they are in the library that it is for.

use axum::{
    Extension,
    extract::{Path, Request, State},
    http::HeaderMap,
    middleware::Next,
};
use serde::Deserialize;

use super::{
    Site,
    guard::{Outcome, language_of, text_of},
};
use crate::{
    assistant::Asker,
    bot::{Freshness, Visit},
    domain::{Cause, Failure, Language, LibraryId, Outbox, Standing, Trust, View},
    store::{Pass, PassKind},
};

pub const COOKIE: &str = "krawl_session";

#[derive(Clone)]
pub struct Visitor {
    pub pass: Pass,
    pub visit: Visit,
    pub language: Language,
}

pub type Who = Extension<Visitor>;

impl Visitor {
    pub fn new(pass: Pass, mut visit: Visit, language: Language) -> Self {
        let view = &mut visit.standing.view;
        if pass.is_read_only {
            (view.writable, view.is_admin) = (Vec::new(), false);
        }
        Self { language: view.settings.language.unwrap_or(language), pass, visit }
    }

    pub fn view(&self) -> &View {
        &self.visit.standing.view
    }

    pub fn is_owner(&self) -> bool {
        self.visit.standing.trust == Trust::Owner
    }

    pub fn may_write(&self) -> Result<(), Failure> {
        if self.pass.is_read_only { Err(Cause::ReadOnly.with("")) } else { Ok(()) }
    }

    /// A question changes nothing, whatever its words say.
    pub fn asker(&self, outbox: Outbox) -> Asker {
        let view = View { writable: Vec::new(), is_admin: false, ..self.view().clone() };
        let standing = Standing { view, trust: Trust::Guest, ..self.visit.standing.clone() };
        Asker {
            turn: None,
            standing,
            conversation: None,
            inbound: None,
            language: self.language,
            outbox,
        }
    }
}

impl Site {
    pub async fn session(&self, headers: &HeaderMap) -> Outcome<Pass> {
        let mut cookies = headers
            .get_all("cookie")
            .iter()
            .filter_map(|line| line.to_str().ok())
            .flat_map(|line| line.split(';'));
        let secret =
            cookies.find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='));
        self.pass(PassKind::Session, secret).await
    }

    pub async fn pass(&self, kind: PassKind, secret: Option<&str>) -> Outcome<Pass> {
        Ok(self
            .assistant
            .store
            .pass(kind, secret.unwrap_or_default().trim())
            .await?
            .ok_or(Cause::SignedOut.with(""))?)
    }

    async fn admit(
        &self,
        pass: Pass,
        library: LibraryId,
        freshness: Freshness,
        mut request: Request,
        next: Next,
    ) -> Outcome {
        let visit = self
            .access
            .visit(pass.account, library, freshness)
            .await?
            .ok_or(Cause::NotFound.with(""))?;
        let language = language_of(request.headers(), &self.assistant.config);
        request.extensions_mut().insert(Visitor::new(pass, visit, language));
        Ok(next.run(request).await)
    }
}

#[derive(Deserialize)]
pub struct InLibrary {
    library: LibraryId,
}

pub async fn by_cookie(
    State(site): State<Site>,
    Path(InLibrary { library }): Path<InLibrary>,
    request: Request,
    next: Next,
) -> Outcome {
    let is_part_of_page = request.method().is_safe()
        && text_of(request.headers(), "sec-fetch-mode").is_some_and(|mode| mode != "navigate");
    let pass = site.session(request.headers()).await?;
    site.admit(
        pass,
        library,
        if is_part_of_page { Freshness::Recent } else { Freshness::Now },
        request,
        next,
    )
    .await
}

pub async fn by_token(State(site): State<Site>, request: Request, next: Next) -> Outcome {
    let scheme_and_secret =
        text_of(request.headers(), "authorization").and_then(|value| value.split_once(' '));
    let secret = scheme_and_secret
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, secret)| secret);
    let pass = site.pass(PassKind::Token, secret).await?;
    let (library, _) = site.assistant.store.library_of(pass.shelf).await?;
    site.admit(pass, library, Freshness::Now, request, next).await
}
