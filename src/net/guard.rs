//! Decides which addresses a link may reach, and opens the connections to them.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use http_acl::HttpAcl;
use http_body_util::Empty;
use hyper::{
    Request, Uri,
    header::{HOST, HeaderValue, PROXY_AUTHORIZATION},
};
use hyper_util::{
    client::proxy::matcher::{Intercept, Matcher},
    rt::TokioIo,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_socks::tcp::Socks5Stream;
use url::{Host, Url};

use super::Hosts;
use crate::{
    config::Allowed,
    domain::{Cause, Failure},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub enum Connection {
    ToSite(Box<dyn Stream>),
    /// To the operator's HTTP proxy, which wants plain requests with their whole address.
    ToProxy(Box<dyn Stream>, Option<HeaderValue>),
}

pub struct Guard {
    allowed: Vec<Allowed>,
    public: HttpAcl,
    proxies: Matcher,
    /// For a skill's script, which may reach no others.
    only: Option<Hosts>,
}

impl Guard {
    /// Uses the operator's proxy, from `HTTPS_PROXY` and its kin.
    pub fn new(allowed: Vec<Allowed>) -> Self {
        let public = HttpAcl::builder().ip_acl_default(true).build();
        Self { allowed, public, proxies: Matcher::from_env(), only: None }
    }

    pub fn only(self, hosts: Hosts) -> Self {
        Self { only: Some(hosts), ..self }
    }

    /// Connects to the very addresses that were checked, so a second DNS answer cannot differ.
    pub async fn connect(&self, target: &Url) -> Result<Connection, Failure> {
        let (host, port) = endpoint_of(target)?;
        // Before the name is looked up, which could itself carry data out.
        if self.only.as_ref().is_some_and(|only| !only.has(&host.to_string(), port)) {
            return Err(Cause::Script.with(format!("{host}:{port} is not among its hosts")));
        }
        let connect = async {
            let proxy =
                self.proxies.intercept(&target[..url::Position::BeforePath].parse::<Uri>()?);
            let addresses = match &host {
                Host::Domain(name) => tokio::net::lookup_host((name.as_str(), port))
                    .await
                    .map(Vec::from_iter)
                    .unwrap_or_default(),
                Host::Ipv4(ip) => vec![(*ip, port).into()],
                Host::Ipv6(ip) => vec![(*ip, port).into()],
            };
            self.check(&host, port, &addresses, proxy.is_some())?;
            match proxy {
                Some(proxy) => through(&proxy, target.scheme(), &format!("{host}:{port}"))
                    .await
                    .context("through the proxy"),
                None => Ok(Connection::ToSite(Box::new(dial(&addresses).await?))),
            }
        };
        let result = tokio::time::timeout(CONNECT_TIMEOUT, connect).await.context("no answer");
        result.flatten().map_err(|error| {
            Failure::classify(&error.context(host.to_string()), Cause::Unreachable)
        })
    }

    fn check(
        &self,
        host: &Host,
        port: u16,
        addresses: &[SocketAddr],
        proxied: bool,
    ) -> Result<(), Failure> {
        let name = host.to_string();
        if self.allowed.contains(&Allowed::Endpoint { host: name.clone(), port }) {
            return Ok(());
        }
        let is_domain = matches!(host, Host::Domain(_));
        let permitted = |ip: IpAddr| {
            self.public.is_ip_allowed(&ip).is_allowed()
                || self
                    .allowed
                    .iter()
                    .any(|entry| matches!(entry, Allowed::Range(range) if range.contains(&ip)))
                || (proxied && is_domain && is_placeholder(ip))
        };
        // Behind a proxy this machine may have no DNS, so the name alone has to be judged.
        let refused = if addresses.is_empty() && proxied {
            is_local_name(&name)
        } else {
            !addresses.iter().all(|address| permitted(address.ip()))
        };
        if refused {
            Err(Cause::PrivateAddress.with(format!("{name}:{port}")))
        } else if addresses.is_empty() && !proxied {
            Err(Cause::UnknownHost.with(name))
        } else {
            Ok(())
        }
    }
}

pub fn endpoint_of(url: &Url) -> Result<(Host, u16), Failure> {
    match (url.scheme(), url.host(), url.port_or_known_default()) {
        ("http" | "https", Some(host), Some(port)) => Ok((host.to_owned(), port)),
        (scheme, ..) => Err(Cause::UnsupportedScheme.with(scheme)),
    }
}

/// Proxies such as Clash answer every DNS query from 198.18.0.0/15 and resolve the name later.
fn is_placeholder(ip: IpAddr) -> bool {
    matches!(ip, IpAddr::V4(ip) if matches!(ip.octets(), [198, 18 | 19, ..]))
}

fn is_local_name(name: &str) -> bool {
    let local = ["localhost", "local", "localdomain", "internal", "lan", "home", "corp", "arpa"];
    name.trim_end_matches('.').rsplit_once('.').is_none_or(|(_, ending)| local.contains(&ending))
}

/// Tries the addresses a moment apart, so that a dead IPv6 route does not use up the time.
async fn dial(addresses: &[SocketAddr]) -> Result<TcpStream> {
    anyhow::ensure!(!addresses.is_empty(), "the name has no address");
    let attempts = (0..).zip(addresses).map(|(place, address)| {
        Box::pin(async move {
            tokio::time::sleep(Duration::from_millis(250) * place).await;
            TcpStream::connect(address).await
        })
    });
    let (stream, _) = futures::future::select_ok(attempts).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn through(proxy: &Intercept, scheme: &str, authority: &str) -> Result<Connection> {
    let is_socks = match proxy.uri().scheme_str() {
        Some("http") => false,
        Some("socks5" | "socks5h") => true,
        _ => {
            bail!(Cause::Settings.with("the proxy's address must start with http:// or socks5://"))
        }
    };
    let port = proxy.uri().port_u16().unwrap_or(if is_socks { 1080 } else { 80 });
    let stream =
        TcpStream::connect(format!("{}:{port}", proxy.uri().host().unwrap_or_default())).await?;
    if is_socks {
        return Ok(Connection::ToSite(Box::new(match proxy.raw_auth() {
            Some((user, password)) => {
                Socks5Stream::connect_with_password_and_socket(stream, authority, user, password)
                    .await?
            }
            None => Socks5Stream::connect_with_socket(stream, authority).await?,
        })));
    }
    if scheme == "http" {
        return Ok(Connection::ToProxy(Box::new(stream), proxy.basic_auth().cloned()));
    }
    let mut request =
        Request::connect(authority).header(HOST, authority).body(Empty::<Bytes>::new())?;
    request
        .headers_mut()
        .extend(proxy.basic_auth().map(|login| (PROXY_AUTHORIZATION, login.clone())));
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await?;
    anyhow::ensure!(response.status().is_success(), "HTTP {}", response.status());
    Ok(Connection::ToSite(Box::new(TokioIo::new(hyper::upgrade::on(response).await?))))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges a link as if DNS had given these answers. Nothing is dialled.
    fn verdict(allowed: &[&str], link: &str, answers: &[&str], proxied: bool) -> Result<(), Cause> {
        let guard = Guard::new(allowed.iter().map(|entry| entry.parse().unwrap()).collect());
        let (host, port) = endpoint_of(&link.parse().unwrap()).map_err(|failure| failure.cause)?;
        let answers: Vec<SocketAddr> =
            answers.iter().map(|ip| (ip.parse::<IpAddr>().unwrap(), port).into()).collect();
        guard.check(&host, port, &answers, proxied).map_err(|failure| failure.cause)
    }

    #[test]
    fn one_private_answer_is_enough_to_refuse() {
        for private in [
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.169.254",
            "100.64.0.1",
            "0.0.0.0",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ] {
            for proxied in [false, true] {
                let refusal = verdict(&[], "https://a.example", &["8.8.8.8", private], proxied);
                assert_eq!(refusal, Err(Cause::PrivateAddress), "{private}");
            }
        }
        assert_eq!(
            verdict(&[], "https://a.example:8443", &["8.8.8.8", "2001:4860:4860::8888"], false),
            Ok(())
        );
    }

    #[test]
    fn the_allow_list_opens_one_port_or_one_range() {
        assert_eq!(verdict(&["NAS.lan:8080"], "http://nas.lan:8080", &["10.0.0.2"], false), Ok(()));
        assert_eq!(
            verdict(&["nas.lan:8080"], "http://nas.lan:22", &["10.0.0.2"], false),
            Err(Cause::PrivateAddress)
        );
        assert_eq!(verdict(&["198.18.0.0/15"], "http://a.example", &["198.19.0.2"], false), Ok(()));
    }

    #[test]
    fn a_proxy_may_resolve_public_names_only() {
        assert_eq!(verdict(&[], "https://a.example", &[], true), Ok(()));
        assert_eq!(verdict(&[], "https://a.example", &["198.18.0.9"], true), Ok(()));
        assert_eq!(verdict(&[], "https://a.example", &[], false), Err(Cause::UnknownHost));
        for local in ["http://router", "http://metadata.cloud.internal.", "http://a.localhost"] {
            assert_eq!(verdict(&[], local, &[], true), Err(Cause::PrivateAddress));
        }
    }

    #[test]
    fn only_the_web_is_fetched() {
        assert_eq!(verdict(&[], "file:///etc/passwd", &[], false), Err(Cause::UnsupportedScheme));
        assert_eq!(
            verdict(&[], "ftp://a.example/", &["8.8.8.8"], false),
            Err(Cause::UnsupportedScheme)
        );
    }
}
