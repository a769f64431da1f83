//! Cuts a stream of sound into windows that end in a pause. Only one window is ever in memory.

use std::ops::Range;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncReadExt};

/// Sound is mono, as little-endian 32-bit floats at this rate.
pub const SAMPLE_RATE: usize = 16_000;
/// Loudness is measured over 20 ms.
const FRAME: usize = SAMPLE_RATE / 50;
/// −66 dB of full scale.
const SILENCE: f32 = 0.0005;
/// Kept before the first sound, so that a soft consonant is not clipped.
const LEAD_IN: usize = 10 * FRAME;
const PAUSE_FRAMES: usize = 15;

pub fn seconds(samples: usize) -> f64 {
    samples as f64 / SAMPLE_RATE as f64
}

pub fn samples(seconds: f64) -> usize {
    (seconds * SAMPLE_RATE as f64) as usize
}

pub struct Windows<R> {
    input: R,
    buffer: Vec<f32>,
    /// Samples that came before the buffer.
    passed: usize,
}

impl<R: AsyncRead + Unpin> Windows<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), passed: 0 }
    }

    /// The second at which the buffer, and so the last window, starts.
    pub fn position(&self) -> f64 {
        seconds(self.passed)
    }

    /// Up to `length` samples from the next sound on. They stay until [`Self::advance`].
    pub async fn next(&mut self, length: usize) -> Result<Option<Vec<f32>>> {
        loop {
            self.fill(length).await?;
            if self.buffer.is_empty() {
                return Ok(None);
            }
            let Some(first_sound) =
                loudness(&self.buffer).iter().position(|level| *level > SILENCE)
            else {
                self.advance(self.buffer.len());
                continue;
            };
            self.advance((first_sound * FRAME).saturating_sub(LEAD_IN));
            self.fill(length).await?;
            let end = if self.buffer.len() < length {
                self.buffer.len()
            } else {
                last_pause(&self.buffer[..length])
            };
            return Ok(Some(self.buffer[..end].to_vec()));
        }
    }

    pub fn advance(&mut self, samples: usize) {
        self.buffer.drain(..samples);
        self.passed += samples;
    }

    async fn fill(&mut self, length: usize) -> Result<()> {
        let mut bytes = Vec::new();
        let wanted = length.saturating_sub(self.buffer.len()) * size_of::<f32>();
        (&mut self.input).take(wanted as u64).read_to_end(&mut bytes).await?;
        self.buffer.extend(bytes.as_chunks().0.iter().map(|sample| f32::from_le_bytes(*sample)));
        Ok(())
    }
}

fn loudness(samples: &[f32]) -> Vec<f32> {
    let level = |frame: &[f32]| {
        (frame.iter().map(|sample| sample * sample).sum::<f32>() / frame.len() as f32).sqrt()
    };
    samples.chunks(FRAME).map(level).collect()
}

/// The middle of the quietest moment in the last quarter.
fn last_pause(samples: &[f32]) -> usize {
    let levels = loudness(samples);
    let moments = levels.windows(PAUSE_FRAMES).map(|moment| moment.iter().sum::<f32>()).enumerate();
    let quietest = moments.skip(levels.len() * 3 / 4).min_by(|(_, a), (_, b)| a.total_cmp(b));
    quietest.map_or(samples.len(), |(frame, _)| (frame + PAUSE_FRAMES / 2) * FRAME)
}

/// The part of `span` that has sound, judged against the loudest moment of the window.
pub fn sounding(window: &[f32], span: Range<usize>) -> Option<Range<usize>> {
    let threshold = loudness(window).into_iter().fold(0.0, f32::max) * 0.03;
    let span = span.start.min(window.len())..span.end.min(window.len());
    let levels = loudness(window.get(span.clone())?);
    let first = levels.iter().position(|level| *level > threshold)?;
    let last = levels.iter().rposition(|level| *level > threshold)?;
    Some(
        span.start + (first * FRAME).saturating_sub(LEAD_IN)
            ..(span.start + (last + 1) * FRAME).min(span.end),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn windows_skip_silence_end_in_a_pause_and_lose_no_sound() {
        let mut sound = vec![0.0_f32; samples(5.0)];
        for (level, length) in [(0.5, 3.3), (0.001, 0.4), (0.5, 2.0)] {
            sound.extend(vec![level; samples(length)]);
        }
        let bytes: Vec<u8> = sound.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        let mut windows = Windows::new(bytes.as_slice());
        let mut spans = Vec::new();
        while let Some(window) = windows.next(samples(4.0)).await.unwrap() {
            spans.push(
                [windows.position(), windows.position() + seconds(window.len())]
                    .map(|at| (at * 10.0).round() / 10.0),
            );
            windows.advance(window.len());
        }
        assert_eq!(spans, [[4.8, 8.4], [8.4, 10.7]]);
    }
}
