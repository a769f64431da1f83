//! Finds the article in a web page, and notices pages that are something else.

mod clutter;
mod notice;

use std::sync::LazyLock;

use anyhow::{Result, bail};
use dom_smoothie::{Readability, ReadabilityError};
use notice::Signs;
use regex::Regex;

use super::html;
use crate::{
    domain::{Cause, Details, Document, Gap, Origin},
    text::{analysis::word_count, pattern, tidy},
};

const MAX_ELEMENTS: usize = 200_000;
/// A page with fewer words than this around a player is there for the player.
const CAPTION_WORDS: usize = 300;

/// A muted video that plays by itself is decoration.
const PLAYERS: &str = "video:not([muted][autoplay]), audio, meta[property^='og:video'], meta[property^='og:audio'], \
    iframe[src*='youtube.com/embed'], iframe[src*='player.bilibili.com'], iframe[src*='player.vimeo.com']";
const DECLARED_MEDIA: &str = "video track, meta[property='og:type'][content^='video'], meta[property='og:type'][content^='music']";

static PAYWALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?:subscribe|(?:log|sign)\ ?in|become\ a\ member|upgrade)\ to\ (?:continue|keep|read)\b.{0,30}(?:reading|article|story|rest)
        | (?:is|are)\ for\ (?:paid\ |paying\ )?(?:subscribers|members)\ only | is\ for\ paid\ subscribers
        | (?:付费|订阅|登录|开通会员)后.{0,4}(?:阅读|查看|解锁) | 试读(?:已)?结束",
    )
});

pub struct Page {
    pub document: Document,
    pub is_mainly_media: bool,
    /// Why there is a notice where the article should be.
    pub notice: Option<Cause>,
}

/// `about` has the address, and the title to use if the page has none.
pub fn parse(source: &str, about: Document) -> Result<Page> {
    let config = dom_smoothie::Config { max_elements_to_parse: MAX_ELEMENTS, ..Default::default() };
    let page = html::parse(source)?;
    let mut reader = Readability::with_document(page, about.url.as_deref(), Some(config))?;
    if reader.doc.select("*").length() > MAX_ELEMENTS {
        bail!(Cause::OverLimit.with(format!("{MAX_ELEMENTS} HTML elements")));
    }
    let has_player = reader.doc.select(PLAYERS).exists();
    let declares_media = reader.doc.select(DECLARED_MEDIA).exists();
    let signs = Signs::of(&reader.doc);
    let metadata = reader.get_article_metadata(reader.parse_json_ld());
    let byline =
        reader.doc.select_single("[rel=author], [itemprop=author], .byline, .author").text();
    let byline = Some(tidy(&byline)).filter(|byline| (1..60).contains(&byline.len()));

    html::remove_unseen(&reader.doc);
    let everything = format!("{}\n{}", metadata.title, reader.doc.select("body").formatted_text());
    let article = match clutter::remove_from_page(&reader.doc) {
        true => reader.doc.select("body").html(),
        false => match reader.parse() {
            Ok(article) => article.content,
            Err(ReadabilityError::GrabFailed) => Default::default(),
            Err(error) => return Err(error.into()),
        },
    };
    let article = dom_query::Document::from(article);
    clutter::remove_from_article(&article);
    let (body, markdown) = html::read(&article);

    let words = word_count(&body);
    let is_mainly_media = has_player && (declares_media || words < CAPTION_WORDS);
    let notice = signs
        .notice(&metadata.title, &body, &everything)
        .filter(|_| !has_player || signs.asks_to_log_in(&metadata.title));
    let ending = &body[body.floor_char_boundary(body.len().saturating_sub(400))..];
    let details = Details {
        published: metadata.published_time.and_then(|time| time.get(..10)?.parse().ok()),
        cover: metadata.image,
        partial: PAYWALL.is_match(ending).then_some(Gap::Preview),
        ..Details::default()
    };
    let (origin, text, markdown) = match words {
        0 => (Origin::Description, tidy(&metadata.excerpt.unwrap_or_default()), None),
        _ => (Origin::Article, body, markdown),
    };
    let title = if metadata.title.trim().is_empty() { about.title } else { metadata.title };
    let author = metadata.byline.or(byline);
    let document = Document { title, author, origin, text, markdown, details, ..about };
    Ok(Page { document, is_mainly_media, notice })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(body: &str) -> Page {
        parse(
            &format!("<title>T</title><meta name=description content='About it'><body>{body}"),
            Document::default(),
        )
        .unwrap()
    }

    #[test]
    fn a_notice_is_not_an_article() {
        for wall in [
            "<article><p>Please verify you are human.</p></article>",
            "<h1>Making sure you're not a bot!</h1><p>Loading…</p>",
            "<p>The requested URL was rejected. Please consult with your administrator.</p>",
            "<p>One more step</p><div class=g-recaptcha></div>",
            "<form><h1>Welcome back</h1><input name=user><input type=password></form>",
            "<div><p>We value your privacy, and so do our partners.</p><button>Accept all</button></div>",
            "<dialog open>请完成安全验证</dialog>",
            "<p>您的访问频率过高，请稍后再试。</p>",
        ] {
            assert_eq!(page(wall).notice, Some(Cause::Blocked), "{wall}");
        }
        assert_eq!(page("<h1>404</h1><p>Page not found.</p>").notice, Some(Cause::DeadLink));
    }

    #[test]
    fn an_article_may_speak_of_notices_or_have_a_login_box() {
        for article in [
            "<article><h1>调色</h1><p>把色温滑块向左拖，画面就会变冷。不要把验证码告诉任何人。</p></article>".into(),
            "<article><h1>Buckets</h1><p>Access Denied means that the policy is wrong.</p></article>".into(),
            "<p>Feed the starter twice a day, and keep the jar somewhere warm.</p><nav><input type=password></nav>".into(),
            format!("<p>Please verify you are human.</p><p>{}</p>", "That is what such pages say. ".repeat(40)),
        ] {
            assert_eq!(page(&article).notice, None, "{article}");
        }
    }

    #[test]
    fn sections_and_sentences_that_sound_like_clutter_stay() {
        let prose = format!("<p>{}</p>", "Light shapes a face, in many ways. ".repeat(20));
        let lines = [
            "Published in 1859, the book changed biology.",
            "Sign up for an account and copy the key.",
        ];
        let text = page(&format!("{prose}<section id=related-work><h2>Related work</h2><p>{}</p></section><p>{}</p>{prose}", lines[0], lines[1])).document.text;
        assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    }

    #[test]
    fn a_paywall_makes_a_preview() {
        let opening = format!(
            "<p>{}</p><p>This post is for paid subscribers</p>",
            "Light shapes a face. ".repeat(40)
        );
        assert_eq!(page(&opening).document.details.partial, Some(Gap::Preview));
    }

    #[test]
    fn structure_is_kept_for_reading_and_clutter_is_not() {
        let prose = format!("<p>{}</p>", "Light shapes a face, in many ways. ".repeat(20));
        let document = page(&format!(
            "<article>{prose}<h2>Kit</h2><ul><li>A lamp</li></ul><div class=related-posts>More to read</div>
             <table><tr><th>Stop</th><th>Light</th></tr><tr class=player-1><td>2</td><td>Much</td></tr></table>
             <pre><code>if dark {{\n  lamp()\n}}</code></pre><p>Advertisement</p>{prose}</article>"
        ))
        .document;
        let markdown = document.markdown.unwrap();
        for kept in ["## Kit", "- A lamp", "| 2 | Much |", "```\nif dark {\n  lamp()"] {
            assert!(markdown.contains(kept), "{kept} is not in {markdown}");
        }
        assert!(
            ["More to read", "Advert", "#", "|"].iter().all(|junk| !document.text.contains(junk))
        );
    }

    #[test]
    fn a_player_matters_only_where_it_is_the_point() {
        let essay = format!("<p>{}</p>", "Light shapes a face in many ways. ".repeat(60));
        assert!(page("<video src=a.mp4></video><p>Watch.</p>").is_mainly_media);
        assert!(!page(&format!("<video src=a.mp4></video>{essay}")).is_mainly_media);
        assert!(!page("<video src=a.mp4 muted autoplay></video><p>Welcome.</p>").is_mainly_media);
    }

    #[test]
    fn a_page_with_no_text_keeps_its_description() {
        let document = page("<div id=app></div>").document;
        assert_eq!((document.origin, document.text.as_str()), (Origin::Description, "About it"));
    }
}
