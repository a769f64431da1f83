//! What a link points to, however it is spelt, and how to open it at a given second.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

const YOUTUBE: &[&str] = &["youtube.com", "youtu.be", "youtube-nocookie.com"];
const BILIBILI: &[&str] = &["bilibili.com"];
const SHORTENERS: &[&str] = &["b23.tv", "bili2233.cn", "xhslink.com", "xhslink.cn", "t.co"];
const TRACKING: &[&str] = &["fbclid", "gclid"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Equal for two links exactly when they are the same source.
    pub key: String,
    /// The address to fetch and to show.
    pub url: Url,
    /// Whether this is a page of a site that yt-dlp reads and that has no article.
    pub is_media_page: bool,
}

impl Identity {
    pub fn has_id(&self) -> bool {
        self.site_and_id().0 != "web"
    }

    /// The site's name and its id for the source. For a site that is not known, `web`.
    pub fn site_and_id(&self) -> (&str, &str) {
        self.key.split_once(':').unwrap_or_default()
    }
}

struct Site {
    name: &'static str,
    hosts: &'static [&'static str],
    /// Matched against the path and query. The first group that matches is the id.
    id: Regex,
    /// The one address for an id, for sites whose other spellings yt-dlp does not know.
    address: Option<&'static str>,
    is_media: bool,
}

static SITES: LazyLock<Vec<Site>> = LazyLock::new(|| {
    let text = |name, hosts: &'static [&'static str], id| Site {
        name,
        hosts,
        id: Regex::new(id).expect("a valid pattern"),
        address: None,
        is_media: false,
    };
    let media =
        |name, hosts, id, address| Site { address, is_media: true, ..text(name, hosts, id) };
    vec![
        media(
            "youtube",
            YOUTUBE,
            r"(?:[?&]v=|^/(?:shorts|live|embed)/)([0-9A-Za-z_-]{11})(?:$|[/?&])",
            Some("https://www.youtube.com/watch?v="),
        ),
        media(
            "youtube",
            &["youtu.be"],
            r"^/([0-9A-Za-z_-]{11})(?:$|[/?&])",
            Some("https://www.youtube.com/watch?v="),
        ),
        media(
            "douyin",
            &["douyin.com", "iesdouyin.com"],
            r"^.*[?&]modal_id=([0-9]+)|/(?:video|note|slides)/([0-9]+)",
            Some("https://www.douyin.com/video/"),
        ),
        media("tiktok", &["tiktok.com"], r"/(?:video|embed)/([0-9]+)", None),
        media("vimeo", &["vimeo.com"], r"^/(?:video/)?([0-9]+)", None),
        media("apple-podcasts", &["podcasts.apple.com"], r"[?&]i=([0-9]+)", None),
        media("x", &["x.com", "twitter.com"], r"/status/([0-9]+)", None),
        text(
            "xiaohongshu",
            &["xiaohongshu.com", "rednote.com"],
            r"/(?:explore|item|search_result|profile/[0-9a-f]+)/([0-9a-f]{24})",
        ),
        text("apple-show", &["podcasts.apple.com"], r"/id([0-9]+)"),
        text("xiaoyuzhou", &["xiaoyuzhoufm.com"], r"^/episode/([0-9a-f]{24})"),
        text("wechat", &["mp.weixin.qq.com"], r"^/s/([0-9A-Za-z_-]+)"),
        text("zhihu", &["zhihu.com"], r"/((?:answer|p|pin)/[0-9]+)"),
        text("arxiv", &["arxiv.org"], r"^/(?:abs|pdf|html)/((?:[a-z-]+/)?[0-9]+(?:\.[0-9]+)?)"),
    ]
});

pub fn identify(link: &Url) -> Identity {
    let url = without_tracking(link);
    bilibili(&url).or_else(|| listed_site(&url)).unwrap_or_else(|| Identity {
        key: wechat_key(&url).or_else(|| github_key(&url)).unwrap_or_else(|| general_key(&url)),
        // Playlists and channels have no id, and yt-dlp is what tells them apart.
        is_media_page: is_on(&url, YOUTUBE)
            || is_on(&url, &["space.bilibili.com"])
            || is_live_page(&url)
            || (is_on(&url, BILIBILI)
                && ["/bangumi/play/", "/list/", "/medialist/", "/audio/"]
                    .iter()
                    .any(|kind| url.path().starts_with(kind))),
        url,
    })
}

/// Whether this is a site whose links are all ASCII, and which people write with no scheme.
pub fn is_known_host(url: &Url) -> bool {
    is_on(url, SHORTENERS)
        || is_on(url, BILIBILI)
        || SITES.iter().any(|site| is_on(url, site.hosts))
}

/// A room or a channel's `/live` address, which never names one recording.
pub fn is_live_page(url: &Url) -> bool {
    is_on(url, &["live.bilibili.com", "live.douyin.com"])
        || (is_on(url, YOUTUBE) && url.path().trim_end_matches('/').ends_with("/live"))
}

/// A link without its password, which is for fetching it.
pub fn shown(link: &Url) -> String {
    let mut shown = link.clone();
    // Neither call can fail on a web address.
    let _ = (shown.set_username(""), shown.set_password(None));
    shown.into()
}

/// Whether this site has nothing to save but its posts, so that any other page is a notice.
pub fn has_only_posts(url: &Url) -> bool {
    is_on(
        url,
        &[
            "douyin.com",
            "iesdouyin.com",
            "xiaohongshu.com",
            "rednote.com",
            "mp.weixin.qq.com",
            "tiktok.com",
            "x.com",
            "twitter.com",
        ],
    )
}

/// The name by which people know a link's site.
pub fn name(link: &str) -> Option<String> {
    Some(Url::parse(link).ok()?.host_str()?.trim_start_matches("www.").to_owned())
}

/// Whether `link` is on a site that is named by its host, by one word of that, or in Chinese.
pub fn is_at(link: &str, site: &str) -> bool {
    let site = site.trim().to_lowercase();
    let name = match site.trim_start_matches("www.") {
        "b站" | "哔哩哔哩" => "bilibili",
        "抖音" => "douyin",
        "小红书" => "xiaohongshu",
        "知乎" => "zhihu",
        "小宇宙" => "xiaoyuzhoufm",
        "微信" | "公众号" | "wechat" => "weixin",
        "油管" => "youtube",
        other => other,
    };
    Url::parse(link).is_ok_and(|url| {
        format!(".{}.", url.host_str().unwrap_or_default()).contains(&format!(".{name}."))
    })
}

/// The address that opens `link` at a second, if there is one.
pub fn at_second(link: &str, direct_media: bool, seconds: f64) -> Option<String> {
    let mut url = Url::parse(link).ok()?;
    let seconds = seconds as u64;
    if direct_media {
        url.set_fragment(Some(&format!("t={seconds}")));
    } else if is_on(&url, YOUTUBE) {
        url.query_pairs_mut().append_pair("t", &format!("{seconds}s"));
    } else if is_on(&url, BILIBILI) {
        url.query_pairs_mut().append_pair("t", &seconds.to_string());
    } else if is_on(&url, &["vimeo.com"]) {
        url.set_fragment(Some(&format!("t={seconds}s")));
    } else {
        return None;
    }
    Some(url.into())
}

fn is_on(url: &Url, hosts: &[&str]) -> bool {
    let host = url.host_str().unwrap_or_default();
    hosts.iter().any(|known| {
        host.strip_suffix(known).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    })
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn path_and_query(url: &Url) -> &str {
    &url[url::Position::BeforePath..url::Position::AfterQuery]
}

fn listed_site(url: &Url) -> Option<Identity> {
    SITES.iter().filter(|site| is_on(url, site.hosts)).find_map(|site| {
        let groups = site.id.captures(path_and_query(url))?;
        let id = groups.iter().skip(1).flatten().next()?.as_str();
        let address = site.address.and_then(|prefix| Url::parse(&format!("{prefix}{id}")).ok());
        Some(Identity {
            key: format!("{}:{id}", site.name),
            url: address.unwrap_or_else(|| url.clone()),
            is_media_page: site.is_media,
        })
    })
}

fn bilibili(url: &Url) -> Option<Identity> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:/video/|[?&]bvid=)(BV1[0-9A-Za-z]{9}|av[0-9]+)").expect("a valid pattern")
    });
    let id = ID.captures(path_and_query(url)).filter(|_| is_on(url, BILIBILI))?.get(1)?.as_str();
    let number =
        id.strip_prefix("av").map_or_else(|| av_number(id), |digits| digits.parse().ok())?;
    let part: Option<u32> =
        parameter(url, "p").and_then(|part| part.parse().ok()).filter(|part| *part > 0);
    // With no part named, the link stands for all of them.
    let query = part.map(|part| format!("?p={part}")).unwrap_or_default();
    Some(Identity {
        key: format!("bilibili:{number}:{}", part.unwrap_or(1)),
        url: Url::parse(&format!("https://www.bilibili.com/video/{id}{query}")).ok()?,
        is_media_page: true,
    })
}

/// A BV id is the video's av number, masked, in base 58, with its digits shuffled.
fn av_number(bv: &str) -> Option<u64> {
    const DIGITS: &str = "FcwAPNKTMug3GV5Lj7EJnHpWsx4tb8haYeviqBz6rkCy12mUSDQX9RdoZf";
    let shuffled = bv.strip_prefix("BV1")?.as_bytes();
    let masked = [6, 4, 2, 3, 1, 5, 0, 7, 8].into_iter().try_fold(0, |number, place| {
        Some(number * 58 + DIGITS.find(char::from(*shuffled.get(place)?))? as u64)
    })?;
    Some((masked & ((1 << 51) - 1)) ^ 23_442_827_791_579)
}

fn wechat_key(url: &Url) -> Option<String> {
    let [account, push, article] = ["__biz", "mid", "idx"].map(|name| parameter(url, name));
    is_on(url, &["mp.weixin.qq.com"])
        .then_some(format!("wechat:{}:{}:{}", account?, push?, article?))
}

fn github_key(url: &Url) -> Option<String> {
    let path = url.path().trim_matches('/').trim_end_matches(".git").to_lowercase();
    let is_own_page =
        ["topics/", "orgs/", "features/", "collections/", "marketplace/", "sponsors/", "trending/"]
            .iter()
            .any(|own| path.starts_with(own));
    (url.host_str() == Some("github.com") && path.split('/').count() == 2 && !is_own_page)
        .then(|| format!("github:{path}"))
}

fn general_key(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default().trim_start_matches("www.");
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    let path = percent_encoding::percent_decode_str(url.path().trim_end_matches('/'));
    let mut query: Vec<&str> = url.query().unwrap_or_default().split('&').collect();
    query.sort_unstable();
    let path =
        percent_encoding::percent_encode(&path.collect::<Vec<u8>>(), percent_encoding::CONTROLS)
            .to_string();
    format!("web:{host}{port}{path}?{}#{}", query.join("&"), url.fragment().unwrap_or_default())
}

/// Drops tracking parameters and plain anchors. The rest keeps its bytes, as it may be signed.
fn without_tracking(link: &Url) -> Url {
    let is_tracking = |pair: &str| {
        pair.starts_with("utm_") || TRACKING.contains(&pair.split('=').next().unwrap_or(pair))
    };
    let pairs = link.query().unwrap_or_default().split('&');
    let query =
        pairs.filter(|pair| !pair.is_empty() && !is_tracking(pair)).collect::<Vec<_>>().join("&");
    let mut url = link.clone();
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    url.set_fragment(link.fragment().filter(|fragment| fragment.starts_with(['/', '!'])));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(link: &str) -> Identity {
        identify(&link.parse().unwrap())
    }

    #[test]
    fn spellings_of_one_source_share_a_key_that_no_other_has() {
        let sources: &[&[&str]] = &[
            &[
                "https://example.org/a",
                "http://www.example.org/a/",
                "https://example.org/%61?utm_source=x#top",
            ],
            &["https://example.org/a?id=2&x=1", "https://example.org/a?x=1&fbclid=z&id=2"],
            &["https://example.org/a#/route"],
            &[
                "https://youtu.be/abcdefghij_?t=4",
                "https://m.youtube.com/watch?list=L&v=abcdefghij_",
            ],
            &["https://youtube.com.example.org/watch?v=abcdefghij_"],
            &[
                "https://m.bilibili.com/video/BV17x411w7KC?p=1",
                "https://www.bilibili.com/video/av170001",
            ],
            &["https://www.bilibili.com/video/BV17x411w7KC?p=2"],
            &[
                "https://www.douyin.com/video/1?modal_id=2",
                "https://www.iesdouyin.com/share/video/2/",
            ],
        ];
        let keyed = sources
            .iter()
            .enumerate()
            .flat_map(|(n, links)| links.iter().map(move |link| (n, identity(link).key)));
        for (a, key_a) in keyed.clone() {
            for (b, key_b) in keyed.clone() {
                assert_eq!(a == b, key_a == key_b, "{key_a} and {key_b}");
            }
        }
    }

    #[test]
    fn a_link_opens_at_its_second() {
        let at = |link, direct| at_second(identity(link).url.as_str(), direct, 90.7);
        assert_eq!(
            at("https://youtu.be/abcdefghij_?t=4", false).unwrap(),
            "https://www.youtube.com/watch?v=abcdefghij_&t=90s"
        );
        assert_eq!(
            at("https://m.bilibili.com/video/BV17x411w7KC?t=3&p=2", false).unwrap(),
            "https://www.bilibili.com/video/BV17x411w7KC?p=2&t=90"
        );
        assert_eq!(
            at("https://example.org/a.mp3", true).unwrap(),
            "https://example.org/a.mp3#t=90"
        );
        assert_eq!(at("https://example.org/watch", false), None);
    }
}
