//! The guard and the limits, against this test's own loopback servers.

use axum::{http::StatusCode, response::IntoResponse};

use crate::support::{Krawl, RECORDING, Site, closed_port};

#[tokio::test]
async fn no_link_redirect_or_player_reaches_a_private_address() {
    let (site, private) = (Site::start().await, Site::start().await);
    let secret = private.file("/secret.ogg", "audio/ogg", RECORDING);
    let port = private.address.port();
    site.redirect("/moved.ogg", &secret);
    let links = [
        secret.clone(),
        format!("https://localhost:{port}/"),
        format!("http://2130706433:{port}/"),
        format!("http://[::ffff:127.0.0.1]:{port}/"),
        site.redirect("/hop", &secret),
        site.page("/player", "Player", &format!("<video src='{secret}'></video>")),
        site.page("/moved", "Player", "<video src='/moved.ogg'></video>"),
    ];
    let arguments: Vec<&str> =
        ["extract"].into_iter().chain(links.iter().map(String::as_str)).collect();
    let krawl = Krawl::new().with_site(&site);
    assert_eq!(krawl.errors(&arguments).await, ["private_address"; 7]);
    assert_eq!(
        krawl.errors(&["extract", &site.redirect("/file", "file:///dev/null")]).await,
        ["unsupported_scheme"]
    );
    assert_eq!(private.requests().len(), 0);
}

#[tokio::test]
async fn a_download_cannot_name_a_local_file() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let local = krawl.write("private.ogg", RECORDING);
    let playlist = format!("ffconcat version 1.0\nfile '{}'\n", local.display());
    assert_eq!(
        krawl.errors(&["extract", &site.file("/a.mp3", "audio/mpeg", playlist)]).await,
        ["unreadable_file"]
    );
}

#[tokio::test]
async fn each_way_a_link_can_fail_is_named() {
    let site = Site::start().await;
    let (_socket, closed) = closed_port();
    let krawl = Krawl::new()
        .with("KRAWL_FETCH_ALLOW", format!("{},{closed}", site.address))
        .with("KRAWL_MAX_PAGE_MB", 1)
        .with("KRAWL_MAX_RECORDING_HOURS", 0.005);
    let status = |path, code| {
        site.respond(path, move || StatusCode::from_u16(code).unwrap().into_response())
    };
    let endless = || {
        let body = axum::body::Body::from_stream(futures::stream::repeat_with(|| {
            std::io::Result::Ok("<p>more</p>".repeat(1000))
        }));
        ([("content-type", "text/html")], body).into_response()
    };
    let cases = [
        (site.url("/gone"), "dead_link"),
        (status("/forbidden", 403), "blocked"),
        (status("/busy", 429), "rate_limited"),
        (status("/broken", 503), "unreachable"),
        (format!("http://{closed}/"), "unreachable"),
        (site.redirect("/loop", "/loop"), "over_limit"),
        (site.respond("/endless", endless), "over_limit"),
        (site.file("/long.ogg", "audio/ogg", RECORDING), "over_limit"),
        (
            site.respond("/radio", || {
                ([("content-type", "audio/mpeg"), ("icy-name", "FM")], "").into_response()
            }),
            "live",
        ),
        (site.page("/deleted", "Deleted", "<video src='/deleted.mp4'></video>"), "video_gone"),
    ];
    let arguments: Vec<&str> =
        ["extract"].into_iter().chain(cases.iter().map(|(link, _)| link.as_str())).collect();
    assert_eq!(krawl.errors(&arguments).await, cases.each_ref().map(|(_, error_type)| *error_type));
    assert_eq!((site.hits("/gone"), site.hits("/broken"), site.hits("/loop")), (1, 3, 11));

    let _stalled = site.stall().await;
    assert_eq!(
        krawl.with("KRAWL_MAX_PAGE_SECONDS", 1).errors(&["extract", &site.url("/slow")]).await,
        ["over_limit"]
    );
}

#[tokio::test]
async fn pages_and_ytdlp_go_through_the_operators_proxy_and_krawls_own_servers_do_not() {
    let proxy = Site::start().await;
    proxy.captioned_video("/watch");
    // Installed first, as this proxy leads nowhere.
    let krawl = Krawl::new().with_site(&proxy);
    krawl.row(&["save", &proxy.url("/watch")]).await;
    let before = proxy.requests().len();

    let address = format!("http://user:pass@{}", proxy.address);
    let krawl = krawl
        .with("KRAWL_FETCH_ALLOW", "")
        .with("HTTP_PROXY", &address)
        .with("HTTPS_PROXY", &address);
    assert_eq!(krawl.row(&["save", "http://video.invalid/watch"]).await["origin"], "captions");
    assert_eq!(
        krawl.errors(&["save", "https://video.invalid/", &proxy.url("/other")]).await,
        ["unreachable", "private_address"]
    );
    let requests = proxy.requests().split_off(before);
    for (target, headers) in &requests {
        assert!(
            target.contains("video.invalid")
                && headers["proxy-authorization"] == "Basic dXNlcjpwYXNz",
            "{target}"
        );
    }
    for expected in ["http://video.invalid/lesson.vtt", "video.invalid:443"] {
        assert!(requests.iter().any(|(target, _)| target == expected), "{expected}");
    }
}
