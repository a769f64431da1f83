//! Removes what surrounds and interrupts an article, before and after Readability chooses it.
//!
//! Every rule is about how pages in general are marked up. None knows a site.

use std::sync::LazyLock;

use dom_query::{Document, NodeRef};
use regex::Regex;

use crate::text::pattern;

const NEVER_CONTENT: &str = "nav, button, select, dialog, figcaption";
const DECLARED_BODY: &str = "[itemprop~=articleBody]";
/// Prose, as opposed to labels and menus, comes in runs of at least this many bytes.
const PROSE_BYTES: usize = 50;

/// Words in a class or an id.
static CLUTTER_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) caption | credit | gallery | slideshow | swiper | carousel | byline | dateline | timestamp | copyright
        | newsletter | subscri | signup | recommend | related | promo | advert | sponsor | breadcrumb | navbox | infobox
        | editsection | disclaimer | read-?more | (?:^|[^a-z]) (?: ads? | toc | share | sharing | comments? | tags | meta | dates?
            | player | d-none | sr-only | noprint | footer | sidebar | author | references ) (?:$|[^a-z])",
    )
});

/// Lines that sites add to every article.
static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^\W*(?: advert(?:isement)? | sponsored | comments | share\ this.* | (?:story\ )?continues?\ (?:reading\ )?below | you\ (?:may|might)\ also\ like
            | related(?:\ \w+)? | read\ (?:more|next) | 广告 | 分享 | 收藏 | 编辑 | 播报 | 目[录次] | 相关(?:阅读|推荐|文章) | 推荐阅读 | 展开.{0,4}全文 )\W*$
        | ^\W*(?: related | read\ (?:more|also|next) | see\ also | (?:photo|image)(?:\ credit)? )\s*[:：]
        | ^(?:last\ )?(?:updated|published|posted)\b.{0,60}[0-9](?:.{0,30}[^.]|.{0,5}[ap]\.m\.)?$
        | \b(?:subscribe|sign\ up)\ (?:to|for)\b.*\bnewsletter | all\ rights\ reserved | ^(?:copyright\s*)?©
        | ^\W*(?:责任编辑|责编|编辑|原标题|来源|关键[字词]|免责声明|版权声明)\s*[:：] | 未经.{0,8}(?:授权|许可).{0,6}转载",
    )
});

/// Returns whether what is left is the page's own statement of what its article is.
pub fn remove_from_page(page: &Document) -> bool {
    page.select(NEVER_CONTENT).remove();
    // Some pages hide their article until a script shows it.
    let all_prose = prose_bytes(&page.root());
    for hidden in page.select("body [style*=hidden]").nodes() {
        if prose_bytes(hidden) * 2 > all_prose {
            hidden.remove_attr("style");
        }
    }
    // A section that is named after its heading may be about anything, even "related work".
    for section in page.select("section[id], div[id]").nodes() {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        let heading = section
            .element_children()
            .into_iter()
            .take(2)
            .find(|child| child.is("h1, h2, h3, h4, h5, h6"));
        if heading
            .is_some_and(|heading| letters(&heading.text()) == letters(&section.attr_or("id", "")))
            && section.is(":has(p, pre, table)")
        {
            section.remove_attr("id");
        }
    }
    let is_declared = narrow(page) == Some(DECLARED_BODY);
    let (whole, all_text) =
        (prose_bytes(&page.root()), page.select("body").text().split_whitespace().count());
    for node in page.select("body [class], body [id], aside, footer").nodes() {
        let names =
            format!("{} {}", node.attr_or("class", ""), node.attr_or("id", "")).to_lowercase();
        let is_clutter = node.is("aside, footer") || CLUTTER_NAME.is_match(&names);
        // A wrapper may be named for what else it holds, as in "has-sidebar".
        let is_minor = || {
            prose_bytes(node) * 2 <= whole
                && (!node.is(":has(table), table")
                    || node.text().split_whitespace().count() * 2 <= all_text)
        };
        if is_clutter
            && !is_in(node, &["pre", "code"])
            && !is_part_of_text(node)
            && is_minor()
            && !node.is(":has(h1), h1, h2, h3")
        {
            node.remove_from_parent();
        }
    }
    // A quoted post is part of the story, but its wrapper is named like a share button.
    for quote in page.select("div > blockquote").nodes() {
        quote.remove_attr("class");
        if let Some(wrapper) =
            quote.parent().filter(|wrapper| wrapper.element_children().len() == 1)
        {
            wrapper.replace_with(quote);
        }
    }
    is_declared
}

/// Drops the rest of a page that says where its article is.
fn narrow(page: &Document) -> Option<&'static str> {
    let whole = prose_bytes(&page.root());
    for declared in [DECLARED_BODY, "article:has(h1)", "article"] {
        let found = page.select(declared);
        let outermost: Vec<&NodeRef> = (found.nodes().iter())
            .filter(|node| {
                !node.ancestors_it(None).any(|above| above.is(declared))
                    && (prose_bytes(node) > 0 || node.is(":has(table)"))
            })
            .collect();
        if let [article] = outermost[..]
            && (prose_bytes(article) * 4 >= whole
                || article.is(":has(h1, table)")
                || is_beside_headline(article))
        {
            let body = page.select("body");
            article.remove_from_parent();
            body.set_html("");
            body.nodes().iter().take(1).for_each(|body| body.append_child(article));
            return Some(declared);
        }
    }
    None
}

/// A row named "player" or a phrase named "date" is content, and its loss would change the meaning.
fn is_part_of_text(node: &NodeRef) -> bool {
    let is_among_words = || {
        let siblings =
            node.parent().filter(|parent| parent.is("p, li")).map(|parent| parent.children());
        siblings
            .iter()
            .flatten()
            .any(|sibling| sibling.is_text() && !sibling.text().trim().is_empty())
    };
    node.is("tr, td, th, td > a, td > span")
        || (node.is("a, span, time, em, strong") && is_among_words())
}

fn is_beside_headline(article: &NodeRef) -> bool {
    article.ancestors_it(Some(2)).any(|above| above.is(":not(body, html):has(h1)"))
}

pub fn remove_from_article(article: &Document) {
    let whole = article.root().text().len();
    let blocks = article.select("p, li, h2, h3, h4, h5, h6, div, section");
    let is_leaf = |node: &&NodeRef| !node.is(":has(p, li, div, section, table, pre)");
    let (mut notices, mut links) = (Vec::new(), Vec::new());
    for block in blocks
        .nodes()
        .iter()
        .filter(is_leaf)
        .filter(|node| !is_in(node, &["blockquote", "table", "pre"]))
    {
        let text = block.text();
        let text = text.trim();
        if text.len() < 250 && NOTICE.is_match(text) {
            notices.push(block);
        } else if link_bytes(block) * 10 > text.len() * 8
            && !block.is(":has(a[href^='#'])")
            && !text.contains("://")
        {
            links.push(block);
        }
    }
    // A page that is mostly links is a list of them, and they are its content.
    let is_list = links.iter().map(|block| block.text().len()).sum::<usize>() * 3 > whole;
    for block in notices.into_iter().chain(links.into_iter().filter(|_| !is_list)) {
        block.remove_from_parent();
    }
}

fn is_in(node: &NodeRef, names: &[&str]) -> bool {
    node.ancestors_it(None).any(|above| names.iter().any(|name| above.has_name(name)))
}

fn link_bytes(node: &NodeRef) -> usize {
    node.descendants_it()
        .filter(|below| below.has_name("a"))
        .map(|link| link.text().trim().len())
        .sum()
}

fn prose_bytes(node: &NodeRef) -> usize {
    let is_linked = |text: &NodeRef| text.ancestors_it(Some(3)).any(|above| above.has_name("a"));
    let runs = node.descendants_it().filter(|below| below.is_text() && !is_linked(below));
    runs.map(|text| text.text().trim().len()).filter(|bytes| *bytes >= PROSE_BYTES).sum()
}
