//! Keeping yt-dlp current, with the real pip and a package index of this test's.

use crate::support::{Krawl, Site, files::zip, internet::install_everything};

#[tokio::test]
async fn a_new_ytdlp_is_used_unless_it_does_not_start() {
    install_everything().await;
    let site = Site::start().await;
    let krawl = Krawl::new()
        .with_site(&site)
        .with("PIP_INDEX_URL", site.url("/simple"))
        .with("PIP_CONFIG_FILE", "/dev/null");
    let krawl = krawl.with_own_cache(&[
        "programs/yt-dlp/bin",
        "programs/yt-dlp/lib",
        "programs/yt-dlp/.complete",
    ]);
    let page = site.captioned_video("/watch");
    let publish = |version: &str, program: &str| {
        let (name, about) =
            (format!("yt_dlp-{version}-py3-none-any.whl"), format!("yt_dlp-{version}.dist-info"));
        let wheel = zip(&[
            ("yt_dlp/__init__.py", ""),
            ("yt_dlp/__main__.py", program),
            (
                &format!("{about}/METADATA"),
                &format!("Metadata-Version: 2.1\nName: yt-dlp\nVersion: {version}\n"),
            ),
            (
                &format!("{about}/WHEEL"),
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            ),
            (&format!("{about}/RECORD"), ""),
        ]);
        let address = site.file(&format!("/{name}"), "application/zip", wheel);
        site.page("/simple/yt-dlp", "", &format!("<a href='{address}'>{name}</a>"));
    };
    let a_day_passes = || {
        let stamp =
            std::fs::File::open(krawl.folder.path().join("cache/programs/yt-dlp/releases/current"));
        stamp.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    };

    publish("2098.1.1", "import missing_module");
    let output = krawl.run(&["extract", &page]).await;
    assert!(
        output.stdout.contains("nearer eye") && output.stderr.contains("does not start"),
        "{}",
        output.stderr
    );

    publish(
        "2099.1.1",
        "import sys\nif '--list-extractors' not in sys.argv: sys.exit('ERROR: Private video')",
    );
    assert_eq!(krawl.errors(&["extract", &page]).await, ["none"], "it looks once a day");
    a_day_passes();
    assert_eq!(krawl.errors(&["extract", &page]).await, ["video_gone"]);
}
