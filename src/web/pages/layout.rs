//! What is around every page.

use std::sync::LazyLock;

use axum::http::HeaderValue;
use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::{
    domain::{Failure, Language},
    web::{Site, guard::Outcome, visitor::Visitor},
};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("script.js");
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 32 32'%3E%3Crect width='32' height='32' rx='8' fill='%230b7261'/%3E%3Cpath d='M11 8v16M22 9l-9 7 9 7' stroke='white' stroke-width='3.5' fill='none' stroke-linecap='round'/%3E%3C/svg%3E";

/// Only the style and the script above can run, and nothing comes from another host.
pub static POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src 'self' data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    policy.parse().expect("a valid header")
});

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Library,
    Ask,
    Data,
    Status,
}

impl Visitor {
    /// The address of a page of their library.
    pub fn at(&self, path: impl std::fmt::Display) -> String {
        format!("/l/{}{path}", self.view().library)
    }

    pub fn say(&self, key: &str) -> String {
        self.language.say(key)
    }
}

fn document(title: &str, language: Language, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang=(if language == Language::Chinese { "zh-Hans" } else { "en" }) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Krawl" }
                link rel="icon" href=(ICON);
                style { (PreEscaped(STYLE)) }
            }
            body data-offline=(language.say("web-offline")) { (body) script { (PreEscaped(SCRIPT)) } }
        }
    }
}

/// A page for someone who may not be signed in.
pub fn bare(title: &str, language: Language, content: Markup) -> Markup {
    document(
        title,
        language,
        html! { main.alone { a.brand href="/" { img src=(ICON) alt=""; "Krawl" } (content) } },
    )
}

pub fn notice(failure: &Failure, language: Language) -> Markup {
    let content = html! {
        p role="alert" { (failure.reason(language)) }
        a.button href="/" data-back { (language.say("button-back")) }
    };
    bare(&language.say("web-problem"), language, content)
}

impl Site {
    pub(super) async fn page(
        &self,
        visitor: &Visitor,
        tab: Tab,
        title: &str,
        content: Markup,
    ) -> Outcome<Markup> {
        let libraries = self.access.libraries(visitor.pass.account).await?;
        let name =
            |name: &Option<String>| name.clone().unwrap_or_else(|| visitor.say("web-own-library"));
        let current = libraries
            .iter()
            .find(|(id, _)| *id == visitor.view().library)
            .map_or_else(|| visitor.say("web-library"), |(_, own)| name(own));
        let tabs = [
            (Tab::Library, "", "web-library"),
            (Tab::Ask, "/ask", "web-ask"),
            (Tab::Data, "/data", "web-data"),
            (Tab::Status, "/status", "web-status"),
        ];
        let body = html! {
            a.skip href="#main" { (visitor.say("web-skip")) }
            header {
                a.brand href=(visitor.at("")) aria-label="Krawl" { img src=(ICON) alt=""; span { "Krawl" } }
                button.switch popovertarget="libraries" { span { (current) } }
                nav {
                    @for (this, path, key) in tabs.into_iter().filter(|(tab, ..)| *tab != Tab::Status || visitor.is_owner()) {
                        a href=(visitor.at(path)) aria-current=[(this == tab).then_some("page")] { (visitor.say(key)) }
                    }
                }
                button.primary popovertarget="add" { (visitor.say("web-add")) }
            }
            div #libraries .menu popover {
                @for (id, own) in &libraries {
                    a href={ "/l/" (id) } aria-current=[(*id == visitor.view().library).then_some("true")] { (name(own)) }
                }
                form method="post" action="/sign-out" { button { (visitor.say("web-sign-out")) } }
            }
            div #add .sheet popover role="dialog" aria-label=(visitor.say("web-add")) {
                form.stack method="post" action=(visitor.at("/add")) {
                    label { (visitor.say("web-add-link")) input name="text" required autofocus autocomplete="off" inputmode="url" placeholder="https://"; }
                    button.primary { (visitor.say("web-save")) }
                }
                (file_form(visitor, "/upload", "web-add-file", "web-upload"))
            }
            main #main { (content) }
        };
        Ok(document(title, visitor.language, body))
    }
}

pub fn file_form(visitor: &Visitor, path: &str, label: &str, action: &str) -> Markup {
    html! {
        form.stack method="post" action=(visitor.at(path)) enctype="multipart/form-data" data-busy=(visitor.say("web-uploading")) {
            label { (visitor.say(label)) input type="file" name="file" required multiple[path == "/upload"]; }
            button { (visitor.say(action)) }
        }
    }
}

/// A button that changes something.
pub fn action(visitor: &Visitor, path: impl std::fmt::Display, label: &str, class: &str) -> Markup {
    html! { form method="post" action=(visitor.at(path)) { button class=(class) { (visitor.say(label)) } } }
}
