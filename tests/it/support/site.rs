//! A web site on loopback. It also answers as an HTTP proxy, for any host.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::Request,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use tokio::sync::RwLock;

type Page = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

#[derive(Clone)]
pub struct Site {
    pub address: SocketAddr,
    state: Arc<State>,
    pub router: Router,
}

#[derive(Default)]
pub struct State {
    pages: Mutex<HashMap<String, Page>>,
    requests: Mutex<Vec<(String, HeaderMap)>>,
    open: Arc<RwLock<()>>,
}

impl Site {
    pub async fn start() -> Self {
        let state = Arc::new(State::default());
        let shared = Arc::clone(&state);
        let answer = async move |request: Request| {
            shared
                .requests
                .lock()
                .unwrap()
                .push((request.uri().to_string(), request.headers().clone()));
            let _open = shared.open.read().await;
            let page = shared
                .pages
                .lock()
                .unwrap()
                .get(request.uri().path().trim_end_matches('/'))
                .cloned();
            page.map_or(StatusCode::NOT_FOUND.into_response(), |page| page(&request))
        };
        let router = Router::new().fallback(answer);
        Self { address: super::listen(router.clone()).await, state, router }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Each of these returns the page's address.
    pub fn respond(
        &self,
        path: &str,
        page: impl Fn() -> Response + Send + Sync + 'static,
    ) -> String {
        self.answer(path, move |_| page())
    }

    pub fn answer(
        &self,
        path: &str,
        page: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> String {
        self.state.pages.lock().unwrap().insert(path.into(), Arc::new(page));
        self.url(path)
    }

    pub fn file(&self, path: &str, kind: &'static str, body: impl Into<Vec<u8>>) -> String {
        let body = body.into();
        self.respond(path, move || ([("content-type", kind)], body.clone()).into_response())
    }

    pub fn redirect(&self, path: &str, to: &str) -> String {
        let to = to.to_owned();
        self.respond(path, move || Redirect::temporary(&to).into_response())
    }

    pub fn page(&self, path: &str, title: &str, body: &str) -> String {
        let head = format!(
            "<title>{}</title><meta name=author content='Test Studio'>",
            html_escape::encode_text(title)
        );
        self.file(
            path,
            "text/html",
            format!("<!doctype html><html><head>{head}</head><body>{body}</body></html>"),
        )
    }

    pub fn article(&self, path: &str, title: &str, text: &str) -> String {
        let paragraphs: String =
            text.lines().map(|line| format!("<p>{}</p>", html_escape::encode_text(line))).collect();
        self.page(
            path,
            title,
            &format!("<nav><a href='/'>Home</a></nav><article>{paragraphs}</article>"),
        )
    }

    /// A page that plays the test recording, with captions that say something else.
    pub fn captioned_video(&self, path: &str) -> String {
        let captions = "WEBVTT\n\n00:01.000 --> 00:05.000\nThis lesson is about lenses.\n\n\
            00:12.000 --> 00:16.000\nA long lens flatters the face.\n\n01:15.500 --> 01:20.000\nFocus on the nearer eye.\n";
        self.file("/lesson.ogg", "video/ogg", super::RECORDING);
        self.file("/lesson.vtt", "text/vtt", captions);
        self.page(
            path,
            "Choosing a lens",
            "<video src='/lesson.ogg'><track kind=captions srclang=en src='/lesson.vtt'></video>",
        )
    }

    /// A podcast feed whose episodes are these titles, each with a transcript at `/TITLE.srt`.
    pub fn feed(&self, path: &str, episodes: &[&str]) -> String {
        let episode = |title: &&str| {
            let transcript = self.file(
                &format!("/{title}.srt"),
                "text/plain",
                super::subtitles(&["Hello.", &format!("This is about {title}.")]),
            );
            format!(
                "<item><title>{title}</title><guid>{title}</guid><enclosure url='{}'/><p:transcript type='application/srt' url='{transcript}'/></item>",
                self.url(&format!("/{title}.mp3"))
            )
        };
        let episodes: String = episodes.iter().map(episode).collect();
        self.file(
            path,
            "application/rss+xml",
            format!("<rss xmlns:p='p'><channel><title>The&nbsp;Show</title><link>?a&b</link>{episodes}</channel></rss>"),
        )
    }

    /// Requests wait until the guard is dropped.
    pub async fn stall(&self) -> impl Drop + use<> {
        Arc::clone(&self.state.open).write_owned().await
    }

    pub fn requests(&self) -> Vec<(String, HeaderMap)> {
        self.state.requests.lock().unwrap().clone()
    }

    pub fn hits(&self, path: &str) -> usize {
        self.requests().iter().filter(|(uri, _)| uri == path).count()
    }
}
