//! Cuts a stream of sound into windows that end in a pause, and leaves long pauses out of them.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::sound::{self, FRAME, LEAD_IN, seconds};

/// How a recogniser wants its sound.
#[derive(Clone, Copy)]
pub struct Shape {
    pub samples: usize,
    pub keeps_pauses: bool,
}

pub struct Window {
    pub samples: Arc<[f32]>,
    /// The frame of the recording that each of its own frames is.
    frames: Vec<usize>,
}

impl Window {
    /// The second of the recording that is heard at this second of the window.
    pub fn in_recording(&self, second: f64) -> f64 {
        let frame = (sound::samples(second) / FRAME).min(self.frames.len() - 1);
        second + seconds((self.frames[frame] - frame) * FRAME)
    }

    pub fn end(&self) -> f64 {
        self.in_recording(seconds(self.samples.len()))
    }
}

pub struct Windows<R> {
    input: R,
    shape: Shape,
    buffer: Vec<f32>,
    /// Frames that came before the buffer.
    passed: usize,
}

impl<R: AsyncRead + Unpin> Windows<R> {
    pub fn new(input: R, shape: Shape) -> Self {
        Self { input, shape, buffer: Vec::new(), passed: 0 }
    }

    /// Passes over the sound before this second.
    pub async fn skip_to(&mut self, second: f64) -> Result<()> {
        self.passed = sound::samples(second) / FRAME;
        let mut before = (&mut self.input).take((self.passed * FRAME * size_of::<f32>()) as u64);
        tokio::io::copy(&mut before, &mut tokio::io::sink()).await?;
        Ok(())
    }

    pub async fn next(&mut self) -> Result<Option<Window>> {
        let room = self.shape.samples / FRAME;
        loop {
            let has_ended = self.fill().await?;
            let levels = sound::loudness(&self.buffer);
            let mut kept = self.worth_hearing(&levels);
            let runs_on = kept.last().is_some_and(|last| last + 1 == levels.len()) && !has_ended;
            let mut used = levels.len();
            if runs_on && kept.len() < room / 2 && kept[0] > 0 {
                // Too little to find a pause in, so more is read first.
                used = kept[0];
                kept.clear();
            } else if runs_on || kept.len() > room {
                kept.truncate(room);
                let end = sound::last_pause(&Vec::from_iter(kept.iter().map(|at| levels[*at])));
                kept.truncate(end);
                used = kept[end - 1] + 1;
            }
            let window = Window {
                samples: kept
                    .iter()
                    .flat_map(|at| &self.buffer[self.frame(*at)])
                    .copied()
                    .collect(),
                frames: kept.iter().map(|at| self.passed + at).collect(),
            };
            self.buffer.drain(..(used * FRAME).min(self.buffer.len()));
            self.passed += used;
            if !kept.is_empty() || has_ended {
                return Ok(Some(window).filter(|_| !kept.is_empty()));
            }
        }
    }

    fn frame(&self, at: usize) -> Range<usize> {
        at * FRAME..self.buffer.len().min((at + 1) * FRAME)
    }

    fn worth_hearing(&self, levels: &[f32]) -> Vec<usize> {
        let quiet = sound::quiet_level(levels);
        let is_near_sound = |at: &usize| {
            let around = at.saturating_sub(LEAD_IN)..levels.len().min(at + LEAD_IN + 1);
            levels[around].iter().any(|level| *level > quiet)
        };
        let near: Vec<usize> = (0..levels.len()).filter(is_near_sound).collect();
        match near.first().zip(near.last()) {
            Some((first, last)) if self.shape.keeps_pauses => (*first..=*last).collect(),
            _ => near,
        }
    }

    /// Returns whether the sound has ended.
    async fn fill(&mut self) -> Result<bool> {
        let ahead = self.shape.samples * if self.shape.keeps_pauses { 1 } else { 3 };
        let wanted = (ahead - self.buffer.len()) * size_of::<f32>();
        let mut bytes = Vec::with_capacity(wanted);
        (&mut self.input).take(wanted as u64).read_to_end(&mut bytes).await?;
        self.buffer.extend(bytes.as_chunks().0.iter().map(|sample| f32::from_le_bytes(*sample)));
        Ok(bytes.len() < wanted)
    }
}

#[cfg(test)]
mod tests {
    use super::{sound::samples, *};

    async fn windows_of(sound: &[f32], shape: Shape) -> Vec<Window> {
        let bytes: Vec<u8> = sound.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        let (mut windows, mut all) = (Windows::new(bytes.as_slice(), shape), Vec::new());
        while let Some(window) = windows.next().await.unwrap() {
            all.push(window);
        }
        all
    }

    #[tokio::test]
    async fn windows_skip_silence_and_end_in_a_pause() {
        let parts = [(0.0, 5.0), (0.5, 1.0), (0.0, 3.0), (0.5, 1.9), (0.02, 0.3), (0.5, 2.0)];
        let sound: Vec<f32> =
            parts.into_iter().flat_map(|(level, length)| vec![level; samples(length)]).collect();
        let windows =
            windows_of(&sound, Shape { samples: samples(4.0), keeps_pauses: false }).await;
        let spans = windows.iter().map(|window| {
            [window.in_recording(0.0), window.end()].map(|at| (at * 10.0).round() / 10.0)
        });
        assert_eq!(Vec::from_iter(spans), [[4.8, 11.0], [11.0, 13.2]]);
    }

    #[tokio::test]
    async fn every_sound_is_heard_once_and_keeps_its_time() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..60 {
            let mut sound = Vec::new();
            for is_pause in [false, true].repeat(random.usize(..8)) {
                let span = sound.len()..sound.len() + random.usize(..samples(4.0));
                // Each sample of sound says where it is.
                sound.extend(span.map(|at| if is_pause { 0.0 } else { 1e6 + at as f32 }));
            }
            let shape = Shape { samples: samples(2.0), keeps_pauses: round % 2 == 0 };
            let mut heard = Vec::new();
            for window in windows_of(&sound, shape).await {
                assert!(window.samples.len() <= shape.samples);
                for (at, sample) in window.samples.iter().enumerate().filter(|(_, s)| **s > 0.0) {
                    let told = window.in_recording(seconds(at) + 1e-6);
                    assert!((told - seconds((sample - 1e6) as usize)).abs() < 0.001);
                    heard.push(*sample);
                }
            }
            sound.retain(|sample| *sample > 0.0);
            assert!(heard == sound, "round {round}");
        }
    }
}
