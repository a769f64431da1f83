//! The hosts that a skill has declared.

use url::Url;

use super::site_of;

pub struct Hosts(Vec<String>);

impl Hosts {
    /// `example.org`, `*.example.org`, `nas.lan:8080`, or `$NAME` for the site of a `named` address.
    pub fn new(declared: &[String], named: impl Iterator<Item = (String, Url)>) -> Self {
        let mut patterns: Vec<String> = declared.iter().map(|host| host.to_lowercase()).collect();
        for (_, url) in named.filter(|(name, _)| declared.contains(&format!("${name}"))) {
            let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
            patterns.extend(["", "*."].map(|start| format!("{start}{}{port}", site_of(&url))));
        }
        Self(patterns)
    }

    /// A host with no port stands for the web's two.
    pub fn has(&self, host: &str, port: u16) -> bool {
        let spellings =
            [Some(format!("{host}:{port}")), matches!(port, 80 | 443).then(|| host.to_owned())];
        let fits = |pattern: &String, given: &String| {
            pattern == given
                || pattern
                    .strip_prefix("*.")
                    .is_some_and(|site| given.ends_with(&format!(".{site}")))
        };
        spellings.iter().flatten().any(|given| self.0.iter().any(|pattern| fits(pattern, given)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_declared_is_reached() {
        let named = [("FEED", "webcal://p1.cal.com/a"), ("OTHER", "https://other.com")]
            .map(|(name, url)| (name.into(), url.parse().unwrap()));
        let hosts = Hosts::new(
            &["API.one.com", "*.two.com", "nas.lan:8080", "$FEED"].map(String::from),
            named.into_iter(),
        );
        for (host, port) in
            [("api.one.com", 443), ("a.b.two.com", 80), ("nas.lan", 8080), ("p2.cal.com", 443)]
        {
            assert!(hosts.has(host, port), "{host}");
        }
        for (host, port) in [
            ("api.one.com", 22),
            ("one.com", 443),
            ("eviltwo.com", 443),
            ("nas.lan", 80),
            ("other.com", 443),
        ] {
            assert!(!hosts.has(host, port), "{host}");
        }
    }
}
