//! Links that are opened only on request. Opening one may use it up, join something, or bring
//! back what only its holder should see.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::{pattern, sites};

/// Matched against `host/path`, in lower case.
static PLACES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        # Meetings, and invitations to chats.
          ^(?:[^/]+\.)? (?: zoom\.(?:us|com|com\.cn) | zoomgov\.com | meet\.google\.com | webex\.com | whereby\.com
              | teams\.(?:microsoft|live)\.com | meet\.jit\.si | meeting\.tencent\.com | voovmeeting\.com
              | vc\.(?:feishu\.cn|larksuite\.com) | meeting\.dingtalk\.com | facetime\.apple\.com | gotomeet\.me
              | calendly\.com | discord\.gg | chat\.whatsapp\.com | wa\.me | signal\.(?:group|me) | join\.(?:slack|skype)\.com
              | qm\.qq\.com | jq\.qq\.com | weixin\.qq\.com/g | applink\.feishu\.cn | qr\.dingtalk\.com
        # One-time secrets, and addresses that are keys.
              | onetimesecret\.com | privnote\.com | pwpush\.com | send\.bitwarden\.com | share\.1password\.com
              | hooks\.slack\.com | api\.telegram\.org ) /
        | ^(?:t|telegram)\.me/(?:\+|%2b|joinchat/|addlist/|c/|[^/]+bot/?$)
        | ^(?:[^/]+\.)?discord(?:app)?\.com/(?:api|channels)/
        | ^(?:accounts?|auth|login|signin|sso|passport|id|meet|meeting)\.[^/]+\.[^/]+/
        | / (?: log-?_?(?:in|on|out) | sign-?_?(?:in|up|out) | oauth2? | auth | authori[sz]e | sso | saml2? | magic(?:[-_]?link)?
              | verify(?:[-_]email)? | verification | confirm(?:ation|[-_]email)? | activate | unsubscribe | invites?
              | invitations? | accept[-_]invit\w+ | join | (?:reset|forgot)(?:[-_]?password)? | password[-_]?reset )
          (?:\.\w+)? (?:/|$)",
    )
});

/// The names of parameters that carry a credential.
static KEYS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?: token | secret | passw(?:or)?d | passcode | signature | credentials? | ticket | api[-_]?key | access[-_]?key(?:id)? )$
        | ^(?: key | rlkey | auth(?:[-_]?key)? | code | otp | pwd | pass | sig | jwt | sid | session(?:[-_]?id)? | invit\w+ )$",
    )
});

pub fn is_sensitive(link: &Url) -> bool {
    if !link.username().is_empty() || link.password().is_some() {
        return true;
    }
    // Public posts on these sites are shared with tokens that grant nothing.
    if sites::identify(link).site_and_id().0 != "web" {
        return false;
    }
    let fragment = link.fragment().unwrap_or_default();
    let (route, fragment_query) = fragment.split_once('?').unwrap_or(("", fragment));
    let place = format!("{}{}{route}", link.host_str().unwrap_or_default(), link.path());
    let mut parameters =
        link.query_pairs().chain(url::form_urlencoded::parse(fragment_query.as_bytes()));
    PLACES.is_match(&place.to_lowercase())
        || parameters.any(|(name, value)| {
            (KEYS.is_match(&name) && !value.is_empty()) || value.starts_with("eyJ")
        })
}

/// An animation that is posted as a reaction.
pub fn is_gif(link: &Url) -> bool {
    link.path().ends_with(".gif")
        || ["tenor.com", "giphy.com", "klipy.com"]
            .iter()
            .any(|site| sites::is_at(link.as_str(), site))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(address: &str) -> bool {
        is_sensitive(&format!("https://{address}").parse().unwrap())
    }

    #[test]
    fn links_that_let_someone_in_are_sensitive() {
        for address in [
            "us02web.zoom.us/j/123",
            "meeting.tencent.com/dm/abc",
            "t.me/+AbCd",
            "t.me/some_bot?start=abc",
            "discord.com/invite/abc",
            "example.org/users/Sign_In",
            "example.org/login.php?next=/",
            "app.example.org/#/reset-password?u=1",
            "example.org/cb#access_token=abc",
            "me:secret@example.org/a",
            "bucket.example.org/a.pdf?X-Amz-Signature=abc",
            "pan.baidu.com/s/1abc?pwd=abcd",
            "example.org/go?t=eyJhbGciOi.abc.def",
        ] {
            assert!(judge(address), "{address}");
        }
    }

    #[test]
    fn public_pages_are_not() {
        for address in [
            "example.org/blog/how-to-join-two-clips",
            "example.org/author/login-screens?page=2#token",
            "t.me/somechannel/12",
            "www.xiaohongshu.com/explore/64f0a1b2c3d4e5f6a7b8c9d0?xsec_token=abc",
            "mp.weixin.qq.com/s?__biz=a&mid=1&idx=1&sn=b&key=c&pass_ticket=d",
            "github.com/example/auth",
            "www.youtube.com/watch?v=abcdefghijk&si=abc",
        ] {
            assert!(!judge(address), "{address}");
        }
    }
}
