//! Spaces out the links that are opened on one site.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use tokio::time::Instant;
use url::Url;

/// So many may go at once, so that a person's few links never wait.
const BURST: u32 = 3;

pub struct Pace {
    pause: Duration,
    /// For each site, when its links so far would have ended had each waited its turn.
    booked_until: Mutex<HashMap<String, Instant>>,
}

impl Pace {
    pub fn new(pause: Duration) -> Self {
        Self { pause, booked_until: Mutex::default() }
    }

    pub async fn wait(&self, url: &Url) {
        tokio::time::sleep(self.book(url, Instant::now())).await;
    }

    fn book(&self, url: &Url, now: Instant) -> Duration {
        let mut booked = self.booked_until.lock().expect("not poisoned");
        booked.retain(|_, until| *until > now);
        let until = booked.entry(super::site_of(url).to_owned()).or_insert(now);
        *until += self.pause;
        (*until - now).saturating_sub(self.pause * BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_burst_one_site_waits_and_others_do_not() {
        let (pace, now) = (Pace::new(Duration::from_secs(2)), Instant::now());
        let hosts = ["a.one.com", "b.one.com", "one.com", "one.com", "two.com", "one.com"];
        let waits =
            hosts.map(|host| pace.book(&format!("https://{host}").parse().unwrap(), now).as_secs());
        assert_eq!(waits, [0, 0, 0, 2, 0, 4]);
    }
}
