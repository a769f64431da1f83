//! Runs Whisper's encoder on one window, and its decoder on many at a time.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use ort::{session::Session, value::Tensor};

use super::{
    attention::{Attention, Features, Memory, Pass},
    graphs::{DECODER, ENCODER, Shape},
    mel::Spectrogram,
};
use crate::inference::{
    onnx::{Runtime, cores},
    sound::FRAME,
};

/// Whisper learnt on windows padded to the most. It needs only some of that silence to stop.
const SILENT_FRAMES: usize = 150;
const LEAST_FRAMES: usize = 500;
const MOST_FRAMES: usize = 1500;

/// A window as the decoder hears it.
pub struct Sound {
    pub memories: Arc<[Memory]>,
    /// With the silence that was added after it.
    pub frames: usize,
}

pub struct Network {
    shape: Shape,
    spectrogram: Spectrogram,
    encoder: Session,
    decoder: Session,
    attention: Attention,
}

impl Network {
    pub fn open(runtime: &Runtime, folder: &Path, timing_heads: &[[usize; 2]]) -> Result<Self> {
        let shape = Shape::read(folder)?;
        // For a model that names none, OpenAI takes those of the later layers.
        let later = (shape.decoder_layers / 2..shape.decoder_layers)
            .flat_map(|layer| (0..shape.decoder_attention_heads).map(move |head| [layer, head]));
        let timing_heads =
            if timing_heads.is_empty() { later.collect() } else { timing_heads.into() };
        let attention = Attention { passes: Arc::default(), timing_heads };
        let (encoder, decoder) = std::thread::scope(|scope| {
            let encoder = scope.spawn(|| runtime.open_fastest(&folder.join(ENCODER)));
            let decoder = runtime.open_with(attention.clone(), &folder.join(DECODER));
            (encoder.join().expect("loading does not panic"), decoder)
        });
        let spectrogram = Spectrogram::new(shape.num_mel_bins);
        Ok(Self { shape, spectrogram, encoder: encoder?, decoder: decoder?, attention })
    }

    pub fn encode(&mut self, samples: &[f32]) -> Result<Sound> {
        let Shape { num_mel_bins, decoder_layers, decoder_attention_heads: heads, .. } = self.shape;
        let frames = (samples.len() / FRAME + SILENT_FRAMES).clamp(LEAST_FRAMES, MOST_FRAMES);
        let mel = self.spectrogram.of(samples, 2 * frames)?;
        let outputs = self.encoder.run(ort::inputs![
            Tensor::from_array(([1, num_mel_bins, 2 * frames], mel))?,
            Tensor::from_array(([frames], Vec::from_iter(0..frames as i64)))?
        ])?;
        let projections = (0..2 * decoder_layers)
            .map(|place| Ok(outputs[place].try_extract_tensor::<f32>()?.1.as_chunks().0));
        let projections: Vec<&[Features]> = projections.collect::<Result<_>>()?;
        let mut memories = vec![Memory::default(); decoder_layers * heads];
        let mut layers: Vec<_> =
            memories.chunks_mut(heads).zip(projections.as_chunks().0).collect();
        std::thread::scope(|scope| {
            for share in layers.chunks_mut(decoder_layers.div_ceil(cores())) {
                scope.spawn(move || {
                    for (memories, [keys, values]) in share {
                        for (head, memory) in memories.iter_mut().enumerate() {
                            memory.extend(keys.iter().zip(*values).skip(head).step_by(heads));
                        }
                    }
                });
            }
        });
        Ok(Sound { memories: memories.into(), frames })
    }

    /// Feeds each pass its tokens. Returns, for each, the score of every token that could follow.
    pub fn step(&mut self, passes: &mut [&mut Pass]) -> Result<Vec<Vec<f32>>> {
        let (mut tokens, mut positions, mut last) = (Vec::new(), Vec::new(), Vec::new());
        for pass in passes.iter() {
            tokens.extend(pass.tokens.iter().copied().map(i64::from));
            positions.extend((pass.position as i64..).take(pass.tokens.len()));
            last.push(tokens.len() as i64 - 1);
        }
        let inputs = ort::inputs![
            Tensor::from_array(([1, tokens.len()], tokens))?,
            Tensor::from_array(([positions.len()], positions))?,
            Tensor::from_array(([last.len()], last))?
        ];
        let lent = || self.attention.passes.lock().expect("not poisoned");
        lent().extend(passes.iter_mut().map(|pass| std::mem::take(*pass)));
        let outputs = self.decoder.run(inputs);
        for (pass, returned) in passes.iter_mut().zip(lent().drain(..)) {
            **pass = returned;
            pass.position += pass.tokens.drain(..).len();
        }
        let outputs = outputs?;
        let scores = outputs["scores"].try_extract_tensor::<f32>()?.1;
        Ok(scores.chunks(scores.len() / passes.len()).map(Vec::from).collect())
    }
}
