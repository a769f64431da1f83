//! Brings a message's attachments to this machine.

use crate::{
    assistant::Asker,
    bot::Channel,
    domain::{Attachment, Source, Stage},
    present,
    process::Scratch,
};

/// Several pictures are one source. Each file that cannot be had gets a reply that says why.
pub async fn download(
    attachments: &[Attachment],
    channel: &dyn Channel,
    scratch: &Scratch,
    asker: &Asker,
) -> Vec<Source> {
    let (mut files, mut pictures) = (Vec::new(), Vec::new());
    for (place, attachment) in attachments.iter().enumerate() {
        asker.outbox.progress().begin(Stage::Downloading, &attachment.name);
        let path = scratch.path().join(format!("attachment{place}"));
        // A source is known to the tools by its name.
        let is_repeated =
            attachments[..place].iter().any(|earlier| earlier.name == attachment.name);
        let name = if is_repeated {
            format!("({}) {}", place + 1, attachment.name)
        } else {
            attachment.name.clone()
        };
        match channel.download(attachment, &path).await {
            Ok(()) if attachment.is_picture => pictures.push((path, name)),
            Ok(()) => files.push(Source::File { path, name }),
            Err(error) => {
                asker.outbox.reply(present::not_saved(&name, &error.into(), asker.language))
            }
        }
    }
    let (mut paths, names): (Vec<_>, Vec<_>) = pictures.into_iter().unzip();
    files.extend(names.into_iter().next().map(|name| match paths.len() {
        1 => Source::File { path: paths.remove(0), name },
        _ => Source::Album { paths, name },
    }));
    files
}
