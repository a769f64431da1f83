//! A client of the web pages and the API, which follows no redirects.

use reqwest::{Method, RequestBuilder, Response, redirect::Policy};
use serde_json::Value;

use super::{Krawl, krawl::Serving};

#[derive(Clone)]
pub struct Client {
    pub origin: String,
    credential: Option<(&'static str, String)>,
}

pub fn code_in(link: &str) -> String {
    link.split_once("code=").unwrap().1.split_whitespace().next().unwrap().to_owned()
}

impl Client {
    pub fn stranger(serving: &Serving) -> Self {
        Self {
            origin: format!("http://{}", serving.greeting["listen"].as_str().unwrap()),
            credential: None,
        }
    }

    pub async fn signed_in(serving: &Serving, link: &str) -> Self {
        let stranger = Self::stranger(serving);
        let response = stranger.post("/sign-in", &[("code", &code_in(link))]).await;
        let cookie = response.headers()["set-cookie"].to_str().unwrap();
        assert!(cookie.contains("HttpOnly; SameSite=Lax"));
        Self { credential: Some(("cookie", cookie.split(';').next().unwrap().into())), ..stranger }
    }

    pub async fn operator(krawl: &Krawl, serving: &Serving) -> Self {
        Self::signed_in(serving, krawl.row(&["web"]).await["link"].as_str().unwrap()).await
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self {
            origin: self.origin.clone(),
            credential: Some(("authorization", format!("Bearer {token}"))),
        }
    }

    /// Makes a token on the library's page.
    pub async fn make_token(&self, library: i64, fields: &[(&str, &str)]) -> Self {
        let page = self.post(&format!("/l/{library}/tokens"), fields).await.text().await.unwrap();
        self.with_token(&dom_query::Document::from(page).select(".banner code").text())
    }

    /// With no `Origin`.
    pub fn bare(&self, method: &str, path: &str) -> RequestBuilder {
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_built_in_root_certs(false)
            .redirect(Policy::none())
            .build()
            .unwrap();
        let request = client.request(
            Method::from_bytes(method.as_bytes()).unwrap(),
            format!("{}{path}", self.origin),
        );
        self.credential.iter().fold(request, |request, (name, value)| request.header(*name, value))
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.bare(method, path).header("origin", &self.origin)
    }

    pub async fn status(&self, method: &str, path: &str) -> u16 {
        self.request(method, path).send().await.unwrap().status().as_u16()
    }

    pub async fn get(&self, path: &str) -> String {
        let response = self.request("GET", path).send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert_eq!(status, 200, "{path}: {}", text.split("</style>").last().unwrap());
        text
    }

    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        self.request("POST", path).form(fields).send().await.unwrap()
    }

    pub async fn upload(&self, path: &str, name: &str, contents: impl Into<Vec<u8>>) -> Response {
        let file = reqwest::multipart::Part::bytes(contents.into()).file_name(name.to_owned());
        self.request("POST", path)
            .multipart(reqwest::multipart::Form::new().part("file", file))
            .send()
            .await
            .unwrap()
    }

    pub async fn json(&self, method: &str, path: &str, body: Value) -> Value {
        self.bare(method, path).json(&body).send().await.unwrap().json().await.unwrap()
    }

    /// The words of the page that a response leads to, once its work has ended.
    pub async fn follow(&self, response: Response) -> String {
        assert_eq!(response.status(), 303, "{}", words_of(&response.text().await.unwrap()));
        loop {
            let page = dom_query::Document::from(
                self.get(response.headers()["location"].to_str().unwrap()).await,
            );
            if !page.select("[data-poll]").exists() {
                return page.select("main").text().to_string();
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    }
}

pub fn words_of(page: &str) -> String {
    dom_query::Document::from(page).select("main").text().to_string()
}
