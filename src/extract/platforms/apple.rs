//! Apple Podcasts, through the show's own feed, which may have transcripts.

use anyhow::{Result, bail};

use super::{Post, Visit, each, words};
use crate::{
    domain::Cause,
    extract::feed,
    text::sites::{self, Identity},
};

pub async fn read(visit: &Visit, link: &Identity) -> Result<Post> {
    let is_number = |id: &&str| id.parse::<u64>().is_ok();
    let show = link
        .url
        .path()
        .split('/')
        .filter_map(|segment| segment.strip_prefix("id"))
        .rfind(is_number);
    let address = format!(
        "https://itunes.apple.com/lookup?id={}&entity=podcastEpisode&limit=200",
        show.unwrap_or_default()
    );
    // yt-dlp can still read an episode that is not found this way.
    let unlisted = || Cause::Extraction.with("Apple does not list its feed");
    let listed = visit.json(&address, &[]).await.map_err(|_| unlisted())?;
    let feed_link =
        each(&listed["results"]).find_map(|entry| words(&entry["feedUrl"])?.parse().ok());
    let Some(mut feed_link) = feed_link else { bail!(unlisted()) };
    if let Some(id) = sites::parameter(&link.url, "i") {
        let episode =
            each(&listed["results"]).find(|entry| entry["trackId"].as_u64() == id.parse().ok());
        feed_link = feed::episode_link(
            &feed_link,
            &episode.and_then(|entry| words(&entry["episodeGuid"])).ok_or_else(unlisted)?,
        );
    }
    let source = visit.page(feed_link.as_str(), &[]).await.map_err(|_| unlisted())?;
    match feed::read(&source, &feed_link, visit.config.max_entries) {
        Err(error) if Cause::of(&error) != Cause::Collection => bail!(unlisted()),
        result => result,
    }
}
