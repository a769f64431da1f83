//! Small documents, made on the spot.

use std::io::{Cursor, Write};

/// Two pixels, as a bitmap.
pub const PICTURE: &[u8] = b"BM\x3e\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\x02\0\0\0\x01\0\0\0\x01\0\x18\0\0\0\0\0\x08\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\0\0\0\xff\0\0\0";

/// A PDF with a line on each page, in a Chinese font that is not embedded. An empty line makes a
/// page that is one picture. `trailer` is added to its trailer.
pub fn pdf(pages: &[&str], trailer: &str) -> String {
    let kids: Vec<String> = (0..pages.len()).map(|n| format!("{} 0 R", 4 + 2 * n)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{}]>>", pages.len(), kids.join(" ")),
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0\
         /BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>".to_owned(),
    ];
    for line in pages {
        let codes: String = line.encode_utf16().map(|unit| format!("{unit:04x}")).collect();
        let drawn = match *line {
            "" => "q 90 0 0 90 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID A EI Q".to_owned(),
            _ => format!("BT /F 8 Tf 20 700 Td <{codes}> Tj ET"),
        };
        let contents = objects.len() + 2;
        objects.push(format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents {contents} 0 R>>"));
        objects.push(format!("<</Length {}>>stream\n{drawn}\nendstream", drawn.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = objects.len() + 1;
    format!(
        "{file}xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
}

pub fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The test recording, so many times over,  as a WAV file.
pub async fn repeated_recording(times: usize) -> Vec<u8> {
    let krawl = super::Krawl::new();
    let source = krawl.write("once.ogg", super::RECORDING);
    // This installs ffmpeg.
    krawl.row(&["extract", "once.ogg"]).await;
    let ffmpeg = super::krawl::usual_cache().join("programs/ffmpeg/bin/ffmpeg");
    let repeats = (times - 1).to_string();
    let mut command = tokio::process::Command::new(ffmpeg);
    command.args(["-v", "error", "-stream_loop", &repeats, "-i"]).arg(source);
    let output = krawl.folder.path().join("many.wav");
    assert!(command.args(["-ar", "16000"]).arg(&output).status().await.unwrap().success());
    std::fs::read(output).unwrap()
}
