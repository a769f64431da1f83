//! Asking, with the answer shown as it is written.

use axum::{
    Extension, Form,
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use futures::{StreamExt, channel::mpsc};
use maud::{Markup, html};
use serde::Deserialize;

use super::{layout::Tab, library, marks};
use crate::{
    domain::{Answer, Citation, Event, Failure, Outbox, Stage},
    present,
    text::{clock, draft, markdown, one_line, pattern},
    web::{
        Site,
        guard::Outcome,
        visitor::{Visitor, Who},
    },
};

#[derive(Deserialize)]
pub struct Asked {
    question: String,
}

pub async fn show(State(site): State<Site>, Extension(visitor): Who) -> Outcome<Markup> {
    let content = html! {
        div.narrow {
            h1 { (visitor.say("web-ask-heading")) }
            form.ask method="post" action=(visitor.at("/answer")) data-stream="answer" {
                input.search name="question" required autofocus autocomplete="off" placeholder=(visitor.say("web-ask-example")) aria-label=(visitor.say("argument-ask"));
                button.primary { (visitor.say("web-ask")) }
            }
            div #answer aria-live="polite" { p.facts { (visitor.say("web-ask-about")) } }
        }
    };
    site.page(&visitor, Tab::Ask, &visitor.say("web-ask"), content).await
}

/// Each line is a JSON string of HTML, which replaces the one before.
pub async fn answer(
    State(site): State<Site>,
    Extension(visitor): Who,
    Form(Asked { question }): Form<Asked>,
) -> Response {
    let (lines, stream) = mpsc::unbounded();
    // The work goes on if the browser leaves, so that what it spends is recorded.
    tokio::spawn(async move {
        let send = |markup: Markup| {
            drop(lines.unbounded_send(format!("{}\n", serde_json::json!(markup.into_string()))))
        };
        send(html! { p.facts { (visitor.say("stage-answering")) } });
        let work = async |meter| {
            let (outbox, mut events) = Outbox::open(meter);
            let relay = async {
                while let Some(event) = events.recv().await {
                    // Only the latest is worth drawing.
                    if let Event::Step(step) = event
                        && step.stage == Stage::Answering
                        && events.is_empty()
                    {
                        send(
                            html! { div.answer { (marks::rich(&markdown::to_rich(&draft::preview(&step.subject)), |text| html! { (text) })) } },
                        );
                    }
                }
            };
            tokio::join!(
                async { site.assistant.answer(&visitor.asker(outbox), &question).await },
                relay
            )
            .0
        };
        send(match site.assistant.metered(visitor.view().shelf, work).await {
            Ok(answer) => finished(&visitor, &answer),
            Err(error) => html! { p.warning { (Failure::from(error).reason(visitor.language)) } },
        });
    });
    let headers =
        [(header::CONTENT_TYPE.as_str(), "application/x-ndjson"), ("x-accel-buffering", "no")];
    (headers, Body::from_stream(stream.map(Ok::<_, std::convert::Infallible>))).into_response()
}

fn finished(visitor: &Visitor, answer: &Answer) -> Markup {
    let passage = |citation: &Citation| {
        visitor.at(format!(
            "/items/{}{}",
            citation.item_id,
            library::with_query("find", &citation.quote)
        ))
    };
    let number = pattern(r"\[(\d+)\]");
    let linked = |text: &str| {
        let cited =
            number.captures_iter(text).map(|found| found[1].parse::<usize>().ok()).chain([None]);
        html! {
            @for (words, cited) in number.split(text).zip(cited) {
                (words)
                @if let Some((number, citation)) = cited.and_then(|number| Some((number, answer.citations.get(number.checked_sub(1)?)?))) {
                    a.cite href=(passage(citation)) { (number) }
                }
            }
        }
    };
    html! {
        div.answer { (marks::rich(&present::answer_text(answer, visitor.language), linked)) }
        @if let Some(setback) = &answer.setback { p.warning { (setback.reason(visitor.language)) } }
        @for (citation, number) in answer.citations.iter().zip(1..) {
            div.source {
                div.row {
                    span.cite { (number) }
                    a href=(passage(citation)) { (one_line(&citation.title, 100)) }
                    @if let Some(start) = citation.start { a.time href=[&citation.url] target="_blank" rel="noreferrer" { (clock(start)) } }
                }
                blockquote { (marks::Marks::of_phrase(&citation.quote).apply(&citation.text)) }
            }
        }
    }
}
