//! The decoder's attention, as an operator that the runtime calls back.
//!
//! Each token reads all that was kept of its window, so decoding goes as fast as that can be read.
//! The runtime's own operator keeps floats, copies them for each token, and wants every window of
//! a batch at the same position. This one keeps bytes, in place, and each window goes its own way.

use std::{
    ops::Range,
    sync::{Arc, Mutex, OnceLock},
};

use ort::{
    operator::{
        BoxedKernel, ComputeContext, KernelContext, Operator, OperatorInput, OperatorOutput,
    },
    value::TensorElementType::Float32,
};
use rten_simd::{Isa, SimdOp};
use rten_vecmath::Softmax;

/// The features of one head, in a Whisper of any size.
pub const HEAD: usize = 64;
pub const OPERATOR: &str = "Attend";

pub type Features = [f32; HEAD];
type Bytes = [i8; HEAD];

/// One head's keys and values.
#[derive(Clone, Default)]
pub struct Memory {
    /// A square for each `HEAD` positions, with a row for each feature. Scoring keys is then the
    /// same sum of rows as mixing values is.
    keys: Vec<[Bytes; HEAD]>,
    values: Vec<Bytes>,
    key_scales: Vec<f32>,
    value_scales: Vec<f32>,
}

impl Memory {
    pub fn extend<'a>(&mut self, pairs: impl Iterator<Item = (&'a Features, &'a Features)>) {
        Remember { memory: self, pairs }.dispatch();
    }

    /// The mix of the values in `span`, and the weight of each.
    fn attend(&self, query: &Features, span: Range<usize>) -> (Features, Vec<f32>) {
        Recall { memory: self, query, span }.dispatch()
    }
}

struct Remember<'a, Pairs> {
    memory: &'a mut Memory,
    pairs: Pairs,
}

impl<'a, Pairs: Iterator<Item = (&'a Features, &'a Features)>> SimdOp for Remember<'_, Pairs> {
    type Output = ();

    // Inlined into a copy for each instruction set, which the compiler then vectorises.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        let Memory { keys, values, key_scales, value_scales } = self.memory;
        values.reserve(self.pairs.size_hint().0);
        keys.reserve(values.capacity().div_ceil(HEAD) - keys.len());
        for (key, value) in self.pairs {
            let ((key, key_scale), (value, value_scale)) = (in_bytes(key), in_bytes(value));
            let (square, column) = (values.len() / HEAD, values.len() % HEAD);
            if column == 0 {
                keys.push([[0; HEAD]; HEAD]);
            }
            for (row, feature) in keys[square].iter_mut().zip(key) {
                row[column] = feature;
            }
            values.push(value);
            key_scales.push(key_scale / (HEAD as f32).sqrt());
            value_scales.push(value_scale);
        }
    }
}

#[inline(always)]
fn in_bytes(features: &Features) -> (Bytes, f32) {
    /// Adding this leaves a float's nearest integer in its lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    // Positive floats are ordered as their bits are, and only that maximum vectorises.
    let largest = features.iter().fold(1e-20_f32.to_bits(), |most, x| most.max(x.abs().to_bits()));
    let (mut bytes, scale) = ([0; HEAD], f32::from_bits(largest) / 127.0);
    let steps = scale.recip();
    for (byte, feature) in bytes.iter_mut().zip(features) {
        *byte = (feature * steps + ROUNDER).to_bits() as i8;
    }
    (bytes, scale)
}

struct Recall<'a> {
    memory: &'a Memory,
    query: &'a Features,
    span: Range<usize>,
}

impl SimdOp for Recall<'_> {
    type Output = (Features, Vec<f32>);

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Self::Output {
        let Self { memory, query, span } = self;
        let squares = &memory.keys[span.start / HEAD..span.end.div_ceil(HEAD)];
        let mut weights = Vec::with_capacity(squares.len() * HEAD);
        for square in squares {
            weights.extend(weighted_sum(square, query.iter().copied()));
        }
        weights.drain(..span.start % HEAD);
        weights.truncate(span.len());
        for (weight, scale) in weights.iter_mut().zip(&memory.key_scales[span.clone()]) {
            *weight *= scale;
        }
        Softmax::new_mut(&mut weights).eval(isa);
        let scaled = weights.iter().zip(&memory.value_scales[span.clone()]).map(|(a, b)| a * b);
        (weighted_sum(&memory.values[span], scaled), weights)
    }
}

#[inline(always)]
fn weighted_sum(rows: &[Bytes], weights: impl Iterator<Item = f32>) -> Features {
    let mut sum = [0.0; HEAD];
    for (row, weight) in rows.iter().zip(weights) {
        for (total, byte) in sum.iter_mut().zip(row) {
            *total += f32::from(*byte) * weight;
        }
    }
    sum
}

/// One pass of the decoder over a window.
#[derive(Clone, Default)]
pub struct Pass {
    /// For each head of each layer in turn.
    sound: Arc<[Memory]>,
    past: Vec<Memory>,
    /// The frames that it listens to.
    span: Range<usize>,
    /// How many tokens it was fed before.
    pub position: usize,
    /// What it is fed next.
    pub tokens: Vec<u32>,
    /// How hard it listened to each frame for the token that follows.
    pub gaze: Vec<f32>,
}

impl Pass {
    pub fn new(sound: &Arc<[Memory]>, span: Range<usize>, tokens: Vec<u32>) -> Self {
        let past = vec![Memory::default(); sound.len()];
        Self { sound: Arc::clone(sound), past, span, tokens, ..Self::default() }
    }
}

/// Takes the queries of all the passes' tokens, end to end. With their keys and values too it
/// attends to the text so far, and without them to the sound.
#[derive(Clone)]
pub struct Attention {
    pub passes: Arc<Mutex<Vec<Pass>>>,
    /// The layer and number of each head that follows the speech as it goes.
    pub timing_heads: Vec<[usize; 2]>,
}

impl Operator for Attention {
    type Kernel<'a> = BoxedKernel<'a>;

    fn name(&self) -> &str {
        OPERATOR
    }

    fn inputs(&self) -> impl IntoIterator<Item = OperatorInput> {
        [OperatorInput::variadic(1).homogenous(Float32)]
    }

    fn outputs(&self) -> impl IntoIterator<Item = OperatorOutput> {
        [OperatorOutput::required(Float32)]
    }

    fn create_kernel<'a>(&self, node: &KernelContext<'a>) -> ort::Result<Self::Kernel<'a>> {
        let (attention, layer) = (self.clone(), present(node.get::<i64>("layer"))? as usize);
        Ok(Box::new(move |context: &ComputeContext| attention.compute(layer, context)))
    }
}

impl Attention {
    fn compute(&self, layer: usize, context: &ComputeContext) -> ort::Result<()> {
        let inputs = (0..context.num_inputs()?).map(|place| present(context.input(place)?));
        let inputs: Vec<_> = inputs.collect::<ort::Result<_>>()?;
        let by_head = |place: usize| -> ort::Result<&[Features]> {
            Ok(inputs[place].try_extract_tensor::<f32>()?.1.as_chunks().0)
        };
        let (shape, queries, is_of_text) = (inputs[0].shape(), by_head(0)?, inputs.len() > 1);
        let heads = shape[2] as usize / HEAD;
        let mut passes = self.passes.lock().expect("not poisoned");
        let tokens: Vec<(usize, usize)> = (passes.iter().enumerate())
            .flat_map(|(pass, Pass { tokens, .. })| (0..tokens.len()).map(move |nth| (pass, nth)))
            .collect();

        if is_of_text {
            for (place, pair) in by_head(1)?.iter().zip(by_head(2)?).enumerate() {
                let (pass, _) = tokens[place / heads];
                passes[pass].past[layer * heads + place % heads].extend([pair].into_iter());
            }
        }
        let results = vec![OnceLock::new(); queries.len()];
        context.par_for(queries.len(), 0, |task| {
            // One head's tokens follow each other, while its memory is in the processor's cache.
            let (head, token) = (task / tokens.len(), task % tokens.len());
            let ((pass, nth), place) = (tokens[token], token * heads + head);
            let Pass { sound, past, span, position, .. } = &passes[pass];
            let (memories, span) = if is_of_text {
                (&past[..], 0..position + nth + 1)
            } else {
                (&sound[..], span.clone())
            };
            results[place]
                .get_or_init(|| memories[layer * heads + head].attend(&queries[place], span));
        })?;

        let mut output = present(context.output(0, shape.clone())?)?;
        let mixes: &mut [Features] = output.try_extract_tensor_mut::<f32>()?.1.as_chunks_mut().0;
        for (place, result) in results.into_iter().enumerate() {
            let ((mix, weights), (pass, nth)) =
                (present(result.into_inner())?, tokens[place / heads]);
            mixes[place] = mix;
            let pass = &mut passes[pass];
            let is_timing = !is_of_text && self.timing_heads.contains(&[layer, place % heads]);
            if is_timing && nth + 1 == pass.tokens.len() {
                pass.gaze.resize(weights.len(), 0.0);
                pass.gaze.iter_mut().zip(weights).for_each(|(total, weight)| *total += weight);
            }
        }
        Ok(())
    }
}

fn present<T>(part: Option<T>) -> ort::Result<T> {
    part.ok_or_else(|| ort::Error::new("the attention node is not one that Krawl wrote"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attention_over_bytes_is_close_to_that_over_floats() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || -> Features { std::array::from_fn(|_| random.f32() * 4.0 - 2.0) };
        let (query, pairs) = (draw(), Vec::from_iter((0..200).map(|_| (draw(), draw()))));
        let mut memory = Memory::default();
        for some in pairs.chunks(70) {
            memory.extend(some.iter().map(|(key, value)| (key, value)));
        }
        for span in [0..200, 0..1, 63..65, 130..192] {
            let score =
                |key: &Features| key.iter().zip(query).map(|(a, b)| a * b).sum::<f32>() / 8.0;
            let weighed = pairs[span.clone()].iter().map(|(key, value)| (score(key).exp(), value));
            let total: f32 = weighed.clone().map(|(weight, _)| weight).sum();
            for (feature, got) in memory.attend(&query, span).0.into_iter().enumerate() {
                let sum: f32 = weighed.clone().map(|(weight, value)| weight * value[feature]).sum();
                assert!((got - sum / total).abs() < 0.03);
            }
        }
    }
}
