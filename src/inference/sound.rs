//! Where a piece of sound is loud, and where it pauses.

use std::ops::Range;

/// Sound is mono, as little-endian 32-bit floats at this rate.
pub const SAMPLE_RATE: usize = 16_000;
/// Loudness is measured over 20 ms, which is also how finely Whisper hears.
pub const FRAME: usize = SAMPLE_RATE / 50;
/// Frames that are kept around a sound, so that a soft consonant is not clipped.
pub const LEAD_IN: usize = 10;
/// −66 dB of full scale.
const SILENCE: f32 = 0.0005;
const FULL_SCALE: f32 = i16::MAX as f32;
const PAUSE_FRAMES: usize = 15;

pub fn seconds(samples: usize) -> f64 {
    samples as f64 / SAMPLE_RATE as f64
}

pub fn samples(seconds: f64) -> usize {
    (seconds * SAMPLE_RATE as f64) as usize
}

/// As little-endian 16-bit integers, which is half the size to send.
pub fn to_pcm(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| ((sample * FULL_SCALE) as i16).to_le_bytes()).collect()
}

pub fn from_pcm(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|pair| f32::from(i16::from_le_bytes(*pair)) / FULL_SCALE)
        .collect()
}

pub fn loudness(samples: &[f32]) -> Vec<f32> {
    let level = |frame: &[f32]| {
        (frame.iter().map(|sample| sample * sample).sum::<f32>() / frame.len() as f32).sqrt()
    };
    samples.chunks(FRAME).map(level).collect()
}

/// The level up to which nothing is said. It is both near the background and far below the
/// speech, so neither a soft speaker beside a loud one nor speech in loud noise falls under it.
pub fn quiet_level(levels: &[f32]) -> f32 {
    let mut sorted = levels.to_vec();
    sorted.sort_by(f32::total_cmp);
    let percentile = |share| sorted.get(sorted.len() * share / 100).copied().unwrap_or_default();
    (percentile(10) * 3.0).min(percentile(95) * 0.08).max(SILENCE)
}

/// The frame in the middle of a quiet moment in the last quarter, and the later the better.
pub fn last_pause(levels: &[f32]) -> usize {
    let waste = |frame| 1.0 + 20.0 * (1.0 - frame as f32 / levels.len() as f32);
    pause(levels, levels.len() * 3 / 4, waste).unwrap_or(levels.len())
}

/// The sample in the middle of the quietest moment of `span`.
pub fn quietest(samples: &[f32], span: Range<usize>) -> usize {
    let frame = pause(&loudness(&samples[span.clone()]), 0, |_| 1.0);
    frame.map_or(span.start.midpoint(span.end), |frame| span.start + frame * FRAME)
}

fn pause(levels: &[f32], from: usize, weight: impl Fn(usize) -> f32) -> Option<usize> {
    let moments = levels.windows(PAUSE_FRAMES).enumerate().skip(from);
    let costs =
        moments.map(|(at, moment)| (at, (moment.iter().sum::<f32>() + SILENCE) * weight(at)));
    costs.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(frame, _)| frame + PAUSE_FRAMES / 2)
}

/// Pieces of up to `length` samples that end in pauses, and together are all of the sound.
pub fn pieces(samples: &[f32], length: usize) -> Vec<Range<usize>> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    while samples.len() - from > length {
        // The last piece is to be no shorter than the others may be.
        let end =
            quietest(samples, from + length / 3..(from + length).min(samples.len() - length / 3));
        pieces.push(from..end);
        from = end;
    }
    pieces.push(from..samples.len());
    pieces
}

/// Tells where in one window there is sound.
pub struct Sounding(Vec<bool>);

impl Sounding {
    pub fn of(window: &[f32]) -> Self {
        let levels = loudness(window);
        let threshold = quiet_level(&levels);
        Self(levels.into_iter().map(|level| level > threshold).collect())
    }

    fn frames(&self, span: &Range<f64>) -> impl DoubleEndedIterator<Item = usize> {
        (samples(span.start) / FRAME..self.0.len().min(samples(span.end) / FRAME))
            .filter(|frame| self.0[*frame])
    }

    /// How many seconds of `span` have sound.
    pub fn within(&self, span: &Range<f64>) -> f64 {
        seconds(self.frames(span).count() * FRAME)
    }

    /// `span` without the pauses at its ends, unless it is all a pause.
    pub fn trim(&self, span: Range<f64>) -> Option<Range<f64>> {
        let (first, last) = (self.frames(&span).next()?, self.frames(&span).next_back()?);
        let start = seconds(first.saturating_sub(LEAD_IN) * FRAME).max(span.start);
        Some(start..seconds((last + 1) * FRAME).min(span.end))
    }
}
