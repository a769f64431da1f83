//! The thread that hears windows. It decodes several at a time, and takes in another as one ends.

use std::sync::{Arc, mpsc::Receiver};

use anyhow::{Result, anyhow};
use tokio::sync::oneshot;

use super::{
    Cues,
    network::Network,
    row::{Outcome, Row},
    vocabulary::Vocabulary,
};

/// Windows that share each reading of the decoder's weights.
pub const SIZE: usize = 8;

pub struct Request {
    pub samples: Arc<[f32]>,
    pub cues: Cues,
    pub reply: oneshot::Sender<Result<Outcome>>,
}

pub struct Batch {
    network: Network,
    vocabulary: Vocabulary,
    waiting: Vec<Request>,
    rows: Vec<(Request, Row)>,
}

impl Batch {
    pub fn new(network: Network, vocabulary: Vocabulary) -> Self {
        Self { network, vocabulary, waiting: Vec::new(), rows: Vec::new() }
    }

    /// Works until nobody can send any more.
    pub fn serve(mut self, requests: &Receiver<Request>) {
        loop {
            self.waiting.retain(|request| !request.reply.is_closed());
            self.rows.retain(|(request, _)| !request.reply.is_closed());
            if self.waiting.is_empty() && self.rows.is_empty() {
                let Ok(request) = requests.recv() else { return };
                self.waiting.push(request);
            }
            self.waiting.extend(requests.try_iter());
            match self.next_to_admit() {
                Some(place) => {
                    let request = self.waiting.remove(place);
                    self.admit(request);
                }
                None => self.step(),
            }
        }
    }

    /// The shortest recording goes first, and no longer one is encoded while it is decoded.
    fn next_to_admit(&self) -> Option<usize> {
        let rank = |request: &Request| request.cues.seconds;
        let (place, next) = self.waiting.iter().enumerate().min_by_key(|(_, next)| rank(next))?;
        let ranks = self.rows.iter().map(|(request, _)| rank(request));
        let rivals = ranks.clone().filter(|other| *other <= rank(next)).count();
        let gives_way = ranks.min().is_some_and(|shortest| shortest < rank(next));
        (!gives_way && rivals < SIZE && self.rows.len() < 2 * SIZE).then_some(place)
    }

    fn admit(&mut self, request: Request) {
        let Self { network, vocabulary, .. } = self;
        match Row::begin(&request.samples, &request.cues, network, vocabulary) {
            Ok(Ok(row)) => self.rows.push((request, row)),
            Ok(Err(outcome)) => drop(request.reply.send(Ok(outcome))),
            Err(error) => drop(request.reply.send(Err(error))),
        }
    }

    fn step(&mut self) {
        let mut rows = std::mem::take(&mut self.rows);
        let mut passes: Vec<_> =
            rows.iter_mut().flat_map(|(_, row)| row.attempt.passes()).collect();
        let mut scores = self.network.step(&mut passes).map(Vec::into_iter);
        for (request, mut row) in rows {
            let outcome = match &mut scores {
                Ok(scores) => row.advance(scores, &request.samples, &self.vocabulary).transpose(),
                Err(error) => Some(Err(anyhow!("{error:#}"))),
            };
            match outcome {
                Some(outcome) => drop(request.reply.send(outcome)),
                None => self.rows.push((request, row)),
            }
        }
    }
}
