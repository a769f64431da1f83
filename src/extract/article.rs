//! Finds the article in a web page, and notices pages that are something else.

use std::sync::LazyLock;

use anyhow::Result;
use dom_smoothie::{Readability, ReadabilityError, TextMode};
use regex::Regex;

use crate::{
    domain::{Cause, Document, Origin},
    text::{analysis::word_count, tidy},
};

const MAX_ELEMENTS: usize = 200_000;
/// A page with fewer words than this around a player is there for the player.
const CAPTION_WORDS: usize = 300;
const NOTICE_WORDS: usize = 120;

/// A muted video that plays by itself is decoration.
const PLAYERS: &str = "video:not([muted][autoplay]), audio, meta[property^='og:video'], meta[property^='og:audio'], \
    iframe[src*='youtube.com/embed'], iframe[src*='player.bilibili.com'], iframe[src*='player.vimeo.com']";
const DECLARED_MEDIA: &str = "video track, meta[property='og:type'][content^='video'], meta[property='og:type'][content^='music']";

static BLOCK_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?ix) verify\ (?:that\ )?you\ are\ (?:a\ )?human | are\ you\ a\ robot | checking\ your\ browser | just\ a\ moment\.\.\.
        | (?:enable|turn\ on)\ (?:javascript|cookies) | (?:log|sign)\ ?in\ to\ (?:continue|view|read|see) | access\ denied
        | complete\ the\ (?:captcha|security\ check) | accept\ (?:all\ )?cookies\ to
        | 环境异常 | 完成验证 | 安全验证 | 验证码中间页 | 请先?登录 | 登录后(?:查看|继续) | 访问(?:受限|异常|过于频繁)
        | 已被发布者删除 | 无法查看",
    )
    .expect("a valid pattern")
});

pub struct Page {
    pub document: Document,
    pub is_mainly_media: bool,
    /// A verification, login or removal notice where the article should be.
    pub is_block_notice: bool,
}

/// `about` has the address, and the title to use if the page has none.
pub fn parse(html: &str, about: Document) -> Result<Page> {
    let config = dom_smoothie::Config {
        max_elements_to_parse: MAX_ELEMENTS,
        text_mode: TextMode::Formatted,
        ..Default::default()
    };
    let mut reader = Readability::new(html, None, Some(config))?;
    // WeChat hides its articles until a script shows them.
    reader.doc.select("#js_content").remove_attr("style");
    // Readability lets menus back in when the article is short.
    reader.doc.select("nav").remove();
    let has_player = reader.doc.select(PLAYERS).exists();
    let declares_media = reader.doc.select(DECLARED_MEDIA).exists();
    let metadata = reader.get_article_metadata(reader.parse_json_ld());

    let (body, byline) = match reader.parse() {
        Ok(article) => (tidy(&article.text_content), article.byline),
        Err(ReadabilityError::TooManyElements(..)) => {
            return Err(Cause::OverLimit.with(format!("{MAX_ELEMENTS} HTML elements")).into());
        }
        Err(_) => (String::new(), None),
    };
    let words = word_count(&body);
    let is_mainly_media = has_player && (declares_media || words < CAPTION_WORDS);
    let is_block_notice = !has_player
        && words < NOTICE_WORDS
        && BLOCK_NOTICE.is_match(&format!("{}\n{body}", metadata.title));
    let (origin, text) = match words {
        0 => (Origin::Description, tidy(&metadata.excerpt.unwrap_or_default())),
        _ => (Origin::Article, body),
    };
    let title = if metadata.title.trim().is_empty() { about.title } else { metadata.title };
    let document = Document { title, author: byline.or(metadata.byline), origin, text, ..about };
    Ok(Page { document, is_mainly_media, is_block_notice })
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
    fn a_notice_is_not_an_article_but_an_article_may_quote_one() {
        let notice = "<p>Please verify you are human.</p>";
        assert!(page(notice).is_block_notice);
        assert!(
            !page(&format!("{notice}<p>{}</p>", "That is what such pages say. ".repeat(40)))
                .is_block_notice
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
