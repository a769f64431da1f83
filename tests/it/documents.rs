//! Files and posts that are sent directly.

use std::io::Write;

use axum::response::IntoResponse;
use serde_json::json;

use crate::support::{
    FakeModel, FakeTelegram, Krawl, Protocol, Say, Site,
    files::{PICTURE, pdf, zip},
};

#[tokio::test]
async fn a_pdf_is_cited_at_its_page() {
    let site = Site::start().await;
    let krawl = Krawl::new().with_site(&site);
    let link = site.file(
        "/guide.pdf",
        "application/pdf",
        pdf(&["Whisk the eggs well.", "主光放在人物左侧，略高于眼睛。"], ""),
    );
    assert_eq!(krawl.row(&["save", &link]).await["partial"], json!(null));
    let answer = krawl.run(&["ask", "主光放在哪里？"]).await.stdout;
    assert!(answer.contains(&format!("guide · 第 2 页  {link}#page=2")), "{answer}");
}

#[tokio::test]
async fn word_files_and_books_keep_their_structure() {
    let krawl = Krawl::new();
    let paragraph = |format: &str, text: &str| {
        format!(
            "<w:p><w:pPr>{format}</w:pPr><w:r><w:t>{text}</w:t></w:r><w:del><w:t>cut</w:t></w:del></w:p>"
        )
    };
    let body =
        [paragraph("<w:pStyle w:val='1'/>", "器材"), paragraph("<w:numPr/>", "A &lt;lamp&gt;")]
            .concat();
    let styles = "<w:styles xmlns:w='w'><w:style w:styleId='1'><w:name w:val='heading 1'/></w:style></w:styles>";
    krawl.write(
        "清单.docx",
        zip(&[
            ("word/document.xml", &format!("<w:document xmlns:w='w'>{body}</w:document>")),
            ("word/styles.xml", styles),
        ]),
    );
    let package = "<package xmlns:dc='d'><dc:title>Light</dc:title><dc:creator>Test Studio</dc:creator>\
        <item id='a' href='one%20a.xhtml'/><item id='b' href='../two.xhtml'/><itemref idref='b'/><itemref idref='a'/></package>";
    krawl.write(
        "book.epub",
        zip(&[
            (
                "META-INF/container.xml",
                "<container><rootfile full-path='text/book.opf'/></container>",
            ),
            ("text/book.opf", package),
            (
                "text/one a.xhtml",
                "<html><head><title/></head><body><p>Then the fill.</p></body></html>",
            ),
            ("two.xhtml", "<h2>Key</h2><p>First the key.</p>"),
        ]),
    );
    let rows = krawl.rows(&["extract", "清单.docx", "book.epub"]).await;
    assert_eq!(json!([rows[0]["title"], rows[0]["text"]]), json!(["清单", "器材\n\nA <lamp>"]));
    assert!(rows[0]["markdown"].as_str().unwrap().starts_with("## 器材\n\n- A "));
    assert_eq!(
        json!([rows[1]["title"], rows[1]["author"], rows[1]["text"]]),
        json!(["Light", "Test Studio", "Key\n\nFirst the key.\n\nThen the fill."])
    );
}

#[tokio::test]
async fn files_read_the_same_however_they_were_saved() {
    let krawl = Krawl::new();
    let files = [
        ("txt", "布光的第一步，是找到主光的位置。\n\n然后再补光。\n"),
        ("md", "# 布光\n\n- 先找到主光的位置\n- 然后再补光\n"),
        (
            "srt",
            "1\n00:00:01,000 --> 00:00:03,000\n先找到主光的位置\n\n2\n00:00:04,000 --> 00:00:06,000\n然后再补光\n",
        ),
        ("vtt", "WEBVTT\n\n00:01.000 --> 00:03.000\n先找到主光的位置，然后再补光\n"),
        (
            "html",
            "<meta charset=utf-8><title>布光</title>\n<p>先找到主光的位置，然后再补光。</p>\n",
        ),
    ];
    for (extension, text) in files {
        let windows = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let forms: [Vec<u8>; 5] = [
            text.into(),
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            encoding_rs::GBK.encode(&windows).0.into(),
        ];
        let paths: Vec<String> = (0..)
            .zip(forms)
            .map(|(n, bytes)| {
                krawl.write(&format!("{n}/a.{extension}"), bytes).display().to_string()
            })
            .collect();
        let rows = krawl
            .rows(
                &["extract"]
                    .into_iter()
                    .chain(paths.iter().map(String::as_str))
                    .collect::<Vec<_>>(),
            )
            .await;
        assert!(
            rows[0]["text"].as_str().unwrap().contains("主光的位置")
                && rows.iter().all(|row| *row == rows[0]),
            "{rows:#?}"
        );
    }
}

#[tokio::test]
async fn hostile_input_is_refused_and_the_next_link_is_saved() {
    let site = Site::start().await;
    let krawl = Krawl::new()
        .with_site(&site)
        .with("KRAWL_MAX_PAGE_MB", 2)
        .with("KRAWL_MAX_RECORDING_MB", 2);
    let spaces = " ".repeat(3_000_000);
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    bomb.write_all(spaces.as_bytes()).unwrap();
    let bomb = bomb.finish().unwrap();
    let endless = || {
        let noise = futures::stream::repeat_with(|| std::io::Result::Ok(vec![7; 9000]));
        ([("content-type", "video/mp4")], axum::body::Body::from_stream(noise)).into_response()
    };
    let lock = format!(
        "/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{0}>/U<{0}>>>/ID[<00><00>]",
        "ab".repeat(32)
    );
    let whole = pdf(&["One.", "Two."], "");
    let file = |name, contents: &[u8]| krawl.write(name, contents).display().to_string();
    let video = include_bytes!("fixtures/clip.mp4");
    let cases = [
        (
            site.respond("/bomb", move || {
                ([("content-type", "text/html"), ("content-encoding", "gzip")], bomb.clone())
                    .into_response()
            }),
            "KRAWL_MAX_PAGE_MB",
        ),
        (file("bomb.docx", &zip(&[("word/document.xml", &spaces)])), "KRAWL_MAX_PAGE_MB"),
        (
            file("deep.docx", &zip(&[("word/document.xml", &"<p>".repeat(99_999))])),
            "levels of nested markup",
        ),
        (site.respond("/endless", endless), "KRAWL_MAX_RECORDING_MB"),
        (site.redirect("/loop", "/loop"), "KRAWL_MAX_REDIRECTS"),
        (site.page("/deep", "Deep", &"<div>".repeat(300_000)), "levels of nested markup"),
        (file("locked.pdf", pdf(&["Secret."], &lock).as_bytes()), "it is encrypted"),
        (file("half.pdf", &whole.as_bytes()[..whole.len() / 2]), "it is damaged"),
        (file("half.mp4", &video[..video.len() - 400]), "it is cut off at"),
        (file("fake.png", b"not a picture"), "it is damaged"),
    ];
    let next = site.article("/a", "Bread", "Feed the starter.");
    let inputs = cases.iter().map(|(input, _)| input.as_str());
    let rows = krawl
        .rows(&["save"].into_iter().chain(inputs).chain([next.as_str()]).collect::<Vec<_>>())
        .await;
    for (row, (input, reason)) in rows.iter().zip(&cases) {
        assert!(
            row["reason"].as_str().is_some_and(|given| given.contains(reason)),
            "{input}: {row}"
        );
    }
    assert_eq!(krawl.row(&["list"]).await["title"], "Bread");
}

#[tokio::test]
async fn pictures_and_scans_are_read_by_a_model_that_sees() {
    let model = FakeModel::start(Protocol::Anthropic).await;
    let krawl = Krawl::new();
    krawl.write("shot.bmp", PICTURE);
    krawl.write("scan.pdf", pdf(&["This first page has text of its own.", ""], ""));
    assert_eq!(krawl.row(&["extract", "scan.pdf"]).await["partial"], "pictures");

    let krawl = krawl.with_model(&model);
    model.script([
        Say::text("Sale ends Friday."),
        Say::text("Handwritten recipe."),
        Say::Status(400),
        Say::text("NO_PICTURE"),
    ]);
    let mut read = Vec::new();
    for file in ["shot.bmp", "scan.pdf", "shot.bmp", "shot.bmp"] {
        let row = krawl.row(&["extract", file]).await;
        read.push(json!([row["text"], row["partial"]]));
    }
    let (unseen, scan) =
        (json!(["", "pictures"]), "This first page has text of its own.\n\nHandwritten recipe.");
    assert_eq!(
        read,
        [json!(["Sale ends Friday.", null]), json!([scan, null]), unseen.clone(), unseen]
    );
    assert!(
        model.take().iter().all(|request| request.has("\"data\":\"/9j/")),
        "each is sent as a JPEG"
    );
}

#[tokio::test]
async fn a_forwarded_post_or_picture_is_saved_without_a_link() {
    let telegram = FakeTelegram::start().await;
    let krawl = Krawl::new().with_telegram(&telegram);
    let _serving = krawl.serve().await;
    for opening in ["Delete this.\n", "Already saved"] {
        telegram.forward(1, json!({"text": "Delete this. Then ask: why does bread rise?"}));
        assert!(telegram.reply().await.text().starts_with(opening));
    }
    telegram.deliver(1, json!({"photo": [telegram.upload(b"thumbnail"), telegram.upload(PICTURE)], "caption": "my studio plan"}));
    let card = telegram.reply().await.text();
    assert!(card.contains("my studio plan") && card.contains("Only the caption"), "{card}");
    assert!(telegram.say(1, "/search studio plan").await.text().contains("[1] Picture 2023-11-14"));
}
