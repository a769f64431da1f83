pub mod browser;
pub mod discord;
pub mod files;
pub mod internet;
pub mod krawl;
pub mod messenger;
pub mod model;
pub mod site;
pub mod team;
pub mod telegram;

use std::{net::SocketAddr, time::Duration};

pub use browser::Client;
pub use discord::FakeDiscord;
pub use internet::Internet;
pub use krawl::Krawl;
pub use model::{FakeModel, Protocol, Say};
pub use site::Site;
pub use team::Team;
pub use telegram::FakeTelegram;

/// Long enough for a first run to install programs and a model.
pub const PATIENCE: Duration = Duration::from_secs(600);

pub const RECORDING: &[u8] = include_bytes!("../fixtures/lighting.ogg");

/// Serves on a loopback port until the test's runtime ends.
pub async fn listen(router: axum::Router) -> SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let router = router.layer(axum::extract::DefaultBodyLimit::disable());
    tokio::spawn(async { axum::serve(listener, router).await });
    address
}

/// Set low, `KRAWL_TEST_SECONDS` makes a test that waits in vain fail soon.
pub fn patience() -> Duration {
    std::env::var("KRAWL_TEST_SECONDS")
        .map_or(PATIENCE, |seconds| Duration::from_secs(seconds.parse().unwrap()))
}

pub async fn eventually<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    within(patience(), probe).await.unwrap_or_else(|| panic!("timed out waiting for {what}"))
}

async fn within<T>(patience: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let wait = async {
        loop {
            if let Some(found) = probe() {
                return found;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(patience, wait).await.ok()
}

/// A port on which nothing listens, for as long as the socket is kept.
pub fn closed_port() -> (tokio::net::TcpSocket, SocketAddr) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// Subtitles with a line every ten seconds.
pub fn subtitles(lines: &[&str]) -> String {
    let cue = |(line, n): (&&str, u32)| {
        format!("00:{:02}:{}0,000 --> 00:{0:02}:{1}5,000\n{line}\n\n", n / 6, n % 6)
    };
    lines.iter().zip(0..).map(cue).collect()
}

/// A port that takes connections and never answers, for as long as the listener is kept.
pub async fn silent_port() -> (tokio::net::TcpListener, SocketAddr) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}
