//! The platforms' own hosts, on loopback: a proxy that ends each tunnel at a [`Site`].

use std::{net::SocketAddr, ops::Deref, sync::Arc};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::OnceCell,
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use super::{Krawl, RECORDING, Site, files};

const DOMAINS: [&str; 18] = [
    "coze.cn",
    "douyin.com",
    "iesdouyin.com",
    "bytedance.com",
    "snssdk.com",
    "weixin.qq.com",
    "xiaohongshu.com",
    "xhslink.com",
    "zhihu.com",
    "bilibili.com",
    "fxtwitter.com",
    "xiaoyuzhoufm.com",
    "apple.com",
    "arxiv.org",
    "github.com",
    "youtube.com",
    "cdn.invalid",
    "qpic.cn",
];

pub struct Internet {
    site: Site,
    tunnels: SocketAddr,
    authority: String,
}

impl Deref for Internet {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Internet {
    pub async fn start() -> Self {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        (authority.is_ca, authority.key_usages) =
            (IsCa::Ca(BasicConstraints::Unconstrained), vec![KeyUsagePurpose::KeyCertSign]);
        let authority =
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let names: Vec<String> =
            DOMAINS.iter().flat_map(|domain| [domain.to_string(), format!("*.{domain}")]).collect();
        let (mut server, key) =
            (CertificateParams::new(names).unwrap(), KeyPair::generate().unwrap());
        server.use_authority_key_identifier_extension = true;
        let chain = vec![server.signed_by(&key, &authority).unwrap().der().clone()];
        let tls = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())
            .unwrap();

        let (site, listener) =
            (Site::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
        let tunnels = listener.local_addr().unwrap();
        tokio::spawn(
            axum::serve(Tunnels(listener, Arc::new(tls).into()), site.router.clone()).into_future(),
        );
        Self { site, tunnels, authority: authority.pem() }
    }

    /// A Krawl whose every link leads here. Nothing can be installed from here, so that is done first.
    pub async fn krawl(&self) -> Krawl {
        install_everything().await;
        let krawl = Krawl::new().with_site(self);
        let authority = krawl.write("authority.pem", &self.authority);
        let (secure, plain) =
            (format!("http://{}", self.tunnels), format!("http://{}", self.address));
        let proxies = [
            ("HTTPS_PROXY", &secure),
            ("https_proxy", &secure),
            ("HTTP_PROXY", &plain),
            ("http_proxy", &plain),
        ];
        (proxies.into_iter().fold(krawl, |krawl, (name, proxy)| krawl.with(name, proxy)))
            .with("NO_PROXY", "")
            .with("SSL_CERT_FILE", authority.display())
    }
}

pub async fn install_everything() {
    static DONE: OnceCell<()> = OnceCell::const_new();
    let install = async || {
        let site = Site::start().await;
        let krawl = Krawl::new().with_site(&site);
        krawl.write("a.ogg", RECORDING);
        krawl.write("a.pdf", files::pdf(&["A page."], ""));
        assert_eq!(
            krawl.errors(&["save", "a.ogg", "a.pdf", &site.captioned_video("/watch")]).await,
            ["none"; 3]
        );
    };
    DONE.get_or_init(install).await;
}

struct Tunnels(TcpListener, TlsAcceptor);

impl axum::serve::Listener for Tunnels {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let open = async {
                let (mut stream, client) = self.0.accept().await?;
                let mut request = Vec::new();
                while !request.ends_with(b"\r\n\r\n") {
                    request.push(stream.read_u8().await?);
                }
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                std::io::Result::Ok((self.1.accept(stream).await?, client))
            };
            if let Ok(opened) = open.await {
                return opened;
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
