//! The operator's cookies for one site, from a file in the Netscape format.

use url::Url;

struct Cookie {
    /// Without its leading dot.
    domain: String,
    with_subdomains: bool,
    path: String,
    secure: bool,
    expires: String,
    name: String,
    value: String,
}

pub struct Cookies(Vec<Cookie>);

impl Cookies {
    /// Those of the file that belong to the site of `link`, if there are any.
    pub fn for_site(file: &str, link: &Url) -> Option<Self> {
        let read = |line: &str| {
            let fields: Vec<&str> = line.trim_start_matches("#HttpOnly_").split('\t').collect();
            let [domain, subdomains, path, secure, expires, name, value] = fields[..] else {
                return None;
            };
            Some(Cookie {
                with_subdomains: subdomains == "TRUE" || domain.starts_with('.'),
                domain: domain.trim_start_matches('.').to_lowercase(),
                path: path.into(),
                secure: secure == "TRUE",
                expires: expires.into(),
                name: name.into(),
                value: value.into(),
            })
        };
        let site = super::site_of(link);
        let cookies: Vec<Cookie> = file
            .lines()
            .filter_map(read)
            .filter(|cookie| is_within(&cookie.domain, site))
            .collect();
        (!cookies.is_empty()).then_some(Self(cookies))
    }

    /// The `Cookie` header for an address, which is empty on any other site.
    pub fn header(&self, url: &Url) -> String {
        let host = url.host_str().unwrap_or_default();
        let applies = |cookie: &&Cookie| {
            (host == cookie.domain || (cookie.with_subdomains && is_within(host, &cookie.domain)))
                && url.path().starts_with(&cookie.path)
                && (!cookie.secure || url.scheme() == "https")
        };
        let pairs =
            self.0.iter().filter(applies).map(|cookie| format!("{}={}", cookie.name, cookie.value));
        pairs.collect::<Vec<_>>().join("; ")
    }

    pub fn to_file(&self) -> String {
        let flag = |is_set: bool| if is_set { "TRUE" } else { "FALSE" };
        let line =
            |Cookie { domain, with_subdomains, path, secure, expires, name, value }: &Cookie| {
                let dot = if *with_subdomains { "." } else { "" };
                let (subdomains, secure) = (flag(*with_subdomains), flag(*secure));
                format!(
                    "{dot}{domain}\t{subdomains}\t{path}\t{secure}\t{expires}\t{name}\t{value}\n"
                )
            };
        ["# Netscape HTTP Cookie File\n".into()]
            .into_iter()
            .chain(self.0.iter().map(line))
            .collect()
    }
}

fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_gets_its_own_cookies_and_no_others() {
        let file = "# comment\n#HttpOnly_.one.com\tTRUE\t/\tTRUE\t0\ta\t1\r\nwww.one.com\tFALSE\t/x\tFALSE\t0\tb\t2\n.someone.com\tTRUE\t/\tFALSE\t0\tc\t3";
        let url = |link: &str| link.parse::<Url>().unwrap();
        let cookies = Cookies::for_site(file, &url("https://m.one.com/")).unwrap();
        let headers = [
            "https://www.one.com/x",
            "http://www.one.com/",
            "https://api.one.com/x",
            "https://someone.com/",
        ];
        assert_eq!(headers.map(|link| cookies.header(&url(link))), ["a=1; b=2", "", "a=1", ""]);
        assert!(
            !cookies.to_file().contains("someone")
                && Cookies::for_site(file, &url("https://two.com/")).is_none()
        );
    }
}
