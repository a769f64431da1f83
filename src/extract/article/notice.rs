//! Tells a page that turns the visitor away from a short article.

use std::sync::LazyLock;

use dom_query::Document;
use regex::Regex;

use crate::{
    domain::Cause,
    text::{analysis::word_count, pattern},
};

/// No notice is longer.
const NOTICE_WORDS: usize = 150;
/// A page that calls itself an article is believed from this length, whatever it says.
const ARTICLE_WORDS: usize = 30;
/// With fewer, there is nothing on the page but its form.
const LABEL_WORDS: usize = 10;

/// Said to the visitor, as an article would only quote.
static DEMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?:verify(?:ing)?|confirm|prove|making\ sure)\ (?:that\ )?you(?:\ are|['’]re)\ (?:not\ )?(?:a\ )?(?:human|(?:ro)?bot)
        | checking\ (?:your\ browser|if\ the\ site) | you\ (?:have\ been|are)\ blocked | unusual\ traffic\ from | press\ (?:&|and)\ hold
        | (?:enable|turn\ on)\ (?:javascript|js|cookies) | (?:log|sign)\ ?in\ to\ (?:continue|view|read|see) | must\ be\ (?:logged|signed)\ in
        | (?:complete|solve)\ the\ (?:captcha|security\ check) | (?:we|this\ \w*site)\ uses?\ cookies | we\ value\ your\ privacy
        | 环境异常 | 完成.{0,4}验证 | 请.{0,6}(?:登录|拖动滑块|输入验证码) | 登录后(?:查看|继续) | (?:访问|请求|操作).{0,3}(?:受限|异常|频繁|过高)",
    )
});

/// An article may be about any of these.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b(?:ro)?bot\b.{0,3}(?:\?|!|check) | captcha | just\ a\ moment | attention\ required | access\ (?:is\ )?(?:denied|restricted)
        | (?:request|url)\ (?:was\ )?(?:rejected|blocked|unsuccessful) | pardon\ our\ interruption | too\ many\ requests | 403\ forbidden
        | accept\ (?:all\ )?cookies | before\ you\ continue | [安身人]\S验证 | 验证码 | 扫码登录",
    )
});

static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:log|sign) ?in\b|password|登录|密码"));
static GONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\W*404\b|page (?:was )?not found|page (?:does not|doesn['’]t) exist|(?:页面|文章|内容)(?:不存在|已被?.{0,3}删除)|无法查看",
    )
});

/// What the markup says, before the clutter goes.
pub struct Signs {
    is_article: bool,
    has_password: bool,
    has_captcha: bool,
}

impl Signs {
    pub fn of(page: &Document) -> Self {
        let has = |selector| page.select(selector).exists();
        Self {
            is_article: has(
                "article, [itemprop~=articleBody], meta[property='og:type'][content=article]",
            ),
            has_password: has("input[type=password]"),
            has_captcha: has(
                ".g-recaptcha, .h-captcha, .cf-turnstile, iframe[src*=captcha], [id*=captcha]",
            ),
        }
    }

    pub fn asks_to_log_in(&self, text: &str) -> bool {
        self.has_password && LOGIN.is_match(text)
    }

    /// `body` is what was taken for the article, and `everything` the whole page's text.
    pub fn notice(&self, title: &str, body: &str, everything: &str) -> Option<Cause> {
        let words = word_count(body);
        if words >= if self.is_article { ARTICLE_WORDS } else { NOTICE_WORDS } {
            return None;
        }
        // A banner beside a short article is no notice, but one on a page with no article is.
        let said = format!("{title}\n{}", if words == 0 { everything } else { body });
        let has_form = self.has_password || self.has_captcha;
        let is_hinted =
            HINT.is_match(&said) || self.asks_to_log_in(&said) || (has_form && words < LABEL_WORDS);
        if DEMAND.is_match(&said) || (is_hinted && !self.is_article) {
            return Some(Cause::Blocked);
        }
        (GONE.is_match(title) || GONE.is_match(body)).then_some(Cause::DeadLink)
    }
}
