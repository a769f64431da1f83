//! Reads `INPUT…` arguments, the only place from which a file's path is accepted.

use std::{ffi::OsString, path::Path, sync::Arc};

use anyhow::Result;
use futures::{StreamExt, stream};
use serde_json::json;
use url::Url;

use super::Terminal;
use crate::{
    config::Config,
    domain::{Cause, Failure, LibraryId, Source},
    extract::Extractor,
    llm::Model,
    present,
    text::{
        intent::{self, Intent},
        links, one_line,
    },
    vitals::Vitals,
};

const AT_ONCE: usize = 8;

pub struct Input {
    pub source: Source,
    pub note: Option<String>,
}

/// Works on several inputs at once, and reports each in the order given.
pub async fn each<T>(
    terminal: &Terminal,
    arguments: Vec<OsString>,
    work: impl AsyncFn(&Input) -> Result<T>,
    report: impl Fn(T),
) {
    let inputs: Vec<_> = arguments.iter().flat_map(read).collect();
    let tally = terminal.tally(inputs.len());
    let attempt = async |input: Result<Input, Failure>| match input {
        Ok(input) => work(&input)
            .await
            .map_err(|error| (Some(input.source.label().to_owned()), error.into())),
        Err(failure) => Err((None, failure)),
    };
    let mut results = stream::iter(inputs).map(&attempt).buffered(AT_ONCE);
    while let Some(result) = results.next().await {
        tally.inc(1);
        match result {
            Ok(done) => report(done),
            Err((label, failure)) => terminal.fail(label.as_deref(), &failure),
        }
    }
}

pub async fn extract(
    config: Arc<Config>,
    library: LibraryId,
    terminal: &Terminal,
    arguments: Vec<OsString>,
) -> Result<()> {
    let model = Model::from_config(&config, &Vitals::default())?.map(Arc::new);
    let extractor = Extractor::new(config, model);
    let work =
        async |input: &Input| extractor.extract(&input.source, library, &terminal.progress()).await;
    each(terminal, arguments, work, |document| {
        let mut row = json!(document);
        row["ok"] = true.into();
        terminal.print(row, format!("{}\n\n{}", document.title, present::for_reading(&document)));
    })
    .await;
    Ok(())
}

/// A file, a link, or a share text with any number of links.
fn read(argument: &OsString) -> Vec<Result<Input, Failure>> {
    let (path, text) = (Path::new(argument), argument.to_string_lossy());
    let alone = |source| vec![Ok(Input { source, note: None })];
    if path.exists() {
        let name = path.file_name().unwrap_or(argument).to_string_lossy().into_owned();
        return alone(Source::File { path: path.to_owned(), name });
    }
    let found = links::find(&text);
    match Url::parse(&text) {
        // An argument that is just a link has no sentence around it to trim.
        Ok(url)
            if text.contains("://")
                && (found.is_empty()
                    || (found.len() == 1 && text.bytes().all(|byte| byte.is_ascii_graphic()))) =>
        {
            alone(Source::Link(url))
        }
        _ if found.is_empty() => vec![Err(Cause::NoSuchSource.with(one_line(&text, 100)))],
        _ => {
            let note = match intent::read(&text, true) {
                Intent::Save { note } => note,
                _ => Some(one_line(&links::remove(&text), usize::MAX)),
            };
            found
                .into_iter()
                .map(|url| Ok(Input { source: Source::Link(url), note: note.clone() }))
                .collect()
        }
    }
}
