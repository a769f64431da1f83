//! Spaces out requests: the links that are opened on one site, or the cards sent to one chat.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use tokio::time::Instant;

pub struct Pace {
    pause: Duration,
    /// So many may go at once, so that a few never wait.
    burst: u32,
    /// For each destination, when its requests so far would have ended had each waited its turn.
    booked_until: Mutex<HashMap<String, Instant>>,
}

impl Pace {
    pub fn new(pause: Duration, burst: u32) -> Self {
        Self { pause, burst, booked_until: Mutex::default() }
    }

    pub async fn wait(&self, destination: &str) {
        tokio::time::sleep(self.book(destination, Instant::now())).await;
    }

    fn book(&self, destination: &str, now: Instant) -> Duration {
        let mut booked = self.booked_until.lock().expect("not poisoned");
        booked.retain(|_, until| *until > now);
        let until = booked.entry(destination.to_owned()).or_insert(now);
        *until += self.pause;
        (*until - now).saturating_sub(self.pause * self.burst)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_burst_one_site_waits_and_others_do_not() {
        let (pace, now) = (Pace::new(Duration::from_secs(2), 3), Instant::now());
        let hosts = ["a.one.com", "b.one.com", "one.com", "one.com", "two.com", "one.com"];
        let waits = hosts.map(|host| {
            pace.book(crate::net::site_of(&format!("https://{host}").parse().unwrap()), now)
                .as_secs()
        });
        assert_eq!(waits, [0, 0, 0, 2, 0, 4]);
    }
}
