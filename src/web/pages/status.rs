//! For owners: the queue, failures, spending, and how each skill fares.

use axum::{Extension, extract::State};
use chrono::{Days, NaiveDate, Utc};
use maud::{Markup, html};

use super::layout::{self, Tab};
use crate::{
    domain::Cause,
    present,
    store::SkillFigures,
    web::{Site, guard::Outcome, visitor::Who},
};

const DAYS: u16 = 30;
const LISTED_FAILURES: usize = 50;
const HEIGHT: f64 = 40.0;

/// A figure's text, its value on one day, and its unit.
type Measure = (&'static str, fn(&SkillFigures) -> Option<f64>, &'static str);

const MEASURES: [Measure; 5] = [
    ("web-calls", |day| Some(day.calls as f64), ""),
    ("web-success", |day| Some(day.success_rate * 100.0), "%"),
    ("web-invalid", |day| Some(day.invalid_argument_rate * 100.0), "%"),
    ("web-time", |day| Some(day.median_ms), " ms"),
    ("web-filled", |day| Some(day.filled_rate? * 100.0), "%"),
];

pub async fn show(State(site): State<Site>, Extension(visitor): Who) -> Outcome<Markup> {
    if !visitor.is_owner() {
        return Err(Cause::OwnersOnly.with("").into());
    }
    let (store, view, language) = (&site.assistant.store, visitor.view(), visitor.language);
    let first = Utc::now().date_naive() - Days::new((DAYS - 1).into());
    let (waiting, failed, spenders, days) = tokio::try_join!(
        store.waiting(None),
        store.failed_items(view),
        store.spenders(None, first),
        store.skill_figures(None, DAYS, true)
    )?;
    let latest = store.items(view, &failed[failed.len().saturating_sub(LISTED_FAILURES)..]).await?;
    let content = html! {
        div.narrow {
            h1 { (visitor.say("web-status")) }
            div.figures {
                div.panel { b { (waiting) } (visitor.say("web-queue")) }
                div.panel { b { (failed.len()) } (visitor.say("web-failures")) }
            }
            @for item in latest {
                div.problem.row.between {
                    div { a href=(visitor.at(format!("/items/{}", item.id))) { (item.title) } p { (item.failure.map(|failure| failure.reason(language)).unwrap_or_default()) } }
                    (layout::action(&visitor, format!("/items/{}/retry", item.id), "button-retry", ""))
                }
            }
            section.panel {
                h2 { (visitor.say("web-usage")) }
                @if spenders.is_empty() { p { (visitor.say("web-nothing-yet")) } }
                @for spender in spenders {
                    div.row.between { span { (spender.library) ". " (if spender.names.is_empty() { visitor.say("web-library") } else { spender.names.join(" + ") }) } span.facts { (present::spent(spender.usage, language)) } }
                }
            }
            section.panel {
                h2 { (visitor.say("web-skills")) }
                @if days.is_empty() { p { (visitor.say("web-nothing-yet")) } }
                @for skill in days.chunk_by(|a, b| (&a.skill, &a.version) == (&b.skill, &b.version)) {
                    h3 { (skill[0].skill) " " small { (skill[0].version) } }
                    div.plots { @for measure in MEASURES { (plot(&visitor.say(measure.0), measure, skill, first)) } }
                }
            }
        }
    };
    site.page(&visitor, Tab::Status, &visitor.say("web-status"), content).await
}

/// A bar for each day, and the latest value.
fn plot(name: &str, (_, value, unit): Measure, days: &[SkillFigures], first: NaiveDate) -> Markup {
    let points: Vec<(NaiveDate, f64)> =
        days.iter().filter_map(|day| Some((day.day?, value(day)?))).collect();
    let top =
        points.iter().map(|point| point.1).fold(if unit == "%" { 100.0 } else { 1.0 }, f64::max);
    html! {
        figure {
            figcaption { (name) b { (points.last().map_or("–".into(), |last| format!("{:.0}{unit}", last.1))) } }
            svg viewBox={ "0 0 " (DAYS * 4) " " (HEIGHT) } role="img" aria-label=(name) {
                @for (day, value) in points {
                    @let height = (value / top * HEIGHT).max(1.0);
                    rect x=((day - first).num_days() * 4) y=(HEIGHT - height) width="3" height=(height) { title { (day) ": " (value.round()) (unit) } }
                }
            }
        }
    }
}
