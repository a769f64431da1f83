//! The log-mel spectrogram that Whisper was trained on.

use std::{f32::consts::TAU, sync::Arc};

use anyhow::Result;
use realfft::{RealFftPlanner, RealToComplex};

use crate::inference::SAMPLE_RATE;

const FFT: usize = 400;
const HOP: usize = 160;

const FLOOR: f32 = -10.0;

pub struct Spectrogram {
    fft: Arc<dyn RealToComplex<f32>>,
    hann: Vec<f32>,
    /// For each band, the frequency bins that it covers and their weights.
    bands: Vec<Vec<(usize, f32)>>,
}

impl Spectrogram {
    pub fn new(band_count: usize) -> Self {
        let top = to_mel(SAMPLE_RATE as f32 / 2.0);
        let edges: Vec<f32> = (0..band_count + 2)
            .map(|n| to_hertz(top * n as f32 / (band_count + 1) as f32))
            .collect();
        let triangle = |&[low, middle, high]: &[f32; 3]| {
            let weight = |bin: usize| {
                let hertz = (bin * SAMPLE_RATE) as f32 / FFT as f32;
                ((hertz - low) / (middle - low)).min((high - hertz) / (high - middle)) * 2.0
                    / (high - low)
            };
            (0..=FFT / 2)
                .map(|bin| (bin, weight(bin)))
                .filter(|(_, weight)| *weight > 0.0)
                .collect()
        };
        Self {
            fft: RealFftPlanner::new().plan_fft_forward(FFT),
            hann: (0..FFT).map(|n| 0.5 - 0.5 * (TAU * n as f32 / FFT as f32).cos()).collect(),
            bands: edges.array_windows().map(triangle).collect(),
        }
    }

    /// `[bands, frames]`, as if the sound were followed by silence .
    pub fn of(&self, samples: &[f32], frames: usize) -> Result<Vec<f32>> {
        let mut mel = vec![FLOOR; self.bands.len() * frames];
        let (mut input, mut spectrum) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        for frame in 0..frames.min((samples.len() + FFT / 2).div_ceil(HOP)) {
            for (n, (slot, taper)) in input.iter_mut().zip(&self.hann).enumerate() {
                // Frames are centred, and the first ones mirror the start of the sound.
                *slot = taper * samples.get((frame * HOP + n).abs_diff(FFT / 2)).unwrap_or(&0.0);
            }
            self.fft.process(&mut input, &mut spectrum)?;
            for (band, weights) in self.bands.iter().enumerate() {
                let power: f32 =
                    weights.iter().map(|(bin, weight)| spectrum[*bin].norm_sqr() * weight).sum();
                mel[band * frames + frame] = power.log10().max(FLOOR);
            }
        }
        let quietest_kept = mel.iter().copied().fold(FLOOR, f32::max) - 8.0;
        Ok(mel.into_iter().map(|level| (level.max(quietest_kept) + 4.0) / 4.0).collect())
    }
}

// Slaney's scale: linear up to 1 kHz, which is 15 mels, and logarithmic above.
const MELS_PER_E: f32 = 14.545_078;

fn to_mel(hertz: f32) -> f32 {
    if hertz < 1000.0 { hertz * 0.015 } else { 15.0 + (hertz / 1000.0).ln() * MELS_PER_E }
}

fn to_hertz(mel: f32) -> f32 {
    if mel < 15.0 { mel / 0.015 } else { 1000.0 * ((mel - 15.0) / MELS_PER_E).exp() }
}
